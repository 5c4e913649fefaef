// Particles that slide along ropes. The twin of src/solver/implicit/cpu/riders.rs.

#import layout::{NONE, NO_STOP, PASSING, Wrap}
#import tables::{components_at, guides_at, hooks_at, set_hooks, set_hooks_key, set_hooks_passing, wraps_at}
#import common::arithmetic::unit_or
#import implicit::bent::rider_of
#import implicit::nodes::{apart, constants, ends_of, iterates, slot_of, states, step_of}

// If a rider can go on past one end of a node's segment: the next segment's node, and its far particle. Else `NONE`.
fn onward(node: u32, end: u32) -> vec2u {
    let beyond = guides_at(node).beyond[end];
    let next = constants[node].first + beyond;
    if beyond == NONE || states[next].parted != 0u || rider_of(next, hooks_at(next).key) != NONE {
        return vec2u(NONE);
    }
    return vec2u(next, ends_of(next).x + ends_of(next).y - ends_of(node)[end]);
}

// A leg's line, and in w its ε.
fn line_of(node: u32, rider: u32, end: u32) -> vec4f {
    let own = ends_of(node)[end];
    let rest_length = iterates[slot_of(node)].rest_length;
    let reach = min(PASSING * rest_length + 2.0 * distance(step_of(own), step_of(rider)), 0.45 * rest_length);
    let far = onward(node, end).y;
    let line = apart(select(rider, ends_of(node)[1u - end], far == NONE), select(far, own, far == NONE));
    return vec4f(unit_or(line, vec3f(1.0, 0.0, 0.0)), select(0.0, reach, length(apart(rider, own)) < reach));
}

fn ride(node: u32, key: u32) -> Wrap {
    let rider = rider_of(node, key);
    let lines = mat2x4f(line_of(node, rider, 0u), line_of(node, rider, 1u));
    var wrap = Wrap();
    wrap.key = key;
    wrap.pivot = apart(ends_of(node).x, rider);
    wrap.line_a = lines[0].xyz;
    wrap.reach_a = lines[0].w;
    wrap.line_b = lines[1].xyz;
    wrap.reach_b = lines[1].w;
    wrap.stops = select(vec2f(NO_STOP), vec2f(), vec2u(onward(node, 0u).x, onward(node, 1u).x) == vec2u(NONE));
    return wrap;
}

// The node of the segment that a rider is on, or `NONE`.
fn seat_of(rider: u32) -> u32 {
    let component = components_at(constants[rider].component);
    for (var node = component.first_node; node < component.first_node + component.node_count; node++) {
        if rider_of(node, wraps_at(node).key) == rider {
            return node;
        }
    }
    return NONE;
}

// A particle's motion, once it has gone from the first of two lines to the second.
fn turned(lines: mat2x3f, own: vec3f, riders: vec3f, others: vec3f) -> vec3f {
    let straight = own - lines[0] * dot(lines[0], own - riders);
    return straight - lines[1] * dot(lines[1], straight - others);
}

// Moves each rider that has passed a particle on to the next segment. Two may want the same one, so one invocation
// takes all of a component.
fn pass_on(first: u32) {
    for (var node = first; node < first + components_at(constants[first].component).node_count; node++) {
        var hook = hooks_at(node);
        if hook.key == NONE || hook.passing == 0.0 {
            continue;
        }
        set_hooks_passing(node, 0.0);
        let end = u32(hook.passing > 0.0);
        let next = onward(node, end);
        if next.x == NONE {
            continue;
        }
        let rider = rider_of(node, hook.key);
        let own = ends_of(node)[end];
        let before = unit_or(apart(rider, next.y), vec3f());
        let other = ends_of(node)[1u - end];
        let lines = mat2x3f(before, unit_or(apart(rider, other), vec3f()));
        let shift = apart(own, other) - lines[1] * (length(apart(own, other)) + hook.surplus);
        hook.surplus = length(apart(own, next.y)) - length(apart(own, next.y) - shift);
        states[own].remainder += shift;
        states[own].velocity = turned(lines, states[own].velocity, states[rider].velocity, states[other].velocity);
        states[own].last_step = turned(lines, states[own].last_step, states[rider].last_step, states[other].last_step);
        states[own].kick = turned(lines, states[own].kick, states[rider].kick, states[other].kick);
        hook.friction *= select(1.0, -1.0, ends_of(next.x)[end] == own);
        hook.passing = 0.0;
        hook.node = next.x;
        set_hooks_key(node, NONE);
        set_hooks(next.x, hook);
    }
}
