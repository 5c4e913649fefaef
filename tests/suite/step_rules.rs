//! A course's rules do what its handout says, on every backend; and CS184's files open with its conventions.

use tautline::glam::DVec3;
use tautline::{
    Backend, Cloth, Collider, Integrator, Options, Particle, Rod, Scene, SceneFile, Simulation, Spring, Springs,
    StepRules,
};

use crate::backends::{assert_verifies, seeds};
use crate::student::Program;
use crate::support::*;

pub const CS184: &str = r#"{
  "sphere": { "origin": [0.4, 0.6, 0.2], "radius": 0.15, "friction": 0.3 },
  "cloth": {
    "width": 0.9, "height": 0.5, "num_width_points": 7, "num_height_points": 5.0, "thickness": 0.0095,
    "orientation": 0, "density": 150, "ks": 5000, "damping": 0.2,
    "enable_structural": true, "enable_shearing": true, "enable_bending": true,
    "pinned": [[0, 1], [6, 4]]
  }
}"#;

fn cs184(from: &str, to: &str) -> tautline::Result<Scene> {
    assert!(CS184.contains(from));
    SceneFile::from_text("course.json", CS184.replace(from, to)).scene()
}

fn one_step(rules: StepRules) -> Scene {
    let mut scene = Scene::new();
    scene.set_gravity([0.0; 3]).set_fps(100.0).set_substeps(1).set_step_rules(rules);
    scene
}

#[test]
fn a_percentage_is_lost_before_the_forces_and_a_multiplier_acts_after_them() {
    let mut scene = one_step(StepRules::new().loss_percent(2.0).multiplier(0.97));
    scene.set_gravity([0.0, -G, 0.0]).set_drag(0.5).add(Particle::at([0.0; 3]).velocity([0.0, 3.0, 0.0]));
    let exact = (0..50).fold(3.0, |speed, _| 0.97 * (0.98 * speed + 0.01 * (-G - 0.5 * speed)));
    for mut simulation in on_each_backend(&scene) {
        assert_near(state_at(&mut simulation, 0.5).velocities()[0].y, exact, 1e-5, &simulation);
    }
}

#[test]
fn a_plane_holds_a_particle_just_off_the_side_that_it_came_from() {
    let normal = DVec3::new(0.0, 0.8, 0.6);
    for side in [1.0, -1.0] {
        let mut scene = Scene::new();
        scene.set_gravity(-G * side * normal).set_substeps(30).add(Particle::at(0.2 * side * normal));
        scene.add(Collider::plane([0.0; 3], normal).step_friction(0.5));
        for mut simulation in on_each_backend(&scene) {
            assert_near(state_at(&mut simulation, 1.5).positions()[0].dot(normal), side * 1e-4, 1e-6, &simulation);
        }
    }
}

#[test]
fn friction_scales_the_move_to_the_surface() {
    let (mut scene, start) = (one_step(StepRules::new()), DVec3::new(0.0, 1.05, 0.0));
    scene.add(Particle::at(start).velocity([20.0, -30.0, 0.0]));
    scene.add(Collider::sphere([0.0; 3], 1.0).step_friction(0.3));
    let moved = 0.7 * (DVec3::new(0.2, 0.75, 0.0).normalize() - start);
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 0.01);
        assert!(
            state.positions()[0].distance(start + moved) < 1e-6 && state.velocities()[0].distance(100.0 * moved) < 1e-4
        );
    }
}

#[test]
fn a_stretch_limit_holds_a_weight_that_its_spring_cannot_and_keeps_momentum() {
    let mut scene = one_step(StepRules::new().stretch_limit(0.1));
    let ends = [(0.0, 1.0, -3.0), (1.0, 3.0, 2.0)]
        .map(|(x, mass, speed)| Particle::at([x, 0.0, 0.0]).mass(mass).velocity([speed, 0.0, 0.0]));
    let [a, b] = ends.map(|particle| scene.add(particle));
    scene.add(Spring::between(a, b, 1e-6));
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 0.5);
        assert_near(length(state.positions()), 1.1, 1e-5, &simulation);
        assert_near(simulation.measure(&state).unwrap().momentum.x, 3.0, 1e-4, &simulation);
    }
}

