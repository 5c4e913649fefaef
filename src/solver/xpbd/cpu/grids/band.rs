//! One thread's rows of a grid. A substep goes down them once, with every stage a row or two behind the one before,
//! so that a row stays in the cache from its first stage to its last.

use std::ops::Range;

use fearless_simd::prelude::*;
use glam::{Vec3, Vec4};

use super::bending::{Above, bend, coast};
use super::forces::{Rows, Spans, Threads};
use super::{Job, Packet, WideCoefficients, air, forces, limits};
use crate::model::precision::NONE;
use crate::physics::cpu::controls::{of_rows, within};
use crate::physics::layout::Edit;
use crate::simd::lanes::{LANES, Mask, Reals, Vector, Vectors};
use crate::simd::width::Wide;
use crate::solver::xpbd::cpu::laws::{applied, length};
use crate::solver::xpbd::cpu::strain::{Inspection, Reading};
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::{Grid, Material, Particle, VISCOUS};
use crate::solver::xpbd::stage::Stage;

/// A substep carries news this many rows past a band's border. The band keeps copies of those, and repeats their work.
pub const HALO: usize = 3;
/// The rows that are under way at once.
const RING: usize = 6;
/// About the most packets that stay in the caches from one substep to the next: 2 MB.
const CACHED: usize = 64_000 / LANES;
/// In m: the reach of a tether that is not there. Its square is still an f32.
const ENDLESS: f32 = 1e18;

pub struct Band {
    pub(super) grid: Grid,
    pub(super) material: Material,
    pub(super) own: Range<usize>,
    /// With the halo.
    rows: Range<usize>,
    pub(super) packets: Vec<Packet>,
    /// For each packet, those of the threads along its row and down.
    pub(super) gives: Vec<[Reals; 2]>,
    /// Empty unless forces are held. It starts with a spare row, for the one above the first.
    held: Vec<Vectors>,
    /// In company: the slot of its first copy; and for each packet of its own rows, its motion and, if there are
    /// contacts, that before solids had their turn.
    pub(super) first_slot: usize,
    pub(super) pending: Vec<Vectors>,
    pub(super) free: Vec<Vectors>,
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
            material: *model.table.material(grid.first as usize),
            gives: vec![Default::default(); rows.len() * width],
            held: vec![Vectors::default(); if model.hold > 1 { (rows.len() + 1) * width } else { 0 }],
            first_slot: 0,
            pending: vec![Vectors::default(); if model.grids.are_alone { 0 } else { own.len() * width }],
            free: vec![Vectors::default(); if model.collision.is_empty() { 0 } else { own.len() * width }],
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
    pub(super) fn places(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
        let (first, across, width, top) =
            (self.grid.first as usize, self.grid.counts[0] as usize, self.grid.width(), self.rows.start);
        rows.flat_map(move |row| {
            (0..across).map(move |column| {
                (first + row * across + column, (row - top) * width + column % width, column / width)
            })
        })
    }

    pub fn load(&mut self, packed: &[(Vec4, Particle)]) {
        for (particle, packet, lane) in self.places(self.rows.clone()) {
            self.packets[packet].position.set(lane, packed[particle].0.truncate());
            self.packets[packet].remainder.set(lane, packed[particle].1.remainder);
            self.packets[packet].velocity.set(lane, packed[particle].1.velocity);
        }
        self.spans.fill(Spans::default());
        self.motions.fill(Vectors::default());
    }

    fn place_of_gives(&self, particle: usize) -> usize {
        self.grid.first_give as usize + 2 * (particle - self.grid.first as usize)
    }

    pub fn gives(&self) -> impl Iterator<Item = (usize, f32)> {
        let own = move |(particle, packet, lane): (usize, usize, usize)| {
            [0, 1].map(|axis| (self.place_of_gives(particle) + axis, self.gives[packet][axis].0[lane]))
        };
        self.places(self.own.clone()).flat_map(own)
    }

