//! The textures that are drawn on.

use wgpu::{TextureFormat, TextureUsages};

use super::pipelines::DEPTH;
use crate::error::{Error, Result};
use crate::gpu::Gpu;

pub fn texture(
    gpu: &Gpu,
    size: [u32; 2],
    format: TextureFormat,
    samples: u32,
    usage: TextureUsages,
) -> Result<wgpu::Texture> {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: samples,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    };
    let too_large = || Error::TooLarge(format!("a picture of {}x{} does not fit its memory", size[0], size[1]));
    gpu.allocate(|device| device.create_texture(&descriptor)).ok_or_else(too_large)
}

pub fn depth(gpu: &Gpu, size: [u32; 2], samples: u32) -> Result<wgpu::Texture> {
    texture(gpu, size, DEPTH, samples, TextureUsages::RENDER_ATTACHMENT)
}

/// `colour` is what is drawn on, and what its samples are averaged into. With none, the depths are what is kept.
pub fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    colour: Option<(&wgpu::Texture, Option<&wgpu::Texture>)>,
    depth: &wgpu::Texture,
) -> wgpu::RenderPass<'a> {
    let view = |texture: &wgpu::Texture| texture.create_view(&Default::default());
    let kept = |is_kept: bool| if is_kept { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard };
    let colour = colour.map(|(drawn, averaged)| (view(drawn), averaged.map(view)));
    let attachments = Vec::from_iter(colour.iter().map(|(drawn, averaged)| {
        Some(wgpu::RenderPassColorAttachment {
            view: drawn,
            depth_slice: None,
            resolve_target: averaged.as_ref(),
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: kept(averaged.is_none()) },
        })
    }));
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &attachments,
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &view(depth),
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: kept(colour.is_none()) }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
