//! The implicit solver's tables, and how its systems share the device.

use crate::error::{Error, Result};
use crate::gpu::arrays::{Arrays, MOST_SUBSTEPS};
use crate::gpu::shader::LOOP_BUDGET;
use crate::model::implicit::layout::*;
use crate::model::implicit::{Model, Sparsity};
use crate::model::layout::NONE;
use crate::rig::tuning::MOST_ITERATIONS;

/// In bytes. Systems whose matrices need more take turns, in waves.
const ROOM: u64 = 1 << 27;
const FEW_SOLIDS: usize = 100;

/// The workgroup memory that is not for the matrix, in bytes: for each invocation, and besides.
const BESIDE_THE_MATRIX: [u64; 2] = [16, 256];

/// How the systems share the device.
pub struct Seating {
    /// The bytes of the largest matrix, if a workgroup's own memory holds that.
    pub resident: Option<u64>,
    /// Whether a whole substep is one dispatch.
    pub fused: bool,
    /// The nodes of the largest system, if it is fused and a workgroup's own memory also holds their attempts.
    pub seats: Option<u32>,
    /// The invocations that solve one system.
    pub crew: u32,
    /// The first system of each wave, and then their count.
    pub waves: Vec<u32>,
    pub room_bytes: u64,
    /// The iterations of Newton's method that fit the loops of one dispatch; zero if not even one does.
    pub iterations: usize,
    /// The most turns of an invocation's loops in one of them.
    pub turns: usize,
    systems: Vec<System>,
    /// The tables that never change.
    order: Vec<u32>,
    rounds: Vec<Round>,
    rows: Vec<Row>,
    shares: Vec<Share>,
    blocks: Vec<Block>,
    terms: Vec<Term>,
}

impl Seating {
    pub fn new(model: &Model, limits: &wgpu::Limits) -> Result<Self> {
        let largest = model.systems.iter().map(|system| system.node_count).max().unwrap_or(1);
        let bytes_of = |sparsity: &Sparsity| 16 * (sparsity.rows.len() + 4 * sparsity.columns.len()) as u64;
        let crew = (largest / 2).next_power_of_two().clamp(32, 256);
        let spare = u64::from(limits.max_compute_workgroup_storage_size)
            .saturating_sub(BESIDE_THE_MATRIX[0] * u64::from(crew) + BESIDE_THE_MATRIX[1]);
        let mut seating = Self {
            resident: model
                .patterns
                .iter()
                .map(|(_, sparsity)| bytes_of(sparsity))
                .max()
                .filter(|&bytes| bytes <= spare),
            fused: false,
            seats: None,
            crew,
            waves: vec![0],
            room_bytes: 16,
            iterations: usize::MAX,
            turns: 0,
            systems: Vec::new(),
            order: Vec::new(),
            rounds: Vec::new(),
            rows: Vec::new(),
            shares: Vec::new(),
            blocks: Vec::new(),
            terms: Vec::new(),
        };
        let places: Vec<System> =
            (0..model.patterns.len()).map(|pattern| seating.add_pattern(model, pattern)).collect();
        let (most, mut room) = (limits.max_storage_buffer_binding_size, 0);
        for (index, &pattern) in (0..).zip(&model.pattern_of) {
            let bytes = if seating.resident.is_some() { 0 } else { bytes_of(&model.patterns[pattern].1) };
            if bytes > most {
                let (needed, most) = (bytes.div_ceil(1_000_000), most / 1_000_000);
                return Err(Error::TooLarge(format!(
                    "joined ropes need a matrix of {needed} MB, and a binding holds {most} MB"
                )));
            }
            let full = index - seating.waves[seating.waves.len() - 1] == limits.max_compute_workgroups_per_dimension;
            if full || (room > 0 && room + bytes > ROOM.min(most)) {
                seating.waves.push(index);
                room = 0;
            }
            seating.systems.push(System { room: (room / 16) as u32, ..places[pattern] });
            room += bytes;
            seating.room_bytes = seating.room_bytes.max(room);
        }
        seating.waves.push(model.systems.len() as u32);
        // All phases together must fit the loops that one invocation is allowed.
        let brief = seating.iterations >= 2 * MOST_ITERATIONS as usize && model.solids.len() <= FEW_SOLIDS;
        if let Some(bytes) = seating.resident.filter(|_| brief && model.crowd.pairs == 0 && model.pieces.is_empty()) {
            seating.fused = true;
            seating.seats = (bytes + u64::from(largest) * size_of::<Attempt>() as u64 <= spare).then_some(largest);
        }
        Ok(seating)
    }

