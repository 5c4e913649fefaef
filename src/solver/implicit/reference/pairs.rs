//! Ropes and balls against each other. They are solved apart, and between iterations each pair corrects the force **f** that it
//! shares, as in Uzawa's method. With **d** the relative step of their closest points:
//!
//! ```text
//! trial = f − ρ (d − anchor)
//! N = max(0, trial·n)          f = N n + the part of trial in the plane, limited to μ N
//! ```
//!
//! Where ropes can be carried round by a body, **d** is that of their surfaces: a segment that tilts moves its surface along
//! itself. Friction then has a moment on each, and layers on a drum turn as one.

use glam::DVec3;

use super::Implicit;
use crate::collision::reference::broad_phase::overlaps;
use crate::model::stride::Stride;
use crate::physics::reference::friction::coulomb;
use crate::scene::bounds;
use crate::scene::segments::closest_on_segments;
use crate::solver::implicit::setup::{Surface, WarmStart};
use crate::solver::implicit::tuning::{
    BACKSTOP, FIRM, PAIR_PRESSURE, PAIR_RECOVERY, PAIR_TENSION, PARALLEL, RECOVERY_SPEED, SQUASH,
};

#[derive(Clone, Default)]
pub struct Pair {
    /// The lower-numbered first.
    pub nodes: [usize; 2],
    /// The four particles, each with its weight in the first segment's point less the second's.
    weighted: [(usize, f64); 4],
    normal: DVec3,
    /// Each segment's ends, and how far its surface moves for each metre by which the second rises over the first.
    levers: [([usize; 2], DVec3); 2],
    /// The relative step after which they touch and have not slipped.
    anchor: DVec3,
    /// Under its force, and under none.
    stiffness: f64,
    pub unloaded: f64,
    pub friction: f64,
    /// On the first.
    pub force: DVec3,
    /// What friction takes in this substep, in J.
    pub rubbed: f64,
}

impl Pair {
    pub fn remembered(warm_start: &WarmStart) -> Self {
        Self { nodes: [warm_start.node, warm_start.key as usize], force: warm_start.force, ..Self::default() }
    }

    /// The force that would undo a relative step, as far as Coulomb allows.
    fn corrected(&self, moved: DVec3) -> DVec3 {
        let trial = self.force - self.stiffness * (moved - self.anchor);
        let pressing = trial.dot(self.normal).max(0.0);
        pressing * self.normal + coulomb(trial, self.normal, self.friction * pressing)
    }
}

#[derive(Clone, Copy)]
struct Segment {
    node: usize,
    ends: [usize; 2],
    surface: Surface,
    stiffness: f64,
    inertia: f64,
}

/// How far along each of two segments they are nearest, and the way from the second to the first there.
fn nearest(ends @ [a, b, c, d]: [DVec3; 4]) -> (f64, f64, DVec3) {
    let (s, t) = closest_on_segments(ends, PARALLEL);
    (s, t, (a - c) + s * (b - a) - t * (d - c))
}

impl Implicit {
    pub(super) fn broad_phase(&mut self, island: usize, stride: &Stride) {
        let mut segments = Vec::new();
        for (index, component) in self.islands[island].iter().map(|&index| (index, &self.setup.components[index])) {
            for node in component.nodes.clone() {
                let Some(surface) = self.setup.surface(&self.scene, node) else { continue };
                let ends = self.ends(index, node);
                let (inertia, bracing) =
                    match self.intact_constraint(node).map(|it| (&self.laws[it], self.tensions[it])) {
                        Some((law, tension)) => {
                            (law.inertia, PAIR_TENSION * tension.unwrap_or(0.0).max(0.0) / law.rest_length)
                        }
                        None if ends[0] == ends[1] => (self.particles[ends[0]].inertia, 0.0),
                        None => continue,
                    };
                let inertia = if inertia > 0.0 { inertia } else { f64::INFINITY };
                segments.push(Segment { node, ends, surface, stiffness: inertia / 2.0 + bracing, inertia });
            }
        }
        let grown = |segment: &Segment| {
            let [a, b] = segment.ends.map(|end| self.particles[end].position);
            let ([low, high], margin) = (bounds([a, b, self.apex(segment)]), self.self_collision.margin);
            [low - segment.surface.radius - margin / 2.0, high + segment.surface.radius + margin / 2.0]
        };
        let (boxes, mut pairs) = (Vec::from_iter(segments.iter().map(grown)), Vec::new());
        overlaps(&boxes, 4.0 * self.self_collision.margin, |a, b| {
            pairs.extend(self.pair(segments[a], segments[b], &self.pairs[island], stride))
        });
        pairs.sort_by_key(|pair| pair.nodes);
        self.pairs[island] = pairs;
    }

