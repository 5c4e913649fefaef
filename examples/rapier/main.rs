//! Rapier owns the bodies and Tautline the rope: `cargo run --release --example rapier`

mod coupling;

fn main() -> tautline::Result<()> {
    let mut world = coupling::Coupled::new(tautline::Backend::Auto.into())?;
    println!("a swing should take {:.3} s", coupling::period());
    let mut last = world.position().x;
    while world.time() < 12.0 {
        world.step()?;
        let now = world.position().x;
        if last < 0.0 && now >= 0.0 {
            println!("it passes to the right at t = {:.3} s", world.time() - now / (now - last) / 60.0);
        }
        last = now;
    }
    Ok(())
}
