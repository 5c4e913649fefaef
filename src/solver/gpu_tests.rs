use super::explicit::gpu::pages::{Mode, Plan};
use super::interface::Order;
use super::schedule::Schedule;
use crate::gpu::Gpu;
use crate::gpu::commands::Commands;
use crate::{
    Attractor, Backend, Collider, Error, Options, Particle, Rod, Rope, Scene, SceneFile, Simulation, machine, verify,
};

fn rope(particles: usize) -> Rope {
    Rope::between([0.0; 3], [10.0, 0.0, 0.0]).particles(particles).particle_mass(1.0).spring_stiffness(900.0).pin_ends()
}

fn device_with(limits: wgpu::Limits) -> Option<Gpu> {
    Some(pollster::block_on(Gpu::with(wgpu::Features::empty(), limits, machine::unshared_adapter()?)).unwrap())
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
fn implicit_components_that_take_turns_in_waves_change_no_bit() {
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
fn implicit_components_agree_with_the_reference_wherever_their_numbers_are_kept() {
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

/// How many submissions a frame takes on hardware.
fn submissions(scene: &Scene) -> usize {
    let (scene, mut commands) = (scene.settled().unwrap(), Commands::default());
    let schedule = Schedule::new(&scene).unwrap();
    let mut solver = super::on_gpu(&super::compiler_tests::idle_hardware(), &scene, &schedule, None).unwrap();
    solver.advance(&Order::new(&schedule.program, schedule.frame(&scene, 0)), &mut commands).unwrap();
    commands.submissions().count()
}

#[test]
fn the_more_a_substep_loops_the_fewer_go_into_a_submission() {
    let substeps = |scene: &Scene| 1024 / submissions(scene.clone().set_substeps(1024));
    let (mut plain, mut chain) = (Scene::new(), Scene::new());
    plain.add(rope(50).repeat(2000, [0.0, 0.0, 0.01]));
    let mut attracted = plain.clone();
    (0..2000).for_each(|at| _ = attracted.add(Attractor::at([f64::from(at), 50.0, 0.0], 1e-3)));
    let joints = Vec::from_iter((0..300).map(|at| chain.add(Particle::at([f64::from(at), 0.0, 0.0]))));
    joints.windows(2).for_each(|pair| _ = chain.add(Rod::between(pair[0], pair[1])));
    // At most 2¹⁹ turns one after another, and 2³³ in all.
    assert!(substeps(&plain) >= 256 && substeps(&attracted) <= 42 && substeps(&chain) <= 5);
}

#[test]
fn a_large_net_takes_many_submissions_for_a_frame_and_a_rope_takes_one() {
    let net = SceneFile::built_in("net").unwrap().set("rope.0.net.knots", "[100, 100]").scene().unwrap();
    assert!(submissions(net.clone().set_substeps(16)) > 3);
    assert_eq!(submissions(&Scene::built_in("heavy-rope").unwrap()), 1);
}

#[test]
fn self_collision_reserves_little_on_hardware() {
    let (gpu, scene) =
        (super::compiler_tests::idle_hardware(), Scene::built_in("heap").unwrap().resized(40_000).unwrap());
    let simulation = Simulation::new(&scene, Options::new(Backend::Gpu).gpu(&gpu)).unwrap();
    let each = simulation.memory() / scene.particle_count();
    println!("{each} bytes a particle");
    assert!(each < 2500, "{each} bytes a particle");
}
