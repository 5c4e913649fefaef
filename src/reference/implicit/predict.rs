//! What is known before the solve: where particles are headed, and the laws of lines and bends.

use glam::{DQuat, DVec3};

use super::{Course, Flex, Implicit, Law};
use crate::rig::System;
use crate::rig::tuning::{BUCKLING, LEAST_SETTLING, MOST_AIR_DRAG, STRAIGHT};
use crate::scene::{Line, MOST_CORNERS};
use crate::schedule::Stride;
use crate::state::Gait;

impl Implicit {
    /// Moves a cart that is about to round a corner onto the line of the next piece, as far before the corner as it
    /// is now. Its step is then a straight one.
    pub(super) fn steer(&mut self) {
        for cart in &mut self.particles {
            for _ in 0..MOST_CORNERS {
                let Some(piece) = cart.piece.map(|number| &self.pieces[number as usize]) else { break };
                let reached = cart.position + self.h * cart.velocity;
                let ahead = usize::from(cart.velocity.dot(piece.tangent()) > 0.0);
                let beyond = (reached - piece.corners[ahead]).dot(piece.tangent()) * [-1.0, 1.0][ahead];
                let Some(next) = piece.neighbours[ahead].filter(|_| beyond > 0.0) else { break };
                let turn = DQuat::from_rotation_arc(piece.tangent(), self.pieces[next as usize].tangent());
                let along = |vector: DVec3| turn * vector.project_onto_normalized(piece.tangent());
                cart.position = piece.corners[ahead] + along(cart.position - piece.corners[ahead]);
                (cart.history.last_step, cart.history.kick) = (along(cart.history.last_step), along(cart.history.kick));
                (cart.velocity, cart.piece) = (along(cart.velocity), Some(next));
            }
        }
    }

    /// What a line's rest length is multiplied by, at the start of the substep and at its end.
    pub(super) fn winding(&self, line: &Line) -> [f64; 2] {
        let cue = line.rope.and_then(|rope| self.script.winches[rope]).map(|cue| self.cues[cue]);
        cue.map_or([1.0; 2], |cue| [cue.value.x, cue.value.x + cue.change.x])
    }

    pub(super) fn predict(&mut self, stride: &Stride) {
        let h = stride.h;
        let mut masses: Vec<f64> = self.particles.iter().map(|particle| particle.mass).collect();
        for (line, rope) in self.rig.lines.iter().filter_map(|line| Some((line, &self.scene.ropes[line.rope?]))) {
            let gained = rope.linear_mass() * line.law.rest_length * (self.winding(line)[1] - 1.0);
            line.ends.iter().for_each(|&end| masses[end] += gained / 2.0);
        }
        for particle in &mut self.particles {
            let moved = particle.cue.map_or(DVec3::ZERO, |cue| self.cues[cue].change);
            particle.step = if particle.fixed { moved } else { Course::of(particle, stride).guess };
        }
        let forces = self.wind(stride);
        for ((particle, mass), mut force) in
            self.particles.iter_mut().zip(masses).zip(forces).filter(|it| !it.0.0.fixed)
        {
            force += particle.cue.map_or(DVec3::ZERO, |cue| self.cues[cue].value + self.cues[cue].change);
            for attractor in &self.scene.attractors {
                let toward = attractor.position - particle.position - particle.step;
                let distance = toward.length().hypot(attractor.softening);
                if distance > 0.0 {
                    force += mass * attractor.strength * toward / distance.powi(3);
                }
            }
            // Drag acts on the velocity at the end, so it draws the step toward one that ends at rest.
            let course = Course::of(particle, stride);
            let (inertia, drag) = (mass / (course.beta * h * h), stride.drag * mass / (course.gamma * h));
            particle.inertia = inertia + drag;
            particle.aim =
                (inertia * course.coast + drag * course.still() + force + mass * stride.gravity) / particle.inertia;
        }
    }

