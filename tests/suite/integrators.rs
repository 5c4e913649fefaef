//! Each integrator is the textbook's: it has the textbook's amplification, and the textbook's order.

use tautline::analysis::{Exact, Oscillator};
use tautline::glam::{DMat2, DVec2};
use tautline::{Backend, Integrator, Scene, SceneFile, Simulation};

use crate::support::*;

#[test]
fn each_method_multiplies_an_oscillator_by_its_textbook_matrix() {
    let (h, stiffness) = (0.05, 25.0);
    let rate = DMat2::from_cols_array(&[0.0, -stiffness * h, h, 0.0]);
    let taylor =
        |terms: u8| (1..=terms).rev().fold(DMat2::IDENTITY, |sum, k| DMat2::IDENTITY + rate * sum / f64::from(k));
    let kick = |share: f64| DMat2::from_cols_array(&[1.0, -stiffness * h * share, 0.0, 1.0]);
    let drift = DMat2::from_cols_array(&[1.0, 0.0, h, 1.0]);
    let methods = [
        ("euler", taylor(1)),
        ("symplectic-euler", drift * kick(1.0)),
        ("verlet", kick(0.5) * drift * kick(0.5)),
        ("midpoint", taylor(2)),
        ("heun", taylor(2)),
        ("rk4", taylor(4)),
    ];
    for (name, matrix) in methods {
        let scene =
            built_in("spring", &format!("run.fps=20 run.substeps=1 run.integrator={name} spring.0.damping_ratio=0"));
        let exact = (0..30).fold(DVec2::new(0.3, 0.0), |motion, _| matrix * motion);
        for mut simulation in on_each_backend(&scene) {
            let [x, v, _] = Oscillator::of(&simulation).unwrap().motion(&state_at(&mut simulation, 1.5)).unwrap();
            assert_near(DVec2::new(x, v).distance(exact), 0.0, 2e-5, (name, &simulation));
        }
    }
}

/// The two agree on any linear system, but sample a driving force at different times.
#[test]
fn midpoint_and_heun_are_different_methods() {
    let (h, omega) = (0.1, std::f64::consts::TAU * 0.7958);
    for (name, exact) in [("midpoint", h * (omega * h / 2.0).sin()), ("heun", h * (omega * h).sin() / 2.0)] {
        let scene = built_in("resonance", &format!("run.fps=10 run.substeps=1 run.integrator={name}"));
        for mut simulation in on_each_backend(&scene) {
            assert_near(-state_at(&mut simulation, h).velocities()[1].y, exact, 1e-6, (name, &simulation));
        }
    }
}

fn order(scene: &Scene, backend: impl Into<tautline::Options> + Clone, substeps: u32) -> f64 {
    let [coarse, fine] = [substeps, 2 * substeps].map(|substeps| {
        let mut simulation = Simulation::new(scene.clone().set_substeps(substeps), backend.clone()).unwrap();
        let exact = Exact::of(&simulation).unwrap();
        let error = |state: &tautline::State| furthest(state.positions(), exact.state(state.frame()).positions());
        all_frames(&mut simulation).iter().map(error).fold(0.0, f64::max)
    });
    (coarse / fine).log2()
}

#[test]
fn each_method_converges_at_its_order_on_every_backend() {
    // Each starts from a step small enough to show its order, and large enough to stay clear of f32's rounding.
    let methods = [
        ("euler", 1.0, 64),
        ("symplectic-euler", 1.0, 16),
        ("verlet", 2.0, 4),
        ("midpoint", 2.0, 4),
        ("heun", 2.0, 4),
        ("rk4", 4.0, 1),
    ];
    for (name, exact, substeps) in methods {
        let settings =
            "run.duration=2 run.fps=15 spring.0.damping_ratio=0 spring.0.stretch=0.2 particle.1.drive.frequency=0.5";
        let scene = built_in("resonance", &format!("{settings} run.integrator={name}"));
        backends()
            .for_each(|options| assert_near(order(&scene, options.clone(), substeps), exact, 0.1, (name, options)));
    }
}

#[test]
fn rattle_converges_at_second_order() {
    let scene = built_in("pendulum", "run.duration=3 rod.0.angle=120");
    backends().for_each(|options| assert_near(order(&scene, options.clone(), 1), 2.0, 0.05, options));
}

#[test]
fn explicit_euler_visibly_gains_energy_without_being_called_a_blow_up() {
    for (settings, least_gain) in [("", 1.2), ("run.substeps=1", 50.0)] {
        let scene = built_in(
            "spring",
            &format!(
                "run.integrator=euler spring.0.damping_ratio=0 world.gravity=[0,0,0] spring.0.rest_length=5 {settings}"
            ),
        );
        let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
        let frames = all_frames(&mut simulation);
        assert!(
            energy_drift(&simulation, &frames) > (least_gain - 1.0) * simulation.measure(&frames[0]).unwrap().energy()
        );
    }
}

#[test]
fn automatic_substeps_keep_every_method_stable_on_a_rope() {
    for &integrator in Integrator::ALL {
        let mut scene = Scene::new();
        scene.set_integrator(integrator).add(level_rope(30, 10.0, 3000.0).pin_ends());
        let mut simulation = Simulation::new(&scene, Backend::Cpu).unwrap();
        let frames = all_frames(&mut simulation);
        let liveliest = frames.iter().map(|state| simulation.measure(state).unwrap().kinetic).fold(0.0, f64::max);
        // The stiff solvers damp the fast modes by design, so they may lose more than they may gain.
        let energy = |state| simulation.measure(state).unwrap().energy();
        let gained = frames.iter().map(|state| energy(state) - energy(&frames[0])).fold(0.0, f64::max);
        let drift = if matches!(integrator, Integrator::Implicit | Integrator::Xpbd) {
            gained
        } else {
            energy_drift(&simulation, &frames)
        };
        assert_near(drift, 0.0, 0.05 * liveliest, integrator);
    }
}

#[test]
fn a_method_that_cannot_hold_a_constraint_is_refused_with_an_alternative() {
    for name in ["pendulum", "cart"] {
        for integrator in ["euler", "symplectic-euler", "midpoint", "heun", "rk4"] {
            let message =
                SceneFile::built_in(name).unwrap().set("run.integrator", integrator).scene().unwrap_err().to_string();
            assert!(
                message.contains(&format!("`{integrator}` integrates forces alone"))
                    && message.contains("use `verlet`"),
                "{message}"
            );
        }
    }
}
