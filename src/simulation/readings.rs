//! What the links of a scene are doing in a state.

use glam::DVec3;

use super::Simulation;
use crate::error::Result;
use crate::measure::same_size;
use crate::scene::{Handle, Integrator, Link, Spring};
use crate::solver::explicit::reference::Reference;
use crate::solver::schedule::Stride;
use crate::state::State;

/// One spring in one state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpringReading {
    /// The numbers of its two particles.
    pub particles: [usize; 2],
    /// In N/m.
    pub stiffness: f64,
    /// In N·s/m.
    pub damping: f64,
    /// In m.
    pub rest_length: f64,
    /// The distance between its ends, in m.
    pub length: f64,
    /// The length less the rest length, in m.
    pub elongation: f64,
    /// Its elastic energy, in J. A slack rubber band has none.
    pub energy: f64,
    /// That energy over the rest length, in J/m.
    pub energy_per_length: f64,
    /// Its pull, damping included, in N.
    pub tension: f64,
}

/// The force along one link.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tension {
    /// The numbers of its two particles.
    pub particles: [usize; 2],
    /// In N: positive when it is pulled, and negative when it is pushed.
    pub newtons: f64,
}

/// The force on one fixed particle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PinForce {
    /// The particle's number.
    pub particle: usize,
    /// In N.
    pub force: DVec3,
}

impl Simulation {
    /// Reads a spring in a state of this simulation.
    pub fn spring(&self, spring: Handle<Spring>, state: &State) -> Result<SpringReading> {
        same_size(&self.scene, state)?;
        let spring = spring.get(&self.scene)?;
        let (particles, law) = (spring.ends.map(self.scene.numbering()), spring.law());
        let length = state.positions[particles[0]].distance(state.positions[particles[1]]);
        let energy = law.energy(length - law.rest_length);
        Ok(SpringReading {
            particles,
            stiffness: law.stiffness,
            damping: law.damping,
            rest_length: law.rest_length,
            length,
            elongation: length - law.rest_length,
            energy,
            energy_per_length: energy / law.rest_length,
            tension: law.tension(state, particles),
        })
    }

    /// The tension in each spring, then each rod, then each rope segment that is whole, in a state of this simulation.
    /// Under an explicit method a cloth is springs, and those are among them.
    pub fn tensions(&self, state: &State) -> Result<Vec<Tension>> {
        same_size(&self.scene, state)?;
        if self.integrator() == Integrator::Xpbd {
            let tensions = self.a_substep_after(state).tensions.into_iter().enumerate();
            return Ok(self.listed(
                tensions.map(|(constraint, tension)| state.is_intact(constraint).then_some(tension)).collect(),
            ));
        }
        if !state.memory.tensions.is_empty() {
            return Ok(self.solved_tensions(state));
        }
        let of_spring = |Link { ends, law }| Tension { particles: ends, newtons: law.tension(state, ends) };
        let of_rods = self.rod_tensions(state);
        let rods = self.scene.bars().zip(of_rods).map(|(bar, newtons)| Tension { particles: bar.ends, newtons });
        let mut segments: Vec<_> = self.scene.links().skip(self.scene.spring_links().count()).map(of_spring).collect();
        segments.sort_by_key(|tension| tension.particles);
        Ok(self.scene.spring_links().map(of_spring).chain(rods).chain(segments).collect())
    }

    /// The two particles of each rope segment that has broken or been cut, in a state of this simulation.
    pub fn parted(&self, state: &State) -> Result<Vec<[usize; 2]>> {
        same_size(&self.scene, state)?;
        let constraints = self.scene.constraints().zip(&state.memory.tensions);
        Ok(constraints.filter(|(_, tension)| tension.is_none()).map(|(constraint, _)| constraint.ends).collect())
    }

    /// The force that ropes, cloth, springs and rods put on each fixed particle, in a state of this simulation. The
    /// weight of the rope or the cloth that a pin stands for is included.
    pub fn pin_forces(&self, state: &State) -> Result<Vec<PinForce>> {
        let forces = self.forces_of_links(state)?;
        let own_mass = |particle: usize| {
            let loose = &self.scene.particles;
            if particle < self.scene.loose_count() { loose[particle % loose.len()].mass } else { 0.0 }
        };
        let pins = self
            .scene
            .point_masses()
            .zip(self.scene.masses(state.time))
            .enumerate()
            .filter(|(_, (point, _))| point.fixed);
        let force = |(particle, (_, mass)): (usize, (_, f64))| PinForce {
            particle,
            force: forces[particle] + (mass - own_mass(particle)) * self.scene.gravity,
        };
        Ok(pins.map(force).collect())
    }

