//! Dragging, pinning and cutting in a running simulation, and going on with other settings.

use tautline::glam::DVec3;
use tautline::{
    Backend, Body, Collider, Error, Integrator, Particle, Rope, Scene, SceneFile, Simulation, Spring, Target,
};

use crate::support::*;

fn hanging(links: usize) -> Rope {
    cord([0.0; 3], [0.0, -1.0, 0.0], links).pin(0)
}

#[test]
fn a_hand_brings_a_particle_to_its_goal_under_every_solver() {
    let springs = alone(level_rope(6, 1.0, 2000.0).damping(5.0).pin(0));
    let ropes = alone(hanging(12).end_mass(50.0).repeat(3, [0.0, 0.0, 0.1]));
    let cases = [
        (springs, 5, [0.5, 0.4, 0.2]),
        (ropes, 25, [0.5, -0.3, 0.3]),
        (only(sheet(12, 1.0, 0.0).pin(0)), 77, [0.0, 0.3, -0.2]),
    ];
    for (scene, particle, goal) in cases {
        for mut simulation in on_each_backend(&scene) {
            let mut hand = simulation.grab(Target::Particle(particle)).unwrap();
            (0..60).for_each(|_| hand.step(&mut simulation, goal).unwrap());
            let state = simulation.read().unwrap();
            assert_near(state.positions()[particle].distance(goal.into()), 0.0, 0.02, &simulation);
            assert_eq!((hand.position(), state.frame()), (state.positions()[particle], 60));
            hand.release(&mut simulation).unwrap();
            assert!(
                state_at(&mut simulation, 1.25).positions()[particle].y < goal[1] - 0.15,
                "it falls: {simulation:?}"
            );
        }
    }
}

#[test]
fn a_pendulum_that_is_posed_swings_from_rest_at_that_angle() {
    for mut simulation in on_each_backend(&built_in("pendulum", "rod.0.angle=0")) {
        let mut hand = simulation.grab(Target::Particle(1)).unwrap();
        (0..90).for_each(|_| hand.pose(&mut simulation, [0.8, -0.6, 0.0]).unwrap());
        hand.release(&mut simulation).unwrap();
        let posed = simulation.read().unwrap();
        assert_eq!((posed.time(), top_speed(&posed)), (0.0, 0.0));
        assert_near(posed.positions()[1].distance(DVec3::new(0.8, -0.6, 0.0)), 0.0, 0.01, &simulation);
        let fastest =
            (1..60).map(|frame| top_speed(&state_at(&mut simulation, f64::from(frame) / 60.0))).fold(0.0, f64::max);
        assert_near(fastest, (2.0 * G * (1.0 + posed.positions()[1].y)).sqrt(), 0.005, &simulation);
    }
}

#[test]
fn posing_moves_only_what_is_joined_to_the_hand() {
    let scene = alone(cord([0.0; 3], [1.0, 0.0, 0.0], 8).pin(0).repeat(2, [0.0, 0.0, 0.5]));
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    let before = state_at(&mut simulation, 0.1);
    let mut hand = simulation.grab(Target::Particle(8)).unwrap();
    (0..60).for_each(|_| hand.pose(&mut simulation, [0.0, 0.9, 0.0]).unwrap());
    let after = simulation.read().unwrap();
    assert!(after.positions()[8].y > 0.85 && furthest(&after.positions()[9..], &before.positions()[9..]) < 1e-9);
}

