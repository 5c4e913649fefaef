//! `bench --suite`: the standard scenes on every backend, within a fixed time.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Instant;

use tautline::bench::Workload;
use tautline::{Error, Gpu, Scene};

use super::suite_report::SuiteReport;
use crate::command::console;
use crate::frontend::bench::contenders::{Contender, REFERENCE, SOFTWARE};
use crate::frontend::bench::machine::Machine;
use crate::frontend::bench::row::Row;
use crate::frontend::failure::{Failure, Outcome};

/// Built-in scenes, each with its particles if it is resized. They are springs, five plain scenes, and then everyday ones.
const SCENES: [(&str, Option<usize>); 13] = [
    ("rope-sphere", Some(1_000_000)),
    ("heavy-rope", None),
    ("long-rope", None),
    ("rope-field", None),
    ("drape", None),
    ("hang", None),
    ("balloon", None),
    ("heap", None),
    ("knot", None),
    ("flag", None),
    ("tablecloth", None),
    ("hammock", None),
    ("skirt", None),
];

enum News {
    Machine(Machine),
    /// A scene's rows from one pass, and why any are missing.
    Scene(&'static str, Vec<Row>, Vec<String>),
}

/// The work is on another thread, since one frame on a slow machine may outlast the deadline. If the report is not
/// complete, that thread is still running.
pub fn run(all: Vec<Contender>, gpu: Option<Gpu>, deadline: Instant) -> Outcome<SuiteReport> {
    let (sender, receiver) = mpsc::channel();
    let mut report = SuiteReport::new(all.iter().map(|it| it.label).collect());
    // The slow ones have their turn last, so that they are the ones to run out of time.
    let (slow, fast): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| [REFERENCE, SOFTWARE].contains(&it.label));
    let passes = Vec::from_iter([fast, slow].into_iter().filter(|pass| !pass.is_empty()));
    let bar = console::progress("timing", (passes.len() * SCENES.len()) as u64);
    let worker = std::thread::Builder::new().spawn(move || {
        _ = sender.send(News::Machine(pollster::block_on(Machine::measure(gpu.as_ref()))?));
        time_all(&passes, &sender)
    });
    let worker = worker.map_err(|error| Failure::Failed(format!("could not start a thread: {error}")))?;
    loop {
        match receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(News::Machine(machine)) => report.machine = machine,
            Ok(News::Scene(name, rows, notes)) => {
                report.add(name, rows, notes);
                bar.inc(1);
            }
            Err(RecvTimeoutError::Timeout) => return Ok(report),
            Err(RecvTimeoutError::Disconnected) => {
                worker.join().map_err(|_| Failure::Failed("the benchmark's thread failed".into()))??;
                report.is_complete = true;
                return Ok(report);
            }
        }
    }
}

fn time_all(passes: &[Vec<Contender>], sender: &Sender<News>) -> Outcome {
    let mut workloads = Vec::new();
    for pass in passes {
        for (index, (name, particles)) in SCENES.into_iter().enumerate() {
            if index == workloads.len() {
                let scene = Scene::built_in(name)?;
                workloads.push(Workload::new(&particles.map_or(Ok(scene.clone()), |count| scene.resized(count))?)?);
            }
            let (mut rows, mut notes) = (Vec::new(), Vec::new());
            for Contender { label, options } in pass {
                match workloads[index].time(options.clone()) {
                    Err(refusal @ Error::TooLarge(_)) => notes.push(format!("{label} cannot hold {name}: {refusal}")),
                    timed => rows.push(Row { label, timing: timed?, speedup: None }),
                }
            }
            _ = sender.send(News::Scene(name, rows, notes));
        }
    }
    Ok(())
}
