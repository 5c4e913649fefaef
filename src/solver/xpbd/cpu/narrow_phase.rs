//! Primitives against primitives. The twin of `shaders/xpbd/narrow_phase.wgsl`; the reference's says why each step is
//! taken.

use std::cmp::Ordering;

use glam::{BVec4A, DVec3, Vec3A, Vec4};

use super::Job;
use super::broad_phase::BroadPhase;
use super::contact_solve::Contacts;
use crate::collision::cpu::closest_points::{Corners, unit};
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::{Contact, Pair};
use crate::solver::xpbd::tuning::{BAND, BLUR, FLOOR, FROZEN, LEAN, TILT, TOUCHING};

pub struct Pairs {
    pub broad_phase: BroadPhase,
    pairs: Vec<Pair>,
    pub contacts: Contacts,
    /// The share of its step that each particle does not take; empty unless the CCD clamp has acted.
    pub held: Vec<f32>,
}

/// A pair in one substep.
struct SweptPair {
    start: Corners,
    end: Corners,
    remainders: Corners,
}

/// What the start of a substep asks of a pair.
struct Terms {
    normal: Vec3A,
    gap: f32,
    touching: bool,
    target: f32,
    floor: f32,
}

impl SweptPair {
    #[inline(always)]
    fn of(job: Job, steps: &[Vec3A], pair: &Pair) -> Self {
        let edges = job.model.collision.sections[1].contains(&(pair.primitives[0] as usize));
        let positions = Corners::of(pair.particles, edges, |particle| job.position(particle));
        let remainders = Corners::of(pair.particles, edges, |particle| job.remainder(particle));
        let end = positions.plus(Corners::of(pair.particles, edges, |particle| steps[particle as usize]));
        Self { start: positions.plus(remainders), end, remainders }
    }

    fn terms(&self, job: Job, pair: &Pair) -> Terms {
        let weights = self.start.nearest();
        let (between, collision, Corners { a, b, c, .. }) =
            (self.start.between(weights), &job.model.collision, self.start);
        let size = a.length_squared().max(b.length_squared()).max(c.length_squared()).sqrt();
        let (gap, blur) = (between.length(), TOUCHING as f32 * collision.slack + BLUR as f32 * size);
        let normal = if gap > blur {
            between / gap
        } else {
            // A collider has no component, and comes before all.
            let [first, second] = pair.primitives.map(|it| {
                collision.surfaces[collision.primitives[it as usize].surface as usize].component.wrapping_add(1)
            });
            let up = DVec3::from(LEAN).as_vec3a() - unit(job.params.gravity.into());
            self.start.square(match first.cmp(&second) {
                Ordering::Equal => between - self.end.sum(weights),
                Ordering::Greater => up,
                Ordering::Less => -up,
            })
        };
        let target = pair.thickness.min((gap + pair.recovery).max(4.0 * blur));
        Terms { normal, gap, touching: gap <= blur, target, floor: gap.min(FLOOR as f32 * target) }
    }

    fn separation(&self, terms: &Terms, between: Vec3A) -> f32 {
        let axis = self.end.square(between);
        between.dot(terms.normal).max(self.start.clearance(axis).min(self.end.clearance(axis)))
    }

    #[inline(always)]
    fn fails(&self, job: Job, pair: &Pair) -> bool {
        let clear = |corners: &Corners| corners.clearance(pair.axis.into()) >= FLOOR as f32 * pair.thickness;
        if clear(&self.start) && clear(&self.end) || !is_whole(job, pair) {
            return false;
        }
        let terms = self.terms(job, pair);
        !terms.touching && self.separation(&terms, self.end.gap()) < terms.floor
    }
}

#[inline(always)]
fn is_whole(job: Job, pair: &Pair) -> bool {
    pair.primitives.iter().all(|&primitive| job.is_whole(&job.model.collision.supports, primitive as usize))
}

#[inline(always)]
fn narrow_phase(job: Job, steps: &[Vec3A], pair: &mut Pair) -> Option<Contact> {
    let (swept_pair, slack, axis) = (SweptPair::of(job, steps, pair), job.model.collision.slack, pair.axis.into());
    let (SweptPair { start, end, remainders }, band) = (&swept_pair, BAND as f32 * slack);
    if end.clearance(axis) >= pair.thickness + band && start.clearance(axis) > 0.0 || !is_whole(job, pair) {
        return None;
    }
    let (terms, weights) = (swept_pair.terms(job, pair), end.nearest());
    pair.axis = terms.normal.into();
    let between = end.between(weights);
    let own_side = !terms.touching && (between.dot(terms.normal) > 0.0 || swept_pair.separation(&terms, between) > 0.0);
    let normal =
        if own_side && between.length() > TOUCHING as f32 * slack { between / between.length() } else { terms.normal };
    (between.dot(normal) < terms.target + band).then(|| Contact {
        particles: pair.particles,
        weights,
        normal: normal.into(),
        depth: terms.target - start.sum(weights).dot(normal),
        still: remainders.sum(weights).into(),
        friction: pair.friction,
        ..Default::default()
    })
}

