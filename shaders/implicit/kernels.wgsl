// The entry points. Some give each node an invocation, and the others give each component a workgroup.

#import layout::{MOST_ITERATIONS, STARTING, TILE, WORKGROUP}
#import tables::{components_at, edits_at, edits_count, most_iterations, waves_at}
#import common::bindings::part
#import implicit::colliders::colliders
#import implicit::finish::finish
#import implicit::newton::solve
#import implicit::nodes::{constants, particle_in, positions, states}
#import implicit::pairs::{broad_phase, contact_solve}
#import implicit::predict::{predict, prepare, steer}
#import physics::controls::{edited_velocity, first_edit}

fn node_of(id: vec3u, size: vec3u) -> u32 {
    return id.y * size.x * TILE + id.x;
}

@compute @workgroup_size(TILE)
fn run_steer(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        steer(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_predict(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        predict(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_prepare(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        prepare(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_colliders(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        colliders(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_broad_phase(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        broad_phase(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_first_contacts(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        contact_solve(node_of(id, size), true);
    }
}

@compute @workgroup_size(TILE)
fn run_contacts(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        contact_solve(node_of(id, size), false);
    }
}

@compute @workgroup_size(TILE)
fn run_edit(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if node_of(id, size) < arrayLength(&constants) {
        edit(node_of(id, size));
    }
}

// A component that has been edited starts afresh, since its history no longer holds.
fn edit(node: u32) {
    let first = first_edit(constants[node].first);
    let component = components_at(constants[node].component);
    if first < edits_count() && edits_at(first).particle < component.first_node + component.node_count {
        states[node].scheme = STARTING;
    }
    let row = first_edit(node);
    if row < edits_count() && edits_at(row).particle == node {
        let own = edits_at(row);
        states[node].velocity = edited_velocity(own, states[node].velocity);
        if own.moves != 0u {
            states[node].position = own.place;
            states[node].remainder = own.place_remainder;
            positions[particle_in(component.first_particle + node - component.first_node)] = vec4f(own.place, -1.0);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn run_iteration(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    solve(waves_at(part.x) + group.x, lane, 1u);
}

@compute @workgroup_size(WORKGROUP)
fn run_solve(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    solve(waves_at(part.x) + group.x, lane, most_iterations());
}

@compute @workgroup_size(WORKGROUP)
fn run_finish(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    finish(waves_at(part.x) + group.x, lane);
}

@compute @workgroup_size(WORKGROUP)
fn run_substep(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    substep(waves_at(part.x) + group.x, lane, false);
}

@compute @workgroup_size(WORKGROUP)
fn run_substep_with_colliders(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    substep(waves_at(part.x) + group.x, lane, true);
}

fn wait_for_all() {
    workgroupBarrier();
    storageBarrier();
}

// A whole substep of a small component.
fn substep(index: u32, lane: u32, has_colliders: bool) {
    let first = components_at(index).first_node + lane;
    let end = first - lane + components_at(index).node_count;
    for (var node = first; node < end; node += WORKGROUP) {
        predict(node);
    }
    wait_for_all();
    for (var node = first; node < end; node += WORKGROUP) {
        prepare(node);
    }
    wait_for_all();
    if has_colliders {
        for (var node = first; node < end; node += WORKGROUP) {
            colliders(node);
        }
        wait_for_all();
    }
    solve(index, lane, MOST_ITERATIONS);
    wait_for_all();
    finish(index, lane);
}
