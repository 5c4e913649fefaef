//! Runs the reference as a theory has it, from a state in a file.

use glam::DVec3;

use super::Assignment;
use super::theory::{Dial, Slip, Theory};
use super::variation::Variation;
use crate::model::stride::Stride;
use crate::scene::{Link, StepRules};
use crate::solver::explicit::reference::Reference;
use crate::solver::explicit::stage::{Stage, Stages};
use crate::state::Sample;

#[derive(Clone, Default)]
pub struct Motion {
    pub positions: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
}

pub struct Replay<'a> {
    assignment: &'a Assignment,
    reference: Reference,
    program: Stages,
    stride: Stride,
    theory: Theory,
}

impl<'a> Replay<'a> {
    /// `rest` is a start from which the cloths' springs take their rest lengths, in place of the scene's.
    pub fn new(assignment: &'a Assignment, theory: Theory, rest: Option<&[DVec3]>) -> Self {
        let (scene, mut reference) = (&assignment.scene, assignment.reference.clone());
        let ([softest, stiffest], first_woven) =
            (assignment.range(|link| link.law.stiffness), scene.first_cloth_particle());
        let limited = reference.limited.iter_mut().map(|Link { ends, law }| (*ends, law));
        for ([a, b], law) in reference.springs.iter_mut().map(|(ends, law)| (*ends, law)).chain(limited) {
            let rest_length =
                rest.filter(|_| a.min(b) >= first_woven).map_or(law.rest_length, |at| at[a].distance(at[b]));
            let of_its_kind = match law.stiffness {
                own if own == softest => theory.factor(Dial::Softest),
                own if own < stiffest => theory.factor(Dial::Middling),
                _ => 1.0,
            };
            law.stiffness *= of_its_kind * theory.factor(Dial::Stiffness);
            law.rest_length = rest_length * theory.factor(Dial::RestLength);
            law.damping += theory.offset(Dial::AxialDamping);
        }
        reference.points.iter_mut().for_each(|point| point.mass *= theory.factor(Dial::Inertia));
        reference.course_colliders.iter_mut().for_each(|(_, kept)| *kept -= theory.offset(Dial::StepFriction));
        if theory.slip == Some(Slip::NoColliders) {
            (reference.colliders, reference.course_colliders) = Default::default();
        }
        let h = assignment.schedule.h * theory.factor(Dial::TimeStep) / theory.fineness;
        let rules = StepRules { multiplier: scene.rules.multiplier - theory.offset(Dial::LateLoss) * h, ..scene.rules };
        let own = assignment.programs.iter().find(|(integrator, _)| *integrator == theory.integrator);
        let mut program = own.map(|(_, program)| program.clone()).unwrap_or_default();
        if theory.offset(Dial::AxialDamping) != 0.0 {
            // Forces that depend on velocity are found again at the start of each substep.
            program.substep.splice(..0, std::mem::take(&mut program.opening));
        }
        for stage in program.substep.iter_mut().filter(|stage| **stage == Stage::Kick(scene.rules.multiplier)) {
            *stage = Stage::Kick(rules.multiplier);
        }
        let stride = Stride {
            h,
            gravity: assignment.gravity(&theory) / theory.factor(Dial::Inertia),
            drag: scene.drag / theory.factor(Dial::Inertia) + theory.offset(Dial::Drag) + rules.drag(h),
            ..assignment.schedule.stride(scene, 0, 1)
        };
        Self { assignment, reference, program, stride, theory }
    }

    /// Its own steps between two moments, which are counted in the scene's substeps.
    fn steps(&self, [from, to]: [f64; 2]) -> u64 {
        ((to - from) * self.theory.fineness).round().max(1.0) as u64
    }

    /// In s.
    pub fn duration(&self, span: [f64; 2]) -> f64 {
        self.steps(span) as f64 * self.stride.h
    }

