//! Plain grids, a packet of particles at a time. The twin of `shaders/xpbd/grid_kernels.wgsl`.
//!
//! A row of *w* packets has the particle of column *l*·*w* + *p* in lane *l* of packet *p*. So a packet's neighbours
//! are whole packets, and only a row's two ends need a shift of lanes.

mod air;
mod band;
mod bending;
mod company;
mod forces;
mod limits;

use std::collections::HashMap;

use fearless_simd::{Level, dispatch};
use glam::{Vec3, Vec4};

use super::strain::Inspection;
use crate::model::precision::NONE;
use crate::physics::layout::Edit;
use crate::simd::lanes::{LANES, Reals, Vectors};
use crate::simd::threads::first_fault;
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::{Coefficients, Grid, Particle};
use band::{Band, HALO};

#[derive(Clone, Copy, Default)]
struct Packet {
    position: Vectors,
    remainder: Vectors,
    velocity: Vectors,
}

/// `Coefficients` for each lane.
#[derive(Clone, Copy, Default)]
struct WideCoefficients {
    inverse_mass: Reals,
    bending: [Reals; 3],
    lag: [Reals; 3],
    shear: Reals,
    pull: [Reals; 2],
    damping: [Reals; 2],
    compliance: [Reals; 2],
    surplus: [Reals; 2],
}

/// Where a packet's pins are at the end of the substep. Packets with the same pins share one.
#[derive(Clone, Copy, Default)]
struct Anchor {
    position: Vectors,
    remainder: Vectors,
}

/// What stays the same through a substep.
struct Job<'a> {
    all: &'a super::Job<'a>,
    anchors: &'a [Anchor],
    coefficients: &'a [WideCoefficients],
}

pub struct Grids {
    bands: Vec<Band>,
    coefficients: Vec<WideCoefficients>,
    anchors: Vec<Anchor>,
    /// For each anchor, the particle in each lane.
    pins: Vec<[u32; LANES]>,
    /// Each anchor and lane whose pin follows a path, and that kinematic target.
    moving: Vec<(usize, usize, u32)>,
    /// In company: for each packet that has copies, the last substep in which they were fetched; and the present one.
    fetched: Vec<u32>,
    substep: u32,
    /// Scratch: where the packets lie that are being fetched.
    wanted: Vec<(usize, usize, usize)>,
}

/// All of them that carries over from a frame.
pub struct Snapshot {
    bands: Vec<(Vec<Packet>, Vec<[Reals; 2]>)>,
    anchors: Vec<Anchor>,
}

impl Grid {
    /// The packets in a row. If they are even in number, all lanes of one are of one colour, and its threads are
    /// corrected at once. In a narrow grid, that saves less than a spare packet costs.
    fn width(&self) -> usize {
        match (self.counts[0] as usize).div_ceil(LANES) {
            narrow @ (3 | 5) => narrow,
            width => width.next_multiple_of(2),
        }
    }
}

impl WideCoefficients {
    fn set(&mut self, lane: usize, coefficient: &Coefficients) {
        (self.inverse_mass.0[lane], self.shear.0[lane]) = (coefficient.inverse_mass, coefficient.shear);
        for kind in 0..3 {
            (self.bending[kind].0[lane], self.lag[kind].0[lane]) = (coefficient.bending[kind], coefficient.lag[kind]);
        }
        for axis in 0..2 {
            (self.pull[axis].0[lane], self.damping[axis].0[lane]) = (coefficient.pull[axis], coefficient.damping[axis]);
            (self.compliance[axis].0[lane], self.surplus[axis].0[lane]) =
                (coefficient.compliance[axis], coefficient.surplus[axis]);
        }
    }
}

impl Grids {
    pub fn new(model: &Model, threads: usize) -> Self {
        let (mut bands, mut coefficients, mut pins, mut numbers) = (Vec::new(), Vec::new(), Vec::new(), HashMap::new());
        for grid in &model.grids.grids {
            let ([across, down], width) = (grid.counts.map(|count| count as usize), grid.width());
            let mut patterns = Vec::new();
            for alike in model.grids.rows[grid.first_row as usize..][..down].chunk_by(|a, b| a == b) {
                let first = coefficients.len();
                patterns.extend(std::iter::repeat_n(first, alike.len()));
                coefficients.resize(first + width, WideCoefficients::default());
                for (column, coefficient) in model.grids.coefficients[alike[0] as usize..][..across].iter().enumerate()
                {
                    coefficients[first + column % width].set(column / width, coefficient);
                }
            }
            let count = (threads * across * down).div_ceil(model.table.particles()).min(down / (4 * HALO)).max(1);
            // Bands meet between two colours' pairs of rows, where they need least of each other.
            let border = |band: usize| if band == 0 { 0 } else { ((band * down / count) | 1).min(down) };
            let mut anchor = |particles: [u32; LANES]| {
                *numbers.entry(particles).or_insert_with(|| {
                    pins.push(particles);
                    pins.len() as u32 - 1
                })
            };
            bands.extend(
                (0..count).map(|at| Band::new(model, *grid, border(at)..border(at + 1), &patterns, &mut anchor)),
            );
        }
        let mut all = Self {
            bands,
            coefficients,
            anchors: vec![Anchor::default(); pins.len()],
            pins,
            moving: Vec::new(),
            fetched: Vec::new(),
            wanted: Vec::new(),
            substep: 0,
        };
        let keyframed = |(anchor, lane, pin): (usize, usize, usize)| (anchor, lane, model.table.kinematic(pin));
        all.moving = each_pin(&all.pins).map(keyframed).filter(|&(.., kinematic)| kinematic != NONE).collect();
        all
    }

