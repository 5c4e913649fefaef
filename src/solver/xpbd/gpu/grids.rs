//! Plain grids on a device: one dispatch a substep, and for large ones another for the forces. If they are alone, a
//! substep goes from one pair of buffers into another and back; and if each then fits one workgroup, a dispatch takes
//! many substeps in place.

use glam::Vec4;

use super::shader::SIDE;
use crate::error::Result;
use crate::gpu::buffers::{Access, Bindings, Buffers};
use crate::gpu::commands::{Commands, Dispatch, Span};
use crate::gpu::composer::Shader;
use crate::solver::xpbd::packed;
use crate::solver::xpbd::packed::layout::Particle;
use crate::solver::xpbd::stage::Stage;

/// From so many particles on, narrower halos and fewer registers save more than a dispatch for the forces costs.
const FEWEST_APART: usize = 100_000;

pub struct Grids {
    /// The positions and the particles, and their spares.
    states: [[wgpu::Buffer; 2]; 2],
    /// For even and odd substeps: what they read, and what they write.
    bindings: [[Bindings; 2]; 2],
    workgroups: [u32; 3],
    are_alone: bool,
    are_even: bool,
    are_small: bool,
    forces_are_apart: bool,
}

/// For an even substep and an odd one; after an odd number of them, if threads have gives; and for the end of a frame.
pub struct Dispatches {
    pub substeps: [Dispatch; 2],
    /// What comes before each of those unless forces are held, if they are apart.
    pub forces: Option<[Dispatch; 2]>,
    /// Whether one of those takes as many substeps as its second cursor says.
    pub takes_many: bool,
    pub move_gives: Option<Dispatch>,
    pub inspect: Dispatch,
}

fn are_small(all: &packed::Grids) -> bool {
    all.are_alone && all.grids.iter().all(|grid| grid.counts.iter().all(|&count| count <= SIDE))
}

/// Whether their forces have a dispatch of their own.
pub fn forces_are_apart(all: &packed::Grids) -> bool {
    all.particles() >= FEWEST_APART && !are_small(all)
}

/// So many invocations on each side of a tile only repeat their neighbours' work.
fn halo(forces_are_apart: bool) -> u32 {
    if forces_are_apart { 1 } else { 2 }
}

impl Grids {
    pub fn new(
        buffers: &mut Buffers,
        [positions, particles, steps]: &[wgpu::Buffer; 3],
        all: &packed::Grids,
    ) -> Result<Self> {
        let (are_alone, label) = (all.are_alone, "particles' next states");
        let (are_small, forces_are_apart) = (are_small(all), forces_are_apart(all));
        let swaps = are_alone && !are_small;
        let count = if swaps { positions.size() as usize / size_of::<Vec4>() } else { 1 };
        let states = [
            [positions.clone(), particles.clone()],
            [buffers.add::<Vec4>(label, count)?, buffers.add::<Particle>(label, count)?],
        ];
        let bind = |all: &[&wgpu::Buffer]| {
            buffers.gpu.bind(&Vec::from_iter(all.iter().map(|it| (Span::whole(it), Access::Write))))
        };
        let bindings = [0, usize::from(swaps)].map(|from| {
            let ([a, b], [c, d]) = (&states[from], &states[1 - from]);
            [bind(&[a, b, steps]), bind(&[c, d])]
        });
        let tiles = |axis: usize| {
            let each = all.grids.iter().map(|grid| grid.counts[axis] / (SIDE - 2 * halo(forces_are_apart)) + 1);
            each.filter(|_| !are_small).fold(1, u32::max)
        };
        let (workgroups, are_even) =
            ([tiles(0), tiles(1), all.grids.len() as u32], all.grids.iter().all(|it| it.is_even + it.soft > 0));
        Ok(Self { states, bindings, workgroups, are_alone, are_even, are_small, forces_are_apart })
    }

    /// For some stages, of which the colliders' may be left to another kernel.
    pub fn prepare(
        &self,
        buffers: &Buffers,
        shader: &Shader,
        stages: &[Stage],
        [collides, is_giving]: [bool; 2],
    ) -> Result<Dispatches> {
        let own = [
            ("AERODYNAMICS", Stage::Aerodynamics),
            ("BENDING", Stage::Bending),
            ("STRETCH", Stage::Stretch),
            ("TETHER", Stage::Tether),
        ];
        let shader = &(shader.clone().with_root("xpbd::grid_kernels"))
            .constants(own.map(|(name, stage)| (name, stages.contains(&stage))))
            .constants([("HALO", halo(self.forces_are_apart))])
            .constants([("FORCES_APART", self.forces_are_apart)])
            .constants([("COLLIDERS", collides), ("ALONE", self.are_alone), ("GIVING", is_giving || !self.are_even)]);
        let prepare =
            |entry, parity: usize| buffers.prepare(shader, entry, &self.bindings[parity].each_ref(), self.workgroups);
        let both = |entry| -> Result<_> { Ok([prepare(entry, 0)?, prepare(entry, 1)?]) };
        let entry = if self.are_small { "step_small_grids" } else { "step_grids" };
        Ok(Dispatches {
            substeps: both(entry)?,
            forces: self.forces_are_apart.then(|| both("find_grid_forces")).transpose()?,
            takes_many: self.are_small,
            move_gives: is_giving.then(|| prepare("move_gives", 0)).transpose()?,
            inspect: prepare("inspect_grid", 0)?,
        })
    }

    /// Comes after an odd number of substeps.
    pub fn copy_back(&self, commands: &mut Commands) {
        let both = self.states[1].iter().zip(&self.states[0]).filter(|_| self.are_alone && !self.are_small);
        both.for_each(|(spare, own)| commands.copy(Span::whole(spare), own, 0));
    }
}
