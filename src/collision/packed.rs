//! Packs solids in f32.

use glam::DVec3;

use super::layout::Solid;
use crate::model::precision::{or_none, split};
use crate::scene::Collider;

pub fn solid(collider: &Collider, kinematic: Option<usize>, origin: DVec3) -> Solid {
    let (anchor, anchor_remainder) = split(collider.center - origin + collider.anchor_offset());
    let axes = collider.axes().as_mat3();
    Solid {
        anchor,
        anchor_remainder,
        radius: collider.radius as f32,
        friction: collider.coulomb_friction() as f32,
        pole: collider.anchor.pole.as_vec3(),
        low: (-collider.half_size - collider.anchor.core).as_vec3(),
        high: (collider.half_size - collider.anchor.core).as_vec3(),
        kinematic: or_none(kinematic),
        is_plane: collider.is_plane().into(),
        x_axis: axes.x_axis,
        y_axis: axes.y_axis,
        z_axis: axes.z_axis,
        ..Solid::default()
    }
}
