//! A rider bends the segment that it is on. With **c** its place, that segment is as long as its two legs:
//!
//! ```text
//! ℓ = |c − x₁| + |x₂ − c|
//! ```
//!
//! A leg has no direction as its particle passes the rider. So a short one is measured along the line **u** to the
//! particle beyond, as x·u + |x − (x·u) u|² / 2ε, and may turn negative. Before the next substep that particle is put
//! on the other leg, and the rider is on the next segment.
//!
//! In a slack rope that measure is rough, and differs from one substep to the next. What it would add to ℓ at a stroke is
//! held back as a bias, which then dies away.

use glam::DVec3;

use super::Implicit;
use crate::model::stride::Stride;
use crate::scene::wrap::Bent;
use crate::solver::implicit::tuning::{PASSING, RELEASE};
use crate::state::{Side, Wrap};

/// A rider within a substep. Each pair is for its segment's first end and its second.
#[derive(Clone, Copy)]
pub struct Ride {
    pub particle: usize,
    /// From the rider at the start.
    offsets: [DVec3; 2],
    /// If the leg is short: its line, away from the rider, and ε.
    lines: [Option<(DVec3, f64)>; 2],
    /// If the rider cannot pass that end: the shortest that the leg may get.
    pub stops: [Option<f64>; 2],
    bias: f64,
}

impl Ride {
    /// After some steps of the ends, relative to the rider.
    pub fn bend(&self, steps: [DVec3; 2], chord: DVec3) -> Bent {
        let mut bent = Bent { slant: 1.0, ..Bent::default() };
        for (end, sign) in [(0, -1.0), (1, 1.0)] {
            let offset = self.offsets[end] + steps[end];
            let (line, reach) = self.lines[end].unwrap_or_else(|| offset.normalize_and_length());
            let aside = offset.reject_from_normalized(line);
            bent.legs[end] = offset.dot(line) + aside.length_squared() / (2.0 * reach);
            bent.tangents[end] = sign * (line + aside / reach);
            (bent.across[end], bent.normals[end]) = line.any_orthonormal_pair();
        }
        let ([first, second], length) = (bent.tangents, bent.legs[0] + bent.legs[1] + self.bias);
        Bent {
            length,
            surplus: length - chord.length(),
            angle: first.cross(second).length().atan2(first.dot(second)),
            ..bent
        }
    }

    /// The length over which a leg turns when its end moves aside.
    pub fn lever(&self, end: usize, leg: f64) -> f64 {
        self.lines[end].map_or(leg, |(_, reach)| reach)
    }

    pub fn passing(&self, bent: &Bent) -> f64 {
        (0..2).find(|&end| bent.legs[end] < 0.0 && self.stops[end].is_none()).map_or(0.0, |end| [-1.0, 1.0][end])
    }
}

impl Implicit {
    /// If a rider can go on past one end of a node's segment: the next segment's node, and its far particle.
    fn onward(&self, index: usize, node: usize, end: usize) -> Option<(usize, usize)> {
        let next = self.setup.components[index].nodes.start + self.setup.guides[node].beyond[end]?;
        let is_taken = self.hooks[next].is_some_and(|wrap| matches!(wrap.around, Side::Particle(_)));
        let far = self.ends(index, next).iter().sum::<usize>() - self.ends(index, node)[end];
        (self.intact_constraint(next).is_some() && !is_taken).then_some((next, far))
    }

    pub(super) fn ride(&self, index: usize, node: usize, particle: usize, stride: &Stride) -> Ride {
        let (rider, ends) = (&self.particles[particle], self.ends(index, node).map(|end| &self.particles[end]));
        let offsets = ends.map(|end| end.position - rider.position);
        let length = self.setup.constraint_at[node].map_or(0.0, |number| self.laws[number].rest_length);
        let lines = [0, 1].map(|end| {
            let reach = (PASSING * length + 2.0 * ends[end].step.distance(rider.step)).min(0.45 * length);
            let line = match self.onward(index, node, end) {
                Some((_, far)) => self.particles[far].position - rider.position,
                None => offsets[end] - offsets[1 - end],
            };
            (offsets[end].length() < reach).then(|| (line.normalize_or(DVec3::X), reach))
        });
        let ride = Ride { particle, offsets, lines, stops: [None; 2], bias: 0.0 };
        let Bent { legs, surplus, .. } = ride.bend([DVec3::ZERO; 2], offsets[1] - offsets[0]);
        Ride {
            stops: [0, 1].map(|end| self.onward(index, node, end).is_none().then_some(legs[end].min(0.0))),
            bias: self.hooks[node].map_or(0.0, |wrap| wrap.surplus - surplus) * (1.0 - (RELEASE * stride.h).min(1.0)),
            ..ride
        }
    }

    /// Moves each rider that has passed a particle on to the next segment.
    pub(super) fn pass_on(&mut self, index: usize) {
        for node in self.setup.components[index].nodes.clone() {
            let Some(wrap @ Wrap { around: Side::Particle(rider), passing, .. }) = self.hooks[node] else { continue };
            let (end, ends) = (usize::from(passing > 0.0), self.ends(index, node));
            self.hooks[node] = Some(Wrap { passing: 0.0, ..wrap });
            let Some((next, far)) = self.onward(index, node, end).filter(|_| passing != 0.0) else { continue };
            let rider = self.particles[self.place_of(rider)].clone();
            let [old, new] =
                [far, ends[1 - end]].map(|it| (self.particles[it].position - rider.position).normalize_or_zero());
            // Both segments keep their lengths, and the one that is left goes on keeping it.
            let (behind, beyond) = (self.particles[ends[1 - end]].clone(), self.particles[far].position);
            let own = &mut self.particles[ends[end]];
            let turned = |own: DVec3, riders: DVec3, behinds: DVec3| {
                (own - old * old.dot(own - riders) - behinds).reject_from_normalized(new) + behinds
            };
            let position = behind.position - (own.position.distance(behind.position) + wrap.surplus) * new;
            let surplus = own.position.distance(beyond) - position.distance(beyond);
            (own.position, own.velocity) = (position, turned(own.velocity, rider.velocity, behind.velocity));
            own.history.last_step = turned(own.history.last_step, rider.history.last_step, behind.history.last_step);
            own.history.kick = turned(own.history.kick, rider.history.kick, behind.history.kick);
            let wrap =
                Wrap { link: self.setup.constraint_at[next].unwrap_or(wrap.link), passing: 0.0, surplus, ..wrap };
            let is_reversed = self.ends(index, next)[end] == ends[end];
            (self.hooks[node], self.hooks[next]) = (None, Some(if is_reversed { wrap.reversed() } else { wrap }));
        }
    }
}
