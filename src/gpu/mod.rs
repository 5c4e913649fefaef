//! The GPU backend: the stages run in compute shaders, and the state stays on the device.

mod arrays;
mod buffers;
mod calls;
#[cfg(test)]
mod compiler_tests;
mod device;
mod exposed;
mod implicit;
mod kernels;
mod own_kernel;
mod pacing;
mod pages;
mod shader;
mod solver;
#[cfg(test)]
mod tests;
mod waiting;
mod watch;
mod xpbd;

pub use device::Gpu;
pub(crate) use exposed::{Column, Exposed};
pub(crate) use implicit::Implicit;
pub(crate) use kernels::pipelines;
pub use own_kernel::Kernel;
pub(crate) use solver::GpuSolver;
pub(crate) use xpbd::Xpbd;
