//! The checker itself is checked: faults planted in the shaders must be caught, and traced to their stage.

use super::{DEFAULT_TOLERANCE, Report, run};
use crate::simulation::Engine;
use crate::{Backend, Options, Scene, SceneFile, Simulation, machine};

fn main_scene(settings: &[(&str, &str)]) -> Scene {
    let mut file = SceneFile::built_in("rope-sphere").unwrap();
    for (key, value) in [("run.duration", "0.8")].iter().chain(settings) {
        file.set(*key, *value);
    }
    file.scene().unwrap()
}

fn with_fault(scene: &Scene, right: &str, wrong: &str) -> Option<Report> {
    let mut simulation = Simulation::new(scene, Options::new(Backend::Gpu).gpu(machine::gpu()?)).unwrap();
    let Engine::Gpu(solver) = &mut simulation.engine else { unreachable!() };
    solver.plant_fault(right, wrong);
    Some(run(&mut simulation, DEFAULT_TOLERANCE, || ()).unwrap())
}

fn assert_traced(scene: &Scene, faults: &[(&str, &str, &str)]) {
    for &(stage, right, wrong) in faults {
        let Some(report) = with_fault(scene, right, wrong) else { return };
        assert!(!report.passed(), "`{wrong}` went unnoticed");
        assert_eq!(report.divergence.unwrap().stage, Some(stage), "`{wrong}`");
    }
}

#[test]
fn a_change_that_is_no_fault_passes() {
    let Some(report) = with_fault(&main_scene(&[]), "full_velocity() * params.h", "params.h * full_velocity()") else {
        return;
    };
    assert!(report.passed() && report.divergence.is_none(), "{report:?}");
}

#[test]
fn a_fault_in_each_stage_is_traced_to_it() {
    assert_traced(
        &main_scene(&[]),
        &[
            ("springs", "(to_next - to_previous)", "(to_previous - to_next)"),
            ("springs", "segment.stiffness *", "1.01 * segment.stiffness *"),
            ("kick", "params.gravity -", "0.999 * params.gravity -"),
            ("kick", "* params.drag", "* 0.0"),
            ("drift", "work.step = full_velocity() * params.h;", ""),
            ("contact", "rest.radius + node.radius", "node.radius"),
            ("contact", "step * min(share, 1.0)", "step"),
            ("contact", "work.stopped = u32(share <= 1.0);", ""),
        ],
    );
}

#[test]
fn faults_are_traced_in_a_damped_rope_too_long_for_a_workgroup() {
    let scene = main_scene(&[("rope.0.particles", "300"), ("rope.0.damping", "3.0")]);
    assert_traced(&scene, &[("springs", "tension += segment.damping", "tension -= segment.damping")]);
}

#[test]
fn the_one_particle_that_is_wrong_is_named() {
    let wrong = "acceleration * (share * params.h) * f32(slot != 13u)";
    let Some(report) = with_fault(&main_scene(&[]), "acceleration * (share * params.h)", wrong) else { return };
    let first = report.divergence.unwrap();
    assert_eq!((first.particle, first.stage, first.time), (13, Some("kick"), 0.0));
}

#[test]
fn a_kernel_that_stores_nothing_or_a_nan_is_caught() {
    for wrong in ["", "me.kick.x = bitcast<f32>(0x7fc00000u | params.zero); motions[slot] = me;"] {
        let Some(report) = with_fault(&main_scene(&[]), "motions[slot] = me;", wrong) else { return };
        assert!(!report.passed() && report.divergence.is_some(), "`{wrong}`");
    }
}
