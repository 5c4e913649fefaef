//! Scenes that are valid, but may not do what their authors expect.

use super::Simulation;
use crate::scene::{Body, Collider, SKIN};

/// A skin thicker than this share of the scene can be seen.
const VISIBLE_SKIN: f64 = 1e-3;

impl Simulation {
    /// A sentence for each thing in the scene that is allowed, but is more often a slip.
    pub fn warnings(&self) -> Vec<String> {
        let (scene, mut warnings) = (self.scene.thinned(9), Vec::new());
        let (given, needed) = (self.schedule.substeps, self.schedule.substeps_needed);
        if given < needed {
            warnings.push(format!("substeps = {given} may be inaccurate or unstable; this scene would get {needed}"));
        }
        if scene.frames() == 0 && scene.duration > 0.0 {
            warnings.push("the duration is less than half a frame, so a run has no frames; raise `fps`".into());
        }
        let size = scene.size();
        if let Some(index) = scene.colliders.iter().position(|sphere| SKIN * sphere.radius > VISIBLE_SKIN * size) {
            let skin = SKIN * scene.colliders[index].radius;
            warnings.push(format!("collider.{index} is so large that particles can stop up to {skin:.3} m above it"));
        }
        let holds = |sphere: &Collider, body: &Body| {
            !body.fixed && body.position.distance(sphere.center) < sphere.radius * (1.0 - SKIN)
        };
        if let Some(index) =
            scene.bodies().find_map(|body| scene.colliders.iter().position(|sphere| holds(sphere, &body)))
        {
            warnings
                .push(format!("a particle starts inside collider.{index}, and stays put while it is pressed inward"));
        }
        warnings
    }
}
