//! A sparse symmetric matrix of 4×4 blocks: three for a particle's step, and one for its line's tension. The twin of
//! `shaders/implicit/matrix.wgsl`, but one node at a time.

use std::ops::{Add, Mul, Sub};

use crate::cpu::width::{Triple, Wide};
use crate::model::implicit::Sparsity;
use crate::model::implicit::layout::BEND;
use crate::model::layout::NONE;
use crate::rig::Pattern;

type Four<W> = [W; 4];
/// Four rows.
type Block<W> = Four<Four<W>>;

/// A symmetric 3×3 matrix: its diagonal, and the entries yz, zx and xy.
#[derive(Clone, Copy)]
pub struct Stiffness<W>(Triple<W>, Triple<W>);

impl<W: Wide> Stiffness<W> {
    /// `along` in a unit direction, and `across` square to it.
    #[inline(always)]
    pub fn split(direction: Triple<W>, along: W, across: W) -> Self {
        Self::outer(direction, along - across) + Self::even(across)
    }

    #[inline(always)]
    pub fn outer(vector: Triple<W>, factor: W) -> Self {
        let (Triple { x, y, z }, scaled) = (vector, vector * factor);
        Self(
            Triple { x: x * scaled.x, y: y * scaled.y, z: z * scaled.z },
            Triple { x: y * scaled.z, y: z * scaled.x, z: x * scaled.y },
        )
    }

    #[inline(always)]
    pub fn even(value: W) -> Self {
        Self(Triple::all(value), Triple::all(value.like(0.0)))
    }

    #[inline(always)]
    fn rows(self) -> [Triple<W>; 3] {
        let Self(Triple { x, y, z }, off) = self;
        [Triple { x, y: off.z, z: off.y }, Triple { x: off.z, y, z: off.x }, Triple { x: off.y, y: off.x, z }]
    }

    #[inline(always)]
    pub fn times(self, vector: Triple<W>) -> Triple<W> {
        let [x, y, z] = self.rows();
        Triple { x: x.dot(vector), y: y.dot(vector), z: z.dot(vector) }
    }
}

impl<W: Wide> Add for Stiffness<W> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl<W: Wide> Sub for Stiffness<W> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl<W: Wide> Mul<W> for Stiffness<W> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: W) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

/// The block that joins two of an element's nodes.
#[derive(Clone, Copy)]
pub struct Joint {
    /// `NONE` if either is fixed.
    pub block: u32,
    /// Whether its rows are those of the one that the element lists later.
    flipped: bool,
}

/// A pattern's sparsity, from the side of whoever writes to it.
pub struct Plan {
    /// For each line and bend: the joints of its first and second node, its first and third, and its second and third.
    pub lines: Vec<[Joint; 3]>,
    pub bends: Vec<[Joint; 3]>,
    /// The block that each product is taken from, in order.
    targets: Vec<u32>,
}

impl Plan {
    pub fn new(pattern: &Pattern, sparsity: &Sparsity) -> Self {
        let none = [Joint { block: NONE, flipped: false }; 3];
        let (mut lines, mut bends) = (vec![none; pattern.ends.len()], vec![none; pattern.bends.len()]);
        for row in 0..pattern.ends.len() {
            for share in sparsity.shares_of(row) {
                let (blocks, element) = ([share.first, share.second, share.third], (share.element & !BEND) as usize);
                let joints = if share.element & BEND == 0 { &mut lines[element] } else { &mut bends[element] };
                let own = blocks.iter().position(|&block| block as usize == row).unwrap_or_default();
                for other in (0..3).filter(|&other| other != own && blocks[other] != NONE) {
                    joints[own + other - 1] = Joint { block: blocks[other], flipped: other < own };
                }
            }
        }
        Self { lines, bends, targets: sparsity.terms().into_iter().map(|(target, _)| target).collect() }
    }
}

pub struct Matrix<W> {
    blocks: Vec<Block<W>>,
    /// The right-hand side, which becomes the solution.
    sides: Vec<Four<W>>,
}

/// `row − factor × other`.
#[inline(always)]
fn less<W: Wide>(row: Four<W>, factor: W, other: Four<W>) -> Four<W> {
    [row[0] - factor * other[0], row[1] - factor * other[1], row[2] - factor * other[2], row[3] - factor * other[3]]
}

#[inline(always)]
fn scaled<W: Wide>(row: Four<W>, factor: W) -> Four<W> {
    [row[0] * factor, row[1] * factor, row[2] * factor, row[3] * factor]
}

/// A disturbance fades along a rope through ever smaller numbers, and processors are very slow on the smallest. This
/// rounds away what is below 1e-18, in m or N, so that not even a square is that small.
#[inline(always)]
fn flushed<W: Wide>(value: W) -> W {
    const GRAIN: f32 = 2e-11;
    (value + value.like(GRAIN)) - value.like(GRAIN)
}

impl<W: Wide> Matrix<W> {
    pub fn new(zero: W, sparsity: &Sparsity) -> Self {
        Self { blocks: vec![[[zero; 4]; 4]; sparsity.columns.len()], sides: vec![[zero; 4]; sparsity.rows.len()] }
    }

    /// Empties the blocks off the diagonal.
    #[inline(always)]
    pub fn clear(&mut self, zero: W) {
        self.blocks[self.sides.len()..].fill([[zero; 4]; 4]);
    }

