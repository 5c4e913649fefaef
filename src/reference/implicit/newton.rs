//! Newton's method on one system.

use glam::{DMat3, DVec3};

use super::Implicit;
use super::matrix::{Matrix, outer};
use crate::rig::tuning::{
    BRAKED_CONTACT, BRAKING_ITERATION, CONTACT_STIFFNESS, FIRMEST, FLAW, JAMMING_FRICTION, SETTLED, TRUSTED_TURN, flaw,
};
use crate::schedule::Stride;

/// A line at the present steps.
struct Pull {
    direction: DVec3,
    length: f64,
    /// How much longer it is than its tension explains.
    excess: f64,
    /// The compliance that this iteration expects of it.
    compliance: f64,
    slack: bool,
}

impl Implicit {
    pub(super) fn solve(&mut self, index: usize, most: u32, stride: &Stride) {
        let (pattern, particles) = (self.rig.systems[index].pattern, self.rig.systems[index].particles.clone());
        let mut matrices = std::mem::take(&mut self.matrices);
        for iteration in 0..most {
            if self.solved[index] {
                break;
            }
            let matrix = &mut matrices[pattern];
            let braking = iteration >= BRAKING_ITERATION;
            self.assemble(index, matrix, braking);
            matrix.solve(&self.rig.patterns[pattern].moving);
            self.correct(index, &matrix.side, braking);
            let longest = self.particles[particles.clone()].iter().map(|it| it.step.length()).fold(0.0, f64::max);
            let reach = longest + stride.gravity.length() * stride.h * stride.h;
            let settled = self.looseness() * (SETTLED * reach + self.rig.systems[index].rounding);
            self.solved[index] = matrix.side.iter().all(|change| change.length() <= settled);
        }
        self.matrices = matrices;
    }

    /// How stiffly a node's line, or with none its particle, resists being moved; in N/m. It only steers the
    /// iteration: it scales the trial forces that decide what is slack, what touches and what slips.
    fn scale(&self, system: usize, node: usize) -> f64 {
        let [a, b] = self.ends(system, node).map(|end| &self.particles[end]);
        let lighter = [a, b].into_iter().filter(|end| !end.fixed).min_by(|a, b| a.mass.total_cmp(&b.mass));
        let ballast = lighter.map_or(0.0, |end| (self.rig.systems[system].mass / end.mass).sqrt());
        let Some(line) = self.intact_line(node) else { return ballast * a.inertia };
        ballast * self.laws[line].inertia + self.tensions[line].unwrap_or(0.0).max(0.0) / self.laws[line].rest_length
    }

    fn contact_stiffness(&self, system: usize, node: usize) -> f64 {
        CONTACT_STIFFNESS * (self.scale(system, node) + self.particles[self.ends(system, node)[0]].inertia)
    }

    fn pull(&self, system: usize, node: usize, line: usize) -> Pull {
        let (law, tension) = (&self.laws[line], self.tensions[line].unwrap_or(0.0));
        let (direction, length) = self.span(self.ends(system, node)).normalize_and_length();
        let excess = length - law.rest_length - law.lag - law.compliance * tension;
        let (nodes, pattern) = (&self.rig.systems[system].nodes, &self.rig.patterns[self.rig.systems[system].pattern]);
        let beside = law.inertia + tension.max(0.0) / law.rest_length;
        let limited = pattern.is_net() && node - nodes.start >= pattern.moving.len() && law.inertia > 0.0;
        let compliance = if limited { law.compliance.max(1.0 / (FIRMEST * beside)) } else { law.compliance };
        let trial = tension + excess / (compliance + 1.0 / self.scale(system, node));
        Pull { direction, length, excess, compliance, slack: self.rig.lines[line].law.pull_only && trial < 0.0 }
    }

    /// The force on a line's first end, and its stiffness.
    fn line_force(&self, system: usize, node: usize, line: usize) -> (DVec3, DMat3) {
        let (Pull { direction, length, excess, compliance, slack }, law) =
            (self.pull(system, node, line), &self.laws[line]);
        if slack {
            return (DVec3::ZERO, DMat3::ZERO);
        }
        let (tension, along) = (self.tensions[line].unwrap_or(0.0), outer(direction, direction));
        // A pulled line resists being turned; without this term the substep would have to be very short. A pushed
        // one gives way. Past buckling the term is reflected, so that the iteration seeks a buckled shape.
        let buckled = (-law.buckling - tension).max(0.0);
        let geometric = (tension + 2.0 * buckled) / length.max(law.rest_length);
        let bias = if self.rig.lines[line].rope.is_some() { FLAW * buckled } else { 0.0 };
        let aside = flaw(node - self.rig.systems[system].nodes.start).reject_from_normalized(direction);
        let force = (tension + excess / compliance) * direction + bias * aside;
        (force, along * (1.0 / compliance) + (DMat3::IDENTITY - along) * geometric)
    }