#[test]
fn close_particles_are_eased_apart_by_their_mean_overlap_wherever_the_cells_fall() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut scene = one_step(StepRules::new().separation(0.1));
    let points = Vec::from_iter((0..400).map(|_| 0.4 * in_cube(&mut random)));
    points.iter().for_each(|&point| _ = scene.add(Particle::at(point)));
    let eased = |&own: &DVec3| {
        let close = points.iter().map(|other| own - other).filter(|away| (1e-9..0.1).contains(&away.length()));
        let pushes = Vec::from_iter(close.map(|away| away.normalize() * 0.1 - away));
        if pushes.is_empty() { own } else { own + mean(&pushes) }
    };
    let exact = Vec::from_iter(points.iter().map(eased));
    assert!(furthest(&exact, &points) > 0.05);
    for mut simulation in on_each_backend(&scene) {
        let first = state_at(&mut simulation, 0.01);
        assert!(furthest(first.positions(), &exact) < 1e-6, "{simulation:?}");
        simulation.reset().unwrap();
        assert!(state_at(&mut simulation, 0.01) == first, "the order of arrival changes no bit");
    }
}

#[test]
fn a_cloth_moves_as_under_a_program_written_from_the_handout() {
    let program = Program { sphere: Some((DVec3::new(0.33, 0.6, 0.25), 0.2)), frames: 30, ..Program::cs184() };
    let frames = program.run();
    for mut simulation in on_each_backend(&program.scene()) {
        assert!(furthest(state_at(&mut simulation, 6.0 / 90.0).positions(), &frames[6][0]) < 1e-6, "{simulation:?}");
        // From here the order of the springs tells.
        let state = state_at(&mut simulation, 30.0 / 90.0);
        assert!(furthest(state.positions(), &frames[30][0]) < 0.01, "{simulation:?}");
        let span = |points: &[DVec3], [a, b]: [usize; 2]| points[a].distance(points[b]);
        let springs = simulation.tensions(&state).unwrap().into_iter().map(|spring| spring.particles);
        let longest = springs.map(|ends| span(state.positions(), ends) / span(&frames[0][0], ends)).fold(0.0, f64::max);
        assert_near(longest, 1.1, 0.002, &simulation);
    }
}

#[test]
fn random_scenes_with_every_rule_verify() {
    for seed in seeds(3) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let rules = StepRules::new().loss_percent(random.f64()).stretch_limit(0.1 * random.f64()).separation(0.07);
        let (mut scene, counts) = (Scene::new(), [random.usize(5..20), random.usize(5..20)]);
        scene.set_duration(0.5).set_substeps(20).set_step_rules(rules.multiplier(1.0 - 0.002 * random.f64()));
        let cloth = Cloth::grid([0.0, 0.2, 0.0], [1.5, 0.0, 0.0], [0.0, 1.0, 0.8]).particles(counts[0], counts[1]);
        scene.add(cloth.jitter(0.01).particle_mass(0.1).springs(Springs::new(300.0)).pin(-1));
        scene.add(Collider::plane([0.0; 3], DVec3::Y + 0.1 * in_cube(random)).step_friction(random.f64()));
        scene.add(Collider::sphere([0.7, -0.1, 0.4], 0.4).step_friction(random.f64()));
        assert_verifies(&scene, seed);
    }
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let scene = built_in("cs184-cloth", "cloth.0.particles=[140,130] cloth.0.corner=[0,0.55,0] step.separation=0.01");
    let [one, two] = [1, 2].map(|threads| {
        state_at(&mut Simulation::new(&scene, Options::new(Backend::Cpu).threads(threads)).unwrap(), 0.02)
    });
    assert!(one == two);
}

