//! The phases of an implicit substep. Every backend matches on all of them.

use crate::rig::tuning::{MOST_ITERATIONS, PRESSING_ROUNDS};
use crate::scene::Scene;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Turns each cart onto the piece of track on which its step will end.
    Steer,
    /// Finds where each particle would go under gravity, drag, wind and fields alone.
    Predict,
    /// Works out each line's and each bend's law for this substep.
    Prepare,
    /// Finds the planes that keep each particle and segment off colliders, and each cart on its track.
    Touch,
    /// Finds the pairs of segments that may touch.
    Search,
    /// Corrects the forces between those. The first round only applies them.
    Press { first: bool },
    /// Newton's method on each system, for at most so many iterations.
    Solve(u32),
    /// Takes the step, derives velocities, breaks what is overloaded, and reports faults.
    Finish,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Steer => "steer",
            Self::Predict => "predict",
            Self::Prepare => "prepare",
            Self::Touch => "touch",
            Self::Search => "search",
            Self::Press { .. } => "press",
            Self::Solve(_) => "solve",
            Self::Finish => "finish",
        }
    }

    /// Only a whole substep leaves a state, so its parts are substeps that leave out the later kinds of contact.
    pub(super) fn parts(phases: &[Self]) -> impl Iterator<Item = (&'static str, Vec<Self>)> {
        let rank = |phase: &Self| match phase {
            Self::Steer | Self::Predict | Self::Prepare | Self::Solve(_) | Self::Finish => 0,
            Self::Touch => 1,
            Self::Search | Self::Press { .. } => 2,
        };
        let parts =
            (0..).zip(["solve", "touch", "press"]).filter(move |(most, _)| phases.iter().any(|it| rank(it) == *most));
        parts.map(move |(most, name)| (name, phases.iter().copied().filter(|phase| rank(phase) <= most).collect()))
    }

    pub(super) fn all(scene: &Scene) -> Vec<Self> {
        let mut phases = Vec::from_iter(scene.has_carts().then_some(Self::Steer));
        phases.extend([Self::Predict, Self::Prepare]);
        phases.extend((scene.has_carts() || !scene.colliders.is_empty()).then_some(Self::Touch));
        if scene.ropes_collide() {
            phases.push(Self::Search);
            phases.extend((0..PRESSING_ROUNDS).flat_map(|round| [Self::Press { first: round == 0 }, Self::Solve(1)]));
        } else {
            phases.push(Self::Solve(MOST_ITERATIONS));
        }
        phases.push(Self::Finish);
        phases
    }
}
