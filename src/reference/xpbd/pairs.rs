//! Facets against facets.

use glam::DVec3;

use super::nearest::Corners;
use super::touch::correction;
use super::{Point, Xpbd, is_whole, search};
use crate::scene::bounds;
use crate::weave::Crowd;
use crate::weave::tuning::{BAND, EASING, FLOOR, KIN, SLACK, TOUCHING};

#[derive(Clone, Copy)]
pub struct Pair {
    beads: [usize; 4],
    start: Corners,
    /// From the second facet toward the first at the start, and their distance then.
    normal: DVec3,
    gap: f64,
    /// The distance to keep.
    target: f64,
    friction: f64,
}

/// A pair's nearest points, and the plane that holds them apart for the rounds.
pub struct Contact {
    pair: Pair,
    weights: [f64; 4],
    normal: DVec3,
}

impl Pair {
    fn end(&self, points: &[Point]) -> Corners {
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
}

impl Xpbd {
    pub(super) fn meet(&mut self, h: f64) {
        let Some(crowd) = &self.crowd else { return };
        let section = |facet: usize| crowd.sections.partition_point(|section| section.end <= facet);
        let swept = |facet: usize| {
            let own = crowd.facets[facet].beads[..=section(facet) % 3].iter().map(|&bead| &self.points[bead]);
            let [low, high] = bounds(own.flat_map(|point| [point.position, point.end()]));
            let margin = crowd.skins[crowd.facets[facet].skin].radius + crowd.slack;
            [low - margin, high + margin]
        };
        let boxes: Vec<_> = (0..crowd.facets.len()).map(swept).collect();
        let (mut pairs, quarries) = (Vec::new(), Crowd::KINDS.map(|kind| crowd.quarry(kind)));
        search::overlaps(&boxes, 1.5 * crowd.slack / SLACK, |a, b| {
            if quarries.get(section(a)).is_some_and(|quarry| quarry.contains(&Some(section(b)))) {
                pairs.extend(self.pair(crowd, if section(a) == 2 { [b, a] } else { [a, b] }, section(a) == 1, h));
            }
        });
        let contact = |&pair: &Pair| {
            let (end, weights) = (pair.end(&self.points), pair.end(&self.points).nearest());
            let between = end.sum(weights);
            let apart = between.length() > TOUCHING * crowd.slack && pair.separation(&end, between) > 0.0;
            let normal = if apart { between.normalize() } else { pair.normal };
            (between.dot(normal) < pair.target + BAND * crowd.slack).then_some(Contact { pair, weights, normal })
        };
        self.contacts = pairs.iter().filter_map(contact).collect();
        self.pairs = pairs;
    }

    fn pair(&self, crowd: &Crowd, facets: [usize; 2], edges: bool, h: f64) -> Option<Pair> {
        let ([a, b], split) = (facets.map(|facet| crowd.facets[facet]), if edges { 2 } else { 1 });
        let beads: [usize; 4] = std::array::from_fn(|at| if at < split { a.beads[at] } else { b.beads[at - split] });
        if beads[..split].iter().any(|bead| beads[split..].contains(bead))
            || !beads.iter().any(|&bead| self.points[bead].moves())
            || !facets.iter().all(|&facet| is_whole(&crowd.needs, facet, &self.parted))
        {
            return None;
        }
        let [a, b] = [a, b].map(|facet| crowd.skins[facet.skin]);
        let (start, thickness) =
            (Corners { points: beads.map(|bead| self.points[bead].position), split }, a.radius + b.radius);
        let (weights, steps) = (start.nearest(), Corners { points: beads.map(|bead| self.points[bead].step), split });
        let (gap, touching) = (start.sum(weights).length(), TOUCHING * crowd.slack);
        let normal = if gap > touching { start.sum(weights) / gap } else { start.square(-steps.sum(weights)) };
        let at_first = Corners { points: beads.map(|bead| crowd.starts[bead]), split }.gap().length();
        let target = match a.body == b.body {
            true if at_first <= touching => return None,
            true => thickness.min(KIN * at_first),
            false if at_first < thickness => thickness.min(gap + thickness * h / EASING),
            false => thickness,
        };
        let of_collider = [a, b].into_iter().find(|skin| skin.body.is_none());
        let friction = of_collider.map_or(a.friction.midpoint(b.friction), |skin| skin.friction);
        Some(Pair { beads, start, normal, gap, target, friction })
    }

