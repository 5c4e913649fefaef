// The bindings, what every sweep needs to know of a bead, and the end of a substep.
//
// Names in capitals, `Tables` and `Scratch` come from src/gpu/xpbd/, as does `rows`: the batch of this dispatch.

// What contacts do to one bead, in quanta, and the share of its step that it does not take, as bits.
struct Load {
    push: array<atomic<i32>, 3>,
    crowding: atomic<u32>,
    held: atomic<u32>,
}

struct Tally {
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
    // Whether any pair fails the guard.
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
@group(0) @binding(3) var<storage, read_write> beads: array<Bead>;
@group(0) @binding(4) var<storage, read_write> steps: array<vec3f>;
@group(0) @binding(5) var<storage, read> tables: Tables;
@group(0) @binding(6) var<storage, read_write> scratch: Scratch;
@group(0) @binding(7) var<storage, read_write> tally: Tally;
@group(1) @binding(1) var<storage, read> needs: array<Needs>;

alias Needs = array<u32, 5>;

const SPEED = 0u;
const STRETCHED = 1u;
const CROWDED = 2u;
const STRETCHED_CLOTH = 3u;

fn report(particle: u32, cause: u32) {
    if atomicMin(&tally.frame, params.frame) >= params.frame {
        atomicMin(&tally.particle, (particle << 2u) | cause);
    }
}

// The host makes more room, and has the frame stepped again.
fn ask_for_slots(slots: u32, particle: u32) {
    atomicMax(&tally.wanted, slots);
    report(particle, CROWDED);
}

fn position(bead: u32) -> vec3f {
    return positions[bead].xyz;
}

fn inverse_mass(bead: u32) -> f32 {
    return positions[bead].w;
}

fn remainder(bead: u32) -> vec3f {
    return beads[bead].remainder;
}

fn motion_of(bead: u32) -> vec3f {
    return steps[bead] - remainder(bead);
}

// The way from one bead to another at the start of the substep.
fn apart(start: u32, end: u32) -> vec3f {
    return rounded(position(end) - position(start)) + rounded(remainder(end) - remainder(start));
}

fn cue_of(cue: u32) -> Cue {
    if CUE_COUNT == 0u || cue == NONE {
        return Cue();
    }
    return tables.cues[cursor.x * CUE_COUNT + cue];
}

fn has_parted(thread: u32) -> bool {
    return CAN_PART && thread != NONE && scratch.parted[thread] != 0u;
}

fn is_met(own: Needs) -> bool {
    let sides = has_parted(own[0]) || has_parted(own[1]) || has_parted(own[2]);
    return !(sides || has_parted(own[3]) || has_parted(own[4]));
}

// Zero for a vector of no length.
fn unit(vector: vec3f) -> vec3f {
    return vector / sqrt(max(dot(vector, vector), SHORTEST_SQUARED));
}

fn finish(bead: u32) {
    var lost = vec3f();
    if FACET_COUNT > 0u && inverse_mass(bead) > 0.0 && atomicLoad(&tally.alarm) != 0u {
        let beyond_slack = max(length(motion_of(bead)) - SLACK, 0.0) / max(length(motion_of(bead)), SLACK);
        lost = max(bitcast<f32>(atomicExchange(&tally.loads[bead].held, 0u)), beyond_slack) * motion_of(bead);
    }
    let after = finished(bead, steps[bead] - lost, motion_of(bead) - lost);
    positions[bead] = after.position;
    beads[bead] = after.bead;
    if FACET_COUNT > 0u {
        scratch.footings[bead] = Footing();
    }
}

struct Finished {
    position: vec4f,
    bead: Bead,
}

fn finished(bead: u32, step: vec3f, motion: vec3f) -> Finished {
    let before = positions[bead];
    let after = rounded(before.xyz + rounded(step));
    let velocity = rounded(motion) / params.h;
    // As bits, so that a NaN counts too.
    let too_large = any((bitcast<vec3u>(velocity) & vec3u(0x7fffffffu)) > vec3u(bitcast<u32>(params.speed_limit)));
    if before.w > 0.0 && (too_large || length(velocity) > params.speed_limit) {
        report(bead, SPEED);
    }
    let own = beads[bead];
    return Finished(vec4f(after, before.w), Bead(rounded(before.xyz - after) + step, own.radius, velocity, own.cue));
}
