//! Particles against solids.

use glam::DVec3;

use super::{Moment, Xpbd};
use crate::scene::Form;
use crate::weave::tuning::{ADVANCES, EASING, EASING_SPEED};

impl Xpbd {
    pub(super) fn touch(&mut self, Moment { stride, cues, .. }: &Moment) {
        let solids = self.scene.colliders.iter().zip(&self.script.colliders).filter(|(it, _)| it.form != Form::Mesh);
        for (solid, cue) in solids {
            let (offset, moved) = cue.map_or((DVec3::ZERO, DVec3::ZERO), |cue| (cues[cue].value, cues[cue].change));
            let surface = solid.surface();
            for point in self.points.iter_mut().filter(|point| point.moves()) {
                let (mut place, motion) = (point.position - solid.center - offset, point.step - moved);
                let (mut distance, mut normal) = surface(place);
                let inside = (point.bead.radius - distance).max(0.0);
                let left = (inside - stride.h * (inside / EASING).min(EASING_SPEED)).max(0.0);
                let (radius, end) = (point.bead.radius - left, place + motion);
                let depth = |place: DVec3, distance: f64, normal: DVec3| radius - distance - normal.dot(end - place);
                for _ in 0..ADVANCES {
                    if depth(place, distance, normal) > 0.0 && distance > radius {
                        place = place.lerp(end, (distance - radius) / normal.dot(place - end));
                        (distance, normal) = surface(place);
                    }
                }
                point.step += correction(normal, depth(place, distance, normal), motion, solid.grip());
            }
        }
    }
}

/// What takes a relative motion out to a plane that it ends `depth` behind, with Coulomb's friction.
pub fn correction(normal: DVec3, depth: f64, motion: DVec3, friction: f64) -> DVec3 {
    let depth = depth.max(0.0);
    normal * depth - motion.reject_from_normalized(normal).clamp_length_max(friction * depth)
}
