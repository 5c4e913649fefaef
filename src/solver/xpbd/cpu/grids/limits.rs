//! Tethers and solids, a row at a time.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::{Job, Packet, WideCoefficients};
use crate::simd::lanes::{LANES, Real, Reals, Vector, Vectors};
use crate::simd::width::Wide;

use crate::solver::explicit::packed::layout::{KinematicTarget, NONE, SHORTEST_SQUARED, Solid};
use crate::solver::xpbd::tuning::{ADVANCES, EASING, EASING_SPEED};

/// More than f32 can lose of a length.
const ROUNDING: f32 = 1e-6;

#[inline(always)]
pub fn tether<S: Simd>(
    simd: S,
    job: &Job,
    row: &[Packet],
    (anchors, reaches): (&[[u32; 2]], &[[Reals; 2]]),
    motions: &mut [Vectors],
) {
    for (((packet, anchors), reaches), own) in row.iter().zip(anchors).zip(reaches).zip(motions) {
        let (position, remainder) = (packet.position.load(simd), packet.remainder.load(simd));
        for (&anchor, reach) in anchors.iter().zip(reaches) {
            let (anchor, reach) = (&job.anchors[anchor as usize], reach.load(simd));
            let small = (remainder - anchor.remainder.load(simd)) + own.load(simd);
            let span = (position - anchor.position.load(simd)) + small;
            let squared = span.fused_dot(span);
            let taut = squared.exceeds(reach * reach);
            if taut.any_true() {
                own.add_times(span, ((reach - squared.sqrt()) / squared.sqrt()).only(taut));
            }
        }
    }
}

/// `Solid::beyond_core` for each place, in the world's axes.
#[inline(always)]
fn beyond_core<S: Simd>(solid: &Solid, place: Vector<S>) -> Vector<S> {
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
fn pole_of(solid: &Solid) -> Vec3 {
    solid.axes() * solid.pole
}

/// How far outside a solid each place is, and the way out.
#[inline(always)]
fn surface<S: Simd>(solid: &Solid, place: Vector<S>) -> (Real<S>, Vector<S>) {
    let simd = place.x.simd;
    if solid.is_plane != 0 {
        return (place.fused_dot(Vector::splat(simd, solid.y_axis)), Vector::splat(simd, solid.y_axis));
    }
    let (beyond, pole) = (beyond_core(solid, place), Vector::splat(simd, pole_of(solid)));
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

#[inline(always)]
pub fn collide<S: Simd>(
    simd: S,
    job: &Job,
    (solid, radius): (&Solid, f32),
    row: &[Packet],
    coefficients: &[WideCoefficients],
    motions: &mut [Vectors],
) {
    let kinematic =
        if solid.kinematic == NONE { KinematicTarget::default() } else { job.kinematics[solid.kinematic as usize] };
    let (kept, most_eased) = ((1.0 - job.params.h / EASING as f32).max(0.0), job.params.h * EASING_SPEED as f32);
    let (anchor, shift) = (solid.anchor + kinematic.value, Vector::splat(simd, kinematic.change));
    let size =
        solid.anchor.length() + kinematic.value.length() + solid.high.distance(solid.low) + solid.radius + radius;
    let pole = Vector::splat(simd, pole_of(solid));
    let reach = (solid.radius + radius + size * ROUNDING).powi(2);
    for ((packet, coefficients), own) in row.iter().zip(coefficients).zip(motions) {
        let (moves, motion) = (coefficients.inverse_mass.load(simd).is_positive(), own.load(simd) - shift);
        // A solid is convex, so a step that ends beyond a tangent plane misses it. This needs no root.
        let outside = beyond_core(solid, packet.position.load(simd) - Vector::splat(simd, anchor)) + pole;
        let squared = outside.fused_dot(outside);
        let ahead = outside.dot_onto(motion, squared);
        if solid.is_plane == 0 && !(moves & !(ahead * ahead.abs()).exceeds(squared * reach)).any_true() {
            continue;
        }
        let place =
            (packet.position.load(simd) - Vector::splat(simd, solid.anchor) - Vector::splat(simd, kinematic.value))
                + (packet.remainder.load(simd) - Vector::splat(simd, solid.anchor_remainder + kinematic.remainder));
        // Spare lanes lie at the origin, which is often a solid's middle.
        let place = place.or(moves, Vector::splat(simd, Vec3::splat(1e9)));
        let (mut distance, mut normal) = surface(solid, place);
        let inside = (distance.like(radius) - distance).at_least(distance.like(0.0));
        let radius = distance.like(radius) - (inside * kept).at_least(inside - distance.like(most_eased));
        if !(moves & (radius - distance).exceeds(normal.fused_dot(motion))).any_true() {
            continue;
        }
        let (mut left, mut advancing) = (motion, moves);
        for _ in 0..ADVANCES {
            advancing &= (radius - distance).exceeds(normal.fused_dot(left)) & distance.exceeds(radius);
            if !advancing.any_true() {
                break;
            }
            left = left * (((distance - radius) / normal.fused_dot(left)).only(advancing) + 1.0);
            (distance, normal) = surface(solid, place + (motion - left));
        }
        let (depth, slide) = (radius - distance - normal.fused_dot(left), motion - normal * motion.fused_dot(normal));
        let (impulse, way) = (depth * solid.friction, slide.fused_dot(slide).sqrt());
        let correction = normal * depth - slide * (impulse / way).or(way.exceeds(impulse), way.like(1.0));
        own.add(correction.only(moves & depth.is_positive()));
    }
}
