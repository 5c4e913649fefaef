// The entry points of the indexed path. Each takes particles, carts, a batch of elements, or a list whose length only
// the device knows; a fixed number of invocations take that in turn. The module `batch` reads the elements, and
// `part.x` has the flags of what a dispatch does.

#import batch::{batch_count, batch_first, batch_rod, batch_stretch}
#import layout::{
    COASTS, COLLIDER, DO_AIR, DO_BENDING, DO_CHECK_PATH, DO_COLLIDE, DO_DEPENETRATE, DO_FINISH, DO_HARD, DO_PUSH, DO_REST, DO_TETHER,
    FUSED, HAS_CONTACTS, HAS_TETHERS, HORIZON, NONE, OVERSHOOT, TILE, Tally,
}
#import tables::{
    carts_count, gauges_count, materials_at, particle_count, rings_count, set_free_steps, set_tally, slips_at, tally_at,
    tiles_at, tiles_count, zero,
}
#import common::bindings::{counters, part}
#import xpbd::broad_phase::query
#import xpbd::ccd_clamp::{ccd_clamp, share_lost}
#import xpbd::colliders::collided
#import xpbd::contact_solve::{claims_on, contact_solve, forget_pushes, keep_slip, note_slip, pushed}
#import xpbd::forces::{find_moments, is_held, predict}
#import xpbd::laws::tethered
#import xpbd::narrow_phase::{listed_contacts, listed_pairs, narrow_phase}
#import xpbd::pace::{judge, read_gauge}
#import xpbd::particles::{AGE, ALARM, BUCKET, CONTACTS, FITTED, PAIRS, STALE, finished, keep, particles, state_of, steps, word_of}
#import xpbd::strain::{inspect, inspect_triangle}
#import xpbd::stretch::{limit, stretch, stretch_triangle}
#import xpbd::tiles::{check_path, fit_group, fit_tile, is_stale, lay_path}
#import xpbd::track::{guide, roll}

fn index_of(id: vec3u, size: vec3u) -> u32 {
    return id.y * size.x * TILE + id.x;
}

fn invocations(size: vec3u) -> u32 {
    return size.x * size.y * TILE;
}

// Without the zero from storage, Mesa 22 compiles a kernel anew at each dispatch.
fn does(flags: u32) -> bool {
    return ((part.x | zero()) & flags) != 0u;
}

// All that a particle does by itself, in the order of the flags.
@compute @workgroup_size(TILE)
fn run_particles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let particle = index_of(id, size);
    if particle >= arrayLength(&particles) {
        return;
    }
    let own = state_of(particle);
    let flags = materials_at(own.material).flags;
    var step = select(steps[particle], own.remainder, does(DO_REST));
    if HAS_TETHERS && does(DO_TETHER) && (flags & FUSED) == 0u {
        step = tethered(own, step);
    }
    if HAS_CONTACTS && does(DO_COLLIDE) {
        set_free_steps(particle, vec4f(step, 0.0));
    }
    if HAS_CONTACTS && does(DO_PUSH) {
        // The narrow phase has taken its slips.
        atomicStore(&counters.words[word_of(particle, BUCKET)], 0u);
        if claims_on(particle) == 0u {
            return;
        }
        step = pushed(particle);
    }
    if does(DO_COLLIDE | DO_PUSH | DO_DEPENETRATE) {
        step = collided(own, step, !does(DO_DEPENETRATE));
    }
    if HAS_CONTACTS && does(DO_CHECK_PATH) {
        check_path(own, step);
    }
    let is_still = particle >= particle_count() && own.kinematic == NONE && (flags & COASTS) == 0u;
    if !does(DO_FINISH) || is_still {
        steps[particle] = step;
        return;
    }
    let motion = step - own.remainder;
    var lost = vec3f();
    if HAS_CONTACTS {
        lost = motion * share_lost(particle, motion);
        forget_pushes(particle);
    }
    let after = finished(own, step - lost, motion - lost);
    keep(after);
    // A particle that nothing predicts then stays where it is.
    steps[particle] = after.remainder;
}

