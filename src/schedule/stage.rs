//! The stages of a substep. Every backend matches on all of them, so a new one does not compile until each has it.

use crate::scene::{Integrator, Scene};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Sums the springs' forces on each particle.
    Springs,
    /// Changes velocity by all forces, over this share of the substep.
    Kick(f64),
    /// Proposes a step: the velocity over the whole substep.
    Drift,
    /// Takes the step, or stops the particle where the step meets a collider.
    Contact,
    /// Takes back what a kick gave to the particles that have just stopped.
    Hold,
    /// Adds the unfinished work of a substep to the state, so that `verify` can compare it.
    Reveal,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Springs => "springs",
            Self::Kick(_) => "kick",
            Self::Drift => "drift",
            Self::Contact => "contact",
            Self::Hold => "hold",
            Self::Reveal => "reveal",
        }
    }

    /// Whether it reads particles other than its own, which must then all have finished the stage before.
    pub fn gathers(self) -> bool {
        match self {
            Self::Springs => true,
            Self::Kick(_) | Self::Drift | Self::Contact | Self::Hold | Self::Reveal => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// Runs once before any number of substeps.
    pub opening: Vec<Stage>,
    pub substep: Vec<Stage>,
}

impl Program {
    pub(super) fn new(scene: &Scene, integrator: Integrator) -> Self {
        use Stage::*;
        let mut substep = match integrator {
            Integrator::SymplecticEuler => vec![Springs, Kick(1.0), Drift, Contact],
            Integrator::Verlet | Integrator::Auto => vec![Springs, Kick(0.5), Drift, Contact, Springs, Kick(0.5), Hold],
        };
        if scene.colliders.is_empty() {
            substep.retain(|&stage| stage != Hold);
        }
        // Undamped springs depend on position alone, so Verlet's last forces are also its next first.
        let reuses_forces = integrator == Integrator::Verlet && !scene.is_damped();
        let opening = if reuses_forces { vec![substep.remove(0)] } else { Vec::new() };
        Self { opening, substep }
    }

    /// The stages of a first substep, in order.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.opening.iter().chain(&self.substep).copied()
    }

    /// A program that stops after some stages and shows how far it got.
    pub fn cut_after(&self, stages: usize) -> Self {
        Self { opening: Vec::new(), substep: self.stages().take(stages).chain([Stage::Reveal]).collect() }
    }
}

/// Groups stages into passes, within which particles need not wait for each other.
pub fn passes(stages: &[Stage]) -> impl Iterator<Item = &[Stage]> {
    stages.chunk_by(|a, b| !a.gathers() && !b.gathers())
}
