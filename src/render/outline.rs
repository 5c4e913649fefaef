//! The few points of a scene that decide how far back a camera must stand.

use glam::{DMat3, DVec3};

/// The tangent of half the angle from the top of the picture to the bottom.
pub const SLOPE: f64 = 0.25;
/// The share of the picture's width or height that the scene fills.
const FILL: f64 = 0.88;
/// The shapes of picture for which the outline is exact; between them it is off by less than the margin.
const ASPECTS: [f64; 5] = [0.4, 0.7, 1.0, 1.78, 4.0];

#[derive(Clone, Debug)]
pub struct Outline {
    /// Right, up and back.
    axes: DMat3,
    /// Directions in those axes, each with the point that lies furthest along it.
    extremes: Vec<(DVec3, DVec3)>,
}

/// The outward normals of the two planes that bound the view along an axis, scaled to a unit of depth.
fn sides(axis: DVec3, aspect: f64) -> [DVec3; 2] {
    [1.0, -1.0].map(|sign| DVec3::Z + sign * axis / (FILL * SLOPE * aspect))
}

impl Outline {
    pub fn new(axes: DMat3, first: DVec3) -> Self {
        let across = ASPECTS.into_iter().flat_map(|aspect| sides(DVec3::X, aspect));
        let directions = across.chain(sides(DVec3::Y, 1.0)).chain([DVec3::Z, DVec3::NEG_Z]);
        let directions =
            directions.chain(DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|it| axes.transpose() * it));
        Self { axes, extremes: directions.map(|direction| (direction, axes.transpose() * first)).collect() }
    }

    pub fn add(&mut self, center: DVec3, radius: f64) {
        let seen = self.axes.transpose() * center;
        for (direction, extreme) in &mut self.extremes {
            let point = seen + radius * direction.normalize();
            if direction.dot(point - *extreme) > 0.0 {
                *extreme = point;
            }
        }
    }

    /// The corners of the box around it, in the world's axes.
    pub fn bounds(&self) -> [DVec3; 2] {
        crate::scene::bounds(self.points())
    }

    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        self.extremes.iter().map(|&(_, point)| self.axes * point)
    }

    /// The point to look at, and the distance from which the scene just fills a picture of this shape.
    pub fn fit(&self, aspect: f64) -> (DVec3, f64) {
        let reach =
            |direction: DVec3| self.extremes.iter().map(|(_, point)| point.dot(direction)).fold(f64::MIN, f64::max);
        let ([right, left], [top, bottom]) = (sides(DVec3::X, aspect).map(reach), sides(DVec3::Y, 1.0).map(reach));
        let middle = DVec3::new(
            (right - left) * FILL * SLOPE * aspect,
            (top - bottom) * FILL * SLOPE,
            reach(DVec3::Z) - reach(DVec3::NEG_Z),
        ) / 2.0;
        (self.axes * middle, (right + left).max(top + bottom) / 2.0 - middle.z)
    }
}
