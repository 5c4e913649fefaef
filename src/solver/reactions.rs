//! What contacts with bodies and colliders add up to, while a reference steps.

use std::collections::BTreeMap;

use glam::DVec3;

use crate::state::Side;

/// Impulses, in N·s; or their means over a time, in N. A body counts as the particle at its centre.
#[derive(Clone, Default)]
pub struct Reactions {
    /// On each collider that is touched, with its moment about the centre.
    pub colliders: BTreeMap<usize, [DVec3; 2]>,
    /// On the first of a particle, and a body or a collider.
    pub pairs: BTreeMap<[Side; 2], DVec3>,
}

impl Reactions {
    pub fn between(&mut self, sides: [Side; 2], impulse: DVec3) {
        *self.pairs.entry(sides).or_default() += impulse;
    }

    pub fn on_collider(&mut self, particle: usize, collider: usize, [impulse, moment]: [DVec3; 2]) {
        if impulse != DVec3::ZERO {
            let sum = self.colliders.entry(collider).or_default();
            *sum = [sum[0] + impulse, sum[1] + moment];
            self.between([Side::Particle(particle), Side::Collider(collider)], -impulse);
        }
    }

    /// Adds a multiple of others, whose particles and colliders have other numbers here.
    pub fn add(
        &mut self,
        more: Self,
        factor: f64,
        particle: impl Fn(usize) -> usize,
        collider: impl Fn(usize) -> usize,
    ) {
        for (own, [impulse, moment]) in more.colliders {
            let sum = self.colliders.entry(collider(own)).or_default();
            *sum = [sum[0] + factor * impulse, sum[1] + factor * moment];
        }
        let side = |own: Side| match own {
            Side::Particle(it) => Side::Particle(particle(it)),
            Side::Collider(it) => Side::Collider(collider(it)),
            other => other,
        };
        more.pairs.into_iter().for_each(|(sides, impulse)| self.between(sides.map(side), factor * impulse));
    }
}
