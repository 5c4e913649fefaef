//! The `xpbd` solver on a device: few dispatches for each substep, and none whose size the host must wait to learn.

mod batches;
mod grids;
mod program;
mod rollback;
mod ropes;
mod shader;
mod stepping;

use glam::{Vec2, Vec4};

use super::packed::layout::{Cart, GivePair, Parted, Particle, Slip, Tally};
use super::packed::{Model, ParticleTable};
use super::setup::Ropes;
use crate::error::Result;
use crate::gpu::buffers::{Access, Bindings, Buffers};
use crate::gpu::commands::{Commands, Span, in_rows};
use crate::gpu::composer::Shader;
use crate::gpu::download::rows;
use crate::gpu::{Gpu, pacing};
use crate::model::animation::Animation;
use crate::model::controls::Edit;
use crate::model::precision::NONE;
use crate::physics::packed::edits;
use crate::scene::Scene;
use crate::solver::device::{LOOP_BUDGET, TILE};
use crate::solver::interface::{Column, Exposed, OnDevice, Order, Positions, Solver};
use crate::solver::schedule::Schedule;
use crate::state::{self, Pace, State};
use batches::Batches;
use grids::Grids;
use program::Company;
use rollback::{Entry, Rollback};
use ropes::Coupled;
use shader::{SLOT_BYTES, WANTS_LEVEL};
use stepping::Prepared;

/// Particle-substeps in one submission, or facet-substeps.
const WORK_IN_A_SUBMISSION: usize = 1 << 22;
const GRID_WORK_IN_A_SUBMISSION: usize = 1 << 25;
/// The turns of a particle's loops besides those over colliders, such as the search for its applied force.
const TURNS_OF_A_SUBSTEP: usize = 40;
/// At first there is one slot for so many facets, and these besides. A scene that needs more gets more.
const FACETS_FOR_A_SLOT: usize = 8;
const FEWEST_SLOTS: usize = 1024;

pub struct Xpbd {
    table: ParticleTable,
    schedule: Schedule,
    buffers: Buffers,
    /// The positions, the particles and their steps.
    own: [wgpu::Buffer; 3],
    bindings: Bindings,
    shader: Shader,
    batches: Batches,
    company: Company,
    grids: Option<Grids>,
    ropes: Option<Coupled>,
    /// Only where primitives collide, or substeps follow the stretch.
    rollback: Option<Rollback>,
    slots: u64,
    /// That of the frames which have been ordered so far.
    pace: Pace,
    /// The share of a submission that a substep takes.
    share: f64,
    /// The most substeps that one dispatch may take.
    batch: usize,
    prepared: Prepared,
}

impl Xpbd {
    pub fn new(gpu: &Gpu, scene: &Scene, schedule: &Schedule) -> Result<Self> {
        // Refused before the host spends its memory on the model.
        gpu.check_binding("particles' states", (size_of::<Particle>() * scene.point_count()) as u64)?;
        let mut model = Model::new(scene, schedule);
        let (count, facets, are_alone) =
            (model.table.with_vertices(), model.collision.facets.len(), model.grids.are_alone);
        let wanted = if facets > 0 { facets / FACETS_FOR_A_SLOT + FEWEST_SLOTS } else { 0 };
        let slots = wanted.min((gpu.largest_binding() / 4 / SLOT_BYTES) as usize);
        let tables = shader::tables(&model, slots, schedule.follows_stretch || model.table.gives.are_kept(0));
        let shader = shader::shader(&model, &tables, gpu.is_software());
        let mut buffers = Buffers::for_solver(gpu, tables, shader::counter_words(&model))?;
        // So that a step needs no more room.
        let mut commands = Commands::default();
        buffers.write("pace", &[super::packed::layout::Pace::default()], &mut commands)?;
        gpu.submit_all(&commands);
        let own = [
            buffers.add::<Vec4>("particles' positions", count)?,
            buffers.add::<Particle>("particles' states", count)?,
            buffers.add::<Vec4>("particles' steps", if are_alone { 1 } else { count })?,
        ];
        let turns = model.table.surroundings.solid_turns() + model.table.surroundings.attractors.len();
        let most = if are_alone { GRID_WORK_IN_A_SUBMISSION } else { WORK_IN_A_SUBMISSION };
        let share = pacing::share(most, count.max(facets), turns);
        let mut solver = Self {
            grids: (!model.grids.grids.is_empty()).then(|| Grids::new(&mut buffers, &own, &model.grids)).transpose()?,
            ropes: Ropes::new(scene, schedule).map(|ropes| Coupled::new(ropes, &mut buffers)).transpose()?,
            bindings: gpu.bind(&own.each_ref().map(|buffer| (Span::whole(buffer), Access::Write))),
            batch: (LOOP_BUDGET / (2 * turns + TURNS_OF_A_SUBSTEP)).min(share.recip() as usize).max(1),
            share,
            company: Company::of(&model, scene.first_cloth_particle()),
            batches: Batches::take(gpu, &mut model)?,
            table: model.table,
            schedule: schedule.clone(),
            rollback: None,
            slots: slots as u64,
            pace: Pace::default(),
            prepared: Prepared::default(),
            buffers,
            own,
            shader,
        };
        solver.bind_ropes()?;
        if facets > 0 || schedule.follows_stretch {
            let state = solver.state();
            solver.rollback = Some(Rollback::new(&mut solver.buffers, state)?);
        }
        solver.prepare(schedule.program.xpbd())?;
        Ok(solver)
    }

