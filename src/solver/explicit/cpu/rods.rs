//! The twin of `shaders/explicit/rods.wgsl`, with a linkage in each lane.

use fearless_simd::prelude::*;
use glam::Vec3;

use super::links::LinkageRow;
use super::packet::{Packet, Work};
use super::track::Rail;
use crate::model::precision::SHORTEST_SQUARED;
use crate::physics::cpu::tracks::guided;
use crate::simd::lanes::{Mask, Real, Vector};
use crate::solver::explicit::packed::layout::{CONVERGED, ROD_SLACK, SOFTNESS};
use crate::solver::explicit::stage::Goal;
use crate::solver::schedule::{FAILED_LENGTH, MOST_ITERATIONS};

#[derive(Clone, Copy)]
struct Joint<S: Simd> {
    position: Vector<S>,
    displacement: Vector<S>,
    velocity: Vector<S>,
    /// Its step over the substep, when that is to be mended.
    step: Vector<S>,
    inverse_mass: Real<S>,
    /// The tangents and frictions, if the block has carts.
    rail: Option<(Vector<S>, Real<S>)>,
    /// The impulses so far, over its mass.
    change: Vector<S>,
}

#[derive(Clone, Copy)]
struct RodTerm<S: Simd> {
    direction: Vector<S>,
    length: Real<S>,
    /// The substep over the length.
    turning: Real<S>,
    /// How much too long it starts, over the substep.
    excess: Real<S>,
    /// The direction in which its error grows, and then the error itself, which becomes the impulse that cures it.
    gradient: Vector<S>,
    error: Real<S>,
}

/// Scratch for one solve, kept from one to the next.
pub struct Solver<S: Simd> {
    simd: S,
    h: f32,
    joints: Vec<Joint<S>>,
    rod_terms: Vec<RodTerm<S>>,
    matrix: Vec<Real<S>>,
}

impl<S: Simd> Solver<S> {
    #[inline(always)]
    pub fn new(simd: S, h: f32) -> Self {
        Self { simd, h, joints: Vec::new(), rod_terms: Vec::new(), matrix: Vec::new() }
    }

    #[inline(always)]
    pub fn solve(
        &mut self,
        linkage: &LinkageRow,
        goal: Goal,
        packets: &mut [Packet],
        work: &mut [Work],
        rails: &[Rail],
    ) {
        let fastest = self.gather(linkage, goal, packets, work, rails);
        let held = self.iterate(linkage, goal, fastest);
        for (joint, slots) in self.joints.iter().zip(&linkage.joints) {
            let change = match goal {
                // A NaN is reported as a blow-up.
                Goal::Aim => joint.change.or(held, Vector::splat(self.simd, Vec3::NAN)),
                // If it failed, the next substep's aim restores the lengths.
                Goal::Mend => joint.response(goal, joint.change).only(held),
                Goal::Square => joint.change,
            }
            .only(joint.inverse_mass.simd_gt(0.0));
            slots.add(packets, |me| &mut me.kick, change);
            if goal == Goal::Mend {
                slots.add(work, |work| &mut work.step, change * self.h);
            }
        }
    }

