//! The `xpbd` solver on the CPU.

mod broad_phase;
mod closest_points;
mod colliders;
mod contact_solve;
mod forces;
mod grids;
mod impulse;
mod indexed;
mod narrow_phase;
mod share;
mod track;

use fearless_simd::Level;

use super::packed::Model;
use super::stage::Stage;
use crate::error::Result;
use crate::model::animation::Animation;
use crate::scene::Scene;
use crate::solver::explicit::packed::layout::Params;
use crate::solver::schedule::{Cause, Divergence, Stride};
use crate::state::{HandedImpulse, Peaks, State};
use grids::{Grids, PARTICLES_FOR_A_THREAD};
use indexed::{Indexed, Job};
use share::Threads;

/// Particles in lists for each thread. With fewer, waiting for it after each colour takes longer than the work.
const LISTED_FOR_A_THREAD: usize = 2000;
/// A particle that collides through primitives is this many times the work.
const COLLISION_COST: usize = 8;

pub struct Xpbd {
    model: Model,
    /// One of these, once a state is loaded.
    indexed: Option<Indexed>,
    grids: Option<Grids>,
    peaks: Peaks,
    pub(super) level: Level,
    pool: Option<rayon::ThreadPool>,
    pub divergence: Option<Divergence>,
}

impl Xpbd {
    pub fn new(scene: &Scene, h: f64, threads: Option<usize>) -> Result<Self> {
        let model = Model::new(scene, h);
        let (listed, particles) = (model.grids.grids.is_empty(), model.table.particles());
        let work = particles * if model.collision.primitives.is_empty() { 1 } else { COLLISION_COST };
        let pool = crate::simd::threads::pool(
            threads,
            work / if listed { LISTED_FOR_A_THREAD } else { PARTICLES_FOR_A_THREAD },
        )?;
        let grids = (!listed).then(|| Grids::new(&model, pool.as_ref().map_or(1, |pool| pool.current_num_threads())));
        Ok(Self { model, indexed: None, grids, peaks: Peaks::default(), level: Level::new(), pool, divergence: None })
    }

    pub fn advance(&mut self, stages: &[Stage], stride: &Stride) {
        let (Self { model, indexed, grids, peaks, level, pool, divergence }, params) = (self, &Params::new(stride));
        indexed.iter_mut().for_each(|indexed| indexed.begin_frame(model, stride.time));
        let mut run = |threads: usize| {
            (0..stride.substeps).find_map(|done| {
                let kinematics =
                    &model.table.animation.packed(stride.time + f64::from(done) * stride.h, stride.h, 1)[..];
                let is_last = stride.ends_frame && done + 1 == stride.substeps;
                if let Some(grids) = grids {
                    let fast = grids
                        .substep(model, stages, (params, kinematics), (*level, threads))
                        .map(|it| (it, Cause::Speed));
                    return fast.or_else(|| {
                        is_last.then(|| grids.inspect(*level, peaks))?.map(|it| (it, Cause::StretchedCloth))
                    });
                }
                let indexed = indexed.as_mut()?;
                let fault = indexed.substep(model, stages, (params, kinematics), Threads(threads));
                fault.or_else(|| is_last.then(|| indexed.inspect(model, (params, kinematics), peaks))?)
            })
        };
        // A run that has blown up has no neighbours left to find, and its search could take without end.
        if divergence.is_none() {
            let fault = match pool {
                Some(pool) => pool.install(|| run(pool.current_num_threads())),
                None => run(1),
            };
            *divergence = fault.map(|(particle, cause)| Divergence { frame: stride.frame, particle, cause });
        }
    }

    pub fn set_keyframes(&mut self, scene: &Scene) {
        self.model.table.animation = Animation::new(scene);
    }

    pub fn load(&mut self, scene: &Scene, state: &State) {
        match &mut self.grids {
            Some(grids) => {
                let (positions, particles): (Vec<_>, Vec<_>) = self.model.table.pack(state).unzip();
                grids.load(&positions, &particles);
            }
            None => self.indexed = Some(Indexed::new(&self.model, state, state.parted(scene))),
        }
        (self.peaks, self.divergence) = (state.peaks, None);
    }

    pub fn warm_starts(&self) -> Vec<HandedImpulse> {
        self.indexed.iter().flat_map(Indexed::warm_starts).collect()
    }

    pub fn is_fused(&self) -> bool {
        self.grids.is_some()
    }

    pub fn read(&self, state: &mut State) {
        state.peaks = self.peaks;
        self.indexed.iter().for_each(|indexed| indexed.read(&self.model, state));
        self.grids.iter().flat_map(Grids::read).for_each(|particle| state.push(self.model.table.unpack(particle)));
    }

    pub fn memory(&self) -> usize {
        self.indexed.as_ref().map_or(0, Indexed::memory)
            + self.grids.as_ref().map_or(0, Grids::memory)
            + self.model.memory()
    }

    pub fn describe(&self) -> String {
        match self.grids {
            Some(_) => crate::simd::threads::describe(self.level, self.pool.as_ref()),
            None => format!("4 lanes, {}", crate::simd::threads::counted_threads(self.pool.as_ref())),
        }
    }
}
