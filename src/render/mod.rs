//! Draws a simulation, on the screen or off it.

mod camera;
mod layout;
mod look;
mod outline;
mod picture;
mod pipelines;

use glam::{DVec3, Vec4};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::error::{Error, Invalid, Result};
use crate::gpu::Gpu;
use crate::model;
use crate::simulation::{Engine, Simulation};
pub use camera::Camera;
use layout::View;
use look::Look;
pub use picture::Picture;
use pipelines::{DEPTH, Pipelines, SAMPLES};

/// Past this many, balls are drawn as flat dots.
const MOST_MESHES: u32 = 2000;

/// Draws one scene, lit and anti-aliased.
///
/// A `gpu` simulation on the same [`Gpu`] is drawn straight from its buffers; any other is read and uploaded.
pub struct Renderer {
    gpu: Gpu,
    origin: DVec3,
    view: wgpu::Buffer,
    particles: u32,
    balls: u32,
    styles: wgpu::Buffer,
    uploaded_positions: Option<wgpu::Buffer>,
    colliders: u32,
    collider_centers: wgpu::Buffer,
    collider_styles: wgpu::Buffer,
    pipelines: Option<Pipelines>,
    /// The multisampled colour and depth for the last target.
    canvas: Option<[wgpu::Texture; 2]>,
}

impl Renderer {
    /// Prepares to draw this simulation, or any other of the same scene.
    pub fn new(gpu: &Gpu, simulation: &Simulation) -> Result<Self> {
        let scene = simulation.scene();
        let (origin, look) = (model::origin(scene), Look::new(scene));
        let centers = relative(scene.colliders.iter().map(|sphere| &sphere.center), origin);
        Ok(Self {
            gpu: gpu.clone(),
            origin,
            view: gpu.filled("camera", bytemuck::bytes_of(&View::default()), BufferUsages::UNIFORM)?,
            particles: look.particles.len() as u32,
            balls: look.balls,
            styles: gpu.filled("particles' looks", bytemuck::cast_slice(&look.particles), BufferUsages::VERTEX)?,
            uploaded_positions: None,
            colliders: centers.len() as u32,
            collider_centers: gpu.filled("colliders", bytemuck::cast_slice(&centers), BufferUsages::VERTEX)?,
            collider_styles: gpu.filled(
                "colliders' looks",
                bytemuck::cast_slice(&look.colliders),
                BufferUsages::VERTEX,
            )?,
            pipelines: None,
            canvas: None,
        })
    }

    /// Draws the present frame and waits for its pixels. `size` is the width and the height.
    pub fn picture(&mut self, simulation: &mut Simulation, camera: &Camera, size: [u32; 2]) -> Result<Picture> {
        Picture::check_size(size)?;
        simulation.finish()?;
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let target = self.texture(size, TextureFormat::Rgba8UnormSrgb, 1, usage)?;
        self.draw(simulation, camera, &target)?;
        pollster::block_on(Picture::fetch(&self.gpu, &target))
    }

    /// Submits the drawing of the present frame over the whole of `target`, such as a window's texture. An sRGB
    /// format gives the intended colours.
    pub fn draw(&mut self, simulation: &Simulation, camera: &Camera, target: &wgpu::Texture) -> Result<()> {
        let (size, format) = ([target.width(), target.height()], target.format());
        let positions = self.positions(simulation)?;
        self.gpu.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&camera.view(self.origin, size)));
        let pipelines = self.pipelines.take().filter(|pipelines| pipelines.format == format);
        let pipelines = pipelines.unwrap_or_else(|| Pipelines::new(&self.gpu, format, &self.view));
        let canvas = match self.canvas.take() {
            Some(canvas) if canvas[0].size() == target.size() && canvas[0].format() == format => canvas,
            _ => {
                let multisampled = |format| self.texture(size, format, SAMPLES, TextureUsages::RENDER_ATTACHMENT);
                [multisampled(format)?, multisampled(DEPTH)?]
            }
        };
        let [colour, depth, target] =
            [&canvas[0], &canvas[1], target].map(|texture| texture.create_view(&Default::default()));
        self.gpu.submit(|encoder| self.record(&mut begin(encoder, &colour, &depth, &target), &pipelines, &positions));
        (self.pipelines, self.canvas) = (Some(pipelines), Some(canvas));
        self.gpu.check()
    }

    fn record(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines, positions: &wgpu::Buffer) {
        pass.set_bind_group(0, &pipelines.bind_group, &[]);
        pipelines.backdrop.draw(pass, 1, &[]);
        let sphere = if self.colliders > MOST_MESHES / 10 { &pipelines.bead } else { &pipelines.sphere };
        sphere.draw(pass, self.colliders, &[self.collider_centers.slice(..), self.collider_styles.slice(..)]);
        let ball = if self.balls > MOST_MESHES { &pipelines.dot } else { &pipelines.bead };
        ball.draw(pass, self.balls, &[positions.slice(..), self.styles.slice(..)]);
        if self.particles > 1 {
            let next = positions.slice(size_of::<Vec4>() as u64..);
            pipelines.segment.draw(pass, self.particles - 1, &[positions.slice(..), self.styles.slice(..), next]);
        }
    }

    fn positions(&mut self, simulation: &Simulation) -> Result<wgpu::Buffer> {
        if simulation.scene().particle_count() != self.particles as usize {
            return Err(Invalid::new("", "this renderer was made for another scene").into());
        }
        if let Engine::Gpu(solver) = &simulation.engine
            && solver.gpu().is(&self.gpu)
        {
            return Ok(solver.positions().clone());
        }
        let positions = relative(pollster::block_on(simulation.snapshot())?.positions.iter(), self.origin);
        let bytes = bytemuck::cast_slice(&positions);
        if let Some(buffer) = &self.uploaded_positions {
            self.gpu.queue.write_buffer(buffer, 0, bytes);
            return Ok(buffer.clone());
        }
        Ok(self
            .uploaded_positions
            .insert(self.gpu.filled("particles' positions", bytes, BufferUsages::VERTEX)?)
            .clone())
    }

    fn texture(
        &self,
        size: [u32; 2],
        format: TextureFormat,
        samples: u32,
        usage: TextureUsages,
    ) -> Result<wgpu::Texture> {
        let scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let texture = self.gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("picture"),
            size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
        });
        let too_large =
            |_| Err(Error::TooLarge(format!("a picture of {}x{} does not fit its memory", size[0], size[1])));
        pollster::block_on(scope.pop()).map_or(Ok(texture), too_large)
    }
}

fn relative<'a>(points: impl Iterator<Item = &'a DVec3>, origin: DVec3) -> Vec<Vec4> {
    points.map(|point| (point - origin).as_vec3().extend(1.0)).collect()
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colour: &wgpu::TextureView,
    depth: &wgpu::TextureView,
    target: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let store = wgpu::StoreOp::Discard;
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: colour,
            depth_slice: None,
            resolve_target: Some(target),
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
