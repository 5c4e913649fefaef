//! The stages of a substep, whichever solver has them.

use super::explicit::stage::{self as explicit, Stage};
use super::{implicit, xpbd};
use crate::scene::{Integrator, Scene};

#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    Explicit(explicit::Stages),
    Implicit(Vec<implicit::stage::Stage>),
    Xpbd(Vec<xpbd::stage::Stage>),
}

impl Program {
    pub fn new(scene: &Scene, integrator: Integrator, substeps: u32) -> Self {
        match integrator {
            Integrator::Implicit => Self::Implicit(implicit::stage::Stage::all(scene)),
            Integrator::Xpbd => Self::Xpbd(xpbd::stage::Stage::all(scene)),
            _ => Self::Explicit(explicit::Stages::new(scene, integrator, substeps)),
        }
    }

    /// Ever more of a substep, each named for what it adds. The first that goes wrong shows where a fault lies.
    pub fn parts(&self) -> Vec<(&'static str, Self)> {
        fn named<T>(
            all: impl Iterator<Item = (&'static str, T)>,
            of: fn(T) -> Program,
        ) -> Vec<(&'static str, Program)> {
            all.map(|(name, part)| (name, of(part))).collect()
        }
        match self {
            Self::Explicit(stages) => named(stages.parts(), Self::Explicit),
            Self::Implicit(stages) => named(implicit::stage::Stage::parts(stages), Self::Implicit),
            Self::Xpbd(stages) => named(xpbd::stage::Stage::parts(stages), Self::Xpbd),
        }
    }

    /// The same up to the whole of it, for timing. Each keeps the opening of a batch.
    pub fn growing(&self) -> Vec<(&'static str, Self)> {
        let Self::Explicit(stages) = self else { return self.parts() };
        let cut =
            |count| Self::Explicit(explicit::Stages { substep: stages.substep[..count].to_vec(), ..stages.clone() });
        (1..).zip(&stages.substep).map(|(count, stage): (usize, &Stage)| (stage.name(), cut(count))).collect()
    }

    /// About how many explicit substeps take as long as one of its own.
    pub fn cost(&self) -> u64 {
        match self {
            Self::Explicit(_) => 1,
            Self::Implicit(stages) => stages.iter().map(|stage| stage.cost()).sum(),
            Self::Xpbd(stages) => stages.iter().map(|stage| stage.cost()).sum(),
        }
    }

    /// Each of these three is empty for another solver's program.
    pub fn explicit(&self) -> &explicit::Stages {
        static NONE: explicit::Stages = explicit::Stages { opening: Vec::new(), substep: Vec::new() };
        if let Self::Explicit(stages) = self { stages } else { &NONE }
    }

    pub fn implicit(&self) -> &[implicit::stage::Stage] {
        if let Self::Implicit(stages) = self { stages } else { &[] }
    }

    pub fn xpbd(&self) -> &[xpbd::stage::Stage] {
        if let Self::Xpbd(stages) = self { stages } else { &[] }
    }
}
