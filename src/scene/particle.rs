//! A point mass on its own.

use glam::DVec3;

use super::check::{self, Checked};
use crate::error::Invalid;

/// A point mass.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Particle {
    pub(crate) position: DVec3,
    pub(crate) velocity: DVec3,
    pub(crate) mass: f64,
    pub(crate) radius: f64,
    pub(crate) fixed: bool,
}

impl Particle {
    /// A particle of 1 kg at rest at `position`, in m.
    pub fn at(position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), velocity: DVec3::ZERO, mass: 1.0, radius: 0.0, fixed: false }
    }

    /// Its velocity at the start, in m/s.
    pub fn velocity(self, velocity: impl Into<DVec3>) -> Self {
        Self { velocity: velocity.into(), ..self }
    }

    /// Its mass, in kg.
    pub fn mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// How far its centre stays from a collider, in m. The default is 0.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// Holds it where it starts.
    pub fn fixed(self) -> Self {
        Self { fixed: true, ..self }
    }

    pub(super) fn validate(&self) -> Checked {
        check::vector("position", self.position, "m")?;
        check::vector("velocity", self.velocity, "m/s")?;
        check::positive("mass", self.mass, "kg")?;
        check::not_negative("radius", self.radius, "m")?;
        if self.fixed && self.velocity != DVec3::ZERO {
            return Err(Invalid::new("velocity", "a fixed particle cannot move").hint("remove `velocity` or `fixed`"));
        }
        Ok(())
    }
}
