//! The twin of `shaders/implicit/finish.wgsl`.

use glam::Vec3;

use super::{Job, Part, Predictor};
use crate::model::divergence::Cause;
use crate::model::precision::NONE;
use crate::physics::breaking::word_in;
use crate::solver::implicit::packed::layout::{EULER, EULER_AGAIN, SECOND_ORDER};
use crate::solver::implicit::tuning::single::{CALM, JOLT, OVERSTRETCHED};

impl Part<'_> {
    /// Returns the first fault.
    pub fn finish(&mut self, job: Job) -> Option<(usize, Cause)> {
        let (h, first) = (job.params.h, self.component.first_particle as usize);
        let (mut roughness, mut weakest, mut stretched) = (0.0, (1.0, None), None);
        let steady = (self.component.acceleration * h).powi(2);
        for (node, own_constants) in self.constants.iter().enumerate() {
            let (node_state, iterate) = (&self.states[node], &self.iterates[node]);
            let kick = if own_constants.mass > 0.0 { self.kick(node, job) } else { Vec3::ZERO };
            let allowed =
                if node_state.scheme < EULER { JOLT } else { CALM } * node_state.kick.length_squared() + JOLT * steady;
            roughness += own_constants.mass * (kick.distance_squared(node_state.kick) - allowed);
            let material = &job.model.materials[own_constants.material as usize];
            if node_state.tension * material.inverse_strength > weakest.0 {
                weakest = (node_state.tension * material.inverse_strength, Some(node));
            }
            if material.rigid != 0 && iterate.rest_length > 0.0 {
                let span = iterate.span
                    + (self.iterates[own_constants.b as usize].step - self.iterates[own_constants.a as usize].step);
                let squared = span.length_squared() / iterate.rest_length.powi(2);
                let loaded = node_state.tension > OVERSTRETCHED * own_constants.stiffness * own_constants.rest_length;
                stretched =
                    stretched.or((squared > if loaded { (1.0 + OVERSTRETCHED).powi(2) } else { 4.0 }).then_some(node));
                *self.longest = self.longest.max(squared);
            }
            // Nothing reads the aim any more, and the old kick is no longer needed.
            self.iterates[node].aim = kick;
        }
        if let Some(node) = weakest.1 {
            (self.states[node].parted, self.states[node].tension) = (word_in(job.params.frame), 0.0);
        }
        let jolted = roughness > 0.0
            || weakest.1.is_some()
            || self
                .contacts
                .iter()
                .any(|contact| contact.key != NONE && contact.strikes != 0 && contact.force != Vec3::ZERO)
            || self.pair_forces.iter().any(|push| push.stiffness_a + push.stiffness_b > 0.0);
        let mut divergence = None;
        for node in 0..self.component.particle_count as usize {
            let (node_state, step, kick) = (&mut self.states[node], self.iterates[node].step, self.iterates[node].aim);
            let (before, moved) = (node_state.position, node_state.remainder + step);
            node_state.position = before + moved;
            node_state.remainder = moved + (before - node_state.position);
            let scheme = if jolted {
                EULER
            } else if node_state.scheme == EULER {
                EULER_AGAIN
            } else {
                SECOND_ORDER
            };
            node_state.velocity = match node_state.scheme {
                _ if scheme != SECOND_ORDER || self.constants[node].mass == 0.0 => step / h,
                EULER_AGAIN => step / h + 0.5 * kick,
                _ => node_state.velocity + kick,
            };
            (node_state.last_step, node_state.kick, node_state.scheme) = (step, kick, scheme);
            let sound = node_state.velocity.length_squared() <= job.params.speed_limit * job.params.speed_limit;
            divergence = divergence.or((!sound).then_some((first + node, Cause::Speed)));
        }
        divergence.or(stretched.map(|node| (first + self.constants[node].a as usize, Cause::Stretched)))
    }

    #[inline(always)]
    fn kick(&self, node: usize, job: Job) -> Vec3 {
        let (node_state, predictor) = (&self.states[node], Predictor::of(&self.states[node], job.params));
        let carried = if node_state.scheme == SECOND_ORDER { node_state.kick * (1.0 / 3.0) } else { Vec3::ZERO };
        (self.iterates[node].step - predictor.coast) * (1.0 / (predictor.gamma * job.params.h)) + carried
    }
}
