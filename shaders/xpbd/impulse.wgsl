// Coulomb's law over all the corrections of one contact in a substep. The twin of src/solver/xpbd/cpu/impulse.rs.

#import layout::Impulse
#import physics::friction::{coulomb, tangential}

struct Accumulated {
    impulse: Impulse,
    // In the relative motion.
    change: vec3f,
}

fn friction_limit(impulse: Impulse, coefficient: f32, depth: f32) -> f32 {
    return coefficient * (impulse.push + depth);
}

fn accumulated(impulse: Impulse, normal: vec3f, depth: f32, motion: vec3f, limit: f32) -> Accumulated {
    let before = tangential(impulse.friction, normal);
    let friction = coulomb(before - tangential(motion, normal), limit);
    return Accumulated(Impulse(friction, impulse.push + depth), normal * depth + (friction - before));
}
