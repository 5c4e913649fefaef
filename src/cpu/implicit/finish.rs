//! The twin of `shaders/implicit/finish.wgsl`.

use glam::Vec3;

use super::{Course, Job, Part};
use crate::model::implicit::layout::{CALMING, JOLTED, SMOOTH};
use crate::model::layout::NONE;
use crate::rig::tuning::single::{CALM, JOLT, OVERSTRETCHED};
use crate::schedule::Cause;

impl Part<'_> {
    /// Returns the first fault.
    pub fn finish(&mut self, job: Job) -> Option<(usize, Cause)> {
        let (h, first) = (job.params.h, self.system.first_particle as usize);
        let (mut roughness, mut weakest, mut stretched) = (0.0, (1.0, None), None);
        let steady = (self.system.acceleration * h).powi(2);
        for (node, fixture) in self.fixtures.iter().enumerate() {
            let (bead, attempt) = (&self.beads[node], &self.attempts[node]);
            let kick = if fixture.mass > 0.0 { self.kick(node, job) } else { Vec3::ZERO };
            let allowed = if bead.gait < JOLTED { JOLT } else { CALM } * bead.kick.length_squared() + JOLT * steady;
            roughness += fixture.mass * (kick.distance_squared(bead.kick) - allowed);
            let material = &job.model.materials[fixture.material as usize];
            if bead.tension * material.frailty > weakest.0 {
                weakest = (bead.tension * material.frailty, Some(node));
            }
            if material.rigid != 0 && attempt.rest_length > 0.0 {
                let span =
                    attempt.span + (self.attempts[fixture.b as usize].step - self.attempts[fixture.a as usize].step);
                let squared = span.length_squared() / attempt.rest_length.powi(2);
                let loaded = bead.tension > OVERSTRETCHED * fixture.stiffness * fixture.rest_length;
                stretched =
                    stretched.or((squared > if loaded { (1.0 + OVERSTRETCHED).powi(2) } else { 4.0 }).then_some(node));
                *self.longest = self.longest.max(squared);
            }
            // Nothing reads the aim any more, and the old kick is no longer needed.
            self.attempts[node].aim = kick;
        }
        if let Some(node) = weakest.1 {
            (self.beads[node].parted, self.beads[node].tension) = (1, 0.0);
        }
        let jolted = roughness > 0.0
            || weakest.1.is_some()
            || self.touches.iter().any(|touch| touch.key != NONE && touch.strikes != 0 && touch.force != Vec3::ZERO)
            || self.pushes.iter().any(|push| push.stiffness_a + push.stiffness_b > 0.0);
        let mut runaway = None;
        for node in 0..self.system.particle_count as usize {
            let (bead, step, kick) = (&mut self.beads[node], self.attempts[node].step, self.attempts[node].aim);
            let (before, moved) = (bead.position, bead.remainder + step);
            bead.position = before + moved;
            bead.remainder = moved + (before - bead.position);
            let gait = if jolted {
                JOLTED
            } else if bead.gait == JOLTED {
                CALMING
            } else {
                SMOOTH
            };
            bead.velocity = match bead.gait {
                _ if gait != SMOOTH || self.fixtures[node].mass == 0.0 => step / h,
                CALMING => step / h + 0.5 * kick,
                _ => bead.velocity + kick,
            };
            (bead.last_step, bead.kick, bead.gait) = (step, kick, gait);
            let sound = bead.velocity.length_squared() <= job.params.speed_limit * job.params.speed_limit;
            runaway = runaway.or((!sound).then_some((first + node, Cause::Speed)));
        }
        runaway.or(stretched.map(|node| (first + self.fixtures[node].a as usize, Cause::Stretched)))
    }

    #[inline(always)]
    fn kick(&self, node: usize, job: Job) -> Vec3 {
        let (bead, course) = (&self.beads[node], Course::of(&self.beads[node], job.params));
        let carried = if bead.gait == SMOOTH { bead.kick * (1.0 / 3.0) } else { Vec3::ZERO };
        (self.attempts[node].step - course.coast) * (1.0 / (course.gamma * job.params.h)) + carried
    }
}
