//! A program's forces and edits.

use std::ops::Range;

use glam::Vec3;

use crate::physics::layout::{Edit, Force};

/// The forces on some rows in a row.
pub fn within(forces: &[Force], rows: Range<usize>) -> &[Force] {
    of_rows(forces, rows, |force| force.particle)
}

/// The same for anything that is in the order of its particles.
pub fn of_rows<T>(all: &[T], rows: Range<usize>, particle: impl Fn(&T) -> u32) -> &[T] {
    let [first, end] = [rows.start, rows.end].map(|row| all.partition_point(|it| (particle(it) as usize) < row));
    &all[first..end]
}

impl Force {
    /// So long after the frame's start, on a particle at `position + remainder`.
    pub fn on(&self, [position, remainder, velocity]: [Vec3; 3], elapsed: f32) -> Vec3 {
        let offset = (self.anchor - position) + (self.anchor_remainder - remainder) + self.velocity * elapsed;
        self.steady
            + (offset * self.stiffness + (self.velocity - velocity) * self.damping).clamp_length_max(self.strength)
    }

    /// The grab as one spring on a particle's step, where the velocity is `rate × (step − still)`: the step at which it
    /// is slack, and its stiffness. It pulls no harder than it may at the `guess`.
    pub fn as_spring(&self, [position, remainder, still, guess]: [Vec3; 4], rate: f32, elapsed: f32) -> (Vec3, f32) {
        let offset = (self.anchor - position) + (self.anchor_remainder - remainder) + self.velocity * elapsed;
        let stiffness = (self.stiffness + self.damping * rate).max(f32::MIN_POSITIVE);
        let slack = (offset * self.stiffness + (self.velocity + still * rate) * self.damping) / stiffness;
        (slack, stiffness.min(self.strength / slack.distance(guess).max(1e-30)))
    }
}

impl Edit {
    /// What it makes of a particle's position, remainder and velocity.
    pub fn applied(&self, [position, remainder, velocity]: [Vec3; 3]) -> [Vec3; 3] {
        let [position, remainder] =
            if self.moves != 0 { [self.place, self.place_remainder] } else { [position, remainder] };
        [position, remainder, self.velocity + if self.keeps_velocity != 0 { velocity } else { Vec3::ZERO }]
    }
}
