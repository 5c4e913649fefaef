//! Joins egui to the window and the device.

use std::time::Duration;

use egui_wgpu::ScreenDescriptor;
use tautline::{Gpu, wgpu};
use winit::event::WindowEvent;
use winit::window::Window;

pub struct Gui {
    pub context: egui::Context,
    state: egui_winit::State,
    painter: egui_wgpu::Renderer,
    gpu: Gpu,
    /// What the last run left to be drawn.
    shapes: Vec<egui::ClippedPrimitive>,
}

impl Gui {
    pub fn new(window: &Window, gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let context = egui::Context::default();
        context.set_theme(egui::Theme::Dark);
        context.global_style_mut(|style| {
            (style.animation_time, style.spacing.slider_width) = (0.0, 88.0);
            style.interaction.selectable_labels = false;
            style.visuals.panel_fill = egui::Color32::from_rgb(22, 24, 30);
            style.visuals.selection.bg_fill = egui::Color32::from_rgb(66, 74, 96);
            style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(190);
        });
        let (scale, largest) = (window.scale_factor() as f32, gpu.device().limits().max_texture_dimension_2d as usize);
        Self {
            state: egui_winit::State::new(
                context.clone(),
                egui::ViewportId::ROOT,
                window,
                Some(scale),
                None,
                Some(largest),
            ),
            painter: egui_wgpu::Renderer::new(gpu.device(), format, Default::default()),
            gpu: gpu.clone(),
            shapes: Vec::new(),
            context,
        }
    }

    /// Returns whether the window should be drawn again.
    pub fn note(&mut self, window: &Window, event: &WindowEvent) -> bool {
        self.state.on_window_event(window, event).repaint
    }

    /// Lays out what `build` asks for. Returns how soon it wants to be run again.
    pub fn run(&mut self, window: &Window, build: impl FnMut(&mut egui::Ui)) -> Duration {
        let mut output = self.context.run_ui(self.state.take_egui_input(window), build);
        self.state.handle_platform_output(window, output.platform_output);
        self.shapes = self.context.tessellate(output.shapes, output.pixels_per_point);
        for (id, changes) in output.textures_delta.set.drain() {
            changes
                .iter()
                .for_each(|change| self.painter.update_texture(self.gpu.device(), self.gpu.queue(), id, change));
        }
        output.textures_delta.free.drain().for_each(|id| self.painter.free_texture(&id));
        output.viewport_output.values().map(|viewport| viewport.repaint_delay).min().unwrap_or(Duration::MAX)
    }

    /// Draws that over what is on a texture.
    pub fn paint(&mut self, target: &wgpu::Texture) {
        let (device, queue) = (self.gpu.device(), self.gpu.queue());
        let screen = ScreenDescriptor {
            size_in_pixels: [target.width(), target.height()],
            pixels_per_point: self.context.pixels_per_point(),
        };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = self.painter.update_buffers(device, queue, &mut encoder, &self.shapes, &screen);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
            })],
            ..Default::default()
        });
        self.painter.render(&mut pass.forget_lifetime(), &self.shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
    }
}