#[test]
fn a_hand_carries_a_body_and_poses_only_what_is_joined_to_that() {
    let mut scene = without_collision();
    let gone = scene.add(Body::sphere([9.0; 3], 0.1).mass(1.0));
    let rope = scene.add(cord([0.0, -0.1, 0.0], [0.0, -0.6, 0.0], 5).end_mass(2.0));
    let body = scene.add(Body::cuboid([0.0; 3], [0.2; 3]).mass(10.0).hold(rope.particle(0)));
    let other = scene.add(Body::sphere([3.0, 0.0, 0.0], 0.1).mass(1e3));
    for mut simulation in on_each_backend(&scene) {
        simulation.remove(gone).unwrap();
        let mut hand = simulation.grab(Target::Body(body)).unwrap();
        (0..50).for_each(|_| hand.pose(&mut simulation, [0.0, 0.5, 0.0]).unwrap());
        let state = simulation.read().unwrap();
        assert_near(simulation.body(body, &state).unwrap().position.y, 0.5, 0.02, &simulation);
        assert_near(state.positions()[5].y, -0.1, 0.02, &simulation);
        assert_near(simulation.body(other, &state).unwrap().position.y, 0.0, 1e-6, &simulation);
        simulation.remove(rope).unwrap();
        assert!(hand.step(&mut simulation, [0.0; 3]).unwrap_err().to_string().contains("grab it again"));
    }
}

#[test]
fn no_wild_mouse_blows_up_any_built_in_scene() {
    let mut random = fastrand::Rng::with_seed(7);
    for file in SceneFile::catalog() {
        let scene = file.scene().unwrap();
        let scene = if scene.particle_count() > 300 { scene.resized(150).unwrap_or(scene) } else { scene };
        let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
        let mut collider = scene.handles().map(Target::Collider).next();
        if let Some(still) = collider.take_if(|_| file.name() == "cs184-cloth") {
            assert!(simulation.grab(still).unwrap_err().to_string().contains("a course's rule"));
        }
        if let Some(animated) = collider.take_if(|_| file.name() == "skirt") {
            assert!(simulation.grab(animated).unwrap_err().to_string().contains("follows its animation"));
        }
        let solids = collider.into_iter().chain(scene.handles().map(Target::Attractor).take(1));
        let solids = solids.chain(scene.handles().map(Target::Body).take(2));
        let particles = [0, random.usize(..scene.particle_count()), scene.particle_count() - 1].map(Target::Particle);
        for target in particles.into_iter().chain(solids) {
            let (mut hand, context) = (simulation.grab(target).unwrap(), format!("{target:?} of {}", file.name()));
            for _ in 0..2 {
                let goal = hand.position() + in_cube(&mut random) * log_uniform(&mut random, 1.0, 1000.0);
                (0..12).for_each(|_| hand.step(&mut simulation, goal).expect(&context));
            }
            hand.release(&mut simulation).unwrap();
            let state = match (0..6).try_for_each(|_| simulation.step()).and_then(|()| simulation.read()) {
                // Its mast can be left across the pinned edge, where the cloth has nowhere to go.
                Err(Error::Rope(fault))
                    if file.name() == "banner" && Some(target) == collider && fault.rope == "cloth.0" =>
                {
                    continue;
                }
                other => other.expect(&context),
            };
            let found = simulation.measure(&state).unwrap();
            assert!(found.rope_error < 0.05 && found.rod_error < 0.01, "{context}: {found:?}");
        }
    }
}

#[test]
fn a_dragged_collider_stops_at_a_rope_that_has_no_more_to_give() {
    let mut scene = alone(cord([-1.0, 0.0, 0.0], [1.0, 0.0, 0.0], 20).length(2.2).pin_ends());
    let bar = scene.add(Collider::capsule([0.0, 0.2, -1.0], [0.0, 0.2, 1.0], 0.2));
    for mut simulation in on_each_backend(&scene) {
        let mut hand = simulation.grab(Target::Collider(bar)).unwrap();
        (0..40).for_each(|_| hand.step(&mut simulation, [0.0, -3.0, 0.0]).unwrap());
        let state = simulation.read().unwrap();
        // Two straight halves would reach √(1.1² − 1) = 0.458 m down, and the bar's roundness takes a little of that.
        assert_near(hand.position().y - 0.2, -0.42, 0.04, &simulation);
        assert!(simulation.measure(&state).unwrap().rope_error < 2e-4 && state.frame() == 40);
    }
}

