// The bindings, what every stage needs to know of a particle, and the end of a substep.
//
// Names in capitals, `Tables` and `Scratch` come from src/gpu/xpbd/, as does `rows`: the batch of this dispatch.

// What contacts do to one particle, in quanta, and the share of its step that it does not take, as bits.
struct Load {
    push: array<atomic<i32>, 3>,
    splitting: atomic<u32>,
    held: atomic<u32>,
}

struct Counters {
    // The first fault; see `Status`.
    frame: atomic<u32>,
    particle: atomic<u32>,
    // The substeps of this frame that have begun to meet.
    substep: atomic<u32>,
    // Whether pairs must be sought again, and the substeps since they last were.
    stale: atomic<u32>,
    age: atomic<u32>,
    pairs: atomic<u32>,
    contacts: atomic<u32>,
    // Whether any pair fails the CCD clamp.
    alarm: atomic<u32>,
    // Zero while there is room; then the slots that would have been enough.
    wanted: atomic<u32>,
    // The bits of `Peaks`.
    peaks: array<atomic<u32>, 3>,
    loads: array<Load>,
}

@group(0) @binding(0) var<uniform> params: Params;
// In x: the substeps of this submission that are done.
@group(0) @binding(1) var<uniform> cursor: vec4u;
// With the inverse mass as the fourth number.
@group(0) @binding(2) var<storage, read_write> positions: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(4) var<storage, read_write> steps: array<vec3f>;
@group(0) @binding(5) var<storage, read> tables: Tables;
@group(0) @binding(6) var<storage, read_write> scratch: Scratch;
@group(0) @binding(7) var<storage, read_write> counters: Counters;
@group(1) @binding(1) var<storage, read> supports: array<Supports>;

alias Supports = array<u32, 5>;

const SPEED = 0u;
const STRETCHED = 1u;
const OVERFLOW = 2u;
const STRETCHED_CLOTH = 3u;

fn report(particle: u32, cause: u32) {
    if atomicMin(&counters.frame, params.frame) >= params.frame {
        atomicMin(&counters.particle, (particle << 2u) | cause);
    }
}

// The host makes more room, and has the frame stepped again.
fn ask_for_slots(slots: u32, particle: u32) {
    atomicMax(&counters.wanted, slots);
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

fn kinematic_of(kinematic: u32) -> KinematicTarget {
    if KINEMATIC_COUNT == 0u || kinematic == NONE {
        return KinematicTarget();
    }
    return tables.kinematics[cursor.x * KINEMATIC_COUNT + kinematic];
}

fn has_parted(thread: u32) -> bool {
    return CAN_PART && thread != NONE && scratch.parted[thread] != 0u;
}

fn is_met(own: Supports) -> bool {
    let sides = has_parted(own[0]) || has_parted(own[1]) || has_parted(own[2]);
    return !(sides || has_parted(own[3]) || has_parted(own[4]));
}

// Zero for a vector of no length.
fn unit(vector: vec3f) -> vec3f {
    return vector / sqrt(max(dot(vector, vector), SHORTEST_SQUARED));
}

fn finish(particle: u32) {
    var lost = vec3f();
    if PRIMITIVE_COUNT > 0u && inverse_mass(particle) > 0.0 && atomicLoad(&counters.alarm) != 0u {
        let beyond_slack = max(length(motion_of(particle)) - SLACK, 0.0) / max(length(motion_of(particle)), SLACK);
        lost = max(bitcast<f32>(atomicExchange(&counters.loads[particle].held, 0u)), beyond_slack) * motion_of(particle);
    }
    let after = finished(particle, steps[particle] - lost, motion_of(particle) - lost);
    positions[particle] = after.position;
    particles[particle] = after.particle;
    if PRIMITIVE_COUNT > 0u {
        scratch.collider_impulses[particle] = ColliderImpulse();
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
