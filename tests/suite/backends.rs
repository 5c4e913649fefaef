//! The fast backends agree with the reference, and each repeats itself exactly.

use tautline::glam::DVec3;
use tautline::verify::{self, DEFAULT_TOLERANCE};
use tautline::*;

use crate::support::*;

/// An `fps` for scenes of many substeps. `verify` steps to each window from its frame's start, so short frames cost less.
const SHORT_FRAMES: f64 = 240.0;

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
        let cloth = scene.handles::<Cloth>().len() > 0;
        if scene.particle_count() > 1000 {
            scene = scene.resized(if cloth { 150 } else { 700 }).unwrap_or(scene);
        }
        let planned = Simulation::new(&scene, Backend::Cpu).unwrap();
        if cloth && planned.substeps() > 32 {
            scene.set_fps(SHORT_FRAMES);
        }
        // Cloth, a large direct solve, and ropes that press on each other are slow on a software adapter.
        let is_large = planned.uses(Integrator::Implicit) && scene.particle_count() > 200;
        let duration = if cloth || is_large || file.name() == "knot" { 0.6 } else { 1.5 };
        let duration = if scene.handles::<Body>().len() > 0 { 0.3 } else { duration };
        let duration = if scene.particle_count() > 1000 { 0.02 } else { duration };
        assert_verifies(scene.set_duration(duration), file.name());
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

/// Springs, rods, a cart, attractors, drives, a tied rope and a sphere, joined at random.
fn random_machine(seed: u64) -> Scene {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (size, mass) = (log_uniform(random, 0.1, 30.0), log_uniform(random, 1e-3, 1e3));
    let center = in_cube(random) * log_uniform(random, 0.1, 1e3);
    let mut scene = Scene::new();
    scene.set_duration(0.6).set_gravity(in_cube(random) * 8.0 * size).set_drag(f64::from(random.u8(0..2)));
    let constrained = !seed.is_multiple_of(3);
    scene.set_integrator(if constrained {
        Integrator::Auto
    } else {
        Integrator::ALL[random.usize(..Integrator::ALL.len())]
    });
    let mut parts = vec![scene.add(Particle::at(center).fixed())];
    if constrained && random.bool() {
        let points: Vec<_> = (0..5).map(|_| center + 0.5 * size * in_cube(random)).collect();
        let track = Track::through(points.clone()).friction(0.2 * f64::from(random.u8(0..3)));
        let track = scene.add(if random.bool() { track.closed() } else { track });
        parts.push(scene.add(
            Particle::at(points[1].midpoint(points[2])).velocity(size * in_cube(random)).mass(mass).on_track(track),
        ));
    }
    for _ in 0..random.usize(1..5) {
        let particle = Particle::at(center + size * in_cube(random)).mass(mass * log_uniform(random, 0.2, 5.0));
        let driven = particle.clone().drive(mass * size * in_cube(random), 3.0 * random.f64(), random.f64());
        let (new, old) =
            (scene.add(if random.u8(0..4) == 0 { driven } else { particle }), parts[random.usize(..parts.len())]);
        let spring =
            Spring::between(old, new, mass * log_uniform(random, 5.0, 500.0)).rest_length(size * (0.3 + random.f64()));
        let spring = spring.damping_ratio(0.3 * f64::from(random.u8(0..3)));
        match random.u8(0..4) {
            0 | 1 if constrained => _ = scene.add(Rod::between(old, new)),
            2 => _ = scene.add(spring.pull_only()),
            _ => _ = scene.add(spring),
        }
        parts.push(new);
    }
    if random.bool() {
        scene.add(Attractor::at(center + size * in_cube(random), 2.0 * size.powi(3)).softening(0.2 * size));
    }
    if random.bool() {
        let rope =
            Rope::between(center, center + size * in_cube(random)).particles(random.choice([2, 3, 20, 300]).unwrap());
        scene.add(
            rope.particle_mass(0.05 * mass)
                .spring_stiffness(100.0 * mass)
                .tie_start(parts[random.usize(1..parts.len())]),
        );
    }
    if random.u8(0..3) == 0 {
        scene.add(Collider::sphere(center + size * in_cube(random), 0.5 * size).sticky());
    }
    scene
}

#[test]
fn random_machines_verify() {
    seeds(18).for_each(|seed| assert_verifies(&random_machine(seed), seed));
}

#[test]
fn a_rope_at_rest_on_a_sphere_still_gets_a_verdict() {
    for radius in [1.0, 100.0] {
        let mut scene = Scene::new();
        let rope = Rope::between([-1.0, 0.2, 0.0], [1.0, 0.5, 0.0]).particles(20).linear_density(0.1);
        scene.set_duration(2.0).add(rope.axial_stiffness(30.0).damping(0.1));
        scene.add(Collider::sphere([0.0, -radius, 0.0], radius).sticky());
        assert_verifies(&scene, radius);
    }
}

