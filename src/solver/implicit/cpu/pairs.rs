//! The twin of `shaders/implicit/pairs.wgsl` and `broad_phase.wgsl`. It keeps each pair once, in a list that grows as it must.

use glam::{IVec3, Vec3};

use super::seats::is_on_line;
use super::winches::Feeds;
use super::{Arrays, Job, apart};
use crate::collision::cpu::closest_points::closest_on_segments;
use crate::collision::cpu::spatial_hash::{SpatialHash, cell_of};
use crate::model::precision::NONE;
use crate::physics::cpu::friction::{coulomb, tangential};
use crate::simd::width::one;
use crate::solver::implicit::packed::layout::{Hook, Pair, PairForce, Seat};
use crate::solver::implicit::setup::{SelfCollision, WarmStart};
use crate::solver::implicit::tuning::LINE;
use crate::solver::implicit::tuning::single::{
    BACKSTOP, FIRM, PAIR_PRESSURE, PAIR_RECOVERY, PAIR_TENSION, PARALLEL, RECOVERY_SPEED, SQUASH,
};

/// How far a segment may move before its neighbours are listed again, as a share of the longest segment.
const SKIN: f32 = 0.3;

#[derive(Default)]
pub struct Pairs {
    /// Each after its lower node, in the order of both nodes.
    pairs: Vec<(u32, Pair)>,
    neighbours: Neighbours,
}

/// A Verlet list: the nodes whose segments could touch before any has moved by more than `skin`.
#[derive(Default)]
struct Neighbours {
    nodes: Vec<[u32; 2]>,
    /// Each node's middle and half length when the list was made.
    places: Vec<Option<(Vec3, f32)>>,
    skin: f32,
}

impl Neighbours {
    fn serves(&self, segment: &Segment) -> bool {
        self.places.get(segment.node as usize).copied().flatten().is_some_and(|(middle, half_length)| {
            middle.distance(segment.middle) + (segment.half_length - half_length) < self.skin
        })
    }

    /// Sorts the segments' middles into a hashed grid, whose cells are twice as wide as the furthest that two can touch.
    /// Then all that a segment can reach is in the eight cells round its nearest corner.
    fn of(segments: &[Option<Segment>], self_collision: &SelfCollision) -> Self {
        let longest = segments.iter().flatten().map(|segment| 2.0 * segment.half_length).fold(0.0, f32::max);
        let skin = SKIN * longest.max(self_collision.margin as f32);
        let room = self_collision.margin as f32 + 2.0 * skin;
        let width = 2.02 * (longest + 2.0 * self_collision.thickest as f32 + room);
        let (mut hash, mut nodes) = (SpatialHash::default(), Vec::new());
        hash.reset(segments.len());
        // Each segment meets those that went in before it.
        for second in segments.iter().flatten() {
            let (cell, lowest) = (cell_of(second.middle / width), cell_of(second.middle / width - 0.5));
            for around in (0..8).map(|n| lowest.wrapping_add(IVec3::new(n % 2, n / 2 % 2, n / 4))) {
                hash.visit(around, |at| {
                    if segments[at]
                        .as_ref()
                        .is_some_and(|first| first.may_meet(second) && first.is_within(room, second))
                        && !self_collision.excluded[at].contains(&(second.node as usize))
                    {
                        nodes.push([at as u32, second.node]);
                    }
                });
            }
            hash.insert(second.node as usize, cell);
        }
        Self { nodes, skin, places: segments.iter().map(|it| it.map(|it| (it.middle, it.half_length))).collect() }
    }
}

#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub node: u32,
    /// Among all nodes.
    pub ends: [usize; 2],
    pub component: usize,
    middle: Vec3,
    half_length: f32,
    /// The guessed step of its middle, and how far those of its ends are from that.
    step: Vec3,
    turn: f32,
    pub radius: f32,
    family: u32,
    pub friction: f32,
    inertia: f32,
    pub stiffness: f32,
    pub is_line: bool,
    /// Only in a scene with lines.
    pub hook: Option<&'a Hook>,
}

impl Segment<'_> {
    fn may_meet(&self, other: &Self) -> bool {
        self.family == NONE || self.family != other.family
    }

    /// Whether the gap between the two could be under `gap`.
    fn is_within(&self, gap: f32, other: &Self) -> bool {
        let reach = self.half_length + other.half_length + self.radius + other.radius + gap;
        self.middle.distance_squared(other.middle) < 1.01 * reach * reach
    }
}

