// The forces on a particle of a plain grid: bending, shear, the air and soft threads.
//
// Each invocation has one particle, and the two bends, the cell and the threads that start there. Its neighbours take
// their shares of those forces from workgroup memory. The particles' states come from there too, which takes far fewer
// registers than loading each neighbour's from storage.

#import layout::{AERODYNAMICS, BENDING, Coefficients, HAS_SOFT_THREADS, SIDE, STRETCH}
#import tables::materials_at
#import common::arithmetic::{rounded, unit}
#import xpbd::forces::{lead, midway}
#import xpbd::grids::{X, Y, constants_at, grid, is_on_grid, particle_at, post, posted, posts}
#import xpbd::laws::{moment, on_a_face}
#import xpbd::particles::{State, inverse_masses, particles, state_of}

// A tile with a border of one particle, whose positions, remainders and velocities are staged.
const WIDTH = SIDE + 2u;
const AREA = WIDTH * WIDTH;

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

fn state_for(slot: u32, corner: vec2i) -> State {
    return state_of(particle_at(corner + vec2i(vec2u(slot % WIDTH, slot / WIDTH))));
}

fn stage(slot: u32, own: State) {
    posts[slot] = vec4f(own.position, 0.0);
    posts[AREA + slot] = vec4f(own.remainder, 0.0);
    posts[2u * AREA + slot] = vec4f(own.velocity, 0.0);
}

// `edge_midway` for two slots.
fn between_midway(start: u32, end: u32) -> mat2x3f {
    let apart = rounded(posts[end].xyz - posts[start].xyz) + rounded(posts[AREA + end].xyz - posts[AREA + start].xyz);
    let rate = posts[2u * AREA + end].xyz - posts[2u * AREA + start].xyz;
    return mat2x3f(apart + lead() * rate, rate);
}

// It is right for all but the outermost invocations of a tile.
fn force_at(at: vec2i, lane: u32) -> vec3f {
    let place = vec2u(lane % SIDE, lane / SIDE);
    let extra = min(lane + SIDE * SIDE, AREA - 1u);
    // All loads come first, so that they wait together.
    let first = state_for(lane, at - vec2i(place) - 1);
    let second = state_for(extra, at - vec2i(place) - 1);
    let own = constants_at(at);
    stage(lane, first);
    if lane + SIDE * SIDE < AREA {
        stage(extra, second);
    }
    workgroupBarrier();
    let slot = (place.y + 1u) * WIDTH + place.x + 1u;
    let left = between_midway(slot - 1u, slot);
    let right = between_midway(slot, slot + 1u);
    let up = between_midway(slot - WIDTH, slot);
    let down = between_midway(slot, slot + WIDTH);
    let far = between_midway(slot + WIDTH, slot + WIDTH + 1u);
    let across = right + far;
    let upright = down + between_midway(slot + 1u, slot + WIDTH + 1u);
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
    workgroupBarrier();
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
