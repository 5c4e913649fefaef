//! Hinges, ball joints, sliders and their motors; and colliders that turn.

use std::f64::consts::TAU;

use tautline::glam::{DQuat, DVec3};
use tautline::{Body, Collider, Joint, Particle, Path};

use crate::bodies::{bodies_at, weightless};
use crate::support::*;

/// Of 10 kg and 0.2 kg·m², about z.
fn wheel(z: f64) -> Body {
    Body::cylinder([0.0, 0.0, z - 0.05], [0.0, 0.0, z + 0.05], 0.2).mass(10.0)
}

fn axle(z: f64) -> Joint {
    Joint::hinge([0.0, 0.0, z], DVec3::Z)
}

#[test]
fn a_hinge_swings_a_ball_joint_circles_and_a_slider_slides() {
    let mut scene = without_collision();
    let bar = Body::cuboid([0.0, -0.5, 0.0], [0.1, 1.0, 0.1]).mass(3.0).spin([0.0, 0.0, 0.1]);
    scene.add(bar.joint(axle(0.0)));
    // A sphere's inertia is the same about every axis, so it circles as a conical pendulum does.
    let rate = (G / 0.8_f64).sqrt();
    scene.add(Body::sphere([0.6, -0.8, 3.0], 0.05).mass(2.0).spin(rate * DVec3::Y).joint(Joint::ball([0.0, 0.0, 3.0])));
    scene.add(Body::cuboid([0.0, 0.0, 6.0], [0.2; 3]).mass(5.0).joint(Joint::slider([0.96, -0.28, 0.0])));
    for mut simulation in on_each_backend(scene.set_duration(3.5)) {
        let frames = all_frames(&mut simulation);
        let place = |body: usize, state: &tautline::State| simulation.bodies(state).unwrap()[body].position;
        let exact = TAU * ((1.01 / 12.0 + 0.25) / (0.5 * G)).sqrt();
        assert_near(period(&frames, |state| place(0, state).x) / exact, 1.0, 2e-3, &simulation);
        assert_near(period(&frames, |state| place(1, state).z - 3.0) * rate / TAU, 1.0, 3e-3, &simulation);
        frames.iter().for_each(|state| assert_near(place(1, state).y, -0.8, 3e-3, &simulation));
        let slid = simulation.bodies(&frames[60]).unwrap()[2];
        let exact = DVec3::new(0.96, -0.28, 0.0) * 0.14 * G + 6.0 * DVec3::Z;
        assert_near(slid.position.distance(exact) + slid.turn.xyz().length(), 0.0, 2e-3, &simulation);
    }
}

#[test]
fn a_motor_keeps_its_speed_within_its_limit_and_a_brake_stops() {
    let mut scene = weightless();
    let driven = scene.add(wheel(0.0).joint(axle(0.0).motor(5.0)));
    scene.add(wheel(1.0).joint(axle(1.0).motor(5.0).limit(0.4)));
    scene.add(wheel(2.0).spin([0.0, 0.0, 3.0]).joint(axle(2.0).limit(0.4)));
    scene.add(wheel(3.0).joint(axle(3.0).speeds([(2.0, -8.0)])));
    scene.add(wheel(4.0).joint(Joint::slider(DVec3::X).motor(1.5).limit(10.0)));
    // A motor between two free bodies turns them opposite ways.
    let stator = scene.add(wheel(5.0).mass(30.0));
    scene.add(wheel(5.2).joint(axle(5.1).to(stator).motor(4.0)));
    for mut simulation in on_each_backend(&scene) {
        for (time, speeds) in
            [(1.0, [5.0, 2.0, 1.0, -4.0, 1.0, -1.0, 3.0]), (2.0, [-2.0, 4.0, 0.0, -8.0, 1.5, -1.0, 3.0])]
        {
            for (index, (body, exact)) in bodies_at(&mut simulation, time).iter().zip(speeds).enumerate() {
                assert_near(body.spin.z + body.velocity.x, exact, 0.01, (index, time, &simulation));
            }
            simulation.set_motor(driven, 0, -2.0).unwrap();
        }
        assert!(simulation.set_motor(driven, 1, 1.0).unwrap_err().to_string().contains("has 1 joints"));
    }
}

