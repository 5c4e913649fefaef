// Particles against solids. The twin of src/cpu/xpbd/touch.rs.

// The way out of a solid from a place, and in w how far outside that is.
fn surface(solid: Solid, place: vec3f) -> vec4f {
    if solid.is_plane != 0u {
        return vec4f(solid.y_axis, dot(place, solid.y_axis));
    }
    let axes = mat3x3f(solid.x_axis, solid.y_axis, solid.z_axis);
    let own = place * axes;
    let outside = own - clamp(own, -solid.half_size, solid.half_size);
    if dot(outside, outside) > SHORTEST_SQUARED {
        return vec4f(axes * outside / length(outside), length(outside) - solid.radius);
    }
    let beyond = abs(own) - solid.half_size;
    let most = max(beyond.x, max(beyond.y, beyond.z));
    let y_or_z = select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 0.0), beyond.y == most);
    let face = select(y_or_z, vec3f(1.0, 0.0, 0.0), beyond.x == most);
    return vec4f(axes * select(face, -face, dot(own, face) < 0.0), most - solid.radius);
}

fn touch(bead: u32) {
    steps[bead] = touched(bead, steps[bead]);
}

fn touched(bead: u32, free: vec3f) -> vec3f {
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
        let place = rounded(rounded(position(bead) - solid.center) - cue.value)
            + rounded(own.remainder - solid.center_remainder - cue.remainder);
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
        if grip.push + depth > 0.0 {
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
