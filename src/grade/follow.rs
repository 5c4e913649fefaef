//! Follows a file from moment to moment under a theory, restarting at each from the file's own state.
//!
//! What a right program may miss by is measured: other runs start from the same numbers, moved within their last
//! digits, and round as f32 would. Where the file has no velocities, each run carries its own along and corrects them
//! by its last miss, so their spread also says how well the positions tell the velocities.

use glam::DVec3;

use super::miss::Miss;
use super::read::Series;
use super::replay::Replay;
use super::submission::{Motion, Submission};
use super::theory::Theory;
use super::variation::{SINGLE, Variation, signs};
use crate::scene::Integrator;

/// The runs that carry velocities along, and the most that are made before a miss counts. With sticky spheres twice as many
/// carry them, since each way to stop is tried on a larger sphere and on a smaller.
const COMPANIONS: usize = 3;
const MOST_TRIALS: u64 = 30;
/// A program may miss by this many times the widest of those, and this many times the rounding in its own digits.
const ALLOWANCE: f64 = 3.0;
const DIGITS_ALLOWANCE: f64 = 2.0;
/// Constants may be f32, so each change may be off by this share.
const CONSTANTS: f64 = 8.0 * SINGLE;
/// The same where they were fitted.
const FITTED_CONSTANTS: f64 = 2e-5;
/// Rounding grows as the square of the steps, until any mistake could hide in it. So no more is allowed for than with this
/// many to each of the scene's.
const FINEST_ROUNDED: f64 = 4.0;
/// Within an interval, a particle's acceleration may have been this many times what it is at the end.
const HOP: f64 = 1.5;
/// The share of the companions' spread that is remembered for the next interval.
const MEMORY: f64 = 0.7;
/// Past this many radians of the fastest spring in an interval, a miss says too little about the velocity that caused
/// it. Taking all of it would then feed that mode, so only a share is taken.
const LONGEST_TELLING_ANGLE: f64 = 1.5;
const CAUTIOUS_GAIN: f64 = 0.3;
/// Chaos can outrun those corrections. Once the companions are this many times as far apart as rounding puts them, and
/// this share of a link, they say little of any one particle. Each is then allowed so many times the widest spread of
/// all.
const ADRIFT: f64 = 100.0;
const ADRIFT_SHARE: f64 = 0.01;
const ADRIFT_ALLOWANCE: f64 = 30.0;

#[derive(Clone)]
pub struct Follower<'a> {
    submission: &'a Submission<'a>,
    replay: Replay<'a>,
    /// Whether the other runs make the choices that the rules leave open.
    free: bool,
    differences: f64,
    /// The share by which its constants may be off.
    constants: f64,
    /// The moment that it has reached, and the state there.
    pub moment: usize,
    pub state: Motion,
    /// The companions' velocities.
    companions: Vec<Vec<DVec3>>,
    remembered: Vec<DVec3>,
}

impl<'a> Follower<'a> {
    pub fn new(submission: &'a Submission<'a>, theory: Theory, free: bool) -> Self {
        let state = submission.start.clone();
        let may_differ =
            submission.single && matches!(theory.integrator, Integrator::SymplecticEuler | Integrator::Verlet);
        let carried = if submission.recording.velocities.is_some() {
            0
        } else {
            COMPANIONS << usize::from(submission.assignment.has_sticky_spheres())
        };
        Self {
            replay: Replay::new(submission, theory),
            differences: if may_differ { (FINEST_ROUNDED / theory.fineness).min(1.0).powi(2) } else { 0.0 },
            companions: vec![state.velocities.clone(); carried],
            remembered: vec![DVec3::ZERO; state.positions.len()],
            constants: if theory.turned().next().is_some() { FITTED_CONSTANTS } else { CONSTANTS },
            moment: 0,
            submission,
            free,
            state,
        }
    }

    /// Goes on to a later moment, and returns what the theory expects there.
    pub fn advance(&mut self, to: usize) -> Motion {
        let expected = self.replay.run(&self.state, self.span(to), None);
        self.arrive(to, &expected);
        expected
    }

    /// The same, but it goes on from that, and not from the file's state.
    pub fn coast(&mut self, to: usize) -> Motion {
        (self.state, self.moment) = (self.replay.run(&self.state, self.span(to), None), to);
        self.state.clone()
    }

