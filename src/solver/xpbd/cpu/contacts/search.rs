//! Decides when and where pairs are sought again. Each particle has a swept path, and a tile's pairs hold while all of
//! its particles keep to theirs. So what rests, or falls as one, costs no search.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec4;

use super::Share;
use super::listing::{self, Listed, ListedFacet};
use super::tiles::{self, Half, SweptPath, Tiles};
use crate::model::supports::Adjacency;
use crate::simd::gather::{EIGHT, Eights, lanes, side_by_side};
use crate::simd::threads::first_fault;
use crate::simd::width::Wide;
use crate::solver::xpbd::cpu::Job;
use crate::solver::xpbd::cpu::particles::Particles;
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::setup::{Primitives, TILE_FACETS};
use crate::solver::xpbd::tuning::STRAY;

/// The substeps for which paths are laid. It grows while nothing strays.
const HORIZONS: [u32; 2] = [12, 96];
/// When one particle strays, those get new paths too that would have within so many substeps.
const FORESIGHT: f32 = 4.0;
/// Threads share a search in parts, each of at least so many stale tiles.
const PARTS_FOR_A_THREAD: usize = 6;
const FEWEST_IN_A_PART: usize = 3;
/// The pairs that it finds are dealt out to the threads in runs of this many.
const RUN: usize = 128;

pub struct Search {
    /// For each slot.
    pub paths: Vec<SweptPath>,
    /// With the inverse mass as the fourth number.
    pub starts: Vec<Vec4>,
    tiles_at: Adjacency,
    /// The slots before this may move.
    moving: usize,
    pub facets: Vec<ListedFacet>,
    pub tiles: Tiles,
    /// Those whose pairs must be listed again, in order.
    stale: Vec<usize>,
    pub is_stale: Vec<bool>,
    /// The substeps after the present one until all paths end, and those for which they were laid.
    pub left: u32,
    horizon: u32,
    /// How often particles have strayed since then; `None` before the first search.
    strayings: Option<u32>,
    parts: Vec<Listed>,
}

impl Search {
    pub fn new(model: &Model, particles: &Particles) -> Self {
        let collision = &model.collision;
        let facets = Vec::from_iter(collision.facets.iter().map(|facet| ListedFacet::new(facet, collision, particles)));
        let half = |own: &[ListedFacet]| {
            let margin =
                |it: &ListedFacet| it.radius + (Primitives::listed_within(0.0, collision.slack.into()) / 2.0) as f32;
            Half {
                corners: [0, 1, 2].map(|corner| std::array::from_fn(|lane| own[lane].slots[corner])),
                margins: Eights(std::array::from_fn(|lane| {
                    if own[lane].features == 0 { f32::NEG_INFINITY } else { margin(&own[lane]) }
                })),
                present: (0..EIGHT).fold(0, |bits, lane| bits | u8::from(own[lane].features != 0) << lane),
            }
        };
        let (mut members, mut last) = (Vec::new(), vec![usize::MAX; particles.starts.len()]);
        for (index, slot) in
            facets.iter().enumerate().flat_map(|(index, it)| it.slots.map(|slot| (index / TILE_FACETS, slot as usize)))
        {
            members.extend((std::mem::replace(&mut last[slot], index) != index).then_some((index, slot)));
        }
        let mut starts = vec![Vec4::ZERO; particles.starts.len()];
        collision.starts.iter().zip(&particles.slots).for_each(|(start, &slot)| starts[slot as usize] = *start);
        Self {
            paths: Vec::new(),
            tiles_at: Adjacency::of_groups(starts.len(), || members.iter().copied()),
            moving: particles.copies.end,
            tiles: Tiles::new(facets.chunks(TILE_FACETS).map(|own| [half(own), half(&own[EIGHT..])]).collect()),
            stale: Vec::new(),
            is_stale: vec![false; collision.tiles.len()],
            left: 0,
            horizon: HORIZONS[0],
            strayings: None,
            parts: Vec::new(),
            starts,
            facets,
        }
    }

    pub fn forget(&mut self, ends: &[Vec4]) {
        self.paths = ends.iter().map(|&end| SweptPath { end, rate: Vec4::ZERO }).collect();
        (self.left, self.strayings) = (0, None);
    }

