//! The `xpbd` solver's memory on the device, and the way state goes in and out of it.

use std::num::NonZeroU64;

use bytemuck::Pod;
use glam::Vec4;
use wgpu::BufferBindingType::{Storage, Uniform};
use wgpu::BufferUsages as Usage;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::arrays::{Arrays, MOST_SUBSTEPS, TRANSFER};
use crate::gpu::buffers::{CURSOR_SIZE, cursors};
use crate::model::layout::{Cue, Params};
use crate::model::xpbd::layout::*;
use crate::model::xpbd::{Model, Roster};
use crate::state::State;
use crate::weave::Needs;

/// The words of `Tally` before its loads, and those of a load.
const TALLY_WORDS: usize = 8;
const LOAD_WORDS: usize = 5;
/// Where `Tally` counts a frame's substeps, in bytes. Next it says whether pairs must be sought again.
const SUBSTEP: u64 = 8;
/// Room for pairs: for each of the particles' facets with and without self-collision, for each of the colliders',
/// and besides.
const PAIRS: [usize; 4] = [24, 2, 4, 50_000];

/// How many pairs and contacts there is room for.
#[derive(Clone, Copy)]
pub struct Room {
    pub pairs: usize,
    pub contacts: usize,
}

/// As large as its twin in `shaders/xpbd/press.wgsl`.
type Slot = (Contact, [Bond; 2]);

impl Room {
    /// For each contact: its slot, and its share of the buckets.
    const CONTACT_BYTES: usize = size_of::<Slot>() + 2;

    pub fn buckets(self) -> usize {
        self.contacts / 4 + 1
    }
}

/// One batch, bound.
pub struct Rows {
    pub bind_group: wgpu::BindGroup,
    pub count: usize,
    bytes: u64,
}

impl Rows {
    /// A batch that no binding can hold becomes several.
    pub fn split<T: Pod>(gpu: &Gpu, rows: &[T], needs: &[Needs]) -> Result<Vec<Self>> {
        let most = gpu.largest_binding() as usize / size_of::<T>().max(size_of::<Needs>());
        let needs = needs.chunks(most).chain(std::iter::repeat(&[][..]));
        rows.chunks(most).zip(needs).map(|(rows, needs)| Self::new(gpu, rows, needs)).collect()
    }

    pub fn new<T: Pod>(gpu: &Gpu, rows: &[T], needs: &[Needs]) -> Result<Self> {
        let needs = if needs.is_empty() { &[Needs::default()] } else { needs };
        let buffer = |bytes: &[u8]| {
            let buffer = gpu.storage("cloths' elements", bytes.len() as u64, Usage::empty())?;
            gpu.write(&buffer, 0, bytes);
            Ok::<_, crate::error::Error>(buffer)
        };
        let buffers = [buffer(bytemuck::cast_slice(rows))?, buffer(bytemuck::cast_slice(needs))?];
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
    pub tally: wgpu::Buffer,
    cursors: wgpu::Buffer,
    pub beads: wgpu::Buffer,
    steps: wgpu::Buffer,
    pub scratch: wgpu::Buffer,
    transfer: wgpu::Buffer,
    /// Where the carts lie in `scratch`, in bytes.
    carts: u64,
    pub room: Room,
    /// The WGSL for `Tables` and `Scratch`.
    pub structs: String,
}

fn tables(model: &Model) -> Arrays {
    let (mut tables, crowd) = (Arrays::default(), &model.crowd);
    let cues = model.roster.script.cues(0.0, 0.0).len() * MOST_SUBSTEPS as usize;
    tables.add("cues", "Cue", &vec![Cue::default(); cues]);
    tables.add("attractors", "Attractor", &model.attractors);
    tables.add("solids", "Solid", &model.solids);
    tables.add("pieces", "Piece", &model.pieces);
    tables.add("air", "Air", &[model.air]);
    tables.add("gusts", "Gust", &model.gusts);
    tables.add("tethers", "Tether", model.tethers.as_flattened());
    tables.add("panels", "Panel", &model.panels.panels);
    tables.add("rows", "u32", &model.panels.rows);
    tables.add("stitches", "Stitch", &model.panels.stitches);
    tables.add("facets", "Facet", &crowd.facets);
    tables.add("needs", "Needs", &crowd.needs);
    tables.add("skins", "Skin", &crowd.skins);
    tables.add("starts", "vec3f", &crowd.starts);
    tables.add("branches", "Branch", &crowd.branches);
    tables.add("roots", "u32", crowd.roots.as_flattened());
    tables.add_zero();
    tables
}

impl Buffers {
    pub fn new(gpu: &Gpu, model: &Model) -> Result<Self> {
        let (beads, crowd, tables, mut scratch) =
            (model.roster.beads(), &model.crowd, tables(model), Arrays::default());
        scratch.reserve::<u32>("parted", "u32", model.roster.partable);
        let carts = scratch.reserve::<Cart>("carts", "Cart", model.roster.carts);
        scratch.reserve::<Bounds>("bounds", "Bounds", crowd.branches.len());
        scratch.reserve::<Course>("courses", "Course", crowd.starts.len());
        scratch.reserve::<Footing>("footings", "Footing", crowd.starts.len());
        let own = crowd.seekers() * PAIRS[usize::from(!crowd.self_collision)];
        let wanted = own + (crowd.facets.len() - crowd.seekers()) * PAIRS[2] + crowd.facets.len().min(1) * PAIRS[3];
        let left = gpu.largest_binding().saturating_sub(scratch.size() + 1024) as usize;
        let pairs = wanted.min(left / (size_of::<Pair>() + Room::CONTACT_BYTES / 2));
        let room = Room { pairs, contacts: pairs / 2 };
        scratch.reserve::<Pair>("pairs", "Pair", room.pairs);
        scratch.reserve::<u32>("buckets", "atomic<u32>", 2 * room.buckets());
        scratch.reserve_last::<Slot>("slots", "Slot", room.contacts);
        let storage = |label: &str, size: usize| gpu.storage(label, size as u64, Usage::empty());
        let buffers = Self {
            beads: storage("particles' states", beads * size_of::<Bead>())?,
            steps: storage(
                "particles' steps",
                if model.panels.panels.is_empty() { beads } else { 1 } * size_of::<Vec4>(),
            )?,
            positions: gpu.storage("particles' positions", (beads * size_of::<Vec4>()) as u64, Usage::VERTEX)?,
            tables: storage("scene's tables", tables.size() as usize)?,
            scratch: storage("pairs and their trees", scratch.size() as usize)?,
            tally: storage("contacts' sums", 4 * (TALLY_WORDS + LOAD_WORDS * crowd.starts.len().max(1)))?,
            params: gpu.filled("parameters", bytemuck::bytes_of(&Params::default()), Usage::UNIFORM)?,
            cursors: cursors(gpu, MOST_SUBSTEPS as usize)?,
            transfer: gpu.buffer(
                "copies for the host",
                TRANSFER.min(16 * beads as u64),
                Usage::MAP_READ | Usage::COPY_DST,
            )?,
            carts,
            room,
            structs: tables.declared("Tables") + &scratch.declared("Scratch"),
        };
        gpu.write(&buffers.tables, 0, &tables.bytes);
        Ok(buffers)
    }

