//! Tells a blow-up from fast motion long before it overflows.

use crate::scene::Scene;

/// How far past the exact bound a coarse but stable run may stray.
const MARGIN: f64 = 10.0;
/// In m/s. Keeps rounding in a scene at rest from counting as a blow-up.
const FLOOR: f64 = 1.0;
/// In m/s. Its square still fits in an f32.
const CEILING: f64 = 1e18;

/// The speed that the lightest particle would have if it took all the energy that the scene can have gained.
///
/// Gravity's power is at most |g|·√M·√(2E), so √(2E) grows by at most |g|·√M in a second.
#[derive(Clone, Copy, Debug)]
pub struct SpeedLimit {
    at_start: f64,
    growth: f64,
}

impl SpeedLimit {
    pub(super) fn new(scene: &Scene) -> Self {
        let (mut lightest, mut mass, mut twice_energy) = (f64::INFINITY, 0.0, 0.0);
        for body in scene.bodies().filter(|body| !body.fixed) {
            lightest = lightest.min(body.mass);
            mass += body.mass;
            twice_energy += body.mass * body.velocity.length_squared();
        }
        Self { at_start: (twice_energy / lightest).sqrt(), growth: scene.gravity.length() * (mass / lightest).sqrt() }
    }

    /// In m/s, at a time in s.
    pub fn at(self, time: f64) -> f64 {
        (MARGIN * (self.at_start + self.growth * time)).clamp(FLOOR, CEILING)
    }
}
