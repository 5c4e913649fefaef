//! Whatever calls between steps can change in a scene, as both versions of a saved state hold it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::Invalid;
use crate::scene::{Attractor, Keyframes, Path, Scene, Wind};
use crate::simulation::misfit;

/// Keyframes, each after its time.
pub type Keys = Vec<(f64, [f64; 3])>;
type Lengths = Vec<(f64, f64)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Changes {
    gravity: [f64; 3],
    wind: Option<Air>,
    /// Each one's stiffness, damping and rest length.
    springs: Vec<[f64; 3]>,
    /// Each one's position, strength and softening.
    attractors: Vec<([f64; 3], f64, f64)>,
    /// Each one's path, and whether it has been pinned or let go.
    particles: Vec<(Option<Keys>, Option<bool>)>,
    colliders: Vec<Option<Keys>>,
    /// With each rope, its winch and whether it has been cut; with each cloth, the threads that have.
    ropes: Vec<(Pins, Lengths, bool)>,
    cloths: Vec<(Pins, Vec<usize>)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Air {
    velocity: [f64; 3],
    /// Its density, its coefficients of drag and of skin, and the speed and the size of its gusts.
    constants: [f64; 5],
    lift_coefficient: Option<f64>,
    seed: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Pins {
    moves: Vec<(i64, Keys)>,
    repinned: BTreeMap<usize, bool>,
}

pub fn keys(path: &Path) -> Keys {
    path.0.0.iter().map(|&(time, offset)| (time, offset.into())).collect()
}

pub fn path(keys: &Keys) -> Path {
    keys.iter().fold(Path::new(), |path, &(time, offset)| path.at(time, offset))
}

impl Pins {
    fn new(moves: &[(i64, Path)], repinned: &BTreeMap<usize, bool>) -> Self {
        Self { moves: moves.iter().map(|(index, path)| (*index, keys(path))).collect(), repinned: repinned.clone() }
    }

    fn parts(&self) -> (Vec<(i64, Path)>, BTreeMap<usize, bool>) {
        (self.moves.iter().map(|(index, keys)| (*index, path(keys))).collect(), self.repinned.clone())
    }

    fn fit(&self, particles: usize) -> bool {
        self.repinned.keys().all(|&particle| particle < particles)
    }
}

impl Changes {
    pub fn new(scene: &Scene) -> Self {
        let air = |wind: Wind| Air {
            velocity: wind.velocity.into(),
            constants: [wind.air_density, wind.drag_coefficient, wind.skin_coefficient, wind.gusts, wind.gust_size],
            lift_coefficient: wind.lift_coefficient,
            seed: wind.seed,
        };
        Self {
            gravity: scene.gravity.into(),
            wind: scene.wind.map(air),
            springs: scene.springs.iter().map(|it| [it.stiffness, it.damping, it.law().rest_length]).collect(),
            attractors: scene.attractors.iter().map(|it| (it.position.into(), it.strength, it.softening)).collect(),
            particles: scene.particles.iter().map(|it| (it.path.as_ref().map(keys), it.repinned)).collect(),
            colliders: scene.colliders.iter().map(|it| it.path.as_ref().map(keys)).collect(),
            ropes: scene
                .ropes
                .iter()
                .map(|it| (Pins::new(&it.moves, &it.repinned), it.winch.0.clone(), it.cut))
                .collect(),
            cloths: scene.cloths.iter().map(|it| (Pins::new(&it.moves, &it.repinned), it.cuts.clone())).collect(),
        }
    }

    pub fn applied_to(&self, scene: &Scene) -> Result<Scene, Invalid> {
        if !self.fit(scene) {
            return Err(misfit("its run was changed on the way, in parts that this scene does not have"));
        }
        let mut scene = scene.clone();
        let wind = |&Air { velocity, constants, lift_coefficient, seed }: &Air| {
            let [air_density, drag_coefficient, skin_coefficient, gusts, gust_size] = constants;
            Wind {
                velocity: velocity.into(),
                air_density,
                drag_coefficient,
                lift_coefficient,
                skin_coefficient,
                gusts,
                gust_size,
                seed,
            }
        };
        (scene.gravity, scene.wind) = (self.gravity.into(), self.wind.as_ref().map(wind));
        scene.attractors = self
            .attractors
            .iter()
            .map(|&(at, strength, softening)| Attractor::at(at, strength).softening(softening))
            .collect();
        for (spring, &[stiffness, damping, rest_length]) in scene.springs.iter_mut().zip(&self.springs) {
            (spring.stiffness, spring.damping, spring.rest_length) = (stiffness, damping, Some(rest_length));
        }
        for (particle, (keys, repinned)) in scene.particles.iter_mut().zip(&self.particles) {
            (particle.path, particle.repinned) = (keys.as_ref().map(path), *repinned);
        }
        scene
            .colliders
            .iter_mut()
            .zip(&self.colliders)
            .for_each(|(collider, keys)| collider.path = keys.as_ref().map(path));
        for (rope, (pins, winch, cut)) in scene.ropes.iter_mut().zip(&self.ropes) {
            ((rope.moves, rope.repinned), rope.winch, rope.cut) = (pins.parts(), Keyframes(winch.clone()), *cut);
        }
        for (cloth, (pins, cuts)) in scene.cloths.iter_mut().zip(&self.cloths) {
            ((cloth.moves, cloth.repinned), cloth.cuts) = (pins.parts(), cuts.clone());
        }
        scene.validate_parts()?;
        Ok(scene)
    }

    fn fit(&self, scene: &Scene) -> bool {
        let own = [self.springs.len(), self.particles.len(), self.colliders.len(), self.ropes.len(), self.cloths.len()];
        own == [
            scene.springs.len(),
            scene.particles.len(),
            scene.colliders.len(),
            scene.ropes.len(),
            scene.cloths.len(),
        ] && scene.ropes.iter().zip(&self.ropes).all(|(rope, (pins, ..))| pins.fit(rope.particle_count()))
            && scene.cloths.iter().zip(&self.cloths).all(|(cloth, (pins, cuts))| {
                pins.fit(cloth.particle_count())
                    && cuts.is_sorted()
                    && cuts.last().is_none_or(|&last| last < cloth.constraints().count())
            })
    }
}
