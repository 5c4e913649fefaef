//! The buffers that say how one scene looks, and the order in which they are drawn.

use std::collections::BTreeSet;

use bytemuck::Pod;
use glam::{DVec3, Vec4};
use wgpu::BufferUsages;

use super::cloth::Drapery;
use super::layout::Style;
use super::look::{Look, balls};
use super::pipelines::Pipelines;
use super::{railway, solids};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::scene::Scene;
use crate::simulation::Simulation;
use crate::state::State;

/// Past this many, balls are drawn as flat dots.
const MOST_MESHES: u32 = 2000;
/// Past this many, solids get the coarser mesh of a bead.
const MOST_FINE_MESHES: u32 = 200;

/// A buffer, and the rows in it.
struct Rows {
    buffer: wgpu::Buffer,
    count: u32,
}

impl Rows {
    fn new<T: Pod>(gpu: &Gpu, rows: &[T]) -> Result<Self> {
        let buffer =
            gpu.filled("shapes to draw", bytemuck::cast_slice(rows), BufferUsages::VERTEX | BufferUsages::STORAGE)?;
        Ok(Self { buffer, count: rows.len() as u32 })
    }

    fn all(&self) -> wgpu::BufferSlice<'_> {
        self.buffer.slice(..)
    }
}

/// Points that are not particles, each with a style.
struct Scenery {
    points: Rows,
    styles: Rows,
}

impl Scenery {
    fn new(gpu: &Gpu, origin: DVec3, styled: Vec<(DVec3, Style)>) -> Result<Self> {
        let (points, styles): (Vec<_>, Vec<_>) =
            styled.into_iter().map(|(point, style)| (relative(point, origin), style)).unzip();
        Ok(Self { points: Rows::new(gpu, &points)?, styles: Rows::new(gpu, &styles)? })
    }
}

/// The ends of the ropes' segments that have parted, and the numbers of the cloths' threads.
#[derive(Default, PartialEq)]
pub struct Parted(BTreeSet<[usize; 2]>, Vec<usize>);

impl Parted {
    pub fn of(simulation: &Simulation, state: &State) -> Result<Self> {
        Ok(Self(simulation.parted(state)?.into_iter().collect(), state.memory.torn.clone()))
    }
}

pub struct Props {
    origin: DVec3,
    attractor_size: f64,
    /// The particles, from the first on, that are drawn as balls, and those that links and carts look up.
    balls: u32,
    looked_up: u64,
    styles: Rows,
    rods: Rows,
    coils: Rows,
    carts: Rows,
    cart_mesh: Rows,
    piece_axes: Rows,
    track: Scenery,
    /// The colliders and attractors as last drawn, and their buffers.
    solids: (Vec<(DVec3, Style)>, Scenery),
    /// Where the colliders were when those that are not spheres were last meshed, and that mesh.
    meshed: (Vec<DVec3>, Rows),
    /// The middle of the scene, and its size.
    around: (DVec3, f64),
    cloth: Rows,
    cloth_corners: Rows,
    fans: Rows,
    /// The segments and threads that are left out.
    pub parted: Parted,
}

