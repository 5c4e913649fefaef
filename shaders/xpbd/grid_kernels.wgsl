// A whole substep of plain grids in one dispatch. The twin of src/solver/xpbd/cpu/grids/.
//
// Each invocation gathers the forces on one particle, and a workgroup corrects the threads of its tile in shared
// memory. Tiles overlap by two, since the outermost particles lack their second colour. The result goes to the spare
// buffers.

#import layout::{
    AERODYNAMICS, BENDING, COLLIDERS, Coefficients, Face, Grid, HAS_SOFT_THREADS, HAS_STIFF_THREADS, HAS_TETHERS,
    OVERSTRETCHED, Particle, SHORTEST_SQUARED, SIDE, STRETCH, TETHER,
}
#import tables::{coefficients_at, grids_at, rows_at}
#import common::arithmetic::{rounded, unit}
#import xpbd::colliders::collided
#import xpbd::forces::{air_impulse, predicted, tethered}
#import xpbd::particles::{apart, finished, inverse_mass, particles, remainder}
#import xpbd::strain::record_strain

@group(2) @binding(0) var<storage, read_write> next_positions: array<vec4f>;
@group(2) @binding(1) var<storage, read_write> next_particles: array<Particle>;

var<workgroup> motions: array<array<vec3f, SIDE * SIDE>, 2>;
var<private> grid: Grid;

// The way from one particle to another, and how fast that changes.
alias Edge = mat2x3f;

fn is_on_grid(at: vec2i) -> bool {
    return all(vec2u(at) < grid.counts);
}

fn nearest_place(at: vec2i) -> vec2u {
    return vec2u(clamp(at, vec2i(), vec2i(grid.counts) - 1));
}

fn particle_at(at: vec2i) -> u32 {
    return grid.first + nearest_place(at).y * grid.counts.x + nearest_place(at).x;
}

// What is missing at a border has constants of zero.
fn constants_at(at: vec2i) -> Coefficients {
    if is_on_grid(at) {
        return coefficients_at(rows_at(grid.first_row + u32(at.y)) + u32(at.x));
    }
    return Coefficients();
}

fn edge(start: vec2i, end: vec2i) -> Edge {
    return Edge(apart(particle_at(start), particle_at(end)), particles[particle_at(end)].velocity - particles[particle_at(start)].velocity);
}

fn moment(turn: Edge, bending: f32, lag: f32) -> vec3f {
    return turn[0] * (bending * (1.0 + lag * dot(turn[0], turn[1]) / (dot(turn[0], turn[0]) + SHORTEST_SQUARED)));
}

// From the three bends along one thread that a particle is part of.
fn bends_on(at: vec2i, way: vec2i, kind: u32) -> vec3f {
    let before = edge(at - way, at);
    let after = edge(at, at + way);
    let last = constants_at(at - way);
    let own = constants_at(at);
    let next = constants_at(at + way);
    return 2.0 * moment(after - before, own.bending[kind], own.lag[kind])
        - moment(before - edge(at - 2 * way, at - way), last.bending[kind], last.lag[kind])
        - moment(edge(at + way, at + 2 * way) - after, next.bending[kind], next.lag[kind]);
}

// From the cell that lies diagonally from a particle.
fn cell_on(at: vec2i, way: vec2i) -> vec3f {
    let own = constants_at(min(at, at + way));
    let beside = at + vec2i(way.x, 0);
    let under = at + vec2i(0, way.y);
    let near = edge(at, beside);
    let far = edge(under, at + way);
    let across = near + far;
    let upright = edge(at, under) + edge(beside, at + way);
    let skewing = dot(across[1], upright[0]) + dot(upright[1], across[0]);
    let shear = own.shear * (dot(across[0], upright[0]) - f32(way.x * way.y) * grid.rest.z + own.lag.z * skewing);
    var push = select(vec3f(), (across[0] + upright[0]) * shear - moment(far - near, own.bending.z, own.lag.z), BENDING);
    if AERODYNAMICS && is_on_grid(at + way) {
        // Where the cell's diagonal ends at this particle, it is in both triangles; else it is the apex of one.
        if ((at.x + at.y) & 1) == 0 {
            push += 0.25 * air_impulse(Face(vec3u(particle_at(at), particle_at(at + way), particle_at(beside)), 0.5));
            push += 0.25 * air_impulse(Face(vec3u(particle_at(at), particle_at(at + way), particle_at(under)), 0.5));
        } else {
            push += 0.5 * air_impulse(Face(vec3u(particle_at(beside), particle_at(under), particle_at(at)), 0.5));
        }
    }
    return push;
}

