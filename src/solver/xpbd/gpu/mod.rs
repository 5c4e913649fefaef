//! The `xpbd` solver on a device: a dispatch for each colour, and none whose size the host must wait to learn.

mod buffers;
mod grids;
mod rollback;
mod shader;

use std::collections::{HashMap, VecDeque};

use bytemuck::Pod;

use super::packed::layout::Particle;
use super::packed::{Model, ParticleTable};
use super::stage::Stage;
use crate::error::{Error, Result};
use crate::gpu::arrays::MOST_SUBSTEPS;
use crate::gpu::device::pipelines;
use crate::gpu::watch::Watch;
use crate::gpu::{Column, Exposed, Gpu, pacing};
use crate::model::animation::Animation;
use crate::model::colouring::Batch;
use crate::scene::Scene;
use crate::solver::explicit::gpu::buffers::CURSOR_STRIDE;
use crate::solver::explicit::packed::layout::Params;
use crate::solver::schedule::{Divergence, Stride};
use crate::state::{HandedImpulse, State};
use buffers::{Buffers, Rows};
use grids::Grids;
use rollback::{Order, Rollback};
use shader::{Kernel, Over, TILE, TILES_IN_A_ROW};

/// Particle-substeps in one submission, or primitive-substeps.
const WORK_IN_A_SUBMISSION: usize = 1 << 22;
const GRID_WORK_IN_A_SUBMISSION: usize = 1 << 25;
/// A particle's search for solids must fit the loops that a device allows.
const MOST_SOLIDS: usize = 10_000;

pub struct Xpbd {
    gpu: Gpu,
    table: ParticleTable,
    buffers: Buffers,
    bind_group: wgpu::BindGroup,
    indexed: Indexed,
    grids: Option<Grids>,
    /// Only where primitives collide.
    rollback: Option<Rollback>,
    /// All of the WGSL but its ending. The pipelines are kept by that, and by their entry points.
    source: String,
    pipelines: HashMap<(String, &'static str), wgpu::ComputePipeline>,
    watch: Watch,
}

/// What kernels are dispatched over.
struct Indexed {
    faces: Vec<Rows>,
    bending_elements: Vec<Rows>,
    threads: Vec<Rows>,
    rods: Vec<Rows>,
    moving: Vec<Rows>,
    still: Vec<Rows>,
    /// Bound for the kernels that read no batch.
    none: Rows,
    particles: usize,
    tethered: usize,
    queries: usize,
    carts: usize,
    /// The solids and the attractors, each of which every particle looks at.
    looked_at: usize,
}

impl Indexed {
    /// Each dispatch, with its invocations.
    fn dispatches(&self, over: Over) -> Vec<(&Rows, usize)> {
        let plain = |count: usize| Vec::from_iter((count > 0).then_some((&self.none, count)));
        let batches = match over {
            Over::Particles => return plain(self.particles),
            Over::Tethered => return plain(self.tethered),
            Over::Queries | Over::Listed(_) => return plain(self.queries),
            Over::Carts => return plain(self.carts),
            Over::Faces => &self.faces,
            Over::BendingElements => &self.bending_elements,
            Over::Threads => &self.threads,
            Over::Rods => &self.rods,
            Over::MovingNodes => &self.moving,
        };
        batches.iter().map(|rows| (rows, rows.count)).collect()
    }
}

/// Each batch leaves the host as it reaches the device.
fn upload<T: Pod>(gpu: &Gpu, batches: Vec<Batch<T>>) -> Result<Vec<Rows>> {
    let split = batches.into_iter().map(|batch| Rows::split(gpu, &batch.rows, &batch.supports));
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
        let grids = Some(&model.grids.grids).filter(|grids| !grids.is_empty());
        let grids = grids.map(|grids| Grids::new(&gpu, &buffers, grids)).transpose()?;
        let (tiled, constants) =
            (grids.as_ref().map_or("", |_| shader::GRIDS), shader::constants(&model, gpu.is_software()));
        let source = [shader::KERNELS, tiled, &buffers.structs, &constants].concat();
        let levels =
            |levels: Vec<Vec<u32>>| levels.into_iter().map(|rows| Batch { rows, supports: Vec::new() }).collect();
        let indexed = Indexed {
            queries: model.collision.queries(),
            particles: model.table.with_vertices(),
            carts: model.table.carts,
            looked_at: model.solids.len() + model.attractors.len(),
            tethered: model.tethers.len(),
            faces: upload(&gpu, model.faces)?,
            bending_elements: upload(&gpu, model.bending_elements)?,
            threads: upload(&gpu, model.threads)?,
            rods: upload(&gpu, model.rods)?,
            moving: upload(&gpu, levels(model.collision.moving))?,
            still: upload(&gpu, levels(model.collision.still))?,
            none: Rows::new(&gpu, &[0_u32], &[])?,
        };
        let rollback = (indexed.queries > 0).then(|| Rollback::new(&gpu, &buffers)).transpose()?;
        let (bind_group, watch) = (buffers.bind(&gpu, [&buffers.positions, &buffers.particles]), Watch::new(&gpu)?);
        Ok(Self {
            gpu,
            table: model.table,
            buffers,
            bind_group,
            indexed,
            grids,
            rollback,
            source,
            pipelines: HashMap::new(),
            watch,
        })
    }

