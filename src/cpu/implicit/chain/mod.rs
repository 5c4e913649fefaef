//! Plain ropes: chains that nothing touches, bends, blows on, drives or breaks. They stay in the lanes through all
//! phases of a frame, where other systems are in them only for the solve.

mod solve;

use glam::Vec3;

use super::node::Node;
use super::touch::fall;
use super::{Job, Part};
use crate::cpu::width::{Triple, Wide};
use crate::model::implicit::Model;
use crate::model::implicit::layout::{CALMING, FRESH, JOLTED, SMOOTH};
use crate::model::layout::NONE;
use crate::rig::Pattern;
use crate::rig::tuning::flaw;
use crate::rig::tuning::single::{BUCKLING, CALM, JOLT, LEAST_SETTLING, OVERSTRETCHED};
use solve::Factors;

/// One particle of a pattern that is a chain, with the link that leads to it from the one before.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The node that has that link, if there is one.
    link: Option<usize>,
    flaw: Vec3,
    /// The place whose link is this particle's own node's.
    own: usize,
    moves: bool,
}

/// `None` unless some systems of one pattern are all plain ropes.
pub fn places(model: &Model, systems: std::ops::Range<usize>) -> Option<Vec<Place>> {
    let (pattern, systems): (&Pattern, _) =
        (&model.patterns[model.pattern_of[systems.start]].0, &model.systems[systems]);
    let (first, last) = (&systems[0], &systems[systems.len() - 1]);
    let fixtures = &model.fixtures[first.first_node as usize..(last.first_node + last.node_count) as usize];
    let is_plain = |fixture: &crate::model::implicit::layout::Fixture| {
        let material = &model.materials[fixture.material as usize];
        fixture.cue == NONE && (fixture.rest_length == 0.0 || material.is_rope != 0 && material.frailty == 0.0)
    };
    if !pattern.bends.is_empty() || !fixtures.iter().all(is_plain) {
        return None;
    }
    let place = |own: usize| Place { own, moves: fixtures[own].mass > 0.0, ..Place::default() };
    let mut places: Vec<Place> = (0..first.particle_count as usize).map(place).collect();
    for (node, &[a, b]) in pattern.ends.iter().enumerate().filter(|(_, [a, b])| a != b) {
        if a.abs_diff(b) != 1 || places[a.max(b)].link.replace(node).is_some() {
            return None;
        }
        places[a.max(b)].flaw = flaw(node).as_vec3() * if a < b { 1.0 } else { -1.0 };
        places.get_mut(node).into_iter().for_each(|place| place.own = a.max(b));
    }
    Some(places)
}

#[derive(Clone, Copy)]
struct Particle<W> {
    position: Triple<W>,
    remainder: Triple<W>,
    velocity: Triple<W>,
    last_step: Triple<W>,
    kick: Triple<W>,
    coast: Triple<W>,
    mass: W,
    /// Of its link.
    stiffness: W,
    damping: W,
    ballast: W,
}

struct Chain<'a, W> {
    places: &'a [Place],
    particles: Vec<Particle<W>>,
    nodes: Vec<Node<W>>,
    factors: Vec<Factors<W>>,
    /// For each system. Its particles all have one gait.
    gait: W,
    settling: W,
    acceleration: W,
    rounding: W,
}

/// Returns whether it stepped them. After a fault it leaves them as they were, for the phases to find and name it.
#[inline(always)]
pub fn step<W: Wide>(zero: W, places: &[Place], group: &mut [Part], job: Job, (substeps, most): (u32, u32)) -> bool {
    let mut chain = Chain::gather(zero, places, group, job);
    for _ in 0..substeps {
        chain.predict(job);
        solve::solve(&mut chain, fall(job), most);
        if W::any(chain.finish(job)) {
            return false;
        }
    }
    for (lane, part) in group.iter_mut().enumerate() {
        for (index, (particle, place)) in chain.particles.iter().zip(places).enumerate() {
            let bead = &mut part.beads[index];
            (bead.position, bead.remainder) = (particle.position.lane(lane), particle.remainder.lane(lane));
            (bead.velocity, bead.gait) = (particle.velocity.lane(lane), chain.gait.lane(lane) as u32);
            (bead.last_step, bead.kick) = (particle.last_step.lane(lane), particle.kick.lane(lane));
            place.link.iter().for_each(|&link| part.beads[link].tension = chain.nodes[index].tension.lane(lane));
        }
    }
    true
}

