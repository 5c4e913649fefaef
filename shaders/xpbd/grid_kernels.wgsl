// The entry points for plain grids. The twin of src/solver/xpbd/cpu/grids/.
//
// Tiles overlap by `HALO` on each side, since the outermost particles lack some forces, and the next their second colour.
// If forces have a dispatch of their own, the halo is half as wide.

#import layout::{ALONE, FORCES_APART, HALO, HOLD, SIDE}
#import tables::{gives_at, grids_at, held_forces_at, materials_at, set_gives_even, set_held_forces, zero}
#import common::bindings::{cursor, later_substeps, part}
#import xpbd::forces::is_held_after
#import xpbd::grid_forces::force_at
#import xpbd::grid_step::{motion_at, step_at}
#import xpbd::grids::{X, Y, between, constants_at, gives, grid, is_on_grid, pair_of_gives, particle_at}
#import xpbd::particles::{finished, keep, state_of, steps}
#import xpbd::strain::{Reading, record}
#import xpbd::stretch::has_give

@group(2) @binding(0) var<storage, read_write> next_positions: array<vec4f>;
// Each is a `Particle`, which as a struct would be stored piece by piece.
@group(2) @binding(1) var<storage, read_write> next_particles: array<array<vec4u, 2>>;

fn is_off_the_grid(tile: vec3u) -> bool {
    return any(tile.xy * (SIDE - 2u * HALO) > grids_at(tile.z).counts);
}

// The first pair of a tile that has all of its forces is one of the first colour.
fn place_in(tile: vec3u, place: vec3u) -> vec2i {
    return vec2i(tile.xy * (SIDE - 2u * HALO) + place.xy) - i32(HALO + 1u);
}

fn is_owned(at: vec2i, place: vec3u) -> bool {
    return is_on_grid(at) && all(place.xy - HALO < vec2u(SIDE - 2u * HALO));
}

// After so many substeps of the stride. Only the tile that `owns` a particle keeps its force.
fn force_after(substeps: u32, at: vec2i, lane: u32, owns: bool) -> vec3f {
    if FORCES_APART || is_held_after(substeps) {
        return held_forces_at(particle_at(at)).xyz;
    }
    let force = force_at(at, lane);
    if HOLD > 1u && owns {
        set_held_forces(particle_at(at), vec4f(force, 0.0));
    }
    workgroupBarrier();
    return force;
}

@compute @workgroup_size(SIDE, SIDE)
fn find_grid_forces(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) place: vec3u) {
    if is_off_the_grid(tile) {
        return;
    }
    grid = grids_at(tile.z);
    let at = place_in(tile, place);
    let force = force_at(at, place.y * SIDE + place.x);
    if is_owned(at, place) {
        set_held_forces(particle_at(at), vec4f(force, 0.0));
    }
}

// One substep. If grids are alone, the result goes to the spare buffers. In company it is only their steps.
@compute @workgroup_size(SIDE, SIDE)
fn step_grids(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) place: vec3u) {
    if is_off_the_grid(tile) {
        return;
    }
    grid = grids_at(tile.z);
    let at = place_in(tile, place);
    let lane = place.y * SIDE + place.x;
    let force = force_after(cursor.x, at, lane, is_owned(at, place));
    let own = state_of(particle_at(at));
    let motion = motion_at(at, lane, own, force);
    if !is_owned(at, place) {
        return;
    }
    let step = step_at(at, own, motion);
    if ALONE {
        let after = finished(own, step, step - own.remainder);
        next_positions[own.index] = vec4f(after.position, own.inverse_mass);
        next_particles[own.index] =
            array(vec4u(bitcast<vec3u>(after.remainder), own.material), vec4u(bitcast<vec3u>(after.velocity), own.kinematic));
    } else {
        steps[own.index] = step;
    }
}

// `part.x` substeps of grids that are alone, and that each fit one tile. They need no halo and no spare buffers.
@compute @workgroup_size(SIDE, SIDE)
fn step_small_grids(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) place: vec3u) {
    grid = grids_at(tile.z);
    let at = vec2i(place.xy);
    let lane = place.y * SIDE + place.x;
    for (var done = 0u; done < part.x + zero(); done++) {
        later_substeps = done;
        let force = force_after(cursor.x + done, at, lane, is_on_grid(at));
        var own = state_of(particle_at(at));
        let motion = motion_at(at, lane, own, force);
        if is_on_grid(at) {
            let step = step_at(at, own, motion);
            own = finished(own, step, step - own.remainder);
        }
        // A tether reads its pin, which finishing moves.
        storageBarrier();
        if is_on_grid(at) {
            keep(own);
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
