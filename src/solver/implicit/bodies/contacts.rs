//! Finds a substep's contacts: between a body's piece and another piece, and between a probe and a piece.
//!
//! Each is a plane for the substep. That is taken where the guessed steps end, since the forces act there; or, if they would
//! go deep, where they are a little way in. The twin of `shaders/bodies/contacts.wgsl`.

use glam::{DQuat, DVec3};

use super::constraint::{Constraint, Lever};
use super::setup::{Piece, Probe};
use super::tuning::{
    BISECTIONS, BODY_CONTACT_STIFFNESS, BODY_STIFFNESS, CREEP, DIP, GIVE, LIVELY, SLOP, SLOWEST_REBOUND, TORN,
};
use super::{Bodies, Node, Pose, turned_by};
use crate::collision::convex::{Convex, Kind, MOST_POINTS, Manifold};
use crate::scene::bounds;
use crate::solver::implicit::tuning::{RECOVERY_SPEED, SKIN};

/// A contact some `time` into the guessed steps, as a share of them.
#[derive(Clone, Copy)]
struct Found {
    time: f64,
    normal: DVec3,
    gap: f64,
    /// At the substep's start, and how much of an overlap may be only rounding.
    first_gap: f64,
    skin: f64,
    /// How much further a particle must go to keep its place on a turning solid than that solid's lever says.
    chord: DVec3,
}

/// A piece, or one triangle of it, as its solid moves through the guessed step.
#[derive(Clone, Copy)]
struct Moving<'a> {
    /// Triangles are numbered after pieces.
    key: u32,
    solid: usize,
    pose: &'a Pose,
    /// At the start and at the end.
    shapes: [Convex<'a>; 2],
    /// The most that its surface moves, besides its solid's step.
    swing: f64,
    bounds: [DVec3; 2],
}

impl<'a> Moving<'a> {
    fn new(key: usize, solid: usize, pose: &'a Pose, shapes: [Convex<'a>; 2]) -> Self {
        let reach = if shapes[0].kind == Kind::Plane { 0.0 } else { shapes[0].reach - shapes[0].radius };
        let swing = pose.angle.length() * (shapes[0].center.distance(pose.center) + reach);
        let [low, high] = [-1.0, 1.0].map(|side| shapes.map(|it| it.center + side * it.extent()));
        Self { key: key as u32, solid, pose, shapes, swing, bounds: [low[0].min(low[1]), high[0].max(high[1])] }
    }

    fn at(&self, time: f64) -> Convex<'a> {
        let ([start, end], Pose { center, step, angle, .. }) = (self.shapes, *self.pose);
        if time == 1.0 {
            return end;
        }
        let turn = glam::DMat3::from_quat(DQuat::from_scaled_axis(time * angle));
        Convex { center: center + time * step + turn * (start.center - center), axes: turn * start.axes, ..start }
    }

    fn is_near(&self, [low, high]: [DVec3; 2]) -> bool {
        (low.cmple(self.bounds[1]) & self.bounds[0].cmple(high)).all()
    }
}

