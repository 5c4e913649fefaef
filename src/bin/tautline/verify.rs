//! `tautline verify`

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tautline::verify::{self, Check, Divergence, Fault, Report};
use tautline::{Backend, Gpu, Options, SceneFile, Simulation};

use crate::args::{self, Common};
use crate::console::{self, counted, say, table};
use crate::failure::{Failure, Outcome};
use crate::headline::headline;
use crate::strain;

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
    if common.backend == Some(Backend::Reference) {
        return Err(Failure::Refused("the reference is what the others are held against; choose gpu or cpu".into()));
    }
    let files = match &args.scene {
        Some(scene) => vec![args::open(scene)?],
        None if common.kernel.is_some() => vec![SceneFile::built_in("rope-sphere")?],
        None => SceneFile::catalog().collect(),
    };
    // A GPU is what most needs to be verified, even on scenes that the CPU steps faster.
    let wants_a_gpu = common.backend.is_none_or(|named| named == Backend::Gpu);
    let gpu = wants_a_gpu.then(Gpu::open).and_then(Result::ok);
    let is_hardware = gpu.as_ref().is_some_and(|gpu| !gpu.is_software());
    let options =
        common.options_on(if is_hardware || common.kernel.is_some() { Backend::Gpu } else { Backend::Cpu })?;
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
        strain::warn_so_far(simulation)?;
    }
    say(if json { as_json(name, simulation, &report) } else { as_text(name, simulation, &report) })?;
    Ok(report.passed())
}

fn as_text(name: &str, simulation: &Simulation, report: &Report) -> String {
    let row = |check: &Check| {
        // A comparison's tolerance says little, since the allowance for rounding is often far more.
        let catches = match check.smallest_fault {
            Some(Fault::InAParticle(share)) => format!("{}% in one particle", console::rounded(100.0 * share, 2)),
            Some(Fault::InGravity(share)) => format!("{}% in gravity", console::rounded(100.0 * share, 2)),
            Some(_) => "none".into(),
            None => format!("any over {}", console::rounded(check.tolerance, 2)),
        };
        [
            check.name.into(),
            match 100.0 * check.error / check.tolerance.max(f64::MIN_POSITIVE) {
                share if share < 100.0 => format!("{share:.1}"),
                share => console::rounded(share, 3),
            },
            catches,
            format!("{:.3}", check.time),
            check.particle.map(|particle| particle.to_string()).unwrap_or_default(),
            if check.passed() { "ok" } else { "FAILED" }.into(),
        ]
    };
    let mut lines = vec![
        headline(name, simulation),
        format!(
            "{} beside the f64 reference, in windows of {} that cover {} of a frame's {}; and {}",
            counted(report.restarts as usize, "restart"),
            counted(report.window as usize, "substep"),
            report.substeps_covered,
            simulation.substeps(),
            counted(report.whole_frames as usize, "whole frame"),
        ),
        table(
            ["check", "worst, % of its limit", "smallest fault caught", "at t (s)", "particle", "result"],
            report.checks.iter().map(row),
        ),
    ];
    if let Some(Divergence { time, stage, particle, quantity, expected, got, .. }) = &report.divergence {
        let stage = stage.map_or("over several substeps".into(), |stage| format!("in stage `{stage}`"));
        lines.push(format!("first difference: at t = {time:.5} s, {stage}, the {quantity} of particle {particle}"));
        lines.push(format!("  expected a change of {:?}", expected.to_array()));
        lines.push(format!("  got a change of      {:?}", got.to_array()));
    }
    lines.push(format!("{name} {}\n", if report.passed() { "passes" } else { "FAILS" }));
    lines.join("\n")
}

fn as_json(name: &str, simulation: &Simulation, report: &Report) -> String {
    let check = |check: &Check| {
        json!({
            "name": check.name,
            "error": check.error,
            "tolerance": check.tolerance,
            "time": check.time,
            "particle": check.particle,
            "smallest_fault": match check.smallest_fault {
                Some(Fault::InAParticle(share)) => json!({ "in": "particle", "share": share }),
                Some(Fault::InGravity(share)) => json!({ "in": "gravity", "share": share }),
                _ => json!(null),
            },
            "passed": check.passed(),
        })
    };
    let divergence = |first: &Divergence| {
        json!({
            "time": first.time,
            "stage": first.stage,
            "particle": first.particle,
            "quantity": first.quantity,
            "expected": first.expected.to_array(),
            "got": first.got.to_array(),
        })
    };
    json!({
        "scene": name,
        "backend": simulation.backend().name(),
        "hardware": simulation.hardware(),
        "passed": report.passed(),
        "restarts": report.restarts,
        "substeps": simulation.substeps(),
        "substeps_covered": report.substeps_covered,
        "whole_frames": report.whole_frames,
        "checks": report.checks.iter().map(check).collect::<Vec<_>>(),
        "divergence": report.divergence.as_ref().map(divergence),
        "warnings": console::take_warnings(),
    })
    .to_string()
}
