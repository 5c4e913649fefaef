//! A device gives each of many short ropes one invocation, and a large rope or net many workgroups; and it splits the work
//! on a large cloth. All give the motion of the reference, and all that a simulation offers.

use tautline::bench::Workload;
use tautline::glam::DVec3;
use tautline::{Backend, Collider, Handle, Options, Particle, Path, Rope, Scene, Simulation, Wind};

use crate::backends::assert_verifies;
use crate::machine;
use crate::resuming::keeps_its_bits;
use crate::support::*;

type Control<'a> = &'a dyn Fn(&mut Simulation) -> tautline::Result<()>;

const APART: DVec3 = DVec3::new(0.0, 0.0, 0.01);

/// Ropes of three kinds, so that a workgroup has several lengths, and the last is not full. The handle is of a single one.
fn many_ropes() -> (Scene, Handle<Rope>) {
    let mut scene = without_collision();
    let single = scene.add(cord([0.0, 0.0, -0.5], [0.6, 0.0, -0.5], 6).end_mass(2.0).pin(0));
    scene.add(cord([0.0; 3], [0.5, 0.0, 0.0], 7).length(0.6).sag_toward(DVec3::Z).pin_ends().repeat(56, APART));
    let elastic = cord([0.0, 0.05, 0.0], [0.4, 0.0, 0.0], 3).length(0.41).axial_stiffness(20.0).damping(0.05);
    scene.set_duration(0.4).set_substeps(6).add(elastic.pin(-1).repeat(31, APART));
    (scene, single)
}

fn long_rope() -> Scene {
    alone(cord([0.0; 3], [10.0, 0.0, 0.0], 2100).end_mass(1.0).pin(0)).set_duration(0.02).clone()
}

/// `None` without an adapter.
fn on_a_device(scene: &Scene, path: &str) -> Option<Simulation> {
    let simulation = Simulation::new(scene, Options::new(Backend::Gpu).gpu(machine::gpu()?)).unwrap();
    assert_eq!(simulation.fast_path(), Some(path));
    Some(simulation)
}

#[test]
fn many_short_ropes_verify_alone_and_among_colliders() {
    let (plain, _) = many_ropes();
    let mut touching = plain.clone();
    touching.set_drag(0.5).add(Collider::plane([0.0, -0.25, 0.0], [0.1, 1.0, 0.0]).friction(0.4));
    touching.add(Collider::sphere([0.25, -2.1, 0.2], 2.0).path(Path::new().at(0.4, [0.0, 0.05, 0.0])));
    for scene in [plain, touching] {
        on_a_device(&scene, "plain ropes");
        assert_verifies(&scene, "many ropes");
    }
}

#[test]
fn what_an_invocation_cannot_do_alone_is_still_stepped() {
    let (mut windy, _) = many_ropes();
    windy.set_duration(0.1).set_wind(Wind::new([0.0, 0.0, 5.0]));
    on_a_device(&windy, "fused substeps");
    assert_verifies(&windy, "wind");
}

#[test]
fn one_of_many_short_ropes_answers_every_control_and_reports_its_loads() {
    let (scene, single) = many_ropes();
    let Some(on_gpu) = on_a_device(&scene, "plain ropes") else { return };
    let [found, exact] = [on_gpu, Simulation::new(&scene, Backend::Reference).unwrap()].map(|mut simulation| {
        let controls: [Control; 5] = [
            &|it| it.apply_force(6, [0.0, 0.0, 30.0]).and(it.apply_force(456, [0.0, 0.5, 0.0])),
            &|it| it.apply_impulse(6, [0.0, 0.0, -1.0]),
            &|it| it.set_velocity(459, [0.0, 0.0, 1.0]),
            &|it| it.set_gravity([0.0, -5.0, 0.0]),
            &|it| it.cut(single, 2),
        ];
        let mut readings = Vec::new();
        for control in controls {
            control(&mut simulation).unwrap();
            let later = simulation.time() + 0.05;
            let state = state_at(&mut simulation, later);
            let pins = simulation.pin_forces(&state).unwrap().into_iter().flat_map(|it| it.force.to_array());
            let tensions = simulation.tensions(&state).unwrap().into_iter().map(|it| it.newtons);
            let forces = Vec::from_iter(pins.chain(tensions));
            readings.push((simulation.parted(&state).unwrap(), state, forces));
        }
        readings
    });
    for (index, (found, exact)) in found.iter().zip(&exact).enumerate() {
        assert_eq!(found.0, exact.0);
        assert_near(furthest(found.1.positions(), exact.1.positions()), 0.0, 1e-4, index);
        found.2.iter().zip(&exact.2).for_each(|(a, b)| assert_near(*a, *b, 0.01 + 0.01 * b.abs(), index));
    }
    assert_eq!(exact[4].0, [[2, 3]]);
}

