//! Pushes the contacts between primitives apart, with friction: Jacobi iteration with mass splitting. With *c* the
//! weights of the closest points, and *w* an inverse mass:
//!
//! ```text
//! C = n·Σ cᵢ xᵢ − target ≥ 0          W = Σ wᵢ cᵢ²          dᵢ += wᵢ cᵢ (−C n + friction) / W
//! ```

use std::collections::HashMap;

use glam::DVec3;

use super::impulse::Impulse;
use super::narrow_phase::Pair;
use super::{Point, Xpbd};
use crate::solver::xpbd::stage::Round;
use crate::state::{self, HandedImpulse, Side};

/// A pair's nearest points, and the plane that holds them apart for the rounds.
pub struct Contact {
    pair: Pair,
    weights: [f64; 4],
    normal: DVec3,
    /// How far a unit of impulse moves its two sides apart.
    inverse_effective_mass: f64,
    impulse: Impulse,
    /// The most friction that it could have had in the last substep.
    inherited: f64,
}

impl Contact {
    pub fn new(pair: Pair, weights: [f64; 4], normal: DVec3, points: &[Point]) -> Self {
        let inverse_effective_mass =
            (0..4).map(|at| points[pair.particles[at]].particle.inverse_mass * weights[at].powi(2)).sum();
        Self { pair, weights, normal, inverse_effective_mass, impulse: Impulse::default(), inherited: 0.0 }
    }

    /// The impulse after a share of the correction that it would make alone, and the change in relative motion.
    fn corrected(&self, points: &[Point], share: f64, round: Round) -> (Impulse, DVec3) {
        let Self { pair, weights, normal, mut impulse, .. } = *self;
        let depth = share * (pair.target - pair.end(points).sum(weights).dot(normal)).max(0.0);
        let motion: DVec3 = (0..4).map(|at| weights[at] * points[pair.particles[at]].step).sum();
        let inherited = if round == Round::Last { 0.0 } else { self.inherited };
        let change =
            impulse.accumulate(normal, depth, share * motion, impulse.limit(pair.friction, depth).max(inherited));
        (impulse, change)
    }

    fn apply(&self, change: DVec3, points: &mut [Point]) {
        if self.inverse_effective_mass > 0.0 {
            (0..4).for_each(|at| {
                points[self.pair.particles[at]].push(self.weights[at] / self.inverse_effective_mass * change)
            });
        }
    }
}

impl Xpbd {
    /// Each contact starts with the friction that it had in the last substep. The rounds are too few to bring that
    /// through a pile afresh, and what they left undone would creep. Pushes are not kept: depth carries those over.
    pub(super) fn warm_start(&mut self, contacts: Vec<Contact>) {
        let handed_on = |Contact { pair, impulse, inverse_effective_mass, .. }| HandedImpulse {
            primitives: pair.primitives,
            friction: impulse.friction,
            push: impulse.push,
            inverse_effective_mass,
        };
        let earlier = std::mem::replace(&mut self.contacts, contacts)
            .into_iter()
            .map(handed_on)
            .chain(self.warm_starts.drain(..));
        let earlier: HashMap<_, _> = earlier.filter(|it| it.push > 0.0).map(|it| (it.primitives, it)).collect();
        for contact in &mut self.contacts {
            if let Some(old) = earlier.get(&contact.pair.primitives) {
                // Its points may have moved to a lighter or a heavier corner. Neither force nor motion may grow by it.
                let kept = (contact.inverse_effective_mass / old.inverse_effective_mass).min(1.0);
                contact.impulse.friction = kept * old.friction.reject_from_normalized(contact.normal);
                contact.inherited = kept * contact.pair.friction * old.push;
                contact.apply(contact.impulse.friction, &mut self.points);
            }
        }
    }

    /// Adds what the colliders' own primitives did to each particle.
    pub(super) fn record_reactions(&mut self, h: f64) {
        let Some(collision) = &self.collision else { return };
        for Contact { pair, weights, normal, inverse_effective_mass, impulse, .. } in &self.contacts {
            let mut colliders =
                pair.primitives.iter().filter_map(|&it| collision.surfaces[collision.primitives[it].surface].collider);
            let Some(collider) = colliders.next().filter(|_| impulse.push > 0.0) else { continue };
            let force = (*normal * impulse.push + impulse.friction) / (inverse_effective_mass * h * h);
            for (&particle, weight) in
                pair.particles.iter().zip(weights).filter(|it| *it.0 < self.scene.particle_count())
            {
                self.reactions
                    .push(state::Contact::new([Side::Particle(particle), Side::Collider(collider)], force * weight));
            }
        }
    }

    /// All contacts push at once. Each takes a particle to be as light as its share of the corrections that are wanted
    /// there, so that together they overshoot no more than is asked, and momentum is kept.
    pub(super) fn contact_solve(&mut self, round: Round) {
        let before = self.points.clone();
        let needs: Vec<f64> = self.contacts.iter().map(|it| it.corrected(&before, 1.0, round).1.length()).collect();
        let mut splitting = vec![0.0; before.len()];
        for (contact, need) in self.contacts.iter().zip(&needs) {
            (0..4).for_each(|at| splitting[contact.pair.particles[at]] += contact.weights[at].abs() * need);
        }
        for (contact, need) in self.contacts.iter_mut().zip(needs) {
            let corners = contact.pair.particles.into_iter().zip(contact.weights);
            let split_mass: f64 = corners
                .map(|(particle, weight)| before[particle].particle.inverse_mass * weight.abs() * splitting[particle])
                .sum();
            if need > 0.0 && contact.inverse_effective_mass > 0.0 {
                let share = (round.overshoot() * need * contact.inverse_effective_mass / split_mass).min(1.0);
                let (impulse, change) = contact.corrected(&before, share, round);
                contact.impulse = impulse;
                contact.apply(change, &mut self.points);
            }
        }
    }
}
