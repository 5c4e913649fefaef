//! The backends that `bench` sets against each other.

use tautline::{Backend, Gpu, Kernel, Options};

#[derive(Clone)]
pub struct Contender {
    pub label: &'static str,
    pub options: Options,
}

pub const REFERENCE: &str = "reference";
pub const SOFTWARE: &str = "gpu (software)";
pub const THREADED: &str = "cpu, threaded";

/// Those that are `wanted`, of which `gpu` needs a device.
pub fn contenders(
    wanted: impl Fn(Backend) -> bool,
    threads: Option<usize>,
    gpu: Option<&Gpu>,
    kernel: Option<Kernel>,
) -> Vec<Contender> {
    let mut all = Vec::from_iter(wanted(Backend::Reference).then(|| (REFERENCE, Options::new(Backend::Reference))));
    if wanted(Backend::Cpu) {
        all.push(("cpu, 1 thread", Options::new(Backend::Cpu).threads(1)));
        all.extend((threads != Some(1)).then(|| (THREADED, Options::new(Backend::Cpu).threads(threads))));
    }
    all.extend(gpu.map(|gpu| {
        (if gpu.is_software() { SOFTWARE } else { "gpu" }, Options::new(Backend::Gpu).gpu(gpu).kernel(kernel))
    }));
    all.into_iter().map(|(label, options)| Contender { label, options }).collect()
}
