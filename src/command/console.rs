//! Results go to standard output; progress and messages go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::frontend::failure::{Failure, Outcome};

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static PIPE_IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Prints a result. If the reader has stopped listening, as `head` does, the command still finishes its files.
pub fn say(text: impl Display) -> Outcome {
    match writeln!(io::stdout(), "{text}") {
        // After a hang-up, the terminal is gone.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe || crate::command::interrupt::is_asked() => {
            PIPE_IS_CLOSED.store(true, Relaxed)
        }
        written => written.map_err(|error| Failure::Failed(format!("standard output: {error}")))?,
    }
    Ok(())
}

pub fn all_was_heard() -> Outcome {
    match PIPE_IS_CLOSED.load(Relaxed) {
        true => Err(Failure::Failed("standard output: the pipe was closed before all was printed".into())),
        false => Ok(()),
    }
}

pub fn note(text: impl Display) {
    // With standard error gone there is nobody left to tell.
    _ = writeln!(io::stderr(), "{text}");
}

/// Says how a command failed, if it did, and returns its exit status.
pub fn report(outcome: Outcome) -> u8 {
    let Err(failure) = outcome.and_then(|()| all_was_heard()) else { return 0 };
    let (status, kind) = failure.kind();
    note(format_args!("{kind}: {}", failure.message()));
    status
}

/// Prints a warning, unless it has just been given, and keeps it for the JSON result.
pub fn warn(text: impl Display) {
    let (text, mut given) = (text.to_string(), WARNINGS.lock().unwrap_or_else(PoisonError::into_inner));
    if !given.contains(&text) {
        note(format_args!("warning: {text}"));
        given.push(text);
    }
}

/// Warns of any stretch up to a simulation's present frame.
pub fn warn_of_strain(simulation: &mut tautline::Simulation) -> Outcome {
    pollster::block_on(crate::frontend::strain::warnings_so_far(simulation))?.iter().for_each(warn);
    Ok(())
}

/// The warnings since this was last called.
pub fn take_warnings() -> Vec<String> {
    std::mem::take(&mut WARNINGS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// A bar that shows only on a terminal, and clears itself.
pub fn progress(what: impl Into<String>, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(steps).with_message(what.into()).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Shows a bar while kernels are compiled.
pub fn compiling() -> impl Fn(usize, usize) + Send + Sync {
    let bar = Mutex::new(None);
    move |done, all| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        bar.get_or_insert_with(|| progress("compiling shaders", all as u64)).set_position(done as u64);
        bar.take_if(|_| done == all);
    }
}
