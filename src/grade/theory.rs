//! A guess at what a program does: the scene's own rules, or those with something changed.

use super::contact::Stop;
use crate::scene::Integrator;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theory {
    pub integrator: Integrator,
    /// Its steps for each of the scene's substeps.
    pub fineness: f64,
    pub stop: Stop,
    /// Whether a particle that has struck a sticky sphere stays there for good.
    pub holds: bool,
    /// Whether particles strike after the second kick of Verlet's method, and not before it.
    pub strikes_last: bool,
    pub slip: Option<Slip>,
    pub offsets: [f64; 18],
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
    /// In m: added to the sticky spheres' radii.
    Skin,
    /// These three are as in a contact's [`Rule`](super::contact::Rule).
    Lift,
    Glide,
    Rebound,
}

impl Dial {
    pub const ALL: [Self; 18] = [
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
        Self::Skin,
        Self::Lift,
        Self::Glide,
        Self::Rebound,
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
    SpringsPush,
    SameForceOnBothEnds,
    ForcesNotCleared,
    /// With gravity and drag added apart from the sum.
    SpringForcesNotCleared,
    UpdatedInPlace,
    NoRadius,
    VelocityFromMove,
    /// The one of this number.
    SpringSkipped(usize),
}

impl Slip {
    /// Those in the forces, whichever springs a scene has.
    pub const OF_FORCES: [Self; 12] = [
        Self::GravityAsForce,
        Self::GravityForEachSpring,
        Self::DragAsForce,
        Self::DampingNotAlongAxis,
        Self::ForceNotNormalised,
        Self::ForceOnFirstEnd,
        Self::ForceOnSecondEnd,
        Self::SpringsPush,
        Self::SameForceOnBothEnds,
        Self::ForcesNotCleared,
        Self::SpringForcesNotCleared,
        Self::UpdatedInPlace,
    ];

    pub fn keeps_forces(self) -> bool {
        matches!(self, Self::ForcesNotCleared | Self::SpringForcesNotCleared)
    }
}

impl Theory {
    pub fn new(integrator: Integrator) -> Self {
        Self {
            integrator,
            fineness: 1.0,
            stop: Stop::Swept,
            holds: false,
            strikes_last: false,
            slip: None,
            offsets: Default::default(),
        }
    }

    /// With the same choices of method, step and contact, and no mistake.
    pub fn mended(self) -> Self {
        let stop = if self.sinks() { Stop::Projected } else { self.stop };
        Self { stop, slip: None, offsets: Default::default(), ..self }
    }

    /// Whether its method can have its slip.
    pub fn is_possible(&self) -> bool {
        let is_in_one_pass = matches!(self.integrator, Integrator::Euler | Integrator::SymplecticEuler);
        self.slip != Some(Slip::UpdatedInPlace) || is_in_one_pass
    }

    pub fn sinks(&self) -> bool {
        self.stop == Stop::Inside && !self.holds
    }

    pub fn stops_dead(&self) -> bool {
        let keeps = [Dial::Glide, Dial::Rebound].iter().any(|&dial| self.offset(dial) != 0.0);
        !self.sinks() && !keeps && self.slip != Some(Slip::VelocityFromMove)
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
