//! Facets against facets. The twin of `shaders/xpbd/pairs.wgsl`; the reference's says why each step is taken.

use std::cmp::Ordering;

use glam::{BVec4A, DVec3, Vec3A, Vec4};

use super::Job;
use super::nearest::{Corners, unit};
use super::press::Contacts;
use super::search::Search;
use crate::model::xpbd::Model;
use crate::model::xpbd::layout::{Contact, Pair};
use crate::weave::tuning::{BAND, BLUR, FLOOR, FROZEN, LEAN, TILT, TOUCHING};

pub struct Pairs {
    pub search: Search,
    pairs: Vec<Pair>,
    pub contacts: Contacts,
    /// The share of its step that each bead does not take; empty unless the guard has acted.
    pub held: Vec<f32>,
}

/// A pair in one substep.
struct Passage {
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

impl Passage {
    #[inline(always)]
    fn of(job: Job, steps: &[Vec3A], pair: &Pair) -> Self {
        let edges = job.model.crowd.sections[1].contains(&(pair.facets[0] as usize));
        let positions = Corners::of(pair.beads, edges, |bead| job.position(bead));
        let remainders = Corners::of(pair.beads, edges, |bead| job.remainder(bead));
        let end = positions.plus(Corners::of(pair.beads, edges, |bead| steps[bead as usize]));
        Self { start: positions.plus(remainders), end, remainders }
    }

    fn terms(&self, job: Job, pair: &Pair) -> Terms {
        let weights = self.start.nearest();
        let (between, crowd, Corners { a, b, c, .. }) = (self.start.between(weights), &job.model.crowd, self.start);
        let size = a.length_squared().max(b.length_squared()).max(c.length_squared()).sqrt();
        let (gap, blur) = (between.length(), TOUCHING as f32 * crowd.slack + BLUR as f32 * size);
        let normal = if gap > blur {
            between / gap
        } else {
            // A collider has no body, and comes before all.
            let [first, second] =
                pair.facets.map(|it| crowd.skins[crowd.facets[it as usize].skin as usize].body.wrapping_add(1));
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
    pair.facets.iter().all(|&facet| job.is_whole(&job.model.crowd.needs, facet as usize))
}

#[inline(always)]
fn meet(job: Job, steps: &[Vec3A], pair: &mut Pair) -> Option<Contact> {
    let (passage, slack, axis) = (Passage::of(job, steps, pair), job.model.crowd.slack, pair.axis.into());
    let (Passage { start, end, remainders }, band) = (&passage, BAND as f32 * slack);
    if end.clearance(axis) >= pair.thickness + band && start.clearance(axis) > 0.0 || !is_whole(job, pair) {
        return None;
    }
    let (terms, weights) = (passage.terms(job, pair), end.nearest());
    pair.axis = terms.normal.into();
    let between = end.between(weights);
    let own_side = !terms.touching && (between.dot(terms.normal) > 0.0 || passage.separation(&terms, between) > 0.0);
    let normal =
        if own_side && between.length() > TOUCHING as f32 * slack { between / between.length() } else { terms.normal };
    (between.dot(normal) < terms.target + band).then(|| Contact {
        beads: pair.beads,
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
        Self { search: Search::new(model), pairs: Vec::new(), contacts: Contacts::default(), held: Vec::new() }
    }

    pub fn memory(&self) -> usize {
        self.search.memory() + size_of_val(&self.pairs[..]) + self.contacts.memory()
    }

    /// Fails with a particle that has too many pairs.
    pub fn meet(&mut self, job: Job, steps: &mut [Vec3A]) -> Result<(), usize> {
        self.search.refresh(job, steps, &mut self.pairs)?;
        self.contacts.retire();
        let bonded = |pair: &mut Pair| meet(job, steps, pair).map(|it| self.contacts.bond(job, it, pair.facets));
        let lists =
            job.threads.parts(&mut self.pairs, |_, pairs| pairs.iter_mut().filter_map(bonded).collect::<Vec<_>>());
        lists.into_iter().flatten().for_each(|contact| self.contacts.add(job, contact, steps));
        Ok(())
    }

    pub fn guard(&mut self, job: Job, steps: &[Vec3A]) {
        let fails = |pair: &Pair| Passage::of(job, steps, pair).fails(job, pair);
        if job.threads.parts(&mut self.pairs, |_, pairs| pairs.iter().any(fails)).contains(&true) {
            let beyond_slack = |bead: u32| {
                let way = (steps[bead as usize] - job.remainder(bead)).length();
                if job.inverse_mass(bead) > 0.0 { (1.0 - job.model.crowd.slack / way).max(0.0) } else { 0.0 }
            };
            (self.held, self.search.is_stale) = ((0..steps.len() as u32).map(beyond_slack).collect(), true);
            for pair in self.pairs.iter().filter(|pair| is_whole(job, pair)) {
                for (bead, share) in pair.beads.into_iter().zip(hold(job, steps, pair).to_array()) {
                    self.held[bead as usize] = self.held[bead as usize].max(share);
                }
            }
        }
    }
}

/// The share of its step that each of a pair's beads may not take.
fn hold(job: Job, steps: &[Vec3A], pair: &Pair) -> Vec4 {
    let passage = Passage::of(job, steps, pair);
    let (start, terms) = (passage.start, passage.terms(job, pair));
    if terms.touching || terms.gap >= terms.target + 2.0 * job.model.crowd.slack {
        return Vec4::ZERO;
    }
    let square = start.square(terms.normal);
    let normal = if start.clearance(square) > start.clearance(terms.normal) { square } else { terms.normal };
    let fixed = Vec4::from_array(pair.beads.map(|bead| job.inverse_mass(bead))).cmpeq(Vec4::ZERO);
    let (first, [lowest, highest]) = (BVec4A::new(true, start.edges, false, false), start.extents(normal));
    if lowest - highest < FROZEN as f32 * terms.target && !fixed.any() {
        return Vec4::ONE;
    }
    let of_sides = |a: f32, b: f32| Vec4::select(first, Vec4::splat(a), Vec4::splat(b));
    let behind = (start.heights(normal) - of_sides(lowest, highest)).abs();
    let motions = pair.beads.map(|bead| steps[bead as usize] - job.remainder(bead));
    let advances = Vec4::from_array(motions.map(|motion| motion.dot(normal))) * of_sides(-1.0, 1.0)
        + TILT as f32 * Vec4::from_array(motions.map(Vec3A::length));
    let wanted = |among| Vec4::select(among, advances - behind, Vec4::ZERO).max_element().max(0.0);
    let (room, both) = ((lowest - highest - terms.floor).max(0.0), wanted(first) + wanted(!first));
    if both <= room {
        return Vec4::ZERO;
    }
    let share = (room * wanted(first) / both).max(wanted(first & fixed)).min(room - wanted(!first & fixed));
    let ways = (behind + of_sides(share, room - share)).max(Vec4::ZERO);
    Vec4::select(!fixed & advances.cmpgt(ways), 1.0 - ways / advances, Vec4::ZERO)
}
