//! Particles against solids. The twin of `shaders/xpbd/colliders.wgsl`.

use glam::Vec3A;

use super::Job;
use crate::solver::surroundings::Surroundings;

use crate::solver::xpbd::packed::layout::{ColliderImpulse, Impulse};
use crate::solver::xpbd::tuning::{ADVANCES, EASING, EASING_SPEED};

/// With no `collider_impulse` there is no friction.
#[inline(always)]
pub fn collide(job: Job, particle: u32, step: &mut Vec3A, mut collider_impulse: Option<&mut ColliderImpulse>) {
    let Surroundings { solids, tree, .. } = &job.model.table.surroundings;
    let mut search = tree.search();
    let (radius, pushed) =
        (job.particles[particle as usize].radius, collider_impulse.as_ref().map_or(0.0, |it| it.impulse.push));
    while job.inverse_mass(particle) > 0.0 {
        let index = search.next(|| {
            let reach = radius + 2.0 * job.params.h * job.velocity(particle).length() + pushed + step.length();
            [-reach, reach].map(|way| (job.position(particle) + way).into())
        });
        let Some(solid) = solids.get(index as usize) else { break };

        let kinematic = job.kinematic(solid.kinematic);
        let place = solid.offset_of(&kinematic, job.position(particle), job.remainder(particle));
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
