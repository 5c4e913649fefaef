//! The start and the end of a substep of chains: `predict`, `prepare` and `finish`.

use glam::Vec3;

use super::Chain;
use super::solve::Node;
use crate::physics::layout::Params;
use crate::simd::width::{Triple, Wide};
use crate::solver::implicit::packed::layout::{EULER, EULER_AGAIN, SECOND_ORDER, STARTING};
use crate::solver::implicit::tuning::single::{BUCKLING, CALM, JOLT, LEAST_SETTLING, OVERSTRETCHED};

impl<W: Wide> Chain<W> {
    #[inline(always)]
    fn has(&self, scheme: u32) -> W::Mask {
        self.scheme.exceeds(self.scheme.like(scheme as f32 - 0.5))
            & self.scheme.like(scheme as f32 + 0.5).exceeds(self.scheme)
    }

    /// One value for a first substep, one for BDF2, and one for backward Euler.
    #[inline(always)]
    fn by_scheme(&self, [fresh, smooth, jolted]: [f32; 3]) -> W {
        let any = self.scheme;
        any.like(fresh).or(self.has(STARTING), any.like(smooth).or(self.has(SECOND_ORDER), any.like(jolted)))
    }

    /// See `Predictor`.
    #[inline(always)]
    pub(super) fn predict(&self, params: &Params, nodes: &mut [Node<W>]) {
        let (h, zero, fresh, smooth) = (params.h, self.scheme.like(0.0), self.has(STARTING), self.has(SECOND_ORDER));
        let (carried, beta) = (self.by_scheme([0.5, 1.0 / 3.0, 0.0]), self.by_scheme([0.5, 4.0 / 9.0, 1.0]));
        let (rate, reach, one) =
            ((self.by_scheme([0.5, 2.0 / 3.0, 1.0]) * h).inverse(), beta * (h * h), zero.like(1.0));
        let Vec3 { x, y, z } = params.gravity;
        let (gravity, drag) =
            (Triple { x: zero.like(x), y: zero.like(y), z: zero.like(z) }, reach * rate * params.drag);
        let (relief, settling) = ((one + drag).inverse(), (self.settling * rate).at_least(zero.like(LEAST_SETTLING)));
        let (inertia, mut before) =
            ((one + drag) / reach, (self.particles[0].position, self.particles[0].remainder, Triple::all(zero), zero));
        for (particle, node) in self.particles.iter().zip(nodes) {
            let (steady, moves) = (particle.velocity * h, particle.mass.is_positive());
            let last_step = steady.or(fresh, particle.last_step);
            let blended = steady + ((last_step - steady) * (1.0 / 3.0) + particle.kick * (2.0 / 9.0 * h));
            let guess =
                (steady + particle.kick * (0.5 * h)).or(smooth, steady.or(fresh, last_step + gravity * (h * h)));
            node.coast = blended.or(smooth, last_step);
            node.aim = node.coast + (gravity * reach - (node.coast - last_step * carried) * drag) * relief;
            (node.step, node.inertia) = (guess.only(moves), particle.mass * inertia);

            let (span, moved) =
                ((particle.position - before.0) + (particle.remainder - before.1), last_step - before.2);
            let (length, present) = (span.fused_dot(span).root(), particle.rest_length.is_positive());
            let damping = particle.damping * rate + particle.stiffness * settling * particle.rigid;
            // A difference of squares keeps the digits that a difference of lengths would lose.
            let lengths =
                (length + (span - moved).fused_dot(span - moved).root()).at_least(zero.like(f32::MIN_POSITIVE));
            let lengthened = moved.fused_dot(span * 2.0 - moved) / lengths;
            node.compliance = (particle.stiffness + damping).inverse().or(present, one);
            let load = particle.stiffness * (length - particle.rest_length)
                - damping * carried * lengthened.or(!(fresh & particle.rigid.is_positive()), zero);
            let lightest = node.inertia.at_most(before.3).or(moves & before.3.is_positive(), node.inertia + before.3);
            (node.span, node.length, node.elongation) = (span, length, (load * node.compliance).only(present));
            (node.buckling, node.penalty) = (lightest * particle.rest_length * BUCKLING, particle.penalty * lightest);
            node.inverse_rest = particle.rest_length.inverse().only(present);
            (node.tension, node.inverse_rigid_length) = (particle.tension, particle.rigid * node.inverse_rest);
            before = (particle.position, particle.remainder, last_step, node.inertia);
        }
    }

    /// If any lane is at fault, returns each one's first place that is too fast and that is overstretched.
    #[inline(always)]
    pub(super) fn finish(&mut self, params: &Params, nodes: &[Node<W>]) -> Option<[W; 2]> {
        let (h, zero, smooth, calming) =
            (params.h, self.scheme.like(0.0), self.has(SECOND_ORDER), self.has(EULER_AGAIN));
        let (rate, leeway) =
            ((self.by_scheme([0.5, 2.0 / 3.0, 1.0]) * h).inverse(), self.by_scheme([JOLT, JOLT, CALM]));
        let steady = self.acceleration * self.acceleration * (h * h * JOLT);
        let (mut roughness, mut before, nowhere) = (zero, Triple::all(zero), zero.like(f32::MAX));
        let (mut fast, mut stretched) = (nowhere, nowhere);
        for (index, (particle, node)) in self.particles.iter_mut().zip(nodes).enumerate() {
            let kick = (node.step - node.coast) * rate + (particle.kick * (1.0 / 3.0)).only(smooth);
            let (change, allowed) = (kick - particle.kick, leeway * particle.kick.fused_dot(particle.kick) + steady);
            roughness = roughness + particle.mass * (change.fused_dot(change) - allowed);
            let (span, loaded) = (
                node.span + (node.step - before),
                node.tension.exceeds(particle.stiffness * particle.rest_length * OVERSTRETCHED),
            );
            let squared = span.fused_dot(span) * (node.inverse_rigid_length * node.inverse_rigid_length);
            let too_long = squared.exceeds(zero.like((1.0 + OVERSTRETCHED).powi(2)).or(loaded, zero.like(4.0)));
            self.longest = self.longest.at_least(squared);
            stretched = stretched.at_most(zero.like(index as f32)).or(too_long, stretched);
            (particle.kick, particle.tension, before) =
                (kick.only(particle.mass.is_positive()), node.tension, node.step);
        }
        let calm = zero.like(EULER_AGAIN as f32).or(self.has(EULER), zero.like(SECOND_ORDER as f32));
        self.scheme = zero.like(EULER as f32).or(roughness.is_positive(), calm);
        let (goes_on, limit) = (self.has(SECOND_ORDER), zero.like(params.speed_limit * params.speed_limit));
        for (index, (particle, node)) in self.particles.iter_mut().zip(nodes).enumerate() {
            let (before, moved, mean) = (particle.position, particle.remainder + node.step, node.step * h.recip());
            particle.position = before + moved;
            particle.remainder = moved + (before - particle.position);
            let velocity = (mean + particle.kick * 0.5).or(calming, particle.velocity + particle.kick);
            (particle.velocity, particle.last_step) =
                (velocity.or(goes_on & particle.mass.is_positive(), mean), node.step);
            let sound = limit.exceeds(particle.velocity.fused_dot(particle.velocity));
            fast = fast.or(sound, fast.at_most(zero.like(index as f32)));
        }
        if W::any(nowhere.exceeds(fast.at_most(stretched))) { Some([fast, stretched]) } else { None }
    }
}