    /// Returns the speed of the fastest joint.
    #[inline(always)]
    fn gather(
        &mut self,
        linkage: &LinkageRow,
        goal: Goal,
        packets: &[Packet],
        work: &[Work],
        rails: &[Rail],
    ) -> Real<S> {
        let (simd, zero) = (self.simd, Real::splat(self.simd, 0.0));
        let mut fastest = zero;
        self.joints.clear();
        for slots in &linkage.joints {
            // When a substep takes aim, nothing has stopped in it yet.
            let stopped = if goal == Goal::Aim { 0 } else { slots.bits(work, |work| work.stopped) };
            let velocity =
                slots.vectors(simd, packets, |me| &me.velocity) + slots.vectors(simd, packets, |me| &me.kick);
            fastest = fastest.max(velocity.dot(velocity));
            let mut rail = None;
            if !rails.is_empty() {
                rail = Some((
                    slots.vectors(simd, rails, |rail| &rail.tangent),
                    slots.reals(simd, rails, |rail| &rail.friction),
                ));
            }
            self.joints.push(Joint {
                position: slots.vectors(simd, packets, |me| &me.position),
                displacement: slots.vectors(simd, packets, |me| &me.displacement),
                velocity,
                step: if goal == Goal::Mend {
                    slots.vectors(simd, work, |work| &work.step) * (1.0 / self.h)
                } else {
                    velocity
                },
                inverse_mass: Mask::from_bitmask(simd, stopped)
                    .select(zero, slots.reals(simd, packets, |me| &me.inverse_mass)),
                rail,
                change: Vector::zero(simd),
            });
        }
        self.rod_terms.clear();
        for ([a, b], rest_length) in &linkage.rods {
            let (a, b) = (&self.joints[*a], &self.joints[*b]);
            let span = (b.position - a.position) + (b.displacement - a.displacement);
            let length = span.dot(span).max(SHORTEST_SQUARED).sqrt();
            let (excess, slack) = (length - rest_length.load(simd), rest_length.load(simd) * ROD_SLACK);
            let (inverse, excess) = (1.0 / length, (excess - excess.max(-slack).min(slack)) * (1.0 / self.h));
            let direction = span * inverse;
            self.rod_terms.push(RodTerm {
                direction,
                length,
                turning: inverse * self.h,
                excess,
                gradient: direction,
                error: zero,
            });
        }
        self.matrix.resize(linkage.rods.len() * (2 * linkage.band + 1), zero);
        fastest.sqrt()
    }

    /// Returns the lanes in which every rod holds its length.
    #[inline(always)]
    fn iterate(&mut self, linkage: &LinkageRow, goal: Goal, fastest: Real<S>) -> Mask<S> {
        let mut iterations = 0;
        loop {
            let (mut converged, mut held) = (Mask::splat(self.simd, true), Mask::splat(self.simd, true));
            for (rod_term, ([a, b], _)) in self.rod_terms.iter_mut().zip(&linkage.rods) {
                let error = rod_term.measure(&self.joints[*a], &self.joints[*b], goal).abs();
                converged &= error.simd_le((fastest + rod_term.excess.abs()) * CONVERGED);
                held &= (error * self.h).simd_le(rod_term.length * FAILED_LENGTH as f32);
            }
            if converged.all_true() || iterations == MOST_ITERATIONS {
                return held;
            }
            iterations += 1;
            self.assemble(linkage, goal);
            self.eliminate(linkage);
            for (rod_term, &([a, b], _)) in self.rod_terms.iter().zip(&linkage.rods) {
                // A lane that is done stands still, so that no linkage depends on its neighbours.
                let pull = (rod_term.direction * rod_term.error).only(!converged);
                self.joints[a].change = self.joints[a].change + pull * self.joints[a].inverse_mass;
                self.joints[b].change = self.joints[b].change - pull * self.joints[b].inverse_mass;
            }
        }
    }

    /// How much an impulse along each rod lessens the error of each other.
    #[inline(always)]
    fn assemble(&mut self, linkage: &LinkageRow, goal: Goal) {
        for (i, &([a, b], _)) in linkage.rods.iter().enumerate() {
            for j in i.saturating_sub(linkage.band)..(i + linkage.band + 1).min(linkage.rods.len()) {
                let mut sum = Real::splat(self.simd, 0.0);
                for (side, end) in [a, b].into_iter().enumerate() {
                    if let Some(other_side) = linkage.rods[j].0.iter().position(|&other| other == end) {
                        let joint = &self.joints[end];
                        let answer = self.rod_terms[i]
                            .gradient
                            .dot(joint.response(goal, self.rod_terms[j].direction * joint.inverse_mass));
                        sum = if side == other_side { sum + answer } else { sum - answer };
                    }
                }
                self.matrix[entry(linkage, i, j)] = sum;
            }
            let inverse_effective_mass = self.joints[a].inverse_mass + self.joints[b].inverse_mass;
            self.matrix[entry(linkage, i, i)] += (inverse_effective_mass * SOFTNESS).max(SHORTEST_SQUARED);
        }
    }

