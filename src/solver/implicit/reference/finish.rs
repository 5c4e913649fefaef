//! Takes the step and leaves the history for the next, or takes the substep back.

use glam::DVec3;

use super::Implicit;
use super::inspect::Findings;
use crate::model::divergence::Cause;
use crate::model::stride::Stride;
use crate::solver::implicit::clock::Verdict;
use crate::solver::implicit::setup::Component;
use crate::solver::implicit::tuning::OVERSTRETCHED;
use crate::state::{History, Load, Scheme};

impl Implicit {
    /// `worst` is the largest error in its island.
    pub(super) fn finish(&mut self, index: usize, found: &Findings, worst: f64, stride: &Stride) {
        let (component, verdict) = (self.setup.components[index].clone(), self.clocks[index].judge(worst as f32));
        self.accounts[index][5] += 1.0;
        if verdict == Verdict::Retry {
            return self.take_back(&component);
        }
        self.accounts[index].iter_mut().zip(found.energies).for_each(|(sum, more)| *sum += more);
        let strains = component.nodes.clone().filter_map(|node| Some(self.strain(node)?.1 as f32));
        self.peaks.links = strains.fold(self.peaks.links, f32::max);
        self.record_loads(&component, stride);
        if let Some(constraint) = found.weakest {
            self.tensions[constraint] = None;
            self.parted.insert(constraint, stride.frame + 1);
        }
        let stretched = component.nodes.clone().find(|&node| self.is_overstretched(&component, node));
        for number in component.particles.clone() {
            self.take_step(number, found.jolted || found.weakest.is_some(), stride);
        }
        stretched.into_iter().for_each(|node| self.report(stride, self.ends(index, node)[0], Cause::Stretched));
        if verdict == Verdict::GiveUp {
            self.report(stride, component.particles.end - 1, Cause::Inaccurate);
        }
    }

    /// The other contacts' forces stay, as a better warm start.
    fn take_back(&mut self, component: &Component) {
        for node in component.nodes.clone() {
            if let Some(number) = self.intact_constraint(node) {
                self.tensions[number] = Some(self.laws[number].last_tension);
            }
            self.contacts[node].iter_mut().filter(|it| it.strikes).for_each(|contact| contact.force = DVec3::ZERO);
        }
    }

    fn record_loads(&mut self, component: &Component, stride: &Stride) {
        for &number in self.setup.constraint_at[component.nodes.clone()].iter().flatten() {
            let (ends, tension) = (self.setup.constraints[number].ends, self.tensions[number].unwrap_or(0.0));
            let held = ends.iter().position(|&end| self.particles[end].fixed).map_or(0.0, |end| [1.0, -1.0][end]);
            let (pull, load) = (held * tension * self.span(ends).normalize_or_zero(), &mut self.loads[number]);
            if stride.elapsed == 0.0 {
                *load = Load { peak: tension, highest: load.highest, ..Load::default() };
            }
            let share = stride.h / stride.period;
            (load.mean, load.pull) = (load.mean + share * tension, load.pull + share * pull);
            (load.peak, load.highest) = (load.peak.max(tension), load.highest.max(tension));
        }
    }

    fn take_step(&mut self, number: usize, jolted: bool, stride: &Stride) {
        let (kick, particle) = (self.kick(number, stride), &mut self.particles[number]);
        let scheme = match particle.history.scheme {
            _ if jolted => Scheme::Euler,
            Scheme::Euler => Scheme::EulerAgain,
            _ => Scheme::Bdf2,
        };
        particle.position += particle.step;
        particle.velocity = match particle.history.scheme {
            _ if scheme != Scheme::Bdf2 || particle.fixed => particle.step / stride.h,
            Scheme::Euler | Scheme::EulerAgain => particle.step / stride.h + kick / 2.0,
            Scheme::Starting | Scheme::Bdf2 => particle.velocity + kick,
        };
        particle.history = History { h: stride.h, last_step: particle.step, kick, scheme, ..particle.history };
        if !particle.velocity.is_finite() || particle.velocity.length() > stride.speed_limit {
            self.report(stride, number, Cause::Speed);
        }
    }

    fn is_overstretched(&self, component: &Component, node: usize) -> bool {
        let Some((constraint, strain)) = self.strain(node) else { return false };
        // A solve that merely ran out of iterations leaves an error without the tension, and the next one mends it.
        let (rigid, tension) = (&self.setup.constraints[constraint], self.tensions[constraint].unwrap_or(0.0));
        let borne = tension / (self.setup.stiffness(rigid, component) * rigid.law.rest_length);
        strain.min(borne) > OVERSTRETCHED || strain > 1.0
    }
}