#[test]
fn motion_that_decays_past_the_smallest_f32_verifies() {
    let mut scene = Scene::new();
    scene
        .set_gravity([0.0; 3])
        .set_drag(60.0)
        .set_duration(2.0)
        .add(Particle::at([0.0; 3]).velocity([10.0, 10.0, 0.0]));
    assert_verifies(&scene, "drag");
}

#[test]
fn the_cpu_leaves_no_subnormals_on_any_thread_and_its_caller_still_has_them() {
    for (copies, threads) in [(1, 1), (20_000, 2)] {
        let mut scene = Scene::new();
        scene.set_gravity([0.0; 3]).set_drag(100.0).add(Particle::at([0.0; 3]).velocity([1e-30, 0.0, 0.0]));
        let scene = scene.resized(copies).unwrap();
        let mut simulation = Simulation::new(&scene, Options::new(Backend::Cpu).threads(Some(threads))).unwrap();
        assert!(simulation.hardware().contains(&format!("{threads} thread")), "{}", simulation.hardware());
        // By now the speed would be 2·10⁻⁴¹ m/s.
        let speed = top_speed(&state_at(&mut simulation, 0.25));
        assert!(speed == 0.0 || speed >= f32::MIN_POSITIVE.into() && speed < 1e-35, "{speed}");
        assert!((std::hint::black_box(f32::MIN_POSITIVE) / 2.0).is_subnormal());
    }
}

