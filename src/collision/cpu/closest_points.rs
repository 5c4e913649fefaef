//! The geometry of a point beside a triangle, or of two edges.

use glam::{Vec3A, Vec4};

use crate::collision::reference::closest_points::CENTRING;
use crate::model::precision::SHORTEST_SQUARED;

/// Three corners, from a fourth. That fourth is a point, or with `edges` it is an edge together with `a`.
#[derive(Clone, Copy)]
pub struct Corners {
    pub a: Vec3A,
    pub b: Vec3A,
    pub c: Vec3A,
    pub edges: bool,
}

impl Corners {
    #[inline(always)]
    pub fn of([p, a, b, c]: [u32; 4], edges: bool, place: impl Fn(u32) -> Vec3A) -> Self {
        Self { a: place(a) - place(p), b: place(b) - place(p), c: place(c) - place(p), edges }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self { a: self.a + other.a, b: self.b + other.b, c: self.c + other.c, ..self }
    }

    /// The weights whose sum of corners is the shortest way from the second primitive to the first.
    pub fn nearest(&self) -> Vec4 {
        let Self { a, b, c, edges } = *self;
        if edges {
            let (s, t) = closest_on_segments(a, c - b, -b, CENTRING as f32);
            return Vec4::new(1.0 - s, s, t - 1.0, -t);
        }
        let normal = unit((b - a).cross(c - a));
        let areas = Vec3A::new(b.cross(c - b).dot(normal), c.cross(a - c).dot(normal), a.cross(b - a).dot(normal));
        if areas.min_element() > 0.0 {
            let shares = areas / areas.element_sum();
            return Vec4::new(1.0, -shares.x, -shares.y, -shares.z);
        }
        let (s, t, u) = (along(a, b - a), along(b, c - b), along(c, a - c));
        let sides =
            [Vec4::new(1.0, s - 1.0, -s, 0.0), Vec4::new(1.0, 0.0, t - 1.0, -t), Vec4::new(1.0, -u, 0.0, u - 1.0)];
        let nearer = |best: Vec4, side: Vec4| {
            if self.sum(side).length_squared() < self.sum(best).length_squared() { side } else { best }
        };
        nearer(nearer(sides[0], sides[1]), sides[2])
    }

    #[inline(always)]
    pub fn sum(&self, weights: Vec4) -> Vec3A {
        weights.y * self.a + weights.z * self.b + weights.w * self.c
    }

    /// That sum. Over a large triangle, rounding would tilt it.
    #[inline(always)]
    pub fn between(&self, weights: Vec4) -> Vec3A {
        if self.edges || weights.y * weights.z * weights.w == 0.0 {
            return self.sum(weights);
        }
        let normal = (self.b - self.a).cross(self.c - self.a);
        normal * (self.sum(weights).dot(normal) / greater(normal.length_squared(), SHORTEST_SQUARED))
    }

    #[inline(always)]
    pub fn gap(&self) -> Vec3A {
        self.between(self.nearest())
    }

    /// The unit vector square to the triangle or to both edges, and not against `toward`; zero if there is none.
    pub fn square(&self, toward: Vec3A) -> Vec3A {
        let normal =
            unit(if self.edges { self.a.cross(self.c - self.b) } else { (self.b - self.a).cross(self.c - self.a) });
        if normal.dot(toward) < 0.0 { -normal } else { normal }
    }

    #[inline(always)]
    pub fn heights(&self, axis: Vec3A) -> Vec4 {
        Vec4::new(0.0, self.a.dot(axis), self.b.dot(axis), self.c.dot(axis))
    }

    /// Along an axis: the lowest of the first primitive, and the highest of the second.
    #[inline(always)]
    pub fn extents(&self, axis: Vec3A) -> [f32; 2] {
        let [_, a, b, c] = self.heights(axis).to_array();
        if self.edges { [lesser(0.0, a), greater(b, c)] } else { [0.0, greater(a, greater(b, c))] }
    }

    #[inline(always)]
    pub fn clearance(&self, axis: Vec3A) -> f32 {
        let [lowest, highest] = self.extents(axis);
        lowest - highest
    }
}

/// How far along each of two segments they are nearest, from their spans and the way from the second's start to the
/// first's. Those that are parallel to within a squared sine of `centring` are drawn toward their middles.
#[inline(always)]
pub fn closest_on_segments(first: Vec3A, second: Vec3A, offset: Vec3A, centring: f32) -> (f32, f32) {
    let (normal, centring) = (first.cross(second), centring * first.length_squared() * second.length_squared());
    let s = share(second.cross(offset).dot(normal) + 0.5 * centring, normal.length_squared() + centring);
    let t = along(-offset - s * first, second);
    (along(offset - t * second, first), t)
}

// Unlike `min` and `max`, these are one instruction.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// How far along a segment its nearest place to the origin lies.
#[inline(always)]
fn along(start: Vec3A, span: Vec3A) -> f32 {
    share(-start.dot(span), span.length_squared())
}

#[inline(always)]
fn share(part: f32, whole: f32) -> f32 {
    lesser(greater(part / greater(whole, SHORTEST_SQUARED), 0.0), 1.0)
}

/// Zero for a vector of no length.
#[inline(always)]
pub fn unit(vector: Vec3A) -> Vec3A {
    vector / greater(vector.length_squared(), SHORTEST_SQUARED).sqrt()
}
