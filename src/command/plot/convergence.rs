//! Error against step size, whose slope on logarithmic axes is a method's order.

use tautline::analysis::Exact;
use tautline::{Backend, Error, Integrator, Options, Scene, Simulation, State};

use crate::command::console::{self, warn};
use crate::frontend::chart::{Chart, Curve, Role};
use crate::frontend::failure::{Failure, Outcome};

/// The step is halved this many times.
const HALVINGS: u32 = 5;
/// Where there is no exact solution, the reference stands in with this many times the finest run's substeps.
const FINER: u32 = 16;
/// Errors are taken at about this many moments of the run.
const LOOKS: u64 = 50;

pub fn chart(name: &str, scene: &Scene, integrators: &[Integrator], options: &Options) -> Outcome<Chart> {
    // Explicit methods are stable from about a twentieth of the substeps that `auto` takes for a rope.
    let mut scene = scene.clone();
    let probe = Simulation::new(scene.set_substeps(None).set_integrator(Integrator::Auto), Backend::Reference)?;
    let exact = Exact::of(&probe);
    let coarsest = if exact.is_some() { 1 } else { probe.substeps().div_ceil(4) };
    let frames: Vec<u64> = (1..=scene.frames()).rev().step_by((scene.frames() / LOOKS).max(1) as usize).collect();
    let truth = match &exact {
        Some(exact) => frames.iter().rev().map(|&frame| exact.state(frame)).collect(),
        None => {
            let able =
                [Integrator::Rk4, Integrator::Verlet, Integrator::Implicit].into_iter().find(|&it| handles(&scene, it));
            let best = able.unwrap_or(Integrator::Xpbd);
            states(
                scene.set_integrator(best).set_substeps((coarsest << HALVINGS).saturating_mul(FINER)),
                &Backend::Reference.into(),
                &frames,
            )?
        }
    };

    let bar = console::progress("refining", integrators.len() as u64 * u64::from(HALVINGS + 1));
    let mut curves = Vec::new();
    for &integrator in integrators {
        let mut points = Vec::new();
        for substeps in (0..=HALVINGS).map(|halvings| coarsest << halvings) {
            match states(scene.set_integrator(integrator).set_substeps(substeps), options, &frames) {
                Ok(states) => points
                    .push(((1.0 / (scene.fps() * f64::from(substeps))).log10(), furthest(&states, &truth).log10())),
                Err(Error::BlowUp(_)) => {
                    bar.suspend(|| warn(format_args!("left out: {integrator} blows up at substeps = {substeps}")))
                }
                Err(Error::Rope(fault)) => bar.suspend(|| {
                    warn(format_args!("left out: {integrator} overstretches {} at substeps = {substeps}", fault.rope))
                }),
                Err(other) => return Err(other.into()),
            }
            bar.inc(1);
        }
        points.retain(|(_, error)| error.is_finite());
        let label = order(&points).map_or(integrator.to_string(), |order| format!("{integrator}, slope {order:.2}"));
        curves.push(Curve { label, points, role: Role::Measured });
    }
    if curves.iter().all(|curve| curve.points.is_empty()) {
        return Err(Failure::Failed("no run has an error to plot: each blew up, or was exact".into()));
    }
    let against = if exact.is_some() { "the exact solution" } else { "a far finer f64 run" };
    let labels = ["step size (s)", "largest error in position (m)"].map(String::from);
    Ok(Chart { title: format!("{name}: error against {against}"), labels, logarithmic: true, curves })
}

/// Whether a method can step a scene.
pub fn handles(scene: &Scene, integrator: Integrator) -> bool {
    Simulation::new(scene.clone().set_integrator(integrator).set_substeps(1), Backend::Reference).is_ok()
}

/// `frames` runs from the last to the first.
fn states(scene: &Scene, options: &Options, frames: &[u64]) -> Result<Vec<State>, Error> {
    let mut simulation = Simulation::new(scene, options.clone())?;
    let state =
        |&frame: &u64| (simulation.frame()..frame).try_for_each(|_| simulation.step()).and_then(|()| simulation.read());
    frames.iter().rev().map(state).collect()
}

fn furthest(states: &[State], truth: &[State]) -> f64 {
    let pairs = states.iter().zip(truth).flat_map(|(got, right)| got.positions().iter().zip(right.positions()));
    pairs.map(|(got, right)| got.distance(*right)).fold(0.0, f64::max)
}

/// The median slope between neighbouring points, which neither a wild coarse run nor a floor of rounding sways.
fn order(points: &[(f64, f64)]) -> Option<f64> {
    let mut slopes: Vec<f64> =
        points.windows(2).map(|pair| (pair[0].1 - pair[1].1) / (pair[0].0 - pair[1].0)).collect();
    slopes.sort_by(f64::total_cmp);
    slopes.get(slopes.len() / 2).copied()
}
