//! Cloth and rope against colliders of every shape, meshes included.

use tautline::glam::DVec3;
use tautline::*;

use crate::support::*;

/// An open square of two triangles, level at the origin.
fn tile(side: f64) -> Mesh {
    let corners = [[-1.0, 0.0, -1.0], [1.0, 0.0, -1.0], [1.0, 0.0, 1.0], [-1.0, 0.0, 1.0]];
    Mesh::new(corners, [[0, 1, 2, 3]]).scaled(side / 2.0)
}

/// A closed pyramid with its tip at the origin.
fn spike() -> Mesh {
    let vertices = [[0.0; 3], [0.2, -0.5, 0.0], [-0.1, -0.5, 0.2], [-0.1, -0.5, -0.2]];
    Mesh::new(vertices, [[0, 1, 2], [0, 2, 3], [0, 3, 1], [3, 2, 1]])
}

#[test]
fn cloth_rests_half_its_thickness_above_any_flat_collider_from_any_speed() {
    let floors = [
        Collider::plane([0.0; 3], DVec3::Y),
        Collider::cuboid([0.0, -0.5, 0.0], [3.0, 1.0, 3.0]),
        Collider::mesh(&tile(3.0)),
    ];
    for (floor, gravity) in floors.into_iter().flat_map(|floor| [(floor.clone(), G), (floor, 2000.0)]) {
        let mut scene = only(sheet(4, 0.5, 0.1).thickness(0.004));
        scene.set_gravity([0.0, -gravity, 0.0]).set_substeps(16).add(floor.clone());
        for mut simulation in on_each_backend(&scene) {
            let state = state_at(&mut simulation, 0.4);
            for position in state.positions() {
                assert_near(position.y, 0.002, 2e-4, (&floor, gravity, &simulation));
            }
        }
    }
}

#[test]
fn friction_on_a_mesh_holds_or_slips_by_coulombs_law() {
    let (sin, cos) = 25_f64.to_radians().sin_cos();
    for friction in [0.2, 0.55] {
        let mut scene = only(sheet(4, 0.3, 0.001).thickness(0.002));
        scene.set_gravity([G * sin, -G * cos, 0.0]).add(Collider::mesh(&tile(4.0)).friction(friction));
        for mut simulation in on_each_backend(&scene) {
            let exact = (G * (sin - friction * cos) * 0.18).max(0.0);
            let slid = mean(state_at(&mut simulation, 0.6).positions()).x;
            assert_near(slid, exact, 0.02 * exact + 1e-3, (friction, &simulation));
        }
    }
}

#[test]
fn a_moving_collider_lifts_cloth_and_carries_it_along() {
    let path = Path::new().at(0.1, [0.0; 3]).at(0.6, [0.1, 0.2, 0.0]).at(1.6, [0.3, 0.2, 0.0]);
    for tray in [Collider::mesh(&tile(1.0)), Collider::plane([0.0; 3], DVec3::Y)] {
        let mut scene = only(sheet(4, 0.3, 0.001).thickness(0.002));
        scene.add(tray.friction(0.8).path(path.clone()));
        for mut simulation in on_each_backend(&scene) {
            let state = state_at(&mut simulation, 1.0);
            assert_near(mean(state.positions()).distance(DVec3::new(0.18, 0.201, 0.0)), 0.0, 3e-3, &simulation);
            assert_near(mean(state.velocities()).x, 0.2, 1e-3, &simulation);
        }
    }
}

#[test]
fn nothing_thin_or_sharp_gets_between_the_particles() {
    let wire = [DVec3::new(0.01, 0.0, -1.0), DVec3::new(0.02, 0.0, 1.0)];
    // Each with a segment that lies within it, and that the cloth's triangles must stay clear of.
    let sharp = [
        (Collider::capsule(wire[0], wire[1], 0.002), wire),
        (Collider::cuboid([0.0, -0.25, 0.0], [0.02, 0.5, 0.02]), [DVec3::ZERO, -0.5 * DVec3::Y]),
        (Collider::mesh(&spike()), [DVec3::ZERO, -0.5 * DVec3::Y]),
    ];
    for (collider, core) in sharp {
        let mut scene = only(sheet(6, 0.6, 0.05).thickness(0.004));
        scene.set_drag(2.0).set_duration(0.6).add(collider.clone().friction(1.0));
        for mut simulation in on_each_backend(&scene) {
            for state in all_frames(&mut simulation) {
                let (points, triangles) = ([state.positions(), &core].concat(), simulation.triangles(&state).unwrap());
                assert_eq!(crossings(&points, &[[36, 37]], &triangles), 0, "{collider:?} on {simulation:?}");
                assert!(state.positions().iter().any(|it| it.y > -0.1), "{collider:?} on {simulation:?}");
            }
        }
    }
}

