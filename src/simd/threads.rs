//! The pool of threads, and what to call the processor.

use std::num::NonZeroUsize;

use fearless_simd::Level;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Explicit particle-substeps in a frame for each thread. With fewer, waking it takes longer than the work.
pub const WORK_FOR_A_THREAD: usize = 30_000;

/// With `None`, as many as the machine has.
pub fn allowed(threads: Option<usize>) -> usize {
    threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
}

/// `None` for one thread.
pub fn pool(threads: usize) -> Result<Option<rayon::ThreadPool>> {
    let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()).transpose();
    pool.map_err(|error| Error::Device(format!("could not start {threads} threads: {error}")))
}

/// Steps each item, and returns the first fault. If `threaded`, the caller is inside a pool.
///
/// The step is behind a pointer, or each of rayon's loops would compile a copy of its kernels.
#[inline(never)]
pub fn first_fault<T: Send, F: Ord + Send>(
    items: &mut [T],
    threaded: bool,
    step: &(dyn Fn(&mut T) -> Option<F> + Sync),
) -> Option<F> {
    if threaded { items.par_iter_mut().filter_map(step).min() } else { items.iter_mut().filter_map(step).min() }
}

/// The same for a step that cannot fail, inside a pool.
#[inline(never)]
pub fn each<T: Send>(items: &mut [T], step: &(dyn Fn(&mut T) + Sync)) {
    items.par_iter_mut().for_each(step);
}

pub fn instructions(level: Level) -> String {
    format!("{level:?}").split('(').next().unwrap_or_default().to_uppercase()
}

/// The widest instruction set that the processor has.
pub fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = LEVEL.get() {
        return level;
    }
    Level::new()
}

#[cfg(test)]
thread_local! {
    /// A narrower one, for the solvers that this thread sets up.
    pub static LEVEL: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}
