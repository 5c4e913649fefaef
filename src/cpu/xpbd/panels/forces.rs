//! Gravity, air, bending, shear and threads, a row at a time.
//!
//! Rows of edges, pushes and motions have a spare packet at either end, so packet *p* is at *p* + 1 in them. What is
//! missing at a border has constants of zero.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::{Job, Packet, Stitches};
use crate::cpu::lanes::{LANES, Real, Reals, Vector, Vectors};
use crate::cpu::width::Wide;
use crate::model::layout::{Params, SHORTEST_SQUARED};
use crate::model::xpbd::layout::Panel;
use crate::weave::tuning::MOST_DRAG;

/// The way from each particle to its neighbour along the row and to the one below, and how fast those change.
#[derive(Clone, Copy, Default)]
pub struct Edges {
    spans: [Vectors; 2],
    rates: [Vectors; 2],
}

/// The row above, the row itself and the row below, as force × h².
type Pushes<'a> = [&'a mut [Vectors]; 3];

/// A row's first packet as the one after its last; and its last as the one before its first.
#[inline(always)]
fn after_last<S: Simd>(first: Vector<S>) -> Vector<S> {
    first.slide::<1>(Vector::zero(first.x.simd))
}

#[inline(always)]
fn before_first<S: Simd>(last: Vector<S>) -> Vector<S> {
    Vector::zero(last.x.simd).slide::<{ LANES - 1 }>(last)
}

impl Packet {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [Vector<S>; 3] {
        [self.position.load(simd), self.remainder.load(simd), self.velocity.load(simd)]
    }
}

impl Edges {
    #[inline(always)]
    fn set<S: Simd>(&mut self, axis: usize, from: [Vector<S>; 3], to: [Vector<S>; 3]) {
        self.spans[axis].store((to[0] - from[0]) + (to[1] - from[1]));
        self.rates[axis].store(to[2] - from[2]);
    }

    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, axis: usize) -> [Vector<S>; 2] {
        [self.spans[axis].load(simd), self.rates[axis].load(simd)]
    }
}

#[inline(always)]
pub fn measure_along<S: Simd>(simd: S, row: &[Packet], edges: &mut [Edges]) {
    let (first, width) = (row[0].load(simd), row.len());
    let mut from = first;
    for (next, edges) in row[1..].iter().zip(&mut edges[1..]) {
        let to = next.load(simd);
        edges.set(0, from, to);
        from = to;
    }
    edges[width].set(0, from, [after_last(first[0]), after_last(first[1]), after_last(first[2])]);
    let [span, rate] = edges[width].get(simd, 0);
    edges[0].spans[0].store(before_first(span));
    edges[0].rates[0].store(before_first(rate));
}

#[inline(always)]
pub fn measure_down<S: Simd>(simd: S, [row, next]: [&[Packet]; 2], edges: &mut [Edges]) {
    for ((from, to), edges) in row.iter().zip(next).zip(&mut edges[1..]) {
        edges.set(1, from.load(simd), to.load(simd));
    }
    let [span, rate] = edges[1].get(simd, 1);
    edges[row.len() + 1].spans[1].store(after_last(span));
    edges[row.len() + 1].rates[1].store(after_last(rate));
}

/// The pull along an edge from a patch that turns from another edge to it.
#[inline(always)]
fn moment<S: Simd>(from: [Vector<S>; 2], to: [Vector<S>; 2], stitches: &Stitches, kind: usize) -> Vector<S> {
    let (turn, turning, simd) = (to[0] - from[0], to[1] - from[1], to[0].x.simd);
    let damping = stitches.lag[kind].load(simd) * turn.dot(turning) / (turn.dot(turn) + SHORTEST_SQUARED);
    turn * (stitches.bending[kind].load(simd) * (damping + 1.0))
}

