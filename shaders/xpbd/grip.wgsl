// Coulomb's law over all the corrections of one contact in a substep. The twin of src/cpu/xpbd/grip.rs.

struct Tightened {
    grip: Grip,
    // In the relative motion.
    change: vec3f,
}

fn grip_limit(grip: Grip, coefficient: f32, depth: f32) -> f32 {
    return coefficient * (grip.push + depth);
}

fn tightened(grip: Grip, normal: vec3f, depth: f32, motion: vec3f, limit: f32) -> Tightened {
    let before = tangential(grip.friction, normal);
    let wanted = before - tangential(motion, normal);
    let friction = wanted * select(1.0, limit / length(wanted), length(wanted) > limit);
    return Tightened(Grip(friction, grip.push + depth), normal * depth + (friction - before));
}

fn tangential(vector: vec3f, normal: vec3f) -> vec3f {
    return vector - normal * dot(vector, normal);
}
