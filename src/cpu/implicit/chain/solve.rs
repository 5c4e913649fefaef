//! Newton's method on a chain. Its matrix is block tridiagonal, so each block is factored as soon as it is assembled,
//! and only the factors are ever stored.

use super::Chain;
use crate::cpu::implicit::matrix::{Pull, Stiffness, flushed};
use crate::cpu::width::{Triple, Wide};
use crate::rig::tuning::BRAKING_ITERATION;
use crate::rig::tuning::single::{SETTLED, TRUSTED_TURN};

/// A particle's step and the tension of the link before it, in that order.
type Four<W> = [W; 4];

#[derive(Clone, Copy)]
pub struct Factors<W> {
    /// Lᵀ, row by row, and one over D.
    upper: [W; 6],
    inverses: Four<W>,
    /// D⁻¹L⁻¹ times the right-hand side, which becomes the solution.
    side: Four<W>,
    /// Of the link after it.
    stiffness: Stiffness<W>,
    gradient: Triple<W>,
}

/// What the blocks before take from a block's upper triangle, and from its right-hand side.
struct Taken<W>([Four<W>; 4], Four<W>);

impl<W: Wide> Factors<W> {
    #[inline(always)]
    pub fn blank(zero: W) -> Self {
        let (stiffness, gradient) = (Stiffness::even(zero), Triple::all(zero));
        Self { upper: [zero; 6], inverses: [zero; 4], side: [zero; 4], stiffness, gradient }
    }

    /// Reads only the upper triangle.
    #[inline(always)]
    fn factor(&mut self, mut block: [Four<W>; 4]) {
        for (k, first) in [0, 3, 5, 6].into_iter().enumerate() {
            let row = block[k];
            self.inverses[k] = row[k].inverse();
            for i in k + 1..4 {
                let factor = row[i] * self.inverses[k];
                self.upper[first + i - k - 1] = factor;
                for j in i..4 {
                    block[i][j] = block[i][j] - factor * row[j];
                }
            }
        }
    }

    /// L⁻¹ times a vector.
    #[inline(always)]
    fn lowered(&self, [x, y, z, w]: Four<W>) -> Four<W> {
        let [xy, xz, xw, yz, yw, zw] = self.upper;
        let y = y - xy * x;
        let z = z - xz * x - yz * y;
        [x, y, z, w - xw * x - yw * y - zw * z]
    }

    #[inline(always)]
    fn scaled(&self, [x, y, z, w]: Four<W>) -> Four<W> {
        [x * self.inverses[0], y * self.inverses[1], z * self.inverses[2], w * self.inverses[3]]
    }

    /// Eliminates the block, for a particle that moves.
    #[inline(always)]
    fn taken(&self) -> Taken<W> {
        let (zero, [x, y, z]) = (self.side[0].like(0.0), self.stiffness.rows());
        let (mut columns, mut taken) = ([[zero; 4]; 4], Taken([[zero; 4]; 4], [zero; 4]));
        for (column, Triple { x, y, z }) in columns.iter_mut().zip([x, y, z, self.gradient]) {
            *column = self.lowered([x, y, z, zero]);
        }
        for i in 0..4 {
            let scaled = self.scaled(columns[i]);
            for (sum, column) in taken.0[i].iter_mut().zip(columns).skip(i) {
                *sum = dot(scaled, column);
            }
            taken.1[i] = -dot(columns[i], self.side);
        }
        taken
    }

    /// Solves it, given the next block's solution.
    #[inline(always)]
    fn substitute(&mut self, next: Four<W>) {
        let pull = self.stiffness.times(step_of(next)) + self.gradient * next[3];
        let more = self.scaled(self.lowered([pull.x, pull.y, pull.z, pull.x.like(0.0)]));
        let ([xy, xz, xw, yz, yw, zw], w) = (self.upper, self.side[3] + more[3]);
        let z = self.side[2] + more[2] - zw * w;
        let y = self.side[1] + more[1] - yw * w - yz * z;
        self.side = flushed([self.side[0] + more[0] - xw * w - xz * z - xy * y, y, z, w]).into();
    }
}

