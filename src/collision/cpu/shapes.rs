//! Distances from solids, for one place and for sixteen.

use fearless_simd::prelude::*;
use glam::{Mat3A, Vec3, Vec3A};

use crate::physics::layout::KinematicTarget;
use crate::simd::lanes::{LANES, Real, Reals, Vector, Vectors};
use crate::simd::width::Wide;

use crate::collision::layout::Solid;
use crate::model::precision::SHORTEST_SQUARED;

impl Solid {
    #[inline(always)]
    pub(crate) fn axes(&self) -> Mat3A {
        Mat3A::from_cols(self.x_axis.into(), self.y_axis.into(), self.z_axis.into())
    }

    /// The way from its anchor to `position + remainder`, where a path has taken it.
    #[inline(always)]
    pub(crate) fn offset_of(&self, path: &KinematicTarget, position: Vec3A, remainder: Vec3A) -> Vec3A {
        (position - Vec3A::from(self.anchor) - Vec3A::from(path.value))
            + (remainder - Vec3A::from(self.anchor_remainder) - Vec3A::from(path.remainder))
    }

    /// The way to a place from the nearest point of the box within its rounded edges, less the pole.
    #[inline(always)]
    pub(crate) fn beyond_core(&self, place: Vec3A) -> Vec3A {
        place - (place + Vec3A::from(self.pole)).max(self.low.into()).min(self.high.into())
    }

    /// How far outside it a place is, and the way out. Both are in its own axes, and the place counts from its anchor.
    #[inline(always)]
    pub(crate) fn own_surface(&self, place: Vec3A) -> (f32, Vec3A) {
        if self.is_plane != 0 {
            return (place.y, Vec3A::Y);
        }
        let (beyond, pole) = (self.beyond_core(place), Vec3A::from(self.pole));
        let outside = beyond + pole;
        if outside.length_squared() > SHORTEST_SQUARED {
            let size = outside.length();
            // A difference of squares keeps the digits that taking a vast radius away would lose.
            let distance = if self.pole == Vec3::ZERO {
                size - self.radius
            } else {
                beyond.dot(outside + pole) / (size + self.radius)
            };
            return (distance, outside / size);
        }
        let (below, above) = (Vec3A::from(self.low) - (place + pole), place + pole - Vec3A::from(self.high));
        let face = below.max(above).max_position();
        (
            below[face].max(above[face]) - self.radius,
            Vec3A::AXES[face] * if below[face] > above[face] { -1.0 } else { 1.0 },
        )
    }

    /// The same in the world's axes.
    #[inline(always)]
    pub(crate) fn surface(&self, place: Vec3A) -> (f32, Vec3A) {
        if self.is_plane != 0 {
            return (place.dot(self.y_axis.into()), self.y_axis.into());
        }
        let (distance, normal) = self.own_surface(self.axes().transpose() * place);
        (distance, self.axes() * normal)
    }
}

/// `Solid::beyond_core` for each place, in the world's axes.
#[inline(always)]
pub fn beyond_cores<S: Simd>(solid: &Solid, place: Vector<S>) -> Vector<S> {
    let mut beyond = place;
    if solid.low != solid.high {
        for (at, axis) in [solid.x_axis, solid.y_axis, solid.z_axis].into_iter().enumerate() {
            let (axis, [low, high]) = (Vector::splat(place.x.simd, axis), [solid.low[at], solid.high[at]]);
            let along = place.fused_dot(axis) + solid.pole[at];
            beyond = beyond.plus(axis, -along.at_least(along.like(low)).at_most(along.like(high)));
        }
    }
    beyond
}

/// A solid's pole in the world's axes.
#[inline(always)]
pub fn pole_of(solid: &Solid) -> Vec3 {
    solid.axes() * solid.pole
}

/// How far outside a solid each place is, and the way out.
#[inline(always)]
pub fn surfaces<S: Simd>(solid: &Solid, place: Vector<S>) -> (Real<S>, Vector<S>) {
    let simd = place.x.simd;
    if solid.is_plane != 0 {
        return (place.fused_dot(Vector::splat(simd, solid.y_axis)), Vector::splat(simd, solid.y_axis));
    }
    let (beyond, pole) = (beyond_cores(solid, place), Vector::splat(simd, pole_of(solid)));
    let outside = beyond + pole;
    let length = outside.fused_dot(outside).sqrt();
    let (mut distance, mut normal) = (length - solid.radius, outside * length.inverse());
    if solid.pole != Vec3::ZERO {
        distance = beyond.fused_dot(outside + pole) / (length + solid.radius);
    }
    if outside.fused_dot(outside).simd_le(SHORTEST_SQUARED).any_true() {
        let (mut places, mut distances, mut normals) = (Vectors::default(), Reals::default(), Vectors::default());
        places.store(place);
        surface_by_lane(solid, &places, &mut distances, &mut normals);
        (distance, normal) = (distances.load(simd), normals.load(simd));
    }
    (distance, normal)
}

/// For places in the very middle of a solid.
#[cold]
fn surface_by_lane(solid: &Solid, places: &Vectors, distances: &mut Reals, normals: &mut Vectors) {
    for lane in 0..LANES {
        let (distance, normal) = solid.surface(places.get(lane).into());
        distances.0[lane] = distance;
        normals.set(lane, normal.into());
    }
}
