//! Random valid scenes that mix every feature. Each agrees across backends and keeps its lengths, or is refused with a
//! reason before it starts.

use tautline::glam::DVec3;
use tautline::verify::{self, DEFAULT_TOLERANCE};
use tautline::{Backend, Collider, Error, Integrator, Options, Particle, Path, Rod, Rope, Scene, Simulation};

use crate::backends::seeds;
use crate::mixer::{mixture, without_bodies};
use crate::support::*;

/// Seeds in which a jerk, a wedge or a contact that rounding decides makes the most of a weakness.
const HARD: [u64; 9] = [125, 1073, 1255, 3194, 3256, 3816, 4319, 4674, 4989];
/// A sticky floor rises under a pendulum. `xpbd` must let it slide free, where exact friction would jam it.
const WEDGE: u64 = 2797;

#[derive(Default)]
pub struct Verdicts {
    pub verified: usize,
    pub refused: usize,
    failures: Vec<String>,
}

impl Verdicts {
    /// Returns the fast path that the scene took.
    pub fn add(&mut self, name: impl std::fmt::Display, scene: &Scene, options: Options) -> Option<&'static str> {
        let mut simulation = match Simulation::new(scene, options) {
            Err(Error::Invalid(_)) => {
                self.refused += 1;
                return None;
            }
            started => started.unwrap(),
        };
        let name =
            format!("{name}: {} on {} with {}", simulation.integrator(), simulation.backend(), simulation.substeps());
        match verify::run(&mut simulation, DEFAULT_TOLERANCE, || ()) {
            Ok(report) if report.passed() => self.verified += 1,
            Ok(report) => {
                let failed = report.checks.iter().filter(|it| !it.passed());
                let failed =
                    Vec::from_iter(failed.map(|it| format!("{}: {:.1e} over {:.1e}", it.name, it.error, it.tolerance)));
                self.failures.push(format!("{name}: {failed:?} {:?}", report.divergence.map(|it| it.stage)));
            }
            Err(error) => self.failures.push(format!("{name}: {error}")),
        }
        simulation.fast_path()
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        let counts = format!("{} verified, {} refused, {} failed", self.verified, self.refused, self.failures.len());
        println!("{counts}");
        assert!(self.failures.is_empty() && self.verified > 5 * self.refused, "{counts}\n{}", self.failures.join("\n"));
    }
}

#[test]
fn each_mixture_verifies_or_is_refused_with_a_reason() {
    let mut verdicts = Verdicts::default();
    for seed in seeds(60) {
        // A software adapter takes seconds to compile each scene's shaders.
        for options in fast_backends().take(if seed % 15 == 0 && seed < 60 { 2 } else { 1 }) {
            verdicts.add(seed, &mixture(seed), options);
        }
    }
    verdicts.assert_sound();
}

#[test]
fn the_hard_mixtures_verify() {
    let mut verdicts = Verdicts::default();
    HARD.into_iter().for_each(|seed| _ = verdicts.add(seed, &without_bodies(seed).finish(), Backend::Cpu.into()));
    verdicts.add(WEDGE, without_bodies(WEDGE).finish().set_integrator(Integrator::Xpbd), Backend::Cpu.into());
    verdicts.assert_sound();
    assert_eq!(verdicts.refused, 0);
}

#[test]
fn a_speed_along_a_rigid_link_at_the_start_leaves_its_length_alone() {
    for (seed, is_rod) in seeds(4).zip([true, false].into_iter().cycle()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (size, mut scene) = (log_uniform(&mut random, 1e-3, 1e3), Scene::new());
        let end = size * DVec3::NEG_Y;
        let load = scene.add(Particle::at(end).mass(1.0).velocity((G * size).sqrt() * DVec3::new(0.3, -1.0, 0.0)));
        if is_rod {
            let pin = scene.add(Particle::at([0.0; 3]).fixed());
            scene.add(Rod::between(pin, load));
        } else {
            scene.add(Rope::between([0.0; 3], end).particles(5).linear_density(0.01 / size).pin(0).tie_end(load));
        }
        scene.set_integrator(Integrator::Implicit).set_fps(50.0 * (G / size).sqrt()).set_substeps(Some(1));
        for mut simulation in on_each_backend(&scene) {
            simulation.step().unwrap();
            let state = simulation.read().unwrap();
            let measures = simulation.measure(&state).unwrap();
            assert!(measures.rod_error.max(measures.rope_error) < 1e-4, "{measures:?} on {simulation:?}");
        }
    }
}

#[test]
fn what_starts_overlapping_is_not_thrown_however_large_it_is() {
    let square = |height| sheet(4, 300.0, height).thickness(4.0);
    let [mut buried, mut stacked] = [only(square(-3.0)), only(square(0.0))];
    buried.add(Collider::plane([0.0; 3], DVec3::Y));
    stacked.set_self_collision(true).add(square(2.0));
    for scene in [&mut buried, &mut stacked] {
        for mut simulation in on_each_backend(scene.set_gravity([0.0; 3])) {
            let speed = top_speed(&state_at(&mut simulation, 0.05));
            assert!(speed > 0.05 && speed < 1.0, "{speed} m/s on {simulation:?}");
        }
    }
}

#[test]
fn a_rod_that_cannot_keep_its_length_is_named() {
    let mut scene = Scene::new();
    let mover = scene.add(Particle::at([0.0; 3]).path(Path::new().at(1.0, [-1.0, 0.0, 0.0])));
    let [pin, middle] = [Particle::at([1.0, 0.0, 0.0]).fixed(), Particle::at([0.5, -0.1, 0.0]).mass(1.0)];
    let [pin, middle] = [pin, middle].map(|particle| scene.add(particle));
    let mut direct = scene.clone();
    direct.add(Rod::between(mover, pin));
    let refusal = Simulation::new(&direct, Backend::Cpu).unwrap_err().to_string();
    assert!(refusal.contains("rod.0.between") && refusal.contains("2.0000 m at t = 1 s"), "{refusal}");
    scene.add(Rod::between(mover, middle));
    scene.add(Rod::between(middle, pin));
    for mut simulation in on_each_backend(&scene) {
        let error = (0..60).try_for_each(|_| simulation.step()).and_then(|()| simulation.finish()).unwrap_err();
        assert!(matches!(&error, Error::Rope(fault) if fault.rope.starts_with("rod.")), "{error}");
    }
}

#[test]
fn a_rope_too_stiff_for_its_substep_is_not_credited_with_energy_that_it_lacks() {
    let mut scene = alone(cord([0.0; 3], [0.0, -1.0, 0.0], 6).axial_stiffness(1e9).end_mass(1.0).pin(0));
    scene.set_integrator(Integrator::Xpbd).set_duration(0.2);
    for mut simulation in on_each_backend(&scene) {
        let frames = all_frames(&mut simulation);
        let energies = Vec::from_iter(frames.iter().map(|state| simulation.measure(state).unwrap().energy()));
        // The weight sinks by some millimetres, which is worth about 0.01 J.
        assert!(energies.iter().all(|energy| energy - energies[0] < 1e-3), "{energies:?} on {simulation:?}");
    }
}