    /// Does every stage up to the tethers. If grids are alone it does the rest too, and returns the first particle that
    /// is too fast.
    pub fn sweep(&mut self, job: &super::Job) -> Option<usize> {
        for &(anchor, lane, kinematic) in &self.moving {
            let Anchor { position, remainder } = &mut self.anchors[anchor];
            let (before, step) = (position.get(lane), remainder.get(lane) + job.kinematics[kinematic as usize].change);
            position.set(lane, before + step);
            remainder.set(lane, (before - (before + step)) + step);
        }
        self.substep = self.substep.wrapping_add(1);
        let fault = self.in_bands(job, &step_band);
        if job.model.grids.are_alone {
            self.trade();
        }
        fault
    }

    fn in_bands(
        &mut self,
        all: &super::Job,
        work: &(dyn Fn(&mut Band, &Job) -> Option<usize> + Sync),
    ) -> Option<usize> {
        let (job, is_threaded) = (
            &Job { all, anchors: &self.anchors, coefficients: &self.coefficients },
            all.is_threaded && self.bands.len() > 1,
        );
        first_fault(&mut self.bands, is_threaded, &|band| work(band, job))
    }

    fn trade(&mut self) {
        for at in 1..self.bands.len() {
            let (before, after) = self.bands.split_at_mut(at);
            before[at - 1].trade(&mut after[0]);
        }
    }

    pub fn inspect(&mut self, level: Level, inspection: &mut Inspection) {
        let mut of_columns = Vec::new();
        for band in &mut self.bands {
            dispatch!(level, simd => band.inspect(simd, &self.coefficients, &mut of_columns, inspection));
        }
        self.trade();
    }

    /// From all particles.
    pub fn load(&mut self, packed: &[(Vec4, Particle)]) {
        self.bands.iter_mut().for_each(|band| band.load(packed));
        for (anchor, lane, pin) in each_pin(&self.pins) {
            self.anchors[anchor].position.set(lane, packed[pin].0.truncate());
            self.anchors[anchor].remainder.set(lane, packed[pin].1.remainder);
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let bands = self.bands.iter().map(|band| (band.packets.clone(), band.gives.clone())).collect();
        Snapshot { bands, anchors: self.anchors.clone() }
    }

    pub fn go_back(&mut self, Snapshot { bands, anchors }: &Snapshot) {
        self.bands.iter_mut().zip(bands).for_each(|(band, kept)| (band.packets, band.gives) = kept.clone());
        self.anchors.clone_from(anchors);
    }

    /// Each with its place among all.
    pub fn gives(&self) -> impl Iterator<Item = (usize, f32)> {
        self.bands.iter().flat_map(Band::gives)
    }

    pub fn set_gives(&mut self, all: &[f64]) {
        self.bands.iter_mut().for_each(|band| band.set_gives(all));
    }

    pub fn edit(&mut self, edits: &[Edit]) {
        self.bands.iter_mut().for_each(|band| band.edit(edits));
    }

    /// Each particle's position, remainder and velocity, in order.
    pub fn read(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.bands.iter().flat_map(Band::read)
    }

    pub fn memory(&self) -> usize {
        let anchors = size_of_val(&self.anchors[..]) + size_of_val(&self.pins[..]);
        self.bands.iter().map(Band::memory).sum::<usize>() + size_of_val(&self.coefficients[..]) + anchors
    }
}

#[inline(never)]
fn step_band(band: &mut Band, job: &Job) -> Option<usize> {
    dispatch!(job.all.instructions, simd => band.substep(simd, job))
}

/// Each anchor and lane that has a pin, and that pin.
fn each_pin(pins: &[[u32; LANES]]) -> impl Iterator<Item = (usize, usize, usize)> {
    let all = pins.as_flattened().iter().enumerate().filter(|&(_, &pin)| pin != NONE);
    all.map(|(at, &pin)| (at / LANES, at % LANES, pin as usize))
}
