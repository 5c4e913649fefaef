//! The twin of `shaders/solve/integrate.wgsl`.

use fearless_simd::prelude::*;

use super::lanes::{Vector, Vectors};
use super::packet::{Packet, Work};
use crate::model::layout::Params;

#[inline(always)]
pub fn kick<S: Simd>(simd: S, me: &mut Packet, work: &Work, params: &Params, share: f32) {
    let outside = Vector::splat(simd, params.gravity) - me.full_velocity(simd) * params.drag;
    let acceleration = work.acceleration.load(simd) + outside.only(me.moving(simd));
    me.kick.add(acceleration * (share * params.h));
}

#[inline(always)]
pub fn drift<S: Simd>(simd: S, me: &Packet, work: &mut Work, params: &Params) {
    work.step.store(me.full_velocity(simd) * params.h);
}

#[inline(always)]
pub fn reveal<S: Simd>(simd: S, me: &mut Packet, work: &Work, params: &Params) {
    me.displacement.add(work.step.load(simd));
    me.kick.add(work.acceleration.load(simd) * params.h);
}

/// Ends a batch of substeps. Returns a bit for each lane that is past the speed limit, or not a number.
#[inline(always)]
pub fn settle<S: Simd>(simd: S, me: &mut Packet, params: &Params) -> u64 {
    fold(simd, &mut me.position, &mut me.displacement);
    fold(simd, &mut me.velocity, &mut me.kick);
    let velocity = me.velocity.load(simd);
    (!velocity.dot(velocity).simd_le(params.speed_limit * params.speed_limit)).to_bitmask()
}

/// Moves into `whole` as much of `change` as it can hold, and keeps the rest.
#[inline(always)]
fn fold<S: Simd>(simd: S, whole: &mut Vectors, change: &mut Vectors) {
    let before = whole.load(simd);
    let after = before + change.load(simd);
    whole.store(after);
    change.add(before - after);
}
