// The camera and the light, which all drawing shares. Positions are relative to the solver's origin.

struct View {
    clip_from_scene: mat4x4f,
    eye: vec3f,
    // The height of a pixel at a distance of one metre.
    pixel: f32,
    right: vec3f,
    up: vec3f,
}

@group(0) @binding(0) var<uniform> view: View;

// Thinner than this, in pixels, a line would flicker between samples.
const THINNEST = 0.6;

fn to_clip(point: vec3f) -> vec4f {
    return view.clip_from_scene * vec4f(point, 1.0);
}

fn pixel_at(point: vec3f) -> f32 {
    return view.pixel * distance(point, view.eye);
}

// Colours are stored in sRGB and lit in linear light.
fn linear(colour: vec4f) -> vec3f {
    return pow(colour.rgb, vec3f(2.2));
}

// A sky from above, a key light over the viewer's left shoulder, a highlight and a rim.
fn lit(colour: vec3f, normal: vec3f, point: vec3f) -> vec4f {
    let to_eye = normalize(view.eye - point);
    let to_light = normalize(vec3f(0.0, 0.8, 0.0) - 0.45 * view.right + 0.55 * cross(view.right, view.up));
    let sky = mix(vec3f(0.07, 0.07, 0.09), vec3f(0.26, 0.29, 0.35), 0.5 + 0.5 * normal.y);
    let key = vec3f(0.9, 0.85, 0.76) * max(dot(normal, to_light), 0.0);
    let highlight = 0.22 * pow(max(dot(normal, normalize(to_light + to_eye)), 0.0), 48.0);
    let rim = vec3f(0.05, 0.07, 0.1) * pow(1.0 - clamp(dot(normal, to_eye), 0.0, 1.0), 3.0);
    return vec4f(colour * (sky + key) + highlight + rim, 1.0);
}

struct Backdrop {
    @builtin(position) clip: vec4f,
    @location(0) height: f32,
}

@vertex
fn backdrop_vertex(@builtin(vertex_index) index: u32) -> Backdrop {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u));
    return Backdrop(vec4f(2.0 * corner - 1.0, 0.0, 1.0), corner.y);
}

@fragment
fn backdrop_fragment(in: Backdrop) -> @location(0) vec4f {
    return vec4f(mix(vec3f(0.006, 0.008, 0.014), vec3f(0.022, 0.03, 0.052), in.height), 1.0);
}
