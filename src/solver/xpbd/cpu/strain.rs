//! How far threads are off their lengths at the end of a frame. The twin of `shaders/xpbd/strain.wgsl`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::model::divergence::Cause;
use crate::simd::width::Wide;
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::{Material, VISCOUS};
use crate::solver::xpbd::tuning::{OVERSTRETCHED, WORST_STRAIN};
use crate::state::Peaks;

pub struct Inspection<'a> {
    pub model: &'a Model,
    parted: &'a [AtomicU32],
    h: f32,
    pub taken_up: f32,
    /// Whether it judges a frame that could have had longer substeps.
    may_lower: bool,
    /// For each gauge, in m.
    sums: Vec<f32>,
    worst: f32,
    peaks: Peaks,
    fault: Option<(usize, Cause)>,
}

/// Threads or links, as in the reference.
#[derive(Clone, Copy)]
pub struct Reading<W = f32> {
    /// That of the first lane.
    pub particle: usize,
    pub excess: W,
    pub to_strain: f32,
    pub to_metres: f32,
    pub to_visible: f32,
    /// `None` if it is soft; and else its compliance, which is zero if it is rigid, with its inverse effective mass.
    pub stiff: Option<[W; 2]>,
    pub is_thread: bool,
}

impl<'a> Inspection<'a> {
    pub fn new(model: &'a Model, parted: &'a [AtomicU32], h: f32, level: u32, taken_up: f32) -> Self {
        let (sums, may_lower) = (vec![0.0; model.gauges.len()], level > 0 && taken_up == 0.0);
        Self { model, parted, h, taken_up, may_lower, sums, worst: 0.0, peaks: Peaks::default(), fault: None }
    }

    pub fn has_parted(&self, link: u32) -> bool {
        self.parted.get(link as usize).is_some_and(|word| word.load(Relaxed) != 0)
    }

    /// If it is watched, with its give and its yarn.
    #[inline(always)]
    pub fn record(&mut self, reading: Reading, material: &Material, watched: Option<(&mut f32, u32)>) {
        let (give, yarn) = watched.unzip();
        let error = self.look_at(reading, 0, material, give);
        yarn.into_iter().for_each(|yarn| self.add(yarn as usize, error));
    }

    pub fn add(&mut self, yarn: usize, error: f32) {
        self.sums[yarn] += error;
    }

    /// The lanes' particles are `stride` apart. Returns what they add to their yarns, in m.
    #[inline(always)]
    pub fn look_at<W: Wide>(
        &mut self,
        reading: Reading<W>,
        stride: usize,
        material: &Material,
        give: Option<&mut W>,
    ) -> W {
        let Reading { particle, excess, to_visible, stiff, is_thread, .. } = reading;
        let (zero, one) = (excess.like(0.0), excess.like(1.0));
        let is_rigid = !stiff.map_or(one, |[compliance, _]| compliance).is_positive();
        for (kind, lanes) in [(true, is_rigid), (false, !is_rigid)] {
            if let Some(peak) = self.peaks.of(kind, is_thread) {
                raise(peak, (excess.size() * reading.to_strain).only(lanes));
            }
        }
        let (most, watched) =
            if is_thread { (material.most_strain, excess) } else { (OVERSTRETCHED as f32, excess.only(is_rigid)) };
        let visible = watched.size() * to_visible;
        if W::any(visible.exceeds(zero.like(most))) {
            let faults = (0..W::LANES).filter(|&lane| visible.lane(lane) > most);
            self.fault =
                faults.map(|lane| (particle + lane * stride, Cause::stretched(is_thread))).chain(self.fault).min();
        }
        let (Some(give), Some([compliance, inverse_effective_mass])) = (give, stiff) else { return zero };
        let (given, shortfall) = match material.flags & VISCOUS != 0 {
            true => (*give, one),
            false => {
                let held = compliance * 2.0 / (inverse_effective_mass * (self.h * self.h));
                let tangent = if self.may_lower { zero.like(0.25) / held } else { (one - held).at_least(zero) };
                (zero, one.or(is_rigid, tangent.or(held.exceeds(zero.like(0.5)), one - held)))
            }
        };
        let error = (excess - given).at_least(zero) * shortfall;
        raise(&mut self.worst, error * to_visible);
        *give = *give + shortfall * self.taken_up * (excess - *give).at_least(zero);
        error * reading.to_metres
    }

    /// The frame's demand, its strains, and its first fault.
    pub fn result(mut self) -> (f32, Peaks, Option<(usize, Cause)>) {
        let cloths =
            self.model.table.materials.iter().filter(|material| material.spacing > 0.0).map(|it| it.gauge as usize);
        let mut end = self.sums.len();
        for first in cloths.rev() {
            (self.sums[first], end) = (self.sums[first..end].iter().sum(), first);
        }
        let demands = self.sums.iter().zip(&self.model.gauges).map(|(sum, gauge)| sum * gauge);
        (demands.fold(self.worst / WORST_STRAIN as f32, f32::max), self.peaks, self.fault)
    }
}

#[inline(always)]
fn raise<W: Wide>(most: &mut f32, values: W) {
    if W::any(values.exceeds(values.like(*most))) {
        *most = (0..W::LANES).map(|lane| values.lane(lane)).fold(*most, f32::max);
    }
}
