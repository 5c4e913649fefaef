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

use fearless_simd::Level;

use super::packed::Model;
use crate::error::Result;
use crate::model::controls::Edit;
use crate::model::divergence::Divergence;
use crate::model::topology;
use crate::physics::layout::Params;
use crate::physics::packed::edits;
use crate::physics::packed::forces;
use crate::scene::Scene;
use crate::simd::lanes::LANES;
use crate::simd::threads::first_fault;
use crate::simd::threads::{WORK_FOR_A_THREAD, level};
use crate::solver::interface::{OnHost, Order, Solver};
use crate::state::{Sample, State};
use block::{Block, CACHED_PACKETS, Job};
use links::Links;
use slots::Arrangement;

pub struct Explicit {
    model: Model,
    blocks: Vec<Block>,
    level: Level,
    threads: usize,
    divergence: Option<Divergence>,
}

impl Explicit {
    pub fn new(scene: &Scene, substeps: u32, threads: usize) -> Self {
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
        let useful = shares.min(scene.particle_count().saturating_mul(substeps as usize) / WORK_FOR_A_THREAD);
        Self { model, blocks, level: level(), threads: threads.min(useful).max(1), divergence: None }
    }
}

impl Solver for Explicit {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.model.retune(scene);
        for block in self.blocks.iter_mut().filter(|block| !block.links.springs.is_empty()) {
            block.links = Links::new(&self.model, &block.arrangement);
        }
        Ok(())
    }

    fn fast_path(&self) -> Option<&'static str> {
        self.blocks.iter().any(|block| block.arrangement.period > 1).then_some("copies abreast")
    }

    fn memory(&self) -> usize {
        self.blocks.iter().map(Block::memory).sum::<usize>() + self.model.memory()
    }
}

impl OnHost for Explicit {
    fn advance(&mut self, Order { program, stride, forces: applied }: &Order) {
        let origin = self.model.surroundings.origin;
        let job = Job {
            level: self.level,
            model: &self.model,
            program: program.explicit(),
            params: Params::new(stride, origin),
            drives: self.model.drives(stride.time),
            forces: forces(applied, origin, |particle| particle),
            particles: self.blocks.last().map_or(0, |block| block.arrangement.particles.end),
            threaded: self.threads > 1,
        };
        let particle = first_fault(&mut self.blocks, job.threaded, &|block| block.advance(&job));
        self.divergence = self.divergence.or(particle.map(|particle| Divergence::too_fast(stride.frame, particle)));
    }

    fn load(&mut self, _: &Scene, state: &State) {
        let mut samples = state.samples();
        for block in &mut self.blocks {
            for (particle, sample) in block.arrangement.particles.clone().zip(&mut samples) {
                let ((packet, lane), (position, motion)) = (block.arrangement.place(particle), self.model.pack(sample));
                block.packets[packet].set_state(lane, (position.truncate(), motion));
                if sample.piece.is_some() {
                    block.rails.resize(block.packets.len(), track::Rail::default());
                    block.rails[packet].put(lane, sample.piece, &self.model.surroundings.pieces);
                }
            }
            block.work.fill(packet::Work::default());
        }
        self.divergence = None;
    }

    fn read(&self, state: &mut State) {
        for block in &self.blocks {
            for (packet, lane) in block.arrangement.particles.clone().map(|particle| block.arrangement.place(particle))
            {
                let (position, motion) = block.packets[packet].state(lane);
                let piece = block.rails.get(packet).and_then(|rail| rail.pieces[lane]);
                state.push(Sample { piece, ..self.model.unpack(position.extend(-1.0), motion) });
            }
        }
    }

    fn edit(&mut self, _: &Scene, all: &[Edit], _: &State) {
        for edit in edits(all, self.model.surroundings.origin, |particle| particle) {
            let at = self.blocks.partition_point(|block| block.arrangement.particles.end <= edit.particle as usize);
            let (packet, lane) = self.blocks[at].arrangement.place(edit.particle as usize);
            self.blocks[at].packets[packet].edit(lane, &edit);
        }
    }

    fn divergence(&self) -> Option<Divergence> {
        self.divergence
    }

    fn threads(&self) -> usize {
        self.threads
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
