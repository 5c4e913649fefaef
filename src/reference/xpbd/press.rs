//! Pushes the contacts between facets apart, with friction.

use std::collections::HashMap;

use glam::DVec3;

use super::grip::Grip;
use super::pairs::Pair;
use super::{Point, Xpbd};
use crate::schedule::Round;
use crate::state::WarmStart;

/// A pair's nearest points, and the plane that holds them apart for the rounds.
pub struct Contact {
    pair: Pair,
    weights: [f64; 4],
    normal: DVec3,
    /// How far a unit of impulse moves its two sides apart.
    mobility: f64,
    grip: Grip,
    /// The most friction that it could have had in the last substep.
    inherited: f64,
}

impl Contact {
    pub fn new(pair: Pair, weights: [f64; 4], normal: DVec3, points: &[Point]) -> Self {
        let mobility = (0..4).map(|at| points[pair.beads[at]].bead.inverse_mass * weights[at].powi(2)).sum();
        Self { pair, weights, normal, mobility, grip: Grip::default(), inherited: 0.0 }
    }

    /// The grip after a share of the correction that it would make alone, and the change in relative motion.
    fn corrected(&self, points: &[Point], share: f64, round: Round) -> (Grip, DVec3) {
        let Self { pair, weights, normal, mut grip, .. } = *self;
        let depth = share * (pair.target - pair.end(points).sum(weights).dot(normal)).max(0.0);
        let motion: DVec3 = (0..4).map(|at| weights[at] * points[pair.beads[at]].step).sum();
        let inherited = if round == Round::Last { 0.0 } else { self.inherited };
        let change = grip.tighten(normal, depth, share * motion, grip.limit(pair.friction, depth).max(inherited));
        (grip, change)
    }

    fn apply(&self, change: DVec3, points: &mut [Point]) {
        if self.mobility > 0.0 {
            (0..4).for_each(|at| points[self.pair.beads[at]].push(self.weights[at] / self.mobility * change));
        }
    }
}

impl Xpbd {
    /// Each contact starts with the friction that it had in the last substep. The rounds are too few to bring that
    /// through a pile afresh, and what they left undone would creep. Pushes are not kept: depth carries those over.
    pub(super) fn succeed(&mut self, contacts: Vec<Contact>) {
        let warm_start = |Contact { pair, grip, mobility, .. }| WarmStart {
            facets: pair.facets,
            friction: grip.friction,
            push: grip.push,
            mobility,
        };
        let earlier = std::mem::replace(&mut self.contacts, contacts)
            .into_iter()
            .map(warm_start)
            .chain(self.warm_starts.drain(..));
        let earlier: HashMap<_, _> = earlier.filter(|it| it.push > 0.0).map(|it| (it.facets, it)).collect();
        for contact in &mut self.contacts {
            if let Some(old) = earlier.get(&contact.pair.facets) {
                // Its points may have moved to a lighter or a heavier corner. Neither force nor motion may grow by it.
                let kept = (contact.mobility / old.mobility).min(1.0);
                contact.grip.friction = kept * old.friction.reject_from_normalized(contact.normal);
                contact.inherited = kept * contact.pair.friction * old.push;
                contact.apply(contact.grip.friction, &mut self.points);
            }
        }
    }

    /// All contacts push at once. Each takes a particle to be as light as its share of the corrections that are wanted
    /// there, so that together they overshoot no more than is asked, and momentum is kept.
    pub(super) fn press(&mut self, round: Round) {
        let before = self.points.clone();
        let needs: Vec<f64> = self.contacts.iter().map(|it| it.corrected(&before, 1.0, round).1.length()).collect();
        let mut crowding = vec![0.0; before.len()];
        for (contact, need) in self.contacts.iter().zip(&needs) {
            (0..4).for_each(|at| crowding[contact.pair.beads[at]] += contact.weights[at].abs() * need);
        }
        for (contact, need) in self.contacts.iter_mut().zip(needs) {
            let corners = contact.pair.beads.into_iter().zip(contact.weights);
            let crowded: f64 =
                corners.map(|(bead, weight)| before[bead].bead.inverse_mass * weight.abs() * crowding[bead]).sum();
            if need > 0.0 && contact.mobility > 0.0 {
                let share = (round.overshoot() * need * contact.mobility / crowded).min(1.0);
                let (grip, change) = contact.corrected(&before, share, round);
                contact.grip = grip;
                contact.apply(change, &mut self.points);
            }
        }
    }
}
