// The solver's own bindings, what every stage needs to know of a particle, and the end of a substep.

#import layout::{CAN_PART, COUNTER_WORDS, ColliderImpulse, NONE, OVERFLOW, PARTICLE_WORDS, Particle, SPEED}
#import tables::{parted_at, primitives_count, set_collider_impulses, slack}
#import collision::closest_points::from_first
#import common::arithmetic::rounded
#import common::bindings::{counters, params, report}

// With the inverse mass as the fourth number.
@group(1) @binding(0) var<storage, read_write> positions: array<vec4f>;
@group(1) @binding(1) var<storage, read_write> particles: array<Particle>;
@group(1) @binding(2) var<storage, read_write> steps: array<vec3f>;

// The solver's words among the counters. The substeps of this frame that have reached the narrow phase:
const SUBSTEP: u32 = 0u;
// Whether pairs must be sought again, and the substeps since they last were.
const STALE: u32 = 1u;
const AGE: u32 = 2u;
const PAIRS: u32 = 3u;
const CONTACTS: u32 = 4u;
// Whether any pair fails the CCD clamp.
const ALARM: u32 = 5u;

// Each particle's words follow those: three for the sum of its pushes and one for its mass splitting, in quanta; the
// share of its step that it does not take, as bits; and the first cached impulses of two buckets.
const PUSH: u32 = 0u;
const SPLITTING: u32 = 3u;
const HELD: u32 = 4u;
const HEADS: u32 = 5u;

fn word_of(particle: u32, word: u32) -> u32 {
    return COUNTER_WORDS + PARTICLE_WORDS * particle + word;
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

fn motion_of(particle: u32) -> vec3f {
    return steps[particle] - remainder(particle);
}

// The way from one particle to another at the start of the substep.
fn apart(start: u32, end: u32) -> vec3f {
    return rounded(position(end) - position(start)) + rounded(remainder(end) - remainder(start));
}

fn steps_of(own: vec4u) -> mat3x3f {
    return from_first(steps[own.x], steps[own.y], steps[own.z], steps[own.w]);
}

fn has_parted(thread: u32) -> bool {
    return CAN_PART && thread != NONE && parted_at(thread).word != 0u;
}

fn is_met(own: array<u32, 5>) -> bool {
    let sides = has_parted(own[0]) || has_parted(own[1]) || has_parted(own[2]);
    return !(sides || has_parted(own[3]) || has_parted(own[4]));
}

fn finish(particle: u32) {
    var lost = vec3f();
    if primitives_count() > 0u && inverse_mass(particle) > 0.0 && atomicLoad(&counters.words[ALARM]) != 0u {
        let beyond_slack = max(length(motion_of(particle)) - slack(), 0.0) / max(length(motion_of(particle)), slack());
        lost = max(bitcast<f32>(atomicExchange(&counters.words[word_of(particle, HELD)], 0u)), beyond_slack) * motion_of(particle);
    }
    let after = finished(particle, steps[particle] - lost, motion_of(particle) - lost);
    positions[particle] = after.position;
    particles[particle] = after.particle;
    if primitives_count() > 0u {
        set_collider_impulses(particle, ColliderImpulse());
    }
}

struct Finished {
    position: vec4f,
    particle: Particle,
}

fn finished(particle: u32, step: vec3f, motion: vec3f) -> Finished {
    let before = positions[particle];
    let after = rounded(before.xyz + rounded(step));
    let velocity = rounded(motion) / params.h;
    // As bits, so that a NaN counts too.
    let too_large = any((bitcast<vec3u>(velocity) & vec3u(0x7fffffffu)) > vec3u(bitcast<u32>(params.speed_limit)));
    if before.w > 0.0 && (too_large || length(velocity) > params.speed_limit) {
        report(particle, SPEED);
    }
    let own = particles[particle];
    return Finished(vec4f(after, before.w), Particle(rounded(before.xyz - after) + step, own.radius, velocity, own.kinematic));
}