    /// The air's force on each particle, through half of each of its segments.
    fn wind(&self, stride: &Stride) -> Vec<DVec3> {
        let mut forces = vec![DVec3::ZERO; self.particles.len()];
        let Some(wind) = self.scene.wind else { return forces };
        for (line, _) in self.rig.lines.iter().zip(&self.tensions).filter(|(_, tension)| tension.is_some()) {
            let (span, radius) = (self.span(line.ends), line.rope.map_or(0.0, |rope| self.scene.ropes[rope].radius));
            for end in line.ends {
                let (particle, course) = (&self.particles[end], Course::of(&self.particles[end], stride));
                let air = wind.velocity - (course.guess - course.still()) / (course.gamma * stride.h);
                let square = air.reject_from_normalized(span.normalize_or_zero());
                let drag = wind.pressure() * radius * span.length() * square.length();
                forces[end] += square * drag.min(MOST_AIR_DRAG * particle.mass / stride.h);
            }
        }
        forces
    }

    pub(super) fn prepare(&mut self, stride: &Stride) {
        for system in &self.rig.systems {
            for &number in self.rig.line_at[system.nodes.clone()].iter().flatten() {
                let line = &self.rig.lines[number];
                self.laws[number] = self.law(line, system, stride);
            }
        }
        for (number, bend) in self.rig.bends.iter().enumerate() {
            let (rope, particles) = (&self.scene.ropes[bend.rope], bend.particles.map(|it| &self.particles[it]));
            let lengths =
                bend.lines.map(|it| self.rig.lines[it].law.rest_length * self.winding(&self.rig.lines[it])[1]);
            let (turn, spread) = bend.turn(particles.map(|particle| particle.position), lengths);
            let before = if bend.clamp == DVec3::ZERO { 1.0 / lengths[0] } else { 0.0 };
            let weights = [before, -before - 1.0 / lengths[1], 1.0 / lengths[1]];
            let turned = |steps: [DVec3; 3]| turn + (0..3).map(|it| weights[it] * steps[it]).sum::<DVec3>();
            let (guessed, courses) = (turned(particles.map(|it| it.step)), particles.map(|it| Course::of(it, stride)));
            let damping = rope.bending_damping / (spread * courses[1].gamma * stride.h);
            let flex = Flex {
                turn,
                weights,
                stiffness: rope.bending_stiffness / spread,
                damping: damping.sqrt() * guessed / guessed.length().hypot(STRAIGHT),
                undamped: turned(courses.map(|course| course.still())),
            };
            let whole = bend.lines.iter().all(|&line| self.tensions[line].is_some());
            self.flexes[number] = if whole { flex } else { Flex::default() };
        }
    }

    fn law(&self, line: &Line, system: &System, stride: &Stride) -> Law {
        let ([a, b], winding) = (line.ends.map(|end| &self.particles[end]), self.winding(line));
        let ([rest_before, rest], span) = (winding.map(|scale| scale * line.law.rest_length), b.position - a.position);
        let (from, to) = (Course::of(a, stride), Course::of(b, stride));
        // Damping acts like a second spring, whose rest length is the one at which the line would stop lengthening.
        let lengthened = span.length() - (span - to.last_step + from.last_step).length() - (rest - rest_before);
        // A rigid line starts still, or a speed along it would be left as an error in its length.
        let carried = if line.rigid && a.history.gait == Gait::Fresh { 0.0 } else { from.carried };
        let undamped = span.length() - rest_before + carried * lengthened;
        let slack = line.law.pull_only && span.length() < rest;
        let (stiffness, moment) = (self.rig.stiffness(line, system) / winding[1], from.gamma * stride.h);
        let settling = if line.rigid { (system.settling / moment).max(LEAST_SETTLING) } else { 0.0 };
        let damping = if slack { 0.0 } else { line.law.damping / moment + stiffness * settling };

        let inertia = [a, b].iter().filter(|end| !end.fixed).map(|end| end.inertia).reduce(f64::min).unwrap_or(0.0);
        let bending = line.rope.map_or(0.0, |rope| self.scene.ropes[rope].bending_stiffness);
        let euler = (bending * inertia / rest).sqrt().min(2.0 * bending / (rest * rest));
        Law {
            rest_length: rest,
            lag: undamped * damping / (stiffness + damping),
            compliance: 1.0 / (stiffness + damping),
            inertia,
            buckling: euler.max(BUCKLING * inertia * rest),
        }
    }
}
