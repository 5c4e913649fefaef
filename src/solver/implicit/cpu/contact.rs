//! The law of a contact within Newton's method. The twin of `shaders/implicit/contact.wgsl`.

use super::stiffness::Stiffness;
use crate::model::precision::NONE;
use crate::model::precision::SHORTEST_SQUARED;
use crate::physics::cpu::friction::coulomb;
use crate::simd::width::{Triple, Wide};
use crate::solver::implicit::packed::layout::Contact;
use crate::solver::implicit::tuning::RAIL;

#[derive(Clone, Copy)]
pub struct WideContact<W> {
    pub node: usize,
    pub slot: usize,
    pub force: Triple<W>,
    pub normal: Triple<W>,
    pub anchor: Triple<W>,
    pub friction: W,
    /// 1 for a surface, −1 for a rail, and 0 in a lane that has nothing in this slot.
    pub kind: W,
}

/// What the law needs beside the contact.
#[derive(Clone, Copy)]
pub struct ContactPoint<W> {
    /// The particle's.
    pub step: Triple<W>,
    pub stiffness: W,
}

impl<W: Wide> WideContact<W> {
    #[inline(always)]
    pub fn empty(zero: W, node: usize, slot: usize) -> Self {
        let none = Triple::all(zero);
        Self { node, slot, force: none, normal: none, anchor: none, friction: zero, kind: zero }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, contact: &Contact) {
        if contact.key != NONE {
            self.force.set_lane(lane, contact.force);
            self.normal.set_lane(lane, contact.normal);
            self.anchor.set_lane(lane, contact.anchor);
            self.friction.set_lane(lane, contact.friction);
            self.kind.set_lane(lane, if contact.key == RAIL { -1.0 } else { 1.0 });
        }
    }

    #[inline(always)]
    fn is_rail(&self) -> W::Mask {
        (-self.kind).is_positive()
    }

    /// The part of a vector in the directions in which it holds outright.
    #[inline(always)]
    fn hard(&self, vector: Triple<W>) -> Triple<W> {
        let along = self.normal * self.normal.dot(vector);
        (vector - along).or(self.is_rail(), along)
    }

    /// `hard` in those directions, and `soft` in the ones in which it holds by friction.
    #[inline(always)]
    fn split(&self, hard: W, soft: W) -> Stiffness<W> {
        Stiffness::split(self.normal, soft.or(self.is_rail(), hard), hard.or(self.is_rail(), soft))
    }

    /// The normal force after a change in the step. It pulls if the contact should open.
    #[inline(always)]
    fn normal_force(&self, contact_point: ContactPoint<W>, change: Triple<W>) -> Triple<W> {
        // The change stays apart from the step, or rounding their sum would shake the force in every iteration.
        let (strain, more) =
            ((contact_point.step - self.anchor) * contact_point.stiffness, change * contact_point.stiffness);
        let pressing =
            self.force.dot(self.normal).at_least(self.kind.like(0.0)) - strain.dot(self.normal) - more.dot(self.normal);
        (self.hard(self.force - strain) - self.hard(more)).or(self.is_rail(), self.normal * pressing)
    }

    #[inline(always)]
    fn is_closed(&self, normal_force: Triple<W>) -> W::Mask {
        self.is_rail() | self.force.dot(self.force).is_positive() | normal_force.dot(self.normal).is_positive()
    }

    /// If not, it has no force in any lane, and an iteration leaves it so.
    #[inline(always)]
    pub fn is_closed_anywhere(&self, contact_point: ContactPoint<W>) -> bool {
        W::any(
            self.force.dot(self.force).is_positive()
                | (self.anchor - contact_point.step).dot(self.normal).is_positive(),
        )
    }

    #[inline(always)]
    fn friction_force(&self, contact_point: ContactPoint<W>) -> (Triple<W>, Stiffness<W>) {
        let (pressing, zero) = (self.hard(self.force), self.kind.like(0.0));
        let limit = self.friction * pressing.dot(pressing).root();
        let trial = self.force - (contact_point.step - self.anchor) * contact_point.stiffness;
        let trial = trial - self.hard(trial);
        let size = trial.dot(trial).at_least(zero.like(SHORTEST_SQUARED)).root();
        let (way, kept) = (trial * size.inverse(), (limit / size).at_most(zero.like(1.0)));
        let agreement = (self.force.dot(way) / limit).at_least(zero).at_most(zero.like(1.0));
        let (agreement, friction_stiffness) =
            (agreement.only(size.exceeds(limit) & limit.is_positive()), contact_point.stiffness * kept);
        (trial * kept, self.split(zero, friction_stiffness) - Stiffness::outer(way, agreement * friction_stiffness))
    }

    #[inline(always)]
    pub fn force(&self, contact_point: ContactPoint<W>) -> (Triple<W>, Stiffness<W>) {
        let zero = self.kind.like(0.0);
        let normal = self.normal_force(contact_point, Triple::all(zero));
        let (closed, (friction, friction_stiffness)) = (self.is_closed(normal), self.friction_force(contact_point));
        (normal.only(closed) + friction, self.split(contact_point.stiffness.only(closed), zero) + friction_stiffness)
    }

    #[inline(always)]
    pub fn corrected(&self, contact_point: ContactPoint<W>, change: Triple<W>) -> Triple<W> {
        let zero = self.kind.like(0.0);
        let (closed, normal) = (
            self.is_closed(self.normal_force(contact_point, Triple::all(zero))),
            self.normal_force(contact_point, change),
        );
        let normal = normal.only(closed & (self.is_rail() | normal.dot(self.normal).is_positive()));
        let (friction, friction_stiffness) = self.friction_force(contact_point);
        normal + coulomb(friction - friction_stiffness.times(change), self.friction * normal.dot(normal).root())
    }
}
