//! A device's cache of pipelines, which all of its simulations and islands share.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use super::Gpu;
use super::buffers::Bindings;
use super::composer::Shader;
use crate::error::Result;

/// A user's kernel makes new shaders each time that it is saved, so the oldest make room.
const MOST_SHADERS: usize = 128;

#[derive(Debug, Default)]
pub struct Cache(Mutex<VecDeque<(Shader, Arc<Kernels>)>>);

/// A compiled shader, with the pipelines of those of its entry points that have been asked for.
#[derive(Debug)]
pub struct Kernels {
    module: wgpu::ShaderModule,
    pipelines: Mutex<HashMap<&'static str, wgpu::ComputePipeline>>,
}

impl Gpu {
    pub(crate) fn kernels(&self, shader: &Shader) -> Result<Arc<Kernels>> {
        let cache = || self.shared.pipelines.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, kernels)) = cache().iter().find(|(known, _)| known == shader) {
            return Ok(kernels.clone());
        }
        let kernels = Arc::new(Kernels { module: self.shader(&shader.compose()?), pipelines: Mutex::default() });
        let mut cache = cache();
        cache.truncate(MOST_SHADERS - 1);
        cache.push_front((shader.clone(), kernels.clone()));
        Ok(kernels)
    }

    /// How many pipelines its cache holds.
    #[doc(hidden)]
    pub fn pipeline_count(&self) -> usize {
        let cache = self.shared.pipelines.0.lock().unwrap_or_else(PoisonError::into_inner);
        cache.iter().map(|(_, it)| it.pipelines.lock().unwrap_or_else(PoisonError::into_inner).len()).sum()
    }
}

impl Kernels {
    /// An entry point always takes bindings of the same kinds.
    pub fn pipeline(&self, gpu: &Gpu, entry: &'static str, bindings: &[&Bindings]) -> wgpu::ComputePipeline {
        let mut pipelines = self.pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        let create = || {
            let layout = gpu.pipeline_layout(&Vec::from_iter(bindings.iter().map(|it| &it.layout)));
            gpu.compute_pipeline(&self.module, &layout, entry)
        };
        pipelines.entry(entry).or_insert_with(create).clone()
    }
}

impl Gpu {
    pub(crate) fn compute_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        layout: &wgpu::PipelineLayout,
        entry: &str,
    ) -> wgpu::ComputePipeline {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(layout),
            module,
            entry_point: Some(entry),
            // Every kernel writes workgroup memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        };
        self.guarded(|device| device.create_compute_pipeline(&descriptor))
    }
}
