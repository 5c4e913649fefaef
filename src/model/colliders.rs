//! A tree of spheres around the colliders, so that a particle looks only at those near it.

use glam::DVec3;

use super::layout::{Bumper, Node};
use super::split;
use crate::scene::{Collider, Scene};

/// Bounding spheres grow by this share, far more than f32 rounding or the contact skin.
const SLACK: f64 = 1e-4;

pub fn tree(colliders: &[Collider], origin: DVec3) -> Vec<Node> {
    let mut spheres: Vec<(DVec3, f64)> = colliders.iter().map(|c| (c.center - origin, c.radius)).collect();
    let mut nodes = Vec::with_capacity(2 * spheres.len());
    if !spheres.is_empty() {
        add_subtree(&mut spheres, &mut nodes);
    }
    nodes
}

/// Those that have a `step_friction` are tried in turn, since their order matters.
pub fn bumpers(scene: &Scene, origin: DVec3) -> Vec<Bumper> {
    let bumper = |(collider, kept): (&Collider, f64)| {
        let (center, center_remainder) = split(collider.center - origin);
        let normal = if collider.is_plane() { collider.axes().y_axis.as_vec3() } else { Default::default() };
        Bumper { center, center_remainder, radius: collider.radius as f32, kept: kept as f32, normal, _after_normal: 0 }
    };
    scene.bumpers().map(bumper).collect()
}

fn add_subtree(spheres: &mut [(DVec3, f64)], nodes: &mut Vec<Node>) {
    let after = (nodes.len() + 2 * spheres.len() - 1) as u32;
    let mut push = |center: DVec3, radius: f64| {
        let (center, center_remainder) = split(center);
        nodes.push(Node { center, radius: radius as f32, center_remainder, after });
    };
    if let [(center, radius)] = *spheres {
        return push(center, radius);
    }
    let low = spheres.iter().fold(DVec3::INFINITY, |low, &(center, radius)| low.min(center - radius));
    let high = spheres.iter().fold(DVec3::NEG_INFINITY, |high, &(center, radius)| high.max(center + radius));
    let middle = low.midpoint(high);
    let reach = spheres.iter().map(|&(center, radius)| center.distance(middle) + radius).fold(0.0, f64::max);
    push(middle, reach * (1.0 + SLACK));

    let (axis, half) = ((high - low).max_position(), spheres.len() / 2);
    spheres.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (near, far) = spheres.split_at_mut(half);
    add_subtree(near, nodes);
    add_subtree(far, nodes);
}