    /// All contacts push at once. Each takes a particle to be as light as its share of the depths there, so that
    /// together they do not overshoot, and momentum is kept.
    pub(super) fn press(&mut self) {
        let depth = |Contact { pair, weights, normal }: &Contact| {
            (pair.target - pair.end(&self.points).sum(*weights).dot(*normal)).max(0.0)
        };
        let (depths, mut crowding): (Vec<f64>, _) =
            (self.contacts.iter().map(depth).collect(), vec![0.0; self.points.len()]);
        for (contact, depth) in self.contacts.iter().zip(&depths) {
            (0..4).for_each(|at| crowding[contact.pair.beads[at]] += contact.weights[at].abs() * depth);
        }
        let before = self.points.clone();
        for (Contact { pair, weights, normal }, &depth) in self.contacts.iter().zip(&depths) {
            let of =
                |at: usize| before[pair.beads[at]].bead.inverse_mass * weights[at].abs() * crowding[pair.beads[at]];
            let mobility: f64 = (0..4).map(of).sum();
            if depth > 0.0 && mobility > 0.0 {
                let motion = (0..4).map(|at| weights[at] * before[pair.beads[at]].step).sum();
                let impulse = correction(*normal, depth, motion, pair.friction) * depth / mobility;
                (0..4).for_each(|at| self.points[pair.beads[at]].push(weights[at] * impulse));
            }
        }
    }

    /// If any pair would end under its floor, each close pair gets a plane between its facets that none of its corners
    /// may reach. Standing still meets all of these at once, so shortening steps always can.
    pub(super) fn guard(&mut self) {
        let Some(crowd) = &self.crowd else { return };
        let fails = |pair: &Pair| pair.separation(&pair.end(&self.points), pair.end(&self.points).gap()) < pair.floor();
        let failures: Vec<bool> = self.pairs.iter().map(fails).collect();
        if !failures.contains(&true) {
            return;
        }
        let close =
            self.pairs.iter().zip(failures).filter(|&(pair, fails)| fails || pair.gap < pair.target + crowd.slack);
        for (pair, _) in close {
            let (extents, side) = (pair.start.extents(pair.normal), |at: usize| usize::from(at >= pair.start.split));
            let forward = |at: usize| pair.normal * [-1.0, 1.0][side(at)];
            // How far each corner is behind the front of its facet, and how far it goes toward the other.
            let behind = |at: usize| (pair.start.points[at].dot(pair.normal) - extents[side(at)]).abs();
            let advances: [f64; 4] = std::array::from_fn(|at| self.points[pair.beads[at]].step.dot(forward(at)));
            let wanted = |of: usize, only_fixed: bool| {
                let own = (0..4).filter(|&at| side(at) == of && !(only_fixed && self.points[pair.beads[at]].moves()));
                own.map(|at| advances[at] - behind(at)).fold(0.0, f64::max)
            };
            let (room, both) = ((extents[0] - extents[1] - pair.floor()).max(0.0), wanted(0, false) + wanted(1, false));
            if both > room {
                let first = (room * wanted(0, false) / both).max(wanted(0, true)).min(room - wanted(1, true));
                for at in 0..4 {
                    let (way, point) = (behind(at) + [first, room - first][side(at)], &mut self.points[pair.beads[at]]);
                    if point.moves() && advances[at] > way.max(0.0) {
                        point.allowed = point.allowed.min(way.max(0.0) / advances[at]);
                    }
                }
            }
        }
    }
}
