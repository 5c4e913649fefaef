//! Opening a device, and making calls on it without a panic.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};

use super::disk_cache::DiskCache;
use super::pipelines::Pipeline;
use crate::error::{Error, Result};

/// An open graphics device. Clones share it, so that simulations and a renderer can use the same buffers.
#[derive(Clone, Debug)]
pub struct Gpu {
    adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// The first error that the device reported. wgpu would otherwise panic on it.
    fault: Arc<OnceLock<String>>,
    is_lent: bool,
    pub(super) shared: Arc<Shared>,
    /// The pipelines that one simulation has asked for, and that have yet to be compiled.
    pub(super) wanted: Arc<Mutex<Vec<Arc<Pipeline>>>>,
}

type Verdict = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

/// What a device's clones have in common besides.
#[derive(Default)]
pub(super) struct Shared {
    pub pipelines: super::pipelines::Cache,
    disk_cache: Option<DiskCache>,
    pub cursors: OnceLock<wgpu::Buffer>,
    name: OnceLock<String>,
    /// The error scopes that have yet to answer. A native device answers at once, and a browser later.
    verdicts: Mutex<Vec<Verdict>>,
}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shared").finish_non_exhaustive()
    }
}

fn answer(verdict: &mut Verdict) -> Poll<Option<wgpu::Error>> {
    verdict.as_mut().poll(&mut Context::from_waker(Waker::noop()))
}

impl Gpu {
    /// Opens the best adapter: hardware before software. `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` narrow the choice.
    pub fn open() -> Result<Self> {
        pollster::block_on(Self::best())
    }

    pub(crate) async fn best() -> Result<Self> {
        Self::request(&Self::instance(), None).await
    }

