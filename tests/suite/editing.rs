//! A scene that changes in play: parts come and go, ties are made and undone, rays are cast and contacts are reported.

use tautline::glam::{DQuat, DVec3};
use tautline::{
    Backend, Body, Collider, ContactEvent, ContactWatch, Error, Joint, Particle, Rope, Scene, Simulation, Spring, Thing,
};

use crate::backends::seeds;
use crate::bodies::{bodies_at, each_shape, floor, weightless};
use crate::mixer::mixture;
use crate::support::*;

fn ball(center: impl Into<DVec3>) -> Body {
    Body::sphere(center, 0.1).mass(1.0)
}

#[track_caller]
fn refusal<T: std::fmt::Debug>(result: tautline::Result<T>) -> String {
    match result {
        Err(Error::Invalid(invalid)) => invalid.to_string(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn what_is_added_moves_from_then_on_and_what_is_removed_no_longer_acts() {
    let mut scene = without_collision();
    let shelf = scene.add(Collider::cuboid([0.0, -0.1, 0.0], [1.0, 0.2, 1.0]));
    let first = scene.add(ball([0.0, 0.1, 0.0]));
    for mut simulation in on_each_backend(&scene) {
        state_at(&mut simulation, 0.2);
        let second = simulation.add(ball([3.0, 0.0, 0.0]).velocity([1.0, 0.0, 0.0])).unwrap();
        state_at(&mut simulation, 0.4);
        simulation.remove(shelf).unwrap();
        simulation.add(Collider::cuboid([3.5, -1.1, 0.0], [2.0, 0.2, 1.0])).unwrap();
        let all = bodies_at(&mut simulation, 0.6);
        assert_near(all[0].position.y, 0.1 - G * 0.02, 2e-3, &simulation);
        assert_near(all[1].position.distance(DVec3::new(3.4, -G * 0.08, 0.0)), 0.0, 2e-3, &simulation);
        simulation.remove(first).unwrap();
        let state = state_at(&mut simulation, 0.8);
        assert_near(simulation.body(second, &state).unwrap().position.y, -0.9, 2e-3, &simulation);
        assert!(refusal(simulation.body(first, &state)).contains("body.0 has been removed"));
        assert!(refusal(simulation.remove(shelf)).contains("collider.0 has been removed"));
        simulation.reset().unwrap();
        let state = state_at(&mut simulation, 0.2);
        assert_near(simulation.body(first, &state).unwrap().position.y, 0.1, 1e-3, &simulation);
        assert!(refusal(simulation.body(second, &state)).contains("body.1 has been removed"));
    }
}

#[test]
fn an_edit_leaves_the_motion_of_other_islands_as_it_was() {
    let mut scene = without_collision();
    let doomed = scene.add(cord([5.0, 0.0, 0.0], [6.0, 0.0, 0.0], 7).pin(0));
    let kept = scene.add(cord([0.0; 3], [1.0, 0.0, 0.0], 10).end_mass(1.0).pin(0));
    let cloth = scene.add(sheet(5, 1.0, 9.0).pin(0).pin(4));
    for mut simulation in on_each_backend(&scene) {
        let places = |simulation: &mut Simulation| {
            let (state, scene) = (state_at(simulation, 0.5), simulation.scene());
            let first = scene.number_of(cloth.particle(0)).unwrap();
            [&state.positions()[scene.particles_of(kept).unwrap()], &state.positions()[first..first + 25]].concat()
        };
        let undisturbed = places(&mut simulation);
        simulation.reset().unwrap();
        state_at(&mut simulation, 0.2);
        simulation.remove(doomed).unwrap();
        state_at(&mut simulation, 0.3);
        simulation.add(cord([9.0, 0.0, 0.0], [9.0, 0.0, 1.0], 4).pin(0)).unwrap();
        assert_near(furthest(&places(&mut simulation), &undisturbed), 0.0, 1e-3, &simulation);
    }
}

#[test]
fn a_body_that_is_tied_on_in_flight_swings_and_flies_on_when_untied() {
    let mut scene = without_collision();
    let body = scene.add(Body::sphere([-0.4, -2.0 - G * 0.02, 0.0], 0.02).mass(5.0).velocity([2.0, G * 0.2, 0.0]));
    for mut simulation in on_each_backend(&scene) {
        // It is at the top of its flight, straight below the origin.
        let top = bodies_at(&mut simulation, 0.2)[0].position;
        let rope = simulation.add(Rope::between([0.0; 3], top).particles(9).linear_density(1e-3).pin(0)).unwrap();
        simulation.tie(rope.particle(-1), body).unwrap();
        let swung = bodies_at(&mut simulation, 0.6)[0];
        assert_near(swung.position.length(), 2.0, 1e-3, &simulation);
        assert_near(swung.velocity.length_squared() / 2.0 + G * (swung.position.y + 2.0), 2.0, 0.02, &simulation);
        simulation.untie(rope.particle(-1)).unwrap();
        assert!(refusal(simulation.untie(rope.particle(-1))).contains("is not tied"));
        simulation.set_collision(body, rope, false).unwrap();
        let flown = bodies_at(&mut simulation, 0.9)[0];
        assert_near(flown.velocity.distance(swung.velocity - 0.3 * G * DVec3::Y), 0.0, 0.02, &simulation);
    }
}

#[test]
fn a_hanging_body_that_is_untied_falls_freely_and_can_be_tied_again() {
    let mut scene = without_collision();
    let rope = scene.add(cord([0.0; 3], [0.0, -1.0, 0.0], 5).pin(0));
    let body = scene.add(ball([0.0, -1.1, 0.0]).hold(rope.particle(-1)));
    scene.add(Collider::cuboid([0.0, -9.0, 0.0], [1.0; 3]));
    for mut simulation in on_each_backend(&scene) {
        simulation.untie(rope.particle(-1)).and_then(|()| simulation.tie(rope.particle(-1), body)).unwrap();
        assert_near(bodies_at(&mut simulation, 0.2)[0].position.y, -1.1, 1e-4, &simulation);
        simulation.untie(rope.particle(-1)).unwrap();
        assert_near(bodies_at(&mut simulation, 0.4)[0].velocity.y, -0.2 * G, 2e-3, &simulation);
        assert_near(bodies_at(&mut simulation, 1.6)[0].position.y, -8.4, 1e-3, &simulation);
    }
}

#[test]
fn a_tie_holds_the_point_of_a_turned_body_where_it_was_made() {
    let mut scene = weightless();
    let body = scene.add(Body::cuboid([0.0; 3], [0.4; 3]).mass(50.0).spin([0.0, 0.0, 2.0]));
    let rope = scene.add(cord([0.3, 0.0, 0.0], [0.3, 0.0, 1.0], 5).linear_density(1e-3));
    for mut simulation in on_each_backend(&scene) {
        state_at(&mut simulation, 0.5);
        simulation.tie(rope.particle(0), body).unwrap();
        let end = state_at(&mut simulation, 1.0).positions()[0];
        assert_near(end.distance(DQuat::from_rotation_z(1.0) * DVec3::new(0.3, 0.0, 0.0)), 0.0, 2e-3, &simulation);
    }
}

#[test]
fn a_rope_s_end_is_tied_to_a_particle_that_it_touches_and_untied_again() {
    let mut scene = without_collision();
    let weight = scene.add(Particle::at([0.0, -1.0, 0.0]).mass(2.0));
    let far = scene.add(Particle::at([3.0, 0.0, 0.0]).fixed());
    let rope = scene.add(cord([0.0; 3], [0.0, -1.0, 0.0], 5).pin(0));
    for mut simulation in on_each_backend(&scene) {
        assert!(refusal(simulation.tie(rope.particle(-1), far)).contains("from the rope's end"));
        assert!(refusal(simulation.tie(rope.particle(2), weight)).contains("not a rope's free end"));
        simulation.tie(rope.particle(-1), weight).unwrap();
        let state = state_at(&mut simulation, 0.5);
        assert_near(simulation.pin_forces(&state).unwrap()[1].force.y, -2.1 * G, 0.05, &simulation);
        simulation.untie(rope.particle(-1)).unwrap();
        let state = state_at(&mut simulation, 0.7);
        assert_near(state.positions()[0].y, -1.0 - G * 0.02, 2e-3, &simulation);
        assert_near(state.positions()[7].y, -1.0, 1e-3, &simulation);
    }
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut scene = without_collision();
    let weight = scene.add(Particle::at([1.0, -0.5, 0.0]).mass(1.0));
    let rope = scene.add(cord([0.0; 3], [1.0, 0.0, 0.0], 5).pin(0));
    scene.add(Spring::between(rope.particle(-1), weight, 50.0));
    let falling = scene.add(ball([4.0, 0.0, 0.0]));
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    let unedited = state_at(&mut simulation, 0.4);
    simulation.reset().unwrap();
    state_at(&mut simulation, 0.2);
    assert!(refusal(simulation.remove(rope)).contains("spring.0 is joined to rope.0"));
    assert!(refusal(simulation.remove(weight)).contains("cannot be removed in play"));
    assert!(refusal(simulation.add(Body::sphere([0.0; 3], 0.1))).contains("no mass"));
    assert!(refusal(simulation.add(cord([0.0; 3], [0.0; 3], 5))).contains("rope.1"));
    assert!(refusal(simulation.add(ball([5.0; 3]).joint(Joint::ball([5.0; 3]).to(falling)))).contains("has moved"));
    assert_eq!(state_at(&mut simulation, 0.4), unedited);
}

#[test]
fn an_edited_run_resumes_with_the_same_bits() {
    let mut scene = scene_of(floor(0.5));
    let [gone, body] = [0.0, 1.0].map(|x| scene.add(ball([x, 0.5, 0.0]).spin([1.0, 2.0, 3.0])));
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    let place = bodies_at(&mut simulation, 0.1)[1].position + 0.1 * DVec3::Y;
    simulation.remove(gone).unwrap();
    let rope = simulation.add(cord([0.0, 1.0, 0.0], place, 8).pin(0)).unwrap();
    simulation.tie(rope.particle(-1), body).unwrap();
    state_at(&mut simulation, 0.4);
    let checkpoint = simulation.checkpoint().unwrap();
    let mut resumed = Simulation::resume(simulation.scene(), &checkpoint, Backend::Cpu).unwrap();
    assert_eq!(state_at(&mut resumed, 0.8), state_at(&mut simulation, 0.8));
    assert!(refusal(Simulation::resume(&scene, &checkpoint, Backend::Cpu)).contains("bodies"));
}

#[test]
fn random_edits_of_random_scenes_are_carried_out_or_refused() {
    let (mut done, mut refused) = (0, 0);
    for seed in seeds(40) {
        let (mut random, scene) = (fastrand::Rng::with_seed(seed), mixture(seed));
        let Ok(mut simulation) = Simulation::new(&scene, Backend::Cpu) else { continue };
        for _ in 0..8 {
            let Ok(state) = simulation.step().and_then(|()| simulation.read()) else { break };
            let (scene, points) = (simulation.scene().clone(), state.positions());
            let Some(&some) = random.choice(points) else { break };
            let size = points.iter().map(|it| it.distance(some)).fold(1e-3, f64::max);
            let (clear, point) = (some + 3.0 * size * DVec3::Y, scene.point_of(random.usize(..points.len())).unwrap());
            let (body, rope) = (random.choice(scene.handles::<Body>()), random.choice(scene.handles::<Rope>()));
            let outcome = match (random.u8(..8), body, rope) {
                (0, ..) => simulation.add(cord(some, clear, 4).tie_start(point)).map(drop),
                (1, ..) => simulation.add(Collider::sphere(clear, 0.1 * size)).map(drop),
                (2, Some(body), _) => simulation.remove(body),
                (3, _, Some(rope)) => simulation.remove(rope),
                (4, Some(body), _) => simulation.tie(point, body),
                (5, _, Some(rope)) => simulation.untie(rope.particle(0)),
                (6, ..) => random.choice(scene.handles::<Collider>()).map_or(Ok(()), |it| simulation.remove(it)),
                _ => simulation.add(Body::sphere(clear, 0.1 * size).mass(0.1)).map(drop),
            };
            match outcome {
                Ok(()) => done += 1,
                Err(Error::Invalid(_)) => refused += 1,
                Err(other) => panic!("{seed}: {other}"),
            }
            // Whatever was there and is still there has not moved.
            let now = simulation.read().unwrap();
            if let Ok(number) = simulation.scene().number_of(point) {
                let apart = now.positions()[number].distance(points[scene.number_of(point).unwrap()]);
                assert_near(apart / (size + some.length()), 0.0, 1e-6, seed);
            }
        }
    }
    assert!(done > 4 * refused && done > 150, "{done} done, {refused} refused");
}

#[test]
fn a_ray_meets_each_kind_of_part_where_it_now_is() {
    let mut scene = weightless();
    let ground = scene.add(floor(0.0));
    let cloth = scene.add(sheet(4, 1.0, 1.0));
    let rope = scene.add(cord([-0.5, 2.0, 0.0], [0.5, 2.0, 0.0], 4).radius(0.02));
    let bead = scene.add(Particle::at([0.0, 3.0, 0.0]).radius(0.05).mass(1.0));
    // In 0.5 s each comes under the ray, and its x axis comes to point up.
    let place = |(index, body): (usize, Body)| {
        let body = body.mass(1.0).center_of_mass([0.0; 3]).shifted([-1.0, 4.0 + index as f64, 0.0]);
        Thing::from(scene.add(body.velocity([2.0, 0.0, 0.0]).spin([0.0, 0.0, std::f64::consts::PI])))
    };
    let bodies = Vec::from_iter(each_shape(0.1).into_iter().enumerate().map(place));
    let mut simulation = Simulation::new(&scene, Backend::Reference).unwrap();
    let state = state_at(&mut simulation, 0.5);
    let hits = simulation.cast_ray(&state, [0.0, 20.0, 0.0], [0.0, -3.0, 0.0]).unwrap();
    let things = [&[ground.into(), cloth.into(), rope.into(), bead.into()], &bodies[..]].concat();
    assert_eq!(Vec::from_iter(hits.iter().rev().map(|it| it.thing)), things);
    for (hit, height) in hits.iter().rev().zip([0.0, 1.0, 2.02, 3.05, 4.1, 5.1, 6.06, 7.07, 8.07, 9.072]) {
        assert_near(hit.point.y, height, 1e-3, hit);
        assert_near(hit.distance + hit.point.y + hit.normal.y, 21.0, 1e-3, hit);
    }
    assert_eq!(hits[7].particle, Some(scene.number_of(rope.particle(2)).unwrap()));
    assert!(simulation.cast_ray(&state, [9.0, 1.0, 0.0], DVec3::Y).unwrap().is_empty());
    assert!(refusal(simulation.cast_ray(&state, [0.0; 3], [0.0; 3])).contains("direction"));
}

#[test]
fn a_contact_is_reported_once_as_it_begins_and_once_as_it_ends() {
    let mut scene: Scene = without_collision();
    let ground = Thing::from(scene.add(floor(0.3)));
    let bouncer = Thing::from(scene.add(ball([0.0, 0.6, 0.0]).restitution(0.9)));
    let lower = Thing::from(scene.add(Body::cuboid([2.0, 0.1, 0.0], [0.4, 0.2, 0.4]).mass(2.0)));
    let upper = Thing::from(scene.add(ball([2.0, 0.5, 0.0])));
    for mut simulation in on_each_backend(&scene) {
        let (mut watch, mut log) = (ContactWatch::default(), Vec::new());
        for frame in 1..=36 {
            let state = state_at(&mut simulation, f64::from(frame) / 60.0);
            log.extend(watch.update(&simulation, &state).unwrap().into_iter().map(|event| match event {
                ContactEvent::Began(contact) => (frame, true, contact.things),
                ContactEvent::Ended(contact) => (frame, false, contact.things),
            }));
        }
        let exact = [
            (1, true, [lower, ground]),
            (13, true, [lower, upper]),
            (20, true, [bouncer, ground]),
            (21, false, [bouncer, ground]),
        ];
        assert_eq!(log, exact, "{simulation:?}");
        let state = simulation.read().unwrap();
        let contacts = simulation.contacts(None, &state).unwrap();
        let force = |other| contacts.iter().find(|it| it.other_than(lower) == Some(other)).unwrap().force.y;
        assert_near(force(ground), 3.0 * G, 0.05, &simulation);
        assert_near(force(upper), -G, 0.05, &simulation);
    }
}
