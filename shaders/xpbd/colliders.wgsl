// Particles against solids. The twin of src/solver/xpbd/cpu/colliders.rs.

#import layout::{ADVANCES, ColliderImpulse, EASING, EASING_SPEED, Impulse}
#import tables::{collider_impulses_at, primitives_count, set_collider_impulses, solids_at, solids_count, zero}
#import collision::shapes::surface
#import collision::tree::next_collider
#import common::bindings::params
#import physics::kinematics::{from_solid, kinematic_of}
#import xpbd::impulse::{accumulated, friction_limit}
#import xpbd::particles::{inverse_mass, particles, position, steps}

fn collide(particle: u32) {
    steps[particle] = collided(particle, steps[particle], true);
}

fn depenetrate(particle: u32) {
    steps[particle] = collided(particle, steps[particle], false);
}

fn collided(particle: u32, free: vec3f, has_friction: bool) -> vec3f {
    let own = particles[particle];
    var step = free;
    // Solids get several turns in a substep only where there are primitives.
    var collider_impulse = ColliderImpulse();
    if primitives_count() > 0u {
        collider_impulse = collider_impulses_at(particle);
    }
    let own_reach = own.radius + 2.0 * params.h * length(own.velocity) + collider_impulse.impulse.push;
    for (var index = 0u; inverse_mass(particle) > 0.0; index++) {
        index = next_collider(index, position(particle), own_reach + length(step));
        if index >= solids_count() {
            break;
        }
        let solid = solids_at(index);
        let kinematic = kinematic_of(solid.kinematic);
        let place = from_solid(solid, kinematic, position(particle), own.remainder);
        let motion = step - own.remainder - kinematic.change;
        var near = surface(solid, place);
        let inside = max(own.radius - near.w, 0.0);
        let radius = own.radius - max(inside - params.h * min(inside / EASING, EASING_SPEED), 0.0);
        var left = motion;
        for (var advance = zero(); advance < ADVANCES; advance++) {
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
            if primitives_count() > 0u && (collider_impulse.impulse.push == 0.0 || collider_impulse.solid == index) {
                collider_impulse = ColliderImpulse(after.impulse, index);
                set_collider_impulses(particle, collider_impulse);
            }
        }
    }
    return step;
}
