// Applies a program's edits to the particles of a page.

#import layout::{Motion, TILE}
#import tables::{edits_at, edits_count}
#import explicit::particle::{full_velocity, load, me, page, position, slot, store}
#import physics::controls::{edited_velocity, first_edit}

@compute @workgroup_size(TILE)
fn edit(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) invocation: u32) {
    load(workgroup.x, invocation);
    let row = first_edit(page.first_particle + slot);
    if row < edits_count() && edits_at(row).particle == page.first_particle + slot {
        let own = edits_at(row);
        position = select(position, own.place, own.moves != 0u);
        let displacement = select(me.displacement, own.place_remainder, own.moves != 0u);
        me = Motion(displacement, edited_velocity(own, full_velocity()), vec3f());
        store();
    }
}
