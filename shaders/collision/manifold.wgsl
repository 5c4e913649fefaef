// The points on which one convex shape rests on another. The twin of src/collision/convex/manifold.rs.

#import layout::{DISTINCT, EDGE_ON, MOST_POINTS, PLANE, SIDE_BY_SIDE}
#import tables::zero
#import collision::convex::{Convex, Feature, feature_of, sign_of}
#import collision::separation::Separation
#import common::arithmetic::{squared, unit}

const MOST_CORNERS: u32 = 2u * MOST_POINTS;

// On the first shape's surface, each with its gap in w.
var<private> manifold: array<vec4f, MOST_POINTS>;
var<private> polygon: array<vec4f, MOST_CORNERS>;
var<private> corner_count: u32;

// Fills `manifold` with the points whose gap is under `leeway`, and returns how many.
fn find_manifold(a: Convex, b: Convex, found: Separation, slop: f32, leeway: f32) -> u32 {
    let radii = a.radius + b.radius;
    if found.apart - radii >= leeway {
        return 0u;
    }
    let tiny = DISTINCT * slop;
    var features: array<Feature, 2>;
    for (var side = zero(); side < 2u; side++) {
        var shape = a;
        if side == 1u {
            shape = b;
        }
        features[side] = feature_of(shape, found.normal * select(-1.0, 1.0, side == 1u));
    }
    let is_swapped = b.kind != PLANE && features[0].count > features[1].count && features[1].count < 3u;
    var subject = features[u32(is_swapped)];
    var base = features[u32(!is_swapped)];
    let normal = select(found.normal, -found.normal, is_swapped);
    corner_count = subject.count;
    for (var at = 0u; at < subject.count; at++) {
        polygon[at] = vec4f(subject.corners[at], 0.0);
    }
    let along = unit(base.corners[1] - base.corners[0]);
    let are_parallel = subject.count == 2u && base.count == 2u
        && squared(cross(unit(subject.corners[1] - subject.corners[0]), along)) < SIDE_BY_SIDE;
    var facing = select(base.normal, unit(normal - along * dot(normal, along)), are_parallel);
    facing = select(facing, normal, b.kind == PLANE);
    let winding = sign_of(dot(normal, cross(base.corners[1] - base.corners[0], base.corners[2] - base.corners[1])));
    for (var at = 0u; at < base.count && (are_parallel || base.count >= 3u) && b.kind != PLANE; at++) {
        let edge = base.corners[(at + 1u) % base.count] - base.corners[at];
        clip(base.corners[at], select(winding * unit(cross(normal, edge)), unit(edge), are_parallel), tiny);
    }
    let slope = dot(facing, normal);
    let corner = select(base.corners[0], b.center, b.kind == PLANE);
    var count = 0u;
    var deepest = 0u;
    for (var at = 0u; at < corner_count && abs(slope) >= EDGE_ON; at++) {
        let height = dot(facing, polygon[at].xyz - corner) / slope;
        if height - radii < leeway {
            polygon[count] = vec4f(polygon[at].xyz + found.normal * select(0.0, height, is_swapped), height);
            deepest = select(deepest, count, height < polygon[deepest].w - tiny);
            count++;
        }
    }
    let is_missed = found.has_witness && (count == 0u || polygon[deepest].w > found.apart + tiny);
    let kept = min(count, MOST_POINTS - u32(is_missed));
    let to_surface = vec4f(a.radius * found.normal, radii);
    for (var nth = 0u; nth < kept; nth++) {
        manifold[nth] = polygon[(deepest + nth * count / kept) % count] - to_surface;
    }
    if is_missed {
        manifold[kept] = vec4f(found.witness, found.apart) - to_surface;
    }
    return kept + u32(is_missed);
}

// Keeps what is on the inward side of a plane through a point, or is within `tiny` of that.
fn clip(point: vec3f, inward: vec3f, tiny: f32) {
    var before = polygon;
    let count = corner_count;
    var is_whole = true;
    for (var at = 0u; at < count; at++) {
        is_whole = is_whole && dot(inward, before[at].xyz - point) >= -tiny;
    }
    corner_count = select(0u, count, is_whole);
    for (var at = 0u; at < count && !is_whole; at++) {
        let start = before[at].xyz;
        let end = before[(at + 1u) % count].xyz;
        let heights = inward * mat2x3f(start - point, end - point);
        if heights.x >= -tiny {
            keep(start, tiny);
        }
        if (heights.x >= -tiny) != (heights.y >= -tiny) {
            keep(start + (end - start) * saturate(heights.x / (heights.x - heights.y)), tiny);
        }
    }
}

fn keep(corner: vec3f, tiny: f32) {
    let gaps = vec2f(squared(polygon[0].xyz - corner), squared(polygon[max(corner_count, 1u) - 1u].xyz - corner));
    if (corner_count == 0u || all(gaps > vec2f(4.0 * tiny * tiny))) && corner_count < MOST_CORNERS {
        polygon[corner_count] = vec4f(corner, 0.0);
        corner_count++;
    }
}
