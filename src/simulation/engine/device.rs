//! The solvers of the `gpu` backend. All of a frame's work, for every group, goes into one list of commands.

use super::Spares;
use super::gather::Gather;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::gpu::commands::{Commands, Span};
use crate::gpu::download::{Download, rows};
use crate::gpu::watch::{Status, Watch};
use crate::model::controls::Edit;
use crate::model::divergence::{Cause, Divergence};
use crate::scene::Scene;
use crate::simulation::Options;
use crate::solver::interface::{Exposed, OnDevice, Order, Positions};
use crate::solver::on_gpu;
use crate::solver::plan::Plan;
use crate::state::State;

pub struct Device {
    pub gpu: Gpu,
    pub solvers: Vec<Box<dyn OnDevice>>,
    pub divergences: Vec<Option<Divergence>>,
    pub watch: Watch,
    /// What has yet to be sent.
    commands: Commands,
    /// With several groups.
    gather: Option<Gather>,
    reading: Option<Reading>,
}

/// A state on its way to the host: for each group its status, and then its spans.
struct Reading {
    download: Download,
    span_counts: Vec<usize>,
    when: State,
}

impl Device {
    pub fn new(
        gpu: &Gpu,
        plan: &Plan,
        Options { kernel, progress, .. }: &Options,
        spares: Spares<dyn OnDevice>,
    ) -> Result<Self> {
        let (gpu, kernel) = (&gpu.for_a_simulation(), kernel.as_ref());
        let built = spares.build(plan, |group| on_gpu(gpu, &group.scene, &group.schedule, kernel))?;
        let exposed = Vec::from_iter(spares.view(&built).map(|solver| solver.exposed()));
        let watch = Watch::new(gpu, exposed.iter().map(|it| it.buffers.counters.clone()).collect());
        let is_gathered = built.len() > 1 || plan.scene.twins().next().is_some();
        let gather = is_gathered.then(|| Gather::new(gpu, plan, &exposed)).transpose()?;
        gpu.compile_wanted(&|done, all| progress.iter().for_each(|progress| progress.0(done, all)))?;
        gpu.check()?;
        let (divergences, solvers) = (vec![None; built.len()], spares.take(built));
        Ok(Self { gpu: gpu.clone(), solvers, divergences, watch, commands: Commands::default(), gather, reading: None })
    }

    pub fn load(&mut self, index: usize, scene: &Scene, state: &State) -> Result<()> {
        self.gpu.submit_all(&std::mem::take(&mut self.commands));
        self.watch.forget();
        (self.divergences[index], self.reading) = (None, None);
        self.solvers[index].load(scene, state)?;
        self.gather.iter().for_each(|gather| gather.run(index, &mut self.commands));
        self.gpu.submit_all(&std::mem::take(&mut self.commands));
        self.gpu.check()
    }

    pub fn edit(&mut self, index: usize, edits: &[Edit]) -> Result<()> {
        self.solvers[index].edit(edits, &mut self.commands)
    }

    pub fn advance(&mut self, orders: &[Option<Order>], encoder: Option<&mut wgpu::CommandEncoder>) -> Result<()> {
        let statuses = self.watch.hear()?;
        self.take_in(&statuses)?;
        for (solver, order) in self.solvers.iter_mut().zip(orders) {
            order.iter().try_for_each(|order| solver.advance(order, &mut self.commands))?;
        }
        self.send(encoder)
    }

    fn send(&mut self, encoder: Option<&mut wgpu::CommandEncoder>) -> Result<()> {
        if let Some(gather) = self.gather.as_ref().filter(|_| !self.commands.all().is_empty()) {
            (0..self.solvers.len()).for_each(|index| gather.run(index, &mut self.commands));
        }
        self.watch.send(&std::mem::take(&mut self.commands), encoder)
    }

    pub async fn finish(&mut self) -> Result<()> {
        loop {
            if !self.commands.all().is_empty() {
                self.send(None)?;
            }
            let statuses = self.watch.catch_up().await?;
            self.take_in(&statuses)?;
            if self.commands.all().is_empty() {
                return Ok(());
            }
        }
    }

