//! How finely f32 can know a restart of `implicit`, of `xpbd` or of a course's corrections.
//!
//! A solve carries any error through a whole system at once, and near a buckle or a slip it multiplies it without
//! bound. So this is measured: the reference runs again from states shaken by f32's rounding, and stops iterating
//! where the f32 backends do.

use super::resolution::Rounding;
use crate::reference::{Implicit, Reference, Xpbd};
use crate::rig::tuning::SETTLED;
use crate::scatter::scatter;
use crate::scene::{Form, Piece, Scene};
use crate::schedule::{Phase, Program, Stride, Sweep};
use crate::state::State;
use crate::topology;
use crate::weave::Crowd;
use crate::weave::tuning::{QUANTUM, SLACK};

/// The relative error of a short f32 calculation.
const ROUNDING: f64 = 2.0 * f32::EPSILON as f64;
/// The shaken runs for a first look. Rounding can also tip a rare event, so a difference gets more before it counts.
pub const TRIALS: [u64; 2] = [2, 40];
/// How many times their widest miss a backend is allowed.
const ALLOWANCE: f64 = 4.0;
/// A system has no verdict if rounding alone explains this share of its change in velocity.
const VAGUEST: f64 = 0.1;
/// A miss of up to this many times a particle's own rounding is ordinary, and still leaves it a verdict.
const CLEAR_OF_BLUR: f64 = 20.0;

