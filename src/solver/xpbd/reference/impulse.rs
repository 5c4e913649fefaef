//! Coulomb's law over all the corrections of one contact in a substep.

use glam::DVec3;

use crate::physics::reference::friction::coulomb;

/// What a contact has done so far, as changes in its two sides' relative motion.
#[derive(Clone, Copy, Default)]
pub struct Impulse {
    pub push: f64,
    pub friction: DVec3,
}

impl Impulse {
    /// The most friction there may be once it has pushed by `depth` more.
    pub fn limit(&self, coefficient: f64, depth: f64) -> f64 {
        coefficient * (self.push + depth)
    }

    /// Pushes by `depth` more, and stops what it can of a relative motion. Returns the change in that motion.
    pub fn accumulate(&mut self, normal: DVec3, depth: f64, motion: DVec3, limit: f64) -> DVec3 {
        let before = self.friction.reject_from_normalized(normal);
        self.push += depth;
        self.friction = coulomb(before - motion, normal, limit);
        normal * depth + (self.friction - before)
    }
}
