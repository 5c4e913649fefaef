//! The three backends of all solvers behind one set of calls.

use std::borrow::Borrow;

use super::{Backend, Options, room};
use crate::error::{Invalid, Result};
use crate::gpu;
use crate::gpu::{Exposed, Gpu};
use crate::scene::{Integrator, Scene, check};
use crate::solver::explicit::cpu::Cpu;
use crate::solver::explicit::gpu::GpuSolver;
use crate::solver::explicit::gpu::own_kernel::Kernel;
use crate::solver::explicit::reference::Reference;
use crate::solver::explicit::{cpu, reference};
use crate::solver::program::Program;
use crate::solver::schedule::{Divergence, Schedule, Stride};
use crate::state::{HandedImpulse, Sample, State};

const MOST_THREADS: usize = 1024;

pub enum Engine {
    Gpu(Box<GpuSolver>),
    Cpu(Box<Cpu>),
    Reference(Box<Reference>),
    ImplicitGpu(Box<crate::solver::implicit::gpu::Implicit>),
    ImplicitCpu(Box<crate::solver::implicit::cpu::Implicit>),
    ImplicitReference(Box<crate::solver::implicit::reference::Implicit>),
    XpbdGpu(Box<crate::solver::xpbd::gpu::Xpbd>),
    XpbdCpu(Box<crate::solver::xpbd::cpu::Xpbd>),
    XpbdReference(Box<crate::solver::xpbd::reference::Xpbd>),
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
            (_, Implicit) if exact => {
                Self::ImplicitReference(crate::solver::implicit::reference::Implicit::new(scene).into())
            }
            (_, Xpbd) if exact => Self::XpbdReference(crate::solver::xpbd::reference::Xpbd::new(scene, h).into()),
            _ if exact => Self::Reference(Reference::new(scene).into()),
            (Some(gpu), Implicit) => {
                Self::ImplicitGpu(crate::solver::implicit::gpu::Implicit::new(gpu, scene, program.implicit())?.into())
            }
            (Some(gpu), Xpbd) => Self::XpbdGpu(crate::solver::xpbd::gpu::Xpbd::new(gpu, scene, h)?.into()),
            (Some(gpu), _) => Self::Gpu(GpuSolver::new(gpu, scene, program.explicit(), kernel)?.into()),
            (None, Implicit) => {
                Self::ImplicitCpu(crate::solver::implicit::cpu::Implicit::new(scene, substeps, threads)?.into())
            }
            (None, Xpbd) => Self::XpbdCpu(crate::solver::xpbd::cpu::Xpbd::new(scene, h, threads)?.into()),
            (None, _) => Self::Cpu(Cpu::new(scene, substeps, threads)?.into()),
        })
    }

    pub fn advance(&mut self, program: &Program, stride: &Stride) -> Result<()> {
        match self {
            Self::Gpu(gpu) => gpu.advance(program.explicit(), stride)?,
            Self::Cpu(cpu) => cpu.advance(program.explicit(), stride),
            Self::Reference(reference) => reference.advance(program.explicit(), stride, |_, _| ()),
            Self::ImplicitGpu(gpu) => gpu.advance(program.implicit(), stride)?,
            Self::ImplicitCpu(cpu) => cpu.advance(program.implicit(), stride),
            Self::ImplicitReference(reference) => reference.advance(program.implicit(), stride),
            Self::XpbdGpu(gpu) => gpu.advance(program.xpbd(), stride)?,
            Self::XpbdCpu(cpu) => cpu.advance(program.xpbd(), stride),
            Self::XpbdReference(reference) => reference.advance(program.xpbd(), stride),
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
    pub fn set_keyframes(&mut self, scene: &Scene) {
        match self {
            Self::ImplicitGpu(gpu) => gpu.set_keyframes(scene),
            Self::ImplicitCpu(cpu) => cpu.set_keyframes(scene),
            Self::ImplicitReference(reference) => reference.set_keyframes(scene),
            Self::XpbdGpu(gpu) => gpu.set_keyframes(scene),
            Self::XpbdCpu(cpu) => cpu.set_keyframes(scene),
            Self::XpbdReference(reference) => reference.set_keyframes(scene),
            Self::Gpu(_) | Self::Cpu(_) | Self::Reference(_) => {}
        }
    }

    pub async fn finish(&mut self) -> Result<()> {
        either!(self, solver => solver.finish().await, _ => Ok(()))
    }

    /// As far as the host knows; `finish` brings it up to date.
    pub fn divergence(&self) -> Option<Divergence> {
        either!(self, solver => solver.divergence(), solver => solver.divergence)
    }

    /// Goes to frame 0. The explicit solvers need no whole state, which spares the memory for one.
    pub fn start(&mut self, scene: &Scene, h: f64) -> Result<()> {
        self.load_with(scene, scene.point_masses().map(Sample::from), || State::at_start(scene).primed(scene, h))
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
    pub async fn warm_starts(&self) -> Result<Vec<HandedImpulse>> {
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
