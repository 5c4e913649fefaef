//! Fused grids beside ropes, contacts and other cloth. Their kernel then stops at the motions. The particles that others
//! need are copied into slots, a packet at a time, and the steps that those others change are taken back.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use fearless_simd_macros::simd;
use glam::Vec4;

use super::band::{Band, advance};
use super::{Grids, limits};
use crate::model::precision::NONE;
use crate::simd::gather::rows_of_packet;
use crate::simd::lanes::{LANES, Real};
use crate::solver::xpbd::cpu::Job;
use crate::solver::xpbd::cpu::particles::Particles;

impl Grids {
    /// Adds the particle of each of its copies to a list of slots.
    pub fn copy_into(&mut self, particles: &mut Vec<u32>) {
        for band in &mut self.bands {
            let top = band.span(band.own.start).start;
            band.first_slot = particles.len();
            particles.resize(band.first_slot + band.pending.len() * LANES, NONE);
            for (particle, packet, lane) in band.places(band.own.clone()) {
                particles[band.first_slot + (packet - top) * LANES + lane] = particle as u32;
            }
            self.fetched.extend(std::iter::repeat_n(0, band.pending.len()));
        }
    }

    /// A copy's band, its packet among that band's own, and its lane.
    #[inline(always)]
    fn locate(&self, particles: &Particles, slot: u32) -> Option<(usize, usize, usize)> {
        let band = particles
            .copies
            .contains(&(slot as usize))
            .then(|| self.bands.partition_point(|it| it.first_slot <= slot as usize) - 1)?;
        let within = slot as usize - self.bands[band].first_slot;
        Some((band, within / LANES, within % LANES))
    }

    /// Brings one slot up to date, if it is a copy.
    pub fn copy(&self, particles: &mut Particles, slot: u32) {
        if let Some((band, packet, lane)) = self.locate(particles, slot) {
            let (band, start) = (&self.bands[band], &mut particles.starts[slot as usize]);
            let own = &band.packets[band.span(band.own.start).start + packet];
            start.set([own.position.get(lane), own.remainder.get(lane), own.velocity.get(lane)]);
            particles.steps[slot as usize] =
                (own.remainder.get(lane) + band.pending[packet].get(lane)).extend(start.position.w);
        }
    }

    /// The same for many, with their free steps, unless that has been done in this substep.
    pub fn fetch(&mut self, job: &Job, particles: &mut Particles, slots: impl Iterator<Item = [u32; 4]>) {
        let first = particles.copies.start;
        self.wanted.clear();
        for group in slots {
            for slot in group {
                let last = self.fetched.get_mut((slot as usize).wrapping_sub(first) / LANES);
                if let Some(last) = last.filter(|last| **last != self.substep) {
                    *last = self.substep;
                    self.wanted.extend(self.locate(particles, slot));
                }
            }
        }
        let has_solids = !job.model.table.surroundings.solids.is_empty();
        dispatch!(job.instructions, simd => fetch(simd, &self.bands, &self.wanted, particles, has_solids));
    }

    pub fn fetch_all(&mut self, job: &Job, particles: &mut Particles) {
        self.fetch(job, particles, particles.copies.clone().step_by(LANES).map(|slot| [slot as u32; 4]));
    }

    /// Takes back the steps of those slots that are copies.
    pub fn take_steps(&mut self, particles: &Particles, slots: impl Iterator<Item = u32>) {
        for slot in slots {
            if let Some((band, packet, lane)) = self.locate(particles, slot) {
                let motion = particles.steps[slot as usize] - particles.starts[slot as usize].remainder;
                self.bands[band].pending[packet].set(lane, motion.truncate());
            }
        }
    }

    pub fn collide(&mut self, job: &Job) {
        if job.model.table.surroundings.solids.is_empty() {
            return;
        }
        self.in_bands(job, &|band, job| {
            for (row, first) in band.own.clone().zip((0..).step_by(band.grid.width())) {
                let (packets, own) = (&band.packets[band.span(row)], first..first + band.grid.width());
                let (coefficients, motions) = (band.coefficients(job, row), &mut band.pending[own.clone()]);
                band.free.get_mut(own).into_iter().for_each(|free| free.copy_from_slice(motions));
                dispatch!(job.all.instructions, simd => limits::collide(simd, job.all, &band.material, packets, coefficients, motions));
            }
            None
        });
    }

    /// Writes where each copy's step ends, and a bound on its length.
    pub fn write_ends(&self, level: Level, ends: &mut [Vec4]) {
        self.bands
            .iter()
            .for_each(|band| dispatch!(level, simd => write_ends(simd, band, &mut ends[band.first_slot..])));
    }

    /// Takes the motions, and returns the first particle that is too fast.
    pub fn finish(&mut self, job: &Job) -> Option<usize> {
        let fault = self.in_bands(job, &|band, job| {
            let top = band.span(band.own.start).start;
            let is_sound = dispatch!(job.all.instructions, simd => advance(simd, job.all, &mut band.packets[top..], &band.pending));
            if is_sound { None } else { band.too_fast(job) }
        });
        self.trade();
        fault
    }
}

#[simd]
fn fetch<S: Simd>(
    simd: S,
    bands: &[Band],
    wanted: &[(usize, usize, usize)],
    particles: &mut Particles,
    has_solids: bool,
) {
    for &(band, packet, _) in wanted {
        let (band, first) = (&bands[band], bands[band].first_slot + packet * LANES);
        let (own, starts) =
            (&band.packets[band.span(band.own.start).start + packet], &mut particles.starts[first..][..LANES]);
        let mut inverse_masses = [0.0; LANES];
        for (mass, start) in inverse_masses.iter_mut().zip(&*starts) {
            *mass = start.position.w;
        }
        let (inverse_mass, remainder) = (Real::load_array(simd, inverse_masses), own.remainder.load(simd));
        let (positions, remainders) = (
            rows_of_packet(own.position.load(simd), inverse_mass),
            rows_of_packet(remainder, Real::splat(simd, band.material.radius)),
        );
        for ((start, position), remainder) in starts.iter_mut().zip(positions).zip(remainders) {
            position.store_array(start.position.as_mut());
            remainder.store_array(start.remainder.as_mut());
        }
        let free = if has_solids { &band.free } else { &band.pending };
        for (all, motions) in [(&mut particles.steps, &band.pending), (&mut particles.free, free)] {
            for (own, row) in all[first..][..LANES]
                .iter_mut()
                .zip(rows_of_packet(remainder + motions[packet].load(simd), inverse_mass))
            {
                row.store_array(own.as_mut());
            }
        }
    }
}

#[simd]
fn write_ends<S: Simd>(simd: S, band: &Band, ends: &mut [Vec4]) {
    let packets = &band.packets[band.span(band.own.start).start..];
    for ((packet, motion), ends) in packets.iter().zip(&band.pending).zip(ends.as_chunks_mut::<LANES>().0) {
        let motion = motion.load(simd);
        let size = motion.x.abs() + motion.y.abs() + motion.z.abs();
        for (own, row) in ends.iter_mut().zip(rows_of_packet(packet.position.load(simd) + motion, size)) {
            row.store_array(own.as_mut());
        }
    }
}
