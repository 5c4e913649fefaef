//! `tautline explain`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use tautline::Integrator;
use tautline::analysis::{Explanation, Stability, Term};
use tautline::glam::DVec3;
use tautline::{Backend, Simulation};

use crate::command::args::{self, Common};
use crate::command::console::say;
use crate::frontend::failure::{Failure, Outcome};
use crate::frontend::words;
use crate::frontend::words::{counted, digits, table, vector};

#[derive(Args)]
pub struct ExplainArgs {
    /// A built-in scene's name, or a file
    scene: PathBuf,
    /// The particle, by name or number [default: the first that is free to move]
    #[arg(long, value_name = "NAME")]
    particle: Option<String>,
    /// Explain the first substep after this frame. At frame 0 most springs are still at rest
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(0..1_000_000_000))]
    frame: u64,
}

pub fn run(args: &ExplainArgs, common: &Common) -> Outcome {
    let file = args::open(&args.scene)?;
    let mut simulation = args::start(&common.scene(&file)?, common.options_on(Backend::Reference)?)?;
    if args.frame > simulation.scene().frames().max(1) {
        let message = format!(
            "--frame {} is past the scene's last, {}; `--duration` lengthens it",
            args.frame,
            simulation.scene().frames()
        );
        return Err(Failure::Refused(message));
    }
    let first_free =
        || (0..simulation.scene().particle_count()).find(|&it| simulation.is_pinned(it).is_ok_and(|pinned| !pinned));
    let particle = match &args.particle {
        Some(name) => args::particle(simulation.scene(), name)?,
        None => first_free().unwrap_or_default(),
    };
    (0..args.frame).try_for_each(|_| simulation.step())?;
    crate::command::console::warn_of_strain(&mut simulation)?;
    let explanation = Explanation::of(&mut simulation, particle)?;
    say(if common.json { as_json } else { as_text }(file.name(), &simulation, particle, &explanation))
}

fn as_text(name: &str, simulation: &Simulation, particle: usize, explanation: &Explanation) -> String {
    let Explanation { island, mass, substep: h, before, after, forces, stages, .. } = explanation;
    let row = |term: &Term| [term.name.clone(), term.working.clone(), vector(term.value), term.unit.into()];
    let state = |[position, velocity]: [DVec3; 2]| format!("x = {} m, v = {} m/s", vector(position), vector(velocity));
    let sum = ["sum".into(), String::new(), vector(forces.iter().map(|term| term.value).sum()), "N".into()];
    let (method, held) = (island.integrator, if explanation.fixed { ", and is fixed" } else { "" });
    [
        format!(
            "{name}: {method} with {} a frame, so h = {} s",
            counted(island.substeps as usize, "substep"),
            digits(*h)
        ),
        format!("its island is {island}"),
        format!("particle {particle} has m = {} kg{held}", digits(*mass)),
        format!("at frame {} (t = {} s): {}\n", simulation.frame(), digits(simulation.time()), state(*before)),
        table(["force", "working", "value", ""], forces.iter().map(row).chain([sum]))
            + if explanation.stability.is_some() {
                "\n"
            } else {
                "\n(contact, air and bending show only in the stages)\n"
            },
        table(["stage", "working", "value", ""], stages.iter().map(row)) + "\n",
        format!("one substep later: {}", state(*after)),
        explanation
            .stability
            .map_or(format!("largest stable time step: any, under {method}"), |it| stability(it, method, *h)),
    ]
    .join("\n")
}

fn stability(found: Stability, method: Integrator, h: f64) -> String {
    let [frequency, longest, anyhow] =
        [found.frequency, found.longest_step, found.longest_step_in_any_shape].map(words::figure);
    let limit = match found.longest_step {
        f64::INFINITY => "any, since no spring vibrates".into(),
        0.0 => {
            format!("none; with so little damping, {method} makes a vibration of {frequency} rad/s grow at any step")
        }
        step => {
            let verdict = if h <= step { "within it" } else { "TOO LONG" };
            format!("{longest} s, from a vibration of {frequency} rad/s ({anyhow} s in any shape); h is {verdict}")
        }
    };
    format!("largest stable time step: {limit}")
}

fn as_json(name: &str, simulation: &Simulation, particle: usize, explanation: &Explanation) -> String {
    let terms =
        |terms: &[Term]| {
            Value::from_iter(terms.iter().map(
                |it| json!({ "name": it.name, "working": it.working, "value": it.value.to_array(), "unit": it.unit }),
            ))
        };
    let state =
        |[position, velocity]: [DVec3; 2]| json!({ "position": position.to_array(), "velocity": velocity.to_array() });
    json!({
        "scene": name,
        "integrator": explanation.island.integrator.name(),
        "island": crate::frontend::headline::as_json(&explanation.island),
        "frame": simulation.frame(),
        "h": explanation.substep,
        "particle": particle,
        "mass": explanation.mass,
        "fixed": explanation.fixed,
        "before": state(explanation.before),
        "forces": terms(&explanation.forces),
        "stages": terms(&explanation.stages),
        "after": state(explanation.after),
        "frequency": explanation.stability.map(|it| it.frequency),
        "largest_stable_step": explanation.stability.map(|it| it.longest_step),
        "largest_stable_step_in_any_shape": explanation.stability.map(|it| it.longest_step_in_any_shape),
        "warnings": crate::command::console::take_warnings(),
    })
    .to_string()
}
