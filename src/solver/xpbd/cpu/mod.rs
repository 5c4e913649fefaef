//! The `xpbd` solver on the CPU.

mod broad_phase;
mod colliders;
mod contact_solve;
mod forces;
mod grids;
mod impulse;
mod indexed;
mod narrow_phase;
mod ropes;
mod share;
mod track;

use fearless_simd::Level;

use super::packed::Model;
use super::setup::Ropes;
use super::stage::Stage;
use crate::error::Result;
use crate::model::animation::Animation;
use crate::model::controls::Edit;
use crate::model::divergence::{Cause, Divergence};
use crate::physics::layout::{Force, KinematicTarget, Params};
use crate::physics::packed::edits;
use crate::scene::Scene;
use crate::simd::threads::level;
use crate::solver::interface::{OnHost, Order, Solver};
use crate::solver::schedule::Schedule;
use crate::solver::surroundings::Surroundings;
use crate::state::{Peaks, State};
use grids::{Grids, PARTICLES_FOR_A_THREAD};
use indexed::{Indexed, Job};
use ropes::Coupled;
use share::Threads;

/// Particles on the indexed path for each thread. With fewer, waiting for it after each colour takes longer than the
/// work.
const INDEXED_FOR_A_THREAD: usize = 2000;
/// A particle that collides through primitives is this many times the work.
const COLLISION_COST: usize = 8;

pub struct Xpbd {
    model: Model,
    /// One of these, once a state is loaded.
    indexed: Option<Indexed>,
    grids: Option<Grids>,
    ropes: Option<Coupled>,
    peaks: Peaks,
    level: Level,
    threads: usize,
    divergence: Option<Divergence>,
}

/// What the host gives one substep.
#[derive(Clone, Copy)]
struct Substep<'a> {
    params: &'a Params,
    kinematics: &'a [KinematicTarget],
    forces: &'a [Force],
    /// The same before it was packed.
    order: &'a Order<'a>,
}

impl Xpbd {
    pub fn new(scene: &Scene, schedule: &Schedule, threads: usize) -> Self {
        let model = Model::new(scene, schedule.h);
        let ropes = Ropes::new(scene, schedule).map(|ropes| Coupled::new(ropes, threads));
        let (is_indexed, particles) = (model.grids.grids.is_empty(), model.table.particles());
        let work = particles * if model.collision.primitives.is_empty() { 1 } else { COLLISION_COST };
        let threads = threads.min(work / if is_indexed { INDEXED_FOR_A_THREAD } else { PARTICLES_FOR_A_THREAD }).max(1);
        let grids = (!is_indexed).then(|| Grids::new(&model, threads));
        Self { model, indexed: None, grids, ropes, peaks: Peaks::default(), level: level(), threads, divergence: None }
    }

    /// Returns the first particle that is at fault.
    fn substep(&mut self, stages: &[Stage], substep: Substep, ends_frame: bool) -> Option<(usize, Cause)> {
        let Self { model, indexed, grids, ropes, peaks, level, threads, .. } = self;
        if let Some(grids) = grids {
            let fast = grids.substep(model, stages, substep, (*level, *threads)).map(|it| (it, Cause::Speed));
            return fast
                .or_else(|| ends_frame.then(|| grids.inspect(*level, peaks))?.map(|it| (it, Cause::StretchedCloth)));
        }
        let indexed = indexed.as_mut()?;
        let fault = indexed.substep(model, stages, substep, ropes, Threads(*threads));
        let ropes = ropes.as_mut().filter(|_| stages.contains(&Stage::Ropes));
        let fault = fault.or_else(|| ropes?.finish(indexed, substep.order));
        fault.or_else(|| ends_frame.then(|| indexed.inspect(model, substep, peaks))?)
    }
}

impl Solver for Xpbd {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.model.table.surroundings.retune(scene);
        self.ropes.iter_mut().try_for_each(|it| it.solver.retune(&scene.without_cloth().0))
    }

    fn set_keyframes(&mut self, scene: &Scene) {
        self.model.table.surroundings.animation = Animation::new(scene);
        self.ropes.iter_mut().for_each(|it| it.solver.set_keyframes(&scene.without_cloth().0));
    }

    fn fast_path(&self) -> Option<&'static str> {
        self.grids.is_some().then_some("plain grids")
    }

    fn memory(&self) -> usize {
        self.indexed.as_ref().map_or(0, Indexed::memory)
            + self.grids.as_ref().map_or(0, Grids::memory)
            + self.ropes.as_ref().map_or(0, |it| it.solver.memory())
            + self.model.memory()
    }
}

impl OnHost for Xpbd {
    fn load(&mut self, _: &Scene, state: &State) {
        match &mut self.grids {
            Some(grids) => {
                let (positions, particles): (Vec<_>, Vec<_>) = self.model.table.pack(state).unzip();
                grids.load(&positions, &particles);
            }
            None => {
                self.indexed = Some(Indexed::new(&self.model, state, state.parting_words(self.model.table.partable)))
            }
        }
        self.ropes.iter_mut().for_each(|Coupled { ropes, solver }| solver.load(&ropes.scene, &ropes.extract(state)));
        (self.peaks, self.divergence) = (state.peaks, None);
    }

    fn advance(&mut self, order @ Order { program, stride, forces }: &Order) {
        self.indexed.iter_mut().for_each(|indexed| indexed.begin_frame(&self.model, stride.time));
        let forces = &crate::physics::packed::forces(forces, self.model.table.surroundings.origin, |particle| particle);
        for stride in stride.pieces(1) {
            // A run that has blown up has no neighbours left to find, and its search could take without end.
            if self.divergence.is_some() {
                break;
            }
            let Surroundings { origin, animation, .. } = &self.model.table.surroundings;
            let (params, kinematics) = (&Params::new(&stride, *origin), &animation.packed(&stride));
            let substep = Substep { params, kinematics, forces, order: &Order { stride, ..*order } };
            let fault = self.substep(program.xpbd(), substep, stride.ends_frame);
            self.divergence = fault.map(|(particle, cause)| Divergence { frame: stride.frame, particle, cause });
        }
    }

    fn read(&self, state: &mut State) {
        state.peaks = self.peaks;
        self.indexed.iter().for_each(|indexed| indexed.read(&self.model, state));
        self.grids.iter().flat_map(Grids::read).for_each(|particle| state.push(self.model.table.unpack(particle)));
        self.ropes.iter().for_each(|Coupled { ropes, solver }| ropes.insert(state, |own| solver.read(own)));
    }

    fn edit(&mut self, _: &Scene, all: &[Edit], now: &State) {
        self.ropes.iter_mut().for_each(|Coupled { ropes, solver }| solver.edit(&ropes.scene, &ropes.edits(all), now));
        let all = edits(all, self.model.table.surroundings.origin, |particle| particle);
        self.indexed.iter_mut().for_each(|indexed| indexed.edit(&all));
        self.grids.iter_mut().for_each(|grids| grids.edit(&all));
    }

    fn divergence(&self) -> Option<Divergence> {
        self.divergence
    }

    fn threads(&self) -> usize {
        self.ropes.as_ref().map_or(1, |it| it.solver.threads()).max(self.threads)
    }
}
