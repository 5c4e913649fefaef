//! The twin of `shaders/implicit/newton.wgsl`, for one system or for sixteen alike ones. Where the shader gathers each
//! row's terms, this scatters each element's.

use glam::Vec3;

use super::contact::{Bearing, Contact};
use super::matrix::{Matrix, Pull, Stiffness};
use super::touch::fall;
use super::{Job, Part};
use crate::cpu::width::{Triple, Wide};
use crate::model::layout::{NONE, SHORTEST_SQUARED};
use crate::rig::tuning::single::{CONTACT_STIFFNESS, FIRMEST, FLAW, RECOVERY_LOAD, SETTLED, TRUSTED_TURN};
use crate::rig::tuning::{BRAKING_ITERATION, flaw};

#[derive(Clone, Copy)]
struct Node<W> {
    step: Triple<W>,
    aim: Triple<W>,
    inertia: W,
    span: Triple<W>,
    rest_length: W,
    compliance: W,
    buckling: W,
    lightest: W,
    length: W,
    elongation: W,
    tension: W,
    /// Its `scale` without tension.
    ballast: W,
    /// Each is 1 or 0.
    is_rope: W,
    rigid: W,
    pull_only: W,
    /// Left by `assemble` for `correct`: the scale, and one over the rest length if it is rigid.
    scale: W,
    fragility: W,
}

#[derive(Clone, Copy)]
struct Flex<W> {
    turn: Triple<W>,
    weights: Triple<W>,
    damping: Triple<W>,
    stiffness: W,
    undamped: W,
}

pub struct Newton<W: Wide> {
    zero: W,
    nodes: Vec<Node<W>>,
    flexes: Vec<Flex<W>>,
    contacts: Vec<Contact<W>>,
    /// For each particle, the force of other ropes and its stiffness; empty unless ropes collide.
    pushes: Vec<(Triple<W>, W)>,
    most_lift: W,
    /// Made when it is first needed.
    matrix: Option<Matrix<W>>,
}

impl<W: Wide> Newton<W> {
    #[inline(always)]
    pub fn new(zero: W) -> Self {
        Self {
            zero,
            nodes: Vec::new(),
            flexes: Vec::new(),
            contacts: Vec::new(),
            pushes: Vec::new(),
            most_lift: zero,
            matrix: None,
        }
    }

    #[inline(always)]
    pub fn solve(&mut self, group: &mut [Part], job: Job, most: u32) {
        let (mut open, mut rounding) = (self.zero, self.zero);
        for (lane, part) in group.iter().enumerate() {
            open.set_lane(lane, f32::from(part.progress.solved == 0));
            rounding.set_lane(lane, part.system.rounding);
        }
        if !W::any(open.is_positive()) {
            return;
        }
        self.gather(group, job);
        let mut matrix = match self.matrix.take() {
            Some(matrix) => matrix,
            None => Matrix::new(self.zero, group[0].sparsity),
        };
        for iteration in 0..most {
            self.assemble(&mut matrix, &group[0], iteration >= BRAKING_ITERATION);
            matrix.solve(group[0].sparsity, group[0].plan);
            let (change, longest) = self.correct(&mut matrix, &group[0], open.is_positive());
            open = open.only(change.exceeds((longest + open.like(fall(job))) * SETTLED + rounding));
            if !W::any(open.is_positive()) {
                break;
            }
        }
        self.matrix = Some(matrix);
        for (lane, part) in group.iter_mut().enumerate() {
            for ((node, attempt), bead) in self.nodes.iter().zip(part.attempts.iter_mut()).zip(part.beads.iter_mut()) {
                (attempt.step, bead.tension) = (node.step.lane(lane), node.tension.lane(lane));
            }
            for contact in &self.contacts {
                part.touches[contact.node * job.model.slots + contact.slot].force = contact.force.lane(lane);
            }
            part.progress.solved = (open.lane(lane) == 0.0).into();
        }
    }

