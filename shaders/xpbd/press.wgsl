// Pushes the contacts between facets apart, with friction. The twin of src/cpu/xpbd/press.rs; the reference's says why
// each step is taken.
//
// Contacts are listed in no fixed order, so all that they do to a bead is summed as integers. Their bonds are chained
// in buckets by their facets. Substeps take turns at two halves of both, so that each can look into the last one's.

// One contact adds at most a sixteenth of what a sum can hold.
const MOST_QUANTA = 134217728.0;

fn own_half() -> u32 {
    return atomicLoad(&tally.substep) % 2u;
}

fn empty_bucket(bucket: u32) {
    atomicStore(&scratch.slots[bucket].heads[own_half()], NONE);
}

// Starts a contact with the friction that it had in the last substep.
fn add_contact(slot: u32, contact: Contact, facets: vec2u) {
    let bucket = (facets.x * 2654435761u + facets.y) % slot_count();
    let mobility = dot(yields_of(contact), contact.weights);
    var friction = vec3f();
    var inherited = 0.0;
    let head = atomicLoad(&scratch.slots[bucket].heads[1u - own_half()]);
    var earlier = select(NONE, head, atomicLoad(&tally.substep) > 1u);
    while earlier != NONE {
        let old = scratch.slots[earlier].bonds[1u - own_half()];
        if all(old.facets == facets) && old.grip.push > 0.0 {
            let kept = min(mobility / old.mobility, 1.0);
            friction = kept * tangential(old.grip.friction, contact.normal);
            inherited = kept * grip_limit(old.grip, contact.friction, 0.0);
        }
        earlier = old.next;
    }
    let next = atomicExchange(&scratch.slots[bucket].heads[own_half()], slot);
    scratch.slots[slot].contact = contact;
    scratch.slots[slot].contact.inherited = inherited;
    scratch.slots[slot].bonds[own_half()] = Bond(Grip(friction, 0.0), facets, mobility, next);
    if any(friction != vec3f()) {
        // Only a crowded bead gives way.
        crowd(contact.beads, vec4u(1u));
        apply(contact, mobility, friction);
    }
}

fn yields_of(contact: Contact) -> vec4f {
    return contact.weights * inverse_masses(contact.beads);
}

// A share of the correction that a contact would make alone.
fn corrected(contact: Contact, grip: Grip, share: f32, is_last: bool) -> Tightened {
    let motion = steps_of(contact.beads) * contact.weights.yzw - contact.still;
    let depth = share * max(contact.depth - dot(motion, contact.normal), 0.0);
    let limit = max(grip_limit(grip, contact.friction, depth), select(contact.inherited, 0.0, is_last));
    return tightened(grip, contact.normal, depth, share * motion, limit);
}

fn weigh_early(index: u32) {
    weigh(index, false);
}

fn weigh_last(index: u32) {
    weigh(index, true);
}

fn weigh(index: u32, is_last: bool) {
    let contact = scratch.slots[index].contact;
    let need = length(corrected(contact, scratch.slots[index].bonds[own_half()].grip, 1.0, is_last).change);
    if need > 0.0 {
        crowd(contact.beads, vec4u(min(ceil(abs(contact.weights) * (need / (QUANTUM * SLACK))), vec4f(MOST_QUANTA))));
    }
}

fn crowd(own: vec4u, quanta: vec4u) {
    atomicAdd(&tally.loads[own.x].crowding, quanta.x);
    atomicAdd(&tally.loads[own.y].crowding, quanta.y);
    atomicAdd(&tally.loads[own.z].crowding, quanta.z);
    atomicAdd(&tally.loads[own.w].crowding, quanta.w);
}

fn crowding(bead: u32) -> f32 {
    return f32(atomicLoad(&tally.loads[bead].crowding)) * (QUANTUM * SLACK);
}

fn press_gently(index: u32) {
    press(index, 1.0, false);
}

fn press_hard(index: u32) {
    press(index, OVERSHOOT, false);
}

fn press_last(index: u32) {
    press(index, OVERSHOOT, true);
}

fn press(index: u32, overshoot: f32, is_last: bool) {
    let contact = scratch.slots[index].contact;
    let bond = scratch.slots[index].bonds[own_half()];
    let need = length(corrected(contact, bond.grip, 1.0, is_last).change);
    if need > 0.0 && bond.mobility > 0.0 {
        let own = contact.beads;
        let crowdings = vec4f(crowding(own.x), crowding(own.y), crowding(own.z), crowding(own.w));
        let crowded = dot(abs(yields_of(contact)), max(crowdings, abs(contact.weights) * need));
        let wanted = overshoot * need * bond.mobility;
        let after = corrected(contact, bond.grip, select(1.0, wanted / crowded, wanted < crowded), is_last);
        scratch.slots[index].bonds[own_half()].grip = after.grip;
        apply(contact, bond.mobility, after.change);
    }
}

fn apply(contact: Contact, mobility: f32, change: vec3f) {
    let shares = yields_of(contact) / mobility;
    push(contact.beads.x, change * shares.x);
    push(contact.beads.y, change * shares.y);
    push(contact.beads.z, change * shares.z);
    push(contact.beads.w, change * shares.w);
}

fn push(bead: u32, change: vec3f) {
    let quanta = vec3i(clamp(round(change / (QUANTUM * SLACK)), vec3f(-MOST_QUANTA), vec3f(MOST_QUANTA)));
    if any(quanta != vec3i()) {
        atomicAdd(&tally.loads[bead].push[0], quanta.x);
        atomicAdd(&tally.loads[bead].push[1], quanta.y);
        atomicAdd(&tally.loads[bead].push[2], quanta.z);
    }
}

fn give_way(bead: u32) {
    if atomicLoad(&tally.loads[bead].crowding) != 0u {
        let quanta = vec3i(
            atomicExchange(&tally.loads[bead].push[0], 0),
            atomicExchange(&tally.loads[bead].push[1], 0),
            atomicExchange(&tally.loads[bead].push[2], 0),
        );
        steps[bead] += vec3f(quanta) * (QUANTUM * SLACK);
        atomicStore(&tally.loads[bead].crowding, 0u);
    }
}
