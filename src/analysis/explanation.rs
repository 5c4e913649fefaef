//! One substep of one particle, spelled out to be checked by hand.

use glam::DVec3;

use super::Stability;
use crate::error::Result;
use crate::model::stride::Stride;
use crate::simulation::{IslandGroup, Probe, Simulation};
use crate::solver::explicit::reference::{Point, Reference, forces};
use crate::solver::explicit::stage::{Goal, Stage};
use crate::solver::program::Program;

/// The first substep after a state, as the f64 reference takes it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The island that the particle is in, with its method and the reason for that.
    pub island: IslandGroup,
    /// In kg.
    pub mass: f64,
    /// Whether the particle is held.
    pub fixed: bool,
    /// The substep's length, in s.
    pub substep: f64,
    /// The position in m and the velocity in m/s, before the substep.
    pub before: [DVec3; 2],
    /// The same after it.
    pub after: [DVec3; 2],
    /// The forces at its start. Those of colliders, air and bending show only in the stages.
    pub forces: Vec<Term>,
    /// What each stage makes of the particle, in order.
    pub stages: Vec<Term>,
    /// `None` under a method that is stable at any step.
    pub stability: Option<Stability>,
}

/// One line of the working.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// The force, or the stage as the docs name it.
    pub name: String,
    /// How it is found, with the numbers that go into it.
    pub working: String,
    /// The result.
    pub value: DVec3,
    /// The result's unit.
    pub unit: &'static str,
}

fn term(name: impl Into<String>, working: impl Into<String>, value: DVec3, unit: &'static str) -> Term {
    Term { name: name.into(), working: working.into(), value, unit }
}

impl Explanation {
    /// Explains what is about to happen to a particle. The simulation stays where it is.
    pub fn of(simulation: &mut Simulation, particle: usize) -> Result<Self> {
        let (island, whole) = (simulation.island_of(particle)?, simulation.read()?);
        let (index, particle) = simulation.plan.locate(particle);
        let probe = simulation.probe(&simulation.plan.groups[index], &whole);
        let (scene, state, schedule) = (&*probe.scene, &*probe.state, &probe.group.schedule);
        let (stride, mass) = (schedule.stride(scene, state.frame, 1), scene.masses(&state.windings(scene))[particle]);
        let after = |program: &Program| {
            let after = probe.after_a_substep(program);
            [after.positions[particle], after.velocities[particle]]
        };
        let stages = if probe.integrator().is_explicit() {
            let mut reference = Reference::new(scene);
            reference.place(state.samples());
            schedule
                .program
                .explicit()
                .stages()
                .flat_map(|stage| of_stage(&mut reference, stage, &stride, particle))
                .collect()
        } else {
            let parts = schedule.program.parts().into_iter();
            parts.map(|(name, part)| term(name, "x, if the substep ended here", after(&part)[0], "m")).collect()
        };
        Ok(Self {
            before: [state.positions[particle], state.velocities[particle]],
            after: after(&schedule.program),
            stability: probe.integrator().is_explicit().then(|| Stability::of(scene, state, probe.integrator())),
            fixed: scene.point_masses().nth(particle).is_some_and(|point| point.fixed),
            forces: [of_links(&probe, particle), of_fields(&probe, particle, mass)].concat(),
            substep: stride.h,
            island,
            mass,
            stages,
        })
    }
}

/// To seven digits, with no zeros at the end.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.6e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

fn of_links(probe: &Probe, particle: usize) -> Vec<Term> {
    let (scene, state) = (&*probe.scene, &*probe.state);
    let is_own = |ends: &[usize; 2]| ends.contains(&particle);
    let pull = |kind: &str, ends: [usize; 2], tension: f64, working: String| {
        let other = ends[0] + ends[1] - particle;
        let toward = (state.positions[other] - state.positions[particle]).normalize_or_zero();
        let other = probe.group.numbering.particles.whole(other);
        term(format!("{kind} to {other}"), format!("{working}{} N toward it", short(tension)), tension * toward, "N")
    };
    if !probe.integrator().is_explicit() {
        let intact = scene.constraints().zip(probe.tensions()).enumerate().filter(|it| state.is_intact(it.0));
        let threads = probe.thread_tensions().into_iter().map(|it| (it.particles, it.newtons));
        let own = intact.map(|(_, (link, newtons))| (link.ends, newtons)).chain(threads).filter(|it| is_own(&it.0));
        return own.map(|(ends, newtons)| pull("link", ends, newtons, String::new())).collect();
    }
    let springs = scene.links().filter(|link| is_own(&link.ends)).map(|link| {
        let ([a, b], law) = (link.ends, link.law);
        let span = state.positions[b] - state.positions[a];
        let lengthening = (state.velocities[b] - state.velocities[a]).dot(span.normalize_or_zero());
        let [k, length, rest, c, rate] =
            [law.stiffness, span.length(), law.rest_length, law.damping, lengthening].map(short);
        let damped = if law.damping > 0.0 { format!(" + {c}·({rate})") } else { String::new() };
        let slack = if law.pull_only { ", or 0 if slack" } else { "" };
        // What is left of a spring at rest is rounding, which no hand would find.
        let tension =
            Some(law.tension(state, link.ends)).filter(|it| it.abs() > 1e-12 * law.stiffness * law.rest_length);
        pull("spring", link.ends, tension.unwrap_or(0.0), format!("{k}·({length} − {rest}){damped}{slack} = "))
    });
    let rods = scene.rod_links().zip(probe.rod_tensions()).filter(|(link, _)| is_own(&link.ends));
    springs
        .chain(rods.map(|(link, tension)| pull("rod", link.ends, tension, "keeps its length with ".into())))
        .collect()
}

