//! Shapes, the broad stage and closest points, each written once for each backend.

pub mod cpu;
pub mod packed;
