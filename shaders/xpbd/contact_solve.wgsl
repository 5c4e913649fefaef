// Pushes the contacts between primitives apart, with friction. The twin of src/solver/xpbd/cpu/contact_solve.rs; the
// reference's says why each step is taken.
//
// Contacts are listed in no fixed order, so all that they do to a particle is summed as integers. Their cached impulses
// are chained in buckets by their primitives. Substeps take turns at two halves of both, so that each can look into the
// last one's.

#import layout::{CachedImpulse, Contact, Impulse, NONE, QUANTUM}
#import tables::{
    cached_impulses_at, contacts_at, set_cached_impulses, set_cached_impulses_impulse, set_contacts,
    set_contacts_inherited, slack,
}
#import common::bindings::counters
#import physics::friction::tangential
#import xpbd::broad_phase::inverse_masses
#import xpbd::impulse::{Accumulated, accumulated, friction_limit}
#import xpbd::particles::{HEADS, PUSH, SPLITTING, SUBSTEP, particles, steps, steps_of, word_of}

// One contact adds at most a sixteenth of what a sum can hold.
const MOST_QUANTA = 134217728.0;

fn own_half() -> u32 {
    return atomicLoad(&counters.words[SUBSTEP]) % 2u;
}

// There is a bucket for each particle.
fn empty_cache(bucket: u32) {
    atomicStore(&counters.words[word_of(bucket, HEADS + own_half())], NONE);
}

// Starts a contact with the friction that it had in the last substep.
fn add_contact(slot: u32, contact: Contact, primitives: vec2u) {
    let bucket = (primitives.x * 2654435761u + primitives.y) % arrayLength(&particles);
    let inverse_effective_mass = dot(yields_of(contact), contact.weights);
    var friction = vec3f();
    var inherited = 0.0;
    let head = atomicLoad(&counters.words[word_of(bucket, HEADS + 1u - own_half())]);
    var earlier = select(NONE, head, atomicLoad(&counters.words[SUBSTEP]) > 1u);
    while earlier != NONE {
        let old = cached_impulses_at(2u * earlier + 1u - own_half());
        if all(old.primitives == primitives) && old.impulse.push > 0.0 {
            let kept = min(inverse_effective_mass / old.inverse_effective_mass, 1.0);
            friction = kept * tangential(old.impulse.friction, contact.normal);
            inherited = kept * friction_limit(old.impulse, contact.friction, 0.0);
        }
        earlier = old.next;
    }
    let next = atomicExchange(&counters.words[word_of(bucket, HEADS + own_half())], slot);
    set_contacts(slot, contact);
    set_contacts_inherited(slot, inherited);
    set_cached_impulses(2u * slot + own_half(), CachedImpulse(Impulse(friction, 0.0), primitives, inverse_effective_mass, next));
    if any(friction != vec3f()) {
        // A particle takes its pushes only if it has some mass splitting.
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

fn weigh(index: u32, is_last: bool) {
    let contact = contacts_at(index);
    let need = length(corrected(contact, cached_impulses_at(2u * index + own_half()).impulse, 1.0, is_last).change);
    if need > 0.0 {
        add_splitting(contact.particles, vec4u(min(ceil(abs(contact.weights) * (need / (QUANTUM * slack()))), vec4f(MOST_QUANTA))));
    }
}

fn add_splitting(own: vec4u, quanta: vec4u) {
    atomicAdd(&counters.words[word_of(own.x, SPLITTING)], quanta.x);
    atomicAdd(&counters.words[word_of(own.y, SPLITTING)], quanta.y);
    atomicAdd(&counters.words[word_of(own.z, SPLITTING)], quanta.z);
    atomicAdd(&counters.words[word_of(own.w, SPLITTING)], quanta.w);
}

fn splitting(particle: u32) -> f32 {
    return f32(atomicLoad(&counters.words[word_of(particle, SPLITTING)])) * (QUANTUM * slack());
}

fn contact_solve(index: u32, overshoot: f32, is_last: bool) {
    let contact = contacts_at(index);
    let cached = cached_impulses_at(2u * index + own_half());
    let need = length(corrected(contact, cached.impulse, 1.0, is_last).change);
    if need > 0.0 && cached.inverse_effective_mass > 0.0 {
        let own = contact.particles;
        let splittings = vec4f(splitting(own.x), splitting(own.y), splitting(own.z), splitting(own.w));
        let split_mass = dot(abs(yields_of(contact)), max(splittings, abs(contact.weights) * need));
        let wanted = overshoot * need * cached.inverse_effective_mass;
        let after = corrected(contact, cached.impulse, select(1.0, wanted / split_mass, wanted < split_mass), is_last);
        set_cached_impulses_impulse(2u * index + own_half(), after.impulse);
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
    let quanta = vec3i(clamp(round(change / (QUANTUM * slack())), vec3f(-MOST_QUANTA), vec3f(MOST_QUANTA)));
    if any(quanta != vec3i()) {
        atomicAdd(&counters.words[word_of(particle, PUSH)], bitcast<u32>(quanta.x));
        atomicAdd(&counters.words[word_of(particle, PUSH + 1u)], bitcast<u32>(quanta.y));
        atomicAdd(&counters.words[word_of(particle, PUSH + 2u)], bitcast<u32>(quanta.z));
    }
}

fn apply_pushes(particle: u32) {
    if atomicLoad(&counters.words[word_of(particle, SPLITTING)]) != 0u {
        let quanta = vec3u(
            atomicExchange(&counters.words[word_of(particle, PUSH)], 0u),
            atomicExchange(&counters.words[word_of(particle, PUSH + 1u)], 0u),
            atomicExchange(&counters.words[word_of(particle, PUSH + 2u)], 0u),
        );
        steps[particle] += vec3f(bitcast<vec3i>(quanta)) * (QUANTUM * slack());
        atomicStore(&counters.words[word_of(particle, SPLITTING)], 0u);
    }
}
