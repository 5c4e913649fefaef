// Takes the step, and leaves the history for the next. One workgroup takes one component. The twin of
// src/solver/implicit/cpu/finish.rs.

#import layout::{
    SECOND_ORDER, CALM, Component, EULER, EULER_AGAIN, JOLT, NONE, OVERSTRETCHED, ROPES_COLLIDE, SLOTS, SPEED, STRETCHED,
    WORKGROUP,
}
#import tables::{components_at, contacts_at, materials_at, pair_forces_at, zero}
#import common::arithmetic::{rounded, squared}
#import common::bindings::{params, record_peak}
#import implicit::nodes::{
    constants, ends_of, iterates, particle_in, parting, positions, predictor_of, report_node, slot_of, states, step_of,
}
#import implicit::pairs::leave_grid
#import physics::breaking::parting_word

// What each invocation found among its nodes.
struct Findings {
    roughness: f32,
    // The furthest that a constraint is over its rating, and its node.
    overload: f32,
    weakest: u32,
    struck: u32,
}

var<workgroup> findings: array<Findings, WORKGROUP>;

fn finish(index: u32, lane: u32) {
    let component = components_at(index);
    let end = component.first_node + component.node_count;
    var found = Findings(0.0, 1.0, NONE, 0u);
    for (var node = component.first_node + lane; node < end; node += WORKGROUP) {
        found = together(found, inspect(component, node));
    }
    findings[lane] = found;
    for (var half = WORKGROUP / 2u + zero(); half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half {
            findings[lane] = together(findings[lane], findings[lane + half]);
        }
    }
    workgroupBarrier();
    storageBarrier();
    found = findings[0];
    let jolted = found.roughness > 0.0 || found.weakest != NONE || found.struck != 0u;
    if lane == 0u && found.weakest != NONE {
        states[found.weakest].parted = parting_word();
        states[found.weakest].tension = 0.0;
    }
    for (var node = lane; node < component.particle_count; node += WORKGROUP) {
        take_step(component, node, jolted);
    }
}

fn together(a: Findings, b: Findings) -> Findings {
    let weaker = b.overload > a.overload || (b.overload == a.overload && b.weakest < a.weakest && b.overload > 1.0);
    let weakest = select(a.weakest, b.weakest, weaker);
    return Findings(a.roughness + b.roughness, max(a.overload, b.overload), weakest, a.struck | b.struck);
}

fn kick_of(node: u32) -> vec3f {
    let predictor = predictor_of(node);
    let carried = select(vec3f(), states[node].kick * (1.0 / 3.0), states[node].scheme == SECOND_ORDER);
    let kick = rounded(step_of(node) - rounded(predictor.coast)) / (predictor.gamma * params.h) + carried;
    return select(vec3f(), kick, constants[node].mass > 0.0);
}

fn inspect(component: Component, node: u32) -> Findings {
    let own_constants = constants[node];
    let before = states[node].kick;
    let steady = component.acceleration * params.h;
    let allowed = select(CALM, JOLT, states[node].scheme < EULER) * squared(before) + JOLT * steady * steady;
    let roughness = own_constants.mass * (squared(kick_of(node) - before) - allowed);
    var struck = false;
    for (var slot = node * SLOTS; slot < (node + 1u) * SLOTS; slot++) {
        let strikes = contacts_at(slot).key != NONE && contacts_at(slot).strikes != 0u;
        struck = struck || (strikes && any(contacts_at(slot).force != vec3f()));
    }
    if ROPES_COLLIDE {
        struck = struck || pair_forces_at(node).stiffness_a + pair_forces_at(node).stiffness_b > 0.0;
        leave_grid(node);
    }
    let rest_length = iterates[slot_of(node)].rest_length;
    let loaded = states[node].tension > OVERSTRETCHED * own_constants.stiffness * own_constants.rest_length;
    let span = iterates[slot_of(node)].span + parting(ends_of(node));
    if materials_at(own_constants.material).rigid != 0u && rest_length > 0.0 {
        let strain = max(length(span) - rest_length, 0.0) / rest_length;
        record_peak(0u, strain);
        if strain > select(1.0, OVERSTRETCHED, loaded) {
            report_node(own_constants.component, own_constants.a, STRETCHED);
        }
    }
    return Findings(roughness, states[node].tension * materials_at(own_constants.material).inverse_strength, node, u32(struck));
}

fn take_step(component: Component, own: u32, jolted: bool) {
    let node = component.first_node + own;
    let step = step_of(node);
    let kick = kick_of(node);
    let moved = rounded(states[node].remainder + step);
    let position = rounded(states[node].position + moved);
    let scheme = select(select(SECOND_ORDER, EULER_AGAIN, states[node].scheme == EULER), EULER, jolted);
    var velocity = select(states[node].velocity + kick, step / params.h + 0.5 * kick, states[node].scheme == EULER_AGAIN);
    velocity = select(velocity, step / params.h, scheme != SECOND_ORDER || constants[node].mass == 0.0);
    states[node].remainder = moved + rounded(states[node].position - position);
    states[node].position = position;
    states[node].velocity = velocity;
    states[node].last_step = step;
    states[node].kick = kick;
    states[node].scheme = scheme;
    positions[particle_in(component.first_particle + own)] = vec4f(
        position, select(f32(states[node].piece), -1.0, states[node].piece == NONE)
    );
    // As bits, an infinity or a NaN is above any limit. Comparing floats would let a compiler assume them away.
    if bitcast<u32>(squared(velocity)) > bitcast<u32>(params.speed_limit * params.speed_limit) {
        report_node(constants[node].component, own, SPEED);
    }
}
