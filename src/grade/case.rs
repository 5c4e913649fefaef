//! From one recording to its verdict.

use glam::DVec3;

use super::diagnose::Diagnosis;
use super::follow::Follower;
use super::miss::Miss;
use super::read::{Fault, Recording};
use super::refutation::{FINE_POWER, Fall};
use super::start::Start;
use super::submission::Submission;
use super::theory::Theory;
use super::timeline::{Timeline, timelines};
use super::{Assignment, Cause, Difference, Verdict, cause, diagnose};

/// A first frame that is not the start is taken for a later one, unless it is this many times as far from it as that.
const FURTHEST_FIRST_FRAME: f64 = 20.0;

/// A verdict, and how it was reached.
pub struct Finding {
    pub verdict: Verdict,
    pub timeline: Timeline,
    pub stride: usize,
    /// The scene's rules with the program's own choices, and those with its mistake.
    pub own: Theory,
    pub theory: Option<Theory>,
}

pub struct Case<'a> {
    assignment: &'a Assignment,
    recording: &'a Recording,
    start: Start,
    single: bool,
}

impl<'a> Case<'a> {
    pub fn new(assignment: &'a Assignment, recording: &'a Recording) -> Self {
        Self { assignment, recording, start: Start::of(assignment, recording), single: recording.may_be_single() }
    }

