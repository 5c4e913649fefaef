//! The geometry of a grid, worked out on demand so that millions of particles need no storage.

use std::ops::Range;
use std::rc::Rc;

use glam::DVec3;

use super::expand::{Edge, Stencil, Thread, Triangle};
use crate::scatter::scatter;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    pub corner: DVec3,
    pub edges: [DVec3; 2],
    pub counts: [usize; 2],
    /// The furthest that a particle starts out of its plane, in m.
    pub jitter: f64,
}

impl Grid {
    /// The way from a particle to the next along one edge.
    pub fn cell(&self, axis: usize) -> DVec3 {
        self.edges[axis] / (self.counts[axis] - 1) as f64
    }

    fn cell_area(&self) -> f64 {
        self.cell(0).cross(self.cell(1)).length()
    }

    pub fn spacing(&self) -> f64 {
        self.cell_area() / self.cell(0).length().max(self.cell(1).length())
    }

    fn place(&self, index: usize) -> [usize; 2] {
        [index % self.counts[0], index / self.counts[0]]
    }

    pub fn point(&self, index: usize) -> DVec3 {
        let along = |axis: usize| self.edges[axis] * (self.place(index)[axis] as f64 / (self.counts[axis] - 1) as f64);
        self.corner + along(0) + along(1) + self.jittered(index)
    }

    /// The furthest that a particle starts from its place in the plane, to either side.
    pub fn widest_jitter(&self) -> DVec3 {
        self.edges[0].cross(self.edges[1]).normalize() * self.jitter
    }

    fn jittered(&self, index: usize) -> DVec3 {
        if self.jitter == 0.0 { DVec3::ZERO } else { self.widest_jitter() * 2.0 * scatter(index as u64)().x }
    }

    /// A border has half of a cell's width.
    fn width(&self, index: usize, axis: usize) -> f64 {
        if self.place(index)[axis].is_multiple_of(self.counts[axis] - 1) { 0.5 } else { 1.0 }
    }

    /// Each particle's point and share, without a division for each.
    pub fn sites(self) -> impl Iterator<Item = (DVec3, f64)> {
        let along = |axis: usize| {
            let (stride, last) = ([1, self.counts[0]][axis], (self.counts[axis] - 1) as f64);
            Vec::from_iter(
                (0..self.counts[axis]).map(|at| (self.edges[axis] * (at as f64 / last), self.width(at * stride, axis))),
            )
        };
        let (columns, area) = (Rc::new(along(0)), self.cell_area());
        along(1).into_iter().enumerate().flat_map(move |(row, (down, height))| {
            let columns = columns.clone();
            (0..columns.len()).map(move |at| {
                let point = self.corner + columns[at].0 + down + self.jittered(row * columns.len() + at);
                (point, area * columns[at].1 * height)
            })
        })
    }

    /// The rows that may have particles in a box.
    pub fn rows_near(self, [low, high]: [DVec3; 2]) -> impl Iterator<Item = Range<usize>> {
        (0..self.counts[1]).map(move |row| row * self.counts[0]..(row + 1) * self.counts[0]).filter(move |row| {
            let [first, last] = [row.start, row.end - 1].map(|index| self.point(index));
            (first.min(last).cmple(high + 2.0 * self.jitter) & first.max(last).cmpge(low - 2.0 * self.jitter)).all()
        })
    }

    /// Each particle that has `reach` more after it along an edge: with the step in their numbers, their distance
    /// and the area of their thread between two of them.
    fn spans(self, reach: usize) -> impl Iterator<Item = (usize, usize, f64, f64)> {
        (0..2).flat_map(move |axis| {
            let (stride, length, area) = ([1, self.counts[0]][axis], self.cell(axis).length(), self.cell_area());
            (0..self.counts[0] * self.counts[1])
                .filter(move |&index| self.place(index)[axis] + reach < self.counts[axis])
                .map(move |index| (index, stride, length, area * self.width(index, 1 - axis)))
        })
    }

    pub fn threads(self) -> impl Iterator<Item = Thread> {
        self.spans(1).map(move |(index, stride, flat, area)| {
            let length = if self.jitter == 0.0 { flat } else { self.point(index).distance(self.point(index + stride)) };
            Thread { ends: [index, index + stride], length, area }
        })
    }

    /// Each cell's diagonal, then its other two corners. The diagonals alternate, so that none is favoured.
    fn cells(self) -> impl Iterator<Item = [usize; 4]> {
        let [across, rows] = self.counts;
        (0..rows - 1).flat_map(move |j| {
            (0..across - 1).map(move |i| {
                let [a, b, c, d] = [0, 1, across + 1, across].map(|offset| j * across + i + offset);
                if (i + j) % 2 == 0 { [c, a, b, d] } else { [d, b, c, a] }
            })
        })
    }

    pub fn triangles(self) -> impl Iterator<Item = Triangle> {
        self.cells().flat_map(|[a, b, c, d]| [[a, b, c], [b, a, d]]).map(|corners| Triangle::new(corners, true))
    }

    pub fn diagonals(self) -> impl Iterator<Item = Edge> {
        self.cells().map(|[a, b, c, _]| Edge { ends: [a, b], apex: c })
    }

    /// Bending along each thread, and twist in each cell: together, a plate that is alike in all directions.
    pub fn stencils(self) -> impl Iterator<Item = Stencil> {
        let bends = self.spans(2).map(|(index, stride, length, area)| Stencil {
            particles: [index + stride, index + stride, index, index + 2 * stride],
            weights: [-2.0, 0.0, 1.0, 1.0].map(|weight| weight / length),
            measure: area / (length * length),
            ..Stencil::default()
        });
        let (cell, weight) = (self.cell_area(), self.cell_area().sqrt().recip());
        let weights = [weight, weight, -weight, -weight];
        bends.chain(self.cells().map(move |particles| Stencil { particles, weights, measure: 2.0, cell, curl: 0.0 }))
    }
}
