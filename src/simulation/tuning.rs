//! Changes between steps. Each is checked first, and a refused one changes nothing.

use glam::DVec3;

use super::working::Work;
use super::{Engine, Options, Simulation, next_revision};
use crate::error::{Invalid, Result};
use crate::scene::{Attractor, Handle, Integrator, Scene, Spring, Wind};
use crate::solver::implicit::setup::SelfCollision;
use crate::solver::schedule::Schedule;
use crate::units::{In, Metres, NewtonSecondsPerMetre, NewtonsPerMetre};

impl Simulation {
    /// Sets a spring's stiffness, in N/m. Its damping in N·s/m stays, even if that was given as a ratio.
    pub fn set_stiffness(&mut self, spring: Handle<Spring>, stiffness: impl In<NewtonsPerMetre>) -> Result<()> {
        self.change(|scene| scene.part_mut(spring).map(|spring| spring.stiffness = stiffness.si()).map_err(Into::into))
    }

    /// Sets a spring's damping, in N·s/m.
    pub fn set_damping(&mut self, spring: Handle<Spring>, damping: impl In<NewtonSecondsPerMetre>) -> Result<()> {
        self.change(|scene| scene.part_mut(spring).map(|spring| spring.damping = damping.si()).map_err(Into::into))
    }

    /// Sets a spring's rest length, in m.
    pub fn set_rest_length(&mut self, spring: Handle<Spring>, length: impl In<Metres>) -> Result<()> {
        self.change(|scene| {
            scene.part_mut(spring).map(|spring| spring.rest_length = Some(length.si())).map_err(Into::into)
        })
    }

    /// Replaces an attractor: this moves it, or changes its strength. A strength of zero switches it off.
    pub fn set_attractor(&mut self, handle: Handle<Attractor>, attractor: Attractor) -> Result<()> {
        self.change(|scene| scene.part_mut(handle).map(|old| *old = attractor).map_err(Into::into))
    }

    /// Adds an attractor. This sets the backend up again and waits for it, so prefer moving one that exists.
    pub fn add_attractor(&mut self, attractor: Attractor) -> Result<Handle<Attractor>> {
        self.change(|scene| Ok(scene.add(attractor)))
    }

    /// Sets the acceleration of gravity, in m/s².
    pub fn set_gravity(&mut self, gravity: impl Into<DVec3>) -> Result<()> {
        self.change(|scene| Ok(_ = scene.set_gravity(gravity)))
    }

    /// Sets the air that ropes and cloth move through; `None` is a vacuum. The explicit methods have no air,
    /// so it changes the method as [`move_pin`](Self::move_pin) does.
    pub fn set_wind(&mut self, wind: impl Into<Option<Wind>>) -> Result<()> {
        self.change(|scene| Ok(_ = scene.set_wind(wind)))
    }

    /// A new simulation that goes on from this one's present state: on another backend, or with another integrator or
    /// other constants. `scene` must have the same particles and links. Pins, cuts and whatever has been moved carry over.
    pub fn continued(&mut self, scene: &Scene, options: impl Into<Options>) -> Result<Self> {
        let mut scene = scene.settled()?;
        if !scene.is_built_like(&self.scene) {
            let invalid = Invalid::new("", "the scene has other particles or links than the one that is running");
            return Err(invalid.hint("start a new simulation of it").into());
        }
        scene.take_handling(&self.scene);
        let work = self.pass_work_to(&mut scene);
        Ok(Self { work, ..self.carried_to(scene, options.into())? })
    }

    fn carried_to(&mut self, scene: Scene, options: Options) -> Result<Self> {
        let mut next = Self::unloaded(scene, options)?;
        next.schedule.speed_limit = next.schedule.speed_limit.following(self.schedule.speed_limit);
        let mut state = self.read()?;

        for (particle, _) in next.scene.point_masses().enumerate().filter(|(_, point)| point.fixed) {
            state.scale_velocities(particle..particle + 1, 0.0);
        }
        // Contacts are kept by node, and pins decide the nodes.
        (state.memory.contacts, state.memory.pairs) = Default::default();
        next.go_on_from(state)?;
        Ok(next)
    }

    /// Edits which particles move and how heavy they are, which every backend is built for.
    pub(super) fn rebuild(&mut self, edit: impl FnOnce(&mut Scene) -> Result<()>) -> Result<()> {
        let mut scene = self.scene.clone();
        edit(&mut scene)?;
        let work = Work { changed: true, ..self.work.clone() };
        *self = Self { work, ..self.carried_to(scene, self.options.clone())? };
        Ok(())
    }

    /// Edits the scene, and chooses the substeps again unless the scene fixes them.
    pub(super) fn change<T>(&mut self, edit: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
        let mut scene = self.scene.clone();
        let result = edit(&mut scene)?;
        scene.validate_parts()?;
        let mut schedule = Schedule::new(&scene)?;
        schedule.speed_limit = schedule.speed_limit.following(self.schedule.speed_limit);
        let implicit = schedule.integrator == Integrator::Implicit;
        let carried = |simulation: &mut Self| {
            simulation.read().map(|state| if implicit { state.primed(&scene, schedule.h) } else { state })
        };
        // The tables of `xpbd` hang on every constant.
        if schedule.integrator == Integrator::Xpbd
            || built_for(&scene, &schedule) != built_for(&self.scene, &self.schedule)
        {
            let (state, mut engine) = (carried(self)?, Engine::new(&scene, &schedule, self.options.clone())?);
            engine.load(&scene, &state)?;
            self.engine = engine;
        } else {
            if implicit && schedule.h != self.schedule.h {
                let state = carried(self)?;
                self.engine.load(&scene, &state)?;
            }
            self.engine.retune(&scene);
        }
        (self.scene, self.schedule, self.revision) = (scene, schedule, next_revision());
        self.work.changed = true;
        Ok(result)
    }
}

/// What a backend's arrays and shaders are made for, among the things that a call can change.
fn built_for(scene: &Scene, schedule: &Schedule) -> impl PartialEq + use<> {
    let winches = scene.ropes.iter().filter(|rope| !rope.winch.0.is_empty()).count();
    let windy = scene.wind.is_some_and(|wind| wind.pressure() > 0.0);
    (
        schedule.integrator,
        scene.is_damped(),
        scene.attractors.len(),
        scene.paths().count(),
        winches,
        windy,
        SelfCollision::excluded_counts(scene),
    )
}
