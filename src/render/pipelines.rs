//! The drawing pipelines, for one format of picture.

use wgpu::vertex_attr_array;

use super::layout::{CartStyle, ClothVertex, LinkStyle, MeshVertex, Style};
use super::railway;
use crate::gpu::Gpu;

pub const SAMPLES: u32 = 4;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const SOURCE: &str = concat!(
    include_str!("../../shaders/render/view.wgsl"),
    include_str!("../../shaders/render/ball.wgsl"),
    include_str!("../../shaders/render/cord.wgsl"),
    include_str!("../../shaders/render/link.wgsl"),
    include_str!("../../shaders/render/cart.wgsl"),
    include_str!("../../shaders/render/cloth.wgsl"),
);

/// A pipeline, and the vertices that it draws for each instance.
pub struct Shape {
    pipeline: wgpu::RenderPipeline,
    vertices: u32,
}

impl Shape {
    pub fn draw(&self, pass: &mut wgpu::RenderPass, instances: u32, buffers: &[wgpu::BufferSlice]) {
        if instances > 0 {
            pass.set_pipeline(&self.pipeline);
            (0..).zip(buffers).for_each(|(slot, &buffer)| pass.set_vertex_buffer(slot, buffer));
            pass.draw(0..self.vertices, 0..instances);
        }
    }

    /// Draws triangles of so many corners in all, from their vertices and the indices of those.
    pub fn draw_indexed(&self, pass: &mut wgpu::RenderPass, corners: u32, [vertices, indices]: [wgpu::BufferSlice; 2]) {
        if corners > 0 {
            pass.set_pipeline(&self.pipeline);
            pass.set_vertex_buffer(0, vertices);
            pass.set_index_buffer(indices, wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..corners, 0, 0..1);
        }
    }

    /// Draws one mesh of any size.
    pub fn draw_vertices(&self, pass: &mut wgpu::RenderPass, vertices: u32, buffer: wgpu::BufferSlice) {
        Self { pipeline: self.pipeline.clone(), vertices }.draw(pass, vertices.min(1), &[buffer]);
    }
}

pub struct Pipelines {
    pub format: wgpu::TextureFormat,
    pub group_layout: wgpu::BindGroupLayout,
    pub backdrop: Shape,
    pub sphere: Shape,
    pub bead: Shape,
    pub dot: Shape,
    pub segment: Shape,
    pub rod: Shape,
    pub coil: Shape,
    pub cart: Shape,
    pub mesh: Shape,
    pub cloth: Shape,
}

const fn per_instance(stride: usize, attributes: &[wgpu::VertexAttribute]) -> Option<wgpu::VertexBufferLayout<'_>> {
    Some(wgpu::VertexBufferLayout {
        array_stride: stride as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes,
    })
}

type Input = Option<wgpu::VertexBufferLayout<'static>>;
const POSITIONS: Input = per_instance(16, &vertex_attr_array![0 => Float32x3]);
const STYLES: Input =
    per_instance(size_of::<Style>(), &vertex_attr_array![1 => Float32x2, 2 => Unorm8x4, 3 => Unorm8x4]);
const NEXT_POSITIONS: Input = per_instance(16, &vertex_attr_array![4 => Float32x3]);
const LINKS: Input =
    per_instance(size_of::<LinkStyle>(), &vertex_attr_array![0 => Uint32x2, 1 => Float32x4, 2 => Unorm8x4]);
const CARTS: Input = per_instance(size_of::<CartStyle>(), &vertex_attr_array![0 => Uint32, 1 => Float32]);
const MESH: Input = Some(wgpu::VertexBufferLayout {
    array_stride: size_of::<MeshVertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &vertex_attr_array![2 => Float32x3, 3 => Float32x3, 4 => Unorm8x4],
});
const CLOTH: Input = Some(wgpu::VertexBufferLayout {
    array_stride: size_of::<ClothVertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &vertex_attr_array![0 => Uint32x3, 1 => Unorm8x4, 2 => Unorm8x4],
});

impl Pipelines {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let device = &gpu.device;
        let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("render"), source });
        let (uniform, table) = (wgpu::BufferBindingType::Uniform, wgpu::BufferBindingType::Storage { read_only: true });
        let group_layout = gpu.buffer_layout(
            wgpu::ShaderStages::VERTEX_FRAGMENT,
            &[uniform, table, table, table].map(|kind| (kind, false)),
        );
        let layout = gpu.pipeline_layout(&[&group_layout]);
        let shape = |[vertex, fragment]: [&str; 2], buffers: &[Input], constants: &[(&str, f64)], vertices: u32| {
            // What the shaders make from the vertex index alone is one strip.
            let topology = if buffers.contains(&MESH) || buffers.contains(&CLOTH) {
                wgpu::PrimitiveTopology::TriangleList
            } else {
                wgpu::PrimitiveTopology::TriangleStrip
            };
            let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(vertex),
                layout: Some(&layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
                    buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(format.into())],
                }),
                primitive: wgpu::PrimitiveState { topology, ..Default::default() },
                // Depth is reversed, which keeps its precision at any distance.
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
                multiview_mask: None,
                cache: None,
            });
            Shape { pipeline, vertices }
        };
        let ball = |rings: u32| {
            let vertices = 2 * rings * (2 * rings + 1);
            shape(["ball_vertex", "surface_fragment"], &[POSITIONS, STYLES], &[("RINGS", rings.into())], vertices)
        };
        let link = |pieces: u32| {
            shape(["link_vertex", "cord_fragment"], &[LINKS], &[("PIECES", pieces.into())], 2 * pieces + 2)
        };
        Self {
            format,
            group_layout,
            rod: link(1),
            coil: link(400),
            cart: shape(["cart_vertex", "surface_fragment"], &[CARTS, MESH], &[], railway::cart_mesh().len() as u32),
            mesh: shape(["mesh_vertex", "mesh_fragment"], &[MESH], &[], 0),
            cloth: shape(["cloth_vertex", "cloth_fragment"], &[CLOTH], &[], 0),
            backdrop: shape(["backdrop_vertex", "backdrop_fragment"], &[], &[], 4),
            sphere: ball(48),
            bead: ball(12),
            dot: shape(["dot_vertex", "dot_fragment"], &[POSITIONS, STYLES], &[], 4),
            segment: shape(["segment_vertex", "cord_fragment"], &[POSITIONS, STYLES, NEXT_POSITIONS], &[], 4),
        }
    }
}
