//! Looks for the simplest theory under which a file that differs would have matched.

use super::Assignment;
use super::fit::Window;
use super::refutation::Fall;
use super::submission::Submission;
use super::theory::{Dial, Slip, Theory};
use crate::scene::Integrator;

/// A theory must fit this many times better for each dial that it turns.
const PRICE_OF_A_DIAL: f64 = 1.3;
/// Of each round's theories, so many of the best are held against the whole file; and each is fitted again so often.
const MOST_TRIED: usize = 5;
const MOST_REFITS: usize = 4;
/// Steps in an interval that people choose, besides every count up to the first of these.
const USUAL_COUNTS: [u32; 14] = [12, 15, 16, 20, 24, 25, 30, 32, 40, 50, 60, 64, 100, 128];
/// Factors by which a constant is often wrong. A fit starts from the best.
const USUAL_FACTORS: [f64; 8] = [0.0, 0.01, 0.1, 0.5, 2.0, 5.0, 10.0, 100.0];
/// A mistake in a course's rules can hide in the latitude that they have. It is found out if it fits this much better.
const PLAINLY_BETTER: f64 = 10.0;

#[derive(Clone)]
struct Guess {
    theory: Theory,
    dials: Vec<Dial>,
}

/// `fall` is where the file leaves the scene's own theory.
pub fn explain(submission: &Submission, fall: Fall) -> Option<Theory> {
    let (assignment, own) = (submission.assignment, submission.assignment.theory());
    let window = Window::around(submission, own, fall);
    let (open, single): (Vec<_>, _) =
        single_guesses(submission).into_iter().partition(|it| it.dials.is_empty() && assignment.allows(&it.theory));
    let worst = window.cost(own);
    [open, single, double_guesses(assignment)].into_iter().find_map(|guesses| best(submission, &window, guesses, worst))
}

/// For a file that keeps within the latitude of the rules, and leaves them as we follow them at `fall`.
pub fn unmask(submission: &Submission, fall: Fall) -> Option<Theory> {
    let own = submission.assignment.theory();
    let window = Window::around(submission, own, fall);
    let of_rules = |guess: &Guess| {
        guess.dials == [Dial::StepFriction]
            || matches!(
                guess.theory.slip,
                Some(Slip::NoColliders | Slip::NoSeparation | Slip::NoLimit | Slip::LimitNotNormalised)
            )
    };
    let guesses = single_guesses(submission).into_iter().filter(of_rules).collect();
    best(submission, &window, guesses, window.cost(own) / PLAINLY_BETTER)
}

/// The one that fits the window best, among those that cost less than `worst` there and hold for the whole file.
fn best(submission: &Submission, window: &Window, guesses: Vec<Guess>, worst: f64) -> Option<Theory> {
    let opening = window.opening();
    let fitted = |Guess { theory, dials }| {
        let dials = Vec::from_iter(dials.into_iter().map(|dial| (dial, size(submission.assignment, dial))));
        // Over few intervals the misses are nearly linear in the dials, so a fit there does not settle in a wrong dip.
        let rough = opening.fit(first_try(submission.assignment, &opening, theory, &dials), &dials).0;
        let (theory, cost) = window.fit(rough, &dials);
        (cost < worst && theory.is_physical()).then(|| (cost * PRICE_OF_A_DIAL.powi(dials.len() as i32), theory, dials))
    };
    let mut ranked = Vec::from_iter(guesses.into_iter().filter_map(fitted));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().take(MOST_TRIED).find_map(|(_, mut theory, dials)| {
        let mut fitted_to = window.last();
        for refit in 0..=MOST_REFITS {
            let Some(fall) = submission.fall(theory, true) else {
                return submission.can_refute(theory).then(|| simplest(submission, theory));
            };
            if dials.is_empty()
                || refit == MOST_REFITS
                || fall.miss.moment <= fitted_to && (refit > 0 || fall.stride == 1)
            {
                break;
            }
            let wider = Window::through(submission, fall);
            (theory, fitted_to) = (wider.fit(theory, &dials).0, wider.last());
        }
        None
    })
}

fn first_try(assignment: &Assignment, window: &Window, theory: Theory, dials: &[(Dial, f64)]) -> Theory {
    let &[(dial @ (Dial::Stiffness | Dial::Inertia | Dial::TimeStep | Dial::Drag), size)] = dials else {
        return theory;
    };
    let has_own = dial != Dial::Drag || assignment.drag() > 0.0;
    let tries = USUAL_FACTORS.into_iter().filter(|_| has_own).map(|factor| theory.with(dial, (factor - 1.0) * size));
    let costs = std::iter::once(theory).chain(tries).map(|theory| (window.cost(theory), theory));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(theory, |(_, theory)| theory)
}

