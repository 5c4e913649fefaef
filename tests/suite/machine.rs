//! What the tests need from the machine. `scripts/test` provides all of it, and makes any absence a failure.

use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tautline::{Gpu, wgpu};

const STRICT: &str = "TAUTLINE_TEST_STRICT";
/// With this set, the tests' devices have WebGPU's default limits and no more.
const DEFAULT_LIMITS: &str = "TAUTLINE_TEST_DEFAULT_LIMITS";

/// A software device does one thing at a time, so tests that run side by side take different ones of a few.
static DEVICES: [(OnceLock<Option<Gpu>>, AtomicUsize); 4] = [const { (OnceLock::new(), AtomicUsize::new(0)) }; 4];

/// The index of the one that had the fewest users when a test began.
struct Lease(usize);

impl Lease {
    fn new() -> Self {
        let index = (0..DEVICES.len()).min_by_key(|&it| DEVICES[it].1.load(Relaxed)).unwrap();
        DEVICES[index].1.fetch_add(1, Relaxed);
        Self(index)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        DEVICES[self.0].1.fetch_sub(1, Relaxed);
    }
}

/// The calling test's device, or a visible note that there is none.
pub fn gpu() -> Option<&'static Gpu> {
    thread_local!(static LEASE: Lease = Lease::new());
    let gpu = DEVICES[LEASE.with(|lease| lease.0)]
        .0
        .get_or_init(|| match std::env::var_os(DEFAULT_LIMITS) {
            Some(_) => Gpu::adapters().first().map(lent),
            None => Gpu::open().ok(),
        })
        .as_ref();
    match gpu {
        None => missing("a graphics adapter"),
        // Without a Vulkan driver wgpu falls back to GL, which would leave the usual path untested.
        Some(gpu) if std::env::var_os(STRICT).is_some() && std::env::var_os("WGPU_BACKEND").is_none() => {
            assert_ne!(gpu.adapter().get_info().backend, wgpu::Backend::Gl, "there is no Vulkan driver");
        }
        Some(_) => {}
    }
    gpu
}

/// For a test's own device. On GL, closing one on the shared adapter would blank all that the other tests draw.
pub fn unshared_adapter() -> Option<wgpu::Adapter> {
    gpu().map(|_| Gpu::adapters().remove(0))
}

/// A device as an application would open it.
pub fn lent(adapter: &wgpu::Adapter) -> Gpu {
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    Gpu::from_device(adapter, &device, &queue).unwrap()
}

pub fn missing(what: &str) {
    assert!(std::env::var_os(STRICT).is_none(), "this test needs {what}");
    let thread = std::thread::current();
    // Written past the harness, which would hide the output of a test that passes.
    let test = thread.name().unwrap_or("a test");
    let note = format!("SKIPPED: the part of {test} that needs {what}; scripts/test runs it\n");
    std::io::stderr().write_all(note.as_bytes()).unwrap();
}
