// Finds the facets whose boxes overlap. The twin of src/solver/xpbd/cpu/contacts/listing.rs.
//
// A workgroup takes one tile, and narrows its search from groups of tiles to tiles, to facets and to their features. Each
// step gathers what it finds in workgroup memory, so that all invocations share the next.

#import layout::{BALL, Bounds, COLLIDER, Facet, HORIZON, MOST_VISITS, NEIGHBOURS, OVERFLOW, TILE, TILE_FACETS}
#import tables::{bounds_at, bounds_count, facets_at, neighbours_at, surfaces_at, swept_paths_at, tiles_at, tiles_count, zero}
#import common::bindings::report
#import xpbd::listing::{list_facets, may_meet}
#import xpbd::tiles::{around, grown, join, lie_flat}

// The groups that are tried at once.
const GROUPS = 4u * TILE;
// What listing two facets may add to the turns of an invocation's loops.
const MOST_FEATURES = 15u;

// Of the tile's own facets. One that only fills the tile up has no rank.
var<workgroup> own_bounds: array<Bounds, TILE_FACETS>;
var<workgroup> own_ranks: array<u32, TILE_FACETS>;
var<workgroup> near_groups: array<u32, GROUPS>;
var<workgroup> near_tiles: array<u32, TILE>;
// The lane that has the other facet, times `TILE_FACETS`, plus the own facet.
var<workgroup> near_facets: array<u32, TILE * TILE_FACETS>;
// How many have been added to one of those lists.
var<workgroup> added: atomic<u32>;
var<workgroup> total: u32;

// Ends the additions to a list, and returns their number.
fn gathered(lane: u32) -> u32 {
    workgroupBarrier();
    if lane == 0u {
        total = atomicExchange(&added, 0u);
    }
    return workgroupUniformLoad(&total);
}

fn bounds_of(facet: Facet) -> Bounds {
    let a = swept_paths_at(facet.particles.x);
    let b = swept_paths_at(facet.particles.y);
    let c = swept_paths_at(facet.particles.z);
    let start = mat3x3f(a.anchor, b.anchor, c.anchor);
    return grown(join(around(start), around(start + HORIZON * mat3x3f(a.rate, b.rate, c.rate))), surfaces_at(facet.word >> 8u).radius);
}

fn overlap(a: Bounds, b: Bounds) -> bool {
    return all(a.low <= b.high) && all(b.low <= a.high);
}

fn are_one_patch(tile: u32, other: u32) -> bool {
    var found = tile == other;
    for (var at = 0u; at < NEIGHBOURS; at++) {
        found |= neighbours_at(NEIGHBOURS * tile + at) == other;
    }
    return found;
}

// For the box of another tile, or of a group. The tile's own box is not enough, since its balls may lie far apart.
fn reaches(tile: u32, other: u32) -> bool {
    let bounds = bounds_at(other);
    var found = false;
    for (var own = select(TILE_FACETS, zero(), overlap(bounds_at(tile), bounds)); own < TILE_FACETS && !found; own++) {
        found = overlap(own_bounds[own], bounds);
    }
    return found;
}

fn may_touch(tile: u32, other: u32) -> bool {
    return reaches(tile, other) && may_meet(tiles_at(tile).flags, tiles_at(other).flags)
        && !(lie_flat(tile, other) && are_one_patch(tile, other));
}

// Two facets are listed by the one of lower rank, which is the earlier. A collider or a ball may be near very many, and
// leaves it to those.
fn rank_of(index: u32, facet: Facet) -> u32 {
    let kind = 2u * (surfaces_at(facet.word >> 8u).word & COLLIDER) + u32((facet.word & BALL) != 0u);
    return (kind << 30u) | index;
}

// So many workgroups share the tile, and deal the other tiles out among them.
fn query(tile: u32, share: u32, shares: u32, lane: u32) {
    if lane == 0u {
        atomicStore(&added, 0u);
    }
    if lane < TILE_FACETS {
        let facet = facets_at(TILE_FACETS * tile + lane);
        own_bounds[lane] = bounds_of(facet);
        own_ranks[lane] = select(rank_of(TILE_FACETS * tile + lane, facet), ~0u, (facet.word & 255u) == 0u);
    }
    workgroupBarrier();
    var visits = 0u;
    for (var first = tiles_count(); first < bounds_count(); first += GROUPS) {
        for (var group = first + lane; group < min(first + GROUPS, bounds_count()); group += TILE) {
            if reaches(tile, group) {
                near_groups[atomicAdd(&added, 1u)] = group - tiles_count();
            }
        }
        visits += GROUPS / TILE * (TILE_FACETS + 2u) + 3u;
        for (var left = gathered(lane); left > 0u && visits <= MOST_VISITS; left--) {
            let other = TILE * near_groups[left - 1u] + lane;
            if other < tiles_count() && other % shares == share && may_touch(tile, other) {
                near_tiles[atomicAdd(&added, 1u)] = other;
            }
            visits += TILE_FACETS + NEIGHBOURS + 4u + query_tiles(tile, gathered(lane), lane);
        }
        workgroupBarrier();
    }
    if visits > MOST_VISITS {
        report(facets_at(TILE_FACETS * tile).particles.x, OVERFLOW);
    }
}

// The facet that a lane has, of the near tiles from one on.
fn facet_of(first: u32, lane: u32) -> u32 {
    return TILE_FACETS * near_tiles[first + lane / TILE_FACETS] + lane % TILE_FACETS;
}

// Returns the most turns of an invocation's loops.
fn query_tiles(tile: u32, count: u32, lane: u32) -> u32 {
    var turns = 0u;
    for (var first = 0u; first < count; first += TILE / TILE_FACETS) {
        if first + lane / TILE_FACETS < count {
            let other = facet_of(first, lane);
            let rank = rank_of(other, facets_at(other));
            let bounds = bounds_of(facets_at(other));
            for (var own = zero(); own < TILE_FACETS; own++) {
                if own_ranks[own] < rank && overlap(own_bounds[own], bounds) {
                    near_facets[atomicAdd(&added, 1u)] = TILE_FACETS * lane + own;
                }
            }
        }
        let found = gathered(lane);
        for (var at = lane; at < found; at += TILE) {
            let both = vec2u(TILE_FACETS * tile + near_facets[at] % TILE_FACETS, facet_of(first, near_facets[at] / TILE_FACETS));
            list_facets(min(both.x, both.y), max(both.x, both.y));
        }
        workgroupBarrier();
        turns += TILE_FACETS + 3u + (found + TILE - 1u) / TILE * (MOST_FEATURES + 2u);
    }
    return turns;
}
