// Coulomb's law.

// The part of a vector that lies in a contact's plane.
fn tangential(vector: vec3f, normal: vec3f) -> vec3f {
    return vector - normal * dot(vector, normal);
}

// The friction that would stop all sliding, or as much of it as a limit allows.
fn coulomb(sticking: vec3f, limit: f32) -> vec3f {
    return sticking * select(1.0, limit / length(sticking), length(sticking) > limit);
}
