//! Pushes the contacts apart, with friction. The twin of `shaders/xpbd/contact_solve.wgsl`; the reference's says why each
//! step is taken.

use fearless_simd::prelude::*;
use fearless_simd::{i32x4, i32x8};
use fearless_simd_macros::simd;
use glam::Vec4;

use super::{Pairs, Share};
use crate::physics::cpu::friction::{coulomb, tangential};
use crate::simd::gather::{EIGHT, Eight, Eights, Indices, Points, gather, lanes, picked_by, rows, scatter};
use crate::simd::width::{Triple, Wide};
use crate::solver::xpbd::cpu::Job;
use crate::solver::xpbd::cpu::particles::{Particles, Starts};
use crate::solver::xpbd::stage::Round;
use crate::solver::xpbd::tuning::{FINE, LEVER, QUANTUM, WEIGHT_QUANTUM};

/// One contact adds at most half of what a sum can hold.
const MOST_QUANTA: f32 = (1 << 30) as f32;

/// Eight pairs that are near. Nearly all are contacts, so they keep their lanes; the numbers of the others are zero.
#[derive(Clone, Copy, Default)]
pub struct Packet {
    pub slots: [Indices; 4],
    /// Twice each one's index among the pairs, and one more for edges.
    pub pairs: Indices,
    /// A bit for each that is a contact.
    pub contacts: u64,
    pub weights: [Eights; 4],
    /// The weights times the inverse masses. Once masses are split, these are over the inverse effective mass.
    pub yields: [Eights; 4],
    pub normal: [Eights; 3],
    /// The weighted sum of the steps, and the depth, if nothing moves.
    pub still: [Eights; 3],
    pub depth: Eights,
    /// Its claim; once masses are split, its share of the correction that it would make alone.
    pub share: Eights,
    pub slip: [Eights; 3],
    pub friction: Eights,
    /// What it has done so far in this substep.
    pub push: Eights,
    pub held: [Eights; 3],
}

impl Packet {
    /// How its two sides move against each other.
    #[inline(always)]
    fn motion<S: Simd>(&self, simd: S, steps: &[Vec4]) -> Points<S> {
        let (first, mut sum) = (gather(simd, steps, &self.slots[0]).0, Triple::all(Eight::splat(simd, 0.0)));
        for at in 1..4 {
            sum = sum.plus(gather(simd, steps, &self.slots[at]).0 - first, self.weights[at].load(simd));
        }
        sum - Eights::load_three(simd, &self.still)
    }
}

pub struct Solve {
    packets: Vec<Packet>,
    /// For each slot, as the bits of integers: the sum of its pushes, and that of the claims on it.
    sums: Vec<Vec4>,
    /// Empty, or the sum of what rounding has left of those pushes; see `tuning::FINE`.
    leftovers: Vec<Vec4>,
    /// The first `count` are the slots that move and have any.
    touched: Vec<u32>,
    count: usize,
}

impl Solve {
    pub fn new(particles: &Particles, has_balls: bool) -> Self {
        Self {
            packets: Vec::new(),
            sums: vec![Vec4::ZERO; particles.starts.len()],
            leftovers: vec![Vec4::ZERO; if has_balls { particles.starts.len() } else { 0 }],
            touched: vec![0; particles.starts.len() + 1],
            count: 0,
        }
    }

    pub fn clear(&mut self) {
        for sums in [&mut self.sums, &mut self.leftovers].into_iter().filter(|sums| !sums.is_empty()) {
            self.touched[..self.count].iter().for_each(|&slot| sums[slot as usize] = Vec4::ZERO);
        }
        self.count = 0;
        self.packets.clear();
    }

    pub fn touched(&self) -> impl Iterator<Item = u32> {
        self.touched[..self.count].iter().copied()
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, packet: Packet) {
        let (sums, touched, mut count) = (&mut self.sums[..], &mut self.touched[..], self.count);
        for at in 0..4 {
            let claim = packet.weights[at].load(simd).abs() * packet.share.load(simd) / WEIGHT_QUANTUM as f32;
            let moves = packet.yields[at].load(simd).abs().is_positive();
            let quanta = (claim.floor() + 1.0).only(moves).to_int::<i32x8<S>>().to_array();
            for (&slot, quanta) in packet.slots[at].iter().zip(quanta) {
                let claims: &mut i32 = bytemuck::cast_mut(&mut sums[slot as usize].w);
                touched[count] = slot;
                count += usize::from((*claims == 0) & (quanta != 0));
                *claims = claims.saturating_add(quanta);
            }
        }
        self.count = count;
        self.packets.push(packet);
    }

