//! A spring obeys Hooke's law, can be read and changed through its handle, and makes the textbook's oscillator.

use std::f64::consts::TAU;

use tautline::analysis::{Exact, Oscillator, RestWatch};
use tautline::glam::DVec3;
use tautline::{Backend, Handle, Particle, Scene, Simulation, Spring};

use crate::support::*;

/// A weight of 2 kg, one metre below its anchor.
fn hanging(spring: impl Fn(Spring) -> Spring) -> (Scene, Handle<Spring>) {
    let mut scene = Scene::new();
    let (anchor, weight) =
        (scene.add(Particle::at([0.0; 3]).fixed()), scene.add(Particle::at([0.0, -1.0, 0.0]).mass(2.0)));
    let spring = scene.add(spring(Spring::between(anchor, weight, 50.0)));
    (scene, spring)
}

#[test]
fn a_free_pair_keeps_its_momentum_and_rings_with_its_reduced_mass() {
    let mut scene = Scene::new();
    let light = scene.set_gravity([0.0; 3]).add(Particle::at([0.0; 3]).velocity([0.3, 0.4, 0.0]));
    let heavy = scene.add(Particle::at([0.6, 0.8, 0.0]).mass(3.0));
    let spring = scene.add(Spring::between(light, heavy, 12.0).damping_ratio(0.1));
    for mut simulation in on_each_backend(&scene) {
        let frames = all_frames(&mut simulation);
        assert_near(
            simulation.measure(&frames[600]).unwrap().momentum.distance(DVec3::new(0.3, 0.4, 0.0)),
            0.0,
            1e-6,
            &simulation,
        );
        assert_near(simulation.spring(spring, &frames[0]).unwrap().damping, 0.6, 1e-12, "2ζ√(k·m)");
        let period = period(&frames, |state| simulation.spring(spring, state).unwrap().elongation);
        assert_near(period, TAU / 4.0 / 0.99_f64.sqrt(), 1e-3, &simulation);
    }
}

#[test]
fn a_handle_reads_a_spring() {
    let (scene, spring) = hanging(|spring| spring.rest_length(0.8).damping(3.0));
    let mut simulation = Simulation::new(&scene, Backend::Reference).unwrap();
    let start = simulation.read().unwrap();
    let read = simulation.spring(spring, &start).unwrap();
    assert_eq!(
        (read.particles, read.stiffness, read.damping, read.rest_length, read.length),
        ([0, 1], 50.0, 3.0, 0.8, 1.0)
    );
    for (got, exact) in
        [(read.elongation, 0.2), (read.energy, 1.0), (read.energy_per_length, 1.25), (read.tension, 10.0)]
    {
        assert_near(got, exact, 1e-12, read);
    }
}

#[test]
fn a_spring_changed_in_mid_run_settles_by_its_new_constants() {
    let (scene, spring) = hanging(|spring| spring);
    for mut simulation in on_each_backend(&scene) {
        let before = state_at(&mut simulation, 0.5);
        simulation.set_damping(spring, 20.0).unwrap();
        assert_near(furthest(simulation.read().unwrap().positions(), before.positions()), 0.0, 1e-12, "nothing jumps");
        assert_near(state_at(&mut simulation, 5.0).positions()[1].y, -1.0 - 2.0 * G / 50.0, 1e-5, &simulation);
        let substeps = simulation.substeps();
        simulation.set_stiffness(spring, 2e4).unwrap();
        simulation.set_rest_length(spring, 1.5).unwrap();
        assert!(simulation.substeps() > substeps, "the substeps are chosen again");
        assert_near(state_at(&mut simulation, 8.0).positions()[1].y, -1.5 - 2.0 * G / 2e4, 1e-5, &simulation);
    }
}

#[test]
fn a_refused_change_changes_nothing() {
    let (scene, spring) = hanging(|spring| spring.damping(1.0));
    for (mut simulation, mut untouched) in on_each_backend(&scene).zip(on_each_backend(&scene)) {
        for wrong in [-1.0, f64::NAN, f64::INFINITY] {
            assert!(simulation.set_stiffness(spring, wrong).unwrap_err().to_string().contains("stiffness"));
            assert!(simulation.set_damping(spring, wrong).unwrap_err().to_string().contains("damping"));
            assert!(simulation.set_rest_length(spring, wrong).unwrap_err().to_string().contains("rest_length"));
        }
        assert!(simulation.set_rest_length(spring, 0.0).is_err());
        assert!(simulation.set_damping(spring, 1e12).is_err(), "it would take too many substeps");
        assert_eq!(simulation.scene(), untouched.scene());
        assert_eq!(state_at(&mut simulation, 0.5), state_at(&mut untouched, 0.5));
    }
}

