//! The `xpbd` solver on a device: a dispatch for each colour, and none whose size the host must wait to learn.

mod batches;
mod grids;
mod rollback;
mod ropes;
mod shader;

use glam::Vec4;

use super::packed::layout::{CachedImpulse, Cart, Parted, Particle};
use super::packed::{Model, ParticleTable};
use super::setup::Ropes;
use super::stage::Stage;
use crate::error::Result;
use crate::gpu::buffers::{Access, Bindings, Buffers};
use crate::gpu::commands::{Commands, Dispatch, Span, in_rows};
use crate::gpu::composer::Shader;
use crate::gpu::download::rows;
use crate::gpu::{Gpu, pacing};
use crate::model::animation::Animation;
use crate::model::controls::Edit;
use crate::physics::packed::{edits, forces};
use crate::scene::Scene;
use crate::solver::device::{MOST_SUBSTEPS, TILE, WORDS};
use crate::solver::interface::{Column, Exposed, OnDevice, Order, Positions, Solver};
use crate::solver::schedule::Schedule;
use crate::state::{HandedImpulse, State};
use batches::Batches;
use grids::Grids;
use rollback::{Animations, Entry, Rollback};
use ropes::Coupled;
use shader::{COUNTER_WORDS, Kernel, Over, PARTICLE_WORDS, SLOT_BYTES};

/// Particle-substeps in one submission, or primitive-substeps.
const WORK_IN_A_SUBMISSION: usize = 1 << 22;
const GRID_WORK_IN_A_SUBMISSION: usize = 1 << 25;
/// At first there is one slot for so many primitives, and these besides. A scene that needs more gets more.
const PRIMITIVES_FOR_A_SLOT: usize = 2;
const FEWEST_SLOTS: usize = 256;
/// Among the solver's words: the substeps of this frame, and the contacts of the last.
const SUBSTEP: usize = 0;
const CONTACTS: usize = 4;

pub struct Xpbd {
    table: ParticleTable,
    buffers: Buffers,
    /// The positions, the particles and their steps.
    own: [wgpu::Buffer; 3],
    bindings: Bindings,
    shader: Shader,
    batches: Batches,
    grids: Option<Grids>,
    ropes: Option<Coupled>,
    /// Only where primitives collide.
    rollback: Option<Rollback>,
    slots: u64,
    /// The share of a submission that a substep takes.
    share: f64,
    prepared: Prepared,
}

/// The dispatches of some stages: in an even substep, in an odd one, and at the end of a frame.
#[derive(Default)]
struct Prepared {
    stages: Vec<Stage>,
    dispatches: [Vec<Dispatch>; 3],
    /// How many of a substep's come before the ropes' turn, if they have one.
    before_ropes: Option<usize>,
}

impl Xpbd {
    pub fn new(gpu: &Gpu, scene: &Scene, schedule: &Schedule) -> Result<Self> {
        // Refused before the host spends its memory on the model.
        gpu.check_binding("particles' states", (size_of::<Particle>() * scene.particle_count()) as u64)?;
        let mut model = Model::new(scene, schedule.h);
        let (count, primitives, is_indexed) =
            (model.table.with_vertices(), model.collision.primitives.len(), model.grids.grids.is_empty());
        let wanted = if primitives > 0 { primitives / PRIMITIVES_FOR_A_SLOT + FEWEST_SLOTS } else { 0 };
        let slots = wanted.min((gpu.largest_binding() / 2 / SLOT_BYTES) as usize);
        let has_soft_threads = model.has_soft_threads();
        let (batches, supports) = Batches::take(gpu, &mut model)?;
        let tables = shader::tables(&model, &supports, slots);
        let shader = shader::shader(&model, &tables, [has_soft_threads, gpu.is_software()]);
        let mut buffers =
            Buffers::for_solver(gpu, tables, COUNTER_WORDS + PARTICLE_WORDS * model.collision.starts.len())?;
        let own = [
            buffers.add::<Vec4>("particles' positions", count)?,
            buffers.add::<Particle>("particles' states", count)?,
            buffers.add::<Vec4>("particles' steps", if is_indexed { count } else { 1 })?,
        ];
        let turns = model.table.surroundings.solid_turns() + model.table.surroundings.attractors.len();
        let most = if is_indexed { WORK_IN_A_SUBMISSION } else { GRID_WORK_IN_A_SUBMISSION };
        let mut solver = Self {
            grids: (!is_indexed).then(|| Grids::new(&mut buffers, &own, &model.grids.grids)).transpose()?,
            ropes: Ropes::new(scene, schedule).map(|ropes| Coupled::new(ropes, &mut buffers)).transpose()?,
            bindings: gpu.bind(&own.each_ref().map(|buffer| (Span::whole(buffer), Access::Write))),
            share: pacing::share(most, count.max(model.collision.queries()), turns),
            table: model.table,
            rollback: None,
            slots: slots as u64,
            prepared: Prepared::default(),
            buffers,
            own,
            shader,
            batches,
        };
        solver.bind_ropes()?;
        if primitives > 0 {
            let state = solver.state();
            solver.rollback = Some(Rollback::new(&mut solver.buffers, state)?);
        }
        solver.prepare(schedule.program.xpbd())?;
        Ok(solver)
    }

