// Perfectly inelastic contact with spheres. The twin of src/solver/explicit/cpu/contact.rs.

#import layout::{MISSED, SHORTEST_SQUARED, SKIN, Sphere}
#import tables::{spheres_at, spheres_count}
#import collision::tree::next_collider
#import common::arithmetic::{rounded, squared}
#import explicit::particle::{full_velocity, me, moving, position, rest, work}

fn contact() {
    strike();
    me.displacement += work.step;
    work.step = vec3f();
}

fn strike() {
    let step = work.step;
    let reach = abs(step.x) + abs(step.y) + abs(step.z);
    var share = MISSED;
    let within = rest.radius * (1.0 + SKIN) + reach;
    let here = position + me.displacement;
    for (var index = next_collider(0u, here, within); index < spheres_count(); index = next_collider(index + 1u, here, within)) {
        let sphere = spheres_at(index);
        let place = from_anchor(sphere);
        let near = within + sphere.radius * (1.0 + SKIN);
        if squared(place + sphere.pole) <= near * near && moving() {
            share = min(share, sweep(sphere, place, step, full_velocity()));
        }
    }
    work.stopped |= u32(share <= 1.0);
    work.step = step * min(share, 1.0);
    hold();
}

fn from_anchor(sphere: Sphere) -> vec3f {
    return rounded(rounded(position - sphere.anchor) + (me.displacement - sphere.anchor_remainder));
}

// The square of a place's distance from the centre, less that of the joint radius. However vast the sphere is, no
// digits cancel.
fn power(sphere: Sphere, place: vec3f) -> f32 {
    let radii = rounded(vec3f(rest.radius + sphere.inset, rest.radius + (2.0 * sphere.radius - sphere.inset), 0.0));
    return dot(place, rounded(place + 2.0 * sphere.pole)) - radii.x * radii.y;
}

// The share of the step after which a particle strikes a sphere; more than 1 if it does not.
fn sweep(sphere: Sphere, place: vec3f, step: vec3f, velocity: vec3f) -> f32 {
    let offset = place + sphere.pole;
    let radius = rest.radius + sphere.radius;
    let approach = dot(offset, step);
    let outside = power(sphere, place);
    let touching = outside <= 2.0 * SKIN * radius * min(radius, dot(abs(place), vec3f(1.0)) + sphere.extent);
    let pressed_in = approach < 0.0 || dot(offset, velocity) < 0.0;

    // Working back from the closest approach keeps its digits when the step is far longer than the radius.
    let step_squared = max(dot(step, step), SHORTEST_SQUARED);
    let closest = offset - step * (approach / step_squared);
    let of_small = step_squared * (radius * radius - dot(closest, closest));
    let discriminant = select(approach * approach - step_squared * outside, of_small, step_squared > radius * radius);
    let crosses = approach < 0.0 && discriminant >= 0.0;
    let share = outside / (sqrt(max(discriminant, 0.0)) - approach);
    return select(select(MISSED, share, crosses), select(MISSED, 0.0, pressed_in), touching);
}

fn hold() {
    let free = work.stopped == 0u;
    me.velocity = select(vec3f(), me.velocity, free);
    me.kick = select(vec3f(), me.kick, free);
}
