//! Colliders as the explicit methods see them.

use glam::DVec3;

use super::layout::{CourseCollider, Sphere};
use crate::model::precision::split;
use crate::scene::{Collider, Scene};

/// In the order of `Surroundings::solids`.
pub fn spheres(scene: &Scene, origin: DVec3) -> Vec<Sphere> {
    scene.sticky_spheres().iter().map(|collider| sphere(collider, origin)).collect()
}

/// Those that have a `step_friction` are tried in turn, since their order matters.
pub fn course_colliders(scene: &Scene, origin: DVec3) -> Vec<CourseCollider> {
    let course_collider = |(collider, kept): (&Collider, f64)| {
        let normal = if collider.is_plane() { collider.axes().y_axis.as_vec3() } else { Default::default() };
        CourseCollider { sphere: sphere(collider, origin), normal, kept: kept as f32 }
    };
    scene.course_colliders().map(course_collider).collect()
}

fn sphere(collider: &Collider, origin: DVec3) -> Sphere {
    let (anchor, anchor_remainder) = split(collider.center - origin + collider.anchor_offset());
    let (radius, pole) = (collider.radius as f32, (collider.axes() * collider.anchor.pole).as_vec3());
    let inset = if collider.anchor.pole == DVec3::ZERO { radius } else { 0.0 };
    Sphere { anchor, anchor_remainder, radius, inset, pole, extent: collider.anchor.extent as f32 }
}