    fn pipeline(&mut self, ending: String, entry: &'static str) -> wgpu::ComputePipeline {
        let compile = |(ending, _): &(String, _)| {
            let second = if self.grids.is_some() { Grids::layout(&self.gpu) } else { Rows::layout(&self.gpu) };
            pipelines(&self.gpu, &[&Buffers::layout(&self.gpu), &second], self.source.clone() + ending, &[entry.into()])
                .remove(0)
        };
        self.pipelines.entry((ending, entry)).or_insert_with_key(compile).clone()
    }

    pub fn advance(&mut self, stages: &[Stage], stride: &Stride) -> Result<()> {
        self.submit(Order { stages: stages.into(), stride: *stride, animation: self.table.animation.clone() })?;
        // It may be only a lack of room.
        if self.watch.divergence.is_some() { pollster::block_on(self.finish()) } else { Ok(()) }
    }

    fn submit(&mut self, order: Order) -> Result<()> {
        let Order { stages, stride, animation } = &order;
        let is_needed = |kernel: &Kernel| self.grids.is_none() && !self.indexed.dispatches(kernel.1).is_empty();
        let kernels = Vec::from_iter(stages.iter().copied().flat_map(shader::kernels).copied().filter(is_needed));
        let (inspects, fused) = (stride.ends_frame && is_needed(&shader::INSPECT), self.grids.is_some());
        let pipelines = Vec::from_iter(kernels.iter().map(|&kernel| self.pipeline(shader::entry(kernel), "main")));
        let of_lists = inspects.then(|| self.pipeline(shader::entry(shader::INSPECT), "main"));
        let of_grids =
            fused.then(|| ["main", "inspect_grid"].map(|entry| self.pipeline(shader::switches(stages), entry)));
        let Self { gpu, table, buffers, bind_group, indexed, grids, rollback, watch, .. } = self;
        let plan: Vec<_> = pipelines.iter().zip(kernels.iter().map(|kernel| indexed.dispatches(kernel.1))).collect();
        let most = if fused { GRID_WORK_IN_A_SUBMISSION } else { WORK_IN_A_SUBMISSION };
        let batch =
            pacing::substeps(most, indexed.particles.max(indexed.queries), indexed.looked_at).min(MOST_SUBSTEPS);
        buffers.begin_frame(gpu, table, animation, stride.time);
        gpu.write(&buffers.params, 0, &[Params::new(stride)]);
        for done in (0..stride.substeps).step_by(batch as usize) {
            let substeps = batch.min(stride.substeps - done);
            let ends_frame = stride.ends_frame && done + substeps == stride.substeps;
            gpu.write(
                &buffers.tables,
                0,
                &animation.packed(stride.time + f64::from(done) * stride.h, stride.h, substeps),
            );
            watch.submit(gpu, &buffers.counters, |encoder| {
                if let Some((grids, [step, inspect])) = grids.as_ref().zip(of_grids.as_ref()) {
                    grids.record(encoder, step, buffers, substeps);
                    return ends_frame.then_some(inspect).into_iter().for_each(|it| grids.inspect(encoder, it));
                }
                let mut pass = encoder.begin_compute_pass(&Default::default());
                rollback.iter().filter(|_| done == 0).for_each(|rollback| rollback.keep(&mut pass));
                for substep in 0..substeps {
                    pass.set_bind_group(0, &*bind_group, &[substep * CURSOR_STRIDE]);
                    plan.iter().for_each(|(pipeline, dispatches)| dispatch(&mut pass, pipeline, dispatches));
                }
                if let Some(inspect) = of_lists.as_ref().filter(|_| ends_frame) {
                    dispatch(&mut pass, inspect, &indexed.dispatches(shader::INSPECT.1));
                }
            })?;
        }
        if let Some(rollback) = rollback {
            rollback.remember(order);
        }
        Ok(())
    }

