//! Results go to standard output; progress and messages go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tautline::glam::DVec3;

use crate::failure::{Failure, Outcome};

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static PIPE_IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Prints a result. If the reader has stopped listening, as `head` does, the command still finishes its files.
pub fn say(text: impl Display) -> Outcome {
    match writeln!(io::stdout(), "{text}") {
        // After a hang-up, the terminal is gone.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe || crate::interrupt::is_asked() => {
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

/// Lines up rows under their headings. Columns of numbers keep to the right.
pub fn table<'a>(
    headings: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = impl Into<Vec<String>>>,
) -> String {
    let rows: Vec<Vec<String>> = rows.into_iter().map(Into::into).collect();
    let numeric = |column: usize| {
        rows.iter().all(|row| row[column].is_empty() || row[column].replace(',', "").parse::<f64>().is_ok())
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(Vec::from_iter(headings)).add_rows(&rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if numeric(index) { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.trim_fmt()
}

/// A count with commas between its thousands.
pub fn count(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

/// A count with its noun, in the plural unless it is one.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// To three digits.
pub fn figure(value: f64) -> String {
    rounded(value, 3)
}

/// To nine digits, for checking by hand.
pub fn digits(value: f64) -> String {
    rounded(value, 9)
}

pub fn vector(value: DVec3) -> String {
    format!("({})", value.to_array().map(digits).join(", "))
}

pub fn rounded(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0;
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}