impl Bodies {
    pub(super) fn find_contacts(&mut self) {
        let (mut constraints, mut awake) = (std::mem::take(&mut self.constraints), std::mem::take(&mut self.awake));
        let ends = Vec::from_iter(
            self.poses.iter().map(|it| (it.center + it.step, DQuat::from_scaled_axis(it.angle) * it.turn)),
        );
        let moving = |(index, piece): (usize, &'_ Piece)| {
            let (pose, (center, turn), piece) =
                (&self.poses[piece.solid], ends[piece.solid], &self.setup.pieces[index]);
            Moving::new(index, piece.solid, pose, [piece.placed(pose.center, pose.turn), piece.placed(center, turn)])
        };
        let (pieces, count) =
            (Vec::from_iter(self.setup.pieces.iter().enumerate().map(moving)), self.setup.moving_pieces());
        // A blow can pass from one body to the next within a substep.
        let fastest = pieces.iter().map(|it| it.pose.step.length() + it.swing).fold(0.0, f64::max);
        let leeway = |it: &Moving| fastest.min(SLOP * it.shapes[0].thickness) + 2.0 * self.substep.fall();
        let grown = |it: &Moving| [it.bounds[0] - leeway(it), it.bounds[1] + leeway(it)];
        let probed = Vec::from_iter(pieces.iter().zip(&self.setup.pieces).filter(|it| it.1.is_probed).map(|it| it.0));
        let around = bounds(probed.iter().flat_map(|it| it.bounds));
        for (index, probe) in self.setup.probes.iter().enumerate() {
            let (nodes, key) = (probe.nodes.map(|node| &self.nodes[node]), (pieces.len() + index) as u32);
            let [low, high] = bounds(nodes.iter().flat_map(|it| [it.position, it.position + it.step]));
            let leeway = nodes[0].step.length() + fastest + 2.0 * self.substep.fall() + 0.5 * probe.radius;
            let own = [low - probe.radius - leeway, high + probe.radius + leeway];
            if !(own[0].cmple(around[1]) & around[0].cmple(own[1])).all() {
                continue;
            }
            for piece in probed.iter().filter(|it| it.is_near(own)) {
                if !probe.holders.contains(&Some(piece.solid)) && !self.ignores(piece.solid, probe.part) {
                    self.each_shape(piece, own, |it| self.with_probe(probe, key, it, leeway, &mut constraints));
                }
            }
        }
        let wake = |awake: &mut [bool], solid: usize| awake[solid] |= solid < self.setup.bodies;
        for center in constraints.iter().filter_map(|it| it.levers[1].node) {
            wake(&mut awake, (center as usize - self.setup.first) / 2);
        }
        let (mut waiting, mut before) = (overlapping(&pieces, count, grown), usize::MAX);
        // What is woken has its own contacts found in turn.
        while std::mem::replace(&mut before, waiting.len()) > waiting.len() {
            waiting.retain(|pair| {
                let [a, b] = pair.map(|it| &pieces[it]);
                if a.solid == b.solid || self.ignores(a.solid, b.solid) {
                    return false;
                } else if !awake[a.solid] && !awake[b.solid] {
                    return true;
                }
                let known = constraints.len();
                self.each_shape(b, grown(a), |b| self.between_pieces(a, b, leeway(a), &mut constraints));
                if constraints.len() > known || !self.remembered([a.key, b.key]).is_empty() {
                    [a.solid, b.solid].into_iter().for_each(|solid| wake(&mut awake, solid));
                }
                false
            });
        }
        (self.constraints, self.awake) = (constraints, awake);
    }

    fn ignores(&self, solid: usize, other: usize) -> bool {
        self.setup.solids[solid].ignored.binary_search(&other).is_ok()
    }

    /// The piece itself, or those of its triangles that may reach into a box.
    fn each_shape(&self, piece: &Moving, [low, high]: [DVec3; 2], mut visit: impl FnMut(&Moving)) {
        let Some(root) = self.setup.pieces[piece.key as usize].root else { return visit(piece) };
        let start = &piece.shapes[0];
        let middle = start.axes.transpose() * (low.midpoint(high) - start.center);
        let half = start.axes.transpose().abs() * (high - low) / 2.0 + piece.pose.step.length() + piece.swing;
        for index in self.setup.tree.within(root, [middle - half, middle + half].map(|it| it.as_vec3())) {
            let corners = self.setup.triangles[index];
            let shapes = piece.shapes.map(|it| Convex::triangle(corners.map(|corner| it.center + it.axes * corner)));
            visit(&Moving::new(self.setup.pieces.len() + index, piece.solid, piece.pose, shapes));
        }
    }

