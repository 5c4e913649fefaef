//! Which backend `auto` takes, and how the kernels are compiled and kept.

use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tautline::{Backend, Gpu, Options, Simulation, wgpu};
use tempfile::tempdir;

use crate::machine;
use crate::support::*;

#[test]
fn auto_never_takes_a_software_adapter_and_says_why() {
    let Some(gpu) = machine::gpu() else { return };
    let simulation = Simulation::new(&built_in("drape", ""), Options::new(Backend::Auto).gpu(gpu).threads(1)).unwrap();
    assert_eq!(simulation.backend(), if gpu.is_software() { Backend::Cpu } else { Backend::Gpu });
    assert_eq!(simulation.backend_reason() == Some("there is no hardware GPU"), gpu.is_software());
}

#[test]
fn the_command_gives_a_reason_only_for_a_backend_that_it_chose() {
    let folder = tempdir().unwrap();
    let printed = |flags: &str| exits(0, &mut tautline(folder.path(), &format!("run spring --duration 0.1 {flags}"))).0;
    let [chosen, named] =
        ["--json", "--json --backend cpu"].map(|it| serde_json::from_str::<Value>(&printed(it)).unwrap());
    assert!(chosen["backend"] == "cpu" && named["backend_reason"].is_null(), "{chosen} {named}");
    assert!(chosen["backend_reason"].as_str().unwrap().contains("too little work for a GPU"), "{chosen}");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_processor_can_be_held_to_avx2() {
    let folder = tempdir().unwrap();
    let (printed, _) = exits(0, tautline(folder.path(), "run spring --duration 0.1").env("TAUTLINE_AVX2", "1"));
    assert_eq!(printed.contains("AVX2"), is_x86_feature_detected!("avx2"), "{printed}");
}

#[test]
fn progress_counts_each_kernel_once_and_only_while_there_is_one_to_compile() {
    let Some(adapter) = machine::unshared_adapter() else { return };
    let (gpu, heard) = (machine::lent(&adapter), Arc::new(Mutex::new(Vec::new())));
    let listener = heard.clone();
    let options =
        Options::new(Backend::Gpu).gpu(&gpu).on_compiling(move |done, all| listener.lock().unwrap().push((done, all)));
    for _ in 0..2 {
        Simulation::new(&built_in("hang", "run.particles=400"), options.clone()).unwrap();
    }
    let all = gpu.pipeline_count();
    assert!(all > 1);
    assert_eq!(*heard.lock().unwrap(), Vec::from_iter((0..=all).map(|done| (done, all))));
}

#[test]
fn pipelines_are_kept_on_disk_and_no_state_of_that_folder_changes_a_run() {
    let can_keep = |gpu: &Gpu| gpu.adapter().features().contains(wgpu::Features::PIPELINE_CACHE);
    let Some(can_keep) = machine::gpu().map(can_keep) else { return };
    let folder = tempdir().unwrap();
    let run = |cache: &str| {
        let mut command = tautline(folder.path(), "run rope-sphere --backend gpu --duration 0.1 --out a.csv");
        exits(0, command.env("TAUTLINE_CACHE", cache).env_remove("WGPU_DEBUG"));
        fs::read(folder.path().join("a.csv")).unwrap()
    };
    let unkept = run("");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(run("kept") == unkept && run("kept") == unkept && run("a.csv/no-folder") == unkept);
    let files = Vec::from_iter(fs::read_dir(folder.path().join("kept")).into_iter().flatten());
    assert_eq!(files.len(), usize::from(can_keep));
    for file in files.into_iter().map(|it| it.unwrap().path()) {
        fs::write(&file, "damaged").unwrap();
        assert!(run("kept") == unkept && fs::read(&file).unwrap() != b"damaged");
    }
}
