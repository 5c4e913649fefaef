//! The stages of a substep. Every backend matches on all of them, so a new one does not compile until each has it.

use crate::scene::{Integrator, Scene};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Sums the springs' forces on each particle.
    Springs,
    /// Adds the attractors' pull, and the driving forces at this share of the substep.
    Fields(f64),
    /// Changes velocity by all forces, over this share of the substep.
    Kick(f64),
    /// Proposes a step: the velocity over the whole substep.
    Drift,
    /// Notes the state from which a Runge–Kutta method makes its trials.
    Begin,
    /// Adds the present slope to the method's sums with a `weight`, and moves to the next trial: `reach` of a
    /// substep from the start along that slope.
    Slope { weight: f64, reach: f64 },
    /// Takes the summed change in velocity. The summed step stays proposed.
    Combine,
    /// Finds the impulses along the rods that meet a goal.
    Rods(Goal),
    /// Takes from a cart's velocity what is square to its track, and what friction takes with it.
    Guide,
    /// Gives each cart on a rough track half a substep of the centrifugal acceleration there.
    Turn,
    /// Bends a cart's step round the corners of its track.
    Roll,
    /// Moves each particle away from those closer than `distance`, by a `share` of their mean overlap.
    Repel { distance: f64, share: f64 },
    /// Ends a step on the surface of each collider that has a `step_friction`.
    Bump,
    /// Shortens each spring that is past the stretch limit, colour by colour.
    Limit,
    /// Makes the velocity that of the step, after those three have changed it.
    Pace,
    /// Shortens a step that meets a collider, and stops the particle.
    Strike,
    /// The same, and then takes the step.
    Contact,
    /// Takes back what a kick gave to the particles that have just stopped.
    Hold,
    /// Adds the unfinished work of a substep to the state, so that `verify` can compare it.
    Reveal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Velocities whose drift keeps every length.
    Aim,
    /// Steps that keep every length again, after corners and colliders have changed some.
    Mend,
    /// Velocities that are square to every rod.
    Square,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Springs => "springs",
            Self::Fields(_) => "fields",
            Self::Kick(_) => "kick",
            Self::Drift => "drift",
            Self::Begin => "begin",
            Self::Slope { .. } => "slope",
            Self::Combine => "combine",
            Self::Rods(Goal::Aim) => "aim",
            Self::Rods(Goal::Mend) => "mend",
            Self::Rods(Goal::Square) => "square",
            Self::Guide => "guide",
            Self::Turn => "turn",
            Self::Roll => "roll",
            Self::Repel { .. } => "repel",
            Self::Bump => "bump",
            Self::Limit => "limit",
            Self::Pace => "pace",
            Self::Strike => "strike",
            Self::Contact => "contact",
            Self::Hold => "hold",
            Self::Reveal => "reveal",
        }
    }

    /// Whether it reads particles other than its own, which must then all have finished the stage before.
    pub fn gathers(self) -> bool {
        use Stage::*;
        match self {
            Springs | Rods(_) | Repel { .. } | Limit => true,
            Fields(_) | Kick(_) | Drift | Begin | Slope { .. } | Combine | Guide | Turn | Roll => false,
            Bump | Pace | Strike | Contact | Hold | Reveal => false,
        }
    }

    /// Whether it can change anything in a scene.
    fn acts_on(self, scene: &Scene) -> bool {
        let (rods, carts, colliders) = (!scene.rods.is_empty(), scene.has_carts(), !scene.colliders.is_empty());
        match self {
            Self::Fields(_) => scene.has_fields(),
            Self::Rods(Goal::Aim | Goal::Square) => rods,
            Self::Rods(Goal::Mend) => rods && (carts || colliders),
            Self::Strike => rods && colliders,
            Self::Guide | Self::Roll => carts,
            Self::Turn => scene.has_rough_curves(),
            Self::Hold => carts || colliders,
            Self::Repel { distance, .. } => distance > 0.0,
            Self::Bump => scene.course_colliders().next().is_some(),
            Self::Limit => scene.rules.stretch_limit.is_some(),
            Self::Pace => scene.corrects_steps(),
            _ => true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stages {
    /// Runs once before any number of substeps.
    pub opening: Vec<Stage>,
    pub substep: Vec<Stage>,
}

impl Stages {
    pub(crate) fn new(scene: &Scene, integrator: Integrator, substeps: u32) -> Self {
        use Goal::*;
        use Stage::*;
        let forces = |time: f64| vec![Springs, Fields(time)];
        let (mut opening, mut substep) = match integrator {
            Integrator::SymplecticEuler => {
                let repel = Repel { distance: scene.rules.separation, share: f64::from(substeps).recip() };
                let rest = vec![Kick(scene.rules.multiplier), Drift, repel, Bump, Limit, Pace, Contact];
                (vec![], [forces(0.0), rest].concat())
            }
            Integrator::Euler => (vec![], runge_kutta(&[(1.0, 0.0)])),
            Integrator::Midpoint => (vec![], runge_kutta(&[(0.0, 0.5), (1.0, 0.0)])),
            Integrator::Heun => (vec![], runge_kutta(&[(0.5, 1.0), (0.5, 0.0)])),
            Integrator::Rk4 => {
                (vec![], runge_kutta(&[(1.0 / 6.0, 0.5), (1.0 / 3.0, 0.5), (1.0 / 3.0, 1.0), (1.0 / 6.0, 0.0)]))
            }
            _ => {
                let first_half = vec![Kick(0.5), Turn, Rods(Aim), Guide, Drift, Roll, Strike, Rods(Mend), Contact];
                let rest = [first_half, forces(1.0), vec![Kick(0.5), Turn, Hold, Rods(Square), Guide]].concat();
                // Undamped forces depend on position alone, so Verlet's last forces are also its next first.
                if scene.is_damped() { (vec![], [forces(0.0), rest].concat()) } else { (forces(0.0), rest) }
            }
        };
        opening.retain(|stage| stage.acts_on(scene));
        substep.retain(|stage| stage.acts_on(scene));
        Self { opening, substep }
    }

    /// The stages of a first substep, in order.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.opening.iter().chain(&self.substep).copied()
    }

    /// Ever more of a substep, each named for what it adds.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, Self)> {
        let cut = |count: usize| Self {
            opening: Vec::new(),
            substep: self.stages().take(count).chain([Stage::Reveal]).collect(),
        };
        (1..).zip(self.stages()).map(move |(count, stage)| (stage.name(), cut(count)))
    }

    /// Whether it keeps a Runge–Kutta method's sums.
    pub fn makes_trials(&self) -> bool {
        self.substep.contains(&Stage::Begin)
    }
}

/// A method in which each trial follows the slope before it. Each slope has its weight and the next trial's reach.
fn runge_kutta(slopes: &[(f64, f64)]) -> Vec<Stage> {
    let (mut stages, mut time) = (vec![Stage::Begin], 0.0);
    for &(weight, reach) in slopes {
        stages.extend([Stage::Springs, Stage::Fields(time), Stage::Slope { weight, reach }]);
        time = reach;
    }
    [stages, vec![Stage::Combine, Stage::Contact]].concat()
}

/// Groups stages into passes, within which particles need not wait for each other.
pub fn passes(stages: &[Stage]) -> impl Iterator<Item = &[Stage]> {
    stages.chunk_by(|a, b| !a.gathers() && !b.gathers())
}
