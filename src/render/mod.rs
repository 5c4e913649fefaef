//! Draws a simulation, on the screen or off it.

mod camera;
mod cloth;
mod layout;
mod look;
mod outline;
mod picture;
mod pipelines;
mod props;
mod railway;
mod solids;

use glam::{DVec3, Vec4};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::error::{Error, Invalid, Result};
use crate::gpu::Gpu;
use crate::model;
use crate::simulation::Simulation;
use crate::state::Sample;
pub use camera::Camera;
use layout::View;
pub use picture::Picture;
use pipelines::{DEPTH, Pipelines, SAMPLES};
use props::{Parted, Props, relative};

/// Draws one scene, lit and anti-aliased.
///
/// A `gpu` simulation on the same [`Gpu`] is drawn straight from its buffers; any other is read and uploaded.
pub struct Renderer {
    gpu: Gpu,
    origin: DVec3,
    view: wgpu::Buffer,
    props: Props,
    uploaded_positions: Option<wgpu::Buffer>,
    pipelines: Option<Pipelines>,
    /// The multisampled colour and depth for the last target.
    canvas: Option<[wgpu::Texture; 2]>,
}

impl Renderer {
    /// Prepares to draw this simulation, or any other of the same scene.
    pub fn new(gpu: &Gpu, simulation: &Simulation) -> Result<Self> {
        let origin = model::origin(simulation.scene());
        Ok(Self {
            gpu: gpu.clone(),
            origin,
            view: gpu.filled("camera", bytemuck::bytes_of(&View::default()), BufferUsages::UNIFORM)?,
            props: Props::new(gpu, simulation, origin, None)?,
            uploaded_positions: None,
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
        let pipelines = pipelines.unwrap_or_else(|| Pipelines::new(&self.gpu, format));
        let canvas = match self.canvas.take() {
            Some(canvas) if canvas[0].size() == target.size() && canvas[0].format() == format => canvas,
            _ => {
                let multisampled = |format| self.texture(size, format, SAMPLES, TextureUsages::RENDER_ATTACHMENT);
                [multisampled(format)?, multisampled(DEPTH)?]
            }
        };
        let [colour, depth, target] =
            [&canvas[0], &canvas[1], target].map(|texture| texture.create_view(&Default::default()));
        self.leave_out_parted(simulation)?;
        self.props.update(&self.gpu, simulation.scene(), simulation.time())?;
        let bindings = [self.view.as_entire_buffer_binding()].into_iter().chain(self.props.bindings(&positions));
        let bind_group = self.gpu.bind_buffers(&pipelines.group_layout, bindings);
        self.gpu.submit(|encoder| {
            let mut pass = begin(encoder, &colour, &depth, &target);
            pass.set_bind_group(0, &bind_group, &[]);
            self.props.draw(&mut pass, &pipelines, &positions);
        });
        (self.pipelines, self.canvas) = (Some(pipelines), Some(canvas));
        self.gpu.check()
    }

    /// Only the solver knows what has broken, so a scene whose ropes or cloths can part is read for each picture.
    fn leave_out_parted(&mut self, simulation: &Simulation) -> Result<()> {
        if simulation.scene().can_part() || self.props.parted != Parted::default() {
            let state = pollster::block_on(simulation.snapshot())?;
            if Parted::of(simulation, &state)? != self.props.parted {
                self.props = Props::new(&self.gpu, simulation, self.origin, Some(&state))?;
            }
        }
        Ok(())
    }

    fn positions(&mut self, simulation: &Simulation) -> Result<wgpu::Buffer> {
        if simulation.scene().particle_count() != self.props.particles() {
            return Err(Invalid::new("", "this renderer was made for another scene").into());
        }
        // Where the other solvers keep a cart's piece of track, `xpbd` keeps the inverse mass.
        let drawable = simulation.integrator() != crate::Integrator::Xpbd || !simulation.scene().has_carts();
        if let Some((_, positions)) = simulation.engine.on_device().filter(|(gpu, _)| drawable && gpu.is(&self.gpu)) {
            return Ok(positions.clone());
        }
        let state = pollster::block_on(simulation.snapshot())?;
        let packed = |sample: Sample| {
            relative(sample.position, self.origin).with_w(sample.piece.map_or(-1.0, |piece| piece as f32))
        };
        let positions: Vec<Vec4> = state.samples().map(packed).collect();
        let bytes = bytemuck::cast_slice(&positions);
        if let Some(buffer) = &self.uploaded_positions {
            self.gpu.queue.write_buffer(buffer, 0, bytes);
            return Ok(buffer.clone());
        }
        Ok(self
            .uploaded_positions
            .insert(self.gpu.filled("particles' positions", bytes, BufferUsages::VERTEX | BufferUsages::STORAGE)?)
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