/// Without the dials that it does as well without.
fn simplest(submission: &Submission, theory: Theory) -> Theory {
    let dials = Vec::from_iter(
        theory.turned().filter(|dial| !matches!(dial, Dial::GravityX | Dial::GravityY | Dial::GravityZ)),
    );
    let is_one_change = dials.len() <= 1 && theory.integrator == submission.assignment.schedule.integrator;
    dials.into_iter().filter(|_| !is_one_change).fold(theory, |theory, dial| {
        Some(theory.with(dial, 0.0)).filter(|&simpler| submission.fall(simpler, true).is_none()).unwrap_or(theory)
    })
}

/// An offset that changes the motion about as much as doubling the constant does.
fn size(assignment: &Assignment, dial: Dial) -> f64 {
    let (scene, or) = (&assignment.scene, |own: f64, usual: f64| if own > 0.0 { own } else { usual });
    let rate = scene.duration.recip();
    match dial {
        Dial::GravityX | Dial::GravityY | Dial::GravityZ => or(scene.gravity.length(), 1.0),
        Dial::Drag | Dial::LateLoss => or(assignment.drag(), rate),
        Dial::AxialDamping => {
            let [_, stiffest] = assignment.range(|link| link.law.stiffness);
            or(assignment.range(|link| link.law.damping)[1], or(0.1 * stiffest / assignment.ringing, 1.0))
        }
        _ => 1.0,
    }
}

/// Those that change one thing.
fn single_guesses(submission: &Submission) -> Vec<Guess> {
    use Dial::*;
    let (assignment, own) = (submission.assignment, submission.assignment.theory());
    let (scene, [softest, stiffest]) = (&assignment.scene, assignment.range(|link| link.law.stiffness));
    let plain = |theory| Guess { theory, dials: Vec::new() };
    let gap = submission.steps[1];
    let counts = (1..USUAL_COUNTS[0])
        .chain(USUAL_COUNTS)
        .map(f64::from)
        .chain([0.5, 2.0, 4.0, 10.0].map(|it| (it * gap).round()));
    let mut finenesses =
        Vec::from_iter(counts.filter(|&count| count >= 1.0 && count <= 16.0 * gap + 128.0).map(|count| count / gap));
    finenesses.retain(|&fineness| fineness != 1.0 && (scene.substeps.is_none() || fineness <= 16.0));
    let methods = assignment.programs.iter().map(|(integrator, _)| Theory::new(*integrator));
    let refined = methods.clone().filter(|it| *it == own || assignment.allows(it));
    let refined = refined.flat_map(|theory| finenesses.iter().map(move |&fineness| Theory { fineness, ..theory }));
    let slipped = Slip::ALL.map(|slip| Theory { slip: Some(slip), ..own });
    let fitted: [(&[Dial], bool); 12] = [
        (&[Gravity], true),
        (&[GravityX, GravityY, GravityZ], true),
        (&[Stiffness], stiffest > 0.0),
        (&[Softest], softest < stiffest),
        (&[Middling], assignment.middling().is_some()),
        (&[RestLength], stiffest > 0.0),
        (&[Inertia], true),
        (&[Drag], true),
        (&[AxialDamping], !assignment.links.is_empty()),
        (&[LateLoss], own.integrator == Integrator::SymplecticEuler),
        (&[TimeStep], true),
        (&[StepFriction], scene.course_colliders().next().is_some()),
    ];
    let fitted = fitted.into_iter().filter(|it| it.1).map(|(dials, _)| Guess { theory: own, dials: dials.into() });
    // A rest length of the span over the particles, not the links. A long run needs it more exactly than a fit finds
    // it.
    let miscounted = scene.ropes.first().map(|rope| own.with(RestLength, -(rope.particles as f64).recip()));
    slipped
        .into_iter()
        .chain(miscounted)
        .chain(methods.filter(|it| *it != own))
        .chain(refined)
        .map(plain)
        .chain(fitted)
        .collect()
}

/// Each method, with the usual constants all free.
fn double_guesses(assignment: &Assignment) -> Vec<Guess> {
    let dials = vec![Dial::Gravity, Dial::Stiffness, Dial::Drag, Dial::AxialDamping];
    assignment
        .programs
        .iter()
        .map(|(integrator, _)| Guess { theory: Theory::new(*integrator), dials: dials.clone() })
        .collect()
}
