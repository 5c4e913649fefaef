//! Packs what follows the animation: solids, and the kinematic targets themselves.

use glam::DVec3;

use crate::model::animation::Animation;
use crate::model::precision::{or_none, split};
use crate::scene::{Collider, Form, Scene};
use crate::solver::explicit::packed::layout::{KinematicTarget, Solid};
use crate::solver::implicit::setup;

/// Every collider but the meshes.
pub fn solids(scene: &Scene, animation: &Animation, origin: DVec3) -> Vec<Solid> {
    let solid = |(collider, &kinematic): (&Collider, &Option<usize>)| {
        let (anchor, anchor_remainder) = split(collider.center - origin + collider.anchor_offset());
        let axes = collider.axes().as_mat3();
        Solid {
            anchor,
            anchor_remainder,
            radius: collider.radius as f32,
            friction: collider.coulomb_friction() as f32,
            pole: collider.anchor.pole.as_vec3(),
            low: (-collider.half_size - collider.anchor.core).as_vec3(),
            high: (collider.half_size - collider.anchor.core).as_vec3(),
            kinematic: or_none(kinematic),
            is_plane: collider.is_plane().into(),
            x_axis: axes.x_axis,
            y_axis: axes.y_axis,
            z_axis: axes.z_axis,
            ..Solid::default()
        }
    };
    scene.colliders.iter().zip(&animation.colliders).filter(|(it, _)| it.form != Form::Mesh).map(solid).collect()
}

impl Animation {
    /// Every kinematic target for each of some substeps of length `h`, the first of which starts at `time`.
    pub fn packed(&self, time: f64, h: f64, substeps: u32) -> Vec<KinematicTarget> {
        let kinematic = |kinematic: crate::model::animation::KinematicTarget| {
            let (value, remainder) = split(kinematic.value);
            KinematicTarget { value, remainder, change: kinematic.change.as_vec3(), ..KinematicTarget::default() }
        };
        (0..substeps).flat_map(|done| self.kinematics(time + f64::from(done) * h, h)).map(kinematic).collect()
    }
}
