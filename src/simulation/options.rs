//! Where a simulation runs.

use std::fmt;
use std::str::FromStr;

use crate::error::{Invalid, choose};
use crate::gpu::Gpu;
use crate::solver::explicit::gpu::own_kernel::Kernel;

/// Which solver steps a scene. A backend that is named is used or refused, never swapped for another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// A hardware GPU if there is one, else the CPU.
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
}

impl Options {
    /// A backend with all of the machine's threads, or with its best adapter.
    pub fn new(backend: Backend) -> Self {
        Self { backend, threads: None, gpu: None, kernel: None }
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

    /// A user's own shader code. It needs an explicit method and the `gpu` backend, which `Auto` then takes on any adapter.
    pub fn kernel(self, kernel: impl Into<Option<Kernel>>) -> Self {
        Self { kernel: kernel.into(), ..self }
    }
}

impl From<Backend> for Options {
    fn from(backend: Backend) -> Self {
        Self::new(backend)
    }
}
