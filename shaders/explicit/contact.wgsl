// Perfectly inelastic contact with spheres. The twin of src/solver/explicit/cpu/contact.rs.

fn contact() {
    strike();
    me.displacement += work.step;
    work.step = vec3f();
}

fn strike() {
    let step = work.step;
    let reach = abs(step.x) + abs(step.y) + abs(step.z);
    var share = MISSED;
    var index = 0u;
    while index < NODE_COUNT {
        let node = tables.colliders[index];
        let place = from_anchor(node.sphere);
        let offset = place + node.sphere.pole;
        let within = (rest.radius + node.sphere.radius) * (1.0 + SKIN) + reach;
        let near = dot(offset, offset) <= within * within && moving();
        index = select(node.after, index + 1u, near);
        if near && node.after == index {
            share = min(share, sweep(node, place, step, full_velocity()));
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
fn sweep(node: Node, place: vec3f, step: vec3f, velocity: vec3f) -> f32 {
    let offset = place + node.sphere.pole;
    let radius = rest.radius + node.sphere.radius;
    let approach = dot(offset, step);
    let outside = power(node.sphere, place);
    let touching = outside <= 2.0 * SKIN * radius * min(radius, dot(abs(place), vec3f(1.0)) + node.extent);
    let pressed_in = approach < 0.0 || dot(offset, velocity) < 0.0;

    // Working back from the closest approach keeps its digits when the step is far longer than the radius.
    let squared = max(dot(step, step), SHORTEST_SQUARED);
    let closest = offset - step * (approach / squared);
    let of_small = squared * (radius * radius - dot(closest, closest));
    let discriminant = select(approach * approach - squared * outside, of_small, squared > radius * radius);
    let crosses = approach < 0.0 && discriminant >= 0.0;
    let share = outside / (sqrt(max(discriminant, 0.0)) - approach);
    return select(select(MISSED, share, crosses), select(MISSED, 0.0, pressed_in), touching);
}

fn hold() {
    let free = work.stopped == 0u;
    me.velocity = select(vec3f(), me.velocity, free);
    me.kick = select(vec3f(), me.kick, free);
}
