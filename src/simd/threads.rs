//! The pool of threads, and what to call the processor.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fearless_simd::Level;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Explicit particle-substeps in a frame for each thread. With fewer, waking it takes longer than the work.
pub const WORK_FOR_A_THREAD: usize = 30_000;

/// With `None`, as many as the machine has.
pub fn allowed(threads: Option<usize>) -> usize {
    threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
}

/// `None` for one thread. Its threads work `without_subnormals`.
pub fn pool(threads: usize) -> Result<Option<rayon::ThreadPool>> {
    let spawn =
        |own: rayon::ThreadBuilder| std::thread::Builder::new().spawn(|| without_subnormals(|| own.run())).map(drop);
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn);
    let pool = (threads > 1).then(|| builder.build()).transpose();
    pool.map_err(|error| Error::Device(format!("could not start {threads} threads: {error}")))
}

/// Has the processor round numbers under 10⁻³⁸ to zero meanwhile, as GPUs do. What dies away along a rope or over time
/// passes through them, and an Intel processor takes over a hundred cycles for each.
pub fn without_subnormals<R>(work: impl FnOnce() -> R) -> R {
    cfg_select! {
        any(target_arch = "x86_64", target_arch = "aarch64") => {
            // SAFETY: the compiler assumes the usual mode, so it may keep a subnormal that the processor would drop. Only
            // the solvers run here, and no index or invariant of theirs rests on the difference.
            #[expect(unsafe_code)]
            unsafe { no_denormals::no_denormals(work) }
        }
        _ => work(),
    }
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
    if threaded && items.len() > 1 {
        items.par_iter_mut().filter_map(step).min()
    } else {
        items.iter_mut().filter_map(step).min()
    }
}

/// The same for a step that cannot fail, inside a pool.
#[inline(never)]
pub fn each<T: Send>(items: &mut [T], step: &(dyn Fn(&mut T) + Sync)) {
    items.par_iter_mut().for_each(step);
}

/// Inside a pool: keeps so many of its other threads looking for work meanwhile. One that has gone to sleep takes longer to
/// wake than a stage of a substep takes to run.
pub fn with_helpers_awake<R>(helpers: usize, work: impl FnOnce() -> R) -> R {
    /// A helper gives up after this long without work, so that none holds up a job that it has interrupted.
    const PATIENCE: Duration = Duration::from_micros(500);
    let (is_done, own) = (AtomicBool::new(false), rayon::current_thread_index());
    let help = |_: &rayon::Scope| {
        let mut last = Instant::now();
        while rayon::current_thread_index() != own && !is_done.load(Relaxed) && last.elapsed() < PATIENCE {
            match rayon::yield_now() {
                Some(rayon::Yield::Executed) => last = Instant::now(),
                _ => std::hint::spin_loop(),
            }
        }
    };
    if helpers == 0 {
        return work();
    }
    rayon::in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(help));
        let result = work();
        is_done.store(true, Relaxed);
        result
    })
}

pub fn instructions(level: Level) -> String {
    format!("{level:?}").split('(').next().unwrap_or_default().to_uppercase()
}

/// The widest instruction set that the processor has. `TAUTLINE_AVX2` holds it to that one, for comparing their speeds.
pub fn level() -> Level {
    #[cfg(test)]
    if let Some(level) = LEVEL.get() {
        return level;
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(narrower) = Level::new().as_avx2().filter(|_| std::env::var_os("TAUTLINE_AVX2").is_some()) {
        return Level::Avx2(narrower);
    }
    Level::new()
}

#[cfg(test)]
thread_local! {
    /// A narrower one, for the solvers that this thread sets up.
    pub static LEVEL: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) };
}
