//! How finely f32 can know an implicit restart.
//!
//! A solve carries any error through a whole system at once, and near a buckle or a slip it multiplies it without
//! bound. So this is measured: the reference runs again from states shaken by f32's rounding, and stops iterating
//! where the f32 backends do.

use glam::DVec3;

use super::resolution::Rounding;
use crate::reference::Implicit;
use crate::rig::tuning::SETTLED;
use crate::scene::Scene;
use crate::schedule::{Phase, Stride};
use crate::state::State;
use crate::topology;

/// The relative error of a short f32 calculation.
const ROUNDING: f64 = 2.0 * f32::EPSILON as f64;
/// The shaken runs for a first look. Rounding can also tip a rare event, so a difference gets more before it counts.
pub const TRIALS: [u64; 2] = [2, 40];
/// How many times their widest miss a backend is allowed.
const ALLOWANCE: f64 = 4.0;
/// A system has no verdict if rounding alone explains this share of its change in velocity.
const VAGUEST: f64 = 0.1;

/// For each particle; `None` where there is no verdict.
pub fn roundings(
    reference: &mut Implicit,
    scene: &Scene,
    phases: &[Phase],
    stride: &Stride,
    [from, expected]: [&State; 2],
    trials: u64,
) -> Vec<Option<Rounding>> {
    let (blurs, mut misses) = (blurs(scene, stride, from), vec![[0.0_f64; 2]; from.positions.len()]);
    let (exact, systems) = (reference.looseness, topology::runs(scene).map(|run| run.particles).collect::<Vec<_>>());
    for trial in 0..trials {
        let (mut shaken, mut result) = (from.clone(), State::empty(0, 0.0, misses.len()));
        // Equal rest lengths all round the same way, which is as if the whole system were a little too large or small.
        let (mut scatter, swelling) = (scatter(trial), ROUNDING / 2.0 * [1.0, -1.0, 0.0][trial as usize % 3]);
        for (first, particle) in systems.iter().flat_map(|it| it.clone().map(|particle| (it.start, particle))) {
            shaken.positions[particle] +=
                blurs[particle] * scatter() + swelling * (from.positions[particle] - from.positions[first]);
            shaken.velocities[particle] += ROUNDING * from.velocities[particle].length() * scatter();
        }
        reference.looseness = [1.0, 2.0, 0.5, 4.0][trial as usize % 4];
        reference.blur = Some(trial as usize);
        reference.load(&shaken);
        reference.advance(phases, stride);
        reference.read(&mut result);
        for (particle, miss) in misses.iter_mut().enumerate() {
            let moved = |before: &State, after: &State| after.positions[particle] - before.positions[particle];
            miss[0] = miss[0].max(moved(&shaken, &result).distance(moved(from, expected)));
            miss[1] = miss[1].max(result.velocities[particle].distance(expected.velocities[particle]));
        }
    }
    (reference.looseness, reference.blur) = (exact, None);

    let (span, mut roundings) = (stride.h * f64::from(stride.substeps), Vec::with_capacity(misses.len()));
    for particles in systems {
        let most = |of: &dyn Fn(usize) -> f64| particles.clone().map(of).fold(0.0, f64::max);
        let reach =
            most(&|it| expected.velocities[it].length()) * stride.h + stride.gravity.length() * stride.h.powi(2);
        // Newton's method may stop this far short in each substep.
        let shortfall = SETTLED * reach + most(&|it| blurs[it]) * (particles.len() as f64).sqrt();
        let position = ALLOWANCE * most(&|it| misses[it][0]) + shortfall * f64::from(stride.substeps);
        // BDF2's velocity is one and a half of this step, less half of the last.
        let velocity = ALLOWANCE * most(&|it| misses[it][1]) + 2.0 * shortfall / stride.h;
        let change = most(&|it| expected.velocities[it].distance(from.velocities[it])) + stride.gravity.length() * span;
        let clear = ALLOWANCE * most(&|it| misses[it][1]) <= VAGUEST * change + shortfall / stride.h;
        roundings.extend(particles.map(|_| clear.then_some(Rounding { position, velocity })));
    }
    roundings
}

/// For each particle, in m: the rounding in the lengths of its lines, and in its distance from what it is near.
fn blurs(scene: &Scene, stride: &Stride, from: &State) -> Vec<f64> {
    let mut sizes = vec![0.0_f64; from.positions.len()];
    for line in scene.lines() {
        let length = from.positions[line.ends[0]].distance(from.positions[line.ends[1]]).max(line.law.rest_length);
        line.ends.iter().for_each(|&end| sizes[end] = sizes[end].max(length));
    }
    let solids: Vec<_> = scene.colliders.iter().map(|solid| (solid.center_at(from.time), solid.surface())).collect();
    let pieces = scene.pieces();
    for ((size, sample), body) in sizes.iter_mut().zip(from.samples()).zip(scene.bodies()) {
        *size += sample.velocity.length() * stride.h;
        let near = 2.0 * (*size + body.radius) + sample.velocity.length() * stride.h * f64::from(stride.substeps);
        for offset in solids.iter().map(|(center, surface)| (sample.position - *center, surface)) {
            *size = size.max(if offset.1(offset.0).0 <= near { offset.0.length() } else { 0.0 });
        }
        *size = size.max(sample.piece.map_or(0.0, |piece| pieces[piece as usize].length()));
    }
    sizes.iter().map(|size| ROUNDING * size).collect()
}

/// Vectors within half a unit of zero along each axis, by SplitMix64.
fn scatter(seed: u64) -> impl FnMut() -> DVec3 {
    let mut counter = seed << 40;
    move || {
        counter = counter.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (counter ^ counter >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        DVec3::from_array([16, 32, 48].map(|shift| f64::from((mixed >> shift) as u16) / 65_536.0 - 0.5))
    }
}
