//! A weight on a spring.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::{far_end, lone_particle};
use crate::error::Result;
use crate::measure::same_size;
use crate::scene::{Drive, Scene};
use crate::simulation::Simulation;
use crate::state::State;

/// A share of a length or a speed that is only rounding.
const NEGLIGIBLE: f64 = 1e-9;

/// One weight on one spring from a fixed point, and the numbers that a textbook gives for it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Oscillator {
    /// The weight's number.
    pub particle: usize,
    /// The unit vector from the fixed point toward the weight at rest. Displacements count along it.
    pub axis: DVec3,
    /// The spring's elongation at rest, m·g/k, in m. It is negative for a weight that stands on the spring.
    pub sag: f64,
    /// Where the weight rests, in m.
    pub rest_position: DVec3,
    /// The undamped frequency, √(k/m)/2π, in Hz.
    pub frequency: f64,
    /// The damping and the drag together, over the critical damping.
    pub damping_ratio: f64,
    scene: Scene,
}

impl Oscillator {
    /// The oscillator that a simulation's scene is, if it is one.
    pub fn of(simulation: &Simulation) -> Option<Self> {
        let scene = simulation.scene();
        let ((particle, weight), [spring]) = (lone_particle(scene)?, &scene.springs[..]) else { return None };
        let (anchor, law) = (far_end(scene, spring.ends.map(scene.numbering()), particle)?, spring.law());
        if law.stiffness == 0.0 || !scene.rods.is_empty() || scene.has_carts() {
            return None;
        }
        let offset = (weight.position - anchor).normalize_or(scene.down());
        let stands = !law.pull_only && offset.dot(scene.down()) < NEGLIGIBLE - 1.0;
        let axis = if stands || scene.gravity == DVec3::ZERO { offset } else { scene.down() };
        let (sag, omega) =
            (weight.mass * scene.gravity.dot(axis) / law.stiffness, (law.stiffness / weight.mass).sqrt());
        Some(Self {
            particle,
            axis,
            sag,
            rest_position: anchor + axis * (law.rest_length + sag),
            frequency: omega / TAU,
            damping_ratio: (law.damping / weight.mass + scene.drag) / (2.0 * omega),
            scene: scene.clone(),
        })
    }

    /// Whether these numbers describe the whole run: the weight keeps to its axis, never reaches the fixed point,
    /// and if it hangs on a band, keeps that taut.
    pub fn stays_linear(&self) -> bool {
        self.solution().is_some()
    }

    /// The undamped period, in s.
    pub fn period(&self) -> f64 {
        1.0 / self.frequency
    }

    /// The time between swings with the damping, in s; `None` at critical damping and beyond.
    pub fn damped_period(&self) -> Option<f64> {
        (self.damping_ratio < 1.0 - NEGLIGIBLE).then(|| self.period() / (1.0 - self.damping_ratio.powi(2)).sqrt())
    }

    /// The displacement from rest, the velocity and the acceleration along the axis, in m, m/s and m/s².
    pub fn motion(&self, state: &State) -> Result<[f64; 3]> {
        same_size(&self.scene, state)?;
        let (spring, weight) = (&self.scene.springs[0], &self.scene.particles[self.particle]);
        let ends = spring.ends.map(self.scene.numbering());
        let (position, velocity) = (state.positions[self.particle], state.velocities[self.particle]);
        let inward = (state.positions[ends[0] + ends[1] - self.particle] - position).normalize_or_zero();
        let driving = weight
            .drive
            .map_or(DVec3::ZERO, |drive| drive.force * (TAU * drive.frequency * state.time + drive.phase).sin());
        let force = inward * spring.law().tension(state, ends) + driving;
        let acceleration = force / weight.mass + self.scene.gravity - self.scene.drag * velocity;
        Ok([position - self.rest_position, velocity, acceleration].map(|vector| vector.dot(self.axis)))
    }

    /// The displacement and the velocity at any time, if the motion keeps to the axis and the force stays linear.
    pub(super) fn solution(&self) -> Option<impl Fn(f64) -> DVec2 + use<>> {
        let (law, weight) = (self.scene.springs[0].law(), &self.scene.particles[self.particle]);
        let drive = weight.drive.unwrap_or(Drive { force: DVec3::ZERO, frequency: 0.0, phase: 0.0 });
        let vectors = [weight.position - self.rest_position, weight.velocity, drive.force / weight.mass];
        if vectors
            .iter()
            .any(|vector| vector.reject_from(self.axis).length() > NEGLIGIBLE * (vector.length() + law.rest_length))
        {
            return None;
        }
        let [x0, v0, push] = vectors.map(|vector| vector.dot(self.axis));
        let (omega, forced) = (TAU * self.frequency, TAU * drive.frequency);
        let decay = self.damping_ratio * omega;
        let response = DVec2::new(omega * omega - forced * forced, 2.0 * decay * forced);
        let steady = move |time: f64| {
            if response.length() > NEGLIGIBLE * omega * omega {
                let (sin, cos) = (forced * time + drive.phase - response.to_angle()).sin_cos();
                return push / response.length() * DVec2::new(sin, forced * cos);
            }
            // Undamped and at resonance, it grows without end.
            let (sin, cos) = (omega * time + drive.phase).sin_cos();
            -push / (2.0 * omega) * DVec2::new(time * cos, cos - omega * time * sin)
        };
        let start = DVec2::new(x0, v0) - steady(0.0);
        let solution = move |time: f64| steady(time) + free_motion(start, omega, decay, time);
        // A rubber band must stay taut, and a spring must not pass through its anchor.
        let linear = |DVec2 { x, y: v }| {
            let taut = x + self.sag >= 0.0 && law.stiffness * (x + self.sag) + law.damping * v >= 0.0;
            if law.pull_only { taut } else { x + self.sag + law.rest_length > 0.0 }
        };
        const LOOKS: u32 = 10_000;
        (0..=LOOKS)
            .all(|look| linear(solution(self.scene.duration * f64::from(look) / f64::from(LOOKS))))
            .then_some(solution)
    }
}

/// The solution of x″ + 2·decay·x′ + ω²x = 0, from a displacement and a velocity.
fn free_motion(DVec2 { x, y: v }: DVec2, omega: f64, decay: f64, time: f64) -> DVec2 {
    let (gap, fade) = (decay * decay - omega * omega, (-decay * time).exp());
    let rate = gap.abs().sqrt();
    let (even, odd) = if rate < 1e-6 * omega {
        (fade, fade * time)
    } else if gap < 0.0 {
        (fade * (rate * time).cos(), fade * (rate * time).sin() / rate)
    } else {
        let (slow, fast) = (((rate - decay) * time).exp(), ((-rate - decay) * time).exp());
        ((slow + fast) / 2.0, (slow - fast) / (2.0 * rate))
    };
    DVec2::new(x * even + (v + decay * x) * odd, v * even - (omega * omega * x + decay * v) * odd)
}
