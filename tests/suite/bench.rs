//! What `bench` reports and writes. No test here depends on how long anything took.

use std::fs;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;
use sysinfo::{Pid, ProcessesToUpdate, System};
use tautline::bench::Workload;
use tautline::{Backend, Options, Scene, wgpu};
use tempfile::tempdir;

use crate::machine;
use crate::support::*;

#[test]
fn each_backend_has_a_row_with_its_error_and_the_files_agree() {
    let Some(gpu) = machine::gpu() else { return };
    let folder = tempdir().unwrap();
    let (printed, _) = exits(0, &mut tautline(folder.path(), "bench --particles 1000 --threads 1 --json --out a/b"));
    let read = |name: &str| fs::read(folder.path().join("a/b").join(name)).unwrap();
    let text = |name: &str| String::from_utf8(read(name)).unwrap();
    let [report, mut written] = [printed, text("bench.json")].map(|it| serde_json::from_str::<Value>(&it).unwrap());
    assert!(written.as_object_mut().unwrap().remove("checksums").is_some() && written == report);
    assert_eq!(report["adapter"]["software"], gpu.is_software());
    let rows = report["rows"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| &row["backend"]).collect::<Vec<_>>(), ["reference", "cpu", "gpu"]);
    assert!(rows.iter().all(|row| row["particles"] == 1008 && row["error"].as_f64().unwrap() < 1e-4), "{report}");
    assert!(rows[1]["error"].as_f64().unwrap() > 0.0, "f32 cannot match f64 exactly");
    assert_eq!(text("bench.csv").lines().count(), 1 + rows.len());
    for (row, line) in rows.iter().zip(text("bench.csv").lines().skip(1)) {
        let (hash, label) = (row["hash"].as_str().unwrap(), row["label"].as_str().unwrap());
        assert!(line.contains(hash) && line.contains(&format!("\"{label}\"")), "{line}");
        assert!(text("report.md").contains(hash) && text("chart.svg").contains(label), "{label}");
        let times = ["ms_lower_quartile", "ms_per_frame", "ms_upper_quartile"].map(|key| row[key].as_f64().unwrap());
        assert!(times.is_sorted(), "{row}");
    }
    assert_eq!(text("report.md").contains("say nothing about a real GPU"), gpu.is_software());
    assert!(read("chart.png").starts_with(b"\x89PNG"));
}

#[test]
fn a_scene_s_name_stays_text_and_a_bad_folder_is_refused() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a&b_c.toml"), exits(0, &mut tautline(folder.path(), "show spring")).0).unwrap();
    exits(0, &mut tautline(folder.path(), "bench a&b_c.toml --backend cpu --threads 1 --particles 100"));
    let text = |name: &str| fs::read_to_string(folder.path().join("tautline-bench").join(name)).unwrap();
    assert!(text("chart.svg").contains("a&amp;b_c") && text("report.md").starts_with(r"# a\&b\_c"));
    assert!(exits(2, &mut tautline(folder.path(), "bench --out a&b_c.toml/more")).1.contains("a&b_c.toml/more"));
}

