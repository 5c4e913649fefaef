//! A scene as the `xpbd` solver sees it: particles; stretch constraints, bending elements and aerodynamic faces, in
//! colours; and collision primitives.
//!
//! Every backend takes its numbering, its order of work and its tuning from here, and does its own arithmetic.

mod bvh;
mod primitives;
mod ropes;
mod tethers;

use glam::DVec3;

use super::tuning::{FASTEST_SWING, MOST_DAMPING, OVERSTRETCHED};
use crate::model::animation::Animation;
use crate::model::colouring::{Batch, Element, batches};
use crate::model::supports::Adjacency;
use crate::physics::breaking;
use crate::scene::{BendingElement, Cloth, Constraint, Hooke, Link, RodLink, Scene, Triangle};
use crate::state::Sample;
pub use bvh::{Bvh, BvhNode};
pub use primitives::{Primitive, Primitives, Surface, spacings};
pub use ropes::Ropes;
pub use tethers::Tether;

/// A particle, or a kinematic vertex: a fixed point after them that is a corner of a collider.
#[derive(Clone, Copy, Debug)]
pub struct Particle {
    pub inverse_mass: f64,
    pub radius: f64,
    /// Its path if it is fixed, and its drive if it is not.
    pub kinematic: Option<usize>,
}

/// A cloth's thread; or, unless the implicit solver has them, a spring, a rod or a segment of a plain rope.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub constraint: Constraint,
    /// Its place among the scene's constraints followed by its cloths' threads.
    pub number: usize,
    /// Whether a substep can follow it as a force. Any other is a constraint, and has no damping of its own.
    pub soft: bool,
    /// The tension at which it parts, in N.
    pub strength: f64,
    /// The length against which its strain is taken, in m.
    pub gauge_length: f64,
    /// The strain at which the run is wrong, if it does not stretch.
    pub most_strain: f64,
    /// A grid's threads take the same four colours with or without lists: even and odd along it, then down it.
    least_colour: u32,
}

impl Element for Stretch {
    fn particles(&self) -> &[usize] {
        &self.constraint.ends
    }

    fn least_colour(&self) -> u32 {
        self.least_colour
    }
}

impl Element for Link {
    fn particles(&self) -> &[usize] {
        &self.ends
    }
}

impl Element for BendingElement {
    fn particles(&self) -> &[usize] {
        &self.particles
    }
}

impl Element for Triangle {
    fn particles(&self) -> &[usize] {
        &self.corners
    }
}

pub struct Setup<'a> {
    scene: &'a Scene,
    /// The length of a substep, in s.
    h: f64,
    pub animation: Animation,
    pub particles: Vec<Particle>,
    /// Where each kinematic vertex starts, and its kinematic target.
    pub kinematic_vertices: KinematicVertices,
    pub collision: Option<Primitives>,
    /// How many of the links the implicit solver has: all that are not threads, or none.
    handed_over: usize,
    neighbours: Option<Adjacency>,
    links: Option<Vec<Constraint>>,
}

#[derive(Clone, Debug, Default)]
pub struct KinematicVertices(pub Vec<(DVec3, Option<usize>)>);

impl KinematicVertices {
    /// Where their paths have taken them by a time in s.
    pub fn at<'a>(&'a self, time: f64, animation: &Animation) -> impl Iterator<Item = Sample> + use<'a> {
        let offsets: Vec<DVec3> = animation.kinematics(time, 0.0).map(|kinematic| kinematic.value).collect();
        self.0.iter().map(move |&(start, kinematic)| {
            Sample::new(start + kinematic.map_or(DVec3::ZERO, |kinematic| offsets[kinematic]), DVec3::ZERO, None)
        })
    }

    /// The same if any has a path, and else none. A state does not hold them, so each frame starts by placing them.
    pub fn moving<'a>(&'a self, time: f64, animation: &Animation) -> impl Iterator<Item = Sample> + use<'a> {
        self.0.iter().any(|(_, kinematic)| kinematic.is_some()).then(|| self.at(time, animation)).into_iter().flatten()
    }
}

impl<'a> Setup<'a> {
    pub fn new(scene: &'a Scene, h: f64) -> Self {
        Self::with(scene, h, scene.point_masses().map(|point| (point.inverse_mass(), point.radius)), None)
    }

    /// With each particle's inverse mass and radius, and maybe each link's law, from elsewhere.
    pub fn with(
        scene: &'a Scene,
        h: f64,
        masses: impl Iterator<Item = (f64, f64)>,
        links: Option<Vec<Constraint>>,
    ) -> Self {
        let animation = Animation::new(scene);
        let particle = |((inverse_mass, radius), kinematic)| Particle { inverse_mass, radius, kinematic };
        let mut setup = Self {
            links,
            particles: masses.zip(animation.particles(scene)).map(particle).collect(),
            neighbours: scene.can_part().then(|| Adjacency::of(scene)),
            kinematic_vertices: KinematicVertices::default(),
            collision: None,
            handed_over: if Ropes::are_needed(scene) { scene.first_thread() } else { 0 },
            scene,
            h,
            animation,
        };
        setup.collision =
            Primitives::new(scene, &setup.animation, &mut setup.kinematic_vertices, setup.neighbours.as_ref());
        setup.particles.extend(setup.kinematic_vertices.0.iter().map(|&(_, kinematic)| Particle {
            inverse_mass: 0.0,
            radius: 0.0,
            kinematic,
        }));
        setup
    }