#[test]
fn a_rope_hangs_over_the_edges_of_an_open_mesh() {
    let mut scene = alone(cord([-0.5, 0.05, 0.0], [0.5, 0.05, 0.0], 20).radius(0.01));
    scene.set_drag(6.0).add(Collider::mesh(&tile(0.4)).friction(0.5));
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 1.5);
        assert_near(state.positions()[10].y, 0.01, 1e-3, &simulation);
        assert_near(state.positions()[0].y, -0.28, 0.03, &simulation);
        assert_near(simulation.measure(&state).unwrap().rope_error, 0.0, 1e-4, &simulation);
    }
}

#[test]
fn cloth_that_starts_inside_a_solid_is_eased_out_and_not_thrown() {
    let mut scene = only(sheet(4, 0.3, -0.02));
    scene.set_duration(0.8).add(Collider::plane([0.0; 3], DVec3::Y));
    for mut simulation in on_each_backend(&scene) {
        assert!(simulation.warnings()[0].contains("starts inside"));
        let heights: Vec<f64> = all_frames(&mut simulation).iter().map(|state| mean(state.positions()).y).collect();
        assert!(heights.iter().all(|&height| height < 0.005) && heights[48] > 0.0, "{heights:?} on {simulation:?}");
    }
}

#[test]
fn cloth_that_starts_exactly_on_a_mesh_slides_on_it_and_can_be_picked_up() {
    let tilt = glam::DQuat::from_rotation_z(-0.5);
    let lying = Cloth::grid(tilt * DVec3::new(-1.0, 0.0, 0.1), tilt * (0.3 * DVec3::X), 0.3 * DVec3::Z).particles(4, 4);
    let [mut sliding, mut lifted] =
        [lying.clone(), lying.pin_along(0, Path::new().at(0.5, [0.0, 0.8, 0.0]))].map(|it| only(it.area_density(0.2)));
    for scene in [&mut sliding, &mut lifted] {
        scene.add(Collider::mesh(&tile(10.0).rotated(tilt)));
    }
    for mut simulation in on_each_backend(&sliding) {
        let [start, end] = [0.0, 0.5].map(|time| tilt.inverse() * mean(state_at(&mut simulation, time).positions()));
        assert_near(end.x - start.x, G * (0.5_f64.sin() - 0.3 * 0.5_f64.cos()) * 0.125, 0.01, &simulation);
        assert_near(end.y, 0.0005, 1e-4, &simulation);
    }
    for mut simulation in on_each_backend(&lifted) {
        let state = state_at(&mut simulation, 0.5);
        assert!(simulation.measure(&state).unwrap().thread_error < 0.05, "{simulation:?}");
    }
}

#[test]
fn a_device_that_runs_out_of_room_for_contacts_makes_more_and_loses_no_bit() {
    let Some(options) = fast_backends().nth(1) else { return };
    let mut scene = only(sheet(12, 0.5, 0.002).thickness(0.004));
    // A frame that is stepped again must take back what the ropes did in it.
    scene.add(cord([0.0, 0.3, 0.0], [0.2, 0.3, 0.0], 4).pin(0));
    (1..4).for_each(|layer| _ = scene.add(sheet(12 + layer, 0.5, 0.03 * layer as f64).thickness(0.004)));
    scene.set_self_collision(true).set_substeps(8).add(Collider::plane([0.0; 3], DVec3::Y));
    let mut simulation = Simulation::new(&scene, options).unwrap();
    let (at_first, growing) = (simulation.memory(), state_at(&mut simulation, 0.2));
    assert!(simulation.memory() > at_first, "it had room from the start");
    simulation.reset().unwrap();
    assert!(state_at(&mut simulation, 0.2) == growing);
    assert_near(growing.positions().last().unwrap().y, 0.014, 0.004, "the top sheet lies on three others");
}
