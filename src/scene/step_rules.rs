//! The rules that graphics courses apply once in each substep, however long that is.

use super::Scene;
use super::check::{self, Checked};

/// In m: how far off a plane with [`step_friction`](crate::Collider::step_friction) a particle rests.
pub const PLANE_GAP: f64 = 1e-4;

/// Rules of position Verlet as courses teach it. They are not physics: each acts once in a substep, so its effect
/// depends on how many there are. Only [`SymplecticEuler`](crate::Integrator::SymplecticEuler) takes them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct StepRules {
    pub(crate) loss_percent: f64,
    pub(crate) multiplier: f64,
    pub(crate) stretch_limit: Option<f64>,
    pub(crate) separation: f64,
}

impl Default for StepRules {
    fn default() -> Self {
        Self::new()
    }
}

impl StepRules {
    /// No rules.
    pub fn new() -> Self {
        Self { loss_percent: 0.0, multiplier: 1.0, stretch_limit: None, separation: 0.0 }
    }

    /// The percentage of its velocity that a particle loses in a substep, before the forces act.
    pub fn loss_percent(self, loss_percent: f64) -> Self {
        Self { loss_percent, ..self }
    }

    /// What a particle's velocity is multiplied by in a substep, after the forces have acted.
    pub fn multiplier(self, multiplier: f64) -> Self {
        Self { multiplier, ..self }
    }

    /// A substep ends with one pass that shortens each spring to at most this strain: 0.1 is 110% of its rest length.
    pub fn stretch_limit(self, strain: f64) -> Self {
        Self { stretch_limit: Some(strain), ..self }
    }

    /// Particles closer than this, in m, are eased apart over about a frame.
    pub fn separation(self, separation: f64) -> Self {
        Self { separation, ..self }
    }

    /// The drag, in 1/s, that loses as much in a substep of `h` s whose kick is scaled by the multiplier.
    pub(crate) fn drag(self, h: f64) -> f64 {
        (self.loss_percent / 100.0 + (1.0 - self.multiplier) / self.multiplier) / h
    }

    /// Whether a rule makes particles wait for each other.
    pub(crate) fn gathers(self) -> bool {
        self.stretch_limit.is_some() || self.separation > 0.0
    }

    pub(super) fn validate(self) -> Checked {
        check::between("step.loss_percent", self.loss_percent, 0.0..=100.0, "percent")?;
        check::between("step.multiplier", self.multiplier, 1e-3..=1.0, "parts of the velocity")?;
        check::not_negative("step.stretch_limit", self.stretch_limit.unwrap_or_default(), "parts of a rest length")?;
        if self.separation == 0.0 { Ok(()) } else { check::positive("step.separation", self.separation, "m") }
    }
}

impl Scene {
    /// Sets the rules that a course applies in each substep.
    pub fn set_step_rules(&mut self, rules: StepRules) -> &mut Self {
        self.rules = rules;
        self
    }

    /// The key of its first rule that acts once in a substep.
    pub(crate) fn first_step_rule(&self) -> Option<String> {
        let first = self.colliders.iter().position(|collider| collider.step_friction.is_some());
        let of_collider = first.map(|index| format!("collider.{index}.step_friction"));
        (self.rules != StepRules::new()).then(|| "step".into()).or(of_collider)
    }

    /// Whether any of those moves particles, so that velocities follow from the steps taken.
    pub(crate) fn corrects_steps(&self) -> bool {
        self.rules.gathers() || self.course_colliders().next().is_some()
    }

    /// The colliders that have a `step_friction`, each with the share of a step that it keeps.
    pub(crate) fn course_colliders(&self) -> impl Iterator<Item = (&super::Collider, f64)> {
        self.colliders.iter().filter_map(|collider| Some((collider, 1.0 - collider.step_friction?)))
    }

    /// The others, which under an explicit method are sticky spheres.
    pub(crate) fn sticky_spheres(&self) -> Vec<super::Collider> {
        self.colliders.iter().filter(|collider| collider.step_friction.is_none()).cloned().collect()
    }
}
