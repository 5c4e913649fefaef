// Finds the segments that each may touch, with a hashed grid, and lists its pairs. One invocation takes one segment.
// The twin of the search in src/solver/implicit/cpu/pairs.rs.

#import layout::{FUSED, HAS_LINES, NONE, OVERFLOW, WarmStart}
#import tables::{
    components_at, excluded_at, first_excluded_at, hooks_at, margin, materials_at, pair_forces_at, pair_slots, pairs_at,
    set_pair_forces_bucket, set_pair_forces_next, set_pair_forces_pair_count, set_pairs, set_warm_starts, thickest,
    warm_starts_at,
}
#import collision::spatial_hash::{bucket_of, cell_of, empty_bucket, enter_bucket, last_in_bucket}
#import common::bindings::counters
#import implicit::islands::{member_count, member_of}
#import implicit::nodes::{apart, constants, ends_of, iterates, report_node, slot_of, states}
#import implicit::pairs::{loaded, pair_of, radius_of}

// The most segments that one search looks at. More would pass the loops that a device allows.
const MOST_SEGMENTS: u32 = 8000u;
// The word of the counters that has the length of the longest segment.
const LONGEST: u32 = 0u;

// How far from its middle a segment of some chord reaches. If it is bent round a line, its arc counts.
fn half_length(node: u32, chord: f32) -> f32 {
    if HAS_LINES && hooks_at(node).key != NONE {
        return max(0.5 * chord, length(hooks_at(node).apex));
    }
    return 0.5 * chord;
}

fn measure_segment(node: u32) {
    let ends = ends_of(node);
    if radius_of(node) > 0.0 {
        atomicMax(&counters.words[LONGEST], bitcast<u32>(2.0 * half_length(node, length(apart(ends.x, ends.y)))));
    }
}

fn middle_of(node: u32) -> vec3f {
    return states[ends_of(node).x].position + 0.5 * iterates[slot_of(node)].span;
}

// The grid's cells are as wide as the furthest that the middles of two touching segments can be apart.
fn cell_of_segment(node: u32) -> vec3u {
    return cell_of(middle_of(node) / (1.01 * (bitcast<f32>(atomicLoad(&counters.words[LONGEST])) + 2.0 * thickest() + margin())));
}

fn enter_grid(node: u32) {
    if radius_of(node) > 0.0 {
        let bucket = bucket_of(cell_of_segment(node));
        set_pair_forces_bucket(node, bucket);
        set_pair_forces_next(node, enter_bucket(bucket, node));
    }
}

fn leave_grid(node: u32) {
    empty_bucket(pair_forces_at(node).bucket);
    atomicStore(&counters.words[LONGEST], 0u);
}

fn broad_phase(node: u32) {
    let first = node * pair_slots();
    let known = pair_forces_at(node).pair_count;
    for (var slot = first; slot < first + known; slot++) {
        set_warm_starts(slot, WarmStart(pairs_at(slot).force, pairs_at(slot).other));
    }
    let middle = middle_of(node);
    let reach = half_length(node, iterates[slot_of(node)].length) + radius_of(node) + thickest() + margin();
    let island = components_at(constants[node].component).island;
    var search = Search(cell_of_segment(node), 0u, NONE);
    var count = 0u;
    var visits = 0u;
    while radius_of(node) > 0.0 && visits <= MOST_SEGMENTS {
        let other = next_candidate(&search, island);
        if other == NONE {
            break;
        }
        visits++;
        if distance(middle, middle_of(other)) < 1.01 * (reach + half_length(other, iterates[slot_of(other)].length))
            && radius_of(other) > 0.0 && !is_excluded(node, other, &visits) {
            count = add_pair(node, other, count, known, &visits);
        }
    }
    set_pair_forces_pair_count(node, min(count, pair_slots()));
    if count > pair_slots() || visits > MOST_SEGMENTS {
        report_node(constants[node].component, constants[node].a, OVERFLOW);
    }
}

struct Search {
    cell: vec3u,
    // How many cells around that have been opened, or in a fused substep how many components; and the next node there.
    opened: u32,
    next: u32,
}

// A fused substep's island is small, so it tries every node of that and needs no grid. `NONE` follows the last.
fn next_candidate(search: ptr<function, Search>, island: u32) -> u32 {
    var own = *search;
    for (; own.next == NONE && own.opened < select(27u, member_count(island), FUSED); own.opened++) {
        if FUSED {
            own.next = components_at(member_of(island, own.opened)).first_node;
        } else {
            own.next = last_in_bucket(bucket_of(own.cell + vec3u(own.opened % 3u, own.opened / 3u % 3u, own.opened / 9u) - 1u));
        }
    }
    let found = own.next;
    if found != NONE && FUSED {
        let component = components_at(constants[found].component);
        own.next = select(NONE, found + 1u, found + 1u < component.first_node + component.node_count);
    } else if found != NONE {
        own.next = pair_forces_at(found).next;
    }
    *search = own;
    return found;
}

fn is_excluded(node: u32, other: u32, visits: ptr<function, u32>) -> bool {
    // The list is in order.
    var range = vec2u(first_excluded_at(node), first_excluded_at(node + 1u));
    while range.x + 1u < range.y {
        let half = (range.x + range.y) / 2u;
        range = select(vec2u(half, range.y), vec2u(range.x, half), excluded_at(half) > other);
    }
    *visits += 1u;
    let family = materials_at(constants[node].material).family;
    return excluded_at(range.x) == other || (family != NONE && family == materials_at(constants[other].material).family);
}

// Keeps a node's pairs in the order of their partners, whatever order the grid gave. Returns their new count.
fn add_pair(node: u32, other: u32, count: u32, known: u32, visits: ptr<function, u32>) -> u32 {
    var pair = pair_of(min(node, other), max(node, other));
    if pair.other == NONE {
        return count;
    }
    *visits += (count + known) / 4u;
    let first = node * pair_slots();
    var place = first;
    for (var slot = first; slot < first + min(count, pair_slots()); slot++) {
        // Two cells can share a bucket.
        if pairs_at(slot).other == other {
            return count;
        }
        place += u32(pairs_at(slot).other < other);
    }
    if count < pair_slots() {
        for (var slot = first; slot < first + known; slot++) {
            pair.force = select(pair.force, warm_starts_at(slot).force, warm_starts_at(slot).key == other);
        }
        for (var slot = first + count; slot > place; slot--) {
            set_pairs(slot, pairs_at(slot - 1u));
        }
        set_pairs(place, loaded(pair, node, other));
    }
    return count + 1u;
}
