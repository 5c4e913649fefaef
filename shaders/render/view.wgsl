// The camera and the scene's buffers, which all drawing shares. Positions are relative to the solver's origin.

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read> positions: array<vec4f>;
// What the gauge reads at each particle.
@group(0) @binding(4) var<storage, read> readings: array<f32>;

const PI = 3.14159265;
// Thinner than this, in pixels, a line would flicker between samples.
const THINNEST = 0.6;

fn to_clip(point: vec3f) -> vec4f {
    return view.clip_from_scene * vec4f(point, 1.0);
}

fn pixel_at(point: vec3f) -> f32 {
    return view.pixel * distance(point, view.eye);
}

fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-30));
}