    /// On each particle.
    fn forces_of_links(&self, state: &State) -> Result<Vec<DVec3>> {
        same_size(&self.scene, state)?;
        if self.integrator() == Integrator::Xpbd {
            let reference = self.a_substep_after(state);
            return Ok((0..state.positions.len())
                .map(|particle| reference.force_on(particle, self.schedule.h))
                .collect());
        }
        let mut forces = vec![DVec3::ZERO; state.positions.len()];
        for Tension { particles: [a, b], newtons } in self.tensions(state)? {
            let pull = newtons * (state.positions[b] - state.positions[a]).normalize_or_zero();
            (forces[a], forces[b]) = (forces[a] + pull, forces[b] - pull);
        }
        for (_, [a, b], force) in self.bending_forces(state) {
            let shear = force.reject_from_normalized((state.positions[b] - state.positions[a]).normalize_or_zero());
            (forces[a], forces[b]) = (forces[a] + shear, forces[b] - shear);
        }
        Ok(forces)
    }

    /// The implicit solver's tensions, with the part of the bending forces that lies along each segment.
    fn solved_tensions(&self, state: &State) -> Vec<Tension> {
        let mut tensions = state.memory.tensions.clone();
        for (constraint, [a, b], force) in self.bending_forces(state) {
            let along = force.dot((state.positions[b] - state.positions[a]).normalize_or_zero());
            tensions[constraint] = tensions[constraint].map(|tension| tension + along);
        }
        self.listed(tensions)
    }

    /// From one for each constraint, which is `None` if it has parted.
    fn listed(&self, tensions: Vec<Option<f64>>) -> Vec<Tension> {
        let intact = self.scene.constraints().zip(tensions);
        let mut all: Vec<_> = intact
            .filter_map(|(constraint, tension)| Some(Tension { particles: constraint.ends, newtons: tension? }))
            .collect();
        // Chains come in the same order under every integrator. A network keeps that of its constraints.
        if !self.scene.ropes.iter().any(|rope| rope.is_network()) {
            all[self.scene.first_constraint(0)..].sort_by_key(|tension| tension.particles);
        }
        all
    }

    /// For each side of each bend: its constraint, the bend's middle and outer particle, and the force on the middle one.
    fn bending_forces(&self, state: &State) -> Vec<(usize, [usize; 2], DVec3)> {
        let (bends, windings) = (self.scene.bends(), self.scene.windings(state.time));
        let constraints: Vec<_> =
            self.scene.constraints().take(if bends.is_empty() { 0 } else { usize::MAX }).collect();
        let mut forces = Vec::new();
        for bend in bends.iter().filter(|bend| bend.constraints.iter().all(|&constraint| state.is_intact(constraint))) {
            let lengths =
                bend.constraints.map(|constraint| constraints[constraint].law.rest_length * windings[bend.rope]);
            let (turn, spread) = bend.turn(bend.particles.map(|particle| state.positions[particle]), lengths);
            let moment = self.scene.ropes[bend.rope].bending_stiffness * turn / spread;
            for (side, length) in lengths.into_iter().enumerate().skip(usize::from(bend.clamp != DVec3::ZERO)) {
                forces.push((bend.constraints[side], [bend.particles[1], bend.particles[2 * side]], moment / length));
            }
        }
        forces
    }

    pub(crate) fn rod_tensions(&self, state: &State) -> Vec<f64> {
        if self.scene.rods.is_empty() {
            return Vec::new();
        }
        let (reference, stride) = self.an_instant_after(state);
        reference.into_tensions(&stride)
    }

    /// The reference, a moment after a state, and the stride that it took. The forces of rods, tracks and
    /// colliders follow from the state alone, and this finds them whichever backend it came from.
    pub(crate) fn an_instant_after(&self, state: &State) -> (Reference, Stride) {
        const MOST_SUBSTEPS: u32 = 8;
        let mut reference = Reference::new(&self.scene);
        reference.load(state.samples());
        let stride = self.schedule.instant(&self.scene, state.frame);
        let pieces =
            |reference: &Reference| reference.points.iter().filter_map(|point| point.piece).collect::<Vec<_>>();
        // The first substep takes the rounding of f32 out of the rods' lengths, and the last must have no jerk in it.
        let (mut substeps, mut jerked) = (0, true);
        while substeps < 2 || (jerked && substeps < MOST_SUBSTEPS) {
            let before = pieces(&reference);
            reference.advance(self.schedule.program.explicit(), &stride, |_, _| ());
            (substeps, jerked) = (substeps + 1, pieces(&reference) != before);
        }
        (reference, Stride { substeps, ..stride })
    }
}

#[cfg(feature = "uom")]
mod typed {
    use std::marker::PhantomData;

    use uom::si::f64::{Energy, Force, Length};

    use super::SpringReading;
    use crate::units::{Damping, Stiffness};

    macro_rules! typed {
        ($($method:ident: $field:ident as $quantity:ident),* $(,)?) => {
            impl SpringReading {$(
                #[doc = concat!("[`", stringify!($field), "`](Self::", stringify!($field), ") as a typed quantity.")]
                pub fn $method(&self) -> $quantity {
                    $quantity { dimension: PhantomData, units: PhantomData, value: self.$field }
                }
            )*}
        };
    }

    typed! {
        typed_stiffness: stiffness as Stiffness,
        typed_damping: damping as Damping,
        typed_rest_length: rest_length as Length,
        typed_length: length as Length,
        typed_elongation: elongation as Length,
        typed_energy: energy as Energy,
        typed_energy_per_length: energy_per_length as Force,
        typed_tension: tension as Force,
    }
}