    /// Gaussian elimination within the band, which turns each error into an impulse.
    #[inline(always)]
    fn eliminate(&mut self, linkage: &LinkageRow) {
        let (matrix, rod_terms, count) = (&mut self.matrix, &mut self.rod_terms, linkage.rods.len());
        for pivot in 0..count {
            let end = (pivot + linkage.band + 1).min(count);
            for row in pivot + 1..end {
                let factor = matrix[entry(linkage, row, pivot)] / matrix[entry(linkage, pivot, pivot)];
                for column in pivot + 1..end {
                    let above = matrix[entry(linkage, pivot, column)];
                    matrix[entry(linkage, row, column)] -= factor * above;
                }
                rod_terms[row].error = rod_terms[row].error - factor * rod_terms[pivot].error;
            }
        }
        for row in (0..count).rev() {
            let mut error = rod_terms[row].error;
            for column in row + 1..(row + linkage.band + 1).min(count) {
                error -= matrix[entry(linkage, row, column)] * rod_terms[column].error;
            }
            rod_terms[row].error = error / matrix[entry(linkage, row, row)];
        }
    }
}

#[inline(always)]
fn entry(linkage: &LinkageRow, row: usize, column: usize) -> usize {
    row * 2 * linkage.band + linkage.band + column
}

impl<S: Simd> RodTerm<S> {
    /// A rod's error is a speed: that at which it lengthens, or must shorten to end the substep at its length.
    #[inline(always)]
    fn measure(&mut self, a: &Joint<S>, b: &Joint<S>, goal: Goal) -> Real<S> {
        let parting = b.motion(goal) - a.motion(goal);
        let mut error = self.direction.dot(parting);
        if goal != Goal::Square {
            let turn = parting * self.turning;
            error += turn.dot(parting) * 0.5 + self.excess;
            self.gradient = self.direction + turn;
        }
        self.error = (a.inverse_mass + b.inverse_mass).simd_gt(0.0).select(error, Real::splat(error.simd, 0.0));
        self.error
    }
}

impl<S: Simd> Joint<S> {
    /// How fast it would move, given the impulses so far.
    #[inline(always)]
    fn motion(&self, goal: Goal) -> Vector<S> {
        if goal == Goal::Mend {
            return self.step + self.response(goal, self.change);
        }
        let velocity = self.velocity + self.change;
        let Some((tangent, friction)) = self.rail else { return velocity };
        guided(velocity, tangent, friction).or(tangent.is_nonzero(), velocity)
    }

    /// How `motion` answers a further push. A cart moves only along its track, and not at all while friction holds it.
    #[inline(always)]
    fn response(&self, goal: Goal, push: Vector<S>) -> Vector<S> {
        let Some((tangent, friction)) = self.rail else { return push };
        let (free, smooth) = (tangent.dot(push), friction.simd_eq(0.0));
        if goal == Goal::Mend {
            return (tangent * free).only(smooth | self.velocity.is_nonzero()).or(tangent.is_nonzero(), push);
        }
        let velocity = self.velocity + self.change;
        let along = velocity.dot(tangent);
        let square = velocity - tangent * along;
        let pressing = square.dot(square).max(SHORTEST_SQUARED).sqrt();
        // A push also changes the normal force. Its friction can cancel the push, but never reverses it.
        let net = free - friction.copysign(along) * square.dot(push) / pressing;
        let sliding = smooth | along.abs().simd_gt(friction * pressing);
        (tangent * net).only(sliding & (net * free).simd_gt(0.0)).or(tangent.is_nonzero(), push)
    }
}
