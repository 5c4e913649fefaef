//! The `xpbd` solver on a device: a dispatch for each colour, and none whose size the host must wait to learn.

mod buffers;
mod panels;
mod rollback;
mod shader;

use std::collections::{HashMap, VecDeque};

use bytemuck::Pod;

use super::arrays::MOST_SUBSTEPS;
use super::buffers::CURSOR_STRIDE;
use super::kernels::pipelines;
use super::watch::Watch;
use super::{Column, Exposed, Gpu, pacing};
use crate::error::{Error, Result};
use crate::model::layout::Params;
use crate::model::xpbd::layout::Bead;
use crate::model::xpbd::{Model, Roster};
use crate::rig::Script;
use crate::scene::Scene;
use crate::schedule::{Runaway, Stride, Sweep};
use crate::state::{State, WarmStart};
use crate::weave::Batch;
use buffers::{Buffers, Rows};
use panels::Panels;
use rollback::{Order, Rollback};
use shader::{Kernel, Over, TILE, TILES_IN_A_ROW};

/// Bead-substeps in one submission, or facet-substeps.
const WORK_IN_A_SUBMISSION: usize = 1 << 22;
const PANEL_WORK_IN_A_SUBMISSION: usize = 1 << 25;
/// A bead's search for solids must fit the loops that a device allows.
const MOST_SOLIDS: usize = 10_000;

