//! Grids without index buffers. A scene of nothing but plain grids is stepped row by row, or tile by tile.

use glam::Vec3;

use super::layout::{Panel, SOFT, Stitch};
use super::{pack_patch, pack_thread};
use crate::scene::{Cloth, Collider, Form, Scene, StepRules};
use crate::weave::{Crowd, Weave};

/// A narrower grid would leave most lanes empty.
const NARROWEST: usize = 8;
/// A device has at most 65,535 workgroups each way.
const MOST_PANELS: usize = 65_535;
const LONGEST: usize = 900_000;
/// The constants of a row depend on the pins and borders within this many rows.
const REACH: usize = 4;

#[derive(Default)]
pub struct Panels {
    /// Empty if the scene needs lists of its elements.
    pub panels: Vec<Panel>,
    /// For each row of each panel, its first stitch. Rows that are alike share theirs.
    pub rows: Vec<u32>,
    pub stitches: Vec<Stitch>,
}

impl Panels {
    /// `None` unless the fused kernel handles all that is in the scene.
    pub fn new(scene: &Scene, h: f64) -> Option<Self> {
        if !is_handled(scene) {
            return None;
        }
        let mut all = Self::default();
        scene.placed_cloths().try_for_each(|(first, cloth)| all.add(first, cloth, scene.hand, h))?;
        Some(all)
    }

    /// The constants are those of the weave of a shorter grid, which has one of each kind of row.
    fn add(&mut self, first: usize, cloth: &Cloth, hand: Option<(usize, f64)>, h: f64) -> Option<()> {
        let ([across, down], [u, v]) =
            cloth.plain_grid().filter(|&([a, b], _)| a >= NARROWEST && a.max(b) <= LONGEST)?;
        let held = cloth.held();
        let (rows, mut kept) = (Vec::from_iter(held.chunks(across).enumerate()), Vec::new());
        let hand = hand.and_then(|(particle, mass)| Some((particle.checked_sub(first)?, mass)));
        let (mut short, in_hand) = (Scene::new(), |row: usize| hand.filter(|hand| hand.0 / across == row));
        let (first_row, first_stitch) = (self.rows.len() as u32, self.stitches.len());
        for alike in rows.chunk_by(|a, b| a.1 == b.1 && in_hand(a.0) == in_hand(b.0)) {
            for (at, &(number, row)) in alike.iter().enumerate() {
                short.hand = short.hand.or(in_hand(number).map(|(it, mass)| (kept.len() * across + it % across, mass)));
                kept.extend((at <= REACH || at + REACH >= alike.len()).then_some(row));
                self.rows.push((first_stitch + (kept.len() - 1) * across) as u32);
            }
        }
        short.add(cloth.with_rows(&kept));
        let weave = Weave::new(&short, h);
        let bare = |bead: &crate::weave::Bead| Stitch { inverse_mass: bead.inverse_mass as f32, ..Stitch::default() };
        let mut stitches: Vec<Stitch> = weave.beads.iter().map(bare).collect();
        let threads = weave.threads(|thread| pack_thread(&thread, &weave.beads, h));
        let mut softs = Vec::new();
        for thread in threads.iter().flat_map(|batch| &batch.rows) {
            let (soft, [a, b]) = (thread.kind & SOFT != 0, [thread.first, thread.second].map(|end| end as usize));
            let (mobility, axis) = (stitches[a].inverse_mass + stitches[b].inverse_mass, usize::from(b > a + 1));
            stitches[a].pull[axis] = if soft { thread.stiffness } else { 1.0 / (mobility + thread.softness) };
            stitches[a].damping[axis] = thread.damping;
            softs.push(soft);
        }
        for patch in weave.patches(|patch| pack_patch(&patch, h)).iter().flat_map(|batch| &batch.rows) {
            let [a, b, c, d] = patch.beads.map(|bead| bead as usize);
            let (owner, kind) = if a == b { (a, usize::from(d > a + 1)) } else { (a.min(b).min(c).min(d), 2) };
            let stitch = &mut stitches[owner];
            (stitch.bending[kind], stitch.lag[kind]) = (patch.bending * patch.weights.z.powi(2), patch.lag);
            stitch.shear += patch.shear;
        }
        // Soft threads among stiff ones would have to take their turns in the colours.
        softs.dedup();
        (softs.len() <= 1).then(|| {
            self.stitches.append(&mut stitches);
            self.panels.push(Panel {
                rest: Vec3::new(u.length() as f32, v.length() as f32, 4.0 * u.dot(v) as f32),
                soft: u32::from(softs == [true]),
                counts: [across as u32, down as u32],
                first: first as u32,
                first_row,
                gauge_lengths: [u, v].map(|edge| cloth.gauge_length(edge.length()) as f32).into(),
                is_rigid: cloth.stretching().is_none().into(),
                ..Panel::default()
            });
        })
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.stitches[..])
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
        hand: _,
        // These act only through loose particles.
        copies: _,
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
&& cloths.len() <= MOST_PANELS
&& colliders.iter().all(is_solid)
// A solid that is thin enough to get between particles has facets too.
&& !Crowd::is_needed(scene)
}
