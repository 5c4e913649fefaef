//! A cart keeps to its track, and friction is Coulomb's.

use std::f64::consts::TAU;

use tautline::analysis::Exact;
use tautline::glam::DVec3;
use tautline::{Backend, Handle, Integrator, Particle, Rod, Scene, Simulation, Track};

use crate::support::*;

fn cart(track: Track, cart: Particle, duration: f64) -> (Scene, Handle<Particle>) {
    let mut scene = Scene::new();
    let track = scene.set_duration(duration).add(track);
    let cart = scene.add(cart.on_track(track));
    (scene, cart)
}

#[test]
fn a_cart_sent_up_a_ramp_stops_and_returns_or_stays_whatever_its_mass() {
    let (sin, cos) = 25_f64.to_radians().sin_cos();
    let down = DVec3::new(0.6 * cos, -sin, 0.8 * cos);
    for (friction, mass) in [(0.0, 1e-3), (0.2, 1.0), (0.46, 1e4), (0.47, 80.0)] {
        let ramp = Track::through([-100.0 * down, 100.0 * down]).friction(friction);
        let (scene, _) = cart(ramp, Particle::at([0.0; 3]).velocity(-6.0 * down).mass(mass), 4.0);
        let (climbing, returning) = (G * (sin + friction * cos), (G * (sin - friction * cos)).max(0.0));
        let back = 4.0 - 6.0 / climbing;
        for mut simulation in on_each_backend(&scene) {
            for state in [state_at(&mut simulation, 4.0), Exact::of(&simulation).unwrap().state(240)] {
                let exact = down * (returning * back * back / 2.0 - 18.0 / climbing);
                assert_near(state.positions()[0].distance(exact), 0.0, 2e-3, (friction, &simulation));
                assert_eq!(state.velocities()[0] == DVec3::ZERO, returning == 0.0, "a true stop at μ = {friction}");
            }
        }
    }
}

#[test]
fn speed_carries_round_the_corners_of_a_closed_track_for_lap_after_lap() {
    let corners = [[0.0, 0.0, 0.0], [3.0, 0.0, 0.0], [3.0, 0.0, 4.0]];
    for way in [1.0, -1.0] {
        let (scene, _) = cart(
            Track::through(corners).closed(),
            Particle::at([1.0, 0.0, 0.0]).velocity([12.0 * way, 0.0, 0.0]),
            20.0,
        );
        for mut simulation in on_each_backend(&scene) {
            let state = state_at(&mut simulation, 20.0);
            assert_near(state.positions()[0].distance(DVec3::X), 0.0, 2e-3, &simulation);
            assert_near(state.velocities()[0].x, 12.0 * way, 2e-4, &simulation);
        }
    }
}

#[test]
fn a_cart_in_a_sharp_valley_keeps_its_energy_or_with_friction_comes_to_a_true_stop() {
    let valley = Track::through([[-1.0, 2.0, 0.0], [0.0; 3], [5.0, 1.5, 0.0]]);
    let start = Particle::at([-0.5, 1.0, 0.0]);
    for mut simulation in on_each_backend(&cart(valley.clone(), start.clone(), 20.0).0) {
        let frames = all_frames(&mut simulation);
        assert_near(energy_drift(&simulation, &frames), 0.0, 1e-4 * G, &simulation);
    }
    for mut simulation in on_each_backend(&cart(valley.friction(0.1), start, 20.0).0) {
        let last = state_at(&mut simulation, 20.0);
        assert_near(last.positions()[0].length(), 0.0, 1e-7, &simulation);
        assert_eq!(last.velocities()[0], DVec3::ZERO);
    }
}

#[test]
fn friction_takes_its_share_of_each_level_metre_and_of_each_sharp_turn() {
    let hills = [[0.0, 3.0, 0.0], [2.0, 0.0, 0.0], [4.0, 1.0, 0.0], [5.0, 0.0, 0.0], [50.0, 0.0, 0.0]].map(DVec3::from);
    // Its kinetic energy over its weight, in m, just past each corner.
    let head = hills.windows(3).fold(0.0, |head, it| {
        let (way, onward) = (it[1] - it[0], it[2] - it[1]);
        (head - way.y - 0.1 * way.x) * (-0.2 * way.angle_between(onward)).exp()
    });
    for mut simulation in on_each_backend(&cart(Track::through(hills).friction(0.1), Particle::at(hills[0]), 9.0).0) {
        assert_near(state_at(&mut simulation, 9.0).positions()[0].x, 5.0 + head / 0.1, 0.01, &simulation);
    }
}

#[test]
fn friction_on_a_level_circle_acts_on_the_weight_and_the_force_of_turning_together() {
    let circle = Vec::from_iter((0..120).map(|at| (TAU * f64::from(at) / 120.0).sin_cos()).map(|(x, z)| [x, 0.0, z]));
    let ring = Track::through(circle.clone()).closed().friction(0.2);
    let (mut scene, _) = cart(ring, Particle::at(circle[0]).velocity([8.0, 0.0, 0.0]), 0.5);
    let exact = (0..5000).fold(8.0, |speed: f64, _| speed - 0.2 * G.hypot(speed * speed) * 1e-4);
    for integrator in [Integrator::Verlet, Integrator::Implicit, Integrator::Xpbd] {
        for mut simulation in on_each_backend(scene.set_integrator(integrator)) {
            assert_near(top_speed(&state_at(&mut simulation, 0.5)) / exact, 1.0, 0.01, (integrator, &simulation));
        }
    }
}

