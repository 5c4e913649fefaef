//! Version 3 of a saved state is version 2 and then these structs. Only a scene with bodies, cylinders or colliders that turn
//! has it. Each body counts as two more particles; see `scene/body/inertia.rs`.

use serde::{Deserialize, Serialize};

use super::changes::{Keys, keys, path};
use super::version_2::{Vector, are_in_range};
use crate::error::Invalid;
use crate::scene::{Scene, Turning};
use crate::simulation::{Interventions, misfit};
use crate::state::{State, Touch};

/// Its two sides, its point, its force, and its rebound.
type Contact = ([u32; 2], Vector, Vector, f64);

#[derive(Clone, Serialize, Deserialize)]
pub struct Bodies {
    count: u64,
    /// Of each body and each collider. What sleeps must be woken if they have changed.
    frictions: Vec<f64>,
    /// For each group, after its first particle: its joints and contacts.
    touches: Vec<(u64, Vec<Contact>)>,
    /// If calls have changed the scene: that as it is, and as it was when the substeps were last chosen.
    changes: Option<[Changes; 2]>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Changes {
    /// For each joint of each body.
    speeds: Vec<Option<f64>>,
    /// For each collider, if it turns by keyframes.
    turns: Vec<Option<Keys>>,
}

impl Bodies {
    pub fn new(scene: &Scene, state: &State, done: &Interventions) -> Self {
        let contact = |it: &Touch| (it.key, it.point.into(), it.force.into(), it.rebound);
        let touches =
            state.memory.touches.iter().map(|(&first, all)| (first as u64, all.iter().map(contact).collect()));
        let changes = |scene: &Scene| Changes {
            speeds: scene.bodies.iter().flat_map(|body| &body.joints).map(|joint| joint.speed).collect(),
            turns: Vec::from_iter(scene.colliders.iter().map(|it| match &it.turning {
                Some(Turning::Keyframed(path)) => Some(keys(path)),
                _ => None,
            })),
        };
        let changes = done.scenes.as_ref().map(|scenes| scenes.each_ref().map(changes));
        Self { count: state.bodies as u64, frictions: scene.solid_frictions(), touches: touches.collect(), changes }
    }

    pub fn is_sound(&self) -> bool {
        self.touches.iter().all(|(_, all)| {
            all.is_sorted_by_key(|it| it.0)
                && are_in_range(all.iter().flat_map(|it| it.1.into_iter().chain(it.2).chain([it.3])), 2)
        })
    }

    /// `None` stands for an earlier version.
    pub fn check(own: Option<&Self>, scene: &Scene) -> Result<(), Invalid> {
        match [own.map_or(0, |it| it.count), scene.bodies.len() as u64] {
            [own, its] if own == its => Ok(()),
            [own, its] => Err(misfit(format!("has {own} bodies, and the scene has {its}"))),
        }
    }

    /// Completes what version 2 has given.
    pub fn add_to(&self, scene: &Scene, state: &mut State, done: &mut Interventions) -> Result<(), Invalid> {
        let touch =
            |&(key, point, force, rebound): &Contact| Touch { key, point: point.into(), force: force.into(), rebound };
        state.memory.touches =
            self.touches.iter().map(|(first, all)| (*first as usize, all.iter().map(touch).collect())).collect();
        state.bodies = self.count as usize;
        if self.frictions != scene.solid_frictions() {
            state.restart(|_| true);
        }
        for (scene, Changes { speeds, turns }) in done.scenes.iter_mut().flatten().zip(self.changes.iter().flatten()) {
            let joints = Vec::from_iter(scene.bodies.iter_mut().flat_map(|body| &mut body.joints));
            if joints.len() != speeds.len() {
                return Err(misfit("its run was changed on the way, and this scene has other joints"));
            }
            for (joint, speed) in joints.into_iter().zip(speeds).filter_map(|(it, speed)| Some((it, (*speed)?))) {
                *joint = joint.clone().motor(speed);
            }
            for (collider, keys) in
                scene.colliders.iter_mut().zip(turns).filter_map(|(it, keys)| Some((it, keys.as_ref()?)))
            {
                collider.turning = Some(Turning::Keyframed(path(keys)));
            }
            scene.validate_parts()?;
        }
        Ok(())
    }
}
