// The plain grid that an invocation works on, and where its particles and constants lie.

#import layout::{Coefficients, Grid}
#import tables::{coefficients_at, rows_at}
#import xpbd::particles::edge

const X = vec2i(1, 0);
const Y = vec2i(0, 1);

var<private> grid: Grid;
// Those of the two threads that start at this invocation's particle.
var<private> gives: vec2f;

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

fn pair_of_gives(at: vec2i) -> u32 {
    return grid.first_give / 2u + particle_at(at) - grid.first;
}

fn between(start: vec2i, end: vec2i) -> mat2x3f {
    return edge(particle_at(start), particle_at(end));
}
