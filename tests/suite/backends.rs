//! The fast backends agree with the reference, and each repeats itself exactly.

use tautline::verify::{self, DEFAULT_TOLERANCE};
use tautline::{Backend, Collider, Integrator, Options, Particle, Rope, Scene, SceneFile, Simulation, bench};

use crate::machine;
use crate::support::*;

#[track_caller]
pub fn assert_verifies(scene: &Scene, context: impl std::fmt::Debug) {
    for options in fast_backends() {
        let mut simulation = Simulation::new(scene, options).unwrap();
        let report = verify::run(&mut simulation, DEFAULT_TOLERANCE, || ());
        assert!(report.as_ref().is_ok_and(verify::Report::passed), "{context:?} on {simulation:?}: {report:#?}");
    }
}

#[test]
fn every_built_in_scene_verifies() {
    for file in SceneFile::catalog() {
        let mut scene = file.scene().unwrap();
        if scene.particle_count() > 1000 {
            scene = scene.resized(700).unwrap();
        }
        assert_verifies(scene.set_duration(1.5), file.name());
    }
}

/// Ropes of every length around the widths of a SIMD packet and of a workgroup, at scales from cm to 100 m.
fn random_scene(seed: u64) -> Scene {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (size, mass) = (log_uniform(random, 0.05, 100.0), log_uniform(random, 1e-4, 1e3));
    let center = in_cube(random) * log_uniform(random, 0.1, 1e4);
    let mut scene = Scene::new();
    scene.set_duration(0.5).set_gravity(in_cube(random) * 8.0 * size).set_drag(f64::from(random.u8(0..3)));
    scene.set_integrator(Integrator::ALL[seed as usize % Integrator::ALL.len()]);
    for _ in 0..random.usize(1..4) {
        let particles = random.choice([2, 3, 15, 16, 17, 63, 64, 65, 255, 256, 257, 513]).unwrap();
        let rope = Rope::between(center + size * in_cube(random), center + size * in_cube(random)).particles(particles);
        let rope = rope.particle_mass(mass).end_mass(mass * log_uniform(random, 0.01, 100.0)).radius(0.01 * size);
        let rope =
            rope.spring_stiffness(mass * log_uniform(random, 10.0, 1e4)).damping(mass * f64::from(random.u8(0..2)));
        scene.add(rope.pin(random.i64(-2..2)).repeat(random.usize(1..4), 0.1 * size * in_cube(random)));
        scene.add(Particle::at(center + size * in_cube(random)).velocity(size * in_cube(random)).mass(mass));
        scene.add(Collider::sphere(center + size * in_cube(random), size * (0.2 + 0.4 * random.f64())).sticky());
    }
    scene
}

/// `TAUTLINE_TEST_SEEDS` asks for a longer search.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("TAUTLINE_TEST_SEEDS").map_or(usual, |seeds| seeds.parse().unwrap())
}

#[test]
fn random_scenes_verify() {
    seeds(12).for_each(|seed| assert_verifies(&random_scene(seed), seed));
}

#[test]
fn no_f32_backend_meets_an_f64_tolerance() {
    let mut scene = Scene::built_in("rope-sphere").unwrap();
    for options in fast_backends() {
        let mut simulation = Simulation::new(scene.set_duration(0.2), options).unwrap();
        assert!(!verify::run(&mut simulation, 1e-12, || ()).unwrap().passed());
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let mut scene = Scene::new();
    scene.add(level_rope(40, 10.0, 500.0).pin_ends().repeat(300, [0.0, 0.0, 0.01]));
    scene.add(level_rope(20_000, 10.0, 500.0).damping(1.0).pin_ends());
    scene.add(Collider::sphere([4.0, -1.1, 0.2], 1.0).sticky());
    let [alone, shared] = [1, 3].map(|threads| {
        let mut simulation = Simulation::new(&scene, Options::new(Backend::Cpu).threads(threads)).unwrap();
        assert!(simulation.hardware().contains(&format!("{threads} thread")));
        state_at(&mut simulation, 0.3)
    });
    assert!(alone == shared);
}

#[test]
fn a_reset_run_repeats_exactly_however_often_it_is_read() {
    for mut simulation in on_each_backend(&random_scene(3)) {
        let watched = all_frames(&mut simulation).pop().unwrap();
        simulation.reset().unwrap();
        assert!(state_at(&mut simulation, watched.time()) == watched, "{simulation:?}");
    }
}

#[test]
fn auto_never_takes_a_software_adapter() {
    let Some(gpu) = machine::gpu() else { return };
    let simulation = Simulation::new(&random_scene(0), Options::new(Backend::Auto).gpu(gpu)).unwrap();
    assert_eq!(simulation.backend(), if gpu.is_software() { Backend::Cpu } else { Backend::Gpu });
}

#[test]
fn a_large_scene_takes_at_most_200_bytes_a_particle() {
    let mut scene = Scene::built_in("rope-sphere").unwrap().resized(200_000).unwrap();
    let workload = bench::Workload::new(scene.set_duration(0.1)).unwrap();
    for options in fast_backends() {
        let timing = workload.time(options).unwrap();
        assert!((60..=200).contains(&(timing.memory / timing.particles)), "{timing:?}");
        assert!(timing.error > 0.0 && timing.error < DEFAULT_TOLERANCE, "{timing:?}");
    }
}
