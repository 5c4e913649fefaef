//! The twin of `shaders/implicit/winches.wgsl`.

use glam::Vec3;

use super::{Job, Part, Predictor, apart};
use crate::model::precision::NONE;
use crate::solver::implicit::packed::layout::{Guide, Material, NodeState, Slip};

/// What a winch does to one constraint in a substep.
pub struct Winding {
    /// What its rest length is multiplied by at the end, and how much length is new.
    pub scale: f32,
    pub paid_out: f32,
    /// The most that it pulls.
    pub limit: f32,
}

impl Part<'_> {
    #[inline(always)]
    pub fn winding(&self, node: usize, job: &Job) -> Winding {
        let own = &self.constants[node];
        let material = &job.model.materials[own.material as usize];
        if material.winch == NONE {
            return Winding { scale: 1.0, paid_out: 0.0, limit: f32::MAX };
        }
        let (winch, drum) = (job.kinematic(material.winch), material.drum.wrapping_sub(own.first) as usize);
        let (slipped, shared) = match material.drum {
            NONE => (0.0, 0.0),
            _ => (self.slips[drum].slipped, self.slips[drum].yielded * job.clock.share() / material.length),
        };
        let (yielded, share) = (self.slips.get(node).map_or(0.0, |slip| slip.yielded), job.clock.share());
        Winding {
            scale: winch.end().x + (slipped + shared + yielded * (1.0 - share) / own.rest_length),
            paid_out: own.rest_length * (winch.change.x + shared) - yielded * share,
            limit: if material.drum != NONE && node == drum { material.limit } else { f32::MAX },
        }
    }

    #[inline(always)]
    pub fn feeds(&self) -> Feeds<'_> {
        Feeds { states: self.states, slips: self.slips, guides: self.guides, first: self.component.first_node }
    }
}

/// What the flow of a component's ropes depends on. Each array starts at its first node.
pub struct Feeds<'a> {
    pub states: &'a [NodeState],
    pub slips: &'a [Slip],
    pub guides: &'a [Guide],
    pub first: u32,
}

impl Feeds<'_> {
    /// How much a rope's scale grows in the substep, by its winch and by what that slips; and how much the rate of that
    /// does.
    #[inline(always)]
    pub fn of(&self, material: &Material, job: &Job) -> [f32; 2] {
        let change = job.kinematic(material.winch).change;
        if material.drum == NONE {
            return [change.x, change.y];
        }
        let drum = &self.slips[(material.drum - self.first) as usize];
        let shared = drum.yielded * job.clock.share() / material.length;
        [change.x + shared, change.y + (shared / job.h - drum.slipping)]
    }

    /// How far the material flows past a particle in the substep, and by how much the speed of that changes.
    #[inline(always)]
    pub fn flow(&self, node: usize, job: &Job) -> [Vec3; 2] {
        let Some(guide) = self.guides.get(node).filter(|guide| guide.material != NONE) else { return [Vec3::ZERO; 2] };
        let [before, after] = guide.neighbours.map(|it| &self.states[it as usize]);
        let along = apart(before, after).normalize_or_zero() * guide.flow;
        self.of(&job.model.materials[guide.material as usize], job).map(|change| along * change)
    }

    /// The step after which the material at a particle would be at rest.
    #[inline(always)]
    pub fn resting(&self, node: usize, job: &Job) -> Vec3 {
        let predictor = Predictor::of(&self.states[node], job);
        predictor.still() - self.flow(node, job)[0] * predictor.gamma
    }
}
