//! The commands of a frame.

use glam::Vec4;

use super::Xpbd;
use super::grids;
use super::program::{INSPECT, Kernel, START};
use super::rollback::Animations;
use super::ropes::Coupled;
use crate::error::Result;
use crate::gpu::buffers::Bindings;
use crate::gpu::commands::{Commands, Dispatch, in_rows};
use crate::physics::packed::forces;
use crate::solver::device::{MOST_SUBSTEPS, TILE, WORDS};
use crate::solver::interface::{OnDevice, Order};
use crate::solver::xpbd::pace;
use crate::solver::xpbd::packed::layout::{Pace, Particle};
use crate::solver::xpbd::stage::Stage;

/// The dispatches of some stages, for threads with or without gives.
#[derive(Default)]
pub struct Prepared {
    stages: Vec<Stage>,
    is_giving: bool,
    grids: Option<grids::Dispatches>,
    /// Before the ropes' turn and after it; and at the end of a frame.
    halves: [Vec<Dispatch>; 2],
    inspect: Vec<Dispatch>,
}

impl Xpbd {
    /// The length of a substep at its level, in s.
    pub(super) fn h(&self) -> f64 {
        pace::shortened(
            self.schedule.h,
            [self.schedule.substeps, pace::substeps(self.schedule.substeps, self.pace.level)],
        )
    }

    pub(super) fn is_giving(&self) -> bool {
        self.table.gives.are_kept(self.pace.level)
    }

    fn dispatches(&self, kernels: &[Kernel]) -> Result<Vec<Dispatch>> {
        let all = kernels
            .iter()
            .flat_map(|&(entry, over, flags)| self.batches.of(over).map(move |batch| (entry, flags, batch)));
        let prepare = |(entry, flags, (batch, count)): (_, _, (Option<&Bindings>, _))| {
            let own = Vec::from_iter([&self.bindings].into_iter().chain(batch));
            Ok(Dispatch {
                cursors: [0, flags],
                ..self.buffers.prepare(&self.shader, entry, &own, in_rows(count, TILE))?
            })
        };
        all.map(prepare).collect()
    }

    pub(super) fn prepare(&mut self, stages: &[Stage]) -> Result<()> {
        let is_giving = self.is_giving();
        if (stages, is_giving) == (&self.prepared.stages, self.prepared.is_giving) {
            return Ok(());
        }
        let program = self.company.program(stages, &self.batches);
        let of_grids = self
            .grids
            .as_ref()
            .map(|it| it.prepare(&self.buffers, &self.shader, stages, [program.grids_collide, is_giving]));
        let (mut grids, mut halves) =
            (of_grids.transpose()?, [self.dispatches(&program.halves[0])?, self.dispatches(&program.halves[1])?]);
        let inspect = grids.iter().map(|it| it.inspect.clone()).chain(self.dispatches(&INSPECT)?).collect();
        let of_grids = grids.iter_mut().flat_map(|it| [&mut it.substeps].into_iter().chain(&mut it.forces));
        let of_grids = Vec::from_iter(of_grids);
        let share = self.share / (halves[0].len() + halves[1].len() + of_grids.len()) as f64;
        halves.iter_mut().flatten().chain(of_grids.into_iter().flatten()).for_each(|it| it.share = share);
        self.prepared = Prepared { stages: stages.into(), is_giving, grids, halves, inspect };
        Ok(())
    }

    /// After a state has been put into the buffers, and the counters cleared. All pairs are then sought anew.
    pub(super) fn start(&self, commands: &mut Commands) -> Result<()> {
        commands.write(&self.buffers.counters, WORDS as u64, &[1_u32]);
        let is_needed = self.own[2].size() == self.own[0].size();
        self.dispatches(&START[..if is_needed { START.len() } else { 0 }])?
            .iter()
            .for_each(|it| self.buffers.run(it, 0, commands));
        Ok(())
    }