    pub fn on(&self, timeline: &Timeline) -> Submission<'a> {
        Submission::new(self.assignment, self.recording, timeline, &self.start, self.single)
    }

    pub fn find(&self, every: Option<u64>) -> Result<Finding, Fault> {
        let mut all = timelines(self.recording, self.assignment, every)?;
        let likeliest = all[0].clone();
        all.retain(|timeline| self.can_begin(timeline));
        if let (Start::Other(miss, known), true) = (&self.start, all.is_empty()) {
            self.check_whole(&likeliest)?;
            let other = || (Cause::Start, "the first frame is not the scene's start".into());
            let verdict = self.differs(0.0, miss, known.clone().unwrap_or_else(other));
            return Ok(Finding {
                verdict,
                timeline: likeliest,
                stride: 1,
                own: self.assignment.theory(),
                theory: None,
            });
        }
        let (own, mut falls) = (self.assignment.theory(), Vec::new());
        for timeline in &all {
            let submission = self.on(timeline);
            match submission.fall(own, true) {
                Some(fall) => falls.push((timeline, fall)),
                None => return self.finding(timeline, diagnose::held(&submission, own)),
            }
        }
        let mut unexplained = None;
        for &(timeline, fall) in falls.iter().filter(|(timeline, _)| timeline.lacks.is_some()) {
            if self.assignment.reference.points[fall.miss.particle].fixed {
                return self.finding(timeline, Diagnosis::Wrong(own, fall, None));
            }
            match diagnose::diagnose(&self.on(timeline), fall) {
                found @ Diagnosis::Wrong(_, _, None) => _ = unexplained.get_or_insert((timeline, found)),
                found => return self.finding(timeline, found),
            }
        }
        match unexplained {
            Some((timeline, found)) => self.finding(timeline, found),
            None => Err(self.too_short(falls.first().map_or(&likeliest, |fall| fall.0))),
        }
    }

    fn finding(&self, timeline: &Timeline, diagnosis: Diagnosis) -> Result<Finding, Fault> {
        self.check_whole(timeline)?;
        match diagnosis {
            Diagnosis::Right(theory) => self.matched(timeline, theory),
            Diagnosis::Wrong(own, fall, theory) => Ok(self.fell(timeline, own, fall, theory.map(|it| *it))),
        }
    }

    /// Whether the file's first frame can be where a timeline puts it.
    fn can_begin(&self, timeline: &Timeline) -> bool {
        let (start, first) = (&self.assignment.start.positions, &self.recording.positions.moments[0]);
        let furthest =
            |positions: &[DVec3]| positions.iter().zip(start).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
        match &self.start {
            // One step of Euler's method from rest moves nothing, and the digits may not show one of another.
            Start::Same | Start::Jittered => {
                timeline.steps[0] == 0.0
                    || Follower::new(&self.on(timeline), self.assignment.theory(), false).judge(1).ratio() <= 1.0
            }
            Start::Other(_, Some(_)) => false,
            Start::Other(..) if timeline.steps[0] == 0.0 => false,
            Start::Other(miss, None) => {
                let expected = Follower::new(&self.on(timeline), self.assignment.theory(), false).advance(1);
                miss.in_velocity || furthest(first) <= FURTHEST_FIRST_FRAME * furthest(&expected.positions)
            }
        }
    }

    fn matched(&self, timeline: &Timeline, own: Theory) -> Result<Finding, Fault> {
        if let Some((_, fault)) = self.recording.broken.as_ref().filter(|(moment, _)| *moment < timeline.steps.len()) {
            return Err(fault.clone());
        }
        let submission = self.on(timeline);
        if !submission.can_refute(own) {
            let fault = Fault::new("has too few digits or too few frames to tell a right program from a wrong one");
            return Err(fault.hint("print nine digits, and keep more frames"));
        }
        let late = timeline.late.then(|| "the first frame is the one after the start".into());
        let chosen = cause::choices(self.assignment, &own);
        let coarse = format!("with these digits and frames, a mistake of {}% could hide", 100.0 * FINE_POWER);
        let coarse = submission.is_coarse(own).then_some(coarse);
        let remark = chosen
            .into_iter()
            .chain(late)
            .chain(self.shortness(timeline))
            .chain(coarse)
            .reduce(|first, second| format!("{first}; {second}"));
        Ok(Finding { verdict: Verdict::Match { remark }, timeline: timeline.clone(), stride: 1, own, theory: None })
    }

    fn fell(&self, timeline: &Timeline, own: Theory, fall: Fall, theory: Option<Theory>) -> Finding {
        let submission = self.on(timeline);
        let miss = submission.earliest(own, true, fall);
        let (cause, mut detail) = match theory {
            Some(theory) => cause::describe(self.assignment, &theory),
            None if self.assignment.reference.points[miss.particle].fixed => {
                (Cause::Pins, "a fixed particle moves".into())
            }
            None if self.assignment.has_sticky_spheres() && submission.is_near_a_touch(&miss) => {
                (Cause::Contact, "it is right until the sphere is struck, and does not stop dead there".into())
            }
            None => (Cause::Unexplained, "no other constant, method or known mistake fits".into()),
        };
        if self.recording.broken.is_some() {
            detail += "; later it blows up";
        }
        self.shortness(timeline).iter().for_each(|remark| detail += &format!("; {remark}"));
        let verdict = self.differs(submission.steps[miss.moment], &miss, (cause, detail));
        Finding { verdict, timeline: timeline.clone(), stride: fall.stride, own, theory }
    }

    fn differs(&self, step: f64, miss: &Miss, (cause, detail): (Cause, String)) -> Verdict {
        let (&Miss { particle, expected, got, allowed, .. }, schedule) = (miss, &self.assignment.schedule);
        let (time, step) = (step * schedule.h, step.round() as u64);
        let (frame, quantity) =
            (step.div_ceil(schedule.substeps.into()), if miss.in_velocity { "velocity" } else { "position" });
        Verdict::Differs(Box::new(Difference {
            cause,
            detail,
            frame,
            step,
            time,
            particle,
            quantity,
            expected,
            got,
            allowed,
        }))
    }

    fn check_whole(&self, timeline: &Timeline) -> Result<(), Fault> {
        timeline.lacks.map(drop).ok_or_else(|| self.too_short(timeline))
    }

    fn shortness(&self, timeline: &Timeline) -> Option<String> {
        (timeline.lacks == Some(1)).then(|| "it lacks the last frame, and is graded on those that it has".into())
    }

    fn too_short(&self, timeline: &Timeline) -> Fault {
        let (scene, last) = (&self.assignment.scene, timeline.steps[timeline.steps.len() - 1]);
        let frame = (last / f64::from(self.assignment.schedule.substeps)).floor();
        let cause = format!("ends at frame {frame}, and the scene goes on to frame {}", scene.frames());
        let fault =
            Fault::new(cause).hint("write frame 0 and every frame to the end; `--duration` grades a shorter run");
        self.recording.broken.as_ref().map_or(fault, |(_, broken)| broken.clone())
    }
}
