//! Drag and lift, a row at a time.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::forces::{Rows, length};
use super::{Job, WideCoefficients};
use crate::simd::lanes::{Real, Reals, Vector, Vectors};
use crate::simd::width::Wide;
use crate::solver::xpbd::packed::layout::Grid;
use crate::solver::xpbd::tuning::MOST_DRAG;

/// On both triangles of each cell below a row.
#[simd]
pub fn aerodynamics<S: Simd>(
    simd: S,
    job: &Job,
    (grid, row): (&Grid, usize),
    rows: &Rows,
    coefficients: [&[WideCoefficients]; 2],
    pushes: [&mut [Vectors]; 2],
) {
    let (width, zero) = (coefficients[0].len(), Vector::zero(simd));
    let columns = Reals(std::array::from_fn(|lane| (lane * width) as f32)).load(simd);
    for packet in 0..width {
        // Round the cell, from its first corner.
        let ([own, beside, across, under], next) = (rows.cell(packet), packet + 1);
        let corners = [[zero; 2], own.edge(simd, beside), own.edge(simd, across), own.edge(simd, under)];
        let mut inverse_masses = [zero.x; 4];
        for (side, [left, right]) in [[0, 1], [3, 2]].into_iter().enumerate() {
            let beside = coefficients[side][next % width].inverse_mass.load(simd);
            inverse_masses[left] = coefficients[side][packet].inverse_mass.load(simd);
            inverse_masses[right] = if next == width { beside.slide::<1>(zero.x) } else { beside };
        }
        let exists = (columns + next as f32).simd_lt(grid.counts[0] as f32);
        let (position, velocity, a) = (own.position.load(simd), own.velocity.load(simd), (packet + row) % 2);
        for apex in [1 - a, 3 - a] {
            let ([p, q, r], ends) = ([corners[a], corners[a + 2], corners[apex]], 0.25);
            let middle = position + (p[0] + q[0]) * ends + r[0] * 0.5;
            let flow = job.params.air.wind_at(middle) - (velocity + (p[1] + q[1]) * ends + r[1] * 0.5);
            let inverse_effective_mass =
                inverse_masses[a].at_least(inverse_masses[a + 2]).at_least(inverse_masses[apex]);
            let impulse = air_impulse(job, (q[0] - p[0]).cross(r[0] - p[0]), flow, inverse_effective_mass).only(exists);
            for (corner, share) in [(a, ends), (a + 2, ends), (apex, 0.5)] {
                pushes[corner / 2][packet + usize::from(corner == 1 || corner == 2)].add(impulse * share);
            }
        }
    }
}

/// On a triangle whose sides have this cross product.
#[inline(always)]
fn air_impulse<S: Simd>(job: &Job, cross: Vector<S>, flow: Vector<S>, inverse_effective_mass: Real<S>) -> Vector<S> {
    let (h, speed, force) = (job.params.h, length(flow), job.params.air.on_triangle(flow, cross));
    let (taken, most) = (inverse_effective_mass * length(force) * (2.0 * h), speed * MOST_DRAG as f32);
    force * ((most / taken).or(taken.exceeds(most), most.like(1.0)) * (h * h))
}
