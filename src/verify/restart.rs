//! One restart: both sides step briefly from the same state, and their changes are compared.

use glam::DVec3;

use super::resolution::{Resolution, clear_of_edges};
use super::{DEFAULT_TOLERANCE, Divergence};
use crate::error::Result;
use crate::reference::Reference;
use crate::schedule::{BATCH, Program, Rates, Stride};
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
    reference: Reference,
    rates: Rates,
    /// The substeps after a restart: a frame, or enough to cross the end of a batch.
    pub window: u32,
}

impl Rival {
    pub fn new(simulation: &Simulation) -> Self {
        let scene = simulation.scene();
        Self {
            reference: Reference::new(scene),
            rates: Rates::new(scene),
            window: simulation.substeps().min(2 * BATCH),
        }
    }

    /// Leaves the simulation part of the way through a frame.
    pub fn compare(&mut self, simulation: &mut Simulation, from: &State, tolerance: f64) -> Result<Comparison> {
        let program = simulation.schedule.program.clone();
        let from = self.fair_start(simulation, from);
        self.race(simulation, &from, &program, self.window, tolerance)
    }

    /// Finds the first substep of a restart that differs by itself, and the first stage of that substep.
    pub fn narrow(&mut self, simulation: &mut Simulation, from: &State, tolerance: f64) -> Result<Option<Divergence>> {
        let program = simulation.schedule.program.clone();
        let mut from = self.fair_start(simulation, from);
        for _ in 0..self.window {
            if let Some(whole) = self.race(simulation, &from, &program, 1, tolerance)?.divergence {
                for (done, stage) in (1..).zip(program.stages()) {
                    if let Some(found) =
                        self.race(simulation, &from, &program.cut_after(done), 1, tolerance)?.divergence
                    {
                        return Ok(Some(Divergence { stage: Some(stage.name()), ..found }));
                    }
                }
                return Ok(Some(whole));
            }
            from = State::empty(from.frame, from.time + simulation.schedule.h, from.positions.len());
            self.reference.read(&mut from);
        }
        Ok(None)
    }

    /// The state that both sides restart from. The f32 backends leave rounding in a rod's length alone, where the
    /// reference would cure it and so move nearly straight rods far more. A very short substep cures it for both.
    fn fair_start(&mut self, simulation: &Simulation, from: &State) -> State {
        let (scene, schedule) = (simulation.scene(), &simulation.schedule);
        let start = clear_of_edges(scene, from);
        if scene.rods.is_empty() {
            return start;
        }
        let stride = schedule.instant(scene, from.frame);
        self.reference.load(start.samples());
        self.reference.advance(&schedule.program, &stride, |_, _| ());
        let mut cured = State::empty(from.frame, from.time, from.positions.len());
        self.reference.read(&mut cured);
        if self.reference.runaway.is_some() { start } else { cured }
    }

    fn race(
        &mut self,
        simulation: &mut Simulation,
        from: &State,
        program: &Program,
        substeps: u32,
        tolerance: f64,
    ) -> Result<Comparison> {
        let stride = Stride { time: from.time, ..simulation.schedule.stride(simulation.scene(), from.frame, substeps) };
        simulation.restore(from)?;
        simulation.engine.advance(program, &stride)?;
        let got = pollster::block_on(simulation.snapshot())?;

        let mut resolution = Resolution::new(simulation.scene(), &self.rates, from, &stride);
        self.reference.load(from.samples());
        self.reference.advance(program, &stride, |stage, points| resolution.observe(stage, points));
        // With the reference itself unstable, the fault is the scene's and not the backend's.
        self.reference.runaway.map_or(Ok(()), |runaway| Err(simulation.blow_up(runaway)))?;
        resolution.spread();

        let mut comparison = Comparison::default();
        let sides = from.samples().zip(got.samples()).zip(self.reference.points());
        for (particle, ((before, got), expected)) in sides.enumerate() {
            let Some(rounding) = resolution.rounding(particle) else {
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
        Ok(comparison)
    }
}

/// A change too small for f32 counts as one whose rounding would just meet the default tolerance.
fn relative_error(expected: DVec3, got: DVec3, rounding: f64) -> f64 {
    let error = expected.distance(got) / (expected.length() + rounding / DEFAULT_TOLERANCE).max(f64::MIN_POSITIVE);
    if error.is_nan() { f64::INFINITY } else { error }
}
