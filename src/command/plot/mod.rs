//! `tautline plot`

mod convergence;
mod quantity;

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use tautline::analysis::Exact;
use tautline::{Backend, Error, Integrator, Scene, Simulation, StagedFile, State};

use crate::command::args::{self, Common};
use crate::command::console::{self, say, warn};
use crate::frontend::chart::{Chart, Curve, Format, Role};
use crate::frontend::failure::{Failure, Outcome};
use quantity::{Quantity, Subject};

/// A longer run is sampled at fewer frames. No picture has the pixels for more.
const MOST_POINTS: u64 = 20_000;
/// Of overlaid runs, one with this many times the kinetic energy of the calmest may leave the picture.
const RUNAWAY: f64 = 10.0;
const SMALLEST: [u32; 2] = [320, 200];

#[derive(Args)]
pub struct PlotArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// The .png or .svg file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What to plot; several with commas [default: a weight's displacement, a rod's angle, or the energies]
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    quantity: Vec<Quantity>,
    /// The quantity along the bottom [default: time]
    #[arg(long, value_name = "NAME", ignore_case = true, hide_possible_values = true)]
    against: Option<Quantity>,
    /// A phase portrait: the quantity's rate of change against itself
    #[arg(long, conflicts_with = "against")]
    phase: bool,
    /// Error against step size, on the reference unless a backend is named
    #[arg(long, conflicts_with_all = ["quantity", "against", "phase", "particle"])]
    convergence: bool,
    /// Overlay these, with commas between them [default: the scene's; with --convergence, all that can step it]
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "integrator")]
    integrators: Vec<Integrator>,
    /// The particle to follow, by name or number [default: the last one on a rod or spring]
    #[arg(long, value_name = "NAME")]
    particle: Option<String>,
    /// Width and height, in pixels
    #[arg(long, value_name = "WxH", default_value = "960x540", value_parser = args::size)]
    size: [u32; 2],
}

pub fn run(args: &PlotArgs, common: &Common) -> Outcome {
    let source = args::open(&args.scene)?;
    let (name, scene) = (source.name(), common.scene(&source)?);
    if args.size[0] < SMALLEST[0] || args.size[1] < SMALLEST[1] {
        return Err(Failure::Refused(format!(
            "a plot needs at least {}x{} pixels for its labels",
            SMALLEST[0], SMALLEST[1]
        )));
    }
    let format = StagedFile::format(&args.out, &[("png", Format::Png), ("svg", Format::Svg)])?;
    // Only tried for now, so that a signal leaves nothing behind.
    StagedFile::create(&args.out)?;
    let chart = if args.convergence {
        let mut able = Integrator::ALL[1..].to_vec();
        able.retain(|&integrator| convergence::handles(&scene, integrator));
        // These two are the last, and each is compared only when it is named or no earlier one can be.
        let explicit = able.iter().filter(|it| !matches!(it, Integrator::Implicit | Integrator::Xpbd)).count();
        able.truncate(explicit.max(1));
        let named: Vec<_> = args.integrators.iter().copied().chain(common.integrator).collect();
        let options = common.options_on(if common.kernel.is_some() { Backend::Gpu } else { Backend::Reference })?;
        convergence::chart(name, &scene, &if named.is_empty() { able } else { named }, &options)?
    } else {
        motion_chart(name, &scene, args, common)?
    };
    let mut file = StagedFile::create(&args.out)?;
    file.fill(|out| chart.write(format, args.size, out))?;
    file.commit()?;
    if common.json {
        let curves: Vec<_> =
            chart.curves.iter().map(|curve| json!({ "label": curve.label, "points": curve.points, "runs_away": curve.role == Role::Runaway })).collect();
        return say(json!({
            "out": args.out.to_string_lossy(),
            "title": chart.title,
            "axes": chart.labels,
            "log10": chart.logarithmic,
            "curves": curves,
            "warnings": console::take_warnings(),
        }));
    }
    say(format_args!("wrote {}", args.out.display()))
}