    /// All that carries over from a frame.
    fn state(&self) -> Vec<Span> {
        let tally = self.buffers.span("tally");
        let in_scratch = Span { size: tally.offset + tally.size, offset: 0, ..tally };
        [Span::whole(&self.own[0]), Span::whole(&self.own[1]), in_scratch, self.buffers.span("slips")]
            .into_iter()
            .chain(self.ropes.iter().flat_map(|it| it.solver.state()))
            .filter(|it| it.size > 0)
            .collect()
    }

    fn bind_ropes(&mut self) -> Result<()> {
        self.ropes.iter_mut().try_for_each(|ropes| ropes.bind(&self.buffers, &self.own))
    }

    /// Makes room for at least so many slots, in an empty `scratch`. Returns whether it could make any more.
    fn grow(&mut self, wanted: u64, commands: &mut Commands) -> Result<bool> {
        let most = (self.buffers.gpu.largest_binding() - self.buffers.span("slips").offset) / SLOT_BYTES;
        if self.slots >= most {
            return Ok(false);
        }
        let slots = most.min(wanted + wanted / 4).max(self.slots + 1);
        self.buffers.rescale_scratch("slips", [std::mem::replace(&mut self.slots, slots), slots], commands)?;
        self.bind_ropes().map(|()| true)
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
        self.pace = if self.schedule.follows_stretch { state.pace() } else { Pace::default() };
        let (gpu, h, mut commands) = (self.buffers.gpu.clone(), self.h(), Commands::default());
        if let Some(ropes) = &mut self.ropes {
            ropes.set_substep(h, &mut commands);
            ropes.solver.load(&ropes.ropes.scene, &ropes.ropes.extract(state))?;
        }
        let slips = &state.memory.slips[..if self.slots > 0 { state.memory.slips.len() } else { 0 }];
        if slips.len() as u64 > self.slots && self.grow(slips.len() as u64, &mut commands)? {
            let state = self.state();
            self.rollback = Some(Rollback::new(&mut self.buffers, state)?);
        }
        gpu.upload(&self.own[0], self.table.pack(state).map(|it| it.0))?;
        gpu.upload(&self.own[1], self.table.pack(state).map(|it| it.1))?;
        self.buffers.clear(state.peaks, &mut commands);
        gpu.submit_all(&std::mem::take(&mut commands));

        let parted =
            state.parting_words(self.table.partable).into_iter().map(|word| Parted { word, ..Parted::default() });
        self.buffers.write_scratch("parted", &Vec::from_iter(parted));
        self.buffers.write_scratch("carts", &Cart::all(&self.table, state));
        if self.is_giving() {
            let pair = |&[a, b]: &[f64; 2]| GivePair { even: Vec2::new(a as f32, b as f32), odd: Vec2::ZERO };
            let gives = self.table.gives.of(state, self.pace.level);
            self.buffers.write_scratch("gives", &Vec::from_iter(gives.as_chunks().0.iter().map(pair)));
        }
        let slip = |it: &state::Slip| Slip { way: it.way.as_vec3(), features: it.features, ..Slip::default() };
        let slips = Vec::from_iter(slips.iter().take(self.slots as usize).map(slip));
        self.buffers.write_scratch("slips", &slips);
        self.buffers.write_scratch("tally", &[Tally { slips: slips.len() as u32, ..Tally::default() }]);
        self.start(&mut commands)?;
        gpu.submit_all(&commands);
        self.rollback.iter_mut().for_each(|rollback| rollback.entries.clear());
        Ok(())
    }

