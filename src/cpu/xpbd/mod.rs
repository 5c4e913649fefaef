//! The `xpbd` solver on the CPU.

mod forces;
mod grip;
mod lists;
mod nearest;
mod pairs;
mod panels;
mod press;
mod search;
mod share;
mod touch;
mod track;

use fearless_simd::Level;

use crate::error::Result;
use crate::model::layout::Params;
use crate::model::xpbd::Model;
use crate::rig::Script;
use crate::scene::Scene;
use crate::schedule::{Cause, Runaway, Stride, Sweep};
use crate::state::{Peaks, State, WarmStart};
use lists::{Job, Lists};
use panels::{PARTICLES_FOR_A_THREAD, Panels};
use share::Threads;

/// Beads in lists for each thread. With fewer, waiting for it after each colour takes longer than the work.
const BEADS_FOR_A_THREAD: usize = 2000;
/// A bead that collides through facets is this many times the work.
const CROWDED: usize = 8;

pub struct Xpbd {
    model: Model,
    /// One of these, once a state is loaded.
    lists: Option<Lists>,
    panels: Option<Panels>,
    peaks: Peaks,
    pub(super) level: Level,
    pool: Option<rayon::ThreadPool>,
    pub runaway: Option<Runaway>,
}

impl Xpbd {
    pub fn new(scene: &Scene, h: f64, threads: Option<usize>) -> Result<Self> {
        let model = Model::new(scene, h);
        let (listed, particles) = (model.panels.panels.is_empty(), model.roster.particles());
        let work = particles * if model.crowd.facets.is_empty() { 1 } else { CROWDED };
        let pool = super::pool(threads, work / if listed { BEADS_FOR_A_THREAD } else { PARTICLES_FOR_A_THREAD })?;
        let panels = (!listed).then(|| Panels::new(&model, pool.as_ref().map_or(1, |pool| pool.current_num_threads())));
        Ok(Self { model, lists: None, panels, peaks: Peaks::default(), level: Level::new(), pool, runaway: None })
    }

    pub fn advance(&mut self, sweeps: &[Sweep], stride: &Stride) {
        let (Self { model, lists, panels, peaks, level, pool, runaway }, params) = (self, &Params::new(stride));
        lists.iter_mut().for_each(|lists| lists.begin_frame(model, stride.time));
        let mut run = |threads: usize| {
            (0..stride.substeps).find_map(|done| {
                let cues = &model.roster.script.packed(stride.time + f64::from(done) * stride.h, stride.h, 1)[..];
                let is_last = stride.ends_frame && done + 1 == stride.substeps;
                if let Some(panels) = panels {
                    let fast =
                        panels.substep(model, sweeps, (params, cues), (*level, threads)).map(|it| (it, Cause::Speed));
                    return fast.or_else(|| {
                        is_last.then(|| panels.inspect(*level, peaks))?.map(|it| (it, Cause::StretchedCloth))
                    });
                }
                let lists = lists.as_mut()?;
                let fault = lists.substep(model, sweeps, (params, cues), Threads(threads));
                fault.or_else(|| is_last.then(|| lists.inspect(model, (params, cues), peaks))?)
            })
        };
        // A run that has blown up has no neighbours left to find, and its search could take without end.
        if runaway.is_none() {
            let fault = match pool {
                Some(pool) => pool.install(|| run(pool.current_num_threads())),
                None => run(1),
            };
            *runaway = fault.map(|(particle, cause)| Runaway { frame: stride.frame, particle, cause });
        }
    }

    pub fn recue(&mut self, scene: &Scene) {
        self.model.roster.script = Script::new(scene);
    }

    pub fn load(&mut self, scene: &Scene, state: &State) {
        match &mut self.panels {
            Some(panels) => {
                let (positions, beads): (Vec<_>, Vec<_>) = self.model.roster.pack(state).unzip();
                panels.load(&positions, &beads);
            }
            None => self.lists = Some(Lists::new(&self.model, state, state.parted(scene))),
        }
        (self.peaks, self.runaway) = (state.peaks, None);
    }

    pub fn warm_starts(&self) -> Vec<WarmStart> {
        self.lists.iter().flat_map(Lists::warm_starts).collect()
    }

    pub fn is_fused(&self) -> bool {
        self.panels.is_some()
    }

    pub fn read(&self, state: &mut State) {
        state.peaks = self.peaks;
        self.lists.iter().for_each(|lists| lists.read(&self.model, state));
        self.panels.iter().flat_map(Panels::read).for_each(|particle| state.push(self.model.roster.unpack(particle)));
    }

    pub fn memory(&self) -> usize {
        self.lists.as_ref().map_or(0, Lists::memory)
            + self.panels.as_ref().map_or(0, Panels::memory)
            + self.model.memory()
    }

    pub fn describe(&self) -> String {
        match self.panels {
            Some(_) => super::describe(self.level, self.pool.as_ref()),
            None => format!("4 lanes, {}", super::counted_threads(self.pool.as_ref())),
        }
    }
}
