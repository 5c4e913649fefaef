//! The pool of threads, and what to call the processor.

use std::num::NonZeroUsize;

use fearless_simd::Level;

use crate::error::{Error, Result};

/// As many threads as are allowed and of use; `None` for one.
pub fn pool(allowed: Option<usize>, useful: usize) -> Result<Option<rayon::ThreadPool>> {
    let allowed = allowed.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));
    let threads = allowed.min(useful);
    let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()).transpose();
    pool.map_err(|error| Error::Device(format!("could not start {threads} threads: {error}")))
}

pub fn counted_threads(pool: Option<&rayon::ThreadPool>) -> String {
    pool.map_or("1 thread".into(), |pool| format!("{} threads", pool.current_num_threads()))
}

pub fn describe(level: Level, pool: Option<&rayon::ThreadPool>) -> String {
    let level = format!("{level:?}");
    let instructions = level.split('(').next().unwrap_or_default().to_uppercase();
    format!("{instructions}, {}", counted_threads(pool))
}
