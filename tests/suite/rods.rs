//! Rods hold their lengths and their energy, in any arrangement and at any ratio of masses.

use std::f64::consts::TAU;

use tautline::analysis::Exact;
use tautline::glam::DVec3;
use tautline::{Attractor, Backend, Collider, Error, Handle, Particle, Rod, Scene, Simulation, State};

use crate::support::*;

/// A chain of rods from a fixed particle at the origin, through places with masses.
fn chain(bobs: impl IntoIterator<Item = (DVec3, f64)>) -> (Scene, Vec<Handle<Particle>>) {
    let mut scene = Scene::new();
    let mut joints = vec![scene.add(Particle::at([0.0; 3]).fixed())];
    for (place, mass) in bobs {
        joints.push(scene.add(Particle::at(place).mass(mass)));
        scene.add(Rod::between(joints[joints.len() - 2], joints[joints.len() - 1]));
    }
    (scene, joints)
}

fn rod_error(simulation: &Simulation, frames: &[State]) -> f64 {
    frames.iter().map(|state| simulation.measure(state).unwrap().rod_error).fold(0.0, f64::max)
}

#[test]
fn a_pendulum_has_the_exact_period_and_path_at_any_amplitude_and_gravity() {
    // Periods over the small-angle one: 2K(sin ½θ)/π.
    for (angle, stretch) in [(2, 1.000_076), (90, 1.180_341), (170, 2.439_363)] {
        let scene = built_in(
            "pendulum",
            &format!("run.duration=14 rod.0.angle={angle} rod.0.length=0.7 world.gravity=[3,4,0]"),
        );
        for mut simulation in on_each_backend(&scene) {
            let (frames, exact) = (all_frames(&mut simulation), Exact::of(&simulation).unwrap());
            let period = period(&frames, |state| state.positions()[1].dot(scene.across()));
            assert_near(period / (TAU * (0.7_f64 / 5.0).sqrt()), stretch, 5e-4 * stretch, (angle, &simulation));
            assert_near(
                furthest(frames[200].positions(), exact.state(200).positions()),
                0.0,
                2e-3,
                (angle, &simulation),
            );
            assert_near(
                furthest(frames[200].velocities(), exact.state(200).velocities()),
                0.0,
                5e-3,
                (angle, &simulation),
            );
        }
    }
}

#[test]
fn a_pendulum_does_not_run_down_in_an_hour() {
    let mut simulation = Simulation::new(&built_in("pendulum", "rod.0.angle=90"), Backend::Cpu).unwrap();
    let frames = [0.0, 3600.0].map(|time| state_at(&mut simulation, time));
    assert_near(energy_drift(&simulation, &frames), 0.0, 5e-4 * G, "energy");
    assert_near(rod_error(&simulation, &frames), 0.0, 1e-6, "length");
}

#[test]
fn a_rods_tension_is_the_textbooks_from_the_first_frame_on() {
    for mut simulation in on_each_backend(&built_in("pendulum", "run.duration=2 rod.0.angle=140 particle.1.mass=3")) {
        for state in all_frames(&mut simulation) {
            let exact = 3.0 * G * (3.0 * -state.positions()[1].y - 2.0 * 140_f64.to_radians().cos());
            assert_near(simulation.tensions(&state).unwrap()[0].newtons, exact, 0.02, (state.time(), &simulation));
        }
    }
}

#[test]
fn a_double_pendulum_has_its_two_normal_modes() {
    for sign in [1.0, -1.0] {
        let (upper, lower): (f64, f64) = (0.01, 0.01 * sign * 2_f64.sqrt());
        let elbow = DVec3::new(upper.sin(), -upper.cos(), 0.0);
        let (scene, _) = chain([(elbow, 1.0), (elbow + DVec3::new(lower.sin(), -lower.cos(), 0.0), 1.0)]);
        for mut simulation in on_each_backend(&scene) {
            let period = period(&all_frames(&mut simulation), |state| state.positions()[1].x);
            assert_near(period, TAU / (G * (2.0 - sign * 2_f64.sqrt())).sqrt(), 5e-4, (sign, &simulation));
        }
    }
}

#[test]
fn chains_hold_at_any_ratio_of_masses() {
    for (rods, last_mass) in [(2, 1e-3), (2, 1e3), (7, 30.0), (60, 1.0)] {
        let bob = |i: u32| {
            (DVec3::new(0.8, -0.6, 0.0) * f64::from(i) * 2.0 / f64::from(rods), if i == rods { last_mass } else { 1.0 })
        };
        let (mut scene, _) = chain((1..=rods).map(bob));
        let weight = G * (f64::from(rods - 1) + last_mass);
        for mut simulation in on_each_backend(scene.set_duration(if rods < 10 { 1.5 } else { 0.3 })) {
            let frames = all_frames(&mut simulation);
            assert_near(rod_error(&simulation, &frames), 0.0, 2e-6, (rods, last_mass, &simulation));
            assert_near(energy_drift(&simulation, &frames), 0.0, 5e-4 * weight, (rods, last_mass, &simulation));
        }
    }
}

