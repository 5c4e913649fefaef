//! The stages of an implicit substep. Every backend matches on all of them.

use super::tuning::{MOST_ITERATIONS, PAIR_ROUNDS, PAIR_ROUNDS_WITH_BODIES};
use crate::scene::Scene;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Turns each cart onto the piece of track on which its step will end, and moves each rider on to its next segment.
    Steer,
    /// Finds where each particle would go under gravity, drag, wind and fields alone.
    Predict,
    /// Works out each constraint's and each bend's law for this substep.
    Prepare,
    /// Finds the pairs of segments that may touch.
    BroadPhase,
    /// Finds the planes that keep each particle off colliders and each cart on its track, and what each segment bends
    /// round.
    Colliders,
    /// Finds the joints and the contacts of bodies, and of colliders that turn.
    Bodies,
    /// Corrects the force between each line and the segments that bend round it.
    Seats,
    /// Corrects the forces between pairs, and applies both kinds. The first round only applies them.
    ContactSolve { first: bool },
    /// Newton's method on each component, for at most so many iterations.
    Solve(u32),
    /// Measures each component's error, and the energy that it gains and loses.
    Inspect,
    /// Unless the error of its island is too large: takes the step, derives velocities, breaks what is overloaded, and
    /// reports faults.
    Finish,
}

impl Stage {
    /// In explicit substeps. An iteration takes about 40, and a solve a few of those.
    pub fn cost(self) -> u64 {
        if let Self::Solve(most) = self { 40 * u64::from(most.min(3)) } else { 0 }
    }

    /// Only a whole substep leaves a state, so its parts are substeps that leave out the later kinds of contact.
    pub(crate) fn parts(stages: &[Self]) -> impl Iterator<Item = (&'static str, Vec<Self>)> {
        let rank = |stage: &Self| match stage {
            Self::Steer
            | Self::Predict
            | Self::Prepare
            | Self::Bodies
            | Self::Solve(_)
            | Self::Inspect
            | Self::Finish => 0,
            Self::BroadPhase | Self::Colliders => 1,
            Self::Seats | Self::ContactSolve { .. } => 2,
        };
        let parts = (0..)
            .zip(["solve", "colliders", "contact-solve"])
            .filter(move |(most, _)| stages.iter().any(|it| rank(it) == *most));
        parts.map(move |(most, name)| (name, stages.iter().copied().filter(|stage| rank(stage) <= most).collect()))
    }

    /// Those up to the solve, and those after it.
    pub fn halves(stages: &[Self]) -> (&[Self], &[Self]) {
        stages.split_at(stages.iter().take_while(|&&stage| stage != Self::Inspect).count())
    }

    pub(crate) fn all(scene: &Scene) -> Vec<Self> {
        let is_guided = scene.has_carts() || scene.has_riders();
        let mut stages = Vec::from_iter(is_guided.then_some(Self::Steer));
        stages.extend([Self::Predict, Self::Prepare]);
        let has_lines = !scene.lines().is_empty();
        stages.extend(scene.ropes_collide().then_some(Self::BroadPhase));
        stages.extend((is_guided || has_lines || !scene.colliders.is_empty()).then_some(Self::Colliders));
        stages.extend(scene.has_rigid_contacts().then_some(Self::Bodies));
        if scene.ropes_collide() {
            for round in 0..if scene.has_rigid_contacts() { PAIR_ROUNDS_WITH_BODIES } else { PAIR_ROUNDS } {
                stages.extend(has_lines.then_some(Self::Seats));
                stages.extend([Self::ContactSolve { first: round == 0 }, Self::Solve(1)]);
            }
        } else {
            stages.push(Self::Solve(MOST_ITERATIONS));
        }
        stages.extend([Self::Inspect, Self::Finish]);
        stages
    }
}
