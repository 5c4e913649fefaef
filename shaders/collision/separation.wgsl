// The direction in which two convex shapes are furthest apart, or overlap least. The twin of
// src/collision/convex/separation.rs.

#import layout::{AXIS_PREFERENCE, ENDLESS, GJK_ITERATIONS, GJK_TOLERANCE, PLANE, REFINEMENTS, SHORTEST_SQUARED, SIDE_BY_SIDE}
#import tables::zero
#import collision::convex::{Convex, Y, is_box, is_triangle, normal_of, sign_of, support}
#import common::arithmetic::{squared, unit_or}

struct Separation {
    normal: vec3f,
    apart: f32,
    witness: vec3f,
    has_witness: bool,
}

fn apart_along(a: Convex, b: Convex, normal: vec3f) -> f32 {
    return dot(normal, (a.center - b.center) + support(a, -normal) - support(b, normal));
}

fn column(axes: mat3x3f, index: u32) -> vec3f {
    return axes * vec3f(vec3u(index) == vec3u(0u, 1u, 2u));
}

fn separation_of(a: Convex, b: Convex, slop: f32) -> Separation {
    let offset = a.center - b.center;
    if b.kind == PLANE {
        return Separation(b.axes[1], dot(b.axes[1], offset + support(a, -b.axes[1])), vec3f(), false);
    }
    var best = Separation(Y, -ENDLESS, vec3f(), false);
    let are_boxes = is_box(a) && is_box(b);
    for (var nth = zero(); nth < select(6u, 15u, are_boxes); nth++) {
        var axis = select(column(b.axes, nth), normal_of(b), is_triangle(b));
        axis = select(axis, column(a.axes, nth % 3u), nth >= 3u);
        axis = select(axis, cross(column(a.axes, nth / 3u - 2u), column(b.axes, nth % 3u)), nth >= 6u);
        let normal = unit_or(axis, Y) * sign_of(dot(axis, offset));
        let apart = apart_along(a, b, normal);
        if squared(axis) > SIDE_BY_SIDE && apart > best.apart + AXIS_PREFERENCE * slop {
            best = Separation(normal, apart, vec3f(), false);
        }
    }
    // The first round shrinks them, so that shapes which only touch have a way between them.
    for (var pass_number = zero(); pass_number <= REFINEMENTS && !are_boxes; pass_number++) {
        let is_first = pass_number == 0u;
        let shift = select(max(slop - best.apart, 0.0), 0.0, is_first);
        let scales = select(vec2f(1.0), vec2f(shrunk(a, slop), shrunk(b, slop)), is_first);
        let found = gjk(a, b, offset + shift * best.normal, scales, best.normal);
        let normal = unit_or(found[0], select(best.normal, Y, is_first));
        if !is_first {
            best.witness = a.center + found[1];
            best.has_witness = true;
            if shift == 0.0 && a.radius + b.radius > 0.0 {
                return Separation(normal, length(found[0]), best.witness, true);
            }
        }
        let apart = apart_along(a, b, normal);
        if apart > best.apart + AXIS_PREFERENCE * slop {
            best = Separation(normal, apart, best.witness, best.has_witness);
        } else if !is_first {
            break;
        }
    }
    return best;
}

fn shrunk(shape: Convex, slop: f32) -> f32 {
    return select(1.0 - min(slop / max(shape.thickness, 1e-30), 0.5), 1.0, shape.radius > 0.0 || shape.thickness == 0.0);
}

// A corner of the Minkowski difference, and its end on the first shape.
fn corner_of(a: Convex, b: Convex, offset: vec3f, scales: vec2f, way: vec3f) -> mat2x3f {
    let on_a = support(a, -way);
    return mat2x3f(offset + scales.x * on_a - scales.y * support(b, way), on_a);
}

// The shortest way from the second core to the first, and its end on the first.
fn gjk(a: Convex, b: Convex, offset: vec3f, scales: vec2f, guess: vec3f) -> mat2x3f {
    var closest = corner_of(a, b, offset, scales, guess);
    var simplex = array(closest, closest, closest);
    var count = 1u;
    for (var iteration = zero(); iteration < GJK_ITERATIONS; iteration++) {
        let added = corner_of(a, b, offset, scales, closest[0]);
        let before = squared(closest[0]);
        if before - dot(closest[0], added[0]) <= GJK_TOLERANCE * before {
            break;
        }
        var kept = vec2u(3u);
        for (var i = 0u; i < count; i++) {
            for (var j = i; j < count; j++) {
                let u = simplex[i] - added;
                let v = simplex[j] - added;
                let normal = cross(u[0], v[0]);
                let area = max(squared(normal), SHORTEST_SQUARED);
                let on_edge = vec2f(saturate(-dot(added[0], u[0]) / max(squared(u[0]), SHORTEST_SQUARED)), 0.0);
                let shares = select(normal * mat2x3f(cross(v[0], added[0]), cross(added[0], u[0])) / area, on_edge, i == j);
                let way = select(normal * (dot(added[0], normal) / area), added[0] + shares.x * u[0], i == j);
                let is_within = all(shares >= vec2f()) && shares.x + shares.y <= 1.0 && (i == j || area > SHORTEST_SQUARED);
                if is_within && squared(way) < squared(closest[0]) {
                    closest = mat2x3f(way, added[1] + shares.x * u[1] + shares.y * v[1]);
                    kept = vec2u(i, j);
                }
            }
        }
        if kept.x == 3u {
            break;
        }
        simplex = array(added, simplex[kept.x], simplex[kept.y]);
        count = select(3u, 2u, kept.x == kept.y);
    }
    return closest;
}
