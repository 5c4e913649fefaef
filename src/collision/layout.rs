//! The structs that collision has in common with its shaders.

use glam::Vec3;

use crate::gpu::layout::shared_with_shaders;

shared_with_shaders! {
    /// A box grown by `radius`, as seen from its anchor; see `scene::Anchor`.
    struct Solid {
        anchor: Vec3,
        radius: f32,
        anchor_remainder: Vec3,
        friction: f32,
        /// In its own axes: the anchor's pole, and that box's corners from the foot of the pole.
        pole: Vec3,
        kinematic: u32,
        low: Vec3,
        _after_low: u32,
        high: Vec3,
        _after_high: u32,
        x_axis: Vec3,
        is_plane: u32,
        y_axis: Vec3,
        _after_y_axis: u32,
        z_axis: Vec3,
        _after_z_axis: u32,
    }

    /// A box around one collider or several. Nodes lie in depth-first order.
    struct ColliderNode {
        low: Vec3,
        /// The first node that is not inside this one. For a leaf, that is the next.
        after: u32,
        high: Vec3,
        /// The highest number of a collider inside it.
        last: u32,
    }
}
