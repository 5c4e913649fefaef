//! Sorts elements into batches within which no two share a particle.

use super::supports::{Adjacency, Supports};

pub trait Element {
    fn particles(&self) -> &[usize];

    fn least_colour(&self) -> u32 {
        0
    }
}

pub struct Batch<T> {
    /// In the order of their lowest particles.
    pub rows: Vec<T>,
    /// For each row; empty if nothing can part.
    pub supports: Vec<Supports>,
}

impl<T> Batch<T> {
    pub fn bytes(batches: &[Self]) -> usize {
        batches.iter().map(|batch| size_of_val(&batch.rows[..]) + size_of_val(&batch.supports[..])).sum()
    }
}

/// Gives each element in turn the first colour that none of its particles has. `elements` is walked twice, so that
/// only what `pack` makes of them is ever stored.
pub fn batches<E: Element, I: Iterator<Item = E>, T>(
    particles: usize,
    elements: impl Fn() -> I,
    neighbours: Option<&Adjacency>,
    pack: impl Fn(E) -> T,
) -> Vec<Batch<T>> {
    // Colours past the 64th are rare, so there each particle only remembers its last.
    let (mut taken, mut last) = (vec![0_u64; particles], vec![u64::BITS - 1; particles]);
    let mut lowest: Vec<Vec<u32>> = Vec::new();
    let mut paint = |element: E| {
        let own = element.particles();
        let barred = (1 << element.least_colour()) - 1;
        let mut colour = own.iter().fold(barred, |mask, &particle| mask | taken[particle]).trailing_ones();
        if colour == u64::BITS {
            colour = own.iter().map(|&particle| last[particle] + 1).fold(colour, u32::max);
            own.iter().for_each(|&particle| last[particle] = colour);
        } else {
            own.iter().for_each(|&particle| taken[particle] |= 1 << colour);
        }
        lowest.resize(lowest.len().max(colour as usize + 1), Vec::new());
        lowest[colour as usize].extend(own.iter().min().map(|&particle| particle as u32));
        colour
    };
    let colours: Vec<u32> = elements().map(&mut paint).collect();
    let empty = |lowest: &Vec<u32>| Batch { rows: Vec::with_capacity(lowest.len()), supports: Vec::new() };
    let mut batches: Vec<Batch<T>> = lowest.iter().map(empty).collect();
    for (element, colour) in elements().zip(colours) {
        batches[colour as usize].supports.extend(neighbours.map(|neighbours| neighbours.supports(element.particles())));
        batches[colour as usize].rows.push(pack(element));
    }
    for (batch, lowest) in batches.iter_mut().zip(&lowest) {
        batch.rows = sorted(std::mem::take(&mut batch.rows), lowest);
        batch.supports = sorted(std::mem::take(&mut batch.supports), lowest);
    }
    batches
}

fn sorted<T>(rows: Vec<T>, keys: &[u32]) -> Vec<T> {
    let mut keyed: Vec<(u32, T)> = keys.iter().copied().zip(rows).collect();
    keyed.sort_by_key(|&(key, _)| key);
    let mut rows: Vec<T> = keyed.into_iter().map(|(_, row)| row).collect();
    rows.shrink_to_fit();
    rows
}
