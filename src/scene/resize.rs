//! Scenes at another size: with more or fewer copies, or with finer or coarser nets and grids.

use glam::DVec3;

use super::check::{self, MAX_PARTICLES};
use super::{Cloth, Place, Point, Rope, Scene};
use crate::error::{Invalid, Result};

impl Scene {
    /// This scene with as near to `particles` particles as whole copies allow.
    ///
    /// The copies fill the space that the scene's own did. What had none gets them side by side. Particles are
    /// repeated only if the scene has no ropes or cloth, or repeats them already. A cloth's grid is made finer or
    /// coarser instead; and so is a net, if the scene's parts are tied together or collide.
    pub fn resized(&self, particles: usize) -> Result<Self> {
        /// The width of a band of new copies, as a share of the size of one.
        const BAND: f64 = 0.1;
        let settled = self.settled()?;
        let size = settled.size();
        check::count("particles", particles, 1..=MAX_PARTICLES)?;
        let has_lone_net = self.ropes.iter().any(|rope| rope.is_net() && rope.repeat.count == 1);
        if self.can_be_refined() && (self.reason_not_to_repeat().is_some() || has_lone_net && settled.self_collision) {
            let scene = self.refined(particles as f64 / self.particle_count() as f64);
            scene.validate_parts()?;
            return Ok(scene);
        }
        let meshed = self.cloths.iter().any(|cloth| !cloth.is_grid()).then_some("a cloth is a mesh");
        if let Some(reason) = self.reason_not_to_repeat().or(meshed) {
            return Err(Invalid::new("particles", format!("this scene cannot be resized, because {reason}")).into());
        }
        let kept =
            if self.copies.count == 1 && self.particle_count() > self.loose_count() { self.loose_count() } else { 0 };
        let growth = particles.saturating_sub(kept) as f64 / (self.particle_count() - kept) as f64;
        let mut scene = self.clone();
        if kept == 0 && !self.particles.is_empty() {
            scene.copies = self.copies.grown(growth, DVec3::Z * BAND * size);
        }
        for rope in &mut scene.ropes {
            let span = rope.point(rope.particles - 1) - rope.point(0);
            rope.repeat = rope.repeat.grown(growth, span.cross(DVec3::Y).normalize_or(DVec3::Z) * BAND * span.length());
        }
        scene.cloths.iter_mut().for_each(|cloth| *cloth = cloth.refined(growth));
        scene.validate_parts()?;
        Ok(scene)
    }

    fn can_be_refined(&self) -> bool {
        let has_sheet = self.ropes.iter().any(Rope::is_net) || !self.cloths.is_empty();
        has_sheet && self.cloths.iter().all(Cloth::is_grid) && self.copies.count == 1
    }

    /// With about `growth` times as many particles in each net and grid, and every tie at the nearest of them.
    fn refined(&self, growth: f64) -> Self {
        let mut scene = self.clone();
        scene.ropes.iter_mut().for_each(|rope| *rope = rope.refined(growth));
        scene.cloths.iter_mut().for_each(|cloth| *cloth = cloth.refined(growth));
        let (ropes, cloths) = (scene.ropes.clone(), scene.cloths.clone());
        for Point(place) in scene.joined_points() {
            match place {
                Place::Loose(_) => {}
                Place::OnRope { rope, index } => *index = self.ropes[*rope].nearest_in(&ropes[*rope], *index),
                Place::OnCloth { cloth, index } => *index = self.cloths[*cloth].nearest_in(&cloths[*cloth], *index),
            }
        }
        scene
    }
}

/// The place in a grid of one fineness that is nearest to a place in the same grid of another.
pub(super) fn nearest(index: usize, from: [usize; 2], to: [usize; 2]) -> i64 {
    let [i, j] = [(0, index % from[0]), (1, index / from[0])]
        .map(|(axis, at)| (at as f64 * (to[axis] - 1) as f64 / (from[axis] - 1) as f64).round());
    (j * to[0] as f64 + i) as i64
}

/// The counts of a grid with about `growth` times as many places.
pub(super) fn counts(counts: [usize; 2], growth: f64) -> [usize; 2] {
    counts.map(|count| ((count as f64 * growth.sqrt()) as usize).max(2))
}

/// Moving pins at their new places, of which two may have become one.
pub(super) fn moves<T: Clone>(moves: &[(i64, T)], nearest: impl Fn(i64) -> i64) -> Vec<(i64, T)> {
    let mut moves: Vec<_> = moves.iter().map(|(index, path)| (nearest(*index), path.clone())).collect();
    moves.sort_by_key(|&(index, _)| index);
    moves.dedup_by_key(|&mut (index, _)| index);
    moves
}
