//! A tree of spheres around the colliders, so that a particle looks only at those near it.

use glam::DVec3;

use super::layout::{CourseCollider, Node, Sphere};
use crate::model::precision::split;
use crate::scene::{Collider, Scene, bounds};

/// Bounding spheres grow by this share, far more than f32 rounding or the contact skin.
const SLACK: f64 = 1e-4;

pub fn tree(colliders: &[Collider], origin: DVec3) -> Vec<Node> {
    let (mut spheres, mut nodes) = (Vec::from_iter(colliders), Vec::with_capacity(2 * colliders.len()));
    if !spheres.is_empty() {
        add_subtree(&mut spheres, origin, &mut nodes);
    }
    nodes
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
    Sphere { anchor, anchor_remainder, radius, inset, pole, ..Sphere::default() }
}

fn add_subtree(spheres: &mut [&Collider], origin: DVec3, nodes: &mut Vec<Node>) {
    let after = (nodes.len() + 2 * spheres.len() - 1) as u32;
    let node =
        |it: &Collider| Node { sphere: sphere(it, origin), extent: it.anchor.extent as f32, after, ..Node::default() };
    if let [only] = *spheres {
        return nodes.push(node(only));
    }
    let [low, high] = bounds(spheres.iter().flat_map(|it| [it.center - it.radius, it.center + it.radius]));
    let middle = low.midpoint(high);
    let reach = spheres.iter().map(|it| it.center.distance(middle) + it.radius).fold(0.0, f64::max);
    nodes.push(node(&Collider::sphere(middle, reach * (1.0 + SLACK))));

    let (axis, half) = ((high - low).max_position(), spheres.len() / 2);
    spheres.select_nth_unstable_by(half, |a, b| a.center[axis].total_cmp(&b.center[axis]));
    let (near, far) = spheres.split_at_mut(half);
    add_subtree(near, origin, nodes);
    add_subtree(far, origin, nodes);
}