    /// The middle of a segment's arc if it is bent, or else that of its chord.
    fn apex(&self, segment: &Segment) -> DVec3 {
        let [a, b] = segment.ends.map(|end| self.particles[end].position);
        a.midpoint(b) + self.hooks[segment.node].map_or(DVec3::ZERO, |wrap| wrap.hook.apex)
    }

    /// A segment that is bent round the other's line meets that only with its first end. Such a pair is also kept if its
    /// arc is near, for its seat.
    fn pair(&self, first: Segment, second: Segment, before: &[Pair], stride: &Stride) -> Option<Pair> {
        let seated =
            [(first, second), (second, first)].into_iter().find(|(own, line)| self.is_on_line(own.node, line.node));
        let is_near = seated.is_some_and(|(own, line)| {
            let ([c, d], apex) = (line.ends.map(|end| self.particles[end].position), self.apex(&own));
            nearest([apex, apex, c, d]).2.length()
                < own.surface.radius + line.surface.radius + self.self_collision.margin
        });
        let last = |own: Segment| own.ends[usize::from(seated.is_none_or(|it| it.0.node != own.node))];
        let (numbers, share) =
            ([first.ends[0], last(first), second.ends[0], last(second)], seated.map_or(1.0, |_| BACKSTOP));
        let (particles, thickness) =
            (numbers.map(|it| &self.particles[it]), share * (first.surface.radius + second.surface.radius));
        let [a, b, c, d] = particles.map(|particle| particle.position);
        let weights = |s: f64, t: f64| [1.0 - s, s, t - 1.0, -t];
        let moved = |s: f64, t: f64| (0..4).map(|it| weights(s, t)[it] * particles[it].step).sum::<DVec3>();
        let (s, t, between) = nearest([a, b, c, d]);
        let (gap, travel) = (between.length() - thickness, moved(s, t).length());
        let (nodes, stiffness) = ([first.node, second.node], first.stiffness.min(second.stiffness));
        if (!is_near && gap >= (2.0 * travel + thickness / 4.0).min(self.self_collision.margin))
            || stiffness == f64::INFINITY
            || first.surface.is_kin_to(&second.surface)
            || self.self_collision.excluded[first.node].contains(&second.node)
        {
            return None;
        }
        // The plane is taken as late in the guessed step as is sure to be before their centres meet.
        let time = ((gap + thickness / 2.0) / travel.max(1e-30)).clamp(0.0, 1.0);
        let (s, t, between) = nearest(particles.map(|particle| particle.position + time * particle.step));
        let crossing = (b - a).cross(d - c).normalize_or((b - a).normalize_or(DVec3::X).any_orthonormal_vector());
        let normal = if between.length() > 1e-4 * thickness { between.normalize() } else { crossing };
        let depth = (-gap).max(0.0);
        let known = before.binary_search_by_key(&nodes, |pair| pair.nodes);
        let force = known.map_or(DVec3::ZERO, |index| before[index].force);
        // Ropes squash a little under load. Pushing them back to exactly their radii would feed them energy.
        let firm = thickness.min(FIRM * first.surface.radius.min(second.surface.radius));
        let soft = SQUASH * firm;
        // Neither that nor how soon they get there depends on how often the substep has been halved.
        let share = stride.h / self.h;
        let inertia = first.inertia.min(second.inertia) * share * share;
        let squash = soft * (force.dot(normal).max(0.0) / (soft * inertia)).ln_1p();
        let lift = (PAIR_RECOVERY * share * (depth - squash)).min(RECOVERY_SPEED * stride.h);
        let clear_way = between.length() - thickness - time * normal.dot(moved(s, t)) + depth - lift;
        let resting = |it: usize| self.resting(self.component_of(nodes[it / 2]), numbers[it], stride);
        let still: DVec3 = (0..4).map(|it| weights(s, t)[it] * resting(it)).sum();
        let lever = |Segment { ends, surface: Surface { radius, .. }, .. }: Segment| {
            let span = self.particles[ends[1]].position - self.particles[ends[0]].position;
            let lever = span.reject_from_normalized(normal) * radius / span.length_squared().max(radius * radius);
            (ends, if self.bodies.is_some() { lever } else { DVec3::ZERO })
        };
        Some(Pair {
            levers: [first, second].map(lever),
            nodes,
            weighted: [0, 1, 2, 3].map(|it| (numbers[it], weights(s, t)[it])),
            normal,
            anchor: still.reject_from_normalized(normal) - clear_way * normal,
            // The harder they press, the stiffer it is, so that no load squeezes one through the other.
            stiffness: stiffness + PAIR_PRESSURE * force.length() / firm,
            unloaded: stiffness,
            friction: first.surface.friction.midpoint(second.surface.friction),
            force,
            rubbed: 0.0,
        })
    }