    /// Takes on the slots that another share touches, and its claims on them.
    pub fn add_claims(&mut self, other: &Self) {
        for slot in other.touched() {
            let claims: &mut i32 = bytemuck::cast_mut(&mut self.sums[slot as usize].w);
            self.touched[self.count] = slot;
            self.count += usize::from(*claims == 0);
            *claims = claims.saturating_add(bytemuck::cast(other.sums[slot as usize].w));
        }
    }

    /// So that all shares can read the claims while they change their own contacts.
    pub fn lend_sums(&mut self) -> Vec<Vec4> {
        std::mem::take(&mut self.sums)
    }

    pub fn return_sums(&mut self, sums: Vec<Vec4>) {
        self.sums = sums;
    }

    #[inline(always)]
    pub fn split_masses<S: Simd>(&mut self, simd: S, claims: &[Vec4]) {
        for Packet { slots, weights, yields, share, .. } in &mut self.packets {
            let [mut inverse_effective_mass, mut split, mut moving] = [Eight::splat(simd, 0.0); 3];
            for at in 0..4 {
                let (weight, yields) = (weights[at].load(simd), yields[at].load(simd));
                let claims = gather(simd, claims, &slots[at]).1.bitcast::<i32x8<S>>();
                inverse_effective_mass += yields * weight;
                moving += (weight * weight).only(yields.abs().is_positive());
                split += yields.abs() * claims.to_float::<Eight<S>>() * WEIGHT_QUANTUM as f32;
            }
            let moves = inverse_effective_mass.is_positive();
            let faded = share.load(simd) * (moving * LEVER.recip() as f32).at_most(moving.like(1.0));
            *share = Eights::of((faded * inverse_effective_mass / split).only(moves));
            for yields in yields {
                *yields = Eights::of((yields.load(simd) / inverse_effective_mass).only(moves));
            }
        }
    }

    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, job: &Job, particles: &Particles, round: Round) {
        let quantum = QUANTUM as f32 * job.model.collision.slack;
        push(
            simd,
            &mut self.packets,
            &particles.steps,
            [&mut self.sums, &mut self.leftovers],
            [round.overshoot() as f32, quantum],
        );
    }

    /// Gives them to their pairs, as of the end of a substep.
    #[inline(always)]
    pub fn note_slips<S: Simd>(&self, simd: S, particles: &Particles, kinds: &mut [Pairs; 2]) {
        kinds.iter_mut().for_each(|kind| kind.slips.clear());
        for packet in &self.packets {
            let (normal, limit) =
                (Eights::load_three(simd, &packet.normal), packet.friction.load(simd) * packet.push.load(simd));
            let slipped =
                tangential(Eights::load_three(simd, &packet.slip) + packet.motion(simd, &particles.steps), normal);
            let wanted = Eights::load_three(simd, &packet.held)
                .plus(slipped, -packet.share.load(simd).at_most(limit.like(1.0)))
                .length();
            let kept = rows((slipped * (limit / wanted).at_most(limit.like(1.0))).only(limit.is_positive()), limit);
            for lane in lanes(packet.contacts) {
                let (pair, way) = (packet.pairs[lane], Vec4::from_array(kept[lane].to_array()).truncate());
                kinds[pair as usize % 2].slips.push((pair / 2, way));
            }
        }
    }

    pub fn memory(&self) -> usize {
        let sums = size_of_val(&self.sums[..]) + size_of_val(&self.leftovers[..]);
        size_of_val(&self.packets[..]) + sums + size_of_val(&self.touched[..])
    }
}

