//! Plain grids on a device: one dispatch a substep, from one pair of buffers into another and back.

use glam::Vec4;

use super::shader::SIDE;
use crate::error::Result;
use crate::gpu::buffers::{Access, Bindings, Buffers};
use crate::gpu::commands::{Commands, Dispatch, Span};
use crate::gpu::composer::Shader;
use crate::solver::xpbd::packed::layout::{Grid, Particle};

pub struct Grids {
    /// The positions and the particles, and their spares.
    states: [[wgpu::Buffer; 2]; 2],
    /// For even and odd substeps: what they read, and what they write.
    bindings: [[Bindings; 2]; 2],
    workgroups: [u32; 3],
}

impl Grids {
    pub fn new(
        buffers: &mut Buffers,
        [positions, particles, steps]: &[wgpu::Buffer; 3],
        grids: &[Grid],
    ) -> Result<Self> {
        let (count, label) = (positions.size() as usize / size_of::<Vec4>(), "particles' next states");
        let states = [
            [positions.clone(), particles.clone()],
            [buffers.add::<Vec4>(label, count)?, buffers.add::<Particle>(label, count)?],
        ];
        let bind = |all: &[&wgpu::Buffer]| {
            buffers.gpu.bind(&Vec::from_iter(all.iter().map(|it| (Span::whole(it), Access::Write))))
        };
        let bindings = [0, 1].map(|from| {
            let ([a, b], [c, d]) = (&states[from], &states[1 - from]);
            [bind(&[a, b, steps]), bind(&[c, d])]
        });
        let tiles = |axis: usize| grids.iter().map(|grid| grid.counts[axis] / (SIDE - 2) + 1).fold(0, u32::max);
        Ok(Self { states, bindings, workgroups: [tiles(0), tiles(1), grids.len() as u32] })
    }

    /// For an even substep, for an odd one, and for the end of a frame.
    pub fn prepare(&self, buffers: &Buffers, shader: &Shader) -> Result<[Dispatch; 3]> {
        let prepare =
            |entry, parity: usize| buffers.prepare(shader, entry, &self.bindings[parity].each_ref(), self.workgroups);
        Ok([prepare("step_grids", 0)?, prepare("step_grids", 1)?, prepare("inspect_grid", 0)?])
    }

    /// Comes after an odd number of substeps.
    pub fn copy_back(&self, commands: &mut Commands) {
        self.states[1].iter().zip(&self.states[0]).for_each(|(spare, own)| commands.copy(Span::whole(spare), own, 0));
    }
}
