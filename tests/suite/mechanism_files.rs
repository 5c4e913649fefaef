//! The keys for springs, rods, tracks, attractors and ties.

use tautline::glam::DVec3;
use tautline::{Backend, SceneFile, Simulation};

use crate::scene_files::{assert_every_number_is_checked, assert_named, refusal};
use crate::support::*;

const GOOD: &str = r#"[[track]]
name = "rail"
points = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0]]
friction = 0.1

[[particle]]
name = "cart"
position = [1.0, 0.0, 0.0]
velocity = [2.0, 0.0, 0.0]
track = "rail"

[[particle]]
name = "bob"

[[particle]]
name = "weight"
mass = 2.0
drive = { force = [0.0, 1.0, 0.0], frequency = 0.5, phase = 90.0 }

[[spring]]
between = ["cord[-1]", "weight"]
stiffness = 19.62
rest_length = 0.5
damping_ratio = 0.2
stretch = 0.25
push = 3.0

[[rod]]
between = ["cart", "bob"]
length = 2.0
angle = 90.0
push = 1.0

[[attractor]]
position = [0.0, -9.0, 0.0]
strength = 2.0
softening = 0.1

[[rope]]
name = "cord"
tie_start = "bob"
to = [5.0, 0.0, 0.0]
particles = 3
particle_mass = 0.1
spring_stiffness = 100.0
"#;

#[test]
fn links_place_their_particles_in_whatever_order_they_come() {
    let scene = SceneFile::from_text("good.toml", GOOD).scene().unwrap();
    let start = Simulation::new(&scene, Backend::Reference).unwrap().read().unwrap();
    let positions = [[1.0, 0.0, 0.0], [3.0, 0.0, 0.0], [5.0, -1.75, 0.0], [4.0, 0.0, 0.0], [5.0, 0.0, 0.0]];
    let velocities = [[2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [0.0, -3.0, 0.0], [0.0; 3], [0.0; 3]];
    assert_near(furthest(start.positions(), &positions.map(DVec3::from)), 0.0, 1e-12, &start);
    assert_near(furthest(start.velocities(), &velocities.map(DVec3::from)), 0.0, 1e-12, &start);
    assert_eq!(
        ["cord[0]", "bob", "cord[-1]"].map(|name| scene.number_of(scene.find(name).unwrap()).unwrap()),
        [1, 1, 4]
    );
}

#[test]
fn each_mistake_is_named_with_its_line_key_and_a_hint() {
    assert_named(
        GOOD,
        &[
            ("[[0.0, 0.0, 0.0], [4.0, 0.0, 0.0]]", "[[0.0, 0.0, 0.0]]", "track.0.points", "too few"),
            ("[4.0, 0.0, 0.0]]", "[0.0, 0.0, 0.0]]", "track.0.points", "same point"),
            ("friction = 0.1", "friction = -0.1", "track.0.friction", "negative"),
            ("[1.0, 0.0, 0.0]", "[1.0, 0.01, 0.0]", "particle.0.position", "0.0100 m off its track"),
            ("track = \"rail\"", "track = \"rails\"", "particle.0.track", "did you mean `rail`"),
            ("name = \"weight\"", "name = \"bob\"", "particle.2.name", "taken"),
            (
                "[[particle]]\nname = \"bob\"",
                "[[particle]]\n[[particle]]\nname = \"bob\"",
                "particle.1",
                "`position` is missing",
            ),
            ("\"cord[-1]\"", "\"cord\"", "spring.0.between", "cord[0]"),
            ("\"cord[-1]\"", "\"cord[3]\"", "spring.0.between", "3 particles"),
            ("[\"cart\", \"bob\"]", "[\"cart\", \"bobb\"]", "rod.0.between", "did you mean `bob`"),
            ("[\"cart\", \"bob\"]", "[\"cord[0]\", \"bob\"]", "rod.0.between", "same particle"),
            ("[\"cart\", \"bob\"]", "[\"cart\"]", "rod.0.between", "two particles"),
            ("stiffness = 19.62", "stiffness = -1", "spring.0.stiffness", "negative"),
            ("rest_length = 0.5", "rest_length = 0", "spring.0.rest_length", "not positive"),
            (
                "damping_ratio = 0.2",
                "damping_ratio = 0.2\ndamping = 1",
                "spring.0.damping_ratio",
                "together with `damping`",
            ),
            ("stretch = 0.25", "stretch = -2", "spring.0.stretch", "beyond"),
            ("tie_start = \"bob\"", "tie_start = \"cord[-1]\"", "rope.0.tie_start", "earlier rope"),
            ("particles = 3", "pin = [0]\nparticles = 3", "rope.0.pin", "tied end"),
            ("[[track]]", "[repeat]\ncount = 2\n[[track]]", "repeat", "cannot be repeated"),
        ],
    );
}

#[test]
fn no_number_can_be_a_nan_an_infinity_or_absurd() {
    assert_every_number_is_checked(GOOD);
}

#[test]
fn a_start_that_cannot_be_met_is_refused() {
    let file = |more: &str| {
        let ends = "[[particle]]\nname='a'\nposition=[0,0,0]\nfixed=true\n[[particle]]\nname='b'\n";
        SceneFile::from_text("bad.toml", format!("{ends}{more}\nbetween=['a','b']"))
    };
    assert!(refusal(&file("position=[1,0,0]\nfixed=true\n[[rod]]\nlength=2")).cause.contains("cannot be brought"));
    assert!(refusal(&file("position=[0,0,0]\n[[spring]]\nstiffness=1")).hint.unwrap().contains("rest_length"));
    assert!(refusal(&file("position=[1,0,0]\n[[rod]]\nlength=1\nangle=3")).cause.contains("already has a place"));
    assert!(refusal(&file("[[rod]]\nangle=3")).cause.contains("`length` is missing"));
}

#[test]
fn an_empty_override_removes_a_key() {
    let swapped = built_in("spring", "spring.0.damping_ratio= spring.0.damping=0.2");
    let [swapped, original] =
        [swapped, built_in("spring", "")].map(|scene| Simulation::new(&scene, Backend::Cpu).unwrap());
    assert_eq!(swapped.scene(), original.scene());
}