    /// As `advance`, but returns the miss of the first particle that is past what is allowed, or else the worst.
    pub fn judge(&mut self, to: usize) -> Miss {
        let (span, count) = (self.span(to), self.state.positions.len());
        let (expected, mut spread) =
            (self.replay.run(&self.state, span, None), [0, 1].map(|_| vec![DVec3::ZERO; count]));
        let (deviations, hops) = (self.companions.clone(), self.hops(to));
        // The other runs carry the hops along the springs.
        let jolted = |trial: u64, velocities: &[DVec3]| {
            let (mut sign, mut jolted) = (signs(trial, (to as u64) << 40), velocities.to_vec());
            jolted
                .iter_mut()
                .zip(&hops)
                .for_each(|(velocity, [_, speed])| *velocity += sign() * speed / ALLOWANCE.powi(2));
            jolted
        };
        for (trial, velocities) in (0..).zip(&deviations) {
            let result = self.try_again(trial, jolted(trial, velocities), &expected, span, &mut spread);
            let mut sign = signs(trial, to as u64);
            let seen = self
                .submission
                .positions(to)
                .iter()
                .map(|&it| it + sign() * self.submission.recording.positions.rounding(it));
            self.companions[trial as usize] = self.corrected(&result, seen, span);
        }
        for (now, earlier) in spread[0].iter_mut().zip(&mut self.remembered) {
            *now = now.max(*earlier);
            *earlier = MEMORY * now.min(DVec3::splat(crate::scene::check::LARGEST));
        }
        let mut trials = deviations.len() as u64..MOST_TRIALS;
        let miss = loop {
            let miss = self.miss(to, &expected, &spread, &hops);
            let Some(trial) = trials.next().filter(|_| miss.ratio() > 1.0 && miss.expected.is_finite()) else {
                break miss;
            };
            let like = deviations.get(trial as usize % deviations.len().max(1)).unwrap_or(&self.state.velocities);
            self.try_again(trial, jolted(trial, like), &expected, span, &mut spread);
        };
        self.arrive(to, &expected);
        miss
    }

    /// A particle that lies on a sticky sphere may fall freely for a few steps between stops, and the last digits decide
    /// which. Its neighbours may feel it a step before it is stopped, or after. This is how far that can take each particle
    /// from the expected run, and how much faster.
    fn hops(&self, to: usize) -> Vec<[f64; 2]> {
        let assignment = self.submission.assignment;
        if !self.free || !assignment.has_sticky_spheres() {
            return Vec::new();
        }
        let (span, points, end) = (self.span(to), &assignment.reference.points, self.submission.positions(to));
        let (duration, steps) = (self.replay.duration(span), self.replay.steps(span) as f64);
        let touches = |particle: &usize| (self.moment..=to).any(|moment| self.submission.touches(*particle, moment));
        let (interval, mut speeds) = (duration / (to - self.moment) as f64, vec![0.0; points.len()]);
        let touching = Vec::from_iter((0..points.len()).filter(touches));
        touching.iter().for_each(|&it| speeds[it] = HOP * self.replay.acceleration(it) * interval);
        for link in &assignment.links {
            for [own, other] in [link.ends, [link.ends[1], link.ends[0]]] {
                if touching.binary_search(&other).is_ok() && !points[own].fixed {
                    // One that stays where it is may yet have been moved, and put back.
                    let least = self.replay.acceleration(other) * (duration / steps).powi(2);
                    let step = (end[other].distance(self.state.positions[other]) / steps).max(least);
                    speeds[own] += link.law.stiffness / points[own].mass * step * interval;
                }
            }
        }
        speeds.into_iter().map(|speed| [speed * duration / 2.0, speed]).collect()
    }

    fn span(&self, to: usize) -> [f64; 2] {
        [self.moment, to].map(|moment| self.submission.steps[moment])
    }

    fn arrive(&mut self, to: usize, expected: &Motion) {
        let (positions, reference) = (self.submission.positions(to), &self.submission.assignment.reference);
        let carried = || self.corrected(expected, positions.iter().copied(), self.span(to));
        self.state.velocities = self.submission.velocities(to).map_or_else(carried, <[_]>::to_vec);
        for (particle, point) in reference.points.iter().enumerate() {
            if point.fixed {
                self.state.velocities[particle] = DVec3::ZERO;
            } else {
                self.state.positions[particle] = positions[particle];
            }
        }
        self.state.forces.clone_from(&expected.forces);
        self.moment = to;
    }

    /// A run's velocities, mended by how far it ended from the positions that were `seen`.
    fn corrected(&self, result: &Motion, seen: impl Iterator<Item = DVec3>, span: [f64; 2]) -> Vec<DVec3> {
        let duration = self.replay.duration(span);
        let gain =
            if self.submission.assignment.ringing * duration < LONGEST_TELLING_ANGLE { 1.0 } else { CAUTIOUS_GAIN };
        let all =
            seen.zip(result.positions.iter().zip(&result.velocities)).zip(&self.submission.assignment.reference.points);
        all.map(
            |((seen, (&position, &velocity)), point)| {
                if point.fixed { velocity } else { velocity + (seen - position) * (gain / duration) }
            },
        )
        .collect()
    }

