//! The library's own benchmarks: `cargo bench --bench solver`. `tautline bench` is the one that compares backends.

use divan::Bencher;
use divan::counter::ItemsCount;
use tautline::{Backend, Options, Rope, Scene, Simulation};

const SIZES: [usize; 3] = [1_000, 100_000, 1_000_000];

fn main() {
    divan::main();
}

fn short_ropes(particles: usize) -> Scene {
    Scene::built_in("rope-sphere").and_then(|scene| scene.resized(particles)).expect("a valid scene")
}

fn one_long_rope(particles: usize) -> Scene {
    let mut scene = Scene::new();
    let rope = Rope::between([0.0; 3], [particles as f64, 0.0, 0.0]).particles(particles);
    scene.add(rope.particle_mass(1.0).spring_stiffness(2000.0).pin_ends());
    scene
}

/// Times finished frames, and counts particle-substeps.
fn frames(bencher: Bencher, scene: &Scene, options: impl Into<Options>) {
    let mut simulation = match Simulation::new(scene, options) {
        Ok(simulation) => simulation,
        Err(error) => return eprintln!("left out: {error}"),
    };
    let work = ItemsCount::new(scene.particle_count() * simulation.substeps() as usize);
    bencher.counter(work).bench_local(|| simulation.step().and_then(|()| simulation.finish()).expect("a stable run"));
}

#[divan::bench(args = SIZES, max_time = 2)]
fn cpu_short_ropes(bencher: Bencher, particles: usize) {
    frames(bencher, &short_ropes(particles), Options::new(Backend::Cpu).threads(1));
}

#[divan::bench(args = SIZES, max_time = 2)]
fn cpu_one_long_rope(bencher: Bencher, particles: usize) {
    frames(bencher, &one_long_rope(particles), Options::new(Backend::Cpu).threads(1));
}

#[divan::bench(args = SIZES, max_time = 2)]
fn gpu_short_ropes(bencher: Bencher, particles: usize) {
    frames(bencher, &short_ropes(particles), Backend::Gpu);
}

#[divan::bench(args = SIZES, max_time = 2)]
fn gpu_one_long_rope(bencher: Bencher, particles: usize) {
    frames(bencher, &one_long_rope(particles), Backend::Gpu);
}

#[divan::bench(args = SIZES, max_time = 2)]
fn cpu_set_up(bencher: Bencher, particles: usize) {
    let scene = short_ropes(particles);
    bencher.bench_local(|| Simulation::new(&scene, Backend::Cpu).expect("a valid scene"));
}

#[divan::bench(args = SIZES, max_time = 2)]
fn cpu_read(bencher: Bencher, particles: usize) {
    let mut simulation = Simulation::new(&short_ropes(particles), Backend::Cpu).expect("a valid scene");
    bencher.bench_local(|| simulation.read().expect("a sound state"));
}

/// `benches/overhead.py` times the same in Python.
#[divan::bench(args = ["rope-sphere", "heavy-rope"], sample_count = 9, sample_size = 1)]
fn step_and_read_2000_times(bencher: Bencher, name: &str) {
    let (scene, options) = (Scene::built_in(name).expect("a scene"), Options::new(Backend::Cpu).threads(1));
    let run = |simulation: &mut Simulation| {
        (0..2000).try_for_each(|_| simulation.step().and_then(|()| simulation.read()).map(drop))
    };
    bencher.with_inputs(|| Simulation::new(&scene, options.clone()).expect("a valid scene")).bench_local_refs(run);
}
