//! Bodies in scene files and in outputs.

use std::fs;

use tautline::glam::DVec3;
use tautline::{Backend, Body, Joint, Rope, SceneFile, Simulation};

use crate::support::*;

const BALL: &str = "[[body]]\nshape = 'sphere'\ncenter = [0, 1, 0]\nradius = 0.1\n";
const OPEN_MESH: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\n";

#[test]
fn a_file_gives_the_motion_that_the_builders_do() {
    let text = "[world]\nself_collision = false\n\
        [[body]]\nname = 'drum'\nshape = 'cylinder'\nfrom = [0, 0, -0.1]\nto = [0, 0, 0.1]\nradius = 0.1\ndensity = 500\n\
        hinge = { point = [0, 0, 0], axis = [0, 0, 1], speed = 90, torque = 30 }\n\
        [[body]]\nname = 'load'\nmass = 4\nspin = [0, 180, 0]\nignore = ['drum']\n\
        parts = [{ shape = 'box', center = [0.11, -1.1, 0], size = [0.2, 0.2, 0.2] }, \
                 { shape = 'sphere', center = [0.11, -1.3, 0], radius = 0.1 }]\n\
        [[rope]]\nfrom = [0.11, 0, 0]\nto = [0.11, -1, 0]\nparticles = 21\nlinear_density = 0.1\n\
        tie_start = 'drum'\ntie_end = 'load'\n";
    let mut scene = without_collision();
    let rope = scene.add(Rope::between([0.11, 0.0, 0.0], [0.11, -1.0, 0.0]).particles(21).linear_density(0.1));
    let motor = Joint::hinge([0.0; 3], DVec3::Z).motor(90_f64.to_radians()).limit(30.0);
    let drum = scene
        .add(Body::cylinder([0.0, 0.0, -0.1], [0.0, 0.0, 0.1], 0.1).density(500.0).joint(motor).hold(rope.particle(0)));
    let load = Body::cuboid([0.11, -1.1, 0.0], [0.2; 3]).and(Body::sphere([0.11, -1.3, 0.0], 0.1)).mass(4.0);
    scene.add(load.spin([0.0, 180_f64.to_radians(), 0.0]).ignore(drum).hold(rope.particle(-1)));
    let [read, built] = [SceneFile::from_text("drum", text).scene().unwrap(), scene]
        .map(|scene| state_at(&mut Simulation::new(&scene, Backend::Reference).unwrap(), 0.5));
    assert!(read == built && built.positions()[20].y > -0.93);
}

#[test]
fn a_body_that_cannot_be_stepped_exits_2_and_names_the_place_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("open.obj"), OPEN_MESH).unwrap();
    let ball = |more: &str| format!("{BALL}mass = 1\n{more}");
    for (text, words) in [
        (BALL.into(), "body.0: the body has no mass"),
        (format!("{BALL}mass = 0"), ":5:1: body.0.mass"),
        (ball("density = 1"), "body.0.density"),
        ("[[body]]\nshape = 'mesh'\nmesh = 'open.obj'\ndensity = 1".into(), "body.0.density: the mesh is open"),
        ("[[body]]\nshape = 'plane'\nmass = 1".into(), "body.0.shape"),
        ("[[body]]\nmass = 1\nparts = [{ shape = 'sphere', center = [0, 0, 0] }]".into(), "body.0.parts.0"),
        (ball("hinge = { point = [0, 0, 0] }"), "body.0.hinge: `axis` is missing"),
        (ball("hinge = { point = [0, 0, 0], axis = [0, 0, 0] }"), "body.0.hinge.axis: has no direction"),
        (ball("ball = { point = [0, 0, 0], to = 'frame' }"), "no body is called `frame`"),
        (ball("inertia = [1, 1, 3]"), "body.0.inertia: is not that of any solid"),
        (ball("name = 'load'\n[[rope]]\nfrom = [0, 2, 0]\nto = [0, 1, 0]\ntie_end = 'laod'"), "did you mean `load`"),
        (ball("restitution = 1.5"), "body.0.restitution"),
        (
            ball("ignore = ['flor']\n[[collider]]\nname = 'floor'\nshape = 'sphere'\ncenter = [0, 0, 0]\nradius = 1"),
            "`floor`",
        ),
        (ball("repeat = { count = 99999999999, offset = [1, 0, 0] }"), "body.0.repeat.count"),
        (ball("[run]\nintegrator = 'rk4'"), "`rk4`"),
    ] {
        fs::write(folder.path().join("bad.toml"), &text).unwrap();
        let error = exits(2, &mut tautline(folder.path(), "run bad.toml --backend cpu")).1;
        assert!(error.contains("bad.toml") && error.contains(words), "{text}\n{error}");
    }
}

