//! Stopping a run and going on with it later.

use super::{Options, Simulation};
use crate::error::{Invalid, Result};
use crate::model::animation::Animation;
use crate::scene::{Integrator, Scene};
use crate::solver::implicit::setup::Setup;
use crate::solver::schedule::{Schedule, Stride};
use crate::state::State;

/// A time within this share of a frame from a frame's end is at that end.
const ON_A_FRAME: f64 = 1e-9;

/// What calls between steps have left of the choice of substeps.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub substeps: u32,
    /// The speed that they were chosen for, in m/s.
    pub planned_speed: f64,
}

impl Simulation {
    /// Waits, and gives the state with every bit that the backend holds.
    pub(crate) fn read_exactly(&mut self) -> Result<State> {
        self.finish()?;
        let mut state = State::empty(self.frame, self.time(), self.scene.particle_count());
        state.parts = Some(Vec::new());
        pollster::block_on(self.engine.read(&mut state))?;
        Ok(state)
    }

    /// The scene with the keyframes that it started with.
    pub(crate) fn written_scene(&self) -> &Scene {
        self.work.written.as_ref().unwrap_or(&self.scene)
    }

    /// `None` if no call has changed the scene.
    pub(crate) fn pace(&self) -> Option<Pace> {
        self.work.changed.then_some(Pace { substeps: self.schedule.substeps, planned_speed: self.work.planned_speed })
    }

    /// Goes on from a state of a settled scene, or of what calls had `changed` that into.
    pub(crate) fn resumed(
        written: Scene,
        changed: Option<(Scene, Pace)>,
        state: State,
        options: Options,
    ) -> Result<Self> {
        let mut schedule = Schedule::new(changed.as_ref().map_or(&written, |(scene, _)| scene))?;
        let mut next = match changed {
            None => Self::scheduled(written, schedule, options)?,
            Some((scene, Pace { substeps, planned_speed })) => {
                if scene.substeps.is_none() {
                    schedule = schedule.with_substeps(&scene, substeps);
                }
                schedule.speed_limit = schedule.speed_limit.following(schedule.speed_limit);
                let mut next = Self::scheduled(scene, schedule, options)?;
                (next.work.changed, next.work.planned_speed, next.work.written) = (true, planned_speed, Some(written));
                next
            }
        };
        next.take_up(state)?;
        Ok(next)
    }

    /// Loads a state that was read from a file, and so may be of another scene.
    fn take_up(&mut self, mut state: State) -> Result<()> {
        let (scene, has_parted, memory) = (&self.scene, state.has_parted(), &mut state.memory);
        if has_parted && (self.integrator().is_explicit() || !scene.can_part()) {
            return Err(misfit("something in it has parted, and nothing in this scene can").into());
        }
        if self.integrator() == Integrator::Implicit {
            let nodes = Setup::new(scene).constraint_at.len();
            memory.contacts.retain(|grip| grip.node < nodes);
            memory
                .pairs
                .retain(|grip| scene.ropes_collide() && grip.node < grip.key as usize && (grip.key as usize) < nodes);
        }
        let pieces = scene.pieces();
        let is_on_its_track = |(point, now): (crate::scene::PointMass, crate::state::Sample)| {
            let [was, is] =
                [point.piece, now.piece].map(|piece| piece.map(|it| pieces.get(it as usize).map(|it| it.track)));
            was == is
        };
        if !scene.point_masses().zip(state.samples()).all(is_on_its_track) {
            return Err(misfit("its carts are not this scene's").into());
        }
        // A particle may have been pinned since. One that is on a path keeps its speed, and so the run its bits.
        let kinematics = Animation::new(scene);
        for (particle, _) in scene
            .point_masses()
            .zip(kinematics.particles(scene))
            .enumerate()
            .filter(|(_, (point, kinematic))| point.fixed && kinematic.is_none())
        {
            state.scale_velocities(particle..particle + 1, 0.0);
        }
        self.go_on_from(state)
    }

    /// Loads a state from any solver, substep and `fps`. One that lies within a frame is first stepped to that frame's end.
    pub(super) fn go_on_from(&mut self, mut state: State) -> Result<()> {
        let (frames, &Schedule { h, substeps, .. }) = (state.time * self.scene.fps, &self.schedule);
        state.frame = frames.round() as u64;
        if (frames - frames.round()).abs() > ON_A_FRAME + 4.0 * f64::EPSILON * frames {
            // A substep much shorter than the others would take out their stretch with a jerk.
            let end = (frames + 0.5 / f64::from(substeps)).ceil();
            let (span, time) = (end / self.scene.fps - state.time, state.time);
            let schedule =
                Schedule { h: span / (span / h).ceil(), substeps: (span / h).ceil() as u32, ..self.schedule.clone() };
            let mut bridge = Self::scheduled(self.scene.clone(), schedule, self.options.clone())?;
            bridge.load_primed(state)?;
            let stride = Stride { time, ..bridge.schedule.frame(&bridge.scene, end as u64 - 1) };
            bridge.engine.advance(&bridge.schedule.program, &stride)?;
            bridge.frame = end as u64;
            state = bridge.read()?;
        }
        self.load_primed(state)
    }

    fn load_primed(&mut self, state: State) -> Result<()> {
        let implicit = self.integrator() == Integrator::Implicit;
        self.restore(&if implicit { state.primed(&self.scene, self.schedule.h) } else { state })
    }
}

pub fn misfit(cause: impl Into<String>) -> Invalid {
    Invalid::new("", cause).hint("resume it with the scene that it was saved from")
}
