//! The broad phase: which boxes overlap, found with a plain grid.

use glam::{DVec3, I64Vec3};

/// A box over more cells than this is tried against all others instead.
const MOST_CELLS: f64 = 500.0;

/// Calls `found` once for each two boxes that overlap, the earlier first.
pub fn overlaps(boxes: &[[DVec3; 2]], cell: f64, mut found: impl FnMut(usize, usize)) {
    let cell_of = |point: DVec3| (point / cell).floor().as_i64vec3();
    let overlap = |a: usize, b: usize| boxes[a][0].cmple(boxes[b][1]).all() && boxes[b][0].cmple(boxes[a][1]).all();
    let small: Vec<bool> =
        boxes.iter().map(|[low, high]| ((high - low) / cell + 1.0).element_product() <= MOST_CELLS).collect();
    let (lowest, mut entries): (Vec<_>, _) = (boxes.iter().map(|[low, _]| cell_of(*low)).collect(), Vec::new());
    for (index, corners) in boxes.iter().enumerate() {
        if small[index] {
            let [low, high] = corners.map(cell_of);
            for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
                entries.extend((low.z..=high.z).map(|z| ([x, y, z], index)));
            }
        } else {
            let others = (0..boxes.len()).filter(|&other| (small[other] || other > index) && overlap(index, other));
            others.for_each(|other| found(index.min(other), index.max(other)));
        }
    }
    entries.sort_unstable();
    for sharing in entries.chunk_by(|a, b| a.0 == b.0) {
        for (place, &(here, a)) in sharing.iter().enumerate() {
            // Two boxes may share several cells, and count only in the lowest.
            let counts = |b: usize| lowest[a].max(lowest[b]) == I64Vec3::from_array(here) && overlap(a, b);
            sharing[place + 1..].iter().filter(|&&(_, b)| counts(b)).for_each(|&(_, b)| found(a, b));
        }
    }
}
