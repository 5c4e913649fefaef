//! Particles against solids.

use glam::DVec3;

use super::impulse::Impulse;
use super::{Substep, Xpbd};
use crate::scene::Form;
use crate::solver::xpbd::tuning::{ADVANCES, EASING, EASING_SPEED};

impl Xpbd {
    pub(super) fn collide(&mut self, Substep { stride, kinematics, .. }: &Substep, has_friction: bool) {
        let solids = self.scene.colliders.iter().zip(&self.animation.colliders).filter(|(it, _)| it.form != Form::Mesh);
        for (index, (solid, kinematic)) in solids.enumerate() {
            let (offset, moved) = kinematic.map_or((DVec3::ZERO, DVec3::ZERO), |kinematic| {
                (kinematics[kinematic].value, kinematics[kinematic].change)
            });
            let surface = solid.surface();
            for point in self.points.iter_mut().filter(|point| point.moves()) {
                let (mut place, motion) = (point.position - solid.center - offset, point.step - moved);
                let (mut distance, mut normal) = surface(place);
                let inside = (point.particle.radius - distance).max(0.0);
                let left = (inside - stride.h * (inside / EASING).min(EASING_SPEED)).max(0.0);
                let (radius, end) = (point.particle.radius - left, place + motion);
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
                let own = point.collider_impulse.filter(|&(solid, _)| solid == index);
                let mut impulse = own.map_or(Impulse::default(), |(_, impulse)| impulse);
                point.step += impulse.accumulate(normal, depth, motion, impulse.limit(solid.coulomb_friction(), depth));
                if impulse.push > 0.0 && (own.is_some() || point.collider_impulse.is_none()) {
                    point.collider_impulse = Some((index, impulse));
                }
            }
        }
    }
}