#[test]
fn the_longest_chain_steps_and_a_longer_one_is_refused() {
    let level = |rods: u32| chain((1..=rods).map(|i| (DVec3::X * f64::from(i), 1.0))).0;
    for mut simulation in on_each_backend(level(300).set_substeps(4)) {
        let state = state_at(&mut simulation, 0.05);
        assert_near(state.positions()[300].y, -G * 0.05 * 0.05 / 2.0, 1e-6, &simulation);
        assert_near(rod_error(&simulation, &[state]), 0.0, 2e-6, &simulation);
    }
    assert!(Simulation::new(&level(301), Backend::Cpu).unwrap_err().to_string().contains("301 joined rods"));
}

#[test]
fn a_square_braced_once_too_often_swings_as_a_rigid_body() {
    let tilt = tautline::glam::DMat3::from_rotation_z(0.02);
    let corners =
        [[1.0, -1.0, 0.0], [0.0, -2.0, 0.0], [-1.0, -1.0, 0.0]].map(|corner| (tilt * DVec3::from(corner), 1.0));
    let (mut scene, joints) = chain(corners);
    [(3, 0), (0, 2), (1, 3)].into_iter().for_each(|(a, b)| _ = scene.add(Rod::between(joints[a], joints[b])));
    for mut simulation in on_each_backend(&scene) {
        let frames = all_frames(&mut simulation);
        // Its moment of inertia is 8, and its weight's moment 4g.
        assert_near(period(&frames, |state| state.positions()[2].x), TAU * (2.0 / G).sqrt(), 3e-4, &simulation);
        assert_near(rod_error(&simulation, &frames), 0.0, 2e-6, &simulation);
    }
}

#[test]
fn a_rod_of_another_length_moves_its_ends_before_the_start() {
    let mut scene = Scene::new();
    let (light, heavy) = (scene.add(Particle::at([0.0; 3])), scene.add(Particle::at([1.0, 0.0, 0.0]).mass(3.0)));
    scene.add(Rod::between(light, heavy).length(2.0));
    let start = Simulation::new(&scene, Backend::Cpu).unwrap().read().unwrap();
    assert_near(
        furthest(start.positions(), &[-0.75 * DVec3::X, 1.25 * DVec3::X]),
        0.0,
        1e-9,
        "the centre of mass stays",
    );
}

#[test]
fn a_rod_that_cannot_keep_up_is_a_blow_up_and_not_a_longer_rod() {
    for mut simulation in on_each_backend(&built_in("pendulum", "run.substeps=1 rod.0.push=100")) {
        assert!(
            matches!(simulation.step().and_then(|()| simulation.finish()), Err(Error::BlowUp(_))),
            "{simulation:?}"
        );
    }
}

#[test]
fn a_bob_swings_on_from_an_elbow_that_has_stuck_to_a_sphere() {
    let (mut scene, _) = chain([(DVec3::new(0.6, -0.8, 0.0), 1.0), (DVec3::new(0.6, -2.3, 0.0), 1.0)]);
    scene.set_duration(8.0).add(Collider::sphere([0.5, -0.87, 0.0], 0.11).sticky());
    for mut simulation in on_each_backend(&scene) {
        let frames = all_frames(&mut simulation);
        assert_near(rod_error(&simulation, &frames), 0.0, 2e-6, &simulation);
        assert_eq!(frames[60].positions()[1], frames[480].positions()[1]);
        let period = period(&frames[60..], |state| state.positions()[2].x - state.positions()[1].x);
        assert_near(period, TAU * (1.5 / G).sqrt(), 1e-3, &simulation);
    }
}

#[test]
fn each_copy_in_a_cloud_swings_as_it_would_alone() {
    let cloud = built_in("pendulum-cloud", "repeat.count=150 repeat.turn=0.1 repeat.offset=[0,0,0.5]");
    let alone = built_in("pendulum-cloud", "repeat.count=1 rod.0.angle=184.9 rod.1.angle=114.9");
    for (mut cloud, mut alone) in on_each_backend(&cloud).zip(on_each_backend(&alone)) {
        let last: Vec<_> =
            state_at(&mut cloud, 1.0).positions()[447..].iter().map(|at| *at - DVec3::Z * 74.5).collect();
        assert_near(furthest(&last, state_at(&mut alone, 1.0).positions()), 0.0, 1e-4, &cloud);
    }
}

