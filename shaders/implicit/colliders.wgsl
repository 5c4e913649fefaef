// Finds a node's contacts with colliders and its track. The twin of src/solver/implicit/cpu/colliders.rs.

#import layout::{
    ADVANCES, BUFFER, CENTRING, Contact, HALVINGS, KEPT_SLOTS, NONE, RAIL, RECOVERY, RECOVERY_SPEED, SEGMENT_RADIUS,
    SHORTEST_SQUARED, SKIN, SLOTS, SOLID_SLOTS, Solid, WarmStart,
}
#import tables::{
    contacts_at, materials_at, pieces_at, pieces_count, set_contacts, set_contacts_key, solids_at, solids_count, zero,
}
#import collision::shapes::{beyond_core, own_surface}
#import collision::tree::next_collider
#import common::arithmetic::{rounded, squared, unit_or}
#import implicit::clock::{fall, kinematic_now, now}
#import implicit::nodes::{
    between, constants, ends_of, iterates, predictor_of, slot_of, square_to, states, step_of, still,
}
#import physics::kinematics::from_solid

// A point of a segment, and the surface that is nearest to it.
struct Probe {
    normal: vec3f,
    share: f32,
    distance: f32,
    // How fast the distance grows along the segment.
    slope: f32,
}

// A segment's start and span, in a solid's own axes.
alias Segment = mat2x3f;

fn probe(solid: Solid, segment: Segment, direction: vec3f, share: f32) -> Probe {
    let found = own_surface(solid, segment[0] + segment[1] * share);
    return Probe(found.xyz, share, found.w, dot(found.xyz, direction) + CENTRING * (share - 0.5));
}

fn nearest(solid: Solid, segment: Segment) -> Probe {
    let direction = unit_or(segment[1], vec3f());
    var low = probe(solid, segment, direction, 0.0);
    if all(direction == vec3f()) || low.slope >= 0.0 {
        return low;
    }
    var high = probe(solid, segment, direction, 1.0);
    if high.slope <= 0.0 {
        return high;
    }
    for (var i = zero(); i < HALVINGS; i++) {
        let middle = probe(solid, segment, direction, 0.5 * (low.share + high.share));
        if middle.slope < 0.0 {
            low = middle;
        } else {
            high = middle;
        }
    }
    let blend = low.slope / (low.slope - high.slope);
    let normal = unit_or(between(low.normal, high.normal, blend), square_to(direction));
    return Probe(
        normal, low.share + blend * (high.share - low.share), low.distance + blend * (high.distance - low.distance), 0.0
    );
}

// A particle or a segment beside a solid, in that solid's own axes.
struct Approach {
    solid: Solid,
    // The solid's step, in the world's axes.
    moved: vec3f,
    segment: Segment,
    // How the segment's start and span change over the guessed step.
    travel: Segment,
    ends: vec2u,
    radius: f32,
}

// The node's contacts in the last substep.
var<private> kept: array<WarmStart, KEPT_SLOTS>;

fn remembered(key: u32) -> vec3f {
    var force = vec3f();
    for (var slot = 0u; slot < SLOTS; slot++) {
        force = select(force, kept[slot].force, kept[slot].key == key);
    }
    return force;
}

fn colliders(node: u32) {
    for (var slot = 0u; slot < SLOTS; slot++) {
        kept[slot] = WarmStart(contacts_at(node * SLOTS + slot).force, contacts_at(node * SLOTS + slot).key);
        set_contacts_key(node * SLOTS + slot, NONE);
    }
    let ends = ends_of(node);
    let place = states[ends.x].position;
    let moving = length(step_of(ends.x)) + length(step_of(ends.y)) + 4.0 * fall();
    let reach = 2.0 * (constants[node].radius + length(iterates[slot_of(node)].span) + moving);
    for (var index = next_collider(0u, place, reach); index < solids_count(); index = next_collider(index + 1u, place, reach)) {
        collide_with(node, index);
    }
    if pieces_count() > 0u && states[node].piece != NONE {
        add_track_contacts(node);
    }
}

fn collide_with(node: u32, index: u32) {
    let solid = solids_at(index);
    let axes = mat3x3f(solid.x_axis, solid.y_axis, solid.z_axis);
    let ends = ends_of(node);
    let kinematic = kinematic_now(solid.kinematic);
    let offset = from_solid(solid, kinematic, states[ends.x].position, states[ends.x].remainder);
    let steps = Segment(step_of(ends.x) - kinematic.change, step_of(ends.y) - kinematic.change);
    let segment = Segment(offset * axes, iterates[slot_of(node)].span * axes);
    let motion = length(steps[0]) + length(steps[1]) + 4.0 * fall();
    let near = probe(solid, segment, vec3f(), 0.0).distance <= 2.0 * (constants[node].radius + length(segment[1]) + motion);
    let radius = SEGMENT_RADIUS * materials_at(constants[node].material).radius;
    let has_segment =
        iterates[slot_of(node)].rest_length > 0.0 && iterates[slot_of(node)].lightest > 0.0
        && radius > 0.0 && solid.is_plane == 0u;
    // First the particle, and then the segment.
    for (var kind = u32(constants[node].mass == 0.0); near && kind <= u32(has_segment); kind++) {
        let share = f32(kind);
        let travel = Segment(steps[0] * axes, (steps[1] - steps[0]) * axes * share);
        let own = vec2u(ends.x, select(ends.x, ends.y, kind == 1u));
        let reach = select(constants[node].radius, radius, kind == 1u);
        let found = plane(
            2u * index + kind, Approach(solid, kinematic.change, Segment(segment[0], segment[1] * share), travel, own, reach)
        );
        if found.key != NONE {
            keep_if_nearer(node, found);
        }
    }
}