fn motion_chart(name: &str, scene: &Scene, args: &PlotArgs, common: &Common) -> Outcome<Chart> {
    let with = |&integrator: &Integrator| scene.clone().set_integrator(integrator).clone();
    let scenes =
        if args.integrators.is_empty() { vec![scene.clone()] } else { args.integrators.iter().map(with).collect() };
    let options = common.options()?;
    let mut runs = scenes.iter().map(|scene| args::start(scene, options.clone())).collect::<Outcome<Vec<_>>>()?;
    let start = runs[0].read()?;
    let subject = Subject::new(&runs[0], &start, args.particle.as_deref())?;
    let (x, ys) = axes(args, &subject)?;
    let frames: Vec<u64> = (0..=scene.frames()).step_by(scene.frames().div_ceil(MOST_POINTS).max(1) as usize).collect();
    let tracer = |label: String, role| Tracer::new(subject.clone(), x, &ys, &label, role);

    // Each with the most kinetic energy that it had.
    let (mut traced, overlaid) = (Vec::new(), runs.len() > 1);
    for simulation in &mut runs {
        let bar = console::progress(simulation.integrator().name(), scene.frames());
        let mut tracer = tracer(
            if overlaid || ys.len() == 1 { simulation.integrator().to_string() } else { String::new() },
            Role::Measured,
        );
        let mut peak = 0.0_f64;
        for &frame in &frames {
            match (simulation.frame()..frame).try_for_each(|_| simulation.step()).and_then(|()| simulation.read()) {
                Ok(state) => {
                    tracer.add(simulation, &state)?;
                    peak = if overlaid { peak.max(simulation.measure(&state)?.kinetic) } else { 0.0 };
                    if Some(&frame) == frames.last() {
                        let found = simulation.measure(&state)?;
                        bar.suspend(|| crate::frontend::strain::warnings(simulation, &found).iter().for_each(warn));
                    }
                }
                // Beside others, a method that fails is part of the lesson.
                Err(blow_up @ (Error::BlowUp(_) | Error::Rope(_))) if overlaid => {
                    bar.suspend(|| warn(format_args!("{}'s curve ends early: {blow_up}", simulation.integrator())));
                    peak = f64::INFINITY;
                    break;
                }
                Err(other) => return Err(other.into()),
            }
            bar.set_position(frame);
        }
        traced.push((tracer.curves, peak));
    }
    let (calmest, mut curves) = (traced.iter().map(|it| it.1).fold(f64::INFINITY, f64::min), Vec::new());
    for (own, peak) in traced {
        let role = if peak.is_infinite() || peak > RUNAWAY * calmest { Role::Runaway } else { Role::Measured };
        curves.extend(own.into_iter().map(|curve| Curve { role, ..curve }));
    }
    if let Some(exact) = Exact::of(&runs[0]) {
        let mut tracer = tracer("exact".into(), Role::Exact);
        frames.iter().try_for_each(|&frame| tracer.add(&runs[0], &exact.state(frame)))?;
        curves.extend(tracer.curves);
    }

    let shared_name = if ys.len() == 1 {
        ys[0].name()
    } else if ys[0].unit() == "J" {
        "energy".into()
    } else {
        ys.iter().map(|y| y.name()).collect::<Vec<_>>().join(", ")
    };
    let of = if ys.iter().chain([&x]).any(|quantity| quantity.is_of_a_particle()) {
        format!(", particle {}", subject.particle)
    } else {
        String::new()
    };
    Ok(Chart {
        title: format!("{name}{of}: {shared_name} against {}", x.name()),
        labels: [format!("{} ({})", x.name(), x.unit()), format!("{shared_name} ({})", ys[0].unit())],
        logarithmic: false,
        curves,
    })
}

/// The quantity along the bottom, and those up the side.
fn axes(args: &PlotArgs, subject: &Subject) -> Outcome<(Quantity, Vec<Quantity>)> {
    use Quantity::*;
    let ys = match (&args.quantity[..], subject.usual_quantity()) {
        ([], Some(usual)) => vec![usual],
        ([], None) if args.phase || args.particle.is_some() => vec![Y],
        ([], None) if args.integrators.len() > 1 => vec![Energy],
        ([], None) => vec![Energy, Kinetic, Gravitational, Elastic],
        (given, _) => given.to_vec(),
    };
    if let Some(odd) = ys.iter().find(|y| y.unit() != ys[0].unit()) {
        return Err(Failure::Refused(format!(
            "{} and {} have different units, so they cannot share an axis",
            ys[0].name(),
            odd.name()
        )));
    }
    match (args.phase, &ys[..], ys[0].rate()) {
        (false, ..) => Ok((args.against.unwrap_or(Time), ys)),
        (true, &[y], Some(rate)) => Ok((y, vec![rate])),
        _ => Err(Failure::Refused(
            "--phase takes one of displacement, angle, x, y and z; --against pairs any two".into(),
        )),
    }
}

/// Gathers one run's curves.
struct Tracer<'a> {
    subject: Subject,
    x: Quantity,
    ys: &'a [Quantity],
    curves: Vec<Curve>,
}

impl<'a> Tracer<'a> {
    fn new(subject: Subject, x: Quantity, ys: &'a [Quantity], run: &str, role: Role) -> Self {
        let label = |y: &Quantity| {
            if ys.len() == 1 {
                run.into()
            } else {
                format!("{run} {}", y.name().replace("energy", "total")).trim().into()
            }
        };
        Self {
            subject,
            x,
            ys,
            curves: ys.iter().map(|y| Curve { label: label(y), points: Vec::new(), role }).collect(),
        }
    }

    fn add(&mut self, simulation: &Simulation, state: &State) -> Outcome {
        let x = self.subject.read(self.x, simulation, state)?;
        for (curve, &y) in self.curves.iter_mut().zip(self.ys) {
            curve.points.push((x, self.subject.read(y, simulation, state)?));
        }
        Ok(())
    }
}
