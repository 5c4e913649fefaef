//! The implicit solver on the CPU. Newton's method takes sixteen alike systems at once, and any other by itself.

mod chain;
mod contact;
mod finish;
mod matrix;
mod newton;
mod node;
mod pairs;
mod predict;
mod touch;

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use glam::Vec3;
use rayon::prelude::*;

use super::lanes::{LANES, Real};
use crate::error::Result;
use crate::model::implicit::layout::*;
use crate::model::implicit::{Model, Sparsity};
use crate::model::layout::{NONE, Params};
use crate::rig::{Order, Script};
use crate::scene::Scene;
use crate::schedule::{Cause, Phase, Runaway, Stride};
use crate::state::{Peaks, State};
use chain::Bundle;
use matrix::Plan;
use newton::Newton;
use pairs::Pairs;

/// With fewer alike systems than this, each is solved faster by itself.
const FEWEST_ABREAST: usize = 4;
/// Node-substeps in a frame for each thread. With fewer, waking it takes longer than the work.
const WORK_FOR_A_THREAD: usize = 2000;
/// The most substeps whose cues are worked out at once.
const MOST_CUED: u32 = 256;

pub struct Implicit {
    model: Model,
    /// For each pattern.
    plans: Vec<Plan>,
    /// Systems that are solved together.
    groups: Vec<Range<usize>>,
    /// Where the state is: one for each group if all are plain ropes, or else the arrays.
    bundles: Vec<Box<dyn Bundle>>,
    arrays: Arrays,
    pairs: Pairs,
    h: f64,
    /// Until the state was seated.
    peaks: Peaks,
    pub(super) level: Level,
    pool: Option<rayon::ThreadPool>,
    pub runaway: Option<Runaway>,
}

#[derive(Default)]
struct Arrays {
    beads: Vec<Bead>,
    attempts: Vec<Attempt>,
    touches: Vec<Touch>,
    flexes: Vec<Flex>,
    /// Empty unless ropes collide.
    pushes: Vec<Push>,
    progress: Vec<Progress>,
    /// For each system, the square of the most that a rigid line has been of its length since a state was loaded.
    longest: Vec<f32>,
}

/// One system's share of the arrays.
struct Part<'a> {
    system: &'a System,
    sparsity: &'a Sparsity,
    plan: &'a Plan,
    fixtures: &'a [Fixture],
    bends: &'a [Bend],
    beads: &'a mut [Bead],
    attempts: &'a mut [Attempt],
    touches: &'a mut [Touch],
    flexes: &'a mut [Flex],
    pushes: &'a [Push],
    progress: &'a mut Progress,
    longest: &'a mut f32,
}

/// What all systems share in one substep.
#[derive(Clone, Copy)]
struct Job<'a> {
    model: &'a Model,
    params: &'a Params,
    cues: &'a [Cue],
}

impl Implicit {
    pub fn new(scene: &Scene, substeps: u32, threads: Option<usize>) -> Result<Self> {
        let model = Model::new(scene, Order::Serial);
        let (nodes, mut groups) = (model.fixtures.len(), Vec::new());
        for alike in model.pattern_of.chunk_by(|a, b| a == b).flat_map(|alike| alike.chunks(LANES)) {
            let first = groups.last().map_or(0, |last: &Range<usize>| last.end);
            let size = if alike.len() < FEWEST_ABREAST { 1 } else { alike.len() };
            groups.extend((first..first + alike.len()).step_by(size).map(|start| start..start + size));
        }
        let arrays = Arrays {
            flexes: vec![Flex::default(); model.bends.len()],
            pushes: vec![Push::default(); if scene.ropes_collide() { nodes } else { 0 }],
            progress: vec![Progress::default(); model.systems.len()],
            longest: vec![0.0; model.systems.len()],
            ..Arrays::default()
        };
        // Ropes that collide wait for each other many times in a substep.
        let work = nodes.saturating_mul(if scene.ropes_collide() { 1 } else { substeps as usize });
        Ok(Self {
            plans: model.patterns.iter().map(|(pattern, sparsity)| Plan::new(pattern, sparsity)).collect(),
            pool: super::pool(threads, groups.len().min(work / WORK_FOR_A_THREAD))?,
            bundles: Vec::new(),
            level: Level::new(),
            pairs: Pairs::default(),
            h: 0.0,
            peaks: Peaks::default(),
            runaway: None,
            model,
            groups,
            arrays,
        })
    }

