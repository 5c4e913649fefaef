//! The table of one solver's buffers: those of `shaders/common/bindings.wgsl`, which every solver has, and its own.

use std::num::NonZeroU64;

use bytemuck::Pod;
use wgpu::BufferBindingType::{Storage, Uniform};
use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::commands::{Commands, Span};
use super::tables::{Tables, VECTOR};
use crate::error::{Error, Result};

/// A dispatch names two numbers below this, by binding rows of one buffer that counts up.
pub const CURSORS: u32 = 1024;
/// The bytes between those rows: the largest alignment that a device may ask of a dynamic offset.
pub const CURSOR_STRIDE: u32 = 256;

pub struct Buffers {
    pub gpu: Gpu,
    pub params: wgpu::Buffer,
    pub counters: wgpu::Buffer,
    pub scratch: wgpu::Buffer,
    pub bindings: Bindings,
    pool: wgpu::Buffer,
    tables: Tables,
    /// The bytes of the solver's own buffers.
    own_bytes: u64,
}

/// Buffers that are bound together.
#[derive(Clone)]
pub struct Bindings {
    pub layout: wgpu::BindGroupLayout,
    pub group: wgpu::BindGroup,
}

pub enum Access {
    Read,
    Write,
}

impl Buffers {
    /// `params` and `counters` are sizes in bytes.
    pub fn new(gpu: &Gpu, mut tables: Tables, params: usize, counters: usize) -> Result<Self> {
        let params = gpu.buffer("parameters", params as u64, Usage::UNIFORM | Usage::COPY_DST)?;
        let counters = gpu.storage("counters", counters as u64)?;
        let scratch = gpu.storage("contacts and other scratch", tables.scratch_size.max(VECTOR as u64))?;
        let pool = create_pool(gpu, &tables)?;
        let bindings = bind(gpu, &params, [&pool, &scratch, &counters])?;
        gpu.write(&pool, 0, &tables.directory());
        gpu.write(&pool, Tables::START, &std::mem::take(&mut tables.bytes));
        Ok(Self { gpu: gpu.clone(), params, counters, scratch, bindings, pool, tables, own_bytes: 0 })
    }

    /// Creates one of the solver's own buffers.
    pub fn add<T>(&mut self, label: &str, rows: usize) -> Result<wgpu::Buffer> {
        let size = (rows.max(1) * size_of::<T>()) as u64;
        self.gpu.check_binding(label, size)?;
        self.add_paged::<T>(label, rows)
    }

    /// The same for one that is bound a part at a time.
    pub fn add_paged<T>(&mut self, label: &str, rows: usize) -> Result<wgpu::Buffer> {
        let size = (rows.max(1) * size_of::<T>()) as u64;
        self.own_bytes += size;
        self.gpu.buffer(label, size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | Usage::VERTEX)
    }

    /// Replaces the rows of a table. Only a changing one may go from none to some.
    pub fn write<T: Pod>(&mut self, name: &str, rows: &[T], commands: &mut Commands) -> Result<()> {
        if self.tables.resize(name, rows.len()) {
            if self.tables.size > self.pool.size() {
                let larger = create_pool(&self.gpu, &self.tables)?;
                commands.copy(Span::whole(&self.pool), &larger, 0);
                self.pool = larger;
                self.rebind()?;
            }
            commands.write(&self.pool, 0, &self.tables.directory());
        }
        commands.write(&self.pool, self.tables.place(name)[0], rows);
        Ok(())
    }

    /// Replaces `scratch` with an empty one, in which the arrays from the named one on are longer by a fraction.
    pub fn rescale_scratch(&mut self, first: &str, fraction: [u64; 2], commands: &mut Commands) -> Result<()> {
        self.tables.rescale_scratch(first, fraction);
        self.scratch = self.gpu.storage("contacts and other scratch", self.tables.scratch_size)?;
        commands.write(&self.pool, 0, &self.tables.directory());
        self.rebind()
    }

    pub fn share_counters(&mut self, other: &Self) -> Result<()> {
        self.counters = other.counters.clone();
        self.rebind()
    }

    /// One of the arrays in `scratch`.
    pub fn span(&self, name: &str) -> Span {
        let [offset, size] = self.tables.place(name);
        Span { buffer: self.scratch.clone(), offset, size }
    }

    /// Fills one at once.
    pub fn write_scratch<T: Pod>(&self, name: &str, rows: &[T]) {
        self.gpu.write(&self.scratch, self.tables.place(name)[0], rows);
    }

    /// In bytes.
    pub fn memory(&self) -> usize {
        (self.own_bytes + self.pool.size() + self.scratch.size() + self.counters.size()) as usize
    }

