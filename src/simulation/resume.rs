//! Stopping a run and going on with it later.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::{Engine, Options, Simulation};
use crate::error::{Invalid, Result};
use crate::model::controls::Force;
use crate::model::islands::Disturbance;
use crate::model::stride::Stride;
use crate::scene::{PointMass, Scene};
use crate::solver::interface::Order;
use crate::solver::plan::{Group, Plan};
use crate::state::{Sample, State};

/// A time within this share of a frame from a frame's end is at that end.
const ON_A_FRAME: f64 = 1e-9;
/// Two plans' digests are alike within this share of their size.
const ALIKE: f64 = 1e-12;

/// All that calls between steps have done to a run.
pub struct Interventions {
    /// If they have changed the scene: that as it is, and as it was when the substeps were last chosen.
    pub scenes: Option<[Scene; 2]>,
    /// The speed of pins, colliders and winches that the substeps were chosen for, in m/s.
    pub planned_speed: f64,
    pub disturbance: Disturbance,
    /// See `Islands::digest`.
    pub digest: f64,
    /// By particle: those of the last frame, and those for the next.
    pub forces: [BTreeMap<usize, DVec3>; 2],
}

impl Simulation {
    /// Waits, and gives the state with every bit that the backend holds.
    pub(crate) async fn read_exactly(&mut self) -> Result<State> {
        self.finish_async().await?;
        self.exact_snapshot().await
    }

    /// The scene with the keyframes that it started with; or as it is, once its parts have changed.
    pub(crate) fn written_scene(&self) -> &Scene {
        self.rigging.written.as_ref().filter(|_| self.rigging.original.is_none()).unwrap_or(&self.scene)
    }

    pub(crate) fn interventions(&self) -> Interventions {
        Interventions {
            scenes: self.is_changed.then(|| [self.scene.clone(), self.plan.scene.clone()]),
            planned_speed: self.rigging.planned_speed,
            disturbance: self.plan.disturbance,
            digest: self.plan.digest,
            forces: [self.pending.last_forces.clone(), self.pending.steady_forces()],
        }
    }

    /// Goes on from a state of a settled scene.
    pub(crate) async fn resumed(written: Scene, done: Interventions, state: State, options: Options) -> Result<Self> {
        let [scene, planned] = done.scenes.as_ref().map_or([&written; 2], |it| it.each_ref());
        let mut plan = options.plan(planned, done.disturbance)?;
        // Other materials, forces, pins or colliders may have taken the parts anywhere.
        if done.disturbance < Disturbance::Moved && (plan.digest - done.digest).abs() > ALIKE * plan.digest.abs() {
            plan = options.plan(planned, Disturbance::Moved)?;
        }
        check_fit(&plan, &state)?;
        let mut next = Self::unloaded(plan, scene.clone(), options).await?;
        if done.scenes.is_some() {
            (next.is_changed, next.rigging.planned_speed, next.rigging.written) =
                (true, done.planned_speed, Some(written));
            next.engine.set_keyframes(&next.scene);
        }
        next.go_on_from(state).await?;
        let [last, coming] = done.forces;
        next.pending.last_forces = last;
        for (particle, steady) in coming {
            next.pending.forces.insert(particle, Force { particle, steady, ..Force::default() });
        }
        Ok(next)
    }

    /// Loads a state from any solver, substep and `fps`. One that lies within a frame is first stepped to that frame's
    /// end.
    pub(super) async fn go_on_from(&mut self, mut state: State) -> Result<()> {
        let frames = state.time * self.scene.fps;
        state.frame = frames.round() as u64;
        state.stop_pins(&self.scene);
        if (frames - frames.round()).abs() > ON_A_FRAME + 4.0 * f64::EPSILON * frames {
            // A substep much shorter than the others would take out their stretch with a jerk.
            let fewest = self.plan.groups.iter().map(|group| group.schedule.substeps).min().unwrap_or(1);
            state = self.bridged(&state, (frames + 0.5 / f64::from(fewest)).ceil() as u64).await?;
        }
        self.restore(&state)
    }

    /// Steps from a state up to the end of a frame, in substeps that are no longer than the plan's.
    async fn bridged(&mut self, state: &State, frame: u64) -> Result<State> {
        let (mut plan, span) = (Plan::clone(&self.plan), frame as f64 / self.scene.fps - state.time);
        for Group { schedule, .. } in &mut plan.groups {
            schedule.substeps = (span / schedule.h).ceil() as u32;
            schedule.h = span / f64::from(schedule.substeps);
        }
        let plan = Arc::new(plan);
        let mut engine = Engine::new(&plan, &mut self.options.clone())?;
        engine.set_keyframes(&self.scene);
        engine.load(state)?;
        let orders = plan.groups.iter().map(|Group { schedule, .. }| {
            Some(Order::new(&schedule.program, Stride { time: state.time, ..schedule.frame(&self.scene, frame - 1) }))
        });
        engine.advance(&Vec::from_iter(orders), None)?;
        engine.finish().await?;
        let own = std::mem::replace(&mut self.engine, engine);
        self.frame = frame;
        self.check()?;
        let after = self.snapshot().await;
        self.engine = own;
        after
    }
}

/// A state that was read from a file may be of another scene.
fn check_fit(plan: &Plan, state: &State) -> Result<(), Invalid> {
    let can_part =
        |&link: &usize| plan.groups.iter().any(|it| it.numbering.links.own(link).is_some() && it.scene.can_part());
    if !state.memory.parted.keys().all(can_part) {
        return Err(misfit("something in it has parted, and nothing in this scene can"));
    }
    let pieces = plan.scene.pieces();
    let is_on_its_track = |(point, now): (PointMass, Sample)| {
        let [was, is] =
            [point.piece, now.piece].map(|piece| piece.map(|it| pieces.get(it as usize).map(|it| it.track)));
        was == is
    };
    let fits = plan.scene.point_masses().zip(state.samples()).all(is_on_its_track);
    if fits { Ok(()) } else { Err(misfit("its carts are not this scene's")) }
}

pub fn misfit(cause: impl Into<String>) -> Invalid {
    Invalid::new("", cause).hint("resume it with the scene that it was saved from")
}