#[test]
fn a_cart_stops_dead_at_an_end_and_leaves_it_when_pulled_back() {
    let ramp = Track::through([[0.0; 3], [4.0, 3.0, 0.0]]);
    for mut simulation in on_each_backend(&cart(ramp, Particle::at([0.0; 3]).velocity([16.0, 12.0, 0.0]), 3.0).0) {
        let (frames, exact) = (all_frames(&mut simulation), Exact::of(&simulation).unwrap());
        let falling = 1.0 - (20.0 - f64::sqrt(400.0 - 6.0 * G)) / (0.6 * G);
        for state in [&frames[60], &exact.state(60)] {
            assert_near(state.positions()[0].length(), 5.0 - 0.3 * G * falling * falling, 5e-3, &simulation);
        }
        assert_near(frames[180].positions()[0].length(), 0.0, 1e-7, &simulation);
        assert_eq!(frames[180].velocities()[0], DVec3::ZERO);
    }
}

fn pendulum_on_a_cart(friction: f64, angle: f64, bob_mass: f64) -> Scene {
    let rail = Track::through([[-50.0, 0.0, 0.0], [50.0, 0.0, 0.0]]).friction(friction);
    let (mut scene, cart) = cart(rail, Particle::at([0.0; 3]).mass(2.0), 6.0);
    let bob = scene.add(Particle::at([angle.sin(), -angle.cos(), 0.0]).mass(bob_mass));
    scene.add(Rod::between(cart, bob));
    scene
}

#[test]
fn a_pendulum_on_a_free_cart_swings_about_their_centre_of_mass() {
    for mut simulation in on_each_backend(&pendulum_on_a_cart(0.0, 0.01, 6.0)) {
        let frames = all_frames(&mut simulation);
        let period = period(&frames, |state| state.positions()[1].x - state.positions()[0].x);
        assert_near(period, TAU * (2.0 / (8.0 * G)).sqrt(), 3e-4, &simulation);
        frames
            .iter()
            .for_each(|state| assert_near(simulation.measure(state).unwrap().momentum.x, 0.0, 1e-5, &simulation));
    }
}

#[test]
fn friction_holds_a_cart_against_its_pendulum_just_as_far_as_the_rod_presses_it_down() {
    let (angle, mass): (f64, f64) = (0.4, 50.0);
    let pull = mass * angle.cos();
    let needed = pull * angle.sin() / (2.0 + pull * angle.cos());
    for (share, holds) in [(1.02, true), (0.9, false)] {
        for mut simulation in on_each_backend(&pendulum_on_a_cart(share * needed, angle, mass)) {
            let frames = all_frames(&mut simulation);
            let moved = frames.iter().map(|state| state.positions()[0].length()).fold(0.0, f64::max);
            assert!(if holds { moved < 1e-9 } else { moved > 1e-3 }, "{moved} m at {share} on {simulation:?}");
            let lost = energy_drift(&simulation, &frames) / (mass * G * (1.0 - angle.cos()));
            assert_eq!(lost < 1e-3, holds, "{lost}");
        }
    }
}

#[test]
fn a_rod_between_two_carts_falls_like_a_ladder() {
    let (mut scene, top) =
        cart(Track::through([[0.0, 5.0, 0.0], [0.0, -5.0, 0.0]]), Particle::at([0.0, -0.99, 0.0]), 8.0);
    let floor = scene.add(Track::through([[-5.0, 0.0, 0.0], [5.0, 0.0, 0.0]]));
    let foot = scene.add(Particle::at([f64::sqrt(1.0 - 0.99 * 0.99), 0.0, 0.0]).on_track(floor));
    scene.add(Rod::between(top, foot));
    // With equal masses, its angle obeys the simple pendulum's equation.
    let exact = TAU / G.sqrt() * (1.0 + 0.99_f64.acos().powi(2) / 16.0);
    for mut simulation in on_each_backend(&scene) {
        assert_near(period(&all_frames(&mut simulation), |state| state.positions()[1].x), exact, 2e-4, &simulation);
    }
}

#[test]
fn a_rod_under_a_cart_in_a_dip_carries_the_force_of_turning_too() {
    let (radius, speed, mass) = (1.5, 3.0, 0.8);
    for pieces in [72, 3600] {
        let corner = |i: u32| (TAU * (f64::from(i) + 0.5) / f64::from(pieces)).sin_cos();
        let circle: Vec<_> = (0..pieces).map(corner).map(|(sin, cos)| radius * DVec3::new(sin, -cos, 0.0)).collect();
        let (bottom, velocity) = (DVec3::Y * circle[0].y, DVec3::X * speed);
        let (mut scene, cart) = cart(Track::through(circle).closed(), Particle::at(bottom).velocity(velocity), 1.0);
        let bob = scene.add(Particle::at(bottom - DVec3::Y).velocity(velocity).mass(mass));
        scene.add(Rod::between(cart, bob));
        for mut simulation in on_each_backend(&scene) {
            let start = simulation.read().unwrap();
            let tension = simulation.tensions(&start).unwrap()[0].newtons;
            assert_near(tension, mass * (G + speed * speed / radius), 0.01, (pieces, &simulation));
        }
        // Some of these frames fall just before a corner, whose jerk must not show.
        let mut simulation = Simulation::new(scene.set_fps(960.0), Backend::Cpu).unwrap();
        for state in all_frames(&mut simulation) {
            assert_near(simulation.tensions(&state).unwrap()[0].newtons, 0.0, 4.0 * mass * G, (pieces, state.time()));
        }
    }
}
