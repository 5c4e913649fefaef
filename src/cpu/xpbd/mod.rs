//! The `xpbd` solver on the CPU. Each vector lies in one register, and threads take ranges of beads.

mod forces;
mod nearest;
mod pairs;
mod search;
mod share;
mod touch;
mod track;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::{Vec3A, Vec4};

use crate::error::Result;
use crate::model::layout::{Cue, NONE, Params};
use crate::model::xpbd::Model;
use crate::model::xpbd::layout::{Bead, Cart};
use crate::rig::Script;
use crate::scene::Scene;
use crate::schedule::{Runaway, Stride, Sweep};
use crate::state::State;
use crate::weave::tuning::OVERSHOOT;
use crate::weave::{Needs, whole};
use pairs::Pairs;
use share::Threads;

/// Beads for each thread. With fewer, waiting for it after each colour takes longer than the work.
const BEADS_FOR_A_THREAD: usize = 2000;
/// A bead that collides through facets is this many times the work.
const CROWDED: usize = 8;

pub struct Xpbd {
    model: Model,
    /// With the inverse mass as the fourth number.
    positions: Vec<Vec4>,
    beads: Vec<Bead>,
    steps: Vec<Vec3A>,
    parted: Vec<AtomicBool>,
    carts: Vec<Cart>,
    pairs: Pairs,
    pool: Option<rayon::ThreadPool>,
    pub runaway: Option<Runaway>,
}

/// What stays the same through the sweeps of one substep, until the last.
#[derive(Clone, Copy)]
struct Job<'a> {
    model: &'a Model,
    params: &'a Params,
    cues: &'a [Cue],
    positions: &'a [Vec4],
    beads: &'a [Bead],
    parted: &'a [AtomicBool],
    threads: Threads,
}

impl Job<'_> {
    #[inline(always)]
    fn position(&self, bead: u32) -> Vec3A {
        Vec3A::from_vec4(self.positions[bead as usize])
    }

    #[inline(always)]
    fn inverse_mass(&self, bead: u32) -> f32 {
        self.positions[bead as usize].w
    }

    #[inline(always)]
    fn remainder(&self, bead: u32) -> Vec3A {
        self.beads[bead as usize].remainder.into()
    }

    #[inline(always)]
    fn velocity(&self, bead: u32) -> Vec3A {
        self.beads[bead as usize].velocity.into()
    }

    /// The way from one bead to another at the start of the substep.
    #[inline(always)]
    fn apart(&self, from: u32, to: u32) -> Vec3A {
        (self.position(to) - self.position(from)) + (self.remainder(to) - self.remainder(from))
    }

    #[inline(always)]
    fn cue(&self, cue: u32) -> Cue {
        if cue == NONE { Cue::default() } else { self.cues[cue as usize] }
    }

    #[inline(always)]
    fn is_whole(&self, needs: &[Needs], index: usize) -> bool {
        needs.get(index).is_none_or(|needs| whole(needs, |thread| self.parted[thread].load(Relaxed)))
    }
}

impl Xpbd {
    pub fn new(scene: &Scene, h: f64, threads: Option<usize>) -> Result<Self> {
        let model = Model::new(scene, h);
        let work = model.roster.particles() * if model.crowd.facets.is_empty() { 1 } else { CROWDED };
        Ok(Self {
            positions: Vec::new(),
            beads: Vec::new(),
            steps: vec![Vec3A::ZERO; model.roster.beads()],
            parted: Vec::new(),
            carts: Vec::new(),
            pairs: Pairs::new(&model),
            pool: super::pool(threads, work / BEADS_FOR_A_THREAD)?,
            runaway: None,
            model,
        })
    }

    pub fn advance(&mut self, sweeps: &[Sweep], stride: &Stride) {
        match self.pool.take() {
            Some(pool) => {
                pool.install(|| self.run(sweeps, stride, Threads(pool.current_num_threads())));
                self.pool = Some(pool);
            }
            None => self.run(sweeps, stride, Threads(1)),
        }
    }

