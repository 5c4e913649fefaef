//! Pushes the contacts between facets apart, with friction. The twin of `shaders/xpbd/press.wgsl`; the reference's
//! says why each step is taken.

use glam::{Vec3A, Vec4};

use super::Job;
use super::grip::tangential;
use super::nearest::Corners;
use crate::model::xpbd::layout::{Bond, Contact, Grip};
use crate::schedule::Round;

#[derive(Default)]
pub struct Contacts {
    list: Vec<(Contact, Bond)>,
    /// The bonds that pushed in the last substep, in the order of `key`.
    earlier: Vec<Bond>,
    crowding: Vec<f32>,
    /// The contacts that want a correction in a round, with its size and their relative motion.
    pressed: Vec<(usize, f32, Vec3A)>,
}

/// Pairs are listed by their lower facet, so bonds come nearly sorted by this.
fn key([a, b]: [u32; 2]) -> u64 {
    u64::from(a.min(b)) << 32 | u64::from(a.max(b))
}

#[inline(always)]
fn yields(job: Job, contact: &Contact) -> Vec4 {
    contact.weights * Vec4::from_array(contact.beads.map(|bead| job.inverse_mass(bead)))
}

/// Makes a share of the correction that a contact would make alone, and returns the change in relative motion.
#[inline(always)]
fn correct(contact: &Contact, grip: &mut Grip, motion: Vec3A, share: f32, round: Round) -> Vec3A {
    let normal = Vec3A::from(contact.normal);
    let depth = share * (contact.depth - motion.dot(normal)).max(0.0);
    let inherited = if round == Round::Last { 0.0 } else { contact.inherited };
    grip.tighten(normal, depth, share * motion, grip.limit(contact.friction, depth).max(inherited))
}

#[inline(always)]
fn apply(job: Job, (contact, bond): &(Contact, Bond), change: Vec3A, steps: &mut [Vec3A]) {
    let shares = yields(job, contact) / bond.mobility;
    (0..4).for_each(|at| steps[contact.beads[at] as usize] += change * shares[at]);
}

impl Contacts {
    pub fn memory(&self) -> usize {
        size_of_val(&self.list[..]) + size_of_val(&self.earlier[..]) + size_of_val(&self.crowding[..])
    }

    pub fn bonds(&self) -> impl Iterator<Item = Bond> {
        self.list.iter().map(|&(_, bond)| bond)
    }

    pub fn forget(&mut self) {
        self.list.clear();
    }

    /// Ends a substep's contacts, and keeps their bonds for `bond`.
    pub fn retire(&mut self) {
        self.earlier.clear();
        self.earlier.extend(self.list.drain(..).map(|(_, bond)| bond).filter(|bond| bond.grip.push > 0.0));
        self.earlier.sort_unstable_by_key(|bond| key(bond.facets));
    }

    /// Starts a contact with the friction that it had in the last substep.
    #[inline(always)]
    pub fn bond(&self, job: Job, mut contact: Contact, facets: [u32; 2]) -> (Contact, Bond) {
        let mut bond = Bond { facets, mobility: yields(job, &contact).dot(contact.weights), ..Default::default() };
        if let Ok(found) = self.earlier.binary_search_by_key(&key(facets), |old| key(old.facets)) {
            let old = self.earlier[found];
            let kept = (bond.mobility / old.mobility).min(1.0);
            bond.grip.friction = (kept * tangential(old.grip.friction.into(), contact.normal.into())).into();
            contact.inherited = kept * old.grip.limit(contact.friction, 0.0);
        }
        (contact, bond)
    }

    pub fn add(&mut self, job: Job, contact: (Contact, Bond), steps: &mut [Vec3A]) {
        let friction = Vec3A::from(contact.1.grip.friction);
        if friction != Vec3A::ZERO {
            apply(job, &contact, friction, steps);
        }
        self.list.push(contact);
    }

    pub fn press(&mut self, job: Job, steps: &mut [Vec3A], round: Round) {
        self.crowding.clear();
        self.crowding.resize(steps.len(), 0.0);
        self.pressed.clear();
        for (index, &(ref contact, Bond { mut grip, .. })) in self.list.iter().enumerate() {
            let moved = Corners::of(contact.beads, false, |bead| steps[bead as usize]).sum(contact.weights);
            let motion = moved - Vec3A::from(contact.still);
            if contact.depth > motion.dot(contact.normal.into()) || grip.push > 0.0 || contact.inherited > 0.0 {
                let need = correct(contact, &mut grip, motion, 1.0, round).length();
                let shares = contact.weights.abs() * need;
                (0..4).for_each(|at| self.crowding[contact.beads[at] as usize] += shares[at]);
                self.pressed.push((index, need, motion));
            }
        }
        for &(index, need, motion) in &self.pressed {
            let (contact, bond) = &mut self.list[index];
            let crowding = Vec4::from_array(contact.beads.map(|bead| self.crowding[bead as usize]));
            let crowded = yields(job, contact).abs().dot(crowding);
            if need > 0.0 && bond.mobility > 0.0 {
                let share = (round.overshoot() as f32 * need * bond.mobility / crowded).min(1.0);
                let change = correct(contact, &mut bond.grip, motion, share, round);
                apply(job, &self.list[index], change, steps);
            }
        }
    }
}
