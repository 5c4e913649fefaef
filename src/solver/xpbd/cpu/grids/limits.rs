//! Tethers and solids, a row at a time.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec3;

use super::{Job, Packet, WideCoefficients};
use crate::simd::lanes::{LANES, Reals, Vector, Vectors};
use crate::simd::width::Wide;

use crate::collision::cpu::shapes::{beyond_cores, pole_of, surfaces};
use crate::collision::layout::Solid;
use crate::physics::cpu::friction::{coulomb, tangential};
use crate::physics::layout::KinematicTarget;
use crate::solver::xpbd::tuning::{ADVANCES, EASING, EASING_SPEED};

/// More than f32 can lose of a length.
const ROUNDING: f32 = 1e-6;

#[simd]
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

#[simd]
pub fn collide<S: Simd>(
    simd: S,
    job: &Job,
    (solid, radius): (&Solid, f32),
    row: &[Packet],
    coefficients: &[WideCoefficients],
    motions: &mut [Vectors],
) {
    let kinematic = KinematicTarget::of(job.kinematics, solid.kinematic);
    let (kept, most_eased) = ((1.0 - job.params.h / EASING as f32).max(0.0), job.params.h * EASING_SPEED as f32);
    let (anchor, shift) = (solid.anchor + kinematic.value, Vector::splat(simd, kinematic.change));
    let size =
        (solid.anchor.abs() + kinematic.value.abs() + (solid.high - solid.low)).element_sum() + solid.radius + radius;
    let pole = Vector::splat(simd, pole_of(solid));
    let reach = (solid.radius + radius + size * ROUNDING).powi(2);
    for ((packet, coefficients), own) in row.iter().zip(coefficients).zip(motions) {
        let (moves, motion) = (coefficients.inverse_mass.load(simd).is_positive(), own.load(simd) - shift);
        // A solid is convex, so a step that ends beyond a tangent plane misses it. This needs no root.
        let outside = beyond_cores(solid, packet.position.load(simd) - Vector::splat(simd, anchor)) + pole;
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
        let (mut distance, mut normal) = surfaces(solid, place);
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
            (distance, normal) = surfaces(solid, place + (motion - left));
        }
        let depth = radius - distance - normal.fused_dot(left);
        let correction = normal * depth - coulomb(tangential(motion, normal), depth * solid.friction);
        own.add(correction.only(moves & depth.is_positive()));
    }
}

/// A box beyond which no solid that stands still can touch some packets.
pub fn around(
    job: &Job,
    radius: f32,
    row: &[Packet],
    coefficients: &[WideCoefficients],
    motions: &[Vectors],
) -> [Vec3; 2] {
    let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
    for ((packet, coefficients), motion) in row.iter().zip(coefficients).zip(motions) {
        for lane in (0..LANES).filter(|&lane| coefficients.inverse_mass.0[lane] > 0.0) {
            let way = 2.0 * job.params.h * packet.velocity.get(lane).abs() + motion.get(lane).abs();
            let (place, reach) = (packet.position.get(lane), radius + way.element_sum());
            (low, high) = (low.min(place - reach), high.max(place + reach));
        }
    }
    [low, high]
}
