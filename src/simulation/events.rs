//! What has broken and torn, and when. The solvers stamp each link as it parts, so a state carries its own events.

use super::Simulation;
use crate::error::Result;
use crate::measure::same_size;
use crate::state::State;

/// Something that happened in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// The two particles of the segment or the thread.
    pub particles: [usize; 2],
    /// The first frame whose state shows it.
    pub frame: u64,
    /// That frame's time, in s.
    pub time: f64,
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A rope's segment passed its breaking force.
    Break,
    /// A cloth's thread passed its tear strain.
    Tear,
}

impl Simulation {
    /// The events that lead up to a state of this simulation and came after frame `since`, oldest first. With the frame
    /// of the state that was read before, each comes once, however seldom states are read. Cuts are not among them.
    pub fn events(&self, state: &State, since: u64) -> Result<Vec<Event>> {
        same_size(&self.scene, state)?;
        let (parted, first_thread) = (&state.memory.parted, self.scene.first_thread());
        let count = parted.iter().rfind(|(_, frame)| **frame > since).map_or(0, |(last, _)| last + 1);
        let mut events = Vec::new();
        for (number, link) in self.scene.all_constraints().take(count).enumerate() {
            if let Some(&frame) = parted.get(&number).filter(|&&frame| frame > since) {
                let kind = if number < first_thread { EventKind::Break } else { EventKind::Tear };
                events.push(Event { kind, particles: link.ends, frame, time: frame as f64 / self.scene.fps });
            }
        }
        events.sort_by_key(|event| event.frame);
        Ok(events)
    }
}
