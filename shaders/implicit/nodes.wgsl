// The bindings, and what every stage needs to know of a node. Names in capitals come from src/solver/implicit/gpu/shader.rs.
//
// `Tables` and `Scratch` are declared there too, since their arrays are as long as the scene needs. So are `scratch`, for
// the matrices, and `iterates`, in which each node has its `slot_of`. Each is workgroup memory if it can be, and else
// binding 8 or 5.

struct Counters {
    // The first fault; see `Status`.
    frame: atomic<u32>,
    particle: atomic<u32>,
    // The bits of `Peaks`, of which this solver changes only the first.
    peak: atomic<u32>,
    other_peaks: array<u32, 2>,
    // The longest segment, as bits, and the last segment to enter each bucket of the grid, plus one.
    longest: atomic<u32>,
    heads: array<atomic<u32>>,
}

@group(0) @binding(0) var<uniform> params: Params;
// In x: the substeps of this submission that are done, and the wave of components that this dispatch solves.
@group(0) @binding(1) var<uniform> cursor: vec4u;
@group(0) @binding(2) var<uniform> wave: vec4u;
@group(0) @binding(3) var<storage, read_write> positions: array<vec4f>;
@group(0) @binding(4) var<storage, read_write> states: array<NodeState>;
@group(0) @binding(6) var<storage, read> constants: array<NodeConstants>;
@group(0) @binding(7) var<storage, read> tables: Tables;
@group(0) @binding(9) var<storage, read_write> scratch: Scratch;
@group(0) @binding(10) var<storage, read_write> counters: Counters;

const SPEED = 0u;
const STRETCHED = 1u;
const OVERFLOW = 2u;

// `node` counts within its component.
fn report(component: u32, node: u32, cause: u32) {
    if atomicMin(&counters.frame, params.frame) >= params.frame {
        atomicMin(&counters.particle, ((tables.components[component].first_particle + node) << 2u) | cause);
    }
}

// See the reference's.
struct Predictor {
    last_step: vec3f,
    carried: f32,
    coast: vec3f,
    beta: f32,
    guess: vec3f,
    gamma: f32,
}

fn predictor_of(node: u32) -> Predictor {
    let steady = params.h * states[node].velocity;
    let last_step = states[node].last_step;
    let scheme = states[node].scheme;
    if scheme == STARTING {
        return Predictor(steady, 0.5, steady, 0.5, steady, 0.5);
    }
    if scheme >= EULER {
        return Predictor(last_step, 0.0, last_step, 1.0, last_step + params.gravity * (params.h * params.h), 1.0);
    }
    // As a small change to the steady step, so that rounded thirds do not scale the velocity.
    let kick = states[node].kick * params.h;
    let coast = steady + rounded(rounded(last_step - steady) * (1.0 / 3.0) + kick * (2.0 / 9.0));
    return Predictor(last_step, 1.0 / 3.0, coast, 4.0 / 9.0, steady + 0.5 * kick, 2.0 / 3.0);
}

fn still(predictor: Predictor) -> vec3f {
    return predictor.carried * predictor.last_step;
}

// The way from one particle to another at the start of the substep.
fn apart(start: u32, end: u32) -> vec3f {
    return rounded(states[end].position - states[start].position)
        + rounded(states[end].remainder - states[start].remainder);
}

// The ends of a node's constraint, among all nodes.
fn ends_of(node: u32) -> vec2u {
    return vec2u(constants[node].a, constants[node].b) + constants[node].first;
}

fn step_of(node: u32) -> vec3f {
    return iterates[slot_of(node)].step;
}

// How much a constraint's span changes over the step.
fn parting(ends: vec2u) -> vec3f {
    return rounded(step_of(ends.y) - step_of(ends.x));
}

fn kinematic_of(index: u32) -> KinematicTarget {
    if KINEMATIC_COUNT == 0u || index == NONE {
        return KinematicTarget();
    }
    return tables.kinematics[cursor.x * KINEMATIC_COUNT + index];
}

// Gravity times the square of the substep, in m.
fn fall() -> f32 {
    return length(params.gravity) * params.h * params.h;
}

fn squared(vector: vec3f) -> f32 {
    return dot(vector, vector);
}

fn unit_or(vector: vec3f, otherwise: vec3f) -> vec3f {
    return select(otherwise, vector * inverseSqrt(squared(vector)), squared(vector) > SHORTEST_SQUARED);
}

// Some unit vector that is square to a unit vector; the one that glam gives.
fn square_to(unit: vec3f) -> vec3f {
    let sign = select(1.0, -1.0, bitcast<i32>(unit.z) < 0);
    let a = -1.0 / (sign + unit.z);
    return vec3f(unit.x * unit.y * a, sign + unit.y * unit.y * a, -unit.y);
}

fn no_longer_than(vector: vec3f, most: f32) -> vec3f {
    return vector * min(most * inverseSqrt(max(squared(vector), SHORTEST_SQUARED)), 1.0);
}

fn between(start: vec3f, end: vec3f, share: f32) -> vec3f {
    return start + (end - start) * share;
}

fn outer(vector: vec3f, factor: f32) -> mat3x3f {
    let scaled = vector * factor;
    return mat3x3f(vector * scaled.x, vector * scaled.y, vector * scaled.z);
}

fn even(value: f32) -> mat3x3f {
    return mat3x3f(value, 0.0, 0.0, 0.0, value, 0.0, 0.0, 0.0, value);
}

// `along` in a unit direction, and `across` square to it.
fn split(direction: vec3f, along: f32, across: f32) -> mat3x3f {
    return outer(direction, along - across) + even(across);
}
