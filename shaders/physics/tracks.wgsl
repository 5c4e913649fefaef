// A cart on a polyline.

#import layout::{NONE, Piece}
#import tables::pieces_at
#import common::arithmetic::rounded
#import common::bindings::params
#import physics::friction::tangential

// What a track takes from a motion. In w, 1 if the cart sticks, in which case it takes all.
fn track_reaction(motion: vec3f, under: Piece) -> vec4f {
    let along = dot(motion, under.tangent);
    // An f32 tangent is not quite of unit length. Projecting only once would scale the speed in every substep.
    let square = tangential(rounded(tangential(motion, under.tangent)), under.tangent);
    let limit = under.friction * length(square);
    return vec4f(square + under.tangent * (sign(along) * limit), f32(abs(along) <= limit));
}

// What that leaves.
fn guided(motion: vec3f, tangent: vec3f, friction: f32) -> vec3f {
    let along = dot(motion, tangent);
    let limit = friction * length(motion - tangent * along);
    return tangent * (along - clamp(along, -limit, limit));
}

// The acceleration with which a turning cart presses on a rough track.
fn centrifugal(velocity: vec3f, under: Piece) -> vec3f {
    return under.curvature * -(dot(velocity, under.tangent) * dot(velocity, under.tangent));
}

// A piece of track, for a cart that goes one way along it.
struct Leg {
    heading: vec3f,
    // The corner that it leads to, what that leaves out, and the piece after it or `NONE`.
    corner: vec3f,
    corner_remainder: vec3f,
    next: u32,
    // The share of a speed that gets there.
    kept: f32,
}

fn leg_of(number: u32, forward: bool) -> Leg {
    let under = pieces_at(select(number, 0u, number == NONE));
    if forward {
        return Leg(under.tangent, under.end, under.end_remainder, under.next, under.kept_forward);
    }
    return Leg(-under.tangent, under.start, under.start_remainder, under.previous, under.kept_backward);
}

// The way to its corner from `place + rest`.
fn way_to_corner(leg: Leg, place: vec3f, rest: vec3f) -> vec3f {
    return rounded(leg.corner - place) + rounded(leg.corner_remainder - rest);
}

// A cart stops at an end, and at the bottom of a valley that it is too slow to leave for even one substep.
fn goes_on(leg: Leg, onward: Leg, speed: f32, pull: vec3f) -> bool {
    let before = dot(pull, leg.heading);
    let after = dot(pull, onward.heading);
    return leg.next != NONE && !(before >= 0.0 && after < 0.0 && speed <= params.h * (before - after));
}
