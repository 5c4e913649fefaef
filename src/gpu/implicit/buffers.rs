//! The implicit solver's memory on the device, and the way state goes in and out of it.

use std::num::NonZeroU64;

use bytemuck::Pod;
use glam::Vec4;
use wgpu::BufferUsages as Usage;

use super::shader::buckets;
use super::tables::{Arrays, Seating};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::gpu::buffers::{CURSOR_SIZE, cursors};
use crate::model::implicit::Model;
use crate::model::implicit::layout::*;
use crate::model::layout::{NONE, Params};
use crate::state::{self, State};

/// The most bytes that are read from the device at a time.
const TRANSFER: u64 = 1 << 23;

pub struct Buffers {
    pub params: wgpu::Buffer,
    pub positions: wgpu::Buffer,
    pub tables: wgpu::Buffer,
    pub fixtures: wgpu::Buffer,
    pub tally: wgpu::Buffer,
    cursors: wgpu::Buffer,
    beads: wgpu::Buffer,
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
    pub fn new(gpu: &Gpu, model: &Model, seating: &Seating) -> Result<Self> {
        let (nodes, tables, mut contacts) = (model.fixtures.len(), seating.tables(model), Arrays::default());
        let offsets = [
            contacts.reserve::<Touch>("touches", "Touch", nodes * model.slots),
            contacts.reserve::<Push>("pushes", "Push", nodes * model.crowd.pairs.min(1)),
            contacts.reserve::<Pair>("pairs", "Pair", nodes * model.crowd.pairs),
        ];
        contacts.reserve::<Grip>("grips", "Grip", nodes * model.crowd.pairs);
        contacts.reserve::<Flex>("flexes", "Flex", model.bends.len());
        contacts.reserve::<Progress>("progress", "Progress", model.systems.len());
        // WGSL counts a struct's bytes in 32 bits, and some compilers in 31.
        let most = gpu.device.limits().max_storage_buffer_binding_size.min(i32::MAX as u64);
        let storage = |label: &str, size: u64, more: Usage| {
            if size > most {
                let (needed, most) = (size.div_ceil(1_000_000), most / 1_000_000);
                return Err(Error::TooLarge(format!("the {label} need {needed} MB, and a binding holds {most} MB")));
            }
            gpu.buffer(label, size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | more)
        };
        let per_node = |label: &str, size: usize| storage(label, (nodes * size) as u64, Usage::empty());
        let buffers = Self {
            contacts: storage("contacts", contacts.size, Usage::empty())?,
            beads: per_node("particles' states", size_of::<Bead>())?,
            attempts: per_node("particles' steps", size_of::<Attempt>())?,
            fixtures: per_node("particles' constants", size_of::<Fixture>())?,
            positions: storage("particles' positions", 16 * model.particle_nodes().count() as u64, Usage::VERTEX)?,
            tables: storage("scene's tables", tables.size, Usage::empty())?,
            room: storage("matrices", seating.room_bytes, Usage::empty())?,
            tally: storage("grid's buckets", 4 * (3 + buckets(model) as u64), Usage::empty())?,
            params: gpu.filled("parameters", bytemuck::bytes_of(&Params::default()), Usage::UNIFORM)?,
            cursors: cursors(gpu, seating.waves.len().max(super::tables::MOST_SUBSTEPS as usize))?,
            transfer: gpu.buffer(
                "copies for the host",
                TRANSFER.min(contacts.size + (nodes * size_of::<Bead>()) as u64),
                Usage::MAP_READ | Usage::COPY_DST,
            )?,
            offsets,
            structs: format!("struct Tables {{\n{}}}\nstruct Contacts {{\n{}}}\n", tables.fields, contacts.fields),
        };
        buffers.write_constants(gpu, model, &tables);
        Ok(buffers)
    }

    pub fn write_constants(&self, gpu: &Gpu, model: &Model, tables: &Arrays) {
        gpu.queue.write_buffer(&self.tables, 0, &tables.bytes);
        gpu.queue.write_buffer(&self.fixtures, 0, bytemuck::cast_slice(&model.fixtures));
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
        write(gpu, &self.tally, 0, &[u32::MAX; 2]);
        write(gpu, &self.positions, 0, &positions);
        write(gpu, &self.beads, 0, &beads);
        write(gpu, &self.contacts, self.offsets[0], &touches);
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
            write(gpu, &self.contacts, self.offsets[1], &pushes);
            write(gpu, &self.contacts, self.offsets[2], &pairs);
        }
        gpu.finish()
    }

    pub async fn read(&self, gpu: &Gpu, model: &Model, state: &mut State) -> Result<()> {
        let (nodes, room) = (model.fixtures.len(), model.crowd.pairs);
        let touches = self.fetch(gpu, &self.contacts, self.offsets[0], nodes * model.slots).await?;
        model.unpack_state(&self.fetch(gpu, &self.beads, 0, nodes).await?, &touches, state);
        let pushes: Vec<Push> = self.fetch(gpu, &self.contacts, self.offsets[1], nodes * room.min(1)).await?;
        let pairs: Vec<Pair> = self.fetch(gpu, &self.contacts, self.offsets[2], nodes * room).await?;
        for (node, push) in pushes.iter().enumerate() {
            let later =
                pairs[node * room..][..push.pair_count as usize].iter().filter(|pair| pair.other as usize > node);
            let grips = later.map(|pair| state::Grip { node, key: pair.other, force: pair.force.into() });
            state.memory.pairs.extend(grips.filter(state::Grip::holds));
        }
        Ok(())
    }

    async fn fetch<T: Pod>(&self, gpu: &Gpu, buffer: &wgpu::Buffer, mut offset: u64, count: usize) -> Result<Vec<T>> {
        let mut rows = vec![T::zeroed(); count];
        for bytes in bytemuck::cast_slice_mut::<T, u8>(&mut rows).chunks_mut(self.transfer.size() as usize) {
            gpu.submit(|encoder| encoder.copy_buffer_to_buffer(buffer, offset, &self.transfer, 0, bytes.len() as u64));
            gpu.fetch(&self.transfer, |copied| bytes.copy_from_slice(&copied[..bytes.len()])).await?;
            offset += bytes.len() as u64;
        }
        Ok(rows)
    }

    pub fn memory(&self) -> usize {
        self.stored().into_iter().chain([&self.cursors, &self.transfer]).map(|buffer| buffer.size() as usize).sum()
    }
}

pub fn write<T: Pod>(gpu: &Gpu, buffer: &wgpu::Buffer, offset: u64, rows: &[T]) {
    if !rows.is_empty() {
        gpu.queue.write_buffer(buffer, offset, bytemuck::cast_slice(rows));
    }
}
