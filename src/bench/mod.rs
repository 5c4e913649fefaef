//! Times backends on the same work, and says how right each one was.

mod copy;
mod warm_up;

use web_time::{Duration, Instant};

use crate::error::Result;
use crate::gpu::stopwatch::Stopwatch;
#[doc(hidden)]
pub use crate::memory::available as available_memory;
use crate::model::stride::Stride;
use crate::scene::Scene;
use crate::simulation::{Backend, Options, Simulation, Subject};
use crate::solver::interface::Order;
use crate::solver::program::Program;
use crate::state::State;
use crate::verify::{DEFAULT_TOLERANCE, rival::Rival};
pub use copy::{device_bandwidth, device_bandwidth_async, host_bandwidth};
use warm_up::WarmUp;

/// The share of a scene's run that passes before timing starts, so that its springs and contacts are at work.
const LEAD_IN: f64 = 0.2;
/// The most particle-substeps to spend on getting there.
const LEAD_IN_BUDGET: u64 = 1_500_000_000;
/// Particle-substeps in one sample, so that the clock and the wait for the device are a small part of it.
const SAMPLE_WORK: u64 = 20_000_000;
const MOST_FRAMES_IN_A_SAMPLE: u64 = 30;
const FEWEST_SAMPLES: usize = 3;
/// Sampling goes on until this much time has passed: for a frame, and for each of its stages.
const SAMPLING_TIME: Duration = Duration::from_millis(500);
const STAGE_SAMPLING_TIME: Duration = Duration::from_millis(100);
/// A browser's clock may tick only once in a millisecond, so there a sample is the mean of the timings that fit in this.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(if cfg!(target_family = "wasm") { 50 } else { 0 });
/// A position and a velocity in f32, read and written.
const BYTES_A_SUBSTEP: f64 = 48.0;

/// A scene, and a state part of the way through it from which every backend steps the same frames.
#[derive(Clone, Debug)]
pub struct Workload {
    scene: Scene,
    start: State,
    frames: u64,
    warnings: Vec<String>,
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
    /// The most substeps that any island takes in a frame, with those that its cloth asks for by the last one.
    pub substeps: u32,
    /// The substeps that all particles take in a frame, together.
    pub particle_substeps: u64,
    /// The time from the scene to a simulation that is ready to step.
    pub setup_time: Duration,
    /// The median time for a frame, with all of a device's work finished.
    pub frame_time: Duration,
    /// The lower and the upper quartile of that time.
    pub quartiles: [Duration; 2],
    /// The time to copy one state out.
    pub read_time: Duration,
    /// The worst relative error against the reference, as [`verify`](crate::verify) measures it.
    pub error: f64,
    /// The CRC-32 of the positions and velocities after the timed frames. Equal bits give equal hashes.
    pub hash: u32,
    /// The memory that the solver holds, in bytes.
    pub memory: usize,
    /// The kernels of the first frame, the costliest first. Empty unless the backend is `gpu` and its device has timestamps.
    pub kernels: Vec<KernelTime>,
}

/// What one kernel takes in a frame, by the device's own clock.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelTime {
    /// Its entry point in the shaders.
    pub name: &'static str,
    /// How often it runs.
    pub dispatches: usize,
    /// Of all of those together.
    pub time: Duration,
}

impl Timing {
    /// Particle-substeps a second.
    pub fn rate(&self) -> f64 {
        self.particle_substeps as f64 / self.frame_time.as_secs_f64()
    }

    /// The bytes a second that it would take to read and write each position and velocity once in each substep. A
    /// backend that keeps them in registers or in its cache can beat its memory's own speed by this measure.
    pub fn bandwidth(&self) -> f64 {
        BYTES_A_SUBSTEP * self.rate()
    }
}

impl Workload {
    /// Runs the first part of a scene on the CPU.
    pub fn new(scene: &Scene) -> Result<Self> {
        let mut simulation = Simulation::new(scene, Backend::Cpu)?;
        let frame_work = simulation.plan.frame_cost();
        for _ in 0..((scene.frames() as f64 * LEAD_IN) as u64).min(LEAD_IN_BUDGET / frame_work) {
            simulation.step()?;
        }
        let frames = (SAMPLE_WORK / frame_work).clamp(1, MOST_FRAMES_IN_A_SAMPLE);
        Ok(Self { scene: scene.clone(), start: simulation.read()?, frames, warnings: simulation.warnings() })
    }

    /// Those of [`Simulation::warnings`] for its scene.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Measures one backend's error, which also warms it up, and then times it.
    pub fn time(&self, options: impl Into<Options>) -> Result<Timing> {
        pollster::block_on(self.time_async(options))
    }