#[test]
fn an_orbit_keeps_keplers_period() {
    let mut scene = Scene::new();
    scene.set_gravity([0.0; 3]).add(Attractor::at([0.0; 3], 9.0));
    scene.add(Particle::at([1.0, 0.0, 0.0]).velocity([0.0, 2.0, 0.0]).mass(5.0));
    let half_axis: f64 = 1.0 / (2.0 - 4.0 / 9.0);
    for mut simulation in on_each_backend(scene.set_duration(4.0)) {
        let frames = all_frames(&mut simulation);
        assert_near(
            period(&frames, |state| state.positions()[0].y),
            TAU * (half_axis.powi(3) / 9.0).sqrt(),
            2e-4,
            &simulation,
        );
        assert_near(energy_drift(&simulation, &frames), 0.0, 1e-3, &simulation);
    }
}

#[test]
fn attractors_and_gravity_can_change_in_mid_run() {
    for mut simulation in on_each_backend(&built_in("pendulum", "world.drag=5 rod.0.angle=0")) {
        let settles = |simulation: &mut Simulation, direction: DVec3| {
            let bob = state_at(simulation, simulation.time() + 6.0).positions()[1];
            assert_near(bob.distance(direction.normalize()), 0.0, 1e-3, &simulation);
        };
        // From so far away its pull is even, and as strong as gravity.
        let far = simulation.add_attractor(Attractor::at([1e4, 0.0, 0.0], G * 1e8)).unwrap();
        settles(&mut simulation, DVec3::new(1.0, -1.0, 0.0));
        assert!(simulation.set_attractor(far, Attractor::at([f64::NAN; 3], 1.0)).is_err());
        simulation.set_attractor(far, Attractor::at([0.0, 0.0, 1e4], G * 1e8)).unwrap();
        simulation.set_gravity([-G, 0.0, 0.0]).unwrap();
        settles(&mut simulation, DVec3::new(-1.0, 0.0, 1.0));
    }
}

#[test]
fn a_close_pass_of_an_attractor_is_followed_unless_an_explicit_method_is_named() {
    for speed in [0.15, 0.05] {
        let mut scene = Scene::new();
        scene.set_gravity([0.0; 3]).set_duration(2.0).add(Attractor::at([0.0; 3], 7.0));
        scene.add(Particle::at([2.0, 0.0, 0.0]).velocity([0.0, speed, 0.0]));
        let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
        let frames = all_frames(&mut simulation);
        assert_near(energy_drift(&simulation, &frames), 0.0, 0.03, speed);
        assert_eq!(simulation.warnings(), [""; 0]);
        let named = Simulation::new(scene.set_integrator(tautline::Integrator::Verlet), Backend::Cpu).unwrap();
        assert_eq!(named.warnings().iter().any(|warning| warning.contains("softening")), speed < 0.1);
    }
}

#[test]
fn a_satellite_circles_the_earth_in_si_units() {
    let (strength, radius): (f64, f64) = (3.986e14, 6.778e6);
    let mut scene = Scene::new();
    scene.set_gravity([0.0; 3]).set_fps(0.1).set_duration(12_000.0).add(Attractor::at([0.0; 3], strength));
    scene.add(Particle::at([radius, 0.0, 0.0]).velocity([0.0, (strength / radius).sqrt(), 0.0]));
    for mut simulation in on_each_backend(&scene) {
        let period = period(&all_frames(&mut simulation), |state| state.positions()[0].y);
        assert_near(period, TAU * (radius.powi(3) / strength).sqrt(), 0.1, &simulation);
    }
}

#[test]
fn a_load_on_rods_in_a_straight_line_is_warned_of_and_on_sagging_ones_is_exact() {
    for sag in [0.0, 0.01] {
        let (mut scene, joints) = chain([(DVec3::new(1.0, -sag, 0.0), 2.0)]);
        let post = scene.add(Particle::at([2.0, 0.0, 0.0]).fixed());
        scene.add(Rod::between(joints[1], post));
        let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
        assert_eq!(simulation.warnings().len(), usize::from(sag == 0.0), "{:?}", simulation.warnings());
        if sag > 0.0 {
            let start = simulation.read().unwrap();
            assert_near(simulation.tensions(&start).unwrap()[1].newtons, G * sag.hypot(1.0) / sag, 0.1, sag);
        }
    }
}

#[test]
fn a_double_pendulum_with_a_very_heavy_bob_verifies() {
    crate::backends::assert_verifies(&built_in("double-pendulum", "particle.2.mass=1000 run.duration=1.5"), "heavy");
}
