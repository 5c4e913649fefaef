//! Chooses the substeps in a frame: enough to be stable, and more where the motion would visibly gain by it.

use crate::error::Invalid;
use crate::model::rates::Rates;
use crate::scene::check::MAX_SUBSTEPS;
use crate::scene::{Integrator, Scene};

/// Radians of a lone spring's swing in one substep. Verlet's period is then right to 2 parts in 100,000.
const WATCHED_ANGLE: f64 = 0.02;
/// Radians of any mode's swing in one substep: an eighth of the limit of stability, and a period right to 0.3%.
pub const FASTEST_ANGLE: f64 = 0.25;
/// Verlet is of first order in damping, so a rate of decay counts as this many times a frequency.
const DECAY_WEIGHT: f64 = 2.0;
/// How many more substeps a first-order method gets.
const FIRST_ORDER_FACTOR: f64 = 4.0;
/// Accuracy alone asks for no more substeps a second than this: what needs more is too fast to watch.
const MOST_FOR_ACCURACY: f64 = 120_000.0;
/// Substeps a second with colliders. A step is swept as a straight line, and this keeps it within 0.03 mm of its
/// parabola under standard gravity.
const LEAST_WITH_COLLIDERS: f64 = 240.0;
/// Substeps a second for a first-order method, whose free fall is off by gravity·time·h/2: 0.1% after a second.
const LEAST_AT_FIRST_ORDER: f64 = 960.0;
/// Substeps a second with carts, which start, stop and turn within a substep.
const LEAST_WITH_CARTS: f64 = 960.0;
/// A method that gains energy may multiply a mode's by e to this power, over the run or this many seconds.
const MOST_GROWTH: f64 = 0.5;
const SHORTEST_HORIZON: f64 = 10.0;

pub fn needed(scene: &Scene, integrator: Integrator) -> Result<u32, Invalid> {
    let per_second = match integrator {
        Integrator::Implicit => crate::solver::implicit::substeps::substeps_a_second(scene)?,
        Integrator::Xpbd => {
            return Ok((crate::solver::xpbd::substeps::substeps_a_second(scene)? / scene.fps).ceil().max(1.0) as u32);
        }
        explicit => substeps_a_second(scene, explicit),
    };
    let substeps = (per_second / scene.fps).ceil().max(1.0);
    if substeps > f64::from(MAX_SUBSTEPS) && scene.substeps.is_none() {
        let cause = format!("the scene needs {substeps:.3e} substeps a frame, and the limit is {MAX_SUBSTEPS}");
        let hint = "lower the stiffness, damping or drag, use heavier particles or longer rods, raise `fps`, \
                    or leave `integrator` at auto";
        return Err(Invalid::new("run.substeps", cause).hint(hint));
    }
    Ok(substeps as u32)
}

/// Whether a drive or a pass by an attractor is too fast for the most substeps that accuracy asks for.
pub fn is_forced_too_fast(scene: &Scene) -> bool {
    /// Verlet's period is still right to 4 parts in 10,000.
    const LARGEST_ANGLE: f64 = 0.1;
    scene.has_fields()
        && scene.cloths.is_empty()
        && Rates::new(scene).forcing.iter().any(|&rate| rate > LARGEST_ANGLE * MOST_FOR_ACCURACY)
}

fn substeps_a_second(scene: &Scene, integrator: Integrator) -> f64 {
    let rates = Rates::new(scene);
    let rate = |particle: usize| rates.ringing[particle].max(DECAY_WEIGHT * rates.decay[particle]);

    let mut fastest = DECAY_WEIGHT * scene.drag;
    let mut watched = fastest;
    for strand in scene.strands() {
        // The more links a rope has, the less of what one sees lies in its fastest modes.
        let links = (strand.len() - 1).max(1) as f64;
        let strand_rate = strand.map(rate).fold(0.0, f64::max);
        fastest = fastest.max(strand_rate);
        watched = watched.max(strand_rate / links.sqrt());
    }

    for &(swinging, rods) in rates.swinging.iter().filter(|(_, rods)| *rods > 0) {
        fastest = fastest.max(swinging);
        watched = watched.max(swinging / (rods as f64).sqrt());
    }
    watched = rates.forcing.iter().copied().fold(watched, f64::max);

    let mut accurate = watched / WATCHED_ANGLE;
    if matches!(integrator, Integrator::Euler | Integrator::SymplecticEuler) {
        accurate = (accurate * FIRST_ORDER_FACTOR).max(LEAST_AT_FIRST_ORDER);
    }
    if !scene.colliders.is_empty() {
        accurate = accurate.max(LEAST_WITH_COLLIDERS);
    }
    if scene.has_carts() {
        accurate = accurate.max(LEAST_WITH_CARTS);
    }
    // In a substep, Euler multiplies a mode's energy by 1 + (ωh)², and midpoint and Heun by 1 + (ωh)⁴/4.
    let ringing = rates.ringing.iter().copied().fold(0.0, f64::max);
    let horizon = scene.duration.max(SHORTEST_HORIZON) / MOST_GROWTH;
    let bounded = match integrator {
        Integrator::Euler => ringing.powi(2) * horizon,
        Integrator::Midpoint | Integrator::Heun => (ringing.powi(4) * horizon / 4.0).cbrt(),
        _ => 0.0,
    };
    accurate.min(MOST_FOR_ACCURACY).max(fastest / FASTEST_ANGLE).max(bounded)
}
