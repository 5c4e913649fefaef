//! The one facade over the backends.

mod cloth;
mod cutting;
mod edits;
mod embedding;
mod engine;
mod faults;
mod hand;
mod options;
mod readings;
mod resume;
mod room;
mod tuning;
mod warnings;
mod working;

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::Result;
use crate::measure::Measures;
use crate::scene::{Integrator, Scene};
use crate::solver::schedule::Schedule;
use crate::state::State;
pub use embedding::PositionBuffer;
pub(crate) use engine::Engine;
pub use hand::{Hand, Target};
pub use options::{Backend, Options};
pub use readings::{PinForce, SpringReading, Tension};
pub(crate) use resume::{Pace, misfit};

/// A scene in motion.
pub struct Simulation {
    scene: Scene,
    pub(crate) schedule: Schedule,
    pub(crate) engine: Engine,
    /// What would build the same engine again.
    options: Options,
    frame: u64,
    work: working::Work,
    /// Where the f32 backends count positions from, once an application has asked.
    origin: OnceLock<glam::DVec3>,
    /// Differs between any two simulations, and after any change to what a renderer keeps of one.
    pub(crate) revision: u64,
}

fn next_revision() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed)
}

impl Simulation {
    /// Validates a scene, chooses its method and substeps, and sets it up on a backend at frame 0.
    pub fn new(scene: &Scene, options: impl Into<Options>) -> Result<Self> {
        let mut simulation = Self::unloaded(scene.settled()?, options.into())?;
        simulation.reset()?;
        Ok(simulation)
    }

    fn unloaded(scene: Scene, options: Options) -> Result<Self> {
        let schedule = Schedule::new(&scene)?;
        Self::scheduled(scene, schedule, options)
    }

    fn scheduled(scene: Scene, schedule: Schedule, mut options: Options) -> Result<Self> {
        let engine = Engine::new(&scene, &schedule, options.clone())?;
        options.backend = engine.backend();
        options.gpu = engine.on_device().map(|device| device.gpu.clone());
        Ok(Self {
            scene,
            schedule,
            engine,
            options,
            frame: 0,
            work: Default::default(),
            origin: OnceLock::new(),
            revision: next_revision(),
        })
    }

    /// Advances one frame.
    ///
    /// On `gpu` this submits the work, and waits only if the device has fallen several frames behind. A blow-up
    /// there is therefore reported by a later call, and always by [`finish`](Self::finish) and [`read`](Self::read).
    pub fn step(&mut self) -> Result<()> {
        self.check()?;
        self.check_reach()?;
        let stride = self.schedule.frame(&self.scene, self.frame);
        self.engine.advance(&self.schedule.program, &stride)?;
        self.frame += 1;
        self.check()
    }

    /// Waits until every step is done.
    pub fn finish(&mut self) -> Result<()> {
        pollster::block_on(self.engine.finish())?;
        self.check()
    }

    /// Waits until every step is done, and copies the state out.
    pub fn read(&mut self) -> Result<State> {
        pollster::block_on(self.read_async())
    }

    /// [`read`](Self::read), for callers that have an executor of their own.
    pub async fn read_async(&mut self) -> Result<State> {
        self.engine.finish().await?;
        self.check()?;
        self.snapshot().await
    }

    /// Goes back to frame 0, even after a blow-up. Changes to springs, attractors, gravity and wind stay. Ropes and
    /// cloths are whole and pinned as they were, and pins, colliders and winches follow the scene's own keyframes.
    pub fn reset(&mut self) -> Result<()> {
        self.frame = 0;
        self.undo_work();
        if let Some(scene) = self.scene.unhandled() {
            *self = Self { work: self.work.clone(), ..Self::unloaded(scene, self.options.clone())? };
        }
        self.engine.start(&self.scene, self.schedule.h)
    }

    /// Energy, momentum, stretch and penetration in a state of this simulation.
    pub fn measure(&self, state: &State) -> Result<Measures> {
        Measures::of(&self.scene, state, (self.integrator() == Integrator::Xpbd).then_some(self.schedule.h))
    }

    /// The scene that is being stepped, with its defaults worked out and any changes made since.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The backend in use; never `Auto`.
    pub fn backend(&self) -> Backend {
        self.engine.backend()
    }

    /// What the backend runs on, in words: the adapter, or the instruction set and the threads.
    pub fn hardware(&self) -> String {
        self.engine.describe()
    }

    /// The name of the fast path that steps it, if one does. The tests ask, so as to reach each.
    #[doc(hidden)]
    pub fn fast_path(&self) -> Option<&'static str> {
        self.engine.fast_path()
    }

    /// The bytes that the solver holds, on the host and the device together.
    pub fn memory(&self) -> usize {
        self.engine.memory()
    }

    /// The integrator in use; never `Auto`.
    pub fn integrator(&self) -> Integrator {
        self.schedule.integrator
    }

    /// The substeps in each frame.
    pub fn substeps(&self) -> u32 {
        self.schedule.substeps
    }

    /// The number of frames stepped since the start.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The time since the start, in s.
    pub fn time(&self) -> f64 {
        self.frame as f64 / self.scene.fps
    }

    /// Goes on from a state of this scene, whichever backend it came from.
    pub(crate) fn restore(&mut self, state: &State) -> Result<()> {
        self.frame = state.frame;
        self.engine.load(&self.scene, state)
    }

    /// Whether a user's kernel does the integrating.
    pub(crate) fn has_own_step(&self) -> bool {
        self.options.kernel.as_ref().is_some_and(|kernel| kernel.has_step)
    }

    /// The state as it is, sound or not.
    pub(crate) async fn snapshot(&self) -> Result<State> {
        let mut state = State::empty(self.frame, self.time(), self.scene.particle_count());
        self.engine.read(&mut state).await?;
        Ok(state)
    }

    fn check(&self) -> Result<()> {
        self.engine.divergence().map_or(Ok(()), |divergence| Err(self.blow_up(divergence)))
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("backend", &self.backend())
            .field("frame", &self.frame)
            .finish_non_exhaustive()
    }
}