    fn assemble(&self, index: usize, matrix: &mut Matrix, braking: bool) {
        let system = &self.rig.systems[index];
        let (first, load) = (system.particles.start, system.load);
        matrix.clear();
        for (particle, &(push, stiffness)) in system.particles.clone().zip(&self.pushes[first..]) {
            let me = &self.particles[particle];
            let force = me.inertia * (me.aim - me.step) + push;
            let brake = if braking { self.scale(index, system.nodes.start + particle - first) } else { 0.0 };
            matrix.add(&[(particle - first, 1.0)], force, DMat3::IDENTITY * (me.inertia + stiffness + brake));
        }
        for node in system.nodes.clone() {
            let [a, b] = self.ends(index, node);
            if let Some(line) = self.intact_line(node) {
                let (force, stiffness) = self.line_force(index, node, line);
                matrix.add(&[(a - first, 1.0), (b - first, -1.0)], force, stiffness);
            }
            for touch in &self.touches[node] {
                let moved = self.particles[a].step.lerp(self.particles[b].step, touch.share);
                let (force, stiffness) = touch.force(moved, self.contact_stiffness(index, node), load);
                matrix.add(&[(a - first, 1.0 - touch.share), (b - first, touch.share)], force, stiffness);
                let (force, stiffness) = touch.rocking(self.particles[b].step - self.particles[a].step);
                matrix.add(&[(a - first, -1.0), (b - first, 1.0)], force, stiffness);
            }
        }
        for (bend, flex) in self.rig.bends[system.bends.clone()].iter().zip(&self.flexes[system.bends.clone()]) {
            let weighted = [0, 1, 2].map(|it| (bend.particles[it] - first, flex.weights[it]));
            let turn = flex.turn + weighted.iter().map(|&(at, by)| by * self.particles[first + at].step).sum::<DVec3>();
            let moment = flex.stiffness * turn + flex.damping * flex.damping.dot(turn - flex.undamped);
            matrix.add(&weighted, -moment, DMat3::IDENTITY * flex.stiffness + outer(flex.damping, flex.damping));
        }
    }

    fn correct(&mut self, index: usize, changes: &[DVec3], braking: bool) {
        let system = self.rig.systems[index].clone();
        let change = |particle: usize| changes[particle - system.particles.start];
        let rigid =
            system.nodes.clone().filter_map(|node| self.intact_line(node)).filter(|&it| self.rig.lines[it].rigid);
        let turn = |line: usize| {
            let [a, b] = self.rig.lines[line].ends;
            change(a).distance(change(b)) / self.laws[line].rest_length
        };
        let trusted = TRUSTED_TURN / rigid.map(turn).fold(TRUSTED_TURN, f64::max);
        for node in system.nodes.clone() {
            let ([a, b], stiffness) = (self.ends(index, node), self.contact_stiffness(index, node));
            for touch in &mut self.touches[node] {
                let moved = self.particles[a].step.lerp(self.particles[b].step, touch.share);
                let before = touch.force;
                touch.correct(moved, change(a).lerp(change(b), touch.share), stiffness, system.load);
                let may_jam = braking && touch.friction > JAMMING_FRICTION;
                touch.force = before.lerp(touch.force, trusted * if may_jam { BRAKED_CONTACT } else { 1.0 });
            }
            if let Some(line) = self.intact_line(node) {
                let pull = self.pull(index, node, line);
                let tension = self.tensions[line].unwrap_or(0.0);
                let gained = (pull.excess + pull.direction.dot(change(b) - change(a))) / pull.compliance;
                self.tensions[line] = Some(if pull.slack { 0.0 } else { tension + trusted * gained });
            }
        }
        system.particles.clone().for_each(|particle| self.particles[particle].step += trusted * change(particle));
    }
}
