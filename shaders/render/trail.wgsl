// Where some particles have been: a ring of points for each, drawn as a ribbon that thins and fades.

@group(0) @binding(5) var<storage, read> trails: array<vec4f>;

struct Trail {
    @builtin(position) clip: vec4f,
    @location(0) colour: vec4f,
}

fn trail_point(trail: u32, age: u32) -> vec3f {
    let slot = (view.newest + TRAIL_POINTS - min(age, view.recorded - 1u)) % TRAIL_POINTS;
    return trails[trail * TRAIL_POINTS + slot].xyz;
}

@vertex
fn trail_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) trail: u32, style: Link) -> Trail {
    let age = index >> 1u;
    let middle = trail_point(trail, age);
    let tangent = trail_point(trail, age + 1u) - trail_point(trail, max(age, 1u) - 1u);
    let left = 1.0 - f32(age) / f32(TRAIL_POINTS);
    let side = unit(cross(unit(tangent), view.eye - middle)) * (2.0 * f32(index & 1u) - 1.0);
    let point = middle + side * pixel_at(middle) * (0.4 + left);
    return Trail(to_clip(point), vec4f(linear(style.colour), 0.7 * left * left));
}

@fragment
fn trail_fragment(in: Trail) -> @location(0) vec4f {
    return in.colour;
}
