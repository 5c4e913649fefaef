//! The forces over a whole frame. A jerk can come and go between two states.

use std::borrow::Cow;

use glam::DVec3;

use super::{PinForce, Probe, Simulation};
use crate::error::Result;
use crate::measure::same_size;
use crate::scene::{Handle, Integrator, Rope};
use crate::solver::interface::{OnHost, Order};
use crate::solver::xpbd::reference::Xpbd;
use crate::state::State;

/// The forces over one frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loads {
    /// In the order of [`Simulation::tensions`].
    pub links: Vec<LinkLoad>,
    /// The mean of each of [`Simulation::pin_forces`].
    pub pins: Vec<PinForce>,
}

/// The tension in one link over a frame, in N.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinkLoad {
    /// The numbers of its two particles.
    pub particles: [usize; 2],
    /// Its mean over the frame.
    pub mean: f64,
    /// The most at any moment of the frame. In what does not stretch, a jerk is spread over a millisecond or two.
    pub peak: f64,
}

/// In a group's own numbers.
#[derive(Default)]
struct Tally {
    /// The mean and the peak of each constraint, and then of each thread that is a spring.
    links: Vec<[f64; 2]>,
    forces: Vec<DVec3>,
}

impl Tally {
    fn add(&mut self, share: f64, tensions: &[f64], forces: &[DVec3]) {
        self.links.resize(tensions.len(), [0.0, f64::MIN]);
        self.forces.resize(forces.len(), DVec3::ZERO);
        self.links.iter_mut().zip(tensions).for_each(|(link, &it)| *link = [link[0] + share * it, link[1].max(it)]);
        self.forces.iter_mut().zip(forces).for_each(|(sum, &force)| *sum += share * force);
    }

    fn add_moment(&mut self, share: f64, probe: &Probe) {
        let (mut tensions, forces) = (probe.tensions(), probe.forces_of_links());
        tensions.extend(probe.spring_threads().iter().map(|thread| thread.newtons));
        self.add(share, &tensions, &forces);
    }
}

impl Simulation {
    /// The forces over the frame that ends in a state of this simulation.
    ///
    /// The implicit solver keeps those of its links in the state. For the rest the reference steps that frame again, from the state
    /// `before` it; without that, they are those of the state's own moment.
    pub fn loads(&self, before: Option<&State>, state: &State) -> Result<Loads> {
        same_size(&self.scene, state)?;
        let before = before.filter(|it| it.frame + 1 == state.frame && same_size(&self.scene, it).is_ok());
        let (mut links, mut threads, mut forces) = (Vec::new(), Vec::new(), Vec::new());
        for probe in self.probes(state) {
            let (numbering, count) = (&probe.group.numbering, probe.scene.first_thread());
            let before = before.filter(|_| probe.integrator() != Integrator::Implicit);
            let again = before.map(|before| replayed(&self.probe(probe.group, before)));
            let tally =
                if probe.group.schedule.solves_links() && state.frame > 0 && !probe.state.memory.loads.is_empty() {
                    recorded(&probe, again.map_or_else(|| probe.forces_of_xpbd(), |it| it.forces))
                } else {
                    again.unwrap_or_else(|| of_a_moment(&probe))
                };
            numbering.links.place(&tally.links[..count], &mut links, self.scene.first_thread());
            numbering.particles.place(&tally.forces, &mut forces, state.positions.len());
            let ends =
                probe.spring_threads().into_iter().map(|it| it.particles.map(|end| numbering.particles.whole(end)));
            threads.extend(ends.zip(tally.links[count..].iter().copied()));
        }
        let links = self.listed(state, links, threads).into_iter();
        Ok(Loads {
            links: links.map(|(particles, [mean, peak])| LinkLoad { particles, mean, peak }).collect(),
            pins: self.on_pins(state, &forces),
        })
    }

    /// The most that any segment of a rope has pulled since the start, in N, up to a state of this simulation. `None`
    /// if it is stepped as plain springs.
    pub fn peak_tension(&self, rope: Handle<Rope>, state: &State) -> Result<Option<f64>> {
        same_size(&self.scene, state)?;
        let rope = self.scene.own(rope)?;
        let group = self.plan.groups.iter().find(|group| group.subset.ropes.contains(&rope.index));
        let loads = state
            .memory
            .loads
            .get(self.scene.first_constraint(rope.index)..self.scene.first_constraint(rope.index + 1));
        let is_kept = group.is_some_and(|group| group.schedule.solves_links());
        Ok(loads.filter(|_| is_kept).map(|loads| loads.iter().map(|load| load.highest).fold(0.0, f64::max)))
    }
}

fn of_a_moment(probe: &Probe) -> Tally {
    let mut tally = Tally::default();
    tally.add_moment(1.0, probe);
    tally
}

/// The solver records its constraints alone, so bending is as it is in the state. `forces` are those of any cloth.
fn recorded(probe: &Probe, mut forces: Vec<DVec3>) -> Tally {
    let loads = &probe.state.memory.loads;
    let mut links = Vec::from_iter(loads.iter().map(|it| [it.mean, it.peak.max(it.mean)]));
    let fixed = Vec::from_iter(probe.scene.point_masses().map(|point| point.fixed));
    for (constraint, load) in probe.scene.constraints().zip(loads) {
        let [a, b] = constraint.ends;
        let [held, other] = if fixed[a] { [a, b] } else { [b, a] };
        (forces[held], forces[other]) = (forces[held] + load.pull, forces[other] - load.pull);
    }
    for (constraint, [a, b], force) in probe.bending_forces() {
        links[constraint] = links[constraint].map(|tension| tension + force.dot(probe.direction([a, b])));
        (forces[a], forces[b]) = (forces[a] + force, forces[b] - force);
    }
    probe.add_riders(&mut forces);
    Tally { links, forces }
}

/// Over the frame that follows a probe's state.
fn replayed(start: &Probe) -> Tally {
    let (scene, schedule, mut tally) = (&*start.scene, &start.group.schedule, Tally::default());
    let (strides, share) = (schedule.frame(scene, start.state.frame).pieces(1), f64::from(schedule.substeps).recip());
    if schedule.integrator == Integrator::Xpbd {
        let mut reference = Xpbd::new(scene, schedule);
        reference.load(scene, &start.state);
        let stride = schedule.stride_from(scene, &start.state, schedule.substeps_after(&start.state));
        reference.observed(&Order::new(&schedule.program, stride), |now| {
            let forces = Vec::from_iter((0..start.state.positions.len()).map(|it| now.force_on(it, stride.h)));
            tally.add(f64::from(stride.substeps).recip(), &now.tensions, &forces);
        });
        return tally;
    }
    // By the trapezoidal rule.
    let mut reference = crate::solver::reference(scene, schedule);
    reference.load(scene, &start.state);
    tally.add_moment(share / 2.0, start);
    for stride in strides {
        reference.advance(&Order::new(&schedule.program, stride));
        let mut state = State::empty(start.state.frame, stride.time + stride.h, start.state.positions.len());
        reference.read(&mut state);
        let probe = Probe { group: start.group, scene: Cow::Borrowed(scene), state: Cow::Owned(state) };
        tally.add_moment(if stride.ends_frame { share / 2.0 } else { share }, &probe);
    }
    tally
}
