//! The implicit solver on a device. Newton's method runs to its end within one dispatch, and so does a whole substep
//! of small components.

mod buffers;
mod shader;
mod tables;

use std::collections::HashMap;
use std::mem::offset_of;

use super::packed::Model;
use super::packed::layout::NodeState;
use super::setup::Order;
use super::stage::Stage;
use super::tuning::MOST_ITERATIONS;
use crate::error::{Error, Result};
use crate::gpu::arrays::MOST_SUBSTEPS;
use crate::gpu::device::pipelines;
use crate::gpu::watch::Watch;
use crate::gpu::{Column, Exposed, Gpu, pacing};
use crate::model::animation::Animation;
use crate::scene::Scene;
use crate::solver::explicit::gpu::buffers::CURSOR_STRIDE;
use crate::solver::explicit::packed::layout::Params;
use crate::solver::schedule::{Divergence, Stride};
use crate::state::State;
use buffers::Buffers;
use shader::{TILE, TILES_IN_A_ROW};
use tables::Placement;

/// The turns of a node's loops in a stage, besides those over colliders and attractors; more if it looks for pairs.
const TURNS_OF_A_NODE: usize = 64;
/// A node's search for colliders must fit the loops that a device allows.
const MOST_SOLIDS: usize = 10_000;

pub struct Implicit {
    gpu: Gpu,
    model: Model,
    placement: Placement,
    buffers: Buffers,
    bind_group: wgpu::BindGroup,
    kernels: String,
    pipelines: HashMap<Vec<Stage>, wgpu::ComputePipeline>,
    watch: Watch,
    h: f64,
}

/// One of a substep's dispatches.
pub(super) struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    wave: u32,
    workgroups: [u32; 2],
    /// Of a submission, if Newton's method takes all the iterations that it may.
    pub share: f64,
}

impl Implicit {
    pub fn new(gpu: Gpu, scene: &Scene, stages: &[Stage]) -> Result<Self> {
        // Refused before the host spends its memory on the model.
        gpu.check_binding("particles' states", (size_of::<NodeState>() * scene.particle_count()) as u64)?;
        let mut model = Model::new(scene, Order::Parallel);
        let placement = Placement::new(&model, &gpu.device().limits())?;
        if gpu.is_software() && (placement.iterations == 0 || model.solids.len() > MOST_SOLIDS) {
            let cause =
                "a software adapter cuts long loops short, and the scene has too many joined particles or colliders";
            return Err(Error::TooLarge(format!("{cause}; use a hardware GPU or `--backend cpu`")));
        }
        let buffers = Buffers::new(&gpu, &mut model, &placement)?;
        let mut solver = Self {
            bind_group: buffers.bind(&gpu),
            kernels: shader::KERNELS.into(),
            pipelines: HashMap::new(),
            watch: Watch::new(&gpu)?,
            h: 0.0,
            gpu,
            model,
            placement,
            buffers,
        };
        solver.dispatches(stages);
        solver.gpu.check()?;
        Ok(solver)
    }

    fn iterations(&self) -> u32 {
        self.placement.iterations.clamp(1, MOST_ITERATIONS as usize) as u32
    }

    fn pipeline(&mut self, stages: &[Stage]) -> wgpu::ComputePipeline {
        let entry = shader::entry(stages, self.iterations());
        let compiled = self.pipelines.entry(stages.to_vec()).or_insert_with(|| {
            let constants = shader::constants(&self.model, &self.placement);
            let source = [&self.kernels, &self.buffers.structs, &constants, &entry].map(String::as_str).concat();
            pipelines(&self.gpu, &[&Buffers::layout(&self.gpu)], source, &["main".into()]).remove(0)
        });
        compiled.clone()
    }

    /// The most turns of an invocation's loops in one dispatch of a stage, in which it takes so many nodes.
    fn turns(&self, stage: Stage, nodes: usize) -> usize {
        let model = &self.model;
        match stage {
            Stage::Solve(most) => most.min(self.iterations()) as usize * self.placement.turns,
            Stage::Predict => nodes * (TURNS_OF_A_NODE + model.attractors.len()),
            Stage::Colliders => nodes * (TURNS_OF_A_NODE + model.solids.len()),
            Stage::BroadPhase | Stage::ContactSolve { .. } => {
                nodes * (TURNS_OF_A_NODE + 4 * model.self_collision.pairs)
            }
            Stage::Steer | Stage::Prepare | Stage::Finish => nodes * TURNS_OF_A_NODE,
        }
    }

