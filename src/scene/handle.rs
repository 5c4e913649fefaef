//! Typed references to the parts of a scene.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::{Attractor, Body, Cloth, Collider, Particle, Rod, Rope, Scene, Spring, Track};
use crate::error::Invalid;
use sealed::Key;

/// Something that can be added to a [`Scene`].
pub trait Part: sealed::Stored {}

mod sealed {
    /// A bound on `Part` would else let other crates call these.
    #[derive(Debug)]
    pub struct Key;

    pub trait Stored: Sized + crate::scene::removal::Refers {
        /// The name of its table in a scene file.
        const TABLE: &'static str;
        fn all(scene: &super::Scene, _: Key) -> &Vec<Self>;
        fn all_mut(scene: &mut super::Scene, _: Key) -> &mut Vec<Self>;
    }
}

macro_rules! parts {
    ($($part:ty: $table:literal in $field:ident),* $(,)?) => {$(
        impl Part for $part {}
        impl sealed::Stored for $part {
            const TABLE: &'static str = $table;
            fn all(scene: &Scene, _: Key) -> &Vec<Self> {
                &scene.$field
            }
            fn all_mut(scene: &mut Scene, _: Key) -> &mut Vec<Self> {
                &mut scene.$field
            }
        }
    )*};
}

parts! {
    Particle: "particle" in particles,
    Spring: "spring" in springs,
    Rod: "rod" in rods,
    Attractor: "attractor" in attractors,
    Track: "track" in tracks,
    Rope: "rope" in ropes,
    Cloth: "cloth" in cloths,
    Collider: "collider" in colliders,
    Body: "body" in bodies,
}

/// Names one part of the scene that returned it, and the same part in that scene's clones and simulations.
pub struct Handle<T> {
    pub(crate) index: usize,
    kind: PhantomData<fn() -> T>,
}

impl<T: Part> Handle<T> {
    /// How many parts of its kind were added before it. That stays the same when one of those is removed.
    pub fn number(self) -> usize {
        self.index
    }

    pub(crate) fn new(index: usize) -> Self {
        Self { index, kind: PhantomData }
    }

    pub(crate) fn push(scene: &mut Scene, part: T) -> Self {
        T::all_mut(scene, Key).push(part);
        Self::new(T::all(scene, Key).len() - 1)
    }

    pub(crate) fn get(self, scene: &Scene) -> Result<&T, Invalid> {
        T::all(scene, Key).get(self.index).ok_or_else(|| self.foreign())
    }

    pub(super) fn foreign(self) -> Invalid {
        Invalid::new("", format!("this scene has no {self:?}")).hint("use a handle from the same scene")
    }
}

impl Scene {
    pub(crate) fn part_mut<T: Part>(&mut self, handle: Handle<T>) -> Result<&mut T, Invalid> {
        handle.get(self)?;
        Ok(&mut T::all_mut(self, Key)[handle.index])
    }

    /// The handles of every part of one kind, in the order added. For a scene file, that is the file's order.
    pub fn handles<T: Part>(&self) -> impl ExactSizeIterator<Item = Handle<T>> + use<T> {
        let removed = self.removed.clone();
        (0..T::all(self, Key).len()).map(move |index| removed.shown(Handle::new(index)))
    }

    /// A rope's name, if it has one.
    pub fn rope_name(&self, rope: Handle<Rope>) -> crate::error::Result<Option<&str>> {
        Ok(self.own(rope)?.get(self)?.name.as_deref())
    }
}

// Deriving these would ask the same of `T`.
impl<T> Copy for Handle<T> {}
impl<T> Eq for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<T> Hash for Handle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl<T: Part> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", T::TABLE, self.index)
    }
}
