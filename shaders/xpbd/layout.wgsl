// The twins of src/solver/xpbd/packed/layout.rs, which explains the fields.

struct Particle {
    remainder: vec3f,
    radius: f32,
    velocity: vec3f,
    kinematic: u32,
}

struct Stretch {
    first: u32,
    second: u32,
    rest_length: f32,
    kind: u32,
    stiffness: f32,
    damping: f32,
    softness: f32,
    strength: f32,
    number: u32,
    gauge_length: f32,
    most_strain: f32,
}

struct BendingElement {
    particles: vec4u,
    weights: vec3f,
    curl: f32,
    bending: f32,
    shear: f32,
    skew: f32,
    lag: f32,
}

struct Face {
    particles: vec3u,
    measure: f32,
}

struct Grid {
    rest: vec3f,
    soft: u32,
    counts: vec2u,
    first: u32,
    first_row: u32,
    gauge_lengths: vec2f,
    is_rigid: u32,
}

struct Coefficients {
    bending: vec3f,
    shear: f32,
    lag: vec3f,
    inverse_mass: f32,
    pull: vec2f,
    damping: vec2f,
}

struct Tether {
    pin: u32,
    reach: f32,
}

struct Cart {
    particle: u32,
    piece: u32,
}

struct Air {
    velocity: vec3f,
    drag: f32,
    lift: f32,
    surface: f32,
}

struct Gust {
    amplitude: vec3f,
    kinematic: u32,
    wave: vec3f,
    phase: f32,
}

struct Primitive {
    particles: vec3u,
    surface: u32,
}

struct Surface {
    radius: f32,
    friction: f32,
    component: u32,
}

struct BvhNode {
    first: u32,
    count: u32,
    last: u32,
    after: u32,
}

struct Bounds {
    low: vec3f,
    high: vec3f,
}

struct SweptPath {
    anchor: vec3f,
    rate: vec3f,
}

struct Pair {
    particles: vec4u,
    axis: vec3f,
    thickness: f32,
    primitives: vec2u,
    recovery: f32,
    friction: f32,
}

struct Contact {
    particles: vec4u,
    weights: vec4f,
    normal: vec3f,
    depth: f32,
    still: vec3f,
    friction: f32,
    inherited: f32,
}

struct Impulse {
    friction: vec3f,
    push: f32,
}

struct CachedImpulse {
    impulse: Impulse,
    primitives: vec2u,
    inverse_effective_mass: f32,
    next: u32,
}

struct ColliderImpulse {
    impulse: Impulse,
    solid: u32,
}

struct Slot {
    pairs: array<Pair, 4>,
    contact: Contact,
    cached_impulses: array<CachedImpulse, 2>,
    heads: array<atomic<u32>, 2>,
}
