//! Facets against facets.

use std::cmp::Ordering;

use glam::DVec3;

use super::nearest::Corners;
use super::press::Contact;
use super::search::{Couple, Neighbourhood};
use super::{Point, Xpbd, is_whole};
use crate::schedule::Stride;
use crate::weave::Crowd;
use crate::weave::tuning::{BAND, BLUR, EASING, EASING_SPEED, FLOOR, FROZEN, KIN, LEAN, TILT, TOUCHING};

#[derive(Clone, Copy)]
pub struct Pair {
    pub facets: [usize; 2],
    pub beads: [usize; 4],
    start: Corners,
    /// From the second facet toward the first at the start, and their distance then.
    normal: DVec3,
    gap: f64,
    /// Whether they are too close for that to mean anything. Only a start can put them so, and the guard cannot help.
    touching: bool,
    /// The distance to keep.
    pub target: f64,
    pub friction: f64,
}

impl Pair {
    pub fn end(&self, points: &[Point]) -> Corners {
        Corners { points: self.beads.map(|bead| points[bead].end()), ..self.start }
    }

    /// How far the facets end on their own sides of each other; negative if they have crossed. They may also pass each
    /// other by, on either side of a plane.
    fn separation(&self, end: &Corners, between: DVec3) -> f64 {
        let axis = end.square(between);
        between.dot(self.normal).max(self.start.clearance(axis).min(end.clearance(axis)))
    }

    fn floor(&self) -> f64 {
        self.gap.min(FLOOR * self.target)
    }

    /// The share of its step that each corner can take on its own side of a plane between the facets.
    fn allowed(&self, corners: [&Point; 4]) -> [f64; 4] {
        let (start, square) = (&self.start, self.start.square(self.normal));
        let normal = if start.clearance(square) > start.clearance(self.normal) { square } else { self.normal };
        if start.clearance(normal) < FROZEN * self.target && corners.iter().all(|corner| corner.moves()) {
            return [0.0; 4];
        }
        let (extents, side) = (start.extents(normal), |at: usize| usize::from(at >= start.split));
        // How far each corner is behind the front of its facet, and how far it goes toward the other.
        let behind = |at: usize| (start.points[at].dot(normal) - extents[side(at)]).abs();
        let advance =
            |at: usize| corners[at].step.dot(normal) * [-1.0, 1.0][side(at)] + TILT * corners[at].step.length();
        let wanted = |of: usize, only_fixed: bool| {
            let own = (0..4).filter(|&at| side(at) == of && !(only_fixed && corners[at].moves()));
            own.map(|at| advance(at) - behind(at)).fold(0.0, f64::max)
        };
        let (room, both) = ((start.clearance(normal) - self.floor()).max(0.0), wanted(0, false) + wanted(1, false));
        if both <= room {
            return [1.0; 4];
        }
        let first = (room * wanted(0, false) / both).max(wanted(0, true)).min(room - wanted(1, true));
        std::array::from_fn(|at| {
            let way = (behind(at) + [first, room - first][side(at)]).max(0.0);
            if corners[at].moves() && advance(at) > way { way / advance(at) } else { 1.0 }
        })
    }
}

impl Xpbd {
    pub(super) fn meet(&mut self, stride: &Stride) {
        let Some(crowd) = &self.crowd else { return };
        if !self.neighbourhood.holds(&self.points) {
            self.neighbourhood = Neighbourhood::new(crowd, &self.points);
        }
        let pairs: Vec<Pair> =
            self.neighbourhood.couples.iter().filter_map(|couple| self.pair(crowd, couple, stride)).collect();
        let contact = |&pair: &Pair| {
            let (end, weights) = (pair.end(&self.points), pair.end(&self.points).nearest());
            let between = end.sum(weights);
            let apart =
                !pair.touching && between.length() > TOUCHING * crowd.slack && pair.separation(&end, between) > 0.0;
            let normal = if apart { between.normalize() } else { pair.normal };
            (between.dot(normal) < pair.target + BAND * crowd.slack)
                .then(|| Contact::new(pair, weights, normal, &self.points))
        };
        self.succeed(pairs.iter().filter_map(contact).collect());
        self.pairs = pairs;
    }

    fn pair(
        &self,
        crowd: &Crowd,
        &Couple { facets, beads, split, at_first }: &Couple,
        stride: &Stride,
    ) -> Option<Pair> {
        let [a, b] = facets.map(|facet| crowd.skins[crowd.facets[facet].skin]);
        let (start, thickness) =
            (Corners { points: beads.map(|bead| self.points[bead].position), split }, a.radius + b.radius);
        let (weights, steps) = (start.nearest(), Corners { points: beads.map(|bead| self.points[bead].step), split });
        let size = start.points.iter().map(|point| point.distance(start.points[0])).fold(0.0, f64::max);
        let (gap, blur) = (start.sum(weights).length(), TOUCHING * crowd.slack + BLUR * size);
        let up = DVec3::from(LEAN) - stride.gravity.normalize_or_zero();
        let normal = match a.body.cmp(&b.body) {
            _ if gap > blur => start.sum(weights) / gap,
            Ordering::Equal => start.square(-steps.sum(weights)),
            Ordering::Greater => start.square(up),
            Ordering::Less => start.square(-up),
        };
        let out_of_reach = gap + steps.clearance(normal).min(0.0) > thickness + 2.0 * crowd.slack;
        if out_of_reach || !facets.iter().all(|&facet| is_whole(&crowd.needs, facet, &self.parted)) {
            return None;
        }
        let target = match a.body == b.body {
            true if at_first <= TOUCHING * crowd.slack => return None,
            true => thickness.min(KIN * at_first),
            false if at_first < thickness => {
                thickness.min((gap + stride.h * (thickness / EASING).min(EASING_SPEED)).max(4.0 * blur))
            }
            false => thickness,
        };
        let of_collider = [a, b].into_iter().find(|skin| skin.body.is_none());
        let friction = of_collider.map_or(a.friction.midpoint(b.friction), |skin| skin.friction);
        Some(Pair { facets, beads, start, normal, gap, touching: gap <= blur, target, friction })
    }

    /// If any pair would end under its floor, each close pair gets a plane between its facets that none of its corners
    /// may reach. Standing still meets all of these at once, so shortening steps always can.
    pub(super) fn guard(&mut self) {
        let Some(crowd) = &self.crowd else { return };
        let fails = |pair: &Pair| {
            let end = pair.end(&self.points);
            end.clearance(pair.normal) < pair.floor() && pair.separation(&end, end.gap()) < pair.floor()
        };
        if !self.pairs.iter().any(|pair| !pair.touching && fails(pair)) {
            return;
        }
        // With no step longer than a slack, pairs that are further apart than two are safe.
        let within_slack =
            |point: &Point| if point.moves() { (crowd.slack / point.step.length()).min(1.0) } else { 1.0 };
        let mut allowed: Vec<f64> = self.points.iter().map(within_slack).collect();
        for pair in self.pairs.iter().filter(|pair| !pair.touching && pair.gap < pair.target + 2.0 * crowd.slack) {
            for (bead, share) in pair.beads.into_iter().zip(pair.allowed(pair.beads.map(|bead| &self.points[bead]))) {
                allowed[bead] = allowed[bead].min(share);
            }
        }
        self.points.iter_mut().zip(allowed).for_each(|(point, allowed)| point.step *= allowed);
    }
}
