//! The three backends of both solvers behind one set of calls.

use super::{Backend, Options};
use crate::cpu::{self, Cpu};
use crate::error::Result;
use crate::gpu::{self, Gpu, GpuSolver};
use crate::reference::{self, Reference};
use crate::scene::{Integrator, Scene, check};
use crate::schedule::{Program, Runaway, Schedule, Stride};
use crate::state::{Sample, State};

const MOST_THREADS: usize = 1024;

pub enum Engine {
    Gpu(Box<GpuSolver>),
    Cpu(Box<Cpu>),
    Reference(Box<Reference>),
    ImplicitGpu(Box<gpu::Implicit>),
    ImplicitCpu(Box<cpu::Implicit>),
    ImplicitReference(Box<reference::Implicit>),
}

/// Evaluates one expression on a device's solver, and another on the host's.
macro_rules! either {
    ($engine:expr, $device:pat => $on_device:expr, $host:pat => $on_host:expr) => {
        match $engine {
            Engine::Gpu($device) => $on_device,
            Engine::ImplicitGpu($device) => $on_device,
            Engine::Cpu($host) => $on_host,
            Engine::ImplicitCpu($host) => $on_host,
            Engine::Reference($host) => $on_host,
            Engine::ImplicitReference($host) => $on_host,
        }
    };
}

impl Engine {
    pub fn new(scene: &Scene, schedule: &Schedule, options: Options) -> Result<Self> {
        options.threads.map_or(Ok(()), |threads| check::count("threads", threads, 1..=MOST_THREADS))?;
        let implicit = schedule.integrator == Integrator::Implicit;
        let gpu = match options.backend {
            Backend::Reference if implicit => {
                return Ok(Self::ImplicitReference(reference::Implicit::new(scene).into()));
            }
            Backend::Reference => return Ok(Self::Reference(Reference::new(scene).into())),
            Backend::Cpu => None,
            Backend::Gpu => Some(options.gpu.map_or_else(Gpu::open, Ok)?),
            Backend::Auto => options.gpu.or_else(Gpu::hardware).filter(|gpu| !gpu.is_software()),
        };
        Ok(match gpu {
            Some(gpu) if implicit => {
                Self::ImplicitGpu(gpu::Implicit::new(gpu, scene, &schedule.program.phases)?.into())
            }
            Some(gpu) => Self::Gpu(GpuSolver::new(gpu, scene, &schedule.program)?.into()),
            None if implicit => {
                Self::ImplicitCpu(cpu::Implicit::new(scene, schedule.substeps, options.threads)?.into())
            }
            None => Self::Cpu(Cpu::new(scene, schedule.substeps, options.threads)?.into()),
        })
    }

    pub fn advance(&mut self, program: &Program, stride: &Stride) -> Result<()> {
        match self {
            Self::Gpu(gpu) => gpu.advance(program, stride)?,
            Self::Cpu(cpu) => cpu.advance(program, stride),
            Self::Reference(reference) => reference.advance(program, stride, |_, _| ()),
            Self::ImplicitGpu(gpu) => gpu.advance(&program.phases, stride)?,
            Self::ImplicitCpu(cpu) => cpu.advance(&program.phases, stride),
            Self::ImplicitReference(reference) => reference.advance(&program.phases, stride),
        }
        Ok(())
    }

    /// Takes up changed constants. The scene must keep what the backends are set up for; see `Simulation::change`.
    pub fn retune(&mut self, scene: &Scene) {
        either!(self, solver => solver.retune(scene), solver => solver.retune(scene));
    }

    /// Takes up changed keyframes, of things that already had some.
    pub fn recue(&mut self, scene: &Scene) {
        match self {
            Self::ImplicitGpu(gpu) => gpu.recue(scene),
            Self::ImplicitCpu(cpu) => cpu.recue(scene),
            Self::ImplicitReference(reference) => reference.recue(scene),
            Self::Gpu(_) | Self::Cpu(_) | Self::Reference(_) => {}
        }
    }

    pub async fn finish(&mut self) -> Result<()> {
        either!(self, solver => solver.finish().await, _ => Ok(()))
    }

    /// As far as the host knows; `finish` brings it up to date.
    pub fn runaway(&self) -> Option<Runaway> {
        either!(self, solver => solver.runaway(), solver => solver.runaway)
    }

    /// Goes to frame 0. The explicit solvers need no whole state, which spares the memory for one.
    pub fn start(&mut self, scene: &Scene, h: f64) -> Result<()> {
        self.load_with(scene.bodies().map(Sample::from), || State::at_start(scene).primed(scene, h))
    }

    pub fn load(&mut self, state: &State) -> Result<()> {
        self.load_with(state.samples(), || state)
    }

    fn load_with<S: std::borrow::Borrow<State>>(
        &mut self,
        samples: impl Iterator<Item = Sample>,
        whole: impl FnOnce() -> S,
    ) -> Result<()> {
        match self {
            Self::Gpu(gpu) => pollster::block_on(gpu.load(samples))?,
            Self::Cpu(cpu) => cpu.load(samples),
            Self::Reference(reference) => reference.load(samples),
            Self::ImplicitGpu(gpu) => pollster::block_on(gpu.load(whole().borrow()))?,
            Self::ImplicitCpu(cpu) => cpu.load(whole().borrow()),
            Self::ImplicitReference(reference) => reference.load(whole().borrow()),
        }
        Ok(())
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        either!(self, solver => solver.read(state).await?, solver => solver.read(state));
        Ok(())
    }

    /// The device, and on it a `vec4f` for each particle, relative to the model's origin; see `Model::pack`.
    pub fn on_device(&self) -> Option<(&Gpu, &wgpu::Buffer)> {
        either!(self, solver => Some((solver.gpu(), solver.positions())), _ => None)
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Gpu(_) | Self::ImplicitGpu(_) => Backend::Gpu,
            Self::Cpu(_) | Self::ImplicitCpu(_) => Backend::Cpu,
            Self::Reference(_) | Self::ImplicitReference(_) => Backend::Reference,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Cpu(cpu) => cpu.describe(),
            Self::ImplicitCpu(cpu) => cpu.describe(),
            _ => self.on_device().map_or("f64, 1 thread".into(), |(gpu, _)| gpu.to_string()),
        }
    }

    /// The bytes that the solver holds, on the device and the host together.
    pub fn memory(&self) -> usize {
        either!(self, solver => solver.memory(), solver => solver.memory())
    }
}
