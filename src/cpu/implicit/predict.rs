//! The twin of `shaders/implicit/predict.wgsl`.

use glam::Vec3;

use super::{Course, Job, Part, apart};
use crate::model::implicit::layout::{BEND, FRESH, Flex, Material, Progress};
use crate::model::layout::{NONE, SHORTEST_SQUARED};
use crate::rig::tuning::single::{BUCKLING, LEAST_SETTLING, MOST_AIR_DRAG, STRAIGHT};
use crate::scene::MOST_CORNERS;

impl Job<'_> {
    /// What a line's rest length is multiplied by at the end of the substep, and how much of that is new.
    fn winding(&self, material: &Material) -> (f32, f32) {
        if material.winch == NONE {
            return (1.0, 0.0);
        }
        let cue = &self.cues[material.winch as usize];
        (cue.value.x + cue.change.x, cue.change.x)
    }
}

impl Part<'_> {
    pub fn steer(&mut self, job: Job) {
        for cart in self.beads.iter_mut().filter(|bead| bead.piece != NONE) {
            for _ in 0..MOST_CORNERS {
                let under = &job.model.pieces[cart.piece as usize];
                let speed = cart.velocity.dot(under.tangent);
                let (corner, remainder, next, sign) = if speed > 0.0 {
                    (under.end, under.end_remainder, under.next, 1.0)
                } else {
                    (under.start, under.start_remainder, under.previous, -1.0)
                };
                let past = ((cart.position - corner) + (cart.remainder - remainder)).dot(under.tangent);
                if next == NONE || (past + speed * job.params.h) * sign <= 0.0 {
                    break;
                }
                let tangent = job.model.pieces[next as usize].tangent;
                (cart.position, cart.remainder) = (corner, remainder + tangent * past);
                cart.last_step = tangent * cart.last_step.dot(under.tangent);
                cart.kick = tangent * cart.kick.dot(under.tangent);
                (cart.velocity, cart.piece) = (tangent * speed, next);
            }
        }
    }

    #[inline(always)]
    fn guess(&self, node: usize, job: Job) -> Vec3 {
        match &self.fixtures[node] {
            fixture if fixture.mass > 0.0 => Course::of(&self.beads[node], job.params).guess,
            fixture if fixture.cue != NONE => job.cues[fixture.cue as usize].change,
            _ => Vec3::ZERO,
        }
    }

    pub fn predict(&mut self, job: Job) {
        let (params, h) = (job.params, job.params.h);
        let looks_at_lines = job.model.looks_at_lines();
        *self.progress = Progress::default();
        for (node, fixture) in self.fixtures.iter().enumerate() {
            if fixture.mass == 0.0 {
                self.attempts[node].step = self.guess(node, job);
                continue;
            }
            let (bead, course) = (&self.beads[node], Course::of(&self.beads[node], params));
            let (mass, mut force) =
                if looks_at_lines { self.mass_and_wind(node, job) } else { (fixture.mass, Vec3::ZERO) };
            if fixture.cue != NONE {
                force += job.cues[fixture.cue as usize].value + job.cues[fixture.cue as usize].change;
            }
            let mut acceleration = params.gravity + force * (1.0 / mass);
            for attractor in &job.model.attractors {
                let toward = (attractor.position - bead.position)
                    + (attractor.position_remainder - bead.remainder - course.guess);
                let squared = toward.length_squared() + attractor.softening * attractor.softening;
                if squared > SHORTEST_SQUARED {
                    acceleration += toward * (1.0 / squared.sqrt()) * (attractor.strength / squared);
                }
            }
            let (reach, drag) = (course.beta * h * h, params.drag * course.beta * h / course.gamma);
            let attempt = &mut self.attempts[node];
            attempt.aim =
                course.coast + (acceleration * reach - (course.coast - course.still()) * drag) * (1.0 / (1.0 + drag));
            (attempt.step, attempt.inertia) = (course.guess, mass * (1.0 + drag) / reach);
        }
    }

    /// A particle's mass after winching, and the air's force on it through half of each of its segments.
    fn mass_and_wind(&self, node: usize, job: Job) -> (f32, Vec3) {
        let (course, h, own_mass) = (Course::of(&self.beads[node], job.params), job.params.h, self.fixtures[node].mass);
        let air = job.model.wind.0 - (course.guess - course.still()) / (course.gamma * h);
        let (mut mass, mut force) = (own_mass, Vec3::ZERO);
        for share in self.sparsity.shares_of(node).iter().filter(|share| share.element & BEND == 0) {
            let line = &self.fixtures[share.element as usize];
            let (material, [a, b]) = (&job.model.materials[line.material as usize], [line.a as usize, line.b as usize]);
            mass += 0.5 * material.density * line.rest_length * (job.winding(material).0 - 1.0);
            if self.beads[share.element as usize].parted == 0 {
                let span = apart(&self.beads[a], &self.beads[b]) + (self.guess(b, job) - self.guess(a, job));
                let square = air - span * (air.dot(span) / span.length_squared().max(SHORTEST_SQUARED));
                let drag = job.model.wind.1 * material.radius * span.length() * square.length();
                force += square * drag.min(MOST_AIR_DRAG * own_mass / h);
            }
        }
        (mass, force)
    }

    pub fn prepare(&mut self, job: Job) {
        (0..self.fixtures.len()).for_each(|node| self.prepare_line(node, job));
        (0..self.bends.len()).for_each(|bend| self.flexes[bend] = self.flex(bend, job));
    }

    #[inline(always)]
    fn prepare_line(&mut self, node: usize, job: Job) {
        let (fixture, h) = (&self.fixtures[node], job.params.h);
        let (material, [a, b]) =
            (&job.model.materials[fixture.material as usize], [fixture.a as usize, fixture.b as usize]);
        let (span, (winding, wound)) = (apart(&self.beads[a], &self.beads[b]), job.winding(material));
        let (rest, stiffness) = (fixture.rest_length * winding, fixture.stiffness / winding);
        let (length, paid_out) = (span.length(), fixture.rest_length * wound);
        let (from, to) = (Course::of(&self.beads[a], job.params), Course::of(&self.beads[b], job.params));
        let (moved, rate) = (to.last_step - from.last_step, 1.0 / (from.gamma * h));
        let settling = if material.rigid != 0 { (self.system.settling * rate).max(LEAST_SETTLING) } else { 0.0 };
        let damping =
            if material.pull_only != 0 && length < rest { 0.0 } else { material.damping * rate + stiffness * settling };
        // A difference of squares keeps the digits that a difference of lengths would lose.
        let lengthened = moved.dot(2.0 * span - moved) / (length + (span - moved).length()).max(f32::MIN_POSITIVE);
        let carried = if material.rigid != 0 && self.beads[a].gait == FRESH { 0.0 } else { from.carried };
        let compliance = 1.0 / (stiffness + damping);
        let elongation =
            (stiffness * (length - rest) - damping * (paid_out + carried * (lengthened - paid_out))) * compliance;
        let inertias = [self.attempts[a].inertia, self.attempts[b].inertia];
        let lightest = if inertias.contains(&0.0) { inertias[0] + inertias[1] } else { inertias[0].min(inertias[1]) };
        let mut buckling = BUCKLING * lightest * rest;
        if material.bending_stiffness > 0.0 {
            let bending = material.bending_stiffness / rest;
            buckling = buckling.max((bending * lightest).sqrt().min(2.0 * bending / rest));
        }
        let (attempt, present) = (&mut self.attempts[node], fixture.rest_length > 0.0 && self.beads[node].parted == 0);
        (attempt.span, attempt.lightest, attempt.buckling) = (span, lightest, buckling);
        (attempt.length, attempt.elongation) = (length, if present { elongation } else { 0.0 });
        (attempt.rest_length, attempt.compliance) = if present { (rest, compliance) } else { (0.0, 1.0) };
    }

    fn flex(&self, number: usize, job: Job) -> Flex {
        let bend = &self.bends[number];
        let (nodes, lines) = ([bend.before, bend.middle, bend.after], [bend.line_before, bend.line_after]);
        if lines.iter().any(|&line| self.beads[line as usize].parted != 0) {
            return Flex::default();
        }
        let material = &job.model.materials[self.fixtures[lines[1] as usize].material as usize];
        let [first, second] = lines.map(|line| self.fixtures[line as usize].rest_length * job.winding(material).0);
        let (before, spread) =
            if bend.before == bend.middle { (0.0, 0.5 * second) } else { (1.0 / first, 0.5 * (first + second)) };
        let ([a, b, c], after) = (nodes.map(|node| &self.beads[node as usize]), 1.0 / second);
        let turn = apart(b, c) * after - apart(a, b) * before - bend.clamp;
        let turned = |[a, b, c]: [Vec3; 3]| turn + ((c - b) * after - (b - a) * before);
        let guessed = turned(nodes.map(|node| self.attempts[node as usize].step));
        let courses = [a, b, c].map(|bead| Course::of(bead, job.params));
        let strength = material.bending_damping / (spread * courses[1].gamma * job.params.h);
        let damping = guessed * (strength / (guessed.length_squared() + STRAIGHT * STRAIGHT)).sqrt();
        Flex {
            turn,
            stiffness: material.bending_stiffness / spread,
            weights: Vec3::new(before, -before - after, after),
            undamped: damping.dot(turned(courses.map(|course| course.still()))),
            damping,
            ..Flex::default()
        }
    }
}
