//! The theories that are worth trying, around one that has the program's own choices.

use super::Assignment;
use super::contact::Stop;
use super::refutation::Fall;
use super::submission::Submission;
use super::theory::{Dial, Slip, Theory};
use crate::scene::Integrator;

/// Steps in an interval that people choose, besides every count up to the first of these.
const USUAL_COUNTS: [u32; 14] = [12, 15, 16, 20, 24, 25, 30, 32, 40, 50, 60, 64, 100, 128];
/// In m/s². With few digits, a fit cannot tell the nearest of these from a mass that is slightly wrong.
const USUAL_GRAVITIES: [f64; 3] = [9.8, 9.81, 10.0];
/// The shares of its velocity that a particle keeps along a sphere and gets back from it: if it slides, if it bounces
/// by half or fully, and if nothing is done to it.
const WRONG_STRIKES: [[f64; 2]; 4] = [[1.0, 0.0], [1.0, 0.5], [1.0, 1.0], [1.0, -1.0]];

#[derive(Clone)]
pub struct Guess {
    pub theory: Theory,
    /// Those that are to be fitted.
    pub dials: Vec<Dial>,
}

fn plain(theory: Theory) -> Guess {
    Guess { theory, dials: Vec::new() }
}

/// Each method that the scene allows.
pub fn methods(assignment: &Assignment) -> impl Iterator<Item = Theory> + Clone {
    assignment.programs.iter().map(|(integrator, _)| Theory::new(*integrator)).filter(|it| assignment.allows(it))
}

/// Each right way to stop a particle dead.
pub fn stops(submission: &Submission, own: Theory) -> Vec<Theory> {
    let free =
        Stop::USUAL.into_iter().chain([Stop::Traced, Stop::Deferred]).map(|stop| Theory { stop, holds: false, ..own });
    let inside = submission.stay_inside().then_some(Stop::Inside);
    let held = Stop::USUAL.into_iter().chain(inside).map(|stop| Theory { stop, holds: true, ..own });
    free.chain(held).filter(|_| submission.assignment.has_sticky_spheres()).collect()
}

/// Those, and the same at some distance from the sphere.
pub fn right_contacts(submission: &Submission, own: Theory) -> Vec<Guess> {
    let with_gaps = |theory: Theory| {
        let lifted = (theory.stop == Stop::Projected).then_some(vec![Dial::Lift]);
        let gaps = lifted.into_iter().chain([vec![Dial::Skin]]).filter(move |_| !theory.holds);
        gaps.chain([Vec::new()]).map(move |dials| Guess { theory, dials })
    };
    stops(submission, own).into_iter().flat_map(with_gaps).collect()
}

/// Mistakes in the rules that right programs follow in more than one way.
pub fn of_rules(assignment: &Assignment, own: Theory) -> Vec<Guess> {
    let slips = [Slip::NoColliders, Slip::NoSeparation, Slip::NoLimit, Slip::LimitNotNormalised];
    let mut all = Vec::from_iter(slips.map(|slip| plain(Theory { slip: Some(slip), ..own })));
    all.extend(
        assignment.scene.course_colliders().next().map(|_| Guess { theory: own, dials: vec![Dial::StepFriction] }),
    );
    if !assignment.has_sticky_spheres() {
        return all;
    }
    let has_radii = assignment.reference.points.iter().any(|point| point.radius > 0.0);
    all.push(plain(Theory { stop: Stop::Inside, holds: false, ..own }));
    let mut strikes = vec![Theory { stop: Stop::Projected, holds: false, slip: Some(Slip::VelocityFromMove), ..own }];
    for theory in Stop::USUAL.map(|stop| Theory { stop, holds: false, ..own }) {
        all.extend(has_radii.then(|| plain(Theory { slip: Some(Slip::NoRadius), ..theory })));
        let kept = WRONG_STRIKES.map(|[glide, rebound]| theory.with(Dial::Glide, glide).with(Dial::Rebound, rebound));
        strikes.extend(kept);
        all.push(Guess { theory: kept[1], dials: vec![Dial::Glide, Dial::Rebound] });
        all.push(Guess { theory, dials: vec![Dial::Skin] });
    }
    let last =
        strikes.iter().filter(|it| it.integrator == Integrator::Verlet).map(|&it| Theory { strikes_last: true, ..it });
    all.extend(strikes.iter().copied().chain(last).map(plain));
    all
}

/// Those with another gravity that people type.
pub fn gravities(assignment: &Assignment, own: Theory) -> impl Iterator<Item = Theory> {
    let gravity = assignment.scene.gravity.length();
    let others = USUAL_GRAVITIES.into_iter().chain([-gravity]).filter(move |&it| gravity > 0.0 && it != gravity);
    others.map(move |it| own.with(Dial::Gravity, it / gravity - 1.0))
}

/// Those that change one thing. `worst` is the particle that is furthest off around the fall.
pub fn single(submission: &Submission, own: Theory, fall: Fall, worst: usize) -> Vec<Guess> {
    use Dial::*;
    let assignment = submission.assignment;
    let (scene, [softest, stiffest]) = (&assignment.scene, assignment.range(|link| link.law.stiffness));
    let gap = submission.steps[1];
    let counts = (1..USUAL_COUNTS[0])
        .chain(USUAL_COUNTS)
        .map(f64::from)
        .chain([0.5, 2.0, 4.0, 10.0].map(|it| (it * gap).round()));
    let finenesses = counts.filter(|&count| count >= 1.0 && count <= 16.0 * gap).map(|count| count / gap);
    let refined = finenesses.map(|fineness| Theory { fineness, ..own });
    let methods = assignment.programs.iter().map(|&(integrator, _)| Theory { integrator, ..own });
    let springs = assignment.reference.springs.iter().enumerate();
    let skipped = springs
        .filter(|(_, (ends, _))| ends.contains(&fall.miss.particle) || ends.contains(&worst))
        .map(|it| Slip::SpringSkipped(it.0));
    let slips = Slip::OF_FORCES.into_iter().chain(skipped);
    let fitted: [(&[Dial], bool); 11] = [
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
    ];
    let fitted = fitted.into_iter().filter(|it| it.1).map(|(dials, _)| Guess { theory: own, dials: dials.into() });
    // A rest length of the span over the particles, not the links. A long run needs it more exactly than a fit finds
    // it.
    let miscounted = scene.ropes.first().map(|rope| own.with(RestLength, -(rope.particles as f64).recip()));
    let forbidden = methods.chain(refined).filter(|it| !assignment.allows(it));
    let slipped = slips.map(|slip| Theory { slip: Some(slip), ..own }).filter(Theory::is_possible);
    let is_reached = !assignment.has_sticky_spheres() || submission.first_touch <= fall.miss.moment;
    let of_rules = is_reached.then(|| of_rules(assignment, own));
    slipped
        .chain(gravities(assignment, own))
        .chain(miscounted)
        .chain(forbidden)
        .map(plain)
        .chain(fitted)
        .chain(of_rules.into_iter().flatten())
        .collect()
}

/// Each method, with the usual constants all free.
pub fn double(assignment: &Assignment, own: Theory) -> Vec<Guess> {
    let dials = vec![Dial::Gravity, Dial::Stiffness, Dial::Drag, Dial::AxialDamping];
    let with =
        |&(integrator, _): &(Integrator, _)| Guess { theory: Theory { integrator, ..own }, dials: dials.clone() };
    assignment.programs.iter().map(with).collect()
}