    /// Notes faults. A solver that ran out of room for contacts, or of dispatches, is given those frames again.
    fn take_in(&mut self, statuses: &[Status]) -> Result<()> {
        for (index, &[frame, word, wanted, _]) in statuses.iter().enumerate().filter(|(_, it)| has_fault(it)) {
            let divergence = (frame != u32::MAX).then(|| Divergence::unpack(frame.into(), word));
            let may_recover = wanted != u32::MAX && divergence.is_none_or(|it| it.cause == Cause::Overflow);
            if may_recover && self.solvers[index].recover(frame, wanted, &mut self.commands)? {
                self.watch.forget();
            } else {
                self.divergences[index] = Some(divergence.ok_or_else(fell_behind)?);
            }
        }
        Ok(())
    }

    pub async fn read(&self, plan: &Plan, state: &mut State) -> Result<()> {
        let mut reading = self.start_reading(state)?;
        reading.download.wait(&self.gpu).await?;
        reading.download.read(|spans| self.unpack(plan, &reading.by_group(spans), state))
    }

    pub async fn read_group(&self, index: usize, state: &mut State) -> Result<()> {
        let solver = &self.solvers[index];
        self.gpu.download(&solver.spans(state), |spans| solver.unpack(spans, state)).await
    }

    /// It drops a state that has a fault in it.
    pub fn try_read(&mut self, plan: &Plan, state: &mut State, now: &State) -> Result<bool> {
        let mut statuses = Vec::new();
        if let Some(mut reading) = self.reading.take() {
            if !reading.download.has_arrived(&self.gpu)? {
                self.reading = Some(reading);
                return Ok(false);
            }
            reading.download.read(|spans| {
                let groups = reading.by_group(spans);
                statuses.extend(groups.iter().flat_map(|own| rows::<Status>(own[0])));
                if !statuses.iter().any(has_fault) {
                    state.clear_to(&reading.when);
                    self.unpack(plan, &groups, state);
                }
            })?;
        }
        let heard = self.watch.hear()?;
        self.take_in(&heard)?;
        self.send(None)?;
        self.reading = Some(self.start_reading(now)?);
        Ok(!statuses.is_empty() && !statuses.iter().any(has_fault))
    }

    fn start_reading(&self, state: &State) -> Result<Reading> {
        let status = |solver: &dyn OnDevice| Span::rows::<Status>(&solver.exposed().buffers.counters, 0..1);
        let spans = Vec::from_iter(self.solvers.iter().map(|it| [vec![status(&**it)], it.spans(state)].concat()));
        let download = Download::start(&self.gpu, &spans.concat())?;
        Ok(Reading { download, span_counts: spans.iter().map(Vec::len).collect(), when: state.like(0) })
    }

    fn unpack(&self, plan: &Plan, groups: &[&[&[u8]]], state: &mut State) {
        plan.assemble(state, |index, own| self.solvers[index].unpack(&groups[index][1..], own));
    }

    /// Those of all particles, in the scene's numbering.
    pub fn positions(&self) -> Positions<'_> {
        self.gather.as_ref().map_or_else(|| self.solvers[0].exposed().positions, Gather::positions)
    }

    /// The solver's own buffers, if there is only one.
    pub fn exposed(&self) -> Option<Exposed<'_>> {
        (self.solvers.len() == 1).then(|| self.solvers[0].exposed())
    }

    pub fn gathered_bytes(&self) -> usize {
        self.gather.as_ref().map_or(0, Gather::memory)
    }
}

impl Reading {
    fn by_group<'a>(&self, mut spans: &'a [&'a [u8]]) -> Vec<&'a [&'a [u8]]> {
        self.span_counts.iter().filter_map(|&count| spans.split_off(..count)).collect()
    }
}

fn has_fault(status: &Status) -> bool {
    status[0] != u32::MAX || status[2] != u32::MAX
}

fn fell_behind() -> Error {
    Error::TooLarge("the device fell too far behind the steps; call `finish` now and then".into())
}