    /// Starts a node's row with its particle's own terms.
    #[inline(always)]
    pub fn start(&mut self, node: usize, force: Triple<W>, inertia: W) {
        let zero = inertia.like(0.0);
        self.blocks[node] =
            [[inertia, zero, zero, zero], [zero, inertia, zero, zero], [zero, zero, inertia, zero], [zero; 4]];
        self.sides[node] = [force.x, force.y, force.z, zero];
    }

    #[inline(always)]
    pub fn add_force(&mut self, node: usize, force: Triple<W>) {
        let side = &mut self.sides[node];
        (side[0], side[1], side[2]) = (side[0] + force.x, side[1] + force.y, side[2] + force.z);
    }

    #[inline(always)]
    pub fn add(&mut self, block: u32, stiffness: Stiffness<W>) {
        if block != NONE {
            for (row, more) in self.blocks[block as usize].iter_mut().zip(stiffness.rows()) {
                (row[0], row[1], row[2]) = (row[0] + more.x, row[1] + more.y, row[2] + more.z);
            }
        }
    }

    /// Sets a line's own equation: `gradient · (b − a) + diagonal × tension = side`, in changes.
    #[inline(always)]
    pub fn set_line(
        &mut self,
        node: usize,
        a: usize,
        joints: &[Joint; 3],
        gradient: Triple<W>,
        [diagonal, side]: [W; 2],
    ) {
        let against = gradient * -1.0;
        (self.blocks[node][3][3], self.sides[node][3]) = (diagonal, side);
        if node == a {
            self.couple(node as u32, true, against);
            self.couple(joints[0].block, joints[0].flipped, gradient);
        } else {
            self.couple(joints[1].block, !joints[1].flipped, against);
            self.couple(joints[2].block, !joints[2].flipped, gradient);
        }
    }

    /// Joins a tension to a step: down the block's last column if its rows are the step's, else along its last row.
    #[inline(always)]
    fn couple(&mut self, block: u32, down: bool, Triple { x, y, z }: Triple<W>) {
        let Some(block) = self.blocks.get_mut(block as usize) else { return };
        if down {
            (block[0][3], block[1][3], block[2][3]) = (x, y, z);
        } else {
            (block[3][0], block[3][1], block[3][2]) = (x, y, z);
        }
    }

    /// A node's changes in step and in tension, after `solve`.
    #[inline(always)]
    pub fn solution(&self, node: usize) -> (Triple<W>, W) {
        let [x, y, z, tension] = self.sides[node];
        (Triple { x, y, z }, tension)
    }

    #[inline(always)]
    pub fn silence(&mut self, node: usize, zero: W) {
        self.sides[node] = [zero; 4];
    }

    /// LDLᵀ without pivoting, which a matrix that is positive in steps and negative in tensions always has.
    #[inline(always)]
    pub fn solve(&mut self, sparsity: &Sparsity, plan: &Plan) {
        let mut targets = plan.targets.iter();
        for &node in &sparsity.order {
            let (node, row) = (node as usize, sparsity.blocks_of(node as usize));
            let pivot = factor(self.blocks[node]);
            let mut side = self.sides[node];
            for i in 1..4 {
                for k in 0..i {
                    side[i] = side[i] - pivot[k][i] * side[k];
                }
            }
            for i in 0..4 {
                side[i] = flushed(side[i] * pivot[i][i]);
            }
            (self.blocks[node], self.sides[node]) = (pivot, side);
            for block in &mut self.blocks[row.clone()] {
                for i in 1..4 {
                    for k in 0..i {
                        block[i] = less(block[i], pivot[k][i], block[k]);
                    }
                }
            }
            for left in row.clone() {
                let (mut block, across) = (self.blocks[left], &mut self.sides[sparsity.columns[left] as usize]);
                for k in 0..4 {
                    *across = less(*across, side[k], block[k]);
                    block[k] = scaled(block[k], pivot[k][k]);
                }
                for (right, &target) in (left..row.end).zip(&mut targets) {
                    let (right, target) = (self.blocks[right], &mut self.blocks[target as usize]);
                    for (i, sum) in target.iter_mut().enumerate() {
                        for k in 0..4 {
                            *sum = less(*sum, block[k][i], right[k]);
                        }
                    }
                }
            }
        }
        self.substitute(sparsity);
    }

    #[inline(always)]
    fn substitute(&mut self, sparsity: &Sparsity) {
        for &node in sparsity.order.iter().rev() {
            let (pivot, mut side) = (&self.blocks[node as usize], self.sides[node as usize]);
            for block in sparsity.blocks_of(node as usize) {
                let known = self.sides[sparsity.columns[block] as usize];
                for (i, row) in self.blocks[block].iter().enumerate() {
                    let product = (row[0] * known[0] + row[1] * known[1]) + (row[2] * known[2] + row[3] * known[3]);
                    side[i] = side[i] - pivot[i][i] * product;
                }
            }
            for i in (0..3).rev() {
                for k in (i + 1..4).rev() {
                    side[i] = side[i] - pivot[i][k] * side[k];
                }
            }
            self.sides[node as usize] = [flushed(side[0]), flushed(side[1]), flushed(side[2]), flushed(side[3])];
        }
    }
}

/// From a block's upper triangle: one over D on the diagonal, and Lᵀ above it.
#[inline(always)]
fn factor<W: Wide>(mut block: Block<W>) -> Block<W> {
    for k in 0..4 {
        let (row, inverse) = (block[k], block[k][k].inverse());
        block[k] = scaled(row, inverse);
        block[k][k] = inverse;
        for i in k + 1..4 {
            block[i] = less(block[i], block[k][i], row);
        }
    }
    block
}
