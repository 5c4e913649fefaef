//! A scene packed in f32 for the two fast backends.

mod colliders;
pub mod layout;
mod mechanics;

use std::f64::consts::TAU;

use glam::{DVec3, Vec3, Vec4};

use crate::model::precision::{origin, parts_of, split, summed};
use crate::scene;
use crate::scene::Scene;
use crate::state::{Parts, Sample};
use layout::{
    Attachment, Attractor, CourseCollider, Drive, Limit, Linkage, Motion, NONE, Node, Piece, Rest, Rod, SpringEnd,
};

#[derive(Default)]
pub struct Model {
    /// Positions are held relative to this point of the world.
    pub origin: DVec3,
    /// Whether any spring has damping. Without it the kernels leave velocities out of the forces.
    pub damped: bool,
    pub colliders: Vec<Node>,
    pub course_colliders: Vec<CourseCollider>,
    /// The springs under a stretch limit, colour by colour, and how many there are of each colour.
    pub limits: Vec<Limit>,
    pub colours: Vec<usize>,
    pub attractors: Vec<Attractor>,
    pub pieces: Vec<Piece>,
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
        let origin = origin(scene);
        let mut model = Self {
            origin,
            damped: scene.is_damped(),
            colliders: colliders::tree(&scene.sticky_spheres(), origin),
            course_colliders: colliders::course_colliders(scene, origin),
            pieces: pieces(scene, origin),
            ..Self::default()
        };
        let owners = model.retune(scene);
        model.attach(scene, &owners);
        model
    }

    /// Packs what can change in mid-run: the attractors and the springs. Returns each spring end's particle.
    pub fn retune(&mut self, scene: &Scene) -> Vec<usize> {
        self.attractors = attractors(scene, self.origin);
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
        self.tables().iter().map(|table| table.bytes.len()).sum::<usize>() + size_of_val(&self.attached[..])
    }

    /// The arrays of the shaders' `Tables`, in order. Each submission rewrites the drives' phases.
    pub fn tables(&self) -> [Table; 11] {
        [
            Table::new("DRIVE_COUNT", &self.drives(0.0)),
            Table::new("ATTRACTOR_COUNT", &self.attractors),
            Table::new("NODE_COUNT", &self.colliders),
            Table::new("PIECE_COUNT", &self.pieces),
            Table::new("BUMPER_COUNT", &self.course_colliders),
            Table::new("SPRING_COUNT", &self.springs),
            Table::new("ATTACHMENT_COUNT", &self.attachments),
            Table::new("LINKAGE_COUNT", &self.linkages),
            Table::new("JOINT_COUNT", &self.joints),
            Table::new("ROD_COUNT", &self.rods),
            Table::new("LIMIT_COUNT", &self.limits),
        ]
    }

    /// The position's fourth number is a cart's piece of track, or −1.
    pub fn pack(&self, sample: Sample) -> (Vec4, Motion) {
        let [position, displacement, velocity, kick] = parts_of(sample, self.origin);
        let position = position.extend(sample.piece.map_or(-1.0, |piece| piece as f32));
        (position, Motion { displacement, velocity, kick, ..Motion::default() })
    }

    pub fn unpack(&self, position: Vec4, motion: Motion) -> Sample {
        let parts = [position.truncate(), motion.displacement, motion.velocity, motion.kick];
        summed(parts, self.origin, (position.w >= 0.0).then_some(position.w as u32))
    }
}

pub fn pieces(scene: &Scene, origin: DVec3) -> Vec<Piece> {
    let piece = |piece: &scene::Piece| {
        let [(start, start_remainder), (end, end_remainder)] = piece.corners.map(|corner| split(corner - origin));
        let [previous, next] = piece.neighbours.map(|neighbour| neighbour.unwrap_or(NONE));
        let (tangent, friction) = (piece.tangent().as_vec3(), piece.friction as f32);
        Piece { start, start_remainder, end, end_remainder, previous, next, tangent, friction, ..Piece::default() }
    };
    scene.pieces().iter().map(piece).collect()
}

pub fn attractors(scene: &Scene, origin: DVec3) -> Vec<Attractor> {
    let attractor = |attractor: &scene::Attractor| {
        let (position, position_remainder) = split(attractor.position - origin);
        let (strength, softening) = (attractor.strength as f32, attractor.softening as f32);
        Attractor { position, strength, position_remainder, softening }
    };
    scene.attractors.iter().map(attractor).collect()
}

/// One array for the shaders.
pub struct Table {
    /// The shaders' name for `count`.
    pub name: &'static str,
    pub count: usize,
    /// At least one row, since WGSL has no empty arrays.
    pub bytes: Vec<u8>,
}

impl Table {
    pub fn new<T: bytemuck::Pod>(name: &'static str, rows: &[T]) -> Self {
        let bytes = if rows.is_empty() { vec![0; size_of::<T>()] } else { bytemuck::cast_slice(rows).to_vec() };
        Self { name, count: rows.len(), bytes }
    }
}
