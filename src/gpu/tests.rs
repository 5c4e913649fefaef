use std::collections::BTreeSet;

use super::pages::{Mode, Plan};
use super::{Gpu, Kernel};
use crate::simulation::Engine;
use crate::{
    Appearance, Attractor, Backend, Collider, Error, Gauge, Options, Particle, Renderer, Rod, Rope, Scene, Simulation,
    machine, verify,
};

thread_local! {
    /// Every shader that this thread has compiled.
    pub static SOURCES: std::cell::RefCell<Vec<String>> = const { std::cell::RefCell::new(Vec::new()) };
}

fn rope(particles: usize) -> Rope {
    Rope::between([0.0; 3], [10.0, 0.0, 0.0]).particles(particles).particle_mass(1.0).spring_stiffness(900.0).pin_ends()
}

fn device_with(limits: wgpu::Limits) -> Option<Gpu> {
    Some(pollster::block_on(Gpu::with_limits(machine::unshared_adapter()?, limits)).unwrap())
}

#[test]
fn sixteen_million_particles_are_planned_within_the_default_limits() {
    let limits = wgpu::Limits::default();
    for (particles, copies, mode) in [(64, 1 << 18, Mode::Resident), (1 << 24, 1, Mode::Staged)] {
        let mut scene = Scene::new();
        scene.add(rope(particles).repeat(copies, [0.0, 0.0, 0.01]));
        let plan = Plan::new(&scene, &limits, true).unwrap();
        assert_eq!(plan.tiles.iter().map(|tile| tile.count).sum::<u32>(), 1 << 24);
        for page in &plan.pages {
            assert_eq!(page.mode, mode);
            assert!(page.tiles.len() <= 65_535 && page.particles.len() * 48 <= 128 << 20);
        }
    }
}

#[test]
fn cutting_a_scene_into_pages_changes_no_bit() {
    let small = wgpu::Limits {
        max_storage_buffer_binding_size: 100_000,
        max_compute_workgroups_per_dimension: 9,
        ..Default::default()
    };
    let Some(cramped) = device_with(small.clone()) else { return };
    let mut scene = Scene::new();
    scene.add(rope(50).repeat(100, [0.0, 0.0, 0.01]));
    scene.add(rope(5000).damping(0.5));
    scene.add(rope(7).repeat(30, [0.0, 0.1, 0.0]));
    scene.add(Collider::sphere([4.0, -1.1, 0.3], 1.0).sticky());
    assert!(Plan::new(&scene, &small, true).unwrap().pages.len() > 5);
    let [whole, paged] = [machine::gpu().unwrap(), &cramped].map(|gpu| {
        let mut simulation = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(gpu)).unwrap();
        (0..15).for_each(|_| simulation.step().unwrap());
        simulation.read().unwrap()
    });
    assert!(whole.positions()[7000].y < -0.05, "it fell");
    assert!(whole == paged);
}

#[test]
fn a_scene_that_the_device_cannot_hold_is_refused() {
    let Some(gpu) = device_with(wgpu::Limits { max_buffer_size: 2_000_000, ..Default::default() }) else { return };
    let mut scene = Scene::new();
    scene.add(rope(100_000));
    let error = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(&gpu)).unwrap_err();
    assert!(matches!(error, Error::TooLarge(_)) && error.to_string().contains("need 5 MB"), "{error}");
}

#[test]
fn implicit_systems_that_take_turns_in_waves_change_no_bit() {
    let Some(cramped) = device_with(wgpu::Limits { max_compute_workgroups_per_dimension: 9, ..Default::default() })
    else {
        return;
    };
    let mut scene = Scene::new();
    scene.add(Rope::between([0.0; 3], [1.0, 0.0, 0.0]).linear_density(0.1).pin(0).repeat(25, [0.0, 0.0, 0.1]));
    let [whole, in_waves] = [machine::gpu().unwrap(), &cramped].map(|gpu| {
        let mut simulation = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(gpu)).unwrap();
        (0..10).for_each(|_| simulation.step().unwrap());
        simulation.read().unwrap()
    });
    assert!(whole.positions()[524].y < -0.1 && whole == in_waves);
}

#[test]
fn implicit_systems_agree_with_the_reference_wherever_their_numbers_are_kept() {
    let mut scene = Scene::new();
    let rope = |particles| Rope::between([0.0; 3], [1.0, 0.0, 0.0]).particles(particles).linear_density(0.1).clamp(0);
    scene.add(rope(9).bending_stiffness(0.002).repeat(3, [0.0, 0.0, 0.1]));
    scene.set_duration(0.3).add(rope(21).bending_stiffness(0.01).repeat(5, [0.0, 0.1, 0.0]));
    // Room for nothing; for the matrix; and for the attempts too.
    for bytes in [1024, 8192, 16_384] {
        let limits = wgpu::Limits { max_compute_workgroup_storage_size: bytes, ..Default::default() };
        let Some(gpu) = device_with(limits) else { return };
        let mut simulation = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(&gpu)).unwrap();
        let report = verify::run(&mut simulation, verify::DEFAULT_TOLERANCE, || ()).unwrap();
        assert!(report.passed(), "{bytes} bytes: {report:?}");
    }
}