#[test]
fn the_suite_ends_on_time_with_a_report_of_what_it_did() {
    let folder = tempdir().unwrap();
    assert!(exits(2, &mut tautline(folder.path(), "bench --suite --particles 100")).1.contains("as they are"));
    let output =
        tautline(folder.path(), "bench --suite --backend cpu --threads 1 --budget 20 --json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let rows = report["rows"].as_array().unwrap();
    // How far it gets depends on the machine.
    assert_eq!(output.status.code(), Some(i32::from(rows.is_empty())));
    let text = |name: &str| fs::read_to_string(folder.path().join("tautline-bench-suite").join(name)).unwrap();
    assert_eq!(text("report.md").contains("The time ran out"), report["complete"] == false);
    for (row, scene) in rows.iter().zip(["rope-sphere", "heavy-rope", "long-rope", "rope-field", "drape"]) {
        assert!(row["scene"] == scene && row["backend"] == "cpu" && row["error"].as_f64().unwrap() < 1e-4, "{row}");
        let hash = row["hash"].as_str().unwrap();
        assert!(text("report.md").contains(hash) && text("bench.csv").contains(hash), "{row}");
    }
}

#[test]
fn a_device_with_timestamps_times_each_kernel() {
    let Some(gpu) = machine::gpu() else { return };
    let workload = Workload::new(&built_in("hang", "run.particles=400 run.substeps=6 run.duration=0")).unwrap();
    let kernels = workload.time(Options::new(Backend::Gpu).gpu(gpu)).unwrap().kernels;
    let stepping = kernels.iter().find(|kernel| kernel.name == "step_grids").map(|kernel| kernel.dispatches);
    assert_eq!(stepping, gpu.device().features().contains(wgpu::Features::TIMESTAMP_QUERY).then_some(6));
    assert!(kernels.is_sorted_by(|a, b| a.time >= b.time), "{kernels:?}");
    assert!(workload.time(Backend::Cpu).unwrap().kernels.is_empty());
}

#[test]
fn the_hash_is_the_same_on_any_threads_and_tells_scenes_apart() {
    let hash = |particles, threads| {
        let scene = Scene::built_in("rope-sphere").unwrap().resized(particles).unwrap();
        Workload::new(&scene).unwrap().time(Options::new(Backend::Cpu).threads(threads)).unwrap().hash
    };
    assert_eq!(hash(40_000, 1), hash(40_000, 2));
    assert_ne!(hash(100, 1), hash(130, 1));
}

#[test]
fn a_backend_that_holds_its_forces_is_found_right() {
    for name in ["flag", "heap", "balloon"] {
        let timing = Workload::new(&built_in(name, "run.duration=0.5")).unwrap().time(Backend::Cpu).unwrap();
        assert!(timing.error > 0.0 && timing.error < 1e-4, "{name}: {timing:?}");
    }
}

#[test]
fn the_substeps_that_a_cloth_asks_for_are_counted() {
    let scene = built_in("skirt", "run.duration=1");
    let timing = Workload::new(&scene).unwrap().time(Backend::Cpu).unwrap();
    assert!(timing.substeps > tautline::Simulation::new(&scene, Backend::Cpu).unwrap().substeps(), "{timing:?}");
    assert_eq!(timing.particle_substeps, timing.particles as u64 * u64::from(timing.substeps));
}

#[test]
fn every_solver_s_stages_are_named() {
    for (name, last) in [("rope-sphere", "contact"), ("rope-field", "solve"), ("drape", "colliders")] {
        let scene = Scene::built_in(name).unwrap().resized(200).unwrap();
        let stages = Workload::new(&scene).unwrap().stages(Backend::Cpu).unwrap();
        assert!(stages.iter().any(|&(stage, _)| stage == last), "{name}: {stages:?}");
    }
}

#[test]
fn memory_is_within_its_budget_and_does_not_grow_in_a_run() {
    for (name, particles, most) in [("rope-sphere", 400_000, 200), ("rope-field", 400_000, 200), ("hang", 65_536, 500)]
    {
        let mut scene = Scene::built_in(name).unwrap().resized(particles).unwrap();
        scene.set_fps(10_000.0).set_substeps(1);
        for options in fast_backends() {
            let mut simulation = tautline::Simulation::new(&scene, options).unwrap();
            let at_first = simulation.memory();
            state_at(&mut simulation, 2e-4);
            let each = simulation.memory() / scene.particle_count();
            assert!(simulation.memory() == at_first && each <= most, "{name}: {each} bytes, {simulation:?}");
        }
    }
}

/// The driver's memory counts too, which `Simulation::memory` does not see.
#[test]
fn the_whole_process_does_not_grow_in_a_run_on_a_device() {
    if machine::gpu().is_none() {
        return;
    }
    let folder = tempdir().unwrap();
    let rope = |from: &str, to: &str| {
        format!(
            "[[rope]]\nfrom = {from}\nto = {to}\nparticles = 12\nlinear_density = 0.2\nradius = 0.01\npin = [0, -1]\n"
        )
    };
    let crossed = [rope("[-1, 0, 0]", "[1, 0, 0]"), rope("[0, 0.1, -1]", "[0, 0.1, 1]")].concat();
    fs::write(folder.path().join("crossed.toml"), format!("[world]\nself_collision = true\n{crossed}")).unwrap();
    for scene in [
        "crossed.toml",
        "heap --particles 64",
        "drape --particles 64",
        "hang --particles 16",
        "tear --particles 64",
        "double-pendulum",
    ] {
        let [short, long] = [0.05, 0.3].map(|duration| {
            peak_memory(tautline(folder.path(), &format!("run {scene} --backend gpu --duration {duration}")))
        });
        assert!(long < short + 200_000_000, "{scene}: {short} bytes grew to {long}");
    }
}

fn peak_memory(mut command: Command) -> u64 {
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let (id, mut system, mut peak) = (Pid::from_u32(child.id()), System::new().unwrap(), 0);
    while child.try_wait().unwrap().is_none() {
        system.refresh_processes(ProcessesToUpdate::Some(&[id]), true);
        peak = peak.max(system.process(id).map_or(0, |process| process.memory()));
        sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success() && peak > 0, "{command:?}");
    peak
}
