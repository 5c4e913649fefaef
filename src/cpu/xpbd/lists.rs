//! Any scene, from lists of its elements. Each vector lies in one register, and threads take ranges of beads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::{Vec3A, Vec4};

use super::pairs::Pairs;
use super::share::Threads;
use super::{forces, touch, track};
use crate::model::layout::{Cue, NONE, Params};
use crate::model::xpbd::Model;
use crate::model::xpbd::layout::{Bead, Cart, Footing, RIGID, Thread};
use crate::schedule::{Cause, Sweep};
use crate::state::{Peaks, State, WarmStart};

use crate::weave::{Needs, whole};

pub struct Lists {
    /// With the inverse mass as the fourth number.
    positions: Vec<Vec4>,
    beads: Vec<Bead>,
    steps: Vec<Vec3A>,
    /// Empty unless solids get several turns in a substep.
    footings: Vec<Footing>,
    parted: Vec<AtomicBool>,
    carts: Vec<Cart>,
    pairs: Pairs,
}

/// What stays the same through the sweeps of one substep, until the last.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub model: &'a Model,
    pub params: &'a Params,
    pub cues: &'a [Cue],
    pub positions: &'a [Vec4],
    pub beads: &'a [Bead],
    pub parted: &'a [AtomicBool],
    pub threads: Threads,
}

impl Job<'_> {
    #[inline(always)]
    pub fn position(&self, bead: u32) -> Vec3A {
        Vec3A::from_vec4(self.positions[bead as usize])
    }

    #[inline(always)]
    pub fn inverse_mass(&self, bead: u32) -> f32 {
        self.positions[bead as usize].w
    }

    #[inline(always)]
    pub fn remainder(&self, bead: u32) -> Vec3A {
        self.beads[bead as usize].remainder.into()
    }

    #[inline(always)]
    pub fn velocity(&self, bead: u32) -> Vec3A {
        self.beads[bead as usize].velocity.into()
    }

    /// The way from one bead to another at the start of the substep.
    #[inline(always)]
    pub fn apart(&self, from: u32, to: u32) -> Vec3A {
        (self.position(to) - self.position(from)) + (self.remainder(to) - self.remainder(from))
    }

    #[inline(always)]
    pub fn cue(&self, cue: u32) -> Cue {
        if cue == NONE { Cue::default() } else { self.cues[cue as usize] }
    }

    #[inline(always)]
    pub fn is_whole(&self, needs: &[Needs], index: usize) -> bool {
        needs.get(index).is_none_or(|needs| whole(needs, |thread| self.parted[thread].load(Relaxed)))
    }
}

impl Lists {
    pub fn new(model: &Model, state: &State, parted: Vec<bool>) -> Self {
        let (positions, beads) = model.roster.pack(state).unzip();
        Self {
            positions,
            beads,
            steps: vec![Vec3A::ZERO; model.roster.beads()],
            footings: vec![Footing::default(); model.crowd.starts.len()],
            parted: parted.into_iter().map(AtomicBool::new).collect(),
            carts: Cart::all(state),
            pairs: Pairs::new(model),
        }
    }

    /// Nothing but the state may carry over from an earlier frame, or a saved run would go on differently.
    pub fn begin_frame(&mut self, model: &Model, time: f64) {
        for (bead, ghost) in (model.roster.particles()..).zip(model.roster.moving_ghosts(&model.roster.script, time)) {
            (self.positions[bead], self.beads[bead]) = ghost;
        }
        self.pairs.search.is_stale = true;
        self.pairs.contacts.forget();
    }

    /// Returns the first particle that is at fault.
    pub fn substep(
        &mut self,
        model: &Model,
        sweeps: &[Sweep],
        (params, cues): (&Params, &[Cue]),
        threads: Threads,
    ) -> Option<(usize, Cause)> {
        self.footings.fill(Footing::default());
        for sweep in sweeps {
            let Self { positions, beads, steps, footings, parted, carts, pairs, .. } = self;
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
                Sweep::Touch if footings.is_empty() => {
                    threads.each(steps, |bead, step| touch::touch(job, bead, step, Some(&mut Footing::default())))
                }
                Sweep::Touch => {
                    threads.both(steps, footings, |first, steps, footings| {
                        for ((bead, step), footing) in (first as u32..).zip(steps).zip(footings) {
                            touch::touch(job, bead, step, Some(footing));
                        }
                    });
                }
                Sweep::Meet => {
                    if let Err(particle) = pairs.meet(job, steps) {
                        return Some((particle, Cause::Crowded));
                    }
                }
                Sweep::Press(round) => pairs.contacts.press(job, steps, *round),
                Sweep::Limit => {
                    model.rods.iter().flat_map(|batch| &batch.rows).for_each(|rod| forces::limit(job, rod, steps))
                }
                Sweep::Clear => threads.each(steps, |bead, step| touch::touch(job, bead, step, None)),
                Sweep::Guide => carts.iter().for_each(|cart| track::guide(job, cart, &mut steps[cart.bead as usize])),
                Sweep::Guard => pairs.guard(job, steps),
                Sweep::Finish => return self.finish(model, params, threads).map(|it| (it, Cause::Speed)),
            }
        }
        None
    }

    /// Returns the first particle that is too fast.
    fn finish(&mut self, model: &Model, params: &Params, threads: Threads) -> Option<usize> {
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
            track::roll(&model.pieces, params, piece, position, bead);
        }
        faults.into_iter().flatten().next()
    }

    /// Records the strains after a substep with these cues, and returns the first particle of one that is too large.
    pub fn inspect(
        &self,
        model: &Model,
        (params, cues): (&Params, &[Cue]),
        peaks: &mut Peaks,
    ) -> Option<(usize, Cause)> {
        let Self { positions, beads, parted, .. } = self;
        let job = Job { model, params, cues, positions, beads, parted, threads: Threads(1) };
        let is_whole = |thread: &&Thread| parted.get(thread.number as usize).is_none_or(|it| !it.load(Relaxed));
        let fault = |thread: &Thread| {
            let span = job.apart(thread.first, thread.second).length();
            let strain = (span / forces::winding(job, thread) - thread.rest_length).abs() / thread.gauge_length;
            let (is_rigid, is_thread) = (thread.kind & RIGID != 0, thread.number as usize >= model.roster.lines);
            let peak = peaks.of(is_rigid, is_thread)?;
            *peak = peak.max(strain);
            (is_rigid && strain > thread.most_strain).then_some((thread.first as usize, Cause::stretched(is_thread)))
        };
        model.threads.iter().flat_map(|batch| &batch.rows).filter(is_whole).filter_map(fault).min()
    }

    pub fn warm_starts(&self) -> impl Iterator<Item = WarmStart> {
        self.pairs.contacts.bonds().map(WarmStart::from)
    }

    pub fn read(&self, model: &Model, state: &mut State) {
        for (position, bead) in self.positions.iter().zip(&self.beads).take(model.roster.particles()) {
            state.push(model.roster.unpack([position.truncate(), bead.remainder, bead.velocity]));
        }
        Cart::store(&self.carts, state);
        state.set_parted(model.roster.lines, self.parted.iter().map(|parted| parted.load(Relaxed)));
    }

    pub fn memory(&self) -> usize {
        let state = size_of_val(&self.positions[..]) + size_of_val(&self.beads[..]) + size_of_val(&self.steps[..]);
        state + size_of_val(&self.footings[..]) + self.parted.len() + self.pairs.memory()
    }
}
