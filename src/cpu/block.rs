//! Steps one run of particles that no link leaves.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::lanes::LANES;
use super::packet::{Packet, Work};
use super::{contact, integrate, springs};
use crate::model::Model;
use crate::model::layout::Params;
use crate::schedule::{BATCH, Program, Stage, passes};

/// Packets that stay in the first-level cache together, with their work: 24 KiB.
pub const CACHED_PACKETS: usize = 16;
/// A thread's share of one pass over a large block. Less than this costs more to hand over than to do.
pub const SHARED_PACKETS: usize = 512;

pub struct Block {
    pub particles: Range<usize>,
    pub packets: Vec<Packet>,
    /// Empty in a small block, which works on the stack.
    pub work: Vec<Work>,
}

/// Everything that the blocks share while they step.
pub struct Job<'a> {
    pub level: Level,
    pub model: &'a Model,
    pub program: &'a Program,
    pub params: Params,
    /// Whether a large block may share its passes out among threads.
    pub threaded: bool,
}

impl Block {
    pub fn new(particles: Range<usize>) -> Self {
        let packets = particles.len().div_ceil(LANES);
        let work = vec![Work::default(); if packets > CACHED_PACKETS { packets } else { 0 }];
        Self { particles, packets: vec![Packet::default(); packets], work }
    }

    /// Returns the first particle that ran away, if one did.
    pub fn advance(&mut self, job: &Job) -> Option<usize> {
        let packets = &mut self.packets[..];
        let mut stack = [Work::default(); CACHED_PACKETS];
        let work = if self.work.is_empty() { &mut stack[..packets.len()] } else { &mut self.work[..] };
        let mut runaway = None;
        for done in (0..job.params.substeps).step_by(BATCH as usize) {
            let substeps = BATCH.min(job.params.substeps - done);
            if job.threaded && packets.len() >= 2 * SHARED_PACKETS {
                batch_on_threads(packets, work, job, substeps);
            } else {
                dispatch!(job.level, simd => batch(simd, packets, work, job, substeps));
            }
            let found = dispatch!(job.level, simd => settle(simd, packets, &job.params));
            runaway = runaway.into_iter().chain(found).min();
        }
        runaway.map(|offset| self.particles.start + offset)
    }
}

#[inline(always)]
fn batch<S: Simd>(simd: S, packets: &mut [Packet], work: &mut [Work], job: &Job, substeps: u32) {
    for substep in 0..=substeps {
        for pass in passes(if substep == 0 { &job.program.opening } else { &job.program.substep }) {
            match pass {
                [Stage::Springs] => springs::springs(simd, packets, 0, work, job.model.damped),
                _ => own_stages(simd, packets, work, pass, job),
            }
        }
    }
}

fn batch_on_threads(packets: &mut [Packet], work: &mut [Work], job: &Job, substeps: u32) {
    for pass in passes(&job.program.opening).chain((0..substeps).flat_map(|_| passes(&job.program.substep))) {
        let shares = work.par_chunks_mut(SHARED_PACKETS);
        match pass {
            [Stage::Springs] => shares.enumerate().for_each(|(share, work)| {
                dispatch!(job.level, simd => springs::springs(simd, packets, share * SHARED_PACKETS, work, job.model.damped));
            }),
            _ => shares.zip(packets.par_chunks_mut(SHARED_PACKETS)).for_each(|(work, packets)| {
                dispatch!(job.level, simd => own_stages(simd, packets, work, pass, job));
            }),
        }
    }
}

/// Runs stages in which no particle looks at another, on as many packets at a time as stay in the cache.
#[inline(always)]
fn own_stages<S: Simd>(simd: S, packets: &mut [Packet], work: &mut [Work], stages: &[Stage], job: &Job) {
    let params = &job.params;
    for (packets, work) in packets.chunks_mut(CACHED_PACKETS).zip(work.chunks_mut(CACHED_PACKETS)) {
        for &stage in stages {
            for (me, work) in packets.iter_mut().zip(work.iter_mut()) {
                match stage {
                    Stage::Kick(share) => integrate::kick(simd, me, work, params, share as f32),
                    Stage::Drift => integrate::drift(simd, me, work, params),
                    Stage::Contact => contact::contact(simd, me, work, &job.model.colliders),
                    Stage::Hold => contact::hold(simd, me, work),
                    Stage::Reveal => integrate::reveal(simd, me, work, params),
                    Stage::Springs => unreachable!("a stage that gathers is a pass by itself"),
                }
            }
        }
    }
}

#[inline(always)]
fn settle<S: Simd>(simd: S, packets: &mut [Packet], params: &Params) -> Option<usize> {
    let mut runaway = None;
    for (index, me) in packets.iter_mut().enumerate() {
        let lanes = integrate::settle(simd, me, params);
        if lanes != 0 && runaway.is_none() {
            runaway = Some(index * LANES + lanes.trailing_zeros() as usize);
        }
    }
    runaway
}
