//! Moving pins, winches, cuts and breaks, and what is asked that cannot be done.

use std::fs;

use tautline::analysis::RestWatch;
use tautline::glam::DVec3;
use tautline::{Backend, Collider, Error, Path, Simulation};

use crate::support::*;

#[test]
fn a_pin_moved_by_calls_goes_as_one_on_a_path_and_carries_the_extra_weight() {
    let lift = |frame: u32| DVec3::Y * (f64::from(frame) / 60.0).powi(2);
    let path = (1..=30).fold(Path::new(), |path, frame| path.at(f64::from(frame) / 60.0, lift(frame)));
    let (mut called, mut written) = (without_collision(), alone(plumb(50.0).pin_along(0, path)));
    let rope = called.set_substeps(1).add(plumb(50.0));
    for (mut called, mut written) in on_each_backend(&called).zip(on_each_backend(written.set_substeps(1))) {
        for frame in 1..=30 {
            called.move_pin(rope.particle(0), lift(frame)).unwrap();
            called.step().unwrap();
        }
        let state = called.read().unwrap();
        assert_near(furthest(state.positions(), state_at(&mut written, 0.5).positions()), 0.0, 1e-6, &called);
        assert_near(state.positions()[10].y, 0.25 - 2.0, 1e-4, &called);
        assert_near(called.pin_forces(&state).unwrap()[0].force.y / (50.2 * (G + 2.0)), -1.0, 2e-3, &called);
        called.reset().unwrap();
        assert_near(state_at(&mut called, 0.6).positions()[0].length(), 0.0, 1e-9, &called);
    }
}

#[test]
fn a_winch_sets_the_length_and_the_rope_keeps_its_density() {
    let mut scene = without_collision();
    let rope = scene.set_drag(4.0).add(plumb(1.0).winch(1.0, 2.5));
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 1.0);
        assert_near(state.positions()[10].y, -2.5, 1e-3, &simulation);
        for frame in 1..=60 {
            simulation.winch(rope, 2.5 + f64::from(frame) / 120.0).unwrap();
            simulation.step().unwrap();
        }
        let state = simulation.read().unwrap();
        assert_near(length(state.positions()), 3.0, 1e-4, &simulation);
        assert_near(
            simulation.pin_forces(&state).unwrap()[0].force.y / (1.3 * G - 4.0 * 1.285 * 0.5),
            -1.0,
            0.01,
            &simulation,
        );
    }
}

#[test]
fn a_cut_frees_what_hangs_below_even_in_a_rope_of_springs() {
    for rope in [plumb(0.01).bending_stiffness(0.01), plumb(0.01).axial_stiffness(100.0).damping(1.0)] {
        let mut scene = without_collision();
        let rope = scene.add(rope);
        for mut simulation in on_each_backend(&scene) {
            let before = state_at(&mut simulation, 0.1);
            assert!(simulation.cut(rope, 10).is_err());
            simulation.cut(rope, 4).unwrap();
            let state = state_at(&mut simulation, 0.6);
            let falling = |state: &tautline::State| state.velocities()[5..].iter().sum::<DVec3>().y / 6.0;
            assert_near(falling(&before) - falling(&state), G / 2.0, 1e-3, &simulation);
            assert_near(state.positions()[4].y, -0.8, 0.02, &simulation);
            assert_eq!(
                (simulation.parted(&state).unwrap(), simulation.tensions(&state).unwrap().len()),
                (vec![[4, 5]], 9)
            );
        }
    }
}

#[test]
fn a_sudden_load_doubles_the_tension_and_breaks_one_segment_at_its_rating() {
    for (share, parted) in [(0.47, 0), (0.53, 1)] {
        let scene = alone(plumb(share * 1000.0 / G).axial_stiffness(2e5).breaking_force(1000.0));
        for mut simulation in on_each_backend(&scene) {
            let state = state_at(&mut simulation, 0.3);
            assert_eq!(simulation.parted(&state).unwrap().len(), parted, "{share} on {simulation:?}");
        }
    }
}

#[test]
fn what_would_stretch_a_rigid_rope_is_refused_with_its_name() {
    let line = || cord([0.0; 3], [2.0, 0.0, 0.0], 10).name("line").length(2.2).pin_ends();
    for rope in
        [line().length(1.9), line().winch(3.0, 1.99), line().pin_along(-1, Path::new().at(3.0, [0.0, 1.0, 0.0]))]
    {
        let error = Simulation::new(&alone(rope), Backend::Cpu).unwrap_err();
        assert!(matches!(error, Error::Invalid(_)) && error.to_string().contains("`line` does not stretch"), "{error}");
    }
    let mut scene = without_collision();
    let rope = scene.add(line());
    let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
    assert!(simulation.move_pin(rope.particle(3), [0.0; 3]).is_err());
    simulation.winch(rope, 1.9).unwrap();
    assert!(simulation.step().unwrap_err().to_string().contains("`line` does not stretch"));
    simulation.winch(rope, 2.19).and_then(|()| simulation.step()).unwrap();

    scene.add(Collider::capsule([1.0, 0.0, -2.0], [1.0, 0.0, 2.0], 0.1).path(Path::new().at(1.0, [0.0, -1.5, 0.0])));
    for mut simulation in on_each_backend(&scene) {
        let error = (0..60).try_for_each(|_| simulation.step()).and_then(|()| simulation.finish()).unwrap_err();
        assert!(matches!(&error, Error::Rope(fault) if fault.rope == "rope.0 (`line`)"), "{error}");
    }
}

#[test]
fn the_command_writes_pins_and_leaves_a_broken_segment_out_of_the_links() {
    let folder = tempfile::tempdir().unwrap();
    let run = "run hoist --backend cpu --duration 1 --set rope.0.breaking_force=1e4 --links l.csv --pins p.csv";
    assert!(exits(0, &mut tautline(folder.path(), run)).0.contains("1 rope segment parted"));
    let [links, pins] = ["l.csv", "p.csv"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    let rows = |text: &str, frame: &str| text.lines().filter(|row| row.starts_with(frame)).count();
    assert_eq!((rows(&links, "0,"), rows(&links, "60,"), rows(&pins, "60,1.0,0,")), (30, 29, 1));
}

#[test]
fn a_load_on_a_rigid_rope_does_not_ring_at_any_substep() {
    for substeps in [4, 100] {
        let mut scene = alone(plumb(100.0).breaking_force(1.04 * 100.2 * G));
        for mut simulation in on_each_backend(scene.set_substeps(substeps)) {
            let state = state_at(&mut simulation, 0.2);
            assert_near(
                simulation.pin_forces(&state).unwrap()[0].force.y / (100.2 * G),
                -1.0,
                5e-3,
                (substeps, &simulation),
            );
        }
    }
}

#[test]
fn a_rope_is_at_rest_only_once_its_keyframes_have_passed_and_its_swing_has_died() {
    let mut scene = alone(plumb(5.0).pin_along(0, Path::new().at(0.5, [0.0; 3]).at(1.0, [0.5, 0.0, 0.0])));
    let (mut simulation, mut watch) = (Simulation::new(scene.set_drag(2.0), Backend::Cpu).unwrap(), RestWatch::new());
    let state = loop {
        let state = simulation.read().unwrap();
        if watch.is_at_rest(&simulation, &state).unwrap() || state.time() > 20.0 {
            break state;
        }
        simulation.step().unwrap();
    };
    assert!((5.0..12.0).contains(&state.time()), "{}", state.time());
    assert_near(state.positions()[10].x, 0.5, 2e-3, state.time());
}
