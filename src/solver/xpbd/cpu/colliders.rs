//! Particles against solids. The twin of `shaders/xpbd/colliders.wgsl`.

use glam::Vec3A;

use super::Job;

use crate::solver::xpbd::packed::layout::{ColliderImpulse, Impulse};
use crate::solver::xpbd::tuning::{ADVANCES, EASING, EASING_SPEED};

/// With no `collider_impulse` there is no friction.
#[inline(always)]
pub fn collide(job: Job, particle: u32, step: &mut Vec3A, mut collider_impulse: Option<&mut ColliderImpulse>) {
    for (index, solid) in (0..).zip(&job.model.solids).filter(|_| job.inverse_mass(particle) > 0.0) {
        let (kinematic, radius) = (job.kinematic(solid.kinematic), job.particles[particle as usize].radius);
        let place = (job.position(particle) - Vec3A::from(solid.anchor) - Vec3A::from(kinematic.value))
            + (job.remainder(particle) - Vec3A::from(solid.anchor_remainder) - Vec3A::from(kinematic.remainder));
        let motion = *step - job.remainder(particle) - Vec3A::from(kinematic.change);
        let (mut distance, mut normal) = solid.surface(place);
        let inside = (radius - distance).max(0.0);
        let radius = radius - (inside - job.params.h * (inside / EASING as f32).min(EASING_SPEED as f32)).max(0.0);
        let mut left = motion;
        for _ in 0..ADVANCES {
            if radius - distance - normal.dot(left) <= 0.0 || distance <= radius {
                break;
            }
            left *= 1.0 + (distance - radius) / normal.dot(left);
            (distance, normal) = solid.surface(place + (motion - left));
        }
        let depth = (radius - distance - normal.dot(left)).max(0.0);
        let Some(collider_impulse) = &mut collider_impulse else {
            *step += normal * depth;
            continue;
        };
        let (is_free, is_own) = (collider_impulse.impulse.push == 0.0, collider_impulse.solid == index);
        let mut impulse = if is_own { collider_impulse.impulse } else { Impulse::default() };
        if impulse.push + depth > 0.0 {
            *step += impulse.accumulate(normal, depth, motion, impulse.limit(solid.friction, depth));
            if is_free || is_own {
                (collider_impulse.impulse, collider_impulse.solid) = (impulse, index);
            }
        }
    }
}
