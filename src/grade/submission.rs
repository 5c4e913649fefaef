//! A recording laid on a timeline.

use glam::DVec3;

use super::Assignment;

use super::read::Recording;
use super::replay::Motion;
use super::start::Start;

use super::timeline::Timeline;

/// Moment 0 is the start, whether or not the file has it.
pub struct Submission<'a> {
    pub assignment: &'a Assignment,
    pub recording: &'a Recording,
    /// The scene's substeps before each moment. They end before any that holds a NaN.
    pub steps: Vec<f64>,
    pub start: Motion,
    /// Whether the start has the program's own jitter, and with it its own rest lengths.
    pub own_rest: bool,
    /// Whether the program may work in f32.
    pub single: bool,
    /// How many of its moments come before the file's first.
    added: usize,
}

impl<'a> Submission<'a> {
    pub fn new(
        assignment: &'a Assignment,
        recording: &'a Recording,
        timeline: &Timeline,
        start: &Start,
        single: bool,
    ) -> Self {
        let added = usize::from(timeline.steps[0] > 0.0);
        let sound = recording.broken.as_ref().map_or(usize::MAX, |(moment, _)| *moment);
        let own_rest = added == 0 && matches!(start, Start::Jittered);
        let positions = if own_rest { &recording.positions.moments[0] } else { &assignment.start.positions };
        Self {
            steps: std::iter::repeat_n(0.0, added).chain(timeline.steps.iter().copied().take(sound)).collect(),
            start: Motion { positions: positions.clone(), velocities: assignment.start.velocities.clone() },
            assignment,
            recording,
            own_rest,
            single,
            added,
        }
    }

    pub fn positions(&self, moment: usize) -> &'a [DVec3] {
        &self.recording.positions.moments[moment - self.added]
    }

    pub fn velocities(&self, moment: usize) -> Option<&'a [DVec3]> {
        Some(&self.recording.velocities.as_ref()?.moments[moment - self.added])
    }
}
