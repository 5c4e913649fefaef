//! The laws in f64, as textbooks state them.

pub mod materials;
