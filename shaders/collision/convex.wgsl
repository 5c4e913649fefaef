// Convex shapes. The twin of src/collision/convex/mod.rs.

#import layout::{CYLINDER, DISTINCT, ENDLESS, HULL, LEVEL, MOST_FACE_CORNERS, PLANE, ROUNDED, TRIANGLE}
#import tables::{hull_corners_at, hull_faces_at, hull_faces_count, body_triangles_count, zero}
#import collision::closest_points::gap
#import collision::shapes::on_cylinder
#import common::arithmetic::{squared, unit_or}

const X = vec3f(1.0, 0.0, 0.0);
const Y = vec3f(0.0, 1.0, 0.0);

struct Convex {
    kind: u32,
    center: vec3f,
    axes: mat3x3f,
    half_size: vec3f,
    radius: f32,
    thickness: f32,
    reach: f32,
    hull: vec4u,
}

// A corner, an edge or a face of a core.
struct Feature {
    corners: array<vec3f, MOST_FACE_CORNERS>,
    count: u32,
    normal: vec3f,
}

fn is_triangle(shape: Convex) -> bool {
    return body_triangles_count() > 0u && shape.kind == TRIANGLE;
}

fn is_hull(shape: Convex) -> bool {
    return hull_faces_count() > 0u && shape.kind == HULL;
}

fn is_box(shape: Convex) -> bool {
    return shape.kind == ROUNDED && shape.radius == 0.0;
}

fn triangle_of(corners: mat3x3f) -> Convex {
    let center = (corners[0] + corners[1] + corners[2]) / 3.0;
    let axes = mat3x3f(corners[0] - center, corners[1] - center, corners[2] - center);
    return Convex(TRIANGLE, center, axes, vec3f(), 0.0, 0.0, max(length(axes[0]), max(length(axes[1]), length(axes[2]))), vec4u());
}

fn normal_of(shape: Convex) -> vec3f {
    return unit_or(cross(shape.axes[1] - shape.axes[0], shape.axes[2] - shape.axes[0]), Y);
}

fn roundness(shape: Convex) -> f32 {
    return select(shape.radius, shape.half_size.x, shape.kind == CYLINDER);
}

// Half the edges of the box around a shape that is not a triangle.
fn extent(shape: Convex) -> vec3f {
    let own = mat3x3f(abs(shape.axes[0]), abs(shape.axes[1]), abs(shape.axes[2])) * shape.half_size + shape.radius;
    return select(own, vec3f(ENDLESS), shape.kind == PLANE);
}

fn signs(numbers: vec3f) -> vec3f {
    return select(vec3f(1.0), vec3f(-1.0), numbers < vec3f());
}

fn sign_of(number: f32) -> f32 {
    return select(1.0, -1.0, number < 0.0);
}

// The axis of the first of the largest.
fn largest_axis(numbers: vec3f) -> vec3f {
    let most = max(numbers.x, max(numbers.y, numbers.z));
    return select(select(vec3f(0.0, 0.0, 1.0), Y, numbers.y == most), X, numbers.x == most);
}

// Among a range of the hulls' corners.
fn furthest(range: vec2u, way: vec3f) -> vec3f {
    var most = hull_corners_at(range.x).xyz;
    for (var at = range.x + 1u; at < range.y; at++) {
        most = select(most, hull_corners_at(at).xyz, dot(hull_corners_at(at).xyz, way) > dot(most, way));
    }
    return most;
}

// The point of its core that is furthest one way, from its centre.
fn support(shape: Convex, way: vec3f) -> vec3f {
    let own = way * shape.axes;
    var point = signs(own) * shape.half_size;
    if is_triangle(shape) {
        point = largest_axis(own);
    } else if is_hull(shape) {
        point = furthest(shape.hull.xy, own);
    } else if shape.kind == CYLINDER {
        point = (unit_or(vec3f(own.x, 0.0, own.z), X) + Y * sign_of(own.y)) * shape.half_size;
    }
    return shape.axes * point;
}