#[test]
fn the_mesh_of_a_compound_s_part_is_found_beside_the_scene_and_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("wedge.obj"), format!("{OPEN_MESH}f 2 3 4\n")).unwrap();
    fs::write(folder.path().join("s.toml"), "[[body]]\ndensity = 6\nparts = [{ shape = 'mesh', mesh = 'wedge.obj' }]")
        .unwrap();
    let flattened = SceneFile::open(folder.path().join("s.toml")).unwrap().flattened().unwrap();
    let mut simulation =
        Simulation::new(&SceneFile::from_text("elsewhere", flattened).scene().unwrap(), Backend::Cpu).unwrap();
    assert_near(crate::bodies::bodies_at(&mut simulation, 0.0)[0].mass, 1.0, 1e-12, "mass");
    assert!(exits(2, &mut tautline(folder.path(), "run s.toml --out wedge.obj")).1.contains("wedge.obj"));
}

#[test]
fn the_outputs_give_each_body_s_motion_and_each_collider_s_load() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        "{BALL}mass = 1\nspin = [0, 90, 0]\n[[body]]\nshape = 'box'\ncenter = [2, 0.1, 0]\nsize = [0.2, 0.2, 0.2]\nmass = 5\n\
         [[collider]]\nshape = 'box'\ncenter = [1.5, -0.5, 0]\nsize = [2, 1, 2]\n"
    );
    fs::write(folder.path().join("s.toml"), text).unwrap();
    let run = "run s.toml --backend cpu --duration 1 --bodies b.csv --colliders c.csv --out m.usda";
    exits(0, &mut tautline(folder.path(), run));
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let row = |name: &str, back: usize| {
        Vec::from_iter(read(name).lines().nth_back(back).unwrap().split(',').map(|it| it.parse::<f64>().unwrap()))
    };
    assert!(read("b.csv").starts_with("frame,t,body,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz\n"));
    let (half, spin) = (0.5_f64.sqrt(), 90_f64.to_radians());
    let ball = [60.0, 1.0, 0.0, 0.0, 1.0 - G / 2.0, 0.0, 0.0, half, 0.0, half, 0.0, -G, 0.0, 0.0, spin, 0.0];
    row("b.csv", 1).iter().zip(ball).for_each(|(got, exact)| assert_near(*got, exact, 1e-3, read("b.csv")));
    let load = [60.0, 1.0, 0.0, 0.0, -5.0 * G, 0.0, 0.0, 0.0, -2.5 * G];
    row("c.csv", 0).iter().zip(load).for_each(|(got, exact)| assert_near(*got, exact, 0.01, read("c.csv")));
    assert!(read("m.usda").contains("xformOp:orient.timeSamples"));
}

#[test]
fn every_command_takes_a_scene_of_bodies_alone_or_says_why_not() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("s.toml"), format!("{BALL}mass = 1")).unwrap();
    let run = |status, command: &str| {
        exits(status, &mut tautline(folder.path(), &format!("{command} s.toml --backend cpu --duration 0.2")))
    };
    for command in
        ["run --out a.npy --out a.obj --out a.pc2 --out a.vtp --links l.csv --pins p.csv", "verify", "plot --out a.svg"]
    {
        run(0, command);
    }
    assert!(!run(0, "bench --budget 1").0.contains("inf"));
    for command in ["plot --quantity y --out b.svg", "explain"] {
        assert!(run(2, command).1.contains("no particles"), "{command}");
    }
}
