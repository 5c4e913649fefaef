//! Grids without index buffers. A group of plain grids is stepped row by row, or tile by tile.

use glam::Vec3;

use super::layout::{Coefficients, Grid, SOFT};
use super::{pack_bending, pack_stretch};
use crate::scene::{Cloth, Collider, Form, Scene, StepRules};
use crate::solver::xpbd::setup::{Primitives, Setup};

/// A narrower grid would leave most lanes empty.
const NARROWEST: usize = 8;
/// A device has at most 65,535 workgroups each way.
const MOST_GRIDS: usize = 65_535;
const LONGEST: usize = 900_000;
/// The constants of a row depend on the pins and borders within this many rows.
const REACH: usize = 4;

#[derive(Default)]
pub struct Grids {
    /// Empty if the scene needs lists of its elements.
    pub grids: Vec<Grid>,
    /// For each row of each grid, its first coefficient. Rows that are alike share theirs.
    pub rows: Vec<u32>,
    pub coefficients: Vec<Coefficients>,
}

impl Grids {
    /// `None` unless the fused kernel handles all that is in the scene.
    pub fn new(scene: &Scene, h: f64) -> Option<Self> {
        if !is_handled(scene) {
            return None;
        }
        let mut all = Self::default();
        scene.placed_cloths().try_for_each(|(first, cloth)| all.add(first, cloth, h))?;
        Some(all)
    }

    /// The constants are those of the set-up of a shorter grid, which has one of each kind of row.
    fn add(&mut self, first: usize, cloth: &Cloth, h: f64) -> Option<()> {
        let ([across, down], [u, v]) =
            cloth.plain_grid().filter(|&([a, b], _)| a >= NARROWEST && a.max(b) <= LONGEST)?;
        let held = cloth.held();
        let (rows, mut kept, mut short) = (Vec::from_iter(held.chunks(across)), Vec::new(), Scene::new());
        let (first_row, first_coefficients) = (self.rows.len() as u32, self.coefficients.len());
        for alike in rows.chunk_by(|a, b| a == b) {
            for (at, &row) in alike.iter().enumerate() {
                kept.extend((at <= REACH || at + REACH >= alike.len()).then_some(row));
                self.rows.push((first_coefficients + (kept.len() - 1) * across) as u32);
            }
        }
        short.add(cloth.with_rows(&kept));
        let setup = Setup::new(&short, h);
        let bare = |particle: &crate::solver::xpbd::setup::Particle| Coefficients {
            inverse_mass: particle.inverse_mass as f32,
            ..Coefficients::default()
        };
        let mut coefficients: Vec<Coefficients> = setup.particles.iter().map(bare).collect();
        let threads = setup.threads(|thread| pack_stretch(&thread, &setup.particles, h));
        let mut softs = Vec::new();
        for thread in threads.iter().flat_map(|batch| &batch.rows) {
            let (soft, [a, b]) = (thread.kind & SOFT != 0, [thread.first, thread.second].map(|end| end as usize));
            let (inverse_effective_mass, axis) =
                (coefficients[a].inverse_mass + coefficients[b].inverse_mass, usize::from(b > a + 1));
            coefficients[a].pull[axis] =
                if soft { thread.stiffness } else { 1.0 / (inverse_effective_mass + thread.softness) };
            coefficients[a].damping[axis] = thread.damping;
            softs.push(soft);
        }
        for element in setup.bending_elements(|element| pack_bending(&element, h)).iter().flat_map(|batch| &batch.rows)
        {
            let [a, b, c, d] = element.particles.map(|particle| particle as usize);
            let (owner, kind) = if a == b { (a, usize::from(d > a + 1)) } else { (a.min(b).min(c).min(d), 2) };
            let coefficient = &mut coefficients[owner];
            (coefficient.bending[kind], coefficient.lag[kind]) =
                (element.bending * element.weights.z.powi(2), element.lag);
            coefficient.shear += element.shear;
        }
        // Soft threads among stiff ones would have to take their turns in the colours.
        softs.dedup();
        (softs.len() <= 1).then(|| {
            self.coefficients.append(&mut coefficients);
            self.grids.push(Grid {
                rest: Vec3::new(u.length() as f32, v.length() as f32, 4.0 * u.dot(v) as f32),
                soft: u32::from(softs == [true]),
                counts: [across as u32, down as u32],
                first: first as u32,
                first_row,
                gauge_lengths: [u, v].map(|edge| cloth.gauge_length(edge.length()) as f32).into(),
                is_rigid: cloth.stretching().is_none().into(),
                ..Grid::default()
            });
        })
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.coefficients[..])
    }
}

/// Every field is named, so that a new one does not compile until it is judged here.
fn is_handled(scene: &Scene) -> bool {
    let Scene {
        // These do not change a substep's kernel.
        duration: _,
        fps: _,
        integrator: _,
        substeps: _,
        appearance: _,
        // It has these.
        gravity: _,
        drag: _,
        wind: _,
        // These act only through loose particles.
        copies: _,
        pivot: _,
        coupling: _,
        tracks: _,
        cloths,
        colliders,
        self_collision,
        rules,
        particles,
        springs,
        rods,
        attractors,
        ropes,
    } = scene;
    let is_solid = |collider: &Collider| matches!(collider.form, Form::Sphere | Form::Plane(_) | Form::Capsule(_));
    let only_cloth = particles.is_empty() && ropes.is_empty() && springs.is_empty() && rods.is_empty();
    only_cloth && attractors.is_empty() && !self_collision && *rules == StepRules::new()
&& cloths.len() <= MOST_GRIDS
&& colliders.iter().all(is_solid)
// A solid that is thin enough to get between particles has primitives too.
&& !Primitives::is_needed(scene)
}
