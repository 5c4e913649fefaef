// Ropes and balls against each other. One invocation takes one segment. Both of a pair work it out, from the same
// numbers in the same order, so no two write to one place. The twin of src/solver/implicit/cpu/pairs.rs.

#import layout::{
    BACKSTOP, FIRM, HAS_BODIES, HAS_LINES, LINE, NONE, PAIR_PRESSURE, PAIR_RECOVERY, PAIR_TENSION, PARALLEL, Pair, RECOVERY_SPEED,
    SQUASH,
}
#import tables::{
    hooks_at, margin, materials_at, pair_forces_at, pair_slots, pairs_at, seats_at, set_pair_forces_pressing,
    set_pair_forces_rubbed, set_pair_forces_on_a, set_pair_forces_on_b, set_pair_forces_stiffness_a,
    set_pair_forces_stiffness_b, set_pairs_force, set_progress_solved,
}
#import collision::closest_points::closest_on_segments
#import common::arithmetic::{rounded, unit_or}
#import implicit::bent::is_line
#import implicit::clock::{enter, now}
#import implicit::nodes::{apart, between, constants, ends_of, iterates, parting, slot_of, square_to, states, step_of}
#import implicit::winches::resting
#import physics::friction::{coulomb, tangential}

const IMMOVABLE: f32 = 1e38;

fn radius_of(node: u32) -> f32 {
    return select(0.0, materials_at(constants[node].material).contact_radius, states[node].parted == 0u);
}

// Whether a segment was bent round the line that another is part of.
fn is_on_line(node: u32, other: u32) -> bool {
    if !is_line(hooks_at(node).key) {
        return false;
    }
    let line = constants[hooks_at(node).key ^ LINE];
    return line.component == constants[other].component && line.material == constants[other].material;
}

struct Closest {
    // From the second to the first.
    way: vec3f,
    s: f32,
    t: f32,
}

// From two spans, and the way from the second's start to the first's.
fn closest(first: vec3f, second: vec3f, offset: vec3f) -> Closest {
    let shares = closest_on_segments(first, second, offset, PARALLEL);
    return Closest(offset + first * shares.x - second * shares.y, shares.x, shares.y);
}

// The first segment's step at a point, less the second's.
fn relative_step(one: vec2u, two: vec2u, s: f32, t: f32) -> vec3f {
    return rounded(step_of(one.x) - step_of(two.x)) + parting(one) * s - parting(two) * t;
}

fn inertia_of(node: u32) -> f32 {
    return select(IMMOVABLE, iterates[slot_of(node)].lightest, iterates[slot_of(node)].lightest > 0.0);
}

// Its geometry, with its depth in `stiffness` and their joint thickness in `friction`; `loaded` adds the rest.
// Its `other` is `NONE` if they are far apart.
fn pair_of(first: u32, second: u32) -> Pair {
    var one = ends_of(first);
    var two = ends_of(second);
    var spans = mat2x3f(iterates[slot_of(first)].span, iterates[slot_of(second)].span);
    var thickness = radius_of(first) + radius_of(second);
    let offset = apart(two.x, one.x);
    // A segment that is bent round the other's line meets that only with its first end.
    let seated = vec2(HAS_LINES && is_on_line(first, second), HAS_LINES && is_on_line(second, first));
    var is_kept = false;
    if any(seated) {
        let middle = select(0.5 * spans[1] - offset, 0.5 * spans[0] + offset, seated.x);
        let apex = middle + hooks_at(select(second, first, seated.x)).apex;
        is_kept = length(closest(vec3f(), select(spans[0], spans[1], seated.x), apex).way) < thickness + margin();
        one.y = select(one.y, one.x, seated.x);
        two.y = select(two.y, two.x, seated.y);
        spans = mat2x3f(select(spans[0], vec3f(), seated.x), select(spans[1], vec3f(), seated.y));
        thickness *= BACKSTOP;
    }
    let start = closest(spans[0], spans[1], offset);
    let gap = length(start.way) - thickness;
    let travel = length(relative_step(one, two, start.s, start.t));
    let near = (is_kept || gap < min(2.0 * travel + 0.25 * thickness, margin()))
        && min(inertia_of(first), inertia_of(second)) < IMMOVABLE;
    let time = saturate((gap + 0.5 * thickness) / max(travel, 1e-30));
    let moved = offset + relative_step(one, two, 0.0, 0.0) * time;
    let later = closest(spans[0] + parting(one) * time, spans[1] + parting(two) * time, moved);
    let crossing = unit_or(cross(spans[0], spans[1]), square_to(unit_or(spans[0], vec3f(1.0, 0.0, 0.0))));
    let normal = select(crossing, normalize(later.way), length(later.way) > 1e-4 * thickness);
    let depth = max(-gap, 0.0);
    let space = (length(later.way) - thickness + depth) - time * dot(normal, relative_step(one, two, later.s, later.t));
    let shares = select(vec2f(later.s, later.t), vec2f(), seated);
    let stuck = still_on(first, shares.x) - still_on(second, shares.y);
    let anchor = stuck - normal * (dot(stuck, normal) + space);
    return Pair(normal, select(NONE, second, near), anchor, depth, vec3f(), thickness, shares.x, shares.y);
}

