//! Gravity, bending and shear, a row at a time.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec3;

use super::forces::{Rows, Spans, after_last, before_first};
use super::{Packet, WideCoefficients};
use crate::physics::layout::Params;
use crate::simd::lanes::{Real, Vector, Vectors};
use crate::simd::width::{Triple, Wide};
use crate::solver::xpbd::cpu::Job;
use crate::solver::xpbd::cpu::laws::squared;
use crate::solver::xpbd::packed::layout::Grid;

/// The row above, which lacks only the pushes from the bends of this one.
pub struct Above<'a> {
    pub packets: &'a [Packet],
    pub coefficients: &'a [WideCoefficients],
    pub spans: &'a [Spans],
    pub motions: &'a mut [Vectors],
    /// Empty unless forces are held.
    pub held: &'a mut [Vectors],
}

/// What turns a push into a motion.
#[derive(Clone, Copy)]
struct Predictor {
    h: f32,
    fall: Vec3,
    drag: f32,
}

impl Predictor {
    #[inline(always)]
    fn new(&Params { h, gravity, drag, .. }: &Params) -> Self {
        Self { h, fall: gravity * h * h, drag: h * -(drag * h).min(1.0) }
    }

    #[inline(always)]
    fn motion<W: Wide>(self, velocity: Triple<W>, push: Triple<W>, inverse_mass: W) -> Triple<W> {
        let any = inverse_mass;
        let free = Triple::like(any, self.fall).plus(velocity, any.like(self.drag)).plus(velocity, any.like(self.h));
        free.plus(push, inverse_mass * (self.h * self.h)).only(inverse_mass.is_positive())
    }
}

/// While forces are held, this is all that `bend` would do to a row.
#[simd]
pub fn coast<S: Simd>(
    simd: S,
    params: &Params,
    (rows, coefficients): (&Rows, &[WideCoefficients]),
    held: &[Vectors],
    spans: &mut [Spans],
    motions: &mut [Vectors],
) {
    let (width, predictor) = (coefficients.len(), Predictor::new(params));
    let (held, spans, motions) = (&held[..width], &mut spans[..width], &mut motions[..width]);
    let rows = Rows { packets: [&rows.packets[0][..width], &rows.packets[1][..width]], ends: rows.ends };
    for (packet, coefficients) in coefficients.iter().enumerate() {
        let [own, beside, _, under] = rows.cell(packet);
        spans[packet][0].store(own.edge(simd, beside)[0]);
        spans[packet][1].store(own.edge(simd, under)[0]);
        let inverse_mass = coefficients.inverse_mass.load(simd);
        motions[packet].store(predictor.motion(own.velocity.load(simd), held[packet].load(simd), inverse_mass));
    }
}

/// A bending element's push. `lead` is the time to the middle of a hold.
#[inline(always)]
fn push<S: Simd>(
    turn: Vector<S>,
    turning: Vector<S>,
    lead: Option<Real<S>>,
    coefficients: &WideCoefficients,
    kind: usize,
) -> Vector<S> {
    let (simd, turn, bending) =
        (turn.x.simd, midway(turn, turning, lead), coefficients.bending[kind].load(turn.x.simd));
    turn * (turn.fused_dot(turning) / squared(turn)).fused(bending * coefficients.lag[kind].load(simd), bending)
}

#[inline(always)]
fn midway<S: Simd>(value: Vector<S>, rate: Vector<S>, lead: Option<Real<S>>) -> Vector<S> {
    if let Some(lead) = lead { value.plus(rate, lead) } else { value }
}

/// Measures a row's spans, adds the forces of its bending elements, and turns those on the row above into
/// motions. It is one loop so that little goes to memory and back. Meanwhile it prefetches `coming`.
#[simd]
pub fn bend<S: Simd, const HOLDS: bool>(
    simd: S,
    (grid, job): (&Grid, &Job),
    (rows, coefficients): (&Rows, &[WideCoefficients]),
    above: Above,
    spans: &mut [Spans],
    [pushes, below]: [&mut [Vectors]; 2],
    coming: &[Packet],
) {
    let (width, zero, two) = (coefficients.len(), Vector::zero(simd), Real::splat(simd, 2.0));
    // With these lengths known, the loop checks no index.
    let (spans, pushes, below) = (&mut spans[..width], &mut pushes[..=width], &mut below[..=width]);
    let rows = Rows { packets: [&rows.packets[0][..width], &rows.packets[1][..width]], ends: rows.ends };
    let above = Above {
        packets: &above.packets[..width],
        coefficients: &above.coefficients[..width],
        spans: &above.spans[..width],
        motions: &mut above.motions[..width],
        held: &mut above.held[..if HOLDS { width } else { 0 }],
    };
    let (predictor, lead) = (Predictor::new(job.params), HOLDS.then_some(two.like(job.lead())));
    let [span, rate] = rows.packets[0][width - 1].edge(simd, rows.ends[0]);
    let (mut before, mut left) =
        ([before_first(span), before_first(rate)], rows.packets[0][0].edge(simd, &rows.packets[1][0])[0]);
    // What the packets so far put on the one before this and on this one, and take from the one below this.
    let (mut on_last, mut on_this, mut off_lower, mut on_none) = (zero, zero, zero, Vectors::default());
    for (packet, coefficients) in coefficients.iter().enumerate() {
        if let Some(coming) = coming.get(packet) {
            coming.prefetch(simd);
        }
        let [own, beside, across, under] = rows.cell(packet);
        let [top, top_rate] = own.edge(simd, beside);
        spans[packet][0].store(top);
        spans[packet][1].store(left);

        let (turn, turning) = (top - before[0], top_rate - before[1]);
        let along = push(turn, turning, lead, coefficients, 0);
        pushes.get_mut(packet.wrapping_sub(1)).unwrap_or(&mut on_none).add(on_last - along);

        let (velocity, upper) = (own.velocity.load(simd), above.packets[packet].velocity.load(simd));
        let left_rate = under.velocity.load(simd) - velocity;
        let (turn, turning) = (left - above.spans[packet][1].load(simd), left_rate - (velocity - upper));
        let downward = push(turn, turning, lead, coefficients, 1);
        let whole = above.motions[packet].load(simd) - downward;
        above.motions[packet].store(predictor.motion(upper, whole, above.coefficients[packet].inverse_mass.load(simd)));
        if HOLDS {
            above.held[packet].store(whole);
        }

        let [right, right_rate] = beside.edge(simd, across);
        let twist = push(right - left, right_rate - left_rate, lead, coefficients, 2);
        let rates = [top_rate + right_rate, left_rate - top_rate];
        let (main, other) = (midway(top + right, rates[0], lead), midway(left - top, rates[1], lead));
        let skew = main.fused_dot(main) - other.dot_onto(other, two.like(grid.rest.z));
        let skewing = main.dot_onto(rates[0], -other.fused_dot(rates[1]));
        let shear = (coefficients.shear.load(simd) * two) * (coefficients.lag[2].load(simd) * two).fused(skewing, skew);

        on_last = (on_this - twist).plus(along, two).plus(downward, two).plus(main, shear);
        on_this = (twist - along).plus(other, -shear);
        below[packet].store(((twist - downward) - off_lower).plus(other, shear));
        (off_lower, before, left) = (twist.plus(main, shear), [top, top_rate], right);
    }
    pushes[width - 1].add(on_last + after_last(on_none.load(simd)));
    pushes[width].add(on_this);
    below[width].store(zero - off_lower);
}
