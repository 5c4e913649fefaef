// Distances from solids. The twin of src/collision/cpu/shapes.rs. Places are in a solid's own axes, and count from its
// anchor.

#import layout::{SHORTEST_SQUARED, Solid}
#import common::arithmetic::rounded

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
