//! What the tests need from the machine. `scripts/test` provides all of it, and makes any absence a failure.

use std::io::Write;
use std::sync::OnceLock;

use tautline::{Gpu, wgpu};

const STRICT: &str = "TAUTLINE_TEST_STRICT";

/// One device for all tests, or a visible note that there is none.
pub fn gpu() -> Option<&'static Gpu> {
    static GPU: OnceLock<Option<Gpu>> = OnceLock::new();
    let gpu = GPU.get_or_init(|| Gpu::open().ok()).as_ref();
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

pub fn missing(what: &str) {
    assert!(std::env::var_os(STRICT).is_none(), "this test needs {what}");
    let thread = std::thread::current();
    // Written past the harness, which would hide the output of a test that passes.
    let test = thread.name().unwrap_or("a test");
    let note = format!("SKIPPED: the part of {test} that needs {what}; scripts/test runs it\n");
    std::io::stderr().write_all(note.as_bytes()).unwrap();
}
