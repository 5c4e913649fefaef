//! The air that ropes move through.

use glam::DVec3;

use super::check::{self, Checked};

/// Air in steady motion, or still. A rope feels ½·density·coefficient·diameter·speed² on each metre, from the part
/// of the air's speed that is square to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Wind {
    pub(crate) velocity: DVec3,
    pub(crate) air_density: f64,
    pub(crate) drag_coefficient: f64,
}

impl Wind {
    /// Air of 1.2 kg/m³ with this velocity, in m/s, and a drag coefficient of 1.
    pub fn new(velocity: impl Into<DVec3>) -> Self {
        Self { velocity: velocity.into(), air_density: 1.2, drag_coefficient: 1.0 }
    }

    /// The density of the air, in kg/m³.
    pub fn air_density(self, air_density: f64) -> Self {
        Self { air_density, ..self }
    }

    /// The drag coefficient, which has no unit.
    pub fn drag_coefficient(self, drag_coefficient: f64) -> Self {
        Self { drag_coefficient, ..self }
    }

    /// The force on a square metre at 1 m/s, in N.
    pub(crate) fn pressure(&self) -> f64 {
        0.5 * self.air_density * self.drag_coefficient
    }

    pub(super) fn validate(&self) -> Checked {
        check::vector("wind.velocity", self.velocity, "m/s")?;
        check::not_negative("wind.air_density", self.air_density, "kg/m³")?;
        check::not_negative("wind.drag_coefficient", self.drag_coefficient, "parts of the air's pressure")
    }
}
