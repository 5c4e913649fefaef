//! The backends that `bench` sets against each other.

use tautline::{Backend, Error, Gpu, Options};

use crate::args::Common;
use crate::console::note;
use crate::failure::{Failure, Outcome};

#[derive(Clone)]
pub struct Contender {
    pub label: &'static str,
    pub options: Options,
}

pub const REFERENCE: &str = "reference";
pub const SOFTWARE: &str = "gpu (software)";
pub const THREADED: &str = "cpu, threaded";

pub fn contenders(common: &Common) -> Outcome<(Vec<Contender>, Option<Gpu>)> {
    let named = common.backend.filter(|&backend| backend != Backend::Auto);
    let wanted = |backend: Backend| named.is_none_or(|named| named == backend);
    let mut all = Vec::from_iter(wanted(Backend::Reference).then(|| (REFERENCE, Options::new(Backend::Reference))));
    if wanted(Backend::Cpu) {
        all.push(("cpu, 1 thread", Options::new(Backend::Cpu).threads(1)));
        all.extend((common.threads != Some(1)).then(|| (THREADED, Options::new(Backend::Cpu).threads(common.threads))));
    }
    let kernel = common.own_kernel()?;
    if kernel.is_some() && !wanted(Backend::Gpu) {
        return Err(Failure::Refused("a kernel is a shader, which only the `gpu` backend runs".into()));
    }
    let gpu = match wanted(Backend::Gpu).then(Gpu::open).transpose() {
        Err(missing @ Error::NoAdapter) if named.is_none() && kernel.is_none() => {
            note(format_args!("leaving out gpu: {missing}"));
            None
        }
        opened => opened?,
    };
    all.extend(gpu.iter().map(|gpu| {
        (if gpu.is_software() { SOFTWARE } else { "gpu" }, Options::new(Backend::Gpu).gpu(gpu).kernel(kernel.clone()))
    }));
    Ok((all.into_iter().map(|(label, options)| Contender { label, options }).collect(), gpu))
}