    /// Runs the interval as another right program might, and widens the spread by how far that ends from `expected`.
    fn try_again(
        &mut self,
        trial: u64,
        velocities: Vec<DVec3>,
        expected: &Motion,
        span: [f64; 2],
        spread: &mut [Vec<DVec3>; 2],
    ) -> Motion {
        let (recording, points) = (self.submission.recording, &self.submission.assignment.reference.points);
        let mut from =
            Motion { positions: self.state.positions.clone(), velocities, forces: self.state.forces.clone() };
        let blur = |values: &mut [DVec3], series: &Series, mut sign: Box<dyn FnMut() -> DVec3>| {
            for (value, point) in values.iter_mut().zip(points) {
                *value += sign() * if point.fixed { DVec3::ZERO } else { series.rounding(*value) };
            }
        };
        if self.moment > 0 || self.submission.own_rest {
            blur(&mut from.positions, &recording.positions, Box::new(signs(trial, self.moment as u64)));
        }
        if let Some(series) = recording.velocities.as_ref().filter(|_| self.moment > 0) {
            blur(&mut from.velocities, series, Box::new(signs(trial, (self.moment as u64) << 24)));
        }
        let result =
            self.replay.run(&from, span, Some(&mut Variation::new(trial, self.moment, self.differences, self.free)));
        let sides = [(&result.positions, &expected.positions), (&result.velocities, &expected.velocities)];
        for (spread, (own, expected)) in spread.iter_mut().zip(sides) {
            let apart = Vec::from_iter(
                own.iter()
                    .zip(expected)
                    .map(|(own, its)| if own.is_finite() { (own - its).abs() } else { DVec3::INFINITY }),
            );
            spread.iter_mut().zip(&apart).for_each(|(widest, own)| *widest = widest.max(*own));
            // A few runs say little of one particle, and more of it with its neighbours.
            for [a, b] in self.submission.assignment.links.iter().map(|link| link.ends) {
                [[a, b], [b, a]]
                    .into_iter()
                    .filter(|[own, _]| !points[*own].fixed)
                    .for_each(|[own, other]| spread[own] = spread[own].max(apart[other]));
            }
        }
        result
    }

    /// The widest spread in position, in m, if the companions are adrift; else 0.
    fn drift(&self, to: usize, spread: &[DVec3]) -> f64 {
        let largest = |all: &[DVec3]| all.iter().map(|it| it.abs().max_element()).fold(0.0, f64::max);
        let (widest, size) = (largest(spread), largest(self.submission.positions(to)));
        let rounding = self.submission.recording.positions.digits.rounding(size) + SINGLE * size;
        // Where the rules leave choices, the spread is of those.
        let is_carried = !self.companions.is_empty() && !self.submission.assignment.has_latitude();
        let link = self.submission.assignment.reaches.iter().copied().fold(0.0, f64::max);
        if is_carried && widest > (ADRIFT * rounding).max(ADRIFT_SHARE * link) { widest } else { 0.0 }
    }

    fn miss(&self, to: usize, expected: &Motion, spread: &[Vec<DVec3>; 2], hops: &[[f64; 2]]) -> Miss {
        let Submission { recording, assignment, .. } = self.submission;
        let drift = ADRIFT_ALLOWANCE * self.drift(to, &spread[0]);
        let of = |particle: usize, in_velocity: bool| {
            let (series, got, expected, before, reach) = match in_velocity {
                true => (
                    recording.velocities.as_ref()?,
                    self.submission.velocities(to)?,
                    &expected.velocities,
                    &self.state.velocities,
                    0.0,
                ),
                false => (
                    &recording.positions,
                    self.submission.positions(to),
                    &expected.positions,
                    &self.state.positions,
                    assignment.reaches[particle],
                ),
            };
            let (got, expected) = (got[particle], expected[particle]);
            let single = self.constants * (expected - before[particle]).abs() + 2.0 * SINGLE * (expected.abs() + reach);
            let allowed = DIGITS_ALLOWANCE * series.rounding(got)
                + single
                + ALLOWANCE * spread[usize::from(in_velocity)][particle]
                + hops.get(particle).map_or(0.0, |hop| hop[usize::from(in_velocity)])
                + drift;
            Some(Miss { moment: to, particle, in_velocity, expected, got, allowed })
        };
        let zero = DVec3::ZERO;
        let mut worst =
            (-1.0, Miss { moment: to, particle: 0, in_velocity: false, expected: zero, got: zero, allowed: zero });
        for miss in
            (0..expected.positions.len()).flat_map(|particle| [of(particle, false), of(particle, true)]).flatten()
        {
            let ratio = miss.ratio();
            if ratio > 1.0 {
                return miss;
            } else if ratio > worst.0 {
                worst = (ratio, miss);
            }
        }
        worst.1
    }
}
