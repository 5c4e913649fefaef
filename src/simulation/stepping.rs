//! Advancing by a frame, and copying states out.

use super::Simulation;
use crate::error::Result;
use crate::model::controls::Force;
use crate::solver::interface::Order;
use crate::state::State;

impl Simulation {
    /// Advances one frame.
    ///
    /// On `gpu` this submits the work, and waits only if the device has fallen several frames behind, or if a call has
    /// asked for the backend to be set up again. A blow-up there is therefore reported by a later call, and always by
    /// [`finish`](Self::finish) and [`read`](Self::read).
    pub fn step(&mut self) -> Result<()> {
        pollster::block_on(self.step_async())
    }

    /// [`step`](Self::step), for callers that have an executor of their own.
    pub async fn step_async(&mut self) -> Result<()> {
        self.prepare().await?;
        self.advance(None)?;
        self.engine.keep_pace().await?;
        self.check()
    }

    /// Advances one frame by recording the work in an encoder of the simulation's device. Submit that before any call
    /// that reads, finishes or resets, and before a step that is not recorded. The other backends step at once.
    ///
    /// It waits only if a call has asked for the backend to be set up again, and never after [`finish`](Self::finish).
    pub fn step_into(&mut self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        pollster::block_on(self.prepare())?;
        self.advance(Some(encoder))?;
        self.check()
    }

    async fn prepare(&mut self) -> Result<()> {
        self.check()?;
        self.check_reach()?;
        self.restart_at_sudden_forces()?;
        self.apply_pending().await
    }

    fn advance(&mut self, encoder: Option<&mut wgpu::CommandEncoder>) -> Result<()> {
        self.pending.last_forces = self.pending.steady_forces();
        let all = std::mem::take(&mut self.pending.forces).into_values();
        let forces = self.plan.distribute(all, |force: &mut Force| &mut force.particle);
        let orders = self.plan.groups.iter().zip(&forces).map(|(group, forces)| {
            Some(Order { forces, ..Order::new(&group.schedule.program, group.schedule.frame(&self.scene, self.frame)) })
        });
        self.engine.advance(&Vec::from_iter(orders), encoder)?;
        self.frame += 1;
        Ok(())
    }

    /// Waits until every step is done, and every change has reached the backend.
    pub fn finish(&mut self) -> Result<()> {
        pollster::block_on(self.finish_async())
    }

    /// [`finish`](Self::finish), for callers that have an executor of their own.
    pub async fn finish_async(&mut self) -> Result<()> {
        self.check()?;
        self.apply_pending().await?;
        self.engine.finish().await?;
        self.check()
    }

    /// Waits until every step is done, and copies the state out.
    pub fn read(&mut self) -> Result<State> {
        pollster::block_on(self.read_async())
    }

    /// [`read`](Self::read), for callers that have an executor of their own.
    pub async fn read_async(&mut self) -> Result<State> {
        self.finish_async().await?;
        self.snapshot().await
    }

    /// [`read`](Self::read), into the memory of an earlier state. That stays as it is if the run has blown up.
    pub fn read_into(&mut self, state: &mut State) -> Result<()> {
        self.finish()?;
        state.clear_to(&self.now(0));
        pollster::block_on(self.engine.read(state))
    }

    /// Replaces `state` with the newest one that has reached the host, and returns whether there was one. It never
    /// waits. On `gpu` it also asks for the next, so called once in each frame it gives states that are a frame or a
    /// few old; [`State::frame`] says which. What has been set since the last step shows after the next.
    pub fn try_read(&mut self, state: &mut State) -> Result<bool> {
        self.check()?;
        self.engine.try_read(state, &self.now(0))
    }

    /// Goes on from a state of this scene, whichever backend it came from.
    pub(crate) fn restore(&mut self, state: &State) -> Result<()> {
        self.frame = state.frame;
        self.engine.load(state)
    }

    /// The state that the engine holds, sound or not.
    pub(crate) async fn snapshot(&self) -> Result<State> {
        let mut state = self.now(self.scene.point_count());
        self.engine.read(&mut state).await?;
        Ok(state)
    }

    /// The same with every bit that it holds.
    pub(super) async fn exact_snapshot(&self) -> Result<State> {
        let mut state = self.now(self.scene.point_count()).exact();
        self.engine.read(&mut state).await?;
        Ok(state)
    }

    /// An empty state of the present frame.
    pub(super) fn now(&self, capacity: usize) -> State {
        State::empty(self.frame, self.time(), capacity)
    }
}