#[inline(always)]
fn dot<W: Wide>(a: Four<W>, b: Four<W>) -> W {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
fn step_of<W>([x, y, z, _]: Four<W>) -> Triple<W> {
    Triple { x, y, z }
}

#[inline(always)]
pub(super) fn solve<W: Wide>(chain: &mut Chain<W>, fall: f32, most: u32) {
    let zero = chain.gait.like(0.0);
    let mut open = zero.exceeds(zero.like(-1.0));
    for iteration in 0..most {
        eliminate(chain, iteration >= BRAKING_ITERATION);
        let (mut next, mut fragility) = ([zero; 4], zero);
        let (mut sharpest, mut largest, mut longest) = (zero.like(TRUSTED_TURN * TRUSTED_TURN), zero, zero);
        for (factors, node) in chain.factors.iter_mut().zip(&chain.nodes).rev() {
            factors.substitute(next);
            let turn = (step_of(next) - step_of(factors.side)) * fragility;
            (sharpest, next, fragility) = (sharpest.at_least(turn.dot(turn)), factors.side, node.fragility);
        }
        let trusted = zero.like(TRUSTED_TURN) / sharpest.root();
        for (factors, node) in chain.factors.iter().zip(&mut chain.nodes) {
            let change = step_of(factors.side);
            node.step = (node.step + change * trusted).or(open, node.step);
            node.tension = (node.tension + factors.side[3] * trusted).or(open, node.tension);
            (largest, longest) = (largest.at_least(change.dot(change)), longest.at_least(node.step.dot(node.step)));
        }
        open = open & largest.root().exceeds((longest.root() + zero.like(fall)) * SETTLED + chain.rounding);
        if !W::any(open) {
            break;
        }
    }
}

#[inline(always)]
fn eliminate<W: Wide>(Chain { places, nodes, factors, gait, .. }: &mut Chain<W>, braking: bool) {
    let (zero, one, none) = (gait.like(0.0), gait.like(1.0), Triple::all(gait.like(0.0)));
    let slack = || Pull { force: none, stiffness: Stiffness::even(zero), gradient: none, diagonal: -one, side: zero };
    let (mut before, mut taken) = (slack(), Taken([[zero; 4]; 4], [zero; 4]));
    for (index, (factors, place)) in factors.iter_mut().zip(*places).enumerate() {
        let (node, mut after) = (&nodes[index], slack());
        let (step, pull, mut inertia) = (node.step, (node.aim - node.step) * node.inertia, node.inertia);
        if let Some(next) = nodes.get_mut(index + 1) {
            next.weigh();
            after = next.pull(next.step - step, || places[index + 1].flaw, false);
        }
        if braking {
            inertia = inertia + nodes[place.own].scale;
        }
        let (last, tension) = (before.diagonal - taken.0[3][3], before.side - taken.1[3]);
        if place.moves {
            let ([x, y, z], g) =
                ((before.stiffness + after.stiffness + Stiffness::even(inertia)).rows(), before.gradient);
            let (force, Taken([a, b, c, _], side)) = (pull + (after.force - before.force), &taken);
            factors.factor([
                [x.x - a[0], x.y - a[1], x.z - a[2], g.x - a[3]],
                [zero, y.y - b[1], y.z - b[2], g.y - b[3]],
                [zero, zero, z.z - c[2], g.z - c[3]],
                [zero, zero, zero, last],
            ]);
            let side = factors.lowered([force.x - side[0], force.y - side[1], force.z - side[2], tension]);
            (factors.side, factors.stiffness, factors.gradient) =
                (flushed(factors.scaled(side)).into(), after.stiffness, after.gradient);
            taken = factors.taken();
        } else {
            *factors = Factors { side: [zero, zero, zero, tension / last], ..Factors::blank(zero) };
            taken = Taken([[zero; 4]; 4], [zero; 4]);
        }
        before = after;
    }
}
