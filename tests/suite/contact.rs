//! A sticky sphere stops a particle where it strikes, until it is pulled away.

use tautline::glam::DVec3;
use tautline::{Collider, Integrator, Particle, Scene};

use crate::support::*;

#[test]
fn a_particle_stays_where_it_strikes_at_any_speed_size_and_explicit_method() {
    for &integrator in Integrator::ALL[1..].iter().filter(|it| !matches!(it, Integrator::Implicit | Integrator::Xpbd)) {
        for (radius, center) in [(0.01, DVec3::ZERO), (1.0, DVec3::new(5000.0, 20.0, 0.0)), (200.0, DVec3::ZERO)] {
            let mut scene = Scene::new();
            scene.set_integrator(integrator).add(Collider::sphere(center, radius).sticky());
            let drops = [(0.0, 0.0), (0.5, 0.0), (0.95, 0.0), (0.5, 400.0), (0.8, 30_000.0)];
            let reach = 1.25 * radius;
            for (aside, speed) in drops {
                let start = center + DVec3::new(aside * reach, reach + 1.0, 0.0);
                scene.add(Particle::at(start).velocity([0.0, -speed, 0.0]).radius(0.25 * radius));
            }
            for mut simulation in on_each_backend(&scene) {
                let (landed, later) = (state_at(&mut simulation, 6.5), state_at(&mut simulation, 7.0));
                let exact =
                    drops.map(|(aside, _)| center + reach * DVec3::new(aside, f64::sqrt(1.0 - aside * aside), 0.0));
                assert_near(
                    furthest(landed.positions(), &exact),
                    0.0,
                    1e-5 * radius + 1e-6,
                    (integrator, radius, &simulation),
                );
                assert_eq!(later.positions(), landed.positions(), "{integrator} creeps on {simulation:?}");
                assert_eq!(later.velocities(), [DVec3::ZERO; 5], "{integrator} on {simulation:?}");
            }
        }
    }
}

#[test]
fn a_particle_that_strikes_from_below_falls_again_from_rest() {
    let mut scene = Scene::new();
    scene.set_substeps(100).add(Collider::sphere([0.0, 2.0, 0.0], 1.0).sticky());
    scene.add(Particle::at([0.0; 3]).velocity([0.0, 10.0, 0.0]));
    let falling = 1.0 - (10.0 - f64::sqrt(100.0 - 2.0 * G)) / G;
    for mut simulation in on_each_backend(&scene) {
        assert_near(
            state_at(&mut simulation, 1.0).positions()[0].y,
            1.0 - G * falling * falling / 2.0,
            2e-3,
            &simulation,
        );
    }
}

#[test]
fn among_hundreds_of_spheres_the_first_on_the_path_wins() {
    let mut random = fastrand::Rng::with_seed(7);
    let spheres: Vec<(DVec3, f64)> =
        (0..700).map(|_| (10.0 * in_cube(&mut random), log_uniform(&mut random, 0.05, 1.0))).collect();
    let mut scene = Scene::new();
    scene.set_gravity([0.0; 3]);
    spheres.iter().for_each(|&(center, radius)| _ = scene.add(Collider::sphere(center, radius).sticky()));
    let mut exact = Vec::new();
    for _ in 0..100 {
        let start = 20.0 * in_cube(&mut random).normalize();
        let heading = (5.0 * in_cube(&mut random) - start).normalize();
        let entry = |&(center, radius): &(DVec3, f64)| {
            let along = (center - start).dot(heading);
            along - (radius * radius - (start + along * heading).distance_squared(center)).sqrt()
        };
        scene.add(Particle::at(start).velocity(600.0 * heading));
        exact.push(start + heading * spheres.iter().map(entry).fold(60.0, f64::min));
    }
    assert!(exact.iter().filter(|end| end.length() < 20.0).count() > 50, "most of them strike");
    for mut simulation in on_each_backend(&scene) {
        assert_near(furthest(state_at(&mut simulation, 0.1).positions(), &exact), 0.0, 1e-4, &simulation);
    }
}

#[test]
fn a_particle_that_starts_inside_gains_no_energy() {
    let mut scene = Scene::new();
    scene.add(Collider::sphere([0.0; 3], 1.0).sticky());
    [0.5, 0.0, -0.5].into_iter().for_each(|y| _ = scene.add(Particle::at([0.0, y, 0.0])));
    for mut simulation in on_each_backend(&scene) {
        let exact = [0.5, -G / 2.0, -0.5 - G / 2.0].map(|y| DVec3::Y * y);
        assert_near(furthest(state_at(&mut simulation, 1.0).positions(), &exact), 0.0, 1e-5, &simulation);
    }
}

#[test]
fn the_main_scene_ends_with_the_rope_at_rest_on_the_sphere() {
    for mut simulation in on_each_backend(&Scene::built_in("rope-sphere").unwrap()) {
        let frames = all_frames(&mut simulation);
        assert!(frames.iter().all(|state| simulation.measure(state).unwrap().penetration < 1e-6));
        let last = frames.last().unwrap();
        let on_sphere = |particle: &usize| last.positions()[*particle].distance(DVec3::new(0.3, -3.0, 0.0)) < 1.6101;
        let resting: Vec<_> = (0..21).filter(on_sphere).map(|particle| last.velocities()[particle]).collect();
        assert!(resting.len() >= 4 && resting.iter().all(|&velocity| velocity == DVec3::ZERO), "{resting:?}");
    }
}

#[test]
fn things_land_on_a_collider_the_size_of_a_planet() {
    for (radius, integrator) in [6.371e6, 3e3]
        .into_iter()
        .flat_map(|it| [Integrator::Verlet, Integrator::Implicit, Integrator::Xpbd].map(|by| (it, by)))
    {
        let (center, along) = (DVec3::NEG_Y * radius, DVec3::X * radius);
        let forms = [
            Collider::sphere(center, radius).sticky(),
            Collider::capsule(center - along, center + along, radius),
            Collider::cuboid(center, [2.0 * radius; 3]),
        ];
        // The explicit methods know only sticky spheres.
        for form in forms.into_iter().take(if integrator == Integrator::Verlet { 1 } else { 3 }) {
            let mut scene = Scene::new();
            scene.set_integrator(integrator).add(Particle::at([0.1, 0.2, 0.1]).mass(1.0).radius(0.01));
            scene.add(form);
            for mut simulation in on_each_backend(&scene).take(if radius > 1e6 { 3 } else { 2 }) {
                let [falling, resting] = [0.1, 0.6].map(|time| state_at(&mut simulation, time).positions()[0].y);
                assert_near(falling, 0.2 - G * 0.01 / 2.0, 5e-3, (radius, &simulation));
                assert_near(resting, 0.01, 1e-4, (radius, &simulation));
            }
        }
    }
}
