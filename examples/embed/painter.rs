//! The application's own pipeline: a disc for each particle, and one for the ball.

use tautline::glam::{DVec4, Vec4};
use tautline::{PositionBuffer, wgpu};

use crate::Result;

/// In m: half of the height that the window shows, and a particle's disc.
const HALF_HEIGHT: f32 = 1.5;
const PARTICLE_RADIUS: f32 = 0.025;

pub struct Painter {
    device: wgpu::Device,
    queue: wgpu::Queue,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    pipeline: wgpu::RenderPipeline,
    view: wgpu::Buffer,
    bind_group: wgpu::BindGroup,
}

impl Painter {
    pub fn new(
        adapter: &wgpu::Adapter,
        device: wgpu::Device,
        queue: wgpu::Queue,
        surface: wgpu::Surface<'static>,
    ) -> Result<Self> {
        let mut config = surface.get_default_config(adapter, 0, 0).ok_or("the adapter cannot draw on the window")?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let module = device.create_shader_module(wgpu::include_wgsl!("discs.wgsl"));
        let positions = wgpu::VertexBufferLayout {
            array_stride: size_of::<Vec4>() as u64,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &wgpu::vertex_attr_array![0 => Float32x3],
        };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("discs"),
            layout: None,
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(positions)],
            },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(config.format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let size = size_of::<[Vec4; 3]>() as u64;
        let view = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("view"),
            size,
            usage,
            mapped_at_creation: false,
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource: view.as_entire_binding() }],
        });
        Ok(Self { device, queue, surface, config, pipeline, view, bind_group })
    }

    /// `ball` is its centre and its radius, in m.
    pub fn draw(&mut self, [width, height]: [u32; 2], positions: PositionBuffer, ball: DVec4) -> Result {
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        if width.min(height) == 0 {
            return Ok(());
        }
        if [self.config.width, self.config.height] != [width, height] {
            (self.config.width, self.config.height) = (width, height);
            self.surface.configure(&self.device, &self.config);
        }
        let (Success(frame) | Suboptimal(frame)) = self.surface.get_current_texture() else {
            self.surface.configure(&self.device, &self.config);
            return Ok(());
        };
        let scale = Vec4::new(height as f32 / width as f32, 1.0, 0.0, 0.0) / HALF_HEIGHT;
        let view = [positions.origin.as_vec3().extend(PARTICLE_RADIUS), ball.as_vec4(), scale];
        self.queue.write_buffer(&self.view, 0, bytemuck::bytes_of(&view));

        let (mut encoder, target) =
            (self.device.create_command_encoder(&Default::default()), frame.texture.create_view(&Default::default()));
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
        let attachment =
            wgpu::RenderPassColorAttachment { view: &target, depth_slice: None, resolve_target: None, ops };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.set_vertex_buffer(0, positions.buffer.slice(..));
        pass.draw(3..6, 0..1);
        pass.draw(0..3, 0..positions.count);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        Ok(())
    }
}
