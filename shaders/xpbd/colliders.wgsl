// Particles against solids. The twin of src/solver/xpbd/cpu/colliders.rs.

// The way out of a solid from a place, and in w how far outside that is.
fn surface(solid: Solid, place: vec3f) -> vec4f {
    let axes = mat3x3f(solid.x_axis, solid.y_axis, solid.z_axis);
    let found = own_surface(solid, place * axes);
    return vec4f(axes * found.xyz, found.w);
}

fn collide(particle: u32) {
    steps[particle] = collided(particle, steps[particle], true);
}

fn clear(particle: u32) {
    steps[particle] = collided(particle, steps[particle], false);
}

fn collided(particle: u32, free: vec3f, has_friction: bool) -> vec3f {
    let own = particles[particle];
    var step = free;
    // Solids get several turns in a substep only where there are primitives.
    var collider_impulse = ColliderImpulse();
    if PRIMITIVE_COUNT > 0u {
        collider_impulse = scratch.collider_impulses[particle];
    }
    for (var index = tables.zero[0]; index < SOLID_COUNT && inverse_mass(particle) > 0.0; index++) {
        let solid = tables.solids[index];
        let kinematic = kinematic_of(solid.kinematic);
        let place = rounded(rounded(position(particle) - solid.anchor) - kinematic.value)
            + rounded(own.remainder - solid.anchor_remainder - kinematic.remainder);
        let motion = step - own.remainder - kinematic.change;
        var near = surface(solid, place);
        let inside = max(own.radius - near.w, 0.0);
        let radius = own.radius - max(inside - params.h * min(inside / EASING, EASING_SPEED), 0.0);
        var left = motion;
        for (var advance = tables.zero[0]; advance < ADVANCES; advance++) {
            if near.w <= radius || radius - near.w <= dot(near.xyz, left) {
                break;
            }
            left *= 1.0 + (near.w - radius) / dot(near.xyz, left);
            near = surface(solid, place + (motion - left));
        }
        let depth = max(radius - near.w - dot(near.xyz, left), 0.0);
        var impulse = Impulse();
        if collider_impulse.solid == index {
            impulse = collider_impulse.impulse;
        }
        if !has_friction {
            step += near.xyz * depth;
        } else if impulse.push + depth > 0.0 {
            let after = accumulated(impulse, near.xyz, depth, motion, friction_limit(impulse, solid.friction, depth));
            step += after.change;
            if PRIMITIVE_COUNT > 0u && (collider_impulse.impulse.push == 0.0 || collider_impulse.solid == index) {
                collider_impulse = ColliderImpulse(after.impulse, index);
                scratch.collider_impulses[particle] = collider_impulse;
            }
        }
    }
    return step;
}