#[test]
fn a_chain_of_hinged_links_holds_together_under_a_load_a_thousand_times_theirs() {
    let (mut scene, mut last) = (without_collision(), None);
    for link in 0..6 {
        let start = 0.2 * f64::from(link) * DVec3::new(0.6, -0.8, 0.0);
        let body =
            Body::capsule(start, start + DVec3::new(0.12, -0.16, 0.0), 0.02).mass(if link == 5 { 200.0 } else { 0.2 });
        let hinge = last.into_iter().fold(Joint::hinge(start, DVec3::Z), Joint::to);
        last = Some(scene.add(body.joint(hinge)));
    }
    for mut simulation in on_each_backend(scene.set_duration(1.5)) {
        let frames = all_frames(&mut simulation);
        for state in &frames {
            for (link, pair) in simulation.bodies(state).unwrap().windows(2).enumerate() {
                let pivot = 0.2 * (link + 1) as f64 * DVec3::new(0.6, -0.8, 0.0);
                assert_near(pair[0].place_of(pivot).distance(pair[1].place_of(pivot)), 0.0, 2e-4, (link, &simulation));
            }
        }
        assert_near(energy_drift(&simulation, &frames) / (200.0 * G * 0.22), 0.0, 0.02, &simulation);
    }
}

#[test]
fn a_collider_turns_by_a_spin_by_keyframes_and_by_a_program_and_carries_what_is_on_it() {
    let mut scene = without_collision();
    let table = |x: f64| Collider::cylinder([x, -0.1, 0.0], [x, 0.0, 0.0], 0.5).friction(1.0);
    let turned = |time: f64| 0.5 * time * DVec3::Y;
    scene.add(table(0.0).spin(turned(1.0)));
    scene.add(table(2.0).turns(Path::new().at(4.0, turned(4.0))));
    let by_hand = scene.add(table(4.0));
    for x in [0.0, 2.0, 4.0] {
        scene.add(Particle::at([x + 0.3, 0.01, 0.0]).radius(0.01).mass(0.1));
        scene.add(Body::cuboid([x - 0.3, 0.02, 0.0], [0.1, 0.04, 0.1]).mass(1.0).friction(1.0));
    }
    for mut simulation in on_each_backend(&scene) {
        for frame in 1..=90 {
            simulation.turn_collider(by_hand, DQuat::from_scaled_axis(turned(f64::from(frame) / 60.0))).unwrap();
            simulation.step().unwrap();
        }
        let state = simulation.read().unwrap();
        let arm = DQuat::from_scaled_axis(turned(1.5)) * DVec3::new(0.3, 0.0, 0.0);
        for (index, body) in simulation.bodies(&state).unwrap().iter().enumerate() {
            let center = DVec3::new(2.0 * index as f64, 0.01, 0.0);
            assert_near(state.positions()[index].distance(center + arm), 0.0, 4e-3, (index, &simulation));
            assert_near(body.position.distance(center - arm + 0.01 * DVec3::Y), 0.0, 4e-3, (index, &simulation));
        }
    }
}

#[test]
fn a_spinning_bar_drags_a_rope_by_the_capstan_s_ratio_and_feels_that_torque() {
    let rope = over_a_wheel(0.205, [1.0, 1.0]).linear_density(1e-3).radius(0.005).pin(0).end_mass(10.0);
    let mut scene = alone(rope);
    scene
        .set_drag(5.0)
        .add(Collider::cylinder([0.0, 0.0, -0.2], [0.0, 0.0, 0.2], 0.2).friction(0.2).spin([0.0, 0.0, -2.0]));
    let [light, heavy] = [10.0 * G, 10.0 * G * (0.2 * TAU / 2.0).exp()];
    for mut simulation in on_each_backend(&scene) {
        let [before, state] = [1.0 - 1.0 / 60.0, 1.0].map(|time| state_at(&mut simulation, time));
        let load = simulation.collider_loads(Some(&before), &state).unwrap()[0];
        assert_near(-load.force.y / (light + heavy), 1.0, 0.01, &simulation);
        assert_near(load.torque.z / (0.205 * (heavy - light)), 1.0, 0.02, &simulation);
    }
}
