//! Tells when motion has died out.

use glam::DVec3;

use crate::error::Result;
use crate::measure::same_size;
use crate::model::rates::Rates;
use crate::simulation::{Probe, Simulation};
use crate::solver::implicit::tuning::LEAST_SETTLING;
use crate::solver::plan::Group;
use crate::state::State;

/// Motion has died out at this share of the most that there was.
const DIED_OUT: f64 = 5e-4;
/// A sway that nothing damps never dies out. It counts as rest once no particle has strayed by this share of the
/// furthest that any has gone, for this share of the run. What does die out meets the other test first.
const SWAY: f64 = 5e-3;
const SWAYING_TIME: f64 = 1.0 / 3.0;
/// Of the scene's size: how finely f32 finds a resting place.
const RESOLUTION: f64 = 2e-7;

/// Watches a run, state by state, for the moment when everything is at rest.
///
/// Being slow is not enough, since so is a weight at the end of its swing or one creeping through thick damping. The
/// forces must balance too, as they would with nothing moving. Or else it must long have stayed in one place.
#[derive(Clone, Debug, Default)]
pub struct RestWatch {
    fastest: f64,
    most_unbalanced: f64,
    /// In m.
    furthest: f64,
    /// The time and the positions near which every particle has stayed since.
    stay: (f64, Vec<DVec3>),
}

impl RestWatch {
    /// A watch that has seen nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether this state is at rest, judged beside the states shown before it. A driven scene never is, nor one
    /// with keyframes still to come.
    pub fn is_at_rest(&mut self, simulation: &Simulation, state: &State) -> Result<bool> {
        let scene = simulation.scene();
        same_size(scene, state)?;
        if scene.drives().any(|(_, drive)| drive.force != DVec3::ZERO && drive.frequency > 0.0) {
            return Ok(false);
        }
        let winches = scene.ropes.iter().flat_map(|rope| rope.winch.times());
        if scene.paths().flat_map(|path| path.0.times()).chain(winches).any(|time| time > state.time) {
            return Ok(false);
        }
        if self.has_long_stayed(simulation, state) {
            return Ok(true);
        }
        let speed = state.velocities.iter().map(|velocity| velocity.length()).fold(0.0, f64::max);
        self.fastest = self.fastest.max(speed);
        let ringing = simulation.plan.groups.iter().map(ringing).fold(0.0, f64::max);
        let blur = RESOLUTION * scene.size();
        let slow = speed <= DIED_OUT * self.fastest + blur * ringing;
        // The imbalance is dear to find in a large scene, where the first and the slow states are enough.
        if !slow && state.frame > 0 && state.positions.len() > 1000 {
            return Ok(false);
        }
        let mut still = state.clone();
        still.velocities.fill(DVec3::ZERO);
        still.memory.histories.clear();
        let unbalanced = simulation.probes(&still).map(|probe| released(&probe)).fold(0.0, f64::max);
        self.most_unbalanced = self.most_unbalanced.max(unbalanced);
        // A jerk in a stiff spring says nothing of how far a slow swing still has to go.
        let gravity = Some(scene.gravity.length()).filter(|&gravity| gravity > 0.0).unwrap_or(f64::INFINITY);
        Ok(slow && unbalanced <= DIED_OUT * self.most_unbalanced.min(gravity) + blur * ringing * ringing)
    }

    fn has_long_stayed(&mut self, simulation: &Simulation, state: &State) -> bool {
        let from_start =
            simulation.scene().point_masses().zip(&state.positions).map(|(point, now)| point.position.distance(*now));
        self.furthest = from_start.fold(self.furthest, f64::max);
        let (since, places) = &self.stay;
        let is_near = |(then, now): (&DVec3, &DVec3)| then.distance(*now) < SWAY * self.furthest;
        if places.len() == state.positions.len() && places.iter().zip(&state.positions).all(is_near) {
            return state.time - since >= SWAYING_TIME * state.time;
        }
        self.stay = (state.time, state.positions.clone());
        false
    }
}

/// The fastest that rounding can shake one of a group's particles, in rad/s.
fn ringing(Group { scene, schedule, .. }: &Group) -> f64 {
    match schedule.integrator.is_explicit() {
        true => Rates::new(&scene.thinned(1)).ringing.into_iter().fold(1.0, f64::max),
        false => 1.0 / (LEAST_SETTLING.sqrt() * schedule.h),
    }
}

/// The largest acceleration just after a state in which nothing moves, in m/s².
fn released(probe: &Probe) -> f64 {
    let schedule = &probe.group.schedule;
    if !probe.integrator().is_explicit() {
        let velocities = probe.after_a_substep(&schedule.program).velocities;
        return velocities.iter().map(|velocity| velocity.length() / schedule.h).fold(0.0, f64::max);
    }
    let (reference, stride) = probe.an_instant_after();
    let moment = stride.h * f64::from(stride.substeps);
    reference.points.iter().map(|point| point.velocity.length() / moment).fold(0.0, f64::max)
}
