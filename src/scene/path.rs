//! Kinematic motion: keyframes joined by straight lines.

use std::ops::{Add, Mul, Sub};

use glam::DVec3;

use super::check::{self, Checked};
use crate::error::Invalid;

/// Where a pin or a collider goes, as offsets from where it starts.
///
/// It sets out at time 0, moves at a steady speed from each keyframe to the next, and stays at the last.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Path(pub(crate) Keyframes<DVec3>);

impl Path {
    /// A path that goes nowhere yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a keyframe: a time in s, later than the last, and the offset then, in m.
    pub fn at(mut self, time: f64, offset: impl Into<DVec3>) -> Self {
        self.0.0.push((time, offset.into()));
        self
    }

    pub(crate) fn offset(&self, time: f64) -> DVec3 {
        self.0.at(time, DVec3::ZERO)
    }

    /// The corners of the box around all of its offsets.
    pub(crate) fn bounds(&self) -> [DVec3; 2] {
        super::bounds(self.0.0.iter().map(|&(_, offset)| offset).chain([DVec3::ZERO]))
    }

    /// In m/s.
    pub(crate) fn top_speed(&self) -> f64 {
        self.0.rates(DVec3::ZERO).map(DVec3::length).fold(0.0, f64::max)
    }

    pub(super) fn validate(&self, key: &str) -> Checked {
        self.0.validate(key, |offset| check::vector("", offset, "m"))?;
        if self.offset(0.0) == DVec3::ZERO {
            return Ok(());
        }
        let hint = "keyframes are offsets from the starting place, so the one at time 0 is [0, 0, 0, 0]";
        Err(Invalid::new(format!("{key}.0"), "would jump at time 0").hint(hint))
    }
}

/// Times in s, each with a value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keyframes<T>(pub Vec<(f64, T)>);

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>> Keyframes<T> {
    /// `start` is the value at time 0, unless a keyframe gives one.
    pub fn at(&self, time: f64, start: T) -> T {
        let passed = self.0.partition_point(|&(then, _)| then <= time);
        let (then, before) = passed.checked_sub(1).map_or((0.0, start), |last| self.0[last]);
        self.0.get(passed).map_or(before, |&(next, after)| before + (after - before) * ((time - then) / (next - then)))
    }

    pub fn times(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|&(time, _)| time)
    }

    /// The change in a second on the way to each keyframe.
    pub fn rates(&self, start: T) -> impl Iterator<Item = T> {
        let legs = std::iter::once((0.0, start)).chain(self.0.iter().copied()).zip(&self.0);
        legs.filter(|(from, to)| to.0 > from.0).map(|(from, to)| (to.1 - from.1) * (1.0 / (to.0 - from.0)))
    }

    /// The same for the last keyframe of a redirection.
    pub fn last_rate(&self) -> T {
        let (from, to) = (self.0[self.0.len() - 2], self.0[self.0.len() - 1]);
        (to.1 - from.1) * (1.0 / (to.0 - from.0))
    }

    /// Drops the keyframes, and goes from the present value to another over a span of time.
    pub fn redirect(&mut self, start: T, [now, then]: [f64; 2], goal: T) {
        self.0 = vec![(now, self.at(now, start)), (then, goal)];
    }

    pub(super) fn validate(&self, key: &str, value: impl Fn(T) -> Checked) -> Checked {
        check::each(key, &self.0, |&(time, it)| check::not_negative("", time, "s").and_then(|()| value(it)))?;
        match self.0.windows(2).position(|pair| pair[1].0 <= pair[0].0) {
            Some(index) => Err(Invalid::new(format!("{key}.{}", index + 1), "is no later than the keyframe before it")
                .hint("each keyframe starts with its time in s, and the times must rise")),
            None => Ok(()),
        }
    }
}
