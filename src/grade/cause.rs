//! Why a file differs, in a word and in a sentence.

use std::fmt;

use super::Assignment;
use super::theory::{Dial, Slip, Theory};

/// A fitted constant counts as a round multiple of the scene's within this share.
const ROUND: f64 = 2e-3;

/// The kind of mistake that makes a trajectory differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// Another strength or direction, or one that is added wrongly.
    Gravity,
    /// Another stiffness, in all springs or in one kind.
    Stiffness,
    /// Another amount or kind of damping or drag.
    Damping,
    /// Another method.
    Integrator,
    /// Another length of step.
    TimeStep,
    /// Forces that are divided by another mass.
    Mass,
    /// Other rest lengths.
    RestLength,
    /// A force or a correction along a vector that was not normalised.
    Direction,
    /// A force that is not equal and opposite.
    Reaction,
    /// Something that should be fixed moves.
    Pins,
    /// A collider or the separation of particles is left out, or does something else to what meets it.
    Contact,
    /// The limit on stretch is left out.
    StretchLimit,
    /// Particles start too close together.
    Spacing,
    /// Axes or indices are exchanged.
    Axes,
    /// Some other difference in frame 0.
    Start,
    /// Forces are not cleared between steps.
    Forces,
    /// One spring is left out.
    MissingSpring,
    /// Particles are moved before their neighbours' forces are found.
    UpdateOrder,
    /// More than one of these.
    Several,
    /// Nothing that was tried fits.
    Unexplained,
}