pub fn ends(job: Job, node: u32) -> [usize; 2] {
    let own_constants = &job.model.constants[node as usize];
    [own_constants.a, own_constants.b].map(|end| (own_constants.first + end) as usize)
}

fn component_of(job: Job, node: u32) -> usize {
    job.model.constants[node as usize].component as usize
}

/// Whether a node's island has substeps left in the stride.
fn is_due(job: Job, arrays: &Arrays, node: u32) -> bool {
    arrays.packed.clocks[component_of(job, node)].done() < job.params.substeps
}

fn segment<'a>(job: Job, arrays: &'a Arrays, node: usize) -> Option<Segment<'a>> {
    let hooks = if job.model.has_lines { &arrays.standings[component_of(job, node as u32)].hooks[..] } else { &[] };
    let hook = hooks.binary_search_by_key(&(node as u32), |hook| hook.node).ok().map(|at| &hooks[at]);
    let (iterate, material) =
        (&arrays.iterates[node], &job.model.materials[job.model.constants[node].material as usize]);
    let (ends, inertia) =
        (ends(job, node as u32), if iterate.lightest > 0.0 { iterate.lightest } else { f32::INFINITY });
    (arrays.packed.states[node].parted == 0 && material.contact_radius > 0.0 && is_due(job, arrays, node as u32)).then(
        || Segment {
            node: node as u32,
            ends,
            component: component_of(job, node as u32),
            middle: arrays.packed.states[ends[0]].position + 0.5 * iterate.span,
            half_length: (0.5 * iterate.span.length()).max(hook.map_or(0.0, |hook| hook.apex.length())),
            step: arrays.iterates[ends[0]].step.midpoint(arrays.iterates[ends[1]].step),
            turn: 0.5 * arrays.iterates[ends[0]].step.distance(arrays.iterates[ends[1]].step),
            radius: material.contact_radius,
            family: material.family,
            friction: material.friction,
            inertia,
            is_line: material.is_line != 0,
            hook,
            stiffness: 0.5 * inertia
                + PAIR_TENSION * arrays.packed.states[node].tension.max(0.0) / iterate.rest_length.max(1e-30),
        },
    )
}

/// From two spans and the way from the second's start to the first's: how far along each they are nearest, and the
/// way from the second to the first there.
fn nearest(first: Vec3, second: Vec3, offset: Vec3) -> (f32, f32, Vec3) {
    let (s, t) = closest_on_segments(first.into(), second.into(), offset.into(), PARALLEL);
    (s, t, offset + first * s - second * t)
}

/// The first segment's point less the second's, out of a vector at each of their four ends.
fn relative([a, b, c, d]: [Vec3; 4], s: f32, t: f32) -> Vec3 {
    (a - c) + (b - a) * s - (d - c) * t
}

impl Pairs {
    pub fn remembered(warm_starts: &[WarmStart]) -> Self {
        let pair = |warm_start: &WarmStart| Pair {
            other: warm_start.key,
            force: warm_start.force.as_vec3(),
            ..Pair::default()
        };
        Self { pairs: warm_starts.iter().map(|it| (it.node as u32, pair(it))).collect(), ..Self::default() }
    }

