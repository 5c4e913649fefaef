//! Turns a solver's report of a fault into an error that names the part.

use super::Simulation;
use crate::error::{BlowUp, Error, Result, RopeFault};
use crate::model::divergence::Cause;
use crate::model::divergence::Divergence;
use crate::scene::Integrator;
use crate::solver::plan::Group;
use crate::solver::schedule::Schedule;

impl Simulation {
    /// The first blow-up of any group, as far as the host knows.
    pub(super) fn check(&self) -> Result<()> {
        let found = self
            .engine
            .plan
            .groups
            .iter()
            .enumerate()
            .filter_map(|(index, group)| Some((group, self.engine.divergence(index)?)));
        let first = found.min_by_key(|(group, it)| (it.frame, group.numbering.particles.whole(it.particle)));
        first.map_or(Ok(()), |(group, divergence)| Err(self.blow_up(group, divergence)))
    }

    pub(super) fn blow_up(&self, group: &Group, Divergence { frame, particle, cause }: Divergence) -> Error {
        let Schedule { integrator, substeps, substeps_needed, .. } = group.schedule;
        let particle = group.numbering.particles.whole(particle);
        let (scene, time) = (&self.scene, (frame + 1) as f64 / self.scene.fps);
        let named = |table: &str, index: usize, name: &Option<String>| {
            format!("{table}.{index}{}", name.as_ref().map_or(String::new(), |name| format!(" (`{name}`)")))
        };
        let rope = || {
            let mut constraints = scene.constraints().filter(|constraint| {
                constraint.ends.contains(&particle) && (constraint.rigid || cause != Cause::Stretched)
            });
            constraints
                .find_map(|constraint| constraint.rope)
                .map(|index| named("rope", index, &scene.ropes[index].name))
        };
        let too_long = "it does not stretch, and was pulled far past its length";
        let body = particle.checked_sub(scene.first_body()).map(|it| named("body", it / 2, &scene.bodies[it / 2].name));
        let (part, what, hint) = match cause {
            Cause::Speed if body.is_some() => (
                body,
                "its speed has grown without bound",
                "check that its joints, its ties and the colliders leave it room",
            ),
            Cause::Overflow if body.is_some() => (
                body,
                "the bodies have more contacts than there is room for",
                "start them further apart, or use coarser mesh colliders; `cpu` has the most room",
            ),
            Cause::Speed => (None, "", ""),
            Cause::Overflow if integrator != Integrator::Implicit => {
                return Error::TooLarge(format!(
                    "at t = {time:.4} s, there are more contacts around particle {particle} than there is room for\n  \
                     hint: start the parts further apart, or make their meshes more alike in fineness; `cpu` has the most room"
                ));
            }
            Cause::Overflow => (
                rope(),
                "one segment has more contacts than there is room for",
                "start the ropes further apart, or make their segments more alike in length",
            ),
            Cause::Stretched if rope().is_some() => (
                rope(),
                too_long,
                "check that its pins, winch and colliders leave it room; or give it `axial_stiffness` or \
                 `breaking_force`",
            ),
            Cause::Stretched => {
                let rod = scene.rod_links().position(|link| link.ends.contains(&particle));
                (
                    rod.map(|rod| format!("rod.{}", rod % scene.rods.len())),
                    too_long,
                    "check that the pins, tracks and colliders leave it room",
                )
            }
            Cause::Inaccurate => (
                body.or_else(rope).or_else(|| Some(format!("particle.{}", particle % scene.particles.len().max(1)))),
                "no substep is short enough to follow its motion",
                match scene.attractors.is_empty() {
                    true => "check for a speed, a stiffness or a drive that is far too large",
                    false => "give the attractor that it passes a `softening`",
                },
            ),
            Cause::StretchedCloth => {
                let cloth = scene.placed_cloths().enumerate().filter(|(_, (first, _))| *first <= particle).last();
                (
                    cloth.map(|(index, (_, cloth))| named("cloth", index, &cloth.name)),
                    "the cloth does not stretch, and a thread was forced far off its length",
                    "check that its pins and colliders leave it room; or give it `stretch_stiffness` or `tear_strain`; or, \
                     after a violent jerk, set more `substeps`",
                )
            }
        };
        let Some(rope) = part else { return Error::BlowUp(BlowUp { time, particle, substeps, substeps_needed }) };
        let hint = if substeps < substeps_needed && !matches!(cause, Cause::Overflow | Cause::Inaccurate) {
            format!("substeps = {substeps} is too few for this scene, which needs {substeps_needed}")
        } else {
            hint.into()
        };
        Error::Rope(Box::new(RopeFault { time, rope, particle, cause: what.into(), hint }))
    }
}
