//! The twin of `shaders/explicit/fields.wgsl`.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::packet::{Packet, Work};
use crate::simd::lanes::{LANES, Vector};
use crate::solver::explicit::packed::layout::{Attractor, Drive, SHORTEST_SQUARED};

#[inline(always)]
pub fn attract<S: Simd>(simd: S, me: &Packet, work: &mut Work, attractors: &[Attractor]) {
    let mut pull = Vector::zero(simd);
    for attractor in attractors {
        let toward = (Vector::splat(simd, attractor.position) - me.position.load(simd))
            + (Vector::splat(simd, attractor.position_remainder) - me.displacement.load(simd));
        let squared = toward.dot(toward) + attractor.softening * attractor.softening;
        let size = attractor.strength / squared;
        pull = pull + (toward * (1.0 / squared.sqrt()) * size).only(squared.simd_gt(SHORTEST_SQUARED));
    }
    work.acceleration.add(pull.only(me.moving(simd)));
}

/// Drives the slots among `driven` that lie in `work`, whose first packet is `first`. `time` counts from when the
/// drives' phases were taken.
#[inline(always)]
pub fn drive(work: &mut [Work], first: usize, driven: &[(usize, usize)], drives: &[Drive], time: f32) {
    for &(slot, drive) in &driven[driven.partition_point(|&(slot, _)| slot < first * LANES)..] {
        let (Some(work), drive) = (work.get_mut(slot / LANES - first), &drives[drive]) else { break };
        let pull = drive.acceleration * sine_of_turns(drive.turns + drive.frequency * time);
        work.acceleration.set(slot % LANES, work.acceleration.get(slot % LANES) + pull);
    }
}

/// Taylor's series within a quarter turn of zero. The system's own sine differs between platforms.
#[inline(always)]
fn sine_of_turns(turns: f32) -> f32 {
    let x = TAU * ((turns - 0.25 - (turns - 0.25).floor() - 0.5).abs() - 0.25);
    let s = x * x;
    x * (1.0 - s / 6.0 * (1.0 - s / 20.0 * (1.0 - s / 42.0 * (1.0 - s / 72.0 * (1.0 - s / 110.0)))))
}
