//! Helpers that the topics share.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Output};

use tautline::glam::{DMat3, DVec2, DVec3};
use tautline::{Backend, Cloth, Options, Part, Rope, Scene, SceneFile, Simulation, State};

use crate::machine;

pub const G: f64 = 9.81;

/// The f32 backends that this machine has.
pub fn fast_backends() -> impl Iterator<Item = Options> {
    let gpu = machine::gpu().map(|gpu| Options::new(Backend::Gpu).gpu(gpu));
    [Backend::Cpu.into()].into_iter().chain(gpu)
}

pub fn backends() -> impl Iterator<Item = Options> {
    [Backend::Reference.into()].into_iter().chain(fast_backends())
}

/// A fresh simulation of a scene on each backend.
pub fn on_each_backend(scene: &Scene) -> impl Iterator<Item = Simulation> {
    backends().map(|options| Simulation::new(scene, options).unwrap())
}

/// Steps on to a time since the start.
pub fn state_at(simulation: &mut Simulation, time: f64) -> State {
    while simulation.time() < time - 1e-9 {
        simulation.step().unwrap();
    }
    simulation.read().unwrap()
}

/// Every frame of the scene's run, frame 0 included.
pub fn all_frames(simulation: &mut Simulation) -> Vec<State> {
    let fps = simulation.scene().fps();
    (0..=simulation.scene().frames()).map(|frame| state_at(simulation, frame as f64 / fps)).collect()
}

/// Level along x from the origin, with particles of 1 kg.
pub fn level_rope(particles: usize, span: f64, stiffness: f64) -> Rope {
    Rope::between([0.0; 3], [span, 0.0, 0.0])
        .particles(particles)
        .particle_mass(1.0)
        .spring_stiffness(stiffness)
        .radius(0.0)
}

/// The mean time between upward crossings of zero, in a quantity sampled at every frame.
pub fn period(frames: &[State], quantity: impl Fn(&State) -> f64) -> f64 {
    let crossing = |pair: &[State]| {
        let [before, after] = [0, 1].map(|i| quantity(&pair[i]));
        (before < 0.0 && after >= 0.0)
            .then(|| pair[0].time() + (pair[1].time() - pair[0].time()) * before / (before - after))
    };
    let times: Vec<f64> = frames.windows(2).filter_map(crossing).collect();
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f64
}

/// A built-in scene with some keys set, as in `rod.0.angle=90 run.duration=3`.
pub fn built_in(name: &str, settings: &str) -> Scene {
    let mut file = SceneFile::built_in(name).unwrap();
    for (key, value) in settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()) {
        file.set(key, value);
    }
    file.scene().unwrap()
}

/// The furthest that the energy gets from its starting value, in J.
pub fn energy_drift(simulation: &Simulation, frames: &[State]) -> f64 {
    let energy = |state: &State| simulation.measure(state).unwrap().energy();
    frames.iter().map(|state| (energy(state) - energy(&frames[0])).abs()).max_by(f64::total_cmp).unwrap()
}

pub fn furthest(a: &[DVec3], b: &[DVec3]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).max_by(f64::total_cmp).unwrap()
}

#[track_caller]
pub fn assert_near(got: f64, exact: f64, within: f64, context: impl std::fmt::Debug) {
    assert!((got - exact).abs() <= within, "got {got}, not within {within} of {exact}: {context:?}");
}

/// Evenly spread over the orders of magnitude between two values.
pub fn log_uniform(random: &mut fastrand::Rng, low: f64, high: f64) -> f64 {
    low * (high / low).powf(random.f64())
}

pub fn in_cube(random: &mut fastrand::Rng) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| 2.0 * random.f64() - 1.0))
}

