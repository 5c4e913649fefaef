//! The depths as the key light sees them.

use super::canvas;
use super::pipelines::DEPTH;
use crate::error::Result;
use crate::gpu::Gpu;

/// Along each side.
pub const SHADOW_TEXELS: u32 = 2048;

pub struct Shadows {
    pub depths: wgpu::Texture,
    pub layout: wgpu::BindGroupLayout,
    pub bind_group: wgpu::BindGroup,
}

impl Shadows {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let depths = canvas::texture(gpu, [SHADOW_TEXELS; 2], DEPTH, 1, usage)?;
        let sampler = gpu.device().create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        let texture = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entries = [(0, texture), (1, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison))].map(
            |(binding, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::FRAGMENT,
                ty,
                count: None,
            },
        );
        let layout =
            gpu.device().create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let view = depths.create_view(&Default::default());
        let entries = &[(0, wgpu::BindingResource::TextureView(&view)), (1, wgpu::BindingResource::Sampler(&sampler))]
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let bind_group =
            gpu.device().create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });
        Ok(Self { depths, layout, bind_group })
    }
}
