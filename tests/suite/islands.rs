//! What cannot touch a part changes neither its motion nor its cost.

use tautline::glam::DVec3;
use tautline::verify::{self, DEFAULT_TOLERANCE};
use tautline::{
    Backend, Checkpoint, Cloth, Collider, Integrator, Options, Particle, Rod, Rope, Scene, Simulation, Spring, State,
};

use crate::backends::seeds;
use crate::mixer::mixture;
use crate::support::*;

/// Adds one of the kinds of bystander, which stays within `size` of a place.
fn add_bystander(scene: &mut Scene, kind: u64, at: DVec3, size: f64) {
    let (along, across) = (0.3 * size * DVec3::X, 0.3 * size * DVec3::Z);
    match kind % 6 {
        0 => _ = scene.add(Particle::at(at).fixed()),
        1 => _ = scene.add(Collider::sphere(at, size)),
        2 => _ = scene.add(cord(at, at + along, 4).linear_density(0.1 / size).pin(0)),
        3 => _ = scene.add(Cloth::grid(at, along, across).particles(3, 3).area_density(0.1 / (size * size)).pin(0)),
        kind => {
            let (pivot, bob) = (scene.add(Particle::at(at).fixed()), scene.add(Particle::at(at + along)));
            if kind == 4 {
                scene.add(Rod::between(pivot, bob));
            } else {
                scene.add(Spring::between(pivot, bob, 1e3 * G / size));
            }
        }
    }
}

/// For each particle that starts short of some x: its method, substeps and fast path; and where it ends.
fn outcome(
    scene: &Scene,
    options: Options,
    fence: f64,
) -> Option<(Vec<impl PartialEq + std::fmt::Debug + use<>>, Vec<DVec3>)> {
    let mut simulation = Simulation::new(scene, options).ok()?;
    let start = simulation.read().unwrap();
    let own = Vec::from_iter((0..start.positions().len()).filter(|&it| start.positions()[it].x < fence));
    let islands = own.iter().map(|&it| simulation.island_of(it).unwrap());
    let costs = Vec::from_iter(islands.map(|it| (it.integrator, it.substeps, it.fast_path)));
    (0..scene.frames().min(8)).try_for_each(|_| simulation.step()).ok()?;
    let end = simulation.read().ok()?;
    Some((costs, own.iter().map(|&it| end.positions()[it]).collect()))
}

#[test]
fn a_bystander_changes_neither_the_motion_nor_the_cost_of_any_mixture() {
    let (mut compared, mut within_reach, mut failures) = (0, 0, Vec::new());
    for seed in seeds(120) {
        let alone = mixture(seed);
        let Ok(mut simulation) = Simulation::new(&alone, Backend::Reference) else { continue };
        let start = simulation.read().unwrap();
        let size = start
            .positions()
            .iter()
            .map(|it| it.distance(start.positions()[0]))
            .fold(G * alone.duration().powi(2), f64::max);
        let (mut company, place) = (alone.clone(), start.positions()[0] + DVec3::new(1e3, 1e3, 0.0) * size);
        add_bystander(&mut company, seed, place, size);
        // What is blown, attracted or broken off may get anywhere in the end. It then meets what it could touch there.
        let Ok(joined) = Simulation::new(&company, Backend::Reference) else { continue };
        let count = |it: &Simulation| it.islands().iter().map(|it| it.islands).sum::<usize>();
        let own_colliders = alone.handles::<Collider>().len();
        let is_met = joined.islands().iter().any(|it| it.colliders.contains(&own_colliders));
        if is_met || seed % 6 != 1 && count(&joined) <= count(&simulation) {
            let has_bodies = alone.handles::<tautline::Body>().len() > 0;
            assert!(is_met || has_bodies || company != *company.clone().set_self_collision(false), "seed {seed}");
            // A loose body is taken to reach anything.
            within_reach += usize::from(!has_bodies);
            continue;
        }
        for options in backends().take(if seed % 60 == 2 { 3 } else { 2 }) {
            let [Some(own), Some(beside)] =
                [&alone, &company].map(|it| outcome(it, options.clone(), place.x - 2.0 * size))
            else {
                continue;
            };
            compared += 1;
            let apart = furthest(&own.1, &beside.1) / size;
            if own.0 != beside.0 || apart > 1e-6 {
                failures.push(format!(
                    "seed {seed}: {apart:.1e} apart; {:?}",
                    own.0.iter().zip(&beside.0).find(|it| it.0 != it.1)
                ));
            }
        }
    }
    assert!(
        failures.is_empty() && compared > 5 * within_reach,
        "{compared} compared, {within_reach} not: {failures:#?}"
    );
}

