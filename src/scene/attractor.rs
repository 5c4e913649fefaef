//! Points that pull on every particle.

use glam::DVec3;

use super::check::{self, Checked};

/// A point that gives every particle an acceleration of strength/r² toward itself.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Attractor {
    pub(crate) position: DVec3,
    pub(crate) strength: f64,
    pub(crate) softening: f64,
}

impl Attractor {
    /// `position` is in m and `strength` in m³/s². A negative strength repels.
    pub fn at(position: impl Into<DVec3>, strength: f64) -> Self {
        Self { position: position.into(), strength, softening: 0.0 }
    }

    /// A distance s, in m, within which the pull fades out: it is strength·r/(r² + s²)^1.5. The default is 0.
    pub fn softening(self, softening: f64) -> Self {
        Self { softening, ..self }
    }

    /// The softened distance to a point.
    pub(crate) fn distance(&self, point: DVec3) -> f64 {
        self.position.distance(point).hypot(self.softening)
    }

    pub(super) fn validate(&self) -> Checked {
        check::vector("position", self.position, "m")?;
        // Room for the Sun, whose strength is 1.3e20.
        check::between("strength", self.strength, -1e24..=1e24, "m³/s²")?;
        check::not_negative("softening", self.softening, "m")
    }
}
