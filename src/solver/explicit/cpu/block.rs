//! Steps one span of particles that no link leaves.

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

use super::links::Links;
use super::packet::{Packet, Trial, Work};
use super::slots::Arrangement;
use super::step_rules::Separation;
use super::track::Rail;
use super::{contact, fields, integrate, rods, springs, step_rules, track};
use crate::physics::cpu::controls::within;
use crate::physics::layout::Force;
use crate::physics::layout::Params;
use crate::simd::lanes::LANES;
use crate::simd::threads::each;
use crate::solver::explicit::packed::Model;
use crate::solver::explicit::packed::layout::Drive;
use crate::solver::explicit::stage::{Goal, Stage, Stages, passes};
use crate::solver::schedule::BATCH;

/// Packets that stay in the first-level cache together, with their work: 24 KiB.
pub const CACHED_PACKETS: usize = 256 / LANES;
/// A thread's share of one pass over a large block. Less than this costs more to hand over than to do.
pub const SHARED_PACKETS: usize = 512;

pub struct Block {
    pub arrangement: Arrangement,
    pub links: Links,
    pub packets: Vec<Packet>,
    /// Each of these has one for each packet, or none: work if the block is too large to keep it on the stack,
    /// trials under a Runge–Kutta method, and rails if the block has a cart.
    pub work: Vec<Work>,
    pub trials: Vec<Trial>,
    pub rails: Vec<Rail>,
    separation: Separation,
}

/// Everything that the blocks share while they step.
pub struct Job<'a> {
    pub level: Level,
    pub model: &'a Model,
    pub program: &'a Stages,
    pub params: Params,
    pub drives: Vec<Drive>,
    pub forces: Vec<Force>,
    pub particles: usize,
    /// Whether a large block may share its passes out among threads.
    pub threaded: bool,
}

/// Some of a block's packets, from `first` on, with all that belongs to them.
struct Share<'a> {
    first: usize,
    arrangement: &'a Arrangement,
    links: &'a Links,
    packets: &'a mut [Packet],
    work: &'a mut [Work],
    trials: &'a mut [Trial],
    rails: &'a mut [Rail],
}

impl Block {
    pub fn new(model: &Model, arrangement: Arrangement) -> Self {
        let packets = arrangement.packets();
        Self {
            links: Links::new(model, &arrangement),
            arrangement,
            packets: vec![Packet::default(); packets],
            work: vec![Work::default(); if packets > CACHED_PACKETS { packets } else { 0 }],
            trials: Vec::new(),
            rails: Vec::new(),
            separation: Separation::default(),
        }
    }

    /// Returns the first particle that ran away, if one did.
    #[inline(never)]
    pub fn advance(&mut self, job: &Job) -> Option<usize> {
        let count = self.packets.len();
        self.trials.resize(if job.program.makes_trials() { count } else { 0 }, Trial::default());
        let mut stack = [Work::default(); CACHED_PACKETS];
        let work = if self.work.is_empty() { &mut stack[..count] } else { &mut self.work[..] };
        let Self { links, packets, trials, rails, arrangement, separation, .. } = self;
        let mut share = Share { first: 0, arrangement, links, packets, work, trials, rails };
        let threaded = job.threaded && count >= 2 * SHARED_PACKETS;
        let mut divergence = None;
        for first in (0..job.params.substeps).step_by(BATCH as usize) {
            let substeps = first..(first + BATCH).min(job.params.substeps);
            if dispatch!(job.level, simd => batch(simd, &mut share, separation, job, substeps, threaded)) {
                let sound = |(packet, lane): (usize, usize)| {
                    share.packets[packet].velocity.get(lane).length() < job.params.speed_limit
                };
                divergence =
                    divergence.or(arrangement.particles.clone().find(|&particle| !sound(arrangement.place(particle))));
            }
        }
        divergence
    }

    pub fn memory(&self) -> usize {
        let state = size_of_val(&self.packets[..]) + size_of_val(&self.rails[..]) + self.separation.memory();
        size_of::<Self>() + state + size_of_val(&self.work[..]) + size_of_val(&self.trials[..]) + self.links.memory()
    }
}

/// Returns whether any particle is past the speed limit.
#[inline(always)]
fn batch<S: Simd>(
    simd: S,
    share: &mut Share,
    separation: &mut Separation,
    job: &Job,
    substeps: std::ops::Range<u32>,
    threaded: bool,
) -> bool {
    let mut solver = rods::Solver::new(simd, job.params.h);
    let opening = std::iter::once((substeps.start, &job.program.opening));
    for (done, stages) in opening.chain(substeps.map(|done| (done, &job.program.substep))) {
        for pass in passes(stages) {
            match *pass {
                [Stage::Rods(goal)] => solve_linkages(simd, &mut solver, share, goal),
                [Stage::Repel { distance, share: part }] => {
                    separation.repel(share.packets, share.work, job.particles, [distance as f32, part as f32]);
                }
                [Stage::Limit] => separation.limit(share.packets, share.work, job.particles, &job.model.limits),
                _ if threaded => pass_on_threads(simd, share, pass, job, done),
                [Stage::Springs] => springs::springs(simd, share.packets, share.links, 0, share.work, job.model.damped),
                _ => own_stages(simd, share, pass, job, done),
            }
            if !job.forces.is_empty() && pass == [Stage::Springs] {
                apply_forces(share, job, done);
            }
        }
    }
    let mut diverged = 0;
    for me in share.packets.iter_mut() {
        diverged |= integrate::settle(simd, me, &job.params);
    }
    diverged != 0
}

