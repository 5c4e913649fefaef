//! Packs what follows the script: solids, and the cues themselves.

use glam::DVec3;

use super::layout::{Cue, Solid};
use super::{or_none, split};
use crate::rig::{self, Script};
use crate::scene::{Collider, Form, Scene};

/// Every collider but the meshes.
pub fn solids(scene: &Scene, script: &Script, origin: DVec3) -> Vec<Solid> {
    let solid = |(collider, &cue): (&Collider, &Option<usize>)| {
        let (anchor, anchor_remainder) = split(collider.center - origin + collider.anchor_offset());
        let axes = collider.axes().as_mat3();
        Solid {
            anchor,
            anchor_remainder,
            radius: collider.radius as f32,
            friction: collider.grip() as f32,
            pole: collider.anchor.pole.as_vec3(),
            low: (-collider.half_size - collider.anchor.core).as_vec3(),
            high: (collider.half_size - collider.anchor.core).as_vec3(),
            cue: or_none(cue),
            is_plane: collider.is_plane().into(),
            x_axis: axes.x_axis,
            y_axis: axes.y_axis,
            z_axis: axes.z_axis,
            ..Solid::default()
        }
    };
    scene.colliders.iter().zip(&script.colliders).filter(|(it, _)| it.form != Form::Mesh).map(solid).collect()
}

impl Script {
    /// Every cue for each of some substeps of length `h`, the first of which starts at `time`.
    pub fn packed(&self, time: f64, h: f64, substeps: u32) -> Vec<Cue> {
        let cue = |cue: rig::Cue| {
            let (value, remainder) = split(cue.value);
            Cue { value, remainder, change: cue.change.as_vec3(), ..Cue::default() }
        };
        (0..substeps).flat_map(|done| self.cues(time + f64::from(done) * h, h)).map(cue).collect()
    }
}
