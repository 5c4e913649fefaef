//! The reference's stages with a known mistake in them.

use glam::DVec3;

use super::contact::Rule;
use super::theory::Slip;
use super::variation::Variation;
use crate::model::stride::Stride;
use crate::scene::{Hooke, Integrator, Link};
use crate::solver::explicit::reference::{Point, Reference, forces};
use crate::solver::explicit::stage::Stage;

#[derive(Clone)]
pub struct Slipper {
    slip: Slip,
    integrator: Integrator,
    /// The scene's, in 1/s.
    drag: f64,
    /// For updating in place: each particle's springs, with the particle at the other end.
    neighbours: Vec<Vec<(usize, Hooke)>>,
}

/// On the first point.
fn pull(first: &Point, second: &Point, law: Hooke) -> DVec3 {
    let mut pair = [first.clone(), second.clone()];
    forces::springs(&mut pair, &[([0, 1], law)]);
    pair[0].force
}

impl Slipper {
    /// Takes from the reference what the slip leaves out.
    pub fn new(slip: Slip, reference: &mut Reference, integrator: Integrator, drag: f64) -> Self {
        let mut neighbours = Vec::new();
        match slip {
            Slip::NoColliders => (reference.colliders, reference.course_colliders) = Default::default(),
            Slip::NoRadius => reference.points.iter_mut().for_each(|point| point.radius = 0.0),
            Slip::SpringSkipped(spring) => _ = reference.springs.remove(spring),
            Slip::SpringsPush => reference.springs.iter_mut().for_each(|(_, law)| law.stiffness *= -1.0),
            Slip::UpdatedInPlace => {
                neighbours.resize(reference.points.len(), Vec::new());
                for &([a, b], law) in &reference.springs {
                    neighbours[a].push((b, law));
                    neighbours[b].push((a, law));
                }
            }
            _ => {}
        }
        Self { slip, integrator, drag, neighbours }
    }

    /// Returns whether the slip stands in for this stage.
    pub fn run(&self, stage: Stage, reference: &mut Reference, variation: Option<&mut Variation>) -> bool {
        let Reference { points, limited, longest, .. } = reference;
        match (stage, self.slip) {
            (Stage::Repel { .. }, Slip::NoSeparation) | (Stage::Limit, Slip::NoLimit) => true,
            (Stage::Limit, Slip::LimitNotNormalised) => {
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

    /// After the springs' forces have been summed. `kept` is what earlier steps have left in that sum.
    pub fn change_forces(&self, reference: &mut Reference, stride: &Stride, rule: Rule, kept: &mut Vec<DVec3>) {
        if self.slip == Slip::UpdatedInPlace {
            return self.update_in_place(reference, stride, rule);
        }
        let (Reference { points, springs, .. }, gravity) = (reference, stride.gravity);
        kept.resize(if self.slip.keeps_forces() { points.len() } else { 0 }, DVec3::ZERO);
        for (point, kept) in points.iter_mut().zip(kept) {
            point.force += *kept;
            let fields = point.mass * (gravity - stride.drag * point.velocity);
            *kept = point.force + if self.slip == Slip::ForcesNotCleared { fields } else { DVec3::ZERO };
        }
        for point in points.iter_mut() {
            point.force += match self.slip {
                Slip::GravityAsForce => (1.0 - point.mass) * gravity,
                Slip::GravityForEachSpring => -point.mass * gravity,
                Slip::DragAsForce => (point.mass - 1.0) * self.drag * point.velocity,
                _ => DVec3::ZERO,
            };
        }
        for &([a, b], law) in &*springs {
            let (span, parting) = (points[b].position - points[a].position, points[b].velocity - points[a].velocity);
            let (direction, elastic) = (span.normalize_or_zero(), law.stiffness * (span.length() - law.rest_length));
            let pull = (elastic + law.damping * parting.dot(direction)) * direction;
            let opposed = |force: DVec3| [force, -force];
            let [first, second] = match self.slip {
                Slip::GravityForEachSpring => [a, b].map(|end| points[end].mass * gravity),
                Slip::DampingNotAlongAxis => opposed(law.damping * parting.reject_from_normalized(direction)),
                Slip::ForceNotNormalised => opposed(elastic * (span - direction)),
                Slip::ForceOnFirstEnd => [DVec3::ZERO, pull],
                Slip::ForceOnSecondEnd => [-pull, DVec3::ZERO],
                Slip::SameForceOnBothEnds => [DVec3::ZERO, 2.0 * pull],
                _ => return,
            };
            points[a].force += first;
            points[b].force += second;
        }
    }

    /// Each particle feels those before it where they will be after this step.
    fn update_in_place(&self, Reference { points, colliders, .. }: &mut Reference, stride: &Stride, rule: Rule) {
        let mut updated = points.clone();
        for (particle, point) in points.iter_mut().enumerate().filter(|(_, point)| !point.fixed) {
            point.force = self.neighbours[particle].iter().map(|&(other, law)| pull(point, &updated[other], law)).sum();
            let own = &mut updated[particle];
            own.velocity += stride.h * forces::acceleration(point, stride);
            own.step = stride.h * if self.integrator == Integrator::Euler { point.velocity } else { own.velocity };
            rule.strike(own, colliders);
            own.position += own.step;
        }
    }
}
