// Carts on their tracks. The twin of src/solver/xpbd/cpu/track.rs.

#import layout::MOST_CORNERS
#import tables::{carts_at, pieces_at, set_carts_piece, zero}
#import common::arithmetic::rounded
#import common::bindings::params
#import physics::tracks::{centrifugal, goes_on, leg_of, way_to_corner, track_reaction}
#import xpbd::particles::{inverse_mass, motion_of, particles, position, positions, remainder, steps}

fn guide(cart: u32) {
    let particle = carts_at(cart).particle;
    let free = rounded(motion_of(particle));
    let motion = free + centrifugal(free, pieces_at(carts_at(cart).piece));
    let reaction = track_reaction(motion, pieces_at(carts_at(cart).piece));
    steps[particle] = remainder(particle) + select(rounded(motion - reaction.xyz), vec3f(), reaction.w != 0.0);
}

fn roll(cart: u32) {
    let particle = carts_at(cart).particle;
    var speed = length(particles[particle].velocity);
    let forward = dot(particles[particle].velocity, pieces_at(carts_at(cart).piece).tangent) > 0.0;
    for (var corners = zero(); corners < MOST_CORNERS; corners++) {
        let leg = leg_of(carts_at(cart).piece, forward);
        let beyond = -dot(way_to_corner(leg, position(particle), remainder(particle)), leg.heading);
        if beyond <= 0.0 {
            return;
        }
        let onward = leg_of(leg.next, forward);
        let passes = goes_on(leg, onward, speed, params.gravity);
        let heading = select(vec3f(), onward.heading, passes);
        positions[particle] = vec4f(leg.corner, inverse_mass(particle));
        particles[particle].remainder = leg.corner_remainder + beyond * heading;
        speed *= leg.kept;
        particles[particle].velocity = speed * heading;
        set_carts_piece(cart, select(carts_at(cart).piece, leg.next, passes));
    }
}
