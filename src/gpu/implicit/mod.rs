//! The implicit solver on a device. Newton's method runs to its end within one dispatch, and so does a whole substep
//! of small systems.

mod buffers;
mod shader;
mod tables;

use std::collections::HashMap;
use std::mem::offset_of;

use super::arrays::MOST_SUBSTEPS;
use super::buffers::CURSOR_STRIDE;
use super::kernels::pipelines;
use super::watch::Watch;
use super::{Column, Exposed, Gpu, pacing};
use crate::error::{Error, Result};
use crate::model::implicit::Model;
use crate::model::implicit::layout::Bead;
use crate::model::layout::Params;
use crate::rig::tuning::MOST_ITERATIONS;
use crate::rig::{Order, Script};
use crate::scene::Scene;
use crate::schedule::{Phase, Runaway, Stride};
use crate::state::State;
use buffers::Buffers;
use shader::{TILE, TILES_IN_A_ROW};
use tables::Seating;

/// The turns of a node's loops in a phase, besides those over colliders and attractors; more if it looks for pairs.
const TURNS_OF_A_NODE: usize = 64;
/// A node's search for colliders must fit the loops that a device allows.
const MOST_SOLIDS: usize = 10_000;

pub struct Implicit {
    gpu: Gpu,
    model: Model,
    seating: Seating,
    buffers: Buffers,
    bind_group: wgpu::BindGroup,
    kernels: String,
    pipelines: HashMap<Vec<Phase>, wgpu::ComputePipeline>,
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
    pub fn new(gpu: Gpu, scene: &Scene, phases: &[Phase]) -> Result<Self> {
        // Refused before the host spends its memory on the model.
        gpu.check_binding("particles' states", (size_of::<Bead>() * scene.particle_count()) as u64)?;
        let mut model = Model::new(scene, Order::Parallel);
        let seating = Seating::new(&model, &gpu.device().limits())?;
        if gpu.is_software() && (seating.iterations == 0 || model.solids.len() > MOST_SOLIDS) {
            let cause =
                "a software adapter cuts long loops short, and the scene has too many joined particles or colliders";
            return Err(Error::TooLarge(format!("{cause}; use a hardware GPU or `--backend cpu`")));
        }
        let buffers = Buffers::new(&gpu, &mut model, &seating)?;
        let mut solver = Self {
            bind_group: buffers.bind(&gpu),
            kernels: shader::KERNELS.into(),
            pipelines: HashMap::new(),
            watch: Watch::new(&gpu)?,
            h: 0.0,
            gpu,
            model,
            seating,
            buffers,
        };
        solver.dispatches(phases);
        solver.gpu.check()?;
        Ok(solver)
    }

    fn iterations(&self) -> u32 {
        self.seating.iterations.clamp(1, MOST_ITERATIONS as usize) as u32
    }

    fn pipeline(&mut self, phases: &[Phase]) -> wgpu::ComputePipeline {
        let entry = shader::entry(phases, self.iterations());
        let compiled = self.pipelines.entry(phases.to_vec()).or_insert_with(|| {
            let constants = shader::constants(&self.model, &self.seating);
            let source = [&self.kernels, &self.buffers.structs, &constants, &entry].map(String::as_str).concat();
            pipelines(&self.gpu, &[&Buffers::layout(&self.gpu)], source, &["main".into()]).remove(0)
        });
        compiled.clone()
    }

    /// The most turns of an invocation's loops in one dispatch of a phase, in which it takes so many nodes.
    fn turns(&self, phase: Phase, nodes: usize) -> usize {
        let model = &self.model;
        match phase {
            Phase::Solve(most) => most.min(self.iterations()) as usize * self.seating.turns,
            Phase::Predict => nodes * (TURNS_OF_A_NODE + model.attractors.len()),
            Phase::Touch => nodes * (TURNS_OF_A_NODE + model.solids.len()),
            Phase::Search | Phase::Press { .. } => nodes * (TURNS_OF_A_NODE + 4 * model.crowd.pairs),
            Phase::Steer | Phase::Prepare | Phase::Finish => nodes * TURNS_OF_A_NODE,
        }
    }

    /// Those of one substep, in order.
    pub(super) fn dispatches(&mut self, phases: &[Phase]) -> Vec<Dispatch> {
        let (fused, crew, nodes) = (self.seating.fused, self.seating.crew as usize, self.model.node_count());
        let largest = self.model.systems.iter().map(|system| system.node_count as usize).max().unwrap_or(0);
        let mut all = Vec::new();
        for phases in phases.chunk_by(|_, _| fused) {
            let pipeline = self.pipeline(phases);
            let mut add = |wave, workgroups, invocations, nodes_each| {
                let turns = phases.iter().map(|&phase| self.turns(phase, nodes_each)).sum();
                let share = pacing::share(pacing::PLAIN_WORK, invocations, turns);
                all.push(Dispatch { pipeline: pipeline.clone(), wave, workgroups, share });
            };
            if !shader::takes_systems(phases) {
                let tiles = (nodes as u32).div_ceil(TILE);
                add(0, [tiles.min(TILES_IN_A_ROW), tiles.div_ceil(TILES_IN_A_ROW)], nodes, 1);
                continue;
            }
            let repeats = if let [Phase::Solve(most)] = *phases { most.div_ceil(self.iterations()) } else { 1 };
            for (wave, ends) in (0..).zip(self.seating.waves.windows(2)) {
                let systems = ends[1] - ends[0];
                (0..repeats).for_each(|_| add(wave, [systems, 1], systems as usize * crew, largest.div_ceil(crew)));
            }
        }
        all
    }

    pub fn advance(&mut self, phases: &[Phase], stride: &Stride) -> Result<()> {
        let dispatches = self.dispatches(phases);
        let Self { gpu, model, buffers, bind_group, watch, .. } = self;
        gpu.write(&buffers.params, 0, &[Params::new(stride)]);
        for done in (0..stride.substeps).step_by(MOST_SUBSTEPS as usize) {
            let substeps = MOST_SUBSTEPS.min(stride.substeps - done);
            gpu.write(
                &buffers.tables,
                0,
                &model.script.packed(stride.time + f64::from(done) * stride.h, stride.h, substeps),
            );
            let all = Vec::from_iter((0..substeps).flat_map(|substep| dispatches.iter().map(move |it| (substep, it))));
            for submission in pacing::submissions(&all, |(_, dispatch)| dispatch.share) {
                watch.submit(gpu, &buffers.tally, |encoder| {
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
        let tables = self.seating.tables(&self.model);
        self.buffers.write_constants(&self.gpu, &mut self.model, &tables);
    }

    pub fn recue(&mut self, scene: &Scene) {
        self.model.script = Script::new(scene);
    }

    pub async fn finish(&mut self) -> Result<()> {
        self.watch.catch_up(&self.gpu, &self.buffers.tally).await
    }

    pub fn runaway(&self) -> Option<Runaway> {
        self.watch.runaway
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
        self.seating.fused
    }

    pub fn exposed(&self) -> Exposed<'_> {
        let [velocities, tensions, parted] =
            [offset_of!(Bead, velocity), offset_of!(Bead, tension), offset_of!(Bead, parted)]
                .map(|offset| Column::of::<Bead>(&self.buffers.beads, offset));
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
