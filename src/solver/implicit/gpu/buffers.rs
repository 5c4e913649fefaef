//! The implicit solver's memory on the device, and the way state goes in and out of it.

use std::num::NonZeroU64;

use glam::Vec4;
use wgpu::BufferUsages as Usage;

use super::shader::buckets;
use super::tables::Placement;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::arrays::{Arrays, MOST_SUBSTEPS, TRANSFER};
use crate::solver::explicit::gpu::buffers::{CURSOR_SIZE, cursors};
use crate::solver::explicit::packed::layout::{NONE, Params};
use crate::solver::implicit::packed::Model;
use crate::solver::implicit::packed::layout::*;
use crate::state;
use crate::state::State;

/// The words of `Counters` before its buckets, and where its peaks lie, in bytes.
const COUNTER_WORDS: u64 = 6;
const PEAKS: u64 = 8;

pub struct Buffers {
    pub params: wgpu::Buffer,
    pub positions: wgpu::Buffer,
    pub tables: wgpu::Buffer,
    pub constants: wgpu::Buffer,
    pub counters: wgpu::Buffer,
    cursors: wgpu::Buffer,
    pub states: wgpu::Buffer,
    iterates: wgpu::Buffer,
    matrices: wgpu::Buffer,
    scratch: wgpu::Buffer,
    transfer: wgpu::Buffer,
    /// Where the touches, the pushes and the pairs lie in `scratch`.
    offsets: [u64; 3],
    /// The WGSL for `Tables` and `Scratch`.
    pub structs: String,
}

impl Buffers {
    pub fn new(gpu: &Gpu, model: &mut Model, placement: &Placement) -> Result<Self> {
        let (nodes, tables, mut scratch) = (model.node_count(), placement.tables(model), Arrays::default());
        let offsets = [
            scratch.reserve::<Contact>("contacts", "Contact", nodes * model.slots),
            scratch.reserve::<PairForce>("pair_forces", "PairForce", nodes * model.self_collision.pairs.min(1)),
            scratch.reserve::<Pair>("pairs", "Pair", nodes * model.self_collision.pairs),
        ];
        scratch.reserve::<WarmStart>("warm_starts", "WarmStart", nodes * model.self_collision.pairs);
        scratch.reserve::<BendTerm>("bend_terms", "BendTerm", model.bends.len());
        scratch.reserve::<Progress>("progress", "Progress", model.components.len());
        let iterates = if placement.iterate_slots.is_some() { 1 } else { nodes };
        let per_node = |label: &str, size: usize| gpu.storage(label, (nodes * size) as u64, Usage::empty());
        let buffers = Self {
            scratch: gpu.storage("contacts", scratch.size(), Usage::empty())?,
            states: per_node("particles' states", size_of::<NodeState>())?,
            iterates: gpu.storage("particles' steps", (iterates * size_of::<Iterate>()) as u64, Usage::empty())?,
            constants: per_node("particles' constants", size_of::<NodeConstants>())?,
            positions: gpu.storage(
                "particles' positions",
                16 * model.particle_nodes().count() as u64,
                Usage::VERTEX,
            )?,
            tables: gpu.storage("scene's tables", tables.size(), Usage::empty())?,
            matrices: gpu.storage("matrices", placement.scratch_bytes, Usage::empty())?,
            counters: gpu.storage("grid's buckets", 4 * (COUNTER_WORDS + buckets(model) as u64), Usage::empty())?,
            params: gpu.filled("parameters", bytemuck::bytes_of(&Params::default()), Usage::UNIFORM)?,
            cursors: cursors(gpu, placement.waves.len().max(MOST_SUBSTEPS as usize))?,
            transfer: gpu.buffer(
                "copies for the host",
                TRANSFER.min(scratch.size() + (nodes * size_of::<NodeState>()) as u64),
                Usage::MAP_READ | Usage::COPY_DST,
            )?,
            offsets,
            structs: tables.declared("Tables") + &scratch.declared("Scratch"),
        };
        buffers.write_constants(gpu, model, &tables);
        Ok(buffers)
    }

    /// The nodes' constants leave the host, which needs them no more.
    pub fn write_constants(&self, gpu: &Gpu, model: &mut Model, tables: &Arrays) {
        gpu.write(&self.tables, 0, &tables.bytes);
        gpu.write(&self.constants, 0, &std::mem::take(&mut model.constants));
    }