    /// Begins a substep. Returns whether any tile is stale.
    pub fn refresh(&mut self, job: &Job, ends: &[Vec4], last_ends: &[Vec4]) -> bool {
        let (stray, moving) = (STRAY as f32 * job.model.collision.slack, self.moving);
        self.left = self.left.saturating_sub(1);
        let strays =
            dispatch!(job.instructions, simd => strays(simd, &self.paths[..moving], ends, self.left as f32, stray));
        if !strays && self.strayings.is_some() {
            return false;
        }
        self.is_stale.fill(self.strayings.is_none());
        let mut ahead = FORESIGHT.min(self.left as f32);
        if self.left == 0 {
            self.horizon = match self.strayings {
                Some(0) => 2 * self.horizon,
                Some(2..) => self.horizon / 2,
                _ => self.horizon,
            };
            self.horizon = self.horizon.clamp(HORIZONS[0], HORIZONS[1]);
            self.paths[..moving].iter_mut().for_each(|path| path.rate = Vec4::ZERO);
            (self.left, self.strayings, ahead) = (self.horizon, Some(0), self.horizon as f32);
        } else {
            self.strayings = self.strayings.map(|count| count + 1);
        }
        let (left, mut soon) = (self.left as f32, Vec::new());
        dispatch!(job.instructions, simd => soon_astray(simd, &self.paths[..moving], [ends, last_ends], [left, ahead, stray], &mut soon));
        soon.into_iter()
            .flat_map(|slot| self.tiles_at.around(slot))
            .for_each(|it| self.is_stale[it[1] as usize] = true);
        // A particle whose tiles are all stale gets a new path for nothing.
        for (slot, path) in self.paths[..moving].iter_mut().enumerate() {
            if self.tiles_at.around(slot).iter().all(|it| self.is_stale[it[1] as usize]) {
                let rate = ends[slot] - last_ends[slot];
                *path = SweptPath { end: ends[slot] + left * rate, rate };
            }
        }
        self.stale.clear();
        self.stale.extend((0..self.is_stale.len()).filter(|&tile| self.is_stale[tile]));
        dispatch!(job.instructions, simd => tiles::fit(simd, job, &mut self.tiles, &self.stale, &self.paths, left + 1.0));
        !self.stale.is_empty()
    }

    #[inline(always)]
    pub fn is_stale(&self, features: [u32; 2]) -> bool {
        self.is_stale[features[0] as usize / (4 * TILE_FACETS)]
            | self.is_stale[features[1] as usize / (4 * TILE_FACETS)]
    }

    /// Adds the pairs of the stale tiles. Fails with a slot that has too many.
    pub fn list(&mut self, job: &Job, shares: &mut [Share]) -> Result<(), u32> {
        let of_a_part =
            || self.stale.len().div_ceil(PARTS_FOR_A_THREAD * rayon::current_num_threads()).max(FEWEST_IN_A_PART);
        let (mut parts, size) =
            (std::mem::take(&mut self.parts), if job.is_threaded { of_a_part() } else { usize::MAX });
        parts.resize_with(parts.len().max(self.stale.len().div_ceil(size)), Listed::default);
        let mut work = Vec::from_iter(self.stale.chunks(size).zip(&mut parts));
        let fault = first_fault(&mut work, job.is_threaded, &|(stale, listed)| {
            dispatch!(job.instructions, simd => listing::list(simd, job, self, stale, listed)).err()
        });
        for (kind, own) in parts.iter_mut().flat_map(|part| part.kinds.iter_mut().enumerate()) {
            for (pairs, terms) in own.0.chunks(RUN).zip(own.1.chunks(RUN)) {
                if let Some(least) =
                    shares.iter_mut().map(|share| &mut share.kinds[kind]).min_by_key(|it| it.pairs.len())
                {
                    least.pairs.extend_from_slice(pairs);
                    least.terms.extend_from_slice(terms);
                }
            }
            own.0.clear();
            own.1.clear();
        }
        self.parts = parts;
        fault.map_or(Ok(()), Err)
    }

    pub fn memory(&self) -> usize {
        let own = size_of_val(&self.paths[..]) + size_of_val(&self.starts[..]) + size_of_val(&self.facets[..]);
        own + self.tiles.memory() + self.tiles_at.memory()
    }
}

/// Whether any particle ends further from its path than it may.
#[simd]
fn strays<S: Simd>(simd: S, paths: &[SweptPath], ends: &[Vec4], left: f32, stray: f32) -> bool {
    let mut most = crate::simd::gather::Eight::splat(simd, 0.0);
    for (paths, ends) in paths.as_chunks::<EIGHT>().0.iter().zip(ends.as_chunks::<EIGHT>().0) {
        let mut offs = [Vec4::ZERO; EIGHT];
        for ((off, path), &end) in offs.iter_mut().zip(paths).zip(ends) {
            *off = end - path.end + left * path.rate;
        }
        let (off, _) = side_by_side(simd, |lane| &offs[lane]);
        most = most.at_least(off.fused_dot(off));
    }
    most.reduce_max() > stray * stray
}

/// Lists the slots that are astray, or will be so many substeps ahead.
#[simd]
fn soon_astray<S: Simd>(
    simd: S,
    paths: &[SweptPath],
    [ends, last]: [&[Vec4]; 2],
    [left, ahead, stray]: [f32; 3],
    found: &mut Vec<usize>,
) {
    let all = paths.as_chunks::<EIGHT>().0.iter().zip(ends.as_chunks::<EIGHT>().0).zip(last.as_chunks::<EIGHT>().0);
    for (at, ((paths, ends), last)) in all.enumerate() {
        let ((goal, any), (rate, _)) =
            (side_by_side(simd, |lane| &paths[lane].end), side_by_side(simd, |lane| &paths[lane].rate));
        let ((end, _), (last, _)) = (side_by_side(simd, |lane| &ends[lane]), side_by_side(simd, |lane| &last[lane]));
        let off = (end - goal).plus(rate, any.like(left));
        let later = off.plus(end - last - rate, any.like(ahead));
        // A little less than it may, so that rounding leaves none out.
        let is_astray = off.fused_dot(off).at_least(later.fused_dot(later)).simd_gt(0.9 * stray * stray);
        found.extend(lanes(is_astray.to_bitmask()).map(|lane| at * EIGHT + lane));
    }
}
