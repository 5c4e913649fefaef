//! What bodies and colliders touch, and when that begins and ends.

use glam::DVec3;

use super::Simulation;
use crate::error::Result;
use crate::scene::{Handle, Place, Scene, Thing};
use crate::state::{Side, State};

/// Two parts that press on each other. The second is a body or a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// Of two bodies, the earlier is first.
    pub things: [Thing; 2],
    /// On the first, in N: the mean over the frame.
    pub force: DVec3,
}

impl Contact {
    /// If one of the two is this, the other.
    pub fn other_than(&self, thing: impl Into<Thing>) -> Option<Thing> {
        let thing = thing.into();
        self.things.iter().position(|&it| it == thing).map(|own| self.things[1 - own])
    }
}

/// A change in what touches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ContactEvent {
    /// They touched in this frame, however briefly, and did not in the one before.
    Began(Contact),
    /// They no longer touch. This is their contact as it last was.
    Ended(Contact),
}

/// Turns the states of one simulation into [`ContactEvent`]s.
#[derive(Clone, Debug, Default)]
pub struct ContactWatch {
    last: Option<State>,
    touching: Vec<Contact>,
}

impl ContactWatch {
    /// Advances a simulation by a frame, and gives the events since the last call.
    pub fn step(&mut self, simulation: &mut Simulation) -> Result<Vec<ContactEvent>> {
        pollster::block_on(self.step_async(simulation))
    }

    /// [`step`](Self::step), for callers that have an executor of their own.
    pub async fn step_async(&mut self, simulation: &mut Simulation) -> Result<Vec<ContactEvent>> {
        self.last = Some(simulation.read_async().await?);
        simulation.step_async().await?;
        let state = simulation.read_async().await?;
        self.update(simulation, &state)
    }

    /// The same, for a program that steps and reads by itself. Give it every frame's state, or a blow that is over between two may be missed.
    pub fn update(&mut self, simulation: &Simulation, state: &State) -> Result<Vec<ContactEvent>> {
        let now = simulation.contacts(self.last.as_ref(), state)?;
        let pairs = |all: &[Contact]| std::collections::HashSet::<_>::from_iter(all.iter().map(|it| it.things));
        let (old, new) = (pairs(&self.touching), pairs(&now));
        let ended = self.touching.iter().filter(|it| !new.contains(&it.things)).copied().map(ContactEvent::Ended);
        let events =
            ended.chain(now.iter().filter(|it| !old.contains(&it.things)).copied().map(ContactEvent::Began)).collect();
        (self.last, self.touching) = (Some(state.clone()), now);
        Ok(events)
    }
}

impl Simulation {
    /// Each pair of a body or a collider and another part that pressed on each other in the frame that ends in a state of
    /// this simulation. It is found as [`collider_loads`](Self::collider_loads) is.
    pub fn contacts(&self, before: Option<&State>, state: &State) -> Result<Vec<Contact>> {
        let (mut all, mut places) = (Vec::<Contact>::new(), std::collections::HashMap::new());
        for (sides, force) in self.reactions(before, state)?.pairs {
            let things = sides.map(|side| self.scene.shown_thing(thing_at(&self.scene, side)));
            let place = *places.entry(things).or_insert(all.len());
            match all.get_mut(place) {
                Some(contact) => contact.force += force,
                None => all.push(Contact { things, force }),
            }
        }
        Ok(all)
    }
}

fn thing_at(scene: &Scene, side: Side) -> Thing {
    match side {
        Side::Particle(particle) => match scene.locate(particle).map(|(point, _)| point.0) {
            Ok(Place::Loose(index)) => Thing::Particle(Handle::new(index)),
            Ok(Place::OnRope { rope, .. }) => Thing::Rope(Handle::new(rope)),
            Ok(Place::OnCloth { cloth, .. }) => Thing::Cloth(Handle::new(cloth)),
            Err(_) => Thing::Body(Handle::new((particle - scene.first_body()) / 2)),
        },
        Side::Collider(index) => Thing::Collider(Handle::new(index)),
        Side::Link(_) | Side::Rail | Side::Buffer => unreachable!("reactions have only particles and colliders"),
    }
}
