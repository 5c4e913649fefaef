//! `tautline run`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use serde_json::{Value, json};
use tautline::analysis::{Oscillator, RestWatch};
use tautline::{Body, Checkpoint, Cloth, Integrator, Measures, Scene, Simulation, StagedFile, Trajectory};

use crate::command::args::{self, Common};
use crate::command::console::{self, say};
use crate::command::interrupt;
use crate::command::ledger::{Accounts, figure};
use crate::command::oscillator;
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::headline::{self, headline};
use crate::frontend::strain;
use crate::frontend::words;
use crate::frontend::words::counted;

#[derive(Args)]
pub struct RunArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// Write the motion to a .csv, .npy, .pc2, .pvd or .usda file, or the last frame to an .obj or .vtp; repeatable
    #[arg(long, value_name = "FILE")]
    out: Vec<PathBuf>,
    /// Write each frame's mean and peak tension in every spring, rod and rope segment to a .csv file
    #[arg(long, value_name = "FILE")]
    links: Option<PathBuf>,
    /// Write each frame's mean force on every pin and fixed particle to a .csv file
    #[arg(long, value_name = "FILE")]
    pins: Option<PathBuf>,
    /// Write each body's place, turn and velocities to a .csv file
    #[arg(long, value_name = "FILE")]
    bodies: Option<PathBuf>,
    /// Write each frame's mean force and torque on every collider to a .csv file
    #[arg(long, value_name = "FILE")]
    colliders: Option<PathBuf>,
    /// Keep frames 0, N, 2N and so on; a .pc2 keeps all, or it would play too fast
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..1_000_000_000))]
    every: u64,
    /// Print time, displacement, velocity and acceleration, for a weight on a spring
    #[arg(long)]
    table: bool,
    /// End when the motion has died out, or at the duration if it never does
    #[arg(long)]
    until_rest: bool,
    /// Save the last state, to resume from; also when Ctrl-C ends the run
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved state to the scene's duration, which counts from the first start
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
}

/// What a run leaves to report.
struct Ending {
    at_rest: bool,
    elapsed: f64,
    measures: Measures,
    accounts: Accounts,
    /// The ends of the rope segments that parted.
    parted: Vec<[usize; 2]>,
    /// How many of the cloths' threads tore.
    torn: usize,
    most_substeps: u32,
    /// The table's rows, if it is to be printed as JSON.
    table: Vec<Value>,
}

pub fn run(args: &RunArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let changed = args::prepared(&file, common.settings());
    // With thousands of islands, planning takes longer than a short run. So it is only repeated to place an error.
    let scene = changed.unplanned_scene()?;
    let placed = |failure| changed.scene().map_or_else(Failure::from, |_| failure);
    interrupt::watch();
    if args.outputs().next().is_some() {
        args.check_files(&common.inputs(&args.scene, &file)?)?;
    }
    let trajectory = args.out.iter().try_fold(Trajectory::new(), Trajectory::particles)?;
    let trajectory = args.links.iter().try_fold(trajectory, Trajectory::links)?;
    let trajectory = args.pins.iter().try_fold(trajectory, Trajectory::pins)?;
    let trajectory = args.bodies.iter().try_fold(trajectory, Trajectory::bodies)?;
    let trajectory = args.colliders.iter().try_fold(trajectory, Trajectory::colliders)?;

    let mut simulation = match &args.resume {
        Some(path) => resume(&scene, path, common).map_err(placed)?,
        None => args::start(&scene, common.options()?).map_err(placed)?,
    };
    let oscillator = Oscillator::of(&simulation);
    if args.table && oscillator.is_none() {
        let message = "--table needs a scene that is one weight on one spring from a fixed particle\n  \
                       hint: `--out FILE.csv` writes the motion of any scene";
        return Err(Failure::Refused(message.into()));
    }
    let ending = simulate(&mut simulation, trajectory, oscillator.as_ref().filter(|_| args.table), args, common)?;
    let report = if common.json { as_json } else { as_text };
    say(report(file.name(), &simulation, oscillator.as_ref(), &ending, args))?;
    interrupt::outcome(|| {
        format!("the run ends at frame {} of {}, and its files hold what was done", simulation.frame(), scene.frames())
    })
}

