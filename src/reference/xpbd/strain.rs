//! The limit on the strain of rods, and how far threads are off their lengths at the end of a frame.

use super::{Moment, Xpbd};
use crate::scene::Link;
use crate::schedule::{Cause, Runaway};
use crate::weave::Thread;
use crate::weave::tuning::STRAIN_LIMIT;

impl Xpbd {
    pub(super) fn limit(&mut self) {
        for &Link { ends: [a, b], law } in self.rods.iter().flat_map(|batch| &batch.rows) {
            let span = self.points[b].end() - self.points[a].end();
            let allowed =
                span.length().clamp((1.0 - STRAIN_LIMIT) * law.rest_length, (1.0 + STRAIN_LIMIT) * law.rest_length);
            let mobility = self.points[a].bead.inverse_mass + self.points[b].bead.inverse_mass;
            let impulse = span.normalize_or_zero() * (span.length() - allowed) / mobility;
            self.points[a].push(impulse);
            self.points[b].push(-impulse);
        }
    }

    /// `Moment` is that of the frame's last substep.
    pub(super) fn inspect(&mut self, Moment { stride, cues, .. }: &Moment) {
        let mut faults = Vec::new();
        let whole =
            self.threads.iter().flat_map(|batch| &batch.rows).filter(|it| self.parted.get(it.number) != Some(&true));
        for &Thread { line, number, winch, gauge_length, most_strain, .. } in whole {
            let winding = winch.map_or(1.0, |cue| (cues[cue].value + cues[cue].change).x);
            let ([a, b], is_thread) = (line.ends.map(|end| self.points[end].position), number >= self.tensions.len());
            let strain = (a.distance(b) / winding - line.law.rest_length).abs() / gauge_length;
            self.peaks.of(line.rigid, is_thread).into_iter().for_each(|peak| *peak = peak.max(strain as f32));
            let fault = Runaway { frame: stride.frame, particle: line.ends[0], cause: Cause::stretched(is_thread) };
            faults.extend((line.rigid && strain > most_strain).then_some(fault));
        }
        self.runaway = self.runaway.or(faults.into_iter().min());
    }
}
