//! All the checks of one group of islands, as a run goes by.

use super::Report;
use super::long_run::LongRun;
use super::restarts::Restarts;
use super::rival::Rival;
use super::tally::Tally;
use crate::error::Result;
use crate::simulation::Subject;
use crate::solver::plan::Group;
use crate::state::State;

/// It takes states of the whole scene.
pub struct GroupCheck {
    rival: Rival,
    restarts: Restarts,
    long_run: LongRun,
    tally: Tally,
    tolerance: f64,
}

impl GroupCheck {
    /// For one of so many groups.
    pub fn new(subject: &Subject, start: &State, tolerance: f64, groups: usize) -> Result<Self> {
        let rival = Rival::new(subject);
        Ok(Self {
            restarts: Restarts::new(subject, &rival, groups),
            long_run: LongRun::new(subject, &subject.group().numbering.extract(start))?,
            tally: Tally::new(subject.scene().point_count(), tolerance),
            rival,
            tolerance,
        })
    }

    /// Those whose states it must be shown.
    pub fn frames(&self) -> impl Iterator<Item = u64> {
        self.restarts.all.iter().map(|restart| restart.frame)
    }

    /// It leaves the group in that state.
    pub async fn visit(&mut self, subject: &mut Subject<'_>, whole: &State) -> Result<()> {
        let state = subject.group().numbering.extract(whole);
        self.long_run.record(subject, &state)?;
        let Ok(at) = self.restarts.all.binary_search_by_key(&state.frame, |restart| restart.frame) else {
            return Ok(());
        };
        let restart = &self.restarts.all[at];
        // The windows come even if the frame blows up, since they may name the cause.
        let totals =
            if restart.is_whole { Some(self.rival.whole_frame(subject, &state, self.tolerance).await) } else { None };
        self.tally
            .add_windows(self.rival.windows(subject, &state, &restart.openings, self.tolerance).await?, state.time);
        totals.transpose()?.into_iter().for_each(|totals| self.tally.add_frame(totals, state.time));
        subject.load(&state)
    }

    pub fn has_failed(&self) -> bool {
        self.tally.has_failed()
    }

    /// In the whole scene's numbering.
    pub fn report(mut self, Group { numbering, .. }: &Group, end: f64) -> Report {
        let mut report = Report {
            restarts: self.tally.restarts,
            window: self.rival.window,
            substeps_covered: self.restarts.substeps_covered,
            whole_frames: self.tally.whole_frames,
            divergence: self.tally.divergence.take(),
            checks: self.tally.checks(end).chain(self.long_run.checks()).collect(),
        };
        let of_checks = report.checks.iter_mut().filter_map(|check| check.particle.as_mut());
        for particle in of_checks.chain(report.divergence.iter_mut().map(|it| &mut it.particle)) {
            *particle = numbering.particles.whole(*particle);
        }
        report
    }
}
