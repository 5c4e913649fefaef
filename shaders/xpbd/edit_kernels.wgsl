// Applies a program's edits. One invocation takes one.

#import layout::TILE
#import tables::{edits_at, edits_count}
#import physics::controls::edited_velocity
#import xpbd::particles::{particles, positions}

@compute @workgroup_size(TILE)
fn edit(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) size: vec3u) {
    let row = id.y * size.x * TILE + id.x;
    if row < edits_count() {
        let own = edits_at(row);
        particles[own.particle].velocity = edited_velocity(own, particles[own.particle].velocity);
        if own.moves != 0u {
            positions[own.particle] = vec4f(own.place, positions[own.particle].w);
            particles[own.particle].remainder = own.place_remainder;
        }
    }
}
