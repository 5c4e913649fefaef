//! A run that is verified a frame at a time.

use std::collections::BTreeSet;

use super::Report;
use super::group::GroupCheck;
use crate::error::{Error, Result};
use crate::scene::check;
use crate::simulation::Simulation;

/// [`run`](super::run) a frame at a time, for callers that may stop early or have an executor of their own.
pub struct Verifier<'a> {
    simulation: &'a mut Simulation,
    groups: Vec<GroupCheck>,
    /// The frames that have yet to be checked.
    frames: BTreeSet<u64>,
}

impl<'a> Verifier<'a> {
    /// Takes a simulation back to its start.
    pub async fn new(simulation: &'a mut Simulation, tolerance: f64) -> Result<Self> {
        check::between("tolerance", tolerance, 0.0..=1.0, "parts of a particle's change")?;
        simulation.reset()?;
        let (start, count) = (simulation.read_async().await?, simulation.plan.groups.len());
        let new = |index| GroupCheck::new(&simulation.subject(index), &start, tolerance, count);
        let groups = (0..count).map(new).collect::<Result<Vec<_>>>()?;
        let frames = groups.iter().flat_map(GroupCheck::frames).chain([simulation.scene().frames()]).collect();
        Ok(Self { simulation, groups, frames })
    }

    /// Checks the present frame if that is due, and steps to the next. Returns false if there is none.
    pub async fn advance(&mut self) -> Result<bool> {
        match self.check_and_step().await {
            // The checks that have failed say more than the blow-up that they led to.
            Err(Error::BlowUp(_) | Error::Rope(_)) if self.groups.iter().any(GroupCheck::has_failed) => Ok(false),
            other => other,
        }
    }

    async fn check_and_step(&mut self) -> Result<bool> {
        if self.frames.remove(&self.simulation.frame()) {
            let state = self.simulation.read_async().await?;
            for (index, group) in self.groups.iter_mut().enumerate() {
                group.visit(&mut self.simulation.subject(index), &state).await?;
            }
        }
        if !self.frames.is_empty() {
            self.simulation.step_async().await?;
        }
        Ok(!self.frames.is_empty())
    }

    /// What has been found up to the present frame.
    pub fn report(self) -> Report {
        let groups = self.groups.into_iter().zip(&self.simulation.plan.groups);
        let mut reports = Vec::from_iter(
            groups.map(|(it, group)| (group.schedule.substeps, it.report(group, self.simulation.time()))),
        );
        reports.sort_by_key(|it| std::cmp::Reverse(it.0));
        let mut report = reports.remove(0).1;
        reports.into_iter().for_each(|other| report.merge(other.1));
        report
    }
}

impl std::fmt::Debug for Verifier<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Verifier").field("simulation", &self.simulation).finish_non_exhaustive()
    }
}
