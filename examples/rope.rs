//! Drops a rope on a sphere and prints the height of its middle: `cargo run --release --example rope`

use tautline::{Backend, Collider, Rope, Scene, Simulation};

fn main() -> tautline::Result<()> {
    let mut scene = Scene::new();
    let rope = Rope::between([-5.0, 0.0, 0.0], [5.0, 0.0, 0.0]).particles(21);
    let rope = scene.add(rope.particle_mass(1.0).spring_stiffness(200.0).pin_ends());
    scene.add(Collider::sphere([0.3, -3.0, 0.0], 1.5).sticky());
    let middle = scene.particles_of(rope)?.start + 10;

    let mut simulation = Simulation::new(&scene, Backend::Auto)?;
    println!("on {} ({})", simulation.backend(), simulation.hardware());
    while simulation.time() < 1.0 {
        (0..6).try_for_each(|_| simulation.step())?;
        let state = simulation.read()?;
        println!("t = {:.1} s   y = {:.3} m", state.time(), state.positions()[middle].y);
    }
    Ok(())
}
