//! The twin of `shaders/implicit/colliders.wgsl`.

use glam::{Mat3, Vec3};

use super::{Job, Part, Predictor};
use crate::collision::layout::Solid;
use crate::model::precision::NONE;
use crate::model::precision::SHORTEST_SQUARED;
use crate::solver::implicit::packed::layout::Contact;
use crate::solver::implicit::tuning::single::{CENTRING, RECOVERY, RECOVERY_SPEED, SEGMENT_RADIUS, SKIN};
use crate::solver::implicit::tuning::{ADVANCES, BUFFER, HALVINGS, MOST_CONTACTS, RAIL};
use crate::solver::surroundings::Surroundings;

/// A point of a segment, and the surface that is nearest to it.
#[derive(Clone, Copy)]
struct Probe {
    share: f32,
    distance: f32,
    normal: Vec3,
    /// How fast the distance grows along the segment.
    slope: f32,
}

/// A segment's start and span, in a solid's own axes.
type Segment = [Vec3; 2];

fn probe(solid: &Solid, [start, span]: Segment, direction: Vec3, share: f32) -> Probe {
    let (distance, normal) = solid.own_surface((start + span * share).into());
    let normal = Vec3::from(normal);
    Probe { share, distance, normal, slope: normal.dot(direction) + CENTRING * (share - 0.5) }
}

fn nearest(solid: &Solid, shape: Segment) -> Probe {
    let direction = shape[1].normalize_or_zero();
    let mut low = probe(solid, shape, direction, 0.0);
    if direction == Vec3::ZERO || low.slope >= 0.0 {
        return low;
    }
    let mut high = probe(solid, shape, direction, 1.0);
    if high.slope <= 0.0 {
        return high;
    }
    for _ in 0..HALVINGS {
        let middle = probe(solid, shape, direction, 0.5 * (low.share + high.share));
        *(if middle.slope < 0.0 { &mut low } else { &mut high }) = middle;
    }
    let blend = low.slope / (low.slope - high.slope);
    Probe {
        share: low.share + blend * (high.share - low.share),
        distance: low.distance + blend * (high.distance - low.distance),
        normal: low.normal.lerp(high.normal, blend).normalize_or(direction.any_orthonormal_vector()),
        slope: 0.0,
    }
}

/// A particle or a segment beside a solid, in that solid's own axes.
struct Approach<'a> {
    solid: &'a Solid,
    axes: Mat3,
    /// The solid's step, in the world's axes.
    moved: Vec3,
    shape: Segment,
    /// How the segment's start and span change over the guessed step.
    travel: Segment,
    ends: [usize; 2],
    radius: f32,
}

