//! A window and the surface on it.

use std::sync::Arc;

use tautline::{Gpu, wgpu};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::frontend::failure::{Failure, Outcome};

pub struct Screen {
    pub window: Arc<Window>,
    pub gpu: Gpu,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    /// The size for which the surface is set up, if it is.
    configured: Option<[u32; 2]>,
    size: [u32; 2],
}

fn no_window(cause: impl std::fmt::Display) -> Failure {
    Failure::Refused(format!("could not open a window: {cause}\n  hint: `tautline render` draws without one"))
}

impl Screen {
    pub fn open(event_loop: &ActiveEventLoop) -> Outcome<Self> {
        let size = winit::dpi::LogicalSize::new(1280, 720);
        let attributes = Window::default_attributes().with_title("Tautline").with_inner_size(size);
        let window = Arc::new(event_loop.create_window(attributes).map_err(no_window)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(Gpu::instance_descriptor().with_display_handle(display));
        let surface = instance.create_surface(window.clone()).map_err(no_window)?;
        let gpu = pollster::block_on(Gpu::request(&instance, Some(&surface)))?;
        Ok(Self { window, gpu, instance, surface, configured: None, size: [0; 2] })
    }

    pub fn format(&self) -> Outcome<wgpu::TextureFormat> {
        let formats = self.surface.get_capabilities(self.gpu.adapter()).formats;
        let best = formats.iter().find(|format| format.is_srgb()).or(formats.first());
        best.copied().ok_or_else(|| no_window("the adapter cannot draw on it"))
    }

    /// Notes the window's size, and returns whether the surface must be set up again for that.
    pub fn fits_no_more(&mut self) -> bool {
        let largest = self.gpu.device().limits().max_texture_dimension_2d;
        self.size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(largest));
        !self.size.contains(&0) && self.configured != Some(self.size)
    }

    /// Lets `draw` fill the window. Returns false if the surface had to be set up again first.
    pub fn present(&mut self, draw: impl FnOnce(&wgpu::Texture) -> Outcome) -> Outcome<bool> {
        use wgpu::CurrentSurfaceTexture::*;
        let size = self.size;
        if size.contains(&0) {
            return Ok(true);
        }
        if self.configured != Some(size) {
            self.configure(size)?;
        }
        let frame = match self.surface.get_current_texture() {
            Success(frame) | Suboptimal(frame) => frame,
            Timeout | Occluded => return Ok(true),
            Validation => return Err(Failure::Failed("the window's surface was refused by the driver".into())),
            stale @ (Outdated | Lost) => {
                if matches!(stale, Lost) {
                    self.surface = self.instance.create_surface(self.window.clone()).map_err(no_window)?;
                }
                self.configured = None;
                return Ok(false);
            }
        };
        draw(&frame.texture)?;
        self.window.pre_present_notify();
        self.gpu.queue().present(frame);
        Ok(true)
    }

    fn configure(&mut self, [width, height]: [u32; 2]) -> Outcome {
        let config = self.surface.get_default_config(self.gpu.adapter(), width, height);
        let mut config = config.ok_or_else(|| no_window("the adapter cannot draw on it"))?;
        config.format = self.format()?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        self.surface.configure(self.gpu.device(), &config);
        self.configured = Some([width, height]);
        Ok(())
    }
}
