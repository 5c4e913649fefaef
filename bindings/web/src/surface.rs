//! A canvas to draw on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tautline::wgpu::{self, TextureUsages};
use tautline::{Camera, Gpu, Renderer};
use web_sys::OffscreenCanvas;

use crate::{Answer, Thrown, instance, open_gpu};

/// A slow device is given no further picture while it has this many to draw.
const MOST_IN_FLIGHT: u32 = 2;

pub struct Surface {
    pub gpu: Gpu,
    surface: wgpu::Surface<'static>,
    /// The renderer wants an sRGB texture, and a canvas has none. So it draws on this, which is then copied.
    picture: Option<wgpu::Texture>,
    in_flight: Arc<AtomicU32>,
}

impl Surface {
    pub async fn new(canvas: OffscreenCanvas, adapter: Option<String>) -> Answer<Self> {
        let instance = instance();
        let gpu = open_gpu(&instance, adapter).await?;
        let surface = instance.create_surface(wgpu::SurfaceTarget::OffscreenCanvas(canvas))?;
        Ok(Self { gpu, surface, picture: None, in_flight: Arc::default() })
    }

    pub fn is_busy(&self) -> bool {
        self.in_flight.load(Relaxed) >= MOST_IN_FLIGHT
    }

    pub fn draw(&mut self, renderer: &mut Renderer, camera: &Camera, size: [u32; 2]) -> Answer<()> {
        let size = size.map(|side| side.min(self.gpu.device().limits().max_texture_dimension_2d));
        let picture = self.picture.take().filter(|it| [it.width(), it.height()] == size);
        let picture = picture.map_or_else(|| self.configure(size), Ok)?;
        renderer.redraw(camera, &picture, [0, 0, size[0], size[1]])?;
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            return Err(Thrown("the device failed: it can no longer draw on the canvas".into()));
        };
        let (mut encoder, queue) = (self.gpu.device().create_command_encoder(&Default::default()), self.gpu.queue());
        encoder.copy_texture_to_texture(picture.as_image_copy(), frame.texture.as_image_copy(), picture.size());
        queue.submit([encoder.finish()]);
        queue.present(frame);
        let in_flight = self.in_flight.clone();
        in_flight.fetch_add(1, Relaxed);
        queue.on_submitted_work_done(move || _ = in_flight.fetch_sub(1, Relaxed));
        self.picture = Some(picture);
        Ok(())
    }

    fn configure(&self, [width, height]: [u32; 2]) -> Answer<wgpu::Texture> {
        let config = self.surface.get_default_config(self.gpu.adapter(), width, height);
        let mut config = config.ok_or_else(|| Thrown("the adapter cannot draw on a canvas".into()))?;
        config.usage |= TextureUsages::COPY_DST;
        self.surface.configure(self.gpu.device(), &config);
        Ok(self.gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("picture"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: config.format.add_srgb_suffix(),
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        }))
    }
}
