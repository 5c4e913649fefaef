// Rope against rope. One invocation takes one segment. Both segments of a pair work it out, from the same numbers in
// the same order, so no two write to one place. The twin of src/solver/implicit/cpu/pairs.rs.

// The most segments that one search looks at. More would pass the loops that a device allows.
const MOST_VISITS = 8000u;
const IMMOVABLE = 1e38;

fn radius_of(node: u32) -> f32 {
    let whole = constants[node].rest_length > 0.0 && states[node].parted == 0u;
    return select(0.0, tables.materials[constants[node].material].radius, whole);
}

fn measure_segment(node: u32) {
    let ends = ends_of(node);
    if radius_of(node) > 0.0 {
        atomicMax(&counters.longest, bitcast<u32>(length(apart(ends.x, ends.y))));
    }
}

fn middle_of(node: u32) -> vec3f {
    return states[ends_of(node).x].position + 0.5 * iterates[slot_of(node)].span;
}

// The grid's cells are as wide as the furthest that the middles of two touching segments can be apart.
fn cell_of(node: u32) -> vec3i {
    return vec3i(
        floor(middle_of(node) / (1.01 * (bitcast<f32>(atomicLoad(&counters.longest)) + 2.0 * THICKEST + MARGIN)))
    );
}

fn bucket_of(cell: vec3i) -> u32 {
    let mixed = vec3u(cell) * vec3u(73856093u, 19349663u, 83492791u);
    return (mixed.x ^ mixed.y ^ mixed.z) % BUCKETS;
}

fn enter_grid(node: u32) {
    if radius_of(node) > 0.0 {
        let bucket = bucket_of(cell_of(node));
        scratch.pair_forces[node].bucket = bucket;
        scratch.pair_forces[node].next = atomicExchange(&counters.heads[bucket], node + 1u);
    }
}

fn leave_grid(node: u32) {
    atomicStore(&counters.heads[scratch.pair_forces[node].bucket], 0u);
    atomicStore(&counters.longest, 0u);
}

fn broad_phase(node: u32) {
    let first = node * PAIRS;
    let known = scratch.pair_forces[node].pair_count;
    for (var slot = first; slot < first + known; slot++) {
        scratch.warm_starts[slot] = WarmStart(scratch.pairs[slot].force, scratch.pairs[slot].other);
    }
    let cell = cell_of(node);
    let middle = middle_of(node);
    let reach = 0.5 * length(iterates[slot_of(node)].span) + radius_of(node) + THICKEST + MARGIN;
    var count = 0u;
    var visits = 0u;
    var around = select(27, 0, radius_of(node) > 0.0);
    var next = 0u;
    loop {
        while next == 0u && around < 27 {
            next = atomicLoad(&counters.heads[bucket_of(cell + vec3i(around % 3, around / 3 % 3, around / 9) - 1)]);
            around++;
        }
        if next == 0u || visits > MOST_VISITS {
            break;
        }
        let other = next - 1u;
        next = scratch.pair_forces[other].next;
        visits++;
        if distance(middle, middle_of(other)) < 1.01 * (reach + 0.5 * length(iterates[slot_of(other)].span))
            && !is_excluded(node, other, &visits) {
            count = add_pair(node, other, count, known, &visits);
        }
    }
    scratch.pair_forces[node].pair_count = min(count, PAIRS);
    if count > PAIRS || visits > MOST_VISITS {
        report(constants[node].component, constants[node].a, OVERFLOW);
    }
}

fn is_excluded(node: u32, other: u32, visits: ptr<function, u32>) -> bool {
    // The list is in order.
    var range = vec2u(tables.first_excluded[node], tables.first_excluded[node + 1u]);
    while range.x + 1u < range.y {
        let half = (range.x + range.y) / 2u;
        range = select(vec2u(half, range.y), vec2u(range.x, half), tables.excluded[half] > other);
    }
    *visits += 1u;
    return tables.excluded[range.x] == other;
}

// Keeps a node's pairs in the order of their partners, whatever order the grid gave. Returns their new count.
fn add_pair(node: u32, other: u32, count: u32, known: u32, visits: ptr<function, u32>) -> u32 {
    var pair = pair_of(min(node, other), max(node, other));
    if pair.other == NONE {
        return count;
    }
    *visits += (count + known) / 4u;
    let first = node * PAIRS;
    var place = first;
    for (var slot = first; slot < first + min(count, PAIRS); slot++) {
        // Two cells can share a bucket.
        if scratch.pairs[slot].other == other {
            return count;
        }
        place += u32(scratch.pairs[slot].other < other);
    }
    if count < PAIRS {
        for (var slot = first; slot < first + known; slot++) {
            pair.force = select(pair.force, scratch.warm_starts[slot].force, scratch.warm_starts[slot].key == other);
        }
        for (var slot = first + count; slot > place; slot--) {
            scratch.pairs[slot] = scratch.pairs[slot - 1u];
        }
        scratch.pairs[place] = loaded(pair, node, other);
    }
    return count + 1u;
}

struct Closest {
    // From the second to the first.
    way: vec3f,
    s: f32,
    t: f32,
}

