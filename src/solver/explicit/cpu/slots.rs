//! Where a block keeps its particles, and how to fetch a packet of them from anywhere in it.

use std::ops::Range;

use fearless_simd::Simd;

use crate::simd::lanes::{LANES, Real, Reals, Vector, Vectors};

/// Maps a block's particles to slots: the lanes × the packet, plus the lane.
#[derive(Clone, Debug)]
pub struct Arrangement {
    pub particles: Range<usize>,
    /// The particles in one copy, if copies lie across the lanes so that each packet holds the same particle of
    /// one for each lane. Otherwise 1, and particles lie in a row.
    pub period: usize,
}

impl Arrangement {
    pub fn packets(&self) -> usize {
        (self.particles.len() / self.period).div_ceil(LANES) * self.period
    }

    pub fn slot(&self, particle: usize) -> usize {
        let offset = particle - self.particles.start;
        if self.period == 1 {
            return offset;
        }
        let (copy, member) = (offset / self.period, offset % self.period);
        (copy / LANES * self.period + member) * LANES + copy % LANES
    }

    /// The packet and the lane.
    pub fn place(&self, particle: usize) -> (usize, usize) {
        let slot = self.slot(particle);
        (slot / LANES, slot % LANES)
    }
}

/// Up to a slot for each lane. Lanes past them read as zero and are not written.
#[derive(Clone, Debug)]
pub enum Slots {
    /// A whole packet in order, which needs no shuffling.
    Packet(usize),
    Scattered(Box<[u32]>),
}

impl Slots {
    pub fn new(slots: impl IntoIterator<Item = usize>) -> Self {
        let slots: Box<[u32]> = slots.into_iter().map(|slot| slot as u32).collect();
        let packet = slots.first().map_or(0, |&first| first as usize / LANES);
        let in_order = slots.iter().map(|&slot| slot as usize).eq(packet * LANES..(packet + 1) * LANES);
        if in_order { Self::Packet(packet) } else { Self::Scattered(slots) }
    }

    #[inline(always)]
    pub fn vectors<S: Simd, T>(&self, simd: S, packets: &[T], field: impl Fn(&T) -> &Vectors) -> Vector<S> {
        match self {
            Self::Packet(packet) => field(&packets[*packet]).load(simd),
            Self::Scattered(slots) => {
                let mut gathered = Vectors::default();
                for (lane, &slot) in slots.iter().enumerate() {
                    gathered.set(lane, field(&packets[slot as usize / LANES]).get(slot as usize % LANES));
                }
                gathered.load(simd)
            }
        }
    }

    #[inline(always)]
    pub fn reals<S: Simd, T>(&self, simd: S, packets: &[T], field: impl Fn(&T) -> &Reals) -> Real<S> {
        match self {
            Self::Packet(packet) => field(&packets[*packet]).load(simd),
            Self::Scattered(slots) => {
                let mut gathered = Reals::default();
                for (value, &slot) in gathered.0.iter_mut().zip(slots) {
                    *value = field(&packets[slot as usize / LANES]).0[slot as usize % LANES];
                }
                gathered.load(simd)
            }
        }
    }

    /// One bit for each lane, out of one bit for each slot.
    #[inline(always)]
    pub fn bits<T>(&self, packets: &[T], field: impl Fn(&T) -> u64) -> u64 {
        match self {
            Self::Packet(packet) => field(&packets[*packet]),
            Self::Scattered(slots) => {
                let bit = |slot: u32| field(&packets[slot as usize / LANES]) >> (slot as usize % LANES) & 1;
                slots.iter().rev().fold(0, |bits, &slot| bits << 1 | bit(slot))
            }
        }
    }

    #[inline(always)]
    pub fn add<S: Simd, T>(&self, packets: &mut [T], field: impl Fn(&mut T) -> &mut Vectors, change: Vector<S>) {
        match self {
            Self::Packet(packet) => field(&mut packets[*packet]).add(change),
            Self::Scattered(slots) => {
                let mut changes = Vectors::default();
                changes.store(change);
                for (lane, &slot) in slots.iter().enumerate() {
                    let (target, at) = (field(&mut packets[slot as usize / LANES]), slot as usize % LANES);
                    target.set(at, target.get(at) + changes.get(lane));
                }
            }
        }
    }
}