/// The command in a folder, with no display.
pub fn tautline(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tautline"));
    command.current_dir(folder).args(arguments.split_whitespace()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

/// Runs a command that must exit with `status`; returns its standard output and standard error.
#[track_caller]
pub fn exits(status: i32, command: &mut Command) -> (String, String) {
    let Output { status: got, stdout, stderr } = command.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
    assert_eq!(got.code(), Some(status), "{command:?}\n{stdout}\n{stderr}");
    (stdout, stderr)
}

pub fn is_amber([red, green, blue]: [u8; 3]) -> bool {
    let (red, green, blue) = (f32::from(red), f32::from(green), f32::from(blue));
    red > 70.0 && (0.55..0.85).contains(&(green / red)) && blue < 0.62 * red
}

pub fn is_blue([red, _, blue]: [u8; 3]) -> bool {
    blue > 85 && f32::from(blue) > 1.6 * f32::from(red)
}

/// The middle of each connected patch of a colour, left to right, as a share of the picture's width and height.
pub fn patches(pixels: &[[u8; 3]], width: usize, belongs: fn([u8; 3]) -> bool) -> Vec<[f64; 2]> {
    const SMALLEST_PATCH: usize = 12;
    let mut unseen: Vec<bool> = pixels.iter().map(|&pixel| belongs(pixel)).collect();
    let mut middles = Vec::new();
    for seed in 0..pixels.len() {
        let (mut waiting, mut patch) = (vec![seed], Vec::new());
        while let Some(at) = waiting.pop() {
            if unseen.get_mut(at).is_some_and(std::mem::take) {
                patch.push([(at % width) as f64 / width as f64, (at / width * width) as f64 / pixels.len() as f64]);
                waiting.extend([at + 1, at + width, at.wrapping_sub(1), at.wrapping_sub(width)]);
            }
        }
        if patch.len() >= SMALLEST_PATCH {
            middles.push([0, 1].map(|axis| patch.iter().map(|at| at[axis]).sum::<f64>() / patch.len() as f64));
        }
    }
    middles.sort_by(|a, b| a[0].total_cmp(&b[0]));
    middles
}

/// A rope of 0.1 kg/m that does not stretch.
pub fn cord(from: impl Into<DVec3>, to: impl Into<DVec3>, links: usize) -> Rope {
    Rope::between(from, to).particles(links + 1).linear_density(0.1)
}

/// A scene in which only colliders stop things. A software adapter takes three times as long to compile any other.
pub fn without_collision() -> Scene {
    let mut scene = Scene::new();
    scene.set_self_collision(false);
    scene
}

/// Such a scene of one rope.
pub fn alone(rope: Rope) -> Scene {
    let mut scene = without_collision();
    scene.add(rope);
    scene
}

/// A scene of one part, with every default.
pub fn scene_of(part: impl Part) -> Scene {
    let mut scene = Scene::new();
    scene.add(part);
    scene
}

pub fn length(points: &[DVec3]) -> f64 {
    points.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

pub fn top_speed(state: &State) -> f64 {
    state.velocities().iter().map(|velocity| velocity.length()).fold(0.0, f64::max)
}

/// A level square of 0.2 kg/m², with its middle at a height above the origin.
pub fn sheet(particles: usize, side: f64, height: f64) -> Cloth {
    let square = Cloth::grid([-side / 2.0, height, -side / 2.0], [side, 0.0, 0.0], [0.0, 0.0, side]);
    square.particles(particles, particles).area_density(0.2)
}

/// A scene of one cloth, without collision.
pub fn only(cloth: Cloth) -> Scene {
    let mut scene = without_collision();
    scene.add(cloth);
    scene
}

pub fn mean(vectors: &[DVec3]) -> DVec3 {
    vectors.iter().sum::<DVec3>() / vectors.len() as f64
}

/// How many times one of some segments passes through a triangle with which it shares no particle. It tries every
/// pair, and has nothing in common with the solver's own tests.
pub fn crossings(points: &[DVec3], segments: &[[usize; 2]], triangles: &[[usize; 3]]) -> usize {
    let pierces = |[p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]| {
        let overlap = p.min(q).cmple(a.max(b).max(c)).all() && p.max(q).cmpge(a.min(b).min(c)).all();
        overlap && {
            // p + t·(q − p) = a + u·(b − a) + v·(c − a), unless rounding alone takes the segment out of the plane.
            let axes = DMat3::from_cols(p - q, b - a, c - a);
            let flat = axes.determinant().abs() < 1e-5 * p.distance(q) * a.distance(b) * a.distance(c);
            let [t, u, v] = if flat { [-1.0; 3] } else { (axes.inverse() * (p - a)).to_array() };
            t > 0.0 && t < 1.0 && u > 0.0 && v > 0.0 && u + v < 1.0
        }
    };
    let of_segment = |ends: &[usize; 2]| {
        let apart = triangles.iter().filter(|corners| !ends.iter().any(|end| corners.contains(end)));
        apart.filter(|corners| pierces(ends.map(|it| points[it]), corners.map(|it| points[it]))).count()
    };
    segments.iter().map(of_segment).sum()
}

/// Each side of some triangles, once.
pub fn sides(triangles: &[[usize; 3]]) -> Vec<[usize; 2]> {
    let all = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).map(|[a, b]| [a.min(b), a.max(b)]);
    all.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Points along a polyline, about `spacing` apart.
pub fn evenly(corners: &[DVec3], spacing: f64) -> Vec<DVec3> {
    let (whole, count) = (length(corners), (length(corners) / spacing).round());
    let at = |mut left: f64| {
        for pair in corners.windows(2) {
            let piece = pair[0].distance(pair[1]);
            if left < piece {
                return pair[0].lerp(pair[1], left / piece);
            }
            left -= piece;
        }
        corners[corners.len() - 1]
    };
    (0..=count as u32).map(|point| at(whole * f64::from(point) / count)).collect()
}

/// A load on 2 m of cord, straight below its pin.
pub fn plumb(load: f64) -> Rope {
    cord([0.0; 3], [0.0, -2.0, 0.0], 10).end_mass(load).pin(0)
}

/// How the cells of a flat mesh are made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cells {
    Quads,
    /// Triangles whose diagonals all lean one way, or alternate; or lean at random, with inner vertices moved too.
    Leaning,
    Alternating,
    Uneven,
}

/// The points of a rectangle of so many cells, from zero to its size, row by row; and its faces.
pub fn flat_mesh([across, down]: [usize; 2], size: DVec2, cells: Cells) -> (Vec<DVec2>, Vec<Vec<usize>>) {
    let (mut random, counts) = (fastrand::Rng::with_seed(7), DVec2::new(across as f64, down as f64));
    let mut point = |i: usize, j: usize| {
        let is_moved = cells == Cells::Uneven && (1..across).contains(&i) && (2..down).contains(&j);
        (DVec2::new(i as f64, j as f64) + f64::from(is_moved) * 0.2 * in_cube(&mut random).truncate()) * size / counts
    };
    let points = (0..=down).flat_map(|j| (0..=across).map(move |i| (i, j))).map(|(i, j)| point(i, j)).collect();
    let mut faces = Vec::new();
    for (i, j) in (0..down).flat_map(|j| (0..across).map(move |i| (i, j))) {
        let [a, b, c, d] = [0, 1, across + 2, across + 1].map(|offset| j * (across + 1) + i + offset);
        faces.extend(match cells {
            Cells::Quads => vec![vec![a, b, c, d]],
            Cells::Alternating if (i + j) % 2 == 0 => vec![vec![a, b, d], vec![b, c, d]],
            Cells::Uneven if random.bool() => vec![vec![a, b, d], vec![b, c, d]],
            _ => vec![vec![a, b, c], vec![a, c, d]],
        });
    }
    (points, faces)
}

/// A rope over the top of a circle about the origin, with so much hanging on the left and on the right.
pub fn over_a_wheel(radius: f64, [left, right]: [f64; 2]) -> Rope {
    let arc =
        (0..=64).map(|n| radius * DVec2::from_angle(std::f64::consts::PI * (1.0 - f64::from(n) / 64.0)).extend(0.0));
    let corners = [DVec3::new(-radius, -left, 0.0)].into_iter().chain(arc).chain([DVec3::new(radius, -right, 0.0)]);
    Rope::through(evenly(&Vec::from_iter(corners), 0.2 * radius))
}
