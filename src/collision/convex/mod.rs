//! Convex shapes, and where two of them touch. The twin of `shaders/collision/convex.wgsl`.

mod manifold;
mod separation;

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use glam::{DMat3, DVec3};
use smallvec::{SmallVec, smallvec};

use super::reference::closest_points::Corners;
use crate::scene::{Hull, MOST_FACE_CORNERS, on_cylinder};
pub use manifold::{DISTINCT, EDGE_ON, MOST_POINTS, Manifold, SIDE_BY_SIDE};
pub use separation::{AXIS_PREFERENCE, GJK_ITERATIONS, GJK_TOLERANCE, REFINEMENTS};

/// A cylinder's end counts as lying flat if it leans by less than this, in radians.
pub const LEVEL: f64 = 1e-3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    /// A box grown by a radius, which also makes a sphere and a capsule.
    #[default]
    Rounded,
    /// These two are about its own y.
    Cylinder,
    Plane,
    Hull,
    /// Its `axes` are its corners.
    Triangle,
}

/// Its core, grown by `radius`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Convex<'a> {
    pub kind: Kind,
    pub center: DVec3,
    pub axes: DMat3,
    pub half_size: DVec3,
    pub radius: f64,
    /// The radii of the largest sphere within it, and of one around it.
    pub thickness: f64,
    pub reach: f64,
    pub hull: Option<&'a Hull>,
}

/// A corner, an edge or a face of a core.
pub struct Feature {
    pub corners: SmallVec<[DVec3; MOST_FACE_CORNERS]>,
    /// A face's.
    pub normal: DVec3,
}

impl Convex<'_> {
    pub fn triangle(corners: [DVec3; 3]) -> Self {
        let center = corners.iter().sum::<DVec3>() / 3.0;
        let [a, b, c] = corners.map(|corner| corner - center);
        let reach = a.length().max(b.length()).max(c.length());
        Self { kind: Kind::Triangle, center, axes: DMat3::from_cols(a, b, c), reach, ..Self::default() }
    }

    /// A triangle's.
    fn normal(&self) -> DVec3 {
        (self.axes.y_axis - self.axes.x_axis).cross(self.axes.z_axis - self.axes.x_axis).normalize_or(DVec3::Y)
    }

    fn is_box(&self) -> bool {
        self.kind == Kind::Rounded && self.radius == 0.0
    }

    /// The radius of its round side; zero if it has none.
    pub fn roundness(&self) -> f64 {
        if self.kind == Kind::Cylinder { self.half_size.x } else { self.radius }
    }

    /// Half the edges of the box around it.
    pub fn extent(&self) -> DVec3 {
        match self.kind {
            Kind::Plane => DVec3::INFINITY,
            Kind::Triangle => self.axes.x_axis.abs().max(self.axes.y_axis.abs()).max(self.axes.z_axis.abs()),
            _ => self.axes.abs() * self.half_size + self.radius,
        }
    }

    /// The point of its core that is furthest one way, from its centre.
    pub fn support(&self, way: DVec3) -> DVec3 {
        let own = self.axes.transpose_mul_vec3(way);
        self.axes
            * match self.kind {
                Kind::Triangle => DVec3::AXES[own.max_position()],
                Kind::Hull => furthest(self.hull.map_or(&[], |hull| &hull.corners), own),
                Kind::Cylinder => own.with_y(0.0).normalize_or(DVec3::X).with_y(sign(own.y)) * self.half_size,
                Kind::Rounded | Kind::Plane => own.map(sign) * self.half_size,
            }
    }

    /// How far outside it a point is, and the way out. Beside a hull's edge that is its nearer face's.
    pub fn surface(&self, point: DVec3) -> (f64, DVec3) {
        let offset = point - self.center;
        let own = self.axes.transpose_mul_vec3(offset);
        let (distance, normal) = match self.kind {
            Kind::Triangle => {
                let points = [offset, self.axes.x_axis, self.axes.y_axis, self.axes.z_axis];
                let gap = Corners { points, split: 1 }.gap();
                return (gap.length(), gap.normalize_or(self.normal()));
            }
            Kind::Plane => (own.y, DVec3::Y),
            Kind::Cylinder => on_cylinder(own, self.half_size),
            Kind::Hull => {
                let heights = self.faces().map(|face| (face.normal.dot(own - face.corners[0]), face.normal));
                heights.fold((f64::MIN, DVec3::Y), |most, it| if it.0 > most.0 { it } else { most })
            }
            Kind::Rounded => match (own - own.clamp(-self.half_size, self.half_size)).normalize_and_length() {
                (normal, distance) if distance > 0.0 => (distance, normal),
                _ => {
                    let beyond = own.abs() - self.half_size;
                    let face = beyond.max_position();
                    (beyond[face], DVec3::AXES[face] * sign(own[face]))
                }
            },
        };
        (distance - self.radius, self.axes * normal)
    }

    fn faces(&self) -> impl Iterator<Item = &crate::scene::Face> {
        self.hull.into_iter().flat_map(|hull| &hull.faces)
    }

    /// The part of its core that faces some way, which has the support point.
    pub fn feature(&self, way: DVec3) -> Feature {
        let (own, half) = (self.axes.transpose_mul_vec3(way), self.half_size);
        let (corners, normal): (SmallVec<_>, _) = match self.kind {
            Kind::Triangle => (DVec3::AXES.into_iter().collect(), DVec3::ZERO),
            Kind::Hull => {
                let top = own.dot(self.axes.transpose_mul_vec3(self.support(way))) - DISTINCT * self.thickness;
                let rank = |face: &crate::scene::Face| {
                    face.normal.dot(own) + if own.dot(furthest(&face.corners, own)) >= top { 2.0 } else { 0.0 }
                };
                let best = self.faces().reduce(|best, it| if rank(it) > rank(best) { it } else { best });
                best.map(|face| (face.corners[..].into(), face.normal)).unwrap_or_default()
            }
            Kind::Cylinder => {
                let level = own.with_y(0.0);
                let outward = if level.length() > LEVEL { level.normalize() } else { DVec3::X };
                if own.y.abs() < FRAC_1_SQRT_2 {
                    ([-1.0, 1.0].map(|end| outward.with_y(end) * half).into_iter().collect(), DVec3::ZERO)
                } else {
                    let corner =
                        |nth| outward.rotate_y(TAU * nth as f64 / MOST_FACE_CORNERS as f64).with_y(sign(own.y));
                    ((0..MOST_FACE_CORNERS).map(|nth| corner(nth) * half).collect(), DVec3::Y * sign(own.y))
                }
            }
            _ if self.is_box() => {
                let face = own.abs().max_position();
                let [normal, u, v] = [0, 1, 2].map(|next| DVec3::AXES[(face + next) % 3] * sign(own[face]));
                ([u + v, u - v, -u - v, v - u].map(|it| (normal + it) * half).into_iter().collect(), normal)
            }
            _ if half.y > 0.0 => (smallvec![-half, half], DVec3::ZERO),
            _ => (smallvec![DVec3::ZERO], DVec3::ZERO),
        };
        let mut feature = Feature { corners, normal: self.axes * normal };
        feature.corners.iter_mut().for_each(|corner| *corner = self.center + self.axes * *corner);
        if self.kind == Kind::Triangle {
            feature.normal = self.normal();
        }
        feature
    }
}

fn sign(number: f64) -> f64 {
    if number < 0.0 { -1.0 } else { 1.0 }
}

fn furthest(corners: &[DVec3], way: DVec3) -> DVec3 {
    corners.iter().copied().reduce(|most, it| if it.dot(way) > most.dot(way) { it } else { most }).unwrap_or_default()
}
