//! The `xpbd` solver on the CPU. Grids have a fused kernel, and all else is stepped eight elements abreast from lists.

mod colliders;
mod contacts;
mod grids;
mod laws;
mod lists;
mod particles;
mod ropes;
mod strain;
mod track;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::Level;

use super::pace::{self, Paced};
use super::packed::Model;
use super::packed::layout::Cart;
use super::setup::Ropes;
use super::stage::Stage;
use crate::error::Result;
use crate::model::animation::Animation;
use crate::model::controls::Edit;
use crate::model::divergence::{Cause, Divergence};
use crate::model::supports::whole;
use crate::physics::layout::{Force, KinematicTarget, Params};
use crate::physics::packed::edits;
use crate::scene::Scene;
use crate::simd::threads::{level, with_helpers_awake};
use crate::solver::interface::{OnHost, Order, Solver};
use crate::solver::schedule::Schedule;
use crate::solver::surroundings::Surroundings;
use crate::state::{Pace, Peaks, State};
use contacts::Contacts;
use grids::Grids;
use lists::Lists;
use particles::Particles;
use ropes::Coupled;
use strain::Inspection;

/// Particles for each thread. With fewer, waiting for it in each substep takes longer than the work.
const PARTICLES_FOR_A_THREAD: usize = 2000;
/// A particle that is stepped from lists is this many times the work.
const LISTED_COST: usize = 2;

pub struct Xpbd {
    model: Model,
    schedule: Schedule,
    particles: Particles,
    grids: Grids,
    lists: Lists,
    contacts: Option<Contacts>,
    ropes: Option<Coupled>,
    carts: Vec<Cart>,
    /// See `breaking::word`.
    parted: Vec<AtomicU32>,
    pace: Pace,
    /// Of the frame so far; see `pace::next_level`.
    demand: f32,
    peaks: Peaks,
    instructions: Level,
    threads: usize,
    divergence: Option<Divergence>,
}

/// What stays the same through one substep.
#[derive(Clone, Copy)]
struct Job<'a> {
    model: &'a Model,
    stages: &'a [Stage],
    params: &'a Params,
    kinematics: &'a [KinematicTarget],
    forces: &'a [Force],
    parted: &'a [AtomicU32],
    /// See `pace.rs`. There is no relaxation unless threads have gives.
    seam_share: f32,
    relaxation: Option<f32>,
    /// Whether the forces of the substep before still hold.
    is_held: bool,
    instructions: Level,
    /// If so, the caller is inside a pool.
    is_threaded: bool,
}

impl Job<'_> {
    /// The time to the middle of a hold, in s.
    #[inline(always)]
    fn lead(&self) -> f32 {
        (self.model.hold - 1) as f32 * self.params.h / 2.0
    }

    #[inline(always)]
    fn is_whole(&self, supports: &[u32]) -> bool {
        self.parted.is_empty() || whole(supports, |link| self.parted[link].load(Relaxed) != 0)
    }
}

impl Xpbd {
    pub fn new(scene: &Scene, schedule: &Schedule, threads: usize) -> Self {
        let mut model = Model::new(scene, schedule);
        let ropes = Ropes::new(scene, schedule).map(|ropes| Coupled::new(ropes, threads));
        let fused = model.grids.particles();
        let work = fused + LISTED_COST * (model.table.particles() - fused);
        let threads = threads.min(work / PARTICLES_FOR_A_THREAD).max(1);
        let mut grids = Grids::new(&model, threads);
        let particles = Particles::new(scene, &model, &mut grids);
        let elements = std::mem::take(&mut model.elements);
        Self {
            lists: Lists::new(&model, elements, &particles),
            contacts: (!model.collision.is_empty()).then(|| Contacts::new(&model, &particles, threads)),
            schedule: schedule.clone(),
            carts: Vec::new(),
            parted: Vec::new(),
            pace: Pace::default(),
            demand: 0.0,
            peaks: Peaks::default(),
            instructions: level(),
            divergence: None,
            model,
            particles,
            grids,
            ropes,
            threads,
        }
    }

    /// The length of a substep at its level, in s.
    fn h(&self) -> f64 {
        pace::shortened(
            self.schedule.h,
            [self.schedule.substeps, pace::substeps(self.schedule.substeps, self.pace.level)],
        )
    }

