//! Lists the pairs of primitives that may touch soon. The twin of `shaders/xpbd/broad_phase.wgsl`.

use glam::Vec3A;

use super::Job;
use crate::collision::cpu::closest_points::{Corners, unit};
use crate::model::precision::NONE;
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::Pair;
use crate::solver::xpbd::tuning::{EASING, EASING_SPEED, HORIZON, REST_SHARE, TOUCHING};

/// For one primitive, besides those with colliders. More means that much of the scene lies in one place.
const MOST_PAIRS: usize = 2000;

pub struct BroadPhase {
    /// The low and the high corner of each node.
    bounds: Vec<[Vec3A; 2]>,
    /// The anchor and the rate of each particle; see `SweptPath`.
    swept_paths: Vec<[Vec3A; 2]>,
    /// The substeps since the last search; `None` before the first.
    age: Option<u32>,
    /// Whether a frame has begun, or the CCD clamp has taken particles off their swept paths.
    pub is_stale: bool,
}

impl BroadPhase {
    pub fn new(model: &Model) -> Self {
        let (bounds, swept_paths) = (model.collision.bvh_nodes.len(), model.collision.starts.len());
        let [bounds, swept_paths] = [bounds, swept_paths].map(|count| vec![[Vec3A::ZERO; 2]; count]);
        Self { bounds, swept_paths, age: None, is_stale: false }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.bounds[..]) + size_of_val(&self.swept_paths[..])
    }

    /// Lists the pairs again if any particle has strayed from its swept path. Fails with a particle that has too many.
    pub fn refresh(&mut self, job: Job, steps: &[Vec3A], pairs: &mut Vec<Pair>) -> Result<(), usize> {
        let collision = &job.model.collision;
        let strays = |ahead: f32| {
            let astray = |(particle, [anchor, rate]): (u32, &[Vec3A; 2])| {
                (job.position(particle) - anchor + steps[particle as usize] - ahead * rate).length() > collision.slack
            };
            (0..).zip(&self.swept_paths).any(astray)
        };
        let ahead = self.age.map(|age| (age + 1).min(HORIZON as u32));
        if ahead.is_some_and(|ahead| !self.is_stale && !strays(ahead as f32)) {
            self.age = ahead;
            return Ok(());
        }
        for (particle, swept_path) in (0..).zip(&mut self.swept_paths) {
            *swept_path = [job.position(particle), steps[particle as usize] - job.remainder(particle)];
        }
        let still = collision.still.iter().filter(|_| self.age.is_none()).flatten();
        for node in still.chain(collision.moving.iter().flatten()).copied().collect::<Vec<_>>() {
            self.bounds[node as usize] = self.fit(job, node as usize);
        }
        (self.age, self.is_stale) = (Some(1), false);
        // Dense and sparse places are dealt out in turn, so that the threads finish together.
        let (turns, queries) = (16 * job.threads.0, collision.queries());
        let mut found_by_each = vec![Ok(Vec::new()); turns];
        super::Threads(if job.threads.0 > 1 { turns } else { 1 }).each(&mut found_by_each, |turn, list| {
            let [from, to] = [turn, turn + 1].map(|turn| turn as usize * queries / turns);
            *list = (from..to).try_fold(Vec::new(), |found, primitive| self.query(job, primitive, found));
        });
        pairs.clear();
        found_by_each.into_iter().try_for_each(|list| list.map(|list| pairs.extend(list)))
    }

    fn fit(&self, job: Job, node: usize) -> [Vec3A; 2] {
        let (collision, join) = (&job.model.collision, |[a, b]: [Vec3A; 2], [c, d]: [Vec3A; 2]| [a.min(c), b.max(d)]);
        let none = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];
        let Some(primitive) = collision.primitives.get(node) else {
            let bvh_node = collision.bvh_nodes[node];
            return self.bounds[bvh_node.first as usize..][..bvh_node.count as usize].iter().copied().fold(none, join);
        };
        let corners = &primitive.particles[..if collision.sections[1].contains(&node) { 2 } else { 3 }];
        let swept_paths = corners.iter().map(|&particle| self.swept_paths[particle as usize]);
        let [low, high] =
            swept_paths.flat_map(|[anchor, rate]| [[anchor; 2], [anchor + HORIZON as f32 * rate; 2]]).fold(none, join);
        let margin = collision.surfaces[primitive.surface as usize].radius + 1.5 * collision.slack;
        [low - margin, high + margin]
    }

    fn query(&self, job: Job, primitive: usize, mut found: Vec<Pair>) -> Result<Vec<Pair>, usize> {
        let (collision, [low, high], before) = (&job.model.collision, self.bounds[primitive], found.len());
        let kind = collision.sections.partition_point(|section| section.end <= primitive);
        for (mut node, most) in collision.roots[kind].into_iter().zip([MOST_PAIRS, usize::MAX]) {
            while node != NONE {
                let (bvh_node, [its_low, its_high]) = (collision.bvh_nodes[node as usize], self.bounds[node as usize]);
                // Each two edges are listed by the earlier.
                let hit = (low.cmple(its_high) & its_low.cmple(high)).all() && bvh_node.last as usize > primitive;
                if hit && bvh_node.count == 0 {
                    found.extend(self.pair(
                        job,
                        if kind == 2 { [node, primitive as u32] } else { [primitive as u32, node] },
                        kind == 1,
                    ));
                }
                node = if hit && bvh_node.count > 0 { bvh_node.first } else { bvh_node.after };
            }
            if found.len() - before > most {
                return Err(collision.primitives[primitive].particles[0] as usize);
            }
        }
        Ok(found)
    }

    #[inline(always)]
    fn pair(&self, job: Job, primitives: [u32; 2], edges: bool) -> Option<Pair> {
        let collision = &job.model.collision;
        let [first, second] = primitives.map(|primitive| collision.primitives[primitive as usize]);
        let ([p, q, _], [a, b, c]) = (first.particles, second.particles);
        let particles = if edges { [p, q, a, b] } else { [p, a, b, c] };
        let shared = p == a || p == b || if edges { q == a || q == b } else { p == c };
        if shared || particles.iter().all(|&particle| job.inverse_mass(particle) == 0.0) {
            return None;
        }
        let [first, second] = [first, second].map(|primitive| collision.surfaces[primitive.surface as usize]);
        if edges && first.wraps != 0 && second.component == NONE {
            return None;
        }
        let start = Corners::of(particles, edges, |particle| self.swept_paths[particle as usize][0]);
        let later = start
            .plus(Corners::of(particles, edges, |particle| HORIZON as f32 * self.swept_paths[particle as usize][1]));
        let axis = unit(start.gap());
        let least = start.clearance(axis).min(later.clearance(axis)) - 3.0 * collision.slack;
        let mut thickness = first.radius + second.radius;
        if least >= thickness {
            return None;
        }
        let at_first = Corners::of(particles, edges, |particle| Vec3A::from_vec4(collision.starts[particle as usize]))
            .gap()
            .length();
        let mut recovery = thickness;
        if first.component == second.component {
            thickness = thickness.min(REST_SHARE as f32 * at_first);
        } else if at_first < thickness {
            recovery = job.params.h * (thickness / EASING as f32).min(EASING_SPEED as f32);
        }
        let friction = match (first.component, second.component) {
            (NONE, _) => first.friction,
            (_, NONE) => second.friction,
            _ => 0.5 * (first.friction + second.friction),
        };
        let one_place = first.component == second.component && at_first <= TOUCHING as f32 * collision.slack;
        (least < thickness && !one_place).then_some(Pair {
            particles,
            axis: axis.into(),
            thickness,
            primitives,
            recovery,
            friction,
        })
    }
}
