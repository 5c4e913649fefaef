// What follows keyframes or the clock. The host works these out for each substep.

#import layout::{HAS_KINEMATICS, KinematicTarget, NONE, Solid}
#import tables::{kinematics_at, kinematics_in_a_substep}
#import common::arithmetic::rounded
#import common::bindings::substep

fn kinematic_of(index: u32) -> KinematicTarget {
    if !HAS_KINEMATICS || index == NONE {
        return KinematicTarget();
    }
    return kinematics_at(substep() * kinematics_in_a_substep() + index);
}

// The way from a solid's anchor to `place + rest`.
fn from_solid(solid: Solid, path: KinematicTarget, place: vec3f, rest: vec3f) -> vec3f {
    return rounded(rounded(place - solid.anchor) - path.value) + rounded((rest - solid.anchor_remainder) - path.remainder);
}