#[test]
fn many_short_ropes_and_a_long_one_resume_with_the_same_bits() {
    let Some(gpu) = machine::gpu() else { return };
    for (scene, frames) in [(many_ropes().0, 5), (long_rope(), 1)] {
        assert_eq!(keeps_its_bits(&scene, Options::new(Backend::Gpu).gpu(gpu), frames), Some(true));
    }
}

#[test]
fn a_long_rope_and_a_large_net_verify_over_many_workgroups() {
    let mut net = built_in("net", "run.duration=0.02 rope.0.net.knots=[24,24] collider.0.center=[0.05,-0.408,0]");
    for scene in [&long_rope(), net.set_substeps(2)] {
        on_a_device(scene, "spread solves");
        assert_verifies(scene, scene.particle_count());
    }
}

/// An application's device has no optional features.
#[test]
fn a_long_rope_verifies_on_a_device_without_subgroups() {
    let Some(adapter) = machine::unshared_adapter() else { return };
    let (mut verdicts, options) = (crate::mixtures::Verdicts::default(), Options::new(Backend::Gpu));
    assert_eq!(verdicts.add("a long rope", &long_rope(), options.gpu(&machine::lent(&adapter))), Some("spread solves"));
    verdicts.assert_sound();
}

#[test]
fn a_large_grid_verifies_with_a_dispatch_for_its_forces_whether_or_not_they_are_held() {
    let Some(gpu) = machine::gpu() else { return };
    let settings =
        "cloth.0.particles=[323,311] cloth.0.jitter=0.001 wind.velocity=[1,4,0] run.fps=2400 run.duration=0.001";
    for (substeps, is_held) in [("", true), ("run.substeps=5", false)] {
        let scene = built_in("drape", &format!("{settings} {substeps}"));
        let timing = Workload::new(&scene).unwrap().time(Options::new(Backend::Gpu).gpu(gpu)).unwrap();
        assert!(timing.error < 1e-4, "{timing:?}");
        let count = |name| timing.kernels.iter().find(|kernel| kernel.name == name).map(|kernel| kernel.dispatches);
        if let Some(steps) = count("step_grids") {
            assert_eq!(count("find_grid_forces").map(|forces| forces < steps), Some(is_held), "{timing:?}");
        }
    }
}

/// It has more groups of tiles than one round of a search takes.
#[test]
fn balls_land_on_every_part_of_a_large_sheet() {
    let Some(gpu) = machine::gpu() else { return };
    let mut scene = Scene::new();
    scene.set_gravity(DVec3::ZERO).set_fps(1000.0).set_substeps(2).add(sheet(380, 7.58, 0.0).thickness(0.002));
    for place in [-3.7, -1.3, 1.3, 3.7].into_iter().flat_map(|x| [-3.7, 0.1, 3.7].map(|z| [x, 0.0211, z])) {
        scene.add(Particle::at(place).mass(1e-6).radius(0.02).velocity([0.0, -0.5, 0.0]));
    }
    let state = state_at(&mut Simulation::new(&scene, Options::new(Backend::Gpu).gpu(gpu)).unwrap(), 0.002);
    assert!(state.velocities()[..12].iter().all(|it| it.y > -0.1), "{:?}", &state.velocities()[..12]);
}
