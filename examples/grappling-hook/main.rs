//! A runner swings over a chasm on a grappling hook: `cargo run --release --example grappling-hook`

mod game;

fn main() -> tautline::Result<()> {
    for (time, news) in game::play(tautline::Backend::Auto.into())? {
        println!("t = {time:.2} s   {news}");
    }
    Ok(())
}
