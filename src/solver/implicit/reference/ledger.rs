//! The energy that a component gains and loses in a substep. Each term is a force times the way that its point goes.

use glam::DVec3;

use super::{Implicit, Predictor};
use crate::model::stride::Stride;
use crate::solver::implicit::tuning::BUFFER;
use crate::state::Scheme;

impl Implicit {
    /// The work put in, and what friction, drag, damping and impact take; in J.
    pub(super) fn energies(&self, index: usize, island: usize, stride: &Stride) -> [f64; 5] {
        let component = &self.setup.components[index];
        let [mut work, mut friction, mut drag, mut damping, mut impact] = [0.0; 5];
        for number in component.particles.clone().filter(|&number| !self.particles[number].fixed) {
            (work, drag) = (work + self.particles[number].supplied, drag + self.particles[number].dragged);
            impact -= self.pair_forces[number].0.dot(self.travel(number, false, stride));
        }
        for pair in &self.pairs[island] {
            let rubbed = pair.rubbed * pair.nodes.iter().filter(|it| component.nodes.contains(it)).count() as f64 / 2.0;
            (friction, impact) = (friction + rubbed, impact - rubbed);
        }
        for node in component.nodes.clone() {
            let ends = self.ends(index, node);
            if let Some(number) = self.intact_constraint(node) {
                let (constraint, tension) = (&self.setup.constraints[number], self.tensions[number].unwrap_or(0.0));
                let [a, b] =
                    ends.map(|end| &self.particles[end]).map(|it| if it.fixed { it.step } else { DVec3::ZERO });
                work += tension * (self.span(ends).normalize_or_zero().dot(b - a) - self.laws[number].paid_out);
                if constraint.rigid {
                    impact += tension * self.stretching(number);
                } else if tension != 0.0 {
                    damping += constraint.law.damping * self.stretching(number).powi(2) / stride.h;
                }
            }
            for contact in &self.contacts[node] {
                let moved = if contact.key < BUFFER { self.pose(contact.key as usize / 2).1 } else { DVec3::ZERO };
                let [a, b] = ends.map(|end| self.travel(end, contact.strikes, stride));
                let (slid, (hard, soft)) = (a.lerp(b, contact.share) - moved, contact.directions());
                work += contact.force.dot(moved);
                friction -= (soft * contact.force).dot(slid);
                impact -= (hard * contact.force).dot(slid);
            }
        }
        for (bend, term) in component.bends.clone().map(|number| (&self.setup.bends[number], &self.bend_terms[number]))
        {
            let turned: DVec3 = (0..3).map(|it| term.weights[it] * self.particles[bend.particles[it]].step).sum();
            let gamma = Predictor::of(&self.particles[bend.particles[1]], stride).gamma;
            damping += term.damping.dot(term.turn + turned - term.undamped).powi(2) / gamma;
        }
        [work, friction, drag, damping, impact]
    }

    /// The way over which a force on a particle works. In an impact, the speed is the mean of those before and after.
    fn travel(&self, number: usize, strikes: bool, stride: &Stride) -> DVec3 {
        let particle = &self.particles[number];
        if particle.fixed || !(strikes || matches!(particle.history.scheme, Scheme::Euler | Scheme::EulerAgain)) {
            return particle.step;
        }
        Predictor::of(particle, stride).beta * particle.step.midpoint(stride.h * particle.velocity)
    }
}