    /// Opens the best adapter of an instance, among those that can draw on `surface` if one is given.
    pub async fn request(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<Self> {
        let draws = |adapter: &wgpu::Adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface));
        let adapter = usable(instance).await.into_iter().find(draws).ok_or(Error::NoAdapter)?;
        Self::on(adapter).await
    }

    /// Borrows an application's own device, which needs WebGPU's default limits for compute shaders and no feature.
    ///
    /// Its handlers for errors and for loss stay the application's. Once it is lost, calls fail with
    /// [`Error::Device`].
    pub fn from_device(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let (own, usual) = (device.limits(), wgpu::Limits::default());
        let limits = [
            (
                "max_storage_buffers_per_shader_stage",
                own.max_storage_buffers_per_shader_stage,
                usual.max_storage_buffers_per_shader_stage,
            ),
            (
                "max_compute_invocations_per_workgroup",
                own.max_compute_invocations_per_workgroup,
                usual.max_compute_invocations_per_workgroup,
            ),
            ("max_compute_workgroup_size_x", own.max_compute_workgroup_size_x, usual.max_compute_workgroup_size_x),
            (
                "max_compute_workgroup_storage_size",
                own.max_compute_workgroup_storage_size,
                usual.max_compute_workgroup_storage_size,
            ),
        ];
        if let Some((name, own, usual)) = limits.into_iter().find(|(_, own, usual)| own < usual) {
            return Err(failed(format_args!(
                "its {name} is {own}, and {usual} is needed; request it with `wgpu::Limits::default()`"
            )));
        }
        let (adapter, device, queue) = (adapter.clone(), device.clone(), queue.clone());
        Ok(Self {
            adapter,
            device,
            queue,
            fault: Arc::default(),
            is_lent: true,
            shared: Arc::default(),
            wanted: Arc::default(),
        })
    }

    /// The adapters that could run a simulation, the best first.
    pub fn adapters() -> Vec<wgpu::Adapter> {
        pollster::block_on(usable(&Self::instance()))
    }

    /// The adapter that was opened.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    /// The device, on which to create surfaces' configurations and textures.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The queue that all work goes to.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Whether a driver only imitates a GPU on the CPU. Its times say nothing about a real one.
    pub fn is_software(&self) -> bool {
        is_software(&self.adapter)
    }

    /// Names an adapter that a browser has left without a name.
    #[doc(hidden)]
    pub fn set_name(&self, name: String) {
        _ = self.shared.name.set(name);
    }

    /// The one that `best` would open.
    pub(crate) async fn best_adapter() -> Option<wgpu::Adapter> {
        usable(&Self::instance()).await.into_iter().next()
    }

    /// DirectX 12 is used only with DXC, since FXC takes many minutes over the implicit solver's fused kernel.
    #[doc(hidden)]
    pub fn instance_descriptor() -> wgpu::InstanceDescriptor {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backend_options.dx12.shader_compiler = wgpu::Dx12Compiler::default_dynamic_dxc();
        descriptor.with_env()
    }

    fn instance() -> wgpu::Instance {
        wgpu::Instance::new(Self::instance_descriptor())
    }

    pub(crate) async fn on(adapter: wgpu::Adapter) -> Result<Self> {
        let offered = adapter.limits();
        // WebGPU's defaults, so that what runs here runs anywhere, with the adapter's own sizes.
        let limits = wgpu::Limits {
            max_buffer_size: offered.max_buffer_size,
            max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
            max_compute_workgroup_storage_size: offered.max_compute_workgroup_storage_size,
            ..wgpu::Limits::default().using_resolution(offered.clone()).or_worse_values_from(&offered)
        };
        let extras = wgpu::Features::PIPELINE_CACHE | wgpu::Features::SUBGROUP | wgpu::Features::TIMESTAMP_QUERY;
        Self::with(adapter.features() & extras, limits, adapter).await
    }

    pub(crate) async fn with(
        required_features: wgpu::Features,
        required_limits: wgpu::Limits,
        adapter: wgpu::Adapter,
    ) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("tautline"),
            required_features,
            required_limits,
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(failed)?;
        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        device.set_device_lost_callback(move |_, reason| _ = on_loss.set(format!("it was lost: {reason}")));
        let shared = Arc::new(Shared {
            disk_cache: DiskCache::open(&adapter, &device).filter(|_| !is_debugged()),
            ..Shared::default()
        });
        Ok(Self { adapter, device, queue, fault, is_lent: false, shared, wanted: Arc::default() })
    }

    /// A clone with its own list of pipelines to compile.
    pub(crate) fn for_a_simulation(&self) -> Self {
        Self { wanted: Arc::default(), ..self.clone() }
    }

    pub(crate) fn pipeline_cache(&self) -> Option<&wgpu::PipelineCache> {
        self.shared.disk_cache.as_ref().map(|it| &it.pipelines)
    }

    pub(crate) fn save_pipelines(&self) {
        self.shared.disk_cache.iter().for_each(DiskCache::save);
    }

    /// Whether both are clones of one. wgpu's own equality can confuse the devices of two instances.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.fault, &other.fault)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.shared.verdicts.lock().unwrap_or_else(PoisonError::into_inner).retain_mut(|verdict| {
            answer(verdict).map(|error| error.map(|error| self.fault.set(error.to_string()))).is_pending()
        });
        self.fault.get().map_or(Ok(()), |fault| Err(failed(fault)))
    }

    /// Makes calls whose errors `check` is to report. A lent device's handler is the application's, and may panic.
    pub(crate) fn guarded<T>(&self, calls: impl FnOnce(&wgpu::Device) -> T) -> T {
        let (result, error) =
            if self.is_lent { self.scoped(|| calls(&self.device)) } else { (calls(&self.device), None) };
        error.into_iter().for_each(|error| self.fail(error));
        result
    }

    /// Makes calls whose errors leave the device fit for other work.
    pub(super) fn refusable<T>(&self, calls: impl FnOnce() -> T) -> Result<T, String> {
        let (result, error) = self.scoped(calls);
        error.map_or(Ok(result), |error| Err(error.to_string()))
    }

    fn scoped<T>(&self, calls: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Internal, OutOfMemory, Validation].map(|it| self.device.push_error_scope(it));
        let result = calls();
        (result, scopes.into_iter().rev().filter_map(|scope| self.close(scope)).reduce(|first, _| first))
    }

    /// From now on `check` reports this, unless there was an earlier fault.
    pub(super) fn fail(&self, cause: impl fmt::Display) {
        _ = self.fault.set(cause.to_string());
    }

    /// A scope's error, if it has one by now. Any later one is left to `check`.
    fn close(&self, scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
        let mut verdict: Verdict = Box::pin(scope.pop());
        let Poll::Ready(error) = answer(&mut verdict) else {
            self.shared.verdicts.lock().unwrap_or_else(PoisonError::into_inner).push(verdict);
            return None;
        };
        error
    }

    /// What `create` makes, unless the device's memory is full.
    pub(crate) fn allocate<T>(&self, create: impl FnOnce(&wgpu::Device) -> T) -> Option<T> {
        self.guarded(|device| {
            let scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
            let made = create(device);
            self.close(scope).is_none().then_some(made)
        })
    }

    /// Creates a buffer, or says what would not fit.
    pub(crate) fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let (megabytes, largest) = (size.div_ceil(1_000_000), self.device.limits().max_buffer_size);
        if size > largest {
            let limit = largest / 1_000_000;
            return Err(Error::TooLarge(format!("the {label} need {megabytes} MB, and a buffer holds {limit} MB")));
        }
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        let full = || Error::TooLarge(format!("the {label} need {megabytes} MB, and its memory is full"));
        self.allocate(|device| device.create_buffer(&descriptor)).ok_or_else(full)
    }

    /// Creates a buffer that holds `bytes`.
    pub(crate) fn filled(&self, label: &str, bytes: &[u8], usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        // Bindings cannot be empty, and GL wants uniforms in whole vectors.
        let size = bytes.len().max(1).next_multiple_of(16) as u64;
        let buffer = self.buffer(label, size, usage | wgpu::BufferUsages::COPY_DST)?;
        self.write(&buffer, 0, bytes);
        Ok(buffer)
    }

    /// A layout of buffers at bindings 0, 1, 2 and so on, each with its kind and whether its offset is dynamic.
    pub(crate) fn buffer_layout(
        &self,
        visibility: wgpu::ShaderStages,
        kinds: &[(wgpu::BufferBindingType, bool)],
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, &(ty, has_dynamic_offset))| {
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
            wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
        };
        let entries: Vec<_> = (0..).zip(kinds).map(entry).collect();
        self.guarded(|it| {
            it.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        })
    }

    pub(crate) fn shader(&self, source: &str) -> wgpu::ShaderModule {
        #[cfg(test)]
        SOURCES.with_borrow_mut(|sources| sources.insert(source.into()));
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.guarded(|it| it.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("tautline"), source }))
    }

    pub(crate) fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        let descriptor = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
        self.guarded(|device| device.create_pipeline_layout(&descriptor))
    }

    pub(crate) fn bind_buffers<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        buffers: impl IntoIterator<Item = wgpu::BufferBinding<'a>>,
    ) -> wgpu::BindGroup {
        let entry =
            |(binding, buffer)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) };
        let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
        self.guarded(|it| it.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries }))
    }

    pub(crate) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        self.guarded(|device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()]);
        });
    }
}

