//! A guess at what a program does: the scene's own rules, or those with something changed.

use crate::scene::Integrator;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theory {
    pub integrator: Integrator,
    /// Its steps for each of the scene's substeps.
    pub fineness: f64,
    pub slip: Option<Slip>,
    pub offsets: [f64; 14],
}

/// A constant that can be fitted. Each has an offset from the scene's value: a share of it, unless a unit is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dial {
    Gravity,
    /// In m/s².
    GravityX,
    GravityY,
    GravityZ,
    Stiffness,
    /// Of the softest kind of spring alone.
    Softest,
    /// Of those between the softest and the stiffest.
    Middling,
    RestLength,
    /// Of the mass by which forces are divided, with the weight as it should be.
    Inertia,
    /// In 1/s.
    Drag,
    /// In N·s/m.
    AxialDamping,
    /// In 1/s: the velocity lost after the forces have acted.
    LateLoss,
    TimeStep,
    /// In parts of a step.
    StepFriction,
}

impl Dial {
    pub const ALL: [Self; 14] = [
        Self::Gravity,
        Self::GravityX,
        Self::GravityY,
        Self::GravityZ,
        Self::Stiffness,
        Self::Softest,
        Self::Middling,
        Self::RestLength,
        Self::Inertia,
        Self::Drag,
        Self::AxialDamping,
        Self::LateLoss,
        Self::TimeStep,
        Self::StepFriction,
    ];
}

/// A known mistake in the code itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slip {
    GravityAsForce,
    GravityForEachSpring,
    DragAsForce,
    DampingNotAlongAxis,
    ForceNotNormalised,
    ForceOnFirstEnd,
    ForceOnSecondEnd,
    NoColliders,
    NoSeparation,
    NoLimit,
    LimitNotNormalised,
}

impl Slip {
    pub const ALL: [Self; 11] = [
        Self::GravityAsForce,
        Self::GravityForEachSpring,
        Self::DragAsForce,
        Self::DampingNotAlongAxis,
        Self::ForceNotNormalised,
        Self::ForceOnFirstEnd,
        Self::ForceOnSecondEnd,
        Self::NoColliders,
        Self::NoSeparation,
        Self::NoLimit,
        Self::LimitNotNormalised,
    ];
}

impl Theory {
    pub fn new(integrator: Integrator) -> Self {
        Self { integrator, fineness: 1.0, slip: None, offsets: Default::default() }
    }

    pub fn offset(&self, dial: Dial) -> f64 {
        self.offsets[dial as usize]
    }

    /// What a constant whose offset is a share is multiplied by.
    pub fn factor(&self, dial: Dial) -> f64 {
        1.0 + self.offset(dial)
    }

    pub fn with(mut self, dial: Dial, offset: f64) -> Self {
        self.offsets[dial as usize] = offset;
        self
    }

    /// Whether nothing that must be positive has been turned past zero.
    pub fn is_physical(&self) -> bool {
        /// A constant that is left out is fitted as zero, give or take this share.
        const LEFT_OUT: f64 = 1e-3;
        [Dial::Stiffness, Dial::Softest, Dial::Middling, Dial::RestLength]
            .iter()
            .all(|&dial| self.factor(dial) > -LEFT_OUT)
            && [Dial::Inertia, Dial::TimeStep].iter().all(|&dial| self.factor(dial) > 0.0)
    }

    pub fn turned(&self) -> impl Iterator<Item = Dial> {
        Dial::ALL.into_iter().filter(|&dial| self.offset(dial) != 0.0)
    }
}
