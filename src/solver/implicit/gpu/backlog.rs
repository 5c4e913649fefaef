//! What the device has been told lately, so that it can be told again.
//!
//! The device chooses its own substeps, and the host must send dispatches before it knows how many. It sends a few
//! spare ones. An island for which those are too few stands still, and the host hears of that some frames later. It
//! then sends all that has followed again, with more to spare. Each island takes each entry exactly once, so the result
//! does not depend on how many dispatches there were.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::model::animation::Animation;
use crate::model::stride::Stride;
use crate::physics::layout::{Edit, Force};
use crate::scene::Scene;
use crate::solver::implicit::stage::Stage;

/// In frames: far more than the host ever runs ahead.
const MOST_FRAMES: u64 = 256;
/// The spare rounds of dispatches in a stride: at the least, and at the most.
const SPARE: [f64; 2] = [1.0, 1024.0];
/// Each stride leaves this share of them.
const DECAY: f64 = 0.97;

#[derive(Clone)]
pub enum Entry {
    Step { stages: Vec<Stage>, stride: Box<Stride>, forces: Vec<Force>, animation: Arc<Animation> },
    Edit(Vec<Edit>),
}

#[derive(Clone)]
pub struct Sent {
    pub entry: Entry,
    pub serial: u32,
    /// The scene whose constants were in force.
    pub scene: Arc<Scene>,
    frame: u64,
}

#[derive(Default)]
pub struct Backlog {
    sent: VecDeque<Sent>,
    next: u32,
    spare: f64,
}

impl Backlog {
    /// For a device that has been loaded.
    pub fn restart(&mut self) {
        (self.sent, self.next) = Default::default();
    }

    pub fn add(&mut self, entry: Entry, scene: &Arc<Scene>) -> Sent {
        let mut frame = self.sent.back().map_or(0, |last| last.frame);
        if let Entry::Step { stride, .. } = &entry {
            frame += u64::from(stride.elapsed == 0.0);
            self.spare = (self.spare * DECAY).max(SPARE[0]);
        }
        self.sent.drain(..self.sent.partition_point(|old| old.frame + MOST_FRAMES < frame));
        let sent = Sent { entry, serial: self.next, scene: scene.clone(), frame };
        self.next = self.next.wrapping_add(1);
        self.sent.push_back(sent.clone());
        sent
    }

    pub fn spare(&self) -> usize {
        self.spare as usize
    }

    /// All from the one in which the device stopped; none if that is forgotten.
    pub fn since(&mut self, serial: u32) -> Vec<Sent> {
        self.spare = (2.0 * self.spare + 2.0).min(SPARE[1]);
        self.sent.iter().skip_while(|sent| sent.serial != serial).cloned().collect()
    }
}
