//! One thread's rows of a grid. A substep goes down them once, with every stage a row or two behind the one before,
//! so that a row stays in the cache from its first stage to its last.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{Vec3, Vec4};

use super::bending::{Above, bend};
use super::forces::{Rows, Spans};
use super::{Job, Packet, WideCoefficients, air, forces, limits};
use crate::model::precision::NONE;
use crate::physics::cpu::controls::{of_rows, within};
use crate::physics::layout::Edit;
use crate::simd::lanes::{LANES, Mask, Real, Reals, Vector, Vectors};
use crate::simd::width::Wide;
use crate::solver::surroundings::Surroundings;
use crate::solver::xpbd::cpu::forces::applied;
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::{Grid, Particle};
use crate::solver::xpbd::stage::Stage;
use crate::solver::xpbd::tuning::OVERSTRETCHED;
use crate::state::Peaks;

/// A substep carries news this many rows past a band's border. The band keeps copies of those, and repeats their work.
pub const HALO: usize = 3;
/// The rows that are under way at once.
const RING: usize = 6;
/// About the most packets that stay in the caches from one substep to the next: 2 MB.
const CACHED: usize = 4000;
/// In m: the reach of a tether that is not there. Its square is still an f32.
const ENDLESS: f32 = 1e18;

pub struct Band {
    grid: Grid,
    radius: f32,
    own: Range<usize>,
    /// With the halo.
    rows: Range<usize>,
    packets: Vec<Packet>,
    /// For each row, its first coefficients.
    patterns: Vec<usize>,
    /// Empty; or for each packet, its two tethers' anchors and reaches.
    anchors: Vec<[u32; 2]>,
    reaches: Vec<[Reals; 2]>,
    /// The row, the column and the kinematic target of each pin that follows a path, in order.
    moved: Vec<[usize; 3]>,
    /// Rings of rows. A row's motions are pushes until it has them all.
    spans: Vec<Spans>,
    motions: Vec<Vectors>,
    /// The packets after the last of an even and of an odd row.
    ends: [Packet; 2],
    /// The coefficients of a row without bending elements.
    limp: Vec<WideCoefficients>,
}

/// Which stages a substep has. Threads that are soft stretch, and others pull.
#[derive(Clone, Copy)]
struct Does {
    aerodynamics: bool,
    bend: bool,
    stretch: bool,
    pull: bool,
    tether: bool,
    collide: bool,
}

impl Does {
    fn of(stages: &[Stage], grid: &Grid) -> Self {
        let [aerodynamics, bend, threads, tether, collide] =
            [Stage::Aerodynamics, Stage::Bending, Stage::Stretch, Stage::Tether, Stage::Colliders]
                .map(|it| stages.contains(&it));
        Self {
            aerodynamics,
            bend,
            stretch: threads && grid.soft != 0,
            pull: threads && grid.soft == 0,
            tether,
            collide,
        }
    }
}

/// Some rows of a ring.
#[inline(always)]
fn of_ring<T, const N: usize>(ring: &mut [T], rows: [usize; N]) -> [&mut [T]; N] {
    let length = ring.len() / RING;
    ring.get_disjoint_mut(rows.map(|row| row % RING * length..(row % RING + 1) * length)).expect("the rows differ")
}

impl Band {
    pub fn new(
        model: &Model,
        grid: Grid,
        own: Range<usize>,
        patterns: &[usize],
        mut anchor: impl FnMut([u32; LANES]) -> u32,
    ) -> Self {
        let (rows, width) = (own.start.saturating_sub(HALO)..patterns.len().min(own.end + HALO), grid.width());
        let mut band = Self {
            radius: model.table.radius(grid.first as usize),
            packets: vec![Packet::default(); rows.len() * width],
            patterns: patterns[rows.clone()].to_vec(),
            anchors: Vec::new(),
            reaches: Vec::new(),
            moved: Vec::new(),
            spans: vec![Spans::default(); RING * width],
            motions: vec![Vectors::default(); RING * (width + 1)],
            ends: Default::default(),
            limp: vec![WideCoefficients::default(); width],
            grid,
            own,
            rows,
        };
        let tethered = if model.tethers.is_empty() { 0 } else { band.packets.len() };
        let (mut pins, mut reaches) =
            (vec![[[NONE; LANES]; 2]; tethered], vec![[Reals([ENDLESS; LANES]); 2]; tethered]);
        for (particle, packet, lane) in band.places(band.rows.clone()) {
            let (row, kinematic) = (band.rows.start + packet / width, model.table.kinematic(particle));
            band.moved.extend((kinematic != NONE).then_some([row, lane * width + packet % width, kinematic as usize]));
            for (slot, tether) in
                model.tethers.get(particle).into_iter().flatten().enumerate().filter(|it| it.1.pin != NONE)
            {
                (pins[packet][slot][lane], reaches[packet][slot].0[lane]) = (tether.pin, tether.reach);
            }
        }
        (band.anchors, band.reaches) = (pins.into_iter().map(|two| two.map(&mut anchor)).collect(), reaches);
        band
    }

