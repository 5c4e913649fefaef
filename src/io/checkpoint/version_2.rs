//! Version 2 of a saved state. These structs are the format: any change to them needs a new version.

use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::version_1;
use crate::error::Invalid;
use crate::scene::Scene;
use crate::simulation::Pace;
use crate::state::{Peaks, State};

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    pub motion: version_1::Saved,
    /// The frames a second that it ran at; `None` in a state from version 1.
    fps: Option<f64>,
    /// The largest strains so far: of rods and ropes, of threads that do not stretch, and of other threads.
    peaks: [f32; 3],
    /// Of the scene as it was written; empty in a state from version 1.
    outline: Outline,
}

impl From<version_1::Saved> for Saved {
    fn from(motion: version_1::Saved) -> Self {
        Self { motion, fps: None, peaks: [0.0; 3], outline: Outline::default() }
    }
}

impl Saved {
    /// `written` is the scene before any call changed it.
    pub fn new([scene, written]: [&Scene; 2], state: &State, pace: Option<Pace>) -> Self {
        let Peaks { links, rigid_threads, elastic_threads } = state.peaks;
        Self {
            motion: version_1::Saved::new(scene, state, pace),
            fps: Some(scene.fps),
            peaks: [links, rigid_threads, elastic_threads],
            outline: Outline::of(written, state.time),
        }
    }

    pub fn is_sound(&self) -> bool {
        self.motion.is_sound()
            && self.fps.is_none_or(|fps| fps.is_normal() && fps > 0.0)
            && self.peaks.iter().all(|peak| peak.is_finite() && peak.is_sign_positive())
    }

    /// What calls had made of a scene, if any were made. It refuses a scene that its run cannot have come from.
    pub fn changed(&self, scene: &Scene) -> Result<Option<(Scene, Pace)>, Invalid> {
        let changed = self.motion.changed(scene)?;
        self.outline.check(scene, self.motion.time)?;
        // Longer frames take more substeps of the same length.
        let longer = self.fps.map_or(1.0, |fps| fps / scene.fps);
        let substeps = |pace: Pace| {
            (f64::from(pace.substeps) * longer).ceil().clamp(1.0, crate::scene::check::MAX_SUBSTEPS.into()) as u32
        };
        Ok(changed.map(|(scene, pace)| (scene, Pace { substeps: substeps(pace), ..pace })))
    }

    /// Its frame is left for the scene to say.
    pub fn state(&self) -> State {
        let ([links, rigid_threads, elastic_threads], mut state) = (self.peaks, self.motion.state());
        state.peaks = Peaks { links, rigid_threads, elastic_threads };
        state
    }
}
