//! Version 1 of a saved state. These structs are the format: any change to them needs a new version.

use serde::{Deserialize, Serialize};

use super::changes::Changes;
use super::version_2::{self, Counts, Motion, Vector, are_in_range};
use crate::error::Invalid;
use crate::io::SceneFile;
use crate::model::topology;
use crate::scene::Scene;
use crate::solver::implicit::setup::{Setup, WarmStart};
use crate::solver::implicit::tuning::BUFFER;

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    /// In s.
    pub time: f64,
    /// The scene's particles; its springs, rods and rope segments; and its threads.
    counts: Counts,
    /// Each one's position and velocity, and a cart's piece of track.
    particles: Vec<(Vector, Vector, Option<u32>)>,
    /// Empty, or for each particle the large and the small f32 part of its position and of its velocity.
    parts: Vec<[[f32; 3]; 4]>,
    /// The implicit solver's last substep in s; and empty, or each particle's last step, last kick and scheme.
    h: f64,
    histories: Vec<(Vector, Vector, u8)>,
    /// Empty, or for each constraint its tension unless it has parted.
    tensions: Vec<Option<f64>>,
    torn: Vec<u64>,
    /// Contacts with colliders, and between segments: a node, what it touches, and the force.
    contacts: [Vec<(u64, u32, Vector)>; 2],
    /// After the substeps, and the speed that they were chosen for.
    changes: Option<(u32, f64, Changes)>,
}

impl Saved {
    /// Whether its parts agree with each other, and every number is finite.
    pub fn is_sound(&self) -> bool {
        self.torn.iter().all(|&thread| thread < self.counts[2])
            && self.torn.is_sorted_by(|a, b| a < b)
            && self.counts[1].checked_add(self.counts[2]).is_some()
            && are_in_range(self.contacts.iter().flatten().flat_map(|it| it.2), 2)
            && are_in_range([self.h], 1)
            && (self.tensions.is_empty() || self.tensions.len() as u64 == self.counts[1])
            && are_in_range(self.tensions.iter().flatten().copied(), 2)
            && self.motion().is_sound()
    }

    /// All that can be put in version 2's terms without the scene. It does not say when anything parted.
    fn motion(&self) -> Motion {
        let segments = (0..).zip(&self.tensions).filter(|it| it.1.is_none()).map(|it| it.0);
        let threads = self.torn.iter().map(|thread| self.counts[1] + thread);
        Motion {
            time: self.time,
            counts: self.counts,
            particles: self.particles.clone(),
            parts: self.parts.clone(),
            histories: self
                .histories
                .iter()
                .map(|&(step, kick, scheme)| (self.h, step, kick, scheme, self.h))
                .collect(),
            loads: Vec::new(),
            wraps: Vec::new(),
            accounts: Vec::new(),
            // Under `xpbd` they only told what had parted.
            tensions: if self.histories.is_empty() { Vec::new() } else { self.tensions.clone() },
            parted: segments.chain(threads).map(|link| (link, 0)).collect(),
            contacts: Vec::new(),
            peaks: [0.0; 3],
            paces: Vec::new(),
            gives: Vec::new(),
            slips: Vec::new(),
        }
    }

    /// It numbers contacts by the nodes of one implicit solver for all of the scene, so it takes the scene to read
    /// them.
    pub fn migrated(&self, scene: &Scene) -> Result<version_2::Saved, Invalid> {
        let (mut motion, changes) = (self.motion(), self.changes.as_ref().map(|it| &it.2));
        motion.check_counts(scene)?;
        if self.contacts.iter().any(|list| !list.is_empty()) {
            let scene = &changes.map_or_else(|| Ok(scene.clone()), |changes| changes.applied_to(scene))?;
            let components = Vec::from_iter(topology::spans(scene).map(|span| vec![span.particles]));
            let start =
                |&(node, key, force): &(u64, u32, Vector)| WarmStart { node: node as usize, key, force: force.into() };
            let mut lists: [Vec<_>; 2] = self.contacts.each_ref().map(|list| list.iter().map(start).collect());
            // There, collider n has the key 2n for a particle, and 2n + 1 for a segment, which needs no warm start.
            lists[0].retain(|it| it.key >= BUFFER || it.key % 2 == 0);
            lists[0].iter_mut().filter(|it| it.key < BUFFER).for_each(|it| it.key /= 2);
            motion.set_contacts(&Setup::of(scene, &components).nodes.contacts(lists));
        }
        Ok(version_2::Saved::migrated(motion, changes.cloned()))
    }
}

/// The scene that a state of this version goes on in. Its release's built-in `crane` is today's `hoist`.
pub fn scene_for(given: &Scene) -> crate::error::Result<Scene> {
    let timed = |text: &str| {
        let Scene { duration, fps, substeps, .. } = *given;
        SceneFile::from_text("", text).scene().map(|scene| Scene { duration, fps, substeps, ..scene })
    };
    if !given.bodies.is_empty() && *given == timed(include_str!("../../../scenes/crane.toml"))? {
        return timed(include_str!("../../../scenes/hoist.toml"));
    }
    Ok(given.clone())
}
