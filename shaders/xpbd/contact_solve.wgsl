// Pushes the contacts between primitives apart, with friction. The twin of src/solver/xpbd/cpu/contact_solve.rs; the reference's says why
// each step is taken.
//
// Contacts are listed in no fixed order, so all that they do to a particle is summed as integers. Their cached impulses are chained
// in buckets by their primitives. Substeps take turns at two halves of both, so that each can look into the last one's.

// One contact adds at most a sixteenth of what a sum can hold.
const MOST_QUANTA = 134217728.0;

fn own_half() -> u32 {
    return atomicLoad(&counters.substep) % 2u;
}

fn empty_bucket(bucket: u32) {
    atomicStore(&scratch.slots[bucket].heads[own_half()], NONE);
}

// Starts a contact with the friction that it had in the last substep.
fn add_contact(slot: u32, contact: Contact, primitives: vec2u) {
    let bucket = (primitives.x * 2654435761u + primitives.y) % slot_count();
    let inverse_effective_mass = dot(yields_of(contact), contact.weights);
    var friction = vec3f();
    var inherited = 0.0;
    let head = atomicLoad(&scratch.slots[bucket].heads[1u - own_half()]);
    var earlier = select(NONE, head, atomicLoad(&counters.substep) > 1u);
    while earlier != NONE {
        let old = scratch.slots[earlier].cached_impulses[1u - own_half()];
        if all(old.primitives == primitives) && old.impulse.push > 0.0 {
            let kept = min(inverse_effective_mass / old.inverse_effective_mass, 1.0);
            friction = kept * tangential(old.impulse.friction, contact.normal);
            inherited = kept * friction_limit(old.impulse, contact.friction, 0.0);
        }
        earlier = old.next;
    }
    let next = atomicExchange(&scratch.slots[bucket].heads[own_half()], slot);
    scratch.slots[slot].contact = contact;
    scratch.slots[slot].contact.inherited = inherited;
    scratch.slots[slot].cached_impulses[own_half()] = CachedImpulse(Impulse(friction, 0.0), primitives, inverse_effective_mass, next);
    if any(friction != vec3f()) {
        // Only a crowded particle gives way.
        add_splitting(contact.particles, vec4u(1u));
        apply(contact, inverse_effective_mass, friction);
    }
}

fn yields_of(contact: Contact) -> vec4f {
    return contact.weights * inverse_masses(contact.particles);
}

// A share of the correction that a contact would make alone.
fn corrected(contact: Contact, impulse: Impulse, share: f32, is_last: bool) -> Accumulated {
    let motion = steps_of(contact.particles) * contact.weights.yzw - contact.still;
    let depth = share * max(contact.depth - dot(motion, contact.normal), 0.0);
    let limit = max(friction_limit(impulse, contact.friction, depth), select(contact.inherited, 0.0, is_last));
    return accumulated(impulse, contact.normal, depth, share * motion, limit);
}

fn weigh_early(index: u32) {
    weigh(index, false);
}

fn weigh_last(index: u32) {
    weigh(index, true);
}

fn weigh(index: u32, is_last: bool) {
    let contact = scratch.slots[index].contact;
    let need = length(corrected(contact, scratch.slots[index].cached_impulses[own_half()].impulse, 1.0, is_last).change);
    if need > 0.0 {
        add_splitting(contact.particles, vec4u(min(ceil(abs(contact.weights) * (need / (QUANTUM * SLACK))), vec4f(MOST_QUANTA))));
    }
}

fn add_splitting(own: vec4u, quanta: vec4u) {
    atomicAdd(&counters.loads[own.x].splitting, quanta.x);
    atomicAdd(&counters.loads[own.y].splitting, quanta.y);
    atomicAdd(&counters.loads[own.z].splitting, quanta.z);
    atomicAdd(&counters.loads[own.w].splitting, quanta.w);
}

fn splitting(particle: u32) -> f32 {
    return f32(atomicLoad(&counters.loads[particle].splitting)) * (QUANTUM * SLACK);
}

fn solve_gently(index: u32) {
    contact_solve(index, 1.0, false);
}

fn solve_hard(index: u32) {
    contact_solve(index, OVERSHOOT, false);
}

fn solve_last(index: u32) {
    contact_solve(index, OVERSHOOT, true);
}

fn contact_solve(index: u32, overshoot: f32, is_last: bool) {
    let contact = scratch.slots[index].contact;
    let cached = scratch.slots[index].cached_impulses[own_half()];
    let need = length(corrected(contact, cached.impulse, 1.0, is_last).change);
    if need > 0.0 && cached.inverse_effective_mass > 0.0 {
        let own = contact.particles;
        let splittings = vec4f(splitting(own.x), splitting(own.y), splitting(own.z), splitting(own.w));
        let split_mass = dot(abs(yields_of(contact)), max(splittings, abs(contact.weights) * need));
        let wanted = overshoot * need * cached.inverse_effective_mass;
        let after = corrected(contact, cached.impulse, select(1.0, wanted / split_mass, wanted < split_mass), is_last);
        scratch.slots[index].cached_impulses[own_half()].impulse = after.impulse;
        apply(contact, cached.inverse_effective_mass, after.change);
    }
}

fn apply(contact: Contact, inverse_effective_mass: f32, change: vec3f) {
    let shares = yields_of(contact) / inverse_effective_mass;
    push(contact.particles.x, change * shares.x);
    push(contact.particles.y, change * shares.y);
    push(contact.particles.z, change * shares.z);
    push(contact.particles.w, change * shares.w);
}

fn push(particle: u32, change: vec3f) {
    let quanta = vec3i(clamp(round(change / (QUANTUM * SLACK)), vec3f(-MOST_QUANTA), vec3f(MOST_QUANTA)));
    if any(quanta != vec3i()) {
        atomicAdd(&counters.loads[particle].push[0], quanta.x);
        atomicAdd(&counters.loads[particle].push[1], quanta.y);
        atomicAdd(&counters.loads[particle].push[2], quanta.z);
    }
}

fn apply_pushes(particle: u32) {
    if atomicLoad(&counters.loads[particle].splitting) != 0u {
        let quanta = vec3i(
            atomicExchange(&counters.loads[particle].push[0], 0),
            atomicExchange(&counters.loads[particle].push[1], 0),
            atomicExchange(&counters.loads[particle].push[2], 0),
        );
        steps[particle] += vec3f(quanta) * (QUANTUM * SLACK);
        atomicStore(&counters.loads[particle].splitting, 0u);
    }
}
