// The solver's own bindings, what every stage needs to know of a particle, and the end of a substep.

#import layout::{
    CAN_PART, COUNTER_WORDS, Material, NONE, OVERFLOW, PARTICLE_WORDS, Particle, SPEED,
}
#import tables::{gauges_count, materials_at, parted_at}
#import collision::closest_points::from_first
#import common::arithmetic::rounded
#import common::bindings::{counters, params, report}

// With the inverse mass as the fourth number.
@group(1) @binding(0) var<storage, read_write> positions: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> particles: array<Particle>;
@group(1) @binding(2) var<storage, read_write> steps: array<vec3f>;

// The solver's words among the counters. Whether pairs must be sought again, whether the tiles that stand still have
// been fitted, and the substeps since the last search:
const STALE: u32 = 0u;
const FITTED: u32 = 1u;
const AGE: u32 = 2u;
const PAIRS: u32 = 3u;
const CONTACTS: u32 = 4u;
// Whether any pair fails the CCD clamp.
const ALARM: u32 = 5u;
// Of this frame: the bits of its demand and of its three `Peaks`, and its first overstretched thread as `report` would
// write that, inverted.
const DEMAND: u32 = 6u;
const STRAINS: u32 = 7u;
const FORCED: u32 = 10u;

// The gauges' sums follow those, and then each particle's words: three for the sum of its pushes, three for what rounding
// leaves of a ball's, and one for the sum of the claims on it; the share of its step that it does not take, as bits; and a
// bucket of slips.
const PUSH: u32 = 0u;
const LEFTOVER: u32 = 3u;
const CLAIMS: u32 = 6u;
const HELD: u32 = 7u;
const BUCKET: u32 = 8u;

fn word_of(particle: u32, word: u32) -> u32 {
    return COUNTER_WORDS + gauges_count() + PARTICLE_WORDS * particle + word;
}

// The host makes more room, and has the frame stepped again.
fn ask_for_slots(slots: u32, particle: u32) {
    atomicMin(&counters.wanted, ~slots);
    report(particle, OVERFLOW);
}

fn position(particle: u32) -> vec3f {
    return positions[particle].xyz;
}

fn inverse_mass(particle: u32) -> f32 {
    return positions[particle].w;
}

fn remainder(particle: u32) -> vec3f {
    return particles[particle].remainder;
}

fn material_of(particle: u32) -> Material {
    return materials_at(particles[particle].material);
}

fn inverse_masses(own: vec4u) -> vec4f {
    return vec4f(inverse_mass(own.x), inverse_mass(own.y), inverse_mass(own.z), inverse_mass(own.w));
}

fn motion_of(particle: u32) -> vec3f {
    return steps[particle] - remainder(particle);
}

// The way from one particle to another at the start of the substep.
fn apart(start: u32, end: u32) -> vec3f {
    return rounded(position(end) - position(start)) + rounded(remainder(end) - remainder(start));
}

// The same, and how fast that changes.
fn edge(start: u32, end: u32) -> mat2x3f {
    return mat2x3f(apart(start, end), particles[end].velocity - particles[start].velocity);
}

fn steps_of(own: vec4u) -> mat3x3f {
    return from_first(steps[own.x], steps[own.y], steps[own.z], steps[own.w]);
}

fn has_parted(thread: u32) -> bool {
    return CAN_PART && thread != NONE && parted_at(thread).word != 0u;
}

fn any_has_parted(links: vec3u) -> bool {
    return has_parted(links.x) || has_parted(links.y) || has_parted(links.z);
}

// All that is kept of a particle. A kernel loads it once, since a compiler must load it again after each store or barrier.
struct State {
    index: u32,
    position: vec3f,
    inverse_mass: f32,
    remainder: vec3f,
    velocity: vec3f,
    material: u32,
    kinematic: u32,
}

fn state_of(particle: u32) -> State {
    let place = positions[particle];
    let own = particles[particle];
    return State(particle, place.xyz, place.w, own.remainder, own.velocity, own.material, own.kinematic);
}

fn keep(own: State) {
    positions[own.index] = vec4f(own.position, own.inverse_mass);
    particles[own.index] = Particle(own.remainder, own.material, own.velocity, own.kinematic);
}

fn finished(own: State, step: vec3f, motion: vec3f) -> State {
    let after = rounded(own.position + rounded(step));
    let velocity = rounded(motion) / params.h;
    // As bits, so that a NaN counts too.
    let too_large = any((bitcast<vec3u>(velocity) & vec3u(0x7fffffffu)) > vec3u(bitcast<u32>(params.speed_limit)));
    if own.inverse_mass > 0.0 && (too_large || length(velocity) > params.speed_limit) {
        report(own.index, SPEED);
    }
    return State(own.index, after, own.inverse_mass, rounded(own.position - after) + step, velocity, own.material, own.kinematic);
}