// From the soft thread to a neighbour.
fn stretch_on(at: vec2i, way: vec2i, axis: u32) -> vec3f {
    let own = constants_at(min(at, at + way));
    let thread = edge(at, at + way);
    let direction = unit(thread[0]);
    let elastic = own.pull[axis] * (length(thread[0]) - grid.rest[axis]);
    return direction * (elastic + own.damping[axis] * dot(direction, thread[1]));
}

// Both ends of a thread work out its correction, each for itself.
fn stretched(at: vec2i, lane: u32, motion: vec3f, axis: u32, colour: u32) -> vec3f {
    motions[colour][lane] = motion;
    workgroupBarrier();
    let sign = select(-1, 1, u32(at[axis] & 1) == colour);
    let way = sign * select(vec2i(1, 0), vec2i(0, 1), axis == 1u);
    let other = u32(i32(lane) + way.x + i32(SIDE) * way.y) % (SIDE * SIDE);
    let span = apart(particle_at(at), particle_at(at + way)) + rounded(motions[colour][other] - motion);
    let size = sqrt(dot(span, span) + SHORTEST_SQUARED);
    let pull = select(constants_at(min(at, at + way)).pull[axis], 0.0, grid.soft != 0u);
    return motion + span * (pull * (size - grid.rest[axis]) / size * inverse_mass(particle_at(at)));
}

@compute @workgroup_size(SIDE, SIDE)
fn step_grids(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) own: vec3u) {
    if any(tile.xy * (SIDE - 2u) > grids_at(tile.z).counts) {
        return;
    }
    grid = grids_at(tile.z);
    let at = vec2i(tile.xy * (SIDE - 2u) + own.xy) - 2;
    let particle = particle_at(at);
    let x = vec2i(1, 0);
    let y = vec2i(0, 1);
    var push = vec3f();
    if BENDING {
        push = bends_on(at, x, 0u) + bends_on(at, y, 1u);
    }
    push += cell_on(at, x + y) + cell_on(at, x - y) + cell_on(at, y - x) + cell_on(at, -x - y);
    if HAS_SOFT_THREADS && STRETCH && grid.soft != 0u {
        push += stretch_on(at, x, 0u) + stretch_on(at, -x, 0u) + stretch_on(at, y, 1u) + stretch_on(at, -y, 1u);
    }
    var motion = rounded(predicted(particle) + push * inverse_mass(particle));
    if HAS_STIFF_THREADS && STRETCH {
        let lane = own.y * SIDE + own.x;
        motion = stretched(at, lane, stretched(at, lane, motion, 0u, 0u), 0u, 1u);
        motion = stretched(at, lane, stretched(at, lane, motion, 1u, 0u), 1u, 1u);
    }
    if is_on_grid(at) && all(own.xy - 1u < vec2u(SIDE - 2u)) {
        var step = remainder(particle) + motion;
        if TETHER && HAS_TETHERS {
            step = tethered(particle, step);
        }
        if COLLIDERS {
            step = collided(particle, step, true);
        }
        let after = finished(particle, step, step - remainder(particle));
        next_positions[particle] = after.position;
        next_particles[particle] = after.particle;
    }
}

// At the end of a frame.
@compute @workgroup_size(SIDE, SIDE)
fn inspect_grid(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) own: vec3u) {
    grid = grids_at(tile.z);
    let at = vec2i(tile.xy * SIDE + own.xy);
    let spans = vec2f(length(edge(at, at + vec2i(1, 0))[0]), length(edge(at, at + vec2i(0, 1))[0]));
    // A thread that is missing, or joins two pins, pulls nothing.
    let strains = select(vec2f(), abs(spans - grid.rest.xy) / grid.gauge_lengths, constants_at(at).pull > vec2f());
    record_strain(particle_at(at), max(strains.x, strains.y), OVERSTRETCHED, grid.is_rigid != 0u, true);
}