fn of_fields(Probe { scene, state, .. }: &Probe, particle: usize, mass: f64) -> Vec<Term> {
    let position = state.positions[particle];
    let alone = |attractors, drives: &[_]| {
        let mut point = [Point { position, mass, ..Point::default() }];
        forces::fields(&mut point, attractors, drives, state.time);
        point[0].force
    };
    let mut terms = vec![term("gravity", format!("m·g = {}·g", short(mass)), mass * scene.gravity, "N")];
    let drag =
        term("drag", format!("−{}·m·v", short(scene.drag)), -scene.drag * mass * state.velocities[particle], "N");
    terms.extend((scene.drag > 0.0).then_some(drag));
    terms.extend(scene.attractors.chunks(1).enumerate().map(|(index, one)| {
        let [strength, distance] = [one[0].strength, one[0].distance(position)].map(short);
        term(format!("attractor {index}"), format!("m·{strength}·(toward it)/{distance}³"), alone(one, &[]), "N")
    }));
    let drives = scene.drives().filter(|&(driven, _)| driven == particle);
    terms.extend(
        drives.map(|(_, drive)| term("drive", "force·sin(2π·frequency·t + phase)", alone(&[], &[(0, drive)]), "N")),
    );
    terms
}

/// Runs a stage, and says what it did.
fn of_stage(reference: &mut Reference, stage: Stage, stride: &Stride, particle: usize) -> Vec<Term> {
    let before = reference.points[particle].clone();
    reference.run(stage, stride, stride.time);
    let Point { position, velocity, force, step, .. } = reference.points[particle];
    let line = |working: &str, value, unit| term(stage.name(), working, value, unit);
    let drag = if stride.drag > 0.0 { format!(" − {}·v", short(stride.drag)) } else { String::new() };
    let acceleration = line(&format!("a = F/m + g{drag}"), forces::acceleration(&before, stride), "m/s²");
    let times = |share: f64| if share == 1.0 { "h".into() } else { format!("{}·h", short(share)) };
    match stage {
        Stage::Springs => vec![line("F = the springs' forces", force, "N")],
        Stage::Fields(_) => vec![line("F += attractors and drives", force, "N")],
        _ if before.fixed => Vec::new(),
        Stage::Begin | Stage::Reveal => Vec::new(),
        Stage::Kick(share) => vec![acceleration, line(&format!("v += {}·a", times(share)), velocity, "m/s")],
        Stage::Drift => vec![line("d = h·v", step, "m")],
        Stage::Slope { weight, reach } => {
            let summed = line(&format!("d += {0}·v, and Δv += {0}·a", times(weight)), step, "m");
            let next = [("x = x₀ + {}·v", position, "m"), ("v = v₀ + {}·a", velocity, "m/s")];
            let next = next.map(|(working, value, unit)| line(&working.replace("{}", &times(reach)), value, unit));
            [acceleration, summed].into_iter().chain(next.into_iter().filter(|_| reach > 0.0)).collect()
        }
        Stage::Turn => vec![line("v −= h/2·v²·κ, which presses on a curve", velocity, "m/s")],
        Stage::Combine => vec![line("v = v₀ + Δv", velocity, "m/s")],
        Stage::Rods(Goal::Aim) => vec![line("v, so that the step keeps the rods' lengths", velocity, "m/s")],
        Stage::Rods(Goal::Square) => vec![line("v, square to the rods", velocity, "m/s")],
        Stage::Rods(Goal::Mend) => vec![line("d, so that the lengths hold again", step, "m")],
        Stage::Guide => vec![line("v, along the track and less friction", velocity, "m/s")],
        Stage::Roll => vec![line("d, round the track's corners", step, "m")],
        Stage::Repel { .. } => vec![line("d, eased away from close particles", step, "m")],
        Stage::Bump | Stage::Strike => vec![line("d, ended at the colliders", step, "m")],
        Stage::Limit => vec![line("d, with stretched springs shortened", step, "m")],
        Stage::Pace => vec![line("v = d/h", velocity, "m/s")],
        Stage::Contact if velocity != before.velocity => {
            vec![line("x += d as far as a sphere, and v = 0", position, "m")]
        }
        Stage::Contact => vec![line("x += d", position, "m")],
        Stage::Hold => vec![line("v, which is 0 if it has stopped", velocity, "m/s")],
    }
}
