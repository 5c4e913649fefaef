// Threads, woven triangles and rods. The twin of src/solver/xpbd/cpu/lists/stretch.rs.

#import layout::{
    CAN_PART, ENDLESS, HAS_SOFT_THREADS, NONE, PULL_ONLY, RIGID, Rod, SEAM, SEWING, SHORTEST_SQUARED, SOFT, STRAIN_LIMIT,
    Stretch, VISCOUS,
}
#import tables::{first_thread, gives_at, gives_count, pace_at, set_gives_even, set_parted_word, triangle_supports_at, triangles_at}
#import common::arithmetic::{rounded, unit}
#import common::bindings::{params, substep}
#import physics::breaking::parting_word
#import xpbd::forces::sides_of
#import xpbd::laws::stiff_thread
#import xpbd::particles::{any_has_parted, edge, has_parted, inverse_mass, material_of, position, steps}

fn has_give(place: u32) -> bool {
    return gives_count() > 0u && place != NONE && pace_at(0u).is_giving != 0u;
}

// Those of the pair that a place is in.
fn gives_of(place: u32) -> vec2f {
    if has_give(place) {
        return gives_at(place / 2u).even;
    }
    return vec2f();
}

fn set_give(place: u32, give: f32) {
    if has_give(place) {
        set_gives_even(place / 2u, select(gives_of(place), vec2f(give), vec2u(0u, 1u) == vec2u(place % 2u)));
    }
}

fn seam_share() -> f32 {
    let share = min((pace_at(0u).time + params.h * f32(substep() + 1u)) / SEWING, 1.0);
    return (1.0 - share) * (1.0 - share) * (1.0 - share) * (1.0 + 3.0 * share);
}

// The way from one particle to another at the ends of their steps.
fn span_of(a: u32, b: u32) -> vec3f {
    return rounded(position(b) - position(a)) + rounded(steps[b] - steps[a]);
}

fn compliance_of(thread: Stretch) -> f32 {
    return select(1.0 / max(thread.stiffness, 1.0 / ENDLESS), 0.0, (thread.kind & RIGID) != 0u);
}

fn stretch(thread: Stretch) {
    if has_parted(thread.number) {
        return;
    }
    let a = thread.first;
    let b = thread.second;
    let soft = HAS_SOFT_THREADS && (thread.kind & SOFT) != 0u;
    var span = span_of(a, b);
    if soft {
        span = edge(a, b)[0];
    }
    let size = sqrt(dot(span, span) + SHORTEST_SQUARED);
    let direction = span / size;
    let excess = size - thread.rest_length * select(1.0, seam_share(), (thread.kind & SEAM) != 0u);
    let squared = params.h * params.h;
    var elastic = thread.stiffness * excess * squared;
    var viscous = 0.0;
    if soft {
        viscous = thread.damping * dot(direction, edge(a, b)[1]) * squared;
    } else {
        let give = gives_of(thread.give)[thread.give % 2u];
        let is_viscous = (thread.kind & VISCOUS) != 0u;
        let solved = stiff_thread(excess, give, inverse_mass(a) + inverse_mass(b), compliance_of(thread), is_viscous, -ENDLESS);
        elastic = solved.x;
        set_give(thread.give, solved.y);
    }
    if CAN_PART && elastic + select(0.0, viscous, thread.number < first_thread()) > thread.strength * squared {
        set_parted_word(thread.number, parting_word());
    } else if (thread.kind & PULL_ONLY) == 0u || (excess > 0.0 && elastic + viscous >= 0.0) {
        let impulse = direction * (elastic + viscous);
        steps[a] += impulse * inverse_mass(a);
        steps[b] -= impulse * inverse_mass(b);
    }
}

// Those of a triangle's three corners, from those of its two sides.
fn corner_weights(sides: vec2f) -> vec3f {
    return vec3f(-(sides.x + sides.y), sides);
}

fn stretch_triangle(index: u32) {
    let give = triangles_at(index).give;
    if give != NONE && !(CAN_PART && any_has_parted(sides_of(index))) {
        let gives = gives_of(give);
        let warp = stretch_across(index, triangles_at(index).warp, 0u, gives.x);
        let weft = stretch_across(index, triangles_at(index).weft, 1u, gives.y);
        if has_give(give) {
            set_gives_even(give / 2u, vec2f(warp, weft));
        }
    }
}

// Returns the thread's new give.
fn stretch_across(index: u32, sides: vec2f, axis: u32, give: f32) -> f32 {
    let triangle = triangles_at(index);
    let own = triangle.particles;
    let material = material_of(own.x);
    let yields = corner_weights(sides) * vec3f(inverse_mass(own.x), inverse_mass(own.y), inverse_mass(own.z));
    let inverse_effective_mass = dot(yields, corner_weights(sides));
    if inverse_effective_mass == 0.0 {
        return 0.0;
    }
    let soft = HAS_SOFT_THREADS && (triangle.kind & SOFT) != 0u;
    var thread = mat2x3f(span_of(own.x, own.y) * sides.x + span_of(own.x, own.z) * sides.y, vec3f());
    if soft {
        thread = edge(own.x, own.y) * sides.x + edge(own.x, own.z) * sides.y;
    }
    let size = sqrt(dot(thread[0], thread[0]) + SHORTEST_SQUARED);
    let stiffness = material.stiffness[axis] * triangle.measure;
    let scaled = stiffness * params.h * params.h;
    let strain = max(size - 1.0, 0.0);
    var solved = vec2f(scaled * strain, 0.0);
    var viscous = 0.0;
    if soft {
        viscous = scaled * clamp(triangle.thread_lag * dot(thread[0], thread[1]) / size, -strain, strain);
    } else {
        let compliance = select(0.0, 1.0 / stiffness, stiffness > 0.0);
        solved = stiff_thread(size - 1.0, give, inverse_effective_mass, compliance, (material.flags & VISCOUS) != 0u, 0.0);
    }
    if CAN_PART && material.tear_strain > 0.0 && solved.x > material.tear_strain * scaled {
        let supports = triangle_supports_at(index);
        set_parted_word(select(supports[3], supports[4], axis == 1u), parting_word());
    } else {
        let impulse = thread[0] * ((solved.x + viscous) / size);
        steps[own.x] -= impulse * yields.x;
        steps[own.y] -= impulse * yields.y;
        steps[own.z] -= impulse * yields.z;
    }
    return solved.y;
}

fn limit(rod: Rod) {
    let span = span_of(rod.a, rod.b);
    let excess = length(span) - rod.length;
    let beyond = excess - clamp(excess, -STRAIN_LIMIT * rod.length, STRAIN_LIMIT * rod.length);
    let impulse = unit(span) * (beyond / (inverse_mass(rod.a) + inverse_mass(rod.b)));
    steps[rod.a] += impulse * inverse_mass(rod.a);
    steps[rod.b] -= impulse * inverse_mass(rod.b);
}
