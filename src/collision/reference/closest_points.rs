//! The geometry of a point beside a triangle, or of two edges.

use glam::DVec3;

use crate::scene::segments::{along, closest_on_segments};

/// Draws the nearest points of edges that are within about its root, in radians, of parallel to their middles.
pub const CENTRING: f64 = 1e-8;

/// Four corners. The first `split` are one primitive, and the rest are the other.
#[derive(Clone, Copy)]
pub struct Corners {
    pub points: [DVec3; 4],
    pub split: usize,
}

impl Corners {
    /// The weights whose sum of corners is the shortest way from the second primitive to the first.
    pub fn nearest(&self) -> [f64; 4] {
        let [p, a, b, c] = self.points;
        if self.split == 2 {
            let (s, t) = closest_on_segments(self.points, CENTRING);
            return [1.0 - s, s, t - 1.0, -t];
        }
        let normal = (b - a).cross(c - a);
        let areas = [[b, c], [c, a], [a, b]].map(|[from, to]| (from - p).cross(to - p).dot(normal));
        if areas.iter().all(|&area| area > 0.0) {
            let [u, v, w] = areas.map(|area| -area / areas.iter().sum::<f64>());
            return [1.0, u, v, w];
        }
        let (s, t, u) = (along(p, a, b), along(p, b, c), along(p, c, a));
        let sides = [[1.0, s - 1.0, -s, 0.0], [1.0, 0.0, t - 1.0, -t], [1.0, -u, 0.0, u - 1.0]];
        let length = |weights: [f64; 4]| self.sum(weights).length_squared();
        sides.into_iter().fold(sides[0], |best, side| if length(side) < length(best) { side } else { best })
    }

    pub fn sum(&self, weights: [f64; 4]) -> DVec3 {
        (1..4).map(|corner| weights[corner] * (self.points[corner] - self.points[0])).sum()
    }

    pub fn gap(&self) -> DVec3 {
        self.sum(self.nearest())
    }

    /// The unit vector square to the triangle or to both edges, and not against `toward`; zero if there is none.
    pub fn square(&self, toward: DVec3) -> DVec3 {
        let [p, a, b, c] = self.points;
        let normal = if self.split == 2 { (a - p).cross(c - b) } else { (b - a).cross(c - a) }.normalize_or_zero();
        if normal.dot(toward) < 0.0 { -normal } else { normal }
    }

    /// Along an axis: the lowest of the first primitive, and the highest of the second.
    pub fn extents(&self, axis: DVec3) -> [f64; 2] {
        let heights = self.points.map(|point| point.dot(axis));
        let (first, second) = heights.split_at(self.split);
        [first.iter().copied().fold(f64::MAX, f64::min), second.iter().copied().fold(f64::MIN, f64::max)]
    }

    pub fn clearance(&self, axis: DVec3) -> f64 {
        let [lowest, highest] = self.extents(axis);
        lowest - highest
    }
}
