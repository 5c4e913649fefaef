//! The main assignment, a rope that falls on a sticky sphere, as students solve it from a handout.

use std::fmt::Write;

use tautline::glam::DVec2;
use tautline::grade::{Cause, Verdict};
use tautline::{Collider, Integrator, Rope, Scene};

use crate::grading::{for_each_seed, grade_bytes};

const FRAMES: usize = 100;

/// Positions, and velocities.
type Motion = [Vec<DVec2>; 2];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Strike {
    Sweep,
    Project,
    ProjectAbove,
    ProjectLater,
    Revert,
    HoldForGood,
    HoldInside,
    Slide,
    Bounce,
    KeepVelocity,
    VelocityFromMove,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Slip {
    None,
    Gravity(f64),
    Stiffness(f64),
    NoRadius,
    ForcesNotCleared,
    LastSpringSkipped,
    InPlace,
}

#[derive(Clone, Debug)]
struct Homework {
    count: usize,
    mass: f64,
    stiffness: f64,
    center: DVec2,
    method: Integrator,
    steps: usize,
    /// Whether the handout names the method and the step.
    is_fixed: bool,
    strike: Strike,
    slip: Slip,
    places: usize,
    has_velocities: bool,
    frames: usize,
}

const SPHERE: f64 = 1.5;
const RADIUS: f64 = 0.1;
const DRAG: f64 = 0.4;

impl Homework {
    fn random(random: &mut fastrand::Rng, fewest_places: usize) -> Self {
        Self {
            count: random.usize(11..18),
            mass: 0.6 + random.f64(),
            stiffness: f64::from(random.u32(10..30) * 10),
            center: DVec2::new(0.1 + 0.2 * random.f64(), -3.0),
            method: Integrator::SymplecticEuler,
            steps: random.usize(2..14),
            is_fixed: random.bool(),
            strike: random.choice([Strike::Sweep, Strike::Project, Strike::Revert]).unwrap(),
            slip: Slip::None,
            places: random.usize(fewest_places..13),
            has_velocities: random.bool(),
            frames: FRAMES,
        }
    }

    /// Such a method is run with few steps, and its file seldom has velocities.
    fn of_higher_order(random: &mut fastrand::Rng, fewest_places: usize) -> Self {
        use Integrator::*;
        let (method, usual) =
            (random.choice([Verlet, Midpoint, Heun, Rk4]).unwrap(), Self::random(random, fewest_places));
        let steps = random.usize(if matches!(method, Midpoint | Heun) { 3..8 } else { 1..6 });
        Self { method, steps, is_fixed: random.u8(..4) == 0, has_velocities: random.u8(..4) == 0, ..usual }
    }

    fn step(&self) -> f64 {
        1.0 / 60.0 / self.steps as f64
    }

    fn scene(&self) -> Scene {
        let mut scene = Scene::new();
        scene.set_drag(DRAG).set_duration(FRAMES as f64 / 60.0);
        if self.is_fixed {
            scene.set_integrator(self.method).set_substeps(self.steps as u32);
        }
        let rope = Rope::between([-5.0, 0.0, 0.0], [5.0, 0.0, 0.0]).particles(self.count).radius(RADIUS);
        scene.add(rope.particle_mass(self.mass).spring_stiffness(self.stiffness).pin_ends());
        scene.add(Collider::sphere(self.center.extend(0.0), SPHERE).sticky());
        scene
    }

    /// Where a particle is left and its velocity, if it has struck.
    fn struck(&self, old: DVec2, new: DVec2, velocity: DVec2) -> Option<[DVec2; 2]> {
        let reach = SPHERE + if self.slip == Slip::NoRadius { 0.0 } else { RADIUS };
        let (normal, step, start) = ((new - self.center).normalize(), new - old, old - self.center);
        let (surface, inward) = (self.center + reach * normal, velocity.dot(normal).min(0.0) * normal);
        (new.distance(self.center) < reach).then(|| match self.strike {
            Strike::Sweep => {
                let (a, b, c) = (step.length_squared(), start.dot(step), start.length_squared() - reach * reach);
                [old + step * ((-b - (b * b - a * c).max(0.0).sqrt()) / a).max(0.0), DVec2::ZERO]
            }
            Strike::Project | Strike::ProjectLater | Strike::HoldForGood => [surface, DVec2::ZERO],
            Strike::ProjectAbove => [surface + 1e-3 * normal, DVec2::ZERO],
            Strike::Revert => [old, DVec2::ZERO],
            Strike::HoldInside => [new, DVec2::ZERO],
            Strike::Slide => [surface, velocity - inward],
            Strike::Bounce => [surface, velocity - 2.0 * inward],
            Strike::KeepVelocity => [surface, velocity],
            Strike::VelocityFromMove => [surface, (surface - old) / self.step()],
        })
    }

    /// Of a particle at some place, with the others at `seen`.
    fn acceleration(&self, i: usize, [place, velocity]: [DVec2; 2], seen: &[DVec2]) -> DVec2 {
        let (n, rest) = (self.count, 10.0 / (self.count - 1) as f64);
        let gravity = if let Slip::Gravity(own) = self.slip { own } else { 9.81 };
        let stiffness = self.stiffness * if let Slip::Stiffness(factor) = self.slip { factor } else { 1.0 };
        let others = [i - 1, i + 1].into_iter().filter(|&it| it < n - 1 || self.slip != Slip::LastSpringSkipped);
        let pull: DVec2 = others.map(|it| seen[it] - place).map(|it| stiffness * (1.0 - rest / it.length()) * it).sum();
        pull / self.mass - DRAG * velocity - gravity * DVec2::Y
    }

    /// One step of a method of higher order, as if there were no sphere.
    fn stepped(&self, state: &Motion, held: &[bool]) -> Motion {
        let h = self.step();
        let rate = |[x, v]: &Motion| {
            let own = |i: usize| if held[i] { DVec2::ZERO } else { self.acceleration(i, [x[i], v[i]], x) };
            [v.clone(), (0..self.count).map(own).collect()]
        };
        let after = |rates: &[(f64, &Motion)]| {
            let change =
                |row: usize, i: usize| rates.iter().map(|(share, rate)| share * h * rate[row][i]).sum::<DVec2>();
            [0, 1].map(|row| Vec::from_iter((0..self.count).map(|i| state[row][i] + change(row, i))))
        };
        let first = rate(state);
        let halfway = after(&[(0.5, &first)]);
        let second = rate(&halfway);
        match self.method {
            Integrator::Midpoint => after(&[(1.0, &second)]),
            Integrator::Heun => after(&[(0.5, &first), (0.5, &rate(&after(&[(1.0, &first)])))]),
            Integrator::Verlet => {
                let ([x, _], [_, v]) = (after(&[(1.0, &second)]), halfway);
                let [_, v] = after(&[(0.5, &first), (0.5, &rate(&[x.clone(), v]))]);
                [x, v]
            }
            _ => {
                let third = rate(&after(&[(0.5, &second)]));
                let fourth = rate(&after(&[(1.0, &third)]));
                after(&[(1.0 / 6.0, &first), (1.0 / 3.0, &second), (1.0 / 3.0, &third), (1.0 / 6.0, &fourth)])
            }
        }
    }

    /// At each frame.
    fn run(&self) -> Vec<Motion> {
        let (n, h, rest) = (self.count, self.step(), 10.0 / (self.count - 1) as f64);
        let mut x = Vec::from_iter((0..n).map(|i| DVec2::new(rest * i as f64 - 5.0, 0.0)));
        let (mut v, mut sums, mut frames) = (vec![DVec2::ZERO; n], vec![DVec2::ZERO; n], Vec::new());
        let mut held = Vec::from_iter((0..n).map(|i| i == 0 || i == n - 1));
        for step in 0..=self.frames * self.steps {
            frames.extend(step.is_multiple_of(self.steps).then(|| [x.clone(), v.clone()]));
            for i in (1..n - 1).filter(|_| self.strike == Strike::ProjectLater) {
                [x[i], v[i]] = self.struck(x[i], x[i], v[i]).unwrap_or([x[i], v[i]]);
            }
            let old = x.clone();
            if self.method != Integrator::SymplecticEuler {
                [x, v] = self.stepped(&[x, v], &held);
            }
            for i in 0..n {
                if held[i] {
                    continue;
                } else if self.method == Integrator::SymplecticEuler {
                    let kept = if self.slip == Slip::ForcesNotCleared { sums[i] } else { DVec2::ZERO };
                    sums[i] =
                        kept + self.acceleration(i, [x[i], v[i]], if self.slip == Slip::InPlace { &x } else { &old });
                    v[i] += h * sums[i];
                    x[i] += h * v[i];
                }
                if let Some(after) = self.struck(old[i], x[i], v[i]).filter(|_| self.strike != Strike::ProjectLater) {
                    ([x[i], v[i]], held[i]) = (after, matches!(self.strike, Strike::HoldForGood | Strike::HoldInside));
                }
            }
        }
        frames
    }

    fn grade(&self) -> tautline::Result<Verdict> {
        let (mut text, places) =
            (format!("frame,id,x,y{}\n", if self.has_velocities { ",vx,vy" } else { "" }), self.places);
        for (frame, [positions, velocities]) in self.run().into_iter().enumerate() {
            for (particle, (x, v)) in positions.into_iter().zip(velocities).enumerate() {
                write!(text, "{frame},{particle},{:.places$},{:.places$}", x.x, x.y).unwrap();
                text +=
                    &if self.has_velocities { format!(",{:.places$},{:.places$}\n", v.x, v.y) } else { "\n".into() };
            }
        }
        grade_bytes(&self.scene(), text.as_bytes())
    }

    /// The first frame in which what it prints is further from the mended program's than so many of its last digit.
    fn departure(&self, mended: &Self, digits: f64) -> u64 {
        let least = (digits * 10_f64.powi(-(self.places as i32))).max(1e-7 * digits);
        let differs = |(own, its): (Motion, Motion)| {
            let printed = own.iter().zip(&its).take(1 + usize::from(self.has_velocities));
            printed.flat_map(|(own, its)| own.iter().zip(its)).any(|(own, its)| own.distance(*its) > least)
        };
        self.run().into_iter().zip(mended.run()).position(differs).unwrap_or(self.frames) as u64
    }
}

fn each_honest_way_to_stop_matches(seeds: u64, class: fn(&mut fastrand::Rng, usize) -> Homework) {
    use Strike::*;
    for_each_seed(seeds, |random| {
        let strike =
            random.choice([Sweep, Project, ProjectAbove, ProjectLater, Revert, HoldForGood, HoldInside]).unwrap();
        let homework = Homework { strike, ..class(random, 2) };
        match homework.grade() {
            Ok(Verdict::Match { .. }) => Ok(()),
            other => Err(format!("{other:?}\n  {homework:?}")),
        }
    });
}

#[test]
fn each_honest_way_to_stop_matches_at_any_number_of_digits() {
    each_honest_way_to_stop_matches(48, Homework::random);
}

#[test]
fn each_honest_way_to_stop_matches_under_a_method_of_higher_order() {
    each_honest_way_to_stop_matches(32, Homework::of_higher_order);
}

/// The last two are only in a method that goes through the particles once.
const MISTAKES: [(Option<Strike>, Slip, Cause, &str); 12] = [
    (Some(Strike::Slide), Slip::None, Cause::Contact, "slide"),
    (Some(Strike::Bounce), Slip::None, Cause::Contact, "bounce off the sphere, with 100%"),
    (Some(Strike::KeepVelocity), Slip::None, Cause::Contact, "velocity is not zeroed"),
    (Some(Strike::VelocityFromMove), Slip::None, Cause::Contact, "slide"),
    (None, Slip::NoRadius, Cause::Contact, "radius is left out"),
    (None, Slip::LastSpringSkipped, Cause::MissingSpring, "is skipped"),
    (None, Slip::Gravity(-9.81), Cause::Gravity, "the sign of gravity is flipped"),
    (None, Slip::Gravity(9.8), Cause::Gravity, "gravity is 9.8 m/s², not 9.81"),
    (None, Slip::Stiffness(-1.0), Cause::Stiffness, "sign"),
    (None, Slip::Stiffness(2.0), Cause::Stiffness, "the stiffness is"),
    (None, Slip::ForcesNotCleared, Cause::Forces, "not cleared"),
    (None, Slip::InPlace, Cause::UpdateOrder, "in place"),
];

fn each_is_named(seeds: u64, mistakes: usize, class: fn(&mut fastrand::Rng, usize) -> Homework) {
    for_each_seed(seeds * mistakes as u64, |random| {
        let (strike, slip, cause, words) = MISTAKES[random.get_seed() as usize % mistakes];
        let mended = class(random, 5);
        let mended = Homework { strike: strike.map_or(mended.strike, |_| Strike::Project), ..mended };
        let homework = Homework { strike: strike.unwrap_or(mended.strike), slip, ..mended.clone() };
        // No sooner than its digits could show it, and no later than when it is plain.
        // A right program that stops a particle a step later also prints it inside the sphere.
        let plain = [mended.strike, Strike::ProjectLater].map(|strike| Homework { strike, ..mended.clone() });
        let frames =
            homework.departure(&mended, 0.1)..=plain.map(|it| homework.departure(&it, 3e3)).into_iter().max().unwrap();
        match homework.grade() {
            Ok(Verdict::Differs(it))
                if it.cause == cause && it.detail.contains(words) && frames.contains(&it.frame) =>
            {
                Ok(())
            }
            other => Err(format!("{frames:?}: {other:?}\n  {homework:?}")),
        }
    });
}

#[test]
fn each_mistake_is_named_where_it_departs_whatever_the_step() {
    each_is_named(4, MISTAKES.len(), Homework::random);
}

#[test]
fn each_mistake_is_named_under_a_method_of_higher_order() {
    each_is_named(3, MISTAKES.len() - 2, Homework::of_higher_order);
}

#[test]
fn a_step_that_only_grazes_the_sphere_need_not_stop() {
    // Here a particle comes to lie at the sphere's side, where its steps pass in and out again.
    let verdict = Homework::random(&mut fastrand::Rng::with_seed(43), 6).grade();
    assert!(matches!(verdict, Ok(Verdict::Match { .. })), "{verdict:?}");
}

#[test]
fn a_wrong_strike_after_the_second_kick_of_verlet_is_named() {
    for_each_seed(16, |random| {
        let (strike, _, cause, words) = MISTAKES[random.get_seed() as usize % 4];
        let (method, strike, steps) = (Integrator::Verlet, strike.unwrap(), random.usize(1..3));
        let homework = Homework { method, strike, steps, has_velocities: false, ..Homework::random(random, 5) };
        match homework.grade() {
            Ok(Verdict::Differs(it)) if it.cause == cause && it.detail.contains(words) => Ok(()),
            other => Err(format!("{other:?}\n  {homework:?}")),
        }
    });
}

#[test]
fn a_file_that_is_one_frame_short_is_graded_and_says_so() {
    for_each_seed(4, |random| {
        let short = Homework { frames: FRAMES - 1, ..Homework::random(random, 6) };
        let [right, wrong, shorter] = [
            short.clone(),
            Homework { slip: Slip::Gravity(9.0), ..short.clone() },
            Homework { frames: FRAMES - 2, ..short },
        ];
        match (right.grade(), wrong.grade(), shorter.grade()) {
            (Ok(Verdict::Match { remark: Some(remark), .. }), Ok(Verdict::Differs(it)), Err(_))
                if [&remark, &it.detail].iter().all(|it| it.contains("lacks the last frame"))
                    && it.cause == Cause::Gravity =>
            {
                Ok(())
            }
            other => Err(format!("{other:?}\n  {right:?}")),
        }
    });
}
