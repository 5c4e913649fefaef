//! A right program matches however its file is saved, a planted mistake is named, and a broken file never passes.

use tautline::glam::DVec3;
use tautline::grade::{Cause, Grader, Verdict};
use tautline::{Integrator, Scene};

use crate::backends::seeds;
use crate::saving::{Digits, Saving};
use crate::student::{Mistake, Program};
use crate::support::*;

const METHODS: [Integrator; 6] = [
    Integrator::SymplecticEuler,
    Integrator::Verlet,
    Integrator::Rk4,
    Integrator::Heun,
    Integrator::Midpoint,
    Integrator::Euler,
];

pub fn grade_bytes(scene: &Scene, bytes: &[u8]) -> tautline::Result<Verdict> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Grader::new(scene).unwrap().grade(&file)
}

fn grade(assigned: &Program, written: &Program, saving: &Saving) -> tautline::Result<Verdict> {
    grade_bytes(&assigned.scene(), &saving.bytes(written, &written.run()))
}

fn cause(verdict: &tautline::Result<Verdict>) -> Option<Cause> {
    if let Ok(Verdict::Differs(difference)) = verdict { Some(difference.cause) } else { None }
}

fn random_assignment(random: &mut fastrand::Rng) -> Program {
    let (mass, method) =
        (log_uniform(random, 1.2, 20.0).powf(random.choice([-1.0, 1.0]).unwrap()), random.choice(METHODS).unwrap());
    let counts = if random.u8(..4) == 0 { [random.usize(4..7), 3] } else { [random.usize(4..14), 1] };
    let substeps = random.choice([1, 1, 1, 4]).unwrap();
    Program {
        size: [log_uniform(random, 1.0, 9.0), 0.9],
        stiffness: mass * log_uniform(random, 80.0, if method == Integrator::Euler { 150.0 } else { 900.0 }),
        damping: mass * random.choice([0.0, 0.7]).unwrap(),
        drag: log_uniform(random, 0.2, 1.0),
        frames: 240 / substeps as usize,
        counts,
        mass,
        method,
        substeps,
        ..Program::rope()
    }
}

/// Runs every seed, so that one failure does not hide how many there are.
pub fn for_each_seed(usual: u64, case: impl Fn(&mut fastrand::Rng) -> Result<(), String>) {
    let failed =
        Vec::from_iter(seeds(usual).filter_map(|seed| Some((seed, case(&mut fastrand::Rng::with_seed(seed)).err()?))));
    assert!(
        failed.is_empty(),
        "{} failed:\n{}",
        failed.len(),
        String::from_iter(failed.iter().take(12).map(|it| format!("{}: {}\n", it.0, it.1)))
    );
}

#[test]
fn a_right_program_matches_however_it_is_saved() {
    for_each_seed(150, |random| {
        let assigned = random_assignment(random);
        let (written, saving) =
            (Program { single: random.bool(), ..assigned.clone() }, Saving::random(random, &assigned));
        match grade(&assigned, &written, &saving) {
            Ok(Verdict::Match { .. }) => Ok(()),
            other => Err(format!("{other:?}\n  {written:?}\n  {saving:?}")),
        }
    });
}

fn planted(random: &mut fastrand::Rng, own: &Program) -> (Cause, Program) {
    let factor = log_uniform(random, 1.2, 2.0).powf(random.choice([-1.0, 1.0]).unwrap());
    let (own, slip) = (own.clone(), |mistake| Program { mistake: Some(mistake), ..own.clone() });
    // At these steps the methods of higher order differ by less than f32 does, so each is held against Euler's.
    let method =
        if own.method == Integrator::SymplecticEuler { Integrator::Euler } else { Integrator::SymplecticEuler };
    match random.u8(..12) {
        0 => (Cause::Gravity, Program { gravity: own.gravity * factor, ..own }),
        1 => (Cause::Gravity, slip(Mistake::GravityNotTimesMass)),
        2 => (Cause::Gravity, slip(Mistake::GravityForEachSpring)),
        3 => (Cause::Stiffness, Program { stiffness: own.stiffness * factor, ..own }),
        4 => (Cause::Damping, Program { drag: 0.0, ..own }),
        5 => (Cause::Damping, Program { damping: own.damping + own.mass * factor, ..own }),
        6 => (Cause::Integrator, Program { method, ..own }),
        7 => (Cause::TimeStep, Program { h: own.h * factor, ..own }),
        8 => (Cause::Spacing, slip(Mistake::SpacingOverN)),
        9 => (Cause::Pins, slip(Mistake::PinsLeftOut)),
        10 if own.counts[1] > 1 => (Cause::Axes, slip(Mistake::ByColumns)),
        10 => (Cause::Direction, slip(Mistake::ForceNotNormalised)),
        _ => (Cause::Unexplained, slip(Mistake::Draught)),
    }
}