// The way out from a point, and in w how far outside that is.
fn outside_of(shape: Convex, point: vec3f) -> vec4f {
    let offset = point - shape.center;
    if is_triangle(shape) {
        let way = gap(mat3x3f(shape.axes[0] - offset, shape.axes[1] - offset, shape.axes[2] - offset), false);
        return vec4f(unit_or(way, normal_of(shape)), length(way));
    }
    let own = offset * shape.axes;
    var found = vec4f(Y, own.y);
    if shape.kind == CYLINDER {
        found = on_cylinder(own, shape.half_size);
    } else if is_hull(shape) {
        found.w = -ENDLESS;
        for (var at = shape.hull.z; at < shape.hull.w; at++) {
            let height = dot(hull_faces_at(at).normal, own) - hull_faces_at(at).height;
            found = select(found, vec4f(hull_faces_at(at).normal, height), height > found.w);
        }
    } else if shape.kind == ROUNDED {
        let outside = own - clamp(own, -shape.half_size, shape.half_size);
        let beyond = abs(own) - shape.half_size;
        let face = largest_axis(beyond);
        found = vec4f(unit_or(outside, face * signs(own)), select(dot(beyond, face), length(outside), squared(outside) > 0.0));
    }
    return vec4f(shape.axes * found.xyz, found.w - shape.radius);
}

// The part of its core that faces some way, which has the support point.
fn feature_of(shape: Convex, way: vec3f) -> Feature {
    let own = way * shape.axes;
    let half_size = shape.half_size;
    var found = Feature();
    found.count = 1u;
    if is_triangle(shape) {
        found.corners[0] = X;
        found.corners[1] = Y;
        found.corners[2] = cross(X, Y);
        found.count = 3u;
    } else if is_hull(shape) {
        let top = dot(own, furthest(shape.hull.xy, own)) - DISTINCT * shape.thickness;
        var best = shape.hull.z;
        var most = -ENDLESS;
        for (var at = shape.hull.z; at < shape.hull.w; at++) {
            let face = hull_faces_at(at);
            let rank = dot(face.normal, own) + select(0.0, 2.0, dot(own, furthest(face.corners, own)) >= top);
            best = select(best, at, rank > most);
            most = max(most, rank);
        }
        let face = hull_faces_at(best);
        found.normal = face.normal;
        found.count = face.corners.y - face.corners.x;
        for (var at = 0u; at < found.count; at++) {
            found.corners[at] = hull_corners_at(face.corners.x + at).xyz;
        }
    } else if shape.kind == CYLINDER {
        let level = vec3f(own.x, 0.0, own.z);
        let outward = select(X, unit_or(level, X), length(level) > LEVEL);
        found.corners[0] = (outward - Y) * half_size;
        found.corners[1] = (outward + Y) * half_size;
        found.count = 2u;
        if abs(own.y) >= sqrt(0.5) {
            found.normal = Y * sign_of(own.y);
            found.count = MOST_FACE_CORNERS;
            // A shader's sine may be far from exact.
            var spoke = outward;
            for (var at = zero(); at < MOST_FACE_CORNERS; at++) {
                found.corners[at] = (spoke + found.normal) * half_size;
                spoke = (spoke + cross(Y, spoke)) * sqrt(0.5);
            }
        }
    } else if is_box(shape) {
        let axis = largest_axis(abs(own));
        found.normal = axis * sign_of(dot(axis, own));
        let u = found.normal.zxy;
        let v = found.normal.yzx;
        found.corners[0] = (found.normal + u + v) * half_size;
        found.corners[1] = (found.normal + u - v) * half_size;
        found.corners[2] = (found.normal - u - v) * half_size;
        found.corners[3] = (found.normal - u + v) * half_size;
        found.count = 4u;
    } else if half_size.y > 0.0 {
        found.corners[0] = -half_size;
        found.corners[1] = half_size;
        found.count = 2u;
    }
    for (var at = 0u; at < found.count; at++) {
        found.corners[at] = shape.center + shape.axes * found.corners[at];
    }
    found.normal = select(shape.axes * found.normal, normal_of(shape), is_triangle(shape));
    return found;
}