#[test]
fn verify_reports_an_unstable_scene_as_a_blow_up_and_not_as_a_fault() {
    let mut scene = Scene::new();
    scene.set_substeps(30).add(level_rope(20, 1.0, 1e8).pin(0));
    for options in fast_backends() {
        let mut simulation = Simulation::new(&scene, options).unwrap();
        assert!(simulation.warnings()[0].contains("unstable"));
        assert!(matches!(verify::run(&mut simulation, DEFAULT_TOLERANCE, || ()), Err(Error::BlowUp(_))));
    }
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
fn a_large_scene_takes_at_most_200_bytes_a_particle() {
    let mut scene = Scene::built_in("rope-sphere").unwrap().resized(200_000).unwrap();
    let workload = bench::Workload::new(scene.set_duration(0.1)).unwrap();
    for options in fast_backends() {
        let timing = workload.time(options).unwrap();
        assert!((60..=200).contains(&(timing.memory / timing.particles)), "{timing:?}");
        assert!(timing.error > 0.0 && timing.error < DEFAULT_TOLERANCE, "{timing:?}");
    }
}

/// A rope of any size, load and stiffness that falls among colliders of any shape.
fn random_rope(seed: u64) -> Scene {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (size, links) = (log_uniform(random, 0.3, 20.0), log_uniform(random, 2.0, 100.0) as usize);
    let mut rope = cord([0.0; 3], size * in_cube(random).normalize(), links).radius(2e-3 * size).pin(0);
    rope = rope.end_mass(0.1 * size / links as f64 * log_uniform(random, 0.1, 1e6));
    rope = if random.bool() { rope.length(size * log_uniform(random, 1.01, 1.5)) } else { rope };
    let bending = f64::from(random.u8(0..2)) * size.powi(3) * log_uniform(random, 1e-6, 0.1);
    let mut scene = alone(rope.bending_stiffness(bending));
    for _ in 0..random.usize(0..3) {
        let (center, reach) = (size * (0.3 * in_cube(random) - DVec3::Y), 0.2 * size * in_cube(random));
        let shapes = [
            Collider::sphere(center, reach.length()),
            Collider::capsule(center - 3.0 * reach, center + 3.0 * reach, 0.05 * size),
            Collider::cuboid(center, reach.abs() + 0.05 * size),
            Collider::plane(center, [0.1, 1.0, 0.0]),
        ];
        scene.add(random.choice(shapes).unwrap().friction(random.f64()));
    }
    scene.set_duration(0.7 * size.sqrt()).clone()
}

#[test]
fn random_ropes_verify() {
    seeds(10).for_each(|seed| assert_verifies(&random_rope(seed), seed));
}

/// A cloth of any size and material in any air, which falls on a collider of any shape and may have a rope.
fn random_cloth(seed: u64) -> Scene {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (size, density) = (log_uniform(random, 0.1, 10.0), log_uniform(random, 0.02, 5.0));
    let (center, weight) = (in_cube(random) * log_uniform(random, 0.1, 1e3), density * G * size);
    let [u, v] = [DVec3::X, DVec3::Z].map(|axis| size * (axis + 0.3 * in_cube(random)));
    let cloth = Cloth::grid(center - (u + v) / 2.0, u, v).particles(random.usize(2..9), random.usize(2..9));
    let cloth =
        cloth.area_density(density).thickness(0.005 * size).shear_stiffness(weight * log_uniform(random, 0.1, 10.0));
    let cloth = cloth.bending_stiffness(weight * size * size * log_uniform(random, 1e-6, 1e-2));
    let cloth = match random.u8(0..4) {
        0 => cloth.stretch_stiffness(weight * log_uniform(random, 5.0, 1e5)),
        1 => cloth.stretch_stiffness(30.0 * weight).tear_strain(0.05),
        _ => cloth,
    };
    let mut scene = Scene::new();
    let cloth = scene.add(if random.bool() { cloth.pin(0) } else { cloth });
    if random.bool() {
        let rope = Rope::between(center, center + size * DVec3::Y).particles(5).linear_density(0.1 * density * size);
        scene.add(rope.radius(0.01 * size).tie_start(cloth.particle(-1)).pin(-1));
    }
    let wind = Wind::new(in_cube(random) * weight.sqrt()).gusts(f64::from(random.u8(0..2))).gust_size(size);
    let (below, reach) = (center - 0.6 * size * DVec3::Y, 0.3 * size * in_cube(random).normalize());
    let pyramid = Mesh::new([DVec3::Y, DVec3::X, DVec3::Z, -DVec3::ONE], [[0, 1, 2], [0, 2, 3], [0, 3, 1]]);
    let shapes = [
        Collider::sphere(below, reach.length()),
        Collider::capsule(below - reach, below + reach, 0.02 * size),
        Collider::cuboid(below, reach.abs() + 0.05 * size),
        Collider::plane(below, [0.1, 1.0, 0.0]),
        Collider::mesh(&pyramid.scaled(0.3 * size).moved(below)),
    ];
    scene.add(shapes[seed as usize % shapes.len()].clone().friction(random.f64()));
    scene
        .set_wind(random.bool().then_some(wind))
        .set_self_collision(random.bool())
        .set_duration(0.5 * size.sqrt())
        .set_fps(if seed.is_multiple_of(4) { 60.0 } else { SHORT_FRAMES })
        .clone()
}

#[test]
fn random_cloths_verify() {
    seeds(10).for_each(|seed| assert_verifies(&random_cloth(seed), seed));
}

/// Grids of sizes around those of packets and tiles, pinned and moved anywhere, with nothing that needs lists.
fn random_grids(seed: u64) -> Scene {
    let (random, mut scene) = (&mut fastrand::Rng::with_seed(seed), Scene::new());
    for _ in 0..random.usize(1..3) {
        let [across, down] =
            [random.choice([8, 13, 14, 15, 32, 33]), random.choice([2, 3, 13, 14, 29])].map(Option::unwrap);
        let [u, v] = [across as f64 * DVec3::X, down as f64 * DVec3::Z].map(|edge| 0.03 * (edge + in_cube(random)));
        let cloth = Cloth::grid(0.02 * in_cube(random) - (u + v) / 2.0, u, v).particles(across, down).area_density(0.2);
        let cloth = cloth.bending_stiffness(log_uniform(random, 1e-6, 1e-3)).damping(0.01 * random.f64());
        let cloth = match random.u8(0..3) {
            0 => cloth.stretch_stiffness(log_uniform(random, 10.0, 1e6)),
            _ => cloth,
        };
        let pins = random.choice([0, 1, 2, across]).unwrap() as i64;
        let moved = Path::new().at(0.3, 0.01 * in_cube(random));
        scene.add((0..pins).fold(cloth, Cloth::pin).pin_along(random.i64(pins..(across * down) as i64), moved));
    }
    let (below, reach) = (DVec3::new(0.0, -0.2, 0.0), 0.2 * in_cube(random).with_y(0.0));
    let shapes = [
        Collider::sphere(below, 0.12),
        Collider::capsule(below - reach, below + reach, 0.12),
        Collider::plane(0.4 * below, [0.1, 1.0, 0.0]),
    ];
    scene
        .add(shapes[seed as usize % 3].clone().friction(random.f64()).path(Path::new().at(1.0, 0.1 * in_cube(random))));
    let wind = Wind::new(2.0 * in_cube(random)).gusts(1.0).lift_coefficient(0.5);
    scene
        .set_wind(random.bool().then_some(wind))
        .set_drag(random.f64())
        .set_duration(0.25)
        .set_fps(SHORT_FRAMES)
        .clone()
}

#[test]
fn random_grids_verify() {
    // One for each shape of collider.
    seeds(3).for_each(|seed| assert_verifies(&random_grids(seed), seed));
}
