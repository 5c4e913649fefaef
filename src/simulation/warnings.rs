//! Scenes that are valid, but may not do what their authors expect.

use super::Simulation;
use crate::model::rates::Rates;
use crate::scene::{Collider, Form, PointMass, Rope, SKIN};
use crate::solver::explicit::reference::Reference;
use crate::state::State;

/// A depth of this share of the scene can be seen.
const VISIBLE_DEPTH: f64 = 1e-3;
/// Radians of a drive or of an orbit in one substep, past which the motion is plainly wrong.
const LARGEST_FORCING_ANGLE: f64 = 0.25;
/// With more substeps than this, a run can seem to hang.
const SLOWEST: u32 = 50_000;
/// A rod that carries this many times all the loads is within a hair of straight.
const MOST_LEVERAGE: f64 = 1e4;

impl Simulation {
    /// A sentence for each thing in the scene that is allowed, but is more often a slip.
    pub fn warnings(&self) -> Vec<String> {
        let (scene, mut warnings) = (self.scene.thinned(9), self.scene.likely_slips());
        let (given, needed) = (self.schedule.substeps, self.schedule.substeps_needed);
        if given < needed && scene.substeps.is_none() {
            let harm = "so threads and ropes will stretch, and what is very stiff or damped will be less so";
            warnings
                .push(format!("this scene needs {needed} substeps and gets {given}, {harm}; set `substeps` for more"));
        } else if given < needed && !self.has_an_assigned_step() {
            warnings.push(format!("substeps = {given} may be inaccurate or unstable; this scene would get {needed}"));
        } else if scene.substeps.is_none() && given > SLOWEST {
            let method = self.schedule.integrator;
            warnings.push(format!("`{method}` needs {given} substeps a frame here, so the run will be slow"));
        }
        for (index, cloth) in scene.cloths.iter().enumerate().filter(|(_, cloth)| !cloth.repairs().is_empty()) {
            warnings.push(format!("the mesh of cloth.{index} was mended. {}", cloth.repairs().join("; ")));
        }
        if scene.frames() == 0 && scene.duration > 0.0 {
            warnings.push("the duration is less than half a frame, so a run has no frames; raise `fps`".into());
        }
        if scene.has_fields()
            && Rates::new(&scene).forcing.iter().any(|forcing| forcing * self.schedule.h > LARGEST_FORCING_ANGLE)
        {
            let cause =
                "a drive is too fast, or a particle may pass an attractor too closely, for the substeps to follow";
            warnings.push(format!("{cause}; give the attractor a `softening`, or set more `substeps`"));
        }
        let size = scene.size();
        if !self.schedule.integrator.is_explicit() {
            let limp = |rope: &Rope| !rope.clamps.is_empty() && rope.bending_stiffness == 0.0;
            let say = |index| format!("rope.{index} has no `bending_stiffness`, so its clamp is only a pin");
            warnings.extend(scene.ropes.iter().position(limp).map(say));
            let buries = |solid: &Collider| {
                let surface = solid.surface();
                solid.form != Form::Mesh
                    && scene
                        .point_masses()
                        .any(|point| !point.fixed && surface(point.position - solid.center).0 < -VISIBLE_DEPTH * size)
            };
            let say =
                |index| format!("a particle starts inside collider.{index}, and is eased out if it has a way out");
            warnings.extend(scene.colliders.iter().position(buries).map(say));
            return warnings;
        }
        if self.has_rods_pulled_straight() {
            warnings.push(
                "rods in a straight line cannot carry a load across it, so their tensions mean nothing; let them sag"
                    .into(),
            );
        }
        let holds = |sphere: &Collider, point: &PointMass| {
            let offset = point.position - sphere.center;
            !point.fixed
                && sphere.sticky
                && offset.length() < sphere.radius - SKIN * sphere.contact_scale(offset, sphere.radius)
        };
        if let Some(index) =
            scene.point_masses().find_map(|point| scene.colliders.iter().position(|sphere| holds(sphere, &point)))
        {
            warnings
                .push(format!("a particle starts inside collider.{index}, and stays put while it is pressed inward"));
        }
        warnings
    }

    /// Whether the scene names a method and a stable step for it, as an assignment does.
    fn has_an_assigned_step(&self) -> bool {
        /// Radians of the fastest spring's swing in a substep, up to which the methods that keep energy are stable.
        const STABLE_ANGLE: f64 = 2.0;
        let stable = || {
            let Rates { ringing, decay, .. } = Rates::new(&self.scene.thinned(1));
            ringing
                .iter()
                .zip(decay)
                .all(|(ringing, decay)| (ringing + decay + self.scene.drag) * self.schedule.h < STABLE_ANGLE)
        };
        self.scene.integrator.is_explicit()
            && !self.scene.integrator.gains_energy()
            && self.scene.rods.is_empty()
            && stable()
    }

    fn has_rods_pulled_straight(&self) -> bool {
        let scene = &self.scene;
        if scene.rods.len() < 2 || scene.copies.count > 1 {
            return false;
        }
        let start = State::at_start(scene);
        let shortest = scene.bars().map(|bar| bar.length).fold(f64::INFINITY, f64::min);
        let moving = scene.point_masses().filter(|point| !point.fixed);
        let weight: f64 = moving
            .map(|point| point.mass * (scene.gravity.length() + point.velocity.length_squared() / shortest))
            .sum();
        let load = weight + scene.links().map(|link| link.law.tension(&start, link.ends).abs()).sum::<f64>();
        // They are slack to first order, so the load must be given time to move.
        let mut reference = Reference::new(scene);
        reference.load(start.samples());
        reference.advance(self.schedule.program.explicit(), &self.schedule.stride(scene, 0, 1), |_, _| ());
        let mut loaded = State::empty(0, 0.0, scene.particle_count());
        reference.read(&mut loaded);
        load > 0.0 && self.rod_tensions(&loaded).iter().any(|tension| tension.abs() > MOST_LEVERAGE * load)
    }
}
