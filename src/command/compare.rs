//! `tautline compare`

use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use tautline::StagedFile;
use tautline::grade::{Grader, Trace, Verdict};

use crate::command::args::{self, Common};
use crate::command::console::{self, note, say};
use crate::frontend::chart;
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::grades::{self, Row};
use crate::frontend::words;

const CHART_SIZE: [u32; 2] = [960, 540];

#[derive(Args)]
pub struct CompareArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// Trajectories: tables of text, or .npy arrays
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the result as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also write the result to a .csv or .json file, or plot where one file departs to a .png or .svg; repeatable
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Files with no frames or times keep every Nth frame [default: from how many they have]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..1_000_000_000))]
    every: Option<u64>,
}

#[derive(Clone, Copy)]
enum Output {
    Csv,
    Json,
    Plot(chart::Format),
}

const OUTPUTS: [(&str, Output); 4] = [
    ("csv", Output::Csv),
    ("json", Output::Json),
    ("png", Output::Plot(chart::Format::Png)),
    ("svg", Output::Plot(chart::Format::Svg)),
];

pub fn run(args: &CompareArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let grader = Grader::new(&common.scene(&file)?)?.every(args.every);
    let outputs = args.outputs(&[common.inputs(&args.scene, &file)?, args.files.clone()].concat())?;
    let plots = outputs.iter().any(|(output, _)| matches!(output, Output::Plot(_)));
    if plots && args.files.len() > 1 {
        return Err(Failure::Refused("a plot shows one file; name that one alone".into()));
    }
    let bar = console::progress("grading", args.files.len() as u64);
    let grade = |path: &PathBuf| {
        let graded =
            if plots { grader.trace(path) } else { grader.grade(path).map(|verdict| (verdict, Trace::default())) };
        bar.inc(1);
        Row::new(path.to_string_lossy().into(), graded)
    };
    let threads =
        rayon::ThreadPoolBuilder::new().num_threads(common.threads.unwrap_or(0).min(args.files.len())).build();
    let threads = threads.map_err(|error| Failure::Failed(format!("could not start threads: {error}")))?;
    let mut rows: Vec<Row> = threads.install(|| args.files.par_iter().with_max_len(1).map(grade).collect());
    drop(bar);
    rows.sort_by_key(Row::group);
    let print = if args.csv {
        grades::as_csv
    } else if common.json {
        grades::as_json
    } else {
        grades::as_text
    };
    say(print(&rows).trim_end())?;
    outputs.into_iter().try_for_each(|(output, path)| write(output, StagedFile::create(path)?, &rows))?;
    match rows.iter().filter(|row| !matches!(row.verdict, Ok(Verdict::Match { .. }))).count() {
        0 => Ok(()),
        failed => Err(Failure::Failed(format!("{failed} of {} did not match", words::counted(rows.len(), "file")))),
    }
}

impl CompareArgs {
    /// Each file is only tried for now, so that a signal leaves nothing behind.
    fn outputs(&self, inputs: &[PathBuf]) -> Outcome<Vec<(Output, PathBuf)>> {
        let start = |path: &PathBuf| {
            args::check_is_no_input(path, inputs)?;
            Ok((StagedFile::format(path, &OUTPUTS)?, StagedFile::create(path)?.path().into()))
        };
        self.out.iter().map(start).collect()
    }
}

fn write(output: Output, mut file: StagedFile, rows: &[Row]) -> Outcome {
    match output {
        // The mark tells a spreadsheet that the names are UTF-8.
        Output::Csv => file.fill(|out| write!(out, "\u{feff}{}", grades::as_csv(rows)))?,
        Output::Json => file.fill(|out| write!(out, "{}", grades::as_json(rows)))?,
        Output::Plot(_) if rows[0].trace.scene.is_empty() => {
            note(format_args!("there is nothing to plot in {}", file.path().display()));
            return Ok(());
        }
        Output::Plot(format) => file.fill(|out| grades::departure(&rows[0]).write(format, CHART_SIZE, out))?,
    }
    let wrote = format!("wrote {}", file.path().display());
    file.commit()?;
    note(wrote);
    Ok(())
}