#[test]
fn a_planted_mistake_is_named() {
    for_each_seed(100, |random| {
        let assigned = Program { single: random.bool(), ..random_assignment(random) };
        let (expected, written) = planted(random, &assigned);
        let saving = Saving { no_start: false, ..Saving::random(random, &assigned) };
        // With times and a shorter step, it would rightly be cut off.
        let saving = Saving { columns: [true, false, saving.columns[2]], ..saving };
        let verdict = grade(&assigned, &written, &saving);
        (cause(&verdict) == Some(expected))
            .then_some(())
            .ok_or_else(|| format!("{expected}: {verdict:?}\n  {written:?}\n  {saving:?}"))
    });
}

#[test]
fn each_method_is_told_from_each_other() {
    for (assigned, written) in METHODS.into_iter().flat_map(|a| METHODS.map(|b| (a, b))) {
        let [own, its] = [assigned, written].map(|method| Program { method, h: 0.01, frames: 120, ..Program::rope() });
        match grade(&own, &its, &Saving::plain()).unwrap() {
            Verdict::Match { .. } => assert_eq!(assigned, written),
            Verdict::Differs(found) => assert_eq!(found.detail, format!("the method is {written}, not {assigned}")),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn small_and_double_mistakes_are_measured() {
    let own = Program::rope();
    for (written, velocities, expected, detail) in [
        (Program { gravity: 9.8, ..own.clone() }, true, Cause::Gravity, "gravity is 9.8 m/s², not 9.81"),
        (Program { gravity: 9.8, ..own.clone() }, false, Cause::Gravity, "gravity is 9.8 m/s², not 9.81"),
        (Program { stiffness: 263.0, ..own.clone() }, false, Cause::Stiffness, "the stiffness is 263 N/m, not 260"),
        (Program { drag: 0.0, ..own.clone() }, false, Cause::Damping, "drag is left out"),
        (
            Program { h: 0.0025, substeps: 2, ..own.clone() },
            true,
            Cause::TimeStep,
            "the time step is 0.0025 s, not 0.005",
        ),
        (
            Program { gravity: 10.0, method: Integrator::Verlet, ..own.clone() },
            true,
            Cause::Several,
            "the method is verlet, not symplectic-euler; gravity is 10 m/s², not 9.81",
        ),
    ] {
        let Verdict::Differs(found) = grade(&own, &written, &Saving { velocities, ..Saving::plain() }).unwrap() else {
            panic!("{detail}")
        };
        assert_eq!((found.cause, &*found.detail), (expected, detail));
    }
}

#[test]
fn one_wrong_number_is_found_at_its_frame_and_particle() {
    let program = Program::rope();
    let mut frames = program.run();
    let right = frames[171][0][5];
    frames[171][0][5].y += 1e-4;
    for velocities in [true, false] {
        let verdict = grade_bytes(&program.scene(), &Saving { velocities, ..Saving::plain() }.bytes(&program, &frames));
        let Ok(Verdict::Differs(found)) = verdict else { panic!("{verdict:?}") };
        assert_eq!(
            (found.cause, found.frame, found.particle, found.quantity),
            (Cause::Unexplained, 171, 5, "position")
        );
        assert!(found.expected.distance(right) < 1e-7 && found.got.distance(frames[171][0][5]) < 1e-7, "{found:?}");
    }
}

#[test]
fn a_scene_that_leaves_the_method_and_the_step_open_takes_any() {
    let written = Program { method: Integrator::Heun, substeps: 5, frames: 60, ..Program::rope() };
    let mut scene = written.scene();
    scene.set_integrator(Integrator::Auto).set_substeps(None);
    let verdict = grade_bytes(&scene, &Saving::plain().bytes(&written, &written.run())).unwrap();
    let Verdict::Match { remark: Some(remark), .. } = verdict else { panic!("{verdict:?}") };
    assert!(remark.contains("heun") && remark.contains("0.005 s"), "{remark}");
}

#[test]
fn the_games101_rope_is_graded_through_its_chaos() {
    let rope =
        Program { counts: [16, 1], size: [400.0, 0.0], mass: 1.0, stiffness: 100.0, gravity: 1.0, ..Program::rope() };
    let own = Program { drag: 0.01, h: 1.0 / 64.0, substeps: 64, frames: 150, ..rope };
    for velocities in [true, false] {
        let saving = Saving { velocities, axes: 2, digits: Digits::Significant(6), ..Saving::plain() };
        let [right, undamped] =
            [own.drag, 0.0].map(|drag| grade(&own, &Program { drag, single: true, ..own.clone() }, &saving));
        assert!(matches!(right, Ok(Verdict::Match { .. })), "{right:?}");
        assert_eq!(cause(&undamped), Some(Cause::Damping), "{undamped:?}");
    }
}

#[test]
fn a_course_s_rules_may_be_followed_in_any_order_but_not_left_out() {
    let own = Program { sphere: Some((DVec3::new(0.33, 0.6, 0.25), 0.2)), ..Program::cs184() };
    let slip = |mistake| Program { mistake: Some(mistake), ..own.clone() };
    let saving = Saving { velocities: false, ..Saving::plain() };
    for (expected, written) in [
        (None, own.clone()),
        (None, Program { single: true, ..own.clone() }),
        (Some(Cause::Damping), Program { loss: Some(20.0), ..own.clone() }),
        (Some(Cause::Damping), Program { loss: Some(0.0), ..own.clone() }),
        (Some(Cause::Stiffness), Program { flexion_share: 1.0, ..own.clone() }),
        (Some(Cause::StretchLimit), slip(Mistake::NoLimit)),
        (Some(Cause::Direction), slip(Mistake::LimitNotNormalised)),
        (Some(Cause::Contact), slip(Mistake::NoSphere)),
    ] {
        let verdict = grade(&own, &written, &saving);
        assert!(verdict.is_ok() && cause(&verdict) == expected, "{expected:?}: {verdict:?}\n{written:?}");
    }
}

#[test]
fn a_sticky_sphere_may_be_met_by_projection() {
    let own = Program { sphere: Some((DVec3::new(2.0, -0.8, 0.0), 1.0)), ..Program::rope() };
    for velocities in [true, false] {
        let saving = Saving { velocities, ..Saving::plain() };
        let [right, through] =
            [None, Some(Mistake::NoSphere)].map(|mistake| grade(&own, &Program { mistake, ..own.clone() }, &saving));
        assert!(matches!(right, Ok(Verdict::Match { .. })), "{right:?}");
        assert_eq!(cause(&through), Some(Cause::Contact), "{through:?}");
    }
}

#[test]
fn a_file_that_is_cut_off_anywhere_never_passes() {
    for_each_seed(80, |random| {
        let program = random_assignment(random);
        let saving = Saving { every: 1, ..Saving::random(random, &program) };
        let bytes = saving.bytes(&program, &program.run());
        // Past this, only digits of the last number would be lost.
        let verdict = grade_bytes(&program.scene(), &bytes[..random.usize(..bytes.len() - 60)]);
        verdict.is_err().then_some(()).ok_or_else(|| format!("{verdict:?}\n  {saving:?}"))
    });
}

#[test]
fn a_file_that_cannot_be_read_says_why_and_where() {
    let program = Program::rope();
    let text = |saving: Saving| String::from_utf8(saving.bytes(&program, &program.run())).unwrap();
    let plain = text(Saving::plain());
    let with_line = |line: usize, new: &str| {
        Vec::from_iter(plain.lines().enumerate().map(|(at, old)| if at + 1 == line { new } else { old })).join("\n")
    };
    for (file, expected) in [
        (String::new(), "is empty"),
        ("Segmentation fault\n".into(), "has no rows of numbers"),
        (with_line(500, "55,3,-nan(ind),1,0,0,0,0"), ":500: holds a NaN"),
        (with_line(500, "55,3,1.5m,1,0,0,0,0"), ":500: `1.5m` in column 3 is not a number"),
        (with_line(500, "55,3,(1.5),1,0,0,0,0"), ":500: `(1.5)` in column 3 is not a number"),
        (with_line(500, ""), "a frame lacks a particle"),
        (with_line(1, "frame,particle,x,y,x,vx,vy,vz"), "ambiguous: columns 3 and 5"),
        (with_line(1, "frame,particle,x (cm),y,z,vx,vy,vz"), ":1: the column `x` is in cm"),
        (with_line(1, "frame,particle,x,y,z,vx,vy,speed"), "some of a position or a velocity"),
        (plain.replace('.', ","), "commas are both the separators and the decimal marks"),
        (plain.replace(',', ";").replacen('.', ",", 30), "ambiguous: line"),
        (plain.repeat(2), "an earlier run may still be in it"),
        (text(Saving { digits: Digits::Places(0), velocities: false, ..Saving::plain() }), "too few digits"),
        (
            Vec::from_iter(plain.lines().filter(|line| line.split(',').nth(1) != Some("8"))).join("\n"),
            "has 8 particles, and the scene has 9",
        ),
        (
            Vec::from_iter(plain.lines().take(1 + 9 * 239)).join("\n"),
            "ends at frame 238, and the scene goes on to frame 240",
        ),
    ] {
        let verdict = grade_bytes(&program.scene(), file.as_bytes());
        assert!(verdict.as_ref().is_err_and(|error| error.to_string().contains(expected)), "{expected}: {verdict:?}");
    }
}

#[test]
fn a_match_says_so_if_a_small_mistake_could_hide_in_its_digits() {
    let program = Program::rope();
    for (digits, is_coarse) in [(Digits::Places(2), true), (Digits::Places(4), false), (Digits::Places(9), false)] {
        let verdict = grade(&program, &program, &Saving { digits, velocities: false, ..Saving::plain() }).unwrap();
        let Verdict::Match { remark, .. } = &verdict else { panic!("{verdict:?}") };
        assert_eq!(remark.as_ref().is_some_and(|it| it.contains("could hide")), is_coarse, "{verdict:?}");
        let slightly_wrong = Program { gravity: 9.8, ..program.clone() };
        let verdict = grade(&program, &slightly_wrong, &Saving { digits, velocities: false, ..Saving::plain() });
        assert_eq!(cause(&verdict).is_none(), is_coarse, "{verdict:?}");
    }
}

#[test]
fn any_one_kind_of_a_cloth_s_softer_springs_is_missed() {
    let folder = tempfile::tempdir().unwrap();
    for (kind, named) in [("shear", "middle kind"), ("flexion", "softest kind")] {
        let run = format!("run mit-cloth --backend cpu --duration 1 --set cloth.0.springs.{kind}= --out a.npy");
        exits(0, &mut tautline(folder.path(), &run));
        let (said, _) = exits(1, &mut tautline(folder.path(), "compare mit-cloth a.npy --duration 1"));
        assert!(said.contains(named), "{said}");
    }
}

#[test]
fn positions_alone_match_through_a_long_chaotic_run() {
    let folder = tempfile::tempdir().unwrap();
    for stiffness in seeds(12).map(|seed| 60.0 + (7.27 * seed as f64) % 80.0) {
        let scene = format!("games101-rope --set rope.0.spring_stiffness={stiffness}");
        exits(0, &mut tautline(folder.path(), &format!("run {scene} --backend cpu --out a.npy")));
        exits(0, &mut tautline(folder.path(), &format!("compare {scene} a.npy")));
    }
    exits(0, &mut tautline(folder.path(), "run games101-rope --backend cpu --set world.drag=1e-3 --out a.npy"));
    assert!(exits(1, &mut tautline(folder.path(), "compare games101-rope a.npy")).0.contains("cause: damping"));
}
