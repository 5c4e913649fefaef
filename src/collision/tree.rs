//! The broad phase for colliders, and for their triangles and ridges: a bounding volume hierarchy (BVH) of boxes,
//! which every solver walks.

use glam::{DVec3, Vec3};

use super::layout::ColliderNode;
use crate::model::precision::NONE;
use crate::scene::{Collider, bounds};

/// So few are tried in turn.
const FEW: usize = 4;
/// Boxes grow by this share of their distance from the origin, which is far more than f32 rounds.
const SLACK: f64 = 1e-5;
/// In m. A plane's box, or that of something which moves, reaches this far.
const EVERYWHERE: f64 = 1e30;

/// Empty if there are few.
#[derive(Default)]
pub struct Tree(pub Vec<ColliderNode>);

impl Tree {
    pub fn new<'a>(colliders: impl Iterator<Item = &'a Collider>, origin: DVec3) -> Self {
        let own_box = |collider: &Collider| match collider.bounds().filter(|_| collider.path.is_none()) {
            Some(corners) => {
                let [low, high] = corners.map(|corner| corner - origin);
                let slack = SLACK * low.abs().max(high.abs()).max_element();
                [low - slack, high + slack]
            }
            None => [-EVERYWHERE, EVERYWHERE].map(DVec3::splat),
        };
        let (mut boxes, mut tree) = (Vec::from_iter((0..).zip(colliders.map(own_box))), Self::default());
        if boxes.len() > FEW {
            tree.add(&mut boxes);
        }
        tree
    }

    /// Adds a tree over some boxes, whose numbers start at `first`. Returns its root, or `NONE` if there are none.
    pub fn grow(&mut self, first: usize, boxes: impl Iterator<Item = [DVec3; 2]>) -> u32 {
        let loose = |[low, high]: [DVec3; 2]| {
            let slack = SLACK * low.abs().max(high.abs()).max_element();
            [low - slack, high + slack]
        };
        let (mut boxes, root) = (Vec::from_iter((first as u32..).zip(boxes.map(loose))), self.0.len() as u32);
        if boxes.is_empty() {
            return NONE;
        }
        self.add(&mut boxes);
        root
    }

    /// The numbers of the boxes under a root that reach into another box, in the tree's own order.
    #[inline(always)]
    pub fn within(&self, root: u32, [low, high]: [Vec3; 2]) -> impl Iterator<Item = usize> {
        let (mut index, end) = (root, self.0.get(root as usize).map_or(0, |root| root.after));
        std::iter::from_fn(move || {
            while index < end {
                let node = &self.0[index as usize];
                let (is_hit, is_leaf) = ((low.cmple(node.high) & node.low.cmple(high)).all(), node.after == index + 1);
                index = if is_hit { index + 1 } else { node.after };
                if is_hit && is_leaf {
                    return Some(node.last as usize);
                }
            }
            None
        })
    }

    fn add(&mut self, boxes: &mut [(u32, [DVec3; 2])]) {
        let [low, high] = bounds(boxes.iter().flat_map(|it| it.1)).map(|corner| corner.as_vec3());
        let (after, last) =
            ((self.0.len() + 2 * boxes.len() - 1) as u32, boxes.iter().map(|it| it.0).fold(0, u32::max));
        self.0.push(ColliderNode { low, after, high, last });
        if boxes.len() > 1 {
            let middle = |&(_, [low, high]): &(u32, [DVec3; 2])| low.midpoint(high);
            let [least, most] = bounds(boxes.iter().map(middle));
            let (axis, half) = ((most - least).max_position(), boxes.len() / 2);
            boxes.select_nth_unstable_by(half, |a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
            let (near, far) = boxes.split_at_mut(half);
            self.add(near);
            self.add(far);
        }
    }

    #[inline(always)]
    pub fn search(&self) -> Search<'_> {
        Search { nodes: &self.0, first: 0 }
    }
}

/// Gives colliders in the scene's order, as the reference meets them. The twin of `shaders/collision/tree.wgsl`.
pub struct Search<'a> {
    /// Empty once it is cheaper to try each collider in turn.
    nodes: &'a [ColliderNode],
    first: u32,
}

impl Search<'_> {
    /// The next collider that may reach into a box; past the last if there is none.
    #[inline(always)]
    pub fn next(&mut self, around: impl FnOnce() -> [Vec3; 2]) -> u32 {
        let found = if self.nodes.is_empty() { self.first } else { self.walk(around()) };
        self.first = found.saturating_add(1);
        found
    }

    fn walk(&mut self, [low, high]: [Vec3; 2]) -> u32 {
        let (mut index, mut found, mut visits, mut hits) = (0, NONE, 0, 0);
        while let Some(node) = self.nodes.get(index as usize) {
            let is_hit = node.last >= self.first && (low.cmple(node.high) & node.low.cmple(high)).all();
            if is_hit && node.after == index + 1 {
                (found, hits) = (found.min(node.last), hits + 1);
            }
            (index, visits) = (if is_hit { index + 1 } else { node.after }, visits + 1);
        }
        // Each hit would take another such walk.
        if hits > self.nodes.len() / visits {
            self.nodes = &[];
        }
        found
    }
}
