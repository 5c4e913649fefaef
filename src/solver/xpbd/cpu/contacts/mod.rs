//! Contacts between primitives, eight abreast.
//!
//! The search lists the pairs that may touch soon, and the rest of a substep works on those of them that are near. Which
//! pairs are listed, and in what order, changes no bit: one that is not a contact does nothing, and pushes are summed as
//! integers. So threads can each take any share of them.

mod ccd_clamp;
mod listing;
mod narrow_phase;
mod search;
mod selection;
mod solve;
mod tiles;

use fearless_simd::dispatch;
use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;

use super::Job;
use super::grids::Grids;
use super::particles::Particles;
use crate::simd::threads::first_fault;
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::stage::{Round, Stage};
use crate::state::Slip;
use search::Search;
use selection::{Near, Within};
use solve::Solve;

/// Each share has its own sums, which one thread must add up, so more would gain nothing.
const MOST_SHARES: usize = 6;
/// With fewer contacts than this, handing them to other threads takes longer than the work.
const FEWEST_FOR_THREADS: usize = 400;
/// So many pairs are looked at in the time that one contact takes.
const SELECTIONS_FOR_A_CONTACT: usize = 4;

/// What every substep needs of a pair.
#[derive(Clone, Copy, Default)]
struct Pair {
    slots: [u32; 4],
    /// A direction that lately lay between them, and their thickness.
    axis: Vec4,
}

/// The rest of it.
#[derive(Clone, Copy, Default)]
struct Terms {
    friction: f32,
    /// In m/s: the fastest that its gap is opened.
    easing: f32,
    features: [u32; 2],
}

/// Points beside triangles, or edges beside edges.
#[derive(Default)]
struct Pairs {
    pairs: Vec<Pair>,
    terms: Vec<Terms>,
    /// Of those that were contacts at the end of the last substep, in order: the index and the slip.
    slips: Vec<(u32, Vec3)>,
    /// The first that was listed in this substep.
    first_new: usize,
    near: Near,
}

/// One thread's pairs, and the contacts among them.
struct Share {
    kinds: [Pairs; 2],
    solve: Solve,
}

pub struct Contacts {
    /// For each slot: where its step ends, and a bound on its length. Then the same in the substep before.
    ends: Vec<Vec4>,
    last_ends: Vec<Vec4>,
    /// The ends from which the short lists were made; empty if there are none.
    sifted: Vec<Vec4>,
    search: Search,
    shares: Vec<Share>,
    /// The slips of pairs that have lost their places in those lists.
    unplaced: FxHashMap<[u32; 2], Vec3>,
    /// The slots whose steps the CCD clamp has shortened.
    clamped: Vec<u32>,
}

impl Contacts {
    pub fn new(model: &Model, particles: &Particles, threads: usize) -> Self {
        let (ends, last_ends, sifted, unplaced, clamped) = Default::default();
        let share = |_| Share { kinds: Default::default(), solve: Solve::new(particles, model.collision.balls > 0) };
        let shares = (0..threads.min(MOST_SHARES)).map(share).collect();
        Self { ends, last_ends, sifted, search: Search::new(model, particles), shares, unplaced, clamped }
    }

    fn kinds(&self) -> impl Iterator<Item = &Pairs> {
        self.shares.iter().flat_map(|share| &share.kinds)
    }

    /// The particles are loaded.
    pub fn load(&mut self, particles: &Particles, slips: &[Slip]) {
        self.ends = particles.starts.iter().map(|start| start.position.with_w(0.0)).collect();
        self.last_ends = self.ends.clone();
        self.search.forget(&self.ends);
        for Share { kinds, solve } in &mut self.shares {
            *kinds = Default::default();
            solve.clear();
        }
        self.clamped.clear();
        self.sifted.clear();
        self.unplaced = slips.iter().map(|slip| (slip.features, slip.way.as_vec3())).collect();
    }

    pub fn slips(&self) -> Vec<Slip> {
        let placed =
            self.kinds().flat_map(|kind| kind.slips.iter().map(|it| (kind.terms[it.0 as usize].features, it.1)));
        let all = placed.chain(self.unplaced.iter().map(|it| (*it.0, *it.1)));
        let mut all = Vec::from_iter(all.filter(|it| it.1 != Vec3::ZERO).map(|(features, way)| Slip {
            particle: 0,
            features,
            way: way.into(),
        }));
        all.sort_unstable_by_key(|slip| slip.features);
        all
    }