    fn advance(&mut self, order: &Order, commands: &mut Commands) -> Result<()> {
        let animation =
            (self.table.surroundings.animation.clone(), self.ropes.as_ref().map(|it| it.solver.animation()));
        self.step(order, &animation, true, commands)?;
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
        let mut level = (!wanted & WANTS_LEVEL != 0).then_some(!wanted & !WANTS_LEVEL);
        if self.rollback.is_none() || level.is_none() && !self.grow((!wanted).into(), commands)? {
            return Ok(false);
        }
        let (state, Some(rollback)) = (self.state(), &mut self.rollback) else { return Ok(false) };
        let entries = rollback.since(frame);
        rollback.restore(&mut self.buffers, state, commands)?;
        self.buffers.forget_faults(commands);
        self.start(commands)?;
        if let Some(higher) = level.take_if(|level| *level > self.pace.level) {
            self.set_level(higher, commands)?;
        }
        for entry in &entries {
            match entry {
                Entry::Step(program, stride, forces, animation) => {
                    // A frame that has asked for a lower level is stepped as it was.
                    self.step(&Order { program, stride: **stride, forces }, animation, level.is_none(), commands)?;
                    self.rollback.iter_mut().for_each(|rollback| rollback.remember(entry.clone()));
                    level.take().into_iter().try_for_each(|lower| self.set_level(lower, commands))?;
                }
                Entry::Edit(edits) => self.edit(edits, commands)?,
            }
        }
        Ok(!entries.is_empty())
    }

    fn spans(&self, state: &State) -> Vec<Span> {
        let (particles, gives) = (0..self.table.particles(), self.buffers.span("gives"));
        let mut spans =
            vec![Span::rows::<Vec4>(&self.own[0], particles.clone()), Span::rows::<Particle>(&self.own[1], particles)];
        spans.extend(["carts", "parted", "tally", "slips"].map(|name| self.buffers.span(name)));
        spans.extend([self.buffers.peaks(), Span { size: if self.is_giving() { gives.size } else { 0 }, ..gives }]);
        spans.extend(self.ropes.iter().flat_map(|it| it.solver.spans(state)));
        spans
    }

    fn unpack(&self, spans: &[&[u8]], state: &mut State) {
        for (position, particle) in rows::<Vec4>(spans[0]).zip(rows::<Particle>(spans[1])) {
            state.push(self.table.unpack([position.truncate(), particle.remainder, particle.velocity]));
        }
        Cart::store(&Vec::from_iter(rows(spans[2])), state);
        state.set_parted(rows(spans[3]).map(|it: Parted| it.word));
        let slips = rows::<Slip>(spans[5]).take(bytemuck::pod_read_unaligned::<Tally>(spans[4]).slips as usize);
        let slip = |it: Slip| {
            (it.features[0] != NONE).then(|| state::Slip { particle: 0, features: it.features, way: it.way.into() })
        };
        state.memory.slips = slips.filter_map(slip).collect();
        state.memory.slips.sort_unstable_by_key(|slip| slip.features);
        state.peaks = bytemuck::pod_read_unaligned(spans[6]);
        self.table
            .gives
            .store(&Vec::from_iter(rows(spans[7]).flat_map(|it: GivePair| it.even.as_dvec2().to_array())), state);
        self.pace.store(state);
        self.ropes
            .iter()
            .for_each(|Coupled { ropes, solver, .. }| ropes.insert(state, |own| solver.unpack(&spans[8..], own)));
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