fn keep_if_nearer(node: u32, found: Contact) {
    var furthest = NONE;
    var widest = found.clearance;
    for (var slot = node * SLOTS; slot < node * SLOTS + SOLID_SLOTS; slot++) {
        let clearance = select(contacts_at(slot).clearance, 1e38, contacts_at(slot).key == NONE);
        furthest = select(furthest, slot, clearance > widest);
        widest = max(widest, clearance);
    }
    if furthest != NONE {
        set_contacts(furthest, found);
    }
}

fn plane(key: u32, approach: Approach) -> Contact {
    let travel = approach.travel;
    let furthest = max(length(travel[0]), length(travel[0] + travel[1]));
    let graze = 1e-3 * furthest;
    let skin = SKIN * length(approach.segment[0]);
    let flat = approach.solid.is_plane != 0u || furthest * furthest < skin * (approach.radius + approach.solid.radius);
    var time = 0.0;
    var depth = 0.0;
    var closing = 0.0;
    var found: Probe;
    for (var advances = zero(); ; advances++) {
        found = nearest(approach.solid, approach.segment + travel * time);
        closing = -dot(found.normal, travel[0] + travel[1] * found.share);
        depth = select(depth, max(approach.radius - found.distance, 0.0), advances == 0u);
        if flat || time == 1.0 || advances == ADVANCES {
            break;
        }
        let ahead = max(found.distance - SEGMENT_RADIUS * approach.radius + depth, 0.0);
        time = select(1.0, min(time + ahead / closing, 1.0), closing > 0.0);
    }
    let is_segment = key % 2u == 1u;
    let force = remembered(key);
    let is_new = all(force == vec3f());
    let normal = mat3x3f(approach.solid.x_axis, approach.solid.y_axis, approach.solid.z_axis) * found.normal;
    let gap = (found.distance - approach.radius + depth) + time * closing;
    let gentle = 2.0 * fall() + graze;
    let free = select(0.0, saturate(gap / max(max(closing, gentle), 1e-30)), is_new);
    let predictor = predictor_of(approach.ends.x);
    let stuck = between(still(predictor), still(predictor_of(approach.ends.y)), found.share) + approach.moved * predictor.gamma;
    let strikes = is_new && closing > gentle;
    let guessed = between(step_of(approach.ends.x), step_of(approach.ends.y), found.share);
    let slid = between(select(stuck, approach.moved, strikes), guessed, free);
    let point = (approach.segment + travel * time) * vec2f(1.0, found.share);
    return Contact(
        normal,
        found.share,
        slid + normal * (dot(normal, approach.moved - slid) - gap),
        min(RECOVERY * max(depth - skin, 0.0), RECOVERY_SPEED * now.h),
        force,
        select(approach.solid.friction, 0.0, depth > approach.radius + RECOVERY_SPEED * now.h),
        select(key, NONE, is_segment && (found.share == 0.0 || found.share == 1.0)),
        select(0.0, roundness(approach.solid, point, approach.segment[1] + travel[1]), is_segment),
        time * dot(found.normal, travel[1]),
        gap - depth - closing,
        u32(strikes),
    );
}

// The surface's radius along a span, over the span's length squared.
fn roundness(solid: Solid, own: vec3f, span: vec3f) -> f32 {
    let outside = length(beyond_core(solid, own) + solid.pole);
    let round = squared(select(vec3f(), span, (own + solid.pole <= solid.low) | (own + solid.pole >= solid.high)));
    return outside / max(round + CENTRING * length(span) * outside, SHORTEST_SQUARED);
}

fn add_track_contacts(node: u32) {
    let under = pieces_at(states[node].piece);
    let tangent = under.tangent;
    let from_start = rounded(states[node].position - under.start) + (states[node].remainder - under.start_remainder);
    let from_end = rounded(states[node].position - under.end) + (states[node].remainder - under.end_remainder);
    let forward = dot(from_start + from_end + 2.0 * step_of(node), tangent) > 0.0;
    let offset = select(from_start, from_end, forward);
    let anchor = tangent * dot(still(predictor_of(node)), tangent) - RECOVERY * (offset - tangent * dot(offset, tangent));
    let slot = node * SLOTS + SOLID_SLOTS;
    set_contacts(slot, Contact(tangent, 0.0, anchor, 0.0, remembered(RAIL), under.friction, RAIL, 0.0, 0.0, 0.0, 0u));
    if select(under.previous, under.next, forward) == NONE {
        let normal = select(tangent, -tangent, forward);
        let gap = max(dot(offset, normal), RECOVERY * dot(offset, normal));
        let force = remembered(BUFFER);
        let strikes = u32(all(force == vec3f()));
        set_contacts(slot + 1u, Contact(
            normal, 0.0, -normal * gap, 0.0, force, 0.0, BUFFER, 0.0, 0.0, 0.0, strikes
        ));
    }
}
