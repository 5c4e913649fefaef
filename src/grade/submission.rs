//! A recording laid on a timeline.

use glam::DVec3;

use super::assignment::{Assignment, THICKEST_SKIN};
use super::contact::clearance;
use super::miss::Miss;
use super::read::Recording;
use super::start::Start;
use super::theory::Dial;
use super::timeline::Timeline;
use super::variation::SINGLE;

#[derive(Clone, Default)]
pub struct Motion {
    pub positions: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
    /// Those that a program has failed to clear, if it has; in N.
    pub forces: Vec<DVec3>,
}

/// Moment 0 is the start, whether or not the file has it.
pub struct Submission<'a> {
    pub assignment: &'a Assignment,
    pub recording: &'a Recording,
    /// The scene's substeps before each moment. They end before any that holds a NaN.
    pub steps: Vec<f64>,
    pub start: Motion,
    /// Whether the start has the program's own jitter, and with it its own rest lengths.
    pub own_rest: bool,
    /// Whether the program may work in f32.
    pub single: bool,
    /// The first moment at which any particle touches a sticky sphere, or else one past the last.
    pub first_touch: usize,
    /// How many of its moments come before the file's first.
    added: usize,
}

impl<'a> Submission<'a> {
    pub fn new(
        assignment: &'a Assignment,
        recording: &'a Recording,
        timeline: &Timeline,
        start: &Start,
        single: bool,
    ) -> Self {
        let added = usize::from(timeline.steps[0] > 0.0);
        let sound = recording.broken.as_ref().map_or(usize::MAX, |(moment, _)| *moment);
        let own_rest = added == 0 && matches!(start, Start::Jittered);
        let positions = if own_rest { &recording.positions.moments[0] } else { &assignment.start.positions };
        let own = Self {
            steps: std::iter::repeat_n(0.0, added).chain(timeline.steps.iter().copied().take(sound)).collect(),
            start: Motion {
                positions: positions.clone(),
                velocities: assignment.start.velocities.clone(),
                forces: Vec::new(),
            },
            assignment,
            recording,
            own_rest,
            single,
            first_touch: 0,
            added,
        };
        let count = if assignment.has_sticky_spheres() { positions.len() } else { 0 };
        let first_touch = (1..own.steps.len()).find(|&moment| (0..count).any(|it| own.touches(it, moment)));
        Self { first_touch: first_touch.unwrap_or(own.steps.len()), ..own }
    }

    pub fn positions(&self, moment: usize) -> &'a [DVec3] {
        &self.recording.positions.moments[moment - self.added]
    }

    /// How far its digits, or f32, may leave a particle from where it is on a sticky sphere; in m.
    pub fn blur_of_contact(&self) -> f64 {
        let sizes = self.assignment.reference.colliders.iter().map(|it| it.center.abs().max_element() + it.radius);
        let size = sizes.fold(0.0, f64::max);
        self.recording.positions.digits.rounding(size) + SINGLE * size
    }

    /// Whether a particle is inside a sticky sphere at a moment, or nearer to one than it has just moved.
    pub fn touches(&self, particle: usize, moment: usize) -> bool {
        let at =
            |moment: usize| if moment == 0 { self.start.positions[particle] } else { self.positions(moment)[particle] };
        let (reference, moved) = (&self.assignment.reference, at(moment).distance(at(moment.saturating_sub(1))));
        let skin = THICKEST_SKIN * self.assignment.size(Dial::Skin) + 2.0 * self.blur_of_contact();
        clearance(at(moment), reference.points[particle].radius, &reference.colliders) <= moved + skin
    }

    /// Whether the particle that has missed, or one that is joined to it, touches a sticky sphere then or just before.
    pub fn is_near_a_touch(&self, &Miss { particle, moment, .. }: &Miss) -> bool {
        let joined =
            self.assignment.links.iter().filter(|link| link.ends.contains(&particle)).flat_map(|link| link.ends);
        joined.chain([particle]).any(|particle| (moment - 1..=moment).any(|moment| self.touches(particle, moment)))
    }

    /// The substeps after which a particle has touched a sticky sphere and never moves again; infinite if there are none.
    pub fn held_from(&self, particle: usize) -> f64 {
        let last = self.steps.len() - 1;
        let still = (1..=last).rev().take_while(|&it| self.positions(it)[particle] == self.positions(last)[particle]);
        let first = still.last().filter(|&first| (first - 1..=first).any(|moment| self.touches(particle, moment)));
        first.map_or(f64::INFINITY, |first| self.steps[first])
    }

    /// Whether each particle that is ever inside a sticky sphere stays just there.
    pub fn stay_inside(&self) -> bool {
        let (reference, last) = (&self.assignment.reference, self.steps.len() - 1);
        let (end, deepest) = (self.positions(last), -2.0 * self.blur_of_contact());
        (1..last).flat_map(|moment| self.positions(moment).iter().zip(end).zip(&reference.points)).all(
            |((place, end), point)| place == end || clearance(*place, point.radius, &reference.colliders) > deepest,
        )
    }

    pub fn velocities(&self, moment: usize) -> Option<&'a [DVec3]> {
        Some(&self.recording.velocities.as_ref()?.moments[moment - self.added])
    }
}
