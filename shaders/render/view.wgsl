// The camera and the scene's buffers, which all drawing shares. Positions are relative to the solver's origin.

struct View {
    clip_from_scene: mat4x4f,
    light_from_scene: mat4x4f,
    eye: vec3f,
    // The height of a pixel at a distance of one metre.
    pixel: f32,
    right: vec3f,
    // The width of one texel of the shadows, in m; zero if there are none.
    texel: f32,
    up: vec3f,
    // The reading that gets the last colour; zero if parts have their own.
    top: f32,
    to_light: vec3f,
    // One for a camera, toward which thin things are lifted off what they lie on; zero for the light.
    lift: f32,
    // The point of the ground beneath the scene, and how far the scene reaches from there.
    ground: vec3f,
    reach: f32,
    // The one colour of an overlay, if its fourth number is not zero.
    tint: vec4f,
    // The newest point of each trail, and how many there are.
    newest: u32,
    recorded: u32,
    // The distance between the ground's lines, in m.
    grid: f32,
    // The least radius of a ball, in pixels.
    finest: f32,
}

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
