//! The twin of `shaders/explicit/integrate.wgsl`.

use fearless_simd::prelude::*;

use super::packet::{Packet, Trial, Work};
use crate::physics::layout::Params;
use crate::simd::lanes::{Vector, Vectors};

#[inline(always)]
pub fn acceleration<S: Simd>(simd: S, me: &Packet, work: &Work, params: &Params) -> Vector<S> {
    let outside = Vector::splat(simd, params.gravity) - me.full_velocity(simd) * params.drag;
    work.acceleration.load(simd) + outside.only(me.moving(simd))
}

#[inline(always)]
pub fn kick<S: Simd>(simd: S, me: &mut Packet, work: &Work, params: &Params, share: f32) {
    me.kick.add(acceleration(simd, me, work, params) * (share * params.h));
}

#[inline(always)]
pub fn drift<S: Simd>(simd: S, me: &Packet, work: &mut Work, params: &Params) {
    work.step.store(me.full_velocity(simd) * params.h);
    work.stopped = 0;
}

#[inline(always)]
pub fn begin(me: &Packet, work: &mut Work, trial: &mut Trial) {
    *trial = Trial { displacement: me.displacement, kick: me.kick, summed_kick: Vectors::default() };
    work.stopped = 0;
}

#[inline(always)]
pub fn slope<S: Simd>(
    simd: S,
    me: &mut Packet,
    work: &mut Work,
    trial: &mut Trial,
    params: &Params,
    [weight, reach]: [f32; 2],
) {
    let (step, kick) = (me.full_velocity(simd) * params.h, acceleration(simd, me, work, params) * params.h);
    work.step.add(step * weight);
    trial.summed_kick.add(kick * weight);
    me.displacement.store(trial.displacement.load(simd) + step * reach);
    me.kick.store(trial.kick.load(simd) + kick * reach);
}

#[inline(always)]
pub fn combine<S: Simd>(simd: S, me: &mut Packet, trial: &Trial) {
    me.kick.add(trial.summed_kick.load(simd));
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
