//! `tautline run`

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde_json::json;
use tautline::{Simulation, Trajectory};

use crate::args::{self, Common};
use crate::console::{self, count, say};
use crate::failure::Outcome;

#[derive(Args)]
pub struct RunArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// Write the motion to a .csv or .npy file; repeatable
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Keep frames 0, N, 2N and so on
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroU64,
}

pub fn run(args: &RunArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let scene = common.scene(&file)?;
    let kept = Trajectory::new(scene.frames() / args.every + 1);
    let mut trajectory = args.out.iter().try_fold(kept, |trajectory, path| trajectory.particles(path, &scene))?;
    let mut simulation = Simulation::new(&scene, common.options())?;

    let (began, bar) = (Instant::now(), console::progress(file.name(), scene.frames()));
    for frame in 0..=scene.frames() {
        if frame > 0 {
            simulation.step()?;
            bar.inc(1);
        }
        if !args.out.is_empty() && frame % args.every == 0 {
            trajectory.write(&scene, &simulation.read()?)?;
        }
    }
    simulation.finish()?;
    trajectory.finish()?;
    drop(bar);
    summarise(file.name(), &simulation, began.elapsed().as_secs_f64(), args, common)
}

fn summarise(name: &str, simulation: &Simulation, elapsed: f64, args: &RunArgs, common: &Common) -> Outcome {
    if common.json {
        return say(json!({
            "scene": name,
            "backend": simulation.backend().name(),
            "hardware": simulation.hardware(),
            "integrator": simulation.integrator().name(),
            "substeps": simulation.substeps(),
            "particles": simulation.scene().particle_count(),
            "frames": simulation.frame(),
            "time": simulation.time(),
            "elapsed": elapsed,
            "outputs": args.out.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        }));
    }
    say(headline(name, simulation))?;
    say(format_args!("simulated {:.3} s ({} frames) in {elapsed:.3} s", simulation.time(), simulation.frame()))?;
    args.out.iter().try_for_each(|path| say(format_args!("wrote {}", path.display())))
}

/// What runs, how, and on what.
pub fn headline(name: &str, simulation: &Simulation) -> String {
    format!(
        "{name}: {} particles, {} with {} substeps a frame, on {} ({})",
        count(simulation.scene().particle_count()),
        simulation.integrator(),
        simulation.substeps(),
        simulation.backend(),
        simulation.hardware(),
    )
}
