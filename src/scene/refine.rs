//! Scenes whose parts are tied together cannot be repeated, so their nets and grids are made finer or coarser.

use super::{Cloth, Place, Point, Rope, Scene};

impl Scene {
    pub(super) fn can_be_refined(&self) -> bool {
        let has_sheet = self.ropes.iter().any(Rope::is_net) || !self.cloths.is_empty();
        has_sheet && self.cloths.iter().all(Cloth::is_grid) && self.copies.count == 1
    }

    /// With about `growth` times as many particles in each net and grid, and every tie at the nearest of them.
    pub(super) fn refined(&self, growth: f64) -> Self {
        let mut scene = self.clone();
        scene.ropes.iter_mut().for_each(|rope| *rope = rope.refined(growth));
        scene.cloths.iter_mut().for_each(|cloth| *cloth = cloth.refined(growth));
        let (ropes, cloths) = (scene.ropes.clone(), &scene.cloths);
        let ends = scene.springs.iter_mut().map(|it| &mut it.ends).chain(scene.rods.iter_mut().map(|it| &mut it.ends));
        for Point(place) in ends.flatten().chain(scene.ropes.iter_mut().flat_map(|it| it.ties.iter_mut().flatten())) {
            match place {
                Place::Loose(_) => {}
                Place::OnRope { rope, index } => *index = self.ropes[*rope].nearest_in(&ropes[*rope], *index),
                Place::OnCloth { cloth, index } => *index = self.cloths[*cloth].nearest_in(&cloths[*cloth], *index),
            }
        }
        scene
    }
}

/// The place in a grid of one fineness that is nearest to a place in the same grid of another.
pub(super) fn nearest(index: usize, from: [usize; 2], to: [usize; 2]) -> i64 {
    let [i, j] = [(0, index % from[0]), (1, index / from[0])]
        .map(|(axis, at)| (at as f64 * (to[axis] - 1) as f64 / (from[axis] - 1) as f64).round());
    (j * to[0] as f64 + i) as i64
}

/// The counts of a grid with about `growth` times as many places.
pub(super) fn counts(counts: [usize; 2], growth: f64) -> [usize; 2] {
    counts.map(|count| ((count as f64 * growth.sqrt()) as usize).max(2))
}

/// Moving pins at their new places, of which two may have become one.
pub(super) fn moves<T: Clone>(moves: &[(i64, T)], nearest: impl Fn(i64) -> i64) -> Vec<(i64, T)> {
    let mut moves: Vec<_> = moves.iter().map(|(index, path)| (nearest(*index), path.clone())).collect();
    moves.sort_by_key(|&(index, _)| index);
    moves.dedup_by_key(|&mut (index, _)| index);
    moves
}
