//! `tautline bench`

mod files;
mod report;
mod survey;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use tautline::verify::DEFAULT_TOLERANCE;

use crate::args::{self, Common};
use crate::console::{note, say, take_warnings, warn};
use crate::failure::{Failure, Outcome};
use files::Files;

#[derive(Args)]
pub struct BenchArgs {
    /// A built-in scene's name, or a file
    #[arg(default_value = "rope-sphere")]
    scene: PathBuf,
    /// The folder for report.md, bench.json, bench.csv, chart.svg and chart.png [default: tautline-bench]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Leave out the sizes that would take the whole run past about this many seconds
    #[arg(long, value_name = "S", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..1_000_000))]
    budget: u64,
}

pub fn run(args: &BenchArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let scene = common.scene(&file)?;
    let files = match (args.out.as_deref().map_or_else(Files::in_usual_folder, Files::create), &args.out) {
        (Err(Failure::Refused(error)), None) => {
            warn(format_args!("no files will be written: {error}"));
            None
        }
        (files, _) => Some(files?),
    };
    let name =
        common.kernel.iter().fold(file.name().to_string(), |name, it| format!("{name}, with {} on gpu", it.display()));
    let mut report = survey::run(&name, &scene, common, Duration::from_secs(args.budget))?;
    report.warnings = take_warnings();
    say(if common.json { report.as_json().to_string() } else { report.as_text() })?;
    if let Some(files) = files {
        note(format_args!("wrote {}", files.write(&report)?));
    }
    match report.rows.iter().find(|row| row.timing.error > DEFAULT_TOLERANCE) {
        Some(row) => {
            Err(Failure::Failed(format!("{} differs from the reference; `tautline verify` says where", row.label)))
        }
        None => Ok(()),
    }
}
