//! RATTLE's impulses λ along rods, by Newton's method with a dense matrix. For a rod along **n**:
//!
//! ```text
//! aim:     |x₂ + h v₂ − x₁ − h v₁| = L        v₁ += λ n / m₁
//! square:  (v₂ − v₁)·n = 0                    v₂ −= λ n / m₂
//! ```
//!
//! Each iteration solves J M⁻¹ Jᵀ Δλ = C, where C is those errors and J is their Jacobian.

use glam::DVec3;

use super::{Point, track};
use crate::model::topology::Linkage;
use crate::scene::Piece;
use crate::solver::explicit::stage::Goal;
use crate::solver::schedule::{FAILED_LENGTH, MOST_ITERATIONS};

/// Iteration stops once no rod is off by this share of the fastest joint's speed.
const CONVERGED: f64 = 1e-13;
/// Added to the diagonal, as a share, so that redundant rods share their load instead of dividing by zero.
const SOFTNESS: f64 = 1e-10;

pub struct Solver<'a> {
    goal: Goal,
    h: f64,
    pieces: &'a [Piece],
    /// For each joint, the impulses so far over its mass.
    changes: Vec<DVec3>,
    /// For each rod, the impulse so far that pulls its ends together.
    impulses: Vec<f64>,
    /// For each rod a row of the Jacobian, followed by its error.
    rows: Vec<f64>,
}

impl<'a> Solver<'a> {
    pub fn new(goal: Goal, h: f64, pieces: &'a [Piece]) -> Self {
        Self { goal, h, pieces, changes: Vec::new(), impulses: Vec::new(), rows: Vec::new() }
    }

    pub fn solve(&mut self, linkage: &Linkage, points: &mut [Point], tensions: &mut [f64]) {
        let held = self.iterate(linkage, points);
        for (&joint, &change) in linkage.joints.iter().zip(&self.changes) {
            let point = &mut points[joint];
            match self.goal {
                Goal::Aim if !held && !point.fixed => point.velocity = DVec3::NAN,
                Goal::Aim | Goal::Square => point.velocity += change,
                Goal::Mend if held => {
                    let change = self.response(point, DVec3::ZERO, change);
                    point.velocity += change;
                    point.step += self.h * change;
                }
                // The next substep's aim restores the lengths.
                Goal::Mend => {}
            }
        }
        linkage.numbers.iter().zip(&self.impulses).for_each(|(&rod, impulse)| tensions[rod] = impulse / (self.h / 2.0));
    }

    /// Returns whether every rod holds its length.
    fn iterate(&mut self, linkage: &Linkage, points: &[Point]) -> bool {
        let (n, joint) = (linkage.links.len(), |end: usize| &points[linkage.joints[end]]);
        let edge = |[a, b]: [usize; 2]| joint(b).position - joint(a).position;
        let speed = linkage.joints.iter().map(|&joint| points[joint].velocity.length()).fold(0.0, f64::max);
        refill(&mut self.changes, linkage.joints.len());
        refill(&mut self.impulses, n);
        let mut iterations = 0;
        loop {
            refill(&mut self.rows, n * (n + 1));
            let (mut converged, mut held) = (true, true);
            for (i, link) in linkage.links.iter().enumerate() {
                let [a, b] = link.ends;
                let parting = self.motion(joint(b), self.changes[b]) - self.motion(joint(a), self.changes[a]);
                // The error is a speed: that at which the rod lengthens, or must, to end the substep at its length.
                let later = edge(link.ends) + self.h * parting;
                let (error, gradient, rounding) = match self.goal {
                    Goal::Square => (parting.dot(edge(link.ends).normalize()), edge(link.ends).normalize(), 0.0),
                    _ => (
                        (later.length() - link.length) / self.h,
                        later.normalize(),
                        4.0 * f64::EPSILON * link.length / self.h,
                    ),
                };
                let inverse_effective_mass = self.inverse_mass(joint(a)) + self.inverse_mass(joint(b));
                let error = if inverse_effective_mass > 0.0 { error } else { 0.0 };
                converged &= error.abs() <= CONVERGED * speed + rounding;
                held &= error.abs() * self.h <= FAILED_LENGTH * link.length;
                for (j, other) in linkage.links.iter().enumerate() {
                    for (end, sign) in [(a, 1.0), (b, -1.0)] {
                        let Some(other_sign) = other.ends.iter().position(|&e| e == end).map(|side| [1.0, -1.0][side])
                        else {
                            continue;
                        };
                        let push = edge(other.ends).normalize() * self.inverse_mass(joint(end));
                        self.rows[i * (n + 1) + j] +=
                            sign * other_sign * gradient.dot(self.response(joint(end), self.changes[end], push));
                    }
                }
                self.rows[i * (n + 1) + i] += (SOFTNESS * inverse_effective_mass).max(f64::MIN_POSITIVE);
                self.rows[i * (n + 1) + n] = error;
            }
            if converged || iterations == MOST_ITERATIONS {
                return held;
            }
            iterations += 1;
            eliminate(&mut self.rows, n);
            for (i, link) in linkage.links.iter().enumerate() {
                let ([a, b], impulse) = (link.ends, self.rows[i * (n + 1) + n]);
                let pull = impulse * edge(link.ends).normalize();
                let (on_a, on_b) = (pull * self.inverse_mass(joint(a)), pull * self.inverse_mass(joint(b)));
                self.changes[a] += on_a;
                self.changes[b] -= on_b;
                self.impulses[i] += impulse;
            }
        }
    }

