//! How far a file is from what was expected of it.

use glam::DVec3;

/// One particle at the end of an interval.
#[derive(Clone, Copy, Debug)]
pub struct Miss {
    pub moment: usize,
    pub particle: usize,
    pub in_velocity: bool,
    pub expected: DVec3,
    pub got: DVec3,
    pub allowed: DVec3,
}

impl Miss {
    /// Over what is allowed, along the worst axis.
    pub fn ratio(&self) -> f64 {
        let ratios = (self.got - self.expected).abs() / self.allowed.max(DVec3::splat(f64::MIN_POSITIVE));
        if self.expected.is_finite() { ratios.max_element() } else { f64::INFINITY }
    }
}
