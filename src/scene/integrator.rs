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
    /// Explicit Euler: position and velocity both from the old state. First order; an oscillation gains energy.
    Euler,
    /// Velocity first, then position with the new velocity. First order; the energy stays bounded. It is the same
    /// method as position Verlet, and `position-verlet` is another name for it.
    SymplecticEuler,
    /// Velocity Verlet: half a kick, a drift, half a kick. Second order; the energy stays bounded. With
    /// rods or carts it is RATTLE, and the only explicit method that can step them.
    Verlet,
    /// The explicit midpoint method. Second order; an oscillation slowly gains energy.
    Midpoint,
    /// Heun's method, also called `trapezoid`. Second order; an oscillation slowly gains energy.
    Heun,
    /// The classic Runge–Kutta method. Fourth order; an oscillation very slowly loses energy.
    Rk4,
    /// BDF2, solved directly for displacements and tensions together. Second order, and stable at any stiffness. It
    /// steps ropes that do not stretch, bending, friction, wind and anything that follows keyframes.
    Implicit,
    /// Position-based dynamics in small steps. First order. It steps cloth with what is joined to it or can touch it,
    /// and has `Implicit` solve the ropes among those.
    Xpbd,
}

impl Integrator {
    /// Every choice, `Auto` first.
    pub const ALL: &[Self] = &[
        Self::Auto,
        Self::Euler,
        Self::SymplecticEuler,
        Self::Verlet,
        Self::Midpoint,
        Self::Heun,
        Self::Rk4,
        Self::Implicit,
        Self::Xpbd,
    ];

    /// As courses call them.
    pub(crate) const OTHER_NAMES: [(&str, Self); 2] =
        [("position-verlet", Self::SymplecticEuler), ("trapezoid", Self::Heun)];

    /// Its name in scene files and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::SymplecticEuler => "symplectic-euler",
            Self::Euler => "euler",
            Self::Verlet => "verlet",
            Self::Midpoint => "midpoint",
            Self::Heun => "heun",
            Self::Rk4 => "rk4",
            Self::Implicit => "implicit",
            Self::Xpbd => "xpbd",
        }
    }

    pub(crate) fn is_explicit(self) -> bool {
        !matches!(self, Self::Auto | Self::Implicit | Self::Xpbd)
    }

    pub(crate) fn gains_energy(self) -> bool {
        matches!(self, Self::Euler | Self::Midpoint | Self::Heun)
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
        let by_another_name = choose(name, &Self::OTHER_NAMES, |(name, _)| name).map(|(_, method)| method);
        by_another_name.or_else(|_| choose(name, Self::ALL, Self::name))
    }
}
