//! Looks for the simplest theory under which a file would have matched: first the choices that the scene leaves open, and
//! then a mistake beside those.

use super::fit::Window;
use super::guesses::{self, Guess};
use super::refutation::Fall;
use super::search::{PRICE_OF_A_DIAL, best, followed, ranked, strictly};
use super::submission::Submission;
use super::theory::{Dial, Slip, Theory};
use crate::scene::Integrator;

/// A mistake in a course's rules can hide in the latitude that they have. It is found out if it fits this much better.
const PLAINLY_BETTER: f64 = 10.0;
/// No run can be followed far as it blows up. A slip is taken to have caused that if it fits the start this much better.
const FAR_BETTER: f64 = 30.0;
/// A wrong constant is taken for another method or step, unless these are fitted beside them.
const MISLEADING: [Dial; 3] = [Dial::Gravity, Dial::Stiffness, Dial::Drag];
/// Of the choices that fit a file's start, so many of the best are followed further.
const MOST_CHOICES: usize = 3;

pub enum Diagnosis {
    /// It holds, and changes only what the scene leaves open.
    Right(Theory),
    /// The program's own choices, where the file leaves those, and any theory that explains that.
    Wrong(Theory, Fall, Option<Box<Theory>>),
}

/// `fall` is where the file leaves the scene's own theory.
pub fn diagnose(submission: &Submission, fall: Fall) -> Diagnosis {
    let (assignment, own) = (submission.assignment, submission.assignment.theory());
    let is_open = assignment.scene.integrator == Integrator::Auto || assignment.scene.substeps.is_none();
    let choices = match if is_open { choose(submission) } else { Err(vec![(own, fall)]) } {
        Ok(theory) => return held(submission, theory),
        Err(choices) => choices,
    };
    let rounds: [&dyn Fn(Theory, Fall) -> Option<Theory>; 3] = [
        &|own, fall| right_contact(submission, own, fall),
        &|own, fall| mistake(submission, own, fall, guesses::single(submission, own, fall)),
        &|own, fall| mistake(submission, own, fall, guesses::double(assignment, own)),
    ];
    for (round, &(choice, fall)) in rounds.iter().flat_map(|round| choices.iter().map(move |choice| (round, choice))) {
        match round(choice, fall) {
            Some(theory) if assignment.allows(&theory) => return held(submission, theory),
            Some(theory) => return blamed(submission, theory, (choice, fall)),
            None => {}
        }
    }
    let (choice, fall) = choices[0];
    match blow_up(submission, choice).or_else(|| wrong_strike(submission, choice, fall)) {
        Some(theory) => blamed(submission, theory, (choice, fall)),
        None => Diagnosis::Wrong(choice, fall, None),
    }
}

/// The method and the step under which a file holds. If there are none: the likeliest few, with where it leaves each.
fn choose(submission: &Submission) -> Result<Theory, Vec<(Theory, Fall)>> {
    let (assignment, window) = (submission.assignment, Window::first(submission));
    let fitted =
        |dials: &[Dial]| ranked(guesses::methods(assignment).map(|theory| window.fit_with_step(theory, dials)));
    let (plain, mut falls) = (fitted(&[]), Vec::new());
    for &(theory, _) in plain.iter().take_while(|it| it.1 <= PRICE_OF_A_DIAL * plain[0].1) {
        match followed(submission, window.last(), theory, &[]) {
            (theory, None) => return Ok(theory),
            (theory, Some(fall)) => falls.push((theory, fall)),
        }
    }
    falls.sort_by_key(|(_, fall)| std::cmp::Reverse(fall.miss.moment));
    if falls.first().is_none_or(|(_, fall)| fall.miss.moment <= window.last()) {
        let beside = fitted(&MISLEADING);
        let near = beside.iter().take_while(|it| it.1 <= PLAINLY_BETTER * beside[0].1).take(MOST_CHOICES);
        for (place, theory) in near.map(|it| it.0.mended()).enumerate() {
            let Some(fall) = submission.fall(theory, true) else { return Ok(theory) };
            let are_misled = beside[0].1 * PRICE_OF_A_DIAL < plain[0].1;
            falls.insert(if are_misled { place } else { falls.len() }, (theory, fall));
        }
    }
    falls.truncate(MOST_CHOICES);
    Err(falls)
}

