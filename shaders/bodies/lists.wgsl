// The lists that a substep builds: of constraints, of those that the last one left, and of each node's.
//
// Invocations append to them in any order. A node's is then ranked by its constraints' keys, so that its sums have the
// same bits in every run.

#import layout::{BodyConstraint, CHUNK, Chunk, Incidence, NONE, OVERFLOW, SIDES, TALLIES, WORKGROUP}
#import tables::{
    body_count, body_pieces_count, body_probes_count, constraints_at, constraints_count, first_body, incidences_at,
    set_chunks, set_constraints, set_incidences, set_incidences_rank, set_ranked, set_system_count, set_system_first_chunk,
    set_touches_next, system_at, system_count, touches_at, zero,
}
#import implicit::nodes::report_node

// The tallies; then for each node its last incidence, and how many it has; then for each first side its last touch.
@group(1) @binding(4) var<storage, read_write> words: array<atomic<u32>>;

const PAIRS: u32 = 0u;
const CONSTRAINTS: u32 = 1u;
const CHUNKS: u32 = 2u;
// The bits of the most that any piece moves.
const FASTEST: u32 = 3u;

fn tally(which: u32) -> u32 {
    return atomicLoad(&words[which]);
}

fn set_tally(which: u32, value: u32) {
    atomicStore(&words[which], value);
}

fn add_to_tally(which: u32, more: u32) -> u32 {
    return atomicAdd(&words[which], more);
}

fn note_travel(travel: f32) {
    atomicMax(&words[FASTEST], bitcast<u32>(travel));
}

fn fastest() -> f32 {
    return bitcast<f32>(tally(FASTEST));
}

fn constraint_count() -> u32 {
    return min(tally(CONSTRAINTS), constraints_count());
}

fn report_overflow() {
    report_node(0u, select(0u, first_body(), body_count() > 0u), OVERFLOW);
}

// Links come after pieces and probes.
fn word_of_source(source: u32) -> u32 {
    return TALLIES + 2u * system_count() + source;
}

fn source_of(key: vec2u) -> u32 {
    return select(key.x, body_pieces_count() + body_probes_count() + key.y, key.x == NONE);
}

fn list_touch(index: u32) {
    if touches_at(index).ordinal == 0u {
        set_touches_next(index, atomicExchange(&words[word_of_source(source_of(touches_at(index).key))], index + 1u));
    }
}

fn forget_source(source: u32) {
    set_tally(word_of_source(source), 0u);
}

// The first of the touches that a pair has left, or `NONE`.
fn first_touch(key: vec2u) -> u32 {
    var next = tally(word_of_source(source_of(key)));
    while next != 0u && any(touches_at(next - 1u).key != key) {
        next = touches_at(next - 1u).next;
    }
    return next - 1u;
}

fn forget_node(node: u32) {
    set_tally(TALLIES + 2u * node, 0u);
    set_tally(TALLIES + 2u * node + 1u, 0u);
}

// A rotation node has no incidences, so its word tells whether its body is awake.
fn wake(center: u32) {
    set_tally(TALLIES + 2u * (center + 1u), 1u);
}

fn is_awake(center: u32) -> bool {
    return tally(TALLIES + 2u * (center + 1u)) != 0u;
}

// A constraint's sides are its three particles, and then the centres of its two bodies. Each may be `NONE`.
fn node_at(own: BodyConstraint, side: u32) -> u32 {
    if side < 3u {
        return select(NONE, own.particles[side], side < own.count);
    }
    return own.centers[side - 3u];
}

fn add_constraint(index: u32, own: BodyConstraint) {
    if index >= constraints_count() {
        report_overflow();
        return;
    }
    set_constraints(index, own);
    for (var side = zero(); side < SIDES; side++) {
        let node = node_at(own, side);
        if node != NONE {
            add_to_tally(TALLIES + 2u * node + 1u, 1u);
            let incidence = SIDES * index + side;
            set_incidences(incidence, Incidence(atomicExchange(&words[TALLIES + 2u * node], incidence + 1u), 0u, vec2u()));
        }
    }
}

fn rank(incidence: u32) {
    let own = constraints_at(incidence / SIDES);
    let node = node_at(own, incidence % SIDES);
    if node == NONE {
        return;
    }
    var before = 0u;
    for (var next = tally(TALLIES + 2u * node); next != 0u; next = incidences_at(next - 1u).next) {
        // Within one pair, constraints lie in the order of their points.
        let key = constraints_at((next - 1u) / SIDES).key;
        before += u32(select(select(next - 1u < incidence, key.y < own.key.y, key.y != own.key.y), key.x < own.key.x, key.x != own.key.x));
    }
    set_incidences_rank(incidence, before);
}

// One workgroup gives each node its chunks, and puts its incidences into them in order.
fn lay_out_lists(lane: u32) {
    for (var node = lane; node < system_count(); node += WORKGROUP) {
        let count = tally(TALLIES + 2u * node + 1u);
        let first = add_to_tally(CHUNKS, (count + CHUNK - 1u) / CHUNK);
        set_system_first_chunk(node, first);
        set_system_count(node, count);
        for (var done = 0u; done < count; done += CHUNK) {
            set_chunks(first + done / CHUNK, Chunk(vec3f(), min(count - done, CHUNK), vec3f()));
        }
    }
    storageBarrier();
    for (var incidence = lane; incidence < SIDES * constraint_count(); incidence += WORKGROUP) {
        let node = node_at(constraints_at(incidence / SIDES), incidence % SIDES);
        if node != NONE {
            set_ranked(CHUNK * system_at(node).first_chunk + incidences_at(incidence).rank, vec4u(incidence / SIDES, incidence % SIDES, 0u, 0u));
        }
    }
    storageBarrier();
}
