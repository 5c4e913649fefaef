//! Brings the positions of several groups into one buffer on the device, for whatever draws them.

use glam::{DVec3, Vec4};
use wgpu::BufferUsages as Usage;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::buffers::Access::{Read, Write};
use crate::gpu::commands::{Commands, Dispatch, Span, in_rows};
use crate::gpu::composer::Shader;
use crate::model::precision::{self, NONE};
use crate::solver::device::TILE;
use crate::solver::interface::{Exposed, Positions};
use crate::solver::plan::{Group, Plan};

pub struct Gather {
    buffer: wgpu::Buffer,
    origin: DVec3,
    /// One for each group.
    dispatches: Vec<Dispatch>,
}

impl Gather {
    pub fn new(gpu: &Gpu, plan: &Plan, solvers: &[Exposed]) -> Result<Self> {
        let (label, size) = ("particles' positions", (plan.scene.particle_count() * size_of::<Vec4>()) as u64);
        gpu.check_binding(label, size)?;
        let buffer = gpu.buffer(label, size, Usage::STORAGE | Usage::COPY_SRC | Usage::VERTEX)?;
        let (origin, kernels) = (precision::origin(&plan.scene), gpu.kernels(&Shader::new("common::gather_kernel"))?);
        let dispatch = |(group, Exposed { positions: own, .. }): (&Group, &Exposed)| {
            let (shift, numbers) = ((own.origin - origin).as_vec3().to_array(), &group.numbering.particles);
            let mut placing = [&shift.map(f32::to_bits)[..], &[own.has_pieces.into()]].concat();
            placing.extend(numbers.all().map(|number| number as u32));
            placing.resize(placing.len().next_multiple_of(4), NONE);
            let placing = gpu.filled("particles' numbers", bytemuck::cast_slice(&placing), Usage::STORAGE)?;
            let from = Span::rows::<Vec4>(own.buffer, 0..numbers.count());
            let bindings = gpu.bind(&[(Span::whole(&placing), Read), (from, Read), (Span::whole(&buffer), Write)]);
            Ok(Dispatch {
                pipeline: kernels.pipeline(gpu, "gather", &[&bindings]),
                common: None,
                own: [Some(bindings.group), None],
                cursors: [0; 2],
                workgroups: in_rows(numbers.count(), TILE),
                share: 0.0,
            })
        };
        let dispatches = plan.groups.iter().zip(solvers).map(dispatch).collect::<Result<_>>()?;
        Ok(Self { buffer, origin, dispatches })
    }

    pub fn run(&self, group: usize, commands: &mut Commands) {
        commands.dispatch(self.dispatches[group].clone());
    }

    pub fn positions(&self) -> Positions<'_> {
        Positions { buffer: &self.buffer, origin: self.origin, has_pieces: true }
    }

    /// In bytes: a position and a number for each particle.
    pub fn memory(&self) -> usize {
        self.buffer.size() as usize / 4 * 5
    }
}
