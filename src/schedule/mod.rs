//! How a frame is stepped: the method, the substeps and the stages of each. It is the same on every backend.

mod rates;
mod runaway;
mod stage;
mod substeps;

use glam::DVec3;

use crate::error::Invalid;
use crate::scene::{Integrator, Scene};
pub use rates::Rates;
pub use runaway::SpeedLimit;
pub use stage::{Program, Stage, passes};

/// The f32 backends add a particle's displacement to its position at least once in this many substeps.
pub const BATCH: u32 = 32;

#[derive(Clone, Debug)]
pub struct Schedule {
    /// Never `Auto`.
    pub integrator: Integrator,
    pub substeps: u32,
    /// The substeps that are stable and accurate, whatever the scene asked for.
    pub substeps_needed: u32,
    /// The length of a substep, in s.
    pub h: f64,
    pub program: Program,
    pub speed_limit: SpeedLimit,
}

impl Schedule {
    /// Validates the scene and plans its frames.
    pub fn new(scene: &Scene) -> Result<Self, Invalid> {
        scene.validate()?;
        let integrator = match scene.integrator {
            Integrator::Auto => Integrator::Verlet,
            named => named,
        };
        let one_of_each = scene.thinned(1);
        let substeps_needed = substeps::needed(&one_of_each, integrator)?;
        let substeps = scene.substeps.unwrap_or(substeps_needed);
        Ok(Self {
            integrator,
            substeps,
            substeps_needed,
            h: 1.0 / (scene.fps * f64::from(substeps)),
            program: Program::new(&one_of_each, integrator),
            speed_limit: SpeedLimit::new(&one_of_each),
        })
    }

    /// The order to step some substeps, starting at the end of a frame.
    pub fn stride(&self, scene: &Scene, frame: u64, substeps: u32) -> Stride {
        Stride {
            frame,
            substeps,
            h: self.h,
            gravity: scene.gravity,
            drag: scene.drag,
            speed_limit: self.speed_limit.at((frame + 1) as f64 / scene.fps),
        }
    }
}

/// What a backend needs to know to step once.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    /// The frames already done.
    pub frame: u64,
    pub substeps: u32,
    pub h: f64,
    pub gravity: DVec3,
    pub drag: f64,
    /// A particle faster than this, in m/s, has blown up.
    pub speed_limit: f64,
}

/// The first particle to pass the speed limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Runaway {
    /// The frames that were done before the one in which it happened.
    pub frame: u64,
    pub particle: usize,
}