impl Cause {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gravity => "gravity",
            Self::Stiffness => "stiffness",
            Self::Damping => "damping",
            Self::Integrator => "integrator",
            Self::TimeStep => "time-step",
            Self::Mass => "mass",
            Self::RestLength => "rest-length",
            Self::Direction => "direction",
            Self::Reaction => "reaction",
            Self::Pins => "pins",
            Self::Contact => "contact",
            Self::StretchLimit => "stretch-limit",
            Self::Spacing => "spacing",
            Self::Axes => "axes",
            Self::Start => "start",
            Self::Forces => "forces",
            Self::MissingSpring => "missing-spring",
            Self::UpdateOrder => "update-order",
            Self::Several => "several",
            Self::Unexplained => "unexplained",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What a theory has chosen where the scene leaves a choice, unless that is all as the reference has it.
pub fn choices(assignment: &Assignment, theory: &Theory) -> Option<String> {
    let (own, h) = (assignment.schedule.integrator, assignment.schedule.h);
    let is_other = theory.integrator != own || theory.fineness != 1.0;
    let method = is_other
        .then(|| format!("it steps as {} does with a step of {} s", theory.integrator, figure(h / theory.fineness)));
    let holds = theory.holds.then(|| "a particle that strikes a sphere stays there for good".into());
    let gap = theory.offset(Dial::Skin) + theory.offset(Dial::Lift);
    let gap = (gap > ROUND * ROUND).then(|| format!("particles stop {} m off the spheres", figure(gap)));
    method.into_iter().chain(holds).chain(gap).reduce(|first, second| format!("{first}; {second}"))
}

/// How a theory differs from the scene, beyond what that leaves open.
pub fn describe(assignment: &Assignment, theory: &Theory) -> (Cause, String) {
    let (own, h) = (assignment.schedule.integrator, assignment.schedule.h);
    let method = (!assignment.allows(&Theory::new(theory.integrator)))
        .then(|| (Cause::Integrator, format!("the method is {}, not {own}", theory.integrator)));
    let step = (!assignment.allows(&Theory { fineness: theory.fineness, ..assignment.theory() }))
        .then(|| (Cause::TimeStep, changed("the time step", h / theory.fineness, h, "s")));
    let sinks = theory
        .sinks()
        .then(|| (Cause::Contact, "a particle in the sphere is stopped but not moved out, so it sinks".into()));
    let (slip, dials) = (theory.slip.map(|slip| of_slip(assignment, slip)), assignment.mistaken(theory));
    let mut all = Vec::from_iter(method.into_iter().chain(step).chain(slip).chain(sinks));
    all.extend(dials.map(|dial| of_dial(assignment, theory, dial)));
    all.dedup();
    let cause = all.iter().map(|&(cause, _)| cause).reduce(|a, b| if a == b { a } else { Cause::Several });
    (cause.unwrap_or(Cause::Unexplained), Vec::from_iter(all.into_iter().map(|(_, detail)| detail)).join("; "))
}

fn of_slip(assignment: &Assignment, slip: Slip) -> (Cause, String) {
    let (cause, detail) = match slip {
        Slip::GravityAsForce => (Cause::Gravity, "gravity is added as a force, without being multiplied by the mass"),
        Slip::GravityForEachSpring => (Cause::Gravity, "gravity is added once for each of a particle's springs"),
        Slip::DragAsForce => (Cause::Damping, "drag is added as a force, without being multiplied by the mass"),
        Slip::DampingNotAlongAxis => (Cause::Damping, "the springs damp all relative motion, not just that along them"),
        Slip::ForceNotNormalised => (Cause::Direction, "the springs' force is along a vector that is not normalised"),
        Slip::ForceOnFirstEnd | Slip::ForceOnSecondEnd => (Cause::Reaction, "each spring pulls only one of its ends"),
        Slip::SameForceOnBothEnds => (Cause::Reaction, "a spring's force has the same sign on both of its ends"),
        Slip::SpringsPush => (Cause::Stiffness, "the sign of the springs' force is flipped, so a stretched one pushes"),
        Slip::ForcesNotCleared | Slip::SpringForcesNotCleared => {
            (Cause::Forces, "the forces are not cleared between steps, so they pile up")
        }
        Slip::UpdatedInPlace => {
            (Cause::UpdateOrder, "each particle is updated in place, before the force on the next one is found")
        }
        Slip::SpringSkipped(spring) => {
            let [a, b] = assignment.reference.springs[spring].0;
            return (Cause::MissingSpring, format!("the spring between particles {a} and {b} is skipped"));
        }
        Slip::NoRadius => (Cause::Contact, "the particles' radius is left out, so they stop when their centres strike"),
        Slip::VelocityFromMove => {
            (Cause::Contact, "particles slide on the sphere: their velocity is taken from their move, and not zeroed")
        }
        Slip::NoColliders => (Cause::Contact, "the colliders are left out"),
        Slip::NoSeparation => (Cause::Contact, "self-collision is left out"),
        Slip::NoLimit => (Cause::StretchLimit, "the limit on stretch is left out"),
        Slip::LimitNotNormalised => {
            (Cause::Direction, "the limit on stretch corrects along a vector that is not normalised")
        }
    };
    (cause, detail.into())
}

fn of_dial(assignment: &Assignment, theory: &Theory, dial: Dial) -> (Cause, String) {
    let (scene, h, offset) = (&assignment.scene, assignment.schedule.h, theory.offset(dial));
    let scaled = |what: &str, own: f64, unit: &str| changed(what, own * theory.factor(dial), own, unit);
    let all_scaled = |what: &str, [least, most]: [f64; 2], unit: &str| match most - least <= ROUND * most {
        true => scaled(what, most, unit),
        false => format!("{what} is {} times the scene's", figure(theory.factor(dial))),
    };
    let stiffnesses = assignment.range(|link| link.law.stiffness);
    match dial {
        Dial::Gravity => {
            let in_the_loop = is_near(theory.factor(dial), assignment.links.len() as f64);
            let remark = if in_the_loop { ": it is added once for each spring" } else { "" };
            (Cause::Gravity, scaled("gravity", scene.gravity.length(), "m/s²") + remark)
        }
        Dial::GravityX | Dial::GravityY | Dial::GravityZ => {
            let both = [assignment.gravity(theory), scene.gravity];
            let in_words = |digits: usize| {
                let least = 20.0 * 10_f64.powi(-(digits as i32)) * both[0].length().max(both[1].length());
                both.map(|all| {
                    all.to_array()
                        .map(|it| to_digits(if it.abs() < least { 0.0 } else { it }, digits).to_string())
                        .join(", ")
                })
            };
            let [its, own] = [4, 7].map(in_words).into_iter().find(|[its, own]| its != own).unwrap_or_default();
            (Cause::Gravity, format!("gravity is ({its}) m/s², not ({own})"))
        }
        Dial::Stiffness => (Cause::Stiffness, all_scaled("the stiffness", stiffnesses, "N/m")),
        Dial::Softest => {
            (Cause::Stiffness, scaled("the stiffness of the softest kind of spring", stiffnesses[0], "N/m"))
        }
        Dial::Middling => {
            let own = assignment.middling().unwrap_or_default();
            (Cause::Stiffness, scaled("the stiffness of the middle kind of spring", own, "N/m"))
        }
        Dial::RestLength => {
            (Cause::RestLength, all_scaled("the rest length", assignment.range(|it| it.law.rest_length), "m"))
        }
        Dial::Inertia => (Cause::Mass, format!("forces are divided by {} times the mass", figure(theory.factor(dial)))),
        Dial::Drag if scene.rules.loss_percent > 0.0 => {
            let (own, its) = (scene.rules.loss_percent, scene.rules.loss_percent + 100.0 * offset * h);
            let remark = if is_near(its, 100.0 * own) { ": it is not divided by 100" } else { "" };
            (Cause::Damping, changed("the loss in each step", its, own, "%") + remark)
        }
        Dial::Drag => (Cause::Damping, changed("drag", scene.drag + offset, scene.drag, "1/s")),
        Dial::AxialDamping => {
            let [_, own] = assignment.range(|link| link.law.damping);
            (Cause::Damping, changed("the damping along the springs", own + offset, own, "N·s/m"))
        }
        Dial::LateLoss => {
            let own = scene.rules.multiplier;
            (
                Cause::Damping,
                format!("the velocity is multiplied by {:.7} in each step, not by {own}", own - offset * h),
            )
        }
        Dial::TimeStep => (Cause::TimeStep, scaled("the time step", h, "s")),
        Dial::Skin if assignment.reference.points.iter().all(|it| (it.radius + offset).abs() < 0.1 * it.radius) => {
            of_slip(assignment, Slip::NoRadius)
        }
        Dial::Skin | Dial::Lift => {
            let side = if offset < 0.0 { "inside" } else { "outside" };
            (Cause::Contact, format!("particles stop {} m {side} the sphere's surface", figure(offset.abs())))
        }
        Dial::Glide | Dial::Rebound => {
            // In percent, to the nearest five.
            let [glide, rebound] =
                [Dial::Glide, Dial::Rebound].map(|dial| 5 * (20.0 * theory.offset(dial)).round() as i64);
            let detail = match [glide, rebound] {
                [100, -100] => "a particle is moved out of the sphere, but its velocity is not zeroed".into(),
                [100, 0] => "particles slide on the sphere: only their velocity into it is zeroed".into(),
                _ if rebound > 0 => format!("particles bounce off the sphere, with {rebound}% of their speed into it"),
                _ => format!("particles slide on the sphere, and keep {glide}% of their speed along it in each step"),
            };
            (Cause::Contact, detail)
        }
        Dial::StepFriction => {
            let own = scene.course_colliders().next().map_or(0.0, |(_, kept)| 1.0 - kept);
            (Cause::Contact, changed("the colliders' friction", own + offset, own, "of a step"))
        }
    }
}

fn changed(what: &str, its: f64, own: f64, unit: &str) -> String {
    if its.abs() < ROUND * own.abs() {
        return format!("{what} is left out");
    }
    if (its + own).abs() < 10.0 * ROUND * own {
        return format!("the sign of {what} is flipped");
    }
    // Four digits may not tell them apart.
    let its = if figure(its) == figure(own) { to_digits(its, 7).to_string() } else { figure(its) };
    format!("{what} is {its} {unit}, not {}", figure(own))
}

fn is_near(value: f64, round: f64) -> bool {
    (value - round).abs() <= ROUND * round
}

/// To four digits.
fn figure(value: f64) -> String {
    to_digits(value, 4).to_string()
}

/// Rounds to so many significant digits.
pub fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0
}
