//! The implicit solver: BDF2, with Newton's method and a direct solve.

pub mod bodies;
mod clock;
pub mod cpu;
pub mod gpu;
pub mod packed;
pub mod reference;
pub mod setup;
pub mod stage;
pub mod substeps;
pub mod tuning;
