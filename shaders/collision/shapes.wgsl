// Distances from solids. The twin of src/collision/cpu/shapes.rs. Places are in a solid's own axes, and count from its
// anchor.

#import layout::{SHORTEST_SQUARED, Solid}
#import common::arithmetic::{rounded, unit_or}

// The way to a place from the nearest point of the box within the solid's rounded edges, less the pole.
fn beyond_core(solid: Solid, place: vec3f) -> vec3f {
    return place - clamp(place + solid.pole, solid.low, solid.high);
}

// The way out of a solid from a place, and in w how far outside that is.
fn own_surface(solid: Solid, place: vec3f) -> vec4f {
    if solid.is_plane != 0u {
        return vec4f(0.0, 1.0, 0.0, place.y);
    }
    let beyond = rounded(beyond_core(solid, place));
    let outside = beyond + solid.pole;
    if dot(outside, outside) > SHORTEST_SQUARED {
        let size = length(outside);
        // A difference of squares keeps the digits that taking a vast radius away would lose.
        let from_vast = dot(beyond, rounded(outside + solid.pole)) / (size + solid.radius);
        return vec4f(outside / size, select(from_vast, size - solid.radius, all(solid.pole == vec3f())));
    }
    let below = solid.low - (place + solid.pole);
    let above = place + solid.pole - solid.high;
    let gaps = max(below, above);
    let most = max(gaps.x, max(gaps.y, gaps.z));
    let y_or_z = select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 0.0), gaps.y == most);
    let face = select(y_or_z, vec3f(1.0, 0.0, 0.0), gaps.x == most);
    return vec4f(select(face, -face, below > above), most - solid.radius);
}

// The same in the world's axes.
fn surface(solid: Solid, place: vec3f) -> vec4f {
    let axes = mat3x3f(solid.x_axis, solid.y_axis, solid.z_axis);
    let found = own_surface(solid, place * axes);
    return vec4f(axes * found.xyz, found.w);
}

// The same for a cylinder along y.
fn on_cylinder(place: vec3f, half_size: vec3f) -> vec4f {
    let level = vec3f(place.x, 0.0, place.z);
    let outward = unit_or(level, vec3f(1.0, 0.0, 0.0));
    let up = vec3f(0.0, select(1.0, -1.0, place.y < 0.0), 0.0);
    let gaps = vec2f(length(level) - half_size.x, abs(place.y) - half_size.y);
    if all(gaps > vec2f()) {
        return vec4f(unit_or(outward * gaps.x + up * gaps.y, up), length(gaps));
    }
    return select(vec4f(up, gaps.y), vec4f(outward, gaps.x), gaps.x > gaps.y);
}