impl Pairs {
    pub fn new(model: &Model) -> Self {
        Self { broad_phase: BroadPhase::new(model), pairs: Vec::new(), contacts: Contacts::default(), held: Vec::new() }
    }

    pub fn memory(&self) -> usize {
        self.broad_phase.memory() + size_of_val(&self.pairs[..]) + self.contacts.memory()
    }

    /// Fails with a particle that has too many pairs.
    pub fn narrow_phase(&mut self, job: Job, steps: &mut [Vec3A]) -> Result<(), usize> {
        self.broad_phase.refresh(job, steps, &mut self.pairs)?;
        self.contacts.retire();
        let warm_started =
            |pair: &mut Pair| narrow_phase(job, steps, pair).map(|it| self.contacts.cached(job, it, pair.primitives));
        let found_by_each = job
            .threads
            .parts(&mut self.pairs, |_, pairs| pairs.iter_mut().filter_map(warm_started).collect::<Vec<_>>());
        found_by_each.into_iter().flatten().for_each(|contact| self.contacts.add(job, contact, steps));
        Ok(())
    }

    pub fn ccd_clamp(&mut self, job: Job, steps: &[Vec3A]) {
        let fails = |pair: &Pair| SweptPair::of(job, steps, pair).fails(job, pair);
        if job.threads.parts(&mut self.pairs, |_, pairs| pairs.iter().any(fails)).contains(&true) {
            let beyond_slack = |particle: u32| {
                let way = (steps[particle as usize] - job.remainder(particle)).length();
                if job.inverse_mass(particle) > 0.0 { (1.0 - job.model.collision.slack / way).max(0.0) } else { 0.0 }
            };
            (self.held, self.broad_phase.is_stale) = ((0..steps.len() as u32).map(beyond_slack).collect(), true);
            for pair in self.pairs.iter().filter(|pair| is_whole(job, pair)) {
                for (particle, share) in pair.particles.into_iter().zip(clamp_steps(job, steps, pair).to_array()) {
                    self.held[particle as usize] = self.held[particle as usize].max(share);
                }
            }
        }
    }
}

/// The share of its step that each of a pair's particles may not take.
fn clamp_steps(job: Job, steps: &[Vec3A], pair: &Pair) -> Vec4 {
    let swept_pair = SweptPair::of(job, steps, pair);
    let (start, terms) = (swept_pair.start, swept_pair.terms(job, pair));
    if terms.touching || terms.gap >= terms.target + 2.0 * job.model.collision.slack {
        return Vec4::ZERO;
    }
    let square = start.square(terms.normal);
    let normal = if start.clearance(square) > start.clearance(terms.normal) { square } else { terms.normal };
    let fixed = Vec4::from_array(pair.particles.map(|particle| job.inverse_mass(particle))).cmpeq(Vec4::ZERO);
    let (first, [lowest, highest]) = (BVec4A::new(true, start.edges, false, false), start.extents(normal));
    if lowest - highest < FROZEN as f32 * terms.target && !fixed.any() {
        return Vec4::ONE;
    }
    let of_sides = |a: f32, b: f32| Vec4::select(first, Vec4::splat(a), Vec4::splat(b));
    let behind = (start.heights(normal) - of_sides(lowest, highest)).abs();
    let motions = pair.particles.map(|particle| steps[particle as usize] - job.remainder(particle));
    let advances = Vec4::from_array(motions.map(|motion| motion.dot(normal))) * of_sides(-1.0, 1.0)
        + TILT as f32 * Vec4::from_array(motions.map(Vec3A::length));
    let wanted = |among| Vec4::select(among, advances - behind, Vec4::ZERO).max_element().max(0.0);
    let (clear_way, both) = ((lowest - highest - terms.floor).max(0.0), wanted(first) + wanted(!first));
    if both <= clear_way {
        return Vec4::ZERO;
    }
    let share = (clear_way * wanted(first) / both).max(wanted(first & fixed)).min(clear_way - wanted(!first & fixed));
    let ways = (behind + of_sides(share, clear_way - share)).max(Vec4::ZERO);
    Vec4::select(!fixed & advances.cmpgt(ways), 1.0 - ways / advances, Vec4::ZERO)
}
