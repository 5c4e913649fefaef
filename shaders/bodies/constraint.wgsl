// Three equations between two sides, by an augmented Lagrangian. The twin of src/solver/implicit/bodies/constraint.rs.

#import layout::{BodyConstraint, EULER, NONE, SHORTEST_SQUARED}
#import tables::{system_at, zero}
#import common::arithmetic::{rounded, squared}
#import implicit::clock::now
#import implicit::nodes::{outer, predictor_of, split, states, step_of, still}
#import physics::friction::coulomb

// What is measured at each node: its step; that less the one after which it would be at rest; the direction of the conjugate
// gradients; the change that they have found; and the way over which a force works, in an impact or not.
const STEP: u32 = 0u;
const AHEAD: u32 = 1u;
const DIRECTION: u32 = 2u;
const CHANGE: u32 = 3u;
const TRAVEL: u32 = 4u;
const TRAVEL_IN_AN_IMPACT: u32 = 5u;

fn motion_of(node: u32, what: u32) -> vec3f {
    if what == DIRECTION {
        return system_at(node).direction.xyz;
    } else if what == CHANGE {
        return system_at(node).change.xyz;
    } else if what == STEP {
        return step_of(node);
    }
    let predictor = predictor_of(node);
    let ahead = step_of(node) - still(predictor);
    if what == TRAVEL_IN_AN_IMPACT || (what == TRAVEL && states[node].scheme >= EULER) {
        return 0.5 * predictor.beta * (step_of(node) + now.h * states[node].velocity);
    }
    return ahead / select(1.0, predictor.gamma, what == TRAVEL);
}

fn measure(own: BodyConstraint, what: u32) -> vec3f {
    var sum = vec3f();
    for (var side = zero(); side < own.count; side++) {
        sum += own.weights[side] * motion_of(own.particles[side], what);
    }
    if own.centers.x != NONE {
        let turn = motion_of(own.centers.x + 1u, what);
        sum += own.linear.x * motion_of(own.centers.x, what) + own.turning.x * turn + cross(turn, own.arm_a);
    }
    if own.centers.y != NONE {
        let turn = motion_of(own.centers.y + 1u, what);
        sum += own.linear.y * motion_of(own.centers.y, what) + own.turning.y * turn + cross(turn, own.arm_b);
    }
    return sum;
}

// What one of a constraint's sides takes of a force on its first.
struct Lever {
    weight: f32,
    twist: f32,
    arm: vec3f,
}

fn lever_of(own: BodyConstraint, side: u32) -> Lever {
    if side < 3u {
        return Lever(own.weights[side], 0.0, vec3f());
    }
    return Lever(own.linear[side - 3u], own.turning[side - 3u], select(own.arm_a, own.arm_b, side == 4u));
}

fn torque_of(own: Lever, force: vec3f) -> vec3f {
    return own.twist * force + cross(own.arm, force);
}

fn unpacked(columns: array<vec4f, 3>) -> mat3x3f {
    return mat3x3f(columns[0].xyz, columns[1].xyz, columns[2].xyz);
}

fn packed_up(columns: mat3x3f) -> array<vec4f, 3> {
    return array(vec4f(columns[0], 0.0), vec4f(columns[1], 0.0), vec4f(columns[2], 0.0));
}

// The part of a vector in the directions in which it holds outright.
fn hard(own: BodyConstraint, vector: vec3f) -> vec3f {
    let along = own.normal * dot(own.normal, vector);
    return select(along, vector - along, own.is_joint != 0u);
}

// With its trial force and its stiffness at some penalty, and whether it acts.
fn linearised(before: BodyConstraint, penalty: f32) -> BodyConstraint {
    var own = before;
    let is_joint = own.is_joint != 0u;
    let trial = own.force - rounded(penalty * own.strain);
    let firm = hard(own, trial);
    let acts = is_joint || any(own.force != vec3f()) || dot(firm, own.normal) > 0.0;
    let limit = own.limit * select(max(dot(own.force, own.normal), 0.0), 1.0, is_joint);
    let soft = trial - firm;
    let size = sqrt(max(squared(soft), SHORTEST_SQUARED));
    let holding = limit + penalty * own.creep;
    let kept = select(limit / max(size, holding), 1.0, size < limit && own.creep == 0.0);
    let eased = select(0.0, saturate(dot(own.force, soft / size) / limit), size >= holding && limit > 0.0);
    let stiffness = split(own.normal, select(1.0, kept, is_joint), select(kept, 1.0, is_joint)) - outer(soft / size, eased * kept);
    own.acts = u32(acts);
    own.trial = select(vec3f(), firm + soft * kept, acts);
    own.stiffness = packed_up(stiffness * select(0.0, penalty, acts));
    return own;
}

// Its force once its measure has changed.
fn corrected(own: BodyConstraint, change: vec3f) -> vec3f {
    let force = own.trial - unpacked(own.stiffness) * change;
    let firm = hard(own, force);
    let pressing = select(dot(force, own.normal), 1.0, own.is_joint != 0u);
    return select(vec3f(), firm + coulomb(force - firm, own.limit * pressing), pressing > 0.0);
}
