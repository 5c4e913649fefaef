//! The three solvers, each on three backends, and the choice among them.

#[cfg(test)]
pub mod compiler_tests;
#[cfg(test)]
pub mod cpu_tests;
pub mod device;
pub mod explicit;
#[cfg(test)]
pub mod gpu_tests;
pub mod implicit;
pub mod interface;
pub mod plan;
pub mod program;
pub mod reactions;
pub mod schedule;
pub mod speed_limit;
pub mod surroundings;
pub mod xpbd;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::scene::{Integrator, Scene};
use explicit::gpu::own_kernel::Kernel;
use interface::{OnDevice, OnHost};
use schedule::Schedule;

pub fn reference(scene: &Scene, schedule: &Schedule) -> Box<dyn OnHost> {
    match schedule.integrator {
        Integrator::Implicit => Box::new(implicit::reference::Implicit::new(scene, schedule)),
        Integrator::Xpbd => Box::new(xpbd::reference::Xpbd::new(scene, schedule)),
        _ => Box::new(explicit::reference::Reference::new(scene)),
    }
}

/// It uses at most so many threads.
pub fn on_cpu(scene: &Scene, schedule: &Schedule, threads: usize) -> Box<dyn OnHost> {
    match schedule.integrator {
        Integrator::Implicit => Box::new(implicit::cpu::Implicit::new(scene, schedule, threads)),
        Integrator::Xpbd => Box::new(xpbd::cpu::Xpbd::new(scene, schedule, threads)),
        _ => Box::new(explicit::cpu::Explicit::new(scene, schedule.substeps, threads)),
    }
}

pub fn on_gpu(gpu: &Gpu, scene: &Scene, schedule: &Schedule, kernel: Option<&Kernel>) -> Result<Box<dyn OnDevice>> {
    Ok(match schedule.integrator {
        Integrator::Implicit => Box::new(implicit::gpu::Implicit::new(gpu, scene, schedule)?),
        Integrator::Xpbd => Box::new(xpbd::gpu::Xpbd::new(gpu, scene, schedule)?),
        _ => Box::new(explicit::gpu::Explicit::new(gpu, scene, schedule.program.explicit(), kernel)?),
    })
}
