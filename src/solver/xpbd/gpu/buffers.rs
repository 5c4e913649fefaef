//! The `xpbd` solver's memory on the device, and the way state goes in and out of it.

use std::num::NonZeroU64;

use bytemuck::Pod;
use glam::Vec4;
use wgpu::BufferBindingType::{Storage, Uniform};
use wgpu::BufferUsages as Usage;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::arrays::{Arrays, MOST_SUBSTEPS, TRANSFER};
use crate::model::animation::Animation;
use crate::model::supports::Supports;
use crate::solver::explicit::gpu::buffers::{CURSOR_SIZE, cursors};
use crate::solver::explicit::packed::layout::{KinematicTarget, Params};
use crate::solver::xpbd::packed::layout::*;
use crate::solver::xpbd::packed::{Model, ParticleTable};
use crate::state::{HandedImpulse, State};

/// The words of `Counters` before its loads, and those of a load.
const COUNTER_WORDS: usize = 12;
const LOAD_WORDS: usize = 5;
/// Where some fields of `Counters` lie, in bytes. After `substep` comes whether pairs must be sought again.
const SUBSTEP: u64 = 8;
const CONTACTS: u64 = 24;
const WANTED: u64 = 32;
const PEAKS: u64 = 36;
/// At first there is one slot for so many primitives, and these besides. A scene that needs more gets more.
const PRIMITIVES_FOR_A_SLOT: usize = 2;
const FEWEST_SLOTS: usize = 256;

/// One batch, bound.
pub struct Rows {
    pub bind_group: wgpu::BindGroup,
    pub count: usize,
    bytes: u64,
}

impl Rows {
    /// A batch that no binding can hold becomes several.
    pub fn split<T: Pod>(gpu: &Gpu, rows: &[T], supports: &[Supports]) -> Result<Vec<Self>> {
        let most = gpu.largest_binding() as usize / size_of::<T>().max(size_of::<Supports>());
        let supports = supports.chunks(most).chain(std::iter::repeat(&[][..]));
        rows.chunks(most).zip(supports).map(|(rows, supports)| Self::new(gpu, rows, supports)).collect()
    }

    pub fn new<T: Pod>(gpu: &Gpu, rows: &[T], supports: &[Supports]) -> Result<Self> {
        let supports = if supports.is_empty() { &[Supports::default()] } else { supports };
        let buffer = |bytes: &[u8]| {
            let buffer = gpu.storage("cloths' elements", bytes.len() as u64, Usage::empty())?;
            gpu.write(&buffer, 0, bytes);
            Ok::<_, crate::error::Error>(buffer)
        };
        let buffers = [buffer(bytemuck::cast_slice(rows))?, buffer(bytemuck::cast_slice(supports))?];
        let bind_group =
            gpu.bind_buffers(&Self::layout(gpu), buffers.iter().map(wgpu::Buffer::as_entire_buffer_binding));
        // Until it is sent, a write holds a copy on the host.
        gpu.finish()?;
        Ok(Self { bind_group, count: rows.len(), bytes: buffers.iter().map(wgpu::Buffer::size).sum() })
    }

    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &[(Storage { read_only: true }, false); 2])
    }

    pub fn memory(&self) -> usize {
        self.bytes as usize
    }
}

pub struct Buffers {
    pub params: wgpu::Buffer,
    pub positions: wgpu::Buffer,
    pub tables: wgpu::Buffer,
    pub counters: wgpu::Buffer,
    cursors: wgpu::Buffer,
    pub particles: wgpu::Buffer,
    steps: wgpu::Buffer,
    pub scratch: wgpu::Buffer,
    transfer: wgpu::Buffer,
    /// Where the carts lie in `scratch`, what follows them, and its slots; in bytes.
    carts: u64,
    after_carts: u64,
    slots: u64,
    /// The WGSL for `Tables` and `Scratch`.
    pub structs: String,
}

fn tables(model: &Model) -> Arrays {
    let (mut tables, collision) = (Arrays::default(), &model.collision);
    let kinematics = model.table.animation.kinematics(0.0, 0.0).len() * MOST_SUBSTEPS as usize;
    tables.add("kinematics", "KinematicTarget", &vec![KinematicTarget::default(); kinematics]);
    tables.add("attractors", "Attractor", &model.attractors);
    tables.add("solids", "Solid", &model.solids);
    tables.add("pieces", "Piece", &model.pieces);
    tables.add("air", "Air", &[model.air]);
    tables.add("gusts", "Gust", &model.gusts);
    tables.add("tethers", "Tether", model.tethers.as_flattened());
    tables.add("grids", "Grid", &model.grids.grids);
    tables.add("rows", "u32", &model.grids.rows);
    tables.add("coefficients", "Coefficients", &model.grids.coefficients);
    tables.add("primitives", "Primitive", &collision.primitives);
    tables.add("supports", "Supports", &collision.supports);
    tables.add("surfaces", "Surface", &collision.surfaces);
    tables.add("starts", "vec3f", &collision.starts);
    tables.add("bvh_nodes", "BvhNode", &collision.bvh_nodes);
    tables.add("roots", "u32", collision.roots.as_flattened());
    tables.add_zero();
    tables
}

