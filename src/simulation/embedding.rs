//! The solver's own positions, for an application that draws them itself.

use glam::DVec3;

use super::Simulation;
use crate::solver::interface::Positions;

/// Every particle's position, where the `gpu` backend keeps it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PositionBuffer<'a> {
    /// A `vec4f` for each particle, in the scene's numbering: x, y and z in m from `origin`, and a word of the
    /// solver's. It can be a vertex buffer, a storage buffer that is only read, or the source of a copy.
    pub buffer: &'a wgpu::Buffer,
    /// How many of its rows are particles. Others may follow them.
    pub count: u32,
    /// In m. It stays the same through a run.
    pub origin: DVec3,
}

impl Simulation {
    /// `None` unless the backend is `gpu`. Work that is submitted to the same queue after a step sees that step, with
    /// no wait and no copy. Setting the backend up again makes a new buffer, so ask anew after each step.
    pub fn position_buffer(&self) -> Option<PositionBuffer<'_>> {
        let Positions { buffer, origin, .. } = self.engine.device()?.positions();
        Some(PositionBuffer { buffer, count: self.scene.particle_count() as u32, origin })
    }
}
