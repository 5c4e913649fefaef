// The structs of src/solver/implicit/packed/layout.rs, which describes their fields. A test holds the two together.

struct NodeConstants {
    a: u32,
    b: u32,
    first: u32,
    component: u32,
    row: u32,
    kinematic: u32,
    mass: f32,
    radius: f32,
    rest_length: f32,
    stiffness: f32,
    penalty: f32,
    material: u32,
}

struct Material {
    is_rope: u32,
    rigid: u32,
    pull_only: u32,
    winch: u32,
    damping: f32,
    radius: f32,
    friction: f32,
    density: f32,
    bending_stiffness: f32,
    bending_damping: f32,
    inverse_strength: f32,
}

struct NodeState {
    position: vec3f,
    piece: u32,
    remainder: vec3f,
    scheme: u32,
    velocity: vec3f,
    tension: f32,
    last_step: vec3f,
    parted: u32,
    kick: vec3f,
}

struct Iterate {
    step: vec3f,
    inertia: f32,
    aim: vec3f,
    rest_length: f32,
    span: vec3f,
    compliance: f32,
    lightest: f32,
    buckling: f32,
    length: f32,
    elongation: f32,
}

struct Bend {
    clamp: vec3f,
    first: u32,
    before: u32,
    middle: u32,
    after: u32,
    constraint_before: u32,
    constraint_after: u32,
}

struct BendTerm {
    turn: vec3f,
    stiffness: f32,
    weights: vec3f,
    undamped: f32,
    damping: vec3f,
}

struct Contact {
    normal: vec3f,
    share: f32,
    anchor: vec3f,
    lift: f32,
    force: vec3f,
    friction: f32,
    key: u32,
    roundness: f32,
    tilt: f32,
    clearance: f32,
    strikes: u32,
}

struct Pair {
    normal: vec3f,
    other: u32,
    anchor: vec3f,
    stiffness: f32,
    force: vec3f,
    friction: f32,
    s: f32,
    t: f32,
}

struct WarmStart {
    force: vec3f,
    key: u32,
}

struct PairForce {
    on_a: vec3f,
    stiffness_a: f32,
    on_b: vec3f,
    stiffness_b: f32,
    pair_count: u32,
    next: u32,
    bucket: u32,
}

struct Component {
    first_node: u32,
    node_count: u32,
    first_particle: u32,
    particle_count: u32,
    first_bend: u32,
    first_limited: u32,
    first_round: u32,
    round_count: u32,
    first_block: u32,
    matrices: u32,
    load: f32,
    acceleration: f32,
    settling: f32,
    rounding: f32,
}

struct Progress {
    iterations: u32,
    solved: u32,
}

struct Row {
    first_block: u32,
    block_count: u32,
    first_share: u32,
    share_count: u32,
}

struct Share {
    element: u32,
    first: u32,
    second: u32,
    third: u32,
}

struct Block {
    column: u32,
    first_term: u32,
    term_count: u32,
}

struct Term {
    pivot: u32,
    left: u32,
    right: u32,
}

struct Round {
    first_node: u32,
    end_node: u32,
    first_block: u32,
    end_block: u32,
}
