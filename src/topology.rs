//! Which particles must be stepped together. Indices only.

use std::ops::Range;

use crate::scene::Scene;

/// Cuts the particles into runs that no link crosses, so that each can be stepped on its own. Neighbouring runs
/// share a tile while they fit within `capacity`; a longer run is a tile by itself.
pub fn tiles(scene: &Scene, capacity: usize) -> Vec<Range<usize>> {
    let mut tiles: Vec<Range<usize>> = Vec::new();
    for run in scene.strands() {
        match tiles.last_mut() {
            Some(tile) if run.end - tile.start <= capacity => tile.end = run.end,
            _ => tiles.push(run),
        }
    }
    tiles
}
