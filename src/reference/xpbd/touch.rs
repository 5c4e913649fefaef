//! Particles against solids.

use glam::DVec3;

use super::grip::Grip;
use super::{Moment, Xpbd};
use crate::scene::Form;
use crate::weave::tuning::{ADVANCES, EASING, EASING_SPEED};

impl Xpbd {
    pub(super) fn touch(&mut self, Moment { stride, cues, .. }: &Moment, has_friction: bool) {
        let solids = self.scene.colliders.iter().zip(&self.script.colliders).filter(|(it, _)| it.form != Form::Mesh);
        for (index, (solid, cue)) in solids.enumerate() {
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
                let depth = depth(place, distance, normal).max(0.0);
                if !has_friction {
                    point.step += normal * depth;
                    continue;
                }
                let own = point.footing.filter(|&(solid, _)| solid == index);
                let mut grip = own.map_or(Grip::default(), |(_, grip)| grip);
                point.step += grip.tighten(normal, depth, motion, grip.limit(solid.grip(), depth));
                if grip.push > 0.0 && (own.is_some() || point.footing.is_none()) {
                    point.footing = Some((index, grip));
                }
            }
        }
    }
}