    /// Returns the first particle that is at fault.
    fn substep(
        &mut self,
        order @ Order { program, stride, .. }: &Order,
        forces: &[Force],
        done: u32,
    ) -> Option<(usize, Cause)> {
        let Self { model, particles, grids, lists, contacts, ropes, carts, parted, demand, .. } = self;
        let Surroundings { origin, animation, pieces, .. } = &model.table.surroundings;
        let job = &Job {
            model,
            stages: program.xpbd(),
            params: &Params::new(stride, *origin),
            kinematics: &animation.packed(stride),
            forces,
            parted,
            seam_share: pace::seam_share(stride.time + stride.h) as f32,
            relaxation: model.table.gives.are_kept(self.pace.level).then(|| pace::relaxation(stride.h) as f32),
            is_held: !done.is_multiple_of(model.hold),
            instructions: self.instructions,
            is_threaded: self.threads > 1,
        };
        if model.grids.are_alone {
            return grids.sweep(job).map(|particle| (particle, Cause::Speed));
        }
        for stage in job.stages {
            match stage {
                // These go over the particles together.
                Stage::Predict => {
                    grids.sweep(job);
                    lists.sweep(job, particles);
                }
                Stage::Aerodynamics | Stage::Bending | Stage::Stretch | Stage::Tether => {}
                Stage::Ropes => ropes.iter_mut().for_each(|ropes| ropes.solve(particles, grids, order)),
                Stage::Colliders => {
                    grids.collide(job);
                    particles.collide(job, true);
                }
                Stage::NarrowPhase => {
                    if let Some(Err(slot)) = contacts.as_mut().map(|it| it.narrow_phase(job, particles, grids)) {
                        return Some((particles.particle_in(slot), Cause::Overflow));
                    }
                }
                Stage::ContactSolve(round) => contacts.iter_mut().for_each(|it| it.solve(job, particles, *round)),
                Stage::StrainLimit => model.rods.iter().flatten().for_each(|rod| particles.limit(rod)),
                Stage::Depenetrate => particles.collide(job, false),
                Stage::Guide => carts.iter().for_each(|cart| track::guide(pieces, cart, particles)),
                Stage::CcdClamp => {
                    contacts.iter_mut().for_each(|it| *demand = demand.max(it.ccd_clamp(job, particles, grids)));
                }
                Stage::Finish => grids.take_steps(particles, contacts.iter().flat_map(Contacts::moved)),
            }
        }
        let too_fast = grids.finish(job).into_iter().chain(particles.finish(job)).min();
        carts.iter_mut().for_each(|cart| track::roll(pieces, job.params, cart, particles));
        let ropes = ropes.as_mut().filter(|_| job.stages.contains(&Stage::Ropes));
        let of_ropes = ropes.and_then(|ropes| ropes.finish(particles, grids, parted, order));
        too_fast.map(|particle| (particle, Cause::Speed)).or(of_ropes)
    }

    fn restore(&mut self, state: &State) {
        let table = &self.model.table;
        self.pace = if self.schedule.follows_stretch { state.pace() } else { Pace::default() };
        let (packed, gives, h) = (Vec::from_iter(table.pack(state)), table.gives.of(state, self.pace.level), self.h());
        self.grids.load(&packed);
        self.particles.load(table, 0, packed.into_iter());
        self.grids.set_gives(&gives);
        self.lists.set_gives(&gives);
        self.contacts.iter_mut().for_each(|contacts| contacts.load(&self.particles, &state.memory.slips));
        self.carts = Cart::all(table, state);
        self.parted = state.parting_words(table.partable).into_iter().map(AtomicU32::new).collect();
        self.lists.note_tears();
        if let Some(Coupled { ropes, solver }) = &mut self.ropes {
            solver.set_substep(h);
            solver.load(&ropes.scene, &ropes.extract(state));
        }
        (self.peaks, self.divergence) = (state.peaks, None);
    }

    /// Looks at every thread, and adds a share of each one's error to its give.
    fn inspect(&mut self, taken_up: f32) -> Inspection<'_> {
        let mut inspection = Inspection::new(&self.model, &self.parted, self.h() as f32, self.pace.level, taken_up);
        self.grids.inspect(self.instructions, &mut inspection);
        self.lists.inspect(&self.particles, &mut inspection);
        inspection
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
        (!self.model.grids.grids.is_empty()).then_some("plain grids")
    }

    fn memory(&self) -> usize {
        let own = self.particles.memory() + self.grids.memory() + self.lists.memory() + size_of_val(&self.parted[..]);
        let ropes = self.ropes.as_ref().map_or(0, |it| it.solver.memory());
        own + self.contacts.as_ref().map_or(0, Contacts::memory) + ropes + self.model.memory()
    }
}