    /// The layout of `shaders/implicit/nodes.wgsl`.
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        use wgpu::BufferBindingType::{Storage, Uniform};
        let (read, write, cursor) =
            ((Storage { read_only: true }, false), (Storage { read_only: false }, false), (Uniform, true));
        let kinds = [(Uniform, false), cursor, cursor, write, write, write, read, read, write, write, write];
        gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &kinds)
    }

    fn stored(&self) -> [&wgpu::Buffer; 8] {
        [
            &self.positions,
            &self.states,
            &self.iterates,
            &self.constants,
            &self.tables,
            &self.matrices,
            &self.scratch,
            &self.counters,
        ]
    }

    pub fn bind(&self, gpu: &Gpu) -> wgpu::BindGroup {
        let cursor = || wgpu::BufferBinding { buffer: &self.cursors, offset: 0, size: NonZeroU64::new(CURSOR_SIZE) };
        let uniforms = [self.params.as_entire_buffer_binding(), cursor(), cursor()];
        gpu.bind_buffers(
            &Self::layout(gpu),
            uniforms.into_iter().chain(self.stored().map(wgpu::Buffer::as_entire_buffer_binding)),
        )
    }

    pub fn load(&self, gpu: &Gpu, model: &Model, state: &State) -> Result<()> {
        gpu.submit(|encoder| {
            [&self.scratch, &self.counters].into_iter().for_each(|it| encoder.clear_buffer(it, 0, None))
        });
        let ((states, contacts), capacity) = (model.pack_state(state), model.self_collision.pairs);
        let drawn = |node_state: &NodeState| {
            node_state.position.extend(if node_state.piece == NONE { -1.0 } else { node_state.piece as f32 })
        };
        let positions: Vec<Vec4> = model.particle_nodes().map(|node| drawn(&states[node])).collect();
        gpu.write(&self.counters, 0, &[u32::MAX; 2]);
        gpu.write(&self.counters, PEAKS, &[state.peaks]);
        gpu.write(&self.positions, 0, &positions);
        gpu.write(&self.states, 0, &states);
        gpu.write(&self.scratch, self.offsets[0], &contacts);
        if !state.memory.pairs.is_empty() {
            let (mut pair_forces, mut pairs) =
                (vec![PairForce::default(); states.len()], vec![Pair::default(); states.len() * capacity]);
            for warm_start in &state.memory.pairs {
                for (node, other) in
                    [(warm_start.node, warm_start.key), (warm_start.key as usize, warm_start.node as u32)]
                {
                    // The next search reports a segment that has too many.
                    let count = (pair_forces[node].pair_count as usize).min(capacity - 1);
                    pairs[node * capacity + count] =
                        Pair { other, force: warm_start.force.as_vec3(), ..Pair::default() };
                    pair_forces[node].pair_count = count as u32 + 1;
                }
            }
            gpu.write(&self.scratch, self.offsets[1], &pair_forces);
            gpu.write(&self.scratch, self.offsets[2], &pairs);
        }
        gpu.finish()
    }

    pub async fn read(&self, gpu: &Gpu, model: &Model, state: &mut State) -> Result<()> {
        let (nodes, capacity) = (model.node_count(), model.self_collision.pairs);
        let contacts = gpu.download(&self.transfer, &self.scratch, self.offsets[0], nodes * model.slots).await?;
        model.unpack_state(&gpu.download(&self.transfer, &self.states, 0, nodes).await?, &contacts, state);
        state.peaks = gpu.download(&self.transfer, &self.counters, PEAKS, 1).await?[0];
        let pair_forces: Vec<PairForce> =
            gpu.download(&self.transfer, &self.scratch, self.offsets[1], nodes * capacity.min(1)).await?;
        let pairs: Vec<Pair> = gpu.download(&self.transfer, &self.scratch, self.offsets[2], nodes * capacity).await?;
        for (node, push) in pair_forces.iter().enumerate() {
            let later =
                pairs[node * capacity..][..push.pair_count as usize].iter().filter(|pair| pair.other as usize > node);
            let warm_starts = later.map(|pair| state::WarmStart { node, key: pair.other, force: pair.force.into() });
            state.memory.pairs.extend(warm_starts.filter(state::WarmStart::holds));
        }
        Ok(())
    }

    pub fn memory(&self) -> usize {
        self.stored().into_iter().chain([&self.cursors, &self.transfer]).map(|buffer| buffer.size() as usize).sum()
    }
}