impl Props {
    /// Leaves out what has parted in `state`.
    pub fn new(gpu: &Gpu, simulation: &Simulation, origin: DVec3, state: Option<&State>) -> Result<Self> {
        let parted = state.map_or(Ok(Parted::default()), |state| Parted::of(simulation, state))?;
        let whole = || Ok(simulation.scene().triangles().map(|it| it.corners).collect());
        let drapery = Drapery::new(simulation.scene(), &state.map_or_else(whole, |state| simulation.triangles(state))?);
        gpu.check_binding("cloths' triangles", size_of_val(&drapery.fans[..]) as u64)?;
        let corners = gpu.filled("cloths' triangles", bytemuck::cast_slice(&drapery.corners), BufferUsages::INDEX)?;
        let (scene, smooth) = (simulation.scene(), !simulation.integrator().is_explicit());
        let (look, pieces, [low, high]) =
            (Look::new(scene, smooth, &parted.0), scene.pieces(), scene.starting_bounds());
        let axes = railway::piece_axes(scene, &pieces);
        let ends = look.rods.iter().chain(&look.coils).flat_map(|link| link.ends);
        let ends = ends.chain(drapery.vertices.last().map(|vertex| vertex.particle));
        let looked_up = u64::from(ends.chain(look.carts.iter().map(|cart| cart.particle)).max().unwrap_or(0)) + 1;
        if looked_up * size_of::<Vec4>() as u64 > gpu.device.limits().max_storage_buffer_binding_size {
            return Err(Error::TooLarge(format!(
                "drawing a link to particle {} needs a larger binding",
                looked_up - 1
            )));
        }
        let piece_axes: Vec<Vec4> = axes.as_flattened().iter().map(|&axis| relative(axis, DVec3::ZERO)).collect();
        Ok(Self {
            origin,
            attractor_size: look.point,
            balls: look.balls,
            looked_up,
            styles: Rows::new(gpu, &look.particles)?,
            rods: Rows::new(gpu, &look.rods)?,
            coils: Rows::new(gpu, &look.coils)?,
            carts: Rows::new(gpu, &look.carts)?,
            cart_mesh: Rows::new(gpu, &railway::cart_mesh())?,
            piece_axes: Rows::new(gpu, &piece_axes)?,
            track: Scenery::new(gpu, origin, railway::track_cords(&pieces, &axes, look.cart_size))?,
            solids: (Vec::new(), Scenery::new(gpu, origin, Vec::new())?),
            meshed: (Vec::new(), Rows::new::<u32>(gpu, &[])?),
            around: (low.midpoint(high), scene.size()),
            cloth: Rows::new(gpu, &drapery.vertices)?,
            cloth_corners: Rows { buffer: corners, count: drapery.corners.len() as u32 },
            fans: Rows::new(gpu, &drapery.fans)?,
            parted,
        })
    }

    pub fn particles(&self) -> usize {
        (self.styles.count + self.cloth.count) as usize
    }

    /// Follows colliders and attractors that have moved or been added.
    pub fn update(&mut self, gpu: &Gpu, scene: &Scene, time: f64) -> Result<()> {
        let centers: Vec<DVec3> = scene.colliders.iter().map(|collider| collider.center_at(time)).collect();
        if centers != self.meshed.0 {
            self.meshed = (centers, Rows::new(gpu, &solids::mesh(scene, time, self.origin, self.around))?);
        }
        let now = balls(scene, time, self.attractor_size);
        if now != self.solids.0 {
            self.solids = (now.clone(), Scenery::new(gpu, self.origin, now)?);
        }
        Ok(())
    }

    /// The shaders' bindings after the view.
    pub fn bindings<'a>(&'a self, positions: &'a wgpu::Buffer) -> [wgpu::BufferBinding<'a>; 3] {
        let size = std::num::NonZeroU64::new(self.looked_up * size_of::<Vec4>() as u64);
        [
            wgpu::BufferBinding { buffer: positions, offset: 0, size },
            self.piece_axes.buffer.as_entire_buffer_binding(),
            self.fans.buffer.as_entire_buffer_binding(),
        ]
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines, positions: &wgpu::Buffer) {
        pipelines.backdrop.draw(pass, 1, &[]);
        let Scenery { points, styles } = &self.solids.1;
        let solid = if points.count > MOST_FINE_MESHES { &pipelines.bead } else { &pipelines.sphere };
        solid.draw(pass, points.count, &[points.all(), styles.all()]);
        pipelines.mesh.draw_vertices(pass, self.meshed.1.count, self.meshed.1.all());
        pipelines.cloth.draw_indexed(pass, self.cloth_corners.count, [self.cloth.all(), self.cloth_corners.all()]);
        let ball = if self.balls > MOST_MESHES { &pipelines.dot } else { &pipelines.bead };
        ball.draw(pass, self.balls, &[positions.slice(..), self.styles.all()]);
        for (points, styles) in [(positions, &self.styles), (&self.track.points.buffer, &self.track.styles)] {
            if styles.count > 1 {
                let next = points.slice(size_of::<Vec4>() as u64..);
                pipelines.segment.draw(pass, styles.count - 1, &[points.slice(..), styles.all(), next]);
            }
        }
        pipelines.rod.draw(pass, self.rods.count, &[self.rods.all()]);
        pipelines.coil.draw(pass, self.coils.count, &[self.coils.all()]);
        pipelines.cart.draw(pass, self.carts.count, &[self.carts.all(), self.cart_mesh.all()]);
    }
}

pub fn relative(point: DVec3, origin: DVec3) -> Vec4 {
    (point - origin).as_vec3().extend(0.0)
}
