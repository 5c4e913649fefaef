//! What does not stretch is watched in every frame, and by every command.

use std::fs;

use serde_json::Value;
use tautline::glam::DVec3;
use tautline::{Error, Integrator, Path, Simulation};

use crate::machine;
use crate::support::*;

/// Out along x by some distance, and back by t = 0.4 s.
fn there_and_back(distance: f64) -> Path {
    Path::new().at(0.2, distance * DVec3::X).at(0.4, DVec3::ZERO)
}

fn run_for(simulation: &mut Simulation, frames: u64) -> tautline::Result<()> {
    (0..frames).try_for_each(|_| simulation.step()).and_then(|()| simulation.finish())
}

#[test]
fn cloth_that_is_forced_far_past_its_length_stops_the_run_although_it_would_recover() {
    // The larger is a plain grid, which has kernels of its own.
    for particles in [4, 16] {
        let pulled = |distance| {
            only(
                sheet(particles, 1.0, 0.0)
                    .name("sail")
                    .pin(0)
                    .pin_along(particles as i64 - 1, there_and_back(distance)),
            )
        };
        for mut simulation in on_each_backend(&pulled(2.0)) {
            let error = run_for(&mut simulation, 40).unwrap_err();
            assert!(
                matches!(&error, Error::Rope(fault) if fault.rope.contains("sail") && fault.time < 0.05),
                "{error}"
            );
        }
        for mut simulation in on_each_backend(&pulled(0.05)) {
            let state = state_at(&mut simulation, 0.6);
            let found = simulation.measure(&state).unwrap();
            assert!(found.peak_thread_error > 0.0499 && found.thread_error < 0.02, "{found:?} on {simulation:?}");
        }
    }
}

#[test]
fn a_rope_s_worst_moment_is_remembered() {
    for integrator in [Integrator::Implicit, Integrator::Xpbd] {
        let mut scene = alone(cord([0.0; 3], DVec3::X, 8).pin(0).pin_along(-1, there_and_back(0.0004)));
        for mut simulation in on_each_backend(scene.set_integrator(integrator).set_gravity([0.0; 3])) {
            let state = state_at(&mut simulation, 0.6);
            let found = simulation.measure(&state).unwrap();
            assert!(found.peak_link_error > 0.00039 && found.rope_error < 0.0001, "{found:?} on {simulation:?}");
        }
    }
}

#[test]
fn every_command_stops_or_warns() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, distance: f64| {
        let cloth =
            "corner = [0, 0, 0]\nu = [1, 0, 0]\nv = [0, -1, 0]\nparticles = [2, 2]\narea_density = 0.2\npin = [0]";
        let moved = format!("move = [{{ pin = 1, path = [[0.2, {distance}, 0, 0], [0.4, 0, 0, 0]] }}]");
        fs::write(folder.path().join(name), format!("[run]\nduration = 0.5\n[[cloth]]\n{cloth}\n{moved}\n")).unwrap();
    };
    write("far.toml", 3.0);
    write("near.toml", 0.15);
    let drawn = machine::gpu().map(|_| "render SCENE --time 0.5 --size 64x64 --out a.png");
    for command in ["run SCENE --out a.csv", "plot SCENE --out a.svg", "verify SCENE"].into_iter().chain(drawn) {
        let on = |scene| tautline(folder.path(), &(command.replace("SCENE", scene) + " --backend cpu"));
        let (_, error) = exits(1, &mut on("far.toml"));
        assert!(error.contains("cloth.0") && error.contains("does not stretch"), "{command}: {error}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "a wrong run wrote something");
    for command in ["plot near.toml --out a.svg"].into_iter().chain(drawn) {
        let (_, warning) =
            exits(0, &mut tautline(folder.path(), &(command.replace("SCENE", "near.toml") + " --backend cpu")));
        assert!(warning.contains("was 15% off its length"), "{command}: {warning}");
    }
    let (printed, _) = exits(0, &mut tautline(folder.path(), "run near.toml --backend cpu --json"));
    let summary: Value = serde_json::from_str(&printed).unwrap();
    assert_near(summary["thread_stretch"]["worst"].as_f64().unwrap(), 0.15, 1e-3, &summary);
    assert!(summary["warnings"][0].as_str().unwrap().contains("was 15% off its length"), "{summary}");
}
