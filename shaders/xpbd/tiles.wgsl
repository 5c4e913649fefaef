// The swept paths of particles, the boxes and cones of tiles, and the boxes of groups of `TILE` tiles. The twin of
// src/solver/xpbd/cpu/contacts/tiles.rs, but that here all pairs are sought again when any particle strays.

#import layout::{
    BAND, Bounds, CAN_PART, CLAMPED, Cone, FLOOR, HORIZON, MOVES, PATCH, PUSHED, SHORTEST_SQUARED, STRAY, SweptPath,
    TILE, TILE_FACETS,
}
#import tables::{
    bounds_at, cones_at, facets_at, set_bounds, set_cones, set_swept_paths, slack, supports_at, swept_paths_at,
    tiles_at, tiles_count,
}
#import common::arithmetic::{rounded, squared, unit}
#import common::bindings::counters
#import xpbd::particles::{AGE, FITTED, STALE, State, any_has_parted, motion_of, position}

// The boxes of a workgroup's tiles, which are one group.
var<workgroup> fitted: array<Bounds, TILE>;

fn is_stale() -> bool {
    return atomicLoad(&counters.words[STALE]) != 0u;
}

// How near two features of a joint thickness must come along their swept paths to be listed.
fn listed_within(thickness: f32) -> f32 {
    return max(thickness + BAND * slack(), FLOOR * thickness + 2.0 * CLAMPED * slack()) + (2.0 * STRAY + PUSHED) * slack();
}

fn check_path(own: State, step: vec3f) {
    let swept_path = swept_paths_at(own.index);
    let ahead = min(f32(atomicLoad(&counters.words[AGE])) + 1.0, HORIZON);
    if length(rounded(own.position - swept_path.anchor) + step - ahead * swept_path.rate) > STRAY * slack() {
        atomicStore(&counters.words[STALE], 1u);
    }
}

fn lay_path(particle: u32) {
    set_swept_paths(particle, SweptPath(position(particle), motion_of(particle)));
}

// Where some corners are, so many substeps along the paths that are being laid.
fn corners_after(own: vec3u, substeps: f32) -> mat3x3f {
    let motions = mat3x3f(motion_of(own.x), motion_of(own.y), motion_of(own.z));
    return mat3x3f(position(own.x), position(own.y), position(own.z)) + motions * substeps;
}

fn around(corners: mat3x3f) -> Bounds {
    return Bounds(min(min(corners[0], corners[1]), corners[2]), max(max(corners[0], corners[1]), corners[2]));
}

fn join(a: Bounds, b: Bounds) -> Bounds {
    return Bounds(min(a.low, b.low), max(a.high, b.high));
}

fn grown(own: Bounds, radius: f32) -> Bounds {
    let margin = radius + 0.5 * listed_within(0.0);
    return Bounds(own.low - margin, own.high + margin);
}

// A facet's normal, as long as its least height.
fn height_of(corners: mat3x3f) -> vec3f {
    let first = corners[1] - corners[0];
    let second = corners[2] - corners[0];
    return cross(first, second) * inverseSqrt(max(max(squared(first), squared(second)), squared(second - first)) + SHORTEST_SQUARED);
}

fn fit_tile(index: u32) {
    let tile = tiles_at(index);
    if (tile.flags & MOVES) == 0u && atomicLoad(&counters.words[FITTED]) != 0u {
        fitted[index % TILE] = bounds_at(index);
        return;
    }
    var whole = around(corners_after(facets_at(TILE_FACETS * index).particles, 0.0));
    var sum = vec3f();
    var is_patch = (tile.flags & PATCH) != 0u;
    // Each facet at either end of its paths. One that fills a tile up repeats the first.
    for (var turn = 0u; turn < 2u * TILE_FACETS; turn++) {
        let facet = TILE_FACETS * index + turn / 2u;
        let corners = corners_after(facets_at(facet).particles, f32(turn % 2u) * HORIZON);
        whole = join(whole, around(corners));
        sum += height_of(corners);
        is_patch = is_patch && !(CAN_PART && any_has_parted(supports_at(facet)));
    }
    let axis = unit(sum);
    let needed = listed_within(2.0 * tile.radius);
    var cosine = select(2.0, 0.0, is_patch);
    for (var turn = 0u; turn < 2u * TILE_FACETS && cosine < 1.0; turn++) {
        let height = height_of(corners_after(facets_at(TILE_FACETS * index + turn / 2u).particles, f32(turn % 2u) * HORIZON));
        let along = dot(height, axis);
        let sines = sqrt(max((squared(height) - needed * needed) * (squared(height) - along * along), 0.0));
        cosine = max(cosine, select(2.0, (along * needed + sines) / squared(height), along > needed));
    }
    fitted[index % TILE] = grown(whole, tile.radius);
    set_bounds(index, fitted[index % TILE]);
    set_cones(index, Cone(axis, cosine));
}

// The boxes of the groups follow those of the tiles.
fn fit_group(group: u32) {
    var whole = fitted[0];
    for (var tile = 1u; tile < min(TILE, tiles_count() - TILE * group); tile++) {
        whole = join(whole, fitted[tile]);
    }
    set_bounds(tiles_count() + group, whole);
}

// Whether two tiles that make one patch are so flat that they cannot touch.
fn lie_flat(first: u32, second: u32) -> bool {
    let a = cones_at(first);
    let b = cones_at(second);
    let sines = sqrt(max((1.0 - a.cosine * a.cosine) * (1.0 - b.cosine * b.cosine), 0.0));
    return max(a.cosine, b.cosine) < 1.0 && dot(a.axis, b.axis) > a.cosine * b.cosine - sines;
}
