// A bent segment within Newton's method. The twin of src/solver/implicit/cpu/bent.rs.

#import layout::{Bent, HAS_LINES, HAS_RIDERS, HAS_WRAPS, LINE, NONE, RIDER, Wrap}
#import tables::wraps_at
#import common::arithmetic::{rounded, squared, unit}
#import implicit::nodes::{constants, ends_of, square_to, step_of}
#import physics::fields::sine_of_turns
#import physics::friction::tangential

const EIGHTH_TURN: f32 = 0.78539816;
const WHOLE_TURN: f32 = 6.2831853;

fn is_wrapped(node: u32) -> bool {
    return HAS_WRAPS && wraps_at(node).key != NONE;
}

fn is_bent(node: u32) -> bool {
    return is_wrapped(node) && wraps_at(node).bent.is_bent != 0u;
}

// Among all nodes; `NONE` if a key of that node's is not a rider's.
fn rider_of(node: u32, key: u32) -> u32 {
    return select(NONE, constants[node].first + (key ^ RIDER), HAS_RIDERS && key != NONE && (key & RIDER) != 0u);
}

fn is_line(key: u32) -> bool {
    return HAS_LINES && key != NONE && (key & LINE) != 0u;
}

// Whether it is bent round a line.
fn is_seated(node: u32) -> bool {
    return HAS_LINES && is_bent(node) && is_line(wraps_at(node).key);
}

fn has_rider(wrap: Wrap) -> bool {
    return HAS_RIDERS && (wrap.key & RIDER) != 0u;
}

// The steps of a segment's ends, relative to what it bends round.
fn relative_steps(node: u32, wrap: Wrap) -> mat2x3f {
    var moved = wrap.moved;
    if has_rider(wrap) {
        moved = step_of(rider_of(node, wrap.key));
    }
    return mat2x3f(rounded(step_of(ends_of(node).x) - moved), rounded(step_of(ends_of(node).y) - moved));
}

// From its span at the start, and the relative steps of its ends.
fn bend(wrap: Wrap, span: vec3f, steps: mat2x3f) -> Bent {
    let chord = span + rounded(steps[1] - steps[0]);
    if has_rider(wrap) {
        return through_rider(wrap, mat2x3f(steps[0] - wrap.pivot, rounded(span - wrap.pivot) + steps[1]), chord);
    }
    return round_cylinder(wrap, steps[0] - wrap.pivot, chord);
}

// The way out where the tangent from a point touches, and in w its length.
fn tangent(point: vec3f, axis: vec3f, radius: f32) -> vec4f {
    let leg = sqrt(max(squared(point) - radius * radius, 0.0));
    return vec4f(unit(point * radius + cross(axis, point) * leg), leg);
}

fn round_cylinder(wrap: Wrap, offset: vec3f, chord: vec3f) -> Bent {
    let axis = wrap.axis;
    let seen = tangential(chord, axis);
    var first = tangential(offset, axis);
    var between = wrap.between;
    let level = cross(between, axis);
    let has_passed = dot(axis, cross(tangent(first, axis, wrap.radius).xyz, level)) < 0.0;
    let falls_short = dot(axis, cross(level, tangent(first + seen - between, -axis, wrap.radius).xyz)) < 0.0;
    first -= select(vec3f(), between, has_passed);
    between = select(between, vec3f(), has_passed || falls_short);
    let early = tangent(first, axis, wrap.radius);
    let late = tangent(first + seen - between, -axis, wrap.radius);

    let heading = unit(seen);
    let headings = mat2x3f(cross(axis, early.xyz), cross(axis, late.xyz));
    // Each part's excess over its shadow on the chord keeps the digits that a difference of lengths would lose.
    let sines = vec2f(-dot(heading, early.xyz), dot(heading, late.xyz));
    var angle = angle_of(sines.x, dot(heading, headings[0])) + angle_of(sines.y, dot(heading, headings[1]));
    angle += WHOLE_TURN * floor((wrap.angle - EIGHTH_TURN - angle) / WHOLE_TURN + 0.5);
    if angle <= 0.0 {
        return Bent();
    }
    let of_legs = early.w * squared(rounded(headings[0] - heading)) + late.w * squared(rounded(headings[1] - heading))
        + length(between) * squared(rounded(unit(between) - heading));
    let depths = max(wrap.radius - vec2f(length(first), length(first + seen - between)), vec2f());
    let excess = 0.5 * of_legs + wrap.radius * rounded(vec3f(angle - (sines.x + sines.y))).x + dot(depths, sines);
    let around = length(seen) + excess;
    let along = dot(chord, axis);
    let size = length(vec2f(around, along));
    let slant = around / size;
    let rise = along / size;
    let is_beyond = dot(between, turned_about(early.xyz, axis, 0.5 * angle)) > 0.0;
    let foot = select(vec3f(), between, is_beyond) - first + axis * (along * (0.5 + 0.5 * (early.w - late.w) / around));
    return Bent(
        headings[0] * slant + axis * rise, early.w,
        headings[1] * slant + axis * rise, late.w,
        axis * slant - headings[0] * rise, size,
        axis * slant - headings[1] * rise, excess * (around + length(seen)) / (size + length(chord)),
        early.xyz, angle,
        late.xyz, slant,
        foot, 1u,
    );
}

// A rider's leg.
struct Leg {
    // The gradient of its length, and that length.
    way: vec3f,
    size: f32,
    line: vec3f,
}

