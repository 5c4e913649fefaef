//! Pushing and placing particles. Each call is noted at once, and reaches the backend with the next step or read.

use glam::DVec3;

use super::Simulation;
use super::pending::Pending;
use crate::error::{Invalid, Result};
use crate::model::controls::{Edit, Force};
use crate::model::islands::Disturbance;
use crate::scene::{Place, check};

/// A force that changes by more than this share from one frame to the next has jumped.
const SUDDEN: f64 = 0.25;

impl Simulation {
    /// Adds a force, in N, that acts on a particle all through the next frame. A pin takes it up.
    pub fn apply_force(&mut self, particle: usize, force: impl Into<DVec3>) -> Result<()> {
        let force = force.into();
        check::vector("force", force, "N")?;
        if !self.is_pinned(particle)? {
            self.force_on(particle)?.steady += force;
        }
        Ok(())
    }

    /// Adds an impulse, in N·s, to a particle's momentum. A pin takes it up.
    pub fn apply_impulse(&mut self, particle: usize, impulse: impl Into<DVec3>) -> Result<()> {
        let impulse = impulse.into();
        check::vector("impulse", impulse, "N·s")?;
        if !self.is_pinned(particle)? {
            self.edit_of(particle)?.1 += impulse;
        }
        Ok(())
    }

    /// Gives a particle a velocity, in m/s. It must not be pinned.
    pub fn set_velocity(&mut self, particle: usize, velocity: impl Into<DVec3>) -> Result<()> {
        let velocity = velocity.into();
        check::vector("velocity", velocity, "m/s")?;
        let (edit, impulse) = self.edit_of(particle)?;
        (edit.velocity, edit.keeps_velocity, *impulse) = (velocity, false, DVec3::ZERO);
        Ok(())
    }

    /// Puts a particle somewhere, in m, with the velocity that it has. It must not be pinned or a cart. It passes
    /// through whatever is in the way; and what does not stretch must be moved as a whole, or the run blows up.
    pub fn set_position(&mut self, particle: usize, position: impl Into<DVec3>) -> Result<()> {
        let position = position.into();
        check::vector("position", position, "m")?;
        if matches!(self.scene.locate(particle)?.0.0, Place::Loose(index) if self.scene.particles[index].track.is_some())
        {
            let cause = format!("particle {particle} is a cart, so it stays on its track");
            return Err(Invalid::new("", cause).hint("push it with `apply_force`, or give it a velocity").into());
        }
        self.edit_of(particle)?.0.position = Some(position);
        Ok(())
    }

    /// BDF2 carries half a substep of each force over into the next. So it starts afresh where one comes or goes.
    pub(super) fn restart_at_sudden_forces(&mut self) -> Result<()> {
        let Pending { forces, last_forces, .. } = &self.pending;
        let is_sudden = |particle: &&usize| {
            let [new, old] = [forces.get(particle).map(|it| &it.steady), last_forces.get(particle)]
                .map(|it| it.copied().unwrap_or_default());
            let is_solved = || {
                !(self.scene.first_cloth_particle()..self.scene.first_body()).contains(particle)
                    && self.plan.groups[self.plan.locate(**particle).0].schedule.solves_links()
            };
            new.distance(old) > SUDDEN * new.length().max(old.length()) && is_solved()
        };
        for particle in Vec::from_iter(forces.keys().chain(last_forces.keys()).filter(is_sudden).copied()) {
            if particle >= self.scene.first_body() {
                self.edit_node(particle);
            } else if !self.is_pinned(particle)? {
                self.edit_of(particle)?;
            }
        }
        Ok(())
    }

    pub(super) fn force_on(&mut self, particle: usize) -> Result<&mut Force> {
        self.disturb(Disturbance::Pushed)?;
        let particle = self.scene.original(particle);
        Ok(self.pending.forces.entry(particle).or_insert(Force { particle, ..Force::default() }))
    }

    fn edit_of(&mut self, particle: usize) -> Result<&mut (Edit, DVec3)> {
        if self.is_pinned(particle)? {
            let invalid = Invalid::new("", format!("particle {particle} is pinned"));
            return Err(invalid.hint("move it with `move_pin`, or let it go with `set_pinned`").into());
        }
        self.disturb(Disturbance::Pushed)?;
        let particle = self.scene.original(particle);
        Ok(self.pending.edits.entry(particle).or_insert((Edit::none(particle), DVec3::ZERO)))
    }
}
