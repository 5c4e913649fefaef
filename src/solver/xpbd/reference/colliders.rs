//! Particles against solids. With *s* the signed distance, a step **d** is followed toward the surface by conservative
//! advancement, and then kept outside the tangent plane there:
//!
//! ```text
//! depth = max(0, r − s − n·d)          d += depth n + friction,  |friction| ≤ μ depth
//! ```

use glam::DVec3;

use super::impulse::Impulse;
use super::{Substep, Xpbd};
use crate::scene::Form;
use crate::solver::xpbd::tuning::{ADVANCES, EASING, EASING_SPEED};
use crate::state::{Contact, Side};

impl Xpbd {
    pub(super) fn collide(&mut self, Substep { stride, kinematics, .. }: &Substep, has_friction: bool) {
        let all = self.scene.colliders.iter().zip(&self.animation.colliders).enumerate();
        for (index, (solid, kinematic)) in all.filter(|(_, (it, _))| it.form != Form::Mesh) {
            let (offset, moved) = kinematic.map_or((DVec3::ZERO, DVec3::ZERO), |kinematic| {
                (kinematics[kinematic].value, kinematics[kinematic].change)
            });
            let surface = solid.surface();
            for (particle, point) in self.points.iter_mut().enumerate().filter(|(_, point)| point.moves()) {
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
                let own = point.collider_impulse.filter(|&(solid, _)| solid == index && has_friction);
                let mut impulse = own.map_or(Impulse::default(), |(_, impulse)| impulse);
                let limit = impulse.limit(if has_friction { solid.coulomb_friction() } else { 0.0 }, depth);
                let change = impulse.accumulate(normal, depth, motion, limit);
                point.step += change;
                if change != DVec3::ZERO {
                    let force = change / (point.particle.inverse_mass * stride.h * stride.h);
                    self.reactions.push(Contact::new([Side::Particle(particle), Side::Collider(index)], force));
                }
                if has_friction && impulse.push > 0.0 && (own.is_some() || point.collider_impulse.is_none()) {
                    point.collider_impulse = Some((index, impulse));
                }
            }
        }
    }
}
