//! Ropes and cloth pull on bodies, and bodies on them.

use tautline::glam::DVec3;
use tautline::{Backend, Body, Joint, Particle, Rope, Simulation, Spring};

use crate::bodies::{bodies_at, weightless};
use crate::support::*;

#[test]
fn a_light_hook_under_a_tonne_neither_stretches_its_ropes_nor_shakes() {
    let mut scene = without_collision();
    let upper = scene.add(cord([0.0; 3], [0.0, -2.0, 0.0], 10).pin(0));
    let lower = scene.add(cord([0.0, -2.1, 0.0], [0.0, -3.0, 0.0], 5));
    let hook = Body::capsule([0.0, -2.02, 0.0], [0.0, -2.08, 0.0], 0.02).mass(0.2);
    scene.add(hook.hold(upper.particle(-1)).hold(lower.particle(0)));
    scene.add(Body::cuboid([0.0, -3.3, 0.0], [0.6; 3]).mass(1e3).velocity([0.5, 0.0, 0.0]).hold(lower.particle(-1)));
    for mut simulation in on_each_backend(scene.set_duration(2.0)) {
        let frames = all_frames(&mut simulation);
        for state in &frames[1..] {
            let (all, points) = (simulation.bodies(state).unwrap(), state.positions());
            let gap = all[0].place_of([0.0, -2.0, 0.0]).distance(points[10])
                + all[1].place_of([0.0, -3.0, 0.0]).distance(points[16]);
            assert_near(length(&points[..11]) + length(&points[11..]) + gap, 2.9, 3e-4, &simulation);
            assert!(all[0].velocity.length() < 0.6 && all[0].spin.length() < 1.0, "{:?} on {simulation:?}", all[0]);
        }
        assert_near(energy_drift(&simulation, &frames) / 125.0, 0.0, 0.02, &simulation);
    }
}

#[test]
fn two_bodies_that_snatch_at_a_rope_keep_both_momenta() {
    let mut scene = weightless();
    let rope =
        scene.add(cord([0.1, 0.1, 0.0], [0.9, 0.1, 0.0], 12).length(1.0).sag_toward(DVec3::Y).axial_stiffness(2e4));
    scene.add(Body::cuboid([0.0; 3], [0.2; 3]).mass(3.0).velocity([-1.0, 0.0, 0.3]).hold(rope.particle(0)));
    scene.add(Body::cuboid([1.0, 0.0, 0.0], [0.2; 3]).mass(1.0).velocity([1.0, 0.0, 0.0]).hold(rope.particle(-1)));
    for mut simulation in on_each_backend(&scene) {
        let [before, after] = [0.0, 0.5].map(|time| {
            let state = state_at(&mut simulation, time);
            let (all, places, speeds) = (simulation.bodies(&state).unwrap(), state.positions(), state.velocities());
            let share = |index: usize| if index.is_multiple_of(12) { 0.05 / 12.0 } else { 0.1 / 12.0 };
            let of_rope: DVec3 = (0..13).map(|index| share(index) * places[index].cross(speeds[index])).sum();
            let of_bodies: DVec3 =
                all.iter().map(|it| it.angular_momentum + it.mass * it.position.cross(it.velocity)).sum();
            (simulation.measure(&state).unwrap().momentum, of_rope + of_bodies, all[1])
        });
        assert!(after.2.velocity.x < 0.0 && after.2.turn.w < 0.9, "{after:?} on {simulation:?}");
        assert_near(after.0.distance(before.0), 0.0, 2e-3, &simulation);
        assert_near(after.1.distance(before.1), 0.0, 0.01, &simulation);
    }
}

#[test]
fn a_body_that_clamps_a_stiff_rope_bends_it_by_its_moment() {
    let mut scene = without_collision();
    let rope = scene.add(
        Rope::between([0.0; 3], [1.0, 0.0, 0.0])
            .particles(21)
            .linear_density(1e-3)
            .bending_stiffness(200.0)
            .clamp(0)
            .clamp(-1),
    );
    scene.set_drag(25.0).add(Body::cuboid([1.2, 0.0, 0.0], [0.4, 0.05, 0.05]).mass(1.0).hold(rope.particle(-1)));
    for mut simulation in on_each_backend(&scene) {
        let (body, tip) = (bodies_at(&mut simulation, 1.0)[0], simulation.read().unwrap().positions()[20]);
        assert_near(-tip.y / (G / 200.0 * (1.0 / 3.0 + 0.1)), 1.0, 0.02, &simulation);
        assert_near(-body.turn.to_scaled_axis().z / (G / 200.0 * (0.5 + 0.2)), 1.0, 0.02, &simulation);
    }
}

#[test]
fn a_sheave_grips_up_to_the_capstan_s_ratio_and_then_slips() {
    let mut scene =
        alone(over_a_wheel(0.205, [1.5, 1.5]).linear_density(1e-3).radius(0.005).start_mass(1.0).end_mass(4.0));
    let sheave = Body::cylinder([0.0, 0.0, -0.05], [0.0, 0.0, 0.05], 0.2).mass(100.0).friction(0.2);
    scene.add(sheave.joint(Joint::hinge([0.0; 3], DVec3::Z)));
    let gain = (0.2 * std::f64::consts::PI).exp();
    let falling = G * (4.0 - gain) / (4.0 + gain);
    for mut simulation in on_each_backend(&scene) {
        let (state, sheave) = (state_at(&mut simulation, 0.5), bodies_at(&mut simulation, 0.5)[0]);
        assert_near(-state.velocities().last().unwrap().y / (0.5 * falling), 1.0, 0.015, &simulation);
        assert_near(-sheave.spin.z * 2.0 / (0.5 * 0.205 * (G + falling) * (gain - 1.0)), 1.0, 0.03, &simulation);
    }
}