    /// It goes on from its present state, with threads that are no tighter than they were.
    pub(super) fn set_level(&mut self, level: u32, commands: &mut Commands) -> Result<()> {
        let taken_up = pace::taken_up(self.pace.level, level) as f32;
        self.pace = self.pace.at(level);
        if taken_up > 0.0 {
            self.buffers.write("pace", &[Pace { taken_up, is_giving: 1, ..Pace::default() }], commands)?;
            let inspect = &self.prepared.inspect;
            inspect[..inspect.len() - 1].iter().for_each(|it| self.buffers.run(it, 0, commands));
        }
        if !self.is_giving() {
            commands.clear(self.buffers.span("gives"));
        }
        let h = self.h();
        let Some(own) = &mut self.ropes else { return Ok(()) };
        own.set_substep(h, commands);
        own.solver.restart_clocks(commands);
        own.solver.edit(&own.ropes.restarts(), commands)
    }

    /// If it `may_judge`, a whole frame can ask for another level.
    pub(super) fn step(
        &mut self,
        &Order { program, stride, forces: applied }: &Order,
        (animation, of_ropes): &Animations,
        may_judge: bool,
        commands: &mut Commands,
    ) -> Result<()> {
        self.prepare(program.xpbd())?;
        let is_paced = self.schedule.follows_stretch && stride.ends_frame;
        let stride = if is_paced { pace::refined(stride, self.pace.level) } else { stride };
        let (positions, particles): (Vec<Vec4>, Vec<Particle>) =
            self.table.moving_kinematic_vertices(animation, &stride).unzip();
        commands.write(&self.own[0], (self.table.particles() * size_of::<Vec4>()) as u64, &positions);
        commands.write(&self.own[1], (self.table.particles() * size_of::<Particle>()) as u64, &particles);
        self.rollback.iter().for_each(|rollback| rollback.keep(commands));
        let (is_giving, origin) = (self.is_giving(), self.table.surroundings.origin);
        let (buffers, Prepared { stages, grids, halves, inspect, .. }) = (&mut self.buffers, &self.prepared);
        buffers.write("forces", &forces(applied, origin, |particle| particle), commands)?;
        for (piece, stride) in (0..).zip(stride.pieces(MOST_SUBSTEPS)) {
            buffers.begin(&stride, origin, animation, commands)?;
            let pace = Pace {
                time: stride.time as f32,
                relaxation: pace::relaxation(stride.h) as f32,
                level: self.pace.level,
                is_giving: is_giving.into(),
                may_try: self.pace.may_try().into(),
                is_judged: (is_paced && may_judge).into(),
                done: piece * MOST_SUBSTEPS,
                ..Pace::default()
            };
            buffers.write("pace", &[pace], commands)?;
            for (Coupled { ropes, solver, .. }, animation) in self.ropes.iter_mut().zip(of_ropes) {
                solver.begin(&stride, &ropes.forces(applied), animation, commands)?;
            }
            let ropes = self.ropes.as_ref().filter(|_| stages.contains(&Stage::Ropes));
            let at_once = grids.as_ref().filter(|it| it.takes_many).map(|it| &it.substeps[0]);
            for (dispatch, done) in
                at_once.iter().flat_map(|it| (0..stride.substeps).step_by(self.batch).map(move |done| (it, done)))
            {
                let count = (stride.substeps - done).min(self.batch as u32);
                let share = dispatch.share * f64::from(count);
                buffers.run(&Dispatch { cursors: [0, count], share, ..(*dispatch).clone() }, done, commands);
            }
            for done in (0..stride.substeps).filter(|_| at_once.is_none()) {
                let is_held = !(pace.done + done).is_multiple_of(self.schedule.hold);
                let forces = grids.iter().flat_map(|it| &it.forces).filter(|_| !is_held);
                let of_grids = forces.chain(grids.iter().map(|it| &it.substeps)).map(|it| &it[done as usize % 2]);
                of_grids.chain(&halves[0]).for_each(|it| buffers.run(it, done, commands));
                ropes.iter().for_each(|ropes| ropes.solve(commands));
                halves[1].iter().for_each(|it| buffers.run(it, done, commands));
                ropes.iter().for_each(|ropes| ropes.finish(commands));
            }
            ropes.iter().for_each(|ropes| ropes.reveal(commands));
            if stride.substeps % 2 == 1 {
                self.grids.iter().for_each(|grids| grids.copy_back(commands));
                grids.iter().flat_map(|it| &it.move_gives).for_each(|it| buffers.run(it, 0, commands));
            }
            inspect.iter().filter(|_| stride.ends_frame).for_each(|it| buffers.run(it, stride.substeps - 1, commands));
        }
        Ok(())
    }
}
