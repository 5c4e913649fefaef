//! Dragging things about, with only as much force and speed as the scene can bear.
//!
//! A hand on a particle is a mass as large as all that is joined to it, which gets a limited push before each frame.
//! So it adds nothing to the solvers, and pulls a rope taut without breaking its length.

use std::ops::Range;

use glam::DVec3;

use super::Simulation;
use crate::error::{Error, Result};
use crate::model::topology;
use crate::scene::{Attractor, Collider, Handle, Integrator, Place, Point, check};
use crate::state::State;

/// In m/s². A hand takes gravity to be at least this.
const LEAST_GRAVITY: f64 = 9.81;
/// Its force is at most this many times the weight of what it holds.
const STRENGTH: f64 = 4.0;
/// It makes up the last of the way in about this many frames.
const LAG: f64 = 3.0;
/// The share of their speeds that the other particles keep in a frame of posing.
const CALM: f64 = 0.8;
/// A dragged attractor is softened by this share of the scene's size, or it would fling what it passes through.
const SOFTENING: f64 = 0.05;
/// A collider or a moving pin stops at these strains: of ropes and rods under `implicit` and under `xpbd`, of threads,
/// and of anything that is meant to stretch.
const MOST_STRAINS: [f64; 4] = [1e-4, 0.02, 0.1, 2.0];

/// Something that a hand can take hold of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// A particle, by its number.
    Particle(usize),
    /// A collider.
    Collider(Handle<Collider>),
    /// An attractor.
    Attractor(Handle<Attractor>),
}

/// Holds one thing of the simulation that [`grab`](Simulation::grab) was called on, or of one
/// [`continued`](Simulation::continued) from that. Each of its steps reads and loads a whole state.
#[derive(Clone, Debug)]
#[must_use = "a hand holds on until it is released"]
pub struct Hand {
    grip: Held,
    position: DVec3,
    /// In m/s.
    top_speed: f64,
    posing: bool,
}

#[derive(Clone, Debug)]
enum Held {
    Weight {
        particle: usize,
        joined: Range<usize>,
        was_pinned: bool,
    },
    /// One that cannot be let go, and is moved by its path.
    Pin(Point),
    Collider(Handle<Collider>),
    Attractor(Handle<Attractor>),
}

impl Simulation {
    /// Takes hold of something. A collider, or a pin that is clamped, copied or on a path, then follows keyframes as
    /// under [`move_collider`](Self::move_collider).
    pub fn grab(&mut self, target: Target) -> Result<Hand> {
        let top_speed = (self.pull_of_gravity() * self.scene.size()).sqrt();
        let (grip, position) = match target {
            Target::Particle(particle) => self.grip(particle)?,
            Target::Collider(it) => (Held::Collider(it), it.get(&self.scene)?.center_at(self.time())),
            Target::Attractor(it) => (Held::Attractor(it), it.get(&self.scene)?.position),
        };
        let hand = Hand { grip, position, top_speed, posing: false };
        // The substeps are chosen once, for the top speed.
        hand.aim(self, DVec3::X * hand.reach(self))?;
        hand.aim(self, DVec3::ZERO)?;
        Ok(hand)
    }

    fn grip(&mut self, particle: usize) -> Result<(Held, DVec3)> {
        let (point, _) = self.scene.locate(particle)?;
        let (position, was_pinned) = (self.read()?.positions[particle], self.is_pinned(particle)?);
        let is_shared = matches!(point.0, Place::Loose(_)) && self.scene.copies.count > 1;
        if was_pinned && (is_shared || self.scene.reason_not_to_repin(point).is_some()) {
            return Ok((Held::Pin(point), position));
        }
        let mut runs = topology::spans(&self.scene).map(|run| run.particles);
        let joined = runs.find(|run| run.contains(&particle)).unwrap_or_default();
        drop(runs);
        let point_masses = self.scene.point_masses().skip(joined.start).take(joined.len());
        let mass = point_masses.filter(|it| !it.fixed).map(|it| it.mass).sum();
        self.rebuild(|scene| {
            scene.hand = Some((particle, mass));
            if was_pinned { Ok(scene.repin(particle, false)?) } else { Ok(()) }
        })?;
        Ok((Held::Weight { particle, joined, was_pinned }, position))
    }

    fn pull_of_gravity(&self) -> f64 {
        self.scene.gravity.length().max(LEAST_GRAVITY)
    }

