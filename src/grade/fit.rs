//! Turns a theory's dials until it misses part of a file by as little as it can.

use glam::DVec3;

use super::cause::to_digits;
use super::follow::Follower;
use super::refutation::Fall;
use super::submission::{Motion, Submission};
use super::theory::{Dial, Theory};
use super::variation::SINGLE;

/// The intervals before a fall, and from it on, that a first fit looks at.
const BEFORE: usize = 3;
const AFTER: usize = 12;
/// The intervals at a file's start by which its method and step are told.
const OPENING: usize = 32;
/// Fewer are taken after it, once they would have more than this many particle-substeps.
const MOST_WORK: f64 = 1e5;
/// A spring that is this many times as long as it began has blown up.
const WILDEST: f64 = 20.0;
/// Steps in an interval: no more are tried than the scene's own this many times, or than the second figure.
const MOST_STEPS: [f64; 2] = [16.0, 200.0];
/// A search pays for steps by this power of their number, since the finest would else win by a hair.
const PRICE_OF_STEPS: f64 = 0.02;
/// A fitted constant is rounded to a few digits if that adds no more than this share to the cost.
const PRICE_OF_DIGITS: f64 = 0.03;
/// A step that suits the strikes must still suit the start, within this factor of the cost there.
const FAIR_TO_THE_START: f64 = 1.3;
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
    restarts: bool,
}

impl<'a> Window<'a> {
    /// The file keeps to `theory` until the fall, so that tells its velocities.
    pub fn around(submission: &'a Submission<'a>, theory: Theory, Fall { miss, stride }: Fall) -> Self {
        let (mut follower, first) =
            (Follower::new(submission, theory, false), miss.moment.saturating_sub(BEFORE * stride));
        (stride..=first).step_by(stride).for_each(|moment| _ = follower.advance(moment));
        let work = submission.steps[stride] * submission.start.positions.len() as f64;
        let end = miss.moment + stride * ((MOST_WORK / work) as usize).clamp(2, AFTER);
        // Where the fall comes before any strike, the strikes would only blur it.
        let end = Some(submission.first_touch).filter(|&it| it > miss.moment).map_or(end, |it| it.min(end));
        let moments = (first + stride..end.min(submission.steps.len())).step_by(stride).collect();
        Self {
            submission,
            first: (follower.moment, follower.state),
            moments,
            just_after: miss.moment + stride,
            restarts: true,
        }
        .sane()
    }

    /// The file's start, before anything is struck. It is run through in one go, so that a method's error adds up.
    pub fn first(submission: &'a Submission<'a>) -> Self {
        let (count, intervals) = (submission.start.positions.len(), submission.steps.len() - 1);
        let most = ((MOST_WORK / (submission.steps[1] * count as f64)) as usize).clamp(2, OPENING).min(intervals);
        let moments = (1..=most.min((submission.first_touch - 1).max(2))).collect();
        Self { submission, first: (0, submission.start.clone()), moments, just_after: BEFORE, restarts: false }.sane()
    }

    /// Without the intervals in which the file has blown up, where all theories miss alike.
    fn sane(mut self) -> Self {
        let Submission { assignment, start, .. } = self.submission;
        let is_sane = |&moment: &usize| {
            let at = self.submission.positions(moment);
            let length = |at: &[DVec3], [a, b]: [usize; 2]| at[a].distance(at[b]);
            assignment
                .links
                .iter()
                .all(|it| length(at, it.ends) <= WILDEST * length(&start.positions, it.ends).max(it.law.rest_length))
        };
        let sane = self.moments.iter().take_while(|it| **it < self.just_after || is_sane(it)).count();
        self.moments.truncate(sane);
        self
    }

    /// From the start to well past a fall.
    pub fn through(submission: &'a Submission<'a>, Fall { miss, stride }: Fall) -> Self {
        let moments = (stride..(3 * miss.moment).min(submission.steps.len())).step_by(stride).collect();
        Self {
            submission,
            first: (0, submission.start.clone()),
            moments,
            just_after: miss.moment + stride,
            restarts: true,
        }
    }

