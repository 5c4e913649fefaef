//! What every solver needs of a device: its buffers, its pipelines, and a way to send work and to read results. There
//! is no physics here.

pub mod buffers;
pub mod commands;
pub mod composer;
pub mod device;
mod disk_cache;
pub mod download;
pub mod layout;
pub mod pacing;
pub mod pipelines;
pub mod stopwatch;
pub mod tables;
pub mod waiting;
pub mod watch;

pub use device::Gpu;
