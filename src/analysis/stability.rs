//! The longest step at which an explicit method stays stable on a scene's springs.

use glam::{DMat2, DMat3, DVec2, DVec3};

use crate::model::rates::Rates;
use crate::scatter::scatter;
use crate::scene::{Integrator, Scene};
use crate::state::State;

/// Spring-iterations in the search for the fastest mode, and the most and fewest iterations.
const SEARCH_BUDGET: usize = 40_000_000;
const ITERATIONS: std::ops::RangeInclusive<usize> = 20..=4000;
/// A step is stable while no mode grows by more than rounding.
const NO_GROWTH: f64 = 1e-12;
/// Radians of a mode in a step, or e-foldings of its decay: a step that must be shorter than this is none, and no
/// method is stable at the longer.
const ANGLES: [f64; 2] = [2e-3, 8.0];

/// How long a step can be before a scene's fastest vibration grows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stability {
    /// The fastest vibration in this state, in rad/s.
    pub frequency: f64,
    /// The longest stable step in this state, in s. It is zero if the method gains energy at any step of use, and
    /// infinite if nothing vibrates or decays.
    pub longest_step: f64,
    /// The same from a bound that holds however the springs come to lie.
    pub longest_step_in_any_shape: f64,
}

/// A pair of springs' ends, and the change in the force between them for a change in their span.
type Coupling = ([usize; 2], DMat3);

impl Stability {
    pub(super) fn of(scene: &Scene, state: &State, method: Integrator) -> Self {
        let roots = Vec::from_iter(scene.point_masses().map(|point| point.inverse_mass().sqrt()));
        let (mut stiffness, mut damping) = (Vec::new(), Vec::new());
        for link in scene.links() {
            let span = state.positions[link.ends[1]] - state.positions[link.ends[0]];
            let along = outer(span.normalize_or_zero());
            // A pull stiffens a spring sideways. A push softens it, which no step can cure.
            let sideways = (1.0 - link.law.rest_length / span.length()).max(0.0);
            stiffness.push((link.ends, (along + (DMat3::IDENTITY - along) * sideways) * link.law.stiffness));
            damping.push((link.ends, along * link.law.damping));
        }
        let rates = |mode: &[DVec3]| [&stiffness, &damping].map(|all| dot(mode, &apply(all, &roots, mode)));
        let modes = [&stiffness, &damping].map(|all| rates(&fastest_mode(all, &roots)));
        let longest = |[squared, decay]: [f64; 2]| longest_step(method, squared, decay + scene.drag);
        let Rates { ringing, decay, .. } = Rates::new(scene);
        let bounds = ringing
            .iter()
            .zip(decay)
            .fold([0.0_f64; 2], |most, (ringing, decay)| [most[0].max(ringing * ringing), most[1].max(decay)]);
        let longest_step = longest(modes[0]).min(longest(modes[1]));
        // Damping is what holds a method that gains energy, so there the least of it counts too.
        let in_any_shape = longest(bounds).min(longest([bounds[0], modes[0][1]])).min(longest_step);
        Self { frequency: modes[0][0].sqrt(), longest_step, longest_step_in_any_shape: in_any_shape }
    }
}

fn outer(direction: DVec3) -> DMat3 {
    DMat3::from_cols(direction * direction.x, direction * direction.y, direction * direction.z)
}

fn dot(a: &[DVec3], b: &[DVec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum()
}

/// The matrix, scaled on both sides by the `roots` of the inverse masses so that it is symmetric, times a mode.
fn apply(couplings: &[Coupling], roots: &[f64], mode: &[DVec3]) -> Vec<DVec3> {
    let mut result = vec![DVec3::ZERO; mode.len()];
    for &([a, b], matrix) in couplings {
        let force = matrix * (mode[a] * roots[a] - mode[b] * roots[b]);
        result[a] += force * roots[a];
        result[b] -= force * roots[b];
    }
    result
}

/// Of unit length, by power iteration; zero if there is none.
fn fastest_mode(couplings: &[Coupling], roots: &[f64]) -> Vec<DVec3> {
    let mut mode = Vec::from_iter(std::iter::repeat_with(scatter(0)).take(roots.len()));
    for _ in 0..(SEARCH_BUDGET / (couplings.len() + roots.len())).clamp(*ITERATIONS.start(), *ITERATIONS.end()) {
        mode = apply(couplings, roots, &mode);
        let length = dot(&mode, &mode).sqrt();
        if length == 0.0 {
            break;
        }
        mode.iter_mut().for_each(|part| *part /= length);
    }
    mode
}

/// For x″ = −`squared`·x − `decay`·x′.
fn longest_step(method: Integrator, squared: f64, decay: f64) -> f64 {
    let rate = squared.sqrt().max(decay);
    if rate == 0.0 {
        return f64::INFINITY;
    }
    let is_stable =
        |angle: f64| growth(method, squared * (angle / rate).powi(2), decay * angle / rate) <= 1.0 + NO_GROWTH;
    let [mut stable, mut unstable] = ANGLES;
    if !is_stable(stable) {
        // Euler's limit is decay/ω², however short that is.
        return if method == Integrator::Euler { decay / squared } else { 0.0 };
    }
    for _ in 0..60 {
        let middle = stable.midpoint(unstable);
        *if is_stable(middle) { &mut stable } else { &mut unstable } = middle;
    }
    stable / rate
}

/// The most by which one step of unit length multiplies such a mode.
fn growth(method: Integrator, squared: f64, decay: f64) -> f64 {
    let kick = |share: f64| DMat2::from_cols(DVec2::new(1.0, -share * squared), DVec2::new(0.0, 1.0 - share * decay));
    let drift = DMat2::from_cols(DVec2::X, DVec2::ONE);
    let slope = kick(1.0) + drift - DMat2::IDENTITY * 2.0;
    let series = |order: u8| {
        (1..=order).rev().fold(DMat2::IDENTITY, |sum, term| DMat2::IDENTITY + slope * sum / f64::from(term))
    };
    let step = match method {
        Integrator::Euler => series(1),
        Integrator::Midpoint | Integrator::Heun => series(2),
        Integrator::Rk4 => series(4),
        Integrator::SymplecticEuler => drift * kick(1.0),
        _ => kick(0.5) * drift * kick(0.5),
    };
    let (half_trace, determinant) = (step.x_axis.x.midpoint(step.y_axis.y), step.determinant());
    let discriminant = half_trace * half_trace - determinant;
    if discriminant < 0.0 { determinant.sqrt() } else { half_trace.abs() + discriminant.sqrt() }
}
