//! The twin of `shaders/implicit/touch.wgsl`.

use glam::{Mat3, Vec3};

use super::{Course, Job, Part};
use crate::model::implicit::layout::{Cue, Solid, Touch};
use crate::model::layout::{NONE, SHORTEST_SQUARED};
use crate::rig::tuning::single::{CENTRING, RECOVERY, RECOVERY_SPEED, SEGMENT_RADIUS, SKIN};
use crate::rig::tuning::{ADVANCES, BUFFER, HALVINGS, MOST_TOUCHES, RAIL};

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
type Stick = [Vec3; 2];

fn probe(solid: &Solid, [start, span]: Stick, direction: Vec3, share: f32) -> Probe {
    let (distance, normal) = solid.own_surface((start + span * share).into());
    let normal = Vec3::from(normal);
    Probe { share, distance, normal, slope: normal.dot(direction) + CENTRING * (share - 0.5) }
}

fn nearest(solid: &Solid, stick: Stick) -> Probe {
    let direction = stick[1].normalize_or_zero();
    let mut low = probe(solid, stick, direction, 0.0);
    if direction == Vec3::ZERO || low.slope >= 0.0 {
        return low;
    }
    let mut high = probe(solid, stick, direction, 1.0);
    if high.slope <= 0.0 {
        return high;
    }
    for _ in 0..HALVINGS {
        let middle = probe(solid, stick, direction, 0.5 * (low.share + high.share));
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
    stick: Stick,
    /// How the stick's start and span change over the guessed step.
    travel: Stick,
    ends: [usize; 2],
    radius: f32,
}

impl Part<'_> {
    pub fn touch(&mut self, job: Job) {
        let (slots, solid_slots) = (job.model.slots, job.model.solid_slots);
        for node in 0..self.fixtures.len() {
            let mut found = [Touch::empty(); MOST_TOUCHES + 2];
            for (index, solid) in (0..).zip(&job.model.solids) {
                for touch in self.touches_of(node, index, solid, job).into_iter().flatten() {
                    let clearance = |slot: &Touch| if slot.key == NONE { f32::MAX } else { slot.clearance };
                    let furthest =
                        found[..solid_slots].iter_mut().rev().max_by(|a, b| clearance(a).total_cmp(&clearance(b)));
                    furthest
                        .into_iter()
                        .filter(|slot| touch.clearance < clearance(slot))
                        .for_each(|slot| *slot = touch);
                }
            }
            if self.beads[node].piece != NONE {
                [found[solid_slots], found[solid_slots + 1]] = self.track_touches(node, job);
            }
            self.touches[node * slots..][..slots].copy_from_slice(&found[..slots]);
        }
    }

    fn remembered(&self, node: usize, key: u32, job: Job) -> Vec3 {
        let slots = &self.touches[node * job.model.slots..][..job.model.slots];
        slots.iter().find(|touch| touch.key == key).map_or(Vec3::ZERO, |touch| touch.force)
    }

    /// A node's particle and its segment against one solid.
    fn touches_of(&self, node: usize, index: u32, solid: &Solid, job: Job) -> [Option<Touch>; 2] {
        let (fixture, attempt) = (&self.fixtures[node], &self.attempts[node]);
        let ([a, b], axes) =
            ([fixture.a as usize, fixture.b as usize], Mat3::from_cols(solid.x_axis, solid.y_axis, solid.z_axis));
        let cue = if solid.cue == NONE { Cue::default() } else { job.cues[solid.cue as usize] };
        let offset = ((self.beads[a].position - solid.anchor) - cue.value)
            + ((self.beads[a].remainder - solid.anchor_remainder) - cue.remainder);
        let steps = [a, b].map(|end| self.attempts[end].step - cue.change);
        let stick = [offset, attempt.span].map(|vector| axes.transpose() * vector);
        let motion = steps[0].length() + steps[1].length() + 4.0 * fall(job);
        if probe(solid, stick, Vec3::ZERO, 0.0).distance > 2.0 * (fixture.radius + attempt.span.length() + motion) {
            return [None; 2];
        }
        let travel = [steps[0], steps[1] - steps[0]].map(|vector| axes.transpose() * vector);
        let radius = SEGMENT_RADIUS * job.model.materials[fixture.material as usize].radius;
        let segment = Approach { solid, axes, moved: cue.change, stick, travel, ends: [a, b], radius };
        let (stick, travel) = ([stick[0], Vec3::ZERO], [travel[0], Vec3::ZERO]);
        let particle = Approach { stick, travel, ends: [a; 2], radius: fixture.radius, ..segment };
        let is_segment = attempt.rest_length > 0.0 && radius > 0.0 && attempt.lightest > 0.0 && solid.is_plane == 0;
        [
            (fixture.mass > 0.0).then(|| self.plane(node, 2 * index, &particle, job)).flatten(),
            is_segment.then(|| self.plane(node, 2 * index + 1, &segment, job)).flatten(),
        ]
    }

    fn plane(&self, node: usize, key: u32, approach: &Approach, job: Job) -> Option<Touch> {
        let &Approach { solid, axes, moved, stick, travel, ends, radius } = approach;
        let at = |time: f32| [stick[0] + travel[0] * time, stick[1] + travel[1] * time];
        let closing = |found: Probe| -found.normal.dot(travel[0] + travel[1] * found.share);
        let (mut time, mut found) = (0.0, nearest(solid, stick));
        let (furthest, skin) = (travel[0].length().max((travel[0] + travel[1]).length()), SKIN * stick[0].length());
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
        let room = (found.distance - radius + depth) + time * closing(found);
        let gentle = 2.0 * fall(job) + graze;
        let free =
            if force == Vec3::ZERO { (room / closing(found).max(gentle).max(1e-30)).clamp(0.0, 1.0) } else { 0.0 };
        let [from, to] = ends.map(|end| Course::of(&self.beads[end], job.params));
        let stuck = from.still().lerp(to.still(), found.share) + moved * from.gamma;
        let strikes = force == Vec3::ZERO && closing(found) > gentle;
        let slid = if strikes { moved } else { stuck }
            .lerp(self.attempts[ends[0]].step.lerp(self.attempts[ends[1]].step, found.share), free);
        Some(Touch {
            normal,
            share: found.share,
            anchor: slid + normal * (normal.dot(moved - slid) - room),
            lift: (RECOVERY * (depth - skin).max(0.0)).min(RECOVERY_SPEED * job.params.h),
            force,
            friction: if depth > radius + RECOVERY_SPEED * job.params.h { 0.0 } else { solid.friction },
            key,
            roundness: if is_segment {
                roundness(solid, at(time)[0] + at(time)[1] * found.share, at(1.0)[1])
            } else {
                0.0
            },
            tilt: time * found.normal.dot(travel[1]),
            clearance: room - depth - closing(found),
            strikes: strikes.into(),
            ..Touch::default()
        })
    }

    fn track_touches(&self, node: usize, job: Job) -> [Touch; 2] {
        let (cart, under) = (&self.beads[node], &job.model.pieces[self.beads[node].piece as usize]);
        let (tangent, still) = (under.tangent, Course::of(cart, job.params).still());
        let from_start = (cart.position - under.start) + (cart.remainder - under.start_remainder);
        let from_end = (cart.position - under.end) + (cart.remainder - under.end_remainder);
        let forward = (from_start + from_end + 2.0 * self.attempts[node].step).dot(tangent) > 0.0;
        let (offset, normal, next) =
            if forward { (from_end, -tangent, under.next) } else { (from_start, tangent, under.previous) };
        let anchor = tangent * still.dot(tangent) - RECOVERY * offset.reject_from_normalized(tangent);
        let force = self.remembered(node, RAIL, job);
        let rail = Touch { key: RAIL, normal: tangent, anchor, friction: under.friction, force, ..Touch::default() };
        let (room, force) = (offset.dot(normal), self.remembered(node, BUFFER, job));
        let (anchor, strikes) = (-normal * room.max(RECOVERY * room), (force == Vec3::ZERO).into());
        [
            rail,
            if next == NONE {
                Touch { key: BUFFER, normal, anchor, force, strikes, ..Touch::default() }
            } else {
                Touch::empty()
            },
        ]
    }
}

/// Gravity times the square of the substep, in m.
pub fn fall(job: Job) -> f32 {
    job.params.gravity.length() * job.params.h * job.params.h
}

/// The surface's radius along a span, over the span's length squared.
fn roundness(solid: &Solid, own: Vec3, span: Vec3) -> f32 {
    let (outside, own) = ((Vec3::from(solid.beyond_core(own.into())) + solid.pole).length(), own + solid.pole);
    let round = Vec3::select(own.cmple(solid.low) | own.cmpge(solid.high), span, Vec3::ZERO).length_squared();
    outside / (round + CENTRING * span.length() * outside).max(SHORTEST_SQUARED)
}