impl<'a, W: Wide> Chain<'a, W> {
    /// Spare lanes repeat the last system.
    #[inline(always)]
    fn gather(zero: W, places: &'a [Place], group: &[Part], job: Job) -> Self {
        let none = Triple::all(zero);
        let blank = Particle {
            position: none,
            remainder: none,
            velocity: none,
            last_step: none,
            kick: none,
            coast: none,
            mass: zero,
            stiffness: zero,
            damping: zero,
            ballast: zero,
        };
        let (particles, nodes) = (vec![blank; places.len()], vec![Node::blank(zero); places.len()]);
        let factors = vec![Factors::blank(zero); places.len()];
        let mut chain =
            Self { places, particles, nodes, factors, gait: zero, settling: zero, acceleration: zero, rounding: zero };
        for (lane, part) in (0..W::LANES).map(|lane| (lane, &group[lane.min(group.len() - 1)])) {
            chain.gait.set_lane(lane, part.beads[0].gait as f32);
            chain.settling.set_lane(lane, part.system.settling);
            chain.acceleration.set_lane(lane, part.system.acceleration);
            chain.rounding.set_lane(lane, part.system.rounding);
            for (index, (particle, node)) in chain.particles.iter_mut().zip(&mut chain.nodes).enumerate() {
                let bead = &part.beads[index];
                particle.position.set_lane(lane, bead.position);
                particle.remainder.set_lane(lane, bead.remainder);
                particle.velocity.set_lane(lane, bead.velocity);
                particle.last_step.set_lane(lane, bead.last_step);
                particle.kick.set_lane(lane, bead.kick);
                particle.mass.set_lane(lane, part.fixtures[index].mass);
                let Some(link) = places[index].link.filter(|&link| part.beads[link].parted == 0) else { continue };
                let (fixture, material) =
                    (&part.fixtures[link], &job.model.materials[part.fixtures[link].material as usize]);
                particle.stiffness.set_lane(lane, fixture.stiffness);
                particle.damping.set_lane(lane, material.damping);
                particle.ballast.set_lane(lane, fixture.ballast);
                node.rest_length.set_lane(lane, fixture.rest_length);
                node.tension.set_lane(lane, part.beads[link].tension);
                node.rigid.set_lane(lane, material.rigid as f32);
            }
        }
        chain
    }

    #[inline(always)]
    fn has(&self, gait: u32) -> W::Mask {
        self.gait.exceeds(self.gait.like(gait as f32 - 0.5)) & self.gait.like(gait as f32 + 0.5).exceeds(self.gait)
    }

    /// One value for a first substep, one for BDF2, and one for backward Euler.
    #[inline(always)]
    fn by_gait(&self, [fresh, smooth, jolted]: [f32; 3]) -> W {
        let any = self.gait;
        any.like(fresh).or(self.has(FRESH), any.like(smooth).or(self.has(SMOOTH), any.like(jolted)))
    }

