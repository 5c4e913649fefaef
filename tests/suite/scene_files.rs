//! A scene file means what the builders mean, and each mistake in one is named with its line.

use tautline::{Collider, Error, Integrator, Invalid, Particle, Rope, Scene, SceneFile};

const GOOD: &str = r#"[run]
duration = 2.0
fps = 30
integrator = "symplectic-euler"
substeps = 12

[world]
gravity = [0.0, -1.6, 0.0]
drag = 0.5

[[particle]]
position = [1.0, 2.0, 3.0]
velocity = [0.0, 1.0, 0.0]
mass = 4.0
radius = 0.1

[[rope]]
from = [0.0, 0.0, 0.0]
to = [10.0, 0.0, 0.0]
particles = 21
particle_mass = 1.0
spring_stiffness = 200.0
pin = [0, -1]
repeat = { count = 3, offset = [0.0, 0.0, 1.0] }

[[rope]]
points = [[0.0, 0.0, 0.0], [0.0, -1.0, 0.0]]
linear_density = 0.2
start_mass = 0.3
end_mass = 5.0
axial_stiffness = 1e4
damping = 0.7
radius = 0.02

[[collider]]
shape = "sphere"
center = [5.0, -3.0, 0.0]
radius = 1.5
sticky = true
"#;

fn parse(text: &str) -> Scene {
    SceneFile::from_text("good.toml", text).scene().unwrap()
}

#[track_caller]
pub fn refusal(file: &SceneFile) -> Invalid {
    match file.scene() {
        Err(Error::Invalid(invalid)) => *invalid,
        other => panic!("{other:?} from\n{}", file.text()),
    }
}

/// Each mistake replaces some text, and must be reported at the line where it begins, with a key and some words.
#[track_caller]
pub fn assert_named(good: &str, mistakes: &[(&str, &str, &str, &str)]) {
    for &(right, wrong, key, words) in mistakes {
        let line = good[..good.find(right).unwrap()].matches('\n').count() + 1;
        let invalid = refusal(&SceneFile::from_text("bad.toml", good.replacen(right, wrong, 1)));
        let message = invalid.to_string();
        assert!(message.starts_with(&format!("bad.toml:{line}:")), "`{wrong}` on line {line}: {message}");
        assert!(invalid.key == key && message.contains(words) && invalid.hint.is_some(), "`{wrong}`: {message}");
    }
}

#[test]
fn every_key_reaches_its_builder() {
    let mut scene = Scene::new();
    scene.set_duration(2.0).set_fps(30.0).set_integrator(Integrator::SymplecticEuler).set_substeps(12);
    scene.set_gravity([0.0, -1.6, 0.0]).set_drag(0.5);
    scene.add(Particle::at([1.0, 2.0, 3.0]).velocity([0.0, 1.0, 0.0]).mass(4.0).radius(0.1));
    let straight = Rope::between([0.0; 3], [10.0, 0.0, 0.0]).particles(21).particle_mass(1.0).spring_stiffness(200.0);
    scene.add(straight.pin_ends().repeat(3, [0.0, 0.0, 1.0]));
    let listed = Rope::through([[0.0; 3], [0.0, -1.0, 0.0]]).linear_density(0.2).start_mass(0.3).end_mass(5.0);
    scene.add(listed.axial_stiffness(1e4).damping(0.7).radius(0.02));
    scene.add(Collider::sphere([5.0, -3.0, 0.0], 1.5).sticky());
    assert_eq!(parse(GOOD), scene);
}