#[inline(always)]
pub fn flex<S: Simd>(
    simd: S,
    panel: &Panel,
    stitches: &[Stitches],
    [above, here, below]: [&[Edges]; 3],
    pushes: &mut Pushes,
) {
    let ([up, own, down], zero) = (pushes, Vector::zero(simd));
    // What the packets so far put on the one before this, on this one, and on the one below this.
    let (mut on_last, mut on_this, mut on_lower) = (zero, zero, zero);
    for (at, stitches) in (1..).zip(stitches) {
        let (top, left) = (here[at].get(simd, 0), here[at].get(simd, 1));
        let along = moment(here[at - 1].get(simd, 0), top, stitches, 0);
        own[at - 1].add(on_last - along);
        let downward = moment(above[at].get(simd, 1), left, stitches, 1);
        up[at].store(up[at].load(simd) - downward);
        let (bottom, right) = (below[at].get(simd, 0), here[at + 1].get(simd, 1));
        let twist = moment(top, bottom, stitches, 2);
        // The squares of a cell's diagonals differ by the product of the sums of its opposite sides.
        let (across, upright) = (top[0] + bottom[0], left[0] + right[0]);
        let skewing = (top[1] + bottom[1]).dot(upright) + (left[1] + right[1]).dot(across);
        let shear =
            stitches.shear.load(simd) * (across.dot(upright) - panel.rest.z + stitches.lag[2].load(simd) * skewing);
        let (on_main, on_other) = ((upright + across) * shear, (upright - across) * shear);
        let bends = along + downward;
        on_last = on_this + bends + bends + (on_main - twist);
        on_this = (twist - on_other) - along;
        down[at].add(on_lower + (on_other + twist) - downward);
        on_lower = zero - (on_main + twist);
    }
    own[stitches.len()].add(on_last);
    own[stitches.len() + 1].add(on_this);
    down[stitches.len() + 1].add(on_lower);
}

#[inline(always)]
fn length<S: Simd>(vector: Vector<S>) -> Real<S> {
    (vector.dot(vector) + SHORTEST_SQUARED).sqrt()
}

/// Soft threads, as forces.
#[inline(always)]
pub fn stretch<S: Simd>(simd: S, panel: &Panel, stitches: &[Stitches], edges: &[Edges], pushes: &mut Pushes) {
    for (at, stitches) in (1..).zip(stitches) {
        for axis in 0..2 {
            let [span, rate] = edges[at].get(simd, axis);
            let direction = span * length(span).inverse();
            let elastic = stitches.pull[axis].load(simd) * (length(span) - panel.rest[axis]);
            let impulse = direction * (elastic + stitches.damping[axis].load(simd) * direction.dot(rate));
            pushes[1][at].add(impulse);
            pushes[1 + axis][at + 1 - axis].add(impulse * -1.0);
        }
    }
}

/// Turns pushes into motions.
#[inline(always)]
pub fn predict<S: Simd>(simd: S, params: &Params, row: &[Packet], stitches: &[Stitches], motions: &mut [Vectors]) {
    let (onto_first, onto_last) = (before_first(motions[row.len() + 1].load(simd)), after_last(motions[0].load(simd)));
    motions[1].add(onto_first);
    motions[row.len()].add(onto_last);
    let (fall, drag) = (Vector::splat(simd, params.gravity * params.h), (params.drag * params.h).min(1.0));
    for ((packet, stitches), motion) in row.iter().zip(stitches).zip(&mut motions[1..]) {
        let (velocity, inverse_mass) = (packet.velocity.load(simd), stitches.inverse_mass.load(simd));
        let free = (velocity + (fall - velocity * drag)) * params.h;
        motion.store((free + motion.load(simd) * inverse_mass).only(inverse_mass.is_positive()));
    }
}

/// What corrects the threads that start at a packet, given how much further their other ends move.
#[inline(always)]
fn correction<S: Simd>(
    rest_length: f32,
    stitches: &Stitches,
    edges: &Edges,
    axis: usize,
    gain: Vector<S>,
) -> Vector<S> {
    let span = edges.spans[axis].load(gain.x.simd) + gain;
    span * (stitches.pull[axis].load(gain.x.simd) * (length(span) - rest_length) / length(span))
}

#[inline(always)]
pub fn pull_along<S: Simd>(simd: S, rest_length: f32, stitches: &[Stitches], edges: &[Edges], motions: &mut [Vectors]) {
    let width = stitches.len();
    for colour in 0..2 {
        for packet in (colour..width).step_by(2) {
            let (wraps, next) = (packet + 1 == width, if packet + 1 == width { 0 } else { packet + 1 });
            let (first, second) = (motions[packet + 1].load(simd), motions[next + 1].load(simd));
            let gain = if wraps { after_last(second) } else { second } - first;
            let impulse = correction(rest_length, &stitches[packet], &edges[packet + 1], 0, gain);
            motions[packet + 1].store(first + impulse * stitches[packet].inverse_mass.load(simd));
            let impulse = if wraps { before_first(impulse) } else { impulse };
            motions[next + 1].store(second - impulse * stitches[next].inverse_mass.load(simd));
        }
    }
}