    /// Spare lanes keep zeros, which they turn into NaNs that no other lane sees.
    #[inline(always)]
    fn gather(&mut self, group: &[Part], job: Job) {
        let (zero, none, slots) = (self.zero, Triple::all(self.zero), job.model.slots);
        let blank = Node {
            step: none,
            aim: none,
            inertia: zero,
            span: none,
            rest_length: zero,
            compliance: zero,
            buckling: zero,
            lightest: zero,
            length: zero,
            elongation: zero,
            tension: zero,
            ballast: zero,
            is_rope: zero,
            rigid: zero,
            pull_only: zero,
            scale: zero,
            fragility: zero,
        };
        self.nodes.resize(group[0].fixtures.len(), blank);
        self.flexes.resize(
            group[0].flexes.len(),
            Flex { turn: none, weights: none, damping: none, stiffness: zero, undamped: zero },
        );
        for (lane, part) in group.iter().enumerate() {
            self.most_lift.set_lane(lane, RECOVERY_LOAD * part.system.load);
            for (index, node) in self.nodes.iter_mut().enumerate() {
                node.set_lane(lane, part, index, job);
            }
            for (flex, its) in self.flexes.iter_mut().zip(part.flexes.iter()) {
                flex.turn.set_lane(lane, its.turn);
                flex.weights.set_lane(lane, its.weights);
                flex.damping.set_lane(lane, its.damping);
                flex.stiffness.set_lane(lane, its.stiffness);
                flex.undamped.set_lane(lane, its.undamped);
            }
        }
        self.contacts.clear();
        for slot in (0..group[0].touches.len()).filter(|&slot| group.iter().any(|part| part.touches[slot].key != NONE))
        {
            let mut contact = Contact::empty(zero, slot / slots, slot % slots);
            for (lane, part) in group.iter().enumerate() {
                contact.set_lane(lane, &part.touches[slot]);
            }
            self.contacts.push(contact);
        }
        self.pushes.clear();
        self.pushes.resize(group[0].pushes.len(), (none, zero));
        for (lane, part) in group.iter().enumerate() {
            for (push, fixture) in part.pushes.iter().zip(part.fixtures).filter(|(push, _)| push.pair_count > 0) {
                for (end, force, stiffness) in
                    [(fixture.a, push.on_a, push.stiffness_a), (fixture.b, push.on_b, push.stiffness_b)]
                {
                    let sum = &mut self.pushes[end as usize];
                    sum.0.set_lane(lane, sum.0.lane(lane) + force);
                    sum.1.set_lane(lane, sum.1.lane(lane) + stiffness);
                }
            }
        }
    }

