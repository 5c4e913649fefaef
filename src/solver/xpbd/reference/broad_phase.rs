//! Finds the primitives that are near each other, with a plain grid.

use glam::{DVec3, I64Vec3};

use super::Point;
use super::closest_points::Corners;
use crate::scene::bounds;
use crate::solver::xpbd::setup::Primitives;
use crate::solver::xpbd::tuning::SLACK;

/// A box over more cells than this is tried against all others instead.
const MOST_CELLS: f64 = 500.0;

/// A point and a triangle, or two edges, that have no particle in common.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub primitives: [usize; 2],
    pub particles: [usize; 4],
    pub split: usize,
    /// Their distance at the start of the run.
    pub at_first: f64,
}

/// Holds every candidate that is within two slacks of touching, until some point has moved by `surface` against the first.
#[derive(Default)]
pub struct BroadPhase {
    pub candidates: Vec<Candidate>,
    anchors: Vec<DVec3>,
    surface: f64,
}

impl BroadPhase {
    pub fn holds(&self, points: &[Point]) -> bool {
        let near = |(point, anchor): (&Point, &DVec3)| {
            let strays =
                |place: fn(&Point) -> DVec3| (place(point) - anchor).distance(place(&points[0]) - self.anchors[0]);
            strays(|point| point.position).max(strays(Point::end)) <= self.surface
        };
        !self.anchors.is_empty() && points.iter().zip(&self.anchors).all(near)
    }

    pub fn new(collision: &Primitives, points: &[Point]) -> Self {
        let surface =
            collision.slack + points.iter().map(|point| point.step.distance(points[0].step)).fold(0.0, f64::max);
        let section = |primitive: usize| collision.sections.partition_point(|section| section.end <= primitive);
        let margin = |primitive: usize| {
            collision.surfaces[collision.primitives[primitive].surface].radius + collision.slack + surface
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
        overlaps(&boxes, collision.slack / SLACK + 2.0 * surface, |a, b| {
            if !all_queried.get(section(a)).is_some_and(|queried| queried.contains(&Some(section(b)))) {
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
        Self { candidates, anchors: points.iter().map(|point| point.position).collect(), surface }
    }
}

/// Calls `found` once for each two boxes that overlap, the earlier first.
fn overlaps(boxes: &[[DVec3; 2]], cell: f64, mut found: impl FnMut(usize, usize)) {
    let cell_of = |point: DVec3| (point / cell).floor().as_i64vec3();
    let overlap = |a: usize, b: usize| boxes[a][0].cmple(boxes[b][1]).all() && boxes[b][0].cmple(boxes[a][1]).all();
    let small: Vec<bool> =
        boxes.iter().map(|[low, high]| ((high - low) / cell + 1.0).element_product() <= MOST_CELLS).collect();
    let (lowest, mut entries): (Vec<_>, _) = (boxes.iter().map(|[low, _]| cell_of(*low)).collect(), Vec::new());
    for (index, corners) in boxes.iter().enumerate() {
        if small[index] {
            let [low, high] = corners.map(cell_of);
            for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
                entries.extend((low.z..=high.z).map(|z| ([x, y, z], index)));
            }
        } else {
            let others = (0..boxes.len()).filter(|&other| (small[other] || other > index) && overlap(index, other));
            others.for_each(|other| found(index.min(other), index.max(other)));
        }
    }
    entries.sort_unstable();
    for sharing in entries.chunk_by(|a, b| a.0 == b.0) {
        for (place, &(here, a)) in sharing.iter().enumerate() {
            // Two boxes may share several cells, and count only in the lowest.
            let counts = |b: usize| lowest[a].max(lowest[b]) == I64Vec3::from_array(here) && overlap(a, b);
            sharing[place + 1..].iter().filter(|&&(_, b)| counts(b)).for_each(|&(_, b)| found(a, b));
        }
    }
}
