//! The twin of `shaders/implicit/inspect.wgsl`.

use glam::Vec3;

use super::{Job, Part, Predictor};
use crate::model::precision::NONE;
use crate::solver::implicit::packed::layout::{Clock, Component, EULER, Findings};
use crate::solver::implicit::tuning::single::{
    CALM, ELASTIC_CHANGE, EULER_LOSS, JOLT, OVERSTRETCHED, PAST_TENSION, UNSOLVED_STRAIN,
};
use crate::solver::implicit::tuning::{RAIL, UNSOLVED_HALVINGS};

/// What a substep's error is made of; see the reference.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    pub change: f32,
    pub motion: f32,
    pub stretching: f32,
    pub stored: f32,
    pub jerk: f32,
    /// The square of the most that a rigid constraint is of its length, if the iteration did not settle.
    pub unsolved: f32,
    pub is_euler: bool,
    pub jolted: bool,
    pub touches: bool,
}

impl Evidence {
    #[inline(always)]
    pub fn error(&self, component: &Component, clock: &Clock, h: f32) -> f32 {
        let energy = component.energy + component.motion * self.motion;
        let loss = self.change / (energy * (component.loss_rate * h + component.least_loss));
        let loss = loss.min(
            self.change * h * h / if self.touches { component.misplacement_in_contact } else { component.misplacement },
        );
        let of_euler = if self.is_euler || self.jolted { self.stretching / (EULER_LOSS * energy) } else { 0.0 };
        let elastic = of_euler.max(self.stretching / (ELASTIC_CHANGE * (self.stored + component.stored)));
        let of_tensions = elastic.max((self.jerk * h / component.jerk) * (self.jerk * h / energy));
        let is_unsolved = clock.level < UNSOLVED_HALVINGS && self.unsolved > (1.0 + UNSOLVED_STRAIN).powi(2);
        loss.max(of_tensions * of_tensions).max(if is_unsolved { 2.0 } else { 0.0 })
    }
}

impl Part<'_> {
    pub fn inspect(&mut self, job: Job) {
        let (mut evidence, mut smooth, mut weakest) = (Evidence::default(), 0.0, (1.0, NONE));
        let (steady, mut longest, mut stretched) =
            (JOLT * (self.component.acceleration * job.h).powi(2), 0.0_f32, None);
        let mut energies = [0.0; 5];
        for (node, own_constants) in self.constants.iter().enumerate() {
            let (state, iterate, mut kick) = (&self.states[node], &self.iterates[node], Vec3::ZERO);
            if own_constants.mass > 0.0 {
                let predictor = Predictor::of(state, &job);
                (kick, evidence.is_euler) = (predictor.kick(state, iterate.step, job.h), state.scheme >= EULER);
                let (weight, leeway) = if evidence.is_euler { (predictor.beta.powi(2), CALM) } else { (1.0, JOLT) };
                let (mass, before) = (own_constants.mass * weight, state.kick * predictor.ratio);
                evidence.change += mass * kick.distance_squared(before);
                smooth += mass * (leeway * before.length_squared() + steady);
                evidence.motion += own_constants.mass * state.velocity.length_squared();
            }
            if iterate.rest_length > 0.0 {
                let (material, link) = (&job.model.materials[own_constants.material as usize], self.link(node, job));
                if state.tension * material.inverse_strength > weakest.0 {
                    weakest = (state.tension * material.inverse_strength, node as u32);
                }
                if material.rigid != 0 {
                    let squared = (link.length / iterate.rest_length).powi(2);
                    let loaded = state.tension > OVERSTRETCHED * own_constants.stiffness * own_constants.rest_length;
                    let is_too_long = squared > if loaded { (1.0 + OVERSTRETCHED).powi(2) } else { 4.0 };
                    (longest, stretched) = (longest.max(squared), stretched.or(is_too_long.then_some(node)));
                    evidence.jerk = evidence.jerk.max((state.tension - state.last_tension).abs());
                } else if state.tension != 0.0 {
                    let stiffness = own_constants.stiffness * own_constants.rest_length / iterate.rest_length;
                    evidence.stretching += stiffness * link.stretching.powi(2);
                    evidence.stored += stiffness * (link.length - iterate.rest_length).powi(2);
                    evidence.stored += (PAST_TENSION * self.loads[node].highest).powi(2) / stiffness;
                }
                self.add_link(node, &link, job, &mut energies);
            }
            // Nothing reads the aim any more.
            self.iterates[node].aim = kick;
        }
        self.add_the_rest(job, &mut energies);
        let contacts = || self.contacts.iter().filter(|it| it.key != NONE && it.force != Vec3::ZERO);
        let presses = self.pair_forces.iter().any(|push| push.stiffness_a + push.stiffness_b > 0.0);
        evidence.jolted = evidence.change > smooth || presses || contacts().any(|contact| contact.strikes != 0);
        evidence.touches = presses || contacts().any(|contact| contact.key != RAIL);
        evidence.unsolved = if self.standing.solved || presses { 0.0 } else { longest };
        self.standing.findings = Findings {
            energies: glam::Vec4::from_slice(&energies),
            impact: energies[4],
            error: if job.model.refines { evidence.error(self.component, self.clock, job.h) } else { 0.0 },
            jolted: evidence.jolted.into(),
            weakest: weakest.1,
        };
        (self.standing.length, self.standing.stretched) = (longest, stretched);
    }

    #[inline(always)]
    pub fn link(&self, node: usize, job: Job) -> Link {
        let (own, iterate) = (&self.constants[node], &self.iterates[node]);
        let parting = self.iterates[own.b as usize].step - self.iterates[own.a as usize].step;
        let (span, paid_out) = (iterate.span + parting, job.winding(&job.model.materials[own.material as usize]).1);
        let (length, paid_out) = (span.length().max(f32::MIN_POSITIVE), own.rest_length * paid_out);
        Link {
            span,
            length,
            paid_out,
            stretching: parting.dot(iterate.span + span) / (iterate.length + length) - paid_out,
        }
    }
}

/// A constraint at the end of the substep.
pub struct Link {
    pub span: Vec3,
    pub length: f32,
    pub paid_out: f32,
    /// How much it has lengthened, beyond that.
    pub stretching: f32,
}
