//! Fixed solids that particles strike.

use glam::DVec3;

use super::check::{self, Checked};
use crate::error::Invalid;

/// A particle counts as touching a sphere within this share of their joint radius. It is some 16 roundings of an
/// f32 distance, so a particle that has struck stays touching on every backend.
pub const SKIN: f64 = 2e-6;

/// A fixed solid.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Collider {
    pub(crate) center: DVec3,
    pub(crate) radius: f64,
    pub(crate) sticky: bool,
}

impl Collider {
    /// A sphere; `center` and `radius` are in m.
    pub fn sphere(center: impl Into<DVec3>, radius: f64) -> Self {
        Self { center: center.into(), radius, sticky: false }
    }

    /// Makes collisions perfectly inelastic: a particle stops dead where it strikes, until it is pulled away from
    /// the surface. This is the only kind of surface, and must be asked for.
    pub fn sticky(self) -> Self {
        Self { sticky: true, ..self }
    }

    pub(super) fn validate(&self) -> Checked {
        check::vector("center", self.center, "m")?;
        check::positive("radius", self.radius, "m")?;
        if !self.sticky {
            return Err(Invalid::new("sticky", "only sticky colliders are supported").hint("set `sticky = true`"));
        }
        Ok(())
    }
}
