//! What the particle and spring calls accept: bare SI numbers and, with the `uom` feature, typed quantities.

use glam::DVec3;

/// A value in the unit `U`: an `f64` or a vector of them, taken to be SI, or a `uom` quantity of that dimension.
pub trait In<U, Si = f64> {
    /// The bare value, in SI units.
    fn si(self) -> Si;
}

/// m
#[derive(Debug)]
pub enum Metres {}
/// m/s
#[derive(Debug)]
pub enum MetresPerSecond {}
/// kg
#[derive(Debug)]
pub enum Kilograms {}
/// N/m
#[derive(Debug)]
pub enum NewtonsPerMetre {}
/// N·s/m
#[derive(Debug)]
pub enum NewtonSecondsPerMetre {}

impl<U> In<U> for f64 {
    fn si(self) -> f64 {
        self
    }
}

impl<U> In<U, DVec3> for DVec3 {
    fn si(self) -> DVec3 {
        self
    }
}

impl<U, T: In<U>> In<U, DVec3> for [T; 3] {
    fn si(self) -> DVec3 {
        DVec3::from_array(self.map(In::si))
    }
}

#[cfg(feature = "uom")]
pub use typed::{Damping, Stiffness};

#[cfg(feature = "uom")]
mod typed {
    use uom::si::f64::{Length, Mass, MassRate, Velocity};
    use uom::si::{ISQ, Quantity, SI};
    use uom::typenum::{N2, P1, Z0};

    use super::*;

    /// A force over a length.
    pub type Stiffness = Quantity<ISQ<Z0, P1, N2, Z0, Z0, Z0, Z0>, SI<f64>, f64>;
    /// A force over a velocity.
    pub type Damping = MassRate;

    macro_rules! quantities {
        ($($quantity:ty: $unit:ty),*) => {$(
            impl In<$unit> for $quantity {
                fn si(self) -> f64 {
                    self.value
                }
            }
        )*};
    }

    quantities!(Length: Metres, Velocity: MetresPerSecond, Mass: Kilograms);
    quantities!(Stiffness: NewtonsPerMetre, Damping: NewtonSecondsPerMetre);
}