#[test]
fn cloth_carries_a_body_that_lies_in_it_and_one_that_is_tied_to_it() {
    let mut scene = without_collision();
    let cloth = (0..7).fold(sheet(7, 1.0, 0.0).stretch_stiffness(2000.0), |it, pin| it.pin(pin).pin(-1 - pin));
    let cloth = scene.set_drag(8.0).add(cloth);
    scene.add(Body::cuboid([0.0, 0.051, 0.0], [0.4, 0.1, 0.4]).mass(3.0).friction(0.8));
    scene.add(Body::sphere([-0.5, -0.2, 0.0], 0.05).mass(1.0).hold(cloth.particle(21)));
    for mut simulation in on_each_backend(&scene) {
        let [before, state] = [1.5 - 1.0 / 60.0, 1.5].map(|time| state_at(&mut simulation, time));
        let pins = simulation.loads(Some(&before), &state).unwrap().pins;
        assert_near(pins.iter().map(|it| -it.force.y).sum::<f64>() / (4.2 * G), 1.0, 0.02, &simulation);
        assert!(simulation.bodies(&state).unwrap().iter().all(|it| it.position.y > -0.4), "{simulation:?}");
    }
}

#[test]
fn a_body_on_a_spring_keeps_its_swing_in_short_substeps() {
    let mut scene = without_collision();
    let ends = [Particle::at([0.0, 1.0, 0.0]).fixed(), Particle::at([0.0; 3]).mass(1e-3)].map(|it| scene.add(it));
    scene.add(Spring::between(ends[0], ends[1], 100.0));
    scene.add(Body::cuboid([0.0, -0.1, 0.0], [0.2; 3]).mass(1.0).hold(ends[1]));
    for mut simulation in on_each_backend(scene.set_duration(0.7).set_substeps(Some(80))) {
        let frames = all_frames(&mut simulation);
        assert_near(energy_drift(&simulation, &frames) / (G * G / 200.0), 0.0, 5e-3, &simulation);
    }
}

#[test]
fn a_particle_and_a_body_push_each_other() {
    let mut scene = weightless();
    scene.add(Particle::at([-0.5, 0.0, 0.0]).radius(0.05).mass(1.0).velocity([3.0, 0.0, 0.0]));
    scene.add(Body::cuboid([0.0; 3], [0.3; 3]).mass(2.0));
    for mut simulation in on_each_backend(&scene) {
        assert_near(bodies_at(&mut simulation, 0.4)[0].velocity.x, 1.0, 5e-3, &simulation);
        assert_near(simulation.read().unwrap().velocities()[0].x, 1.0, 0.01, &simulation);
    }
}

#[test]
fn the_windlass_winds_layer_on_layer() {
    let mut simulation = Simulation::new(&built_in("windlass", ""), Backend::Cpu).unwrap();
    let state = state_at(&mut simulation, 8.0);
    let (points, load) = (&state.positions()[1..], simulation.bodies(&state).unwrap()[1]);
    let peak = simulation.peak_tension(simulation.scene().find_rope("rope").unwrap(), &state).unwrap().unwrap();
    assert!(peak < 2.0 * 40.0 * G, "{peak} N");
    // Its 3.5 turns would lift the load by 1.98 m on the bare drum, whose width holds only two.
    assert!(load.position.y > -2.75 + 2.0 && load.velocity.y.abs() < 0.2, "{load:?}");
    let wound = Vec::from_iter(points[..60].iter().map(|it| it.truncate().length()));
    assert!(wound.iter().all(|it| (0.087..0.135).contains(it)) && wound[50] > 0.1, "{wound:?}");
    assert!(points[..60].iter().all(|it| it.z.abs() < 0.013), "{points:?}");
}

#[test]
fn the_crane_sets_its_crate_down_beyond_the_wall() {
    let mut simulation = Simulation::new(&built_in("crane", ""), Backend::Cpu).unwrap();
    let load = bodies_at(&mut simulation, 16.0)[3];
    assert!(load.position.x > 5.0 && (load.position.y - 0.5).abs() < 0.01 && load.velocity.length() < 0.05, "{load:?}");
}

#[test]
fn the_wrecking_ball_breaks_through_a_wall_that_stood_still_until_then() {
    let mut simulation = Simulation::new(&built_in("wrecking-ball", ""), Backend::Cpu).unwrap();
    let [start, standing, struck] = [0.0, 0.5, 1.5].map(|time| bodies_at(&mut simulation, time));
    let moved = |now: &[tautline::BodyReading], least: f64| {
        now[1..].iter().zip(&start[1..]).filter(|(a, b)| a.position.distance(b.position) > least).count()
    };
    assert!(start.len() == 201 && moved(&standing, 1e-4) == 0 && moved(&struck, 0.3) > 10);
    assert!(struck[0].position.x > 0.5 && struck.iter().all(|it| it.position.y > 0.045), "{:?}", struck[0]);
}
