//! Collision in f32. Each file is the twin of one in `shaders/collision`.

pub mod closest_points;
pub mod shapes;
pub mod spatial_hash;
