//! The ways in which two right programs differ: in rounding, and where a course's rule leaves them a choice.

use glam::DVec3;

use crate::scatter::scatter;
use crate::scene::Link;
use crate::solver::explicit::reference::{Point, Reference, step_rules};
use crate::solver::explicit::stage::Stage;

/// The most by which rounding to f32 changes a value, as a share.
pub const SINGLE: f64 = f32::EPSILON as f64 / 2.0;
/// A course's hash looks for close particles only within a cell, of about this many times their distance.
const CELL: f64 = 3.2;

/// One of endless right programs, for one interval.
pub struct Variation {
    trial: u64,
    seed: u64,
    steps: u64,
    /// Whether its velocity may be a difference of two f32 positions.
    differences: bool,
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
    pub fn new(trial: u64, moment: usize, differences: bool, free: bool) -> Self {
        Self { trial, seed: !(moment as u64), steps: 0, differences, free, limited: Vec::new() }
    }

    /// Rounds as f32 might in a step of `h` s: the same way each time, or anew.
    pub fn round(&mut self, points: &mut [Point], reaches: &[f64], h: f64) {
        self.steps += u64::from(self.trial % 3 == 2);
        let mut sign = signs(self.trial, self.seed.wrapping_sub(self.steps << 32));
        for (point, reach) in points.iter_mut().zip(reaches).filter(|(point, _)| !point.fixed) {
            let error = SINGLE * sign();
            let lost = if self.differences { point.position.abs() / h } else { DVec3::ZERO };
            point.velocity += error * (point.velocity.abs() + lost);
            point.position += error * (point.position.abs() + reach);
        }
    }

    /// Returns whether it has run this stage in a way of its own.
    pub fn run(&mut self, stage: Stage, reference: &mut Reference) -> bool {
        let Reference { points, limited, longest, course_colliders, colliders, .. } = reference;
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
            // A particle that is found inside a sphere is put on its surface, or back where it was.
            Stage::Contact if self.trial % 3 != 2 => moving.for_each(|point| {
                for sphere in &*colliders {
                    if point.end().distance(sphere.center) < sphere.radius + point.radius {
                        step_rules::bump(point, sphere, (self.trial % 3) as f64);
                        (point.velocity, point.stopped) = (DVec3::ZERO, true);
                    }
                }
                point.position += std::mem::take(&mut point.step);
            }),
            _ => return false,
        }
        true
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
