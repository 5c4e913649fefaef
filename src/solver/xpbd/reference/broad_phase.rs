//! Finds the primitives that are near each other, with a plain grid.

use glam::DVec3;

use super::Point;
use crate::collision::reference::broad_phase::overlaps;
use crate::collision::reference::closest_points::Corners;
use crate::scene::bounds;
use crate::solver::xpbd::setup::Primitives;
use crate::solver::xpbd::tuning::SLACK;

/// A point and a triangle, or two edges, that have no particle in common.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub primitives: [usize; 2],
    pub particles: [usize; 4],
    pub split: usize,
    /// Their distance at the start of the run.
    pub at_first: f64,
}

/// Holds every candidate that is within two slacks of touching, until some point has moved by `skin` against the first.
#[derive(Default)]
pub struct BroadPhase {
    pub candidates: Vec<Candidate>,
    anchors: Vec<DVec3>,
    skin: f64,
}

impl BroadPhase {
    pub fn holds(&self, points: &[Point]) -> bool {
        let near = |(point, anchor): (&Point, &DVec3)| {
            let strays =
                |place: fn(&Point) -> DVec3| (place(point) - anchor).distance(place(&points[0]) - self.anchors[0]);
            strays(|point| point.position).max(strays(Point::end)) <= self.skin
        };
        !self.anchors.is_empty() && points.iter().zip(&self.anchors).all(near)
    }

    pub fn new(collision: &Primitives, points: &[Point]) -> Self {
        let skin = collision.slack + points.iter().map(|point| point.step.distance(points[0].step)).fold(0.0, f64::max);
        let section = |primitive: usize| collision.sections.partition_point(|section| section.end <= primitive);
        let margin = |primitive: usize| {
            collision.surfaces[collision.primitives[primitive].surface].radius + collision.slack + skin
        };
        let grown = |primitive: usize| {
            let [low, high] = bounds(
                collision.primitives[primitive].particles[..=section(primitive) % 3]
                    .iter()
                    .map(|&it| points[it].position),
            );
            [low - margin(primitive), high + margin(primitive)]
        };
        let boxes: Vec<_> = (0..collision.primitives.len()).map(grown).collect();
        let (mut candidates, all_queried) = (Vec::new(), Primitives::KINDS.map(|kind| collision.queried(kind)));
        overlaps(&boxes, collision.slack / SLACK + 2.0 * skin, |a, b| {
            if !all_queried.get(section(a)).is_some_and(|queried| queried.contains(&Some(section(b)))) {
                return;
            }
            if section(b) == 4 && collision.surfaces[collision.primitives[a].surface].wraps {
                return;
            }
            let (primitives, split) =
                (if section(a) == 2 { [b, a] } else { [a, b] }, if section(a) == 1 { 2 } else { 1 });
            let [first, second] = primitives.map(|primitive| collision.primitives[primitive].particles);
            let particles: [usize; 4] =
                std::array::from_fn(|at| if at < split { first[at] } else { second[at - split] });
            let gap = |points: [DVec3; 4]| Corners { points, split }.gap().length();
            if !particles[..split].iter().any(|particle| particles[split..].contains(particle))
                && particles.iter().any(|&particle| points[particle].moves())
                && gap(particles.map(|particle| points[particle].position)) <= margin(a) + margin(b)
            {
                candidates.push(Candidate {
                    primitives,
                    particles,
                    split,
                    at_first: gap(particles.map(|particle| collision.starts[particle])),
                });
            }
        });
        Self { candidates, anchors: points.iter().map(|point| point.position).collect(), skin }
    }
}
