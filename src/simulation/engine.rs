//! The three backends of all solvers behind one set of calls.

use std::borrow::Borrow;

use super::{Backend, Options, room};
use crate::cpu::{self, Cpu};
use crate::error::{Invalid, Result};
use crate::gpu::{self, Exposed, Gpu, GpuSolver, Kernel};
use crate::reference::{self, Reference};
use crate::scene::{Integrator, Scene, check};
use crate::schedule::{Program, Runaway, Schedule, Stride};
use crate::state::{Sample, State, WarmStart};

const MOST_THREADS: usize = 1024;

pub enum Engine {
    Gpu(Box<GpuSolver>),
    Cpu(Box<Cpu>),
    Reference(Box<Reference>),
    ImplicitGpu(Box<gpu::Implicit>),
    ImplicitCpu(Box<cpu::Implicit>),
    ImplicitReference(Box<reference::Implicit>),
    XpbdGpu(Box<gpu::Xpbd>),
    XpbdCpu(Box<cpu::Xpbd>),
    XpbdReference(Box<reference::Xpbd>),
}

/// Evaluates one expression on a device's solver, and another on the host's.
macro_rules! either {
    ($engine:expr, $device:pat => $on_device:expr, $host:pat => $on_host:expr) => {
        match $engine {
            Engine::Gpu($device) => $on_device,
            Engine::ImplicitGpu($device) => $on_device,
            Engine::XpbdGpu($device) => $on_device,
            Engine::Cpu($host) => $on_host,
            Engine::ImplicitCpu($host) => $on_host,
            Engine::XpbdCpu($host) => $on_host,
            Engine::Reference($host) => $on_host,
            Engine::ImplicitReference($host) => $on_host,
            Engine::XpbdReference($host) => $on_host,
        }
    };
}

impl Engine {
    pub fn new(scene: &Scene, schedule: &Schedule, options: Options) -> Result<Self> {
        use Integrator::{Implicit, Xpbd};
        let (&Schedule { integrator, substeps, h, ref program, .. }, threads) = (schedule, options.threads);
        threads.map_or(Ok(()), |threads| check::count("threads", threads, 1..=MOST_THREADS))?;
        let kernel = options.kernel.as_ref();
        kernel.map_or(Ok(()), |kernel| check_kernel(kernel, scene, integrator, options.backend))?;
        let gpu = match options.backend {
            Backend::Reference | Backend::Cpu => None,
            Backend::Auto if kernel.is_none() => options.gpu.or_else(Gpu::hardware).filter(|gpu| !gpu.is_software()),
            Backend::Gpu | Backend::Auto => Some(options.gpu.map_or_else(Gpu::open, Ok)?),
        };
        let exact = options.backend == Backend::Reference;
        let on_host = if exact { Backend::Reference } else { Backend::Cpu };
        let is_software = gpu.as_ref().is_some_and(Gpu::is_software);
        room::check(scene, gpu.as_ref().map_or(on_host, |_| Backend::Gpu), is_software, integrator)?;
        Ok(match (gpu, integrator) {
            (_, Implicit) if exact => Self::ImplicitReference(reference::Implicit::new(scene).into()),
            (_, Xpbd) if exact => Self::XpbdReference(reference::Xpbd::new(scene, h).into()),
            _ if exact => Self::Reference(Reference::new(scene).into()),
            (Some(gpu), Implicit) => Self::ImplicitGpu(gpu::Implicit::new(gpu, scene, &program.phases)?.into()),
            (Some(gpu), Xpbd) => Self::XpbdGpu(gpu::Xpbd::new(gpu, scene, h)?.into()),
            (Some(gpu), _) => Self::Gpu(GpuSolver::new(gpu, scene, program, kernel)?.into()),
            (None, Implicit) => Self::ImplicitCpu(cpu::Implicit::new(scene, substeps, threads)?.into()),
            (None, Xpbd) => Self::XpbdCpu(cpu::Xpbd::new(scene, h, threads)?.into()),
            (None, _) => Self::Cpu(Cpu::new(scene, substeps, threads)?.into()),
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
            Self::XpbdGpu(gpu) => gpu.advance(&program.sweeps, stride)?,
            Self::XpbdCpu(cpu) => cpu.advance(&program.sweeps, stride),
            Self::XpbdReference(reference) => reference.advance(&program.sweeps, stride),
        }
        Ok(())
    }

    /// Takes up changed constants. The scene must keep what the backends are set up for; see `Simulation::change`.
    pub fn retune(&mut self, scene: &Scene) {
        match self {
            Self::Gpu(gpu) => gpu.retune(scene),
            Self::Cpu(cpu) => cpu.retune(scene),
            Self::Reference(reference) => reference.retune(scene),
            Self::ImplicitGpu(gpu) => gpu.retune(scene),
            Self::ImplicitCpu(cpu) => cpu.retune(scene),
            Self::ImplicitReference(reference) => reference.retune(scene),
            Self::XpbdGpu(_) | Self::XpbdCpu(_) | Self::XpbdReference(_) => {}
        }
    }

    /// Takes up changed keyframes, of things that already had some.
    pub fn recue(&mut self, scene: &Scene) {
        match self {
            Self::ImplicitGpu(gpu) => gpu.recue(scene),
            Self::ImplicitCpu(cpu) => cpu.recue(scene),
            Self::ImplicitReference(reference) => reference.recue(scene),
            Self::XpbdGpu(gpu) => gpu.recue(scene),
            Self::XpbdCpu(cpu) => cpu.recue(scene),
            Self::XpbdReference(reference) => reference.recue(scene),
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
        self.load_with(scene, scene.bodies().map(Sample::from), || State::at_start(scene).primed(scene, h))
    }

    pub fn load(&mut self, scene: &Scene, state: &State) -> Result<()> {
        self.load_with(scene, state.samples(), || state)
    }

    fn load_with<S: Borrow<State>>(
        &mut self,
        scene: &Scene,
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
            Self::XpbdGpu(gpu) => pollster::block_on(gpu.load(scene, whole().borrow()))?,
            Self::XpbdCpu(cpu) => cpu.load(scene, whole().borrow()),
            Self::XpbdReference(reference) => reference.load(whole().borrow()),
        }
        Ok(())
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        either!(self, solver => solver.read(state).await?, solver => solver.read(state));
        Ok(())
    }

    /// What `xpbd`'s contacts would hand to a further substep of this frame.
    pub async fn warm_starts(&self) -> Result<Vec<WarmStart>> {
        match self {
            Self::XpbdGpu(gpu) => gpu.warm_starts().await,
            Self::XpbdCpu(cpu) => Ok(cpu.warm_starts()),
            _ => Ok(Vec::new()),
        }
    }

    pub fn fast_path(&self) -> Option<&'static str> {
        match self {
            Self::Gpu(gpu) => gpu.is_resident().then_some("resident tiles"),
            Self::Cpu(cpu) => cpu.has_copies_abreast().then_some("copies abreast"),
            Self::ImplicitGpu(gpu) => gpu.is_fused().then_some("fused substeps"),
            Self::ImplicitCpu(cpu) => cpu.has_plain_ropes().then_some("plain ropes"),
            Self::XpbdGpu(gpu) => gpu.is_fused().then_some("plain grids"),
            Self::XpbdCpu(cpu) => cpu.is_fused().then_some("plain grids"),
            Self::Reference(_) | Self::ImplicitReference(_) | Self::XpbdReference(_) => None,
        }
    }

