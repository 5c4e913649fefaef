//! A cart on a polyline with the tangent **t**. The part of a motion **v** that is square to the track is the normal
//! impulse over the mass, and friction takes up to μ times that from the rest:
//!
//! ```text
//! v′ = t sign(v·t) max(0, |v·t| − μ |v − (v·t) t|)
//! ```
//!
//! A cart turns at corners alone, so on a piece it is given the centrifugal acceleration −v²**κ** of the curve that the
//! piece stands for. The track takes that up, and friction with it.

use glam::DVec3;

use crate::scene::Piece;

impl Piece {
    pub fn guided(&self, motion: DVec3) -> DVec3 {
        let along = motion.dot(self.tangent());
        let limit = self.friction * (motion - along * self.tangent()).length();
        self.tangent() * along.signum() * (along.abs() - limit).max(0.0)
    }

    pub fn centrifugal(&self, velocity: DVec3) -> DVec3 {
        -self.curvature * velocity.dot(self.tangent()).powi(2)
    }

    pub fn heading(&self, forward: bool) -> DVec3 {
        if forward { self.tangent() } else { -self.tangent() }
    }

    /// The next piece. A cart stops instead at an end, and at the bottom of a valley that it is too slow to leave for
    /// even one substep of `h` s.
    pub fn onward(&self, pieces: &[Self], forward: bool, speed: f64, acceleration: DVec3, h: f64) -> Option<u32> {
        self.neighbours[usize::from(forward)].filter(|&next| {
            let [before, after] = [self, &pieces[next as usize]].map(|it| acceleration.dot(it.heading(forward)));
            !(before >= 0.0 && after < 0.0 && speed <= h * (before - after))
        })
    }
}
