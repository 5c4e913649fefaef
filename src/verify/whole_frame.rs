//! Momentum and energy after a whole frame.
//!
//! Rounding shakes the particles of a fine cloth by more than a small error in gravity moves them in a substep. But
//! it shakes them against each other, so in these sums it cancels, while a fault adds up over particles and substeps.

use glam::{DVec2, DVec3};

use super::comparison::{relative, scale};
use super::judge::{Judge, Task};
use super::sensitivity::ALLOWANCE;
use crate::error::Result;
use crate::measure::Measures;
use crate::model::stride::Stride;
use crate::simulation::Subject;
use crate::state::State;

/// The reference's runs from shaken states.
const TRIALS: usize = 3;
/// To learn how small a fault would show, the reference also runs with gravity off by this share.
const PLANTED: f64 = 0.01;
/// The frames that the reference steps for one comparison.
pub const COST: u64 = TRIALS as u64 + 2;

/// Of the momentum, and of the energy.
pub struct Totals {
    pub errors: [f64; 2],
    /// The least share by which gravity would have had to be off to fail.
    pub sharpness: [f64; 2],
}

impl Totals {
    pub fn new(judge: &mut Judge, subject: &Subject, task: Task, got: &State, tolerance: f64) -> Result<Self> {
        let (after, divergence) = judge.step(task, None);
        divergence.map_or(Ok(()), |divergence| Err(subject.blow_up(divergence)))?;
        let [before, expected] = [subject.measure(task.from)?, subject.measure(&after)?];
        let misses = |state: &State| {
            subject
                .measure(state)
                .map(|it| [it.momentum.distance(expected.momentum), (it.energy() - expected.energy()).abs()])
        };
        let (shaker, mut widest) = (judge.shaker(task), [0.0_f64; 2]);
        for trial in 0..TRIALS {
            let missed = misses(&judge.step(Task { from: &shaker.shaken(task.from, trial), ..task }, Some(trial)).0)?;
            widest = [0, 1].map(|it| widest[it].max(missed[it]));
        }
        // A trial is shaken once, and a backend in every substep.
        let substeps = f64::from(task.stride.substeps);
        let (changes, own) = (changes(&before, &expected), own_rounding(task, &after, &shaker.blurs, judge.bias()));
        // Far from the world's origin, f64 loses digits of the potential.
        let of_sums =
            [0.0, ALLOWANCE * f64::EPSILON * expected.gravitational.abs() * (after.positions.len() as f64).sqrt()];
        let scales =
            [0, 1].map(|it| scale(changes[it], ALLOWANCE * substeps.sqrt() * widest[it] + own[it] + of_sums[it]));

        let stride = Stride { gravity: (1.0 + PLANTED) * task.stride.gravity, ..task.stride };
        let [missed, planted] = [misses(got)?, misses(&judge.step(Task { stride, ..task }, None).0)?];
        let errors = [0, 1].map(|it| relative(missed[it], scales[it]));

        let sharpness = [0, 1].map(|it| PLANTED * tolerance * scales[it] / planted[it]);
        Ok(Self { errors, sharpness })
    }

    pub fn error(&self) -> f64 {
        self.errors[0].max(self.errors[1])
    }
}

/// How far the momentum changed, and how much energy changed its form.
fn changes(before: &Measures, after: &Measures) -> [f64; 2] {
    let forms = |it: &Measures| DVec3::new(it.kinetic, it.gravitational, it.elastic);
    [before.momentum.distance(after.momentum), (forms(after) - forms(before)).abs().element_sum()]
}

/// What the trials do not show, in the momentum and in the energy: a `bias` in every speed in every substep, and the
/// blur that the last substep leaves in the velocities, which is as likely one way as another.
fn own_rounding(task: Task, after: &State, blurs: &[f64], bias: f64) -> [f64; 2] {
    let (fall, mut biased, mut squares) = (task.stride.gravity.length() * task.span(), DVec2::ZERO, DVec2::ZERO);
    for (particle, point) in task.scene.point_masses().enumerate().filter(|(_, point)| !point.fixed) {
        let speed = task.from.velocities[particle].length().max(after.velocities[particle].length()) + fall;
        let blur = blurs[particle] / task.stride.h;
        biased += point.mass * speed * DVec2::new(1.0, speed);
        squares += (point.mass * blur * DVec2::new(1.0, speed + blur)).powf(2.0);
    }
    (biased * bias * f64::from(task.stride.substeps) + ALLOWANCE / 2.0 * squares.powf(0.5)).to_array()
}