    fn rebind(&mut self) -> Result<()> {
        self.bindings = bind(&self.gpu, &self.params, [&self.pool, &self.scratch, &self.counters])?;
        Ok(())
    }
}

fn create_pool(gpu: &Gpu, tables: &Tables) -> Result<wgpu::Buffer> {
    let label = "scene's tables";
    gpu.check_binding(label, tables.size)?;
    gpu.buffer(label, tables.size, Usage::STORAGE | Usage::UNIFORM | Usage::COPY_SRC | Usage::COPY_DST)
}

fn bind(gpu: &Gpu, params: &wgpu::Buffer, stored: [&wgpu::Buffer; 3]) -> Result<Bindings> {
    let (read, write) = ((Storage { read_only: true }, false), (Storage { read_only: false }, false));
    let kinds = [(Uniform, false), (Uniform, true), (Uniform, true), (Uniform, false), read, write, write];
    let (layout, cursors) = (gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &kinds), gpu.cursors()?);
    let start_of = |buffer, size| wgpu::BufferBinding { buffer, offset: 0, size: NonZeroU64::new(size) };
    let cursor = || start_of(&cursors, VECTOR as u64);
    let uniforms = [params.as_entire_buffer_binding(), cursor(), cursor(), start_of(stored[0], Tables::START)];
    let group =
        gpu.bind_buffers(&layout, uniforms.into_iter().chain(stored.map(wgpu::Buffer::as_entire_buffer_binding)));
    Ok(Bindings { layout, group })
}

impl Gpu {
    /// In bytes. WGSL counts a struct's bytes in 32 bits, and some compilers in 31.
    pub(crate) fn largest_binding(&self) -> u64 {
        self.device().limits().max_storage_buffer_binding_size.min(i32::MAX as u64)
    }

    pub(crate) fn check_binding(&self, label: &str, size: u64) -> Result<()> {
        if size <= self.largest_binding() {
            return Ok(());
        }
        let (needed, most) = (size.div_ceil(1_000_000), self.largest_binding() / 1_000_000);
        Err(Error::TooLarge(format!("the {label} need {needed} MB, and a binding holds {most} MB")))
    }

    /// Creates a buffer that is bound whole, or says what would not fit.
    pub(crate) fn storage(&self, label: &str, size: u64) -> Result<wgpu::Buffer> {
        self.check_binding(label, size)?;
        self.buffer(label, size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
    }

    /// Binds parts of storage buffers at 0, 1, 2 and so on.
    pub(crate) fn bind(&self, spans: &[(Span, Access)]) -> Bindings {
        let kind = |(_, access): &(Span, Access)| (Storage { read_only: matches!(access, Access::Read) }, false);
        let layout = self.buffer_layout(wgpu::ShaderStages::COMPUTE, &Vec::from_iter(spans.iter().map(kind)));
        let bindings = spans.iter().map(|(Span { buffer, offset, size }, _)| wgpu::BufferBinding {
            buffer,
            offset: *offset,
            size: NonZeroU64::new(*size),
        });
        Bindings { group: self.bind_buffers(&layout, bindings), layout }
    }

    /// This comes before any command that has yet to be submitted.
    pub(crate) fn write<T: Pod>(&self, buffer: &wgpu::Buffer, offset: u64, rows: &[T]) {
        if !rows.is_empty() {
            self.guarded(|_| self.queue().write_buffer(buffer, offset, bytemuck::cast_slice(rows)));
        }
    }

    /// Writes a buffer from its start, a few megabytes at a time, so that no whole copy is made on the way.
    pub(crate) fn upload<T: Pod>(&self, buffer: &wgpu::Buffer, mut rows: impl Iterator<Item = T>) -> Result<()> {
        const CHUNK: usize = 1 << 17;
        for first in (0..).step_by(CHUNK) {
            let chunk = Vec::from_iter(rows.by_ref().take(CHUNK));
            self.write(buffer, (first * size_of::<T>()) as u64, &chunk);
            if chunk.len() < CHUNK {
                break;
            }
            self.poll()?;
        }
        Ok(())
    }

    fn cursors(&self) -> Result<wgpu::Buffer> {
        if let Some(cursors) = self.shared.cursors.get() {
            return Ok(cursors.clone());
        }
        let mut rows = vec![[0; CURSOR_STRIDE as usize / 4]; CURSORS as usize];
        (0..).zip(&mut rows).for_each(|(number, row): (u32, _)| row[0] = number);
        let cursors = self.filled("cursors", bytemuck::cast_slice(rows.as_flattened()), Usage::UNIFORM)?;
        Ok(self.shared.cursors.get_or_init(|| cursors).clone())
    }
}
