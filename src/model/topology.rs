//! Which particles must be stepped together. Indices only.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::scene::{Place, Point, RodLink, Scene};

/// Particles numbered in a row that no link leaves, so that they can be stepped on their own.
#[derive(Clone, Debug, Default)]
pub struct Span {
    pub particles: Range<usize>,
    /// Whether each particle is linked only to the ones just before and after it.
    pub plain: bool,
}

/// Cuts the particles from `first` on into spans. Neighbouring spans share a tile while they fit within `capacity`;
/// a longer span is a tile by itself.
pub fn tiles(scene: &Scene, first: usize, capacity: usize) -> Vec<Span> {
    let mut tiles: Vec<Span> = Vec::new();
    for span in spans(scene).filter(|span| span.particles.start >= first) {
        match tiles.last_mut() {
            Some(tile) if span.particles.end - tile.particles.start <= capacity => {
                (tile.particles.end, tile.plain) = (span.particles.end, tile.plain && span.plain);
            }
            _ => tiles.push(span),
        }
    }
    tiles
}

/// The shortest rows of particles that no link leaves.
pub fn spans(scene: &Scene) -> impl Iterator<Item = Span> {
    let cloths = scene.placed_cloths().map(|(first, cloth)| [first, first + cloth.particle_count().saturating_sub(1)]);
    let all = scene.rules.gathers().then(|| [0, scene.particle_count() - 1]);
    let mut links: Vec<_> = joins(scene).chain(cloths).chain(all).map(|[a, b]| (a.min(b), a.max(b))).collect();
    links.sort_unstable();
    let (mut links, mut strands) = (links.into_iter().peekable(), scene.strands());
    std::iter::from_fn(move || {
        let mut span = Span { particles: strands.next()?, plain: true };
        while let Some((_, last)) = links.next_if(|&(first, _)| first < span.particles.end) {
            span.plain = false;
            while span.particles.end <= last {
                span.particles.end = strands.next()?.end;
            }
        }
        Some(span)
    })
}

/// The ends of each spring and rod, and of each segment at a tie or in a network; each rider with a particle of
/// its rope; and each body with what it holds.
fn joins(scene: &Scene) -> impl Iterator<Item = [usize; 2]> {
    let links = scene.spring_links().chain(scene.ropes_tie_links().map(|(_, link)| link));
    let number = scene.numbering();
    let ridden =
        move |rope: usize| number(Point(Place::OnRope { rope, index: scene.ropes[rope].particles as i64 / 2 }));
    let rides = scene.riders().map(move |rider| [rider.particle, ridden(rider.rope)]);
    let (number, centers) = (scene.numbering(), (scene.first_body()..).step_by(2));
    let held = centers.zip(&scene.bodies).flat_map(|(center, body)| body.ties().map(move |it| (center, it.point)));
    let held = held.map(move |(center, point)| [center, number(point)]);
    links.map(|link| link.ends).chain(scene.rod_links().map(|link| link.ends)).chain(rides).chain(held)
}

/// The scene's connected components, each as its particles in a few rows, in the order of their first particles.
///
/// Bodies are solved together with all that they may touch, so a scene with any is one component.
pub fn components(scene: &Scene) -> Vec<Vec<Range<usize>>> {
    if scene.has_rigid_contacts() {
        return vec![Vec::from_iter(std::iter::once(0..scene.point_count()))];
    }
    mechanisms(scene)
}

/// The same by links, ties and joints alone.
pub fn mechanisms(scene: &Scene) -> Vec<Vec<Range<usize>>> {
    let strands = Vec::from_iter(scene.strands());
    let mut sets = UnionFind::new(strands.len());
    let joints = scene.bodies.iter().enumerate().flat_map(|(own, body)| {
        body.joints.iter().filter_map(move |it| Some([own, it.to?.index].map(|body| scene.first_body() + 2 * body)))
    });
    joins(scene)
        .chain(joints)
        .for_each(|ends| sets.join(ends.map(|end| strands.partition_point(|strand| strand.end <= end))));
    sets.sets().into_iter().map(|set| set.into_iter().map(|strand| strands[strand].clone()).collect()).collect()
}

/// Disjoint sets of the numbers below some count. Each set's root is its lowest.
pub struct UnionFind(Vec<usize>);

