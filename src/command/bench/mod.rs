//! `tautline bench`

mod files;
mod suite;
mod suite_report;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use tautline::verify::DEFAULT_TOLERANCE;

use crate::command::args::{self, Common};
use crate::command::console::{self, note, say, take_warnings, warn};
use crate::frontend::bench::contenders::{Contender, contenders};
use crate::frontend::bench::row::Row;
use crate::frontend::bench::survey::Survey;
use crate::frontend::chart::Format;
use crate::frontend::failure::{Failure, Outcome};
use files::Files;
use tautline::{Backend, Error, Gpu};

/// In s, for one scene and for the suite. The second leaves time to write the report within eight minutes.
const BUDGETS: [u64; 2] = [100, 470];
const CHART_SIZE: [u32; 2] = [800, 480];

#[derive(Args)]
pub struct BenchArgs {
    /// A built-in scene's name, or a file [default: rope-sphere]
    scene: Option<PathBuf>,
    /// Verify and time the standard scenes on every backend, in at most eight minutes
    #[arg(long, conflicts_with = "scene")]
    suite: bool,
    /// The folder for report.md, bench.json, bench.csv and any chart [default: tautline-bench, or tautline-bench-suite]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Leave out what would take the whole run past about this many seconds [default: 100, or 470 with --suite]
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u64).range(1..1_000_000))]
    budget: Option<u64>,
}

pub fn run(args: &BenchArgs, common: &Common) -> Outcome {
    let budget = Duration::from_secs(args.budget.unwrap_or(BUDGETS[usize::from(args.suite)]));
    if args.suite { of_the_suite(args, common, Instant::now() + budget) } else { of_a_scene(args, common, budget) }
}

fn of_a_scene(args: &BenchArgs, common: &Common, budget: Duration) -> Outcome {
    let file = args::open(args.scene.as_deref().unwrap_or(Path::new("rope-sphere")))?;
    let scene = common.scene(&file)?;
    let files = args.files("tautline-bench", &["report.md", "bench.csv", "chart.svg", "chart.png"])?;
    let name =
        common.kernel.iter().fold(file.name().to_string(), |name, it| format!("{name}, with {} on gpu", it.display()));
    let ((contenders, gpu), bar) = (lineup(common)?, console::progress("timing", 1));
    let survey = Survey { name, scene, resizes: common.particles.is_none(), processor: None, contenders, gpu, budget };
    let mut report = pollster::block_on(survey.run(|report, [done, all]| {
        bar.suspend(|| report.warnings.iter().for_each(warn));
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    }))?;
    drop(bar);
    report.warnings = take_warnings();
    let json = report.as_json();
    say(if common.json { json.to_string() } else { report.as_text() })?;
    if let Some(files) = files {
        let mut contents = vec![report.as_markdown().into_bytes(), files::csv(&json), Vec::new(), Vec::new()];
        for (format, out) in [Format::Svg, Format::Png].into_iter().zip(&mut contents[2..]) {
            let drawn = report.chart().write(format, CHART_SIZE, out);
            drawn.map_err(|error| Failure::Failed(format!("could not draw the chart: {error}")))?;
        }
        note(format_args!("wrote {}", files.write(contents, json)?));
    }
    check_errors(report.rows.iter().map(|row| (file.name(), row)))
}

fn of_the_suite(args: &BenchArgs, common: &Common, deadline: Instant) -> Outcome {
    if common.changes_the_scene() || common.kernel.is_some() {
        let message = "`--suite` times the standard scenes as they are, so that reports can be compared\n  \
                       hint: `tautline bench SCENE` takes flags that change a scene, and a kernel";
        return Err(Failure::Refused(message.into()));
    }
    let files = args.files("tautline-bench-suite", &["report.md", "bench.csv"])?;
    let (contenders, gpu) = lineup(common)?;
    let mut report = suite::run(contenders, gpu, deadline)?;
    report.warnings = take_warnings();
    let publish = || {
        let json = report.as_json();
        say(if common.json { json.to_string() } else { report.as_text() })?;
        if let Some(files) = files {
            note(format_args!(
                "wrote {}",
                files.write(vec![report.as_markdown().into_bytes(), files::csv(&json)], json)?
            ));
        }
        match report.rows().next() {
            Some(_) => check_errors(report.rows()),
            None => Err(Failure::Failed(
                "the time ran out before any scene was done\n  hint: give a longer `--budget`".into(),
            )),
        }
    };
    let outcome = publish();
    if !report.is_complete {
        // An ordinary exit would unload the driver from under the thread that is still using it.
        signal_hook::low_level::exit(console::report(outcome).into());
    }
    outcome
}

/// The backends that the flags ask for.
fn lineup(common: &Common) -> Outcome<(Vec<Contender>, Option<Gpu>)> {
    let (named, kernel) = (common.backend.filter(|&backend| backend != Backend::Auto), common.own_kernel()?);
    let wanted = |backend: Backend| named.is_none_or(|named| named == backend);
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
    Ok((contenders(wanted, common.threads, gpu.as_ref(), kernel), gpu))
}

fn check_errors<'a>(mut rows: impl Iterator<Item = (&'a str, &'a Row)>) -> Outcome {
    rows.find(|(_, row)| row.timing.error > DEFAULT_TOLERANCE).map_or(Ok(()), |(scene, Row { label, .. })| {
        Err(Failure::Failed(format!("{label} differs from the reference on {scene}; `tautline verify` says where")))
    })
}

impl BenchArgs {
    /// None if the usual folder cannot be written, since the figures are still worth having.
    fn files(&self, usual: &str, names: &'static [&'static str]) -> Outcome<Option<Files>> {
        let Some(folder) = &self.out else {
            return match Files::in_usual_folder(usual, names) {
                Err(Failure::Refused(error)) => {
                    warn(format_args!("no files will be written: {error}"));
                    Ok(None)
                }
                files => files.map(Some),
            };
        };
        Files::create(folder, names).map(Some)
    }
}
