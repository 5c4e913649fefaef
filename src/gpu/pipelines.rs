//! A device's cache of pipelines, which all of its simulations and islands share. A solver only asks for them, so that
//! all of a scene's can be compiled side by side.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};

use super::Gpu;
use super::buffers::Bindings;
use super::composer::Shader;
use super::device::{failed, is_debugged};
use crate::error::Result;

/// A user's kernel makes new shaders each time that it is saved, so the oldest make room.
const MOST_SHADERS: usize = 128;
/// In bytes. Drivers' compilers recurse deeply, and expect the stack of a main thread.
const COMPILER_STACK: usize = 8 << 20;

#[derive(Debug, Default)]
pub struct Cache(Mutex<VecDeque<(Shader, Arc<Kernels>)>>);

/// A compiled shader, with the pipelines of those of its entry points that have been asked for.
#[derive(Debug)]
pub struct Kernels {
    module: wgpu::ShaderModule,
    pipelines: Mutex<HashMap<&'static str, Arc<Pipeline>>>,
}

#[derive(Debug)]
pub struct Pipeline {
    pub entry: &'static str,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    /// Or why the device refused it.
    compiled: OnceLock<Result<wgpu::ComputePipeline, String>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gpu {
    pub(crate) fn kernels(&self, shader: &Shader) -> Result<Arc<Kernels>> {
        if let Some((_, kernels)) = lock(&self.shared.pipelines.0).iter().find(|(known, _)| known == shader) {
            return Ok(kernels.clone());
        }
        let source = shader.compose()?;
        let module = self.refusable(|| self.shader(&source)).map_err(failed)?;
        let (kernels, mut cache) =
            (Arc::new(Kernels { module, pipelines: Mutex::default() }), lock(&self.shared.pipelines.0));
        cache.truncate(MOST_SHADERS - 1);
        cache.push_front((shader.clone(), kernels.clone()));
        Ok(kernels)
    }

    /// How many pipelines its cache holds.
    #[doc(hidden)]
    pub fn pipeline_count(&self) -> usize {
        lock(&self.shared.pipelines.0).iter().map(|(_, it)| lock(&it.pipelines).len()).sum()
    }

    /// Compiles those that have been asked for since the last call. `progress` hears on this thread how many are done, and
    /// of how many.
    pub(crate) fn compile_wanted(&self, progress: &dyn Fn(usize, usize)) -> Result<()> {
        let (wanted, next) = (std::mem::take(&mut *lock(&self.wanted)), AtomicUsize::new(0));
        if wanted.is_empty() {
            return Ok(());
        }
        let compile_next = || wanted.get(next.fetch_add(1, Relaxed)).map(|pipeline| _ = pipeline.get(self));
        // GL lends its context to one thread at a time, and gives up on one that has waited a second.
        let is_serial =
            self.adapter().get_info().backend == wgpu::Backend::Gl || is_debugged() || cfg!(target_family = "wasm");
        let threads = if is_serial { 0 } else { std::thread::available_parallelism().map_or(1, usize::from) };
        progress(0, wanted.len());
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, threads.min(wanted.len())) {
                let work = move || std::iter::from_fn(compile_next).for_each(|done| _ = sender.send(done));
                // What no thread could be started for is left to this one.
                _ = std::thread::Builder::new().stack_size(COMPILER_STACK).spawn_scoped(scope, work);
            }
            let all = receiver.into_iter().chain(std::iter::from_fn(compile_next));
            all.enumerate().for_each(|(before, ())| progress(before + 1, wanted.len()));
        });
        self.save_pipelines();
        wanted.iter().try_for_each(|pipeline| pipeline.get(self).map(drop))
    }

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
            cache: self.pipeline_cache(),
        };
        self.device().create_compute_pipeline(&descriptor)
    }
}

impl Kernels {
    /// An entry point always takes bindings of the same kinds.
    pub fn pipeline(&self, gpu: &Gpu, entry: &'static str, bindings: &[&Bindings]) -> Arc<Pipeline> {
        let create = || {
            let layout = gpu.pipeline_layout(&Vec::from_iter(bindings.iter().map(|it| &it.layout)));
            Arc::new(Pipeline { entry, module: self.module.clone(), layout, compiled: OnceLock::new() })
        };
        let (pipeline, mut wanted) =
            (lock(&self.pipelines).entry(entry).or_insert_with(create).clone(), lock(&gpu.wanted));
        if !matches!(pipeline.compiled.get(), Some(Ok(_))) && !wanted.iter().any(|it| Arc::ptr_eq(it, &pipeline)) {
            wanted.push(pipeline.clone());
        }
        pipeline
    }
}

impl Pipeline {
    /// Compiles it, if that has not been done.
    pub fn get(&self, gpu: &Gpu) -> Result<&wgpu::ComputePipeline> {
        let compiled = self
            .compiled
            .get_or_init(|| gpu.refusable(|| gpu.compute_pipeline(&self.module, &self.layout, self.entry)));
        compiled.as_ref().map_err(|cause| failed(format_args!("it refused the kernel `{}`: {cause}", self.entry)))
    }
}
