// Particles against solids. The twin of src/cpu/xpbd/touch.rs.

// The way out of a solid from a place, and in w how far outside that is.
fn surface(solid: Solid, place: vec3f) -> vec4f {
    let axes = mat3x3f(solid.x_axis, solid.y_axis, solid.z_axis);
    let found = own_surface(solid, place * axes);
    return vec4f(axes * found.xyz, found.w);
}

fn touch(bead: u32) {
    steps[bead] = touched(bead, steps[bead], true);
}

fn clear(bead: u32) {
    steps[bead] = touched(bead, steps[bead], false);
}

fn touched(bead: u32, free: vec3f, has_friction: bool) -> vec3f {
    let own = beads[bead];
    var step = free;
    // Solids get several turns in a substep only where there are facets.
    var footing = Footing();
    if FACET_COUNT > 0u {
        footing = scratch.footings[bead];
    }
    for (var index = tables.zero[0]; index < SOLID_COUNT && inverse_mass(bead) > 0.0; index++) {
        let solid = tables.solids[index];
        let cue = cue_of(solid.cue);
        let place = rounded(rounded(position(bead) - solid.anchor) - cue.value)
            + rounded(own.remainder - solid.anchor_remainder - cue.remainder);
        let motion = step - own.remainder - cue.change;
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
        var grip = Grip();
        if footing.solid == index {
            grip = footing.grip;
        }
        if !has_friction {
            step += near.xyz * depth;
        } else if grip.push + depth > 0.0 {
            let after = tightened(grip, near.xyz, depth, motion, grip_limit(grip, solid.friction, depth));
            step += after.change;
            if FACET_COUNT > 0u && (footing.grip.push == 0.0 || footing.solid == index) {
                footing = Footing(after.grip, index);
                scratch.footings[bead] = footing;
            }
        }
    }
    return step;
}