    /// The most that forces of these stiffnesses can swing any of some particles, as radians in a substep, squared.
    fn swing(&self, stiffnesses: &[f64], particles: &[usize]) -> f64 {
        particles
            .iter()
            .map(|&particle| stiffnesses[particle] * self.particles[particle].inverse_mass * self.h * self.h)
            .fold(0.0, f64::max)
    }

    /// How many threads can part: all of them, or none.
    pub fn partable(&self) -> usize {
        if self.scene.can_part() { self.constraints().count() } else { 0 }
    }

    /// Each link, with its cloth if it is a thread.
    fn constraints(&self) -> impl Iterator<Item = (Constraint, Option<&Cloth>)> {
        let threads = self.scene.threads().map(|(cloth, constraint)| (constraint, Some(cloth)));
        let all = self.scene.constraints().map(|constraint| (constraint, None)).chain(threads).enumerate();
        all.map(|(number, (constraint, cloth))| (self.links.as_ref().map_or(constraint, |own| own[number]), cloth))
    }

    pub fn threads<T>(&self, pack: impl Fn(Stretch) -> T) -> Vec<Batch<T>> {
        // Gershgorin's bound.
        let mut stiffnesses = vec![0.0; self.particles.len()];
        for (constraint, _) in self.constraints().skip(self.handed_over) {
            constraint.ends.iter().for_each(|&end| stiffnesses[end] += 2.0 * constraint.law.stiffness);
        }
        let cloths: Vec<_> = self.scene.placed_cloths().map(|(first, cloth)| (first, cloth.plain_grid())).collect();
        let least_colour = |[a, b]: [usize; 2]| match cloths[..cloths.partition_point(|cloth| cloth.0 <= a)].last() {
            Some(&(first, Some(([across, _], _)))) if b == a + across => 2 + ((a - first) / across % 2) as u32,
            Some(&(first, Some(([across, _], _)))) => ((a - first) % across % 2) as u32,
            _ => 0,
        };
        let thread = |(number, (mut constraint, cloth)): (usize, (Constraint, Option<&Cloth>))| {
            let (strength, length) = (breaking::strength(self.scene, &constraint, cloth), constraint.law.rest_length);
            let gauge_length = cloth.map_or(length, |cloth| cloth.gauge_length(length));
            // A mesh's short edges give by as many metres as the others do, which no eye would call wrong.
            let most_strain = OVERSTRETCHED * cloth.map_or(1.0, |cloth| (cloth.spacing() / gauge_length).max(1.0));
            let soft = !constraint.rigid && self.swing(&stiffnesses, &constraint.ends) <= FASTEST_SWING;
            let inverse_effective_mass: f64 = constraint.ends.iter().map(|&end| self.particles[end].inverse_mass).sum();
            constraint.law.damping = constraint.law.damping.min(MOST_DAMPING / (inverse_effective_mass * self.h));
            Stretch {
                constraint,
                number,
                soft,
                strength,
                gauge_length,
                most_strain,
                least_colour: least_colour(constraint.ends),
            }
        };
        let moves = |thread: &Stretch| thread.constraint.ends.iter().any(|&end| self.particles[end].inverse_mass > 0.0);
        batches(
            self.particles.len(),
            || self.constraints().enumerate().skip(self.handed_over).map(thread).filter(moves),
            None,
            pack,
        )
    }

    /// The rods again, in colours of their own.
    pub fn rods<T>(&self, pack: impl Fn(Link) -> T) -> Vec<Batch<T>> {
        let moves = |link: &RodLink| link.ends.iter().any(|&end| self.particles[end].inverse_mass > 0.0);
        let link = |RodLink { ends, length }| Link { ends, law: Hooke { rest_length: length, ..Hooke::default() } };
        batches(
            self.particles.len(),
            || self.scene.rod_links().skip(self.handed_over).filter(moves).map(link),
            None,
            pack,
        )
    }

    /// One that is too stiff for the substep is softened until it is not.
    pub fn bending_elements<T>(&self, pack: impl Fn(BendingElement) -> T) -> Vec<Batch<T>> {
        let all = || self.scene.bending_elements();
        let mut stiffnesses = vec![0.0; self.particles.len()];
        for element in all() {
            let whole: f64 = element.weights.iter().map(|weight| weight.abs()).sum();
            for (&particle, weight) in element.particles.iter().zip(element.weights) {
                stiffnesses[particle] +=
                    element.bending * weight.abs() * whole + element.shear * 16.0 * element.diagonal_squared;
            }
        }
        let softened = |element: BendingElement| {
            let swing = self.swing(&stiffnesses, &element.particles);
            let share = (FASTEST_SWING / swing).min(1.0);
            let lag = element.lag.min(2.0 * MOST_DAMPING * self.h / (share * swing));
            pack(BendingElement { bending: share * element.bending, shear: share * element.shear, lag, ..element })
        };
        batches(self.particles.len(), all, self.neighbours.as_ref(), softened)
    }

    pub fn faces<T>(&self, pack: impl Fn(Triangle) -> T) -> Vec<Batch<T>> {
        let all = || self.scene.triangles().take(if self.scene.wind.is_some() { usize::MAX } else { 0 });
        batches(self.particles.len(), all, self.neighbours.as_ref(), pack)
    }

    pub fn tethers(&self) -> Vec<[Option<Tether>; 2]> {
        tethers::tethers(self.scene, self.particles.len())
    }
}
