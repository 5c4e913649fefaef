use fearless_simd::Level;

use crate::simulation::Engine;
use crate::{Backend, Scene, SceneFile, Simulation, State};

fn after_some_frames(scene: &Scene, level: Level) -> State {
    let mut simulation = Simulation::new(scene, Backend::Cpu).unwrap();
    match &mut simulation.engine {
        Engine::Cpu(cpu) => cpu.level = level,
        Engine::ImplicitCpu(cpu) => cpu.level = level,
        Engine::XpbdCpu(cpu) => cpu.level = level,
        _ => unreachable!(),
    }
    (0..50).for_each(|_| simulation.step().unwrap());
    simulation.read().unwrap()
}

#[test]
fn the_widest_and_the_baseline_instruction_sets_give_the_same_bits() {
    for file in SceneFile::catalog() {
        let mut scene = file.scene().unwrap().thinned(9);
        if !scene.cloths.is_empty() {
            // Only plain grids use the wide kernels.
            let Ok(small) = scene.resized(400) else { continue };
            scene = small.clone().set_self_collision(false).set_wind(crate::Wind::new([1.0; 3]).gusts(1.0)).clone();
        }
        assert_eq!(
            after_some_frames(&scene, Level::new()),
            after_some_frames(&scene, Level::baseline()),
            "{}",
            file.name()
        );
    }
}