    /// Fails with a slot that has too many pairs.
    pub fn narrow_phase(&mut self, job: &Job, particles: &mut Particles, grids: &mut Grids) -> Result<(), u32> {
        std::mem::swap(&mut self.ends, &mut self.last_ends);
        let Self { ends, last_ends, sifted, search, shares, unplaced, clamped } = self;
        (0..particles.copies.start).for_each(|slot| ends[slot] = end_of(particles, slot));
        grids.write_ends(job.instructions, ends);
        kinds_of(shares).for_each(|(kind, _)| kind.first_new = kind.pairs.len());
        if search.refresh(job, ends, last_ends) {
            kinds_of(shares).for_each(|(kind, _)| kind.drop_stale(search, unplaced));
            sifted.clear();
            search.list(job, shares)?;
        }
        let listed: usize = kinds_of(shares).map(|(kind, _)| kind.pairs.len()).sum();
        let within =
            if !sifted.is_empty() && dispatch!(job.instructions, simd => selection::stays(simd, job, sifted, ends)) {
                Within::BandOfShortList
            } else {
                sifted.clear();
                // Watching the particles pays only if there are more pairs than those.
                if listed > ends.len() {
                    sifted.extend_from_slice(ends);
                }
                Within::Band
            };
        clamped.clear();
        in_shares(job, shares, listed / SELECTIONS_FOR_A_CONTACT, &|share| {
            for (kind, edges) in share.kinds.iter_mut().zip([false, true]) {
                dispatch!(job.instructions, simd => selection::select(simd, job, kind, edges, ends, within));
            }
            false
        });
        kinds_of(shares).for_each(|(kind, _)| kind.fetch_near(job, particles, grids));
        let count = near(shares);
        in_shares(job, shares, count, &|Share { kinds, solve }| {
            solve.clear();
            for (kind, edges) in kinds.iter_mut().zip([false, true]) {
                dispatch!(job.instructions, simd => narrow_phase::find_contacts(simd, job, kind, edges, particles, solve, unplaced));
            }
            false
        });
        unplaced.clear();
        let [first, others @ ..] = &mut shares[..] else { return Ok(()) };
        others.iter().for_each(|other| first.solve.add_claims(&other.solve));
        let claims = first.solve.lend_sums();
        in_shares(job, shares, count, &|share| {
            dispatch!(job.instructions, simd => share.solve.split_masses(simd, &claims));
            false
        });
        shares[0].solve.return_sums(claims);
        Ok(())
    }

    pub fn solve(&mut self, job: &Job, particles: &mut Particles, round: Round) {
        let count = near(&self.shares);
        in_shares(job, &mut self.shares, count, &|share| {
            dispatch!(job.instructions, simd => share.solve.push(simd, job, particles, round));
            false
        });
        dispatch!(job.instructions, simd => solve::apply(simd, job, &self.shares, particles));
    }