#[test]
fn one_particle_is_pinned_or_let_go_until_a_reset() {
    let level = |rope: Rope| alone(rope.pin(0).repeat(2, [0.0, 0.0, 0.1]));
    let scenes = [
        level(level_rope(9, 1.0, 5000.0)),
        level(cord([0.0; 3], [1.0, 0.0, 0.0], 8)),
        only(sheet(9, 1.0, 0.0).pin(0).pin(9)),
    ];
    for scene in scenes {
        for mut simulation in on_each_backend(&scene) {
            let (start, held) = (simulation.read().unwrap(), state_at(&mut simulation, 0.1));
            simulation.set_pinned(8, true).unwrap();
            simulation.set_pinned(9, false).unwrap();
            assert!(simulation.is_pinned(8).unwrap() && !simulation.is_pinned(17).unwrap());
            let moved = |state: &tautline::State, particle: usize| {
                state.positions()[particle].distance(held.positions()[particle])
            };
            let later = state_at(&mut simulation, 0.4);
            assert!(moved(&later, 8) < 1e-6 && moved(&later, 0) < 1e-6 && moved(&later, 9) > 0.01, "{simulation:?}");
            simulation.reset().unwrap();
            assert!(!simulation.is_pinned(8).unwrap() && simulation.read().unwrap() == start);
        }
    }
    let refused = Simulation::new(&built_in("cart", ""), Backend::Cpu).unwrap().set_pinned(0, true).unwrap_err();
    assert!(refused.to_string().contains("it is a cart"), "{refused}");
}

#[test]
fn a_blade_parts_the_ropes_and_the_cloth_that_it_passes_through() {
    let blade = [[DVec3::new(-5.0, -0.45, -0.05), DVec3::new(5.0, -0.45, -0.05), DVec3::new(0.0, -0.45, 0.25)]];
    let ropes = alone(hanging(10).repeat(4, [0.0, 0.0, 0.1]));
    let mut both = ropes.clone();
    both.add(
        tautline::Cloth::grid([0.1, 0.0, 0.0], [0.5, 0.0, 0.0], [0.0, -1.0, 0.0])
            .particles(6, 11)
            .area_density(0.2)
            .pin(0)
            .pin(5),
    );
    for (scene, count) in [(ropes, 3), (both, 9)] {
        for mut simulation in on_each_backend(&scene) {
            assert_eq!([(); 2].map(|()| simulation.cut_through(&blade).unwrap()), [count, 0]);
            let state = state_at(&mut simulation, 0.3);
            assert_eq!(simulation.parted(&state).unwrap(), [[4, 5], [15, 16], [26, 27]]);
            assert_near(state.positions()[10].y, -1.0 - 0.5 * G * 0.09, 0.01, &simulation);
            assert_near(state.positions()[43].y, -1.0, 0.01, &simulation);
        }
    }
}

#[test]
fn a_run_goes_on_unbroken_on_another_backend_or_with_another_method() {
    let scene = built_in("spring", "");
    let whole = state_at(&mut Simulation::new(&scene, Backend::Reference).unwrap(), 1.0);
    for (options, integrator) in backends().zip([Integrator::Rk4, Integrator::Implicit, Integrator::Verlet]) {
        let mut first = Simulation::new(&scene, Backend::Cpu).unwrap();
        state_at(&mut first, 0.5);
        let mut second = first.continued(scene.clone().set_integrator(integrator), options).unwrap();
        assert_eq!((second.frame(), second.integrator()), (30, integrator));
        assert_near(furthest(state_at(&mut second, 1.0).positions(), whole.positions()), 0.0, 1e-3, integrator);
    }
}

#[test]
fn pins_and_cuts_carry_over_and_another_scene_is_refused() {
    let scene = alone(hanging(10));
    let mut first = Simulation::new(&scene, Backend::Cpu).unwrap();
    first.cut(scene.handles().next().unwrap(), 4).unwrap();
    first.set_pinned(10, true).unwrap();
    let mut second = first.continued(scene.clone().set_gravity([9.0, 0.0, 0.0]), Backend::Reference).unwrap();
    let state = state_at(&mut second, 0.3);
    assert!(
        second.parted(&state).unwrap() == [[4, 5]] && state.positions()[10].x == 0.0 && state.positions()[5].x > 0.2
    );
    assert!(first.continued(&alone(hanging(11)), Backend::Cpu).unwrap_err().to_string().contains("other particles"));
}

