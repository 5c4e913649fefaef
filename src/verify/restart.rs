//! One restart: both sides step briefly from the same state, and their changes are compared.

use glam::DVec3;

use super::resolution::{Resolution, Rounding, clear_of_edges};
use super::{DEFAULT_TOLERANCE, Divergence, sensitivity};
use crate::error::Result;
use crate::reference::{Implicit, Reference, Xpbd};
use crate::scene::{Integrator, Scene};
use crate::schedule::{BATCH, Program, Rates, Runaway, Stride};
use crate::simulation::Simulation;
use crate::state::State;

#[derive(Clone, Copy, Debug, Default)]
pub struct Worst {
    pub error: f64,
    pub particle: usize,
}

#[derive(Debug, Default)]
pub struct Comparison {
    pub position: Worst,
    pub velocity: Worst,
    /// The share of particles that a borderline contact left without a verdict.
    pub excused: f64,
    /// The first particle past the tolerance.
    pub divergence: Option<Divergence>,
}

/// The reference, set up beside a simulation.
pub struct Rival {
    judge: Judge,
    pub convicted: bool,
    /// The substeps after a restart: a frame, or enough to cross the end of a batch, or to use a history twice.
    pub window: u32,
}

enum Judge {
    Explicit(Box<Reference>, Rates),
    /// An explicit method whose steps a course's rules correct.
    Corrected(Box<Reference>),
    Implicit(Box<Implicit>),
    Xpbd(Box<Xpbd>),
}

/// The most implicit substeps after a restart.
const IMPLICIT_WINDOW: u32 = 3;
/// The same for `xpbd`: enough to use a list of pairs twice.
const XPBD_WINDOW: u32 = 2;

impl Rival {
    pub fn new(simulation: &Simulation) -> Self {
        let (judge, most) = match (simulation.scene(), simulation.integrator()) {
            (scene, Integrator::Implicit) => (Judge::Implicit(Implicit::new(scene).into()), IMPLICIT_WINDOW),
            (scene, Integrator::Xpbd) => (Judge::Xpbd(Xpbd::new(scene, simulation.schedule.h).into()), XPBD_WINDOW),
            (scene, _) if scene.corrects_steps() => (Judge::Corrected(Reference::new(scene).into()), XPBD_WINDOW),
            (scene, _) => (Judge::Explicit(Reference::new(scene).into(), Rates::new(scene)), 2 * BATCH),
        };
        Self { judge, convicted: false, window: simulation.substeps().min(most) }
    }

    /// About how many explicit substeps a restart costs the reference.
    pub fn cost(&self) -> u64 {
        u64::from(self.window) * if matches!(self.judge, Judge::Explicit(..)) { 1 } else { 200 }
    }

    /// Leaves the simulation part of the way through a frame.
    pub fn compare(&mut self, simulation: &mut Simulation, from: &State, tolerance: f64) -> Result<Comparison> {
        let program = simulation.schedule.program.clone();
        let from = self.fair_start(simulation, from);
        Ok(self.race(simulation, &from, &program, self.window, tolerance)?.0)
    }

    /// Finds the first substep of a restart that differs by itself, and the first stage of that substep. An implicit
    /// fault that takes several substeps to show is traced over all of them.
    pub fn narrow(&mut self, simulation: &mut Simulation, from: &State, tolerance: f64) -> Result<Option<Divergence>> {
        let (program, start) = (simulation.schedule.program.clone(), self.fair_start(simulation, from));
        let mut from = start.clone();
        for _ in 0..self.window {
            let (found, after) = self.race(simulation, &from, &program, 1, tolerance)?;
            if found.divergence.is_some() {
                // Parts of a substep run without a user's step, so that is all that can be left.
                let whole = found
                    .divergence
                    .map(|it| Divergence { stage: simulation.has_own_step().then_some("integrate"), ..it });
                return Ok(self.first_part(simulation, &from, 1, tolerance).or(whole));
            }
            from = after;
        }
        Ok(if simulation.integrator().is_explicit() {
            None
        } else {
            self.first_part(simulation, &start, self.window, tolerance)
        })
    }

    /// A part that cannot be run by itself is passed over.
    fn first_part(
        &mut self,
        simulation: &mut Simulation,
        from: &State,
        substeps: u32,
        tolerance: f64,
    ) -> Option<Divergence> {
        simulation.schedule.program.parts().into_iter().find_map(|(name, part)| {
            let found = self.race(simulation, from, &part, substeps, tolerance).ok()?.0.divergence?;
            Some(Divergence { stage: Some(name), ..found })
        })
    }

    /// The state that both sides restart from. The f32 backends leave rounding in a rod's length alone, where the
    /// reference would cure it and so move nearly straight rods far more. A very short substep cures it for both.
    fn fair_start(&mut self, simulation: &Simulation, from: &State) -> State {
        let (scene, schedule) = (simulation.scene(), &simulation.schedule);
        let Judge::Explicit(reference, _) = &mut self.judge else { return from.clone() };
        let start = clear_of_edges(scene, from);
        if scene.rods.is_empty() {
            return start;
        }
        let stride = schedule.instant(scene, from.frame);
        reference.load(start.samples());
        reference.advance(&schedule.program, &stride, |_, _| ());
        let mut cured = State::empty(from.frame, from.time, from.positions.len());
        reference.read(&mut cured);
        if reference.runaway.is_some() { start } else { cured }
    }

