//! Rigid bodies move, collide and rest as theory says.

use std::f64::consts::PI;

use tautline::glam::{DMat3, DQuat, DVec3};
use tautline::{Backend, Body, BodyReading, Collider, Joint, Mesh, Particle, Scene, Simulation};

use crate::backends::seeds;
use crate::support::*;

pub fn bodies_at(simulation: &mut Simulation, time: f64) -> Vec<BodyReading> {
    let state = state_at(simulation, time);
    simulation.bodies(&state).unwrap()
}

pub fn floor(friction: f64) -> Collider {
    Collider::plane([0.0; 3], DVec3::Y).friction(friction)
}

pub fn weightless() -> Scene {
    let mut scene = without_collision();
    scene.set_gravity([0.0; 3]);
    scene
}

/// A box about the origin.
pub fn box_mesh(size: DVec3) -> Mesh {
    let corners = (0..8).map(|n| size * (DVec3::from([1, 2, 4].map(|bit| f64::from(n & bit != 0))) - 0.5));
    Mesh::new(corners, [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]])
}

/// One of each kind of shape about the origin, within a sphere of some radius.
pub fn each_shape(radius: f64) -> [Body; 6] {
    let (end, size) = (0.6 * radius * DVec3::X, radius * DVec3::new(1.4, 0.8, 1.0));
    [
        Body::sphere([0.0; 3], radius),
        Body::capsule(-end, end, 0.4 * radius),
        Body::cylinder(-end, end, 0.7 * radius),
        Body::cuboid([0.0; 3], size),
        Body::mesh(&box_mesh(size)),
        Body::sphere(-end, 0.4 * radius).and(Body::cuboid(0.5 * end, size * DVec3::new(0.6, 1.0, 0.6))),
    ]
}

#[test]
fn each_shape_has_its_mass_and_its_inertia() {
    let (radius, half, size) = (0.1_f64, 0.2, DVec3::new(0.1, 0.2, 0.3));
    let (ball, barrel) = (4e3 / 3.0 * PI * radius.powi(3), 2e3 * PI * radius * radius * half);
    let of_barrel = barrel * (radius * radius / 4.0 + half * half / 3.0);
    let of_caps = ball * (0.4 * radius * radius + half * half + 0.75 * half * radius);
    let end = half * DVec3::X;
    // Each with its mass at 1,000 kg/m³, and its moment about z.
    let cases = [
        (Body::sphere([0.0; 3], radius), ball, 0.4 * ball * radius * radius),
        (Body::cylinder(-end, end, radius), barrel, of_barrel),
        (Body::capsule(-end, end, radius), barrel + ball, of_barrel + of_caps),
        (Body::cuboid([0.0; 3], size), 6.0, 0.025),
        (Body::mesh(&box_mesh(size)), 6.0, 0.025),
        (Body::cuboid([0.0; 3], size).rotated(DQuat::from_rotation_y(PI / 2.0)), 6.0, 0.065),
        (Body::cuboid(-end, size).and(Body::cuboid(end, size)), 12.0, 0.05 + 12.0 * half * half),
        (Body::cuboid([0.0; 3], size).inertia(DMat3::from_diagonal(DVec3::new(2.0, 2.0, 3.0))), 6.0, 3.0),
    ];
    let mut scene = weightless();
    let add = |(index, case): (usize, &(Body, f64, f64))| {
        scene.add(case.0.clone().density(1e3).shifted(DVec3::Y * index as f64))
    };
    let handles = Vec::from_iter(cases.iter().enumerate().map(add));
    for mut simulation in on_each_backend(&scene) {
        for _ in 0..30 {
            handles.iter().for_each(|&it| simulation.push_body(it, [0.0, 0.0, 1.0], [0.0, 0.0, 0.01]).unwrap());
            simulation.step().unwrap();
        }
        for (index, (body, (_, mass, moment))) in bodies_at(&mut simulation, 0.5).iter().zip(&cases).enumerate() {
            assert_near(body.mass / mass, 1.0, 1e-9, index);
            assert_near(body.velocity.z * mass, 0.5, 5e-4, (index, &simulation));
            assert_near(body.spin.z * moment, 0.005, 5e-6, (index, &simulation));
        }
    }
}

#[test]
fn a_brick_flips_about_its_middle_axis_and_keeps_its_momentum_and_energy() {
    let mut scene = weightless();
    scene.add(Body::cuboid([0.0; 3], [0.1, 0.2, 0.3]).mass(12.0).spin([0.1, 8.0, 0.0]));
    for mut simulation in on_each_backend(scene.set_duration(2.5)) {
        let frames = all_frames(&mut simulation);
        let all = Vec::from_iter(frames.iter().map(|state| simulation.bodies(state).unwrap()[0]));
        assert!(all.iter().any(|it| (it.turn * DVec3::Y).y < -0.9), "{simulation:?}");
        for it in &all {
            assert_near(it.angular_momentum.distance(DVec3::new(0.013, 0.8, 0.0)), 0.0, 0.008, &simulation);
        }
        assert_near(energy_drift(&simulation, &frames), 0.0, 0.01 * 3.2, &simulation);
    }
}

