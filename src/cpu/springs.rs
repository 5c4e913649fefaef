//! The twin of `shaders/solve/springs.wgsl`.

use fearless_simd::prelude::*;

use super::lanes::{LANES, Real, Vector};
use super::packet::{Packet, Work};
use crate::model::layout::SHORTEST_SQUARED;

/// Finds the springs' acceleration for the packets from `first` on, as many as `work` is long.
#[inline(always)]
pub fn springs<S: Simd>(simd: S, packets: &[Packet], first: usize, work: &mut [Work], damped: bool) {
    let mut before = if first > 0 { segment_force(simd, packets, first - 1, damped) } else { Vector::zero(simd) };
    for (index, work) in (first..).zip(work) {
        let to_next = segment_force(simd, packets, index, damped);
        let to_previous = before.slide::<{ LANES - 1 }>(to_next);
        let me = &packets[index];
        work.acceleration.store(((to_next - to_previous) * me.inverse_mass.load(simd)).only(me.moving(simd)));
        before = to_next;
    }
}

/// The pull on each particle of a packet from the segment that joins it to the next particle.
#[inline(always)]
fn segment_force<S: Simd>(simd: S, packets: &[Packet], index: usize, damped: bool) -> Vector<S> {
    let me = &packets[index];
    let next = packets.get(index + 1).unwrap_or(me);
    let edge = to_next(me.position.load(simd), next.position.load(simd))
        + to_next(me.displacement.load(simd), next.displacement.load(simd));
    let rest_length = me.rest_length.load(simd);
    let (direction, length) = direction_and_length(edge);
    let mut tension = me.stiffness.load(simd) * (length - rest_length);
    if damped {
        let parting = to_next(me.full_velocity(simd), next.full_velocity(simd));
        tension += me.damping.load(simd) * parting.dot(direction);
    }
    (direction * tension).only(rest_length.simd_gt(0.0))
}

#[inline(always)]
fn to_next<S: Simd>(mine: Vector<S>, following: Vector<S>) -> Vector<S> {
    mine.slide::<1>(following) - mine
}

/// Coincident ends give a direction of zero, and so no force.
#[inline(always)]
fn direction_and_length<S: Simd>(edge: Vector<S>) -> (Vector<S>, Real<S>) {
    let length = edge.dot(edge).max(SHORTEST_SQUARED).sqrt();
    (edge * (1.0 / length), length)
}
