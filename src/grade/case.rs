//! From one recording to its verdict.

use glam::DVec3;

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
            return Ok(Finding { verdict, timeline: likeliest, stride: 1, theory: None });
        }
        let own = self.assignment.theory();
        let mut falls = Vec::new();
        for timeline in &all {
            let submission = self.on(timeline);
            let strictly = submission.fall(own, false);
            match strictly
                .and_then(|fall| if self.assignment.has_latitude() { submission.fall(own, true) } else { Some(fall) })
            {
                Some(fall) => falls.push((timeline, fall)),
                None => {
                    let hidden = strictly.and_then(|fall| Some((fall, diagnose::unmask(&submission, fall)?)));
                    let Some((fall, theory)) = hidden else { return self.matched(timeline, None) };
                    return self.fell(timeline, fall, Some(theory));
                }
            }
        }
        for &(timeline, fall) in falls.iter().filter(|(timeline, _)| timeline.complete) {
            let submission = self.on(timeline);
            if self.assignment.reference.points[fall.miss.particle].fixed {
                return self.fell(timeline, fall, None);
            }
            match diagnose::explain(&submission, fall) {
                Some(theory) if self.assignment.allows(&theory) => return self.matched(timeline, Some(theory)),
                Some(theory) => return self.fell(timeline, fall, Some(theory)),
                None => {}
            }
        }
        match falls.first() {
            Some(&(timeline, fall)) => self.fell(timeline, fall, None),
            None => Err(self.too_short(&likeliest)),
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

    fn matched(&self, timeline: &Timeline, theory: Option<Theory>) -> Result<Finding, Fault> {
        self.check_whole(timeline)?;
        if let Some((_, fault)) = self.recording.broken.as_ref().filter(|(moment, _)| *moment < timeline.steps.len()) {
            return Err(fault.clone());
        }
        let (submission, own) = (self.on(timeline), theory.unwrap_or(self.assignment.theory()));
        if !submission.can_refute(own) {
            let fault = Fault::new("has too few digits or too few frames to tell a right program from a wrong one");
            return Err(fault.hint("print nine digits, and keep more frames"));
        }
        let late = timeline.late.then(|| "the first frame is the one after the start".into());
        let chosen = theory.map(|theory| cause::describe(self.assignment, &theory).1);
        let coarse = format!("with these digits and frames, a mistake of {}% could hide", 100.0 * FINE_POWER);
        let coarse = submission.is_coarse(own).then_some(coarse);
        let remark = chosen.into_iter().chain(late).chain(coarse).reduce(|first, second| format!("{first}; {second}"));
        Ok(Finding { verdict: Verdict::Match { remark }, timeline: timeline.clone(), stride: 1, theory })
    }

    fn fell(&self, timeline: &Timeline, Fall { miss, stride }: Fall, theory: Option<Theory>) -> Result<Finding, Fault> {
        self.check_whole(timeline)?;
        let (cause, mut detail) = match theory {
            Some(theory) => cause::describe(self.assignment, &theory),
            None if self.assignment.reference.points[miss.particle].fixed => {
                (Cause::Pins, "a fixed particle moves".into())
            }
            None => (Cause::Unexplained, "no other constant, method or known mistake fits".into()),
        };
        if self.recording.broken.is_some() {
            detail += "; later it blows up";
        }
        let verdict = self.differs(self.on(timeline).steps[miss.moment], &miss, (cause, detail));
        Ok(Finding { verdict, timeline: timeline.clone(), stride, theory })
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
        if timeline.complete { Ok(()) } else { Err(self.too_short(timeline)) }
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
