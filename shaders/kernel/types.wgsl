// What a user's kernel is given. It is put after their text, so that their lines keep their numbers.

struct Spring {
    span: vec3f,
    relative_velocity: vec3f,
    rest_length: f32,
    stiffness: f32,
    damping: f32,
}

struct Evaluation {
    index: u32,
    h: f32,
    start_velocity: vec3f,
    velocity: vec3f,
    acceleration: vec3f,
}

struct Change {
    position: vec3f,
    velocity: vec3f,
}