    /// Each particle of some rows in order, with its packet and its lane.
    fn places(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
        let (first, across, width, top) =
            (self.grid.first as usize, self.grid.counts[0] as usize, self.grid.width(), self.rows.start);
        rows.flat_map(move |row| {
            (0..across).map(move |column| {
                (first + row * across + column, (row - top) * width + column % width, column / width)
            })
        })
    }

    pub fn load(&mut self, positions: &[Vec4], particles: &[Particle]) {
        for (particle, packet, lane) in self.places(self.rows.clone()) {
            self.packets[packet].position.set(lane, positions[particle].truncate());
            self.packets[packet].remainder.set(lane, particles[particle].remainder);
            self.packets[packet].velocity.set(lane, particles[particle].velocity);
        }
        self.spans.fill(Spans::default());
        self.motions.fill(Vectors::default());
    }

    /// Takes those edits that are of its rows, and of its halo.
    pub fn edit(&mut self, edits: &[Edit]) {
        let (across, width) = (self.grid.counts[0] as usize, self.grid.width());
        let first = self.grid.first as usize + self.rows.start * across;
        for edit in of_rows(edits, first..first + self.rows.len() * across, |edit| edit.particle) {
            let (row, column) = ((edit.particle as usize - first) / across, (edit.particle as usize - first) % across);
            let Packet { position, remainder, velocity } = &mut self.packets[row * width + column % width];
            let (lane, parts) = (column / width, [position, remainder, velocity]);
            let edited = edit.applied(parts.each_ref().map(|part| part.get(lane)));
            parts.into_iter().zip(edited).for_each(|(part, value)| part.set(lane, value));
        }
    }

    pub fn read(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.places(self.own.clone()).map(|(_, packet, lane)| {
            let Packet { position, remainder, velocity } = &self.packets[packet];
            [position.get(lane), remainder.get(lane), velocity.get(lane)]
        })
    }

    /// Brings its halo and that of the next band up to date.
    pub fn trade(&mut self, next: &mut Self) {
        if self.grid.first == next.grid.first {
            let (count, end) = (HALO * self.grid.width(), self.packets.len());
            self.packets[end - count..].copy_from_slice(&next.packets[count..2 * count]);
            next.packets[..count].copy_from_slice(&self.packets[end - 2 * count..end - count]);
        }
    }

    pub fn memory(&self) -> usize {
        let rings = size_of_val(&self.spans[..]) + size_of_val(&self.limp[..]) + size_of_val(&self.motions[..]);
        size_of_val(&self.packets[..]) + size_of_val(&self.anchors[..]) + size_of_val(&self.reaches[..]) + rings
    }

    #[inline(always)]
    fn span(&self, row: usize) -> Range<usize> {
        (row - self.rows.start) * self.grid.width()..(row - self.rows.start + 1) * self.grid.width()
    }