    /// Its intervals up to just after the fall.
    pub fn opening(&self) -> Self {
        let moments = self.moments.iter().copied().take_while(|&moment| moment <= self.just_after).collect();
        Self { first: self.first.clone(), moments, ..*self }
    }

    /// The same intervals, in which a theory is known to fall.
    pub fn falling(self, Fall { miss, stride }: Fall) -> Self {
        Self { just_after: miss.moment + stride, ..self }
    }

    pub fn has_strikes(&self) -> bool {
        self.restarts && self.submission.first_touch <= self.last()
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
            let expected = if self.restarts { follower.advance(moment) } else { follower.coast(moment) };
            let positions = self.submission.positions(moment);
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

    /// Whether a cost is more than the digits explain.
    pub fn is_telling(&self, cost: f64) -> bool {
        cost > (self.moments.len() * self.first.1.positions.len()) as f64
    }

    /// The particle that a theory misses by the most.
    pub fn worst_particle(&self, theory: Theory) -> usize {
        let mut costs = vec![0.0; self.first.1.positions.len()];
        for (particle, residuals) in (0..costs.len()).cycle().zip(self.residuals(theory).chunks(3)) {
            costs[particle] += cost(residuals);
        }
        (0..costs.len()).max_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or_default()
    }

    /// [`fit`](Self::fit), with the number of steps in an interval free too if the scene leaves it open. That is found by a
    /// pattern search, since a method's error changes steadily with it.
    pub fn fit_with_step(&self, theory: Theory, dials: &[Dial]) -> (Theory, f64) {
        let (gap, is_open) = (self.submission.steps[1], self.submission.assignment.scene.substeps.is_none());
        let priced = |theory: Theory| {
            let (theory, cost) = self.fit(theory, dials);
            (theory, cost * theory.fineness.powf(PRICE_OF_STEPS))
        };
        let (mut best, mut count) = (priced(theory), (gap * theory.fineness).round().max(1.0));
        let (mut reach, most) =
            (if is_open { (count / 2.0).ceil() } else { 0.0 }, (MOST_STEPS[0] * gap).max(MOST_STEPS[1]));
        let start =
            (is_open && self.has_strikes() && self.submission.first_touch > 2).then(|| Self::first(self.submission));
        let start = start.map(|start| (FAIR_TO_THE_START * (1.0 + start.cost(best.0)), start));
        while reach >= 1.0 {
            let attempt = |other: f64| {
                let found = Some(priced(Theory { fineness: other / gap, ..best.0 })).filter(|it| it.1 < best.1)?;
                start.iter().all(|(most, start)| start.cost(found.0) <= *most).then_some((other, found))
            };
            match [count - reach, count + reach].into_iter().filter(|it| (1.0..=most).contains(it)).find_map(attempt) {
                Some((other, found)) if other > count => (count, best, reach) = (other, found, 2.0 * reach),
                Some((other, found)) => (count, best) = (other, found),
                None => reach = (reach / 2.0).floor(),
            }
        }
        best
    }

    /// People type round numbers, and a long run may need one more exactly than a fit finds it.
    pub fn rounded(&self, theory: Theory, dials: &[Dial]) -> Theory {
        let most = (1.0 + PRICE_OF_DIGITS) * self.cost(theory);
        dials.iter().fold(theory, |theory, &dial| {
            let [own, scale] = self.submission.assignment.constant(dial);
            let value = own + scale * theory.offset(dial);
            let tries = [own, 0.0, to_digits(value, 1), to_digits(value, 2), to_digits(value, 3)]
                .map(|it| theory.with(dial, (it - own) / scale));
            tries.into_iter().find(|&it| self.cost(it) <= most).unwrap_or(theory)
        })
    }

    /// By Gauss and Newton's method, with weights that let a few wild misses count for little.
    pub fn fit(&self, mut theory: Theory, dials: &[Dial]) -> (Theory, f64) {
        let dials = Vec::from_iter(dials.iter().map(|&dial| (dial, self.submission.assignment.size(dial))));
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