pub struct Xpbd {
    gpu: Gpu,
    roster: Roster,
    buffers: Buffers,
    bind_group: wgpu::BindGroup,
    lists: Lists,
    panels: Option<Panels>,
    /// Only where facets collide.
    rollback: Option<Rollback>,
    /// All of the WGSL but its ending. The pipelines are kept by that, and by their entry points.
    source: String,
    pipelines: HashMap<(String, &'static str), wgpu::ComputePipeline>,
    watch: Watch,
}

/// What kernels are dispatched over.
struct Lists {
    sails: Vec<Rows>,
    patches: Vec<Rows>,
    threads: Vec<Rows>,
    rods: Vec<Rows>,
    moving: Vec<Rows>,
    still: Vec<Rows>,
    /// Bound for the kernels that read no batch.
    none: Rows,
    beads: usize,
    tethered: usize,
    seekers: usize,
    carts: usize,
    /// The solids and the attractors, each of which every bead looks at.
    looked_at: usize,
}

impl Lists {
    /// Each dispatch, with its invocations.
    fn dispatches(&self, over: Over) -> Vec<(&Rows, usize)> {
        let plain = |count: usize| Vec::from_iter((count > 0).then_some((&self.none, count)));
        let batches = match over {
            Over::Beads => return plain(self.beads),
            Over::Tethered => return plain(self.tethered),
            Over::Seekers | Over::Listed(_) => return plain(self.seekers),
            Over::Carts => return plain(self.carts),
            Over::Sails => &self.sails,
            Over::Patches => &self.patches,
            Over::Threads => &self.threads,
            Over::Rods => &self.rods,
            Over::MovingNodes => &self.moving,
        };
        batches.iter().map(|rows| (rows, rows.count)).collect()
    }
}

/// Each batch leaves the host as it reaches the device.
fn upload<T: Pod>(gpu: &Gpu, batches: Vec<Batch<T>>) -> Result<Vec<Rows>> {
    let split = batches.into_iter().map(|batch| Rows::split(gpu, &batch.rows, &batch.needs));
    Ok(split.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

impl Xpbd {
    pub fn new(gpu: Gpu, scene: &Scene, h: f64) -> Result<Self> {
        if gpu.is_software() && scene.solids().count() > MOST_SOLIDS {
            let cause = "a software adapter cuts long loops short, and the scene has too many colliders";
            return Err(Error::TooLarge(format!("{cause}; use a hardware GPU or `--backend cpu`")));
        }
        // Refused before the host spends its memory on the model.
        gpu.check_binding("particles' states", 32 * scene.particle_count() as u64)?;
        let model = Model::new(scene, h);
        let buffers = Buffers::new(&gpu, &model)?;
        let panels = Some(&model.panels.panels).filter(|panels| !panels.is_empty());
        let panels = panels.map(|panels| Panels::new(&gpu, &buffers, panels)).transpose()?;
        let (tiled, constants) =
            (panels.as_ref().map_or("", |_| shader::PANELS), shader::constants(&model, gpu.is_software()));
        let source = [shader::KERNELS, tiled, &buffers.structs, &constants].concat();
        let levels = |levels: Vec<Vec<u32>>| levels.into_iter().map(|rows| Batch { rows, needs: Vec::new() }).collect();
        let lists = Lists {
            seekers: model.crowd.seekers(),
            beads: model.roster.beads(),
            carts: model.roster.carts,
            looked_at: model.solids.len() + model.attractors.len(),
            tethered: model.tethers.len(),
            sails: upload(&gpu, model.sails)?,
            patches: upload(&gpu, model.patches)?,
            threads: upload(&gpu, model.threads)?,
            rods: upload(&gpu, model.rods)?,
            moving: upload(&gpu, levels(model.crowd.moving))?,
            still: upload(&gpu, levels(model.crowd.still))?,
            none: Rows::new(&gpu, &[0_u32], &[])?,
        };
        let rollback = (lists.seekers > 0).then(|| Rollback::new(&gpu, &buffers)).transpose()?;
        let (bind_group, watch) = (buffers.bind(&gpu, [&buffers.positions, &buffers.beads]), Watch::new(&gpu)?);
        Ok(Self {
            gpu,
            roster: model.roster,
            buffers,
            bind_group,
            lists,
            panels,
            rollback,
            source,
            pipelines: HashMap::new(),
            watch,
        })
    }

    fn pipeline(&mut self, ending: String, entry: &'static str) -> wgpu::ComputePipeline {
        let compile = |(ending, _): &(String, _)| {
            let second = if self.panels.is_some() { Panels::layout(&self.gpu) } else { Rows::layout(&self.gpu) };
            pipelines(&self.gpu, &[&Buffers::layout(&self.gpu), &second], self.source.clone() + ending, &[entry.into()])
                .remove(0)
        };
        self.pipelines.entry((ending, entry)).or_insert_with_key(compile).clone()
    }

    pub fn advance(&mut self, sweeps: &[Sweep], stride: &Stride) -> Result<()> {
        self.submit(Order { sweeps: sweeps.into(), stride: *stride, script: self.roster.script.clone() })?;
        // It may be only a lack of room.
        if self.watch.runaway.is_some() { pollster::block_on(self.finish()) } else { Ok(()) }
    }

    fn submit(&mut self, order: Order) -> Result<()> {
        let Order { sweeps, stride, script } = &order;
        let is_needed = |kernel: &Kernel| self.panels.is_none() && !self.lists.dispatches(kernel.1).is_empty();
        let kernels = Vec::from_iter(sweeps.iter().copied().flat_map(shader::kernels).copied().filter(is_needed));
        let (inspects, fused) = (stride.ends_frame && is_needed(&shader::INSPECT), self.panels.is_some());
        let pipelines = Vec::from_iter(kernels.iter().map(|&kernel| self.pipeline(shader::entry(kernel), "main")));
        let of_lists = inspects.then(|| self.pipeline(shader::entry(shader::INSPECT), "main"));
        let of_panels =
            fused.then(|| ["main", "inspect_panel"].map(|entry| self.pipeline(shader::switches(sweeps), entry)));
        let Self { gpu, roster, buffers, bind_group, lists, panels, rollback, watch, .. } = self;
        let plan: Vec<_> = pipelines.iter().zip(kernels.iter().map(|kernel| lists.dispatches(kernel.1))).collect();
        let most = if fused { PANEL_WORK_IN_A_SUBMISSION } else { WORK_IN_A_SUBMISSION };
        let batch = pacing::substeps(most, lists.beads.max(lists.seekers), lists.looked_at).min(MOST_SUBSTEPS);
        buffers.begin_frame(gpu, roster, script, stride.time);
        gpu.write(&buffers.params, 0, &[Params::new(stride)]);
        for done in (0..stride.substeps).step_by(batch as usize) {
            let substeps = batch.min(stride.substeps - done);
            let ends_frame = stride.ends_frame && done + substeps == stride.substeps;
            gpu.write(&buffers.tables, 0, &script.packed(stride.time + f64::from(done) * stride.h, stride.h, substeps));
            watch.submit(gpu, &buffers.tally, |encoder| {
                if let Some((panels, [step, inspect])) = panels.as_ref().zip(of_panels.as_ref()) {
                    panels.record(encoder, step, buffers, substeps);
                    return ends_frame.then_some(inspect).into_iter().for_each(|it| panels.inspect(encoder, it));
                }
                let mut pass = encoder.begin_compute_pass(&Default::default());
                rollback.iter().filter(|_| done == 0).for_each(|rollback| rollback.keep(&mut pass));
                for substep in 0..substeps {
                    pass.set_bind_group(0, &*bind_group, &[substep * CURSOR_STRIDE]);
                    plan.iter().for_each(|(pipeline, dispatches)| dispatch(&mut pass, pipeline, dispatches));
                }
                if let Some(inspect) = of_lists.as_ref().filter(|_| ends_frame) {
                    dispatch(&mut pass, inspect, &lists.dispatches(shader::INSPECT.1));
                }
            })?;
        }
        if let Some(rollback) = rollback {
            rollback.remember(order);
        }
        Ok(())
    }

    pub fn recue(&mut self, scene: &Scene) {
        self.roster.script = Script::new(scene);
    }

    /// Where there was no room for a frame's contacts, this makes more and steps on from there again.
    pub async fn finish(&mut self) -> Result<()> {
        let mut orders = VecDeque::new();
        loop {
            self.watch.catch_up(&self.gpu, &self.buffers.tally).await?;
            if let Some((runaway, rollback)) = self.watch.runaway.zip(self.rollback.as_mut())
                && self.buffers.grow(&self.gpu).await?
            {
                orders = rollback.restore(&self.gpu, &self.buffers, runaway.frame).into_iter().chain(orders).collect();
                self.bind_group = self.buffers.bind(&self.gpu, [&self.buffers.positions, &self.buffers.beads]);
                self.buffers.forget_faults(&self.gpu);
                self.fit_still_facets();
            }
            let Some(order) = orders.pop_front() else { return Ok(()) };
            self.submit(order)?;
        }
    }

    pub fn runaway(&self) -> Option<Runaway> {
        self.watch.runaway
    }

    pub async fn load(&mut self, scene: &Scene, state: &State) -> Result<()> {
        self.buffers.load(&self.gpu, &self.roster, state, &state.parted(scene));
        self.rollback.iter_mut().for_each(|rollback| rollback.orders.clear());
        self.fit_still_facets();
        self.finish().await
    }

    fn fit_still_facets(&mut self) {
        if !self.lists.still.is_empty() {
            let [anchor, fit] =
                [shader::ANCHOR, shader::FIT].map(|kernel| self.pipeline(shader::entry(kernel), "main"));
            self.gpu.submit(|encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_bind_group(0, &self.bind_group, &[0]);
                dispatch(&mut pass, &anchor, &self.lists.dispatches(Over::Beads));
                dispatch(&mut pass, &fit, &self.lists.still.iter().map(|rows| (rows, rows.count)).collect::<Vec<_>>());
            });
        }
    }

    pub async fn warm_starts(&self) -> Result<Vec<WarmStart>> {
        self.buffers.warm_starts(&self.gpu).await
    }

    pub fn is_fused(&self) -> bool {
        self.panels.is_some()
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        self.buffers.read(&self.gpu, &self.roster, state).await
    }

    pub fn exposed(&self) -> Exposed<'_> {
        let velocities = Column::of::<Bead>(&self.buffers.beads, std::mem::offset_of!(Bead, velocity));
        let parted = Some(Column { count: self.roster.partable as u32, ..Column::of::<u32>(&self.buffers.scratch, 0) });
        Exposed { gpu: &self.gpu, positions: &self.buffers.positions, velocities, nodes: None, parted }
    }

    pub fn memory(&self) -> usize {
        let Lists { sails, patches, threads, rods, moving, still, .. } = &self.lists;
        let rows: usize = [sails, patches, threads, rods, moving, still].into_iter().flatten().map(Rows::memory).sum();
        let extras =
            self.panels.as_ref().map_or(0, Panels::memory) + self.rollback.as_ref().map_or(0, Rollback::memory);
        rows + extras + self.buffers.memory() + self.roster.memory()
    }

    /// Rewrites a piece of the kernels, to show that `verify` notices.
    #[cfg(test)]
    pub fn plant_fault(&mut self, right: &str, wrong: &str) {
        assert_eq!(self.source.matches(right).count(), 1, "`{right}` must stand once in the kernels");
        self.source = self.source.replace(right, wrong);
        self.pipelines.clear();
    }
}

fn dispatch(pass: &mut wgpu::ComputePass, pipeline: &wgpu::ComputePipeline, dispatches: &[(&Rows, usize)]) {
    pass.set_pipeline(pipeline);
    for (rows, count) in dispatches {
        let tiles = (*count as u32).div_ceil(TILE);
        pass.set_bind_group(1, &rows.bind_group, &[]);
        pass.dispatch_workgroups(tiles.min(TILES_IN_A_ROW), tiles.div_ceil(TILES_IN_A_ROW), 1);
    }
}
