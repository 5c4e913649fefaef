//! Takes the step, and leaves the history for the next.

use glam::DVec3;

use super::{Course, Implicit};
use crate::rig::System;
use crate::rig::tuning::{CALM, JOLT, OVERSTRETCHED};
use crate::schedule::{Cause, Stride};
use crate::state::{Gait, History};

impl Implicit {
    pub(super) fn finish(&mut self, stride: &Stride) {
        for index in 0..self.rig.systems.len() {
            let system = self.rig.systems[index].clone();
            let strains = system.nodes.clone().filter_map(|node| Some(self.strain(node)?.1 as f32));
            self.peaks.links = strains.fold(self.peaks.links, f32::max);
            let jolted = self.break_weakest(&system) | self.is_jolted(&system, stride);
            let stretched = system.nodes.clone().find(|&node| self.is_overstretched(&system, node));
            for number in system.particles.clone() {
                let (kick, particle) = (self.kick(number, stride), &mut self.particles[number]);
                particle.position += particle.step;
                let calming = particle.history.gait == Gait::Jolted;
                particle.velocity = match particle.history.gait {
                    _ if jolted || calming || particle.fixed => particle.step / stride.h,
                    Gait::Jolted | Gait::Calming => particle.step / stride.h + kick / 2.0,
                    Gait::Fresh | Gait::Smooth => particle.velocity + kick,
                };
                let gait = if jolted {
                    Gait::Jolted
                } else if calming {
                    Gait::Calming
                } else {
                    Gait::Smooth
                };
                particle.history = History { last_step: particle.step, kick, gait };
                if !particle.velocity.is_finite() || particle.velocity.length() > stride.speed_limit {
                    self.report(stride, number, Cause::Speed);
                }
            }
            stretched.into_iter().for_each(|node| self.report(stride, self.ends(index, node)[0], Cause::Stretched));
        }
    }

    /// The change in a particle's velocity over the substep.
    fn kick(&self, number: usize, stride: &Stride) -> DVec3 {
        let (particle, course) = (&self.particles[number], Course::of(&self.particles[number], stride));
        if particle.fixed {
            return DVec3::ZERO;
        }
        let before = if course.carried == 0.0 { course.last_step / stride.h } else { particle.velocity };
        (particle.step - course.still()) / (course.gamma * stride.h) - before
    }

    /// BDF2 extrapolates, and across an impact that would bounce things faster than they came.
    fn is_jolted(&self, system: &System, stride: &Stride) -> bool {
        let (mut change, mut size) = (0.0, 0.0);
        for number in system.particles.clone().filter(|&number| !self.particles[number].fixed) {
            let (mass, before) = (self.particles[number].mass, self.particles[number].history.kick);
            change += mass * self.kick(number, stride).distance_squared(before);
            let share =
                if matches!(self.particles[number].history.gait, Gait::Fresh | Gait::Smooth) { JOLT } else { CALM };
            size += mass * (share * before.length_squared() + JOLT * (system.load / system.mass * stride.h).powi(2));
        }
        let mut touches = self.touches[system.nodes.clone()].iter().flatten();
        change > size
            || touches.any(|touch| touch.strikes && touch.force != DVec3::ZERO)
            || self.pushes[system.particles.clone()].iter().any(|&(_, stiffness)| stiffness > 0.0)
    }

    /// Parts the line that is furthest over its rating, if any is. That relieves the others.
    fn break_weakest(&mut self, system: &System) -> bool {
        let overload = |line: usize| {
            let rating = self.scene.ropes[self.rig.lines[line].rope?].breaking_force?;
            Some((line, self.tensions[line]? / rating)).filter(|&(_, overload)| overload > 1.0)
        };
        let lines = self.rig.line_at[system.nodes.clone()].iter().flatten();
        let weakest = lines.rev().filter_map(|&line| overload(line)).max_by(|a, b| a.1.total_cmp(&b.1));
        weakest.inspect(|&(line, _)| self.tensions[line] = None).is_some()
    }

    /// A node's line and how much too long that is, if it does not stretch.
    fn strain(&self, node: usize) -> Option<(usize, f64)> {
        let line = self.intact_line(node).filter(|&line| self.rig.lines[line].rigid)?;
        Some((line, self.span(self.rig.lines[line].ends).length() / self.laws[line].rest_length - 1.0))
    }

    fn is_overstretched(&self, system: &System, node: usize) -> bool {
        let Some((line, strain)) = self.strain(node) else { return false };
        // A solve that merely ran out of iterations leaves an error without the tension, and the next one mends it.
        let (rigid, tension) = (&self.rig.lines[line], self.tensions[line].unwrap_or(0.0));
        let borne = tension / (self.rig.stiffness(rigid, system) * rigid.law.rest_length);
        strain.min(borne) > OVERSTRETCHED || strain > 1.0
    }
}
