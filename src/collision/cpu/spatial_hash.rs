//! A broad phase for things of one size: cubic cells, hashed into buckets, each of which is a linked list.

use glam::{IVec3, Vec3};

use crate::model::precision::NONE;
use crate::simd::width::Wide;

#[derive(Default)]
pub struct SpatialHash {
    /// The last item to enter each bucket; and each item's cell, and the one before it in its bucket.
    heads: Vec<u32>,
    items: Vec<(IVec3, u32)>,
}

/// Of a place whose unit is a cell's edge.
pub fn cell_of(place: Vec3) -> IVec3 {
    place.map(f32::rounded_down).as_ivec3()
}

/// How many buckets suit so many items.
pub fn buckets(items: usize) -> usize {
    (4 * items).next_power_of_two()
}

impl SpatialHash {
    /// Empties it, and makes room for so many items.
    pub fn reset(&mut self, items: usize) {
        self.heads.clear();
        self.heads.resize(buckets(items), NONE);
        self.items.resize(items, (IVec3::ZERO, NONE));
    }

    fn bucket(&self, cell: IVec3) -> usize {
        let mixed = cell.as_uvec3().wrapping_mul(glam::uvec3(1, 0x9e37_79b1, 0x85eb_ca6b));
        mixed.x.wrapping_add(mixed.y).wrapping_add(mixed.z) as usize & (self.heads.len() - 1)
    }

    pub fn insert(&mut self, item: usize, cell: IVec3) {
        let bucket = self.bucket(cell);
        self.items[item] = (cell, std::mem::replace(&mut self.heads[bucket], item as u32));
    }

    #[inline(always)]
    pub fn visit(&self, cell: IVec3, mut found: impl FnMut(usize)) {
        let mut item = self.heads[self.bucket(cell)] as usize;
        while let Some(&(its_cell, next)) = self.items.get(item) {
            if its_cell == cell {
                found(item);
            }
            item = next as usize;
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.heads[..]) + size_of_val(&self.items[..])
    }
}
