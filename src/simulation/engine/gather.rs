//! Brings the positions of several groups into one buffer on the device, for whatever draws them. There each vertex that
//! was welded to another is put at that one.

use glam::{DVec3, Vec4};
use wgpu::BufferUsages as Usage;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::buffers::Access::{Read, Write};
use crate::gpu::buffers::Bindings;
use crate::gpu::commands::{Commands, Dispatch, Span, in_rows};
use crate::gpu::composer::Shader;
use crate::model::precision::{self, NONE};
use crate::solver::device::TILE;
use crate::solver::interface::{Exposed, Positions};
use crate::solver::plan::Plan;

/// A binding starts at a multiple of so many rows.
const ALIGNMENT: usize = 16;

pub struct Gather {
    buffer: wgpu::Buffer,
    origin: DVec3,
    /// For each group.
    dispatches: Vec<Vec<Dispatch>>,
}

impl Gather {
    pub fn new(gpu: &Gpu, plan: &Plan, solvers: &[Exposed]) -> Result<Self> {
        let size = (plan.scene.point_count() * size_of::<Vec4>()) as u64;
        let buffer = gpu.buffer("particles' positions", size, Usage::STORAGE | Usage::COPY_SRC | Usage::VERTEX)?;
        let mut gather = Self { buffer, origin: precision::origin(&plan.scene), dispatches: Vec::new() };
        // So many rows fit in a binding and in a dispatch, with those that align their start.
        let widest = gpu.device().limits().max_compute_workgroups_per_dimension as usize * TILE as usize;
        let page = widest.min(gpu.largest_binding() as usize / size_of::<Vec4>()) - ALIGNMENT;
        for (group, exposed) in plan.groups.iter().zip(solvers) {
            let (numbers, mut first, mut own) = (Vec::from_iter(group.numbering.particles.all()), 0, Vec::new());
            for numbers in numbers.chunk_by(|a, b| a / page == b / page) {
                own.push(gather.dispatch(gpu, exposed.positions, first, numbers)?);
                first += numbers.len();
            }
            let twins = Vec::from_iter(group.scene.twins().map(|both| both.map(|it| numbers[it])));
            own.extend((!twins.is_empty()).then(|| gather.of_twins(gpu, &twins)).transpose()?);
            gather.dispatches.push(own);
        }
        Ok(gather)
    }

    /// Copies a solver's rows from `first` on to those with some rising numbers.
    fn dispatch(&self, gpu: &Gpu, own: Positions, first: usize, numbers: &[usize]) -> Result<Dispatch> {
        let aligned = |row: usize| row - row % ALIGNMENT;
        let (from, to) = (aligned(first)..first + numbers.len(), aligned(numbers[0])..numbers[numbers.len() - 1] + 1);
        let shift = (own.origin - self.origin).as_vec3().to_array().map(f32::to_bits);
        let mut placing = [&shift[..], &[own.has_pieces.into()], &vec![NONE; first - from.start]].concat();
        placing.extend(numbers.iter().map(|number| (number - to.start) as u32));
        placing.resize(placing.len().next_multiple_of(4), NONE);
        let placing = gpu.filled("particles' numbers", bytemuck::cast_slice(&placing), Usage::STORAGE)?;
        let workgroups = in_rows(from.len(), TILE);
        let [from, to] = [Span::rows::<Vec4>(own.buffer, from), Span::rows::<Vec4>(&self.buffer, to)];
        prepared(gpu, "gather", gpu.bind(&[(Span::whole(&placing), Read), (to, Write), (from, Read)]), workgroups)
    }

    /// They are in order, and each comes after its original.
    fn of_twins(&self, gpu: &Gpu, twins: &[[usize; 2]]) -> Result<Dispatch> {
        let first = twins.iter().map(|twin| twin[1] - twin[1] % ALIGNMENT).fold(usize::MAX, usize::min);
        let rows = Span::rows::<Vec4>(&self.buffer, first..twins[twins.len() - 1][0] + 1);
        gpu.check_binding("welded vertices", rows.size)?;
        let mut placing =
            Vec::from_iter([0; 4].into_iter().chain(twins.as_flattened().iter().map(|it| (it - first) as u32)));
        placing.resize(placing.len().next_multiple_of(4), NONE);
        let placing = gpu.filled("welded vertices", bytemuck::cast_slice(&placing), Usage::STORAGE)?;
        prepared(
            gpu,
            "place_twins",
            gpu.bind(&[(Span::whole(&placing), Read), (rows, Write)]),
            in_rows(twins.len(), TILE),
        )
    }

    pub fn run(&self, group: usize, commands: &mut Commands) {
        self.dispatches[group].iter().for_each(|dispatch| commands.dispatch(dispatch.clone()));
    }

    pub fn positions(&self) -> Positions<'_> {
        Positions { buffer: &self.buffer, origin: self.origin, has_pieces: true }
    }

    /// In bytes: a position and a number for each particle.
    pub fn memory(&self) -> usize {
        self.buffer.size() as usize / 4 * 5
    }
}

fn prepared(gpu: &Gpu, entry: &'static str, bindings: Bindings, workgroups: [u32; 3]) -> Result<Dispatch> {
    let pipeline = gpu.kernels(&Shader::new("common::gather_kernel"))?.pipeline(gpu, entry, &[&bindings]);
    Ok(Dispatch { pipeline, common: None, own: [Some(bindings.group), None], cursors: [0; 2], workgroups, share: 0.0 })
}
