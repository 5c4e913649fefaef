//! The drawing pipelines, for one format of picture.

use wgpu::vertex_attr_array;

use super::layout::Style;
use crate::gpu::Gpu;

pub const SAMPLES: u32 = 4;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const SOURCE: &str = concat!(
    include_str!("../../shaders/render/view.wgsl"),
    include_str!("../../shaders/render/ball.wgsl"),
    include_str!("../../shaders/render/cord.wgsl"),
);

/// A pipeline, and the vertices in the strip that it draws for each instance.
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
}

pub struct Pipelines {
    pub format: wgpu::TextureFormat,
    pub bind_group: wgpu::BindGroup,
    pub backdrop: Shape,
    pub sphere: Shape,
    pub bead: Shape,
    pub dot: Shape,
    pub segment: Shape,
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

impl Pipelines {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat, view: &wgpu::Buffer) -> Self {
        let device = &gpu.device;
        let source = wgpu::ShaderSource::Wgsl(SOURCE.into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("render"), source });
        let group_layout =
            gpu.buffer_layout(wgpu::ShaderStages::VERTEX_FRAGMENT, &[(wgpu::BufferBindingType::Uniform, false)]);
        let layout = gpu.pipeline_layout(&group_layout);
        let shape = |[vertex, fragment]: [&str; 2], buffers: &[Input], constants: &[(&str, f64)], vertices: u32| {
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
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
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
        Self {
            format,
            bind_group: gpu.bind_buffers(&group_layout, [view.as_entire_buffer_binding()]),
            backdrop: shape(["backdrop_vertex", "backdrop_fragment"], &[], &[], 4),
            sphere: ball(48),
            bead: ball(12),
            dot: shape(["dot_vertex", "dot_fragment"], &[POSITIONS, STYLES], &[], 4),
            segment: shape(["segment_vertex", "cord_fragment"], &[POSITIONS, STYLES, NEXT_POSITIONS], &[], 4),
        }
    }
}
