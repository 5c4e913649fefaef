//! The explicit methods, as courses teach them.

pub mod cpu;
pub mod gpu;
pub mod packed;
pub mod reference;
pub mod stage;
pub mod step_rules;
pub mod substeps;