    /// The layout of `shaders/xpbd/beads.wgsl`.
    pub fn layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
        let (read, write) = ((Storage { read_only: true }, false), (Storage { read_only: false }, false));
        let kinds = [(Uniform, false), (Uniform, true), write, write, write, read, write, write];
        gpu.buffer_layout(wgpu::ShaderStages::COMPUTE, &kinds)
    }

    fn stored(&self) -> [&wgpu::Buffer; 6] {
        [&self.positions, &self.beads, &self.steps, &self.tables, &self.scratch, &self.tally]
    }

    /// With these for the positions and the beads.
    pub fn bind(&self, gpu: &Gpu, state: [&wgpu::Buffer; 2]) -> wgpu::BindGroup {
        let cursor = wgpu::BufferBinding { buffer: &self.cursors, offset: 0, size: NonZeroU64::new(CURSOR_SIZE) };
        let stored =
            state.into_iter().chain(self.stored().into_iter().skip(2)).map(wgpu::Buffer::as_entire_buffer_binding);
        gpu.bind_buffers(&Self::layout(gpu), [self.params.as_entire_buffer_binding(), cursor].into_iter().chain(stored))
    }

    pub fn load(&self, gpu: &Gpu, roster: &Roster, state: &State, parted: &[bool]) {
        gpu.submit(|encoder| [&self.tally, &self.steps].into_iter().for_each(|it| encoder.clear_buffer(it, 0, None)));
        let (positions, beads): (Vec<Vec4>, Vec<Bead>) = roster.pack(state).unzip();
        // No fault yet, and the pairs are stale.
        gpu.write(&self.tally, 0, &[u32::MAX, u32::MAX, 0, 1]);
        gpu.write(&self.positions, 0, &positions);
        gpu.write(&self.beads, 0, &beads);
        gpu.write(&self.scratch, self.carts, &Cart::all(state));
        gpu.write(&self.scratch, 0, &parted.iter().copied().map(u32::from).collect::<Vec<_>>());
    }

    /// Nothing but the state may carry over from an earlier frame, or a saved run would go on differently.
    pub fn begin_frame(&self, gpu: &Gpu, roster: &Roster, time: f64) {
        let (positions, beads): (Vec<Vec4>, Vec<Bead>) = roster.moving_ghosts(time).unzip();
        gpu.write(&self.positions, (roster.particles() * size_of::<Vec4>()) as u64, &positions);
        gpu.write(&self.beads, (roster.particles() * size_of::<Bead>()) as u64, &beads);
        gpu.write(&self.tally, SUBSTEP, &[0_u32, 1]);
    }

    pub async fn read(&self, gpu: &Gpu, roster: &Roster, state: &mut State) -> Result<()> {
        let positions: Vec<Vec4> = gpu.download(&self.transfer, &self.positions, 0, roster.particles()).await?;
        let beads: Vec<Bead> = gpu.download(&self.transfer, &self.beads, 0, roster.particles()).await?;
        for (position, bead) in positions.into_iter().zip(&beads) {
            state.push(roster.unpack([position.truncate(), bead.remainder, bead.velocity]));
        }
        Cart::store(&gpu.download(&self.transfer, &self.scratch, self.carts, roster.carts).await?, state);
        let parted: Vec<u32> = gpu.download(&self.transfer, &self.scratch, 0, roster.partable).await?;
        state.set_parted(roster.lines, parted.into_iter().map(|flag| flag != 0));
        Ok(())
    }

    pub fn memory(&self) -> usize {
        self.stored().into_iter().chain([&self.cursors, &self.transfer]).map(|buffer| buffer.size() as usize).sum()
    }
}
