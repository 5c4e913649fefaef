//! Plain grids on a device: one dispatch a substep, from one pair of buffers into another and back.

use wgpu::BufferBindingType::Storage;

use super::buffers::Buffers;
use super::shader::SIDE;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::solver::explicit::gpu::buffers::CURSOR_STRIDE;
use crate::solver::xpbd::packed::layout::Grid;

pub struct Grids {
    spares: [wgpu::Buffer; 2],
    /// For even and odd substeps: what they read, and what they write.
    bind_groups: [[wgpu::BindGroup; 2]; 2],
    workgroups: [u32; 3],
}

impl Grids {
    pub fn new(gpu: &Gpu, buffers: &Buffers, grids: &[Grid]) -> Result<Self> {
        let spare =
            |like: &wgpu::Buffer| gpu.storage("particles' next states", like.size(), wgpu::BufferUsages::empty());
        let (own, spares) =
            ([&buffers.positions, &buffers.particles], [spare(&buffers.positions)?, spare(&buffers.particles)?]);
        let bind = |from: [&wgpu::Buffer; 2], to: [&wgpu::Buffer; 2]| {
            [
                buffers.bind(gpu, from),
                gpu.bind_buffers(&Self::layout(gpu), to.map(wgpu::Buffer::as_entire_buffer_binding)),
            ]
        };
        let tiles = |axis: usize| grids.iter().map(|grid| grid.counts[axis] / (SIDE - 2) + 1).fold(0, u32::max);
        let bind_groups = [bind(own, spares.each_ref()), bind(spares.each_ref(), own)];
        Ok(Self { spares, bind_groups, workgroups: [tiles(0), tiles(1), grids.len() as u32] })
    }

    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &[(Storage { read_only: false }, false); 2])
    }

    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::ComputePipeline,
        buffers: &Buffers,
        substeps: u32,
    ) {
        let (mut pass, [x, y, z]) = (encoder.begin_compute_pass(&Default::default()), self.workgroups);
        pass.set_pipeline(pipeline);
        for (substep, [from, to]) in (0..substeps).zip(self.bind_groups.iter().cycle()) {
            pass.set_bind_group(0, from, &[substep * CURSOR_STRIDE]);
            pass.set_bind_group(1, to, &[]);
            pass.dispatch_workgroups(x, y, z);
        }
        drop(pass);
        if substeps % 2 == 1 {
            for (spare, own) in self.spares.iter().zip([&buffers.positions, &buffers.particles]) {
                encoder.copy_buffer_to_buffer(spare, 0, own, 0, own.size());
            }
        }
    }

    /// Comes after `record`.
    pub fn inspect(&self, encoder: &mut wgpu::CommandEncoder, pipeline: &wgpu::ComputePipeline) {
        let (mut pass, [x, y, z]) = (encoder.begin_compute_pass(&Default::default()), self.workgroups);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.bind_groups[0][0], &[0]);
        pass.set_bind_group(1, &self.bind_groups[0][1], &[]);
        pass.dispatch_workgroups(x, y, z);
    }

    pub fn memory(&self) -> usize {
        self.spares.iter().map(|buffer| buffer.size() as usize).sum()
    }
}