    #[inline(always)]
    fn coefficients<'a>(&self, job: &Job<'a>, row: usize) -> &'a [WideCoefficients] {
        &job.coefficients[self.patterns[row - self.rows.start]..][..self.grid.width()]
    }

    /// Returns the first particle that is too fast.
    #[inline(always)]
    pub fn substep<S: Simd>(&mut self, simd: S, job: &Job) -> Option<usize> {
        let (Range { start, end }, mut sound) = (self.rows.clone(), true);
        let (first, does) = (self.span(start), Does::of(job.stages, &self.grid));
        self.ends[start % 2].follow(simd, &self.packets[first]);
        of_ring(&mut self.motions, [start])[0].fill(Vectors::default());
        for row in start..end + 3 {
            if row <= end {
                self.gather_forces(simd, job, does, row);
            }
            // Threads down the cloth join an even row to the next in their first colour, and an odd one in their
            // second.
            let Some(ready) = row.checked_sub(1).filter(|&ready| ready >= start) else { continue };
            if ready < end {
                self.move_row(simd, job, does, ready);
            }
            if ready % 2 == 1 {
                for row in [ready - 1, ready.wrapping_sub(2)] {
                    if does.pull && (start..end - 1).contains(&row) {
                        self.stretch_down(simd, job, row);
                    }
                }
                for row in self.own.start.max(ready.saturating_sub(2))..self.own.end.min(ready) {
                    sound &= self.finish(simd, job, does, row);
                }
            }
        }
        if sound { None } else { self.too_fast(job) }
    }

    /// From what is centred on a row, or lies just below it. That completes the row above, even if this is past the
    /// end.
    #[inline(always)]
    fn gather_forces<S: Simd>(&mut self, simd: S, job: &Job, does: Does, row: usize) {
        let (first, last) = (self.rows.start, self.rows.end - 1);
        let [up, own, down] = [row.saturating_sub(1).max(first), row.min(last), (row + 1).min(last)];
        let (above, coefficients, below) =
            (self.coefficients(job, up), self.coefficients(job, own), self.coefficients(job, down));
        let packets = [&self.packets[self.span(own)], &self.packets[self.span(down)]];
        let (upper, coming) = (&self.packets[self.span(up)], &self.packets[self.span((row + 2).min(last))]);
        self.ends[(row + 1) % 2].follow(simd, packets[1]);
        let rows = Rows { packets, ends: [&self.ends[row % 2], &self.ends[(row + 1) % 2]] };
        let [spans_above, spans] = of_ring(&mut self.spans, [row + RING - 1, row]);
        let [motions, pushes, next] = of_ring(&mut self.motions, [row + RING - 1, row, row + 1]);
        let above = Above { packets: upper, coefficients: above, spans: spans_above, motions };
        let bending_elements = if does.bend && row <= last { coefficients } else { &self.limp };
        let (constants, cloth) = ((&self.grid, job.params), (&rows, bending_elements));
        // The loop is too long for a processor to look ahead in. Asking for rows that are near anyway slows it by 13%.
        let coming = if self.packets.len() > CACHED { coming } else { &[] };
        bend(simd, constants, cloth, above, spans, [pushes, next], coming);
        if does.aerodynamics && row < last {
            air::aerodynamics(simd, job, (&self.grid, row), &rows, [coefficients, below], [pushes, next]);
        }
        if does.stretch {
            forces::soft_stretch(simd, &self.grid, &rows, coefficients, [pushes, next]);
        }
        forces::wrap(simd, pushes);
    }

    /// Moves a row's pins, adds a program's forces, and corrects the threads along it.
    #[inline(always)]
    fn move_row<S: Simd>(&mut self, simd: S, job: &Job, does: Does, row: usize) {
        let coefficients = self.coefficients(job, row);
        if !job.forces.is_empty() {
            self.apply_forces(job, row);
        }
        let ([motions], [spans]) = (of_ring(&mut self.motions, [row]), of_ring(&mut self.spans, [row]));
        let moved = &self.moved[self.moved.partition_point(|moved| moved[0] < row)..];
        for &[_, column, kinematic] in moved.iter().take_while(|moved| moved[0] == row) {
            motions[column % coefficients.len()].set(column / coefficients.len(), job.kinematics[kinematic].change);
        }
        if does.pull {
            forces::stretch_along(simd, self.grid.rest.x, coefficients, spans, motions);
        }
    }

    #[cold]
    fn apply_forces(&mut self, job: &Job, row: usize) {
        let (coefficients, packets, across) =
            (self.coefficients(job, row), &self.packets[self.span(row)], self.grid.counts[0] as usize);
        let (first, [motions]) = (self.grid.first as usize + row * across, of_ring(&mut self.motions, [row]));
        for force in within(job.forces, first..first + across) {
            let column = force.particle as usize - first;
            let (at, lane) = (column % packets.len(), column / packets.len());
            let motion = [packets[at].position, packets[at].remainder, packets[at].velocity].map(|it| it.get(lane));
            motions[at].set(
                lane,
                motions[at].get(lane) + applied(force, job.params, motion, coefficients[at].inverse_mass.0[lane]),
            );
        }
    }

    #[inline(always)]
    fn stretch_down<S: Simd>(&mut self, simd: S, job: &Job, row: usize) {
        let coefficients = [self.coefficients(job, row), self.coefficients(job, row + 1)];
        let (motions, [spans]) = (of_ring(&mut self.motions, [row, row + 1]), of_ring(&mut self.spans, [row]));
        forces::stretch_down(simd, self.grid.rest.y, coefficients, spans, motions);
    }

    /// Returns whether no particle is too fast.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S, job: &Job, does: Does, row: usize) -> bool {
        let (coefficients, span) = (self.coefficients(job, row), self.span(row));
        let (packets, [motions]) = (&mut self.packets[span.clone()], of_ring(&mut self.motions, [row]));
        let motions = &mut motions[..packets.len()];
        if does.tether && !self.anchors.is_empty() {
            limits::tether(simd, job, packets, (&self.anchors[span.clone()], &self.reaches[span]), motions);
        }
        let Surroundings { solids, tree, .. } = &job.model.table.surroundings;
        let around = if tree.0.is_empty() {
            Default::default()
        } else {
            limits::around(job, self.radius, packets, coefficients, motions)
        };
        let mut search = tree.search();
        let mut index = search.next(|| around);
        while let Some(solid) = solids.get(index as usize).filter(|_| does.collide) {
            limits::collide(simd, job, (solid, self.radius), packets, coefficients, motions);
            index = search.next(|| around);
        }
        let (mut sound, limit) = (Mask::splat(simd, true), job.params.speed_limit * job.params.speed_limit);
        for (packet, motion) in packets.iter_mut().zip(motions) {
            let (before, motion) = (packet.position.load(simd), motion.load(simd));
            let (step, velocity): (Vector<S>, _) =
                (packet.remainder.load(simd) + motion, motion * job.params.h.recip());
            let after = before + step;
            packet.position.store(after);
            packet.remainder.store((before - after) + step);
            packet.velocity.store(velocity);
            sound &= velocity.fused_dot(velocity).simd_le(limit);
        }
        sound.all_true()
    }

    /// Records the strains of the threads that start in its own rows, and returns the first particle of one that is too
    /// large.
    #[inline(always)]
    pub fn inspect<S: Simd>(&self, simd: S, coefficients: &[WideCoefficients], peaks: &mut Peaks) -> Option<usize> {
        let (grid, mut end, mut first) = (&self.grid, Packet::default(), None);
        let limit = if grid.is_rigid != 0 { OVERSTRETCHED as f32 } else { f32::INFINITY };
        let mut worst = Real::splat(simd, 0.0);
        for row in self.own.clone() {
            let (own, below) =
                (&self.packets[self.span(row)], &self.packets[self.span((row + 1).min(self.rows.end - 1))]);
            end.follow(simd, own);
            for (at, (from, coefficients)) in
                own.iter().zip(&coefficients[self.patterns[row - self.rows.start]..]).enumerate()
            {
                for (axis, to) in [own.get(at + 1).unwrap_or(&end), &below[at]].into_iter().enumerate() {
                    let span = (to.position.load(simd) - from.position.load(simd))
                        + (to.remainder.load(simd) - from.remainder.load(simd));
                    let strain = (span.fused_dot(span).sqrt() - grid.rest[axis]).abs() / grid.gauge_lengths[axis];
                    // A thread that is missing, or joins two pins, pulls nothing.
                    let strain = strain.only(coefficients.pull[axis].load(simd).is_positive());
                    worst = worst.at_least(strain);
                    let too_long = strain.simd_gt(limit).to_bitmask();
                    if too_long != 0 {
                        let column = too_long.trailing_zeros() as usize * own.len() + at;
                        let particle = grid.first as usize + row * grid.counts[0] as usize + column;
                        first = Some(particle.min(first.unwrap_or(particle)));
                    }
                }
            }
        }
        let peak = peaks.of(grid.is_rigid != 0, true)?;
        *peak = (0..LANES).map(|lane| worst.lane(lane)).fold(*peak, f32::max);
        first
    }

    #[cold]
    fn too_fast(&self, job: &Job) -> Option<usize> {
        let diverges = |&(particle, packet, lane): &(usize, usize, usize)| {
            let speed = self.packets[packet].velocity.get(lane).length();
            job.model.table.moves(particle) && !(0.0..=job.params.speed_limit).contains(&speed)
        };
        self.places(self.own.clone()).find(diverges).map(|(particle, ..)| particle)
    }
}