/// Grids that are alone are copied as they lie, which is several times as quick as reading a state.
pub enum Start {
    Whole(Box<State>),
    Grids(grids::Snapshot, Pace, Peaks),
}

impl Paced for Xpbd {
    type Start = Start;

    fn pace(&self) -> Option<Pace> {
        self.schedule.follows_stretch.then_some(self.pace)
    }

    fn set_level(&mut self, level: u32) {
        self.inspect(pace::taken_up(self.pace.level, level) as f32);
        self.pace = self.pace.at(level);
        if !self.model.table.gives.are_kept(level) {
            let none = vec![0.0; self.model.table.gives.count()];
            self.grids.set_gives(&none);
            self.lists.set_gives(&none);
        }
        let h = self.h();
        if let Some(Coupled { ropes, solver }) = &mut self.ropes {
            solver.set_substep(h);
            solver.edit(&ropes.scene, &ropes.restarts(), &State::default());
        }
    }

    fn start(&self, mut now: State) -> Start {
        if self.model.grids.are_alone {
            return Start::Grids(self.grids.snapshot(), self.pace, self.peaks);
        }
        self.read(&mut now);
        Start::Whole(now.into())
    }

    fn go_back(&mut self, start: &Start) {
        match *start {
            Start::Whole(ref state) => self.restore(state),
            Start::Grids(ref snapshot, pace, peaks) => {
                self.grids.go_back(snapshot);
                (self.pace, self.peaks, self.divergence) = (pace, peaks, None);
            }
        }
    }

    fn step(&mut self, order @ Order { stride, forces, .. }: &Order) -> f64 {
        let (table, frame) = (&self.model.table, stride.frame);
        self.particles.load(
            table,
            table.particles(),
            table.moving_kinematic_vertices(&table.surroundings.animation, stride),
        );
        let forces = &crate::physics::packed::forces(forces, table.surroundings.origin, |particle| particle);
        self.demand = 0.0;
        for (done, stride) in (0..).zip(stride.pieces(1)) {
            // A run that has blown up has no neighbours left to find, and its search could take without end.
            if self.divergence.is_some() {
                return 0.0;
            }
            let fault = self.substep(&Order { stride, ..*order }, forces, done);
            self.divergence = fault.map(|(particle, cause)| Divergence { frame, particle, cause });
        }
        if stride.ends_frame && self.divergence.is_none() {
            let (demand, peaks, fault) = self.inspect(0.0).result();
            (self.demand, self.peaks) = (self.demand.max(demand), self.peaks.max(peaks));
            self.divergence = fault.map(|(particle, cause)| Divergence { frame, particle, cause });
        }
        self.demand.into()
    }
}

impl OnHost for Xpbd {
    fn load(&mut self, _: &Scene, state: &State) {
        self.restore(state);
    }

    fn advance(&mut self, order: &Order) {
        with_helpers_awake(self.threads - 1, || self.advance_paced(order));
    }

    fn read(&self, state: &mut State) {
        let (table, mut fused) = (&self.model.table, self.grids.read());
        for particle in 0..table.particles() {
            let parts = self.particles.read(particle).or_else(|| fused.next());
            state.push(table.unpack(parts.unwrap_or_default()));
        }
        state.peaks = self.peaks;
        Cart::store(&self.carts, state);
        state.set_parted(self.parted.iter().map(|parted| parted.load(Relaxed)));
        state.memory.slips = self.contacts.as_ref().map_or(Vec::new(), Contacts::slips);
        if table.gives.are_kept(self.pace.level) {
            let mut gives = vec![0.0; table.gives.count()];
            self.grids.gives().chain(self.lists.gives()).for_each(|(place, give)| gives[place] = give.into());
            table.gives.store(&gives, state);
        }
        self.pace.store(state);
        self.ropes.iter().for_each(|Coupled { ropes, solver }| ropes.insert(state, |own| solver.read(own)));
    }

    fn edit(&mut self, _: &Scene, all: &[Edit], now: &State) {
        self.ropes.iter_mut().for_each(|Coupled { ropes, solver }| solver.edit(&ropes.scene, &ropes.edits(all), now));
        let all = edits(all, self.model.table.surroundings.origin, |particle| particle);
        self.particles.edit(&all);
        self.grids.edit(&all);
    }

    fn divergence(&self) -> Option<Divergence> {
        self.divergence
    }

    fn threads(&self) -> usize {
        self.ropes.as_ref().map_or(1, |it| it.solver.threads()).max(self.threads)
    }
}
