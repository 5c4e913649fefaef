//! Particles against solids. The twin of `shaders/xpbd/touch.wgsl`.

use glam::Vec3A;

use super::Job;

use crate::model::xpbd::layout::{Footing, Grip};
use crate::weave::tuning::{ADVANCES, EASING, EASING_SPEED};

/// With no `footing` there is no friction.
#[inline(always)]
pub fn touch(job: Job, bead: u32, step: &mut Vec3A, mut footing: Option<&mut Footing>) {
    for (index, solid) in (0..).zip(&job.model.solids).filter(|_| job.inverse_mass(bead) > 0.0) {
        let (cue, radius) = (job.cue(solid.cue), job.beads[bead as usize].radius);
        let place = (job.position(bead) - Vec3A::from(solid.anchor) - Vec3A::from(cue.value))
            + (job.remainder(bead) - Vec3A::from(solid.anchor_remainder) - Vec3A::from(cue.remainder));
        let motion = *step - job.remainder(bead) - Vec3A::from(cue.change);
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
        let Some(footing) = &mut footing else {
            *step += normal * depth;
            continue;
        };
        let (is_free, is_own) = (footing.grip.push == 0.0, footing.solid == index);
        let mut grip = if is_own { footing.grip } else { Grip::default() };
        if grip.push + depth > 0.0 {
            *step += grip.tighten(normal, depth, motion, grip.limit(solid.friction, depth));
            if is_free || is_own {
                (footing.grip, footing.solid) = (grip, index);
            }
        }
    }
}
