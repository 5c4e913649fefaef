//! Lists the pairs of facets that may touch soon. The twin of `shaders/xpbd/search.wgsl`.

use glam::Vec3A;

use super::Job;
use super::nearest::{Corners, unit};
use crate::model::layout::NONE;
use crate::model::xpbd::Model;
use crate::model::xpbd::layout::Pair;
use crate::weave::tuning::{EASING, EASING_SPEED, HORIZON, KIN, TOUCHING};

/// For one facet, besides those with colliders. More means that much of the scene lies in one place.
const MOST_PAIRS: usize = 2000;

pub struct Search {
    /// The low and the high corner of each node.
    bounds: Vec<[Vec3A; 2]>,
    /// The anchor and the rate of each bead; see `Course`.
    courses: Vec<[Vec3A; 2]>,
    /// The substeps since the last search; `None` before the first.
    age: Option<u32>,
    /// Whether a frame has begun, or the guard has taken beads off their courses.
    pub is_stale: bool,
}

impl Search {
    pub fn new(model: &Model) -> Self {
        let (bounds, courses) = (model.crowd.branches.len(), model.crowd.starts.len());
        let [bounds, courses] = [bounds, courses].map(|count| vec![[Vec3A::ZERO; 2]; count]);
        Self { bounds, courses, age: None, is_stale: false }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.bounds[..]) + size_of_val(&self.courses[..])
    }

    /// Lists the pairs again if any bead has strayed from its course. Fails with a particle that has too many.
    pub fn refresh(&mut self, job: Job, steps: &[Vec3A], pairs: &mut Vec<Pair>) -> Result<(), usize> {
        let crowd = &job.model.crowd;
        let strays = |ahead: f32| {
            let astray = |(bead, [anchor, rate]): (u32, &[Vec3A; 2])| {
                (job.position(bead) - anchor + steps[bead as usize] - ahead * rate).length() > crowd.slack
            };
            (0..).zip(&self.courses).any(astray)
        };
        let ahead = self.age.map(|age| (age + 1).min(HORIZON as u32));
        if ahead.is_some_and(|ahead| !self.is_stale && !strays(ahead as f32)) {
            self.age = ahead;
            return Ok(());
        }
        for (bead, course) in (0..).zip(&mut self.courses) {
            *course = [job.position(bead), steps[bead as usize] - job.remainder(bead)];
        }
        let still = crowd.still.iter().filter(|_| self.age.is_none()).flatten();
        for node in still.chain(crowd.moving.iter().flatten()).copied().collect::<Vec<_>>() {
            self.bounds[node as usize] = self.fit(job, node as usize);
        }
        (self.age, self.is_stale) = (Some(1), false);
        // Dense and sparse places are dealt out in turn, so that the threads finish together.
        let (turns, seekers) = (16 * job.threads.0, crowd.seekers());
        let mut lists = vec![Ok(Vec::new()); turns];
        super::Threads(if job.threads.0 > 1 { turns } else { 1 }).each(&mut lists, |turn, list| {
            let [from, to] = [turn, turn + 1].map(|turn| turn as usize * seekers / turns);
            *list = (from..to).try_fold(Vec::new(), |found, facet| self.seek(job, facet, found));
        });
        pairs.clear();
        lists.into_iter().try_for_each(|list| list.map(|list| pairs.extend(list)))
    }

    fn fit(&self, job: Job, node: usize) -> [Vec3A; 2] {
        let (crowd, join) = (&job.model.crowd, |[a, b]: [Vec3A; 2], [c, d]: [Vec3A; 2]| [a.min(c), b.max(d)]);
        let none = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];
        let Some(facet) = crowd.facets.get(node) else {
            let branch = crowd.branches[node];
            return self.bounds[branch.first as usize..][..branch.count as usize].iter().copied().fold(none, join);
        };
        let corners = &facet.beads[..if crowd.sections[1].contains(&node) { 2 } else { 3 }];
        let courses = corners.iter().map(|&bead| self.courses[bead as usize]);
        let [low, high] =
            courses.flat_map(|[anchor, rate]| [[anchor; 2], [anchor + HORIZON as f32 * rate; 2]]).fold(none, join);
        let margin = crowd.skins[facet.skin as usize].radius + 1.5 * crowd.slack;
        [low - margin, high + margin]
    }

    fn seek(&self, job: Job, facet: usize, mut found: Vec<Pair>) -> Result<Vec<Pair>, usize> {
        let (crowd, [low, high], before) = (&job.model.crowd, self.bounds[facet], found.len());
        let kind = crowd.sections.partition_point(|section| section.end <= facet);
        for (mut node, most) in crowd.roots[kind].into_iter().zip([MOST_PAIRS, usize::MAX]) {
            while node != NONE {
                let (branch, [its_low, its_high]) = (crowd.branches[node as usize], self.bounds[node as usize]);
                // Each two edges are listed by the earlier.
                let hit = (low.cmple(its_high) & its_low.cmple(high)).all() && branch.last as usize > facet;
                if hit && branch.count == 0 {
                    found.extend(self.pair(
                        job,
                        if kind == 2 { [node, facet as u32] } else { [facet as u32, node] },
                        kind == 1,
                    ));
                }
                node = if hit && branch.count > 0 { branch.first } else { branch.after };
            }
            if found.len() - before > most {
                return Err(crowd.facets[facet].beads[0] as usize);
            }
        }
        Ok(found)
    }

    #[inline(always)]
    fn pair(&self, job: Job, facets: [u32; 2], edges: bool) -> Option<Pair> {
        let crowd = &job.model.crowd;
        let [first, second] = facets.map(|facet| crowd.facets[facet as usize]);
        let ([p, q, _], [a, b, c]) = (first.beads, second.beads);
        let beads = if edges { [p, q, a, b] } else { [p, a, b, c] };
        let shared = p == a || p == b || if edges { q == a || q == b } else { p == c };
        if shared || beads.iter().all(|&bead| job.inverse_mass(bead) == 0.0) {
            return None;
        }
        let [first, second] = [first, second].map(|facet| crowd.skins[facet.skin as usize]);
        let start = Corners::of(beads, edges, |bead| self.courses[bead as usize][0]);
        let later = start.plus(Corners::of(beads, edges, |bead| HORIZON as f32 * self.courses[bead as usize][1]));
        let axis = unit(start.gap());
        let least = start.clearance(axis).min(later.clearance(axis)) - 3.0 * crowd.slack;
        let mut thickness = first.radius + second.radius;
        if least >= thickness {
            return None;
        }
        let at_first = Corners::of(beads, edges, |bead| Vec3A::from_vec4(crowd.starts[bead as usize])).gap().length();
        let mut recovery = thickness;
        if first.body == second.body {
            thickness = thickness.min(KIN as f32 * at_first);
        } else if at_first < thickness {
            recovery = job.params.h * (thickness / EASING as f32).min(EASING_SPEED as f32);
        }
        let friction = match (first.body, second.body) {
            (NONE, _) => first.friction,
            (_, NONE) => second.friction,
            _ => 0.5 * (first.friction + second.friction),
        };
        let one_place = first.body == second.body && at_first <= TOUCHING as f32 * crowd.slack;
        (least < thickness && !one_place).then_some(Pair {
            beads,
            axis: axis.into(),
            thickness,
            facets,
            recovery,
            friction,
        })
    }
}