    /// Returns its demand for shorter substeps.
    pub fn ccd_clamp(&mut self, job: &Job, particles: &mut Particles, grids: &mut Grids) -> f32 {
        let Self { ends, shares, clamped, .. } = self;
        let count = near(shares);
        let mut fails = in_shares(job, shares, count, &|Share { kinds, solve }| {
            dispatch!(job.instructions, simd => solve.note_slips(simd, particles, kinds));
            let mut all = kinds.iter().zip([false, true]);
            all.any(|(kind, edges)| dispatch!(job.instructions, simd => ccd_clamp::any_fails(simd, job, kind, edges, particles)))
        });
        let is_guided = job.stages.iter().any(|stage| matches!(stage, Stage::StrainLimit | Stage::Guide));
        let (touched, mut pushed) = (shares[0].solve.touched(), Vec4::ZERO);
        for slot in touched.map(|it| it as usize).chain(0..if is_guided { particles.copies.start } else { 0 }) {
            let before = std::mem::replace(&mut ends[slot], end_of(particles, slot));
            pushed = pushed.max((ends[slot] - before).abs());
        }
        for (kind, edges) in kinds_of(shares) {
            // A push this large may have carried a pair that was not near through its thickness.
            if !fails && 2.0 * pushed.truncate().length() > kind.near.leeway {
                dispatch!(job.instructions, simd => selection::select(simd, job, kind, edges, ends, Within::Floor));
                kind.fetch_near(job, particles, grids);
                fails = dispatch!(job.instructions, simd => ccd_clamp::any_fails(simd, job, kind, edges, particles));
            }
        }
        if !fails {
            return 0.0;
        }
        grids.fetch_all(job, particles);
        let mut limits = ccd_clamp::Limits::new(job, particles);
        for (kind, edges) in kinds_of(shares) {
            dispatch!(job.instructions, simd => {
                selection::select(simd, job, kind, edges, ends, Within::Clamp);
                ccd_clamp::share_out(simd, job, kind, edges, particles, &mut limits);
            });
        }
        limits.apply(particles, clamped)
    }

    /// The slots whose steps it has changed in this substep.
    pub fn moved(&self) -> impl Iterator<Item = u32> {
        self.shares[0].solve.touched().chain(self.clamped.iter().copied())
    }

    pub fn memory(&self) -> usize {
        let pairs: usize = self.kinds().map(Pairs::memory).sum();
        let ends = 2 * size_of_val(&self.ends[..]) + size_of_val(&self.sifted[..]);
        ends + self.search.memory() + pairs + self.shares.iter().map(|share| share.solve.memory()).sum::<usize>()
    }
}

/// Each with whether it is of edges.
fn kinds_of(shares: &mut [Share]) -> impl Iterator<Item = (&mut Pairs, bool)> {
    shares.iter_mut().flat_map(|share| share.kinds.iter_mut().zip([false, true]))
}

fn near(shares: &[Share]) -> usize {
    shares.iter().flat_map(|share| &share.kinds).map(|kind| kind.near.indices.len()).sum()
}

/// Does some work on every share, of about so many contacts in all. Returns whether it gave `true` for any.
fn in_shares(job: &Job, shares: &mut [Share], contacts: usize, work: &(dyn Fn(&mut Share) -> bool + Sync)) -> bool {
    first_fault(shares, job.is_threaded && contacts >= FEWEST_FOR_THREADS, &|share| work(share).then_some(())).is_some()
}

#[inline(always)]
fn end_of(particles: &Particles, slot: usize) -> Vec4 {
    let (start, step) = (&particles.starts[slot], particles.steps[slot]);
    (start.position + step).with_w((step - start.remainder).with_w(0.0).abs().element_sum())
}

impl Pairs {
    fn drop_stale(&mut self, search: &Search, unplaced: &mut FxHashMap<[u32; 2], Vec3>) {
        let (mut kept, mut slips) = (0, std::mem::take(&mut self.slips).into_iter().peekable());
        for index in 0..self.pairs.len() {
            let (features, slip) = (self.terms[index].features, slips.next_if(|slip| slip.0 as usize == index));
            if search.is_stale(features) {
                unplaced.extend(slip.filter(|slip| slip.1 != Vec3::ZERO).map(|slip| (features, slip.1)));
            } else {
                self.slips.extend(slip.map(|slip| (kept as u32, slip.1)));
                (self.pairs[kept], self.terms[kept], kept) = (self.pairs[index], self.terms[index], kept + 1);
            }
        }
        self.pairs.truncate(kept);
        self.terms.truncate(kept);
        self.first_new = kept;
    }

    fn memory(&self) -> usize {
        size_of_val(&self.pairs[..]) + size_of_val(&self.terms[..]) + size_of_val(&self.slips[..]) + self.near.memory()
    }

    fn fetch_near(&self, job: &Job, particles: &mut Particles, grids: &mut Grids) {
        // With so many, it is quicker to fetch all than to ask which.
        if 4 * self.near.indices.len() > particles.copies.len() {
            return grids.fetch_all(job, particles);
        }
        grids.fetch(job, particles, self.near.indices.iter().map(|&index| self.pairs[index as usize].slots));
    }
}
