//! The faults of real drivers, brought about by the Vulkan layer in `tests/driver`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tautline::verify::{self, DEFAULT_TOLERANCE};
use tautline::{Backend, Camera, Error, Gpu, Options, Renderer, Simulation, wgpu};

use crate::machine;
use crate::support::*;

const LAYER: &str = "VK_LAYER_TAUTLINE_faults";

/// Runs the calling test again in a process that has the layer. Only there does this give the folder of faults.
fn under_the_layer() -> Option<PathBuf> {
    if let Some(folder) = std::env::var_os("FAULTY_DRIVER") {
        return Some(folder.into());
    }
    if machine::gpu()?.adapter().get_info().backend != wgpu::Backend::Vulkan {
        machine::missing("a Vulkan driver");
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    let (source, library) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/layer.rs"), folder.path().join("layer.so"));
    exits(
        0,
        Command::new("rustc").args(["--edition=2024", "--crate-type=cdylib", "-O", "-o"]).args([&library, &source]),
    );
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "layer": {
            "name": LAYER, "type": "GLOBAL", "library_path": library, "api_version": "1.3.0",
            "implementation_version": "1", "description": "Faults for Tautline's tests",
        },
    });
    fs::write(folder.path().join("layer.json"), manifest.to_string()).unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    again.envs(["FAULTY_DRIVER", "VK_LAYER_PATH"].map(|name| (name, folder.path())));
    let (printed, _) = exits(0, again.env("VK_INSTANCE_LAYERS", LAYER).env("WGPU_BACKEND", "vulkan"));
    assert!(printed.contains("1 passed"), "{printed}");
    println!("{printed}");
    None
}

fn during<T>(fault: &Path, calls: impl FnOnce() -> T) -> T {
    fs::write(fault, "").unwrap();
    let result = calls();
    fs::remove_file(fault).unwrap();
    result
}

/// Loses an own and a lent device under each solver. `lose` makes the calls that it is given after that.
fn assert_loss_is_an_error(lose: impl Fn(&Gpu, Box<dyn FnOnce() + '_>)) {
    for (name, is_lent) in ["rope-sphere", "heavy-rope", "hang"].into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let gpu = if is_lent { machine::lent(&Gpu::adapters()[0]) } else { Gpu::open().unwrap() };
        let (scene, options) = (built_in(name, "run.particles=100"), Options::new(Backend::Gpu).gpu(&gpu));
        let mut simulation = Simulation::new(&scene, options.clone()).unwrap();
        let (mut renderer, camera) = (Renderer::new(&gpu, &simulation).unwrap(), Camera::framing(&scene).unwrap());
        simulation.step().unwrap();
        let calls = move || {
            let outcomes = [
                (0..20).try_for_each(|_| simulation.step()),
                simulation.finish(),
                simulation.read().map(drop),
                simulation.checkpoint().map(drop),
                renderer.picture(&mut simulation, &camera, [32, 32]).map(drop),
                simulation.reset(),
                Simulation::new(&scene, options).map(drop),
            ];
            assert!(
                outcomes.iter().all(|it| matches!(it, Err(Error::Device(_)))),
                "{name}, lent: {is_lent}: {outcomes:?}"
            );
        };
        lose(&gpu, Box::new(calls));
    }
}

#[test]
fn every_call_on_a_destroyed_device_gives_a_typed_error() {
    if machine::gpu().is_some() {
        assert_loss_is_an_error(|gpu, calls| {
            gpu.device().destroy();
            calls();
        });
    }
}

#[test]
fn every_call_on_a_device_that_its_driver_has_lost_gives_a_typed_error() {
    let Some(faults) = under_the_layer() else { return };
    for fault in ["lost", "lost-in-waits"] {
        assert_loss_is_an_error(|_, calls| during(&faults.join(fault), calls));
    }
}

