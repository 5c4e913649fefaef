//! A weave's facets and their trees, packed.

use std::ops::Range;

use glam::{DVec3, Vec4};

use super::layout::{Branch, Facet, Skin};
use crate::model::or_none;
use crate::weave::{self, Forest, Needs};

/// Empty if nothing collides through facets.
#[derive(Default)]
pub struct Crowd {
    pub facets: Vec<Facet>,
    pub sections: [Range<usize>; 6],
    pub needs: Vec<Needs>,
    pub skins: Vec<Skin>,
    pub starts: Vec<Vec4>,
    pub slack: f32,

    pub branches: Vec<Branch>,
    pub roots: [[u32; 2]; 3],
    pub still: Vec<Vec<u32>>,
    pub moving: Vec<Vec<u32>>,
}

impl Crowd {
    pub fn new(crowd: &weave::Crowd, origin: DVec3) -> Self {
        let Forest { branches, roots, still, moving } = Forest::new(crowd);
        let facet = |it: &weave::Facet| Facet { beads: it.beads.map(|bead| bead as u32), skin: it.skin as u32 };
        let skin =
            |it: &weave::Skin| Skin { radius: it.radius as f32, friction: it.friction as f32, body: or_none(it.body) };
        let branch = |it: &weave::Branch| Branch {
            first: it.children.start as u32,
            count: it.children.len() as u32,
            last: it.last as u32,
            after: or_none(it.after),
        };
        Self {
            facets: crowd.facets.iter().map(facet).collect(),
            sections: crowd.sections.clone(),
            needs: crowd.needs.clone(),
            skins: crowd.skins.iter().map(skin).collect(),
            starts: crowd.starts.iter().map(|&start| (start - origin).as_vec3().extend(0.0)).collect(),
            slack: crowd.slack as f32,

            branches: branches.iter().map(branch).collect(),
            roots: roots.map(|two| two.map(or_none)),
            still,
            moving,
        }
    }

    /// How many of the facets belong to particles, and so seek pairs.
    pub fn seekers(&self) -> usize {
        self.sections[2].end
    }

    pub fn memory(&self) -> usize {
        let trees = size_of_val(&self.branches[..]) + 4 * self.branches.len();
        trees + size_of_val(&self.facets[..]) + size_of_val(&self.needs[..]) + size_of_val(&self.starts[..])
    }
}
