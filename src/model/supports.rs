//! Which threads meet at each particle, and so which must be whole for a bending element or a triangle to exist.

use crate::scene::Scene;
use crate::state::State;

/// The numbers of the threads between an element's own particles, filled up with `UNUSED`.
pub type Supports = [u32; 5];
pub const UNUSED: u32 = u32::MAX;

pub struct Adjacency {
    /// Where each particle's entries start, and then their count.
    starts: Vec<u32>,
    /// The particle at a thread's other end, and the thread's number.
    entries: Vec<[u32; 2]>,
}

impl Adjacency {
    /// Of every thread, in the order of their numbers: the scene's constraints, and then those of its cloths.
    pub fn of(scene: &Scene) -> Self {
        let ends = || scene.all_constraints().map(|constraint| constraint.ends).enumerate();
        Self::new(scene.point_count(), ends)
    }

    pub fn new<I: Iterator<Item = (usize, [usize; 2])>>(particles: usize, threads: impl Fn() -> I) -> Self {
        Self::of_entries(particles, || threads().flat_map(|(number, [a, b])| [(a, [b, number]), (b, [a, number])]))
    }

    /// From the number of a group and one of its particles, for each of those. A group stands in a thread's place.
    pub fn of_groups<I: Iterator<Item = (usize, usize)>>(particles: usize, members: impl Fn() -> I) -> Self {
        Self::of_entries(particles, || members().map(|(group, particle)| (particle, [particle, group])))
    }

    fn of_entries<I: Iterator<Item = (usize, [usize; 2])>>(particles: usize, all: impl Fn() -> I) -> Self {
        let mut starts = vec![0; particles + 1];
        all().for_each(|(own, _)| starts[own] += 1);
        (0..particles).for_each(|particle| starts[particle + 1] += starts[particle]);
        let mut entries = vec![[0; 2]; starts[particles] as usize];
        for (own, entry) in all() {
            starts[own] -= 1;
            entries[starts[own] as usize] = entry.map(|it| it as u32);
        }
        Self { starts, entries }
    }

    /// Each neighbour, with the thread that leads to it.
    pub fn around(&self, particle: usize) -> &[[u32; 2]] {
        self.starts.get(particle..particle + 2).map_or(&[], |at| &self.entries[at[0] as usize..at[1] as usize])
    }

    /// In bytes.
    pub fn memory(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(&self.entries[..])
    }

    /// The thread between two particles, or `UNUSED`.
    pub fn between(&self, a: usize, b: usize) -> u32 {
        self.around(a).iter().rfind(|it| it[0] as usize == b).map_or(UNUSED, |it| it[1])
    }

    pub fn supports(&self, particles: &[usize]) -> Supports {
        let mut supports = [UNUSED; 5];
        let distinct = (0..particles.len()).filter(|&at| !particles[..at].contains(&particles[at]));
        let among = distinct.map(|at| particles[at]).flat_map(|own| {
            let inner = move |&&[other, _]: &&[u32; 2]| other as usize > own && particles.contains(&(other as usize));
            self.around(own).iter().filter(inner)
        });
        supports.iter_mut().zip(among).for_each(|(support, &[_, thread])| *support = thread);
        supports
    }
}

/// Whether none of some supports has parted.
pub fn whole(supports: &[u32], parted: impl Fn(usize) -> bool) -> bool {
    supports.iter().all(|&thread| thread == UNUSED || !parted(thread as usize))
}

impl State {
    /// Tells whether the threads between some particles of a scene are all whole.
    pub(crate) fn wholeness<'a>(&'a self, scene: &Scene) -> impl Fn(&[usize]) -> bool + use<'a> {
        let all = self.memory.parted.range(scene.first_thread()..).next().map(|_| Adjacency::of(scene));
        move |particles| all.as_ref().is_none_or(|all| whole(&all.supports(particles), |link| !self.is_intact(link)))
    }
}
