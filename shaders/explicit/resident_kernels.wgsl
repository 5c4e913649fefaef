// A batch of substeps in one dispatch. The module `program` calls the scene's stages in order.

#import layout::TILE
#import program::{opening, substep}
#import tables::batch
#import common::bindings::{cursor, params}
#import explicit::integrate::settle
#import explicit::particle::{done, load, store}
#import explicit::resident::meet_neighbours

@compute @workgroup_size(TILE)
fn run_batch(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) invocation: u32) {
    load(workgroup.x, invocation);
    meet_neighbours();
    opening();
    let end = min(cursor.x + batch(), params.substeps);
    // `done` is private, so a loop on it could hold no barrier.
    for (var uniform_done = cursor.x; uniform_done < end; uniform_done++) {
        done = uniform_done;
        substep();
    }
    settle();
    store();
}