    /// All that carries over from a frame.
    fn state(&self) -> Vec<Span> {
        let carts = self.buffers.span("carts");
        let in_scratch = Span { size: carts.offset + carts.size, offset: 0, ..carts };
        [Span::whole(&self.own[0]), Span::whole(&self.own[1]), in_scratch]
            .into_iter()
            .chain(self.ropes.iter().flat_map(|it| it.solver.state()))
            .filter(|it| it.size > 0)
            .collect()
    }

    fn bind_ropes(&mut self) -> Result<()> {
        self.ropes.iter_mut().try_for_each(|ropes| ropes.bind(&self.buffers, &self.own))
    }

    fn of_stages(&self, stages: &[Stage]) -> Result<Vec<Dispatch>> {
        self.dispatches(&Vec::from_iter(stages.iter().copied().flat_map(shader::kernels).copied()))
    }

    fn dispatches(&self, kernels: &[Kernel]) -> Result<Vec<Dispatch>> {
        let all = kernels.iter().flat_map(|&(entry, over)| self.batches.of(over).map(move |batch| (entry, batch)));
        let prepare = |(entry, (batch, count)): (_, (Option<&Bindings>, _))| {
            let own = Vec::from_iter([&self.bindings].into_iter().chain(batch));
            self.buffers.prepare(&self.shader, entry, &own, in_rows(count, TILE))
        };
        all.map(prepare).collect()
    }

    fn prepare(&mut self, stages: &[Stage]) -> Result<()> {
        let mut dispatches = match &self.grids {
            Some(grids) => grids.prepare(&self.buffers, &shader::of_grids(&self.shader, stages))?.map(|it| vec![it]),
            None => {
                let substep = self.of_stages(stages)?;
                [substep.clone(), substep, self.dispatches(&[("run_inspect", Over::Threads)])?]
            }
        };
        let share = self.share / dispatches[0].len() as f64;
        dispatches.iter_mut().flatten().for_each(|dispatch| dispatch.share = share);
        let before = stages.iter().position(|&stage| stage == Stage::Ropes).map(|at| self.of_stages(&stages[..at]));
        self.prepared =
            Prepared { stages: stages.into(), dispatches, before_ropes: before.transpose()?.map(|it| it.len()) };
        Ok(())
    }

    fn step(
        &mut self,
        Order { program, stride, forces: applied }: &Order,
        (animation, of_ropes): &Animations,
        commands: &mut Commands,
    ) -> Result<()> {
        if program.xpbd() != self.prepared.stages {
            self.prepare(program.xpbd())?;
        }
        // Nothing but the state may carry over from an earlier frame, or a saved run would go on differently.
        let (positions, particles): (Vec<Vec4>, Vec<Particle>) =
            self.table.moving_kinematic_vertices(animation, stride.time).unzip();
        commands.write(&self.own[0], (self.table.particles() * size_of::<Vec4>()) as u64, &positions);
        commands.write(&self.own[1], (self.table.particles() * size_of::<Particle>()) as u64, &particles);
        if let Some(rollback) = &self.rollback {
            self.forget_pairs(commands);
            rollback.keep(commands);
        }
        let (buffers, origin, dispatches) =
            (&mut self.buffers, self.table.surroundings.origin, &self.prepared.dispatches);
        buffers.write("forces", &forces(applied, origin, |particle| particle), commands)?;
        for stride in stride.pieces(MOST_SUBSTEPS) {
            buffers.begin(&stride, origin, animation, commands)?;
            for (Coupled { ropes, solver, .. }, animation) in self.ropes.iter_mut().zip(of_ropes) {
                solver.begin(&stride, &ropes.forces(applied), animation, commands)?;
            }
            let ropes = self.ropes.as_ref().filter(|_| self.prepared.before_ropes.is_some());
            for done in 0..stride.substeps {
                let (before, after) = dispatches[done as usize % 2].split_at(self.prepared.before_ropes.unwrap_or(0));
                before.iter().for_each(|it| buffers.run(it, done, commands));
                ropes.iter().for_each(|ropes| ropes.solve(commands));
                after.iter().for_each(|it| buffers.run(it, done, commands));
                ropes.iter().for_each(|ropes| ropes.finish(commands));
            }
            ropes.iter().for_each(|ropes| ropes.reveal(commands));
            self.grids.iter().filter(|_| stride.substeps % 2 == 1).for_each(|grids| grids.copy_back(commands));
            dispatches[2]
                .iter()
                .filter(|_| stride.ends_frame)
                .for_each(|it| buffers.run(it, stride.substeps - 1, commands));
        }
        Ok(())
    }

