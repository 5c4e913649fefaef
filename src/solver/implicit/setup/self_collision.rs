//! What rope-against-rope contact needs to know beforehand.

use super::Setup;
use crate::scene::{Rope, Scene};

/// Segments this many joint radii apart along a rope, or fewer, overlap or nearly do in any bend. They never collide.
const EXCLUDED: f64 = 1.6;
/// The contacts that a segment has room for, if it is at least as long as it is thick; and at the most.
const FEWEST_PAIRS: f64 = 24.0;
const MOST_PAIRS: f64 = 192.0;

#[derive(Debug, Default)]
pub struct SelfCollision {
    /// For each node, the nodes that it does not collide with.
    pub excluded: Vec<Vec<usize>>,
    /// In m: the largest radius, and the widest gap that counts as a contact to come.
    pub thickest: f64,
    pub margin: f64,
    /// The contacts that each segment has room for.
    pub pairs: usize,
}

impl SelfCollision {
    /// The margin alone.
    pub fn margin(scene: &Scene) -> f64 {
        let thick = || scene.ropes.iter().filter(|rope| rope.radius > 0.0);
        let finest = thick().map(|rope| rope.rest_length() / rope.segment_count() as f64).reduce(f64::min);
        thick().map(|rope| 4.0 * rope.radius).fold(finest.unwrap_or(0.0) / 2.0, f64::max)
    }

    /// For each rope, about how many of its segments lie within one's excluded neighbours when it is winched furthest
    /// in.
    pub fn excluded_counts(scene: &Scene) -> Vec<usize> {
        let count = |rope: &Rope| {
            let segment = shortest_winding(rope) * rope.rest_length() / rope.segment_count() as f64;
            (2.0 * EXCLUDED * rope.radius / segment) as usize
        };
        scene.ropes.iter().filter(|_| scene.ropes_collide()).map(count).collect()
    }

    pub fn new(scene: &Scene, setup: &Setup) -> Self {
        if !scene.ropes_collide() {
            return Self::default();
        }
        let thickest = scene.ropes.iter().map(|rope| rope.radius).fold(0.0, f64::max);
        let windings: Vec<f64> = scene.ropes.iter().map(shortest_winding).collect();
        let length = |constraint: usize| {
            setup.constraints[constraint].law.rest_length
                * setup.constraints[constraint].rope.map_or(1.0, |it| windings[it])
        };
        let radius =
            |constraint: usize| setup.constraints[constraint].rope.map_or(0.0, |rope| scene.ropes[rope].radius);
        let mut met = vec![Vec::new(); scene.particle_count()];
        for (number, constraint) in setup.constraints.iter().enumerate() {
            constraint.ends.iter().for_each(|&end| met[end].push(number));
        }
        let (mut excluded, mut stubbiness) = (vec![Vec::new(); setup.constraint_at.len()], 1.0);
        for constraint in (0..setup.constraints.len()).filter(|&constraint| radius(constraint) > 0.0) {
            stubbiness = f64::max(stubbiness, 2.0 * radius(constraint) / length(constraint));
            let mut reached: Vec<(usize, f64)> = setup.constraints[constraint].ends.map(|end| (end, 0.0)).into();
            let (excluded, mut next) = (&mut excluded[setup.nodes.of_constraint[constraint] as usize], 0);
            while let Some(&(particle, distance)) = reached.get(next) {
                for &other in &met[particle] {
                    if distance < EXCLUDED * (radius(constraint) + radius(other)) {
                        excluded.push(setup.nodes.of_constraint[other] as usize);
                    }
                    let (beyond, further) =
                        (setup.constraints[other].ends.iter().sum::<usize>() - particle, distance + length(other));
                    if further < 2.0 * EXCLUDED * thickest
                        && !reached.iter().any(|&(at, was)| at == beyond && was <= further)
                    {
                        reached.push((beyond, further));
                    }
                }
                next += 1;
            }
            excluded.sort_unstable();
            excluded.dedup();
        }
        let pairs = (FEWEST_PAIRS * stubbiness).min(MOST_PAIRS) as usize;
        Self { excluded, thickest, margin: Self::margin(scene), pairs }
    }
}

fn shortest_winding(rope: &Rope) -> f64 {
    rope.winding().map_or(1.0, |winding| winding.range()[0])
}