fn resume(scene: &Scene, path: &Path, common: &Common) -> Outcome<Simulation> {
    let checkpoint = Checkpoint::open(path)?;
    if checkpoint.time() > (scene.frames() as f64 / scene.fps()) * (1.0 + 4.0 * f64::EPSILON) {
        return Err(Failure::Refused(format!(
            "{} was saved at t = {} s, after the scene's end\n  hint: give a longer `--duration`",
            path.display(),
            words::digits(checkpoint.time())
        )));
    }
    Ok(args::with_warnings(Simulation::resume(scene, &checkpoint, common.options()?)?))
}

fn simulate(
    simulation: &mut Simulation,
    mut trajectory: Trajectory,
    tabled: Option<&Oscillator>,
    args: &RunArgs,
    common: &Common,
) -> Outcome<Ending> {
    let frames = simulation.scene().frames();
    let bar = console::progress("stepping", frames).with_position(simulation.frame());
    let wants_frames = trajectory.holds_frames() || args.table || args.until_rest;
    let (mut watch, mut table, mut at_rest) = (RestWatch::new(), Vec::new(), false);
    if tabled.is_some() && !common.json {
        bar.finish_and_clear();
        say(oscillator::HEADINGS)?;
    }
    let began = Instant::now();
    loop {
        if wants_frames && simulation.frame().is_multiple_of(args.every) {
            let state = simulation.read()?;
            trajectory.write(simulation, &state)?;
            match tabled {
                Some(oscillator) if common.json => table.push(oscillator::row_as_json(oscillator, &state)?),
                Some(oscillator) => say(oscillator::row(oscillator, &state)?)?,
                None => {}
            }
            at_rest = args.until_rest && watch.is_at_rest(simulation, &state)?;
        } else if trajectory.needs_every_frame()
            || (trajectory.needs_the_frame_before() && (simulation.frame() + 1).is_multiple_of(args.every))
        {
            let state = simulation.read()?;
            trajectory.write_between(simulation, &state)?;
        }
        let is_for_nobody = args.outputs().next().is_none() && console::all_was_heard().is_err();
        if at_rest || simulation.frame() >= frames || interrupt::is_asked() || is_for_nobody {
            break;
        }
        simulation.step()?;
        bar.inc(1);
    }
    simulation.finish()?;
    let (elapsed, last) = (began.elapsed().as_secs_f64(), simulation.read()?);
    trajectory.set_last(simulation, &last)?;
    trajectory.warnings().iter().for_each(console::warn);
    let mut saved = args.start_state()?;
    if let Some(file) = &mut saved {
        let bytes = simulation.checkpoint()?.to_bytes();
        file.fill(|out| out.write_all(&bytes).and_then(|()| out.flush()))?;
    }
    // Neither is lost if the other fails.
    let [finished, committed] = [trajectory.finish(), saved.map_or(Ok(()), StagedFile::commit)];
    finished.and(committed)?;
    let parted = simulation.parted(&last)?;
    let measures = simulation.measure(&last)?;
    strain::warnings(simulation, &measures).iter().for_each(console::warn);
    let accounts = Accounts::new(simulation, &last)?;
    let (torn, most_substeps) = (simulation.torn(&last)?.len(), simulation.most_substeps(&last));
    Ok(Ending { at_rest, elapsed, measures, accounts, parted, torn, most_substeps, table })
}

impl RunArgs {
    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.trajectories().chain(&self.save)
    }

    fn trajectories(&self) -> impl Iterator<Item = &PathBuf> {
        self.out.iter().chain(&self.links).chain(&self.pins).chain(&self.bodies).chain(&self.colliders)
    }

    fn start_state(&self) -> Outcome<Option<StagedFile>> {
        Ok(self.save.as_ref().map(|path| StagedFile::in_format(path, "state")).transpose()?)
    }

    /// Before any time is spent: no output is an input, and the state can be written. It may replace the one that the
    /// run goes on from.
    fn check_files(&self, inputs: &[PathBuf]) -> Outcome {
        self.outputs().try_for_each(|output| args::check_is_no_input(output, inputs))?;
        let Some(path) = &self.save else { return Ok(()) };
        match self.trajectories().any(|other| args::is_same_file(path, other)) {
            true => Err(Failure::Refused(format!(
                "{} is named for the saved state, and for something else too",
                path.display()
            ))),
            false => self.start_state().map(drop),
        }
    }
}