    pub fn run(&mut self, from: &Motion, span: [f64; 2], mut variation: Option<&mut Variation>) -> Motion {
        let sample = |(particle, (&position, &velocity))| {
            Sample::new(position, velocity, piece_under(self.assignment, particle, position, velocity * self.stride.h))
        };
        self.reference.place(from.positions.iter().zip(&from.velocities).enumerate().map(sample));
        let program = std::mem::take(&mut self.program);
        for done in 0..self.steps(span) {
            let time = (span[0] * self.theory.fineness + done as f64) * self.stride.h;
            variation
                .iter_mut()
                .for_each(|it| it.round(&mut self.reference.points, &self.assignment.reaches, self.stride.h));
            for &stage in program.opening.iter().filter(|_| done == 0).chain(&program.substep) {
                let slipped = self.run_slipped(stage, variation.as_deref_mut());
                if !slipped && !variation.as_mut().is_some_and(|it| it.run(stage, &mut self.reference)) {
                    self.reference.run(stage, &self.stride, time);
                }
                if stage == Stage::Springs {
                    self.add_slipped_forces();
                }
            }
        }
        self.program = program;
        let (positions, velocities) =
            self.reference.points.iter().map(|point| (point.position, point.velocity)).unzip();
        Motion { positions, velocities }
    }

    /// Returns whether the slip stands in for this stage.
    fn run_slipped(&mut self, stage: Stage, variation: Option<&mut Variation>) -> bool {
        let Reference { points, limited, longest, .. } = &mut self.reference;
        match (stage, self.theory.slip) {
            (Stage::Repel { .. }, Some(Slip::NoSeparation)) | (Stage::Limit, Some(Slip::NoLimit)) => true,
            (Stage::Limit, Some(Slip::LimitNotNormalised)) => {
                for &Link { ends: [a, b], law } in variation.map_or(&limited[..], |it| it.order(limited)) {
                    let span = points[b].end() - points[a].end();
                    let [first, second] = [a, b].map(|end| points[end].inverse_mass());
                    let excess = (span.length() - *longest * law.rest_length).max(0.0);
                    let correction = span * excess / (first + second).max(f64::MIN_POSITIVE);
                    points[a].step += first * correction;
                    points[b].step -= second * correction;
                }
                true
            }
            _ => false,
        }
    }

    fn add_slipped_forces(&mut self) {
        let (Reference { points, springs, .. }, Some(slip)) = (&mut self.reference, self.theory.slip) else { return };
        let (gravity, drag) = (self.stride.gravity, self.assignment.scene.drag);
        for point in points.iter_mut() {
            point.force += match slip {
                Slip::GravityAsForce => (1.0 - point.mass) * gravity,
                Slip::GravityForEachSpring => -point.mass * gravity,
                Slip::DragAsForce => (point.mass - 1.0) * drag * point.velocity,
                _ => DVec3::ZERO,
            };
        }
        for &([a, b], law) in &*springs {
            let (span, parting) = (points[b].position - points[a].position, points[b].velocity - points[a].velocity);
            let (direction, elastic) = (span.normalize_or_zero(), law.stiffness * (span.length() - law.rest_length));
            let pull = (elastic + law.damping * parting.dot(direction)) * direction;
            let opposed = |force: DVec3| [force, -force];
            let [first, second] = match slip {
                Slip::GravityForEachSpring => [a, b].map(|end| points[end].mass * gravity),
                Slip::DampingNotAlongAxis => opposed(law.damping * parting.reject_from_normalized(direction)),
                Slip::ForceNotNormalised => opposed(elastic * (span - direction)),
                Slip::ForceOnFirstEnd => [DVec3::ZERO, pull],
                Slip::ForceOnSecondEnd => [-pull, DVec3::ZERO],
                _ => return,
            };
            points[a].force += first;
            points[b].force += second;
        }
    }
}

/// For a cart: the piece of its track that is nearest, and where two are, the one along its step.
fn piece_under(assignment: &Assignment, particle: usize, position: DVec3, step: DVec3) -> Option<u32> {
    let track = assignment.scene.particles.get(particle)?.track?;
    let misfit = |piece: &crate::scene::Piece| {
        piece.nearest(position).distance(position) + step.reject_from_normalized(piece.tangent()).length()
    };
    let own = (0..).zip(&assignment.pieces).filter(|(_, piece)| piece.track == track.index);
    own.min_by(|a, b| misfit(a.1).total_cmp(&misfit(b.1))).map(|(number, _)| number)
}
