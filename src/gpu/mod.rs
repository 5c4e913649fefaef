//! The GPU backend: the stages run in compute shaders, and the state stays on the device.

pub mod arrays;
pub mod device;
pub mod exposed;
pub mod pacing;
pub mod waiting;
pub mod watch;

pub use device::Gpu;
pub(crate) use exposed::{Column, Exposed};
