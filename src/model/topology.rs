//! Which particles must be stepped together. Indices only.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::scene::{Bar, Scene};

/// Particles numbered in a row that no link leaves, so that they can be stepped on their own.
#[derive(Clone, Debug, Default)]
pub struct Component {
    pub particles: Range<usize>,
    /// Whether each particle is linked only to the ones just before and after it.
    pub plain: bool,
}

/// Cuts the particles from `first` on into runs. Neighbouring runs share a tile while they fit within `capacity`;
/// a longer run is a tile by itself.
pub fn tiles(scene: &Scene, first: usize, capacity: usize) -> Vec<Component> {
    let mut tiles: Vec<Component> = Vec::new();
    for run in runs(scene).filter(|run| run.particles.start >= first) {
        match tiles.last_mut() {
            Some(tile) if run.particles.end - tile.particles.start <= capacity => {
                (tile.particles.end, tile.plain) = (run.particles.end, tile.plain && run.plain);
            }
            _ => tiles.push(run),
        }
    }
    tiles
}

pub fn runs(scene: &Scene) -> impl Iterator<Item = Component> {
    let links = scene.spring_links().chain(scene.ropes_tie_links().map(|(_, link)| link));
    let cloths = scene.placed_cloths().map(|(first, cloth)| [first, first + cloth.particle_count().saturating_sub(1)]);
    let all = scene.rules.gathers().then(|| [0, scene.particle_count() - 1]);
    let ends = links.map(|link| link.ends).chain(scene.bars().map(|bar| bar.ends)).chain(cloths).chain(all);
    let mut spans: Vec<_> = ends.map(|[a, b]| (a.min(b), a.max(b))).collect();
    spans.sort_unstable();
    let (mut spans, mut strands) = (spans.into_iter().peekable(), scene.strands());
    std::iter::from_fn(move || {
        let mut run = Component { particles: strands.next()?, plain: true };
        while let Some((_, last)) = spans.next_if(|&(first, _)| first < run.particles.end) {
            run.plain = false;
            while run.particles.end <= last {
                run.particles.end = strands.next()?.end;
            }
        }
        Some(run)
    })
}

/// Rods that are joined through moving particles, and so must be solved as one.
#[derive(Clone, Debug)]
pub struct Linkage {
    /// Its particles. The first one moves.
    pub joints: Vec<usize>,
    /// Its rods, whose ends count within `joints`.
    pub bars: Vec<Bar>,
    /// The place of each of those among the scene's rods.
    pub rods: Vec<usize>,
    /// How far apart in `bars` two rods can be that share a moving joint.
    pub band: usize,
}

/// The linkages in the first copy of the scene's particles, in the order of their first joints. A rod between two
/// fixed particles is in none.
pub fn linkages(scene: &Scene) -> Vec<Linkage> {
    let bars: Vec<Bar> = scene.bars().take(scene.rods.len()).collect();
    let needed = bars.iter().flat_map(|bar| bar.ends).max().map_or(0, |last| last + 1);
    let fixed: Vec<bool> = scene.point_masses().take(needed).map(|point| point.fixed).collect();
    let mut rods_at = BTreeMap::<usize, Vec<usize>>::new();
    for (rod, bar) in bars.iter().enumerate() {
        bar.ends.into_iter().filter(|&end| !fixed[end]).for_each(|end| rods_at.entry(end).or_default().push(rod));
    }
    let mut taken = vec![false; bars.len()];
    let mut linkages = Vec::new();
    for &seed in rods_at.values().flatten() {
        if !taken[seed] {
            // Walking back from the furthest rod starts at an end, which keeps the band narrow.
            let furthest = breadth_first(seed, &bars, &rods_at).pop().unwrap_or(seed);
            let rods = breadth_first(furthest, &bars, &rods_at);
            rods.iter().for_each(|&rod| taken[rod] = true);
            linkages.push(Linkage::new(rods, &bars, &fixed));
        }
    }
    linkages
}

fn breadth_first(seed: usize, bars: &[Bar], rods_at: &BTreeMap<usize, Vec<usize>>) -> Vec<usize> {
    let (mut order, mut waiting) = (Vec::new(), VecDeque::from([seed]));
    let (mut seen, mut passed) = (std::collections::BTreeSet::from([seed]), std::collections::BTreeSet::new());
    while let Some(rod) = waiting.pop_front() {
        order.push(rod);
        let neighbours =
            bars[rod].ends.into_iter().filter(|&end| passed.insert(end)).filter_map(|end| rods_at.get(&end));
        waiting.extend(neighbours.flatten().copied().filter(|&next| seen.insert(next)));
    }
    order
}

impl Linkage {
    fn new(rods: Vec<usize>, all: &[Bar], fixed: &[bool]) -> Self {
        let mut joints: Vec<usize> = rods.iter().flat_map(|&rod| all[rod].ends).collect();
        let order = |&joint: &usize| (fixed[joint], joint);
        joints.sort_unstable_by_key(order);
        joints.dedup();
        let within = |end: usize| joints.partition_point(|joint| order(joint) < order(&end));
        let bars: Vec<Bar> = rods.iter().map(|&rod| Bar { ends: all[rod].ends.map(within), ..all[rod] }).collect();
        let (mut first_rod, mut band) = (vec![None; joints.len()], 0);
        for (row, bar) in bars.iter().enumerate() {
            for end in bar.ends.into_iter().filter(|&end| !fixed[joints[end]]) {
                band = band.max(row - *first_rod[end].get_or_insert(row));
            }
        }
        Self { joints, bars, rods, band }
    }

    /// About how many turns of a loop one iteration of its solve takes.
    pub fn cost(&self) -> usize {
        self.bars.len() * (self.band * self.band + 5 * self.band + 12)
    }
}
