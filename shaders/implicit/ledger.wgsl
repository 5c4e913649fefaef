// The energy that a node gains and loses in a substep. The twin of src/solver/implicit/cpu/ledger.rs.

#import layout::{BUFFER, Component, EULER, NONE, ROPES_COLLIDE, SLOTS}
#import tables::{bend_terms_at, bends_at, bends_count, contacts_at, loads_at, materials_at, pair_forces_at, solids_at, zero}
#import implicit::clock::{kinematic_now, now}
#import implicit::contact::hard_part
#import implicit::nodes::{between, constants, ends_of, iterates, link_of, predictor_of, slot_of, states, step_of}
#import implicit::predict::turned

struct Ledger {
    // The work put in, and what friction, drag and damping take.
    energies: vec4f,
    impact: f32,
}

fn travel(node: u32, strikes: bool) -> vec3f {
    let is_impact = constants[node].mass > 0.0 && (strikes || states[node].scheme >= EULER);
    return select(step_of(node), (step_of(node) + states[node].velocity * now.h) * (0.5 * predictor_of(node).beta), is_impact);
}

fn ledger_of(component: Component, node: u32) -> Ledger {
    var own = Ledger(vec4f(loads_at(node).supplied, 0.0, loads_at(node).dragged, 0.0), 0.0);
    let ends = ends_of(node);
    let moves = vec2f(vec2f(constants[ends.x].mass, constants[ends.y].mass) > vec2f());
    let tension = states[node].tension;
    if iterates[slot_of(node)].rest_length > 0.0 && tension != 0.0 {
        let link = link_of(node);
        let driven = step_of(ends.y) * (1.0 - moves.y) - step_of(ends.x) * (1.0 - moves.x);
        own.energies.x += tension * (dot(link.direction, driven) - link.paid_out);
        if materials_at(constants[node].material).rigid != 0u {
            own.impact += tension * link.stretching;
        } else {
            own.energies.w += materials_at(constants[node].material).damping * link.stretching * link.stretching / now.h;
        }
    }
    if ROPES_COLLIDE {
        let push = pair_forces_at(node);
        own.energies.y += push.rubbed;
        own.impact -= push.rubbed + dot(moves, vec2f(dot(push.on_a, travel(ends.x, false)), dot(push.on_b, travel(ends.y, false))));
    }
    for (var slot = node * SLOTS; slot < (node + 1u) * SLOTS + zero(); slot++) {
        let contact = contacts_at(slot);
        if contact.key != NONE && any(contact.force != vec3f()) {
            let moved = kinematic_now(select(NONE, solids_at(contact.key / 2u).kinematic, contact.key < BUFFER)).change;
            let strikes = contact.strikes != 0u;
            let slid = between(travel(ends.x, strikes), travel(ends.y, strikes), contact.share) - moved;
            let hard = dot(hard_part(contact, contact.force), slid);
            own.energies += vec4f(dot(contact.force, moved), hard - dot(contact.force, slid), 0.0, 0.0);
            own.impact -= hard;
        }
    }
    var bend = component.first_bend + node - component.first_node;
    for (; bend < bends_count() && bends_at(bend).first == component.first_node; bend += component.node_count) {
        let term = bend_terms_at(bend);
        let nodes = vec3u(bends_at(bend).before, bends_at(bend).middle, bends_at(bend).after) + component.first_node;
        let rate = dot(term.damping, term.turn + turned(term.weights, step_of(nodes.x), step_of(nodes.y), step_of(nodes.z)));
        own.energies.w += (rate - term.undamped) * (rate - term.undamped) / predictor_of(nodes.y).gamma;
    }
    return own;
}