    pub fn warm_starts(&self) -> Vec<WarmStart> {
        let warm_start =
            |&(node, pair): &(u32, Pair)| WarmStart { node: node as usize, key: pair.other, force: pair.force.into() };
        self.pairs.iter().map(warm_start).collect()
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.pairs[..])
            + size_of_val(&self.neighbours.nodes[..])
            + size_of_val(&self.neighbours.places[..])
    }

    pub fn broad_phase(&mut self, job: Job, arrays: &mut Arrays) {
        let (self_collision, count) = (&job.model.self_collision, arrays.packed.states.len());
        let segments = Vec::from_iter((0..count).map(|node| segment(job, arrays, node)));
        if !segments.iter().flatten().all(|segment| self.neighbours.serves(segment)) {
            self.neighbours = Neighbours::of(&segments, self_collision);
        }
        let mut pairs = Vec::from_iter(self.pairs.iter().filter(|(node, _)| !is_due(job, arrays, *node)).copied());
        for &[first, second] in &self.neighbours.nodes {
            let (Some(first), Some(second)) = (&segments[first as usize], &segments[second as usize]) else { continue };
            let travel = first.step.distance(second.step) + first.turn + second.turn;
            let gap = (2.0 * travel + 0.25 * (first.radius + second.radius)).min(self_collision.margin as f32);
            if first.hook.or(second.hook).is_some() || first.is_within(gap, second) {
                pairs.extend(self.pair(job, arrays, first, second).map(|pair| (first.node, pair)));
            }
        }
        pairs.sort_unstable_by_key(|(node, pair)| (*node, pair.other));
        let mut seats = vec![(f32::INFINITY, Seat { key: NONE, ..Seat::default() }); arrays.seats.len()];
        for (node, pair) in pairs.iter().filter(|_| job.model.has_lines) {
            let (Some(first), Some(second)) = (&segments[*node as usize], &segments[pair.other as usize]) else {
                continue;
            };
            let (own, line) = if first.is_line { (second, first) } else { (first, second) };
            let best = &mut seats[own.node as usize];
            *best = arrays.seat(job, own, line).filter(|it| it.0 < best.0).unwrap_or(*best);
        }
        (self.pairs, arrays.seats) = (pairs, seats.into_iter().map(|it| it.1).collect());
    }

    fn pair(&self, job: Job, arrays: &Arrays, first: &Segment, second: &Segment) -> Option<Pair> {
        let (stiffness, margin) = (first.stiffness.min(second.stiffness), job.model.self_collision.margin as f32);
        if stiffness == f32::INFINITY {
            return None;
        }
        let mut nodes = [first.ends[0], first.ends[1], second.ends[0], second.ends[1]];
        let mut spans = [first, second].map(|segment| arrays.iterates[segment.node as usize].span);
        let offset = apart(&arrays.packed.states[nodes[2]], &arrays.packed.states[nodes[0]]);
        let (mut thickness, mut is_near, mut kept) = (first.radius + second.radius, false, [1.0; 2]);
        for (at, (own, line)) in [(first, second), (second, first)].into_iter().enumerate() {
            if let Some(hook) = own.hook.filter(|hook| is_on_line(job, hook, line.node)) {
                let apex = offset * [1.0, -1.0][at] + 0.5 * spans[at] + hook.apex;
                is_near = nearest(Vec3::ZERO, spans[1 - at], apex).2.length() < thickness + margin;
                (nodes[2 * at + 1], spans[at], kept[at], thickness) =
                    (own.ends[0], Vec3::ZERO, 0.0, BACKSTOP * thickness);
            }
        }
        let steps @ [a, b, c, d] = nodes.map(|node| arrays.iterates[node].step);
        let [one, two] = spans;
        let (s, t, between) = nearest(one, two, offset);
        let (gap, travel) = (between.length() - thickness, relative(steps, s, t).length());
        if !is_near && gap >= (2.0 * travel + 0.25 * thickness).min(margin) {
            return None;
        }
        let jobs = [first, second].map(|segment| job.at(&arrays.packed.clocks[segment.component]));
        let [Some(job), Some(other_job)] = jobs else { return None };
        let time = ((gap + 0.5 * thickness) / travel.max(1e-30)).clamp(0.0, 1.0);
        let (s, t, between) = nearest(one + (b - a) * time, two + (d - c) * time, offset + (a - c) * time);
        let crossing = || one.cross(two).normalize_or(one.normalize_or(Vec3::X).any_orthonormal_vector());
        let normal = if between.length() > 1e-4 * thickness { between.normalize() } else { crossing() };
        let known = self.pairs.binary_search_by_key(&(first.node, second.node), |(node, pair)| (*node, pair.other));
        let force = known.map_or(Vec3::ZERO, |index| self.pairs[index].1.force);
        let (depth, firm) = ((-gap).max(0.0), thickness.min(FIRM * first.radius.min(second.radius)));
        let soft = SQUASH * firm;
        let squash = soft
            * logarithm(
                1.0 + force.dot(normal).max(0.0)
                    / (soft * first.inertia.min(second.inertia) * job.clock.share().powi(2)),
            );
        let lift = (PAIR_RECOVERY * job.clock.share() * (depth - squash)).min(RECOVERY_SPEED * job.h);
        let clear_way = (between.length() - thickness + depth) - time * normal.dot(relative(steps, s, t)) - lift;
        let still = |end: usize| {
            let (node, job) = (nodes[end], [&job, &other_job][end / 2]);
            let (first, packed) = (job.model.constants[node].first, &arrays.packed);
            let own = first as usize..;
            let (slips, guides) = (packed.slips.get(own.clone()), job.model.guides.get(own.clone()));
            let (slips, guides) = (slips.unwrap_or_default(), guides.unwrap_or_default());
            Feeds { states: &packed.states[own], slips, guides, first }.resting(node - first as usize, job)
        };
        let still = relative([0, 1, 2, 3].map(still), s, t);
        Some(Pair {
            normal,
            other: second.node,
            anchor: still - normal * (still.dot(normal) + clear_way),
            stiffness: stiffness + PAIR_PRESSURE * force.length() / firm,
            force,
            friction: 0.5 * (first.friction + second.friction),
            s: s * kept[0],
            t: t * kept[1],
            ..Pair::default()
        })
    }

    pub fn contact_solve(&mut self, job: Job, arrays: &mut Arrays, first_round: bool) {
        arrays.pair_forces.fill(PairForce::default());
        for seat in arrays.seats.iter().filter(|seat| seat.push != Vec3::ZERO) {
            arrays.pair_forces[(seat.key ^ LINE) as usize].add(-seat.push, seat.share, seat.stiffness);
            arrays.standings[component_of(job, seat.key ^ LINE)].solved = false;
        }
        for (node, pair) in &mut self.pairs {
            if !is_due(job, arrays, *node) {
                continue;
            }
            let ([a, b], [c, d]) = (ends(job, *node), ends(job, pair.other));
            let steps = [a, b, c, d].map(|end| arrays.iterates[end].step);
            let mut moved = relative(steps, pair.s, pair.t);
            let levers =
                job.model.bodies.is_some().then(|| [*node, pair.other].map(|it| lever(job, arrays, it, pair.normal)));
            if let Some([first, second]) = levers {
                moved += first * pair.normal.dot(steps[1] - steps[0]) + second * pair.normal.dot(steps[3] - steps[2]);
            }
            if !first_round {
                pair.force = corrected(pair, moved);
            }
            let force = corrected(pair, moved);
            if force == Vec3::ZERO && pair.force == Vec3::ZERO {
                continue;
            }
            for (node, lever) in [*node, pair.other].into_iter().zip(levers.into_iter().flatten()) {
                let (push, tilt) = (&mut arrays.pair_forces[node as usize], pair.normal * lever.dot(force));
                let stiffness = 2.0 * pair.stiffness * lever.length_squared();
                (push.on_a, push.on_b) = (push.on_a - tilt, push.on_b + tilt);
                (push.stiffness_a, push.stiffness_b) = (push.stiffness_a + stiffness, push.stiffness_b + stiffness);
            }
            let rubbed = -force.reject_from_normalized(pair.normal).dot(moved);
            let pressing = pair.force.length();
            for (node, share, force) in [(*node as usize, pair.s, force), (pair.other as usize, pair.t, -force)] {
                let push = &mut arrays.pair_forces[node];
                push.add(force, share, pair.stiffness);
                push.rubbed += 0.5 * rubbed;
                push.pressing += pressing;
                arrays.standings[component_of(job, node as u32)].solved = false;
            }
        }
    }
}

