//! Collision in f64. The shapes are those of `scene::Collider`.

pub mod broad_phase;
pub mod closest_points;
