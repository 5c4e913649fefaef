//! Gravity, air, bending, shear and threads.

use glam::DVec3;

use super::{Substep, Xpbd, intact};
use crate::solver::xpbd::setup::{Face, Stretch, Tether};
use crate::solver::xpbd::tuning::MOST_DRAG;

impl Xpbd {
    pub(super) fn predict(&mut self, Substep { stride, kinematics, .. }: &Substep) {
        for point in &mut self.points {
            let kinematic = point.particle.kinematic.map(|kinematic| kinematics[kinematic]);
            let mut acceleration =
                stride.gravity + kinematic.map_or(DVec3::ZERO, |drive| drive.value * point.particle.inverse_mass);
            for attractor in &self.scene.attractors {
                let pull = attractor.strength / attractor.distance(point.position).powi(3);
                acceleration += (attractor.position - point.position) * if pull.is_finite() { pull } else { 0.0 };
            }
            let free = stride.h * (point.velocity * (1.0 - stride.drag * stride.h).max(0.0) + stride.h * acceleration);
            point.step = if point.moves() { free } else { kinematic.map_or(DVec3::ZERO, |path| path.change) };
            point.received = DVec3::ZERO;
        }
    }

    pub(super) fn aerodynamics(&mut self, &Substep { stride, time, .. }: &Substep) {
        let Some(wind) = self.scene.wind else { return };
        let ([drag, lift, surface], gusts) = (wind.pressures(), wind.waves());
        for &Face { triangle, width } in intact(&self.faces, &self.parted) {
            let (corners, shares) = (triangle.corners, triangle.shares());
            let [a, b, c] = corners.map(|it| self.points[it].position);
            let middle = shares[0] * a + shares[1] * b + shares[2] * c;
            let own: DVec3 = (0..3).map(|at| shares[at] * self.points[corners[at]].velocity).sum();
            let air = wind.velocity + gusts.iter().map(|gust| gust.at(middle, time)).sum::<DVec3>() - own;
            let force = if width > 0.0 {
                let across = air.reject_from_normalized((b - a).normalize_or_zero());
                drag * width * a.distance(b) * across.length() * across
            } else {
                let (normal, area) = ((b - a).cross(c - a).normalize_or_zero(), 0.5 * (b - a).cross(c - a).length());
                let (flow, along) = (air.normalize_or_zero(), air.reject_from_normalized(normal));
                let sine = flow.dot(normal);
                let pressure = drag * sine * sine * flow + lift * sine * (normal - sine * flow);
                area * (air.length_squared() * pressure + surface * along.length() * along)
            };
            // A particle has about two whole aerodynamic faces' worth of such forces.
            let inverse_effective_mass =
                corners.iter().map(|&it| self.points[it].particle.inverse_mass).fold(0.0, f64::max);
            let limit =
                (MOST_DRAG * air.length() / (2.0 * inverse_effective_mass * stride.h * force.length())).min(1.0);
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

    pub(super) fn stretch(&mut self, Substep { stride, kinematics, .. }: &Substep) {
        let h = stride.h;
        for &Stretch { constraint, number, soft, strength, winch, .. } in
            self.threads.iter().flat_map(|batch| &batch.rows)
        {
            if self.parted.get(number) == Some(&true) {
                continue;
            }
            let ([a, b], law) = (constraint.ends.map(|end| &self.points[end]), constraint.law);
            let rest_length = law.rest_length
                * winch.map_or(1.0, |kinematic| (kinematics[kinematic].value + kinematics[kinematic].change).x);
            let span = if soft { b.position - a.position } else { b.end() - a.end() };
            let (direction, excess) = (span.normalize_or_zero(), span.length() - rest_length);
            let inverse_effective_mass = a.particle.inverse_mass + b.particle.inverse_mass;
            let (elastic, viscous) = if soft {
                (law.stiffness * excess, law.damping * direction.dot(b.velocity - a.velocity))
            } else {
                // One stage leaves a chain as soft as half of that inverse effective mass would, so that much is taken off.
                let compliance = if constraint.rigid {
                    0.0
                } else {
                    (1.0 / law.stiffness - 0.5 * inverse_effective_mass * h * h).max(0.0)
                };
                (excess / (inverse_effective_mass * h * h + compliance), 0.0)
            };
            let slack = law.pull_only && (excess <= 0.0 || elastic + viscous < 0.0);
            let tension = if slack || elastic > strength { 0.0 } else { elastic + viscous };
            if elastic > strength {
                self.parted[number] = true;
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
