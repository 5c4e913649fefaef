//! The fast CPU backend: f32, SIMD chosen at run time, and threads. The bits do not depend on either.

mod block;
mod contact;
mod fields;
mod integrate;
mod links;
mod packet;
mod rods;
mod slots;
mod springs;
mod step_rules;
mod track;

use std::num::NonZeroUsize;

use fearless_simd::Level;
use rayon::prelude::*;

use super::packed::Model;
use super::packed::layout::Params;
use super::stage::Stages;
use crate::error::{Error, Result};
use crate::model::topology;
use crate::scene::Scene;
use crate::simd::lanes::LANES;
use crate::simd::threads::{counted_threads, describe, pool};
use crate::solver::schedule::{Divergence, Stride};
use crate::state::{Sample, State};
use block::{Block, CACHED_PACKETS, Job};
use links::Links;
use slots::Arrangement;

/// Particle-substeps in a frame for each thread. With fewer, waking it takes longer than the work.
const WORK_FOR_A_THREAD: usize = 30_000;

pub struct Cpu {
    model: Model,
    blocks: Vec<Block>,
    level: Level,
    pool: Option<rayon::ThreadPool>,
    pub divergence: Option<Divergence>,
}

impl Cpu {
    /// With `None`, uses up to as many threads as the machine has.
    pub fn new(scene: &Scene, substeps: u32, threads: Option<usize>) -> Result<Self> {
        let model = Model::new(scene);
        let mut blocks: Vec<Block> = arrangements(scene).map(|arrangement| Block::new(&model, arrangement)).collect();
        let mut rests = model.rest(scene);
        for block in &mut blocks {
            for (particle, rest) in block.arrangement.particles.clone().zip(&mut rests) {
                let (packet, lane) = block.arrangement.place(particle);
                block.packets[packet].set_rest(lane, rest);
            }
        }
        drop(rests);
        let shares: usize = blocks.iter().map(|block| (block.packets.len() / block::SHARED_PACKETS).max(1)).sum();
        let pool =
            pool(threads, shares.min(scene.particle_count().saturating_mul(substeps as usize) / WORK_FOR_A_THREAD))?;
        Ok(Self { model, blocks, level: Level::new(), pool, divergence: None })
    }

    pub fn advance(&mut self, program: &Stages, stride: &Stride) {
        let threaded = self.pool.is_some();
        let job = Job {
            level: self.level,
            model: &self.model,
            program,
            params: Params::new(stride),
            drives: self.model.drives(stride.time),
            particles: self.blocks.last().map_or(0, |block| block.arrangement.particles.end),
            threaded,
        };
        let advance = |block: &mut Block| block.advance(&job);
        let particle = match &self.pool {
            Some(pool) => pool.install(|| self.blocks.par_iter_mut().filter_map(advance).min()),
            None => self.blocks.iter_mut().filter_map(advance).min(),
        };
        self.divergence = self.divergence.or(particle.map(|particle| Divergence::too_fast(stride.frame, particle)));
    }

    /// Takes up changed springs and attractors.
    pub fn retune(&mut self, scene: &Scene) {
        self.model.retune(scene);
        for block in self.blocks.iter_mut().filter(|block| !block.links.springs.is_empty()) {
            block.links = Links::new(&self.model, &block.arrangement);
        }
    }

    pub fn load(&mut self, mut samples: impl Iterator<Item = Sample>) {
        for block in &mut self.blocks {
            for (particle, sample) in block.arrangement.particles.clone().zip(&mut samples) {
                let ((packet, lane), (position, motion)) = (block.arrangement.place(particle), self.model.pack(sample));
                block.packets[packet].set_state(lane, (position.truncate(), motion));
                if sample.piece.is_some() {
                    block.rails.resize(block.packets.len(), track::Rail::default());
                    block.rails[packet].put(lane, sample.piece, &self.model.pieces);
                }
            }
            block.work.fill(packet::Work::default());
        }
        self.divergence = None;
    }

    pub fn read(&self, state: &mut State) {
        for block in &self.blocks {
            for (packet, lane) in block.arrangement.particles.clone().map(|particle| block.arrangement.place(particle))
            {
                let (position, motion) = block.packets[packet].state(lane);
                let piece = block.rails.get(packet).and_then(|rail| rail.pieces[lane]);
                state.push(Sample { piece, ..self.model.unpack(position.extend(-1.0), motion) });
            }
        }
    }

    pub fn has_copies_abreast(&self) -> bool {
        self.blocks.iter().any(|block| block.arrangement.period > 1)
    }

    pub fn describe(&self) -> String {
        describe(self.level, self.pool.as_ref())
    }

    pub fn memory(&self) -> usize {
        self.blocks.iter().map(Block::memory).sum::<usize>() + self.model.memory()
    }
}

/// Cuts the scene into blocks. Copies of linked particles lie across the lanes, if there are enough to fill them.
fn arrangements(scene: &Scene) -> impl Iterator<Item = Arrangement> {
    let period = scene.particles.len().max(1);
    let across = if scene.copies.count >= LANES && !scene.rules.gathers() { scene.loose_count() } else { 0 };
    let size = (CACHED_PACKETS / period).max(1) * period * LANES;
    let copies = (0..across)
        .step_by(size)
        .map(move |first| Arrangement { particles: first..(first + size).min(across), period });
    let tiles = topology::tiles(scene, across, CACHED_PACKETS * LANES).into_iter();
    copies.chain(tiles.map(|tile| Arrangement { particles: tile.particles, period: 1 }))
}
