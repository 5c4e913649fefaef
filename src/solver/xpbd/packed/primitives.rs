//! A set-up's primitives and their trees, packed.

use std::ops::Range;

use glam::{DVec3, Vec4};

use super::layout::{BvhNode, Primitive, Surface};
use crate::model::precision::or_none;
use crate::model::supports::Supports;
use crate::solver::xpbd::setup;
use crate::solver::xpbd::setup::Bvh;

/// Empty if nothing collides through primitives.
#[derive(Default)]
pub struct Primitives {
    pub primitives: Vec<Primitive>,
    pub sections: [Range<usize>; 6],
    pub supports: Vec<Supports>,
    pub surfaces: Vec<Surface>,
    pub starts: Vec<Vec4>,
    pub slack: f32,

    pub bvh_nodes: Vec<BvhNode>,
    pub roots: [[u32; 2]; 3],
    pub still: Vec<Vec<u32>>,
    pub moving: Vec<Vec<u32>>,
}

impl Primitives {
    pub fn new(collision: &setup::Primitives, origin: DVec3) -> Self {
        let Bvh { bvh_nodes, roots, still, moving } = Bvh::new(collision);
        let primitive = |it: &setup::Primitive| Primitive {
            particles: it.particles.map(|particle| particle as u32),
            surface: it.surface as u32,
        };
        let surface = |it: &setup::Surface| Surface {
            radius: it.radius as f32,
            friction: it.friction as f32,
            component: or_none(it.component),
            wraps: it.wraps.into(),
        };
        let bvh_node = |it: &setup::BvhNode| BvhNode {
            first: it.children.start as u32,
            count: it.children.len() as u32,
            last: it.last as u32,
            after: or_none(it.after),
        };
        Self {
            primitives: collision.primitives.iter().map(primitive).collect(),
            sections: collision.sections.clone(),
            supports: collision.supports.clone(),
            surfaces: collision.surfaces.iter().map(surface).collect(),
            starts: collision.starts.iter().map(|&start| (start - origin).as_vec3().extend(0.0)).collect(),
            slack: collision.slack as f32,

            bvh_nodes: bvh_nodes.iter().map(bvh_node).collect(),
            roots: roots.map(|two| two.map(or_none)),
            still,
            moving,
        }
    }

    /// How many of the primitives belong to particles, and so seek pairs.
    pub fn queries(&self) -> usize {
        self.sections[2].end
    }

    pub fn memory(&self) -> usize {
        let trees = size_of_val(&self.bvh_nodes[..]) + 4 * self.bvh_nodes.len();
        trees + size_of_val(&self.primitives[..]) + size_of_val(&self.supports[..]) + size_of_val(&self.starts[..])
    }
}
