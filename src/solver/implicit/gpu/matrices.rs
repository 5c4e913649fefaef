//! The tables that say how each pattern's matrix is assembled and eliminated, and how long that loops.

use std::ops::Range;

use super::placement::rider_turns;
use crate::gpu::tables::Tables;
use crate::solver::implicit::packed::layout::{Block, Component, Level, Round, Row, Share, Term};
use crate::solver::implicit::packed::{Model, Sparsity};

#[derive(Default)]
pub struct Matrices {
    /// For each pattern, where its rounds, blocks and levels are.
    pub places: Vec<Component>,
    /// The most turns of an invocation's loops in one iteration of Newton's method; or if there are levels, in one
    /// dispatch of it.
    pub turns: usize,
    /// For each level, the most that any pattern has.
    pub extents: Vec<Extent>,
    order: Vec<u32>,
    rounds: Vec<Round>,
    rows: Vec<Row>,
    shares: Vec<Share>,
    blocks: Vec<Block>,
    terms: Vec<Term>,
    levels: Vec<Level>,
    subtrees: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub blocks: u32,
    pub subtrees: u32,
    /// Of a subtree's invocations, and of one that gathers a block's products from lower levels.
    pub turns: usize,
    pub gathering_turns: usize,
}

impl Matrices {
    pub fn new(model: &Model, workgroup_size: u32) -> Self {
        let levels = model.patterns.iter().map(|(_, sparsity)| sparsity.levels.len()).max().unwrap_or(0);
        let mut matrices = Self { extents: vec![Extent::default(); levels], ..Self::default() };
        model.patterns.iter().for_each(|(_, sparsity)| matrices.add(model, sparsity, workgroup_size as usize));
        matrices
    }

    fn add(&mut self, model: &Model, sparsity: &Sparsity, workgroup_size: usize) {
        let (blocks, terms) = sparsity.gathered_terms();
        let [first_round, first_block, first_level, first_node, first_share, first_term] = [
            self.rounds.len(),
            self.blocks.len(),
            self.levels.len(),
            self.order.len(),
            self.shares.len(),
            self.terms.len(),
        ]
        .map(|it| it as u32);
        let shifted =
            |it: &Round| Round { first_node: first_node + it.first_node, end_node: first_node + it.end_node, ..*it };
        self.rounds.extend(sparsity.rounds.iter().map(shifted));
        // The first round of a subtree has nothing to take from the blocks off the diagonal.
        for first in sparsity.levels.iter().flatten().map(|rounds| rounds.start).chain([0]) {
            self.rounds.get_mut(first_round as usize + first).into_iter().for_each(|it| it.end_block = it.first_block);
        }

        // Neighbouring invocations loop in step, so each batch of them takes as long as its slowest.
        let in_batches = |costs: Vec<u32>| -> usize {
            costs.chunks(workgroup_size).map(|batch| 3 + *batch.iter().max().unwrap_or(&0) as usize).sum()
        };
        let blocks_of = |round: &Round| {
            let numbers = sparsity.nodes_of(round).iter().copied().chain(round.first_block..round.end_block);
            numbers.map(|number| blocks[number as usize])
        };
        let of_rounds = |rounds: Range<usize>| -> usize {
            let of_round = |round: &Round| {
                let rows = sparsity.nodes_of(round).iter().map(|&node| sparsity.rows[node as usize].block_count);
                4 + in_batches(blocks_of(round).map(|it| it.term_count - it.outer_count).collect())
                    + in_batches(rows.collect())
            };
            sparsity.rounds[rounds].iter().map(of_round).sum()
        };
        // A bent segment adds its terms to each of four blocks, which it must look for.
        let per_share = 3 + model.slots as u32 + if model.has_wraps() { 32 } else { 0 };
        let rows = sparsity.rows.iter().map(|row| row.block_count + (row.share_count + 2) * per_share);
        let turns = match sparsity.levels.is_empty() {
            true => in_batches(rows.collect()) + of_rounds(0..sparsity.rounds.len()),
            false => rows.max().unwrap_or(0) as usize,
        };
        self.turns = self.turns.max(turns + rider_turns(model));
        for (extent, subtrees) in self.extents.iter_mut().zip(&sparsity.levels) {
            let (whole, subtree_count) = (sparsity.whole(subtrees), subtrees.len() as u32);
            self.levels.push(Level {
                whole: shifted(&whole),
                first_subtree: self.subtrees.len() as u32,
                subtree_count,
            });
            self.subtrees.extend(subtrees.iter().map(|rounds| [rounds.start as u32, rounds.end as u32]));
            *extent = Extent {
                blocks: extent.blocks.max(blocks_of(&whole).count() as u32),
                subtrees: extent.subtrees.max(subtree_count),
                turns: subtrees.iter().cloned().map(of_rounds).fold(extent.turns, usize::max),
                gathering_turns: blocks_of(&whole)
                    .map(|it| it.outer_count as usize)
                    .fold(extent.gathering_turns, usize::max),
            };
            self.turns = self.turns.max(extent.turns).max(extent.gathering_turns);
        }
        self.levels.resize(first_level as usize + self.extents.len(), Level::default());

        self.rows.extend(sparsity.rows.iter().map(|row| Row { first_share: first_share + row.first_share, ..*row }));
        self.blocks.extend(blocks.iter().map(|block| Block { first_term: first_term + block.first_term, ..*block }));
        self.order.extend(&sparsity.order);
        self.shares.extend(&sparsity.shares);
        self.terms.extend(terms);
        let round_count = sparsity.rounds.len() as u32;
        self.places.push(Component { first_round, first_block, first_level, round_count, ..Component::default() });
    }

    pub fn add_to(&self, tables: &mut Tables) {
        tables.add("order", &self.order);
        tables.add("rounds", &self.rounds);
        tables.add("rows", &self.rows);
        tables.add("shares", &self.shares);
        tables.add("blocks", &self.blocks);
        tables.add("terms", &self.terms);
        tables.add("levels", &self.levels);
        tables.add("subtrees", &self.subtrees);
    }
}