#[cold]
fn apply_forces(share: &mut Share, job: &Job, done: u32) {
    for force in within(&job.forces, share.arrangement.particles.clone()) {
        let (packet, lane) = share.arrangement.place(force.particle as usize);
        let (me, acceleration) = (&share.packets[packet], &mut share.work[packet].acceleration);
        let motion = [me.position.get(lane), me.displacement.get(lane), me.velocity.get(lane) + me.kick.get(lane)];
        let pull = force.on(motion, job.params.elapsed + job.params.h * done as f32);
        acceleration.set(lane, acceleration.get(lane) + pull * me.inverse_mass.0[lane]);
    }
}

#[simd]
fn solve_linkages<S: Simd>(simd: S, solver: &mut rods::Solver<S>, share: &mut Share, goal: Goal) {
    for linkage in &share.links.linkages {
        solver.solve(linkage, goal, share.packets, share.work, share.rails);
    }
}

fn pass_on_threads<S: Simd>(simd: S, share: &mut Share, pass: &[Stage], job: &Job, done: u32) {
    if let [Stage::Springs] = pass {
        let (packets, links) = (&*share.packets, share.links);
        let mut shares = Vec::from_iter((0..).step_by(SHARED_PACKETS).zip(share.work.chunks_mut(SHARED_PACKETS)));
        each(&mut shares, &|(first, work)| springs::springs(simd, packets, links, *first, work, job.model.damped));
    } else {
        each(&mut Vec::from_iter(share.chunks(SHARED_PACKETS)), &|share| own_stages(simd, share, pass, job, done));
    }
}

impl Share<'_> {
    #[inline(always)]
    fn chunks(&mut self, size: usize) -> impl Iterator<Item = Share<'_>> {
        let (mut trials, mut rails, links) = (self.trials.chunks_mut(size), self.rails.chunks_mut(size), self.links);
        let arrangement = self.arrangement;
        let all = (self.first..).step_by(size).zip(self.packets.chunks_mut(size)).zip(self.work.chunks_mut(size));
        all.map(move |((first, packets), work)| Share {
            first,
            arrangement,
            links,
            packets,
            work,
            trials: trials.next().unwrap_or_default(),
            rails: rails.next().unwrap_or_default(),
        })
    }
}

/// Runs stages in which no particle looks at another, on as many packets at a time as stay in the cache.
#[simd]
fn own_stages<S: Simd>(simd: S, share: &mut Share, stages: &[Stage], job: &Job, done: u32) {
    let (params, model) = (&job.params, job.model);
    for Share { first, links, packets, work, trials, rails, .. } in share.chunks(CACHED_PACKETS) {
        // A closure would be compiled without the instruction set.
        macro_rules! each {
            ($me:pat, $work:pat, $more:pat in $others:expr => $kernel:expr) => {
                for (($me, $work), $more) in packets.iter_mut().zip(work.iter_mut()).zip($others) {
                    $kernel
                }
            };
            ($me:pat, $work:pat => $kernel:expr) => {
                each!($me, $work, _ in 0.. => $kernel)
            };
        }
        for &stage in stages {
            match stage {
                Stage::Fields(share) => {
                    each!(me, work => fields::attract(simd, me, work, &model.surroundings.attractors));
                    fields::drive(work, first, &links.drives, &job.drives, params.h * (done as f32 + share as f32));
                }
                Stage::Kick(share) => each!(me, work => integrate::kick(simd, me, work, params, share as f32)),
                Stage::Drift => each!(me, work => integrate::drift(simd, me, work, params)),
                Stage::Begin => each!(me, work, trial in trials.iter_mut() => integrate::begin(me, work, trial)),
                Stage::Slope { weight, reach } => {
                    let shares = [weight as f32, reach as f32];
                    each!(me, work, trial in trials.iter_mut() => integrate::slope(simd, me, work, trial, params, shares));
                }
                Stage::Combine => each!(me, _, trial in trials.iter() => integrate::combine(simd, me, trial)),
                Stage::Turn => each!(me, _, rail in rails.iter() => track::turn(simd, me, rail, params)),
                Stage::Guide => each!(me, _, rail in rails.iter() => track::guide(simd, me, rail)),
                Stage::Roll => {
                    each!(me, work, rail in rails.iter_mut() => track::roll(simd, me, work, rail, &model.surroundings.pieces, params))
                }
                Stage::Bump => each!(me, work => step_rules::bump(simd, me, work, &model.course_colliders)),
                Stage::Pace => each!(me, work => step_rules::pace(simd, me, work, params)),
                Stage::Strike => each!(me, work => contact::strike(simd, me, work, model)),
                Stage::Contact => each!(me, work => contact::contact(simd, me, work, model)),
                Stage::Hold => each!(me, work => contact::hold(simd, me, work)),
                Stage::Reveal => each!(me, work => integrate::reveal(simd, me, work, params)),
                Stage::Springs | Stage::Rods(_) | Stage::Repel { .. } | Stage::Limit => {
                    unreachable!("a stage that gathers is a pass by itself")
                }
            }
        }
    }
}