@compute @workgroup_size(TILE)
fn run_moments(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < rings_count() && !is_held() {
        find_moments(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_predict(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        predict(index_of(id, size), does(DO_BENDING), does(DO_AIR));
    }
}

@compute @workgroup_size(TILE)
fn run_stretch(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        stretch(batch_stretch(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_stretch_triangles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        stretch_triangle(batch_first() + index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_limit(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        limit(batch_rod(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_guide(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < carts_count() {
        guide(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_roll(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < carts_count() {
        roll(index_of(id, size));
    }
}

// This and the next do next to nothing unless a particle has strayed.
@compute @workgroup_size(TILE)
fn run_fit_tiles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let index = index_of(id, size);
    if index == 0u {
        atomicStore(&counters.words[AGE], select(min(atomicLoad(&counters.words[AGE]) + 1u, u32(HORIZON)), 1u, is_stale()));
        atomicStore(&counters.words[PAIRS], select(atomicLoad(&counters.words[PAIRS]), 0u, is_stale()));
        atomicStore(&counters.words[CONTACTS], 0u);
        atomicStore(&counters.words[ALARM], 0u);
    }
    if is_stale() && index < arrayLength(&particles) {
        lay_path(index);
    }
    if is_stale() && index < tiles_count() {
        fit_tile(index);
    }
    workgroupBarrier();
    if index % TILE == 0u && index < tiles_count() && is_stale() {
        fit_group(index / TILE);
    }
}

var<workgroup> searches: u32;

// Here `part.x` is the number of workgroups for each tile.
@compute @workgroup_size(TILE)
fn run_query(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) size: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = group.y * size.x + group.x;
    let tile = index / part.x;
    if lane == 0u {
        // A run that has blown up has no neighbours left to find, and its search could take without end.
        let has_blown_up = atomicLoad(&counters.frame) != NONE && atomicLoad(&counters.wanted) == NONE;
        searches = u32(is_stale() && !has_blown_up && tile < tiles_count() && (tiles_at(tile).flags & COLLIDER) == 0u);
    }
    if workgroupUniformLoad(&searches) != 0u {
        query(tile, index % part.x, part.x, lane);
    }
}

@compute @workgroup_size(TILE)
fn run_narrow_phase(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) == 0u {
        atomicStore(&counters.words[STALE], 0u);
        atomicStore(&counters.words[FITTED], 1u);
    }
    for (var at = index_of(id, size); at < listed_pairs(); at += invocations(size)) {
        narrow_phase(at);
    }
}

@compute @workgroup_size(TILE)
fn run_contact_solve(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_contacts(); at += invocations(size)) {
        contact_solve(at, select(1.0, OVERSHOOT, does(DO_HARD)));
    }
}

@compute @workgroup_size(TILE)
fn run_ccd_clamp(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) == 0u {
        set_tally(0u, Tally(listed_contacts()));
    }
    for (var at = index_of(id, size); at < listed_contacts(); at += invocations(size)) {
        note_slip(at);
    }
    for (var at = index_of(id, size); at < listed_pairs(); at += invocations(size)) {
        ccd_clamp(at);
    }
}

// After a state is loaded, when the buckets are empty.
@compute @workgroup_size(TILE)
fn run_chain_slips(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < tally_at(0u).slips; at += invocations(size)) {
        keep_slip(at, slips_at(at).features, slips_at(at).way);
    }
}

@compute @workgroup_size(TILE)
fn run_inspect(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        inspect(batch_stretch(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_inspect_triangles(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        inspect_triangle(batch_first() + index_of(id, size));
    }
}

// One workgroup does this, so that it can wait for all gauges.
@compute @workgroup_size(TILE)
fn run_judge(@builtin(local_invocation_index) lane: u32) {
    for (var gauge = lane; gauge < gauges_count(); gauge += TILE) {
        read_gauge(gauge);
    }
    storageBarrier();
    if lane == 0u {
        judge();
    }
}
