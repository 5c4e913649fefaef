//! Eight rows from anywhere in memory, side by side. Each is loaded whole and transposed, which is quicker than any
//! gathering instruction. With sixteen, an element's corners would not fit in the registers.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, mask32x8};
use glam::Vec4;

use super::lanes::{LANES, Real, Vector};
use super::width::Triple;

pub const EIGHT: usize = 8;

pub type Eight<S> = f32x8<S>;
pub type EightMask<S> = mask32x8<S>;
pub type Points<S> = Triple<Eight<S>>;
pub type Indices = [u32; EIGHT];

/// Eight numbers in memory.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Eights(pub [f32; EIGHT]);

impl Eights {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Eight<S> {
        Eight::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn of<S: Simd>(value: Eight<S>) -> Self {
        Self(value.to_array())
    }

    #[inline(always)]
    pub fn load_three<S: Simd>(simd: S, [x, y, z]: &[Self; 3]) -> Points<S> {
        Triple { x: x.load(simd), y: y.load(simd), z: z.load(simd) }
    }

    #[inline(always)]
    pub fn of_three<S: Simd>(value: Points<S>) -> [Self; 3] {
        [Self::of(value.x), Self::of(value.y), Self::of(value.z)]
    }
}

/// The lanes whose bits are set.
#[inline(always)]
pub fn lanes(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize % EIGHT)?;
        bits &= bits - 1;
        Some(lane)
    })
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline]
    fn transposed_by_avx2(_avx2: Avx2, rows: [std::arch::x86_64::__m256; 4]) -> [std::arch::x86_64::__m256; 4] {
        use std::arch::x86_64::{_mm256_shuffle_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps};
        let [a, b, c, d] = rows;
        let (p, q, r, s) =
            (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), _mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        [
            _mm256_shuffle_ps::<0x44>(p, r),
            _mm256_shuffle_ps::<0xee>(p, r),
            _mm256_shuffle_ps::<0x44>(q, s),
            _mm256_shuffle_ps::<0xee>(q, s),
        ]
    }
);

#[inline(always)]
fn transposed_four<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (p, q, r, s) = (a.zip_low(c), a.zip_high(c), b.zip_low(d), b.zip_high(d));
    [p.zip_low(r), p.zip_high(r), q.zip_low(s), q.zip_high(s)]
}

/// Each half by itself.
#[inline(always)]
fn transposed<S: Simd>(simd: S, [a, b, c, d]: [Eight<S>; 4]) -> [Eight<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let [a, b, c, d] = transposed_by_avx2(avx2, [a.into(), b.into(), c.into(), d.into()]);
        return [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
    }
    let (_, a, b, c, d) = (simd, a.split(), b.split(), c.split(), d.split());
    let (low, high) = (transposed_four([a.0, b.0, c.0, d.0]), transposed_four([a.1, b.1, c.1, d.1]));
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}

/// The first three numbers of a row for each lane, and the fourth.
#[inline(always)]
pub fn side_by_side<'a, S: Simd>(simd: S, row: impl Fn(usize) -> &'a Vec4) -> (Points<S>, Eight<S>) {
    #[inline(always)]
    fn both<S: Simd>(simd: S, low: &Vec4, high: &Vec4) -> Eight<S> {
        f32x4::load_array_ref(simd, low.as_ref()).combine(f32x4::load_array_ref(simd, high.as_ref()))
    }
    let rows = [
        both(simd, row(0), row(4)),
        both(simd, row(1), row(5)),
        both(simd, row(2), row(6)),
        both(simd, row(3), row(7)),
    ];
    let [x, y, z, w] = transposed(simd, rows);
    (Triple { x, y, z }, w)
}

/// What some indices point at. Each is clamped and not checked: a compiler makes all checks before any load, and so runs
/// out of registers for the indices.
#[inline(always)]
pub fn picked<'a, T>(all: &'a [T], indices: &Indices) -> [&'a T; EIGHT] {
    picked_by(all, |lane| indices[lane] as usize)
}

#[inline(always)]
pub fn picked_by<T>(all: &[T], index: impl Fn(usize) -> usize) -> [&T; EIGHT] {
    let last = all.len().checked_sub(1).expect("there are rows");
    let at = |lane: usize| &all[index(lane).min(last)];
    [at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)]
}

#[inline(always)]
pub fn gather<S: Simd>(simd: S, all: &[Vec4], indices: &Indices) -> (Points<S>, Eight<S>) {
    let rows = picked(all, indices);
    side_by_side(simd, |lane| rows[lane])
}

/// The reverse: a row for each lane.
#[inline(always)]
pub fn rows<S: Simd>(value: Points<S>, last: Eight<S>) -> [f32x4<S>; EIGHT] {
    let [a, b, c, d] = transposed(last.simd, [value.x, value.y, value.z, last]);
    let (a, b, c, d) = (a.split(), b.split(), c.split(), d.split());
    [a.0, b.0, c.0, d.0, a.1, b.1, c.1, d.1]
}

/// The same for a whole packet.
#[inline(always)]
pub fn rows_of_packet<S: Simd>(value: Vector<S>, last: Real<S>) -> [f32x4<S>; LANES] {
    cfg_select! {
        target_family = "wasm" => transposed_four([value.x, value.y, value.z, last]),
        _ => {
            let (x, y, z, last) = (value.x.split(), value.y.split(), value.z.split(), last.split());
            let [a, b, c, d, e, f, g, h] = rows(Triple { x: x.0, y: y.0, z: z.0 }, last.0);
            let [i, j, k, l, m, n, o, p] = rows(Triple { x: x.1, y: y.1, z: z.1 }, last.1);
            [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]
        }
    }
}

#[inline(always)]
pub fn scatter<S: Simd>(all: &mut [Vec4], indices: &Indices, value: Points<S>, last: Eight<S>) {
    let Some(end) = all.len().checked_sub(1) else { return };
    for (row, &index) in rows(value, last).iter().zip(indices) {
        row.store_array(all[(index as usize).min(end)].as_mut());
    }
}

/// Adds to some rows, of which the first has the index `first`. What is meant for any others goes to the last.
#[inline(always)]
pub fn add_within<S: Simd>(some: &mut [Vec4], first: u32, indices: &Indices, value: Points<S>) {
    let (simd, Some(last)) = (value.x.simd, some.len().checked_sub(1)) else { return };
    for (&row, &index) in rows(value, Eight::splat(simd, 0.0)).iter().zip(indices) {
        let own: &mut [f32; 4] = some[(index.wrapping_sub(first) as usize).min(last)].as_mut();
        (f32x4::load_array_ref(simd, own) + row).store_array(own);
    }
}