/// A spring, a rope that lands on a sphere and a hung cloth, a few metres apart.
fn three_solvers() -> Scene {
    let mut scene = Scene::new();
    let (hook, weight) = (scene.add(Particle::at([-9.0, 1.0, 0.0]).fixed()), scene.add(Particle::at([-9.0, 0.5, 0.0])));
    scene.add(Spring::between(hook, weight, 100.0));
    scene.add(Collider::sphere([-50.0, 0.0, 0.0], 1.0));
    scene.add(Collider::sphere([6.5, -0.25, 0.0], 0.2));
    scene.add(cord([6.0, 0.0, 0.0], [7.0, 0.0, 0.0], 10).radius(0.01).pin(0));
    scene.add(sheet(5, 1.0, 0.0).pin(0).pin(4));
    scene.set_duration(0.3);
    scene
}

#[test]
fn each_island_gets_its_own_solver_and_says_why() {
    for mut simulation in on_each_backend(&three_solvers()) {
        let got = Vec::from_iter(simulation.islands().into_iter().map(|it| (it.parts, it.integrator, it.colliders)));
        let expected = [
            ("particle.0–1".into(), Integrator::Verlet, vec![]),
            ("rope.0".into(), Integrator::Implicit, vec![1]),
            ("cloth.0".into(), Integrator::Xpbd, vec![]),
        ];
        assert_eq!(got, expected);
        assert!(simulation.island_of(5).unwrap().to_string().contains("a rope that does not stretch (rope.0)"));
        assert_eq!(simulation.integrator(), Integrator::Xpbd);
        assert_eq!(Some(simulation.substeps()), simulation.islands().iter().map(|it| it.substeps).max());
        let state = state_at(&mut simulation, 0.3);
        assert_near(state.positions()[1].y, 0.5 - 0.01 * G * (1.0 - 3.0_f64.cos()), 1e-3, simulation.backend());
        let report = verify::run(&mut simulation, DEFAULT_TOLERANCE, || ()).unwrap();
        assert!(report.passed(), "{report:?}");
    }
}

#[test]
fn a_run_of_several_islands_resumes_with_the_same_bits_and_on_any_backend() {
    let scene = three_solvers();
    for options in backends() {
        let mut simulation = Simulation::new(&scene, options.clone()).unwrap();
        state_at(&mut simulation, 0.2);
        let saved = Checkpoint::from_bytes("", &simulation.checkpoint().unwrap().to_bytes()).unwrap();
        let end = state_at(&mut simulation, 0.3);
        let resumed = |options| state_at(&mut Simulation::resume(&scene, &saved, options).unwrap(), 0.3);
        assert!(resumed(options) == end, "{}", simulation.backend());
        assert!(furthest(resumed(Backend::Reference.into()).positions(), end.positions()) < 2e-3);
    }
}