#[test]
fn the_command_says_that_its_device_is_lost_and_leaves_no_file() {
    let Some(faults) = under_the_layer() else { return };
    let folder = tempfile::tempdir().unwrap();
    for fault in ["lost", "lost-in-waits"] {
        let child = crate::faults::writing(folder.path(), "run rope-sphere --backend gpu --duration 1e6 --out a.csv");
        let output = during(&faults.join(fault), || child.wait_with_output().unwrap());
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(error.starts_with("error: ") && error.contains("lost") && !error.contains("panicked"), "{error}");
        assert!(output.status.code() == Some(1) && fs::read_dir(folder.path()).unwrap().count() == 0);
    }
}

#[test]
fn a_device_whose_memory_runs_out_refuses_the_scene() {
    let Some(faults) = under_the_layer() else { return };
    for name in ["rope-sphere", "rope-field", "hang"] {
        let (gpu, scene) = (Gpu::open().unwrap(), built_in(name, "run.particles=1000000"));
        let options = Options::new(Backend::Gpu).gpu(&gpu);
        let error = during(&faults.join("full"), || Simulation::new(&scene, options.clone())).unwrap_err().to_string();
        assert!(error.contains("too large for this device") && error.contains("its memory is full"), "{error}");
    }
}

#[test]
fn auto_goes_to_the_cpu_when_a_driver_refuses_and_a_named_backend_does_not() {
    let Some(faults) = under_the_layer() else { return };
    fs::write(faults.join("discrete"), "").unwrap();
    let scene = built_in("hang", "run.particles=1000000");
    let start = |backend, gpu: &Gpu| Simulation::new(&scene, Options::new(backend).gpu(gpu).threads(1));
    for (fault, cause) in [("full", "its memory is full"), ("no-pipelines", "refused the kernel")] {
        let [one, other] = [(); 2].map(|()| Gpu::open().unwrap());
        let (chosen, named) =
            during(&faults.join(fault), || (start(Backend::Auto, &one).unwrap(), start(Backend::Gpu, &other)));
        let (reason, error) = (chosen.backend_reason().unwrap(), named.unwrap_err().to_string());
        assert!(chosen.backend() == Backend::Cpu && reason.contains(cause), "{reason}");
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(start(Backend::Auto, &Gpu::open().unwrap()).unwrap().backend(), Backend::Gpu);
}

#[test]
fn a_right_run_keeps_a_margin_of_three_with_the_rounding_of_hardware() {
    let Some(faults) = under_the_layer() else { return };
    // Hardware rounds so of itself, and need not have the f64 that the layer uses.
    let fault = faults.join(if Gpu::open().unwrap().is_software() { "arithmetic" } else { "none" });
    let cases = [
        ("rope-sphere", "run.duration=1"),
        ("double-pendulum", "run.duration=0.5"),
        ("coaster", "run.duration=0.5"),
        ("heavy-rope", "run.duration=0.2"),
        ("pulley", "run.duration=0.2"),
        ("knot", "run.duration=0.2"),
        ("hang", "run.duration=0.5 run.particles=400"),
        ("flag", "run.duration=0.3 run.particles=100"),
        ("drape", "run.duration=0.5 run.particles=100"),
        ("heap", "run.duration=0.6 run.particles=100"),
        ("cs184-cloth", "run.duration=0.2 run.particles=100"),
    ];
    let end = |name, settings| {
        let mut simulation = Simulation::new(&built_in(name, settings), Backend::Gpu).unwrap();
        let report = verify::run(&mut simulation, DEFAULT_TOLERANCE, || ()).unwrap();
        (report, simulation.read().unwrap())
    };
    for (name, settings) in cases {
        let (report, state) = during(&fault, || end(name, settings));
        let compared = report.checks.iter().filter(|check| check.smallest_fault.is_some());
        let worst = compared.map(|check| check.error / check.tolerance).fold(0.0, f64::max);
        println!("{name}: {:.1}% of the limit", 100.0 * worst);
        assert!(report.passed() && worst <= 1.0 / 3.0, "{name}: {report:?}");
        if name == cases[0].0 && fault.ends_with("arithmetic") {
            assert!(state != end(name, settings).1, "the layer changed nothing");
        }
    }
}
