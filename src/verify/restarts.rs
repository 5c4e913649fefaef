//! When a run is restarted, and what is compared at each restart.

use super::rival::Rival;
use super::whole_frame;
use crate::simulation::Subject;

/// The reference's particle-substeps for all windows, and again for all whole frames: about a second's worth. A small
/// scene restarts at every frame.
const BUDGET: u64 = 30_000_000;
const FEWEST_RESTARTS: u64 = 12;
const FEWEST_WHOLE_FRAMES: u64 = 3;
/// The backend steps up to each window from its frame's start, so a frame is cut into no more windows than this, or
/// than there are restarts.
const MOST_WINDOWS: u64 = 128;

pub struct Restarts {
    pub all: Vec<Restart>,
    pub substeps_covered: u32,
}

pub struct Restart {
    pub frame: u64,
    /// How many of the frame's substeps come before each of its windows.
    pub openings: Vec<u32>,
    pub is_whole: bool,
}

impl Restarts {
    /// For one of so many groups, which share the budget.
    pub fn new(subject: &Subject, rival: &Rival, groups: usize) -> Self {
        let (frames, substeps, window) = (subject.scene().frames().max(1), subject.schedule().substeps, rival.window);
        let affordable =
            |substeps: u64| BUDGET / ((groups * subject.scene().point_count()) as u64 * substeps * rival.cost());
        let spacing = (frames / affordable(window.into()).max(FEWEST_RESTARTS)).max(1);
        // They come thick at first, to catch a fault before it blows the run up.
        let early = (0..u64::BITS).map(|power| 1 << power).take_while(|&frame| frame < frames);
        let mut at = Vec::from_iter((0..frames).step_by(spacing as usize).chain(early).chain([frames - 1]));
        at.sort_unstable();
        at.dedup();

        let count = at.len() as u64;
        let windows = u64::from(substeps.div_ceil(window)).min(MOST_WINDOWS.max(count));
        // Side by side if they fill the frame, and else evenly spread. The last ends as near the frame's end as it can.
        let spacing = u64::from(substeps).div_ceil(windows).max(window.into());
        let opening = |index: u64| rival.opening_near(subject, (index % windows * spacing) as u32);
        let each = windows.div_ceil(count);
        let whole = affordable(u64::from(substeps) * whole_frame::COST).max(FEWEST_WHOLE_FRAMES);
        let restart = |(index, frame): (u64, u64)| Restart {
            frame,
            openings: (index * each..(index + 1) * each).map(opening).collect(),
            is_whole: index % count.div_ceil(whole) == 0,
        };
        let mut openings = Vec::from_iter((0..windows).map(opening));
        openings.dedup();
        Self {
            all: (0..).zip(at).map(restart).collect(),
            substeps_covered: substeps.min(openings.len() as u32 * window),
        }
    }
}
