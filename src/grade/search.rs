//! Fits guesses to part of a file, and holds the best against all of it.

use super::Assignment;
use super::fit::Window;
use super::guesses::{self, Guess};
use super::refutation::Fall;
use super::submission::Submission;
use super::theory::{Dial, Theory};

/// A theory must fit this many times better for each dial that it turns.
pub const PRICE_OF_A_DIAL: f64 = 1.3;
/// Of each round's theories, so many of the best are held against the whole file; and each is fitted again so often.
const MOST_TRIED: usize = 5;
const MOST_REFITS: usize = 4;
/// So many of the best mistakes are each tried with every method.
const MOST_RECHOSEN: usize = 2;
/// Factors by which a constant is often wrong. A fit starts from the best.
const USUAL_FACTORS: [f64; 8] = [0.0, 0.01, 0.1, 0.5, 2.0, 5.0, 10.0, 100.0];

pub fn ranked(costed: impl Iterator<Item = (Theory, f64)>) -> Vec<(Theory, f64)> {
    let mut ranked = Vec::from_iter(costed);
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    ranked
}

/// The way to stop that a file keeps to for longest without any latitude, and where it leaves that.
pub fn strictly(submission: &Submission, theory: Theory) -> (Theory, Option<Fall>) {
    let mut longest = (theory, submission.fall(theory, false));
    for other in guesses::stops(submission, theory).into_iter().filter(|it| *it != theory) {
        let Some(furthest) = longest.1 else { break };
        let fall = submission.fall(other, false);
        longest = if fall.is_none_or(|it| it.miss.moment > furthest.miss.moment) { (other, fall) } else { longest };
    }
    longest
}

/// A guess with its dials turned to suit a window, and its cost there.
#[derive(Clone)]
pub struct Fit {
    pub theory: Theory,
    pub cost: f64,
    dials: Vec<Dial>,
}

/// The best first, once their dials are paid for.
fn ordered(fits: impl Iterator<Item = Fit>) -> Vec<Fit> {
    let price = |fit: &Fit| fit.cost * PRICE_OF_A_DIAL.powi(fit.dials.len() as i32);
    let mut fits = Vec::from_iter(fits.filter(|it| it.theory.is_physical()));
    fits.sort_by(|a, b| price(a).total_cmp(&price(b)));
    fits
}

pub fn fitted(submission: &Submission, window: &Window, guesses: Vec<Guess>) -> Vec<Fit> {
    let opening = window.opening();
    ordered(guesses.into_iter().map(|Guess { theory, dials }| {
        // Over few intervals the misses are nearly linear in the dials, so a fit there does not settle in a wrong dip.
        let rough = opening.fit(first_try(submission.assignment, &opening, theory, &dials), &dials).0;
        let (theory, cost) = window.fit(rough, &dials);
        Fit { theory, cost, dials }
    }))
}

/// The best few, each with the step that suits it. How far a particle goes before it is stopped depends on that.
pub fn with_own_steps(window: &Window, fits: &[Fit]) -> Vec<Fit> {
    ordered(fits.iter().take(MOST_TRIED).map(|fit| {
        let theory = window.fit_with_step(fit.theory, &fit.dials).0;
        Fit { theory, cost: window.cost(theory), ..fit.clone() }
    }))
}

/// The best few, each with the method and the step that suit it. Those that were chosen without it were misled.
pub fn with_own_methods(submission: &Submission, fits: &[Fit]) -> Vec<Fit> {
    let window = Window::first(submission);
    let pairs = fits
        .iter()
        .take(MOST_RECHOSEN)
        .flat_map(|fit| guesses::methods(submission.assignment).map(move |it| (fit, it)));
    let pairs =
        pairs.map(|(fit, Theory { integrator, fineness, .. })| (fit, Theory { integrator, fineness, ..fit.theory }));
    ordered(pairs.filter(|it| it.1.is_possible()).map(|(fit, theory)| {
        let (theory, cost) = window.fit_with_step(theory, &fit.dials);
        Fit { theory, cost, ..fit.clone() }
    }))
}

