//! What is known before the solve: where particles are headed, and the laws of constraints and bends.
//!
//! ```text
//! a particle:    m (d − coast) / (β h²) = F                    for its step d
//! a constraint:  T = k (|x₂ − x₁| − L) + c d|x₂ − x₁|/dt
//! a bend:        E = EI |t₂ − t₁|² / (2 s)                     t = (x₂ − x₁) / L,  s = (L₁ + L₂) / 2
//! ```

use glam::{DQuat, DVec3};

use super::{BendTerm, Implicit, Law, Predictor};
use crate::model::stride::Stride;
use crate::physics::reference::air;
use crate::physics::reference::fields::attraction;
use crate::scene::{Constraint, MOST_CORNERS};
use crate::solver::implicit::setup::Component;
use crate::solver::implicit::tuning::{BUCKLING, LEAST_SETTLING, MOST_AIR_DRAG, STRAIGHT};
use crate::state::Scheme;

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

    /// What a constraint's rest length is multiplied by, at the start of the substep and at its end.
    pub(super) fn winding(&self, constraint: &Constraint) -> [f64; 2] {
        let kinematic =
            constraint.rope.and_then(|rope| self.animation.winches[rope]).map(|kinematic| self.kinematics[kinematic]);
        kinematic.map_or([1.0; 2], |kinematic| [kinematic.value.x, kinematic.value.x + kinematic.change.x])
    }

    pub(super) fn predict(&mut self, stride: &Stride) {
        let h = stride.h;
        let mut masses: Vec<f64> = self.particles.iter().map(|particle| particle.mass).collect();
        for (constraint, rope) in self
            .setup
            .constraints
            .iter()
            .filter_map(|constraint| Some((constraint, &self.scene.ropes[constraint.rope?])))
        {
            let gained = rope.linear_mass() * constraint.law.rest_length * (self.winding(constraint)[1] - 1.0);
            constraint.ends.iter().for_each(|&end| masses[end] += gained / 2.0);
        }
        for particle in &mut self.particles {
            let moved = particle.kinematic.map_or(DVec3::ZERO, |kinematic| self.kinematics[kinematic].change);
            particle.step = if particle.fixed { moved } else { Predictor::of(particle, stride).guess };
        }
        let forces = self.wind(stride);
        for ((particle, mass), mut force) in
            self.particles.iter_mut().zip(masses).zip(forces).filter(|it| !it.0.0.fixed)
        {
            force += particle.kinematic.map_or(DVec3::ZERO, |kinematic| self.kinematics[kinematic].end());
            force += mass * attraction(&self.scene.attractors, particle.position + particle.step);
            // Drag acts on the velocity at the end, so it draws the step toward one that ends at rest.
            let predictor = Predictor::of(particle, stride);
            let (inertia, drag) = (mass / (predictor.beta * h * h), stride.drag * mass / (predictor.gamma * h));
            particle.inertia = inertia + drag;
            particle.aim = (inertia * predictor.coast + drag * predictor.still() + force + mass * stride.gravity)
                / particle.inertia;
        }
        for force in &self.applied {
            let (predictor, particle) =
                (Predictor::of(&self.particles[force.particle], stride), &mut self.particles[force.particle]);
            let (steps, rate) =
                ([particle.position, predictor.still(), predictor.guess], (predictor.gamma * h).recip());
            let (slack, stiffness) = force.grab.as_spring(steps, rate, stride.elapsed + h);
            particle.aim =
                (particle.inertia * particle.aim + stiffness * slack + force.steady) / (particle.inertia + stiffness);
            particle.inertia += stiffness;
        }
    }

    /// The air's force on each particle, through half of each of its segments.
    fn wind(&self, stride: &Stride) -> Vec<DVec3> {
        let mut forces = vec![DVec3::ZERO; self.particles.len()];
        let Some(wind) = stride.wind else { return forces };
        let winds =
            Vec::from_iter(self.particles.iter().map(|particle| particle.position).map(wind.field(stride.time)));
        for (constraint, _) in
            self.setup.constraints.iter().zip(&self.tensions).filter(|(_, tension)| tension.is_some())
        {
            let (span, radius) =
                (self.span(constraint.ends), constraint.rope.map_or(0.0, |rope| self.scene.ropes[rope].radius));
            for end in constraint.ends {
                let (particle, predictor) = (&self.particles[end], Predictor::of(&self.particles[end], stride));
                let flow = winds[end] - (predictor.guess - predictor.still()) / (predictor.gamma * stride.h);
                let (square, drag) = air::on_segment(&wind, flow, span, radius);
                forces[end] += square * drag.min(MOST_AIR_DRAG * particle.mass / stride.h);
            }
        }
        forces
    }

    pub(super) fn prepare(&mut self, stride: &Stride) {
        for component in &self.setup.components {
            for &number in self.setup.constraint_at[component.nodes.clone()].iter().flatten() {
                let constraint = &self.setup.constraints[number];
                self.laws[number] = self.law(constraint, component, stride);
            }
        }
        for (number, bend) in self.setup.bends.iter().enumerate() {
            let (rope, particles) = (&self.scene.ropes[bend.rope], bend.particles.map(|it| &self.particles[it]));
            let lengths = bend
                .constraints
                .map(|it| self.setup.constraints[it].law.rest_length * self.winding(&self.setup.constraints[it])[1]);
            let (turn, spread) = bend.turn(particles.map(|particle| particle.position), lengths);
            let before = if bend.clamp == DVec3::ZERO { 1.0 / lengths[0] } else { 0.0 };
            let weights = [before, -before - 1.0 / lengths[1], 1.0 / lengths[1]];
            let turned = |steps: [DVec3; 3]| turn + (0..3).map(|it| weights[it] * steps[it]).sum::<DVec3>();
            let (guessed, predictors) =
                (turned(particles.map(|it| it.step)), particles.map(|it| Predictor::of(it, stride)));
            let damping = rope.bending_damping / (spread * predictors[1].gamma * stride.h);
            let bend_term = BendTerm {
                turn,
                weights,
                stiffness: rope.bending_stiffness / spread,
                damping: damping.sqrt() * guessed / guessed.length().hypot(STRAIGHT),
                undamped: turned(predictors.map(|predictor| predictor.still())),
            };
            let whole = bend.constraints.iter().all(|&constraint| self.tensions[constraint].is_some());
            self.bend_terms[number] = if whole { bend_term } else { BendTerm::default() };
        }
    }

    fn law(&self, constraint: &Constraint, component: &Component, stride: &Stride) -> Law {
        let ([a, b], winding) = (constraint.ends.map(|end| &self.particles[end]), self.winding(constraint));
        let ([rest_before, rest], span) =
            (winding.map(|scale| scale * constraint.law.rest_length), b.position - a.position);
        let (from, to) = (Predictor::of(a, stride), Predictor::of(b, stride));
        // Damping acts like a second spring, whose rest length is the one at which the constraint would stop
        // lengthening.
        let lengthened = span.length() - (span - to.last_step + from.last_step).length() - (rest - rest_before);
        // A rigid constraint starts still, or a speed along it would be left as an error in its length.
        let carried = if constraint.rigid && a.history.scheme == Scheme::Starting { 0.0 } else { from.carried };
        let undamped = span.length() - rest_before + carried * lengthened;
        let slack = constraint.law.pull_only && span.length() < rest;
        let (stiffness, moment) = (self.setup.stiffness(constraint, component) / winding[1], from.gamma * stride.h);
        let settling = if constraint.rigid { (component.settling / moment).max(LEAST_SETTLING) } else { 0.0 };
        let damping = if slack { 0.0 } else { constraint.law.damping / moment + stiffness * settling };

        let inertia = [a, b].iter().filter(|end| !end.fixed).map(|end| end.inertia).reduce(f64::min).unwrap_or(0.0);
        let bending = constraint.rope.map_or(0.0, |rope| self.scene.ropes[rope].bending_stiffness);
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
