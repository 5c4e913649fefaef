//! Whether a theory holds all along a submission.

use glam::DVec3;

use super::follow::Follower;
use super::miss::Miss;
use super::submission::Submission;
use super::theory::{Dial, Theory};

/// A wrong force shows as the square of the time, and rounding does not. So the file is followed again in intervals
/// that are this many times as long, for as long as they have no more than so many substeps.
const WIDENING: usize = 4;
const MOST_SUBSTEPS: f64 = 256.0;
/// The same for the one interval from the start until just before anything is struck.
const MOST_CLEAR_SUBSTEPS: f64 = 4096.0;
/// A file must be precise enough to show a time step that is wrong by this share.
const LEAST_POWER: f64 = 0.05;
/// One that would not show gravity to be wrong by this share, as 9.8 is for 9.81, is coarse.
pub const FINE_POWER: f64 = 1e-3;

/// The first miss, and the moments in an interval when it was found.
#[derive(Clone, Copy, Debug)]
pub struct Fall {
    pub miss: Miss,
    pub stride: usize,
}

impl Submission<'_> {
    /// `free` allows the choices that the scene's rules leave open.
    pub fn misses(&self, theory: Theory, free: bool, stride: usize) -> impl Iterator<Item = Miss> {
        let mut follower = Follower::new(self, theory, free);
        (stride..self.steps.len()).step_by(stride).map(move |moment| follower.judge(moment))
    }

    /// Whether a file that keeps to a theory could have failed to. If nothing is to move, any file could.
    pub fn can_refute(&self, theory: Theory) -> bool {
        /// In m/s.
        const STILL: f64 = 1e-9;
        let next = Follower::new(self, theory, false).advance(1);
        let moves = next.velocities.iter().chain(&self.start.velocities).any(|velocity| velocity.length() > STILL);
        let hasty = theory.with(Dial::TimeStep, theory.factor(Dial::TimeStep) * (1.0 + LEAST_POWER) - 1.0);
        !moves || self.fall(hasty, true).is_some()
    }

    pub fn is_coarse(&self, theory: Theory) -> bool {
        self.assignment.scene.gravity != DVec3::ZERO
            && self.fall(theory.with(Dial::Gravity, FINE_POWER), true).is_none()
    }

    /// Where the file first leaves a theory, if it does.
    pub fn fall(&self, theory: Theory, free: bool) -> Option<Fall> {
        let is_short = |stride: &usize| self.steps.get(*stride).is_some_and(|&steps| steps <= MOST_SUBSTEPS);
        let wider = std::iter::successors(Some(WIDENING), |stride| Some(stride * WIDENING)).take_while(&is_short);
        // Over a long interval, the ways to stop a particle dead part too far to be told from a mistake.
        let (mut first, clear) = (None::<Fall>, if free { self.first_touch } else { usize::MAX });
        for stride in std::iter::once(1).chain(wider.clone()) {
            let before =
                (first.map_or(usize::MAX, |fall| fall.miss.moment).min(if stride > 1 { clear } else { usize::MAX })
                    - 1)
                    / stride;
            let found = self.misses(theory, free, stride).take(before).find(|miss| miss.ratio() > 1.0);
            first = found.map(|miss| Fall { miss, stride }).or(first);
        }
        // The start is known exactly, so a first interval shows the most; and these may end before anything is struck.
        let clear_ends = (2..self.first_touch).filter(|_| self.assignment.has_sticky_spheres());
        let last_clear = clear_ends.rev().find(|&it| self.steps[it] <= MOST_CLEAR_SUBSTEPS);
        for stride in wider.map(|stride| 2 * stride).filter(&is_short).chain(last_clear) {
            if stride < clear && first.is_none_or(|fall| stride < fall.miss.moment) {
                let found = self.misses(theory, free, stride).next().filter(|miss| miss.ratio() > 1.0);
                first = found.map(|miss| Fall { miss, stride }).or(first);
            }
        }
        first
    }

    /// The first miss within the interval of a fall.
    pub fn earliest(&self, theory: Theory, free: bool, Fall { miss, stride }: Fall) -> Miss {
        let (mut follower, opening) = (Follower::new(self, theory, free), miss.moment - stride);
        (stride..=opening).step_by(stride).filter(|_| stride > 1).for_each(|moment| _ = follower.judge(moment));
        (opening + 1..miss.moment)
            .map(|moment| follower.clone().judge(moment))
            .find(|it| it.ratio() > 1.0)
            .unwrap_or(miss)
    }
}
