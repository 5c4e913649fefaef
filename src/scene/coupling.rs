//! All of a scene but its cloth, as a scene of its own, so that another solver can step that beside the cloth.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::DVec3;

use super::{Cloth, Particle, Place, Point, Scene};

/// What such a scene knows of the whole. Its links and colliders have the whole's numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Coupling {
    /// The whole scene's number for each particle.
    pub particles: Vec<usize>,
    /// The last of its loose particles. Each stands for one of a cloth's that something is joined to.
    pub ties: Range<usize>,
    /// If bodies can touch the cloths, all of their particles are ties. These are then the cloths themselves.
    pub cloths: Vec<Cloth>,
    /// About the most that a cloth pulls, in N.
    pub burden: f64,
    /// Whether `xpbd` has contacts that move the ropes.
    pub is_touched: bool,
    /// The whole scene's starting bounds.
    pub bounds: [DVec3; 2],
}

impl Scene {
    /// Of a settled scene.
    pub(crate) fn without_cloth(&self) -> (Self, Coupling) {
        let (number, first_cloth, loose) = (self.numbering(), self.first_cloth_particle(), self.loose_count());
        let mut own = Self { cloths: Vec::new(), self_collision: false, ..self.clone() };
        // Only `xpbd` follows a mesh that changes its shape.
        own.colliders.iter_mut().filter(|it| it.motion().is_some()).for_each(|it| *it = it.emptied());
        let joined = own.joined_points().map(|point| number(*point)).filter(|&it| it >= first_cloth);
        let mut ties = Vec::from_iter(BTreeSet::from_iter(joined));
        if self.has_rigid_contacts() {
            ties = (first_cloth..self.first_body()).collect();
        }
        for point in own.joined_points().filter(|point| matches!(point.0, Place::OnCloth { .. })) {
            point.0 = Place::Loose(loose + ties.partition_point(|&it| it < number(*point)));
        }
        for (first, cloth) in self.placed_cloths() {
            let tied =
                cloth.point_masses().enumerate().filter(|(index, _)| ties.binary_search(&(first + index)).is_ok());
            own.particles.extend(tied.map(|(index, point)| Particle {
                mass: point.mass,
                radius: point.radius,
                fixed: point.fixed,
                path: cloth.path_of(index).map(|number| cloth.moves[number].1.clone()),
                ..Particle::at(point.position)
            }));
        }
        let air = self.wind.map_or(0.0, |wind| wind.pressure() * wind.speed().powi(2));
        let pull = |cloth: &Cloth| {
            cloth.particle_count() as f64 * cloth.spacing().powi(2) * (cloth.density() * self.gravity.length() + air)
        };
        let coupling = Coupling {
            ties: loose..loose + ties.len(),
            particles: (0..loose)
                .chain(ties)
                .chain(loose..first_cloth)
                .chain(self.first_body()..self.point_count())
                .collect(),
            cloths: if self.has_rigid_contacts() { self.cloths.clone() } else { Vec::new() },
            burden: self.cloths.iter().map(pull).fold(0.0, f64::max),
            is_touched: self.self_collision || self.has_animated_colliders(),
            bounds: self.starting_bounds(),
        };
        (Self { coupling: Some(coupling.clone()), ..own }, coupling)
    }

    /// Those that springs, rods, ties and bodies name.
    pub(super) fn joined_points(&mut self) -> impl Iterator<Item = &mut Point> {
        let links = self.springs.iter_mut().map(|it| &mut it.ends).chain(self.rods.iter_mut().map(|it| &mut it.ends));
        let held = self.bodies.iter_mut().flat_map(|body| &mut body.holds).map(|hold| &mut hold.point);
        links.flatten().chain(self.ropes.iter_mut().flat_map(|rope| rope.ties.iter_mut().flatten())).chain(held)
    }
}
