//! Shapes, broad phases and closest points. Each is written once for each backend: in `reference` and
//! `scene::Collider`, in `cpu`, and in `shaders/collision`.

pub mod convex;
pub mod cpu;
pub mod layout;
pub mod packed;
pub mod primitives;
pub mod reference;
pub mod tree;