#[test]
fn every_solver_refuses_a_vast_scene_before_it_builds_anything() {
    let Some(gpu) = device_with(wgpu::Limits::default()) else { return };
    for name in ["rope-sphere", "rope-field", "drape"] {
        let scene = Scene::built_in(name).unwrap().resized(6_000_000).unwrap();
        let error = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(&gpu)).unwrap_err().to_string();
        assert!(error.contains(" MB, and a") && (error.ends_with("134 MB") || error.ends_with("268 MB")), "{error}");
    }
}

#[test]
fn the_more_a_substep_loops_the_fewer_go_into_a_submission() {
    let Some(gpu) = machine::gpu() else { return };
    let substeps = |scene: &Scene| match Simulation::new(scene, Options::new(Backend::Gpu).gpu(gpu)).unwrap().engine {
        Engine::Gpu(solver) => solver.substeps_in_a_submission,
        _ => unreachable!(),
    };
    let (mut plain, mut chain) = (Scene::new(), Scene::new());
    plain.add(rope(50).repeat(2000, [0.0, 0.0, 0.01]));
    let mut attracted = plain.clone();
    (0..2000).for_each(|at| _ = attracted.add(Attractor::at([f64::from(at), 50.0, 0.0], 1e-3)));
    let joints = Vec::from_iter((0..300).map(|at| chain.add(Particle::at([f64::from(at), 0.0, 0.0]))));
    joints.windows(2).for_each(|pair| _ = chain.add(Rod::between(pair[0], pair[1])));
    // At most 2¹⁹ turns one after another, and 2³³ in all.
    assert!(substeps(&plain) == 256 && substeps(&attracted) <= 42 && substeps(&chain) <= 5);
}

#[test]
fn every_shader_translates_to_metal_and_hlsl() {
    let Some(gpu) = machine::gpu() else { return };
    let template = Kernel::from_text("", &Kernel::TEMPLATE.replace("\n/*\n", "\n").replace("\n*/\n", "\n")).unwrap();
    let mut long = Scene::new();
    long.add(rope(300));
    let built_in = |name| Scene::built_in(name).unwrap();
    let names = ["machine", "knot", "pulley", "cs184-cloth"].map(built_in);
    let cloths = ["hang", "heap", "flag", "tear"].map(|name| built_in(name).resized(100).unwrap());
    let cases = names.into_iter().chain(cloths).map(|scene| (scene, None)).chain([(long, Some(template))]);
    for (mut scene, kernel) in cases {
        let mut simulation =
            Simulation::new(scene.set_substeps(30).set_fps(1e4), Options::new(Backend::Gpu).gpu(gpu).kernel(kernel))
                .unwrap();
        simulation.step().unwrap();
        let mut renderer = Renderer::new(gpu, &simulation).unwrap();
        renderer.set_appearance(Appearance { colour_by: Some(Gauge::Speed), ..Default::default() }).unwrap();
        renderer.update(&simulation).unwrap();
    }
    let sources = BTreeSet::from_iter(SOURCES.take());
    sources.iter().for_each(|source| translate(source));
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap();
    for file in
        folders.flat_map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap()).map(|file| file.unwrap().path())
    {
        // These two reach the device only as naga has written them again.
        let (text, is_rewritten) =
            (std::fs::read_to_string(&file).unwrap(), file.ends_with("types.wgsl") || file.ends_with("template.wgsl"));
        assert!(
            is_rewritten || sources.iter().any(|source| source.contains(&text)),
            "{} was not translated",
            file.display()
        );
    }
}

/// Each entry point by itself, as wgpu does it.
fn translate(source: &str) {
    use naga::back::{hlsl, msl, pipeline_constants};
    use naga::valid::{Capabilities, ValidationFlags, Validator};
    let module = naga::front::wgsl::parse_str(source).unwrap();
    let checked = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
    let constants = FromIterator::from_iter(module.overrides.iter().map(|(_, it)| (it.name.clone().unwrap(), 4.0)));
    for entry in &module.entry_points {
        let own = Some((entry.stage, entry.name.clone()));
        let (module, checked) =
            pipeline_constants::process_overrides(&module, &checked, Some((entry.stage, &entry.name)), &constants)
                .unwrap();
        let options = (
            msl::Options { lang_version: (2, 1), ..Default::default() },
            msl::PipelineOptions { entry_point: own.clone(), ..Default::default() },
        );
        let (metal, written) = msl::write_string(&module, &checked, &options.0, &options.1).unwrap();
        assert!(metal.contains(written.entry_point_names[0].as_ref().unwrap()), "{}", entry.name);
        let (mut text, options) =
            (String::new(), (hlsl::Options::default(), hlsl::PipelineOptions { entry_point: own }));
        let written = hlsl::Writer::new(&mut text, &options.0, &options.1).write(&module, &checked, None).unwrap();
        assert!(text.contains(written.entry_point_names[0].as_ref().unwrap()), "{}", entry.name);
    }
}
