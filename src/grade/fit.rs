//! Turns a theory's dials until it misses part of a file by as little as it can.

use glam::DVec3;

use super::follow::Follower;
use super::refutation::Fall;
use super::replay::Motion;
use super::submission::Submission;
use super::theory::{Dial, Theory};
use super::variation::SINGLE;

/// The intervals before a fall, and from it on, that a first fit looks at.
const BEFORE: usize = 3;
const AFTER: usize = 12;
/// Fewer are taken after it, once they would have more than this many particle-substeps.
const MOST_WORK: f64 = 1e5;
const MOST_ITERATIONS: usize = 15;
/// An iteration that takes less than this share off the cost is the last.
const SETTLED: f64 = 0.003;
/// The share of a dial's usual size by which it is moved to find a slope.
const NUDGE: f64 = 1e-5;

/// Some intervals of a file, and the state in which they begin.
pub struct Window<'a> {
    submission: &'a Submission<'a>,
    first: (usize, Motion),
    moments: Vec<usize>,
    /// The moment that follows the fall.
    just_after: usize,
}

impl<'a> Window<'a> {
    /// The file keeps to `theory` until the fall, so that tells its velocities.
    pub fn around(submission: &'a Submission<'a>, theory: Theory, Fall { miss, stride }: Fall) -> Self {
        let (mut follower, first) =
            (Follower::new(submission, theory, false), miss.moment.saturating_sub(BEFORE * stride));
        (stride..=first).step_by(stride).for_each(|moment| _ = follower.advance(moment));
        let work = submission.steps[stride] * submission.start.positions.len() as f64;
        let end = miss.moment + stride * ((MOST_WORK / work) as usize).clamp(2, AFTER);
        let moments = (first + stride..end.min(submission.steps.len())).step_by(stride).collect();
        Self { submission, first: (follower.moment, follower.state), moments, just_after: miss.moment + stride }
    }

    /// From the start to well past a fall.
    pub fn through(submission: &'a Submission<'a>, Fall { miss, stride }: Fall) -> Self {
        let moments = (stride..(3 * miss.moment).min(submission.steps.len())).step_by(stride).collect();
        Self { submission, first: (0, submission.start.clone()), moments, just_after: miss.moment + stride }
    }

    /// Its intervals up to just after the fall.
    pub fn opening(&self) -> Self {
        let moments = self.moments.iter().copied().take_while(|&moment| moment <= self.just_after).collect();
        Self { first: self.first.clone(), moments, ..*self }
    }

    pub fn last(&self) -> usize {
        self.moments.last().copied().unwrap_or_default()
    }

    /// Each miss, over about what rounding explains.
    fn residuals(&self, theory: Theory) -> Vec<f64> {
        let Submission { recording, assignment, steps, .. } = self.submission;
        let (mut follower, mut residuals) = (Follower::new(self.submission, theory, false), Vec::new());
        (follower.moment, follower.state) = self.first.clone();
        for &moment in &self.moments {
            let duration = (steps[moment] - steps[follower.moment]) * assignment.schedule.h;
            let (expected, positions) = (follower.advance(moment), self.submission.positions(moment));
            let largest =
                |values: &[DVec3]| values.iter().map(|it| it.abs().max_element()).fold(f64::MIN_POSITIVE, f64::max);
            let blur = |values: &[DVec3], digits: super::read::Digits| {
                digits.rounding(largest(values)) + SINGLE * largest(values)
            };
            let of_position = blur(positions, recording.positions.digits);
            let mut add = |got: &[DVec3], expected: &[DVec3], blur: f64| {
                residuals
                    .extend(got.iter().zip(expected).flat_map(|(got, expected)| ((got - expected) / blur).to_array()));
            };
            add(positions, &expected.positions, of_position);
            if let (Some(series), Some(velocities)) = (&recording.velocities, self.submission.velocities(moment)) {
                let passed_on = of_position * assignment.ringing * (assignment.ringing * duration).min(1.0);
                add(velocities, &expected.velocities, blur(velocities, series.digits) + passed_on);
            }
        }
        residuals
    }

    pub fn cost(&self, theory: Theory) -> f64 {
        cost(&self.residuals(theory))
    }

    /// By Gauss and Newton's method, with weights that let a few wild misses count for little. Each dial comes with
    /// its usual size.
    pub fn fit(&self, mut theory: Theory, dials: &[(Dial, f64)]) -> (Theory, f64) {
        let mut residuals = self.residuals(theory);
        for _ in 0..if dials.is_empty() { 0 } else { MOST_ITERATIONS } {
            let slope = |&(dial, size): &(Dial, f64)| {
                let nudged = self.residuals(theory.with(dial, theory.offset(dial) + NUDGE * size));
                Vec::from_iter(nudged.iter().zip(&residuals).map(|(nudged, own)| (nudged - own) / NUDGE))
            };
            let change = least_squares(&Vec::from_iter(dials.iter().map(slope)), &residuals);
            let attempt = |share: f64| {
                let moved = |theory: Theory, (&(dial, size), change)| {
                    theory.with(dial, theory.offset(dial) - share * size * change)
                };
                let next = dials.iter().zip(change.iter().copied()).fold(theory, moved);
                (next, self.residuals(next))
            };
            let before = cost(&residuals);
            let Some(better) = [1.0, 0.25].into_iter().map(attempt).find(|(_, own)| cost(own) < before) else { break };
            (theory, residuals) = better;
            if cost(&residuals) > (1.0 - SETTLED) * before {
                break;
            }
        }
        (theory, cost(&residuals))
    }
}

/// Like squares for small misses, and like sizes for large ones.
fn cost(residuals: &[f64]) -> f64 {
    let sum: f64 = residuals.iter().map(|it| it * it / ((1.0 + it * it).sqrt() + 1.0)).sum();
    if sum.is_nan() { f64::INFINITY } else { sum }
}

/// The multiples of some slopes whose sum is nearest to the residuals. One that has no effect gets none.
fn least_squares(slopes: &[Vec<f64>], residuals: &[f64]) -> Vec<f64> {
    // Misses of about the usual size count alike, so that a linear problem is solved at once.
    let usual = residuals.iter().map(|it| it.abs()).sum::<f64>() / residuals.len() as f64;
    let weights = Vec::from_iter(residuals.iter().map(|it| (1.0 + usual + it.abs()).recip()));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).zip(&weights).map(|((a, b), weight)| a * b * weight).sum::<f64>();
    let row = |own: &Vec<f64>| Vec::from_iter(slopes.iter().map(|other| dot(own, other)).chain([dot(own, residuals)]));
    let mut rows = Vec::from_iter(slopes.iter().map(row));
    for pivot in 0..rows.len() {
        let scale = if rows[pivot][pivot] > 1e-12 * dot(&slopes[pivot], &slopes[pivot]) {
            rows[pivot][pivot].recip()
        } else {
            0.0
        };
        let own = Vec::from_iter(rows[pivot].iter().map(|entry| entry * scale));
        for other in &mut rows {
            let factor = other[pivot];
            other.iter_mut().zip(&own).for_each(|(entry, own)| *entry -= factor * own);
        }
        rows[pivot] = own;
    }
    rows.iter().map(|row| row[slopes.len()]).collect()
}
