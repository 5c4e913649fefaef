// Carts on their tracks. The twin of src/solver/xpbd/cpu/track.rs.

fn guide(cart: u32) {
    let particle = scratch.carts[cart].particle;
    let under = tables.pieces[scratch.carts[cart].piece];
    let motion = rounded(motion_of(particle));
    let along = dot(motion, under.tangent);
    var square = rounded(motion - under.tangent * along);
    square -= under.tangent * dot(square, under.tangent);
    let impulse = under.friction * length(square);
    let left = rounded(motion - square - under.tangent * (sign(along) * impulse));
    steps[particle] = remainder(particle) + select(left, vec3f(), abs(along) <= impulse);
}

fn roll(cart: u32) {
    let particle = scratch.carts[cart].particle;
    let speed = length(particles[particle].velocity);
    let ahead = dot(particles[particle].velocity, tables.pieces[scratch.carts[cart].piece].tangent) > 0.0;
    let sign = select(-1.0, 1.0, ahead);
    for (var corners = tables.zero[0]; corners < MOST_CORNERS; corners++) {
        let under = tables.pieces[scratch.carts[cart].piece];
        let corner = select(under.start, under.end, ahead);
        let rest = select(under.start_remainder, under.end_remainder, ahead);
        let beyond = dot(rounded(position(particle) - corner) + rounded(remainder(particle) - rest), under.tangent * sign);
        if beyond <= 0.0 {
            return;
        }
        let next = select(under.previous, under.next, ahead);
        let heading = tables.pieces[select(next, 0u, next == NONE)].tangent * sign;
        let before = dot(params.gravity, under.tangent * sign);
        let after = dot(params.gravity, heading);
        let passable = next != NONE && !(before >= 0.0 && after < 0.0 && speed <= params.h * (before - after));
        let onward = select(vec3f(), heading, passable);
        positions[particle] = vec4f(corner, inverse_mass(particle));
        particles[particle].remainder = rest + beyond * onward;
        particles[particle].velocity = speed * onward;
        scratch.carts[cart].piece = select(scratch.carts[cart].piece, next, passable);
    }
}