    fn inverse_mass(&self, point: &Point) -> f64 {
        // When a substep takes aim, nothing has stopped in it yet.
        if point.fixed || (point.stopped && self.goal != Goal::Aim) { 0.0 } else { 1.0 / point.mass }
    }

    /// How fast a joint would move, given a change in its velocity.
    fn motion(&self, point: &Point, change: DVec3) -> DVec3 {
        match self.goal {
            Goal::Mend => point.step / self.h + self.response(point, DVec3::ZERO, change),
            Goal::Aim | Goal::Square => track::guided(point, point.velocity + change, self.pieces),
        }
    }

    /// How `motion` answers a further push. A cart moves only along its track, and not at all while friction holds it.
    fn response(&self, point: &Point, change: DVec3, push: DVec3) -> DVec3 {
        let Some(piece) = point.piece.map(|piece| &self.pieces[piece as usize]) else { return push };
        let tangent = piece.tangent();
        if self.goal == Goal::Mend {
            let sliding = piece.friction == 0.0 || point.velocity != DVec3::ZERO;
            return if sliding { tangent * tangent.dot(push) } else { DVec3::ZERO };
        }
        let velocity = point.velocity + change;
        let (along, square) = (velocity.dot(tangent), velocity.reject_from_normalized(tangent));
        if piece.friction > 0.0 && along.abs() <= piece.friction * square.length() {
            return DVec3::ZERO;
        }
        // A push also changes the normal force. Its friction can cancel the push, but never reverses it.
        let net = tangent.dot(push) - along.signum() * piece.friction * square.normalize_or_zero().dot(push);
        if net * tangent.dot(push) > 0.0 { tangent * net } else { DVec3::ZERO }
    }
}

fn refill<T: Clone + Default>(values: &mut Vec<T>, count: usize) {
    values.clear();
    values.resize(count, T::default());
}

/// Gaussian elimination on `n` rows of `n + 1`, which leaves the solution in the last column.
fn eliminate(rows: &mut [f64], n: usize) {
    let at = |row: usize, column: usize| row * (n + 1) + column;
    for pivot in 0..n {
        for row in pivot + 1..n {
            let factor = rows[at(row, pivot)] / rows[at(pivot, pivot)];
            if factor != 0.0 {
                (pivot..=n).for_each(|column| rows[at(row, column)] -= factor * rows[at(pivot, column)]);
            }
        }
    }
    for row in (0..n).rev() {
        let known: f64 = (row + 1..n).map(|column| rows[at(row, column)] * rows[at(column, n)]).sum();
        rows[at(row, n)] = (rows[at(row, n)] - known) / rows[at(row, row)];
    }
}
