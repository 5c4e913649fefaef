//! A program's force. Its grab is a damped spring to a point **a** that moves at **u**, and is no stronger than *S*:
//!
//! ```text
//! F = F₀ + limit(k (a + u t − x) + c (u − v), S)
//! ```

use glam::DVec3;

use crate::model::controls::{Force, Grab};

impl Force {
    /// So long after the frame's start.
    pub fn on(&self, position: DVec3, velocity: DVec3, elapsed: f64) -> DVec3 {
        self.steady + self.grab.pull(position, velocity, elapsed).clamp_length_max(self.grab.strength)
    }
}

impl Grab {
    fn pull(&self, position: DVec3, velocity: DVec3, elapsed: f64) -> DVec3 {
        self.stiffness * (self.anchor + self.velocity * elapsed - position) + self.damping * (self.velocity - velocity)
    }

    /// As one spring on a particle's step, where the velocity is `rate × (step − still)`: the step at which it is
    /// slack, and its stiffness. It pulls no harder than it may at the `guess`.
    pub fn as_spring(&self, [position, still, guess]: [DVec3; 3], rate: f64, elapsed: f64) -> (DVec3, f64) {
        let stiffness = (self.stiffness + self.damping * rate).max(f64::MIN_POSITIVE);
        let slack = self.pull(position, -rate * still, elapsed) / stiffness;
        (slack, stiffness.min(self.strength / slack.distance(guess).max(1e-30)))
    }
}
