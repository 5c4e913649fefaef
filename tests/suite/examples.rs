//! The examples of a scene that changes in play, and of Tautline beside another engine.

#[path = "../../examples/rapier/coupling.rs"]
mod coupling;
#[path = "../../examples/grappling-hook/game.rs"]
mod game;

use rapier3d::prelude::{ColliderBuilder, Vector};
use tautline::Backend;

use crate::support::*;

#[test]
fn the_runner_swings_over_the_chasm() {
    for options in backends() {
        let log = game::play(options.clone()).unwrap();
        let expected = ["sees the beam", "the hook bites into the beam", "lets go", "lands on the far ledge"];
        assert!(
            log.len() == 4 && log.iter().zip(expected).all(|(it, words)| it.1.starts_with(words)),
            "{log:?} on {options:?}"
        );
    }
}

#[test]
fn rapier_s_ball_swings_on_a_light_rope_with_the_right_period() {
    for options in backends() {
        let mut world = coupling::Coupled::new(options.clone()).unwrap();
        let path = Vec::from_iter((0..500).map(|_| world.step().map(|()| (world.time(), world.position())).unwrap()));
        let rising = path.windows(2).filter(|it| it[0].1.x < 0.0 && it[1].1.x >= 0.0);
        let times = Vec::from_iter(rising.map(|it| it[1].0 - it[1].1.x / (it[1].1.x - it[0].1.x) / 60.0));
        assert_near((times[2] - times[0]) / 2.0 / coupling::period(), 1.0, 2e-3, &options);
        let widest = path[280..].iter().map(|it| -it.1.x).fold(0.0, f64::max);
        assert_near(widest / (3.0 * coupling::ANGLE.sin()), 1.0, 0.02, &options);
        path.iter().for_each(|it| assert_near(it.1.length(), 3.0, 2e-3, &options));
    }
}

#[test]
fn a_wall_that_only_rapier_has_stops_that_ball_and_the_rope_still_carries_it() {
    let mut world = coupling::Coupled::new(Backend::Cpu.into()).unwrap();
    world
        .rapier
        .insert_collider(ColliderBuilder::cuboid(0.5, 5.0, 5.0).translation(Vector::X * 0.35).friction(0.0), None);
    (0..240).for_each(|_| world.step().unwrap());
    assert_near(world.position().x, -0.3, 0.01, "against the wall");
    assert_near(world.position().length(), 3.0, 5e-3, "on the rope");
}
