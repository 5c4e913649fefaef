//! Steps a scene on a device.

pub mod buffers;
mod calls;
mod kernels;
pub mod own_kernel;
mod pages;
pub mod shader;

use super::packed::Model;
use super::packed::layout::{Motion, Params};
use super::stage::Stages;
use crate::error::{Error, Result};
use crate::gpu::watch::Watch;
use crate::gpu::{Column, Exposed, Gpu, pacing};
use crate::scene::Scene;
use crate::solver::schedule::{Divergence, Stride};
use crate::state::{Sample, State};
use buffers::{Buffers, MOST_SUBSTEPS};
use kernels::{BoundPage, Kernels};
use own_kernel::Kernel;
use pages::{Mode, Plan};
use shader::Shader;

pub struct GpuSolver {
    gpu: Gpu,
    model: Model,
    buffers: Buffers,
    pages: Vec<BoundPage>,
    shader: Shader,
    kernels: Kernels,
    watch: Watch,
    pub(super) substeps_in_a_submission: u32,
}

impl GpuSolver {
    pub fn new(gpu: Gpu, scene: &Scene, program: &Stages, kernel: Option<&Kernel>) -> Result<Self> {
        let model = Model::new(scene);
        let shader = Shader::new(scene, &model, program, kernel);
        let plan = Plan::new(scene, &gpu.device().limits(), shader.resident_substeps > 0)?;
        if scene.rules.gathers() && plan.pages.len() > 1 {
            return Err(Error::TooLarge("a course's rules need all particles in one dispatch".into()));
        }
        let mut buffers = Buffers::new(&gpu, scene, &model, &plan, shader.scratch_bytes)?;
        let mut pages = Vec::new();
        for page in &plan.pages {
            let bind_group = buffers.bind(&gpu, page, shader.calls.makes_trials(program))?;
            pages.push(BoundPage { mode: page.mode, bind_group, workgroups: page.tiles.len() as u32 });
        }
        let kernels = Kernels::new(&gpu, &shader, plan.tile_size, program, &pages);
        gpu.check()?;
        Ok(Self {
            watch: Watch::new(&gpu)?,
            substeps_in_a_submission: pacing::substeps(pacing::PLAIN_WORK, scene.particle_count(), shader.turns)
                .min(MOST_SUBSTEPS),
            gpu,
            model,
            buffers,
            pages,
            shader,
            kernels,
        })
    }

    pub fn advance(&mut self, program: &Stages, stride: &Stride) -> Result<()> {
        if *program != self.kernels.program {
            self.kernels.recompile(&self.gpu, &self.shader, program, &self.pages);
        }
        for done in (0..stride.substeps).step_by(self.substeps_in_a_submission as usize) {
            let substeps = self.substeps_in_a_submission.min(stride.substeps - done);
            let params = Params::new(&Stride { substeps, ..*stride });
            self.gpu.write(&self.buffers.params, 0, bytemuck::bytes_of(&params));
            self.buffers.write_drives(&self.gpu, &self.model.drives(stride.time + f64::from(done) * stride.h));
            self.watch.submit(&self.gpu, &self.buffers.status, |encoder| {
                self.kernels.record(&mut encoder.begin_compute_pass(&Default::default()), &self.pages, substeps);
            })?;
        }
        Ok(())
    }

    /// Takes up changed springs and attractors.
    pub fn retune(&mut self, scene: &Scene) {
        self.model.retune(scene);
        self.buffers.write_tables(&self.gpu, &self.model);
    }

    pub async fn finish(&mut self) -> Result<()> {
        self.watch.catch_up(&self.gpu, &self.buffers.status).await
    }

    pub fn divergence(&self) -> Option<Divergence> {
        self.watch.divergence
    }

    pub async fn load(&mut self, samples: impl Iterator<Item = Sample>) -> Result<()> {
        self.buffers.load(&self.gpu, &self.model, samples)?;
        self.finish().await
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        self.buffers.read(&self.gpu, &self.model, state).await
    }

    pub fn is_resident(&self) -> bool {
        self.pages.iter().all(|page| page.mode == Mode::Resident)
    }

    pub fn exposed(&self) -> Exposed<'_> {
        let velocities = Column::of::<Motion>(&self.buffers.motions, std::mem::offset_of!(Motion, velocity));
        Exposed { gpu: &self.gpu, positions: &self.buffers.positions, velocities, nodes: None, parted: None }
    }

    pub fn memory(&self) -> usize {
        self.buffers.memory() + self.model.memory()
    }

    /// Rewrites a piece of the kernels, to show that `verify` notices.
    #[cfg(test)]
    pub fn plant_fault(&mut self, right: &str, wrong: &str) {
        assert_eq!(self.shader.kernels.matches(right).count(), 1, "`{right}` must stand once in the kernels");
        self.shader.kernels = self.shader.kernels.replace(right, wrong);
        self.kernels.recompile(&self.gpu, &self.shader, &self.kernels.program.clone(), &self.pages);
    }
}