/// For a file that keeps to a theory within the latitude of the rules, in which a mistake may yet hide.
pub fn held(submission: &Submission, theory: Theory) -> Diagnosis {
    let assignment = submission.assignment;
    let Some((own, Some(fall))) = assignment.has_latitude().then(|| strictly(submission, theory)) else {
        return Diagnosis::Right(theory);
    };
    let window = Window::around(submission, own, fall);
    let least = guesses::stops(assignment, own).into_iter().map(|it| window.cost(it)).fold(window.cost(own), f64::min);
    let found = best(submission, &window, guesses::of_rules(assignment, own.mended()), least / PLAINLY_BETTER);
    found
        .filter(|it| !assignment.allows(it))
        .map_or(Diagnosis::Right(theory), |it| Diagnosis::Wrong(own, fall, Some(it.into())))
}

/// The file departs where it leaves the choices that the theory has, and not those with which the search began.
fn blamed(submission: &Submission, theory: Theory, began: (Theory, Fall)) -> Diagnosis {
    let own = Some(theory.mended()).filter(|it| submission.assignment.allows(it)).unwrap_or(began.0);
    let is_of_contact = !theory.stops_dead() || matches!(theory.slip, Some(Slip::NoColliders | Slip::NoRadius));
    let found = if is_of_contact && submission.assignment.has_sticky_spheres() {
        strictly(submission, own)
    } else {
        (own, if own == began.0 { Some(began.1) } else { submission.fall(own, true) })
    };
    let (own, fall) = found.1.map_or(began, |fall| (found.0, fall));
    Diagnosis::Wrong(own, fall, Some(theory.into()))
}

fn right_contact(submission: &Submission, own: Theory, fall: Fall) -> Option<Theory> {
    let (own, fall) = match (submission.first_touch() <= fall.miss.moment).then(|| strictly(submission, own))? {
        (theory, None) => return Some(theory),
        (theory, Some(fall)) => (theory, fall),
    };
    let guesses = guesses::right_contacts(submission.assignment, own);
    best(submission, &Window::around(submission, own, fall), guesses, f64::INFINITY)
        .filter(|it| submission.assignment.allows(it))
}

fn mistake(submission: &Submission, own: Theory, fall: Fall, guesses: Vec<Guess>) -> Option<Theory> {
    // A mistake that shows only over a long interval is told from others by each frame of that.
    let first = Some(Window::first(submission)).filter(|it| fall.stride > 1 && fall.miss.moment <= it.last());
    let window = first.unwrap_or_else(|| Window::around(submission, own, fall));
    best(submission, &window, guesses, window.cost(own))
}

fn blow_up(submission: &Submission, own: Theory) -> Option<Theory> {
    let (assignment, window) = (submission.assignment, Window::first(submission));
    let unstable = |slip: &Slip| slip.keeps_forces() || matches!(slip, Slip::SpringsPush | Slip::SameForceOnBothEnds);
    let slipped = |slip| {
        guesses::methods(assignment).map(move |it| Theory { integrator: it.integrator, slip: Some(slip), ..own })
    };
    let fitted = Slip::OF_FORCES.into_iter().filter(unstable).flat_map(slipped).map(|it| window.fit_with_step(it, &[]));
    fitted.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|it| it.1 * FAR_BETTER < window.cost(own)).map(|it| it.0)
}

/// A wrong contact has too many forms to replay each exactly, so one is named if it fits the first strikes.
fn wrong_strike(submission: &Submission, own: Theory, fall: Fall) -> Option<Theory> {
    let (own, fall) = submission.is_near_a_touch(&fall.miss).then(|| strictly(submission, own))?;
    let (assignment, window) = (submission.assignment, Window::around(submission, own, fall?).opening());
    let fitted = |Guess { theory, dials }| {
        let (theory, cost) = window.fit(theory, &dials);
        (theory, cost * PLAINLY_BETTER.sqrt().powi(dials.len() as i32))
    };
    let (theory, cost) = *ranked(guesses::of_rules(assignment, own).into_iter().map(fitted)).first()?;
    (cost * PLAINLY_BETTER.sqrt() < window.cost(own) && !assignment.allows(&theory)).then_some(theory)
}
