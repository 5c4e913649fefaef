//! The compiled pipelines of one program, and the order in which they are dispatched.

use super::buffers::{Buffers, CURSOR_STRIDE};
use super::pages::Mode;
use super::shader::Shader;
use crate::gpu::Gpu;
use crate::gpu::device::pipelines;
use crate::solver::explicit::stage::Stages;
use crate::solver::schedule::BATCH;

pub struct BoundPage {
    pub mode: Mode,
    pub bind_group: wgpu::BindGroup,
    pub workgroups: u32,
}

pub struct Kernels {
    pub program: Stages,
    /// Each is empty if the scene has no page of its mode.
    resident: Vec<wgpu::ComputePipeline>,
    staged: Vec<wgpu::ComputePipeline>,
    /// How many of the staged ones open a batch.
    opening: usize,
    batch: u32,
    tile_size: usize,
}

impl Kernels {
    pub fn new(gpu: &Gpu, shader: &Shader, tile_size: usize, program: &Stages, pages: &[BoundPage]) -> Self {
        let compile = |mode: Mode, entries: Vec<String>| {
            let needed = pages.iter().any(|page| page.mode == mode);
            if needed {
                pipelines(gpu, &[&Buffers::layout(gpu, mode)], shader.source(mode, tile_size, program), &entries)
            } else {
                Vec::new()
            }
        };
        let [opening, substep] = shader.calls.dispatches(program).map(|point_masses| point_masses.len());
        Self {
            program: program.clone(),
            resident: compile(Mode::Resident, vec!["run_batch".into()]),
            staged: compile(Mode::Staged, (0..=opening + substep).map(|index| format!("pass_{index}")).collect()),
            batch: if shader.resident_substeps > 0 { shader.resident_substeps } else { BATCH },
            opening,
            tile_size,
        }
    }

    pub fn recompile(&mut self, gpu: &Gpu, shader: &Shader, program: &Stages, pages: &[BoundPage]) {
        *self = Self::new(gpu, shader, self.tile_size, program, pages);
    }

    pub fn record(&self, pass: &mut wgpu::ComputePass, pages: &[BoundPage], substeps: u32) {
        let mut dispatch = |mode: Mode, pipelines: &[wgpu::ComputePipeline], done: u32| {
            for pipeline in pipelines {
                pass.set_pipeline(pipeline);
                for page in pages.iter().filter(|page| page.mode == mode) {
                    pass.set_bind_group(0, &page.bind_group, &[done * CURSOR_STRIDE]);
                    pass.dispatch_workgroups(page.workgroups, 1, 1);
                }
            }
        };
        for first in (0..substeps).step_by(self.batch as usize) {
            dispatch(Mode::Resident, &self.resident, first);
            if let Some((settle, stages)) = self.staged.split_last() {
                let (opening, substep) = stages.split_at(self.opening);
                dispatch(Mode::Staged, opening, first);
                (first..substeps.min(first + self.batch)).for_each(|done| dispatch(Mode::Staged, substep, done));
                dispatch(Mode::Staged, std::slice::from_ref(settle), first);
            }
        }
    }
}
