//! Substeps follow the measured stretch. A substep leaves a thread stretched by its tension × *h*² over its particles'
//! mass, so a frame that ends with too much is stepped again with shorter ones.
//!
//! Shorter substeps make threads stiffer. What they were already stretched by would then spring back with more energy
//! than it took, so it becomes part of their give, from which they recover slowly.

use super::tuning::{AIM, CALM, CALM_FRAMES, GIVE_TIME, MOST_LEVEL, SEWING, TRIAL};
use crate::model::divergence::Cause;
use crate::model::stride::Stride;
use crate::solver::interface::{OnHost, Order};
use crate::state::{Pace, State};

/// In a frame, from those at level zero.
pub fn substeps(least: u32, level: u32) -> u32 {
    (f64::from(least) * f64::from(1 << level).sqrt()).ceil() as u32
}

/// The length of a substep, when a frame has the second number of them in place of the first.
pub fn shortened(h: f64, [least, now]: [u32; 2]) -> f64 {
    if now == least { h } else { h * f64::from(least) / f64::from(now) }
}

/// A whole frame at a level.
pub fn refined(frame: Stride, level: u32) -> Stride {
    let now = substeps(frame.substeps, level);
    Stride { substeps: now, h: shortened(frame.h, [frame.substeps, now]), ..frame }
}

/// The level that a frame's demand asks for, which is its strain over the limit. If it is higher, the frame is stepped
/// again. The twin of `next_level` in `shaders/xpbd/pace.wgsl`.
fn next_level(pace: Pace, mut demand: f64, frame: u64) -> u32 {
    let mut next = pace.level;
    let (is_over, may_lower) = (demand > 1.0, (frame + 1).is_multiple_of(CALM_FRAMES.into()));
    while is_over && demand > AIM && next < MOST_LEVEL {
        (next, demand) = (next + 1, demand / 2.0);
    }
    while !is_over
        && may_lower
        && next > 0
        && (2.0 * demand < CALM || next == pace.level && demand < TRIAL && pace.may_try())
    {
        (next, demand) = (next - 1, demand * 2.0);
    }
    next
}

/// The share of their stretch that threads take into their give, when the level goes from one to another.
pub fn taken_up(from: u32, to: u32) -> f64 {
    1.0 - f64::from(1 << to.saturating_sub(from)).recip()
}

/// The share of its give that a thread recovers in a substep.
pub fn relaxation(h: f64) -> f64 {
    h / (GIVE_TIME + h)
}

/// The share of its length that a seam has left at a time in s. It starts and ends at rest.
pub fn seam_share(time: f64) -> f64 {
    let share = (time / SEWING).min(1.0);
    (1.0 - share).powi(3) * (1.0 + 3.0 * share)
}

impl Pace {
    pub(crate) fn has_run_out(self) -> bool {
        self.highest == MOST_LEVEL
    }

    pub(crate) fn at(self, level: u32) -> Self {
        Self {
            level,
            highest: self.highest.max(level),
            lowered: if level < self.level { level + 1 } else { self.lowered },
        }
    }

    /// Not if it has just had to come back up.
    pub(super) fn may_try(self) -> bool {
        self.lowered == 0 || !(self.lowered..=self.lowered + 1).contains(&self.level)
    }

    pub(crate) fn store(self, state: &mut State) {
        state.memory.paces.extend((self.highest > 0).then_some((0, self)));
    }
}

/// A solver on the host whose substeps may follow the stretch.
pub trait Paced: OnHost {
    /// What it keeps of the start of a frame, in case that must be stepped again.
    type Start;

    /// `None` if they do not.
    fn pace(&self) -> Option<Pace>;

    /// It goes on from its present state, with threads that are no tighter than they were.
    fn set_level(&mut self, level: u32);

    /// `now` is an empty state with the present frame and time.
    fn start(&self, now: State) -> Self::Start;

    fn go_back(&mut self, start: &Self::Start);

    /// Takes the substeps as they are ordered. If they end a frame, it returns that frame's demand.
    fn step(&mut self, order: &Order) -> f64;

    fn advance_paced(&mut self, order: &Order) {
        let Some(mut pace) = self.pace().filter(|_| order.stride.ends_frame && self.divergence().is_none()) else {
            self.step(order);
            return;
        };
        let start = self.start(State::empty(order.stride.frame, order.stride.time, 0).exact());
        loop {
            let level = pace.level;
            let demand = self.step(&Order { stride: refined(order.stride, level), ..*order });
            let next = next_level(pace, demand, order.stride.frame);
            let is_cured = self.divergence().is_none_or(|it| it.cause == Cause::StretchedCloth && next > level);
            if next == level || !is_cured {
                return;
            }
            if next < level {
                return self.set_level(next);
            }
            self.go_back(&start);
            self.set_level(next);
            pace = pace.at(next);
        }
    }
}