/// Adds the nearest whole numbers to the sums of some slots, and returns those.
#[inline(always)]
fn add_rounded<S: Simd>(simd: S, sums: &mut [Vec4], slots: &Indices, values: Points<S>) -> Points<S> {
    let most = Triple::all(Eight::splat(simd, MOST_QUANTA));
    let Triple { x, y, z } = values.at_least(most * most.x.like(-1.0)).at_most(most);
    let rounded = Triple { x: x.round_ties_even(), y: y.round_ties_even(), z: z.round_ties_even() };
    let (x, y, z): (i32x8<S>, i32x8<S>, i32x8<S>) = (rounded.x.to_int(), rounded.y.to_int(), rounded.z.to_int());
    let bits: Points<S> = Triple { x: x.bitcast(), y: y.bitcast(), z: z.bitcast() };
    let Some(last) = sums.len().checked_sub(1) else { return rounded };
    for (row, &slot) in rows(bits, most.x.like(0.0)).iter().zip(slots) {
        let sum: &mut [i32; 4] = bytemuck::cast_mut(&mut sums[(slot as usize).min(last)]);
        (i32x4::load_array_ref(simd, sum) + row.bitcast::<i32x4<S>>()).store_array(sum);
    }
    rounded
}

/// Over all shares.
#[inline(always)]
fn summed<'a, S: Simd>(simd: S, sums: impl Iterator<Item = &'a Vec<Vec4>>, slots: &Indices) -> Points<S> {
    let [mut x, mut y, mut z] = [i32x8::splat(simd, 0); 3];
    for sums in sums {
        let own = gather(simd, sums, slots).0;
        (x, y, z) = (x + own.x.bitcast::<i32x8<S>>(), y + own.y.bitcast::<i32x8<S>>(), z + own.z.bitcast::<i32x8<S>>());
    }
    Triple { x: x.to_float(), y: y.to_float(), z: z.to_float() }
}

#[simd]
fn push<S: Simd>(
    simd: S,
    packets: &mut [Packet],
    steps: &[Vec4],
    [sums, leftovers]: [&mut [Vec4]; 2],
    [overshoot, quantum]: [f32; 2],
) {
    for packet in packets {
        let motion = packet.motion(simd, steps);
        let Packet { slots, yields, normal, depth, share, slip, friction, push, held, .. } = packet;
        let (normal, before) = (Eights::load_three(simd, normal), Eights::load_three(simd, held));
        let (share, zero) = ((share.load(simd) * overshoot).at_most(motion.x.like(1.0)), motion.x.like(0.0));
        let depth = share * (depth.load(simd) - motion.fused_dot(normal)).at_least(zero);
        let pushed = push.load(simd) + depth;
        if !pushed.is_positive().any_true() {
            continue;
        }
        let holds = coulomb(
            before.plus(tangential(Eights::load_three(simd, slip) + motion, normal), -share),
            friction.load(simd) * pushed,
        );
        (*push, *held) = (Eights::of(pushed), Eights::of_three(holds));
        let change = (holds - before).plus(normal, depth) * quantum.recip();
        for (slots, yields) in slots.iter().zip(yields) {
            let own = change * yields.load(simd);
            let leftover = own - add_rounded(simd, sums, slots, own);
            if !leftovers.is_empty() {
                add_rounded(simd, leftovers, slots, leftover * FINE.recip() as f32);
            }
        }
    }
}

/// Adds the pushes so far to the free steps, and gives solids their turn again.
#[simd]
pub fn apply<S: Simd>(simd: S, job: &Job, shares: &[Share], particles: &mut Particles) {
    let (solve, quantum) = (&shares[0].solve, QUANTUM as f32 * job.model.collision.slack);
    let has_solids = !job.model.table.surroundings.solids.is_empty();
    for own in solve.touched[..solve.count].chunks(EIGHT) {
        let slots = picked_by(own, |lane| lane).map(|slot| *slot);
        let ((free, inverse_mass), mut quanta) =
            (gather(simd, &particles.free, &slots), summed(simd, shares.iter().map(|it| &it.solve.sums), &slots));
        if !solve.leftovers.is_empty() {
            quanta = quanta.plus(
                summed(simd, shares.iter().map(|it| &it.solve.leftovers), &slots),
                inverse_mass.like(FINE as f32),
            );
        }
        let mut step = free.plus(quanta, inverse_mass.like(quantum));
        if has_solids {
            step = Starts::gather(simd, &particles.starts, &slots).collided(job, step);
        }
        scatter(&mut particles.steps, &slots, step, inverse_mass);
    }
}