// From two spans, and the way from the second's start to the first's.
fn closest(first: vec3f, second: vec3f, offset: vec3f) -> Closest {
    let aa = max(squared(first), 1e-18);
    let bb = max(squared(second), 1e-18);
    let square = cross(first, second);
    let centring = PARALLEL * aa * bb;
    let start = saturate((dot(square, cross(second, offset)) + 0.5 * centring) / (squared(square) + centring));
    let t = saturate(dot(second, offset + first * start) / bb);
    let s = saturate(dot(first, second * t - offset) / aa);
    return Closest(offset + first * s - second * t, s, t);
}

// The first segment's step at a point, less the second's.
fn relative_step(one: vec2u, two: vec2u, s: f32, t: f32) -> vec3f {
    return rounded(step_of(one.x) - step_of(two.x)) + parting(one) * s - parting(two) * t;
}

fn inertia_of(node: u32) -> f32 {
    return select(IMMOVABLE, iterates[slot_of(node)].lightest, iterates[slot_of(node)].lightest > 0.0);
}

// Its geometry, with its depth in `stiffness`; `loaded` adds the rest. Its `other` is `NONE` if they are far apart.
fn pair_of(first: u32, second: u32) -> Pair {
    let one = ends_of(first);
    let two = ends_of(second);
    let spans = mat2x3f(iterates[slot_of(first)].span, iterates[slot_of(second)].span);
    let thickness = radius_of(first) + radius_of(second);
    let offset = apart(two.x, one.x);
    let start = closest(spans[0], spans[1], offset);
    let gap = length(start.way) - thickness;
    let travel = length(relative_step(one, two, start.s, start.t));
    let near =
        gap < min(2.0 * travel + 0.25 * thickness, MARGIN) && min(inertia_of(first), inertia_of(second)) < IMMOVABLE;
    let time = saturate((gap + 0.5 * thickness) / max(travel, 1e-30));
    let moved = offset + relative_step(one, two, 0.0, 0.0) * time;
    let later = closest(spans[0] + parting(one) * time, spans[1] + parting(two) * time, moved);
    let crossing = unit_or(cross(spans[0], spans[1]), square_to(unit_or(spans[0], vec3f(1.0, 0.0, 0.0))));
    let normal = select(crossing, normalize(later.way), length(later.way) > 1e-4 * thickness);
    let depth = max(-gap, 0.0);
    let space = (length(later.way) - thickness + depth) - time * dot(normal, relative_step(one, two, later.s, later.t));
    let stuck = between(still(predictor_of(one.x)), still(predictor_of(one.y)), later.s)
        - between(still(predictor_of(two.x)), still(predictor_of(two.y)), later.t);
    let anchor = stuck - normal * (dot(stuck, normal) + space);
    return Pair(normal, select(NONE, second, near), anchor, depth, vec3f(), 0.0, later.s, later.t);
}

fn stiffness_of(node: u32) -> f32 {
    return 0.5 * inertia_of(node) + PAIR_TENSION * max(states[node].tension, 0.0) / iterates[slot_of(node)].rest_length;
}

// Fills in what depends on the force.
fn loaded(bare: Pair, node: u32, other: u32) -> Pair {
    var pair = bare;
    let thickness = radius_of(node) + radius_of(other);
    let soft = SQUASH * thickness;
    let squash = soft * logarithm(
        1.0 + max(dot(pair.force, pair.normal), 0.0) / (soft * min(inertia_of(node), inertia_of(other)))
    );
    pair.anchor += pair.normal * min(PAIR_RECOVERY * (bare.stiffness - squash), RECOVERY_SPEED * params.h);
    pair.stiffness = min(stiffness_of(node), stiffness_of(other)) + PAIR_PRESSURE * length(pair.force) / thickness;
    pair.friction = 0.5 * (tables.materials[constants[node].material].friction
        + tables.materials[constants[other].material].friction);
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
    let sliding = trial - pair.normal * dot(trial, pair.normal);
    return pair.normal * pressing + no_longer_than(sliding, pair.friction * pressing);
}

fn contact_solve(node: u32, first_round: bool) {
    var on_a = vec4f();
    var on_b = vec4f();
    for (var slot = node * PAIRS; slot < node * PAIRS + scratch.pair_forces[node].pair_count; slot++) {
        var pair = scratch.pairs[slot];
        let moved = relative_step(ends_of(min(node, pair.other)), ends_of(max(node, pair.other)), pair.s, pair.t);
        if !first_round {
            pair.force = pair_force(pair, moved);
            scratch.pairs[slot].force = pair.force;
        }
        let force = pair_force(pair, moved);
        if any(force != vec3f()) || any(pair.force != vec3f()) {
            let share = select(pair.t, pair.s, node < pair.other);
            let push = vec4f(select(-force, force, node < pair.other), 2.0 * pair.stiffness);
            on_a += push * (1.0 - share);
            on_b += push * share;
            scratch.progress[constants[node].component].solved = 0u;
        }
    }
    scratch.pair_forces[node].on_a = on_a.xyz;
    scratch.pair_forces[node].stiffness_a = on_a.w;
    scratch.pair_forces[node].on_b = on_b.xyz;
    scratch.pair_forces[node].stiffness_b = on_b.w;
}
