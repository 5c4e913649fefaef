//! Times backends on the same work, and says how right each one was.

use std::time::{Duration, Instant};

use crate::error::Result;
use crate::scene::Scene;
use crate::simulation::{Backend, Options, Simulation};
use crate::state::State;
use crate::verify::{DEFAULT_TOLERANCE, restart::Rival};

/// The share of a scene's run that passes before timing starts, so that its springs and contacts are at work.
const LEAD_IN: f64 = 0.2;
/// The most particle-substeps to spend on getting there.
const LEAD_IN_BUDGET: u64 = 3_000_000_000;
/// Particle-substeps in one sample, so that the clock and the wait for the device are a small part of it.
const SAMPLE_WORK: u64 = 20_000_000;
const MOST_FRAMES_IN_A_SAMPLE: u64 = 30;
const FEWEST_SAMPLES: usize = 3;
/// Sampling goes on until this much time has passed.
const SAMPLING_TIME: Duration = Duration::from_millis(600);

/// A scene, and a state part of the way through it from which every backend steps the same frames.
#[derive(Clone, Debug)]
pub struct Workload {
    scene: Scene,
    start: State,
    frames: u64,
}

/// How one backend did on a [`Workload`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// The backend; never `Auto`.
    pub backend: Backend,
    /// What it ran on, in words.
    pub hardware: String,
    /// The particles in the scene.
    pub particles: usize,
    /// The substeps in a frame.
    pub substeps: u32,
    /// The median time for a frame, with all of a device's work finished.
    pub frame_time: Duration,
    /// The worst relative error against the reference, as [`verify`](crate::verify) measures it.
    pub error: f64,
    /// The memory that the solver holds, in bytes.
    pub memory: usize,
}

impl Timing {
    /// Particle-substeps a second.
    pub fn rate(&self) -> f64 {
        self.particles as f64 * f64::from(self.substeps) / self.frame_time.as_secs_f64()
    }
}

impl Workload {
    /// Runs the first part of a scene on the CPU.
    pub fn new(scene: &Scene) -> Result<Self> {
        let mut simulation = Simulation::new(scene, Backend::Cpu)?;
        let frame_work = scene.particle_count() as u64 * simulation.schedule.frame_cost();
        for _ in 0..((scene.frames() as f64 * LEAD_IN) as u64).min(LEAD_IN_BUDGET / frame_work) {
            simulation.step()?;
        }
        let frames = (SAMPLE_WORK / frame_work).clamp(1, MOST_FRAMES_IN_A_SAMPLE);
        Ok(Self { scene: scene.clone(), start: simulation.read()?, frames })
    }

    /// Measures one backend's error, which also warms it up, and then times it.
    pub fn time(&self, options: impl Into<Options>) -> Result<Timing> {
        let mut simulation = Simulation::new(&self.scene, options)?;
        let found = Rival::new(&simulation).compare(&mut simulation, &self.start, DEFAULT_TOLERANCE)?;
        let (began, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < FEWEST_SAMPLES || began.elapsed() < SAMPLING_TIME {
            simulation.restore(&self.start)?;
            let clock = Instant::now();
            (0..self.frames).try_for_each(|_| simulation.step())?;
            simulation.finish()?;
            samples.push(clock.elapsed() / self.frames as u32);
        }
        samples.sort_unstable();
        Ok(Timing {
            backend: simulation.backend(),
            hardware: simulation.hardware(),
            particles: self.scene.particle_count(),
            substeps: simulation.substeps(),
            frame_time: samples[samples.len() / 2],
            error: found.position.error.max(found.velocity.error),
            memory: simulation.engine.memory(),
        })
    }
}