#[test]
fn coincident_ends_give_no_nan() {
    let mut scene = Scene::new();
    let [a, b] = [(); 2].map(|()| scene.add(Particle::at([1.0, 2.0, 3.0])));
    let spring = scene.add(Spring::between(a, b, 100.0).rest_length(1.0).damping(1.0));
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 1.0);
        assert_near(furthest(state.positions(), &[DVec3::new(1.0, 2.0 - G / 2.0, 3.0); 2]), 0.0, 1e-5, &simulation);
        assert_eq!(simulation.spring(spring, &state).unwrap().energy_per_length, 50.0);
    }
}

#[test]
fn the_weight_follows_the_exact_solution_at_any_damping_and_start() {
    for ratio in [0.0, 0.3, 1.0, 4.0] {
        for start in ["stretch=0.3 spring.0.push=0", "stretch=0 spring.0.push=1.5", "stretch=-0.2 spring.0.push=-1"] {
            let scene = built_in("spring", &format!("run.duration=3 spring.0.damping_ratio={ratio} spring.0.{start}"));
            for mut simulation in on_each_backend(&scene) {
                let exact = Exact::of(&simulation).unwrap();
                for state in all_frames(&mut simulation) {
                    let right = exact.state(state.frame());
                    assert_near(furthest(state.positions(), right.positions()), 0.0, 6e-4, (ratio, start, &simulation));
                    assert_near(
                        furthest(state.velocities(), right.velocities()),
                        0.0,
                        6e-3,
                        (ratio, start, &simulation),
                    );
                }
            }
        }
    }
}

#[test]
fn the_oscillator_reports_the_textbooks_numbers() {
    let scene =
        built_in("spring", "particle.1.mass=2 spring.0.stiffness=50 spring.0.damping_ratio=0.6 spring.0.push=1");
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    let oscillator = Oscillator::of(&simulation).unwrap();
    let [displacement, velocity, acceleration] = oscillator.motion(&simulation.read().unwrap()).unwrap();
    let pairs = [
        (oscillator.sag, 2.0 * G / 50.0),
        (oscillator.rest_position.y, -0.8 - 2.0 * G / 50.0),
        (oscillator.frequency, 5.0 / TAU),
        (oscillator.damped_period().unwrap(), TAU / 4.0),
        (displacement, 0.3),
        (velocity, 1.0),
        (acceleration, -25.0 * 0.3 - 6.0),
    ];
    pairs.into_iter().for_each(|(got, exact)| assert_near(got, exact, 1e-9, &oscillator));
    assert!(oscillator.stays_linear());
    let through_its_anchor = Simulation::new(&built_in("spring", "spring.0.stretch=1.5"), Backend::Cpu).unwrap();
    assert!(!Oscillator::of(&through_its_anchor).unwrap().stays_linear());
    assert!(Oscillator::of(&Simulation::new(&built_in("machine", ""), Backend::Cpu).unwrap()).is_none());
}

#[test]
fn a_driven_weight_traces_the_resonance_curve() {
    let (ratio, natural) = (0.15, 5.0 / TAU);
    for share in [0.3, 0.8, 1.0, 1.25, 3.0] {
        let settings =
            format!("run.duration=16 spring.0.damping_ratio={ratio} particle.1.drive.frequency={}", share * natural);
        let response = tautline::glam::DVec2::new(1.0 - share * share, 2.0 * ratio * share);
        for mut simulation in on_each_backend(&built_in("resonance", &settings)) {
            let (oscillator, exact) = (Oscillator::of(&simulation).unwrap(), Exact::of(&simulation).unwrap());
            for state in [state_at(&mut simulation, 16.0), exact.state(960)] {
                let [x, v, _] = oscillator.motion(&state).unwrap();
                let (amplitude, phase) = (x.hypot(v / (5.0 * share)), x.atan2(v / (5.0 * share)));
                assert_near(amplitude * 25.0 * response.length(), 1.0, 3e-3, (share, &simulation));
                let lag = (5.0 * share * 16.0 - phase).rem_euclid(TAU);
                assert_near(lag, response.to_angle(), 5e-3, (share, &simulation));
            }
        }
    }
}

#[test]
fn undamped_resonance_grows_in_proportion_to_time() {
    let scene = built_in(
        "resonance",
        &format!("run.duration=4 spring.0.damping_ratio=0 particle.1.drive.frequency={:?}", 5.0 / TAU),
    );
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    let (oscillator, exact) = (Oscillator::of(&simulation).unwrap(), Exact::of(&simulation).unwrap());
    for state in [state_at(&mut simulation, 4.0), exact.state(240)] {
        assert_near(
            oscillator.motion(&state).unwrap()[0],
            (20_f64.sin() - 20.0 * 20_f64.cos()) / 50.0,
            2e-4,
            state.time(),
        );
    }
}

