//! The forces of contacts with colliders and bodies. No backend keeps those, so the reference steps the frame again.

use std::borrow::Cow;

use glam::DVec3;

use super::{Probe, Simulation};
use crate::error::Result;
use crate::measure::same_size;
use crate::model::stride::Stride;
use crate::scene::Integrator;
use crate::solver::implicit::reference::Implicit;
use crate::solver::interface::{OnHost, Order};
use crate::solver::plan::Group;
use crate::solver::reactions::Reactions;
use crate::solver::xpbd::reference::Xpbd;
use crate::state::{Contact, Side, State};

/// What everything that touches a collider does to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ColliderLoad {
    /// In N.
    pub force: DVec3,
    /// About its centre, in N·m.
    pub torque: DVec3,
}

impl Simulation {
    /// For each collider in the scene's order, the mean over the frame that ends in a state of this simulation. Without the
    /// state `before` that frame, it is that of the state's own moment.
    pub fn collider_loads(&self, before: Option<&State>, state: &State) -> Result<Vec<ColliderLoad>> {
        let all = self.reactions(before, state)?.colliders;
        let load =
            |index| all.get(&index).map_or_else(Default::default, |&[force, torque]| ColliderLoad { force, torque });
        Ok((0..self.scene.colliders.len()).map(load).collect())
    }

    /// The means of those, and of all contacts with bodies.
    pub(super) fn reactions(&self, before: Option<&State>, state: &State) -> Result<Reactions> {
        same_size(&self.scene, state)?;
        let before = before.filter(|it| it.frame + 1 == state.frame && same_size(&self.scene, it).is_ok());
        let mut all = Reactions::default();
        for probe in
            self.probes(before.unwrap_or(state)).filter(|it| it.scene.colliders.len() + it.scene.bodies.len() > 0)
        {
            let Group { schedule, numbering, .. } = probe.group;
            let substeps = if before.is_some() { schedule.substeps_after(&probe.state) } else { 1 };
            let stride = schedule.stride_from(&probe.scene, &probe.state, substeps);
            let rate = (stride.h * f64::from(substeps)).recip();
            all.add(
                probe.impulses(stride),
                rate,
                |it| numbering.particles.whole(it),
                |it| numbering.colliders.whole(it),
            );
        }
        Ok(all)
    }
}

impl Probe<'_> {
    /// Over a stride from its state.
    pub fn impulses(&self, stride: Stride) -> Reactions {
        let (scene, schedule, mut all) = (&*self.scene, &self.group.schedule, Reactions::default());
        let add = |all: &mut Reactions, contacts: &[Contact], place: &dyn Fn(usize) -> DVec3, now: &Stride| {
            for &Contact { sides, force } in contacts {
                if let [Side::Particle(particle), Side::Collider(index)] = sides {
                    let arm = place(particle) - scene.colliders[index].center_at(now.time + now.h);
                    all.on_collider(particle, index, [-force * now.h, force.cross(arm) * now.h]);
                }
            }
        };
        match self.integrator() {
            Integrator::Implicit => {
                let mut reference = Implicit::new(scene, schedule);
                reference.load(scene, &self.state);
                reference.reactions = Some(all);
                reference.advance(&Order::new(&schedule.program, stride));
                return reference.reactions.unwrap_or_default();
            }
            Integrator::Xpbd => {
                let (mut reference, mut strides) = (Xpbd::new(scene, schedule), stride.pieces(1));
                reference.load(scene, &self.state);
                reference.collect_reactions(&mut all);
                reference.observed(&Order::new(&schedule.program, stride), |now| {
                    strides
                        .next()
                        .iter()
                        .for_each(|it| add(&mut all, &now.reactions, &|particle| now.position_of(particle), it));
                });
                reference.collect_reactions(&mut all);
            }
            _ => {
                let mut state = State::clone(&self.state);
                for now in stride.pieces(1) {
                    let probe = Probe { group: self.group, scene: Cow::Borrowed(scene), state: Cow::Owned(state) };
                    add(&mut all, &probe.contacts(), &|particle| probe.state.positions[particle], &now);
                    state = probe.after_a_substep(&schedule.program);
                    (state.frame, state.time) = (now.frame, now.time + now.h);
                }
            }
        }
        all
    }
}
