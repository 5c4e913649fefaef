// Lists the pairs of two facets' features that may touch soon. With `broad_phase`, it is the twin of
// src/solver/xpbd/cpu/contacts/listing.rs.

#import layout::{
    BALL, COLLIDER, HORIZON, MEETS_FAMILY, MEETS_PARTS, OVERLAP, PAIRS_IN_A_SLOT, Pair, REST_SHARE, TOUCHING, TRIANGLE, WRAPS,
}
#import tables::{facets_at, joints_at, joints_count, pairs_count, set_pairs, slack, starts_at, surfaces_at, swept_paths_at}
#import collision::closest_points::{clearance, from_first, gap}
#import common::arithmetic::unit
#import common::bindings::counters
#import xpbd::pairs::{packed_axis, surface_of}
#import xpbd::particles::{PAIRS, ask_for_slots, inverse_masses}
#import xpbd::tiles::listed_within

// Whether any of two surfaces or tiles with these flags may meet.
fn may_meet(a: u32, b: u32) -> bool {
    return ((a ^ b) & COLLIDER) != 0u || (a & b & MEETS_PARTS) != 0u;
}

fn joints_of(own: vec4u) -> vec4u {
    if joints_count() > 0u {
        return vec4u(joints_at(own.x), joints_at(own.y), joints_at(own.z), joints_at(own.w));
    }
    return own;
}

fn list_facets(earlier: u32, later: u32) {
    let a = facets_at(earlier);
    let b = facets_at(later);
    let first = surfaces_at(a.word >> 8u).word;
    let second = surfaces_at(b.word >> 8u).word;
    let is_kin = ((first | second) & COLLIDER) == 0u && first >> 8u == second >> 8u;
    if !may_meet(first, second) || (is_kin && (first & second & MEETS_FAMILY) == 0u) {
        return;
    }
    let is_covered = ((a.word & BALL) != 0u && (b.word & TRIANGLE) != 0u) || ((b.word & BALL) != 0u && (a.word & TRIANGLE) != 0u);
    let is_wrapped = (first & second & WRAPS) != 0u && ((first | second) & COLLIDER) != 0u;
    // Three bits for the points of each, and three times three for their edges.
    var wanted = select(0u, a.word & 7u, (b.word & TRIANGLE) != 0u) | select(0u, (b.word & 7u) << 3u, (a.word & TRIANGLE) != 0u);
    if !is_covered && !is_wrapped {
        wanted |= (((b.word >> 3u) & 7u) * (((a.word >> 3u) & 1u) | (((a.word >> 4u) & 1u) << 3u) | (((a.word >> 5u) & 1u) << 6u))) << 6u;
    }
    for (; wanted != 0u; wanted &= wanted - 1u) {
        let bit = firstTrailingBit(wanted);
        let i = (bit / 3u + 1u) % 3u;
        let j = bit % 3u;
        var own = vec4u(a.particles[i], a.particles[(i + 1u) % 3u], b.particles[j], b.particles[(j + 1u) % 3u]);
        var features = vec2u(4u * earlier + i, 4u * later + j);
        if bit < 6u {
            own = select(vec4u(b.particles[j], a.particles), vec4u(a.particles[j], b.particles), bit < 3u);
            features = 4u * select(vec2u(later, earlier), vec2u(earlier, later), bit < 3u) + vec2u(j, 3u);
        }
        list_pair(own, features, bit >= 6u);
    }
}

fn list_pair(own: vec4u, features: vec2u, edges: bool) {
    let joints = joints_of(own);
    let shares_a_particle = any(joints.zw == joints.xx) || select(joints.y == joints.x, any(joints.zw == joints.yy), edges);
    if shares_a_particle || all(inverse_masses(own) == vec4f()) {
        return;
    }
    let first = surface_of(features.x);
    let second = surface_of(features.y);
    let swept_paths = array(swept_paths_at(own.x), swept_paths_at(own.y), swept_paths_at(own.z), swept_paths_at(own.w));
    let start = from_first(swept_paths[0].anchor, swept_paths[1].anchor, swept_paths[2].anchor, swept_paths[3].anchor);
    let later = start + HORIZON * from_first(swept_paths[0].rate, swept_paths[1].rate, swept_paths[2].rate, swept_paths[3].rate);
    let axis = unit(gap(start, edges));
    let least = min(clearance(start, edges, axis), clearance(later, edges, axis));
    var thickness = first.radius + second.radius;
    if least >= listed_within(thickness) {
        return;
    }
    let at_rest = from_first(starts_at(own.x).xyz, starts_at(own.y).xyz, starts_at(own.z).xyz, starts_at(own.w).xyz);
    let at_first = length(gap(at_rest, edges));
    let fixed = inverse_masses(own) == vec4f();
    let are_held = (fixed.x || (edges && fixed.y)) && (any(fixed.zw) || (!edges && fixed.y));
    let is_left_alone = select(are_held && at_first < OVERLAP * thickness, at_first <= TOUCHING * slack(), first.component == second.component);
    let is_eased = first.component != second.component && at_first < thickness;
    if first.component == second.component {
        thickness = min(thickness, REST_SHARE * at_first);
    }
    if least < listed_within(thickness) && !is_left_alone {
        let index = atomicAdd(&counters.words[PAIRS], 1u);
        if index < pairs_count() {
            set_pairs(index, Pair(own, features, packed_axis(axis), select(thickness, -thickness, is_eased)));
        } else {
            ask_for_slots(index / PAIRS_IN_A_SLOT + 1u, min(own.x, own.y));
        }
    }
}