/// For each particle; `None` where there is no verdict.
pub fn roundings(
    reference: &mut Implicit,
    scene: &Scene,
    phases: &[Phase],
    stride: &Stride,
    [from, expected]: [&State; 2],
    trials: u64,
) -> Vec<Option<Rounding>> {
    let (blurs, exact) = (blurs(scene, stride, from, &scene.pieces()), reference.looseness);
    let systems: Vec<_> = topology::runs(scene).map(|run| run.particles).collect();
    let misses = misses(scene, &blurs, [from, expected], trials, |trial, shaken, result| {
        reference.looseness = [1.0, 2.0, 0.5, 4.0][trial % 4];
        reference.blur = Some(trial);
        reference.load(shaken);
        reference.advance(phases, stride);
        reference.read(result);
    });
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

/// The same for `xpbd`. An error goes only a few threads in a substep, so each particle is judged by its neighbours.
pub fn local_roundings(
    reference: &mut Xpbd,
    scene: &Scene,
    sweeps: &[Sweep],
    stride: &Stride,
    [from, expected]: [&State; 2],
    trials: u64,
) -> Vec<Option<Rounding>> {
    // Besides, a tether is as long as its cloth, and a device rounds the pushes of contacts.
    let quantum = if Crowd::is_needed(scene) { QUANTUM * SLACK * Crowd::finest(scene) } else { 0.0 };
    let blur = |(particle, blur): (usize, f64)| blur.max(ROUNDING * reference.taut_reach(particle, from)) + quantum;
    let blurs: Vec<f64> = blurs(scene, stride, from, &[]).into_iter().enumerate().map(blur).collect();
    let misses = misses(scene, &blurs, [from, expected], trials, |_, shaken, result| {
        reference.load(shaken);
        reference.advance(sweeps, stride);
        reference.read(result);
    });
    among_neighbours(scene, stride, [from, expected], &blurs, misses)
}

/// The same for an explicit method with a course's corrections, which act on positions as `xpbd` does.
pub fn corrected_roundings(
    reference: &mut Reference,
    scene: &Scene,
    program: &Program,
    stride: &Stride,
    [from, expected]: [&State; 2],
    trials: u64,
) -> Vec<Option<Rounding>> {
    let blurs = blurs(scene, stride, from, &[]);
    let blurs = Vec::from_iter(blurs.into_iter().map(|blur| blur.max(ROUNDING * scene.rules.separation)));
    let misses = misses(scene, &blurs, [from, expected], trials, |_, shaken, result| {
        reference.load(shaken.samples());
        reference.advance(program, stride, |_, _| ());
        reference.read(result);
    });
    among_neighbours(scene, stride, [from, expected], &blurs, misses)
}

fn among_neighbours(
    scene: &Scene,
    stride: &Stride,
    [from, expected]: [&State; 2],
    blurs: &[f64],
    mut misses: Vec<[f64; 2]>,
) -> Vec<Option<Rounding>> {
    let before = misses.clone();
    for [a, b] in scene.all_lines().map(|line| line.ends) {
        for (own, other) in [(a, b), (b, a)] {
            misses[own] = [0, 1].map(|quantity| misses[own][quantity].max(before[other][quantity]));
        }
    }
    let (substeps, fall) = (f64::from(stride.substeps), stride.gravity.length() * stride.h);
    let rounding = |particle: usize| {
        let ([position, velocity], blur) = (misses[particle].map(|miss| ALLOWANCE * miss), substeps * blurs[particle]);
        let change = expected.velocities[particle].distance(from.velocities[particle]) + substeps * fall;
        let clear = velocity <= VAGUEST * change + CLEAR_OF_BLUR * blur / stride.h;
        clear.then_some(Rounding { position: position + substeps * blur, velocity: velocity + blur / stride.h })
    };
    (0..misses.len()).map(rounding).collect()
}

/// For each particle, the most that its change in position and its velocity miss by, when `rerun` starts from states
/// that are shaken.
fn misses(
    scene: &Scene,
    blurs: &[f64],
    [from, expected]: [&State; 2],
    trials: u64,
    mut rerun: impl FnMut(usize, &State, &mut State),
) -> Vec<[f64; 2]> {
    let (mut misses, systems) = (vec![[0.0_f64; 2]; blurs.len()], topology::runs(scene).collect::<Vec<_>>());
    for trial in 0..trials {
        let (mut shaken, mut result) = (from.clone(), State::empty(0, 0.0, misses.len()));
        // Equal rest lengths all round the same way, which is as if the whole system were a little too large or small.
        let (mut scatter, swelling) = (scatter(trial), ROUNDING / 2.0 * [1.0, -1.0, 0.0][trial as usize % 3]);
        for (first, particle) in systems.iter().flat_map(|it| it.particles.clone().map(|own| (it.particles.start, own)))
        {
            shaken.positions[particle] +=
                blurs[particle] * scatter() + swelling * (from.positions[particle] - from.positions[first]);
            shaken.velocities[particle] += ROUNDING * from.velocities[particle].length() * scatter();
        }
        rerun(trial as usize, &shaken, &mut result);
        for (particle, miss) in misses.iter_mut().enumerate() {
            let moved = |before: &State, after: &State| after.positions[particle] - before.positions[particle];
            miss[0] = miss[0].max(moved(&shaken, &result).distance(moved(from, expected)));
            miss[1] = miss[1].max(result.velocities[particle].distance(expected.velocities[particle]));
        }
    }
    misses
}

/// For each particle, in m: the rounding in the lengths of its lines, and in its distance from what it is near.
/// `pieces` are those of the tracks, if a cart's distance from them counts.
fn blurs(scene: &Scene, stride: &Stride, from: &State, pieces: &[Piece]) -> Vec<f64> {
    let mut sizes = vec![0.0_f64; from.positions.len()];
    for line in scene.all_lines() {
        let length = from.positions[line.ends[0]].distance(from.positions[line.ends[1]]).max(line.law.rest_length);
        line.ends.iter().for_each(|&end| sizes[end] = sizes[end].max(length));
    }
    // A mesh's triangles may be as large as it is.
    let extent = |solid: &crate::scene::Collider| if solid.form == Form::Mesh { solid.reach() } else { 0.0 };
    let solids: Vec<_> = scene.colliders.iter().map(|it| (it.center_at(from.time), it.surface(), extent(it))).collect();
    for ((size, sample), body) in sizes.iter_mut().zip(from.samples()).zip(scene.bodies()) {
        *size += sample.velocity.length() * stride.h;
        let near = 2.0 * (*size + body.radius) + sample.velocity.length() * stride.h * f64::from(stride.substeps);
        for (center, surface, extent) in &solids {
            let offset = sample.position - *center;
            *size = size.max(if surface(offset).0 <= near { offset.length().max(*extent) } else { 0.0 });
        }
        *size = size.max(sample.piece.and_then(|piece| pieces.get(piece as usize)).map_or(0.0, Piece::length));
    }
    // The reference rounds too, which shows in a particle at rest.
    sizes
        .iter()
        .zip(&from.positions)
        .map(|(size, position)| ROUNDING * size + f64::EPSILON * position.length())
        .collect()
}