    /// The state after the next frame, unless the run would blow up in it.
    fn attempt(&mut self) -> Result<Option<State>> {
        match self.step().and_then(|()| self.read()) {
            Err(Error::BlowUp(_) | Error::Rope(_) | Error::Invalid(_) | Error::TooLarge(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Lets a frame pass from a state, with nothing moving.
    fn stand_still(&mut self, mut state: State) -> Result<()> {
        state.scale_velocities(0..state.positions.len(), 0.0);
        state.frame += 1;
        self.restore(&state)
    }

    /// The worst strain in a state, as a share of what a hand may cause.
    fn strain(&self, state: &State) -> Result<f64> {
        let (found, [exact, loose, threads, soft]) = (self.measure(state)?, MOST_STRAINS);
        let rigid =
            found.rope_error.max(found.rod_error) / if self.integrator() == Integrator::Xpbd { loose } else { exact };
        Ok(rigid.max(found.thread_error / threads).max(found.stretch.max(found.worst_thread_stretch) / soft))
    }
}

impl Hand {
    /// Where the particle, or the middle of the thing, is now; in m.
    pub fn position(&self) -> DVec3 {
        self.position
    }

    /// Advances the simulation by a frame, and pulls toward `goal`, in m. A frame that would blow up is taken back.
    pub fn step(&mut self, simulation: &mut Simulation, goal: impl Into<DVec3>) -> Result<()> {
        self.posing = false;
        self.pull(simulation, goal.into())
    }

    /// Pulls in the same way while time stands still, so that only what is joined to the particle moves. That is left
    /// at rest on release. A collider or a moving pin can only be moved in time, so for those this is a step.
    pub fn pose(&mut self, simulation: &mut Simulation, goal: impl Into<DVec3>) -> Result<()> {
        self.posing = true;
        self.pull(simulation, goal.into())
    }

    /// Lets go. What was pinned is pinned again, where it now is.
    pub fn release(self, simulation: &mut Simulation) -> Result<()> {
        let Held::Weight { particle, joined, was_pinned } = self.grip else { return Ok(()) };
        simulation.scene.locate(joined.end - 1)?;
        if self.posing {
            let mut state = simulation.read()?;
            state.scale_velocities(joined, 0.0);
            simulation.restore(&state)?;
        }
        simulation.rebuild(|scene| {
            scene.hand = None;
            if was_pinned { Ok(scene.repin(particle, true)?) } else { Ok(()) }
        })
    }

    fn pull(&mut self, simulation: &mut Simulation, goal: DVec3) -> Result<()> {
        check::vector("goal", goal, "m")?;
        let way = (goal - self.position).clamp_length_max(self.reach(simulation));
        match self.grip.clone() {
            Held::Weight { particle, joined, .. } => self.push(simulation, (particle, joined), goal),
            Held::Pin(_) | Held::Collider(_) => self.drive(simulation, way),
            Held::Attractor(handle) => {
                let (old, least) = (handle.get(&simulation.scene)?.clone(), SOFTENING * simulation.scene.size());
                let moved = Attractor { position: self.position + way, softening: old.softening.max(least), ..old };
                simulation.keep_written();
                simulation.set_attractor(handle, moved)?;
                self.position += way;
                if self.posing { Ok(()) } else { simulation.step() }
            }
        }
    }

    /// How far something that nothing pushes back may go in a frame, in m.
    fn reach(&self, simulation: &Simulation) -> f64 {
        0.5 * self.top_speed / simulation.scene.fps
    }

    fn push(
        &mut self,
        simulation: &mut Simulation,
        (particle, joined): (usize, Range<usize>),
        goal: DVec3,
    ) -> Result<()> {
        simulation.scene.locate(joined.end - 1)?;
        let (mut before, frame) = (simulation.read()?, simulation.scene.fps.recip());
        let (way, velocity) = (goal - before.positions[particle], before.velocities[particle]);
        let (most, fall) = (STRENGTH * simulation.pull_of_gravity(), simulation.scene.gravity * frame);
        let wanted = (way / (LAG * frame)).clamp_length_max(self.top_speed.min((most * way.length()).sqrt()));
        before.scale_velocities(joined.clone(), if self.posing { CALM } else { 1.0 });
        before.velocities[particle] = velocity + (wanted - velocity + 0.5 * fall).clamp_length_max(most * frame) - fall;
        before.jolt(joined.clone(), particle);
        simulation.restore(&before)?;
        let Some(after) = simulation.attempt()? else {
            simulation.stand_still(before)?;
            simulation.frame -= u64::from(self.posing);
            return Ok(());
        };
        self.position = after.positions[particle];
        if self.posing {
            before.take_from(&after, joined);
            simulation.restore(&before)?;
        }
        Ok(())
    }

    /// Moves what nothing pushes back, unless that would strain something too far.
    fn drive(&mut self, simulation: &mut Simulation, way: DVec3) -> Result<()> {
        let before = simulation.read()?;
        let allowed = simulation.strain(&before)?.max(1.0);
        self.aim(simulation, way)?;
        if simulation.attempt()?.map(|after| simulation.strain(&after)).transpose()?.is_some_and(|it| it <= allowed) {
            self.position += way;
            return Ok(());
        }
        simulation.restore(&before)?;
        self.aim(simulation, DVec3::ZERO)?;
        if simulation.attempt()?.is_none() { simulation.stand_still(before) } else { Ok(()) }
    }

    /// Has a pin or a collider go this far in the next frame.
    fn aim(&self, simulation: &mut Simulation, way: DVec3) -> Result<()> {
        let (scene, time) = (&simulation.scene, simulation.time());
        match self.grip {
            Held::Collider(it) => simulation.move_collider(it, it.get(scene)?.center_at(time) + way),
            Held::Pin(pin) => {
                scene.check_point("pin", pin, scene.ropes.len())?;
                let now = scene.start_of(pin) + scene.hold(pin).unwrap_or_default().offset(time);
                simulation.move_pin(pin, now + way)
            }
            Held::Weight { .. } | Held::Attractor(_) => Ok(()),
        }
    }
}