/// A scratch buffer whose slots start at an offset. It has as many as are wanted, or as a binding holds.
fn with_slots(gpu: &Gpu, offset: u64, wanted: u64) -> Result<wgpu::Buffer> {
    let most = gpu.largest_binding().saturating_sub(offset) / size_of::<Slot>() as u64;
    gpu.storage("pairs and their trees", offset + wanted.min(most).max(1) * size_of::<Slot>() as u64, Usage::empty())
}

impl Buffers {
    pub fn new(gpu: &Gpu, model: &Model) -> Result<Self> {
        let (particles, collision, tables, mut scratch) =
            (model.table.with_vertices(), &model.collision, tables(model), Arrays::default());
        scratch.reserve::<u32>("parted", "u32", model.table.partable);
        let carts = scratch.reserve::<Cart>("carts", "Cart", model.table.carts);
        let after_carts = scratch.reserve::<Bounds>("bounds", "Bounds", collision.bvh_nodes.len());
        scratch.reserve::<SweptPath>("swept_paths", "SweptPath", collision.starts.len());
        scratch.reserve::<ColliderImpulse>("collider_impulses", "ColliderImpulse", collision.starts.len());
        let slots = scratch.reserve_last("slots", "Slot");
        let count = if collision.primitives.is_empty() {
            1
        } else {
            collision.primitives.len() / PRIMITIVES_FOR_A_SLOT + FEWEST_SLOTS
        };
        let storage = |label: &str, size: usize| gpu.storage(label, size as u64, Usage::empty());
        let buffers = Self {
            particles: storage("particles' states", particles * size_of::<Particle>())?,
            steps: storage(
                "particles' steps",
                if model.grids.grids.is_empty() { particles } else { 1 } * size_of::<Vec4>(),
            )?,
            positions: gpu.storage("particles' positions", (particles * size_of::<Vec4>()) as u64, Usage::VERTEX)?,
            tables: storage("scene's tables", tables.size() as usize)?,
            scratch: with_slots(gpu, slots, count as u64)?,
            counters: storage("contacts' sums", 4 * (COUNTER_WORDS + LOAD_WORDS * collision.starts.len().max(1)))?,
            params: gpu.filled("parameters", bytemuck::bytes_of(&Params::default()), Usage::UNIFORM)?,
            cursors: cursors(gpu, MOST_SUBSTEPS as usize)?,
            transfer: gpu.buffer(
                "copies for the host",
                TRANSFER.min(16 * particles as u64 + (count * size_of::<Slot>()) as u64),
                Usage::MAP_READ | Usage::COPY_DST,
            )?,
            carts,
            after_carts,
            slots,
            structs: tables.declared("Tables") + &scratch.declared("Scratch"),
        };
        gpu.write(&buffers.tables, 0, &tables.bytes);
        Ok(buffers)
    }

