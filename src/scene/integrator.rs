//! The methods of integration that a scene can ask for.

use std::fmt;
use std::str::FromStr;

use crate::error::{Invalid, choose};

/// How forces become motion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Integrator {
    /// The method that suits the scene.
    #[default]
    Auto,
    /// Velocity first, then position with the new velocity. First order; the energy stays bounded.
    SymplecticEuler,
    /// Velocity Verlet: half a kick, a drift, half a kick. Second order; the energy stays bounded.
    Verlet,
}

impl Integrator {
    /// Every choice, `Auto` first.
    pub const ALL: &[Self] = &[Self::Auto, Self::SymplecticEuler, Self::Verlet];

    /// Its name in scene files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::SymplecticEuler => "symplectic-euler",
            Self::Verlet => "verlet",
        }
    }
}

impl fmt::Display for Integrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Integrator {
    type Err = Invalid;

    fn from_str(name: &str) -> Result<Self, Invalid> {
        choose(name, Self::ALL, Self::name)
    }
}
