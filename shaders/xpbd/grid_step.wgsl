// A particle's step in a plain grid.
//
// Each invocation has one particle, and the two bends, the cell and the threads that start there. It hands their forces to
// its neighbours through workgroup memory, where the tile's threads are then corrected too.

#import layout::{
    AERODYNAMICS, BENDING, COLLIDERS, Coefficients, ENDLESS, GIVING, HAS_CONTACTS, HAS_SOFT_THREADS, HAS_STIFF_THREADS,
    HAS_TETHERS, HOLD, SHORTEST_SQUARED, SIDE, STRETCH, TETHER, VISCOUS,
}
#import tables::{gives_at, held_forces_at, materials_at, set_free_steps, set_gives_even, set_gives_odd, set_held_forces}
#import common::arithmetic::{rounded, unit}
#import common::bindings::substep
#import xpbd::colliders::collided
#import xpbd::forces::{edge_midway, is_held, midway}
#import xpbd::grids::{X, Y, between, constants_at, gives, grid, is_on_grid, pair_of_gives, particle_at}
#import xpbd::laws::{moment, on_a_face, predicted, stiff_thread, tethered}
#import xpbd::particles::{inverse_mass, inverse_masses, particles, remainder}
#import xpbd::stretch::has_give
#import xpbd::tiles::check_path

// Five vectors for each invocation: the forces from its neighbours on the left, on the right, above, below and diagonally.
// Once it has read those, the first two hold its motion in each colour. As `vec3f` they would be a third larger.
var<workgroup> inboxes: array<array<f32, SIDE * SIDE>, 15>;

fn bend(turn: mat2x3f, own: Coefficients, kind: u32) -> vec3f {
    return moment(turn, 0.0, own.lag[kind]) * own.bending[kind];
}

// What wraps round reaches only the halo, or is zero.
fn lane_beside(lane: u32, way: vec2i) -> u32 {
    return u32(i32(lane) + way.x + i32(SIDE) * way.y) % (SIDE * SIDE);
}

fn post(inbox: u32, lane: u32, vector: vec3f) {
    inboxes[3u * inbox][lane] = vector.x;
    inboxes[3u * inbox + 1u][lane] = vector.y;
    inboxes[3u * inbox + 2u][lane] = vector.z;
}

fn posted(inbox: u32, lane: u32) -> vec3f {
    return vec3f(inboxes[3u * inbox][lane], inboxes[3u * inbox + 1u][lane], inboxes[3u * inbox + 2u][lane]);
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

// Both ends of a thread work out its correction, each for itself. `spans` lead to the neighbours before and after.
fn stretched(at: vec2i, lane: u32, motion: vec3f, spans: mat2x3f, axis: u32, colour: u32) -> vec3f {
    post(colour, lane, motion);
    workgroupBarrier();
    let is_first = u32(at[axis] & 1) == colour;
    let way = select(-1, 1, is_first) * select(X, Y, axis == 1u);
    let span = select(spans[0], spans[1], is_first) + rounded(posted(colour, lane_beside(lane, way)) - motion);
    let size = sqrt(dot(span, span) + SHORTEST_SQUARED);
    let own = constants_at(min(at, at + way));
    let pull = select(own.pull[axis], 0.0, grid.soft != 0u);
    var impulse = pull * (size - grid.rest[axis]);
    if GIVING && pull > 0.0 {
        var give = 0.0;
        if has_give(0u) {
            let pair = gives_at(pair_of_gives(min(at, at + way)));
            give = select(pair.even, pair.odd, substep() % 2u == 1u)[axis];
        }
        let is_viscous = (materials_at(grid.material).flags & VISCOUS) != 0u;
        let solved = stiff_thread(size - grid.rest[axis] - own.surplus[axis], give, 1.0 / pull, own.compliance[axis], is_viscous, -ENDLESS);
        impulse = solved.x;
        gives = select(gives, solved.yy, (vec2u(0u, 1u) == vec2u(axis)) & vec2(is_first));
    }
    return motion + span * (impulse / size * inverse_mass(particle_at(at)));
}

fn between_midway(start: vec2i, end: vec2i) -> mat2x3f {
    return edge_midway(particle_at(start), particle_at(end));
}

// Posts the forces of a particle's elements on its neighbours, and returns those on itself. Threads that are soft are
// never held.
fn share_forces(at: vec2i, lane: u32) -> vec3f {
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
    post(0u, lane_beside(lane, X), shears[1] + twist + air - bends[0] - threads[0]);
    post(1u, lane_beside(lane, -X), -bends[0]);
    post(2u, lane_beside(lane, Y), twist - shears[1] + air - bends[1] - threads[1]);
    post(3u, lane_beside(lane, -Y), -bends[1]);
    post(4u, lane_beside(lane, X + Y), air - shears[0] - twist);
    return shears[0] - twist + air + 2.0 * (bends[0] + bends[1]) + threads[0] + threads[1];
}

// A particle's motion under its forces and its threads. Only the tile that `owns` it keeps the forces that are to be held.
fn motion_at(at: vec2i, lane: u32, owns: bool) -> vec3f {
    var force = vec3f();
    if is_held() {
        force = held_forces_at(particle_at(at)).xyz;
    } else {
        force = share_forces(at, lane);
    }
    workgroupBarrier();
    if !is_held() {
        force += (posted(0u, lane) + posted(1u, lane)) + (posted(2u, lane) + posted(3u, lane)) + posted(4u, lane);
        if HOLD > 1u && owns {
            set_held_forces(particle_at(at), vec4f(force, 0.0));
        }
    }
    var motion = rounded(predicted(particle_at(at), force));
    if HAS_STIFF_THREADS && STRETCH {
        let spans = array(
            mat2x3f(between(at, at - X)[0], between(at, at + X)[0]), mat2x3f(between(at, at - Y)[0], between(at, at + Y)[0])
        );
        motion = stretched(at, lane, stretched(at, lane, motion, spans[0], 0u, 0u), spans[0], 0u, 1u);
        motion = stretched(at, lane, stretched(at, lane, motion, spans[1], 1u, 0u), spans[1], 1u, 1u);
    }
    return motion;
}

// Keeps its threads' gives, and holds it by its tethers and the solids.
fn step_at(at: vec2i, motion: vec3f) -> vec3f {
    let particle = particle_at(at);
    if GIVING && has_give(0u) && substep() % 2u == 0u {
        set_gives_odd(pair_of_gives(at), gives);
    } else if GIVING && has_give(0u) {
        set_gives_even(pair_of_gives(at), gives);
    }
    var step = remainder(particle) + motion;
    if TETHER && HAS_TETHERS {
        step = tethered(particle, step);
    }
    if COLLIDERS && HAS_CONTACTS {
        set_free_steps(particle, vec4f(step, 0.0));
    }
    if COLLIDERS {
        step = collided(particle, step, true);
    }
    if COLLIDERS && HAS_CONTACTS {
        check_path(particle, step);
    }
    return step;
}