fn leg_to(offset: vec3f, line: vec3f, reach: f32) -> Leg {
    if reach == 0.0 {
        return Leg(unit(offset), length(offset), unit(offset));
    }
    let aside = tangential(offset, line);
    return Leg(line + aside / reach, dot(offset, line) + squared(aside) / (2.0 * reach), line);
}

fn through_rider(wrap: Wrap, offsets: mat2x3f, chord: vec3f) -> Bent {
    let a = leg_to(offsets[0], wrap.line_a, wrap.reach_a);
    let b = leg_to(offsets[1], wrap.line_b, wrap.reach_b);
    return Bent(
        -a.way, a.size,
        b.way, b.size,
        square_to(a.line), a.size + b.size,
        square_to(b.line), a.size + b.size - length(chord),
        cross(a.line, square_to(a.line)), angle_of(length(cross(a.way, b.way)), -dot(a.way, b.way)),
        cross(b.line, square_to(b.line)), 1.0,
        vec3f(), 1u,
    );
}

// The second derivatives of its length as each end lifts.
fn lifting_curvatures(wrap: Wrap) -> vec2f {
    let legs = vec2f(wrap.bent.leg_a, wrap.bent.leg_b);
    let reaches = vec2f(wrap.reach_a, wrap.reach_b);
    return wrap.bent.slant / select(max(legs, reaches), select(legs, reaches, reaches > vec2f()), has_rider(wrap));
}

// How its slip in some direction changes with each end.
fn slip_gradient(wrap: Wrap, way: vec2f) -> mat2x3f {
    let bent = wrap.bent;
    let across = select(0.5 * way.y, 0.0, has_rider(wrap));
    let lean = across * (bent.leg_a - bent.leg_b) / (bent.slant * bent.length);
    return mat2x3f(
        bent.tangent_a * (0.5 * way.x) + bent.across_a * (across - lean),
        bent.tangent_b * (0.5 * way.x) + bent.across_b * (across + lean),
    );
}

fn paired(first: mat2x3f, second: mat2x3f) -> f32 {
    return dot(first[0], second[0]) + dot(first[1], second[1]);
}

fn slip_of(wrap: Wrap, steps: mat2x3f) -> vec2f {
    return vec2f(paired(slip_gradient(wrap, vec2f(1.0, 0.0)), steps), paired(slip_gradient(wrap, vec2f(0.0, 1.0)), steps));
}

fn friction_limit(wrap: Wrap, tension: f32) -> f32 {
    let x = min(0.5 * wrap.coefficient * wrap.bent.angle * wrap.bent.slant, 5.0);
    // Padé's approximant of tanh.
    let s = x * x;
    return 2.0 * max(tension + wrap.support, 0.0) * x * ((21.0 * s + 1260.0) * s + 10395.0)
        / (((s + 210.0) * s + 4725.0) * s + 10395.0);
}

// See the reference's.
struct Friction {
    force: vec2f,
    way: vec2f,
    stiffness: vec2f,
    is_stopped: bool,
}

fn friction_after(wrap: Wrap, steps: mat2x3f, tension: f32, stiffness: f32) -> Friction {
    let limit = friction_limit(wrap, tension);
    let pushes = wrap.friction.x * vec2f(-1.0, 1.0) + stiffness * (wrap.stops - vec2f(wrap.bent.leg_a, wrap.bent.leg_b));
    if has_rider(wrap) && any(pushes > vec2f(limit)) {
        return Friction(vec2f(select(pushes.y, -pushes.x, pushes.x > limit), 0.0), vec2f(1.0, 0.0), vec2f(stiffness), true);
    }
    let slip = slip_of(wrap, mat2x3f(rounded(steps[0] - wrap.anchor_a), rounded(steps[1] - wrap.anchor_b)));
    let trial = wrap.friction - stiffness * (slip + vec2f(wrap.flow, 0.0));
    let size = max(length(trial), 1e-18);
    if size <= limit {
        return Friction(trial, vec2f(1.0, 0.0), vec2f(stiffness), false);
    }
    let agreement = saturate(dot(wrap.friction, trial / size) / max(limit, 1e-30));
    return Friction(trial * (limit / size), trial / size, vec2f(1.0 - agreement, 1.0) * (stiffness * limit / size), false);
}

// A vector that is square to an axis, turned about that.
fn turned_about(vector: vec3f, axis: vec3f, angle: f32) -> vec3f {
    return vector * sine_of_turns(angle / WHOLE_TURN + 0.25) + cross(axis, vector) * sine_of_turns(angle / WHOLE_TURN);
}

// A shader's own `atan2` may be coarse. This is Taylor's series within an eighth of a turn of a diagonal or an axis.
fn angle_of(sine: f32, cosine: f32) -> f32 {
    let small = min(abs(sine), abs(cosine));
    let large = max(max(abs(sine), abs(cosine)), 1e-30);
    let is_diagonal = small > 0.414 * large;
    let x = select(small / large, (small - large) / (small + large), is_diagonal);
    let s = x * x;
    let tail = 1.0 / 9.0 - s * (1.0 / 11.0 - s * (1.0 / 13.0 - s / 15.0));
    var angle = x * (1.0 - s * (1.0 / 3.0 - s * (0.2 - s * (1.0 / 7.0 - s * tail)))) + select(0.0, EIGHTH_TURN, is_diagonal);
    angle = select(angle, 2.0 * EIGHTH_TURN - angle, abs(sine) > abs(cosine));
    angle = select(angle, 4.0 * EIGHTH_TURN - angle, cosine < 0.0);
    return select(angle, -angle, sine < 0.0);
}
