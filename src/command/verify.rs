//! `tautline verify`

use std::path::PathBuf;

use clap::Args;
use tautline::verify;
use tautline::{Backend, Gpu, Options, SceneFile, Simulation};

use crate::command::args::{self, Common};
use crate::command::console::{self, say};
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::verification::{as_json, as_text, backend};

/// With no scene named, larger ones get fewer copies, so that a software adapter can finish.
const MOST_IN_THE_TOUR: usize = 12_000;

#[derive(Args)]
pub struct VerifyArgs {
    /// A built-in scene's name, or a file [default: every built-in scene, the large ones cut to 12,000 particles]
    scene: Option<PathBuf>,
    /// The error allowed, relative to each particle's change in one restart
    #[arg(long, value_name = "T", default_value_t = verify::DEFAULT_TOLERANCE, allow_negative_numbers = true)]
    tolerance: f64,
}

pub fn run(args: &VerifyArgs, common: &Common) -> Outcome {
    let files = match &args.scene {
        Some(scene) => vec![args::open(scene)?],
        None if common.kernel.is_some() => vec![SceneFile::built_in("rope-sphere")?],
        None => SceneFile::catalog().collect(),
    };
    let wants_a_gpu = common.backend.is_none_or(|named| named == Backend::Gpu);
    let gpu = wants_a_gpu.then(Gpu::open).and_then(Result::ok);
    let is_hardware = gpu.as_ref().is_some_and(|gpu| !gpu.is_software());
    let options = common.options_on(backend(common.backend, || is_hardware || common.kernel.is_some())?)?;
    let (options, mut failed) = (gpu.iter().fold(options, Options::gpu), Vec::new());
    for file in &files {
        let mut scene = common.scene(file)?;
        if args.scene.is_none() && common.particles.is_none() && scene.particle_count() > MOST_IN_THE_TOUR {
            scene = scene.resized(MOST_IN_THE_TOUR)?;
        }
        let mut simulation = args::start(&scene, options.clone())?;
        if !check(file.name(), &mut simulation, args.tolerance, common.json)? {
            failed.push(file.name());
        }
    }
    if failed.is_empty() { Ok(()) } else { Err(differs(&failed.join(", "))) }
}

pub fn differs(scenes: &str) -> Failure {
    Failure::Failed(format!("verification failed for {scenes}"))
}

/// Verifies one simulation and prints the report. Returns whether it passed.
pub fn check(name: &str, simulation: &mut Simulation, tolerance: f64, json: bool) -> Outcome<bool> {
    let bar = console::progress(format!("verifying {name}"), simulation.scene().frames());
    let report = verify::run(simulation, tolerance, || bar.inc(1))?;
    drop(bar);
    if report.passed() {
        console::warn_of_strain(simulation)?;
    }
    if json {
        let mut object = as_json(name, simulation, &report);
        object["warnings"] = console::take_warnings().into();
        say(object)?;
    } else {
        say(as_text(name, simulation, &report))?;
    }
    Ok(report.passed())
}
