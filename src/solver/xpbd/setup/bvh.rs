//! Trees of boxes over primitives. Their shape is fixed at the start, since neighbours on a cloth stay neighbours
//! however it folds; only the boxes are fitted again.

use std::ops::Range;

use glam::DVec3;

use super::Primitives;
use crate::scene::bounds;

const FAN: usize = 4;

/// Orders items so that each run of `FAN`, of `FAN`² and so on lies close together.
pub fn arrange<T>(items: &mut [T], place: &impl Fn(&T) -> DVec3) {
    if items.len() > FAN {
        let run = FAN.pow((items.len() - 1).ilog(FAN));
        let [low, high] = bounds(items.iter().map(place));
        let (axis, half) = ((high - low).max_position(), items.len().div_ceil(run) / 2 * run);
        items.select_nth_unstable_by(half, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
        let (near, far) = items.split_at_mut(half);
        arrange(near, place);
        arrange(far, place);
    }
}

/// The first nodes are the primitives themselves.
#[derive(Clone, Debug)]
pub struct BvhNode {
    pub children: Range<usize>,
    /// The last primitive below it.
    pub last: usize,
    /// Where a walk goes on when it is done with this node.
    pub after: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Bvh {
    pub bvh_nodes: Vec<BvhNode>,
    /// For points, edges and triangles, the roots that they walk.
    pub roots: [[Option<usize>; 2]; 3],
    /// The nodes of each level, from the leaves up: those that are fitted once, and those that move.
    pub still: Vec<Vec<u32>>,
    pub moving: Vec<Vec<u32>>,
}

impl Bvh {
    pub fn new(collision: &Primitives) -> Self {
        let mut bvh = Self::default();
        let mut moves: Vec<bool> =
            collision.primitives.iter().map(|primitive| collision.surfaces[primitive.surface].moves).collect();
        (0..moves.len()).for_each(|last| bvh.add(BvhNode { children: 0..0, last, after: None }, 0, moves[last]));
        let mut grow = |mut nodes: Range<usize>| {
            for level in 1.. {
                if nodes.len() == 1 {
                    break;
                }
                for first in nodes.clone().step_by(FAN) {
                    let children = first..nodes.end.min(first + FAN);
                    let (last, moving) =
                        (bvh.bvh_nodes[children.end - 1].last, moves[children.clone()].contains(&true));
                    moves.push(moving);
                    bvh.add(BvhNode { children, last, after: None }, level, moving);
                }
                nodes = moves.len() - nodes.len().div_ceil(FAN)..moves.len();
            }
            nodes.start
        };
        let roots =
            Primitives::KINDS.map(|kind| collision.queried(kind).map(|it| Some(grow(collision.sections[it?].clone()))));
        for parent in (0..bvh.bvh_nodes.len()).rev() {
            let BvhNode { children, after, .. } = bvh.bvh_nodes[parent].clone();
            for child in children.clone() {
                bvh.bvh_nodes[child].after = if child + 1 < children.end { Some(child + 1) } else { after };
            }
        }
        for levels in [&mut bvh.still, &mut bvh.moving] {
            levels.retain(|level| !level.is_empty());
        }
        Self { roots, ..bvh }
    }

    fn add(&mut self, bvh_node: BvhNode, level: usize, moves: bool) {
        let levels = if moves { &mut self.moving } else { &mut self.still };
        levels.resize(levels.len().max(level + 1), Vec::new());
        levels[level].push(self.bvh_nodes.len() as u32);
        self.bvh_nodes.push(bvh_node);
    }
}
