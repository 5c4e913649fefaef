// Particles against solids. The twin of src/solver/xpbd/cpu/colliders.rs.

#import layout::{ADVANCES, EASING, EASING_SPEED}
#import tables::{materials_at, solids_at, solids_count, zero}
#import collision::shapes::surface
#import collision::tree::next_collider
#import common::bindings::params
#import physics::friction::{coulomb, tangential}
#import physics::kinematics::{from_solid, kinematic_of}
#import xpbd::particles::State

fn collided(own: State, free: vec3f, has_friction: bool) -> vec3f {
    let material = materials_at(own.material);
    var step = free;
    for (var index = 0u; own.inverse_mass > 0.0; index++) {
        // One solid may push a particle toward another.
        index = next_collider(index, own.position, material.radius + 3.0 * length(free));
        if index >= solids_count() {
            break;
        }
        let solid = solids_at(index);
        let kinematic = kinematic_of(solid.kinematic);
        let place = from_solid(solid, kinematic, own.position, own.remainder);
        let motion = step - own.remainder - kinematic.change;
        var near = surface(solid, place);
        let inside = max(material.radius - near.w, 0.0);
        let radius = material.radius - max(inside - params.h * min(inside / EASING, EASING_SPEED), 0.0);
        var left = motion;
        for (var advance = zero(); advance < ADVANCES; advance++) {
            if near.w <= radius || radius - near.w <= dot(near.xyz, left) {
                break;
            }
            left *= 1.0 + (near.w - radius) / dot(near.xyz, left);
            near = surface(solid, place + (motion - left));
        }
        let depth = radius - near.w - dot(near.xyz, left);
        if depth > 0.0 {
            let friction = select(0.5 * (material.friction + solid.friction), solid.friction, material.friction < 0.0);
            step += near.xyz * depth - coulomb(tangential(motion, near.xyz), select(0.0, friction * depth, has_friction));
        }
    }
    return step;
}
