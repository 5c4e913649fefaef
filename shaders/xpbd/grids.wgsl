// The plain grid that an invocation works on, where its particles and constants lie, and how it reaches its neighbours.

#import layout::{Coefficients, Grid, SIDE}
#import tables::{coefficients_at, rows_at}
#import xpbd::particles::edge

const X = vec2i(1, 0);
const Y = vec2i(0, 1);

var<private> grid: Grid;
// Those of the two threads that start at this invocation's particle.
var<private> gives: vec2f;

// Four vectors for each invocation, which are all the workgroup memory that WebGPU promises.
var<workgroup> posts: array<vec4f, 4u * SIDE * SIDE>;

fn post(which: u32, lane: u32, vector: vec4f) {
    posts[which * SIDE * SIDE + lane] = vector;
}

// By the invocation that lies some way from a lane. What wraps round reaches only the halo, or is zero.
fn posted(which: u32, lane: u32, way: vec2i) -> vec4f {
    return posts[which * SIDE * SIDE + u32(i32(lane) + way.x + i32(SIDE) * way.y) % (SIDE * SIDE)];
}

fn is_on_grid(at: vec2i) -> bool {
    return all(vec2u(at) < grid.counts);
}

fn nearest_place(at: vec2i) -> vec2u {
    return vec2u(clamp(at, vec2i(), vec2i(grid.counts) - 1));
}

fn particle_at(at: vec2i) -> u32 {
    return grid.first + nearest_place(at).y * grid.counts.x + nearest_place(at).x;
}

// What is missing at a border has no stiffness. A branch here would hold up the loads that follow it.
fn constants_at(at: vec2i) -> Coefficients {
    let own = coefficients_at(rows_at(grid.first_row + nearest_place(at).y) + nearest_place(at).x);
    let on = f32(is_on_grid(at));
    return Coefficients(own.bending * on, own.shear * on, own.lag, own.inverse_mass, own.pull * on, own.damping * on, own.compliance, own.surplus);
}

fn pair_of_gives(at: vec2i) -> u32 {
    return grid.first_give / 2u + particle_at(at) - grid.first;
}

fn between(start: vec2i, end: vec2i) -> mat2x3f {
    return edge(particle_at(start), particle_at(end));
}