#[test]
fn a_box_holds_or_slides_on_a_slope_by_the_mean_of_two_frictions() {
    let (sin, cos) = 25_f64.to_radians().sin_cos();
    let mut scene = without_collision();
    scene.set_gravity([G * sin, -G * cos, 0.0]).add(floor(0.4));
    for (z, friction) in [(0.0, 0.0), (1.0, 0.5), (2.0, 0.56)] {
        scene.add(Body::cuboid([0.0, 0.05, z], [0.4, 0.1, 0.3]).mass(5.0).friction(friction));
    }
    for mut simulation in on_each_backend(&scene) {
        for (body, mean) in bodies_at(&mut simulation, 1.0).iter().zip([0.2, 0.45, 0.48]) {
            assert_near(body.velocity.x, (G * (sin - mean * cos)).max(0.0), 0.01, (mean, &simulation));
        }
    }
}

#[test]
fn a_ball_rebounds_by_its_restitution() {
    let mut scene = scene_of(floor(0.0));
    let shares = [0.0, 0.5, 0.9];
    for (z, share) in shares.into_iter().enumerate() {
        scene.add(Body::sphere([0.0, 1.1, z as f64], 0.1).mass(1.0).restitution(share));
    }
    for mut simulation in on_each_backend(&scene) {
        // Soon after the first blow, each has the energy with which it left the floor.
        for (body, share) in bodies_at(&mut simulation, 0.6).iter().zip(shares) {
            let height = body.position.y - 0.1 + body.velocity.length_squared() / (2.0 * G);
            assert_near(height, share * share, 0.015, (share, &simulation));
        }
    }
}

#[test]
fn any_two_shapes_collide_and_keep_both_momenta() {
    let (mut random, mut scene) = (fastrand::Rng::with_seed(3), weightless());
    let pairs = (0..6).flat_map(|a| (a..6).map(move |b| [a, b]));
    let homes = Vec::from_iter((0..21).map(|n| 4.0 * DVec3::new(0.0, f64::from(n / 5), f64::from(n % 5))));
    for (pair, home) in pairs.zip(&homes) {
        for (shape, side) in pair.into_iter().zip([-1.0, 1.0]) {
            let body = each_shape(0.1)[shape].clone().rotated(DQuat::from_scaled_axis(2.0 * in_cube(&mut random)));
            let place = home + side * 0.25 * DVec3::X + 0.01 * in_cube(&mut random);
            scene.add(body.mass(log_uniform(&mut random, 1.0, 10.0)).velocity(-side * DVec3::X).shifted(place));
        }
    }
    for mut simulation in on_each_backend(&scene) {
        let [before, after] = [0.0, 0.4].map(|time| bodies_at(&mut simulation, time));
        for (index, ((old, new), home)) in before.chunks(2).zip(after.chunks(2)).zip(&homes).enumerate() {
            let sum = |pair: &[BodyReading], of: &dyn Fn(&BodyReading) -> DVec3| of(&pair[0]) + of(&pair[1]);
            let linear = |it: &BodyReading| it.mass * it.velocity;
            let angular = |it: &BodyReading| it.angular_momentum + (it.position - home).cross(linear(it));
            let energy = |it: &BodyReading| DVec3::X * (linear(it).dot(it.velocity) + it.angular_momentum.dot(it.spin));
            let blow = linear(&new[0]).distance(linear(&old[0]));
            assert!(blow > 0.1 && sum(new, &energy).x < sum(old, &energy).x, "{index} on {simulation:?}");
            assert_near(sum(new, &linear).distance(sum(old, &linear)) / blow, 0.0, 5e-3, (index, &simulation));
            assert_near(
                sum(new, &angular).distance(sum(old, &angular)) / (0.1 * blow),
                0.0,
                0.05,
                (index, &simulation),
            );
        }
    }
}