    pub fn set_gives(&mut self, all: &[f64]) {
        for (particle, packet, lane) in self.places(self.rows.clone()) {
            (0..2).for_each(|axis| self.gives[packet][axis].0[lane] = all[self.place_of_gives(particle) + axis] as f32);
        }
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
            fn trade<T: Copy>(own: &mut [T], next: &mut [T], count: usize) {
                let end = own.len();
                own[end - count..].copy_from_slice(&next[count..2 * count]);
                next[..count].copy_from_slice(&own[end - 2 * count..end - count]);
            }
            trade(&mut self.packets, &mut next.packets, HALO * self.grid.width());
            trade(&mut self.gives, &mut next.gives, HALO * self.grid.width());
        }
    }

    pub fn memory(&self) -> usize {
        let rings = size_of_val(&self.spans[..])
            + size_of_val(&self.limp[..])
            + size_of_val(&self.held[..])
            + size_of_val(&self.motions[..]);
        let rings = rings + size_of_val(&self.gives[..]) + size_of_val(&self.pending[..]) + size_of_val(&self.free[..]);
        size_of_val(&self.packets[..]) + size_of_val(&self.anchors[..]) + size_of_val(&self.reaches[..]) + rings
    }

    #[inline(always)]
    pub(super) fn span(&self, row: usize) -> Range<usize> {
        (row - self.rows.start) * self.grid.width()..(row - self.rows.start + 1) * self.grid.width()
    }

    #[inline(always)]
    pub(super) fn coefficients<'a>(&self, job: &Job<'a>, row: usize) -> &'a [WideCoefficients] {
        &job.coefficients[self.patterns[row - self.rows.start]..][..self.grid.width()]
    }

    /// Returns the first particle that is too fast.
    #[inline(always)]
    pub fn substep<S: Simd>(&mut self, simd: S, job: &Job) -> Option<usize> {
        let (Range { start, end }, mut sound) = (self.rows.clone(), true);
        let (first, does) = (self.span(start), Does::of(job.all.stages, &self.grid));
        self.ends[start % 2].follow(simd, &self.packets[first]);
        of_ring(&mut self.motions, [start])[0].fill(Vectors::default());
        for row in start..end + 3 {
            if row <= end && !job.all.is_held {
                self.gather_forces(simd, job, does, row);
            }
            // Threads down the cloth join an even row to the next in their first colour, and an odd one in their
            // second.
            let Some(ready) = row.checked_sub(1).filter(|&ready| ready >= start) else { continue };
            if ready < end {
                if job.all.is_held {
                    self.coast(simd, job, ready);
                }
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
        let held = self.held.get_mut((row - first) * above.len()..).unwrap_or_default();
        let (holds, above) =
            (!held.is_empty(), Above { packets: upper, coefficients: above, spans: spans_above, motions, held });
        let bending_elements = if does.bend && row <= last { coefficients } else { &self.limp };
        let (constants, cloth) = ((&self.grid, job.all), (&rows, bending_elements));
        // The loop is too long for a processor to look ahead in. Asking for rows that are near anyway slows it by 13%.
        let coming = if self.packets.len() > CACHED { coming } else { &[] };
        match holds {
            true => bend::<S, true>(simd, constants, cloth, above, spans, [pushes, next], coming),
            false => bend::<S, false>(simd, constants, cloth, above, spans, [pushes, next], coming),
        }
        if does.aerodynamics && row < last {
            air::aerodynamics(
                simd,
                job.all,
                (&self.grid, &self.material),
                &rows,
                [coefficients, below],
                [pushes, next],
            );
        }
        if does.stretch {
            forces::soft_stretch(simd, &self.grid, &rows, coefficients, [pushes, next]);
        }
        forces::wrap(simd, pushes);
    }

    /// Measures a row's spans, and finds its motions under the forces that are held.
    #[inline(always)]
    fn coast<S: Simd>(&mut self, simd: S, job: &Job, row: usize) {
        let (span, coefficients) = (self.span(row), self.coefficients(job, row));
        let packets = [&self.packets[span.clone()], &self.packets[self.span((row + 1).min(self.rows.end - 1))]];
        self.ends[0].follow(simd, packets[0]);
        let ([motions], [spans]) = (of_ring(&mut self.motions, [row]), of_ring(&mut self.spans, [row]));
        let rows = Rows { packets, ends: [&self.ends[0]; 2] };
        coast(simd, job.all.params, (&rows, coefficients), &self.held[span.end..], spans, motions);
    }

    /// Moves a row's pins, adds a program's forces, and corrects the threads along it.
    #[inline(always)]
    fn move_row<S: Simd>(&mut self, simd: S, job: &Job, does: Does, row: usize) {
        let coefficients = self.coefficients(job, row);
        if !job.all.forces.is_empty() {
            self.apply_forces(job, row);
        }
        let (span, threads) = (self.span(row), self.threads(job, 0));
        let ([motions], [spans]) = (of_ring(&mut self.motions, [row]), of_ring(&mut self.spans, [row]));
        let moved = &self.moved[self.moved.partition_point(|moved| moved[0] < row)..];
        for &[_, column, kinematic] in moved.iter().take_while(|moved| moved[0] == row) {
            motions[column % coefficients.len()].set(column / coefficients.len(), job.all.kinematics[kinematic].change);
        }
        if does.pull {
            forces::stretch_along(simd, threads, coefficients, spans, &mut self.gives[span], motions);
        }
    }

    #[cold]
    fn apply_forces(&mut self, job: &Job, row: usize) {
        let (coefficients, packets, across) =
            (self.coefficients(job, row), &self.packets[self.span(row)], self.grid.counts[0] as usize);
        let (first, [motions]) = (self.grid.first as usize + row * across, of_ring(&mut self.motions, [row]));
        for force in within(job.all.forces, first..first + across) {
            let column = force.particle as usize - first;
            let (at, lane) = (column % packets.len(), column / packets.len());
            let motion = [packets[at].position, packets[at].remainder, packets[at].velocity].map(|it| it.get(lane));
            motions[at].set(
                lane,
                motions[at].get(lane) + applied(force, job.all.params, motion, coefficients[at].inverse_mass.0[lane]),
            );
        }
    }

    #[inline(always)]
    fn stretch_down<S: Simd>(&mut self, simd: S, job: &Job, row: usize) {
        let coefficients = [self.coefficients(job, row), self.coefficients(job, row + 1)];
        let (span, threads) = (self.span(row), self.threads(job, 1));
        let (motions, [spans]) = (of_ring(&mut self.motions, [row, row + 1]), of_ring(&mut self.spans, [row]));
        forces::stretch_down(simd, threads, coefficients, spans, &mut self.gives[span], motions);
    }

    #[inline(always)]
    fn threads<'a>(&self, job: &Job<'a>, axis: usize) -> Threads<'a> {
        let (is_even, is_viscous) =
            (self.grid.is_even != 0 && job.all.relaxation.is_none(), self.material.flags & VISCOUS != 0);
        Threads { job: job.all, axis, rest_length: self.grid.rest[axis], is_even, is_viscous }
    }

    /// Returns whether no particle is too fast. In company it only keeps the motions.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S, job: &Job, does: Does, row: usize) -> bool {
        let (coefficients, span) = (self.coefficients(job, row), self.span(row));
        let (packets, [motions]) = (&mut self.packets[span.clone()], of_ring(&mut self.motions, [row]));
        let motions = &mut motions[..packets.len()];
        if does.tether && !self.anchors.is_empty() {
            limits::tether(simd, job, packets, (&self.anchors[span.clone()], &self.reaches[span]), motions);
        }
        if !self.pending.is_empty() {
            self.pending[(row - self.own.start) * motions.len()..][..motions.len()].copy_from_slice(motions);
            return true;
        }
        if does.collide {
            limits::collide(simd, job.all, &self.material, packets, coefficients, motions);
        }
        advance(simd, job.all, packets, motions)
    }

    /// Looks at the threads that start in its own rows. `of_columns` carries their sums on from band to band.
    #[inline(always)]
    pub fn inspect<S: Simd>(
        &mut self,
        simd: S,
        coefficients: &[WideCoefficients],
        of_columns: &mut Vec<Reals>,
        inspection: &mut Inspection,
    ) {
        let (grid, material, mut end, width) = (&self.grid, &self.material, Packet::default(), self.grid.width());
        let ([across, down], first_yarn) = (grid.counts.map(|count| count as usize), material.gauge as usize + 1);
        let (to_strain, to_visible) =
            (grid.gauge_lengths.recip(), grid.gauge_lengths.max(glam::Vec2::splat(material.spacing)).recip());
        of_columns.resize(width, Reals::default());
        for row in self.own.clone() {
            let mut of_row = Reals::default();
            let (span, below) = (self.span(row), &self.packets[self.span((row + 1).min(self.rows.end - 1))]);
            let (own, gives) = (&self.packets[span.clone()], &mut self.gives[span]);
            end.follow(simd, own);
            for (at, (from, coefficients)) in
                own.iter().zip(&coefficients[self.patterns[row - self.rows.start]..]).enumerate()
            {
                for (axis, to) in [own.get(at + 1).unwrap_or(&end), &below[at]].into_iter().enumerate() {
                    let excess =
                        length(from.edge(simd, to)[0]) - grid.rest[axis] - coefficients.surplus[axis].load(simd);
                    // A thread that is missing, or joins two pins, pulls nothing.
                    let (pull, mut give) = (coefficients.pull[axis].load(simd), gives[at][axis].load(simd));
                    let reading = Reading {
                        particle: grid.first as usize + row * across + at,
                        to_metres: 1.0,
                        excess: excess.only(pull.is_positive()),
                        to_strain: to_strain[axis],
                        to_visible: to_visible[axis],
                        stiff: (grid.soft == 0).then_some([coefficients.compliance[axis].load(simd), pull.inverse()]),
                        is_thread: true,
                    };
                    let errors = inspection.look_at(reading, width, material, Some(&mut give));
                    gives[at][axis].store(give);
                    let sum = if axis == 0 { &mut of_row } else { &mut of_columns[at] };
                    sum.store(sum.load(simd) + errors);
                }
            }
            inspection.add(first_yarn + row, of_row.0.iter().sum());
        }
        if self.own.end == down {
            let all = (0..across).map(|column| of_columns[column % width].0[column / width]);
            all.enumerate().for_each(|(column, sum)| inspection.add(first_yarn + down + column, sum));
            of_columns.clear();
        }
    }

    #[cold]
    pub(super) fn too_fast(&self, job: &Job) -> Option<usize> {
        let diverges = |&(particle, packet, lane): &(usize, usize, usize)| {
            let speed = self.packets[packet].velocity.get(lane).length();
            job.all.model.table.moves(particle) && !(0.0..=job.all.params.speed_limit).contains(&speed)
        };
        self.places(self.own.clone()).find(diverges).map(|(particle, ..)| particle)
    }
}

/// Takes some motions, and returns whether none is too fast.
#[inline(always)]
pub fn advance<S: Simd>(
    simd: S,
    job: &crate::solver::xpbd::cpu::Job,
    packets: &mut [Packet],
    motions: &[Vectors],
) -> bool {
    let (rate, limit) = (job.params.h.recip(), job.params.speed_limit * job.params.speed_limit);
    let mut sound = Mask::splat(simd, true);
    for (packet, motion) in packets.iter_mut().zip(motions) {
        let (before, motion) = (packet.position.load(simd), motion.load(simd));
        let (step, velocity): (Vector<S>, _) = (packet.remainder.load(simd) + motion, motion * rate);
        let after = before + step;
        packet.position.store(after);
        packet.remainder.store((before - after) + step);
        packet.velocity.store(velocity);
        sound &= velocity.fused_dot(velocity).simd_le(limit);
    }
    sound.all_true()
}