    fn run(&mut self, sweeps: &[Sweep], stride: &Stride, threads: Threads) {
        let params = &Params::new(stride);
        // A run that has blown up has no neighbours left to find, and its search could take without end.
        for done in (0..stride.substeps).take(if self.runaway.is_some() { 0 } else { usize::MAX }) {
            let cues = &self.model.roster.script.packed(stride.time + f64::from(done) * stride.h, stride.h, 1);
            for sweep in sweeps {
                let Self { model, positions, beads, steps, parted, carts, pairs, .. } = self;
                let job = Job { model, params, cues, positions, beads, parted, threads };
                match sweep {
                    Sweep::Predict => threads.each(steps, |bead, step| *step = forces::predict(job, bead)),
                    Sweep::Blow => threads.by_colour(&model.sails, steps, |sail, needs, index, steps| {
                        if job.is_whole(needs, index) {
                            forces::blow(job, sail, steps);
                        }
                    }),
                    Sweep::Flex => threads.by_colour(&model.patches, steps, |patch, needs, index, steps| {
                        if job.is_whole(needs, index) {
                            forces::flex(job, patch, steps);
                        }
                    }),
                    Sweep::Pull => {
                        threads.by_colour(&model.threads, steps, |thread, _, _, steps| forces::pull(job, thread, steps))
                    }
                    Sweep::Tether if model.tethers.is_empty() => {}
                    Sweep::Tether => threads.each(steps, |bead, step| forces::tether(job, bead, step)),
                    Sweep::Touch => threads.each(steps, |bead, step| touch::touch(job, bead, step)),
                    Sweep::Meet => {
                        if let Err(particle) = pairs.meet(job, steps) {
                            self.runaway = Some(Runaway::crowded(stride.frame, particle));
                            return;
                        }
                    }
                    Sweep::Press(hard) => pairs.press(job, steps, if *hard { OVERSHOOT as f32 } else { 1.0 }),
                    Sweep::Guide => {
                        carts.iter().for_each(|cart| track::guide(job, cart, &mut steps[cart.bead as usize]))
                    }
                    Sweep::Guard => pairs.guard(job, steps),
                    Sweep::Finish => {
                        self.runaway = self.finish(params, threads).map(|it| Runaway::too_fast(stride.frame, it));
                        if self.runaway.is_some() {
                            return;
                        }
                    }
                }
            }
        }
    }

    /// Returns the first particle that is too fast.
    fn finish(&mut self, params: &Params, threads: Threads) -> Option<usize> {
        let (steps, held) = (&self.steps, std::mem::take(&mut self.pairs.held));
        let limit = params.speed_limit * params.speed_limit;
        let faults = threads.both(&mut self.positions, &mut self.beads, |first, positions, beads| {
            let mut fault = None;
            for ((index, position), bead) in (first..).zip(positions).zip(beads) {
                let (before, remainder) = (Vec3A::from_vec4(*position), Vec3A::from(bead.remainder));
                let motion = steps[index] - remainder;
                let lost = held.get(index).map_or(Vec3A::ZERO, |&held| held * motion);
                let step = steps[index] - lost;
                let (after, velocity) = (before + step, (motion - lost) / params.h);
                *position = after.extend(position.w);
                (bead.remainder, bead.velocity) = (((before - after) + step).into(), velocity.into());
                if position.w > 0.0 && !(0.0..=limit).contains(&velocity.length_squared()) {
                    fault = fault.or(Some(index));
                }
            }
            fault
        });
        for Cart { bead, piece } in &mut self.carts {
            let (position, bead) = (&mut self.positions[*bead as usize], &mut self.beads[*bead as usize]);
            track::roll(&self.model.pieces, params, piece, position, bead);
        }
        faults.into_iter().flatten().next()
    }

    pub fn recue(&mut self, scene: &Scene) {
        self.model.roster.script = Script::new(scene);
    }

    pub fn load(&mut self, scene: &Scene, state: &State) {
        (self.positions, self.beads) = self.model.roster.pack(state).unzip();
        self.parted = state.parted(scene).into_iter().map(AtomicBool::new).collect();
        (self.carts, self.pairs) = (Cart::all(state), Pairs::new(&self.model));
        self.runaway = None;
    }

    pub fn read(&self, state: &mut State) {
        let roster = &self.model.roster;
        let particles = self.positions.iter().zip(&self.beads).take(roster.particles());
        particles.for_each(|(&position, bead)| state.push(roster.unpack(position, bead)));
        Cart::store(&self.carts, state);
        state.set_parted(roster.lines, self.parted.iter().map(|parted| parted.load(Relaxed)));
    }

    pub fn memory(&self) -> usize {
        let state = size_of_val(&self.positions[..]) + size_of_val(&self.beads[..]) + size_of_val(&self.steps[..]);
        state + self.parted.len() + self.pairs.memory() + self.model.memory()
    }

    pub fn describe(&self) -> String {
        format!("4 lanes, {}", super::counted_threads(self.pool.as_ref()))
    }
}
