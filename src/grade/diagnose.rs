//! Looks for the simplest theory under which a file would have matched: first the choices that the scene leaves open, and
//! then a mistake beside those.

use super::fit::Window;
use super::guesses::{self, Guess};
use super::refutation::Fall;
use super::search::{self, PRICE_OF_A_DIAL, followed, holding, ranked, strictly, with_own_methods, with_own_steps};
use super::submission::Submission;
use super::theory::{Dial, Slip, Theory};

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
    let choices = match if assignment.is_open() { choose(submission) } else { Err(vec![(own, fall)]) } {
        Ok(theory) => return held(submission, theory),
        Err(choices) => choices,
    };
    let rounds: [&dyn Fn(Theory, Fall) -> Option<Theory>; 3] = [
        &|own, fall| right_contact(submission, own, fall),
        &|own, fall| {
            mistake(submission, own, fall, |it| guesses::single(submission, own, fall, it.worst_particle(own)))
        },
        &|own, fall| mistake(submission, own, fall, |_| guesses::double(assignment, own)),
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
    if window.is_telling(plain[0].1) {
        // Many short steps are allowed much rounding, in which a gravity that is a little off could pass.
        let others = guesses::methods(assignment).flat_map(|it| guesses::gravities(assignment, it));
        let others = ranked(others.map(|it| window.fit_with_step(it, &[])));
        let own = others.first().filter(|it| it.1 * PLAINLY_BETTER < plain[0].1).map(|it| it.0.mended());
        if let Some(choice) = own.and_then(|own| Some((own, submission.fall(own, true)?))) {
            return Err(vec![choice]);
        }
    }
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
    let least = |right: &[search::Fit]| right.iter().map(|it| it.cost).fold(window.cost(own), f64::min);
    let fitted = |guesses: Vec<Guess>, are_right: bool| {
        let mut fits = search::fitted(submission, &window, guesses);
        fits.retain(|it| assignment.allows(&it.theory) == are_right);
        with_own_steps(&window, &fits)
    };
    let wrong = fitted(guesses::of_rules(assignment, own.mended()), false);
    let is_better = |than: f64| wrong.first().filter(|it| it.cost * PLAINLY_BETTER < than);
    if is_better(window.cost(own)).is_none() {
        return Diagnosis::Right(theory);
    }
    let least = least(&fitted(guesses::right_contacts(submission, own.mended()), true));
    // A wrong contact has too many forms to replay each to the end.
    let nearest = is_better(least).filter(|_| assignment.has_sticky_spheres()).map(|it| it.theory);
    let found = holding(submission, &window, &wrong, least / PLAINLY_BETTER).or(nearest);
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
    let (own, fall) = match (submission.first_touch <= fall.miss.moment).then(|| strictly(submission, own))? {
        (theory, None) => return Some(theory),
        (theory, Some(fall)) => (theory, fall),
    };
    let (assignment, window) = (submission.assignment, Window::around(submission, own, fall));
    let mut fits = search::fitted(submission, &window, guesses::right_contacts(submission, own));
    fits.retain(|it| assignment.allows(&it.theory));
    holding(submission, &window, &with_own_steps(&window, &fits), f64::INFINITY).filter(|it| assignment.allows(it))
}

fn mistake(
    submission: &Submission,
    own: Theory,
    fall: Fall,
    guesses: impl Fn(&Window) -> Vec<Guess>,
) -> Option<Theory> {
    // A mistake that shows only over a long interval is told from others by each frame of that.
    let first = Some(Window::first(submission).falling(fall)).filter(|it| fall.miss.moment <= it.last());
    let around = (fall.stride == 1 || first.is_none()).then(|| Window::around(submission, own, fall));
    let window = around.as_ref().or(first.as_ref())?;
    let (fits, worst) = (search::fitted(submission, window, guesses(window)), window.cost(own));
    let with_own_choices = || match &first {
        _ if !submission.assignment.is_open() => None,
        Some(first) => holding(submission, first, &with_own_methods(submission, &fits), first.cost(own)),
        None => holding(submission, window, &with_own_steps(window, &fits), worst),
    };
    holding(submission, window, &fits, worst).or_else(with_own_choices)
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
