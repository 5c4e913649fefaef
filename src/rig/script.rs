//! What the clock alone decides: paths, winches and drives. The host works these out in f64 for each substep.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::scene::{Drive, Path, Scene, Winding};

/// A value at the start of a substep, and its change over it: a path's offset, a winch's scale in x, or a drive's
/// force.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub value: DVec3,
    pub change: DVec3,
}

#[derive(Clone, Debug)]
enum Source {
    Path(Path),
    Winch(Winding),
    Drive(Drive),
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    sources: Vec<Source>,
    /// The cue of each of these that has one. A fixed particle's is a path, and a moving one's is a drive.
    loose: Vec<Option<usize>>,
    pins: Vec<Vec<(usize, usize)>>,
    pub winches: Vec<Option<usize>>,
    pub colliders: Vec<Option<usize>>,
}

impl Script {
    pub fn new(scene: &Scene) -> Self {
        let mut sources = Vec::new();
        let mut add = |source: Option<Source>| {
            sources.push(source?);
            Some(sources.len() - 1)
        };
        let path = |path: &Option<Path>| path.clone().map(Source::Path);
        let loose = scene.particles.iter().map(|it| add(path(&it.path).or(it.drive.map(Source::Drive)))).collect();
        let colliders = scene.colliders.iter().map(|collider| add(path(&collider.path))).collect();
        let winches = scene.ropes.iter().map(|rope| add(rope.winding().map(Source::Winch))).collect();
        let mut pins = vec![Vec::new(); scene.ropes.len()];
        for (rope, pins) in scene.ropes.iter().zip(&mut pins) {
            for (index, path) in &rope.moves {
                pins.extend(rope.resolve("", *index).ok().zip(add(Some(Source::Path(path.clone())))));
            }
        }
        Self { sources, loose, pins, winches, colliders }
    }

    /// The cue of each particle, in order.
    pub fn particles(&self, scene: &Scene) -> impl Iterator<Item = Option<usize>> {
        let on_ropes = scene.ropes.iter().zip(&self.pins).flat_map(|(rope, pins)| {
            let cue = |index: usize| pins.iter().find(|&&(pin, _)| pin == index).map(|&(_, cue)| cue);
            std::iter::repeat_n(rope.own(), rope.repeat.count).flatten().map(cue)
        });
        std::iter::repeat_n(&self.loose, scene.copies.count).flatten().copied().chain(on_ropes)
    }

    /// Every cue, for a substep of length `h` that starts at `time`.
    pub fn cues(&self, time: f64, h: f64) -> impl ExactSizeIterator<Item = Cue> {
        self.sources.iter().map(move |source| {
            let [value, later] = [time, time + h].map(|time| match source {
                Source::Path(path) => path.offset(time),
                Source::Winch(winding) => DVec3::X * winding.at(time),
                Source::Drive(drive) => drive.force * (TAU * drive.frequency * time + drive.phase).sin(),
            });
            Cue { value, change: later - value }
        })
    }
}
