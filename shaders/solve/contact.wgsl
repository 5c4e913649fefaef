// Perfectly inelastic contact with spheres. The twin of src/cpu/contact.rs.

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
        let offset = rounded(position - node.center) + (me.displacement - node.center_remainder);
        let radius = rest.radius + node.radius;
        let within = radius * WITH_SKIN + reach;
        let near = dot(offset, offset) <= within * within && moving();
        index = select(node.after, index + 1u, near);
        if near && node.after == index {
            share = min(share, sweep(offset, radius, step, full_velocity()));
        }
    }
    work.stopped |= u32(share <= 1.0);
    work.step = step * min(share, 1.0);
    hold();
}

// The share of the step after which a particle strikes a sphere; more than 1 if it does not.
fn sweep(offset: vec3f, radius: f32, step: vec3f, velocity: vec3f) -> f32 {
    let approach = dot(offset, step);
    let skin = radius * WITH_SKIN;
    let touching = dot(offset, offset) <= skin * skin;
    let pressed_in = approach < 0.0 || dot(offset, velocity) < 0.0;

    // Working back from the closest approach keeps its digits when the step is far longer than the radius.
    let inverse_squared = 1.0 / max(dot(step, step), SHORTEST_SQUARED);
    let closest_share = -approach * inverse_squared;
    let closest = offset + step * closest_share;
    let half_chord_squared = radius * radius - dot(closest, closest);
    let crosses = approach < 0.0 && half_chord_squared >= 0.0;
    let share = max(closest_share - sqrt(max(half_chord_squared, 0.0) * inverse_squared), 0.0);
    return select(select(MISSED, share, crosses), select(MISSED, 0.0, pressed_in), touching);
}

fn hold() {
    let free = work.stopped == 0u;
    me.velocity = select(vec3f(), me.velocity, free);
    me.kick = select(vec3f(), me.kick, free);
}