    /// No substep of this frame is done, and the pairs are stale.
    fn forget_pairs(&self, commands: &mut Commands) {
        commands.write(&self.buffers.counters, (WORDS + 4 * SUBSTEP) as u64, &[0_u32, 1]);
    }

    fn fit_still_primitives(&self, commands: &mut Commands) -> Result<()> {
        if self.batches.of(Over::StillNodes).next().is_some() {
            self.forget_pairs(commands);
            self.dispatches(&[shader::ANCHOR, ("run_fit", Over::StillNodes)])?
                .iter()
                .for_each(|it| self.buffers.run(it, 0, commands));
        }
        Ok(())
    }
}

impl Solver for Xpbd {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.table.surroundings.retune(scene);
        self.ropes.iter_mut().try_for_each(|it| it.solver.retune(&scene.without_cloth().0))?;
        self.buffers.rewrite("attractors", &self.table.surroundings.attractors)
    }

    fn set_keyframes(&mut self, scene: &Scene) {
        self.table.surroundings.animation = Animation::new(scene);
        self.ropes.iter_mut().for_each(|it| it.solver.set_keyframes(&scene.without_cloth().0));
    }

    fn fast_path(&self) -> Option<&'static str> {
        self.grids.is_some().then_some("plain grids")
    }

    fn memory(&self) -> usize {
        self.ropes.as_ref().map_or(0, |it| it.solver.memory())
            + self.batches.bytes
            + self.buffers.memory()
            + self.table.memory()
    }
}

impl OnDevice for Xpbd {
    fn load(&mut self, _: &Scene, state: &State) -> Result<()> {
        self.ropes
            .iter_mut()
            .try_for_each(|Coupled { ropes, solver, .. }| solver.load(&ropes.scene, &ropes.extract(state)))?;
        let (gpu, mut commands) = (&self.buffers.gpu, Commands::default());
        gpu.upload(&self.own[0], self.table.pack(state).map(|it| it.0))?;
        gpu.upload(&self.own[1], self.table.pack(state).map(|it| it.1))?;
        self.buffers.clear(state.peaks, &mut commands);
        commands.clear(Span::whole(&self.own[2]));
        self.fit_still_primitives(&mut commands)?;
        gpu.submit_all(&commands);
        let parted =
            state.parting_words(self.table.partable).into_iter().map(|word| Parted { word, ..Parted::default() });
        self.buffers.write_scratch("parted", &Vec::from_iter(parted));
        self.buffers.write_scratch("carts", &Cart::all(&self.table, state));
        self.rollback.iter_mut().for_each(|rollback| rollback.entries.clear());
        Ok(())
    }

    fn advance(&mut self, order: &Order, commands: &mut Commands) -> Result<()> {
        let animation =
            (self.table.surroundings.animation.clone(), self.ropes.as_ref().map(|it| it.solver.animation()));
        self.step(order, &animation, commands)?;
        if let Some(rollback) = &mut self.rollback {
            rollback.remember(Entry::Step(
                order.program.clone(),
                order.stride.into(),
                order.forces.into(),
                animation.into(),
            ));
        }
        Ok(())
    }

