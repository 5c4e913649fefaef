//! Gathers the restarts of a run into the rows of a report.

use super::comparison::Comparison;
use super::whole_frame::Totals;
use super::{Check, Divergence, Fault};

/// A verdict that leaves out more than this share of its comparisons is no verdict.
const MOST_EXCUSED: f64 = 0.1;

/// A fault that just meets its limit may pass, if the backend's rounding goes the other way or a closer look finds a
/// wider allowance. So a report claims to catch only one that is this many times as large.
const SURE: f64 = 2.0;

pub struct Tally {
    /// Of position and velocity; and of momentum and energy.
    particles: [Check; 2],
    totals: [Check; 2],
    /// The smallest faults that any restart would have caught: in each particle, and in gravity.
    particle_sharpness: Vec<[f32; 2]>,
    gravity_sharpness: [f64; 2],
    windows: u64,
    excused: f64,
    pub restarts: u64,
    pub whole_frames: u64,
    pub divergence: Option<Divergence>,
}

impl Tally {
    pub fn new(particles: usize, tolerance: f64) -> Self {
        let checks = |names: [&'static str; 2]| names.map(|name| Check::new(name, tolerance));
        Self {
            particles: checks(["change in position, relative", "change in velocity, relative"]),
            totals: checks(["momentum after a frame, relative", "energy lost or gained in a frame, relative"]),
            particle_sharpness: vec![[f32::INFINITY; 2]; particles],
            gravity_sharpness: [f64::INFINITY; 2],
            windows: 0,
            excused: 0.0,
            restarts: 0,
            whole_frames: 0,
            divergence: None,
        }
    }

    pub fn add_windows(&mut self, windows: Vec<Comparison>, time: f64) {
        self.restarts += 1;
        for found in windows {
            for (check, worst) in self.particles.iter_mut().zip(found.worst) {
                check.record(worst.error, time, Some(worst.particle));
            }
            let pairs = self.particle_sharpness.as_flattened_mut().iter_mut().zip(found.sharpness.as_flattened());
            pairs.for_each(|(best, &own)| *best = best.min(own));
            (self.windows, self.excused) = (self.windows + 1, self.excused + found.excused);
            self.divergence = self.divergence.take().or(found.divergence);
        }
    }

    pub fn add_frame(&mut self, found: Totals, time: f64) {
        self.whole_frames += 1;
        self.totals.iter_mut().zip(found.errors).for_each(|(check, error)| check.record(error, time, None));
        self.gravity_sharpness.iter_mut().zip(found.sharpness).for_each(|(best, own)| *best = best.min(own));
    }

    pub fn has_failed(&self) -> bool {
        !self.particles.iter().chain(&self.totals).all(Check::passed)
    }

    pub fn checks(mut self, end: f64) -> impl Iterator<Item = Check> {
        for quantity in 0..2 {
            // What never moves has no change of which a share could be wrong.
            let mut all =
                Vec::from_iter(self.particle_sharpness.iter().map(|it| it[quantity]).filter(|it| it.is_finite()));
            all.sort_by(f32::total_cmp);
            self.particles[quantity].smallest_fault =
                Some(all.get(all.len() / 2).map_or(Fault::Unseen, |&it| Fault::InAParticle(SURE * f64::from(it))));
            let share = SURE * self.gravity_sharpness[quantity];
            self.totals[quantity].smallest_fault =
                Some(if share <= 1.0 { Fault::InGravity(share) } else { Fault::Unseen });
        }
        let mut left_out = Check::new("left out as too close to call, share", MOST_EXCUSED);
        left_out.record(self.excused / self.windows.max(1) as f64, end, None);
        self.particles.into_iter().chain(self.totals).chain([left_out])
    }
}
