//! The twin of `shaders/explicit/contact.wgsl`.

use fearless_simd::prelude::*;

use super::packet::{Packet, Work};
use crate::model::precision::SHORTEST_SQUARED;
use crate::simd::lanes::{Mask, Real, Reals, Vector};
use crate::simd::width::Wide;
use crate::solver::explicit::packed::Model;
use crate::solver::explicit::packed::layout::{MISSED, SKIN, Sphere};

#[inline(always)]
pub fn contact<S: Simd>(simd: S, me: &mut Packet, work: &mut Work, model: &Model) {
    strike(simd, me, work, model);
    me.displacement.add(work.step.load(simd));
    work.step.store(Vector::zero(simd));
}

#[inline(always)]
pub fn strike<S: Simd>(simd: S, me: &mut Packet, work: &mut Work, model: &Model) {
    let step = work.step.load(simd);
    let reach = step.x.abs() + step.y.abs() + step.z.abs();
    let mut share = Real::splat(simd, MISSED);
    let tree = &model.surroundings.tree;
    // A loop of its own, since a call would spill its registers.
    if tree.0.is_empty() {
        for sphere in &model.spheres {
            share = first_strike(simd, me, sphere, (step, reach), share);
        }
    } else {
        let mut reaches = Reals::default();
        reaches.store(me.radius.load(simd) * (1.0 + SKIN) + reach);
        let (mut search, around) = (tree.search(), me.bounds(&reaches));
        while let Some(sphere) = model.spheres.get(search.next(|| around) as usize) {
            share = first_strike(simd, me, sphere, (step, reach), share);
        }
    }
    let struck = share.simd_le(1.0).to_bitmask();
    if struck != 0 {
        work.stopped |= struck;
        work.step.store(step * share.at_most(share.like(1.0)));
        hold(simd, me, work);
    }
}

/// The share of a step after which each particle strikes a sphere, or `share` if that is less.
#[inline(always)]
fn first_strike<S: Simd>(
    simd: S,
    me: &Packet,
    sphere: &Sphere,
    (step, reach): (Vector<S>, Real<S>),
    share: Real<S>,
) -> Real<S> {
    let (place, radius) = (from_anchor(simd, me, sphere), me.radius.load(simd));
    let (offset, within) = (place + Vector::splat(simd, sphere.pole), (radius + sphere.radius) * (1.0 + SKIN) + reach);
    let near = offset.dot(offset).simd_le(within * within) & me.moving(simd);
    if near.any_true() {
        share.at_most(sweep(sphere, place, radius, step, me.full_velocity(simd))).or(near, share)
    } else {
        share
    }
}

#[inline(always)]
pub fn from_anchor<S: Simd>(simd: S, me: &Packet, sphere: &Sphere) -> Vector<S> {
    (me.position.load(simd) - Vector::splat(simd, sphere.anchor))
        + (me.displacement.load(simd) - Vector::splat(simd, sphere.anchor_remainder))
}

/// The square of a place's distance from the centre, less that of the joint radius. However vast the sphere is, no
/// digits cancel.
#[inline(always)]
pub fn power<S: Simd>(sphere: &Sphere, place: Vector<S>, own_radius: Real<S>) -> Real<S> {
    place.dot(place + Vector::splat(own_radius.simd, 2.0 * sphere.pole))
        - (own_radius + sphere.inset) * (own_radius + (2.0 * sphere.radius - sphere.inset))
}

/// The share of the step after which a particle strikes a sphere; more than 1 if it does not.
#[inline(always)]
fn sweep<S: Simd>(
    sphere: &Sphere,
    place: Vector<S>,
    own_radius: Real<S>,
    step: Vector<S>,
    velocity: Vector<S>,
) -> Real<S> {
    let (none, missed) = (Real::splat(own_radius.simd, 0.0), Real::splat(own_radius.simd, MISSED));
    let (offset, radius) = (place + Vector::splat(own_radius.simd, sphere.pole), own_radius + sphere.radius);
    let (approach, outside) = (offset.dot(step), power(sphere, place, own_radius));
    let scale = radius.at_most(place.x.abs() + place.y.abs() + place.z.abs() + sphere.extent);
    let touching = outside.simd_le(radius * scale * (2.0 * SKIN));
    let pressed_in = approach.simd_lt(0.0) | offset.dot(velocity).simd_lt(0.0);

    let squared = step.dot(step).at_least(none.like(SHORTEST_SQUARED));
    let (mut discriminant, is_small) = (approach * approach - squared * outside, squared.simd_gt(radius * radius));
    if is_small.any_true() {
        // Working back from the closest approach keeps its digits when the step is far longer than the radius.
        let closest = offset - step * (approach / squared);
        discriminant = is_small.select(squared * (radius * radius - closest.dot(closest)), discriminant);
    }
    let crosses = approach.simd_lt(0.0) & discriminant.simd_ge(0.0);
    let share = outside / (discriminant.at_least(none).sqrt() - approach);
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