    /// Those of one substep, in order.
    pub(super) fn dispatches(&mut self, stages: &[Stage]) -> Vec<Dispatch> {
        let (fused, workgroup_size, nodes) =
            (self.placement.fused, self.placement.workgroup_size as usize, self.model.node_count());
        let largest = self.model.components.iter().map(|component| component.node_count as usize).max().unwrap_or(0);
        let mut all = Vec::new();
        for stages in stages.chunk_by(|_, _| fused) {
            let pipeline = self.pipeline(stages);
            let mut add = |wave, workgroups, invocations, nodes_each| {
                let turns = stages.iter().map(|&stage| self.turns(stage, nodes_each)).sum();
                let share = pacing::share(pacing::PLAIN_WORK, invocations, turns);
                all.push(Dispatch { pipeline: pipeline.clone(), wave, workgroups, share });
            };
            if !shader::takes_components(stages) {
                let tiles = (nodes as u32).div_ceil(TILE);
                add(0, [tiles.min(TILES_IN_A_ROW), tiles.div_ceil(TILES_IN_A_ROW)], nodes, 1);
                continue;
            }
            let repeats = if let [Stage::Solve(most)] = *stages { most.div_ceil(self.iterations()) } else { 1 };
            for (wave, ends) in (0..).zip(self.placement.waves.windows(2)) {
                let components = ends[1] - ends[0];
                (0..repeats).for_each(|_| {
                    add(wave, [components, 1], components as usize * workgroup_size, largest.div_ceil(workgroup_size))
                });
            }
        }
        all
    }

    pub fn advance(&mut self, stages: &[Stage], stride: &Stride) -> Result<()> {
        let dispatches = self.dispatches(stages);
        let Self { gpu, model, buffers, bind_group, watch, .. } = self;
        gpu.write(&buffers.params, 0, &[Params::new(stride)]);
        for done in (0..stride.substeps).step_by(MOST_SUBSTEPS as usize) {
            let substeps = MOST_SUBSTEPS.min(stride.substeps - done);
            gpu.write(
                &buffers.tables,
                0,
                &model.animation.packed(stride.time + f64::from(done) * stride.h, stride.h, substeps),
            );
            let all = Vec::from_iter((0..substeps).flat_map(|substep| dispatches.iter().map(move |it| (substep, it))));
            for submission in pacing::submissions(&all, |(_, dispatch)| dispatch.share) {
                watch.submit(gpu, &buffers.counters, |encoder| {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    for &(substep, &Dispatch { ref pipeline, wave, workgroups: [x, y], .. }) in submission {
                        pass.set_pipeline(pipeline);
                        pass.set_bind_group(0, &*bind_group, &[substep * CURSOR_STRIDE, wave * CURSOR_STRIDE]);
                        pass.dispatch_workgroups(x, y, 1);
                    }
                })?;
            }
        }
        self.h = stride.h;
        Ok(())
    }

    pub fn retune(&mut self, scene: &Scene) {
        self.model.retune(scene);
        let tables = self.placement.tables(&self.model);
        self.buffers.write_constants(&self.gpu, &mut self.model, &tables);
    }

    pub fn set_keyframes(&mut self, scene: &Scene) {
        self.model.animation = Animation::new(scene);
    }

    pub async fn finish(&mut self) -> Result<()> {
        self.watch.catch_up(&self.gpu, &self.buffers.counters).await
    }

    pub fn divergence(&self) -> Option<Divergence> {
        self.watch.divergence
    }

    pub async fn load(&mut self, state: &State) -> Result<()> {
        self.h = state.memory.h;
        self.buffers.load(&self.gpu, &self.model, state)?;
        self.finish().await
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        state.memory.h = self.h;
        self.buffers.read(&self.gpu, &self.model, state).await
    }

    pub fn is_fused(&self) -> bool {
        self.placement.fused
    }

    pub fn exposed(&self) -> Exposed<'_> {
        let [velocities, tensions, parted] =
            [offset_of!(NodeState, velocity), offset_of!(NodeState, tension), offset_of!(NodeState, parted)]
                .map(|offset| Column::of::<NodeState>(&self.buffers.states, offset));
        let (nodes, parted) = (Some((&self.model, tensions)), Some(parted));
        Exposed { gpu: &self.gpu, positions: &self.buffers.positions, velocities, nodes, parted }
    }

    pub fn memory(&self) -> usize {
        self.buffers.memory() + self.model.memory()
    }

    /// Rewrites a piece of the kernels, to show that `verify` notices.
    #[cfg(test)]
    pub fn plant_fault(&mut self, right: &str, wrong: &str) {
        assert_eq!(self.kernels.matches(right).count(), 1, "`{right}` must stand once in the kernels");
        self.kernels = self.kernels.replace(right, wrong);
        self.pipelines.clear();
    }
}
