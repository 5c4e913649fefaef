// The entry points for plain grids, which take whole substeps in one dispatch. The twin of src/solver/xpbd/cpu/grids/.
//
// Tiles overlap by `HALO` on each side: the outermost particles lack some forces, and the next their second colour. If
// grids are alone, the result goes to the spare buffers. In company it is only their steps.

#import layout::{ALONE, HALO, Particle, SIDE}
#import tables::{gives_at, grids_at, materials_at, set_gives_even, zero}
#import common::bindings::{later_substeps, part}
#import xpbd::grid_step::{motion_at, step_at}
#import xpbd::grids::{X, Y, between, constants_at, gives, grid, is_on_grid, pair_of_gives, particle_at}
#import xpbd::particles::{Finished, finished, particles, positions, remainder, steps}
#import xpbd::strain::{Reading, record}
#import xpbd::stretch::has_give

@group(2) @binding(0) var<storage, read_write> next_positions: array<vec4f>;
@group(2) @binding(1) var<storage, read_write> next_particles: array<Particle>;

// One substep. The first pair of a tile that has all of its forces is one of the first colour.
@compute @workgroup_size(SIDE, SIDE)
fn step_grids(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) own: vec3u) {
    if any(tile.xy * (SIDE - 2u * HALO) > grids_at(tile.z).counts) {
        return;
    }
    grid = grids_at(tile.z);
    let at = vec2i(tile.xy * (SIDE - 2u * HALO) + own.xy) - i32(HALO + 1u);
    let owns = is_on_grid(at) && all(own.xy - HALO < vec2u(SIDE - 2u * HALO));
    let motion = motion_at(at, own.y * SIDE + own.x, owns);
    if !owns {
        return;
    }
    let particle = particle_at(at);
    let step = step_at(at, motion);
    if ALONE {
        let after = finished(particle, step, step - remainder(particle));
        next_positions[particle] = after.position;
        next_particles[particle] = after.particle;
    } else {
        steps[particle] = step;
    }
}

// `part.x` substeps of grids that are alone, and that each fit one tile. They need no halo and no spare buffers.
@compute @workgroup_size(SIDE, SIDE)
fn step_small_grids(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) own: vec3u) {
    grid = grids_at(tile.z);
    let at = vec2i(own.xy);
    let particle = particle_at(at);
    for (var done = 0u; done < part.x + zero(); done++) {
        later_substeps = done;
        let motion = motion_at(at, own.y * SIDE + own.x, is_on_grid(at));
        var after = Finished();
        if is_on_grid(at) {
            let step = step_at(at, motion);
            after = finished(particle, step, step - remainder(particle));
        }
        // A tether reads its pin, which finishing moves.
        storageBarrier();
        if is_on_grid(at) {
            positions[particle] = after.position;
            particles[particle] = after.particle;
        }
        storageBarrier();
        workgroupBarrier();
    }
}

// After an odd number of substeps.
@compute @workgroup_size(SIDE, SIDE)
fn move_gives(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) own: vec3u) {
    grid = grids_at(tile.z);
    let at = vec2i(tile.xy * SIDE + own.xy);
    if is_on_grid(at) && has_give(0u) {
        set_gives_even(pair_of_gives(at), gives_at(pair_of_gives(at)).odd);
    }
}

// At the end of a frame.
@compute @workgroup_size(SIDE, SIDE)
fn inspect_grid(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) place: vec3u) {
    grid = grids_at(tile.z);
    let at = vec2i(tile.xy * SIDE + place.xy);
    if !is_on_grid(at) {
        return;
    }
    let own = constants_at(at);
    let material = materials_at(grid.material);
    if has_give(0u) {
        gives = gives_at(pair_of_gives(at)).even;
    }
    for (var axis = 0u; axis < 2u; axis++) {
        // A thread that is missing, or joins two pins, pulls nothing.
        if own.pull[axis] > 0.0 {
            let reading = Reading(
                particle_at(at),
                length(between(at, at + select(X, Y, axis == 1u))[0]) - grid.rest[axis] - own.surplus[axis],
                1.0 / grid.gauge_lengths[axis],
                1.0,
                1.0 / max(grid.gauge_lengths[axis], material.spacing),
                grid.soft != 0u,
                true,
                own.compliance[axis],
                1.0 / own.pull[axis],
                material.gauge + 1u + select(u32(at.y), grid.counts.y + u32(at.x), axis == 1u),
            );
            gives = select(gives, vec2f(record(reading, material, gives[axis])), vec2u(0u, 1u) == vec2u(axis));
        }
    }
    if has_give(0u) {
        set_gives_even(pair_of_gives(at), gives);
    }
}
