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
    /// A collider or the separation of particles is left out, or has another friction.
    Contact,
    /// The limit on stretch is left out.
    StretchLimit,
    /// Particles start too close together.
    Spacing,
    /// Axes or indices are exchanged.
    Axes,
    /// Some other difference in frame 0.
    Start,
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

/// How a theory differs from the scene.
pub fn describe(assignment: &Assignment, theory: &Theory) -> (Cause, String) {
    let (own, h) = (assignment.schedule.integrator, assignment.schedule.h);
    let method = (theory.integrator != own)
        .then(|| (Cause::Integrator, format!("the method is {}, not {own}", theory.integrator)));
    let step =
        (theory.fineness != 1.0).then(|| (Cause::TimeStep, changed("the time step", h / theory.fineness, h, "s")));
    let (of_scene, of_file) =
        (method.into_iter().chain(step), theory.turned().map(|dial| of_dial(assignment, theory, dial)));
    let mut all = Vec::from_iter(theory.slip.map(of_slip).into_iter().chain(of_file));
    let open = Theory { slip: None, offsets: Default::default(), ..*theory };
    if all.is_empty() || !assignment.allows(&open) {
        all.splice(..0, of_scene);
    }
    all.dedup();
    let cause = all.iter().map(|&(cause, _)| cause).reduce(|a, b| if a == b { a } else { Cause::Several });
    (cause.unwrap_or(Cause::Unexplained), Vec::from_iter(all.into_iter().map(|(_, detail)| detail)).join("; "))
}

fn of_slip(slip: Slip) -> (Cause, String) {
    let (cause, detail) = match slip {
        Slip::GravityAsForce => (Cause::Gravity, "gravity is added as a force, without being multiplied by the mass"),
        Slip::GravityForEachSpring => (Cause::Gravity, "gravity is added once for each of a particle's springs"),
        Slip::DragAsForce => (Cause::Damping, "drag is added as a force, without being multiplied by the mass"),
        Slip::DampingNotAlongAxis => (Cause::Damping, "the springs damp all relative motion, not just that along them"),
        Slip::ForceNotNormalised => (Cause::Direction, "the springs' force is along a vector that is not normalised"),
        Slip::ForceOnFirstEnd | Slip::ForceOnSecondEnd => (Cause::Reaction, "each spring pulls only one of its ends"),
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
            let plain = |it: f64, all: glam::DVec3| figure(if it.abs() < ROUND * all.length() { 0.0 } else { it });
            let [its, own] = [assignment.gravity(theory), scene.gravity]
                .map(|all| all.to_array().map(|it| plain(it, all)).join(", "));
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
    // Four digits may not tell them apart.
    let its = if figure(its) == figure(own) { format!("{its:.6e}") } else { figure(its) };
    format!("{what} is {its} {unit}, not {}", figure(own))
}

fn is_near(value: f64, round: f64) -> bool {
    (value - round).abs() <= ROUND * round
}

/// To four digits.
fn figure(value: f64) -> String {
    (format!("{value:.3e}").parse().unwrap_or(value) + 0.0).to_string()
}
