//! The solver's memory on the device, and the way state goes in and out of it.

use std::num::NonZeroU64;
use std::ops::Range;

use glam::Vec4;
use wgpu::BufferUsages as Usage;

use super::pages::{Mode, PagePlan, Plan};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::scene::Scene;
use crate::solver::explicit::packed::layout::{Drive, Motion, Page, Params, Rest, Status, Trial, Work};
use crate::solver::explicit::packed::{Model, Table};
use crate::state::{Sample, State};

/// Particles moved to or from the device at a time, so that the copy in between stays small: 8 MiB.
const CHUNK: usize = 1 << 17;
/// The most substeps in one submission, and so the entries in the table of cursors.
pub const MOST_SUBSTEPS: u32 = 256;
/// The bytes between cursors: the largest alignment that a device may ask of a dynamic offset.
pub const CURSOR_STRIDE: u32 = 256;
pub const CURSOR_SIZE: u64 = 16;

pub struct Buffers {
    pub params: wgpu::Buffer,
    pub positions: wgpu::Buffer,
    pub status: wgpu::Buffer,
    cursors: wgpu::Buffer,
    pub motions: wgpu::Buffer,
    rests: wgpu::Buffer,
    tables: wgpu::Buffer,
    scratch: wgpu::Buffer,
    works: Vec<wgpu::Buffer>,
    transfer: wgpu::Buffer,
    particles: usize,
}

fn bytes<T>(count: usize) -> u64 {
    (count * size_of::<T>()) as u64
}

impl Buffers {
    pub fn new(gpu: &Gpu, scene: &Scene, model: &Model, plan: &Plan, scratch_bytes: u64) -> Result<Self> {
        let particles = scene.particle_count();
        let state = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        let tables = [table_bytes(model), Table::new("", &plan.tiles_with_linkages(model)).bytes].concat();
        let most = gpu.device().limits().max_storage_buffer_binding_size / 1_000_000;
        let needed = scratch_bytes.max(tables.len() as u64).div_ceil(1_000_000);
        if needed > most.max(1) {
            return Err(Error::TooLarge(format!("the scene's links need {needed} MB, and a binding holds {most} MB")));
        }
        let transfer = bytes::<(Vec4, Motion)>(particles.min(CHUNK));
        let buffers = Self {
            motions: gpu.buffer("particles' motions", bytes::<Motion>(particles), state)?,
            positions: gpu.buffer("particles' positions", bytes::<Vec4>(particles), state | Usage::VERTEX)?,
            rests: gpu.buffer("particles' constants", bytes::<Rest>(particles), state)?,
            status: gpu.buffer("status words", bytes::<Status>(1), state)?,
            params: gpu.filled("parameters", bytemuck::bytes_of(&Params::default()), Usage::UNIFORM)?,
            cursors: cursors(gpu, MOST_SUBSTEPS as usize)?,
            tables: gpu.filled("scene's tables", &tables, Usage::STORAGE)?,
            scratch: gpu.buffer("linkages", scratch_bytes.max(16), Usage::STORAGE)?,
            transfer: gpu.buffer("copies for the host", transfer, Usage::MAP_READ | Usage::COPY_DST)?,
            works: Vec::new(),
            particles,
        };
        let mut rests = model.rest(scene);
        for chunk in buffers.chunks() {
            let rows = Vec::from_iter(rests.by_ref().take(chunk.len()));
            gpu.write(&buffers.rests, bytes::<Rest>(chunk.start), &rows);
            gpu.finish()?;
        }
        Ok(buffers)
    }