impl Part<'_> {
    pub fn colliders(&mut self, job: Job) {
        let (slots, solid_slots) = (job.model.slots, job.model.solid_slots);
        for node in 0..self.constants.len() {
            let mut found = [Contact::empty(); MOST_CONTACTS + 2];
            let (Surroundings { solids, tree, .. }, around) = (&job.model.surroundings, || self.around(node, job));
            let mut search = tree.search();
            let mut index = search.next(around);
            while let Some(solid) = solids.get(index as usize) {
                for contact in self.contacts_of(node, index, solid, job).into_iter().flatten() {
                    let clearance = |slot: &Contact| if slot.key == NONE { f32::MAX } else { slot.clearance };
                    let furthest =
                        found[..solid_slots].iter_mut().rev().max_by(|a, b| clearance(a).total_cmp(&clearance(b)));
                    furthest
                        .into_iter()
                        .filter(|slot| contact.clearance < clearance(slot))
                        .for_each(|slot| *slot = contact);
                }
                index = search.next(around);
            }
            if self.states[node].piece != NONE {
                [found[solid_slots], found[solid_slots + 1]] = self.track_contacts(node, job);
            }
            self.contacts[node * slots..][..slots].copy_from_slice(&found[..slots]);
        }
    }

    /// A box beyond which no solid that stands still is near a node.
    fn around(&self, node: usize, job: Job) -> [Vec3; 2] {
        let (own, span) = (&self.constants[node], self.iterates[node].span);
        let motion = self.iterates[own.a as usize].step.length()
            + self.iterates[own.b as usize].step.length()
            + 4.0 * job.fall();
        let (place, reach) = (self.states[own.a as usize].position, 2.0 * (own.radius + span.length() + motion));
        [place - reach, place + reach]
    }

    fn remembered(&self, node: usize, key: u32, job: Job) -> Vec3 {
        let slots = &self.contacts[node * job.model.slots..][..job.model.slots];
        slots.iter().find(|contact| contact.key == key).map_or(Vec3::ZERO, |contact| contact.force)
    }

    /// A node's particle and its segment against one solid.
    fn contacts_of(&self, node: usize, index: u32, solid: &Solid, job: Job) -> [Option<Contact>; 2] {
        let (own_constants, iterate) = (&self.constants[node], &self.iterates[node]);
        let ([a, b], axes) = (
            [own_constants.a as usize, own_constants.b as usize],
            Mat3::from_cols(solid.x_axis, solid.y_axis, solid.z_axis),
        );
        let kinematic = job.kinematic(solid.kinematic);
        let offset =
            Vec3::from(solid.offset_of(&kinematic, self.states[a].position.into(), self.states[a].remainder.into()));
        let steps = [a, b].map(|end| self.iterates[end].step - kinematic.change);
        let shape = [offset, iterate.span].map(|vector| axes.transpose() * vector);
        let motion = steps[0].length() + steps[1].length() + 4.0 * job.fall();
        if probe(solid, shape, Vec3::ZERO, 0.0).distance > 2.0 * (own_constants.radius + iterate.span.length() + motion)
        {
            return [None; 2];
        }
        let travel = [steps[0], steps[1] - steps[0]].map(|vector| axes.transpose() * vector);
        let radius = SEGMENT_RADIUS * job.model.materials[own_constants.material as usize].radius;
        let segment = Approach { solid, axes, moved: kinematic.change, shape, travel, ends: [a, b], radius };
        let (shape, travel) = ([shape[0], Vec3::ZERO], [travel[0], Vec3::ZERO]);
        let particle = Approach { shape, travel, ends: [a; 2], radius: own_constants.radius, ..segment };
        let is_segment = iterate.rest_length > 0.0 && radius > 0.0 && iterate.lightest > 0.0 && solid.is_plane == 0;
        [
            (own_constants.mass > 0.0).then(|| self.plane(node, 2 * index, &particle, job)).flatten(),
            is_segment.then(|| self.plane(node, 2 * index + 1, &segment, job)).flatten(),
        ]
    }

    fn plane(&self, node: usize, key: u32, approach: &Approach, job: Job) -> Option<Contact> {
        let &Approach { solid, axes, moved, shape, travel, ends, radius } = approach;
        let at = |time: f32| [shape[0] + travel[0] * time, shape[1] + travel[1] * time];
        let closing = |found: Probe| -found.normal.dot(travel[0] + travel[1] * found.share);
        let (mut time, mut found) = (0.0, nearest(solid, shape));
        let (furthest, skin) = (travel[0].length().max((travel[0] + travel[1]).length()), SKIN * shape[0].length());
        let (depth, graze) = ((radius - found.distance).max(0.0), 1e-3 * furthest);
        let flat = solid.is_plane != 0 || furthest * furthest < skin * (radius + solid.radius);
        for _ in 0..if flat { 0 } else { ADVANCES } {
            let ahead = (found.distance - SEGMENT_RADIUS * radius + depth).max(0.0);
            time = if closing(found) > 0.0 { (time + ahead / closing(found)).min(1.0) } else { 1.0 };
            found = nearest(solid, at(time));
            if time == 1.0 {
                break;
            }
        }
        let is_segment = key % 2 == 1;
        if is_segment && (found.share == 0.0 || found.share == 1.0) {
            return None;
        }
        let (force, normal) = (self.remembered(node, key, job), axes * found.normal);
        let clear_way = (found.distance - radius + depth) + time * closing(found);
        let gentle = 2.0 * job.fall() + graze;
        let free =
            if force == Vec3::ZERO { (clear_way / closing(found).max(gentle).max(1e-30)).clamp(0.0, 1.0) } else { 0.0 };
        let [from, to] = ends.map(|end| Predictor::of(&self.states[end], &job));
        let stuck = from.still().lerp(to.still(), found.share) + moved * from.gamma;
        let strikes = force == Vec3::ZERO && closing(found) > gentle;
        let slid = if strikes { moved } else { stuck }
            .lerp(self.iterates[ends[0]].step.lerp(self.iterates[ends[1]].step, found.share), free);
        Some(Contact {
            normal,
            share: found.share,
            anchor: slid + normal * (normal.dot(moved - slid) - clear_way),
            lift: (RECOVERY * (depth - skin).max(0.0)).min(RECOVERY_SPEED * job.h),
            force,
            friction: if depth > radius + RECOVERY_SPEED * job.h { 0.0 } else { solid.friction },
            key,
            roundness: if is_segment {
                roundness(solid, at(time)[0] + at(time)[1] * found.share, at(1.0)[1])
            } else {
                0.0
            },
            tilt: time * found.normal.dot(travel[1]),
            clearance: clear_way - depth - closing(found),
            strikes: strikes.into(),
            ..Contact::default()
        })
    }

    fn track_contacts(&self, node: usize, job: Job) -> [Contact; 2] {
        let (cart, under) = (&self.states[node], &job.model.surroundings.pieces[self.states[node].piece as usize]);
        let (tangent, still) = (under.tangent, Predictor::of(cart, &job).still());
        let from_start = (cart.position - under.start) + (cart.remainder - under.start_remainder);
        let from_end = (cart.position - under.end) + (cart.remainder - under.end_remainder);
        let forward = (from_start + from_end + 2.0 * self.iterates[node].step).dot(tangent) > 0.0;
        let (offset, normal, next) =
            if forward { (from_end, -tangent, under.next) } else { (from_start, tangent, under.previous) };
        let anchor = tangent * still.dot(tangent) - RECOVERY * offset.reject_from_normalized(tangent);
        let force = self.remembered(node, RAIL, job);
        let rail =
            Contact { key: RAIL, normal: tangent, anchor, friction: under.friction, force, ..Contact::default() };
        let (clear_way, force) = (offset.dot(normal), self.remembered(node, BUFFER, job));
        let (anchor, strikes) = (-normal * clear_way.max(RECOVERY * clear_way), (force == Vec3::ZERO).into());
        [
            rail,
            if next == NONE {
                Contact { key: BUFFER, normal, anchor, force, strikes, ..Contact::default() }
            } else {
                Contact::empty()
            },
        ]
    }
}

/// The surface's radius along a span, over the span's length squared.
fn roundness(solid: &Solid, own: Vec3, span: Vec3) -> f32 {
    let (outside, own) = ((Vec3::from(solid.beyond_core(own.into())) + solid.pole).length(), own + solid.pole);
    let round = Vec3::select(own.cmple(solid.low) | own.cmpge(solid.high), span, Vec3::ZERO).length_squared();
    outside / (round + CENTRING * span.length() * outside).max(SHORTEST_SQUARED)
}
