//! Shares work among threads in ways that cannot change its result.

use glam::Vec3A;
use rayon::prelude::*;

use crate::model::colouring::Batch;
use crate::model::supports::Supports;
use crate::solver::xpbd::packed::layout::{BendingElement, Face, Stretch};

/// How many there are. With more than one, the caller is inside their pool.
#[derive(Clone, Copy)]
pub struct Threads(pub usize);

/// The steps of some particles in a row.
pub struct Window<'a> {
    first: usize,
    steps: &'a mut [Vec3A],
}

impl Window<'_> {
    #[inline(always)]
    pub fn step(&mut self, particle: u32) -> &mut Vec3A {
        &mut self.steps[particle as usize - self.first]
    }
}

pub trait Element: Sync {
    /// Its lowest particle and its highest.
    fn span(&self) -> [usize; 2];
}

fn span(particles: &[u32]) -> [usize; 2] {
    particles
        .iter()
        .fold([usize::MAX, 0], |[low, high], &particle| [low.min(particle as usize), high.max(particle as usize)])
}

impl Element for Stretch {
    #[inline(always)]
    fn span(&self) -> [usize; 2] {
        span(&[self.first, self.second])
    }
}

impl Element for BendingElement {
    #[inline(always)]
    fn span(&self) -> [usize; 2] {
        span(&self.particles)
    }
}

impl Element for Face {
    #[inline(always)]
    fn span(&self) -> [usize; 2] {
        span(&self.particles)
    }
}

impl Threads {
    fn share(self, count: usize) -> usize {
        count.div_ceil(self.0).max(1)
    }

    /// Gives each thread a part of some items, after the index of its first. The results are in order.
    pub fn parts<T: Send, R: Send>(self, items: &mut [T], work: impl Fn(usize, &mut [T]) -> R + Sync) -> Vec<R> {
        self.shared(items, &work)
    }

    /// The work is behind a pointer, so that it and rayon's loops are each compiled once.
    #[inline(never)]
    fn shared<T: Send, R: Send>(self, items: &mut [T], work: &(dyn Fn(usize, &mut [T]) -> R + Sync)) -> Vec<R> {
        if self.0 == 1 {
            return vec![work(0, items)];
        }
        let size = self.share(items.len());
        items.par_chunks_mut(size).enumerate().map(|(part, items)| work(part * size, items)).collect()
    }

    /// The same for two lists of one length.
    pub fn both<A: Send, B: Send, R: Send>(
        self,
        a: &mut [A],
        b: &mut [B],
        work: impl Fn(usize, &mut [A], &mut [B]) -> R + Sync,
    ) -> Vec<R> {
        let size = self.share(a.len());
        let mut parts: Vec<_> = a.chunks_mut(size).zip(b.chunks_mut(size)).collect();
        self.parts(&mut parts, |part, own| work(part * size, own[0].0, own[0].1))
    }

    #[inline(always)]
    pub fn each<T: Send>(self, items: &mut [T], work: impl Fn(u32, &mut T) + Sync) {
        self.parts(items, |first, items| (first as u32..).zip(items).for_each(|(index, item)| work(index, item)));
    }

    /// Each thread takes the elements that lie within its particles, and the few that straddle two are done last. Those
    /// of one colour share no particle, so their order does not matter.
    #[inline(always)]
    pub fn by_colour<T: Element>(
        self,
        batches: &[Batch<T>],
        steps: &mut [Vec3A],
        act: impl Fn(&T, &[Supports], usize, &mut Window) + Sync,
    ) {
        for Batch { rows, supports } in batches {
            let straddling = self.parts(steps, |first, steps| {
                let (end, mut straddling) = (first + steps.len(), Vec::new());
                let [from, to] = [first, end].map(|particle| rows.partition_point(|row| row.span()[0] < particle));
                let mut window = Window { first, steps };
                for (index, row) in (from..).zip(&rows[from..to]) {
                    if self.0 == 1 || row.span()[1] < end {
                        act(row, supports, index, &mut window);
                    } else {
                        straddling.push(index);
                    }
                }
                straddling
            });
            let mut window = Window { first: 0, steps };
            straddling.into_iter().flatten().for_each(|index| act(&rows[index], supports, index, &mut window));
        }
    }
}