    /// The layout of `shaders/explicit/particle.wgsl`, then the linkages' scratch, then the two bindings that
    /// `staged.wgsl` adds.
    pub fn layout(gpu: &Gpu, mode: Mode) -> wgpu::BindGroupLayout {
        use wgpu::BufferBindingType::{Storage, Uniform};
        let (uniform, cursor) = ((Uniform, false), (Uniform, true));
        let (read, write) = ((Storage { read_only: true }, false), (Storage { read_only: false }, false));
        let mut kinds = vec![uniform, uniform, cursor, write, write, read, read, write, write];
        kinds.extend(if mode == Mode::Staged { vec![write, write] } else { vec![] });
        gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &kinds)
    }

    pub fn bind(&mut self, gpu: &Gpu, plan: &PagePlan, makes_trials: bool) -> Result<wgpu::BindGroup> {
        let page = Page { first_tile: plan.tiles.start as u32, first_particle: plan.particles.start as u32 };
        let page = gpu.filled("page", bytemuck::bytes_of(&page), Usage::UNIFORM)?;
        let mut work = Vec::new();
        if plan.mode == Mode::Staged {
            let (usage, count) = (Usage::STORAGE | Usage::COPY_DST, plan.particles.len());
            work.push(gpu.buffer("stages' results", bytes::<Work>(count), usage)?);
            work.push(gpu.buffer("method's trials", bytes::<Trial>(if makes_trials { count } else { 1 }), usage)?);
        }
        let bindings = [
            self.params.as_entire_buffer_binding(),
            page.as_entire_buffer_binding(),
            wgpu::BufferBinding { buffer: &self.cursors, offset: 0, size: NonZeroU64::new(CURSOR_SIZE) },
            window::<Vec4>(&self.positions, &plan.particles),
            window::<Motion>(&self.motions, &plan.particles),
            window::<Rest>(&self.rests, &plan.particles),
            self.tables.as_entire_buffer_binding(),
            self.status.as_entire_buffer_binding(),
            self.scratch.as_entire_buffer_binding(),
        ];
        let bindings = bindings.into_iter().chain(work.iter().map(wgpu::Buffer::as_entire_buffer_binding));
        let group = gpu.bind_buffers(&Self::layout(gpu, plan.mode), bindings);
        self.works.extend(work);
        Ok(group)
    }

    pub fn write_tables(&self, gpu: &Gpu, model: &Model) {
        gpu.write(&self.tables, 0, &table_bytes(model));
    }

    /// The drives are the first of the tables.
    pub fn write_drives(&self, gpu: &Gpu, drives: &[Drive]) {
        gpu.write(&self.tables, 0, drives);
    }

    pub fn load(&self, gpu: &Gpu, model: &Model, mut samples: impl Iterator<Item = Sample>) -> Result<()> {
        gpu.write(&self.status, 0, &[Status { frame: u32::MAX, particle: u32::MAX }]);
        gpu.submit(|encoder| self.works.iter().for_each(|work| encoder.clear_buffer(work, 0, None)));
        for chunk in self.chunks() {
            let packed = samples.by_ref().take(chunk.len()).map(|sample| model.pack(sample));
            let (positions, motions): (Vec<_>, Vec<_>) = packed.unzip();
            gpu.write(&self.positions, bytes::<Vec4>(chunk.start), &positions);
            gpu.write(&self.motions, bytes::<Motion>(chunk.start), &motions);
            gpu.finish()?;
        }
        Ok(())
    }

    pub async fn read(&self, gpu: &Gpu, model: &Model, state: &mut State) -> Result<()> {
        for chunk in self.chunks() {
            let (positions, motions) = (bytes::<Vec4>(chunk.len()), bytes::<Motion>(chunk.len()));
            gpu.submit(|encoder| {
                encoder.copy_buffer_to_buffer(
                    &self.positions,
                    bytes::<Vec4>(chunk.start),
                    &self.transfer,
                    0,
                    positions,
                );
                encoder.copy_buffer_to_buffer(
                    &self.motions,
                    bytes::<Motion>(chunk.start),
                    &self.transfer,
                    positions,
                    motions,
                );
            });
            let unpack = |copied: &[u8]| {
                let (positions, motions) = copied[..(positions + motions) as usize].split_at(positions as usize);
                let positions = bytemuck::cast_slice::<_, [f32; 4]>(positions);
                for (&position, &motion) in positions.iter().zip(bytemuck::cast_slice(motions)) {
                    state.push(model.unpack(position.into(), motion));
                }
            };
            gpu.fetch(&self.transfer, unpack).await?;
        }
        Ok(())
    }

    pub fn memory(&self) -> usize {
        let shared =
            [&self.positions, &self.motions, &self.rests, &self.tables, &self.scratch, &self.cursors, &self.transfer];
        shared.into_iter().chain(&self.works).map(|buffer| buffer.size() as usize).sum()
    }

    fn chunks(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.particles).step_by(CHUNK).map(|first| first..(first + CHUNK).min(self.particles))
    }
}

/// The numbers from 0 up, each at an offset that a dispatch can bind.
pub fn cursors(gpu: &Gpu, count: usize) -> Result<wgpu::Buffer> {
    let mut cursors = vec![[0; CURSOR_STRIDE as usize / 4]; count];
    (0..).zip(&mut cursors).for_each(|(number, cursor): (u32, _)| cursor[0] = number);
    gpu.filled("cursors", bytemuck::cast_slice(cursors.as_flattened()), Usage::UNIFORM)
}

fn table_bytes(model: &Model) -> Vec<u8> {
    model.tables().map(|table| table.bytes).concat()
}

fn window<'a, T>(buffer: &'a wgpu::Buffer, rows: &Range<usize>) -> wgpu::BufferBinding<'a> {
    wgpu::BufferBinding { buffer, offset: bytes::<T>(rows.start), size: NonZeroU64::new(bytes::<T>(rows.len())) }
}
