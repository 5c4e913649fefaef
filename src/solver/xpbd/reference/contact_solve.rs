//! Pushes the contacts between primitives apart, with friction: Jacobi iteration with mass splitting. With *c* the
//! weights of the closest points, *w* an inverse mass, and **s** the slip that a contact has kept:
//!
//! ```text
//! C = n·Σ cᵢ xᵢ − target ≥ 0          W = Σ wᵢ cᵢ²          dᵢ += wᵢ cᵢ (−C n + friction) / W
//! friction draws s + Σ cᵢ dᵢ to zero within the plane,      |Σ friction| ≤ μ Σ push
//! ```
//!
//! A few rounds leave some depth and some slip. The next substep starts from both, so neither adds up, and what
//! friction holds does not creep.

use glam::DVec3;

use super::narrow_phase::Pair;
use super::{Point, Xpbd};
use crate::physics::reference::friction::coulomb;
use crate::solver::xpbd::stage::Round;
use crate::solver::xpbd::tuning::LEVER;
use crate::state::{self, Side};

/// A pair's nearest points, and the plane that holds them apart for the rounds.
pub struct Contact {
    pair: Pair,
    weights: [f64; 4],
    normal: DVec3,
    slip: DVec3,
    /// How far a unit of impulse moves its two sides apart.
    inverse_effective_mass: f64,
    /// Its claim on the mass of its particles, and the share of its own correction that this leaves it.
    claim: f64,
    share: f64,
    /// What it has done so far, as changes in its two sides' relative motion.
    push: f64,
    friction: DVec3,
}

impl Contact {
    pub fn new(pair: Pair, (weights, normal): ([f64; 4], DVec3), claim: f64, slip: DVec3, points: &[Point]) -> Self {
        let inverse_effective_mass =
            (0..4).map(|at| points[pair.particles[at]].particle.inverse_mass * weights[at].powi(2)).sum();
        Self {
            pair,
            weights,
            normal,
            slip,
            inverse_effective_mass,
            claim,
            share: 0.0,
            push: 0.0,
            friction: DVec3::ZERO,
        }
    }

    fn slipped(&self, points: &[Point]) -> DVec3 {
        let motion: DVec3 = (0..4).map(|at| self.weights[at] * points[self.pair.particles[at]].step).sum();
        (self.slip + motion).reject_from_normalized(self.normal)
    }
}

impl Xpbd {
    /// Each contact takes a particle to be as light as its share of the claims there. So together they overshoot no
    /// more than is asked, and momentum is kept.
    pub(super) fn split_masses(&mut self) {
        let mut claims = vec![0.0; self.points.len()];
        for Contact { pair, weights, claim, .. } in &self.contacts {
            (0..4).for_each(|at| claims[pair.particles[at]] += weights[at].abs() * claim);
        }
        for contact in self.contacts.iter_mut().filter(|contact| contact.inverse_effective_mass > 0.0) {
            let corners = contact.pair.particles.into_iter().zip(contact.weights);
            let moving: f64 = corners.clone().filter(|it| self.points[it.0].moves()).map(|it| it.1 * it.1).sum();
            let split: f64 =
                corners.map(|(it, weight)| self.points[it].particle.inverse_mass * weight.abs() * claims[it]).sum();
            contact.share = contact.claim * contact.inverse_effective_mass / split * (moving / LEVER).min(1.0);
        }
    }

    /// All contacts push at once.
    pub(super) fn contact_solve(&mut self, round: Round) {
        let mut pushes = Vec::new();
        for contact in self.contacts.iter_mut().filter(|contact| contact.share > 0.0) {
            let (Contact { pair, weights, normal, .. }, share) =
                (&*contact, (round.overshoot() * contact.share).min(1.0));
            let depth = share * (pair.target - pair.end(&self.points).sum(*weights).dot(*normal)).max(0.0);
            let sticking = contact.friction - share * contact.slipped(&self.points);
            let friction = coulomb(sticking, *normal, pair.friction * (contact.push + depth));
            let impulse = (*normal * depth + friction - contact.friction) / contact.inverse_effective_mass;
            pushes.extend((0..4).map(|at| (pair.particles[at], weights[at] * impulse)));
            (contact.push, contact.friction) = (contact.push + depth, friction);
        }
        pushes.into_iter().for_each(|(particle, impulse)| self.points[particle].push(impulse));
    }

    /// A contact that slides keeps only as much slip as its friction could undo.
    pub(super) fn note_slips(&mut self) {
        let kept = |contact: &Contact| {
            let (slipped, limit) = (contact.slipped(&self.points), contact.pair.friction * contact.push);
            let wanted = (contact.friction - contact.share.min(1.0) * slipped).length();
            (limit > 0.0).then(|| (contact.pair.features, slipped * (limit / wanted).min(1.0)))
        };
        self.slips = self.contacts.iter().filter_map(kept).collect();
    }

    /// Adds what the colliders' own primitives did to each particle.
    pub(super) fn record_reactions(&mut self, h: f64) {
        let Some(collision) = &self.collision else { return };
        for Contact { pair, weights, normal, inverse_effective_mass, push, friction, .. } in &self.contacts {
            let surface = |feature: &u32| collision.surfaces[collision.facets[*feature as usize / 4].surface].collider;
            let Some(collider) = pair.features.iter().find_map(surface).filter(|_| *push > 0.0) else { continue };
            let force = (*normal * push + friction) / (inverse_effective_mass * h * h);
            for (&particle, weight) in pair.particles.iter().zip(weights).filter(|it| *it.0 < self.scene.point_count())
            {
                self.reactions
                    .push(state::Contact::new([Side::Particle(particle), Side::Collider(collider)], force * weight));
            }
        }
    }
}
