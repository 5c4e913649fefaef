//! The scene changes in play: a ray finds the beam, a hook is thrown, and a rope is added where that strikes.

use tautline::glam::DVec3;
use tautline::{Body, Collider, ContactEvent, ContactWatch, Handle, Options, Result, Rope, Scene, Simulation, Thing};

/// In m/s.
const THROW: f64 = 30.0;
const AIM: DVec3 = DVec3::new(5.0, 6.0, 0.0);
/// Where the runner's hand is at the start, in m.
const HAND: DVec3 = DVec3::new(-5.0, 1.9, 0.0);

#[derive(Clone, Copy)]
enum Stage {
    Aiming,
    Thrown(Handle<Body>),
    Swinging(Handle<Rope>),
    Flying,
}

/// What happens, each with its time.
pub fn play(options: Options) -> Result<Vec<(f64, String)>> {
    let mut scene = Scene::new();
    scene.add(Collider::cuboid([-7.5, -1.0, 0.0], [6.0, 2.0, 4.0]).friction(0.0).name("the near ledge"));
    scene.add(Collider::cuboid([8.0, -2.5, 0.0], [10.0, 2.0, 4.0]).name("the far ledge"));
    scene.add(Collider::capsule([0.0, 8.0, -2.0], [0.0, 8.0, 2.0], 0.3).name("the beam"));
    let runner = Body::capsule([-5.0, 0.25, 0.0], [-5.0, 1.55, 0.0], 0.25).mass(70.0).friction(0.0);
    let runner = scene.add(runner.velocity([3.0, 0.0, 0.0]));

    let mut simulation = Simulation::new(scene.set_self_collision(false), options)?;
    let (mut stage, mut watch, mut log) = (Stage::Aiming, ContactWatch::default(), Vec::new());
    while simulation.time() < 6.0 {
        let events = watch.step(&mut simulation)?;
        let struck_by = |body: Handle<Body>| {
            events.iter().find_map(|event| match event {
                ContactEvent::Began(contact) => contact.other_than(body),
                ContactEvent::Ended(_) => None,
            })
        };
        let state = simulation.read()?;
        let now = simulation.body(runner, &state)?;
        let (hand, name) = (now.place_of(HAND), |thing: Thing| scene.name_of(thing).map(Option::unwrap_or_default));
        let mut tell = |news: String| log.push((state.time(), news));
        match stage {
            Stage::Aiming if let Some(hit) = simulation.cast_ray(&state, hand, AIM)?.first() => {
                tell(format!("sees {} at {:.1} m, and throws", name(hit.thing)?, hit.distance));
                // Aim high, by what it will fall on the way.
                let velocity = THROW * AIM.normalize() - scene.gravity() * hit.distance / THROW / 2.0;
                stage = Stage::Thrown(
                    simulation.add(Body::sphere(hand, 0.05).mass(1.0).velocity(velocity).ignore(runner))?,
                );
            }
            Stage::Thrown(hook) if let Some(thing) = struck_by(hook) => {
                tell(format!("the hook bites into {}", name(thing)?));
                let rope = Rope::between(simulation.body(hook, &state)?.position, hand).particles(25);
                let rope = simulation.add(rope.linear_density(0.07).axial_stiffness(5e4).damping(500.0).pin(0))?;
                simulation.tie(rope.particle(-1), runner)?;
                simulation.remove(hook)?;
                stage = Stage::Swinging(rope);
            }
            Stage::Swinging(rope) if now.position.x > 3.5 => {
                tell(format!("lets go at {:.1} m/s", now.velocity.length()));
                simulation.untie(rope.particle(-1))?;
                stage = Stage::Flying;
            }
            Stage::Flying if let Some(ledge @ Thing::Collider(_)) = struck_by(runner) => {
                tell(format!("lands on {}", name(ledge)?));
                break;
            }
            _ => {}
        }
    }
    Ok(log)
}