#[test]
fn each_mistake_is_named_with_its_line_key_and_a_hint() {
    assert_named(
        GOOD,
        &[
            ("spring_stiffness", "spring_stifness", "rope.0.spring_stifness", "did you mean `spring_stiffness`"),
            ("[world]", "[wrold]", "wrold", "did you mean `world`"),
            ("duration = 2.0", "duration = \"long\"", "run.duration", "a number"),
            ("duration = 2.0", "duration = 1e11", "run.duration", "frames"),
            ("substeps = 12", "substeps = 0", "run.substeps", "too few"),
            ("symplectic-euler", "verlett", "run.integrator", "did you mean `verlet`"),
            ("[0.0, -1.6, 0.0]", "[0.0, -1,6, 0.0]", "world.gravity", "three numbers"),
            ("[0.0, -1.6, 0.0]", "9.81", "world.gravity", "three numbers"),
            ("mass = 4.0", "mass = 0", "particle.0.mass", "not positive"),
            ("particles = 21", "particles = 1", "rope.0.particles", "too few"),
            ("particles = 21", "particles = -3", "rope.0.particles", "whole number"),
            ("particles = 21", "particles = 4000000000000", "rope.0.particles", "too many"),
            ("count = 3", "count = 99000000", "rope.0.repeat.count", "limit"),
            ("pin = [0, -1]", "pin = [0, 21]", "rope.0.pin", "0 to 20"),
            ("pin = [0, -1]", "pin = [-22]", "rope.0.pin", "-21"),
            ("to = [10.0", "to = [0.0", "rope.0.to", "same place"),
            ("particle_mass = 1.0", "linear_density = 1\nparticle_mass = 1", "rope.0.linear_density", "together"),
            ("[[rope]]\nfrom = [0.0, 0.0, 0.0]", "[[rope]]", "rope.0", "`from` is missing"),
            ("[[collider]]", "[collider]", "collider", "[[collider]]"),
            ("\"sphere\"", "\"cube\"", "collider.0.shape", "sphere"),
            ("[[rope]]", "[[rope", "", "TOML"),
            ("[run]", "version = 2\n[later]", "version", "newer"),
        ],
    );
}

/// Replaces each number of a good file, in turn, with ones that no scene can hold.
#[track_caller]
pub fn assert_every_number_is_checked(good: &str) {
    let mut tried = 0;
    for word in good.split([' ', ',', '[', ']', '\n']).filter(|word| word.parse::<f64>().is_ok()) {
        let start = word.as_ptr() as usize - good.as_ptr() as usize;
        let line = good[..start].matches('\n').count() + 1;
        for wrong in ["nan", "inf", "-inf", "1e300", "\"7\""] {
            let text = format!("{}{wrong}{}", &good[..start], &good[start + word.len()..]);
            let message = refusal(&SceneFile::from_text("bad.toml", text)).to_string();
            assert!(message.starts_with(&format!("bad.toml:{line}:")), "{wrong} on line {line}: {message}");
            tried += 1;
        }
    }
    assert!(tried > 100);
}

#[test]
fn no_number_can_be_a_nan_an_infinity_or_absurd() {
    assert_every_number_is_checked(GOOD);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{GOOD}").encode_utf16().flat_map(bytes).collect();
    let forms: [Vec<u8>; 6] = [
        format!("\u{feff}{}", GOOD.replace('\n', "\r\n")).into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        GOOD.replace(".0,", ",").replace(".0]", "]").replace(".0\n", "\n").into(),
        GOOD.replace("symplectic-euler", "Symplectic_Euler").replace("sphere", "SPHERE").into(),
        [b"# in Latin-1: m/s\xb2\n", GOOD.as_bytes()].concat(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Übung 3.toml");
    for form in forms {
        std::fs::write(&path, form).unwrap();
        assert_eq!(SceneFile::open(&path).unwrap().scene().unwrap(), parse(GOOD));
    }
}

#[test]
fn an_override_acts_like_an_edit_and_takes_the_blame_for_itself() {
    let with = |key: &str, value: &str| SceneFile::from_text("good.toml", GOOD).set(key, value).clone();
    assert_eq!(with("rope.0.particles", "40").scene().unwrap(), parse(&GOOD.replace("= 21", "= 40")));
    assert_eq!(with("world.gravity.1", "-2").scene().unwrap(), parse(&GOOD.replace("-1.6", "-2")));
    assert_eq!(with("run.integrator", "verlet").scene().unwrap(), parse(&GOOD.replace("symplectic-euler", "verlet")));
    for (key, value) in
        [("rope.0.particles", "1"), ("rope.2.radius", "1"), ("rope.radius", "1"), ("rnu.fps", "1"), ("run.fps.x", "1")]
    {
        assert_eq!(refusal(&with(key, value)).place.unwrap(), format!("good.toml, with {key}={value}"));
    }
}

#[test]
fn a_scene_that_is_empty_or_too_stiff_to_step_is_refused() {
    assert!(refusal(&SceneFile::from_text("empty.toml", "")).cause.contains("no particles"));
    let stiff = GOOD
        .replace("substeps = 12", "")
        .replace("= 200.0", "= 1e12")
        .replace("particle_mass = 1.0", "particle_mass = 1e-9");
    assert!(refusal(&SceneFile::from_text("stiff.toml", stiff)).cause.contains("substeps a frame"));
}

#[test]
fn every_scene_in_the_docs_opens() {
    let page = include_str!("../../docs/scene-files.md");
    let examples: Vec<_> = page.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!examples.is_empty());
    examples.into_iter().for_each(|example| assert!(parse(example).particle_count() > 0));
}
