//! Tethers and solids, a row at a time.

use fearless_simd::prelude::*;

use super::{Job, Packet, Stitches};
use crate::cpu::lanes::{LANES, Real, Reals, Vector, Vectors};
use crate::cpu::width::Wide;
use crate::cpu::xpbd::touch;
use crate::model::layout::{Cue, NONE, SHORTEST_SQUARED, Solid};
use crate::weave::tuning::{ADVANCES, EASING};

#[inline(always)]
pub fn tether<S: Simd>(
    simd: S,
    job: &Job,
    row: &[Packet],
    (anchors, reaches): (&[[u32; 2]], &[[Reals; 2]]),
    motions: &mut [Vectors],
) {
    for slot in 0..2 {
        for (((packet, anchors), reaches), motion) in row.iter().zip(anchors).zip(reaches).zip(&mut *motions) {
            let (anchor, reach) = (&job.anchors[anchors[slot] as usize], reaches[slot].load(simd));
            let small = (packet.remainder.load(simd) - anchor.remainder.load(simd)) + motion.load(simd);
            let span = (packet.position.load(simd) - anchor.position.load(simd)) + small;
            let (squared, taut) = (span.dot(span), span.dot(span).exceeds(reach * reach));
            if taut.any_true() {
                motion.add(span * ((reach - squared.sqrt()) / squared.sqrt()).only(taut));
            }
        }
    }
}

/// How far outside a solid each place is, and the way out.
#[inline(always)]
fn surface<S: Simd>(solid: &Solid, place: Vector<S>) -> (Real<S>, Vector<S>) {
    let simd = place.x.simd;
    if solid.is_plane != 0 {
        return (place.dot(Vector::splat(simd, solid.y_axis)), Vector::splat(simd, solid.y_axis));
    }
    let mut outside = place;
    for (axis, half) in [solid.x_axis, solid.y_axis, solid.z_axis].into_iter().zip(solid.half_size.to_array()) {
        if half > 0.0 {
            let along = place.dot(Vector::splat(simd, axis));
            outside = outside - Vector::splat(simd, axis) * along.at_least(along.like(-half)).at_most(along.like(half));
        }
    }
    let length = outside.dot(outside).sqrt();
    let (mut distance, mut normal) = (length - solid.radius, outside * length.inverse());
    if outside.dot(outside).simd_le(SHORTEST_SQUARED).any_true() {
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
        let (distance, normal) = touch::surface(solid, places.get(lane).into());
        distances.0[lane] = distance;
        normals.set(lane, normal.into());
    }
}

#[inline(always)]
pub fn touch<S: Simd>(
    simd: S,
    job: &Job,
    (solid, radius): (&Solid, f32),
    row: &[Packet],
    stitches: &[Stitches],
    motions: &mut [Vectors],
) {
    let cue = if solid.cue == NONE { Cue::default() } else { job.cues[solid.cue as usize] };
    let kept = (1.0 - job.params.h / EASING as f32).max(0.0);
    for ((packet, stitches), own) in row.iter().zip(stitches).zip(motions) {
        let moves = stitches.inverse_mass.load(simd).is_positive();
        let place = (packet.position.load(simd) - Vector::splat(simd, solid.center) - Vector::splat(simd, cue.value))
            + (packet.remainder.load(simd) - Vector::splat(simd, solid.center_remainder + cue.remainder));
        // Spare lanes lie at the origin, which is often a solid's middle.
        let (place, motion) = (
            place.or(moves, Vector::splat(simd, glam::Vec3::splat(1e9))),
            own.load(simd) - Vector::splat(simd, cue.change),
        );
        let (mut distance, mut normal) = surface(solid, place);
        let radius = distance.like(radius) - (distance.like(radius) - distance).at_least(distance.like(0.0)) * kept;
        if !(moves & (radius - distance).exceeds(normal.dot(motion))).any_true() {
            continue;
        }
        let (mut left, mut advancing) = (motion, moves);
        for _ in 0..ADVANCES {
            advancing &= (radius - distance).exceeds(normal.dot(left)) & distance.exceeds(radius);
            if !advancing.any_true() {
                break;
            }
            left = left * (((distance - radius) / normal.dot(left)).only(advancing) + 1.0);
            (distance, normal) = surface(solid, place + (motion - left));
        }
        let (depth, slide) = (radius - distance - normal.dot(left), motion - normal * motion.dot(normal));
        let (grip, way) = (depth * solid.friction, slide.dot(slide).sqrt());
        let correction = normal * depth - slide * (grip / way).or(way.exceeds(grip), way.like(1.0));
        own.add(correction.only(moves & depth.is_positive()));
    }
}