    pub fn advance(&mut self, phases: &[Phase], stride: &Stride) {
        let params = Params::new(stride);
        let crowds = |phase: &Phase| matches!(phase, Phase::Search | Phase::Press { .. });
        // Without pairs, each group takes many substeps at a go, while it is in the cache.
        let batch = if phases.iter().any(crowds) { 1 } else { MOST_CUED };
        for done in (0..stride.substeps).step_by(batch as usize) {
            let substeps = batch.min(stride.substeps - done);
            let cues = self.model.script.packed(stride.time + f64::from(done) * stride.h, stride.h, substeps);
            for pass in phases.chunk_by(|a, b| !crowds(a) && !crowds(b)) {
                let job = Job { model: &self.model, params: &params, cues: &cues };
                match *pass {
                    [Phase::Search] => self.pairs.search(job, &self.arrays),
                    [Phase::Press { first }] => self.pairs.press(job, &mut self.arrays, first),
                    _ => {
                        let fault = self.step_groups(pass, &params, &cues, substeps);
                        let runaway = fault.map(|(particle, cause)| Runaway { frame: stride.frame, particle, cause });
                        self.runaway = self.runaway.or(runaway);
                    }
                }
            }
        }
        self.h = stride.h;
    }

    fn step_groups(
        &mut self,
        phases: &[Phase],
        params: &Params,
        cues: &[Cue],
        substeps: u32,
    ) -> Option<(usize, Cause)> {
        let (job, level) = (Job { model: &self.model, params, cues }, self.level);
        if !self.bundles.is_empty() {
            let step = |bundle: &mut Box<dyn Bundle>| bundle.step(job.model, params, substeps);
            return match &self.pool {
                Some(pool) => pool.install(|| self.bundles.par_iter_mut().filter_map(step).min()),
                None => self.bundles.iter_mut().filter_map(step).min(),
            };
        }
        let mut parts = self.arrays.parts(&self.model, &self.plans);
        let mut rest = &mut parts[..];
        let groups: Vec<_> = self.groups.iter().filter_map(|group| rest.split_off_mut(..group.len())).collect();
        let step = |group: &mut [Part]| match group.len() {
            1 => step_group(Newton::new(0.0), group, job, phases, substeps),
            _ => dispatch!(level, simd => step_abreast(simd, group, job, phases, substeps)),
        };
        match &self.pool {
            Some(pool) => pool.install(|| groups.into_par_iter().filter_map(step).min()),
            None => groups.into_iter().filter_map(step).min(),
        }
    }

    pub fn retune(&mut self, scene: &Scene) {
        self.model.retune(scene);
        self.peaks = self.peaks();
        self.seat(self.beads().into_owned());
    }

    fn seat(&mut self, beads: Vec<Bead>) {
        self.bundles = chain::bundles(&self.model, &self.groups, &beads, self.level).unwrap_or_default();
        self.arrays.beads = if self.bundles.is_empty() { beads } else { Vec::new() };
        self.arrays.attempts = vec![Attempt::default(); self.arrays.beads.len()];
    }

    fn peaks(&self) -> Peaks {
        let longest = self.bundles.iter().map(|bundle| bundle.longest()).chain(self.arrays.longest.iter().copied());
        Peaks { links: self.peaks.links.max(longest.fold(0.0, f32::max).sqrt() - 1.0), ..self.peaks }
    }

    pub fn has_plain_ropes(&self) -> bool {
        !self.bundles.is_empty()
    }

    fn beads(&self) -> Cow<'_, [Bead]> {
        if self.bundles.is_empty() {
            return Cow::from(&self.arrays.beads);
        }
        let mut beads = vec![Bead { piece: NONE, ..Bead::default() }; self.model.node_count()];
        self.bundles.iter().for_each(|bundle| bundle.read(&self.model, &mut beads));
        beads.into()
    }

    pub fn recue(&mut self, scene: &Scene) {
        self.model.script = Script::new(scene);
    }

    pub fn load(&mut self, state: &State) {
        let beads;
        (beads, self.arrays.touches) = self.model.pack_state(state);
        self.seat(beads);
        self.arrays.pushes.fill(Push::default());
        self.arrays.longest.fill(0.0);
        self.peaks = state.peaks;
        (self.pairs, self.h, self.runaway) = (Pairs::remembered(&state.memory.pairs), state.memory.h, None);
    }

    pub fn read(&self, state: &mut State) {
        self.model.unpack_state(&self.beads(), &self.arrays.touches, state);
        (state.memory.pairs, state.memory.h, state.peaks) = (self.pairs.grips(), self.h, self.peaks());
    }

    pub fn memory(&self) -> usize {
        let Arrays { beads, attempts, touches, flexes, pushes, .. } = &self.arrays;
        let bundles: usize = self.bundles.iter().map(|bundle| bundle.memory()).sum();
        let nodes = bundles + size_of_val(&beads[..]) + size_of_val(&attempts[..]) + size_of_val(&pushes[..]);
        nodes + size_of_val(&touches[..]) + size_of_val(&flexes[..]) + self.pairs.memory() + self.model.memory()
    }

    pub fn describe(&self) -> String {
        super::describe(self.level, self.pool.as_ref())
    }
}

