//! One group of a simulation's islands, to be stepped by itself for `verify` and `bench`.

use std::sync::Arc;

use super::Simulation;
use crate::error::{Error, Result};
use crate::measure::Measures;
use crate::model::divergence::Divergence;
use crate::scene::{Integrator, Scene};
use crate::solver::interface::Order;
use crate::solver::plan::{Group, Plan};
use crate::solver::schedule::Schedule;
use crate::state::State;

/// All of its states and numbers are those of the group's own scene. The simulation must be as it was set up or reset,
/// apart from steps; and it is left with this group out of step with the others.
pub struct Subject<'a> {
    simulation: &'a mut Simulation,
    plan: Arc<Plan>,
    index: usize,
}

impl Simulation {
    pub(crate) fn subject(&mut self, index: usize) -> Subject<'_> {
        Subject { plan: self.plan.clone(), simulation: self, index }
    }
}

impl Subject<'_> {
    pub fn group(&self) -> &Group {
        &self.plan.groups[self.index]
    }

    pub fn scene(&self) -> &Scene {
        &self.group().scene
    }

    pub fn schedule(&self) -> &Schedule {
        &self.group().schedule
    }

    pub fn load(&mut self, state: &State) -> Result<()> {
        self.simulation.engine.load_group(self.index, state)
    }

    pub fn advance(&mut self, order: Order) -> Result<()> {
        let orders = Vec::from_iter((0..self.plan.groups.len()).map(|index| (index == self.index).then_some(order)));
        self.simulation.engine.advance(&orders, None)
    }

    /// Returns whether it has blown up.
    pub async fn finish(&mut self) -> Result<bool> {
        self.simulation.engine.finish().await?;
        Ok(self.simulation.engine.divergence(self.index).is_some())
    }

    pub async fn read(&self, state: &mut State) -> Result<()> {
        self.simulation.engine.read_group(self.index, state).await
    }

    pub fn measure(&self, state: &State) -> Result<Measures> {
        let particles = if self.schedule().integrator == Integrator::Xpbd { state.positions.len() } else { 0 };
        Measures::of(self.scene(), state, &vec![self.schedule().xpbd_substeps(); particles])
    }

    pub fn blow_up(&self, divergence: Divergence) -> Error {
        self.simulation.blow_up(self.group(), divergence)
    }

    /// Whether a user's kernel does the integrating.
    pub fn has_own_step(&self) -> bool {
        self.simulation.options.kernel.as_ref().is_some_and(|kernel| kernel.has_step)
    }
}