pub(crate) fn failed(cause: impl fmt::Display) -> Error {
    Error::Device(cause.to_string())
}

/// Names the adapter, its API and its driver, and says so if it is software.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.adapter.get_info();
        let kind = if self.is_software() { "software adapter " } else { "" };
        write!(f, "{kind}{} on {:?}", self.shared.name.get().unwrap_or(&info.name), info.backend)?;
        if info.driver_info.is_empty() { Ok(()) } else { write!(f, ", driver {}", info.driver_info) }
    }
}

/// Whether `WGPU_DEBUG` is set. A tool that captures the calls should then see every compilation, in the same order each time.
pub(super) fn is_debugged() -> bool {
    wgpu::InstanceFlags::empty().with_env().contains(wgpu::InstanceFlags::DEBUG)
}

pub(crate) fn is_software(adapter: &wgpu::Adapter) -> bool {
    // The adapter that runs nothing stands for hardware in the tests.
    let info = adapter.get_info();
    info.device_type == wgpu::DeviceType::Cpu && info.backend != wgpu::Backend::Noop
}

async fn usable(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
    let mut adapters = instance.enumerate_adapters(wgpu::Backends::all()).await;
    adapters.retain(|adapter| {
        adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
            && adapter.get_info().name.to_lowercase().contains(&wanted)
    });
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        (is_software(adapter), info.backend == wgpu::Backend::Gl, info.device_type != wgpu::DeviceType::DiscreteGpu)
    });
    adapters
}

#[cfg(test)]
thread_local! {
    /// Every shader that this thread has compiled.
    pub static SOURCES: std::cell::RefCell<std::collections::BTreeSet<String>> = Default::default();
}
