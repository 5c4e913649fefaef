//! The fast CPU backend: f32, SIMD chosen at run time, and threads. The bits do not depend on either.

mod block;
mod contact;
mod integrate;
mod lanes;
mod packet;
mod springs;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;

use fearless_simd::Level;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::model::Model;
use crate::model::layout::Params;
use crate::scene::Scene;
use crate::schedule::{Program, Runaway, Stride};
use crate::state::{Sample, State};
use crate::topology;
use block::{Block, CACHED_PACKETS, Job};
use lanes::LANES;

/// Particle-substeps in a frame for each thread. With fewer, waking it takes longer than the work.
const WORK_FOR_A_THREAD: usize = 30_000;

pub struct Cpu {
    model: Model,
    blocks: Vec<Block>,
    level: Level,
    pool: Option<rayon::ThreadPool>,
    pub runaway: Option<Runaway>,
}

impl Cpu {
    /// With `None`, uses up to as many threads as the machine has.
    pub fn new(scene: &Scene, substeps: u32, threads: Option<usize>) -> Result<Self> {
        let mut blocks: Vec<Block> =
            topology::tiles(scene, CACHED_PACKETS * LANES).into_iter().map(Block::new).collect();
        let mut rests = Model::rest(scene);
        for block in &mut blocks {
            for (i, rest) in (0..block.particles.len()).zip(&mut rests) {
                block.packets[i / LANES].set_rest(i % LANES, rest);
            }
        }
        let allowed = threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));
        let shares: usize = blocks.iter().map(|block| (block.packets.len() / block::SHARED_PACKETS).max(1)).sum();
        let threads =
            allowed.min(shares).min(scene.particle_count().saturating_mul(substeps as usize) / WORK_FOR_A_THREAD);
        let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()).transpose();
        let pool = pool.map_err(|error| Error::Device(format!("could not start {threads} threads: {error}")))?;
        Ok(Self { model: Model::new(scene), blocks, level: Level::new(), pool, runaway: None })
    }

    pub fn advance(&mut self, program: &Program, stride: &Stride) {
        let threaded = self.pool.is_some();
        let job = Job { level: self.level, model: &self.model, program, params: Params::new(stride), threaded };
        let advance = |block: &mut Block| block.advance(&job);
        let particle = match &self.pool {
            Some(pool) => pool.install(|| self.blocks.par_iter_mut().filter_map(advance).min()),
            None => self.blocks.iter_mut().filter_map(advance).min(),
        };
        self.runaway = self.runaway.or(particle.map(|particle| Runaway { frame: stride.frame, particle }));
    }

    pub fn load(&mut self, mut samples: impl Iterator<Item = Sample>) {
        for block in &mut self.blocks {
            for (i, sample) in (0..block.particles.len()).zip(&mut samples) {
                block.packets[i / LANES].set_state(i % LANES, self.model.pack(sample));
            }
            block.work.fill(packet::Work::default());
        }
        self.runaway = None;
    }

    pub fn read(&self, state: &mut State) {
        for block in &self.blocks {
            for i in 0..block.particles.len() {
                let (position, motion) = block.packets[i / LANES].state(i % LANES);
                state.push(self.model.unpack(position, motion));
            }
        }
    }

    pub fn memory(&self) -> usize {
        let held = |block: &Block| size_of::<Block>() + size_of_val(&block.packets[..]) + size_of_val(&block.work[..]);
        self.blocks.iter().map(held).sum::<usize>() + self.model.memory()
    }

    pub fn describe(&self) -> String {
        let level = format!("{:?}", self.level);
        let instructions = level.split('(').next().unwrap_or_default().to_uppercase();
        match self.pool.as_ref().map_or(1, rayon::ThreadPool::current_num_threads) {
            1 => format!("{instructions}, 1 thread"),
            threads => format!("{instructions}, {threads} threads"),
        }
    }
}
