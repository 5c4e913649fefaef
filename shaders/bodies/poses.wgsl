// Where solids and their pieces are in a substep. The twin of `Pose` and `Moving` in src/solver/implicit/bodies.

#import layout::{NONE, PLANE, RECOVERY_RATE}
#import tables::{body_count, body_pieces_at, body_solids_at, body_triangles_at, body_triangles_count, first_body}
#import collision::convex::{Convex, triangle_of}
#import common::arithmetic::{rounded, squared}
#import implicit::clock::{kinematic_now, now}
#import implicit::nodes::{states, step_of}

// Its centre is the sum of the first two.
struct Pose {
    center: vec3f,
    remainder: vec3f,
    turn: vec4f,
    step: vec3f,
    angle: vec3f,
}

// A piece, or one triangle of it. Its places count from some point near it.
struct Moving {
    key: u32,
    solid: u32,
    // Its solid's.
    center: vec3f,
    step: vec3f,
    angle: vec3f,
    start: Convex,
    swing: f32,
}

// The share of an overlap or of a drift that this substep takes away.
fn recovery() -> f32 {
    return min(RECOVERY_RATE * now.h, 0.2);
}

fn center_of(body: u32) -> u32 {
    return first_body() + 2u * body;
}

// The sine of an angle over that angle, and its versine over its square. A shader's own sine may be far from exact.
fn sine_and_versine(angle_squared: f32) -> vec2f {
    var series = vec2f(1.0);
    for (var term = 12.0; term > 0.0; term -= 1.0) {
        series = 1.0 - series * angle_squared / (vec2f(2.0 * term, 2.0 * term + 2.0) * (2.0 * term + 1.0));
    }
    return series * vec2f(1.0, 0.5);
}

// How much a vector changes when it is turned by the rotation vector of one substep.
fn turned_by(angle: vec3f, vector: vec3f) -> vec3f {
    let square = squared(angle);
    let sideways = cross(angle, vector);
    var factors = vec2f(
        1.0 - square / 6.0 * (1.0 - square / 20.0 * (1.0 - square / 42.0)), 0.5 - square / 24.0 * (1.0 - square / 30.0)
    );
    if square >= 0.1 {
        factors = vec2f(sin(sqrt(square)) * inverseSqrt(square), (1.0 - cos(sqrt(square))) / square);
    }
    return factors.x * sideways + factors.y * cross(angle, sideways);
}

fn quaternion_of(angle: vec3f) -> vec4f {
    const WHOLE_TURN = 6.2831853;
    let size = length(angle);
    let half_angle = 0.5 * angle * select(1.0, 1.0 - WHOLE_TURN * floor(size / WHOLE_TURN) / size, size > WHOLE_TURN);
    let factors = sine_and_versine(squared(half_angle));
    return normalize(vec4f(half_angle * factors.x, 1.0 - squared(half_angle) * factors.y));
}

// The rotation vector of a small turn.
fn angle_of(turn: vec4f) -> vec3f {
    let square = squared(turn.xyz);
    return turn.xyz * select(2.0, -2.0, turn.w < 0.0) * (1.0 + square * (1.0 / 6.0 + square * (3.0 / 40.0 + square * 5.0 / 112.0)));
}

// The first after the inverse of the second.
fn turn_between(after: vec4f, before: vec4f) -> vec4f {
    return vec4f(before.w * after.xyz - after.w * before.xyz - cross(after.xyz, before.xyz), dot(after, before));
}

fn rotated(turn: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

// A body's modified Rodrigues parameters.
fn parameters_of(body: u32) -> vec3f {
    let solid = body_solids_at(body);
    let node = center_of(body) + 1u;
    return (rounded(states[node].position - solid.home) + rounded(states[node].remainder - solid.home_remainder)) / solid.gyration;
}

// With its present step.
fn pose_of_body(body: u32) -> Pose {
    let node = center_of(body);
    let parameters = parameters_of(body);
    let turn = vec4f(2.0 * parameters, 1.0 - squared(parameters)) / (1.0 + squared(parameters));
    return Pose(states[node].position, states[node].remainder, turn, step_of(node), step_of(node + 1u) / body_solids_at(body).gyration);
}

fn pose_of(index: u32) -> Pose {
    if index < body_count() {
        return pose_of_body(index);
    }
    let solid = body_solids_at(index);
    let path = kinematic_now(solid.path);
    let center = rounded(solid.home + path.value);
    let remainder = rounded(rounded(solid.home - center) + path.value) + (solid.home_remainder + path.remainder);
    var pose = Pose(center, remainder, vec4f(0.0, 0.0, 0.0, 1.0), path.change, vec3f());
    if solid.turn != NONE {
        let turning = kinematic_now(solid.turn);
        let before = turning.value + turning.remainder;
        pose.turn = quaternion_of(before);
        // The part of the change that is along the axis needs no difference of quaternions, which would round it.
        let along = before * (dot(before, turning.change) / max(squared(before), 1e-30));
        let is_steady = squared(turning.change - along) <= 1e-10 * squared(turning.change) || squared(before) < 1e-12;
        pose.angle = select(angle_of(turn_between(quaternion_of(before + turning.change), pose.turn)), turning.change, is_steady);
    }
    return pose;
}

// `origin` is the sum of its columns. `triangle` is `NONE` for the piece itself.
fn moving_of(index: u32, triangle: u32, key: u32, origin: mat2x3f) -> Moving {
    let piece = body_pieces_at(index);
    let pose = pose_of(piece.solid);
    let center = rounded(pose.center - origin[0]) + rounded(pose.remainder - origin[1]);
    let axes = mat3x3f(rotated(pose.turn, piece.x_axis), rotated(pose.turn, piece.y_axis), rotated(pose.turn, piece.z_axis));
    let middle = center + rotated(pose.turn, piece.center);
    var start = Convex(piece.kind, middle, axes, piece.half_size, piece.radius, piece.thickness, piece.reach, piece.hull);
    if body_triangles_count() > 0u && triangle != NONE {
        let own = body_triangles_at(triangle);
        start = triangle_of(mat3x3f(middle + axes * own.a, middle + axes * own.b, middle + axes * own.c));
    }
    let reach = select(start.reach - start.radius, 0.0, start.kind == PLANE);
    return Moving(key, piece.solid, center, pose.step, pose.angle, start, length(pose.angle) * (distance(start.center, center) + reach));
}

// Some share of the way through its step.
fn shape_at(own: Moving, time: f32) -> Convex {
    var shape = own.start;
    let angle = time * own.angle;
    shape.center += time * own.step + turned_by(angle, shape.center - own.center);
    shape.axes += mat3x3f(turned_by(angle, shape.axes[0]), turned_by(angle, shape.axes[1]), turned_by(angle, shape.axes[2]));
    return shape;
}

fn arm_to(own: Moving, point: vec3f, time: f32) -> vec3f {
    return point - own.center - time * own.step;
}