#[test]
fn tied_scenes_are_resized_by_refining_their_nets_and_grids() {
    for name in ["suspension", "catch", "flag"] {
        let scene = Scene::built_in(name).unwrap();
        let coarse = scene.resized(scene.particle_count() / 3).unwrap();
        assert!((0.2..0.5).contains(&(coarse.particle_count() as f64 / scene.particle_count() as f64)), "{name}");
        let fall = |scene: &Scene| {
            let mut simulation = Simulation::new(scene, Backend::Cpu).unwrap();
            let state = state_at(&mut simulation, 0.05);
            simulation.measure(&state).unwrap().momentum.y
        };
        assert_near(fall(&coarse) / fall(&scene), 1.0, 0.25, name);
    }
}

#[test]
fn a_net_s_whole_border_is_pinned_at_any_size() {
    let net = Rope::net([0.0; 3], [[2.0, 0.0, 0.0], [0.0, 0.0, 1.0]], [7, 5], 1).linear_density(0.1);
    let mut scene = alone(net.pin_border());
    // Without this, a larger scene would have more nets and not more knots.
    scene.set_self_collision(true);
    for scene in [scene.resized(140).unwrap(), scene.resized(12).unwrap(), scene] {
        let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
        for (knot, at) in simulation.read().unwrap().positions().iter().enumerate() {
            let on_border = at.x.min(2.0 - at.x).min(at.z).min(1.0 - at.z) < 1e-6;
            assert_eq!(simulation.is_pinned(knot).unwrap(), on_border, "{at}");
        }
    }
    let refusal = Simulation::new(&alone(cord([0.0; 3], [1.0; 3], 5).pin_border()), Backend::Cpu).unwrap_err();
    assert!(refusal.to_string().contains("pin_border"), "{refusal}");
}

#[test]
fn what_belongs_to_another_simulation_is_refused() {
    let mut large =
        on_each_backend(&alone(cord([0.0; 3], [1.0, 0.0, 0.0], 9).bending_stiffness(0.1).clamp(0))).next().unwrap();
    let mut scene = without_collision();
    let ends = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].map(|at| scene.add(Particle::at(at).mass(1.0)));
    (0..3).for_each(|at| _ = scene.add(Spring::between(ends[at], ends[(at + 1) % 3], 10.0)));
    let mut small = Simulation::new(scene.set_integrator(Integrator::Implicit), Backend::Cpu).unwrap();
    for particle in [0, 1] {
        let mut hand = large.grab(Target::Particle(particle)).unwrap();
        assert!(hand.pose(&mut small, [0.0; 3]).is_err());
        assert_eq!(hand.release(&mut small).is_err(), particle == 1);
    }
    let three = Simulation::new(&alone(cord([0.0; 3], [1.0, 0.0, 0.0], 2)), Backend::Cpu).unwrap().read().unwrap();
    assert!(small.tensions(&three).unwrap_err().to_string().contains("2 links"));
}

#[test]
fn a_pin_that_is_found_by_its_number_moves_unless_it_was_put_in_later() {
    let mut scene = alone(cord([0.0; 3], [1.0, 0.0, 0.0], 4).pin(0));
    let cloth = scene.add(sheet(3, 1.0, -2.0).pin(0));
    assert_eq!(scene.particles_of_cloth(cloth).unwrap(), 5..14);
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    for pin in [0, 5] {
        let goal = simulation.read().unwrap().positions()[pin] + 0.01 * DVec3::Y;
        simulation.move_pin(scene.point_of(pin).unwrap(), goal).and_then(|()| simulation.step()).unwrap();
        assert!(simulation.read().unwrap().positions()[pin].distance(goal) < 1e-6);
        simulation.set_pinned(pin + 2, true).unwrap();
        let refusal = simulation.move_pin(scene.point_of(pin + 2).unwrap(), goal).unwrap_err();
        assert!(refusal.to_string().contains("since the start"), "{refusal}");
    }
}
