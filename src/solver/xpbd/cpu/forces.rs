//! Gravity, air, bending, shear and threads. The twin of `shaders/xpbd/forces.wgsl`.

use std::sync::atomic::Ordering::Relaxed;

use glam::{Vec3, Vec3A};

use super::Job;
use super::share::Window;
use crate::model::precision::NONE;
use crate::model::precision::SHORTEST_SQUARED;
use crate::physics::breaking::word_in;
use crate::physics::cpu::fields::attraction;
use crate::physics::layout::{Force, Params};
use crate::simd::width::one;
use crate::solver::xpbd::packed::layout::{BendingElement, Face, PULL_ONLY, Rod, SOFT, Stretch};
use crate::solver::xpbd::tuning::{MOST_DRAG, STRAIN_LIMIT};

#[inline(always)]
pub fn predict(job: Job, particle: u32) -> Vec3A {
    let (kinematic, inverse_mass, params) =
        (job.kinematic(job.particles[particle as usize].kinematic), job.inverse_mass(particle), job.params);
    if inverse_mass == 0.0 {
        return job.remainder(particle) + Vec3A::from(kinematic.change);
    }
    let pull =
        attraction(&job.model.table.surroundings.attractors, one(job.position(particle)), one(job.remainder(particle)));
    let acceleration = Vec3A::from(params.gravity) + Vec3A::from(kinematic.value) * inverse_mass + Vec3A::from(pull);
    let kick = acceleration * params.h - job.velocity(particle) * (params.drag * params.h).min(1.0);
    job.remainder(particle) + params.h * (job.velocity(particle) + kick)
}

/// What a program's force adds to a particle's step.
pub fn applied(force: &Force, params: &Params, motion: [Vec3; 3], inverse_mass: f32) -> Vec3 {
    force.on(motion, params.elapsed) * (inverse_mass * params.h * params.h)
}

#[inline(always)]
pub fn aerodynamics(job: Job, face: &Face, steps: &mut Window) {
    let ([a, b, c], air, h) = (face.particles, &job.params.air, job.params.h);
    let apex = face.apex_share;
    let shares = [0.5 * (1.0 - apex), 0.5 * (1.0 - apex), apex];
    let (first, second) = (job.apart(a, b), job.apart(a, c));
    let middle = job.position(a) + shares[1] * first + shares[2] * second;
    let own = shares[0] * job.velocity(a) + shares[1] * job.velocity(b) + shares[2] * job.velocity(c);
    let flow = Vec3A::from(air.wind_at(one(middle))) - own;
    let force = Vec3A::from(air.on_triangle(one(flow), one(first.cross(second))));
    let inverse_effective_mass = job.inverse_mass(a).max(job.inverse_mass(b)).max(job.inverse_mass(c));
    let (taken, most) = (2.0 * inverse_effective_mass * h * force.length(), MOST_DRAG as f32 * flow.length());
    let impulse = force * (h * h * if taken > most { most / taken } else { 1.0 });
    for (particle, share) in face.particles.into_iter().zip(shares) {
        *steps.step(particle) += impulse * (share * job.inverse_mass(particle));
    }
}

#[inline(always)]
pub fn bend(job: Job, element: &BendingElement, steps: &mut Window) {
    let ([a, b, c, d], weights) = (element.particles, element.weights);
    let spans = [job.apart(a, b), job.apart(a, c), job.apart(a, d)];
    let rates =
        [job.velocity(b) - job.velocity(a), job.velocity(c) - job.velocity(a), job.velocity(d) - job.velocity(a)];
    let turn = weights.x * spans[0] + weights.y * spans[1] + weights.z * spans[2];
    let turning = weights.x * rates[0] + weights.y * rates[1] + weights.z * rates[2];
    let inverse = 1.0 / turn.length_squared().max(SHORTEST_SQUARED).sqrt();
    let direction = turn * inverse;
    let moment = direction * (element.bending * (direction.dot(turn + element.lag * turning) - element.curl));
    let (first, second, lag) = (spans[0], spans[2] - spans[1], 2.0 * element.lag);
    let skew = first.dot(first + lag * rates[0]) - second.dot(second + lag * (rates[2] - rates[1]));
    let shear = 2.0 * element.shear * (skew - element.skew);
    *steps.step(a) += (moment * weights.element_sum() + first * shear) * job.inverse_mass(a);
    *steps.step(b) -= (moment * weights.x + first * shear) * job.inverse_mass(b);
    *steps.step(c) -= (moment * weights.y + second * shear) * job.inverse_mass(c);
    *steps.step(d) -= (moment * weights.z - second * shear) * job.inverse_mass(d);
}

#[inline(always)]
pub fn stretch(job: Job, thread: &Stretch, steps: &mut Window) {
    let (a, b, parted) = (thread.first, thread.second, job.parted.get(thread.number as usize));
    if parted.is_some_and(|parted| parted.load(Relaxed) != 0) {
        return;
    }
    let soft = thread.kind & SOFT != 0;
    let span =
        if soft { job.apart(a, b) } else { (job.position(b) - job.position(a)) + (*steps.step(b) - *steps.step(a)) };
    let length = span.length_squared().max(SHORTEST_SQUARED).sqrt();

    let (direction, excess) = (span / length, length - thread.rest_length);
    let (elastic, viscous) = if soft {
        (thread.stiffness * excess, thread.damping * direction.dot(job.velocity(b) - job.velocity(a)))
    } else {
        (excess / (job.inverse_mass(a) + job.inverse_mass(b) + thread.softness), 0.0)
    };
    let load = || elastic + if (thread.number as usize) < job.model.table.constraints { viscous } else { 0.0 };
    if let Some(parted) = parted.filter(|_| load() > thread.strength) {
        return parted.store(word_in(job.params.frame), Relaxed);
    }
    if thread.kind & PULL_ONLY == 0 || (excess > 0.0 && elastic + viscous >= 0.0) {
        let impulse = direction * (elastic + viscous);
        *steps.step(a) += impulse * job.inverse_mass(a);
        *steps.step(b) -= impulse * job.inverse_mass(b);
    }
}

#[inline(always)]
pub fn tether(job: Job, particle: u32, step: &mut Vec3A) {
    for tether in job.model.tethers[particle as usize].iter().filter(|tether| tether.pin != NONE) {
        let span = (job.position(particle) - job.position(tether.pin)) + (*step - predict(job, tether.pin));
        if span.length_squared() > tether.reach * tether.reach {
            *step -= span * ((span.length() - tether.reach) / span.length());
        }
    }
}

pub fn limit(job: Job, &Rod { a, b, length, .. }: &Rod, steps: &mut [Vec3A]) {
    let span = (job.position(b) - job.position(a)) + (steps[b as usize] - steps[a as usize]);
    let (excess, slack) = (span.length() - length, STRAIN_LIMIT as f32 * length);
    let impulse = span.normalize_or_zero()
        * ((excess - excess.clamp(-slack, slack)) / (job.inverse_mass(a) + job.inverse_mass(b)));
    steps[a as usize] += impulse * job.inverse_mass(a);
    steps[b as usize] -= impulse * job.inverse_mass(b);
}