#[inline(always)]
pub fn pull_down<S: Simd>(
    simd: S,
    rest_length: f32,
    stitches: [&[Stitches]; 2],
    edges: &[Edges],
    [upper, lower]: [&mut [Vectors]; 2],
) {
    for (at, (own, next)) in (1..).zip(stitches[0].iter().zip(stitches[1])) {
        let (first, second) = (upper[at].load(simd), lower[at].load(simd));
        let impulse = correction(rest_length, own, &edges[at], 1, second - first);
        upper[at].store(first + impulse * own.inverse_mass.load(simd));
        lower[at].store(second - impulse * next.inverse_mass.load(simd));
    }
}

/// The air on both triangles of each cell below a row.
#[inline(always)]
pub fn blow<S: Simd>(
    simd: S,
    job: &Job,
    (panel, row): (&Panel, usize),
    packets: [&[Packet]; 2],
    stitches: [&[Stitches]; 2],
    [here, below]: [&[Edges]; 2],
    pushes: &mut Pushes,
) {
    let (width, zero) = (packets[0].len(), Vector::zero(simd));
    let columns = Reals(std::array::from_fn(|lane| (lane * width) as f32)).load(simd);
    for (packet, at) in (0..width).zip(1..) {
        let ([top, left], bottom) = ([here[at].get(simd, 0), here[at].get(simd, 1)], below[at].get(simd, 0));
        // Round the cell, from its first corner.
        let corners = [[zero; 2], top, [left[0] + bottom[0], left[1] + bottom[1]], left];
        let mut inverse_masses = [zero.x; 4];
        for (side, [own, next]) in [[0, 1], [3, 2]].into_iter().enumerate() {
            let beside = stitches[side][(packet + 1) % width].inverse_mass.load(simd);
            inverse_masses[own] = stitches[side][packet].inverse_mass.load(simd);
            inverse_masses[next] = if at == width { beside.slide::<1>(zero.x) } else { beside };
        }
        let exists = (columns + at as f32).simd_lt(panel.counts[0] as f32);
        let ([position, _, velocity], a) = (packets[0][packet].load(simd), (packet + row) % 2);
        for apex in [1 - a, 3 - a] {
            let ([p, q, r], ends) = ([corners[a], corners[a + 2], corners[apex]], 0.25);
            let middle = position + (p[0] + q[0]) * ends + r[0] * 0.5;
            let flow = wind(job, middle) - (velocity + (p[1] + q[1]) * ends + r[1] * 0.5);
            let mobility = inverse_masses[a].at_least(inverse_masses[a + 2]).at_least(inverse_masses[apex]);
            let impulse = air_impulse(job, (q[0] - p[0]).cross(r[0] - p[0]), flow, mobility).only(exists);
            for (corner, share) in [(a, ends), (a + 2, ends), (apex, 0.5)] {
                pushes[1 + corner / 2][at + usize::from(corner == 1 || corner == 2)].add(impulse * share);
            }
        }
    }
}

#[inline(always)]
fn wind<S: Simd>(job: &Job, place: Vector<S>) -> Vector<S> {
    let simd = place.x.simd;
    let mut wind = Vector::splat(simd, job.model.air.velocity);
    for gust in &job.model.gusts {
        let turns =
            place.dot(Vector::splat(simd, gust.wave)) + (gust.phase - job.cues[gust.cue as usize].value.x - 0.25);
        // Taylor's series for the sine, within a quarter turn of zero.
        let x = (((turns - turns.floor()) - 0.5).abs() - 0.25) * TAU;
        let mut series = x.like(1.0);
        for factor in [110.0_f32, 72.0, 42.0, 20.0, 6.0] {
            series = x.like(1.0) - x * x * factor.recip() * series;
        }
        wind = wind + Vector::splat(simd, gust.amplitude) * (x * series);
    }
    wind
}

/// On a triangle whose sides have this cross product.
#[inline(always)]
fn air_impulse<S: Simd>(job: &Job, cross: Vector<S>, flow: Vector<S>, mobility: Real<S>) -> Vector<S> {
    let (air, h, speed, normal) = (&job.model.air, job.params.h, length(flow), cross * length(cross).inverse());
    let (square, along) = (flow.dot(normal), flow - normal * flow.dot(normal));
    let pressure = (normal * (speed * air.lift) + flow * (square / speed * (air.drag - air.lift))) * square;
    let force = (pressure + along * (length(along) * air.skin)) * (length(cross) * 0.5);
    let (taken, most) = (mobility * length(force) * (2.0 * h), speed * MOST_DRAG as f32);
    force * ((most / taken).or(taken.exceeds(most), most.like(1.0)) * (h * h))
}
