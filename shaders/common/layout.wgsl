// The structs of src/model/layout.rs, which describes their fields. A test holds the two together.

struct Motion {
    displacement: vec3f,
    velocity: vec3f,
    kick: vec3f,
}

struct Rest {
    inverse_mass: f32,
    radius: f32,
    rest_length: f32,
    stiffness: f32,
    damping: f32,
}

struct Node {
    center: vec3f,
    radius: f32,
    center_remainder: vec3f,
    after: u32,
}

struct Work {
    acceleration: vec3f,
    stopped: u32,
    step: vec3f,
}

struct Tile {
    first: u32,
    count: u32,
}

struct Page {
    first_tile: u32,
    first_particle: u32,
}

struct Params {
    gravity: vec3f,
    drag: f32,
    h: f32,
    substeps: u32,
    frame: u32,
    speed_limit: f32,
    zero: u32,
}

struct Status {
    frame: atomic<u32>,
    particle: atomic<u32>,
}
