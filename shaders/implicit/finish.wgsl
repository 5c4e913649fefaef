// Takes the step and leaves the history for the next, or takes the substep back. One workgroup takes one component. The
// twin of src/solver/implicit/cpu/finish.rs.

#import layout::{
    Account, Component, EULER, EULER_AGAIN, Findings, HAS_WRAPS, INACCURATE, IS_COUPLED, NONE, OVERSTRETCHED, RECOVERY_LOAD,
    ROPES_COLLIDE, SECOND_ORDER, SLOTS, SPEED, STRETCHED, WORKGROUP,
}
#import tables::{
    accounts_at, clocks_at, components_at, contacts_at, findings_at, loads_at, materials_at, set_accounts, set_clocks,
    set_contacts_force, set_loads, set_slips, slips_at, slips_count,
}
#import common::arithmetic::{rounded, squared}
#import common::bindings::{counters, params, record_peak}
#import implicit::clock::{GIVE_UP, RETRY, judge, now}
#import implicit::islands::worst_error
#import implicit::links::{forces_of, link_of, smoothed}
#import implicit::nodes::{
    constants, ends_of, iterates, kick_of, particle_in, positions, report_node, slot_of, states, step_of,
}
#import implicit::wraps::keep_hook
#import physics::breaking::parting_word

fn finish(index: u32, lane: u32) {
    let component = components_at(index);
    let found = findings_at(index);
    var clock = clocks_at(index);
    var error = found.error;
    if ROPES_COLLIDE {
        error = worst_error(component.island);
    }
    let verdict = judge(&clock, error);
    // Every invocation has read the clock.
    storageBarrier();
    if lane == 0u {
        set_clocks(index, clock);
        add_to_account(index, found, f32(verdict != RETRY));
        if verdict == GIVE_UP {
            report_node(index, component.particle_count - 1u, INACCURATE);
        }
    }
    for (var node = component.first_node + lane; node < component.first_node + component.node_count; node += WORKGROUP) {
        if verdict == RETRY {
            take_back(node);
            continue;
        }
        record_load(node, node == found.weakest);
        if node == found.weakest {
            states[node].parted = parting_word();
            states[node].tension = 0.0;
        }
        if node - component.first_node < component.particle_count {
            take_step(component, node, found.jolted != 0u || found.weakest != NONE);
        }
    }
}

fn rounded_four(value: vec4f) -> vec4f {
    return vec4f(rounded(value.xyz), rounded(value.www).x);
}

fn add_to_account(index: u32, found: Findings, taken: f32) {
    let own = accounts_at(index);
    let first = rounded_four(own.first_remainder + select(vec4f(), found.energies, taken > 0.0));
    let rest = rounded_four(own.rest_remainder + vec4f(select(0.0, found.impact, taken > 0.0), 1.0, 0.0, 0.0));
    let sums = mat2x4f(rounded_four(own.first + first), rounded_four(own.rest + rest));
    set_accounts(index, Account(
        sums[0], sums[1], first + rounded_four(own.first - sums[0]), rest + rounded_four(own.rest - sums[1])
    ));
}

fn take_back(node: u32) {
    states[node].tension = states[node].last_tension;
    for (var slot = node * SLOTS; slot < (node + 1u) * SLOTS; slot++) {
        if contacts_at(slot).strikes != 0u {
            set_contacts_force(slot, vec3f());
        }
    }
}

fn record_load(node: u32, parts: bool) {
    let own_constants = constants[node];
    if own_constants.rest_length == 0.0 {
        return;
    }
    let tension = states[node].tension;
    let link = link_of(node);
    let forces = forces_of(node, link);
    if HAS_WRAPS {
        keep_hook(node, link.span, forces, parts);
    }
    var load = loads_at(node);
    load.smoothed = smoothed(node);
    if params.elapsed == 0.0 && now.tick == 0u {
        load.pull = vec3f();
        load.mean = 0.0;
        load.peak = load.smoothed;
    }
    let ends = ends_of(node);
    let held = select(vec2f(0.0, f32(constants[ends.y].mass == 0.0)), vec2f(1.0, 0.0), constants[ends.x].mass == 0.0);
    let share = now.h / params.period;
    load.pull += forces * (held * share);
    load.mean += share * tension;
    load.peak = max(load.peak, load.smoothed);
    load.highest = max(load.highest, load.smoothed);
    set_loads(node, load);
    if slips_count() > 0u && materials_at(own_constants.material).drum == node {
        var slip = slips_at(node);
        let spread = slip.yielded * now.share;
        let scale = spread / materials_at(own_constants.material).length;
        slip.slipped += scale;
        slip.slipping = scale / now.h;
        slip.yielded = (slip.yielded - spread) + link.yielded;
        set_slips(node, slip);
    }

    let rest_length = iterates[slot_of(node)].rest_length;
    // A frame in which the cloth ran out of slots will be stepped again.
    let is_void = IS_COUPLED && atomicLoad(&counters.wanted) != NONE;
    if materials_at(own_constants.material).rigid != 0u && rest_length > 0.0 && !is_void {
        let strain = max(link.length - rest_length, 0.0) / rest_length;
        record_peak(0u, strain);
        let is_loaded = tension > OVERSTRETCHED * own_constants.stiffness * own_constants.rest_length;
        if !parts && strain > select(1.0, OVERSTRETCHED, is_loaded) {
            report_node(own_constants.component, own_constants.a, STRETCHED);
        }
    }
}

fn take_step(component: Component, node: u32, jolted: bool) {
    let own = node - component.first_node;
    let step = step_of(node);
    let kick = kick_of(node);
    var lift = vec3f();
    for (var slot = node * SLOTS; slot < (node + 1u) * SLOTS; slot++) {
        let contact = contacts_at(slot);
        let is_loose = contact.key != NONE && dot(contact.force, contact.normal) < RECOVERY_LOAD * component.load;
        lift += select(vec3f(), contact.normal * contact.lift, is_loose);
    }
    let moved = rounded(states[node].remainder + lift + step);
    let position = rounded(states[node].position + moved);
    let scheme = select(select(SECOND_ORDER, EULER_AGAIN, states[node].scheme == EULER), EULER, jolted);
    var velocity = select(states[node].velocity + kick, step / now.h + 0.5 * kick, states[node].scheme == EULER_AGAIN);
    velocity = select(velocity, step / now.h, scheme != SECOND_ORDER || constants[node].mass == 0.0);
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
