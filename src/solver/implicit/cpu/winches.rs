//! The twin of `shaders/implicit/winches.wgsl`.

use glam::Vec3;

use super::{Job, Part, Predictor, apart};
use crate::model::precision::NONE;
use crate::solver::implicit::packed::layout::{Guide, NodeState};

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
}

/// How far the material flows past a particle in the substep, and by how much the speed of that changes. The states are
/// those of its component.
#[inline(always)]
pub fn flow(states: &[NodeState], guide: Option<&Guide>, job: &Job) -> [Vec3; 2] {
    let Some(guide) = guide.filter(|guide| guide.winch != NONE) else { return [Vec3::ZERO; 2] };
    let ([before, after], change) =
        (guide.neighbours.map(|it| &states[it as usize]), job.kinematic(guide.winch).change);
    [change.x, change.y].map(|change| apart(before, after).normalize_or_zero() * (guide.flow * change))
}

/// The step after which the material at a particle would be at rest.
#[inline(always)]
pub fn resting(states: &[NodeState], guide: Option<&Guide>, node: usize, job: &Job) -> Vec3 {
    let predictor = Predictor::of(&states[node], job);
    predictor.still() - flow(states, guide, job)[0] * predictor.gamma
}
