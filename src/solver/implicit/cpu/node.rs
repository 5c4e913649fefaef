//! A particle and its constraint within Newton's method, for one component or for a packet.

use glam::Vec3;

use super::matrix::StretchTerm;
use super::stiffness::Stiffness;
use super::{Job, Part};
use crate::model::precision::SHORTEST_SQUARED;
use crate::simd::width::{Triple, Wide};
use crate::solver::implicit::tuning::single::{FIRMEST, IMPERFECTION};

#[derive(Clone, Copy)]
pub struct Node<W> {
    pub step: Triple<W>,
    pub aim: Triple<W>,
    pub inertia: W,
    pub span: Triple<W>,
    pub rest_length: W,
    pub compliance: W,
    pub buckling: W,
    pub lightest: W,
    pub length: W,
    pub elongation: W,
    pub tension: W,
    pub limit: W,
    /// Its `scale` without tension.
    pub penalty: W,
    /// Each is 1 or 0.
    pub is_rope: W,
    pub rigid: W,
    pub pull_only: W,
    /// Left by `weigh`: the scale, and one over the rest length if it is rigid.
    pub scale: W,
    pub inverse_rigid_length: W,
}

impl<W: Wide> Node<W> {
    #[inline(always)]
    pub fn blank(zero: W) -> Self {
        let none = Triple::all(zero);
        Self {
            step: none,
            aim: none,
            inertia: zero,
            span: none,
            rest_length: zero,
            compliance: zero,
            buckling: zero,
            lightest: zero,
            length: zero,
            elongation: zero,
            tension: zero,
            limit: zero,
            penalty: zero,
            is_rope: zero,
            rigid: zero,
            pull_only: zero,
            scale: zero,
            inverse_rigid_length: zero,
        }
    }

    #[inline(always)]
    pub fn weigh(&mut self) {
        let inverse_rest = self.rest_length.inverse().only(self.rest_length.is_positive());
        self.scale = self.penalty + self.tension.at_least(self.tension.like(0.0)) * inverse_rest;
        self.inverse_rigid_length = self.rigid * inverse_rest;
    }

    /// A share of the constraint's stiffness, its scale, goes on the particles themselves. That changes no answer, but
    /// it keeps each block far from singular, in whatever order they are eliminated.
    ///
    /// `bent` is how much more than its chord it has lengthened, the lanes in which it is bent, its support, and the
    /// compliance of its seat. In those lanes the term has only that support's push along the chord.
    #[inline(always)]
    pub fn pull(
        &self,
        parting: Triple<W>,
        bent: Option<(W, W::Mask, W, W)>,
        imperfection: impl Fn() -> Vec3,
        limited: bool,
    ) -> StretchTerm<W> {
        let (zero, one) = (self.scale.like(0.0), self.scale.like(1.0));
        let span = self.span + parting;
        let length = span.dot(span).at_least(zero.like(SHORTEST_SQUARED)).root();
        let inverse_length = length.inverse();
        let (direction, excess) = (
            span * inverse_length,
            self.elongation + parting.dot(self.span + span) / (self.length + length) - self.compliance * self.tension,
        );
        let (mut compliance, excess) =
            (self.compliance, if let Some((more, ..)) = bent { excess + more } else { excess });
        if limited {
            let least = ((self.lightest + self.tension.at_least(zero) / self.rest_length) * FIRMEST).inverse();
            compliance = compliance.at_least(least.only(self.lightest.is_positive() & self.rest_length.is_positive()));
        }
        if let Some((.., of_seat)) = bent {
            compliance = compliance + of_seat;
        }
        let softening = (one + compliance * self.scale).inverse();
        let trial = self.tension + softening * self.scale * excess;
        let taut = self.rest_length.is_positive() & !(self.pull_only.is_positive() & zero.exceeds(trial));
        let buckled = (-self.buckling - self.tension).at_least(zero);
        let (is_free, pull) = (taut & !trial.exceeds(self.limit), trial.at_most(self.limit).only(taut));
        let mut force = direction * pull;
        let mut geometric = self.tension * inverse_length;
        if W::any(self.rest_length.exceeds(length) | buckled.is_positive()) {
            let Vec3 { x, y, z } = imperfection();
            let imperfection = Triple { x: zero.like(x), y: zero.like(y), z: zero.like(z) };
            force = force
                + (imperfection - direction * direction.dot(imperfection)) * (self.is_rope * buckled * IMPERFECTION);
            geometric = (self.tension + buckled * 2.0) * length.at_least(self.rest_length).inverse();
        }
        let (along, softening) = ((softening * self.scale).only(is_free), softening.only(is_free));
        let (diagonal, side) =
            (-(compliance * softening).or(is_free, one), (-softening * excess).or(is_free, self.tension - pull));
        let (direction, mut straight) = (direction.only(taut), along);
        if let Some((_, is_bent, support, _)) = bent {
            force = (direction * -support).or(is_bent, force);
            (straight, geometric) = (along.only(!is_bent), (-support * inverse_length).or(is_bent, geometric));
        }
        let (stiffness, gradient) =
            (Stiffness::split(direction, straight, geometric.only(taut)), direction * softening);
        StretchTerm {
            force: force.only(taut),
            stiffness,
            gradient: [gradient * -1.0, gradient],
            diagonal,
            side,
            pull,
            along,
            softening,
        }
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, part: &Part, index: usize, job: Job) {
        let (iterate, own_constants) = (&part.iterates[index], &part.constants[index]);
        let material = &job.model.materials[own_constants.material as usize];
        let inertia =
            if iterate.rest_length > 0.0 { iterate.lightest } else { part.iterates[own_constants.a as usize].inertia };
        self.step.set_lane(lane, iterate.step);
        self.aim.set_lane(lane, iterate.aim);
        self.span.set_lane(lane, iterate.span);
        self.inertia.set_lane(lane, iterate.inertia);
        self.rest_length.set_lane(lane, iterate.rest_length);
        self.compliance.set_lane(lane, iterate.compliance);
        self.buckling.set_lane(lane, iterate.buckling);
        self.lightest.set_lane(lane, iterate.lightest);
        self.length.set_lane(lane, iterate.length);
        self.elongation.set_lane(lane, iterate.elongation);
        self.tension.set_lane(lane, part.states[index].tension);
        self.limit.set_lane(
            lane,
            if material.drum == own_constants.first + index as u32 { material.limit } else { f32::MAX },
        );
        self.penalty.set_lane(lane, own_constants.penalty * inertia);
        self.is_rope.set_lane(lane, material.is_rope as f32);
        self.rigid.set_lane(lane, material.rigid as f32);
        self.pull_only.set_lane(lane, material.pull_only as f32);
    }
}