#[test]
fn a_cs184_file_has_that_course_s_grid_masses_springs_and_pins() {
    for (kinds, springs) in [("true", 58 + 48 + 46), ("false", 58 + 46)] {
        let scene = cs184("\"enable_shearing\": true", &format!("\"enable_shearing\": {kinds}")).unwrap();
        let mut simulation = Simulation::new(&scene, Backend::Reference).unwrap();
        assert_eq!(
            (scene.fps(), simulation.substeps(), simulation.integrator()),
            (90.0, 30, Integrator::SymplecticEuler)
        );
        let start = simulation.read().unwrap();
        assert!(
            start.positions()[2 * 7 + 3].distance(DVec3::new(0.45, 1.0, 0.25)) < 1e-12
                && simulation.warnings().is_empty()
        );
        assert_eq!(simulation.tensions(&start).unwrap().len(), springs);
        assert_eq!(Vec::from_iter((0..35).filter(|&it| simulation.is_pinned(it).unwrap())), [7, 34]);
        assert_near(
            simulation.measure(&start).unwrap().gravitational,
            0.9 * 0.5 * 150.0 * 9.8 * 33.0 / 35.0,
            1e-9,
            "weight",
        );
    }
}

#[test]
fn an_upright_cloth_is_jittered_alike_in_every_run_and_starts_at_rest() {
    let scene = cs184("\"orientation\": 0", "\"orientation\": 1").unwrap();
    let mut simulation = Simulation::new(&scene, Backend::Reference).unwrap();
    let start = simulation.read().unwrap();
    let depths = Vec::from_iter(start.positions().iter().map(|position| position.z));
    assert!(
        depths.iter().all(|z| z.abs() <= 0.001)
            && depths.iter().any(|&z| z > 5e-4)
            && depths.iter().any(|&z| z < -5e-4)
    );
    assert!(start.positions()[34].truncate().distance([0.9, 0.5].into()) < 1e-12);
    assert!(simulation.measure(&start).unwrap().elastic < 1e-20);
    assert!(Simulation::new(&scene, Backend::Reference).unwrap().read().unwrap() == start);
}

#[test]
fn a_fault_in_a_cs184_file_is_named_in_its_own_words() {
    for (from, to, expected) in [
        ("\"ks\": 5000", "\"ks\": -1", "course.json:5:39: cloth.ks: -1.0 is negative"),
        ("\"ks\": 5000", "\"kz\": 5000", "cloth.kz: unknown key"),
        ("\"ks\": 5000, ", "", "missing field `ks`"),
        ("\"ks\": 5000", "\"ks\": \"stiff\"", "course.json:5:51: cloth.ks: invalid type"),
        ("[6, 4]", "[7, 4]", "course.json:7:5: cloth.pinned: 7 is not a whole number from 0 to 6"),
        ("5.0", "5.5", "cloth.num_height_points: 5.5 is not a whole number"),
        ("0.3 }", "1.5 }", "course.json:2:58: sphere.friction: 1.5 is out of range"),
        ("]]", "]],", "course.json:8:3: trailing comma"),
    ] {
        let error = cs184(from, to).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_rules_are_refused_where_they_would_be_ignored() {
    let refusal = |scene: &Scene| Simulation::new(scene, Backend::Cpu).unwrap_err().to_string();
    let mut scene = cs184("{", "{").unwrap();
    assert!(refusal(scene.clone().set_integrator(Integrator::Rk4)).contains("which `rk4` does not have"));
    assert!(refusal(scene.clone().set_self_collision(true)).contains("cannot be combined with self-collision"));
    let [a, b] = [0.0, 1.0].map(|x| scene.add(Particle::at([x, 3.0, 0.0])));
    scene.add(Rod::between(a, b));
    assert!(refusal(&scene).contains("cannot be combined with rods"));
}
