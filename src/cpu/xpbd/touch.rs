//! Particles against solids. The twin of `shaders/xpbd/touch.wgsl`.

use glam::{Mat3A, Vec3A};

use super::Job;
use crate::model::layout::{SHORTEST_SQUARED, Solid};
use crate::model::xpbd::layout::{Footing, Grip};
use crate::weave::tuning::{ADVANCES, EASING, EASING_SPEED};

/// How far outside a solid a place is, and the way out.
#[inline(always)]
pub fn surface(solid: &Solid, place: Vec3A) -> (f32, Vec3A) {
    if solid.is_plane != 0 {
        return (place.dot(solid.y_axis.into()), solid.y_axis.into());
    }
    let axes = Mat3A::from_cols(solid.x_axis.into(), solid.y_axis.into(), solid.z_axis.into());
    let (own, half_size) = (axes.transpose() * place, Vec3A::from(solid.half_size));
    let outside = own - own.max(-half_size).min(half_size);
    if outside.length_squared() > SHORTEST_SQUARED {
        return (outside.length() - solid.radius, axes * outside / outside.length());
    }
    let face = (own.abs() - half_size).max_position();
    (own[face].abs() - half_size[face] - solid.radius, axes.col(face) * if own[face] < 0.0 { -1.0 } else { 1.0 })
}

#[inline(always)]
pub fn touch(job: Job, bead: u32, step: &mut Vec3A, footing: &mut Footing) {
    for (index, solid) in (0..).zip(&job.model.solids).filter(|_| job.inverse_mass(bead) > 0.0) {
        let (cue, radius) = (job.cue(solid.cue), job.beads[bead as usize].radius);
        let place = (job.position(bead) - Vec3A::from(solid.center) - Vec3A::from(cue.value))
            + (job.remainder(bead) - Vec3A::from(solid.center_remainder) - Vec3A::from(cue.remainder));
        let motion = *step - job.remainder(bead) - Vec3A::from(cue.change);
        let (mut distance, mut normal) = surface(solid, place);
        let inside = (radius - distance).max(0.0);
        let radius = radius - (inside - job.params.h * (inside / EASING as f32).min(EASING_SPEED as f32)).max(0.0);
        let mut left = motion;
        for _ in 0..ADVANCES {
            if radius - distance - normal.dot(left) <= 0.0 || distance <= radius {
                break;
            }
            left *= 1.0 + (distance - radius) / normal.dot(left);
            (distance, normal) = surface(solid, place + (motion - left));
        }
        let depth = (radius - distance - normal.dot(left)).max(0.0);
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
