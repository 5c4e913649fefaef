//! Tells a blow-up from fast motion long before it overflows.

use crate::scene::{Integrator, Scene, check};

/// How far past the exact bound a coarse but stable run may stray.
const MARGIN: f64 = 10.0;
/// The same for the methods that gain energy by their nature, which a course wants to watch.
const GAINING_MARGIN: f64 = 1e3;
/// The same once the scene has been changed in mid-run, which can add any amount of energy.
const CHANGED_MARGIN: f64 = 1e6;
/// A particle is allowed the energy of a fall to this share of its first distance from an attractor.
const DEEPEST_FALL: f64 = 1e-3;
/// In m/s. Keeps rounding in a scene at rest from counting as a blow-up.
const FLOOR: f64 = 0.1;
/// In m/s. Its square still fits in an f32.
const CEILING: f64 = 1e18;

/// The speed that the lightest particle would have if it took all the energy that the scene can have gained.
///
/// Gravity's power is at most |g|·√M·√(2E), so √(2E) grows by at most |g|·√M in a second.
#[derive(Clone, Copy, Debug)]
pub struct SpeedLimit {
    at_start: f64,
    growth: f64,
    margin: f64,
}

impl SpeedLimit {
    pub(crate) fn new(scene: &Scene, integrator: Integrator) -> Self {
        let (mut lightest, mut mass, mut twice_energy) = (f64::INFINITY, 0.0, 0.0);
        for point in scene.point_masses().filter(|point| !point.fixed) {
            lightest = lightest.min(point.mass);
            mass += point.mass;
            twice_energy += point.mass * point.velocity.length_squared();
            for attractor in &scene.attractors {
                let deepest = attractor.softening.max(DEEPEST_FALL * attractor.distance(point.position));
                twice_energy += 2.0 * point.mass * attractor.strength.abs() / deepest.max(check::SMALLEST);
            }
        }
        for spring in &scene.springs {
            let [a, b] = spring.ends.map(|end| scene.start_of(end));
            twice_energy += spring.stiffness * (a.distance(b) - spring.law().rest_length).powi(2);
        }
        let driving: f64 = scene.drives().map(|(_, drive)| drive.force.length()).sum();
        Self {
            at_start: (twice_energy / lightest).sqrt(),
            growth: scene.gravity.length() * (mass / lightest).sqrt() + driving / lightest,
            margin: match integrator {
                // They are stable, and paths, winches, wind and bending give energy that is not counted here.
                Integrator::Implicit | Integrator::Xpbd => CHANGED_MARGIN,
                _ if scene.corrects_steps() => CHANGED_MARGIN,
                _ if integrator.gains_energy() => GAINING_MARGIN,
                _ => MARGIN,
            },
        }
    }

    /// The limit once a program has changed the run.
    pub fn loosened(self) -> Self {
        Self { margin: CHANGED_MARGIN, ..self }
    }

    /// In m/s, at a time in s.
    pub fn at(self, time: f64) -> f64 {
        (self.margin * (self.at_start + self.growth * time).max(FLOOR)).min(CEILING)
    }
}
