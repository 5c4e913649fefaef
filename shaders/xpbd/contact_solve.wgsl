// Pushes the contacts between primitives apart, with friction. The twin of src/solver/xpbd/cpu/contacts/solve.rs; the
// reference's says why each step is taken.
//
// Contacts are listed in no fixed order, so all that they do to a particle is summed as integers. Their slips are
// chained in buckets by their features, where the next substep finds them.

#import layout::{Contact, FINE, LEVER, NONE, QUANTUM, Slip, WEIGHT_QUANTUM}
#import tables::{
    ball_count, contacts_at, free_steps_at, set_contacts, set_contacts_held, set_contacts_push, set_slips, slack, slips_at,
    starts_count,
}
#import common::bindings::counters
#import physics::friction::{coulomb, tangential}
#import xpbd::particles::{BUCKET, CLAIMS, LEFTOVER, PUSH, inverse_masses, steps_of, word_of}

// One contact adds at most half of what a sum can hold.
const MOST_QUANTA = 1073741824.0;

// There is one for each particle.
fn bucket_of(features: vec2u) -> u32 {
    return word_of((features.x * 2654435761u + features.y) % max(starts_count(), 1u), BUCKET);
}

fn slip_of(features: vec2u) -> vec3f {
    for (var next = atomicLoad(&counters.words[bucket_of(features)]); next != 0u; next = slips_at(next - 1u).next) {
        if all(slips_at(next - 1u).features == features) {
            return slips_at(next - 1u).way;
        }
    }
    return vec3f();
}

fn keep_slip(index: u32, features: vec2u, way: vec3f) {
    var next = 0u;
    if features.x != NONE {
        next = atomicExchange(&counters.words[bucket_of(features)], index + 1u);
    }
    set_slips(index, Slip(way, next, features));
}

fn yields_of(contact: Contact) -> vec4f {
    return contact.weights * inverse_masses(contact.particles);
}

fn add_contact(slot: u32, contact: Contact) {
    set_contacts(slot, contact);
    let quanta = vec4u(abs(contact.weights) * (contact.claim / WEIGHT_QUANTUM)) + 1u;
    for (var corner = 0u; corner < 4u; corner++) {
        if yields_of(contact)[corner] != 0.0 {
            atomicAdd(&counters.words[word_of(contact.particles[corner], CLAIMS)], quanta[corner]);
        }
    }
}

fn claims_on(particle: u32) -> u32 {
    return atomicLoad(&counters.words[word_of(particle, CLAIMS)]);
}

// Of the correction that a contact would make alone.
fn share_of(contact: Contact, overshoot: f32) -> f32 {
    let own = contact.particles;
    let claims = vec4f(vec4u(claims_on(own.x), claims_on(own.y), claims_on(own.z), claims_on(own.w))) * WEIGHT_QUANTUM;
    let moving = select(vec4f(), contact.weights, yields_of(contact) != vec4f());
    let wanted = overshoot * contact.claim * min(dot(moving, moving) / LEVER, 1.0) * dot(yields_of(contact), contact.weights);
    let split = dot(abs(yields_of(contact)), claims);
    return select(sign(wanted), wanted / split, wanted < split);
}

fn motion_in(contact: Contact) -> vec3f {
    return steps_of(contact.particles) * contact.weights.yzw - contact.still;
}

fn contact_solve(index: u32, overshoot: f32) {
    let contact = contacts_at(index);
    let share = share_of(contact, overshoot);
    let motion = motion_in(contact);
    let depth = share * max(contact.depth - dot(motion, contact.normal), 0.0);
    if contact.push + depth > 0.0 {
        let sticking = contact.held - share * tangential(contact.slip + motion, contact.normal);
        let held = coulomb(sticking, contact.friction * (contact.push + depth));
        set_contacts_held(index, held);
        set_contacts_push(index, contact.push + depth);
        let change = (contact.normal * depth + (held - contact.held)) / (QUANTUM * slack());
        let shares = yields_of(contact) / dot(yields_of(contact), contact.weights);
        for (var corner = 0u; corner < 4u; corner++) {
            push(contact.particles[corner], change * shares[corner]);
        }
    }
}

fn add_whole(word: u32, value: vec3f) {
    let bits = bitcast<vec3u>(vec3i(value));
    if any(bits != vec3u()) {
        atomicAdd(&counters.words[word], bits.x);
        atomicAdd(&counters.words[word + 1u], bits.y);
        atomicAdd(&counters.words[word + 2u], bits.z);
    }
}

fn summed(word: u32) -> vec3f {
    let bits = vec3u(atomicLoad(&counters.words[word]), atomicLoad(&counters.words[word + 1u]), atomicLoad(&counters.words[word + 2u]));
    return vec3f(bitcast<vec3i>(bits));
}

fn push(particle: u32, change: vec3f) {
    let quanta = clamp(change, vec3f(-MOST_QUANTA), vec3f(MOST_QUANTA));
    add_whole(word_of(particle, PUSH), round(quanta));
    if particle < ball_count() {
        add_whole(word_of(particle, LEFTOVER), round((quanta - round(quanta)) / FINE));
    }
}

// A particle's free step, with its pushes so far.
fn pushed(particle: u32) -> vec3f {
    var quanta = summed(word_of(particle, PUSH));
    if particle < ball_count() {
        quanta += summed(word_of(particle, LEFTOVER)) * FINE;
    }
    return free_steps_at(particle).xyz + quanta * (QUANTUM * slack());
}

fn forget_pushes(particle: u32) {
    for (var word = PUSH; word <= CLAIMS && claims_on(particle) != 0u; word++) {
        atomicStore(&counters.words[word_of(particle, word)], 0u);
    }
}

fn note_slip(index: u32) {
    let contact = contacts_at(index);
    let slipped = tangential(contact.slip + motion_in(contact), contact.normal);
    let limit = contact.friction * contact.push;
    let wanted = length(contact.held - share_of(contact, 1.0) * slipped);
    keep_slip(index, select(vec2u(NONE), contact.features, limit > 0.0), slipped * select(1.0, limit / wanted, wanted > limit));
}
