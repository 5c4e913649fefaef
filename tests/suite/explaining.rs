//! What `explain` prints can be checked by hand, and its largest stable step is the real one.

use tautline::analysis::Explanation;
use tautline::glam::DVec3;
use tautline::{Backend, Integrator, Scene, SceneFile, Simulation};

use crate::support::*;

fn explained(scene: &Scene, time: f64, particle: usize) -> (Explanation, Simulation) {
    let mut simulation = Simulation::new(scene, Backend::Reference).unwrap();
    state_at(&mut simulation, time);
    (Explanation::of(&mut simulation, particle).unwrap(), simulation)
}

#[test]
fn the_forces_give_the_step_that_the_simulation_takes() {
    let (found, mut simulation) = explained(&built_in("assignment", ""), 0.4, 3);
    assert_eq!(
        Vec::from_iter(found.forces.iter().map(|force| &*force.name)),
        ["spring to 2", "spring to 4", "gravity", "drag"]
    );
    let velocity =
        found.before[1] + found.forces.iter().map(|force| force.value).sum::<DVec3>() * (found.substep / found.mass);
    assert!(furthest(&found.after, &[found.before[0] + velocity * found.substep, velocity]) < 1e-12);
    let next = state_at(&mut simulation, 0.404);
    assert_eq!(found.after, [next.positions()[3], next.velocities()[3]]);
    assert_eq!(found.stages.last().map(|stage| stage.value), Some(found.after[0]));
}

#[test]
fn every_small_built_in_scene_can_be_explained() {
    for file in SceneFile::catalog() {
        let scene = file.scene().unwrap();
        if scene.particle_count() < 1000 {
            let (found, _) = explained(&scene, 0.0, scene.particle_count() / 2);
            assert!(
                !found.stages.is_empty() && found.forces.iter().chain(&found.stages).all(|it| it.value.is_finite()),
                "{}",
                file.name()
            );
        }
    }
}

#[test]
fn a_run_is_stable_just_within_the_largest_step_and_not_just_past_it() {
    for (method, drag) in [
        ("symplectic-euler", 0.0),
        ("symplectic-euler", 9.0),
        ("verlet", 0.0),
        ("rk4", 0.0),
        ("heun", 6.0),
        ("euler", 6.0),
    ] {
        // Pulled along itself, so that it stays straight.
        let settings = format!("run.integrator={method} world.drag={drag} rope.0.damping=0 world.gravity=[0.01,0,0]");
        let mut scene = built_in("assignment", &settings);
        let stability = explained(&scene, 0.0, 1).0.stability.unwrap();
        assert!(stability.longest_step_in_any_shape <= stability.longest_step);
        for (share, stable) in [(0.98, true), (1.02, false)] {
            let h = share * stability.longest_step;
            let mut simulation =
                Simulation::new(scene.set_fps(0.001 / h).set_substeps(1000), Backend::Reference).unwrap();
            let end = (0..if method == "euler" { 100 } else { 5 })
                .try_for_each(|_| simulation.step())
                .and_then(|()| simulation.read());
            assert_eq!(
                end.is_ok_and(|state| top_speed(&state) < 0.05),
                stable,
                "{method} with drag {drag}, at {share}"
            );
        }
    }
    let mut undamped = built_in("assignment", "world.drag=0 rope.0.damping=0");
    assert_eq!(explained(undamped.set_integrator(Integrator::Euler), 0.0, 1).0.stability.unwrap().longest_step, 0.0);
}
