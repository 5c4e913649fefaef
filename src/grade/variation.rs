//! The ways in which two right programs differ: in rounding, and where a course's rule leaves them a choice.

use glam::DVec3;

use super::contact::Stop;
use crate::scatter::scatter;
use crate::scene::Link;
use crate::solver::explicit::reference::{Point, Reference, step_rules};
use crate::solver::explicit::stage::Stage;

/// The most by which rounding to f32 changes a value, as a share.
pub const SINGLE: f64 = f32::EPSILON as f64 / 2.0;
/// A course's hash looks for close particles only within a cell, of about this many times their distance.
const CELL: f64 = 3.2;
const SWELLING: f64 = 2.0;

/// One of endless right programs, for one interval.
pub struct Variation {
    trial: u64,
    seed: u64,
    steps: u64,
    /// If its velocity may be a difference of two f32 positions, the share of that rounding which is allowed for; else 0.
    differences: f64,
    /// Whether it makes its own choices.
    free: bool,
    limited: Vec<Link>,
}

/// A sign for each axis of each particle. Rounding can go the same way for all of them, as in a sheet that falls flat.
pub fn signs(trial: u64, moment: u64) -> impl FnMut() -> DVec3 {
    let mut random = scatter(moment.wrapping_mul(0x9e37_79b9).wrapping_add(trial));
    let shared = trial.is_multiple_of(3).then(&mut random);
    move || shared.unwrap_or_else(&mut random).signum()
}

impl Variation {
    pub fn new(trial: u64, moment: usize, differences: f64, free: bool) -> Self {
        Self { trial, seed: !(moment as u64), steps: 0, differences, free, limited: Vec::new() }
    }

    /// Rounds as f32 might in a step of `h` s: the same way each time, or anew.
    pub fn round(&mut self, points: &mut [Point], reaches: &[f64], h: f64) {
        self.steps += u64::from(self.trial % 3 == 2);
        let mut sign = signs(self.trial, self.seed.wrapping_sub(self.steps << 32));
        for (point, reach) in points.iter_mut().zip(reaches).filter(|(point, _)| !point.fixed) {
            let error = SINGLE * sign();
            let lost = self.differences * point.position.abs() / h;
            point.velocity += error * (point.velocity.abs() + lost);
            point.position += error * (point.position.abs() + reach);
        }
    }

    /// Returns whether it has run this stage in a way of its own.
    pub fn run(&mut self, stage: Stage, reference: &mut Reference) -> bool {
        let Reference { points, limited, longest, course_colliders, .. } = reference;
        let moving = points.iter_mut().filter(|point| !point.fixed);
        match stage {
            _ if !self.free => return false,
            Stage::Limit => step_rules::limit(points, self.order(limited), *longest),
            Stage::Repel { distance, share } if self.trial % 4 != 3 => {
                let shift = scatter(self.seed ^ self.trial)();
                let cell = |place: DVec3| (place / (CELL * distance) + shift).floor();
                step_rules::repel(points, distance, share, |a, b| cell(a) == cell(b));
            }
            // A plane that acts only once it has been crossed.
            Stage::Bump if self.trial.is_multiple_of(2) => moving.for_each(|point| {
                for (collider, kept) in &*course_colliders {
                    let [before, after] =
                        [point.position, point.end()].map(|it| collider.surface()(it - collider.center).0);
                    if !collider.is_plane() || point.radius > 0.0 || before * after <= 0.0 {
                        step_rules::bump(point, collider, *kept);
                    }
                }
            }),
            _ => return false,
        }
        true
    }

    /// Its way to stop a particle dead: every third trial keeps the theory's `own`.
    pub fn stop(&self, own: Stop) -> Stop {
        let turn = (self.trial % 3).checked_sub(1).filter(|_| self.free);
        turn.and_then(|turn| Stop::USUAL.into_iter().rev().filter(|&it| it != own).nth(turn as usize)).unwrap_or(own)
    }

    /// Rounding can tip whether a step meets a sphere. So its spheres are larger by this many roundings, or smaller.
    pub fn swelling(&self) -> f64 {
        let size = if self.trial < 6 { 1.0 } else { 2.0 * scatter(self.seed ^ self.trial)().x.abs() };
        SWELLING * size * if self.trial % 6 < 3 { 1.0 } else { -1.0 }
    }

    /// Its order of the springs under a stretch limit.
    pub fn order<'a>(&'a mut self, springs: &'a [Link]) -> &'a [Link] {
        if self.free && self.limited.is_empty() {
            self.limited = self.reordered(springs);
        }
        if self.free { &self.limited } else { springs }
    }

    /// Particle by particle, forward or back; or kind by kind; or at random.
    fn reordered(&self, springs: &[Link]) -> Vec<Link> {
        let (mut springs, mut random) = (springs.to_vec(), scatter(self.seed ^ self.trial));
        springs.sort_by_cached_key(|&Link { ends: [a, b], .. }| {
            let (first, last) = (a.min(b) as i64, a.max(b) as i64);
            match self.trial % 5 {
                0 => (last, last - first),
                1 => (last - first, last),
                2 => (first, last),
                3 => (-last, first),
                _ => ((random().x * 1e9) as i64, 0),
            }
        });
        springs
    }
}