    fn edit(&mut self, all: &[Edit], commands: &mut Commands) -> Result<()> {
        self.buffers.write("edits", &edits(all, self.table.surroundings.origin, |particle| particle), commands)?;
        let shader = self.shader.clone().with_root("xpbd::edit_kernels");
        self.buffers.run(
            &self.buffers.prepare(&shader, "edit", &[&self.bindings], in_rows(all.len(), TILE))?,
            0,
            commands,
        );
        if let Some(Coupled { ropes, solver, .. }) = &mut self.ropes {
            solver.restart_clocks(commands);
            solver.edit(&ropes.edits(all), commands)?;
        }
        self.rollback.iter_mut().for_each(|rollback| rollback.remember(Entry::Edit(all.into())));
        Ok(())
    }

    fn recover(&mut self, frame: u32, wanted: u32, commands: &mut Commands) -> Result<bool> {
        let most = (self.buffers.gpu.largest_binding() - self.buffers.span("pairs").offset) / SLOT_BYTES;
        let Some(mut rollback) = self.rollback.take_if(|_| self.slots < most) else { return Ok(false) };
        let (entries, slots) = (rollback.since(frame), most.min(2 * u64::from(!wanted)).max(self.slots + 1));
        self.buffers.rescale_scratch("pairs", [std::mem::replace(&mut self.slots, slots), slots], commands)?;
        rollback.restore(&self.buffers, self.state(), commands)?;
        self.rollback = Some(rollback);
        self.bind_ropes()?;
        self.buffers.forget_faults(commands);
        commands.clear(Span::whole(&self.own[2]));
        self.fit_still_primitives(commands)?;
        for entry in &entries {
            match entry {
                Entry::Step(program, stride, forces, animation) => {
                    self.step(&Order { program, stride: **stride, forces }, animation, commands)?;
                    self.rollback.iter_mut().for_each(|rollback| rollback.remember(entry.clone()));
                }
                Entry::Edit(edits) => self.edit(edits, commands)?,
            }
        }
        Ok(!entries.is_empty())
    }

    fn spans(&self, state: &State) -> Vec<Span> {
        let (particles, Buffers { counters, .. }) = (0..self.table.particles(), &self.buffers);
        let mut spans =
            vec![Span::rows::<Vec4>(&self.own[0], particles.clone()), Span::rows::<Particle>(&self.own[1], particles)];
        spans.extend([self.buffers.span("carts"), self.buffers.span("parted"), self.buffers.peaks()]);
        if state.handed.is_some() {
            spans.extend([
                Span::rows::<u8>(counters, WORDS..WORDS + 4 * COUNTER_WORDS),
                self.buffers.span("cached_impulses"),
            ]);
        }
        spans.extend(self.ropes.iter().flat_map(|it| it.solver.spans(state)));
        spans
    }

    fn unpack(&self, spans: &[&[u8]], state: &mut State) {
        for (position, particle) in rows::<Vec4>(spans[0]).zip(rows::<Particle>(spans[1])) {
            state.push(self.table.unpack([position.truncate(), particle.remainder, particle.velocity]));
        }
        Cart::store(&Vec::from_iter(rows(spans[2])), state);
        state.set_parted(rows(spans[3]).map(|it: Parted| it.word));
        state.peaks = bytemuck::pod_read_unaligned(spans[4]);
        let (of_contacts, of_ropes) = spans[5..].split_at(if state.handed.is_some() { 2 } else { 0 });
        self.ropes
            .iter()
            .for_each(|Coupled { ropes, solver, .. }| ropes.insert(state, |own| solver.unpack(of_ropes, own)));
        if let (Some(handed), &[words, cached]) = (&mut state.handed, of_contacts) {
            let words = Vec::from_iter(rows::<u32>(words).map(|word| word as usize));
            let of_last_substep = rows::<CachedImpulse>(cached).skip(words[SUBSTEP] % 2).step_by(2);
            handed.extend(of_last_substep.take(words[CONTACTS]).map(HandedImpulse::from));
        }
    }

    fn exposed(&self) -> Exposed<'_> {
        Exposed {
            buffers: &self.buffers,
            positions: Positions { buffer: &self.own[0], origin: self.table.surroundings.origin, has_pieces: false },
            velocities: Column::of::<Particle>(&self.own[1], std::mem::offset_of!(Particle, velocity)),
            nodes: None,
            parted: Some(Column {
                count: self.table.partable as u32,
                ..Column::of::<Parted>(&self.buffers.scratch, 0)
            }),
        }
    }
}