/// The first that holds for the whole file, among those that cost less than `worst`.
pub fn holding(submission: &Submission, window: &Window, fits: &[Fit], worst: f64) -> Option<Theory> {
    let holds = |Fit { theory, dials, .. }: &Fit| {
        let theory = if dials.is_empty() { *theory } else { window.rounded(*theory, dials) };
        let (theory, fall) = followed(submission, window.last(), theory, dials);
        fall.is_none().then_some(theory)
    };
    let mut held = fits.iter().filter(|it| it.cost < worst).take(MOST_TRIED).filter_map(holds);
    held.find(|&it| submission.can_refute(it)).map(|theory| simplest(submission, theory))
}

/// Takes a theory that has been fitted up to some moment, and fits it to more of the file wherever it falls. Returns the
/// form of it that holds for longest, and where that falls.
pub fn followed(
    submission: &Submission,
    mut fitted_to: usize,
    mut theory: Theory,
    dials: &[Dial],
) -> (Theory, Option<Fall>) {
    let Some(mut fall) = submission.fall(theory, true) else { return (theory, None) };
    let (is_free, mut furthest) = (!dials.is_empty() || submission.assignment.scene.substeps.is_none(), (theory, fall));
    for refit in 0..if is_free { MOST_REFITS } else { 0 } {
        if fall.miss.moment <= fitted_to && (refit > 0 || fall.stride == 1) {
            break;
        }
        let wider = Window::through(submission, fall);
        // Where a particle stops depends on the step, so the two are fitted together.
        let is_struck =
            submission.assignment.allows(&theory) && dials.is_empty() && submission.first_touch <= wider.last();
        let stops = guesses::stops(submission, theory).into_iter().filter(|it| is_struck && !it.holds && *it != theory);
        let refitted = ranked([theory].into_iter().chain(stops).map(|it| wider.fit_with_step(it, dials)))[0].0;
        let refitted = wider.rounded(refitted, dials);
        if refitted == theory {
            break;
        }
        let Some(next) = submission.fall(refitted, true) else { return (refitted, None) };
        (theory, fall, fitted_to) = (refitted, next, wider.last());
        furthest = if fall.miss.moment > furthest.1.miss.moment { (theory, fall) } else { furthest };
    }
    // The latitude does not always span the ways to stop, so a mistake may hold only beside the program's own.
    let (theory, fall) = furthest;
    let is_struck = theory.stops_dead() && submission.first_touch <= fall.miss.moment;
    let mut others = guesses::stops(submission, theory).into_iter().filter(|it| is_struck && *it != theory);
    others.find(|&it| submission.fall(it, true).is_none()).map_or((theory, Some(fall)), |it| (it, None))
}

fn first_try(assignment: &Assignment, window: &Window, theory: Theory, dials: &[Dial]) -> Theory {
    let &[dial @ (Dial::Stiffness | Dial::Inertia | Dial::TimeStep | Dial::Drag)] = dials else { return theory };
    let (has_own, size) = (dial != Dial::Drag || assignment.drag() > 0.0, assignment.size(dial));
    let tries = USUAL_FACTORS.into_iter().filter(|_| has_own).map(|factor| theory.with(dial, (factor - 1.0) * size));
    let costs = std::iter::once(theory).chain(tries).map(|theory| (window.cost(theory), theory));
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(theory, |(_, theory)| theory)
}

/// Without the dials that it does as well without.
fn simplest(submission: &Submission, theory: Theory) -> Theory {
    let dials = Vec::from_iter(theory.turned().filter(|dial| {
        !matches!(dial, Dial::GravityX | Dial::GravityY | Dial::GravityZ | Dial::Glide | Dial::Rebound)
    }));
    let is_one_change = dials.len() <= 1 && submission.assignment.allows(&Theory::new(theory.integrator));
    dials.into_iter().filter(|_| !is_one_change).fold(theory, |theory, dial| {
        Some(theory.with(dial, 0.0)).filter(|&simpler| submission.fall(simpler, true).is_none()).unwrap_or(theory)
    })
}