    pub(super) fn contact_solve(&mut self, island: usize, first: bool) {
        for &component in &self.islands[island] {
            self.pair_forces[self.setup.components[component].particles.clone()].fill((DVec3::ZERO, 0.0));
        }
        let nodes = self.islands[island].iter().flat_map(|&component| self.setup.components[component].nodes.clone());
        for seat in nodes.filter_map(|node| self.wraps[node]?.seat).filter(|seat| seat.push != DVec3::ZERO) {
            for (end, weight) in self.ends_at(seat.node).into_iter().zip([1.0 - seat.share, seat.share]) {
                self.pair_forces[end].0 -= weight * seat.push;
                self.pair_forces[end].1 += 2.0 * seat.stiffness * weight;
            }
            let line = self.component_of(seat.node);
            self.solved[line] = false;
        }
        for pair in &mut self.pairs[island] {
            let step = |particle: usize| self.particles[particle].step;
            let tilts = pair.levers.map(|([a, b], lever)| lever * pair.normal.dot(step(b) - step(a)));
            let moved = pair.weighted.iter().map(|&(particle, weight)| weight * step(particle)).chain(tilts).sum();
            if !first {
                pair.force = pair.corrected(moved);
            }
            let force = pair.corrected(moved);
            pair.rubbed = -force.reject_from_normalized(pair.normal).dot(moved);
            if force == DVec3::ZERO && pair.force == DVec3::ZERO {
                continue;
            }
            for (ends, lever) in pair.levers {
                for (end, sign) in ends.into_iter().zip([-1.0, 1.0]) {
                    self.pair_forces[end].0 += sign * lever.dot(force) * pair.normal;
                    self.pair_forces[end].1 += 2.0 * pair.stiffness * lever.length_squared();
                }
            }
            // Each side expects the other to give as much as it does itself, so neither overshoots.
            for (particle, weight) in pair.weighted {
                self.pair_forces[particle].0 += weight * force;
                self.pair_forces[particle].1 += 2.0 * pair.stiffness * weight.abs();
                self.solved[self.setup.components.partition_point(|component| component.particles.end <= particle)] =
                    false;
            }
        }
    }
}