    pub fn on_device(&self) -> Option<Exposed<'_>> {
        either!(self, solver => Some(solver.exposed()), _ => None)
    }

    pub fn backend(&self) -> Backend {
        match self {
            Self::Gpu(_) | Self::ImplicitGpu(_) | Self::XpbdGpu(_) => Backend::Gpu,
            Self::Cpu(_) | Self::ImplicitCpu(_) | Self::XpbdCpu(_) => Backend::Cpu,
            Self::Reference(_) | Self::ImplicitReference(_) | Self::XpbdReference(_) => Backend::Reference,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Cpu(cpu) => cpu.describe(),
            Self::ImplicitCpu(cpu) => cpu.describe(),
            Self::XpbdCpu(cpu) => cpu.describe(),
            _ => self.on_device().map_or("f64, 1 thread".into(), |device| device.gpu.to_string()),
        }
    }

    /// The bytes that the solver holds, on the device and the host together.
    pub fn memory(&self) -> usize {
        either!(self, solver => solver.memory(), solver => solver.memory())
    }
}

fn check_kernel(kernel: &Kernel, scene: &Scene, integrator: Integrator, backend: Backend) -> Result<(), Invalid> {
    let (cause, hint) = if matches!(backend, Backend::Cpu | Backend::Reference) {
        (format!("is a shader, which `{backend}` cannot run"), "use the `gpu` backend")
    } else if !integrator.is_explicit() {
        let cause = format!("replaces part of the explicit methods, and this scene is stepped by `{integrator}`");
        (cause, "use a scene of springs, such as `rope-sphere`, and name its integrator")
    } else if kernel.has_step && (!scene.rods.is_empty() || scene.has_carts()) {
        ("has an `integrate`, which cannot hold rods or carts".into(), "leave it out, or use a scene of springs")
    } else {
        return Ok(());
    };
    Err(Invalid::new("", cause).at(&kernel.name).hint(hint))
}