    #[inline(always)]
    fn assemble(&mut self, matrix: &mut Matrix<W>, shape: &Part, braking: bool) {
        let zero = self.zero;
        matrix.clear();
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let inverse_rest = node.rest_length.inverse().only(node.rest_length.is_positive());
            (node.scale, node.fragility) =
                (node.ballast + node.tension.at_least(zero) * inverse_rest, node.rigid * inverse_rest);
            let (push, stiffness) = self.pushes.get(index).copied().unwrap_or((Triple::all(zero), zero));
            let diagonal = node.inertia + stiffness + if braking { node.scale } else { zero };
            let moves = shape.fixtures[index].mass > 0.0;
            matrix.start(
                index,
                (node.aim - node.step) * node.inertia + push,
                if moves { diagonal } else { zero.like(1.0) },
            );
        }
        for index in 0..self.nodes.len() {
            self.add_line(matrix, shape, index);
        }
        for contact in &self.contacts {
            let (fixture, joint) = (&shape.fixtures[contact.node], shape.plan.lines[contact.node][0].block);
            let (a, b, far, near) =
                (fixture.a as usize, fixture.b as usize, contact.share, zero.like(1.0) - contact.share);
            let (force, stiffness) = contact.force(self.bearing(contact, shape));
            let (torque, rocking) = contact.rocking(self.nodes[b].step - self.nodes[a].step);
            matrix.add_force(a, force * near - torque);
            matrix.add_force(b, force * far + torque);
            matrix.add(fixture.a, stiffness * (near * near) + rocking);
            matrix.add(fixture.b, stiffness * (far * far) + rocking);
            matrix.add(joint, stiffness * (near * far) - rocking);
        }
        for ((flex, bend), joints) in self.flexes.iter().zip(shape.bends).zip(&shape.plan.bends) {
            let (nodes, Triple { x, y, z }) = ([bend.before, bend.middle, bend.after], flex.weights);
            let (a, b, c) = (
                self.nodes[nodes[0] as usize].step,
                self.nodes[nodes[1] as usize].step,
                self.nodes[nodes[2] as usize].step,
            );
            let turn = flex.turn + ((c - b) * z - (b - a) * x);
            let moment = turn * flex.stiffness + flex.damping * (flex.damping.dot(turn) - flex.undamped);
            let stiffness = Stiffness::even(flex.stiffness) + Stiffness::outer(flex.damping, zero.like(1.0));
            for (index, (weight, across)) in [(x, x * y), (y, x * z), (z, y * z)].into_iter().enumerate() {
                matrix.add_force(nodes[index] as usize, moment * -weight);
                matrix.add(nodes[index], stiffness * (weight * weight));
                matrix.add(joints[index].block, stiffness * across);
            }
        }
    }

    /// A share of the line's stiffness, its scale, goes on the particles themselves. That changes no answer, but it
    /// keeps each block far from singular, in whatever order they are eliminated.
    #[inline(always)]
    fn add_line(&mut self, matrix: &mut Matrix<W>, shape: &Part, index: usize) {
        let (fixture, joints, zero) = (&shape.fixtures[index], &shape.plan.lines[index], self.zero);
        let (node, a, b, one) = (&self.nodes[index], fixture.a as usize, fixture.b as usize, zero.like(1.0));
        let parting = self.nodes[b].step - self.nodes[a].step;
        let span = node.span + parting;
        let length = span.dot(span).at_least(zero.like(SHORTEST_SQUARED)).root();
        let inverse_length = length.inverse();
        let (direction, excess) = (
            span * inverse_length,
            node.elongation + parting.dot(node.span + span) / (node.length + length) - node.compliance * node.tension,
        );
        let mut compliance = node.compliance;
        if index as u32 >= shape.system.first_limited {
            let least = ((node.lightest + node.tension.at_least(zero) / node.rest_length) * FIRMEST).inverse();
            compliance = compliance.at_least(least.only(node.lightest.is_positive() & node.rest_length.is_positive()));
        }
        let softening = (one + compliance * node.scale).inverse();
        let trial = node.tension + softening * node.scale * excess;
        let taut = node.rest_length.is_positive() & !(node.pull_only.is_positive() & zero.exceeds(trial));
        let buckled = (-node.buckling - node.tension).at_least(zero);
        let mut force = direction * trial;
        let mut geometric = node.tension * inverse_length;
        if W::any(node.rest_length.exceeds(length) | buckled.is_positive()) {
            let Vec3 { x, y, z } = flaw(index).as_vec3();
            let flaw = Triple { x: zero.like(x), y: zero.like(y), z: zero.like(z) };
            force = force + (flaw - direction * direction.dot(flaw)) * (node.is_rope * buckled * FLAW);
            geometric = (node.tension + buckled * 2.0) * length.at_least(node.rest_length).inverse();
        }
        let stiffness =
            Stiffness::split(direction.only(taut), (softening * node.scale).only(taut), geometric.only(taut));
        let (diagonal, side) = (-(compliance * softening).or(taut, one), (-softening * excess).or(taut, node.tension));
        let gradient = (direction * softening).only(taut);
        matrix.add_line([index, a, b], joints, Pull { force: force.only(taut), stiffness, gradient, diagonal, side });
    }

    #[inline(always)]
    fn bearing(&self, contact: &Contact<W>, shape: &Part) -> Bearing<W> {
        let fixture = &shape.fixtures[contact.node];
        let (a, b) = (&self.nodes[fixture.a as usize], &self.nodes[fixture.b as usize]);
        let stiffness = (self.nodes[contact.node].scale + a.inertia) * CONTACT_STIFFNESS;
        Bearing { step: a.step + (b.step - a.step) * contact.share, stiffness, most_lift: self.most_lift }
    }

    /// Returns the largest change that was asked for, and the longest step. A lane that is not `open` stands still,
    /// so that no system depends on its neighbours.
    #[inline(always)]
    fn correct(&mut self, matrix: &mut Matrix<W>, shape: &Part, open: W::Mask) -> (W, W) {
        let zero = self.zero;
        for index in (0..shape.system.particle_count as usize).filter(|&index| shape.fixtures[index].mass == 0.0) {
            matrix.silence(index);
        }
        let (mut sharpest, mut largest, mut longest) = (zero.like(TRUSTED_TURN * TRUSTED_TURN), zero, zero);
        for (node, fixture) in self.nodes.iter().zip(shape.fixtures) {
            let turn = (matrix.solution(fixture.b as usize).0 - matrix.solution(fixture.a as usize).0) * node.fragility;
            sharpest = sharpest.at_least(turn.dot(turn));
        }
        let trusted = zero.like(TRUSTED_TURN) / sharpest.root();
        for index in 0..self.contacts.len() {
            let (contact, fixture) = (&self.contacts[index], &shape.fixtures[self.contacts[index].node]);
            let (a, b) = (matrix.solution(fixture.a as usize).0, matrix.solution(fixture.b as usize).0);
            let corrected = contact.corrected(self.bearing(contact, shape), a + (b - a) * contact.share);
            self.contacts[index].force =
                (contact.force * (zero.like(1.0) - trusted) + corrected * trusted).or(open, contact.force);
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let (change, gained) = matrix.solution(index);
            node.step = (node.step + change * trusted).or(open, node.step);
            node.tension = (node.tension + gained * trusted).or(open, node.tension);
            (largest, longest) = (largest.at_least(change.dot(change)), longest.at_least(node.step.dot(node.step)));
        }
        (largest.root(), longest.root())
    }
}

impl<W: Wide> Node<W> {
    #[inline(always)]
    fn set_lane(&mut self, lane: usize, part: &Part, index: usize, job: Job) {
        let (attempt, fixture) = (&part.attempts[index], &part.fixtures[index]);
        let material = &job.model.materials[fixture.material as usize];
        let inertia =
            if attempt.rest_length > 0.0 { attempt.lightest } else { part.attempts[fixture.a as usize].inertia };
        self.step.set_lane(lane, attempt.step);
        self.aim.set_lane(lane, attempt.aim);
        self.span.set_lane(lane, attempt.span);
        self.inertia.set_lane(lane, attempt.inertia);
        self.rest_length.set_lane(lane, attempt.rest_length);
        self.compliance.set_lane(lane, attempt.compliance);
        self.buckling.set_lane(lane, attempt.buckling);
        self.lightest.set_lane(lane, attempt.lightest);
        self.length.set_lane(lane, attempt.length);
        self.elongation.set_lane(lane, attempt.elongation);
        self.tension.set_lane(lane, part.beads[index].tension);
        self.ballast.set_lane(lane, fixture.ballast * inertia);
        self.is_rope.set_lane(lane, material.is_rope as f32);
        self.rigid.set_lane(lane, material.rigid as f32);
        self.pull_only.set_lane(lane, material.pull_only as f32);
    }
}
