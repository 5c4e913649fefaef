//! The implicit solver's memory on the device, and the way state goes in and out of it.

use std::num::NonZeroU64;

use glam::Vec4;
use wgpu::BufferUsages as Usage;

use super::shader::buckets;
use super::tables::Seating;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::arrays::{Arrays, MOST_SUBSTEPS, TRANSFER};
use crate::gpu::buffers::{CURSOR_SIZE, cursors};
use crate::model::implicit::Model;
use crate::model::implicit::layout::*;
use crate::model::layout::{NONE, Params};
use crate::state::{self, State};

/// The words of `Tally` before its buckets, and where its peaks lie, in bytes.
const TALLY_WORDS: u64 = 6;
const PEAKS: u64 = 8;

pub struct Buffers {
    pub params: wgpu::Buffer,
    pub positions: wgpu::Buffer,
    pub tables: wgpu::Buffer,
    pub fixtures: wgpu::Buffer,
    pub tally: wgpu::Buffer,
    cursors: wgpu::Buffer,
    pub beads: wgpu::Buffer,
    attempts: wgpu::Buffer,
    room: wgpu::Buffer,
    contacts: wgpu::Buffer,
    transfer: wgpu::Buffer,
    /// Where the touches, the pushes and the pairs lie in `contacts`.
    offsets: [u64; 3],
    /// The WGSL for `Tables` and `Contacts`.
    pub structs: String,
}

impl Buffers {
    pub fn new(gpu: &Gpu, model: &mut Model, seating: &Seating) -> Result<Self> {
        let (nodes, tables, mut contacts) = (model.node_count(), seating.tables(model), Arrays::default());
        let offsets = [
            contacts.reserve::<Touch>("touches", "Touch", nodes * model.slots),
            contacts.reserve::<Push>("pushes", "Push", nodes * model.crowd.pairs.min(1)),
            contacts.reserve::<Pair>("pairs", "Pair", nodes * model.crowd.pairs),
        ];
        contacts.reserve::<Grip>("grips", "Grip", nodes * model.crowd.pairs);
        contacts.reserve::<Flex>("flexes", "Flex", model.bends.len());
        contacts.reserve::<Progress>("progress", "Progress", model.systems.len());
        let attempts = if seating.seats.is_some() { 1 } else { nodes };
        let per_node = |label: &str, size: usize| gpu.storage(label, (nodes * size) as u64, Usage::empty());
        let buffers = Self {
            contacts: gpu.storage("contacts", contacts.size(), Usage::empty())?,
            beads: per_node("particles' states", size_of::<Bead>())?,
            attempts: gpu.storage("particles' steps", (attempts * size_of::<Attempt>()) as u64, Usage::empty())?,
            fixtures: per_node("particles' constants", size_of::<Fixture>())?,
            positions: gpu.storage(
                "particles' positions",
                16 * model.particle_nodes().count() as u64,
                Usage::VERTEX,
            )?,
            tables: gpu.storage("scene's tables", tables.size(), Usage::empty())?,
            room: gpu.storage("matrices", seating.room_bytes, Usage::empty())?,
            tally: gpu.storage("grid's buckets", 4 * (TALLY_WORDS + buckets(model) as u64), Usage::empty())?,
            params: gpu.filled("parameters", bytemuck::bytes_of(&Params::default()), Usage::UNIFORM)?,
            cursors: cursors(gpu, seating.waves.len().max(MOST_SUBSTEPS as usize))?,
            transfer: gpu.buffer(
                "copies for the host",
                TRANSFER.min(contacts.size() + (nodes * size_of::<Bead>()) as u64),
                Usage::MAP_READ | Usage::COPY_DST,
            )?,
            offsets,
            structs: tables.declared("Tables") + &contacts.declared("Contacts"),
        };
        buffers.write_constants(gpu, model, &tables);
        Ok(buffers)
    }

    /// The nodes' constants leave the host, which needs them no more.
    pub fn write_constants(&self, gpu: &Gpu, model: &mut Model, tables: &Arrays) {
        gpu.write(&self.tables, 0, &tables.bytes);
        gpu.write(&self.fixtures, 0, &std::mem::take(&mut model.fixtures));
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
            &self.beads,
            &self.attempts,
            &self.fixtures,
            &self.tables,
            &self.room,
            &self.contacts,
            &self.tally,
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
            [&self.contacts, &self.tally].into_iter().for_each(|it| encoder.clear_buffer(it, 0, None))
        });
        let ((beads, touches), room) = (model.pack_state(state), model.crowd.pairs);
        let drawn = |bead: &Bead| bead.position.extend(if bead.piece == NONE { -1.0 } else { bead.piece as f32 });
        let positions: Vec<Vec4> = model.particle_nodes().map(|node| drawn(&beads[node])).collect();
        gpu.write(&self.tally, 0, &[u32::MAX; 2]);
        gpu.write(&self.tally, PEAKS, &[state.peaks]);
        gpu.write(&self.positions, 0, &positions);
        gpu.write(&self.beads, 0, &beads);
        gpu.write(&self.contacts, self.offsets[0], &touches);
        if !state.memory.pairs.is_empty() {
            let (mut pushes, mut pairs) =
                (vec![Push::default(); beads.len()], vec![Pair::default(); beads.len() * room]);
            for grip in &state.memory.pairs {
                for (node, other) in [(grip.node, grip.key), (grip.key as usize, grip.node as u32)] {
                    // The next search reports a segment that has too many.
                    let count = (pushes[node].pair_count as usize).min(room - 1);
                    pairs[node * room + count] = Pair { other, force: grip.force.as_vec3(), ..Pair::default() };
                    pushes[node].pair_count = count as u32 + 1;
                }
            }
            gpu.write(&self.contacts, self.offsets[1], &pushes);
            gpu.write(&self.contacts, self.offsets[2], &pairs);
        }
        gpu.finish()
    }

    pub async fn read(&self, gpu: &Gpu, model: &Model, state: &mut State) -> Result<()> {
        let (nodes, room) = (model.node_count(), model.crowd.pairs);
        let touches = gpu.download(&self.transfer, &self.contacts, self.offsets[0], nodes * model.slots).await?;
        model.unpack_state(&gpu.download(&self.transfer, &self.beads, 0, nodes).await?, &touches, state);
        state.peaks = gpu.download(&self.transfer, &self.tally, PEAKS, 1).await?[0];
        let pushes: Vec<Push> =
            gpu.download(&self.transfer, &self.contacts, self.offsets[1], nodes * room.min(1)).await?;
        let pairs: Vec<Pair> = gpu.download(&self.transfer, &self.contacts, self.offsets[2], nodes * room).await?;
        for (node, push) in pushes.iter().enumerate() {
            let later =
                pairs[node * room..][..push.pair_count as usize].iter().filter(|pair| pair.other as usize > node);
            let grips = later.map(|pair| state::Grip { node, key: pair.other, force: pair.force.into() });
            state.memory.pairs.extend(grips.filter(state::Grip::holds));
        }
        Ok(())
    }

    pub fn memory(&self) -> usize {
        self.stored().into_iter().chain([&self.cursors, &self.transfer]).map(|buffer| buffer.size() as usize).sum()
    }
}
