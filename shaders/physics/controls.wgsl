// A program's forces and edits. Both are listed in the order of their particles.

#import layout::{Edit, Force, NONE}
#import tables::{edits_at, edits_count, forces_at, forces_count}
#import common::arithmetic::rounded
#import common::bindings::params

// The row of a particle's force, or `NONE`.
fn force_row(particle: u32) -> u32 {
    let row = first_force(particle);
    return select(NONE, row, is_force_on(row, particle));
}

// The first force on a particle from this one on; their count if there is none.
fn first_force(particle: u32) -> u32 {
    var range = vec2u(0u, forces_count());
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2u(range.x, middle), vec2u(middle + 1u, range.y), forces_at(middle).particle < particle);
    }
    return range.x;
}

fn is_force_on(row: u32, particle: u32) -> bool {
    return row < forces_count() && forces_at(row).particle == particle;
}

fn to_anchor(own: Force, place: vec3f, rest: vec3f, elapsed: f32) -> vec3f {
    return rounded(own.anchor - place) + (own.anchor_remainder - rest) + own.velocity * elapsed;
}

// So many substeps into the stride, on a particle at `place + rest`.
fn applied_force(own: Force, place: vec3f, rest: vec3f, velocity: vec3f, substeps: u32) -> vec3f {
    let offset = to_anchor(own, place, rest, params.elapsed + params.h * f32(substeps));
    let pull = offset * own.stiffness + (own.velocity - velocity) * own.damping;
    return own.steady + pull * select(1.0, own.strength / length(pull), length(pull) > own.strength);
}

// The grab as one spring on a particle's step, where the velocity is `rate × (step − resting)`: the step at which it is
// slack, and in w its stiffness. It pulls no harder than it may at the `guessed` step. `offset` is the way to its
// anchor at the end of the substep.
fn grab_as_spring(own: Force, offset: vec3f, resting: vec3f, guessed: vec3f, rate: f32) -> vec4f {
    let stiffness = max(own.stiffness + own.damping * rate, 1e-30);
    let slack = (offset * own.stiffness + (own.velocity + resting * rate) * own.damping) / stiffness;
    return vec4f(slack, min(stiffness, own.strength / max(distance(slack, guessed), 1e-15)));
}

// The first edit of a particle from this one on; their count if there is none.
fn first_edit(particle: u32) -> u32 {
    var range = vec2u(0u, edits_count());
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2u(range.x, middle), vec2u(middle + 1u, range.y), edits_at(middle).particle < particle);
    }
    return range.x;
}

fn edited_velocity(own: Edit, velocity: vec3f) -> vec3f {
    return own.velocity + select(vec3f(), velocity, own.keeps_velocity != 0u);
}