impl Arrays {
    fn parts<'a>(&'a mut self, model: &'a Model, plans: &'a [Plan]) -> Vec<Part<'a>> {
        fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            rest.split_off_mut(..count).unwrap_or_default()
        }
        let (mut beads, mut attempts) = (&mut self.beads[..], &mut self.attempts[..]);
        let (mut touches, mut flexes, pushes) = (&mut self.touches[..], &mut self.flexes[..], &self.pushes);
        let part = |((system, &pattern), (progress, longest)): ((&'a System, &usize), _)| {
            let nodes = system.first_node as usize..(system.first_node + system.node_count) as usize;
            let bends = &model.bends[system.first_bend as usize..][..model.patterns[pattern].0.bends.len()];
            Part {
                system,
                sparsity: &model.patterns[pattern].1,
                plan: &plans[pattern],
                beads: take(&mut beads, nodes.len()),
                attempts: take(&mut attempts, nodes.len()),
                touches: take(&mut touches, nodes.len() * model.slots),
                flexes: take(&mut flexes, bends.len()),
                pushes: pushes.get(nodes.clone()).unwrap_or_default(),
                fixtures: &model.fixtures[nodes],
                bends,
                progress,
                longest,
            }
        };
        model
            .systems
            .iter()
            .zip(&model.pattern_of)
            .zip(self.progress.iter_mut().zip(&mut self.longest))
            .map(part)
            .collect()
    }
}

#[inline(always)]
fn step_abreast<S: Simd>(
    simd: S,
    group: &mut [Part],
    job: Job,
    phases: &[Phase],
    substeps: u32,
) -> Option<(usize, Cause)> {
    step_group(Newton::new(Real::splat(simd, 0.0)), group, job, phases, substeps)
}

/// Returns the first fault.
#[inline(always)]
fn step_group<W: super::width::Wide>(
    mut newton: Newton<W>,
    group: &mut [Part],
    job: Job,
    phases: &[Phase],
    substeps: u32,
) -> Option<(usize, Cause)> {
    let (mut fault, cue_count) = (None, job.cues.len() / substeps as usize);
    for done in 0..substeps as usize {
        let job = Job { cues: &job.cues[done * cue_count..], ..job };
        for &phase in phases {
            match phase {
                Phase::Steer => group.iter_mut().for_each(|part| part.steer(job)),
                Phase::Predict => group.iter_mut().for_each(|part| part.predict(job)),
                Phase::Prepare => group.iter_mut().for_each(|part| part.prepare(job)),
                Phase::Touch => group.iter_mut().for_each(|part| part.touch(job)),
                Phase::Solve(most) => newton.solve(group, job, most),
                Phase::Finish => fault = fault.or(group.iter_mut().filter_map(|part| part.finish(job)).min()),
                Phase::Search | Phase::Press { .. } => unreachable!("a phase that joins systems is a pass by itself"),
            }
        }
    }
    fault
}

/// See the reference's.
struct Course {
    last_step: Vec3,
    carried: f32,
    coast: Vec3,
    guess: Vec3,
    beta: f32,
    gamma: f32,
}

impl Course {
    #[inline(always)]
    fn of(bead: &Bead, params: &Params) -> Self {
        let (h, last_step, steady) = (params.h, bead.last_step, params.h * bead.velocity);
        match bead.gait {
            FRESH => Self { last_step: steady, carried: 0.5, coast: steady, guess: steady, beta: 0.5, gamma: 0.5 },
            SMOOTH => Self {
                last_step,
                carried: 1.0 / 3.0,
                // As a small change to the steady step, so that rounded thirds do not scale the velocity.
                coast: steady + ((last_step - steady) * (1.0 / 3.0) + bead.kick * (2.0 / 9.0 * h)),
                guess: steady + bead.kick * (0.5 * h),
                beta: 4.0 / 9.0,
                gamma: 2.0 / 3.0,
            },
            _ => {
                let guess = last_step + params.gravity * (h * h);
                Self { last_step, carried: 0.0, coast: last_step, guess, beta: 1.0, gamma: 1.0 }
            }
        }
    }

    #[inline(always)]
    fn still(&self) -> Vec3 {
        self.carried * self.last_step
    }
}

/// The way from one particle to another at the start of the substep.
#[inline(always)]
fn apart(from: &Bead, to: &Bead) -> Vec3 {
    (to.position - from.position) + (to.remainder - from.remainder)
}
