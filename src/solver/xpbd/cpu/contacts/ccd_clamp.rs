//! Shortens steps that would take one primitive through another. The twin of `shaders/xpbd/ccd_clamp.wgsl`.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use glam::Vec4;

use super::Pairs;
use super::narrow_phase::Swept;
use crate::collision::cpu::closest_points::extents;
use crate::simd::gather::{EIGHT, Eights, gather, lanes};
use crate::simd::width::Wide;
use crate::solver::xpbd::cpu::Job;
use crate::solver::xpbd::cpu::particles::Particles;
use crate::solver::xpbd::tuning::{CLAMPED, FLOOR, FROZEN, TILT};

/// Among the pairs that are near.
#[simd]
pub fn any_fails<S: Simd>(simd: S, job: &Job, kind: &Pairs, edges: bool, particles: &Particles) -> bool {
    for (at, own) in kind.near.indices.chunks(EIGHT).enumerate() {
        if let Some(planes) = kind.near.planes.get(at) {
            let (normal, first) =
                (Eights::load_three(simd, &planes.normal), gather(simd, &particles.steps, &planes.slots[0]).0);
            let mut heights = [normal.x.like(0.0); 4];
            for (corner, height) in planes.heights.iter().enumerate() {
                heights[corner + 1] = (gather(simd, &particles.steps, &planes.slots[corner + 1]).0 - first)
                    .dot_onto(normal, height.load(simd));
            }
            let [lowest, highest] = extents(heights, edges);
            // With room to spare, so that rounding here decides nothing.
            if !(planes.floor.load(simd) * 1.1).exceeds(lowest - highest).any_true() {
                continue;
            }
        }
        let swept = Swept::new(simd, job, kind, own, edges, particles);
        let is_close = !swept.touching & swept.floor.exceeds(swept.end.clearance(swept.normal));
        if (is_close & swept.floor.exceeds(swept.separation(swept.end.gap()))).any_true() {
            return true;
        }
    }
    false
}

/// For each slot, its motion once that is no longer than the clamp allows, and the share of that which it may take.
pub struct Limits {
    motions: Vec<Vec4>,
    demand: f32,
}

impl Limits {
    pub fn new(job: &Job, particles: &Particles) -> Self {
        let (longest, mut demand) = (CLAMPED as f32 * job.model.collision.slack, 0.0_f32);
        let mut limited = |motion: Vec4, moves: bool| {
            let over = if moves { motion.length_squared() / (longest * longest) } else { 0.0 };
            demand = demand.max(over);
            if over > 1.0 { motion / over.sqrt() } else { motion }.with_w(1.0)
        };
        let all = particles.starts.iter().zip(&particles.steps);
        let motions =
            all.map(|(start, &step)| limited((step - start.remainder).with_w(0.0), start.position.w > 0.0)).collect();
        Self { motions, demand }
    }

    /// Lists the slots whose steps it changes, and returns the demand for shorter substeps.
    pub fn apply(self, particles: &mut Particles, changed: &mut Vec<u32>) -> f32 {
        for (slot, ((start, step), &motion)) in
            (0..).zip(particles.starts.iter().zip(&mut particles.steps).zip(&self.motions))
        {
            if (*step - start.remainder).with_w(1.0) != motion {
                *step = (start.remainder + motion * motion.w).with_w(step.w);
                changed.push(slot);
            }
        }
        self.demand
    }
}

#[simd]
pub fn share_out<S: Simd>(simd: S, job: &Job, kind: &Pairs, edges: bool, particles: &Particles, limits: &mut Limits) {
    let is_first = |corner: usize| corner == 0 || (corner == 1 && edges);
    for own in kind.near.indices.chunks(EIGHT) {
        let Swept { slots, start, inverse_masses, normal, gap, touching, target, floor, .. } =
            Swept::new(simd, job, kind, own, edges, particles);
        let counts =
            !touching & (target * FLOOR as f32 + 2.0 * CLAMPED as f32 * job.model.collision.slack).exceeds(gap);
        let (square, zero) = (start.square(normal), gap.like(0.0));
        let normal = square.or(start.clearance(square).exceeds(start.clearance(normal)), normal);
        let heights = start.heights(normal);
        let [lowest, highest] = extents(heights, edges);
        // For each corner: how far it is behind the front of its primitive, and how far it goes toward the other. Then
        // for each side, the most that any corner wants, and that any fixed one does.
        let (mut behind, mut advances, mut wanted, mut forced) = ([zero; 4], [zero; 4], [zero; 2], [zero; 2]);
        let mut is_frozen = (target * FROZEN as f32).exceeds(lowest - highest);
        for corner in 0..4 {
            let (motion, side) = (gather(simd, &limits.motions, &slots[corner]).0, usize::from(!is_first(corner)));
            behind[corner] = (heights[corner] - [lowest, highest][side]).abs();
            advances[corner] = motion.dot(normal) * [-1.0, 1.0][side] + motion.length() * TILT as f32;
            let (own, moves) = (advances[corner] - behind[corner], inverse_masses[corner].is_positive());
            (wanted[side], forced[side]) = (wanted[side].at_least(own), forced[side].at_least(own.only(!moves)));
            is_frozen &= moves;
        }
        let (clear_way, both) = ((lowest - highest - floor).at_least(zero), wanted[0] + wanted[1]);
        let first = (clear_way * wanted[0] / both).at_least(forced[0]).at_most(clear_way - forced[1]);
        for corner in 0..4 {
            let way = (behind[corner] + if is_first(corner) { first } else { clear_way - first }).at_least(zero);
            let is_held =
                both.exceeds(clear_way) & inverse_masses[corner].is_positive() & advances[corner].exceeds(way);
            let share = (way / advances[corner]).only(!is_frozen).to_array();
            for lane in lanes((counts & (is_frozen | is_held)).to_bitmask()) {
                let own = &mut limits.motions[slots[corner][lane] as usize].w;
                *own = own.min(share[lane]);
            }
        }
    }
}