    fn add_pattern(&mut self, model: &Model, pattern: usize) -> System {
        let (sparsity, crew) = (&model.patterns[pattern].1, self.crew as usize);
        let (blocks, terms) = sparsity.gathered_terms();
        let [first_round, first_block, first_node, first_share, first_term] =
            [self.rounds.len(), self.blocks.len(), self.order.len(), self.shares.len(), self.terms.len()]
                .map(|it| it as u32);

        // Neighbouring invocations loop in step, so each batch of them takes as long as its slowest.
        let in_batches = |costs: Vec<u32>| -> usize {
            costs.chunks(crew).map(|batch| 3 + *batch.iter().max().unwrap_or(&0) as usize).sum()
        };
        let per_share = 3 + model.slots as u32;
        let mut loops =
            in_batches(sparsity.rows.iter().map(|row| row.block_count + (row.share_count + 2) * per_share).collect());
        for round in &sparsity.rounds {
            let nodes = &sparsity.order[round.first_node as usize..round.end_node as usize];
            let reduced = nodes.iter().copied().chain(round.first_block..round.end_block);
            loops += 4 + in_batches(reduced.map(|block| blocks[block as usize].term_count).collect());
            loops += in_batches(nodes.iter().map(|&node| sparsity.rows[node as usize].block_count).collect());
        }
        (self.iterations, self.turns) = (self.iterations.min(LOOP_BUDGET / loops), self.turns.max(loops));

        let shifted =
            |it: &Round| Round { first_node: first_node + it.first_node, end_node: first_node + it.end_node, ..*it };
        self.rounds.extend(sparsity.rounds.iter().map(shifted));
        self.rows.extend(sparsity.rows.iter().map(|row| Row { first_share: first_share + row.first_share, ..*row }));
        self.blocks.extend(blocks.iter().map(|block| Block { first_term: first_term + block.first_term, ..*block }));
        self.order.extend(&sparsity.order);
        self.shares.extend(&sparsity.shares);
        self.terms.extend(terms);
        System { first_round, first_block, round_count: sparsity.rounds.len() as u32, ..System::default() }
    }

    /// The shaders' `Tables`. The cues come first, and each submission rewrites them.
    pub fn tables(&self, model: &Model) -> Arrays {
        let seated = |(system, place): (&System, &System)| {
            let System { first_round, round_count, first_block, room, .. } = *place;
            System { first_round, round_count, first_block, room, ..*system }
        };
        let (mut tables, mut first_kin) = (Arrays::default(), vec![0]);
        model.crowd.kin.iter().for_each(|kin| first_kin.push(first_kin[first_kin.len() - 1] + kin.len() as u32));
        let kin: Vec<u32> = model.crowd.kin.iter().flatten().map(|&node| node as u32).chain([NONE]).collect();
        tables.add("cues", "Cue", &model.script.packed(0.0, 0.0, MOST_SUBSTEPS));
        tables.add("wind", "vec4f", &[model.wind.0.extend(model.wind.1)]);
        tables.add("systems", "System", &model.systems.iter().zip(&self.systems).map(seated).collect::<Vec<_>>());
        tables.add("waves", "u32", &self.waves);
        tables.add("materials", "Material", &model.materials);
        tables.add("bends", "Bend", &model.bends);
        tables.add("solids", "Solid", &model.solids);
        tables.add("attractors", "Attractor", &model.attractors);
        tables.add("pieces", "Piece", &model.pieces);
        tables.add("first_kin", "u32", &first_kin);
        tables.add("kin", "u32", &kin);
        tables.add("order", "u32", &self.order);
        tables.add("rounds", "Round", &self.rounds);
        tables.add("rows", "Row", &self.rows);
        tables.add("shares", "Share", &self.shares);
        tables.add("blocks", "Block", &self.blocks);
        tables.add("terms", "Term", &self.terms);
        tables.add_zero();
        tables
    }
}
