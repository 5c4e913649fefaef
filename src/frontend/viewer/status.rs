//! What passes between a viewer's controls and the session that steps the scene.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tautline::glam::DVec3;
use tautline::{Appearance, Backend, Camera, Integrator, Legend, Measures, Renderer, Target};

use super::settings::Setting;
use crate::frontend::failure::Failure;

/// From the eye, through the cursor.
pub type Ray = [DVec3; 2];

pub enum Command {
    Pause,
    Step,
    Reset,
    /// Multiplies the playback speed.
    Speed(f64),
    /// A key of the scene file, and its value in TOML.
    Set(String, String),
    Backend(Backend),
    /// The next that can step the scene.
    NextIntegrator,
    Show(Appearance),
    Grab(Target, Ray),
    Pull(Ray),
    Release,
    Pin(usize),
    Cut(Vec<[DVec3; 3]>),
    Follow(Option<usize>),
    Graphs(bool),
    Compare(Comparison),
}

/// What is overlaid on the scene.
#[derive(Clone, Copy, PartialEq)]
pub struct Comparison {
    pub rival: Option<Rival>,
    /// How long it runs by itself before it starts again from the scene's state, in s.
    pub interval: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rival {
    Reference,
    Integrator(Integrator),
}

impl Default for Comparison {
    fn default() -> Self {
        Self { rival: None, interval: 2.0 }
    }
}

/// One moment of the graphs.
pub struct Sample {
    pub time: f64,
    pub measures: Measures,
    /// The followed particle's position and velocity.
    pub motion: Option<[DVec3; 2]>,
}

#[derive(Default)]
pub struct Status {
    pub name: String,
    pub time: f64,
    pub paused: bool,
    pub speed: f64,
    pub particles: usize,
    pub backend: Backend,
    /// With why `auto` took it, if it did.
    pub hardware: String,
    /// As the scene asks for it, and as that turned out.
    pub integrators: [Integrator; 2],
    pub substeps: u32,
    /// A line for each group of them.
    pub islands: Vec<String>,
    /// To step a frame, in ms.
    pub frame_time: Option<f64>,
    pub settings: Vec<Setting>,
    pub appearance: Appearance,
    pub legend: Option<Legend>,
    /// For a scene that has just been opened, until the lens takes it.
    pub camera: Option<Camera>,
    pub held: Option<DVec3>,
    pub followed: Option<usize>,
    pub graphs: bool,
    pub samples: VecDeque<Sample>,
    pub comparison: Comparison,
    /// How far the rival is off, in words.
    pub difference: Option<String>,
    pub notice: Option<String>,
    /// Why the last thing that was asked for was not done.
    pub error: Option<String>,
    /// Kept until a reset, so that the command can end with it.
    pub blow_up: Option<String>,
    /// Ends the command.
    pub failure: Option<Failure>,
    /// How many commands have been carried out.
    pub obeyed: u64,
}

impl Status {
    pub fn title(&self) -> String {
        let Self { name, backend, time, speed, integrators: [_, integrator], .. } = self;
        let state = match (&self.blow_up, self.paused) {
            (Some(_), _) => " · blew up",
            (None, true) => " · paused",
            (None, false) => "",
        };
        let error = if self.error.is_some() { " · error" } else { "" };
        format!("Tautline · {name} · {backend} · {integrator} · t = {time:.3} s{state} · speed ×{speed}{error}")
    }

    /// Of what is held, or else of the particle that is followed.
    pub fn marked(&self) -> Option<DVec3> {
        self.held.or(self.samples.back().and_then(|sample| sample.motion).map(|[position, _]| position))
    }
}

pub fn compiling(done: usize, all: usize) -> String {
    format!("compiling shaders: {done} of {all}")
}

pub struct Shared {
    /// It is held while the device is waited for.
    pub renderer: async_lock::Mutex<Renderer>,
    pub status: Mutex<Status>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
