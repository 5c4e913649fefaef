//! Reading bodies, and pushing and placing them between steps.

use glam::{DQuat, DVec3};

use super::Simulation;
use crate::error::{Invalid, Result};
use crate::measure::same_size;
use crate::model::controls::{Edit, Force};
use crate::model::islands::Disturbance::{Moved, Pushed};
use crate::scene::{Body, Handle, Scene, check};
use crate::state::State;

/// One body in one state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyReading {
    /// Of its centre of mass, in m.
    pub position: DVec3,
    /// Since the start. Of the two quaternions that it has, this is the one whose `w` is not negative.
    pub turn: DQuat,
    /// Of its centre of mass, in m/s.
    pub velocity: DVec3,
    /// Its angular velocity in the world's axes, in rad/s.
    pub spin: DVec3,
    /// In kg.
    pub mass: f64,
    /// About its centre of mass, in kg·m²/s.
    pub angular_momentum: DVec3,
    /// Where that centre started.
    home: DVec3,
}

impl BodyReading {
    /// Where a point of it is that started at `start`. Both are in m.
    pub fn place_of(&self, start: impl Into<DVec3>) -> DVec3 {
        self.position + self.turn * (start.into() - self.home)
    }

    /// The reverse.
    pub(crate) fn start_of(&self, place: DVec3) -> DVec3 {
        self.home + self.turn.inverse() * (place - self.position)
    }

    /// Each of a scene's, from a state that has its size.
    pub(crate) fn all(scene: &Scene, state: &State) -> impl Iterator<Item = Self> {
        (0..scene.bodies.len()).map(|index| Self::of(scene, state, index))
    }

    pub(super) fn of(scene: &Scene, state: &State, index: usize) -> Self {
        let (it, node) = (scene.bodies[index].inertial(), state.positions.len() - 2 * (scene.bodies.len() - index));
        let (turn, spin) = (it.turn(state.positions[node + 1]), state.velocities[node + 1] / it.gyration);
        Self {
            position: state.positions[node],
            turn: turn * turn.w.signum(),
            velocity: state.velocities[node],
            spin,
            mass: it.mass,
            angular_momentum: it.angular_momentum(turn, spin),
            home: it.center,
        }
    }
}

impl Simulation {
    /// Reads a body in a state of this simulation.
    pub fn body(&self, body: Handle<Body>, state: &State) -> Result<BodyReading> {
        same_size(&self.scene, state)?;
        Ok(BodyReading::of(&self.scene, state, self.scene.own(body)?.index))
    }

    /// The same for every body, in the scene's order.
    pub fn bodies(&self, state: &State) -> Result<Vec<BodyReading>> {
        same_size(&self.scene, state)?;
        Ok(BodyReading::all(&self.scene, state).collect())
    }

    /// Adds a force in N through a body's centre of mass, and a torque in N·m, that act all through the next frame.
    pub fn push_body(&mut self, body: Handle<Body>, force: impl Into<DVec3>, torque: impl Into<DVec3>) -> Result<()> {
        let (force, torque, (node, gyration)) = (force.into(), torque.into(), self.nodes_of(body)?);
        check::vector("force", force, "N")?;
        check::vector("torque", torque, "N·m")?;
        self.disturb(Pushed)?;
        for (particle, more) in [(node, force), (node + 1, torque / gyration)] {
            self.pending.forces.entry(particle).or_insert(Force { particle, ..Force::default() }).steady += more;
        }
        Ok(())
    }

    /// Gives a body's centre of mass a velocity in m/s, and the body an angular velocity in rad/s.
    pub fn set_body_velocity(
        &mut self,
        body: Handle<Body>,
        velocity: impl Into<DVec3>,
        spin: impl Into<DVec3>,
    ) -> Result<()> {
        let (velocity, spin, (node, gyration)) = (velocity.into(), spin.into(), self.nodes_of(body)?);
        check::vector("velocity", velocity, "m/s")?;
        check::vector("spin", spin, "rad/s")?;
        self.disturb(Pushed)?;
        for (node, velocity) in [(node, velocity), (node + 1, spin * gyration)] {
            let edit = self.edit_node(node);
            (edit.velocity, edit.keeps_velocity) = (velocity, false);
        }
        Ok(())
    }

    /// Puts a body's centre of mass somewhere, in m, with a turn since the start and the velocities that it has. It passes
    /// through whatever is in the way, and what is joined to it must be moved too.
    pub fn place_body(&mut self, body: Handle<Body>, position: impl Into<DVec3>, turn: DQuat) -> Result<()> {
        let (position, (node, _)) = (position.into(), self.nodes_of(body)?);
        check::vector("position", position, "m")?;
        if !turn.normalize().is_finite() {
            return Err(Invalid::new("turn", "is not a rotation").into());
        }
        self.disturb(Moved)?;
        self.edit_node(node).position = Some(position);
        self.edit_node(node + 1).position =
            Some(self.scene.own(body)?.get(&self.scene)?.inertial().node(turn.normalize()));
        Ok(())
    }

    /// Drives one of a body's joints, which count from 0 in the order added: a hinge in rad/s, or a slider in m/s. This replaces
    /// any keyframes, and keeps any limit. In a scene file, a body's hinges come first and its sliders last.
    pub fn set_motor(&mut self, body: Handle<Body>, joint: usize, speed: f64) -> Result<()> {
        let own = self.scene.own(body)?;
        let count = own.get(&self.scene)?.joints.len();
        if joint >= count {
            return Err(Invalid::new("joint", format!("is {joint}, and {body:?} has {count} joints")).into());
        }
        self.change(Pushed, |scene| {
            let joint = &mut scene.bodies[own.index].joints[joint];
            *joint = joint.clone().motor(speed);
            Ok(())
        })
    }

    /// Its centre's number, and its radius of gyration.
    pub(super) fn nodes_of(&self, body: Handle<Body>) -> Result<(usize, f64)> {
        let body = self.scene.own(body)?;
        Ok((self.scene.first_body() + 2 * body.index, body.get(&self.scene)?.inertial().gyration))
    }

    pub(super) fn edit_node(&mut self, node: usize) -> &mut Edit {
        &mut self.pending.edits.entry(node).or_insert((Edit::none(node), DVec3::ZERO)).0
    }
}
