//! Lays out the blocks of a pattern's matrix, and lists who adds to each and who takes from it.

use std::ops::Range;

use super::layout::{BEND, Block, Round, Row, Share, Term};
use crate::model::precision::NONE;
use crate::solver::implicit::setup::{Elimination, Ordering, Pattern};

/// Everything in it counts from this pattern's own first.
#[derive(Default)]
pub struct Sparsity {
    pub order: Vec<u32>,
    pub rounds: Vec<Round>,
    pub rows: Vec<Row>,
    pub shares: Vec<Share>,
    /// For each block. A row's are in the order of their elimination.
    pub columns: Vec<u32>,
    /// See `Elimination::levels`.
    pub levels: Vec<Vec<Range<usize>>>,
}

impl Sparsity {
    pub fn new(pattern: &Pattern, order: Ordering) -> Self {
        let (mut plan, count) = (Elimination::new(pattern, order), pattern.ends.len());
        let mut rank = vec![0; count];
        plan.order.iter().enumerate().for_each(|(place, &node)| rank[node] = place);
        let mut sparsity =
            Self { rows: vec![Row::default(); count], columns: (0..count as u32).collect(), ..Self::default() };
        for &end in &plan.rounds {
            let (first_node, first_block) = (sparsity.order.len(), sparsity.columns.len() as u32);
            for &node in &plan.order[first_node..end] {
                plan.later[node].sort_unstable_by_key(|&other| rank[other]);
                let (first_block, block_count) = (sparsity.columns.len() as u32, plan.later[node].len() as u32);
                sparsity.rows[node] = Row { first_block, block_count, ..Row::default() };
                sparsity.columns.extend(plan.later[node].iter().map(|&other| other as u32));
                sparsity.order.push(node as u32);
            }
            let (first_node, end_node, end_block) = (first_node as u32, end as u32, sparsity.columns.len() as u32);
            sparsity.rounds.push(Round { first_node, end_node, first_block, end_block });
        }
        sparsity.share_out(pattern);
        Self { levels: plan.levels, ..sparsity }
    }

    fn share_out(&mut self, pattern: &Pattern) {
        let distinct = |node: usize, from: usize| Some(node).filter(|&node| node != from);
        let constraints = (0..)
            .zip(&pattern.ends)
            .map(|(node, &[a, b])| (node, [Some(a), distinct(b, a), distinct(node as usize, a)]));
        let bends =
            (0..).zip(&pattern.bends).map(|(bend, &[a, b, c])| (bend | BEND, [distinct(a, b), Some(b), Some(c)]));
        let mut shares = Vec::new();
        for (element, nodes) in constraints.chain(bends) {
            for row in nodes.into_iter().flatten().filter(|&node| pattern.is_unknown(node)) {
                let [first, second, third] = nodes.map(|node| node.map_or(NONE, |node| self.block(row, node as u32)));
                shares.push((row, Share { element, first, second, third }));
            }
        }
        shares.sort_by_key(|&(row, _)| row);
        for (row, share) in shares {
            self.rows[row].first_share = self.shares.len() as u32 - self.rows[row].share_count;
            self.rows[row].share_count += 1;
            self.shares.push(share);
        }
    }

    pub fn blocks_of(&self, node: usize) -> Range<usize> {
        let Row { first_block, block_count, .. } = self.rows[node];
        first_block as usize..(first_block + block_count) as usize
    }

    pub fn nodes_of(&self, round: &Round) -> &[u32] {
        &self.order[round.first_node as usize..round.end_node as usize]
    }

    /// All of a level's subtrees, as if they were one round.
    pub fn whole(&self, subtrees: &[Range<usize>]) -> Round {
        let last = self.rounds[subtrees[subtrees.len() - 1].end - 1];
        Round { end_node: last.end_node, end_block: last.end_block, ..self.rounds[subtrees[0].start] }
    }

    pub fn shares_of(&self, node: usize) -> &[Share] {
        &self.shares[self.rows[node].first_share as usize..][..self.rows[node].share_count as usize]
    }

    /// `NONE` unless the row has one.
    pub fn block(&self, row: usize, column: u32) -> u32 {
        let found = std::iter::once(row).chain(self.blocks_of(row)).find(|&block| self.columns[block] == column);
        found.map_or(NONE, |block| block as u32)
    }

    /// Every product of the elimination, in order, after the block that it is taken from.
    pub fn terms(&self) -> Vec<(u32, Term)> {
        let mut terms = Vec::new();
        for &pivot in &self.order {
            let blocks = self.blocks_of(pivot as usize);
            for left in blocks.clone() {
                // Both rows list their columns in the same order, so one walk finds them all.
                let row = self.columns[left] as usize;
                let mut targets = std::iter::once(row).chain(self.blocks_of(row));
                for right in left..blocks.end {
                    let target = targets.find(|&target| self.columns[target] == self.columns[right]);
                    let term = Term { pivot, left: left as u32, right: right as u32 };
                    terms.extend(target.map(|target| (target as u32, term)));
                }
            }
        }
        terms
    }

    /// The products again, gathered by the block that they are taken from.
    pub fn gathered_terms(&self) -> (Vec<Block>, Vec<Term>) {
        let mut terms = self.terms();
        terms.sort_by_key(|&(target, _)| target);
        let mut blocks: Vec<Block> = self.columns.iter().map(|&column| Block { column, ..Block::default() }).collect();
        let mut level_of = vec![0; self.rows.len()];
        for (level, whole) in self.levels.iter().map(|subtrees| self.whole(subtrees)).enumerate() {
            self.nodes_of(&whole).iter().for_each(|&node| level_of[node as usize] = level);
        }
        for (index, &(target, Term { pivot, left, .. })) in (0..).zip(&terms) {
            let block = &mut blocks[target as usize];
            block.outer_count += u32::from(level_of[pivot as usize] < level_of[self.columns[left as usize] as usize]);
            (block.first_term, block.term_count) = (index - block.term_count, block.term_count + 1);
        }
        (blocks, terms.into_iter().map(|(_, term)| term).collect())
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.shares[..]) + 4 * (self.order.len() + self.columns.len())
    }
}
