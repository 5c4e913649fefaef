//! The twin of `shaders/solve/contact.wgsl`.

use fearless_simd::prelude::*;

use super::lanes::{Mask, Real, Vector};
use super::packet::{Packet, Work};
use crate::model::layout::{MISSED, Node, SHORTEST_SQUARED, WITH_SKIN};

#[inline(always)]
pub fn contact<S: Simd>(simd: S, me: &mut Packet, work: &mut Work, colliders: &[Node]) {
    strike(simd, me, work, colliders);
    me.displacement.add(work.step.load(simd));
    work.step.store(Vector::zero(simd));
}

#[inline(always)]
pub fn strike<S: Simd>(simd: S, me: &mut Packet, work: &mut Work, colliders: &[Node]) {
    let step = work.step.load(simd);
    let reach = step.x.abs() + step.y.abs() + step.z.abs();
    let mut share = Real::splat(simd, MISSED);
    let mut index = 0;
    while let Some(node) = colliders.get(index) {
        let offset = (me.position.load(simd) - Vector::splat(simd, node.center))
            + (me.displacement.load(simd) - Vector::splat(simd, node.center_remainder));
        let radius = me.radius.load(simd) + node.radius;
        let within = radius * WITH_SKIN + reach;
        let near = offset.dot(offset).simd_le(within * within) & me.moving(simd);
        if !near.any_true() {
            index = node.after as usize;
            continue;
        }
        index += 1;
        if node.after as usize == index {
            share = near.select(share.min(sweep(offset, radius, step, me.full_velocity(simd))), share);
        }
    }
    let struck = share.simd_le(1.0).to_bitmask();
    if struck != 0 {
        work.stopped |= struck;
        work.step.store(step * share.min(1.0));
        hold(simd, me, work);
    }
}

/// The share of the step after which a particle strikes a sphere; more than 1 if it does not.
#[inline(always)]
fn sweep<S: Simd>(offset: Vector<S>, radius: Real<S>, step: Vector<S>, velocity: Vector<S>) -> Real<S> {
    let (none, missed) = (Real::splat(radius.simd, 0.0), Real::splat(radius.simd, MISSED));
    let approach = offset.dot(step);
    let skin = radius * WITH_SKIN;
    let touching = offset.dot(offset).simd_le(skin * skin);
    let pressed_in = approach.simd_lt(0.0) | offset.dot(velocity).simd_lt(0.0);

    // Working back from the closest approach keeps its digits when the step is far longer than the radius.
    let inverse_squared = 1.0 / step.dot(step).max(SHORTEST_SQUARED);
    let closest_share = -approach * inverse_squared;
    let closest = offset + step * closest_share;
    let half_chord_squared = radius * radius - closest.dot(closest);
    let crosses = approach.simd_lt(0.0) & half_chord_squared.simd_ge(0.0);
    let share = (closest_share - (half_chord_squared.max(0.0) * inverse_squared).sqrt()).max(0.0);
    touching.select(pressed_in.select(none, missed), crosses.select(share, missed))
}

#[inline(always)]
pub fn hold<S: Simd>(simd: S, me: &mut Packet, work: &Work) {
    if work.stopped != 0 {
        let free = !Mask::from_bitmask(simd, work.stopped);
        me.velocity.store(me.velocity.load(simd).only(free));
        me.kick.store(me.kick.load(simd).only(free));
    }
}