fn as_text(
    name: &str,
    simulation: &Simulation,
    oscillator: Option<&Oscillator>,
    ending: &Ending,
    args: &RunArgs,
) -> String {
    let Measures { kinetic, gravitational, elastic, momentum, .. } = ending.measures;
    let mut lines = vec![headline(name, simulation)];
    lines.extend(headline::islands(simulation).into_iter().map(|line| format!("  {line}")));
    lines.extend(oscillator.map(oscillator::as_text));
    let frames = counted(simulation.frame() as usize, "frame");
    let verb = if args.resume.is_some() { "went on to" } else { "simulated" };
    lines.push(format!("{verb} {:.3} s ({frames}) in {:.3} s", simulation.time(), ending.elapsed));
    if args.until_rest {
        lines.push(
            if ending.at_rest { "it came to rest" } else { "it had not come to rest by the end of the duration" }
                .into(),
        );
    }
    if let Some([a, b]) = ending.parted.first() {
        let among = if ending.parted.len() > 1 { " among others" } else { "" };
        lines.push(format!(
            "{} parted, between particles {a} and {b}{among}",
            counted(ending.parted.len(), "rope segment")
        ));
    }
    let Measures { thread_stretch, worst_thread_stretch, peak_thread_stretch, peak_link_error, .. } = ending.measures;
    if simulation.scene().handles::<Cloth>().len() > 0 {
        let [mean, worst] = [thread_stretch, worst_thread_stretch].map(|it| 100.0 * it);
        let torn = if ending.torn > 0 { format!("; {} tore", counted(ending.torn, "thread")) } else { String::new() };
        lines
            .push(format!("threads at the end: stretched by {mean:.3}% on average, and {worst:.2}% at the most{torn}"));
        if simulation.uses(Integrator::Xpbd) {
            lines.push(format!("the worst thread of the whole run: stretched by {:.2}%", 100.0 * peak_thread_stretch));
        }
    }
    if ending.most_substeps > simulation.substeps() {
        lines.push(format!("to hold their threads, frames took up to {} substeps", ending.most_substeps));
    }
    if peak_link_error > 0.0 && strain::is_recorded(simulation) {
        lines.push(format!(
            "the worst rod or rope segment of the whole run: stretched by {}%",
            words::figure(100.0 * peak_link_error)
        ));
    }
    let [kinetic, gravitational, elastic] = [kinetic, gravitational, elastic].map(figure);
    let momentum = momentum.to_array().map(figure).join(", ");
    lines.push(format!("energy at the end: kinetic {kinetic} J, gravitational {gravitational} J, elastic {elastic} J"));
    lines.push(format!("momentum at the end: [{momentum}] kg·m/s"));
    lines.extend(ending.accounts.lines(simulation));
    lines.extend(args.outputs().map(|path| format!("wrote {}", path.display())));
    lines.join("\n")
}

fn as_json(
    name: &str,
    simulation: &Simulation,
    oscillator: Option<&Oscillator>,
    ending: &Ending,
    args: &RunArgs,
) -> String {
    let Measures { kinetic, gravitational, elastic, momentum, .. } = ending.measures;
    json!({
        "scene": name,
        "backend": simulation.backend().name(),
        "backend_reason": simulation.backend_reason(),
        "hardware": simulation.hardware(),
        "integrator": simulation.integrator().name(),
        "substeps": simulation.substeps(),
        "most_substeps": ending.most_substeps,
        "islands": Vec::from_iter(simulation.islands().iter().map(headline::as_json)),
        "particles": simulation.scene().particle_count(),
        "bodies": simulation.scene().handles::<Body>().len(),
        "frames": simulation.frame(),
        "time": simulation.time(),
        "elapsed": ending.elapsed,
        "at_rest": args.until_rest.then_some(ending.at_rest),
        "energy": {
            "kinetic": kinetic,
            "gravitational": gravitational,
            "elastic": elastic,
            "total": ending.measures.energy(),
        },
        "ledger": ending.accounts.ledger_as_json(),
        "peak_tensions": ending.accounts.peaks_as_json(),
        "momentum": momentum.to_array(),
        "parted": ending.parted,
        "torn": ending.torn,
        "thread_stretch": { "mean": ending.measures.thread_stretch, "worst": ending.measures.peak_thread_stretch },
        "link_stretch": { "worst": ending.measures.peak_link_error },
        "oscillator": oscillator.map(oscillator::as_json),
        "table": args.table.then_some(&ending.table),
        "outputs": args.outputs().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "warnings": console::take_warnings(),
    })
    .to_string()
}
