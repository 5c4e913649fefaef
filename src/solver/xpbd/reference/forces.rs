//! Gravity, air, bending, shear and stretch. With *w* an inverse mass, and **n** along a constraint:
//!
//! ```text
//! predict:   d = h (v + h a)
//! stretch:   C = |x₂ − x₁| − L        T = C / ((w₁ + w₂) h² + α)        d₁ += w₁ h² T n,  d₂ −= w₂ h² T n
//! bending:   E = B (|Σ cᵢ xᵢ| − curl)² / 2
//! shear:     E = S (|x₂ − x₁|² − |x₄ − x₃|² − skew)² / 2
//! tether:    |x − pin| ≤ reach
//! ```
//!
//! That is one iteration of XPBD with the compliance α. A constraint that is soft enough is a force instead, as bending
//! and shear always are.

use glam::DVec3;

use super::{Substep, Xpbd, intact};
use crate::physics::reference::air;
use crate::physics::reference::fields::attraction;
use crate::solver::xpbd::setup::{Stretch, Tether};
use crate::solver::xpbd::tuning::MOST_DRAG;

impl Xpbd {
    pub(super) fn predict(&mut self, Substep { stride, kinematics, forces }: &Substep) {
        for point in &mut self.points {
            let kinematic = point.particle.kinematic.map(|kinematic| kinematics[kinematic]);
            let drive = kinematic.map_or(DVec3::ZERO, |drive| drive.value * point.particle.inverse_mass);
            let acceleration = stride.gravity + drive + attraction(&self.scene.attractors, point.position);
            let free = stride.h * (point.velocity * (1.0 - stride.drag * stride.h).max(0.0) + stride.h * acceleration);
            point.step = if point.moves() { free } else { kinematic.map_or(DVec3::ZERO, |path| path.change) };
            point.received = DVec3::ZERO;
        }
        for force in *forces {
            let point = &mut self.points[force.particle];
            point.push(force.on(point.position, point.velocity, stride.elapsed) * stride.h * stride.h);
        }
    }

    pub(super) fn aerodynamics(&mut self, &Substep { stride, .. }: &Substep) {
        let Some((wind, field)) = stride.wind.map(|wind| (wind, wind.field(stride.time))) else { return };
        for triangle in intact(&self.faces, &self.parted) {
            let (corners, shares) = (triangle.corners, triangle.shares());
            let [a, b, c] = corners.map(|it| self.points[it].position);
            let own: DVec3 = (0..3).map(|at| shares[at] * self.points[corners[at]].velocity).sum();
            let flow = field(shares[0] * a + shares[1] * b + shares[2] * c) - own;
            let force = air::on_triangle(&wind, flow, [a, b, c]);
            // A particle has about two whole faces' worth of such forces.
            let lightest = corners.iter().map(|&it| self.points[it].particle.inverse_mass).fold(0.0, f64::max);
            let limit = (MOST_DRAG * flow.length() / (2.0 * lightest * stride.h * force.length())).min(1.0);
            (0..3).for_each(|at| self.points[corners[at]].push(force * (limit * shares[at] * stride.h * stride.h)));
        }
    }

    pub(super) fn bend(&mut self, h: f64) {
        for element in intact(&self.bending_elements, &self.parted) {
            let (x, v) = (
                element.particles.map(|it| self.points[it].position),
                element.particles.map(|it| self.points[it].velocity),
            );
            let sum =
                |of: [DVec3; 4]| (1..4).map(|corner| element.weights[corner] * (of[corner] - of[0])).sum::<DVec3>();
            let direction = sum(x).normalize_or_zero();
            let moment = element.bending * (sum(x).length() - element.curl + element.lag * direction.dot(sum(v)));
            let (first, second) = (x[1] - x[0], x[3] - x[2]);
            let skewing = 2.0 * (first.dot(v[1] - v[0]) - second.dot(v[3] - v[2]));
            let shear = element.shear
                * (first.length_squared() - second.length_squared() - element.skew + element.lag * skewing);
            for (corner, gradient) in [-first, first, second, -second].into_iter().enumerate() {
                let force = -moment * element.weights[corner] * direction - shear * 2.0 * gradient;
                self.points[element.particles[corner]].push(force * h * h);
            }
        }
    }

    pub(super) fn stretch(&mut self, Substep { stride, .. }: &Substep) {
        let h = stride.h;
        for &Stretch { constraint, number, soft, strength, .. } in self.threads.iter().flat_map(|batch| &batch.rows) {
            if self.parted.contains_key(&number) {
                continue;
            }
            let ([a, b], law) = (constraint.ends.map(|end| &self.points[end]), constraint.law);
            let span = if soft { b.position - a.position } else { b.end() - a.end() };
            let (direction, excess) = (span.normalize_or_zero(), span.length() - law.rest_length);
            let inverse_effective_mass = a.particle.inverse_mass + b.particle.inverse_mass;
            let (elastic, viscous) = if soft {
                (law.stiffness * excess, law.damping * direction.dot(b.velocity - a.velocity))
            } else {
                // One pass leaves a chain as soft as half of that inverse effective mass would, so that much is taken
                // off.
                let compliance = if constraint.rigid {
                    0.0
                } else {
                    (1.0 / law.stiffness - 0.5 * inverse_effective_mass * h * h).max(0.0)
                };
                (excess / (inverse_effective_mass * h * h + compliance), 0.0)
            };
            let slack = law.pull_only && (excess <= 0.0 || elastic + viscous < 0.0);
            let parts = elastic + if number < self.tensions.len() { viscous } else { 0.0 } > strength;
            let tension = if slack || parts { 0.0 } else { elastic + viscous };
            if parts {
                self.parted.insert(number, stride.frame + 1);
            }
            self.tensions.get_mut(number).into_iter().for_each(|it| *it = tension);
            self.points[constraint.ends[0]].push(direction * tension * h * h);
            self.points[constraint.ends[1]].push(-direction * tension * h * h);
        }
    }

    pub(super) fn tether(&mut self) {
        for (particle, tethers) in self.tethers.iter().enumerate() {
            for &Tether { pin, reach } in tethers.iter().flatten().filter(|tether| tether.pin != particle) {
                let span = self.points[particle].end() - self.points[pin].end();
                let impulse = (span.clamp_length_max(reach) - span) / self.points[particle].particle.inverse_mass;
                self.points[particle].push(impulse);
                self.points[pin].push(-impulse);
            }
        }
    }
}
