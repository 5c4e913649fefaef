// The forces on a particle of a plain grid: bending, shear, the air and soft threads.
//
// Each invocation has one particle, and the two bends, the cell and the threads that start there. Its neighbours take
// their shares of those forces from workgroup memory.

#import layout::{AERODYNAMICS, BENDING, Coefficients, HAS_SOFT_THREADS, STRETCH}
#import tables::materials_at
#import common::arithmetic::unit
#import xpbd::forces::{edge_midway, midway}
#import xpbd::grids::{X, Y, constants_at, grid, is_on_grid, particle_at, post, posted}
#import xpbd::laws::{moment, on_a_face}
#import xpbd::particles::{inverse_masses, particles}

fn bend(turn: mat2x3f, own: Coefficients, kind: u32) -> vec3f {
    return moment(turn, 0.0, own.lag[kind]) * own.bending[kind];
}

// The air's force on each corner of a cell.
fn air_on_corners(at: vec2i, across: mat2x3f, down: mat2x3f, upright: vec3f) -> vec3f {
    let corners = vec4u(particle_at(at), particle_at(at + X), particle_at(at + Y), particle_at(at + X + Y));
    let masses = inverse_masses(corners);
    let lightest = max(max(masses.x, masses.y), max(masses.z, masses.w));
    let mean = across * 0.25 + down * 0.5;
    let velocity = particles[corners.x].velocity + mean[1];
    return 0.25 * on_a_face(materials_at(grid.material), midway(corners.x) + mean[0], velocity, cross(across[0], upright) * 0.25, lightest);
}

// The force of a soft thread on its first end.
fn soft_thread(thread: mat2x3f, own: Coefficients, axis: u32) -> vec3f {
    let direction = unit(thread[0]);
    let elastic = own.pull[axis] * (length(thread[0]) - grid.rest[axis] - own.surplus[axis]);
    return direction * (elastic + own.damping[axis] * dot(direction, thread[1]));
}

fn between_midway(start: vec2i, end: vec2i) -> mat2x3f {
    return edge_midway(particle_at(start), particle_at(end));
}

// It is right for all but the outermost invocations of a tile.
fn force_at(at: vec2i, lane: u32) -> vec3f {
    let own = constants_at(at);
    let left = between_midway(at - X, at);
    let right = between_midway(at, at + X);
    let up = between_midway(at - Y, at);
    let down = between_midway(at, at + Y);
    let far = between_midway(at + Y, at + X + Y);
    let across = right + far;
    let upright = down + between_midway(at + X, at + X + Y);
    // The bends' moments; then the cell's shear along each diagonal, its twist and the air; and the soft threads.
    var bends = mat2x3f();
    var shears = mat2x3f();
    var twist = vec3f();
    var air = vec3f();
    var threads = mat2x3f();
    if BENDING {
        bends = mat2x3f(bend(right - left, own, 0u), bend(down - up, own, 1u));
        let skewing = dot(across[1], upright[0]) + dot(upright[1], across[0]);
        let shear = own.shear * (dot(across[0], upright[0]) - grid.rest.z + own.lag.z * skewing);
        shears = mat2x3f(across[0] + upright[0], across[0] - upright[0]) * shear;
        twist = bend(far - right, own, 2u);
    }
    if AERODYNAMICS && is_on_grid(at) && is_on_grid(at + X + Y) {
        air = air_on_corners(at, across, down, upright[0]);
    }
    if HAS_SOFT_THREADS && STRETCH && grid.soft != 0u {
        threads = mat2x3f(soft_thread(right, own, 0u), soft_thread(down, own, 1u));
    }
    // For its neighbours on the right, on the left, below and above. The diagonal one's is in the fourth numbers.
    let diagonal = air - shears[0] - twist;
    post(0u, lane, vec4f(shears[1] + twist + air - bends[0] - threads[0], diagonal.x));
    post(1u, lane, vec4f(-bends[0], diagonal.y));
    post(2u, lane, vec4f(twist - shears[1] + air - bends[1] - threads[1], diagonal.z));
    post(3u, lane, vec4f(-bends[1], 0.0));
    let on_itself = shears[0] - twist + air + 2.0 * (bends[0] + bends[1]) + threads[0] + threads[1];
    workgroupBarrier();
    let along_the_row = posted(0u, lane, -X).xyz + posted(1u, lane, X).xyz;
    let along_the_column = posted(2u, lane, -Y).xyz + posted(3u, lane, Y).xyz;
    let from_the_corner = vec3f(posted(0u, lane, -X - Y).w, posted(1u, lane, -X - Y).w, posted(2u, lane, -X - Y).w);
    return on_itself + (along_the_row + along_the_column + from_the_corner);
}
