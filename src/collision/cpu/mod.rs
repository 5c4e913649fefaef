//! Collision in f32, for one lane or for sixteen.

pub mod shapes;