    /// [`time`](Self::time), for callers that have an executor of their own.
    pub async fn time_async(&self, options: impl Into<Options>) -> Result<Timing> {
        let clock = Instant::now();
        let mut simulation = Simulation::new_async(&self.scene, options).await?;
        let setup_time = clock.elapsed();
        let mut error = 0.0_f64;
        for index in 0..if simulation.backend() == Backend::Reference { 0 } else { simulation.plan.groups.len() } {
            let mut subject = simulation.subject(index);
            let (mut rival, start) = (Rival::new(&subject), subject.group().numbering.extract(&self.start));
            let mut openings = vec![0, rival.opening_near(&subject, u32::MAX)];
            openings.dedup();
            let found = rival.windows(&mut subject, &start, &openings, DEFAULT_TOLERANCE).await?;
            error = found.iter().map(|it| it.error()).fold(error, f64::max);
        }
        let mut warm_up = warmed_up(&mut simulation).await?;
        let [lower, frame_time, upper] = sample(SAMPLING_TIME, async || {
            simulation.restore(&self.start)?;
            simulation.finish_async().await?;
            warm_up.run().await?;
            let clock = Instant::now();
            for _ in 0..self.frames {
                simulation.step_async().await?;
            }
            simulation.finish_async().await?;
            Ok(clock.elapsed() / self.frames as u32)
        })
        .await?;
        let clock = Instant::now();
        let (end, read_time) = (simulation.read_async().await?, clock.elapsed());
        let substeps = simulation.substeps_in(&end, |pace| pace.level);
        let groups = simulation.plan.groups.iter().zip(&substeps);
        let particle_substeps = groups.map(|(it, &own)| it.scene.particle_count() as u64 * u64::from(own)).sum();
        Ok(Timing {
            kernels: self.kernels(&mut simulation, &mut warm_up).await?,
            backend: simulation.backend(),
            hardware: simulation.hardware(),
            particles: self.scene.particle_count(),
            substeps: substeps.into_iter().max().unwrap_or(1),
            particle_substeps,
            quartiles: [lower, upper],
            hash: hash(&end),
            memory: simulation.memory(),
            setup_time,
            frame_time,
            read_time,
            error,
        })
    }

    async fn kernels(&self, simulation: &mut Simulation, warm_up: &mut WarmUp) -> Result<Vec<KernelTime>> {
        simulation.restore(&self.start)?;
        warm_up.run().await?;
        let Some(device) = simulation.engine.device_mut() else { return Ok(Vec::new()) };
        device.watch.stopwatch = Stopwatch::new(&device.gpu);
        simulation.step_async().await?;
        simulation.finish_async().await?;
        let Some(device) = simulation.engine.device_mut() else { return Ok(Vec::new()) };
        let Some(stopwatch) = device.watch.stopwatch.take() else { return Ok(Vec::new()) };
        let mut laps = stopwatch.read(&device.gpu).await?;
        laps.sort_unstable();
        let sum = |own: &[(_, Duration)]| KernelTime {
            name: own[0].0,
            dispatches: own.len(),
            time: own.iter().map(|it| it.1).sum(),
        };
        let mut kernels = Vec::from_iter(laps.chunk_by(|a, b| a.0 == b.0).map(sum));
        kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.time));
        Ok(kernels)
    }

    /// What each stage adds to the time for a frame, in their order. Most are fused into a few
    /// kernels, so this times substeps that stop ever later, and takes the differences.
    pub fn stages(&self, options: impl Into<Options>) -> Result<Vec<(&'static str, Duration)>> {
        pollster::block_on(self.stages_async(options))
    }

    /// [`stages`](Self::stages), for callers that have an executor of their own.
    pub async fn stages_async(&self, options: impl Into<Options>) -> Result<Vec<(&'static str, Duration)>> {
        let mut simulation = Simulation::new_async(&self.scene, options).await?;
        let (mut stages, mut warm_up) = (Vec::<(&str, Duration)>::new(), warmed_up(&mut simulation).await?);
        for index in 0..simulation.plan.groups.len() {
            let (mut subject, mut so_far) = (simulation.subject(index), Duration::ZERO);
            for alike in subject.schedule().program.growing().chunk_by(|a, b| a.0 == b.0) {
                let (name, part) = &alike[alike.len() - 1];
                let [time, ..] =
                    sample(STAGE_SAMPLING_TIME, async || self.time_a_frame(&mut subject, part, &mut warm_up).await)
                        .await?;
                // Half of the physics can blow up, and then stops early. Its time goes to the next stage.
                let added = if subject.finish().await? { Duration::ZERO } else { time.saturating_sub(so_far) };
                match stages.iter_mut().find(|stage| stage.0 == *name) {
                    Some(stage) => stage.1 += added,
                    None => stages.push((name, added)),
                }
                so_far += added;
            }
        }
        Ok(stages)
    }

    async fn time_a_frame(
        &self,
        subject: &mut Subject<'_>,
        program: &Program,
        warm_up: &mut WarmUp,
    ) -> Result<Duration> {
        subject.load(&subject.group().numbering.extract(&self.start))?;
        subject.finish().await?;
        warm_up.run().await?;
        // Part of a substep would not pass the look at its strains.
        let ends_frame = *program == subject.schedule().program;
        let stride = Stride { ends_frame, ..subject.schedule().frame(subject.scene(), self.start.frame) };
        let clock = Instant::now();
        subject.advance(Order::new(program, stride))?;
        subject.finish().await?;
        Ok(clock.elapsed())
    }
}

async fn warmed_up(simulation: &mut Simulation) -> Result<WarmUp> {
    WarmUp::new(simulation.engine.device_mut().map(|device| device.gpu.clone())).await
}

/// The quartiles of some timing, which is repeated for a while.
async fn sample(span: Duration, mut time: impl AsyncFnMut() -> Result<Duration>) -> Result<[Duration; 3]> {
    let (began, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < FEWEST_SAMPLES || began.elapsed() < span {
        let (opened, mut sum, mut count) = (Instant::now(), Duration::ZERO, 0);
        while count == 0 || opened.elapsed() < SHORTEST_SAMPLE {
            (sum, count) = (sum + time().await?, count + 1);
        }
        samples.push(sum / count);
    }
    Ok(quartiles(samples))
}

fn quartiles(mut samples: Vec<Duration>) -> [Duration; 3] {
    samples.sort_unstable();
    [1, 2, 3].map(|quarter| samples[samples.len() * quarter / 4])
}

fn hash(state: &State) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    [&state.positions, &state.velocities].into_iter().for_each(|vectors| hasher.update(bytemuck::cast_slice(vectors)));
    hasher.finalize()
}
