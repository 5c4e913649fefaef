// A particle as the solve of its linkage sees it.

#import layout::Joint
#import tables::{pieces_at, pieces_count}
#import explicit::particle::{positions, rests}

fn new_joint(other: u32, displacement: vec3f, velocity: vec3f, step: vec3f, stopped: u32, piece: f32) -> Joint {
    let place = positions[other].xyz;
    var joint = Joint(place, rests[other].inverse_mass, displacement, stopped, velocity, 0.0, step, vec3f(), vec3f());
    if pieces_count() > 0u && piece >= 0.0 {
        joint.tangent = pieces_at(u32(piece)).tangent;
        joint.friction = pieces_at(u32(piece)).friction;
    }
    return joint;
}