    /// The layout of `shaders/xpbd/particles.wgsl`.
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let (read, write) = ((Storage { read_only: true }, false), (Storage { read_only: false }, false));
        let kinds = [(Uniform, false), (Uniform, true), write, write, write, read, write, write];
        gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &kinds)
    }

    fn stored(&self) -> [&wgpu::Buffer; 6] {
        [&self.positions, &self.particles, &self.steps, &self.tables, &self.scratch, &self.counters]
    }

    /// With these for the positions and the particles.
    pub fn bind(&self, gpu: &Gpu, state: [&wgpu::Buffer; 2]) -> wgpu::BindGroup {
        let cursor = wgpu::BufferBinding { buffer: &self.cursors, offset: 0, size: NonZeroU64::new(CURSOR_SIZE) };
        let stored =
            state.into_iter().chain(self.stored().into_iter().skip(2)).map(wgpu::Buffer::as_entire_buffer_binding);
        gpu.bind_buffers(&Self::layout(gpu), [self.params.as_entire_buffer_binding(), cursor].into_iter().chain(stored))
    }

    /// All that carries over from a frame: the start of each of some buffers, and its bytes.
    pub fn state(&self) -> [(&wgpu::Buffer, u64); 3] {
        [
            (&self.positions, self.positions.size()),
            (&self.particles, self.particles.size()),
            (&self.scratch, self.after_carts),
        ]
    }

    /// Replaces `scratch` with an empty, larger one if the shaders have asked for that. Returns whether it did.
    pub async fn grow(&mut self, gpu: &Gpu) -> Result<bool> {
        let wanted: u32 = gpu.download(&self.transfer, &self.counters, WANTED, 1).await?[0];
        let is_at_the_limit = self.scratch.size() + size_of::<Slot>() as u64 > gpu.largest_binding();
        if wanted == 0 || is_at_the_limit {
            return Ok(false);
        }
        self.scratch = with_slots(gpu, self.slots, 2 * u64::from(wanted))?;
        Ok(true)
    }

    /// Clears the tally, but for its peaks.
    pub fn forget_faults(&self, gpu: &Gpu) {
        gpu.submit(|encoder| {
            encoder.clear_buffer(&self.steps, 0, None);
            encoder.clear_buffer(&self.counters, 4 * COUNTER_WORDS as u64, None);
        });
        // No fault yet, and the pairs are stale.
        gpu.write(&self.counters, 0, &[u32::MAX, u32::MAX, 0, 1, 0, 0, 0, 0, 0]);
    }

    pub fn load(&self, gpu: &Gpu, table: &ParticleTable, state: &State, parted: &[bool]) {
        self.forget_faults(gpu);
        let (positions, particles): (Vec<Vec4>, Vec<Particle>) = table.pack(state).unzip();
        gpu.write(&self.counters, PEAKS, &[state.peaks]);
        gpu.write(&self.positions, 0, &positions);
        gpu.write(&self.particles, 0, &particles);
        gpu.write(&self.scratch, self.carts, &Cart::all(state));
        gpu.write(&self.scratch, 0, &parted.iter().copied().map(u32::from).collect::<Vec<_>>());
    }

    /// Nothing but the state may carry over from an earlier frame, or a saved run would go on differently.
    pub fn begin_frame(&self, gpu: &Gpu, table: &ParticleTable, animation: &Animation, time: f64) {
        let (positions, particles): (Vec<Vec4>, Vec<Particle>) =
            table.moving_kinematic_vertices(animation, time).unzip();
        gpu.write(&self.positions, (table.particles() * size_of::<Vec4>()) as u64, &positions);
        gpu.write(&self.particles, (table.particles() * size_of::<Particle>()) as u64, &particles);
        gpu.write(&self.counters, SUBSTEP, &[0_u32, 1]);
    }

    pub async fn read(&self, gpu: &Gpu, table: &ParticleTable, state: &mut State) -> Result<()> {
        let positions: Vec<Vec4> = gpu.download(&self.transfer, &self.positions, 0, table.particles()).await?;
        let particles: Vec<Particle> = gpu.download(&self.transfer, &self.particles, 0, table.particles()).await?;
        for (position, particle) in positions.into_iter().zip(&particles) {
            state.push(table.unpack([position.truncate(), particle.remainder, particle.velocity]));
        }
        Cart::store(&gpu.download(&self.transfer, &self.scratch, self.carts, table.carts).await?, state);
        let parted: Vec<u32> = gpu.download(&self.transfer, &self.scratch, 0, table.partable).await?;
        state.set_parted(table.constraints, parted.into_iter().map(|flag| flag != 0));
        state.peaks = gpu.download(&self.transfer, &self.counters, PEAKS, 1).await?[0];
        Ok(())
    }

    /// Those of the last substep.
    pub async fn warm_starts(&self, gpu: &Gpu) -> Result<Vec<HandedImpulse>> {
        let words: Vec<u32> = gpu.download(&self.transfer, &self.counters, 0, COUNTER_WORDS).await?;
        let [substeps, contacts] = [SUBSTEP, CONTACTS].map(|offset| words[offset as usize / 4] as usize);
        let count = contacts.min((self.scratch.size() - self.slots) as usize / size_of::<Slot>());
        let slots: Vec<Slot> = gpu.download(&self.transfer, &self.scratch, self.slots, count).await?;
        Ok(slots.iter().map(|slot| slot.cached_impulses[substeps % 2].into()).collect())
    }

    pub fn memory(&self) -> usize {
        self.stored().into_iter().chain([&self.cursors, &self.transfer]).map(|buffer| buffer.size() as usize).sum()
    }
}
