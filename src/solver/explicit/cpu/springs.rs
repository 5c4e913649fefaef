//! The twin of `shaders/explicit/springs.wgsl`.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::links::{Links, SpringRow};
use super::packet::{Packet, Work};
use crate::model::precision::SHORTEST_SQUARED;
use crate::simd::lanes::{LANES, Mask, Real, Vector};
use crate::simd::width::Wide;

/// Finds the springs' acceleration for the packets from `first` on, as many as `work` is long.
#[simd]
pub fn springs<S: Simd>(simd: S, packets: &[Packet], links: &Links, first: usize, work: &mut [Work], damped: bool) {
    let mut before = if first > 0 { segment_force(simd, packets, first - 1, damped) } else { Vector::zero(simd) };
    for (index, work) in (first..).zip(work) {
        let me = &packets[index];
        let to_next = segment_force(simd, packets, index, damped);
        let mut force = to_next;
        for row in links.springs.get(index).into_iter().flatten() {
            force = force + attached_force(simd, packets, me, row, damped);
        }
        force = force - before.slide::<{ LANES - 1 }>(to_next);
        work.acceleration.store((force * me.inverse_mass.load(simd)).only(me.moving(simd)));
        before = to_next;
    }
}

/// The pull on each particle of a packet from the segment that joins it to the next particle.
#[inline(always)]
fn segment_force<S: Simd>(simd: S, packets: &[Packet], index: usize, damped: bool) -> Vector<S> {
    let me = &packets[index];
    let rest_length = me.rest_length.load(simd);
    let present = rest_length.simd_gt(0.0);
    if !present.any_true() {
        return Vector::zero(simd);
    }
    let next = packets.get(index + 1).unwrap_or(me);
    let span = to_next(me.position.load(simd), next.position.load(simd))
        + to_next(me.displacement.load(simd), next.displacement.load(simd));
    let (direction, elongation) = direction_and_elongation(span, rest_length);
    let mut tension = me.stiffness.load(simd) * elongation;
    if damped {
        tension += me.damping.load(simd) * to_next(me.full_velocity(simd), next.full_velocity(simd)).dot(direction);
    }
    (direction * tension).only(present)
}

#[inline(always)]
fn to_next<S: Simd>(mine: Vector<S>, following: Vector<S>) -> Vector<S> {
    mine.slide::<1>(following) - mine
}

#[inline(always)]
fn attached_force<S: Simd>(simd: S, packets: &[Packet], me: &Packet, row: &SpringRow, damped: bool) -> Vector<S> {
    let span = (row.others.vectors(simd, packets, |other| &other.position) - me.position.load(simd))
        + (row.others.vectors(simd, packets, |other| &other.displacement) - me.displacement.load(simd));
    let rest_length = row.rest_length.load(simd);
    let (direction, elongation) = direction_and_elongation(span, rest_length);
    let mut tension = row.stiffness.load(simd) * elongation;
    if damped {
        let velocity = row.others.vectors(simd, packets, |other| &other.velocity)
            + row.others.vectors(simd, packets, |other| &other.kick);
        tension += row.damping.load(simd) * (velocity - me.full_velocity(simd)).dot(direction);
    }
    let slack = Mask::from_bitmask(simd, row.pull_only) & (elongation.simd_le(0.0) | tension.simd_lt(0.0));
    (direction * tension).only(rest_length.simd_gt(0.0) & !slack)
}

/// Coincident ends give a direction of zero, and so no force.
#[inline(always)]
fn direction_and_elongation<S: Simd>(span: Vector<S>, rest_length: Real<S>) -> (Vector<S>, Real<S>) {
    let length = span.dot(span).at_least(rest_length.like(SHORTEST_SQUARED)).sqrt();
    (span * (1.0 / length), length - rest_length)
}
