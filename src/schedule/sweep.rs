//! The sweeps of an `xpbd` substep. Every backend matches on all of them.

use crate::scene::Scene;
use crate::weave::Crowd;
use crate::weave::tuning::{GENTLE_ROUNDS, OVERSHOOT, ROUNDS};

/// How a round of pushing contacts apart is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Gentle,
    Hard,
    /// Hard, and it takes back any friction from the last substep that this one's pushes do not bear out.
    Last,
}

impl Round {
    pub fn overshoot(self) -> f64 {
        if self == Self::Gentle { 1.0 } else { OVERSHOOT }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    /// Finds each particle's step under gravity, drag, drives and attractors, and each pin's along its path.
    Predict,
    /// Adds the air's force on each sail.
    Blow,
    /// Adds each patch's forces of bending and shear.
    Flex,
    /// Corrects each thread, colour by colour, and parts those that are overloaded.
    Pull,
    /// Keeps each particle within reach of its pins.
    Tether,
    /// Keeps each particle out of solids.
    Touch,
    /// Finds the pairs of facets that may touch, and the contacts among those, which start with the friction they had.
    Meet,
    /// One round of pushing contacts apart.
    Press(Round),
    /// Brings each rod back within the strain limit, if what came after `Pull` has taken it past that.
    Limit,
    /// Takes each particle out of solids again, with no friction, so that what a rod has wedged slides free.
    Clear,
    /// Keeps each cart's step along its track.
    Guide,
    /// Shortens steps that would still take one facet through another.
    Guard,
    /// Takes the step, derives velocities, takes carts round corners, and reports faults.
    Finish,
}

impl Sweep {
    pub fn name(self) -> &'static str {
        match self {
            Self::Predict => "predict",
            Self::Blow => "blow",
            Self::Flex => "flex",
            Self::Pull => "pull",
            Self::Tether => "tether",
            Self::Touch => "touch",
            Self::Meet => "meet",
            Self::Press(_) => "press",
            Self::Limit => "limit",
            Self::Clear => "clear",
            Self::Guide => "guide",
            Self::Guard => "guard",
            Self::Finish => "finish",
        }
    }

    /// Ever more of a substep, each finished early and named for what it adds.
    pub(super) fn parts(sweeps: &[Self]) -> impl Iterator<Item = (&'static str, Vec<Self>)> {
        (1..sweeps.len()).map(|count| (sweeps[count - 1].name(), [&sweeps[..count], &[Self::Finish]].concat()))
    }

    pub(super) fn all(scene: &Scene) -> Vec<Self> {
        let touch = scene.solids().next().map(|_| Self::Touch);
        let mut sweeps = vec![Self::Predict];
        sweeps.extend(scene.wind.map(|_| Self::Blow));
        sweeps.extend([Self::Flex, Self::Pull, Self::Tether]);
        sweeps.extend(touch);
        if Crowd::is_needed(scene) {
            sweeps.push(Self::Meet);
            sweeps.extend(touch);
            for round in 0..ROUNDS {
                sweeps.push(Self::Press(match round {
                    ..GENTLE_ROUNDS => Round::Gentle,
                    _ if round + 1 < ROUNDS => Round::Hard,
                    _ => Round::Last,
                }));
                sweeps.extend(touch.filter(|_| round % 2 == 1));
            }
        }
        if !scene.rods.is_empty() {
            sweeps.push(Self::Limit);
            sweeps.extend(touch.map(|_| Self::Clear));
        }
        sweeps.extend(scene.has_carts().then_some(Self::Guide));
        sweeps.extend(Crowd::is_needed(scene).then_some(Self::Guard));
        sweeps.push(Self::Finish);
        sweeps
    }
}
