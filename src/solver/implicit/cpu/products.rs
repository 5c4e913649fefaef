//! The products that eliminating one node takes from the blocks between its neighbours. A net spends its time here, so
//! a whole block is one vector of sixteen numbers.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, f32x16};
use glam::Vec4;

use crate::simd::width::Aligned;

type Block = Aligned<[Vec4; 4]>;

/// The node's own blocks have been lowered, `scales` is one over its D, and `targets`
/// has the block that each pair of its own is taken from.
#[inline(never)]
pub fn take_products(blocks: &mut [Block], own: Range<usize>, scales: [f32; 4], targets: &[u32], level: Level) {
    dispatch!(level, simd => with(simd, blocks, own, scales, targets));
}

#[inline(always)]
fn with<S: Simd>(simd: S, blocks: &mut [Block], own: Range<usize>, scales: [f32; 4], mut targets: &[u32]) {
    for left in own.clone() {
        // Row k of the left block, with each of its numbers four times over.
        let mut factors = [f32x16::splat(simd, 0.0); 4];
        for (k, factor) in factors.iter_mut().enumerate() {
            let splat = |at: usize| blocks[left].0[k][at];
            let (a, b, c, d) = (splat(0), splat(1), splat(2), splat(3));
            *factor = f32x16::from_slice(simd, &[a, a, a, a, b, b, b, b, c, c, c, c, d, d, d, d]) * -scales[k];
        }
        for (right, &target) in (left..own.end).zip(targets.split_off(..own.end - left).unwrap_or_default()) {
            let mut sum = f32x16::from_slice(simd, bytemuck::cast_slice(&blocks[target as usize].0));
            for (factor, row) in factors.iter().zip(&blocks[right].0) {
                sum = factor.mul_add(f32x16::block_splat(f32x4::from_slice(simd, row.as_ref())), sum);
            }
            blocks[target as usize].0 = bytemuck::cast::<[f32; 16], _>(sum.into());
        }
    }
}