    pub fn set_keyframes(&mut self, scene: &Scene) {
        self.table.animation = Animation::new(scene);
    }

    /// Where there was no room for a frame's contacts, this makes more and steps on from there again.
    pub async fn finish(&mut self) -> Result<()> {
        let mut orders = VecDeque::new();
        loop {
            self.watch.catch_up(&self.gpu, &self.buffers.counters).await?;
            if let Some((divergence, rollback)) = self.watch.divergence.zip(self.rollback.as_mut())
                && self.buffers.grow(&self.gpu).await?
            {
                orders =
                    rollback.restore(&self.gpu, &self.buffers, divergence.frame).into_iter().chain(orders).collect();
                self.bind_group = self.buffers.bind(&self.gpu, [&self.buffers.positions, &self.buffers.particles]);
                self.buffers.forget_faults(&self.gpu);
                self.fit_still_primitives();
            }
            let Some(order) = orders.pop_front() else { return Ok(()) };
            self.submit(order)?;
        }
    }

    pub fn divergence(&self) -> Option<Divergence> {
        self.watch.divergence
    }

    pub async fn load(&mut self, scene: &Scene, state: &State) -> Result<()> {
        self.buffers.load(&self.gpu, &self.table, state, &state.parted(scene));
        self.rollback.iter_mut().for_each(|rollback| rollback.orders.clear());
        self.fit_still_primitives();
        self.finish().await
    }

    fn fit_still_primitives(&mut self) {
        if !self.indexed.still.is_empty() {
            let [anchor, fit] =
                [shader::ANCHOR, shader::FIT].map(|kernel| self.pipeline(shader::entry(kernel), "main"));
            self.gpu.submit(|encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_bind_group(0, &self.bind_group, &[0]);
                dispatch(&mut pass, &anchor, &self.indexed.dispatches(Over::Particles));
                dispatch(
                    &mut pass,
                    &fit,
                    &self.indexed.still.iter().map(|rows| (rows, rows.count)).collect::<Vec<_>>(),
                );
            });
        }
    }

    pub async fn warm_starts(&self) -> Result<Vec<HandedImpulse>> {
        self.buffers.warm_starts(&self.gpu).await
    }

    pub fn is_fused(&self) -> bool {
        self.grids.is_some()
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        self.buffers.read(&self.gpu, &self.table, state).await
    }

    pub fn exposed(&self) -> Exposed<'_> {
        let velocities = Column::of::<Particle>(&self.buffers.particles, std::mem::offset_of!(Particle, velocity));
        let parted = Some(Column { count: self.table.partable as u32, ..Column::of::<u32>(&self.buffers.scratch, 0) });
        Exposed { gpu: &self.gpu, positions: &self.buffers.positions, velocities, nodes: None, parted }
    }

    pub fn memory(&self) -> usize {
        let Indexed { faces, bending_elements, threads, rods, moving, still, .. } = &self.indexed;
        let rows: usize =
            [faces, bending_elements, threads, rods, moving, still].into_iter().flatten().map(Rows::memory).sum();
        let extras = self.grids.as_ref().map_or(0, Grids::memory) + self.rollback.as_ref().map_or(0, Rollback::memory);
        rows + extras + self.buffers.memory() + self.table.memory()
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