    /// Also returns the reference's state at the end.
    fn race(
        &mut self,
        simulation: &mut Simulation,
        from: &State,
        program: &Program,
        substeps: u32,
        tolerance: f64,
    ) -> Result<(Comparison, State)> {
        let stride = Stride { time: from.time, ..simulation.schedule.stride(simulation.scene(), from.frame, substeps) };
        simulation.restore(from)?;
        simulation.engine.advance(program, &stride)?;
        let got = pollster::block_on(simulation.snapshot())?;

        let is_bounded = matches!(self.judge, Judge::Explicit(..));
        let mut judge = |trials: u64| -> Result<_> {
            // With the reference itself unstable, the fault is the scene's and not the backend's.
            let foreseen = self.judge.foresee(simulation.scene(), program, &stride, from, trials);
            let (after, roundings) = foreseen.map_err(|runaway| simulation.blow_up(runaway))?;
            Ok((Comparison::new([from, &got, &after], &roundings, tolerance), after))
        };
        let first = judge(sensitivity::TRIALS[0])?;
        // Once a fault is known, there is no need to pay for doubt.
        if first.0.divergence.is_none() || is_bounded || self.convicted {
            return Ok(first);
        }
        judge(sensitivity::TRIALS[1])
    }
}

impl Comparison {
    fn new([from, got, after]: [&State; 3], roundings: &[Option<Rounding>], tolerance: f64) -> Self {
        let mut comparison = Comparison::default();
        let sides = from.samples().zip(got.samples()).zip(after.samples());
        for (particle, ((before, got), expected)) in sides.enumerate() {
            let Some(rounding) = roundings[particle] else {
                comparison.excused += 1.0 / from.positions.len() as f64;
                continue;
            };
            for (quantity, worst, before, expected, got, rounding) in [
                (
                    "position",
                    &mut comparison.position,
                    before.position,
                    expected.position,
                    got.position,
                    rounding.position,
                ),
                (
                    "velocity",
                    &mut comparison.velocity,
                    before.velocity,
                    expected.velocity,
                    got.velocity,
                    rounding.velocity,
                ),
            ] {
                let (expected, got) = (expected - before, got - before);
                let error = relative_error(expected, got, rounding);
                if error > worst.error {
                    *worst = Worst { error, particle };
                }
                if error > tolerance && comparison.divergence.is_none() {
                    comparison.divergence =
                        Some(Divergence { time: from.time, stage: None, particle, quantity, expected, got });
                }
            }
        }
        comparison
    }
}

impl Judge {
    /// The state after a stride, and how far from it rounding may leave each particle.
    fn foresee(
        &mut self,
        scene: &Scene,
        program: &Program,
        stride: &Stride,
        from: &State,
        trials: u64,
    ) -> Result<(State, Vec<Option<Rounding>>), Runaway> {
        let count = from.positions.len();
        let mut after = State::empty(from.frame, from.time + stride.h * f64::from(stride.substeps), count);
        let (runaway, roundings) = match self {
            Self::Explicit(reference, rates) => {
                let mut resolution = Resolution::new(scene, rates, from, stride);
                reference.load(from.samples());
                reference.advance(program, stride, |stage, points| resolution.observe(stage, points));
                reference.read(&mut after);
                resolution.spread();
                (reference.runaway, (0..count).map(|particle| resolution.rounding(particle)).collect())
            }
            Self::Corrected(reference) => {
                reference.load(from.samples());
                reference.advance(program, stride, |_, _| ());
                reference.read(&mut after);
                (
                    reference.runaway,
                    sensitivity::corrected_roundings(reference, scene, program, stride, [from, &after], trials),
                )
            }
            Self::Implicit(reference) => {
                reference.load(from);
                reference.advance(&program.phases, stride);
                reference.read(&mut after);
                (
                    reference.runaway,
                    sensitivity::roundings(reference, scene, &program.phases, stride, [from, &after], trials),
                )
            }
            Self::Xpbd(reference) => {
                reference.load(from);
                reference.advance(&program.sweeps, stride);
                reference.read(&mut after);
                (
                    reference.runaway,
                    sensitivity::local_roundings(reference, scene, &program.sweeps, stride, [from, &after], trials),
                )
            }
        };
        runaway.map_or(Ok((after, roundings)), Err)
    }
}

/// A change too small for f32 counts as one whose rounding would just meet the default tolerance.
fn relative_error(expected: DVec3, got: DVec3, rounding: f64) -> f64 {
    let error = expected.distance(got) / (expected.length() + rounding / DEFAULT_TOLERANCE).max(f64::MIN_POSITIVE);
    if error.is_nan() { f64::INFINITY } else { error }
}