impl PairForce {
    /// A force at some share of the way along its segment.
    fn add(&mut self, force: Vec3, share: f32, stiffness: f32) {
        (self.on_a, self.on_b) = (self.on_a + force * (1.0 - share), self.on_b + force * share);
        self.stiffness_a += 2.0 * stiffness * (1.0 - share);
        self.stiffness_b += 2.0 * stiffness * share;
        self.pair_count += 1;
    }
}

/// How far a segment's surface moves for each metre by which its second end rises over its first.
fn lever(job: Job, arrays: &Arrays, node: u32, normal: Vec3) -> Vec3 {
    let span = arrays.iterates[node as usize].span;
    let radius = job.model.materials[job.model.constants[node as usize].material as usize].contact_radius;
    (span - normal * normal.dot(span)) * (radius / span.length_squared().max(radius * radius))
}

fn corrected(pair: &Pair, moved: Vec3) -> Vec3 {
    let trial = pair.force - (moved - pair.anchor) * pair.stiffness;
    let pressing = trial.dot(pair.normal).max(0.0);
    pair.normal * pressing + Vec3::from(coulomb(tangential(one(trial), one(pair.normal)), pair.friction * pressing))
}

/// Of a number from 1 up. The system's own differs between platforms, and a shader's may be coarse.
fn logarithm(value: f32) -> f32 {
    let (exponent, mantissa) =
        ((value.to_bits() >> 23) as f32 - 127.0, f32::from_bits(value.to_bits() & 0x7f_ffff | 0x3f80_0000));
    let x = (mantissa - 1.0) / (mantissa + 1.0);
    let s = x * x;
    exponent * std::f32::consts::LN_2
        + 2.0 * x * (1.0 + s * (1.0 / 3.0 + s * (0.2 + s * (1.0 / 7.0 + s * (1.0 / 9.0 + s / 11.0)))))
}