#[test]
fn a_rubber_band_throws_its_weight_and_never_pushes() {
    for mut simulation in on_each_backend(&built_in("rubber-band", "run.duration=1 run.fps=600 spring.0.damping=0")) {
        assert!(Exact::of(&simulation).is_none(), "a slack band is not linear");
        let frames = all_frames(&mut simulation);
        let stretch = -frames[0].positions()[1].y - 1.2;
        let rise = frames.iter().map(|state| state.positions()[1].y).fold(f64::MIN, f64::max) + 1.2 + stretch;
        assert_near(rise, 60.0 * stretch * stretch / (2.0 * 0.5 * G), 2e-4, &simulation);
        assert!(frames.iter().all(|state| simulation.tensions(state).unwrap()[0].newtons >= 0.0));
        assert_near(energy_drift(&simulation, &frames), 0.0, 1e-3, &simulation);
    }
}

#[test]
fn rest_is_found_at_the_true_rest_position_and_nowhere_else() {
    for (name, settings, rests) in [
        ("spring", "spring.0.damping_ratio=0.1", true),
        ("spring", "spring.0.damping_ratio=12", true),
        ("spring", "spring.0.damping_ratio=1 spring.0.stretch=0 spring.0.push=2", true),
        ("spring", "spring.0.stretch=0", true),
        ("rubber-band", "spring.0.damping=2", true),
        ("spring", "spring.0.damping_ratio=0", false),
        ("resonance", "spring.0.damping_ratio=1", false),
    ] {
        let mut simulation =
            Simulation::new(&built_in(name, &format!("run.duration=60 {settings}")), Backend::Cpu).unwrap();
        let mut watch = RestWatch::new();
        let resting =
            all_frames(&mut simulation).into_iter().find(|state| watch.is_at_rest(&simulation, state).unwrap());
        assert_eq!(resting.is_some(), rests, "{name} {settings}");
        let rest_position = Oscillator::of(&simulation).unwrap().rest_position;
        resting.iter().for_each(|state| assert_near(state.positions()[1].distance(rest_position), 0.0, 2e-4, settings));
    }
}

#[test]
fn a_sway_that_nothing_damps_is_rest_if_it_is_slight() {
    let rest = |name| {
        let (mut simulation, mut watch) =
            (Simulation::new(&built_in(name, "run.duration=30"), Backend::Cpu).unwrap(), RestWatch::new());
        all_frames(&mut simulation).into_iter().find(|state| watch.is_at_rest(&simulation, state).unwrap())
    };
    let heavier = *rest("pulley").unwrap().positions().last().unwrap();
    assert_near(heavier.y, -1.59, 0.002, "it lies on the floor");
    assert!(rest("pendulum").is_none());
}

#[cfg(feature = "uom")]
#[test]
fn typed_quantities_go_in_and_come_out_in_any_unit() {
    use tautline::uom::si::f64::{Force, Length, Mass, Velocity};
    use tautline::uom::si::{
        energy::millijoule, force::newton, length::centimeter, mass::gram, velocity::centimeter_per_second,
    };

    let cm = Length::new::<centimeter>;
    let mut scene = Scene::new();
    let anchor = scene.add(Particle::at([0.0; 3]).fixed());
    let weight = scene.add(Particle::at([0.0, -100.0, 0.0].map(cm)).mass(Mass::new::<gram>(2000.0)));
    let spring = scene.add(Spring::between(anchor, weight, Force::new::<newton>(0.5) / cm(1.0)));
    assert_eq!(scene, hanging(|spring| spring).0);

    let mut simulation = Simulation::new(&scene, Backend::Reference).unwrap();
    simulation.set_rest_length(spring, cm(80.0)).unwrap();
    simulation.set_damping(spring, Force::new::<newton>(0.03) / Velocity::new::<centimeter_per_second>(1.0)).unwrap();
    let state = simulation.read().unwrap();
    let read = simulation.spring(spring, &state).unwrap();
    assert_near(read.typed_energy().get::<millijoule>(), 1000.0, 1e-9, read);
    assert_near((read.typed_stiffness() * read.typed_elongation()).get::<newton>(), 10.0, 1e-9, read);
    assert_near(read.damping, 3.0, 1e-12, read);
    assert_eq!(state.typed_position(1).unwrap()[1], cm(-100.0));
}
