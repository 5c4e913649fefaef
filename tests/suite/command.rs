//! The command's files, messages and exit statuses.

use std::fs;

use serde_json::Value;
use tautline::{Backend, Scene, SceneFile, Simulation};
use tempfile::tempdir;

use crate::machine;
use crate::support::*;

/// No adapter has this in its name.
const NO_ADAPTER: (&str, &str) = ("WGPU_ADAPTER_NAME", "no such adapter");

#[test]
fn csv_and_npy_hold_the_exact_states_of_the_frames_asked_for() {
    let folder = tempdir().unwrap();
    let arguments = "run rope-sphere --backend cpu --duration 1 --every 25 --out a.csv --out b.NPY --json";
    let summary: Value = serde_json::from_str(&exits(0, &mut tautline(folder.path(), arguments)).0).unwrap();
    assert_eq!((summary["backend"].as_str(), summary["frames"].as_u64()), (Some("cpu"), Some(60)));

    let mut simulation = Simulation::new(&Scene::built_in("rope-sphere").unwrap(), Backend::Cpu).unwrap();
    let mut exact = Vec::new();
    for frame in [0.0, 25.0, 50.0] {
        let state = state_at(&mut simulation, frame / 60.0);
        for (particle, (x, v)) in state.positions().iter().zip(state.velocities()).enumerate() {
            exact.push(vec![frame, frame / 60.0, particle as f64, x.x, x.y, x.z, v.x, v.y, v.z]);
        }
    }
    let csv = fs::read_to_string(folder.path().join("a.csv")).unwrap();
    assert_eq!(csv.lines().next(), Some("frame,t,particle,x,y,z,vx,vy,vz"));
    let rows: Vec<Vec<f64>> =
        csv.lines().skip(1).map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    assert_eq!(rows, exact);
    let npy = npyz::NpyFile::new(fs::File::open(folder.path().join("b.NPY")).unwrap()).unwrap();
    assert_eq!(npy.shape(), [3, 21, 3]);
    assert_eq!(npy.into_vec::<f64>().unwrap(), exact.iter().flat_map(|row| row[3..6].to_vec()).collect::<Vec<_>>());
}

#[test]
fn no_failure_touches_an_earlier_result_or_leaves_litter() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("kept.csv"), "earlier").unwrap();
    for (status, arguments, words) in [
        (2, "rope-sphere --set rope.0.particle_mass=nan", "particle_mass"),
        (2, "rope-sphere --out nowhere/b.csv", "nowhere/b.csv"),
        (2, "rope-sphere --out b.xlsx", ".csv or .npy"),
        (2, "rope-sphere --duration -1", "negative"),
        (2, "rope-sphere --threads 0", "threads"),
        (2, "rope-sphere --every 0", "--every"),
        (2, "rope-sphear", "did you mean `rope-sphere`"),
        (2, "absent.toml", "absent.toml"),
        (1, "rope-sphere --substeps 1 --set rope.0.spring_stiffness=1e7", "substeps a frame would hold"),
    ] {
        let (stdout, stderr) = exits(status, &mut tautline(folder.path(), &format!("run --out kept.csv {arguments}")));
        assert!(stdout.is_empty() && stderr.contains(words), "{arguments}: {stderr}");
        assert_eq!(fs::read_to_string(folder.path().join("kept.csv")).unwrap(), "earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "{arguments}");
    }
}

#[test]
fn every_listed_scene_can_be_shown_saved_and_run() {
    let folder = tempdir().unwrap();
    let listed: Value = serde_json::from_str(&exits(0, &mut tautline(folder.path(), "list --json")).0).unwrap();
    assert_eq!(
        listed.as_array().unwrap().len(),
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes")).unwrap().count()
    );
    for name in listed.as_array().unwrap().iter().map(|scene| scene["name"].as_str().unwrap()) {
        let copy = folder.path().join("copy.toml");
        fs::write(&copy, exits(0, &mut tautline(folder.path(), &format!("show {name}"))).0).unwrap();
        assert_eq!(SceneFile::open(copy).unwrap().scene().unwrap(), Scene::built_in(name).unwrap());
        exits(0, &mut tautline(folder.path(), "run copy.toml --backend cpu --duration 0.02"));
    }
}

#[test]
fn verify_prints_its_table_and_exits_by_the_verdict() {
    let folder = tempdir().unwrap();
    let arguments = "verify rope-sphere --backend cpu --duration 1";
    let (passed, _) = exits(0, &mut tautline(folder.path(), arguments));
    assert!(
        passed.contains("smallest fault caught")
            && passed.contains("% in gravity")
            && passed.contains("rope-sphere passes"),
        "{passed}"
    );
    let (failed, _) = exits(1, &mut tautline(folder.path(), &format!("{arguments} --tolerance 1e-14")));
    assert!(failed.contains("FAILED") && failed.contains("in stage `") && failed.contains("particle 1"), "{failed}");
    exits(2, &mut tautline(folder.path(), &format!("{arguments} --tolerance nan")));
}

#[test]
fn with_no_display_the_main_job_verifies_and_draws_to_a_file() {
    let Some(_) = machine::gpu() else { return };
    let folder = tempdir().unwrap();
    let (stdout, stderr) = exits(0, &mut tautline(folder.path(), ""));
    assert!(
        stderr.contains("no display") && stdout.contains("on gpu") && stdout.contains("passes"),
        "{stdout}{stderr}"
    );
    let picture = stdout.lines().last().unwrap().strip_prefix("wrote ").unwrap();
    assert!(fs::read(picture).unwrap().starts_with(b"\x89PNG"));
    if cfg!(target_os = "linux") {
        assert!(exits(2, &mut tautline(folder.path(), "view rope-sphere")).1.contains("no display"));
    }
}

#[test]
fn with_no_adapter_the_cpu_steps_in_but_a_named_gpu_is_refused() {
    let folder = tempdir().unwrap();
    let without = |status, arguments| exits(status, tautline(folder.path(), arguments).envs([NO_ADAPTER]));
    let (stdout, stderr) = without(0, "");
    assert!(stdout.contains("on cpu") && stdout.contains("passes") && stderr.contains("install"), "{stdout}{stderr}");
    assert!(without(0, "run rope-sphere").0.contains("on cpu"));
    assert_eq!(without(0, "devices --json").0.trim(), "[]");
    for refused in ["run rope-sphere --backend gpu", "--backend gpu", "render rope-sphere --out a.png"] {
        assert!(without(2, refused).1.contains("no graphics adapter"));
    }
}
