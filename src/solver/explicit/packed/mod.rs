//! A scene packed in f32 for the two fast backends.

mod colliders;
pub mod layout;
mod mechanics;

use std::f64::consts::TAU;

use glam::Vec4;

use crate::model::precision::{NONE, parts_of, summed};
use crate::scene::{self, Scene};
use crate::solver::surroundings::Surroundings;
use crate::state::Sample;
use layout::{Attachment, CourseCollider, Drive, Limit, Linkage, Motion, Rest, Rod, Sphere, SpringEnd};

#[derive(Default)]
pub struct Model {
    pub surroundings: Surroundings,
    /// Whether any spring has damping. Without it the kernels leave velocities out of the forces.
    pub damped: bool,
    pub spheres: Vec<Sphere>,
    pub course_colliders: Vec<CourseCollider>,
    /// The springs under a stretch limit, colour by colour, and how many there are of each colour.
    pub limits: Vec<Limit>,
    pub colours: Vec<usize>,

    pub springs: Vec<SpringEnd>,
    pub linkages: Vec<Linkage>,
    pub joints: Vec<u32>,
    pub rods: Vec<Rod>,
    /// One for each particle that has springs, rods or a drive, beside those particles in order.
    pub attachments: Vec<Attachment>,
    pub attached: Vec<usize>,
    /// Each driving force as an acceleration.
    drives: Vec<scene::Drive>,
}

impl Model {
    pub fn new(scene: &Scene) -> Self {
        let surroundings = Surroundings::new(scene);
        let mut model = Self {
            damped: scene.is_damped(),
            spheres: colliders::spheres(scene, surroundings.origin),
            course_colliders: colliders::course_colliders(scene, surroundings.origin),
            surroundings,
            ..Self::default()
        };
        let owners = model.retune(scene);
        model.attach(scene, &owners);
        model
    }

    /// Packs what can change in mid-run: the attractors and the springs. Returns each spring end's particle.
    pub fn retune(&mut self, scene: &Scene) -> Vec<usize> {
        self.surroundings.retune(scene);
        (self.limits, self.colours) = mechanics::limits(scene);
        let owners;
        (owners, self.springs) = mechanics::spring_ends(scene);
        owners
    }

    /// The constants of every particle, in order.
    pub fn rest(&self, scene: &Scene) -> impl Iterator<Item = Rest> {
        let mut attached = (0..).zip(&self.attached).peekable();
        scene.point_masses().enumerate().map(move |(particle, point)| {
            let segment = point.segment.unwrap_or_default();
            Rest {
                inverse_mass: point.inverse_mass() as f32,
                radius: point.radius as f32,
                rest_length: segment.rest_length as f32,
                stiffness: segment.stiffness as f32,
                damping: segment.damping as f32,
                attachment: attached.next_if(|&(_, &owner)| owner == particle).map_or(NONE, |(index, _)| index),
            }
        })
    }

    /// The drives, with their phases at a time in s. Only f64 can keep a phase over a long run.
    pub fn drives(&self, time: f64) -> Vec<Drive> {
        let drive = |drive: &scene::Drive| Drive {
            acceleration: drive.force.as_vec3(),
            frequency: drive.frequency as f32,
            turns: (drive.frequency * time + drive.phase / TAU).rem_euclid(1.0) as f32,
            ..Drive::default()
        };
        self.drives.iter().map(drive).collect()
    }

    /// The bytes in its tables.
    pub fn memory(&self) -> usize {
        let links = size_of_val(&self.springs[..]) + size_of_val(&self.limits[..]) + size_of_val(&self.linkages[..]);
        links + size_of_val(&self.joints[..]) + size_of_val(&self.attachments[..]) + size_of_val(&self.attached[..])
    }

    /// The position's fourth number is a cart's piece of track, or −1.
    pub fn pack(&self, sample: Sample) -> (Vec4, Motion) {
        let [position, displacement, velocity, kick] = parts_of(sample, self.surroundings.origin);
        let position = position.extend(sample.piece.map_or(-1.0, |piece| piece as f32));
        (position, Motion { displacement, velocity, kick, ..Motion::default() })
    }

    pub fn unpack(&self, position: Vec4, motion: Motion) -> Sample {
        let parts = [position.truncate(), motion.displacement, motion.velocity, motion.kick];
        summed(parts, self.surroundings.origin, (position.w >= 0.0).then_some(position.w as u32))
    }
}