    fn between_pieces(&self, a: &Moving, b: &Moving, leeway: f64, constraints: &mut Vec<Constraint>) {
        let thickness = a.shapes[0].thickness;
        let (slop, relative) = (SLOP * (thickness + thickness.min(b.shapes[0].thickness)), a.pose.step - b.pose.step);
        let (travel, mut time) = (relative.length() + a.swing + b.swing, 1.0);
        if travel > slop {
            let Manifold { normal, gap, .. } = Manifold::new(&a.shapes[0], &b.shapes[0], slop, f64::MIN);
            time = when(gap, slop, -normal.dot(relative));
        }
        let Manifold { normal, points, .. } = Manifold::new(&a.at(time), &b.at(time), slop, leeway + travel.min(slop));
        let (first, own) = (
            constraints.len(),
            Constraint { key: [a.key, b.key], penalty: f64::INFINITY, bears: true, ..Constraint::default() },
        );
        let skin = SKIN * (a.shapes[0].reach + a.shapes[0].center.distance(b.shapes[0].center));
        constraints.extend(points.iter().map(|it| self.sides(own, [Some(a.solid), Some(b.solid)], it.0, time)));
        let mut rebounds = [0.0_f64; MOST_POINTS];
        // Each force goes on with the nearest point.
        for old in self.remembered(own.key).iter().filter(|_| !points.is_empty()) {
            let distance = |at: &usize| old.point.distance_squared(a.pose.arm(points[*at].0, time));
            let heir = (0..points.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
            constraints[first + heir].force += old.force;
            rebounds[heir] = rebounds[heir].max(old.rebound);
        }
        let [ours, theirs] = [a.solid, b.solid].map(|it| &self.setup.solids[it]);
        let restitution =
            if b.solid < self.setup.bodies { ours.restitution.midpoint(theirs.restitution) } else { ours.restitution };
        for ((contact, &(point, gap)), rebound) in constraints[first..].iter_mut().zip(&points).zip(rebounds) {
            // The way that each side's own point has come.
            let [of_a, of_b] =
                [a.pose, b.pose].map(|it| time * it.step - turned_by(-time * it.angle, it.arm(point, time)));
            contact.limit = ours.friction.midpoint(theirs.friction);
            let give = if restitution > LIVELY && b.solid < self.setup.bodies { GIVE * slop / SLOP } else { 0.0 };
            let gap = gap + give;
            let found = Found { time, normal, gap, first_gap: gap - normal.dot(of_a - of_b), skin, chord: DVec3::ZERO };
            self.place(contact, &found, [restitution, rebound]);
            if give > 0.0 {
                contact.blow = contact.rebound.max(rebound) * self.substep.h;
                contact.nearness = if contact.force == DVec3::ZERO { found.first_gap.max(give).recip() } else { 0.0 };
            }
        }
    }

    fn with_probe(&self, probe: &Probe, key: u32, piece: &Moving, leeway: f64, constraints: &mut Vec<Constraint>) {
        let (nodes, start) = (probe.nodes.map(|node| &self.nodes[node]), &piece.shapes[0]);
        let corners = |time: f64| nodes.map(|it| it.position + time * it.step);
        let [a, b, c] = corners(0.0);
        let size = a.distance(b).max(b.distance(c)).max(c.distance(a));
        if probe.link.is_some_and(|it| self.nodes[it].has_parted)
            || probe.size.is_some_and(|it| size > TORN * it)
            || (probe.count > 1 && start.kind == Kind::Plane)
            || (piece.solid >= self.setup.bodies && nodes.iter().all(|it| it.inertia == 0.0))
        {
            return;
        }
        // A triangle has no inside, so nothing may come quite up to it.
        let radius = if start.kind == Kind::Triangle { probe.radius.max(1e-3 * start.reach) } else { probe.radius };
        let radius = radius - DIP / 8.0 * start.roundness().min(size * size / start.roundness().max(1e-30));
        let weighed = |weights: DVec3, [a, b, c]: [DVec3; 3]| a + weights.y * (b - a) + weights.z * (c - a);
        let steps = nodes.map(|it| it.step - piece.pose.step);
        let travel = steps.iter().map(|it| it.length()).fold(0.0, f64::max) + piece.swing;
        let (slop, mut time) = (SLOP * (probe.radius + start.thickness.min(start.reach)), 1.0);
        if start.surface(a).0 - radius > size + travel + leeway {
            return;
        }
        if travel > slop
            && let Some((weights, distance, normal)) = nearest(start, corners(0.0), probe.count, f64::INFINITY)
        {
            time = when(distance - radius, slop, -normal.dot(weighed(weights, steps)));
        }
        let Some((weights, distance, normal)) = nearest(&piece.at(time), corners(time), probe.count, radius + leeway)
        else {
            return;
        };
        let penalty = |it: &&Node| if probe.size.is_some() { BODY_STIFFNESS * it.inertia } else { it.stiffness };
        let mut contact = Constraint {
            key: [key, piece.key],
            particles: [0, 1, 2].map(|at| (probe.nodes[at] as u32, weights[at])),
            count: probe.count,
            limit: self.setup.solids[piece.solid].friction,
            penalty: nodes.iter().filter(|it| it.inertia > 0.0).map(penalty).fold(f64::INFINITY, f64::min),
            bears: probe.size.is_none() || nodes.iter().all(|it| it.inertia == 0.0),
            ..Constraint::default()
        };
        contact.force = self.remembered(contact.key).first().map_or(DVec3::ZERO, |it| it.force);
        let (point, first_gap) =
            (weighed(weights, corners(time)), start.surface(weighed(weights, [a, b, c])).0 - radius);
        let skin = SKIN * (point.distance(start.center) + size);
        contact = self.sides(contact, [None, Some(piece.solid)], point, time);
        let (angle, arm) = (piece.pose.angle, piece.pose.arm(weighed(weights, [a, b, c]), 0.0));
        let exact = match (turned_by(angle, arm), self.substep.is_euler) {
            (way, true) => way,
            (way, false) => angle.cross(arm + way) * (1.0 + angle.length_squared() / 3.0),
        };
        contact.creep = if probe.size.is_none() { CREEP * exact.length() } else { 0.0 };
        let chord = self.substep.gamma * (exact - angle.cross(piece.pose.arm(point, time)));
        self.place(&mut contact, &Found { time, normal, gap: distance - radius, first_gap, skin, chord }, [0.0; 2]);
        constraints.push(contact);
    }

    /// Gives a contact the solids that it has.
    fn sides(&self, mut contact: Constraint, solids: [Option<usize>; 2], point: DVec3, time: f64) -> Constraint {
        for (side, solid) in solids.into_iter().enumerate().filter_map(|(side, it)| Some((side, it?))) {
            let (pose, sign) = (&self.poses[solid], [1.0, -1.0][side]);
            let arm = pose.arm(point, time);
            if solid < self.setup.bodies {
                let (node, arm) = (self.setup.node_of(solid), arm * (sign / self.setup.solids[solid].gyration));
                contact.levers[side] = Lever { node: Some(node as u32), linear: sign, turning: 0.0, arm };
                contact.penalty = contact.penalty.min(BODY_CONTACT_STIFFNESS * self.nodes[node].inertia);
            } else {
                (contact.levers[side].arm, contact.carried) = (arm, -pose.step - pose.angle.cross(arm));
            }
        }
        contact
    }

    /// Gives a contact its plane. `rebound` is the speed at which an impact in the last substep makes it part.
    fn place(&self, contact: &mut Constraint, found: &Found, [restitution, rebound]: [f64; 2]) {
        let (&Found { time, normal, gap, first_gap, skin, chord }, h) = (found, self.substep.h);
        let relative = contact.measure(|node| self.nodes[node].step) + contact.carried;
        let (depth, closing, is_new) = ((-first_gap).max(0.0), -normal.dot(relative), contact.force == DVec3::ZERO);
        let lift = (self.substep.recovery() * (depth - skin).max(0.0)).min(RECOVERY_SPEED * h);
        // Against a collider, gravity goes on closing the gap.
        let falling = if contact.levers[1].node.is_none() { -normal.dot(self.substep.gravity) * h } else { 0.0 };
        let parting = if rebound > 0.0 { (rebound - 0.5 * falling).max(0.0) * h } else { 0.0 };
        let gentle = 2.0 * self.substep.fall() + 1e-3 * relative.length();
        // A new contact slides freely until it strikes.
        let free = if is_new {
            ((gap + time * closing + depth) / closing.max(gentle).max(1e-30)).clamp(0.0, 1.0)
        } else {
            0.0
        };
        contact.strikes = is_new && closing > gentle;
        let sliding = match contact.strikes {
            true => relative,
            false => {
                contact.measure(|node| self.nodes[node].step - self.nodes[node].still)
                    + self.substep.gamma * contact.carried
                    - chord
            }
        };
        contact.normal = normal;
        contact.strain = (1.0 - free) * sliding.reject_from_normalized(normal)
            + normal * (gap - (1.0 - time) * closing + depth - lift.max(parting));
        let speed = closing / h + falling * (free - if self.substep.is_euler { -0.5 } else { 0.5 });
        contact.rebound = if contact.strikes && speed > SLOWEST_REBOUND { restitution * speed } else { 0.0 };
    }
}

/// The pairs whose bounds overlap, in order, by sweep and prune. The first `count` pieces are bodies', and are `grown`.
fn overlapping(pieces: &[Moving], count: usize, grown: impl Fn(&Moving) -> [DVec3; 2]) -> Vec<[usize; 2]> {
    let (mut order, mut pairs) = (Vec::from_iter((0..count).map(|it| (grown(&pieces[it]), it))), Vec::new());
    let [least, most] = bounds(order.iter().map(|it| it.0[0]));
    let axis = (most - least).max_position();
    order.sort_unstable_by(|a, b| a.0[0][axis].total_cmp(&b.0[0][axis]));
    for (rank, &([low, high], own)) in order.iter().enumerate() {
        let later = order[rank + 1..].iter().take_while(|it| it.0[0][axis] <= high[axis]);
        let near = later.filter(|it| (low.cmple(it.0[1]) & it.0[0].cmple(high)).all()).map(|it| it.1);
        let all = near.chain((count..pieces.len()).filter(|&it| pieces[it].is_near([low, high])));
        pairs.extend(all.map(|other| [own.min(other), own.max(other)]));
    }
    pairs.sort_unstable();
    pairs
}

/// The share of a step after which it is `slop` deep.
fn when(gap: f64, slop: f64, closing: f64) -> f64 {
    if closing > gap.max(0.0) + slop { (gap.max(0.0) + slop) / closing } else { 1.0 }
}

/// The weights of a probe's nearest point, its distance and the way out, if that is under `margin`. A segment's or a
/// triangle's must lie within it, since its border is another probe.
fn nearest(shape: &Convex, [a, b, c]: [DVec3; 3], count: usize, margin: f64) -> Option<(DVec3, f64, DVec3)> {
    let found = match count {
        1 => Some(shape.surface(a)).map(|(distance, normal)| (DVec3::X, distance, normal)),
        2 => on_segment(shape, a, b - a, margin),
        _ => {
            let facing = (b - a).cross(c - a);
            let normal = facing.try_normalize()? * facing.dot(a - shape.center).signum();
            let top = shape.center + shape.support(normal) + shape.radius * normal;
            let [s, t] =
                [(top - a).cross(c - a), (b - a).cross(top - a)].map(|it| it.dot(facing) / facing.length_squared());
            let distance = normal.dot(a - top);
            let is_met = s > 0.0 && t > 0.0 && s + t < 1.0 && shape.surface(top + distance * normal).0 < margin;
            (is_met && distance > -SLOP * shape.thickness.max(1e-3 * shape.reach)).then_some((
                DVec3::new(1.0 - s - t, s, t),
                distance,
                normal,
            ))
        }
    };
    found.filter(|it| it.1 < margin)
}

/// The distance is convex along it, so bisection on its slope finds the least. The normal is the mix of those on either
/// side that is square to the segment.
fn on_segment(shape: &Convex, start: DVec3, span: DVec3, margin: f64) -> Option<(DVec3, f64, DVec3)> {
    let sample = |share: f64| {
        let (distance, normal) = shape.surface(start + share * span);
        (share, distance, normal, normal.dot(span))
    };
    let (mut before, mut after, flat) = (sample(0.0), sample(1.0), 1e-3 * span.length());
    if before.3 > -flat || after.3 < flat {
        return None;
    }
    let (mut share, mut distance) = (0.0, 0.0);
    for halving in 0..=BISECTIONS {
        // Where the two tangents cross.
        let way = (after.1 - before.1 - after.3 * (after.0 - before.0)) / (before.3 - after.3);
        let way = way.clamp(0.0, after.0 - before.0);
        (share, distance) = (before.0 + way, before.1 + before.3 * way);
        if distance >= margin || halving == BISECTIONS {
            break;
        }
        let middle = sample(before.0.midpoint(after.0));
        if middle.3 < 0.0 { before = middle } else { after = middle }
    }
    let normal = (after.3 * before.2 - before.3 * after.2).try_normalize()?;
    Some((DVec3::new(1.0 - share, share, 0.0), distance, normal))
}
