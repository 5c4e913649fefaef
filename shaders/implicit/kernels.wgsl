// The entry points. Some give each node an invocation, and the others give each component or each island a workgroup.

#import layout::{
    FIRST_HALF, HAS_LINES, HAS_RIDERS, HAS_WRAPS, IS_COUPLED, MOST_ITERATIONS, PAIR_ROUNDS, RESUMES, ROPES_COLLIDE,
    SECOND_HALF, SLOTS, STARTING, TILE, WITH_COLLIDERS, WITH_PAIRS, WORKGROUP,
}
#import tables::{
    allowance, components_at, edits_at, most_iterations, overhead, pieces_count, progress_at, set_clocks_serial, waves_at,
    zero,
}
#import common::bindings::{cursor, params, part}
#import implicit::broad_phase::{broad_phase, leave_grid}
#import implicit::clock::enter
#import implicit::colliders::colliders
#import implicit::finish::{ask_for_more, finish}
#import implicit::inspect::inspect
#import implicit::islands::{all_enter, member_count, member_of}
#import implicit::newton::solve
#import implicit::nodes::{constants, particle_in, positions, states}
#import implicit::pairs::contact_solve
#import implicit::predict::{predict, prepare, steer}
#import implicit::seats::{correct_seat, find_seat}
#import implicit::wraps::find_wrap
#import physics::controls::{edited_velocity, first_edit}

fn node_of(id: vec3u, size: vec3u) -> u32 {
    return id.y * size.x * TILE + id.x;
}

// A solve that `RESUMES` may still be at work from the round of dispatches before.
fn enter_node(node: u32) -> bool {
    return node < arrayLength(&constants) && enter(constants[node].component)
        && !(RESUMES && progress_at(constants[node].component).iterations > 0u);
}

fn touch(node: u32) {
    if SLOTS > 0u {
        colliders(node);
    }
    if HAS_LINES {
        find_seat(node);
    }
    if HAS_WRAPS {
        find_wrap(node);
    }
}