#[test]
fn each_shape_comes_to_rest_on_each_collider_and_puts_its_weight_on_it() {
    let corners = [[-0.6, 0.0, -0.6], [-0.6, 0.0, 0.6], [0.6, 0.0, 0.6], [0.6, 0.0, -0.6]].map(DVec3::from);
    let mut scene = without_collision();
    for (index, body) in each_shape(0.1).into_iter().enumerate() {
        for kind in 0..3 {
            let top = 2.0 * DVec3::new(index as f64, 0.0, f64::from(kind));
            scene.add(body.clone().mass(3.0).shifted(top + 0.12 * DVec3::Y));
            scene.add(match kind {
                0 => Collider::cuboid(top - 0.1 * DVec3::Y, [1.2, 0.2, 1.2]),
                1 => Collider::cylinder(top - 0.2 * DVec3::Y, top, 0.6),
                _ => Collider::mesh(&Mesh::new(corners.map(|it| it + top), [[0, 1, 2, 3]])),
            });
        }
    }
    for mut simulation in on_each_backend(scene.set_drag(3.0)) {
        let [before, state] = [1.5 - 1.0 / 60.0, 1.5].map(|time| state_at(&mut simulation, time));
        let loads = simulation.collider_loads(Some(&before), &state).unwrap();
        for (index, (body, load)) in simulation.bodies(&state).unwrap().iter().zip(loads).enumerate() {
            let height = [0.1, 0.04, 0.07, 0.04, 0.04, 0.04][index / 3];
            assert_near(body.position.y, height, 2e-4, (index, &simulation));
            assert_near(load.force.y, -3.0 * G, 0.1, (index, &simulation));
        }
    }
}

#[test]
fn stacks_stand_even_with_the_heaviest_on_top() {
    let mut scene = scene_of(floor(0.5));
    for (z, growth) in [(0.0, 1.0), (1.0, 3.0_f64)] {
        for level in 0..if growth > 1.0 { 6 } else { 10 } {
            let center = [0.02 * f64::from(level % 2), 0.1 + 0.2 * f64::from(level), z];
            scene.add(Body::cuboid(center, [0.3, 0.2, 0.3]).mass(growth.powi(level)));
        }
    }
    for mut simulation in on_each_backend(&scene) {
        let [first, last] = [0.0, 2.0].map(|time| bodies_at(&mut simulation, time));
        for (first, last) in first.iter().zip(last) {
            assert_near(first.position.distance(last.position), 0.0, 2e-3, (first, &simulation));
            assert_near(last.velocity.length(), 0.0, 2e-3, (first, &simulation));
        }
    }
}

#[test]
fn nothing_fast_passes_through_a_thin_wall() {
    for seed in seeds(3) {
        let (mut random, mut scene) = (fastrand::Rng::with_seed(seed), weightless());
        scene.add(Collider::cuboid([0.0; 3], [0.004, 20.0, 20.0]));
        for (index, body) in each_shape(0.05).into_iter().enumerate() {
            let body = body.rotated(DQuat::from_scaled_axis(2.0 * in_cube(&mut random))).mass(1.0);
            let speed = log_uniform(&mut random, 3.0, 60.0);
            scene.add(body.velocity(speed * DVec3::X).shifted([-0.3 - 0.2 * random.f64(), 0.0, index as f64]));
        }
        for options in backends().take(if seed == 0 { 3 } else { 2 }) {
            let mut simulation = Simulation::new(&scene, options).unwrap();
            let all = bodies_at(&mut simulation, 0.25);
            assert!(all.iter().all(|it| it.position.x < 0.0), "{seed}: {all:?} on {simulation:?}");
        }
    }
}

#[test]
fn a_body_passes_through_only_what_it_ignores() {
    let mut scene = scene_of(floor(0.3));
    let shelf = scene.add(Collider::cuboid([0.0, 1.0, 0.0], [9.0, 0.1, 9.0]));
    let peg = scene.add(Particle::at([2.0, 1.3, 0.0]).radius(0.1).fixed());
    let ball = |x: f64, y: f64| Body::sphere([x, y, 0.0], 0.1).mass(1.0);
    let lower = scene.add(ball(1.0, 1.15));
    for body in [ball(0.0, 1.5).ignore(shelf), ball(1.0, 1.5).ignore(lower), ball(2.0, 1.5).ignore(peg), ball(3.0, 1.5)]
    {
        scene.add(body);
    }
    for mut simulation in on_each_backend(&scene) {
        for (body, height) in bodies_at(&mut simulation, 1.0).iter().zip([1.15, 0.1, 1.15, 1.15, 1.15]) {
            assert_near(body.position.y, height, 2e-3, &simulation);
        }
    }
}

#[test]
fn a_program_places_a_body_and_sets_it_going() {
    let mut scene = weightless();
    let body = scene.add(Body::cuboid([1.0, 2.0, 3.0], [0.1, 0.2, 0.3]).mass(2.0));
    for mut simulation in on_each_backend(&scene) {
        simulation.step().unwrap();
        simulation.place_body(body, [5.0, 0.0, 0.0], DQuat::from_rotation_z(2.0)).unwrap();
        simulation.set_body_velocity(body, [0.0, 1.0, 0.0], [0.0, 0.0, 3.0]).unwrap();
        let now = bodies_at(&mut simulation, 31.0 / 60.0)[0];
        assert_near(now.position.distance(DVec3::new(5.0, 0.5, 0.0)), 0.0, 1e-4, &simulation);
        assert_near(now.turn.angle_between(DQuat::from_rotation_z(3.5)), 0.0, 1e-3, &simulation);
        assert_near(now.place_of([1.0, 2.0, 4.0]).distance(now.position + DVec3::Z), 0.0, 1e-4, &simulation);
    }
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    assert!(simulation.place_body(body, [0.0; 3], DQuat::from_xyzw(0.0, 0.0, 0.0, 0.0)).is_err());
    assert!(simulation.push_body(body, [f64::NAN; 3], [0.0; 3]).is_err());
}

