// The structs of src/solver/explicit/packed/layout.rs, which describes their fields. A test holds the two together.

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
    attachment: u32,
}

struct Attachment {
    first_spring: u32,
    spring_count: u32,
    linkage: u32,
    drive: u32,
}

struct SpringEnd {
    other: u32,
    rest_length: f32,
    stiffness: f32,
    damping: f32,
    pull_only: u32,
}

struct Linkage {
    first_joint: u32,
    joint_count: u32,
    first_rod: u32,
    rod_count: u32,
    band: u32,
}

struct Rod {
    a: u32,
    b: u32,
    length: f32,
}

struct Joint {
    position: vec3f,
    inverse_mass: f32,
    displacement: vec3f,
    stopped: u32,
    velocity: vec3f,
    friction: f32,
    step: vec3f,
    tangent: vec3f,
    change: vec3f,
}

struct RodTerm {
    direction: vec3f,
    length: f32,
    gradient: vec3f,
    excess: f32,
    error: f32,
}

struct Drive {
    acceleration: vec3f,
    frequency: f32,
    turns: f32,
}

struct Solid {
    anchor: vec3f,
    radius: f32,
    anchor_remainder: vec3f,
    friction: f32,
    pole: vec3f,
    kinematic: u32,
    low: vec3f,
    high: vec3f,
    x_axis: vec3f,
    is_plane: u32,
    y_axis: vec3f,
    z_axis: vec3f,
}

struct KinematicTarget {
    value: vec3f,
    remainder: vec3f,
    change: vec3f,
}

struct Attractor {
    position: vec3f,
    strength: f32,
    position_remainder: vec3f,
    softening: f32,
}

struct Piece {
    start: vec3f,
    previous: u32,
    start_remainder: vec3f,
    next: u32,
    end: vec3f,
    friction: f32,
    end_remainder: vec3f,
    tangent: vec3f,
}

struct Trial {
    displacement: vec3f,
    kick: vec3f,
    summed_kick: vec3f,
}

struct Node {
    sphere: Sphere,
    extent: f32,
    after: u32,
}

struct Sphere {
    anchor: vec3f,
    radius: f32,
    anchor_remainder: vec3f,
    inset: f32,
    pole: vec3f,
}

struct CourseCollider {
    sphere: Sphere,
    normal: vec3f,
    kept: f32,
}

struct Limit {
    a: u32,
    b: u32,
    longest: f32,
}

struct Spot {
    cell: vec3u,
    next: u32,
    moved: vec3f,
}

struct Work {
    acceleration: vec3f,
    stopped: u32,
    step: vec3f,
}

struct Tile {
    first: u32,
    count: u32,
    first_linkage: u32,
    linkage_count: u32,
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