#[test]
fn alike_islands_share_a_solver_however_they_were_written() {
    let rope = |z: f64| Rope::between([0.0, 0.0, z], [1.0, 0.0, z]).linear_density(0.1).pin(0).self_collision(false);
    let (mut tables, repeated) = (Scene::new(), alone(rope(0.0).repeat(40, [0.0, 0.0, 0.125])));
    (0..40).for_each(|at| _ = tables.add(rope(0.125 * f64::from(at))));
    for options in backends() {
        let [mut tables, mut repeated] = [&tables, &repeated].map(|it| Simulation::new(it, options.clone()).unwrap());
        let [group] = &tables.islands()[..] else { panic!("{:?}", tables.islands()) };
        assert_eq!((group.islands, group.fast_path), (40, repeated.islands()[0].fast_path));
        let ends: [State; 2] = [&mut tables, &mut repeated].map(|it| state_at(it, 0.2));
        assert!(furthest(ends[0].positions(), ends[1].positions()) < 1e-5);
    }
}

#[test]
fn a_particle_that_is_thrown_meets_a_collider_that_was_out_of_its_reach() {
    let mut scene = Scene::new();
    scene.set_gravity([0.0; 3]).add(Particle::at([0.0; 3]));
    scene.add(Collider::sphere([3.0, 0.0, 0.0], 1.0));
    for mut simulation in on_each_backend(&scene) {
        assert!(simulation.islands()[0].colliders.is_empty());
        simulation.apply_impulse(0, [10.0, 0.0, 0.0]).unwrap();
        assert_near(state_at(&mut simulation, 0.5).positions()[0].x, 2.0, 1e-3, simulation.backend());
        simulation.reset().unwrap();
        assert!(simulation.islands()[0].colliders.is_empty());
    }
}

#[test]
fn a_blow_up_names_its_part_by_the_whole_scene_s_numbers() {
    let mut scene = three_solvers();
    scene.add(cord([20.0, 0.0, 0.0], [21.0, 0.0, 0.0], 10).name("taut").pin_ends());
    for mut simulation in on_each_backend(&scene) {
        simulation.set_position(18, [20.5, 5.0, 0.0]).unwrap();
        let error = (0..20).try_for_each(|_| simulation.step()).and_then(|()| simulation.finish()).unwrap_err();
        assert!(error.to_string().contains("rope.1 (`taut`)"), "{error} ");
    }
}

#[test]
fn every_copy_in_a_ring_lands_on_what_is_under_it() {
    let text = "[repeat]\ncount = 10\nturn = 36\n[[particle]]\nposition = [0, 0, 0]\nfixed = true\n[[particle]]\nposition = [9, 0, 0]";
    let ring = tautline::SceneFile::from_text("ring.toml", text).scene().unwrap();
    let start = Simulation::new(&ring, Backend::Cpu).unwrap().read().unwrap();
    for particle in (1..20).step_by(2) {
        let mut scene = ring.clone();
        scene.add(Collider::sphere(start.positions()[particle] - 0.3 * DVec3::Y, 0.1).sticky());
        let end = state_at(&mut Simulation::new(&scene, Backend::Cpu).unwrap(), 0.5);
        assert_near(end.positions()[particle].y, start.positions()[particle].y - 0.2, 1e-4, particle);
    }
}

#[test]
fn a_rope_that_is_resumed_with_other_pins_still_meets_the_floor() {
    for (before, after, time, floor) in [(None, 0, 0.95, -5.0), (Some(0), -1, 0.45, -1.5)] {
        let [first, second] = [before, Some(after)].map(|pin| {
            let mut scene = alone(pin.into_iter().fold(cord([0.0; 3], DVec3::X, 10), Rope::pin));
            scene.add(Collider::plane([0.0, floor, 0.0], DVec3::Y));
            scene
        });
        let mut simulation = Simulation::new(&first, Backend::Cpu).unwrap();
        state_at(&mut simulation, time);
        let mut resumed = Simulation::resume(&second, &simulation.checkpoint().unwrap(), Backend::Cpu).unwrap();
        let lowest = |state: State| state.positions().iter().map(|it| it.y).fold(0.0, f64::min);
        let depths = (1..=20).map(|tenth| lowest(state_at(&mut resumed, time + 0.1 * f64::from(tenth))));
        assert_near(depths.fold(0.0, f64::min), floor, 0.01, after);
    }
}