/// Five slabs in a tower on a floor, each with some friction; and a ball that comes toward it on a slider.
fn tower(friction: f64) -> Scene {
    let mut scene = without_collision();
    scene.set_gravity([0.1 * G, -G, 0.0]).add(Collider::cuboid([0.0, -0.5, 0.0], [9.0, 1.0, 9.0]).friction(friction));
    for level in 0..5 {
        scene
            .add(Body::cuboid([0.0, 0.05 + 0.1 * f64::from(level), 0.0], [0.6, 0.1, 0.6]).mass(2.0).friction(friction));
    }
    scene
        .add(Body::sphere([0.0, 0.05, -2.0], 0.04).mass(10.0).velocity([0.0, 0.0, 4.0]).joint(Joint::slider(DVec3::Z)));
    scene
}

#[test]
fn a_tower_sleeps_and_wakes_at_a_blow_a_push_a_tilt_a_moving_floor_and_less_friction() {
    let scene = tower(0.2);
    let speed = |simulation: &mut Simulation, time: f64| {
        bodies_at(simulation, time)[..5].iter().map(|it| it.velocity).sum::<DVec3>() / 5.0
    };
    for mut simulation in on_each_backend(&scene) {
        for cause in 0..6 {
            simulation.reset().and(simulation.set_gravity([0.1 * G, -G, 0.0])).unwrap();
            assert_near(speed(&mut simulation, 0.2).length(), 0.0, 1e-9, (cause, &simulation));
            let state = simulation.read().unwrap();
            // What sleeps balances to a thousandth of its weight.
            assert_near(simulation.collider_loads(None, &state).unwrap()[0].force.y / G, -10.0, 0.01, &simulation);
            let (got, exact) = match cause {
                // It strikes at 0.415 s, and from then on only the floor's friction takes momentum from all six.
                0 => {
                    let ball = bodies_at(&mut simulation, 0.45)[5].velocity.z;
                    (speed(&mut simulation, 0.45).z + ball, 4.0 - 0.2 * G * 0.035)
                }
                1 => {
                    simulation.push_body(scene.handles().next().unwrap(), [0.0, 200.0, 0.0], [0.0; 3]).unwrap();
                    (speed(&mut simulation, 13.0 / 60.0).y, (20.0 - G) / 60.0)
                }
                2 => {
                    simulation.set_gravity([0.5 * G, -G, 0.0]).unwrap();
                    (speed(&mut simulation, 0.4).x, 0.3 * G * 0.2)
                }
                3 => {
                    simulation.move_collider(scene.handles().next().unwrap(), [0.0, -1.5, 0.0]).unwrap();
                    (speed(&mut simulation, 0.4).y, -G * 0.2)
                }
                4 => (speed(&mut simulation.continued(&tower(0.06), Backend::Cpu).unwrap(), 0.4).x, 0.04 * G * 0.2),
                _ => {
                    let checkpoint = simulation.checkpoint().unwrap();
                    (
                        speed(&mut Simulation::resume(&tower(0.06), &checkpoint, Backend::Cpu).unwrap(), 0.4).x,
                        0.04 * G * 0.2,
                    )
                }
            };
            assert_near(got / exact, 1.0, if cause == 1 { 0.15 } else { 0.02 }, (cause, &simulation));
        }
    }
}

#[test]
fn a_blow_passes_through_a_row_of_lively_balls_whatever_their_gaps() {
    let (mut scene, gaps) = (weightless(), [0.0, 3e-4, 1e-3, 3e-3, 0.01]);
    for (row, gap) in gaps.into_iter().enumerate() {
        for place in [-0.15 - 0.04 * row as f64, 0.0, 0.1 + gap, 0.2 + 2.0 * gap] {
            let ball = Body::sphere([place, 0.0, row as f64], 0.05).mass(1.0).restitution(1.0);
            scene.add(ball.velocity(f64::from(place < 0.0) * DVec3::X));
        }
    }
    for mut simulation in on_each_backend(&scene) {
        for (index, ball) in bodies_at(&mut simulation, 0.3).iter().enumerate() {
            assert_near(ball.velocity.x, f64::from(index % 4 == 3), 0.02, (gaps[index / 4], &simulation));
        }
    }
}