impl UnionFind {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            (self.0[member], member) = (self.0[self.0[member]], self.0[member]);
        }
        member
    }

    pub fn join(&mut self, members: [usize; 2]) {
        let [a, b] = members.map(|member| self.root(member));
        self.0[a.max(b)] = a.min(b);
    }

    /// Each in order, and in the order of their roots.
    pub fn sets(mut self) -> Vec<Vec<usize>> {
        let mut sets = vec![Vec::new(); self.0.len()];
        (0..sets.len()).for_each(|member| sets[self.root(member)].push(member));
        sets.retain(|set| !set.is_empty());
        sets
    }
}

/// Rods that are joined through moving particles, and so must be solved as one.
#[derive(Clone, Debug)]
pub struct Linkage {
    /// Its particles. The first one moves.
    pub joints: Vec<usize>,
    /// Its rods, whose ends count within `joints`.
    pub links: Vec<RodLink>,
    /// The place of each of those among the scene's rods.
    pub numbers: Vec<usize>,
    /// How far apart in `links` two rods can be that share a moving joint.
    pub band: usize,
}

/// The linkages in the first copy of the scene's particles, in the order of their first joints. A rod between two
/// fixed particles is in none.
pub fn linkages(scene: &Scene) -> Vec<Linkage> {
    let links: Vec<RodLink> = scene.rod_links().take(scene.rods.len()).collect();
    let needed = links.iter().flat_map(|link| link.ends).max().map_or(0, |last| last + 1);
    let fixed: Vec<bool> = scene.point_masses().take(needed).map(|point| point.fixed).collect();
    let mut rods_at = BTreeMap::<usize, Vec<usize>>::new();
    for (rod, link) in links.iter().enumerate() {
        link.ends.into_iter().filter(|&end| !fixed[end]).for_each(|end| rods_at.entry(end).or_default().push(rod));
    }
    let mut taken = vec![false; links.len()];
    let mut linkages = Vec::new();
    for &seed in rods_at.values().flatten() {
        if !taken[seed] {
            // Walking back from the furthest rod starts at an end, which keeps the band narrow.
            let furthest = breadth_first(seed, &links, &rods_at).pop().unwrap_or(seed);
            let rods = breadth_first(furthest, &links, &rods_at);
            rods.iter().for_each(|&rod| taken[rod] = true);
            linkages.push(Linkage::new(rods, &links, &fixed));
        }
    }
    linkages
}

fn breadth_first(seed: usize, links: &[RodLink], rods_at: &BTreeMap<usize, Vec<usize>>) -> Vec<usize> {
    let (mut order, mut waiting) = (Vec::new(), VecDeque::from([seed]));
    let (mut seen, mut passed) = (std::collections::BTreeSet::from([seed]), std::collections::BTreeSet::new());
    while let Some(rod) = waiting.pop_front() {
        order.push(rod);
        let neighbours =
            links[rod].ends.into_iter().filter(|&end| passed.insert(end)).filter_map(|end| rods_at.get(&end));
        waiting.extend(neighbours.flatten().copied().filter(|&next| seen.insert(next)));
    }
    order
}

impl Linkage {
    fn new(rods: Vec<usize>, all: &[RodLink], fixed: &[bool]) -> Self {
        let mut joints: Vec<usize> = rods.iter().flat_map(|&rod| all[rod].ends).collect();
        let order = |&joint: &usize| (fixed[joint], joint);
        joints.sort_unstable_by_key(order);
        joints.dedup();
        let within = |end: usize| joints.partition_point(|joint| order(joint) < order(&end));
        let links: Vec<RodLink> =
            rods.iter().map(|&rod| RodLink { ends: all[rod].ends.map(within), ..all[rod] }).collect();
        let (mut first_rod, mut band) = (vec![None; joints.len()], 0);
        for (row, link) in links.iter().enumerate() {
            for end in link.ends.into_iter().filter(|&end| !fixed[joints[end]]) {
                band = band.max(row - *first_rod[end].get_or_insert(row));
            }
        }
        Self { joints, links, numbers: rods, band }
    }

    /// About how many turns of a loop one iteration of its solve takes.
    pub fn cost(&self) -> usize {
        self.links.len() * (self.band * self.band + 5 * self.band + 12)
    }
}
