//! Strain limiting for rods, and how far threads are off their lengths at the end of a frame.
//!
//! ```text
//! (1 − ε) L ≤ |x₂ − x₁| ≤ (1 + ε) L
//! ```

use super::{Substep, Xpbd};
use crate::model::divergence::Cause;
use crate::model::divergence::Divergence;
use crate::scene::Link;
use crate::solver::xpbd::setup::Stretch;
use crate::solver::xpbd::tuning::STRAIN_LIMIT;

impl Xpbd {
    pub(super) fn limit(&mut self) {
        for &Link { ends: [a, b], law } in self.rods.iter().flat_map(|batch| &batch.rows) {
            let span = self.points[b].end() - self.points[a].end();
            let allowed =
                span.length().clamp((1.0 - STRAIN_LIMIT) * law.rest_length, (1.0 + STRAIN_LIMIT) * law.rest_length);
            let inverse_effective_mass = self.points[a].particle.inverse_mass + self.points[b].particle.inverse_mass;
            let impulse = span.normalize_or_zero() * (span.length() - allowed) / inverse_effective_mass;
            self.points[a].push(impulse);
            self.points[b].push(-impulse);
        }
    }

    /// After the frame's last substep.
    pub(super) fn inspect(&mut self, Substep { stride, .. }: &Substep) {
        let mut faults = Vec::new();
        let whole =
            self.threads.iter().flat_map(|batch| &batch.rows).filter(|it| !self.parted.contains_key(&it.number));
        for &Stretch { constraint, number, gauge_length, most_strain, .. } in whole {
            let ([a, b], is_thread) =
                (constraint.ends.map(|end| self.points[end].position), number >= self.tensions.len());
            let strain = (a.distance(b) - constraint.law.rest_length).abs() / gauge_length;
            self.peaks.of(constraint.rigid, is_thread).into_iter().for_each(|peak| *peak = peak.max(strain as f32));
            let fault =
                Divergence { frame: stride.frame, particle: constraint.ends[0], cause: Cause::stretched(is_thread) };
            faults.extend((constraint.rigid && strain > most_strain).then_some(fault));
        }
        self.divergence = self.divergence.or(faults.into_iter().min());
    }
}