// The step after which a point of a segment would be at rest. Its component may have had another substep before this.
fn still_on(node: u32, share: f32) -> vec3f {
    let own = now;
    enter(constants[node].component);
    let step = between(resting(ends_of(node).x), resting(ends_of(node).y), share);
    now = own;
    return step;
}

fn stiffness_of(node: u32) -> f32 {
    return 0.5 * inertia_of(node) + PAIR_TENSION * max(states[node].tension, 0.0) / max(iterates[slot_of(node)].rest_length, 1e-30);
}

// Fills in what depends on the force.
fn loaded(bare: Pair, node: u32, other: u32) -> Pair {
    var pair = bare;
    let firm = min(bare.friction, FIRM * min(radius_of(node), radius_of(other)));
    let soft = SQUASH * firm;
    let squash = soft * logarithm(
        1.0 + max(dot(pair.force, pair.normal), 0.0) / (soft * min(inertia_of(node), inertia_of(other)) * now.share * now.share)
    );
    pair.anchor += pair.normal * min(PAIR_RECOVERY * now.share * (bare.stiffness - squash), RECOVERY_SPEED * now.h);
    pair.stiffness = min(stiffness_of(node), stiffness_of(other)) + PAIR_PRESSURE * length(pair.force) / firm;
    pair.friction = 0.5 * (materials_at(constants[node].material).friction
        + materials_at(constants[other].material).friction);
    pair.other = other;
    return pair;
}

// Of a number from 1 up. A shader's own may be coarse.
fn logarithm(value: f32) -> f32 {
    let mantissa = bitcast<f32>((bitcast<u32>(value) & 0x7fffffu) | 0x3f800000u);
    let x = (mantissa - 1.0) / (mantissa + 1.0);
    let s = x * x;
    let series = 1.0 + s * (1.0 / 3.0 + s * (0.2 + s * (1.0 / 7.0 + s * (1.0 / 9.0 + s / 11.0))));
    return (f32(bitcast<u32>(value) >> 23u) - 127.0) * 0.69314718 + 2.0 * x * series;
}

fn pair_force(pair: Pair, moved: vec3f) -> vec3f {
    let trial = pair.force - (moved - pair.anchor) * pair.stiffness;
    let pressing = max(dot(trial, pair.normal), 0.0);
    return pair.normal * pressing + coulomb(tangential(trial, pair.normal), pair.friction * pressing);
}

// How far a segment's surface moves for each metre by which its second end rises over its first.
fn lever_of(node: u32, normal: vec3f) -> vec3f {
    let span = iterates[slot_of(node)].span;
    let radius = materials_at(constants[node].material).contact_radius;
    return tangential(span, normal) * (radius / max(dot(span, span), radius * radius));
}

fn tilt_of(node: u32, normal: vec3f) -> vec3f {
    return lever_of(node, normal) * dot(normal, parting(ends_of(node)));
}

fn contact_solve(node: u32, first_round: bool) {
    var on_a = vec4f();
    var on_b = vec4f();
    var rubbed = 0.0;
    var pressing = 0.0;
    for (var slot = node * pair_slots(); slot < node * pair_slots() + pair_forces_at(node).pair_count; slot++) {
        var pair = pairs_at(slot);
        if HAS_LINES && seats_at(pair.other).key == (LINE | node) && any(seats_at(pair.other).push != vec3f()) {
            let seat = seats_at(pair.other);
            on_a += vec4f(-seat.push, 2.0 * seat.stiffness) * (1.0 - seat.share);
            on_b += vec4f(-seat.push, 2.0 * seat.stiffness) * seat.share;
            set_progress_solved(constants[node].component, 0u);
        }
        var moved = relative_step(ends_of(min(node, pair.other)), ends_of(max(node, pair.other)), pair.s, pair.t);
        if HAS_BODIES {
            moved += tilt_of(min(node, pair.other), pair.normal) + tilt_of(max(node, pair.other), pair.normal);
        }
        if !first_round {
            pair.force = pair_force(pair, moved);
            set_pairs_force(slot, pair.force);
        }
        let force = pair_force(pair, moved);
        if any(force != vec3f()) || any(pair.force != vec3f()) {
            let share = select(pair.t, pair.s, node < pair.other);
            let push = vec4f(select(-force, force, node < pair.other), 2.0 * pair.stiffness);
            on_a += push * (1.0 - share);
            on_b += push * share;
            if HAS_BODIES {
                let lever = lever_of(node, pair.normal);
                let tilt = vec4f(pair.normal * dot(lever, force), push.w * dot(lever, lever));
                on_a += vec4f(-tilt.xyz, tilt.w);
                on_b += tilt;
            }
            rubbed -= 0.5 * dot(tangential(force, pair.normal), moved);
            pressing += length(pair.force);
            set_progress_solved(constants[node].component, 0u);
        }
    }
    set_pair_forces_rubbed(node, rubbed);
    set_pair_forces_pressing(node, pressing);
    set_pair_forces_on_a(node, on_a.xyz);
    set_pair_forces_stiffness_a(node, on_a.w);
    set_pair_forces_on_b(node, on_b.xyz);
    set_pair_forces_stiffness_b(node, on_b.w);
}
