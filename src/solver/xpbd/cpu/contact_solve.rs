//! Pushes the contacts between primitives apart, with friction. The twin of `shaders/xpbd/contact_solve.wgsl`; the
//! reference's says why each step is taken.

use glam::{Vec3A, Vec4};

use super::Job;
use super::impulse::tangential;
use crate::collision::cpu::closest_points::Corners;
use crate::solver::xpbd::packed::layout::{CachedImpulse, Contact, Impulse};
use crate::solver::xpbd::stage::Round;

#[derive(Default)]
pub struct Contacts {
    list: Vec<(Contact, CachedImpulse)>,
    /// The cached impulses that pushed in the last substep, in the order of `key`.
    earlier: Vec<CachedImpulse>,
    splitting: Vec<f32>,
    /// The contacts that want a correction in a round, with its size and their relative motion.
    pressed: Vec<(usize, f32, Vec3A)>,
}

/// Pairs are listed by their lower primitive, so cached impulses come nearly sorted by this.
fn key([a, b]: [u32; 2]) -> u64 {
    u64::from(a.min(b)) << 32 | u64::from(a.max(b))
}

#[inline(always)]
fn yields(job: Job, contact: &Contact) -> Vec4 {
    contact.weights * Vec4::from_array(contact.particles.map(|particle| job.inverse_mass(particle)))
}

/// Makes a share of the correction that a contact would make alone, and returns the change in relative motion.
#[inline(always)]
fn correct(contact: &Contact, impulse: &mut Impulse, motion: Vec3A, share: f32, round: Round) -> Vec3A {
    let normal = Vec3A::from(contact.normal);
    let depth = share * (contact.depth - motion.dot(normal)).max(0.0);
    let inherited = if round == Round::Last { 0.0 } else { contact.inherited };
    impulse.accumulate(normal, depth, share * motion, impulse.limit(contact.friction, depth).max(inherited))
}

#[inline(always)]
fn apply(job: Job, (contact, cached): &(Contact, CachedImpulse), change: Vec3A, steps: &mut [Vec3A]) {
    let shares = yields(job, contact) / cached.inverse_effective_mass;
    (0..4).for_each(|at| steps[contact.particles[at] as usize] += change * shares[at]);
}

impl Contacts {
    pub fn memory(&self) -> usize {
        size_of_val(&self.list[..]) + size_of_val(&self.earlier[..]) + size_of_val(&self.splitting[..])
    }

    pub fn cached_impulses(&self) -> impl Iterator<Item = CachedImpulse> {
        self.list.iter().map(|&(_, cached)| cached)
    }

    pub fn forget(&mut self) {
        self.list.clear();
    }

    /// Ends a substep's contacts, and keeps their cached impulses for `cached`.
    pub fn retire(&mut self) {
        self.earlier.clear();
        self.earlier.extend(self.list.drain(..).map(|(_, cached)| cached).filter(|cached| cached.impulse.push > 0.0));
        self.earlier.sort_unstable_by_key(|cached| key(cached.primitives));
    }

    /// Starts a contact with the friction that it had in the last substep.
    #[inline(always)]
    pub fn cached(&self, job: Job, mut contact: Contact, primitives: [u32; 2]) -> (Contact, CachedImpulse) {
        let mut cached = CachedImpulse {
            primitives,
            inverse_effective_mass: yields(job, &contact).dot(contact.weights),
            ..Default::default()
        };
        if let Ok(found) = self.earlier.binary_search_by_key(&key(primitives), |old| key(old.primitives)) {
            let old = self.earlier[found];
            let kept = (cached.inverse_effective_mass / old.inverse_effective_mass).min(1.0);
            cached.impulse.friction = (kept * tangential(old.impulse.friction.into(), contact.normal.into())).into();
            contact.inherited = kept * old.impulse.limit(contact.friction, 0.0);
        }
        (contact, cached)
    }

    pub fn add(&mut self, job: Job, contact: (Contact, CachedImpulse), steps: &mut [Vec3A]) {
        let friction = Vec3A::from(contact.1.impulse.friction);
        if friction != Vec3A::ZERO {
            apply(job, &contact, friction, steps);
        }
        self.list.push(contact);
    }

    pub fn contact_solve(&mut self, job: Job, steps: &mut [Vec3A], round: Round) {
        self.splitting.clear();
        self.splitting.resize(steps.len(), 0.0);
        self.pressed.clear();
        for (index, &(ref contact, CachedImpulse { mut impulse, .. })) in self.list.iter().enumerate() {
            let moved = Corners::of(contact.particles, false, |particle| steps[particle as usize]).sum(contact.weights);
            let motion = moved - Vec3A::from(contact.still);
            if contact.depth > motion.dot(contact.normal.into()) || impulse.push > 0.0 || contact.inherited > 0.0 {
                let need = correct(contact, &mut impulse, motion, 1.0, round).length();
                let shares = contact.weights.abs() * need;
                (0..4).for_each(|at| self.splitting[contact.particles[at] as usize] += shares[at]);
                self.pressed.push((index, need, motion));
            }
        }
        for &(index, need, motion) in &self.pressed {
            let (contact, cached) = &mut self.list[index];
            let splitting = Vec4::from_array(contact.particles.map(|particle| self.splitting[particle as usize]));
            let split_mass = yields(job, contact).abs().dot(splitting);
            if need > 0.0 && cached.inverse_effective_mass > 0.0 {
                let share = (round.overshoot() as f32 * need * cached.inverse_effective_mass / split_mass).min(1.0);
                let change = correct(contact, &mut cached.impulse, motion, share, round);
                apply(job, &self.list[index], change, steps);
            }
        }
    }
}
