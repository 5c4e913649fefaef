// The geometry of a point beside a triangle, or of two edges.

#import layout::{EDGE_CENTRING, SHORTEST_SQUARED}
#import common::arithmetic::{rounded, unit}

// A matrix holds three corners, from a fourth. That is a point, or with `edges` it is an edge together with the first.

fn from_first(p: vec3f, a: vec3f, b: vec3f, c: vec3f) -> mat3x3f {
    return mat3x3f(rounded(a - p), rounded(b - p), rounded(c - p));
}

// The weights whose sum of corners is the shortest way from the second primitive to the first.
fn nearest(corners: mat3x3f, edges: bool) -> vec4f {
    let a = corners[0];
    let b = corners[1];
    let c = corners[2];
    if edges {
        let shares = closest_on_segments(a, c - b, -b, EDGE_CENTRING);
        return vec4f(1.0 - shares.x, shares.x, shares.y - 1.0, -shares.y);
    }
    let areas = unit(cross(b - a, c - a)) * mat3x3f(cross(b, c - b), cross(c, a - c), cross(a, b - a));
    if all(areas > vec3f()) {
        return vec4f(1.0, -areas / (areas.x + areas.y + areas.z));
    }
    let s = along(a, b - a);
    let t = along(b, c - b);
    let u = along(c, a - c);
    let best = nearer(corners, vec3f(s - 1.0, -s, 0.0), vec3f(0.0, t - 1.0, -t));
    return vec4f(1.0, nearer(corners, best, vec3f(-u, 0.0, u - 1.0)));
}

// How far along each of two segments they are nearest, from their spans and the way from the second's start to the
// first's. Those that are parallel to within a squared sine of `centring` are drawn toward their middles.
fn closest_on_segments(first: vec3f, second: vec3f, offset: vec3f, centring: f32) -> vec2f {
    let normal = cross(first, second);
    let drawn = centring * dot(first, first) * dot(second, second);
    let guess = share(dot(cross(second, offset), normal) + 0.5 * drawn, dot(normal, normal) + drawn);
    let t = along(-offset - guess * first, second);
    return vec2f(along(offset - t * second, first), t);
}

fn nearer(corners: mat3x3f, best: vec3f, side: vec3f) -> vec3f {
    return select(best, side, dot(corners * side, corners * side) < dot(corners * best, corners * best));
}

// The sum of corners with such weights. Over a large triangle, rounding would tilt it.
fn way_between(corners: mat3x3f, edges: bool, weights: vec3f) -> vec3f {
    let normal = square(corners, false, vec3f());
    return select(normal * dot(corners * weights, normal), corners * weights, edges || any(weights == vec3f()));
}

fn gap(corners: mat3x3f, edges: bool) -> vec3f {
    return way_between(corners, edges, nearest(corners, edges).yzw);
}

// The unit vector that is square to the triangle or to both edges, and not against `toward`; zero if there is none.
fn square(corners: mat3x3f, edges: bool, toward: vec3f) -> vec3f {
    let of_triangle = cross(corners[1] - corners[0], corners[2] - corners[0]);
    let normal = unit(select(of_triangle, cross(corners[0], corners[2] - corners[1]), edges));
    return select(normal, -normal, dot(normal, toward) < 0.0);
}

// Along an axis: the lowest of the first primitive, and the highest of the second.
fn extents(corners: mat3x3f, edges: bool, axis: vec3f) -> vec2f {
    let heights = axis * corners;
    let last_two = max(heights.y, heights.z);
    return select(vec2f(0.0, max(heights.x, last_two)), vec2f(min(0.0, heights.x), last_two), edges);
}

fn clearance(corners: mat3x3f, edges: bool, axis: vec3f) -> f32 {
    let both = extents(corners, edges, axis);
    return both.x - both.y;
}

// How far along a segment its nearest place to the origin lies.
fn along(start: vec3f, span: vec3f) -> f32 {
    return share(-dot(start, span), dot(span, span));
}

fn share(part: f32, whole: f32) -> f32 {
    // Callers tell a corner by a share of exactly 1, which an inexact division can miss.
    let divisor = max(whole, SHORTEST_SQUARED);
    return select(clamp(part / divisor, 0.0, 1.0), 1.0, part >= divisor);
}
