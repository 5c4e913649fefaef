//! The buffers that say how one scene looks, and the order in which they are drawn.

use bytemuck::Pod;
use glam::{DVec3, Vec4};
use wgpu::BufferUsages;

use super::cloth::Drapery;
use super::layout::Style;
use super::look::{Look, balls};
use super::pipelines::{Brush, Shape};
use super::{railway, solids};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::scene::{Appearance, Collider, Scene};
use crate::simulation::Simulation;
use crate::state::State;

/// Past this many, balls are drawn as flat dots.
const MOST_MESHES: u32 = 2000;
/// Past this many, solids get the coarser mesh of a ball.
const MOST_FINE_MESHES: u32 = 200;
/// Past this many, segments are straight.
const MOST_CURVES: u32 = 20_000;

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

/// The numbers of the links that have parted, in order.
#[derive(Default, PartialEq)]
pub struct Parted(Vec<usize>);

impl Parted {
    pub fn of(state: &State) -> Self {
        Self(state.memory.parted.keys().copied().collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether a link is whole.
    pub fn spares(&self, number: usize) -> bool {
        self.0.binary_search(&number).is_err()
    }
}

pub struct Props {
    pub particles: usize,
    pub points: usize,
    pub removed: crate::scene::Removed,
    /// The height of a collider that is drawn as the ground.
    pub floor: Option<f64>,
    /// The particles that leave trails.
    pub trailed: Vec<u32>,
    wireframe: bool,
    trails: Rows,
    pins: Rows,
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
    /// Where the colliders were when those that are not spheres were last meshed, and how far their animations
    /// had played; and that mesh.
    meshed: ((Vec<DVec3>, f64), Rows),
    /// The middle of the scene, and its size.
    around: (DVec3, f64),
    bodies: Rows,
    cloth: Rows,
    cloth_corners: Rows,
    fans: Rows,
    /// The segments and threads that are left out.
    pub parted: Parted,
}

impl Props {
    /// Leaves out what has parted in `state`.
    pub fn new(
        gpu: &Gpu,
        simulation: &Simulation,
        appearance: &Appearance,
        origin: DVec3,
        state: Option<&State>,
    ) -> Result<Self> {
        let (scene, parted) = (simulation.scene(), state.map(Parted::of).unwrap_or_default());
        let (look, drapery) = if appearance.wireframe {
            let whole = scene.all_constraints().enumerate().filter(|&(number, _)| parted.spares(number));
            (Look::wireframe(scene, whole.map(|(_, link)| link.ends)), Drapery::default())
        } else {
            let whole = || Ok(scene.triangles().map(|it| it.corners).collect());
            let ends = state.map(|state| simulation.parted(state)).transpose()?.into_iter().flatten().collect();
            let triangles: Vec<_> = state.map_or_else(whole, |state| simulation.triangles(state))?;
            (Look::new(scene, !simulation.integrator().is_explicit(), &ends), Drapery::new(scene, &triangles))
        };
        gpu.check_binding("cloths' triangles", size_of_val(&drapery.fans[..]) as u64)?;
        let corners = gpu.filled("cloths' triangles", bytemuck::cast_slice(&drapery.corners), BufferUsages::INDEX)?;
        let (trails, pieces, [low, high]) = (look.trails(scene), scene.pieces(), scene.starting_bounds());
        let axes = railway::piece_axes(scene, &pieces);
        let ends = look.rods.iter().chain(&look.coils).chain(&look.pins).flat_map(|link| link.ends);
        let ends = ends.chain([(look.particles.len() as u32).clamp(1, MOST_CURVES) - 1]);
        let ends = ends.chain(drapery.vertices.last().map(|vertex| vertex.particle));
        let ends = ends.chain((!scene.bodies.is_empty()).then(|| scene.point_count() as u32 - 1));
        let looked_up = u64::from(ends.chain(look.carts.iter().map(|cart| cart.particle)).max().unwrap_or(0)) + 1;
        if looked_up * size_of::<Vec4>() as u64 > gpu.device().limits().max_storage_buffer_binding_size {
            return Err(Error::TooLarge(format!(
                "drawing a link to particle {} needs a larger binding",
                looked_up - 1
            )));
        }
        let piece_axes: Vec<Vec4> = axes.as_flattened().iter().map(|&axis| relative(axis, DVec3::ZERO)).collect();
        Ok(Self {
            particles: scene.particle_count(),
            points: scene.point_count(),
            removed: scene.removed.clone(),
            floor: solids::floor(scene).filter(|_| appearance.ground).map(|floor| floor.center.y),
            trailed: trails.iter().map(|trail| trail.ends[0]).collect(),
            wireframe: appearance.wireframe,
            trails: Rows::new(gpu, &trails)?,
            pins: Rows::new(gpu, &look.pins)?,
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
            meshed: (Default::default(), Rows::new::<u32>(gpu, &[])?),
            around: (low.midpoint(high), scene.size()),
            bodies: Rows::new(gpu, &solids::bodies(scene, origin))?,
            cloth: Rows::new(gpu, &drapery.vertices)?,
            cloth_corners: Rows { buffer: corners, count: drapery.corners.len() as u32 },
            fans: Rows::new(gpu, &drapery.fans)?,
            parted,
        })
    }

    /// Follows colliders and attractors that have moved or been added.
    pub fn update(&mut self, gpu: &Gpu, scene: &Scene, time: f64) -> Result<()> {
        let turn = |collider: &Collider| collider.turning.as_ref().map_or(DVec3::ZERO, |it| it.at(time));
        let centers: Vec<DVec3> = scene.colliders.iter().flat_map(|it| [it.center_at(time), turn(it)]).collect();
        let motions = scene.colliders.iter().filter_map(|collider| collider.motion());
        let poses = (centers, motions.map(|motion| motion.duration(scene.fps)).fold(0.0, f64::max).min(time));
        if poses != self.meshed.0 {
            self.meshed = (poses, Rows::new(gpu, &solids::mesh(scene, time, self.origin, self.around, self.floor))?);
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

    /// Colliders, attractors and tracks.
    pub fn draw_solids(&self, brush: &mut Brush) {
        let Scenery { points, styles } = &self.solids.1;
        let solid = if points.count > MOST_FINE_MESHES { Shape::Ball } else { Shape::Sphere };
        brush.draw(solid, points.count, &[points.all(), styles.all()]);
        brush.draw(Shape::Mesh, self.meshed.1.count, &[self.meshed.1.all()]);
        draw_segments(brush, &self.track.points.buffer, &self.track.styles);
    }

    /// All that follows the positions.
    pub fn draw_moving(&self, brush: &mut Brush, positions: &wgpu::Buffer) {
        brush.draw(Shape::Body, self.bodies.count, &[self.bodies.all()]);
        brush.draw_cloth(self.cloth_corners.count, [self.cloth.all(), self.cloth_corners.all()]);
        brush.draw(Shape::Rod, self.rods.count, &[self.rods.all()]);
        let ball = if self.balls > MOST_MESHES || self.wireframe { Shape::Dot } else { Shape::Ball };
        brush.draw(ball, self.balls, &[positions.slice(..), self.styles.all()]);
        match self.styles.count {
            _ if self.wireframe => {}
            count @ 1..=MOST_CURVES => brush.draw(Shape::Curve, count - 1, &[positions.slice(..), self.styles.all()]),
            _ => draw_segments(brush, positions, &self.styles),
        }
        brush.draw(Shape::Pin, self.pins.count, &[self.pins.all()]);
        brush.draw(Shape::Coil, self.coils.count, &[self.coils.all()]);
        brush.draw(Shape::Cart, self.carts.count, &[self.carts.all(), self.cart_mesh.all()]);
    }

    pub fn draw_trails(&self, brush: &mut Brush) {
        brush.draw(Shape::Trail, self.trails.count, &[self.trails.all()]);
    }
}

fn draw_segments(brush: &mut Brush, points: &wgpu::Buffer, styles: &Rows) {
    if styles.count > 1 {
        let next = points.slice(size_of::<Vec4>() as u64..);
        brush.draw(Shape::Segment, styles.count - 1, &[points.slice(..), styles.all(), next]);
    }
}

pub fn relative(point: DVec3, origin: DVec3) -> Vec4 {
    (point - origin).as_vec3().extend(0.0)
}
