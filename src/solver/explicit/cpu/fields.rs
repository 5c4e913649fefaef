//! The twin of `shaders/explicit/fields.wgsl`.

use fearless_simd::prelude::*;

use super::packet::{Packet, Work};
use crate::physics::cpu::fields::{attraction, sine_of_turns};
use crate::physics::layout::Attractor;
use crate::simd::lanes::LANES;
use crate::solver::explicit::packed::layout::Drive;

#[inline(always)]
pub fn attract<S: Simd>(simd: S, me: &Packet, work: &mut Work, attractors: &[Attractor]) {
    let pull = attraction(attractors, me.position.load(simd), me.displacement.load(simd));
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
