//! The three backends behind one set of calls.

use super::{Backend, Options};
use crate::cpu::Cpu;
use crate::error::Result;
use crate::gpu::{Gpu, GpuSolver};
use crate::reference::Reference;
use crate::scene::{Scene, check};
use crate::schedule::{Program, Runaway, Schedule, Stride};
use crate::state::{Sample, State};

const MOST_THREADS: usize = 1024;

pub enum Engine {
    Gpu(Box<GpuSolver>),
    Cpu(Box<Cpu>),
    Reference(Box<Reference>),
}

impl Engine {
    pub fn new(scene: &Scene, schedule: &Schedule, options: Options) -> Result<Self> {
        options.threads.map_or(Ok(()), |threads| check::count("threads", threads, 1..=MOST_THREADS))?;
        let gpu = match options.backend {
            Backend::Reference => return Ok(Self::Reference(Box::new(Reference::new(scene)))),
            Backend::Cpu => None,
            Backend::Gpu => Some(options.gpu.map_or_else(Gpu::open, Ok)?),
            Backend::Auto => options.gpu.or_else(Gpu::hardware).filter(|gpu| !gpu.is_software()),
        };
        Ok(match gpu {
            Some(gpu) => Self::Gpu(Box::new(GpuSolver::new(gpu, scene, &schedule.program)?)),
            None => Self::Cpu(Box::new(Cpu::new(scene, schedule.substeps, options.threads)?)),
        })
    }

    pub fn advance(&mut self, program: &Program, stride: &Stride) -> Result<()> {
        match self {
            Self::Gpu(gpu) => gpu.advance(program, stride)?,
            Self::Cpu(cpu) => cpu.advance(program, stride),
            Self::Reference(reference) => reference.advance(program, stride, |_, _| ()),
        }
        Ok(())
    }

    /// Takes up changed constants of springs and attractors. Whether any spring is damped must not have changed.
    pub fn retune(&mut self, scene: &Scene) {
        match self {
            Self::Gpu(gpu) => gpu.retune(scene),
            Self::Cpu(cpu) => cpu.retune(scene),
            Self::Reference(reference) => reference.retune(scene),
        }
    }

    pub async fn finish(&mut self) -> Result<()> {
        match self {
            Self::Gpu(gpu) => gpu.finish().await,
            Self::Cpu(_) | Self::Reference(_) => Ok(()),
        }
    }

    /// As far as the host knows; `finish` brings it up to date.
    pub fn runaway(&self) -> Option<Runaway> {
        match self {
            Self::Gpu(gpu) => gpu.runaway(),
            Self::Cpu(cpu) => cpu.runaway,
            Self::Reference(reference) => reference.runaway,
        }
    }

    pub fn load(&mut self, samples: impl Iterator<Item = Sample>) -> Result<()> {
        match self {
            Self::Gpu(gpu) => pollster::block_on(gpu.load(samples))?,
            Self::Cpu(cpu) => cpu.load(samples),
            Self::Reference(reference) => reference.load(samples),
        }
        Ok(())
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        match self {
            Self::Gpu(gpu) => gpu.read(state).await?,
            Self::Cpu(cpu) => cpu.read(state),
            Self::Reference(reference) => reference.read(state),
        }
        Ok(())
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Gpu(_) => Backend::Gpu,
            Self::Cpu(_) => Backend::Cpu,
            Self::Reference(_) => Backend::Reference,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Gpu(gpu) => gpu.gpu().to_string(),
            Self::Cpu(cpu) => cpu.describe(),
            Self::Reference(_) => "f64, 1 thread".into(),
        }
    }

    /// The bytes that the solver holds, on the device and the host together.
    pub fn memory(&self) -> usize {
        match self {
            Self::Gpu(gpu) => gpu.memory(),
            Self::Cpu(cpu) => cpu.memory(),
            Self::Reference(reference) => reference.memory(),
        }
    }
}
