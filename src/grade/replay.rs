//! Runs the reference as a theory has it, from a state in a file.

use glam::DVec3;

use super::Assignment;
use super::contact::{Rule, Stop};
use super::slips::Slipper;
use super::submission::{Motion, Submission};
use super::theory::{Dial, Slip, Theory};
use super::variation::Variation;
use crate::model::stride::Stride;
use crate::scene::{Link, StepRules};
use crate::solver::explicit::reference::{Point, Reference};
use crate::solver::explicit::stage::{Stage, Stages};
use crate::state::Sample;

#[derive(Clone)]
pub struct Replay<'a> {
    assignment: &'a Assignment,
    reference: Reference,
    program: Stages,
    stride: Stride,
    theory: Theory,
    slipper: Option<Slipper>,
    /// See `Submission::blur_of_contact`, and for each particle `Submission::held_from`.
    blur: f64,
    held_from: Vec<f64>,
}

impl<'a> Replay<'a> {
    pub fn new(submission: &Submission<'a>, theory: Theory) -> Self {
        // A start of its own gives the cloths' springs their rest lengths, in place of the scene's.
        let (assignment, rest) = (submission.assignment, submission.own_rest.then_some(&submission.start.positions));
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
        let h = assignment.schedule.h * theory.factor(Dial::TimeStep) / theory.fineness;
        let rules = StepRules { multiplier: scene.rules.multiplier - theory.offset(Dial::LateLoss) * h, ..scene.rules };
        let own = assignment.programs.iter().find(|(integrator, _)| *integrator == theory.integrator);
        let mut program = own.map(|(_, program)| program.clone()).unwrap_or_default();
        if theory.offset(Dial::AxialDamping) != 0.0 || theory.strikes_last {
            // Forces that depend on velocity, or that came before a strike, are found again at the start of each substep.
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
        let slipper = theory.slip.map(|slip| Slipper::new(slip, &mut reference, theory.integrator, scene.drag));
        let held_from = |particle| if theory.holds { submission.held_from(particle) } else { f64::INFINITY };
        let (blur, held_from) = (submission.blur_of_contact(), (0..reference.points.len()).map(held_from).collect());
        Self { assignment, reference, program, stride, theory, slipper, blur, held_from }
    }

    /// Its own steps between two moments, which are counted in the scene's substeps.
    pub fn steps(&self, [from, to]: [f64; 2]) -> u64 {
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
        let (program, rule) = (std::mem::take(&mut self.program), self.contact(variation.as_deref()));
        let (mut held, mut forces) =
            (Vec::from_iter(self.held_from.iter().map(|&it| it <= span[0])), from.forces.clone());
        for done in 0..self.steps(span) {
            let time = (span[0] * self.theory.fineness + done as f64) * self.stride.h;
            variation
                .iter_mut()
                .for_each(|it| it.round(&mut self.reference.points, &self.assignment.reaches, self.stride.h));
            let Reference { points, colliders, .. } = &mut self.reference;
            for point in points.iter_mut().filter(|point| rule.stop == Stop::Deferred && !point.fixed) {
                rule.strike(point, colliders);
                point.position += std::mem::take(&mut point.step);
            }
            let mut unstruck = Vec::new();
            for &stage in program.opening.iter().filter(|_| done == 0).chain(&program.substep) {
                if stage == Stage::Contact && self.theory.strikes_last {
                    let moved = |point: &mut Point| {
                        let before = point.position;
                        point.position += std::mem::take(&mut point.step);
                        before
                    };
                    unstruck = self.reference.points.iter_mut().map(moved).collect();
                    continue;
                }
                let is_done = self.run_contact(stage, rule, &mut held)
                    || self
                        .slipper
                        .as_ref()
                        .is_some_and(|it| it.run(stage, &mut self.reference, variation.as_deref_mut()))
                    || variation.as_mut().is_some_and(|it| it.run(stage, &mut self.reference));
                if !is_done {
                    self.reference.run(stage, &self.stride, time);
                }
                if let (Stage::Springs, Some(slipper)) = (stage, &self.slipper) {
                    slipper.change_forces(&mut self.reference, &self.stride, rule, &mut forces);
                }
            }
            if !unstruck.is_empty() {
                for (point, before) in self.reference.points.iter_mut().zip(unstruck) {
                    (point.position, point.step) = (before, point.position - before);
                }
                self.run_contact(Stage::Contact, rule, &mut held);
            }
        }
        self.program = program;
        let (positions, velocities) =
            self.reference.points.iter().map(|point| (point.position, point.velocity)).unzip();
        Motion { positions, velocities, forces }
    }

    /// That of a particle at the end of the last run, in m/s².
    pub fn acceleration(&self, particle: usize) -> f64 {
        let point = &self.reference.points[particle];
        if point.fixed { 0.0 } else { point.force.length() / point.mass + self.stride.gravity.length() }
    }

    /// Returns whether its own contact stands in for this stage.
    fn run_contact(&mut self, stage: Stage, rule: Rule, held: &mut [bool]) -> bool {
        let Reference { points, colliders, .. } = &mut self.reference;
        if stage != Stage::Contact || colliders.is_empty() {
            return false;
        }
        for (point, is_held) in points.iter_mut().zip(held).filter(|(point, _)| !point.fixed) {
            if *is_held {
                (point.step, point.velocity, point.stopped) = (DVec3::ZERO, DVec3::ZERO, true);
            } else if rule.stop != Stop::Deferred {
                *is_held = rule.strike(point, colliders) && self.theory.holds;
            }
            point.position += std::mem::take(&mut point.step);
        }
        true
    }

    /// Sets the spheres up as this run has them.
    fn contact(&mut self, variation: Option<&Variation>) -> Rule {
        let (theory, Reference { points, colliders, .. }) = (&self.theory, &mut self.reference);
        let skin = theory.offset(Dial::Skin) + variation.map_or(0.0, |it| it.swelling() * self.blur);
        colliders
            .iter_mut()
            .zip(&self.assignment.reference.colliders)
            .for_each(|(own, its)| own.radius = its.radius + skin);
        let stop = variation.filter(|_| theory.stops_dead()).map_or(theory.stop, |it| it.stop(theory.stop));
        let [lift, glide, rebound] = [Dial::Lift, Dial::Glide, Dial::Rebound].map(|dial| theory.offset(dial));
        let pace = (theory.slip == Some(Slip::VelocityFromMove)).then_some(self.stride.h);
        let rule = Rule { stop, lift, glide, rebound, pace };
        for point in points.iter_mut().filter(|point| !point.fixed) {
            let own = Rule { stop: theory.stop, ..rule };
            // A stop that was put off is still due in a run that does not put its own off.
            if own.stop == Stop::Deferred && stop != Stop::Deferred {
                own.strike(point, colliders);
                point.position += std::mem::take(&mut point.step);
            }
            own.expel(point, colliders);
        }
        rule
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
