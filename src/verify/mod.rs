//! Holds a backend against the reference.
//!
//! Ropes are chaotic, so two right solvers drift apart. Instead of comparing long runs, both sides restart from the
//! backend's own state at many moments and step briefly, and each particle's *change* is compared. The long run is
//! judged on what must hold whatever the path: energy, penetration and the lengths of rods, ropes and threads.

mod long_run;
mod resolution;
pub(crate) mod restart;
mod sensitivity;
#[cfg(test)]
mod tests;

use glam::DVec3;

use crate::error::{Error, Result};
use crate::scene::check;
use crate::simulation::Simulation;
use long_run::LongRun;
use restart::{Comparison, Rival};

/// The error that a right f32 backend stays within, relative to a particle's change in one restart.
pub const DEFAULT_TOLERANCE: f64 = 1e-4;

/// The reference's particle-substeps for all restarts, about a second's worth. A small scene restarts every frame.
const RESTART_BUDGET: u64 = 30_000_000;
const FEWEST_RESTARTS: u64 = 12;
/// A verdict that leaves out more than this share of its comparisons is no verdict.
const MOST_EXCUSED: f64 = 0.5;

/// What [`run`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// One row for each thing that was checked.
    pub checks: Vec<Check>,
    /// The moments at which both sides were restarted.
    pub restarts: u64,
    /// The substeps that followed each restart.
    pub window: u32,
    /// Where the backend first left the reference, if it did.
    pub divergence: Option<Divergence>,
}

impl Report {
    /// Whether every check holds.
    pub fn passed(&self) -> bool {
        self.checks.iter().all(Check::passed)
    }
}

/// The worst error of one kind over a whole run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// What was measured, and in what unit.
    pub name: &'static str,
    /// The worst error.
    pub error: f64,
    /// The most that is allowed.
    pub tolerance: f64,
    /// When the worst error happened, in s.
    pub time: f64,
    /// The particle that had it, for checks that have one.
    pub particle: Option<usize>,
}

impl Check {
    /// Whether the error is within the tolerance.
    pub fn passed(&self) -> bool {
        self.error <= self.tolerance
    }

    fn new(name: &'static str, tolerance: f64) -> Self {
        Self { name, error: 0.0, tolerance, time: 0.0, particle: None }
    }

    fn record(&mut self, error: f64, time: f64, particle: Option<usize>) {
        let error = if error.is_nan() { f64::INFINITY } else { error };
        if error > self.error {
            *self = Self { error, time, particle, ..*self };
        }
    }
}

/// The first place at which a backend differs from the reference.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Divergence {
    /// The start of the substep, in s.
    pub time: f64,
    /// The stage, phase or sweep, as `docs/computation.md`, `docs/implicit.md` and `docs/xpbd.md` name them; `None` if
    /// the difference shows only over several substeps.
    pub stage: Option<&'static str>,
    /// The lowest-numbered particle that differs there.
    pub particle: usize,
    /// `position` (in m) or `velocity` (in m/s).
    pub quantity: &'static str,
    /// How the reference changed that quantity.
    pub expected: DVec3,
    /// How the backend changed it.
    pub got: DVec3,
}

/// Runs a simulation from its start to its scene's end, and holds it against the reference on the way.
/// `on_frame` is called after each frame, for a progress bar.
pub fn run(simulation: &mut Simulation, tolerance: f64, mut on_frame: impl FnMut()) -> Result<Report> {
    check::between("tolerance", tolerance, 0.0..=1.0, "parts of a particle's change")?;
    simulation.reset()?;
    let mut rival = Rival::new(simulation);
    let (frames, window) = (simulation.scene().frames(), rival.window);
    let affordable = RESTART_BUDGET / (simulation.scene().particle_count() as u64 * rival.cost());
    let spacing = (frames / affordable.max(FEWEST_RESTARTS)).max(1);

    let mut long_run = LongRun::new(simulation)?;
    let mut position = Check::new("change in position, relative", tolerance);
    let mut velocity = Check::new("change in velocity, relative", tolerance);
    let (mut restarts, mut excused, mut divergence) = (0, 0.0, None);
    let mut walk = || -> Result<()> {
        // Restarts come thick at first, to catch a fault before it blows the run up.
        for frame in (0..=frames).filter(|frame| frame % spacing == 0 || frame.is_power_of_two() || *frame == frames) {
            while simulation.frame() < frame {
                simulation.step()?;
                on_frame();
            }
            let state = simulation.read()?;
            long_run.record(simulation, &state)?;
            let found: Comparison = rival.compare(simulation, &state, tolerance)?;
            position.record(found.position.error, state.time, Some(found.position.particle));
            velocity.record(found.velocity.error, state.time, Some(found.velocity.particle));
            (restarts, excused) = (restarts + 1, excused + found.excused);
            if let (None, Some(first)) = (&divergence, found.divergence) {
                divergence = Some(rival.narrow(simulation, &state, tolerance)?.unwrap_or(first));
                rival.convicted = true;
            }
            simulation.restore(&state)?;
        }
        Ok(())
    };
    match walk() {
        Err(Error::BlowUp(_) | Error::Rope(_)) if divergence.is_some() => {}
        other => other?,
    }

    let mut borderline = Check::new("left out as too close to call, share", MOST_EXCUSED);
    borderline.record(excused / restarts as f64, simulation.time(), None);
    let checks = [position, velocity, borderline].into_iter().chain(long_run.checks()).collect();
    Ok(Report { checks, restarts, window, divergence })
}