@compute @workgroup_size(TILE)
fn run_steer(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        steer(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_predict(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        predict(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_prepare(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        prepare(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_colliders(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        touch(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_broad_phase(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        broad_phase(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_seats(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        correct_seat(node_of(id, size));
    }
}

@compute @workgroup_size(TILE)
fn run_first_contacts(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        contact_solve(node_of(id, size), true);
    }
}

@compute @workgroup_size(TILE)
fn run_contacts(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    if enter_node(node_of(id, size)) {
        contact_solve(node_of(id, size), false);
    }
}

@compute @workgroup_size(WORKGROUP)
fn run_iteration(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = waves_at(part.x) + group.x;
    if all_enter(index, lane) {
        solve(index, lane, 1u);
    }
}

@compute @workgroup_size(WORKGROUP)
fn run_solve(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = waves_at(part.x) + group.x;
    if all_enter(index, lane) {
        solve(index, lane, most_iterations());
    }
}

@compute @workgroup_size(WORKGROUP)
fn run_inspect(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = waves_at(part.x) + group.x;
    if all_enter(index, lane) {
        inspect(index, lane);
        for (var own = lane; ROPES_COLLIDE && own < components_at(index).node_count; own += WORKGROUP) {
            leave_grid(components_at(index).first_node + own);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn run_finish(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = waves_at(part.x) + group.x;
    if all_enter(index, lane) {
        finish(index, lane);
        if lane == 0u {
            ask_for_more(index);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn run_edit(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let index = waves_at(part.x) + group.x;
    if all_enter(index, lane) {
        edit(index, lane);
    }
}

// A component that has been edited starts afresh, since its history no longer holds.
fn edit(index: u32, lane: u32) {
    let component = components_at(index);
    let end = component.first_node + component.node_count;
    let rows = vec2u(first_edit(component.first_node), first_edit(end));
    for (var node = component.first_node + lane; rows.x < rows.y && node < end; node += WORKGROUP) {
        states[node].scheme = STARTING;
    }
    for (var row = rows.x + lane; row < rows.y; row += WORKGROUP) {
        let own = edits_at(row);
        let node = own.particle;
        states[node].velocity = edited_velocity(own, states[node].velocity);
        if own.moves != 0u {
            states[node].position = own.place;
            states[node].remainder = own.place_remainder;
            positions[particle_in(component.first_particle + node - component.first_node)] = vec4f(own.place, -1.0);
        }
    }
    if lane == 0u {
        set_clocks_serial(index, params.serial + 1u);
    }
}

// Whole substeps of a small island, until the stride ends or the dispatch has had its iterations.
@compute @workgroup_size(WORKGROUP)
fn run_substeps(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // If ropes collide there is one wave, and it starts at zero.
    let island = waves_at(part.x) + group.x;
    for (var spent = 0u; spent < allowance(); spent += overhead()) {
        if !all_enter(member_of(island, 0u), lane) {
            break;
        }
        // Beside cloth, a dispatch takes one substep, or half of it.
        if !IS_COUPLED || (cursor.x & FIRST_HALF) != 0u {
            spent += solve_substep(island, lane);
        }
        if !IS_COUPLED || (cursor.x & SECOND_HALF) != 0u {
            finish_substep(island, lane);
        }
        if IS_COUPLED {
            break;
        }
    }
    if lane == 0u {
        ask_for_more(member_of(island, 0u));
    }
}

fn wait_for_all() {
    workgroupBarrier();
    storageBarrier();
}

// The stages that give each node an invocation.
const STEER: u32 = 0u;
const PREDICT: u32 = 1u;
const PREPARE: u32 = 2u;
const COLLIDERS: u32 = 3u;
const BROAD_PHASE: u32 = 4u;
const SEATS: u32 = 5u;
const CONTACT_SOLVE: u32 = 6u;

fn each_node(island: u32, lane: u32, stage: u32, is_first: bool) {
    for (var member = 0u; member < member_count(island); member++) {
        let component = components_at(member_of(island, member));
        if ROPES_COLLIDE {
            enter(member_of(island, member));
        }
        for (var node = component.first_node + lane; node < component.first_node + component.node_count; node += WORKGROUP) {
            if stage == STEER {
                steer(node);
            } else if stage == PREDICT {
                predict(node);
            } else if stage == PREPARE {
                prepare(node);
            } else if stage == COLLIDERS {
                touch(node);
            } else if ROPES_COLLIDE && stage == BROAD_PHASE {
                broad_phase(node);
            } else if HAS_LINES && stage == SEATS {
                correct_seat(node);
            } else if ROPES_COLLIDE {
                contact_solve(node, is_first);
            }
        }
    }
    wait_for_all();
}

// Returns the iterations that it took.
fn solve_substep(island: u32, lane: u32) -> u32 {
    if pieces_count() > 0u || HAS_RIDERS {
        each_node(island, lane, STEER, false);
    }
    each_node(island, lane, PREDICT, false);
    each_node(island, lane, PREPARE, false);
    if ROPES_COLLIDE && (cursor.x & WITH_COLLIDERS) != 0u {
        each_node(island, lane, BROAD_PHASE, false);
    }
    if (SLOTS > 0u || HAS_WRAPS) && (cursor.x & WITH_COLLIDERS) != 0u {
        each_node(island, lane, COLLIDERS, false);
    }
    let has_pairs = ROPES_COLLIDE && (cursor.x & WITH_PAIRS) != 0u;
    var iterations = 0u;
    for (var round = 0u; round < select(1u, PAIR_ROUNDS + zero(), ROPES_COLLIDE); round++) {
        if HAS_LINES && has_pairs {
            each_node(island, lane, SEATS, false);
        }
        if has_pairs {
            each_node(island, lane, CONTACT_SOLVE, round == 0u);
        }
        for (var member = 0u; member < member_count(island); member++) {
            iterations = max(iterations, solve(member_of(island, member), lane, select(MOST_ITERATIONS, 1u, ROPES_COLLIDE)));
            wait_for_all();
        }
    }
    return iterations * member_count(island);
}

fn finish_substep(island: u32, lane: u32) {
    for (var member = 0u; member < member_count(island); member++) {
        enter(member_of(island, member));
        inspect(member_of(island, member), lane);
        wait_for_all();
    }
    for (var member = 0u; member < member_count(island); member++) {
        enter(member_of(island, member));
        finish(member_of(island, member), lane);
    }
    wait_for_all();
}
