//! Shares particles out to workgroups, and workgroups to pages that each fit one binding and one dispatch.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::model::topology;
use crate::model::topology::Span;
use crate::scene::Scene;
use crate::solver::explicit::packed::Model;
use crate::solver::explicit::packed::layout::{Motion, Tile, Trial};

/// The largest workgroup that WebGPU promises.
pub const LARGEST_TILE: usize = 256;
/// Pages start at multiples of this many particles, which meets any device's alignment at any stride.
const PAGE_ALIGNMENT: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Many substeps in one dispatch; see `shaders/explicit/resident.wgsl`.
    Resident,
    /// A dispatch for each pass; see `shaders/explicit/staged.wgsl`.
    Staged,
}

pub struct PagePlan {
    pub mode: Mode,
    pub tiles: Range<usize>,
    /// Its tiles' particles, and all that those are linked to.
    pub particles: Range<usize>,
}

pub struct Plan {
    /// The invocations in a resident workgroup.
    pub tile_size: usize,
    pub tiles: Vec<Tile>,
    pub pages: Vec<PagePlan>,
    most_particles: usize,
    most_tiles: usize,
}

impl Plan {
    /// Unless `resident` is allowed, every particle is staged.
    pub fn new(scene: &Scene, limits: &wgpu::Limits, resident: bool) -> Result<Self> {
        let (tile_size, spans) = tightest_tiling(scene);
        let widest = size_of::<Motion>().max(size_of::<Trial>()) as u64;
        let mut plan = Self {
            tile_size,
            tiles: Vec::new(),
            pages: Vec::new(),
            most_particles: (limits.max_storage_buffer_binding_size.min(u32::MAX.into()) / widest) as usize,
            most_tiles: limits.max_compute_workgroups_per_dimension as usize,
        };
        let (short, long): (Vec<_>, Vec<_>) =
            spans.into_iter().partition(|span| resident && span.particles.len() <= tile_size);
        for Span { particles, .. } in short {
            plan.add(Mode::Resident, particles.clone(), particles)?;
        }
        for Span { particles: span, plain } in long {
            for first in span.clone().step_by(LARGEST_TILE) {
                let end = (first + LARGEST_TILE).min(span.end);
                let neighbours = first.saturating_sub(1).max(span.start)..(end + 1).min(span.end);
                plan.add(Mode::Staged, first..end, if plain { neighbours } else { span.clone() })?;
            }
        }
        Ok(plan)
    }

    /// The tiles, each with the linkages that it solves.
    pub fn tiles_with_linkages(&self, model: &Model) -> Vec<Tile> {
        let with_linkages = |tile: &Tile| {
            let [first, end] = [tile.first, tile.first + tile.count].map(|particle| model.linkages_before(particle));
            Tile { first_linkage: first, linkage_count: end - first, ..*tile }
        };
        self.tiles.iter().map(with_linkages).collect()
    }

    fn add(&mut self, mode: Mode, own: Range<usize>, reach: Range<usize>) -> Result<()> {
        let index = self.tiles.len();
        self.tiles.push(Tile { first: own.start as u32, count: own.len() as u32, ..Tile::default() });
        let joined = self.pages.last_mut().filter(|page| {
            page.mode == mode
                && page.tiles.len() < self.most_tiles
                && reach.end - page.particles.start <= self.most_particles
        });
        if let Some(page) = joined {
            (page.tiles.end, page.particles.end) = (index + 1, reach.end);
            return Ok(());
        }
        let particles = reach.start / PAGE_ALIGNMENT * PAGE_ALIGNMENT..reach.end;
        if particles.len() > self.most_particles {
            let (needed, most) = (particles.len(), self.most_particles);
            return Err(Error::TooLarge(format!("{needed} linked particles need one binding, which holds {most}")));
        }
        self.pages.push(PagePlan { mode, tiles: index..index + 1, particles });
        Ok(())
    }
}

/// The workgroup size that keeps every short span resident with the fewest idle invocations, and its tiles.
fn tightest_tiling(scene: &Scene) -> (usize, Vec<Span>) {
    let tilings = [64, 128, 192, LARGEST_TILE].map(|size| (size, topology::tiles(scene, 0, size)));
    let cost = |(size, tiles): &(usize, Vec<Span>)| {
        let staged = tiles.iter().filter(|tile| tile.particles.len() > *size).count();
        (staged, (tiles.len() - staged) * size)
    };
    tilings.into_iter().min_by_key(cost).unwrap_or_default()
}
