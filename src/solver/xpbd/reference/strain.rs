//! Strain limiting for rods, and how far threads are off their lengths at the end of a frame.
//!
//! ```text
//! (1 − ε) L ≤ |x₂ − x₁| ≤ (1 + ε) L
//! ```
//!
//! A thread's error is what it is stretched by beyond what its material says. Each gauge sums the errors of a yarn or of
//! a cloth, and the frame's demand is the most that any gauge or any one thread is over its limit.

use super::{Substep, Xpbd, is_whole};
use crate::model::divergence::{Cause, Divergence};
use crate::scene::Link;
use crate::solver::xpbd::setup::Stretch;
use crate::solver::xpbd::tuning::{OVERSTRETCHED, STRAIN_LIMIT, WORST_STRAIN};

/// A thread or a link in the present state.
struct Reading {
    particle: usize,
    /// Its elongation in the unit of its give, and the strain for each of those.
    excess: f64,
    to_strain: f64,
    /// The same for its share of a gauge, in m, and for a strain that lets short threads give as far as others.
    to_metres: f64,
    to_visible: f64,
    is_rigid: bool,
    is_thread: bool,
    watched: Option<[usize; 2]>,
    /// The share of its elongation that comes from the length of a substep.
    shortfall: f64,
}

impl Xpbd {
    pub(super) fn limit(&mut self) {
        for &Link { ends: [a, b], law } in &self.rods {
            let span = self.points[b].end() - self.points[a].end();
            let allowed =
                span.length().clamp((1.0 - STRAIN_LIMIT) * law.rest_length, (1.0 + STRAIN_LIMIT) * law.rest_length);
            let inverse_effective_mass = self.points[a].particle.inverse_mass + self.points[b].particle.inverse_mass;
            let impulse = span.normalize_or_zero() * (span.length() - allowed) / inverse_effective_mass;
            self.points[a].push(impulse);
            self.points[b].push(-impulse);
        }
    }

    /// A frame that `may_lower` its level counts on the shortfall to do no more than double at each. So where it would
    /// fall faster than *h*², it follows the tangent that does not.
    fn readings(&self, may_lower: bool) -> Vec<Reading> {
        let h = self.h();
        let shortfall = |particle: usize, stiffness: Option<f64>, inverse_effective_mass: f64| {
            let own = stiffness.filter(|_| !self.material(particle).is_viscous);
            let held = own.map_or(0.0, |stiffness| 2.0 / (stiffness * h * h * inverse_effective_mass));
            if may_lower && held > 0.5 { 0.25 / held } else { (1.0 - held).max(0.0) }
        };
        let whole = self.threads.iter().filter(|it| !it.is_seam && !self.parted.contains_key(&it.number));
        let mut all =
            Vec::from_iter(whole.map(|&Stretch { constraint, number, soft, gauge_length, watched, .. }| {
                let ([a, b], is_thread, particle) =
                    (constraint.ends.map(|end| &self.points[end]), number >= self.tensions.len(), constraint.ends[0]);
                let stiffness = (!constraint.rigid).then_some(constraint.law.stiffness);
                Reading {
                    excess: a.position.distance(b.position) - constraint.law.rest_length,
                    to_strain: gauge_length.recip(),
                    to_metres: 1.0,
                    to_visible: gauge_length.max(if is_thread { self.material(particle).spacing } else { 0.0 }).recip(),
                    is_rigid: constraint.rigid,
                    shortfall: if soft {
                        0.0
                    } else {
                        shortfall(particle, stiffness, a.particle.inverse_mass + b.particle.inverse_mass)
                    },
                    particle,
                    is_thread,
                    watched,
                }
            }));
        for (weave, _) in self.triangles.iter().filter(|(_, sides)| is_whole(sides, &self.parted)) {
            let (triangle, particle) = (weave.triangle, weave.triangle.particles[0]);
            let (material, threads) = (self.material(particle), triangle.threads(|it| self.points[it].position));
            for (axis, give) in weave.give.into_iter().flat_map(|give| [(0, give), (1, give + 1)]) {
                let weights = triangle.particles.into_iter().zip(triangle.weights(axis));
                let inverse_effective_mass: f64 =
                    weights.map(|(it, weight)| self.points[it].particle.inverse_mass * weight * weight).sum();
                let (gauge, stiffness) =
                    (triangle.gauge(axis, material.spacing), material.stiffness[axis].map(|it| it * triangle.measure));
                all.extend((inverse_effective_mass > 0.0).then(|| Reading {
                    particle,
                    excess: (threads[axis].length() - 1.0).max(0.0),
                    to_strain: gauge,
                    to_metres: triangle.length(),
                    to_visible: gauge,
                    is_rigid: stiffness.is_none(),
                    is_thread: true,
                    watched: Some([give, triangle.yarns[axis]]),
                    shortfall: if weave.soft { 0.0 } else { shortfall(particle, stiffness, inverse_effective_mass) },
                }));
            }
        }
        all
    }

    /// After the frame's last substep.
    pub(super) fn inspect(&mut self, Substep { stride, .. }: &Substep) {
        let (mut faults, mut sums) = (Vec::new(), vec![0.0; self.gauges.len()]);
        for reading @ Reading { particle, excess, is_rigid, is_thread, .. } in self.readings(self.pace.level > 0) {
            let (strain, material) = (excess.abs() * reading.to_strain, *self.material(particle));
            self.peaks.of(is_rigid, is_thread).into_iter().for_each(|peak| *peak = peak.max(strain as f32));
            let most = if is_thread { material.most_strain } else { is_rigid.then_some(OVERSTRETCHED) };
            let fault = Divergence { frame: stride.frame, particle, cause: Cause::stretched(is_thread) };
            faults.extend(most.is_some_and(|most| excess.abs() * reading.to_visible > most).then_some(fault));
            if let Some([give, yarn]) = reading.watched {
                let error =
                    (excess - if material.is_viscous { self.gives[give] } else { 0.0 }).max(0.0) * reading.shortfall;
                [material.gauge, yarn]
                    .into_iter()
                    .for_each(|gauge| sums[gauge] += error * reading.to_metres * self.gauges[gauge]);
                self.demand = self.demand.max(error * reading.to_visible / WORST_STRAIN);
            }
        }
        self.demand = sums.into_iter().fold(self.demand, f64::max);
        self.divergence = self.divergence.or(faults.into_iter().min());
    }

    /// Adds a share of each thread's error to its give.
    pub(super) fn take_up(&mut self, share: f64) {
        for Reading { excess, watched, shortfall, .. } in self.readings(false) {
            watched
                .into_iter()
                .for_each(|[give, _]| self.gives[give] += share * shortfall * (excess - self.gives[give]).max(0.0));
        }
    }
}
