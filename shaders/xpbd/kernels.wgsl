// The entry points of the indexed path. Each takes particles, carts, a batch of elements, or a list whose length only
// the device knows; a fixed number of invocations take that in turn. The module `batch` reads the elements.

#import batch::{batch_bending_element, batch_count, batch_face, batch_node, batch_rod, batch_stretch, batch_supports}
#import layout::{CAN_PART, OVERSHOOT, TILE}
#import tables::{carts_count, element_supports_at, query_count}
#import common::bindings::counters
#import xpbd::broad_phase::{anchor, fit, query, strays}
#import xpbd::ccd_clamp::{alarmed_pairs, ccd_clamp, clamp_steps}
#import xpbd::colliders::{collide, depenetrate}
#import xpbd::contact_solve::{apply_pushes, contact_solve, empty_cache, weigh}
#import xpbd::forces::{aerodynamics, bend, limit, predict, stretch, tether}
#import xpbd::narrow_phase::{listed_contacts, listed_pairs, narrow_phase}
#import xpbd::particles::{STALE, finish, is_met, particles}
#import xpbd::strain::inspect
#import xpbd::track::{guide, roll}

fn index_of(id: vec3u, size: vec3u) -> u32 {
    return id.y * size.x * TILE + id.x;
}

fn invocations(size: vec3u) -> u32 {
    return size.x * size.y * TILE;
}

// Whether the batch has such an element, and no tear has taken it.
fn is_there(index: u32) -> bool {
    return index < batch_count() && (!CAN_PART || is_met(element_supports_at(batch_supports() + index)));
}

@compute @workgroup_size(TILE)
fn run_predict(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        predict(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_tether(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        tether(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_collide(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        collide(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_depenetrate(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        depenetrate(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_strays(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        strays(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_anchor(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        anchor(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_apply_pushes(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        apply_pushes(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_finish(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < arrayLength(&particles) {
        finish(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_empty_cache(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    // The search is over.
    if index_of(id, size) == 0u {
        atomicStore(&counters.words[STALE], 0u);
    }
    if index_of(id, size) < arrayLength(&particles) {
        empty_cache(index_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_query(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < query_count() {
        query(index_of(id, size));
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

@compute @workgroup_size(TILE)
fn run_aerodynamics(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if is_there(index_of(id, size)) {
        aerodynamics(batch_face(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_bend(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if is_there(index_of(id, size)) {
        bend(batch_bending_element(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_stretch(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        stretch(batch_stretch(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_inspect(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        inspect(batch_stretch(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_limit(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        limit(batch_rod(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_fit(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if index_of(id, size) < batch_count() {
        fit(batch_node(index_of(id, size)));
    }
}

@compute @workgroup_size(TILE)
fn run_narrow_phase(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_pairs(); at += invocations(size)) {
        narrow_phase(at);
    }
}

@compute @workgroup_size(TILE)
fn run_weigh(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_contacts(); at += invocations(size)) {
        weigh(at, false);
    }
}

@compute @workgroup_size(TILE)
fn run_weigh_last(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_contacts(); at += invocations(size)) {
        weigh(at, true);
    }
}

@compute @workgroup_size(TILE)
fn run_solve_gently(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_contacts(); at += invocations(size)) {
        contact_solve(at, 1.0, false);
    }
}

@compute @workgroup_size(TILE)
fn run_solve_hard(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_contacts(); at += invocations(size)) {
        contact_solve(at, OVERSHOOT, false);
    }
}

@compute @workgroup_size(TILE)
fn run_solve_last(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_contacts(); at += invocations(size)) {
        contact_solve(at, OVERSHOOT, true);
    }
}

@compute @workgroup_size(TILE)
fn run_ccd_clamp(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < listed_pairs(); at += invocations(size)) {
        ccd_clamp(at);
    }
}

@compute @workgroup_size(TILE)
fn run_clamp_steps(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    for (var at = index_of(id, size); at < alarmed_pairs(); at += invocations(size)) {
        clamp_steps(at);
    }
}
