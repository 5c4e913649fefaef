//! Takes the step, and leaves the history for the next.

use glam::DVec3;

use super::{Implicit, Predictor};
use crate::model::divergence::Cause;
use crate::model::stride::Stride;
use crate::physics::breaking;
use crate::solver::implicit::setup::Component;
use crate::solver::implicit::tuning::{CALM, JOLT, OVERSTRETCHED};
use crate::state::{History, Scheme};

impl Implicit {
    pub(super) fn finish(&mut self, stride: &Stride) {
        for index in 0..self.setup.components.len() {
            let component = self.setup.components[index].clone();
            let strains = component.nodes.clone().filter_map(|node| Some(self.strain(node)?.1 as f32));
            self.peaks.links = strains.fold(self.peaks.links, f32::max);
            let jolted = self.break_weakest(&component, stride) | self.is_jolted(&component, stride);
            let stretched = component.nodes.clone().find(|&node| self.is_overstretched(&component, node));
            for number in component.particles.clone() {
                let (kick, particle) = (self.kick(number, stride), &mut self.particles[number]);
                particle.position += particle.step;
                let calming = particle.history.scheme == Scheme::Euler;
                particle.velocity = match particle.history.scheme {
                    _ if jolted || calming || particle.fixed => particle.step / stride.h,
                    Scheme::Euler | Scheme::EulerAgain => particle.step / stride.h + kick / 2.0,
                    Scheme::Starting | Scheme::Bdf2 => particle.velocity + kick,
                };
                let scheme = if jolted {
                    Scheme::Euler
                } else if calming {
                    Scheme::EulerAgain
                } else {
                    Scheme::Bdf2
                };
                particle.history = History { h: stride.h, last_step: particle.step, kick, scheme };
                if !particle.velocity.is_finite() || particle.velocity.length() > stride.speed_limit {
                    self.report(stride, number, Cause::Speed);
                }
            }
            stretched.into_iter().for_each(|node| self.report(stride, self.ends(index, node)[0], Cause::Stretched));
        }
    }

    /// The change in a particle's velocity over the substep.
    fn kick(&self, number: usize, stride: &Stride) -> DVec3 {
        let (particle, predictor) = (&self.particles[number], Predictor::of(&self.particles[number], stride));
        if particle.fixed {
            return DVec3::ZERO;
        }
        let before = if predictor.carried == 0.0 { predictor.last_step / stride.h } else { particle.velocity };
        (particle.step - predictor.still()) / (predictor.gamma * stride.h) - before
    }

    /// BDF2 extrapolates, and across an impact that would bounce things faster than they came.
    fn is_jolted(&self, component: &Component, stride: &Stride) -> bool {
        let (mut change, mut size) = (0.0, 0.0);
        for number in component.particles.clone().filter(|&number| !self.particles[number].fixed) {
            let (mass, before) = (self.particles[number].mass, self.particles[number].history.kick);
            change += mass * self.kick(number, stride).distance_squared(before);
            let share = if matches!(self.particles[number].history.scheme, Scheme::Starting | Scheme::Bdf2) {
                JOLT
            } else {
                CALM
            };
            size +=
                mass * (share * before.length_squared() + JOLT * (component.load / component.mass * stride.h).powi(2));
        }
        let mut contacts = self.contacts[component.nodes.clone()].iter().flatten();
        change > size
            || contacts.any(|contact| contact.strikes && contact.force != DVec3::ZERO)
            || self.pair_forces[component.particles.clone()].iter().any(|&(_, stiffness)| stiffness > 0.0)
    }

    /// Parts the constraint that is furthest over its rating, if any is. That relieves the others.
    fn break_weakest(&mut self, component: &Component, stride: &Stride) -> bool {
        let overload = |constraint: usize| {
            let rating = breaking::strength(&self.scene, &self.setup.constraints[constraint], None);
            Some((constraint, self.tensions[constraint]? / rating)).filter(|&(_, overload)| overload > 1.0)
        };
        let constraints = self.setup.constraint_at[component.nodes.clone()].iter().flatten();
        let weakest =
            constraints.rev().filter_map(|&constraint| overload(constraint)).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((constraint, _)) = weakest else { return false };
        self.tensions[constraint] = None;
        self.parted.insert(constraint, stride.frame + 1);
        true
    }

    /// A node's constraint and how much too long that is, if it does not stretch.
    fn strain(&self, node: usize) -> Option<(usize, f64)> {
        let constraint = self.intact_constraint(node).filter(|&constraint| self.setup.constraints[constraint].rigid)?;
        Some((
            constraint,
            self.span(self.setup.constraints[constraint].ends).length() / self.laws[constraint].rest_length - 1.0,
        ))
    }

    fn is_overstretched(&self, component: &Component, node: usize) -> bool {
        let Some((constraint, strain)) = self.strain(node) else { return false };
        // A solve that merely ran out of iterations leaves an error without the tension, and the next one mends it.
        let (rigid, tension) = (&self.setup.constraints[constraint], self.tensions[constraint].unwrap_or(0.0));
        let borne = tension / (self.setup.stiffness(rigid, component) * rigid.law.rest_length);
        strain.min(borne) > OVERSTRETCHED || strain > 1.0
    }
}
