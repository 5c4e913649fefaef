//! Rope that is paid out or taken in; `setup/guides.rs` says how it flows.

use glam::DVec3;

use super::{Implicit, Predictor};
use crate::model::animation::KinematicTarget;
use crate::model::stride::Stride;
use crate::scene::Constraint;

impl Implicit {
    pub(super) fn winch(&self, rope: Option<usize>) -> Option<KinematicTarget> {
        Some(self.kinematics[self.animation.winches[rope?]?])
    }

    /// The first segment of a constraint's rope and the most that it pulls, if its winch has a limit.
    pub(super) fn drum(&self, constraint: &Constraint) -> Option<(usize, f64)> {
        let rope = constraint.rope?;
        self.scene.ropes[rope].winch_limit.map(|limit| (self.scene.first_constraint(rope), limit))
    }

    /// What a constraint's rest length is multiplied by, at the start of the substep and at its end. What a drum gives
    /// up goes into its first segment, and is shared out from there over a substep that has not been halved.
    pub(super) fn winding(&self, number: usize, stride: &Stride) -> [f64; 2] {
        let constraint = &self.setup.constraints[number];
        let Some((rope, winch)) = constraint.rope.zip(self.winch(constraint.rope)) else { return [1.0; 2] };
        let drum = self.drum(constraint).map(|(number, _)| &self.loads[number]);
        let (slipped, shared) =
            drum.map_or((0.0, 0.0), |it| (it.slipped, it.yielded / self.scene.ropes[rope].rest_length()));
        let (own, share) = (self.loads[number].yielded / constraint.law.rest_length, stride.h / self.h);
        [winch.value.x + slipped + own, winch.end().x + slipped + share * shared + (1.0 - share) * own]
    }

    /// How much a rope's scale grows in the substep, by its winch and by what that slips; and how much the rate of that
    /// does.
    pub(super) fn feed(&self, rope: usize, stride: &Stride) -> [f64; 2] {
        let Some(winch) = self.winch(Some(rope)) else { return [0.0; 2] };
        let drum = &self.loads[self.scene.first_constraint(rope)];
        let slipping = drum.yielded / (self.scene.ropes[rope].rest_length() * self.h);
        [winch.change.x + slipping * stride.h, winch.change.y + slipping - drum.slipping]
    }

    /// How far the material flows past a particle in the substep, and by how much the speed of that changes.
    pub(super) fn flow(&self, component: usize, particle: usize, stride: &Stride) -> [DVec3; 2] {
        let component = &self.setup.components[component];
        let guide = self.setup.guides.get(component.nodes.start + particle - component.particles.start);
        let Some((guide, rope)) = guide.and_then(|guide| Some((guide, guide.rope?))) else { return [DVec3::ZERO; 2] };
        let [before, after] = guide.neighbours.map(|it| self.particles[component.particles.start + it].position);
        self.feed(rope, stride).map(|change| guide.flow * change * (after - before).normalize_or_zero())
    }

    /// The step after which the material at a particle would be at rest.
    pub(super) fn resting(&self, component: usize, particle: usize, stride: &Stride) -> DVec3 {
        let predictor = Predictor::of(&self.particles[particle], stride);
        predictor.still() - predictor.gamma * self.flow(component, particle, stride)[0]
    }
}
