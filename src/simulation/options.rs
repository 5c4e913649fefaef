//! Where a simulation runs.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::choice;
use crate::error::{Error, Invalid, Result, choose};
use crate::gpu::Gpu;
use crate::model::islands::Disturbance;
use crate::scene::{Integrator, Scene, check};
use crate::solver::explicit::gpu::own_kernel::Kernel;
use crate::solver::plan::Plan;

const MOST_THREADS: usize = 1024;

/// Which solver steps a scene. A backend that is named is used or refused, never swapped for another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// `Gpu` or `Cpu`, whichever should be faster, going by the scene's work, the kind of adapter and the threads. It takes
    /// no software adapter, and goes to the CPU if the device refuses the scene.
    #[default]
    Auto,
    /// Compute shaders in f32, on any adapter, a software one included.
    Gpu,
    /// SIMD and threads, in f32.
    Cpu,
    /// The serial f64 solver that the others are verified against.
    Reference,
}

impl Backend {
    /// Every choice, `Auto` first.
    pub const ALL: &[Self] = &[Self::Auto, Self::Gpu, Self::Cpu, Self::Reference];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Reference => "reference",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Backend {
    type Err = Invalid;

    fn from_str(name: &str) -> Result<Self, Invalid> {
        choose(name, Self::ALL, Self::name)
    }
}

/// A backend, with the threads or the device that it may use. A bare [`Backend`] converts into one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) backend: Backend,
    pub(crate) threads: Option<usize>,
    pub(crate) gpu: Option<Gpu>,
    pub(crate) kernel: Option<Kernel>,
    pub(super) progress: Option<Progress>,
    /// Why `Auto` became the backend that it now is.
    pub(super) reason: Option<String>,
}

#[derive(Clone)]
pub(super) struct Progress(pub Arc<dyn Fn(usize, usize) + Send + Sync>);

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}

impl Options {
    /// A backend with all of the machine's threads, or with its best adapter.
    pub fn new(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }

    /// The same threads and device for another backend.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The most threads that the `cpu` backend may use. The result does not depend on it.
    pub fn threads(self, threads: impl Into<Option<usize>>) -> Self {
        Self { threads: threads.into(), ..self }
    }

    /// The device for the `gpu` backend. A [`Renderer`](crate::Renderer) on the same one draws with no copy.
    pub fn gpu(self, gpu: &Gpu) -> Self {
        Self { gpu: Some(gpu.clone()), ..self }
    }

    /// A user's own shader code. It needs an explicit method and the `gpu` backend, which `Auto` then takes on any
    /// adapter.
    pub fn kernel(self, kernel: impl Into<Option<Kernel>>) -> Self {
        Self { kernel: kernel.into(), ..self }
    }

    /// While the `gpu` backend is set up, this is told how many of its kernels have been compiled, and of how many. It is
    /// called on the thread that sets up, and not at all if the device already has them.
    pub fn on_compiling(self, progress: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Progress(Arc::new(progress))), ..self }
    }
}

impl Options {
    /// With `Auto` decided, and with a device if and only if the backend is `gpu`.
    pub(super) async fn resolved(self, plan: &Plan) -> Result<Self> {
        self.threads.map_or(Ok(()), |threads| check::count("threads", threads, 1..=MOST_THREADS))?;
        let (gpu, reason) = match (self.backend, self.gpu) {
            (Backend::Reference | Backend::Cpu, _) => (None, None),
            (Backend::Auto, given) if self.kernel.is_none() => {
                let (gpu, reason) = choice::choose(plan, given, self.threads).await;
                (gpu, Some(reason))
            }
            (named, given) => (
                Some(if let Some(gpu) = given { gpu } else { Gpu::best().await? }),
                (named == Backend::Auto).then(|| "only a GPU can run a kernel of your own".into()),
            ),
        };
        let on_host = if self.backend == Backend::Reference { Backend::Reference } else { Backend::Cpu };
        Ok(Self { backend: if gpu.is_some() { Backend::Gpu } else { on_host }, gpu, reason, ..self })
    }

    pub(super) fn may_fall_back(&self) -> bool {
        self.reason.is_some() && self.gpu.is_some() && self.kernel.is_none()
    }

    pub(super) fn after_refusal(self, refusal: &Error) -> Self {
        Self { backend: Backend::Cpu, gpu: None, reason: Some(choice::after_refusal(refusal)), ..self }
    }

    /// A user's kernel knows particles by the scene's numbers and may take them anywhere, so it gets one island.
    pub(super) fn plan(&self, scene: &Scene, disturbance: Disturbance) -> Result<Arc<Plan>, Invalid> {
        let Some(kernel) = &self.kernel else { return Plan::new(scene, disturbance).map(Arc::new) };
        let plan = Plan::undivided(scene, disturbance)?;
        check_kernel(kernel, scene, plan.groups[0].schedule.integrator, self.backend)?;
        Ok(plan.into())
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

impl From<Backend> for Options {
    fn from(backend: Backend) -> Self {
        Self::new(backend)
    }
}
