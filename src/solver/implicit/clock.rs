//! Where a component is within a stride, and how its substeps follow their error. The twin of
//! `shaders/implicit/clock.wgsl`.
//!
//! A stride's own substeps are the longest. Each may be halved again and again, so time is a whole number of ticks, and
//! every backend has the same moments to choose from.

use std::cmp::Ordering;

use super::packed::layout::Clock;
use super::tuning::single::{FAR_TOO_LONG, LENGTHENING};
use super::tuning::{MOST_ATTEMPTS, PRESSED_HALVINGS, TICKS};
use crate::state::{History, MOST_HALVINGS, halvings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Take,
    Retry,
    /// No substep that is allowed is short enough.
    GiveUp,
}

impl Clock {
    /// Goes on from a history whose substeps are halvings of `h` s.
    pub fn after(history: &History, h: f64) -> Self {
        let [level, last_level] = [history.next, history.h].map(|own| halvings(h, own).unwrap_or(0));
        Self { level, last_level, ..Self::default() }
    }

    /// Gives the components of each island the shortest substep of any of them.
    pub fn align(clocks: &mut [Self], islands: &[Vec<usize>]) {
        for island in islands {
            let level = island.iter().map(|&component| clocks[component].level).max().unwrap_or(0);
            island.iter().for_each(|&component| clocks[component].level = level);
        }
    }

    /// Its last and its next substep, in a history that has nothing else.
    pub fn history(&self, h: f64) -> History {
        History { h: h / f64::from(1 << self.last_level), next: h * f64::from(self.share()), ..History::default() }
    }

    /// How many of the stride's own substeps are done.
    pub fn done(&self) -> u32 {
        self.tick / TICKS
    }

    /// The share of the next of those that is done.
    pub fn passed(&self) -> f32 {
        (self.tick % TICKS) as f32 / TICKS as f32
    }

    /// The share of it that this substep takes.
    pub fn share(&self) -> f32 {
        1.0 / (1 << self.level) as f32
    }

    /// This substep's length over that of the last.
    pub fn ratio(&self) -> f32 {
        (1 << self.last_level) as f32 * self.share()
    }

    /// The most that counts while ropes press on each other: one that asks for no more than `PRESSED_HALVINGS`.
    pub fn most_error_in_contact(&self) -> f32 {
        match self.level.cmp(&PRESSED_HALVINGS) {
            Ordering::Less => FAR_TOO_LONG / 2.0,
            Ordering::Equal => 0.5,
            Ordering::Greater => 0.0,
        }
    }

    /// Moves on, or chooses a shorter substep. `error` is over what is allowed, and grows as about the fourth power of
    /// the substep.
    pub fn judge(&mut self, error: f32) -> Verdict {
        self.attempts += 1;
        if (error > 1.0 && self.level == MOST_HALVINGS) || self.attempts > MOST_ATTEMPTS {
            *self = Self { tick: (self.done() + 1) * TICKS, serial: self.serial, ..Self::default() };
            return Verdict::GiveUp;
        }
        if error > 1.0 {
            let more = u32::from(error > FAR_TOO_LONG) + u32::from(error > FAR_TOO_LONG * FAR_TOO_LONG);
            self.level = (self.level + 1 + more).min(MOST_HALVINGS);
            return Verdict::Retry;
        }
        let ticks = TICKS >> self.level;
        (self.tick, self.last_level) = (self.tick + ticks, self.level);
        self.attempts *= u32::from(!self.tick.is_multiple_of(TICKS));
        let may_double = self.level > 0 && self.tick.is_multiple_of(2 * ticks);
        self.level -= u32::from(may_double && error < LENGTHENING);
        Verdict::Take
    }
}