    /// `predict` and `prepare`; see `Course`.
    #[inline(always)]
    fn predict(&mut self, job: Job) {
        let (h, zero, fresh, smooth) = (job.params.h, self.gait.like(0.0), self.has(FRESH), self.has(SMOOTH));
        let (carried, beta) = (self.by_gait([0.5, 1.0 / 3.0, 0.0]), self.by_gait([0.5, 4.0 / 9.0, 1.0]));
        let (rate, reach, one) = ((self.by_gait([0.5, 2.0 / 3.0, 1.0]) * h).inverse(), beta * (h * h), zero.like(1.0));
        let Vec3 { x, y, z } = job.params.gravity;
        let (gravity, drag) =
            (Triple { x: zero.like(x), y: zero.like(y), z: zero.like(z) }, reach * rate * job.params.drag);
        let (relief, settling) = ((one + drag).inverse(), (self.settling * rate).at_least(zero.like(LEAST_SETTLING)));
        let (inertia, mut before) =
            ((one + drag) / reach, (self.particles[0].position, self.particles[0].remainder, Triple::all(zero), zero));
        for (particle, node) in self.particles.iter_mut().zip(&mut self.nodes) {
            let (steady, moves) = (particle.velocity * h, particle.mass.is_positive());
            let last_step = steady.or(fresh, particle.last_step);
            let blended = steady + ((last_step - steady) * (1.0 / 3.0) + particle.kick * (2.0 / 9.0 * h));
            let guess =
                (steady + particle.kick * (0.5 * h)).or(smooth, steady.or(fresh, last_step + gravity * (h * h)));
            particle.coast = blended.or(smooth, last_step);
            node.aim = particle.coast + (gravity * reach - (particle.coast - last_step * carried) * drag) * relief;
            (node.step, node.inertia) = (guess.only(moves), particle.mass * inertia);

            let (span, moved) =
                ((particle.position - before.0) + (particle.remainder - before.1), last_step - before.2);
            let (length, present) = (span.dot(span).root(), node.rest_length.is_positive());
            let damping = particle.damping * rate + particle.stiffness * settling * node.rigid;
            // A difference of squares keeps the digits that a difference of lengths would lose.
            let lengths = (length + (span - moved).dot(span - moved).root()).at_least(zero.like(f32::MIN_POSITIVE));
            let lengthened = moved.dot(span * 2.0 - moved) / lengths;
            node.compliance = (particle.stiffness + damping).inverse().or(present, one);
            let load = particle.stiffness * (length - node.rest_length) - damping * carried * lengthened;
            let lightest = node.inertia.at_most(before.3).or(moves & before.3.is_positive(), node.inertia + before.3);
            (node.span, node.length, node.elongation) = (span, length, (load * node.compliance).only(present));
            (node.buckling, node.ballast, node.is_rope) =
                (lightest * node.rest_length * BUCKLING, particle.ballast * lightest, one);
            before = (particle.position, particle.remainder, last_step, node.inertia);
        }
    }

    /// Returns the lanes that are at fault.
    #[inline(always)]
    fn finish(&mut self, job: Job) -> W::Mask {
        let (h, zero, smooth, calming) = (job.params.h, self.gait.like(0.0), self.has(SMOOTH), self.has(CALMING));
        let (rate, leeway) = ((self.by_gait([0.5, 2.0 / 3.0, 1.0]) * h).inverse(), self.by_gait([JOLT, JOLT, CALM]));
        let steady = self.acceleration * self.acceleration * (h * h * JOLT);
        let (mut roughness, mut fault, mut before) = (zero, zero.is_positive(), Triple::all(zero));
        for (particle, node) in self.particles.iter_mut().zip(&self.nodes) {
            let kick = (node.step - particle.coast) * rate + (particle.kick * (1.0 / 3.0)).only(smooth);
            let (change, allowed) = (kick - particle.kick, leeway * particle.kick.dot(particle.kick) + steady);
            roughness = roughness + particle.mass * (change.dot(change) - allowed);
            let (span, loaded) = (
                node.span + (node.step - before),
                node.tension.exceeds(particle.stiffness * node.rest_length * OVERSTRETCHED),
            );
            let longest = node.rest_length * zero.like(1.0 + OVERSTRETCHED).or(loaded, zero.like(2.0));
            fault = fault | node.rigid.is_positive() & span.dot(span).exceeds(longest * longest);
            (particle.kick, before) = (kick.only(particle.mass.is_positive()), node.step);
        }
        let calm = zero.like(CALMING as f32).or(self.has(JOLTED), zero.like(SMOOTH as f32));
        self.gait = zero.like(JOLTED as f32).or(roughness.is_positive(), calm);
        let (goes_on, limit) = (self.has(SMOOTH), zero.like(job.params.speed_limit * job.params.speed_limit));
        for (particle, node) in self.particles.iter_mut().zip(&self.nodes) {
            let (before, moved, mean) = (particle.position, particle.remainder + node.step, node.step * h.recip());
            particle.position = before + moved;
            particle.remainder = moved + (before - particle.position);
            let velocity = (mean + particle.kick * 0.5).or(calming, particle.velocity + particle.kick);
            (particle.velocity, particle.last_step) =
                (velocity.or(goes_on & particle.mass.is_positive(), mean), node.step);
            fault = fault | !limit.exceeds(particle.velocity.dot(particle.velocity));
        }
        fault
    }
}
