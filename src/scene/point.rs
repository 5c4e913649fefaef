//! Naming any one particle, and finding its number.

use std::ops::Range;

use glam::DVec3;

use super::{Cloth, Handle, Particle, Path, Rope, Scene};
use crate::error::{Invalid, Result, suggest};

/// Any one particle: a [`Particle`]'s handle converts into one, and `particle` on the handle of a rope or a cloth
/// picks one of theirs. Where there are copies, it is the one in the first copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point(pub(crate) Place);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Loose(usize),
    OnRope { rope: usize, index: i64 },
    OnCloth { cloth: usize, index: i64 },
}

impl Place {
    fn part(self) -> &'static str {
        match self {
            Self::Loose(_) => "particle",
            Self::OnRope { .. } => "rope",
            Self::OnCloth { .. } => "cloth",
        }
    }
}

impl From<Handle<Particle>> for Point {
    fn from(particle: Handle<Particle>) -> Self {
        Self(Place::Loose(particle.index))
    }
}

impl Handle<Rope> {
    /// One of the rope's particles. A negative index counts from the end: −1 is the last.
    pub fn particle(self, index: i64) -> Point {
        Point(Place::OnRope { rope: self.index, index })
    }
}

impl Handle<Cloth> {
    /// One of the cloth's particles. A negative index counts from the end: −1 is the last.
    pub fn particle(self, index: i64) -> Point {
        Point(Place::OnCloth { cloth: self.index, index })
    }
}

impl Scene {
    /// The number of a particle in a [`State`](crate::State) and in output files.
    pub fn number_of(&self, point: impl Into<Point>) -> Result<usize> {
        let point = point.into();
        self.validate_parts()?;
        self.check_point("", point, self.ropes.len())?;
        Ok(self.numbering()(point))
    }

    /// The reverse. In a repeated part, it is the point of which that particle is a copy.
    pub fn point_of(&self, particle: usize) -> Result<Point> {
        self.validate_parts()?;
        Ok(self.locate(particle)?.0)
    }

    /// The numbers of a cloth's particles.
    pub fn particles_of_cloth(&self, cloth: Handle<Cloth>) -> Result<Range<usize>> {
        let first = self.number_of(cloth.particle(0))?;
        Ok(first..first + cloth.get(self)?.particle_count())
    }

    /// The numbers of a rope's own particles, those of all its copies in turn. A tied end is not among them.
    pub fn particles_of(&self, rope: Handle<Rope>) -> Result<Range<usize>> {
        let count = rope.get(self)?.particle_count();
        let first = self.rope_starts()[rope.index];
        Ok(first..first.saturating_add(count))
    }

    /// Finds a particle by its name, or one of a named rope's or cloth's by a name such as `cord[-1]`.
    pub fn find(&self, name: &str) -> Result<Point> {
        let loose = self.particles.iter().map(|particle| particle.name.as_deref());
        Ok(Names::new(
            loose,
            self.ropes.iter().map(|rope| rope.name.as_deref()),
            self.cloths.iter().map(|cloth| cloth.name.as_deref()),
        )?
        .find(name)?)
    }

    pub(crate) fn rope_starts(&self) -> Vec<usize> {
        let start =
            |next: &mut usize, rope: &Rope| Some(std::mem::replace(next, next.saturating_add(rope.particle_count())));
        self.ropes.iter().scan(self.loose_count(), start).collect()
    }

    /// Gives the number of any point of a valid scene.
    pub(crate) fn numbering(&self) -> impl Fn(Point) -> usize {
        let (starts, cloths) = (self.rope_starts(), self.placed_cloths().map(|(first, _)| first).collect::<Vec<_>>());
        move |point| match self.untie(point) {
            Place::Loose(index) => index,
            Place::OnRope { rope, index } => starts[rope] + index as usize - self.ropes[rope].own().start,
            Place::OnCloth { cloth, index } => cloths[cloth] + index as usize,
        }
    }

    /// Where a point of a valid scene starts.
    pub(crate) fn start_of(&self, point: Point) -> DVec3 {
        match self.untie(point) {
            Place::Loose(index) => self.particles[index].position,
            Place::OnRope { rope, index } => self.ropes[rope].point(index as usize),
            Place::OnCloth { cloth, index } => self.cloths[cloth].point(index as usize),
        }
    }

    /// If a point of a valid scene is held: the path that it follows, which may go nowhere.
    pub(crate) fn hold(&self, point: Point) -> Option<Path> {
        match self.untie(point) {
            Place::Loose(index) => {
                self.particles[index].fixed.then(|| self.particles[index].path.clone().unwrap_or_default())
            }
            Place::OnRope { rope, index } => {
                let (rope, index) = (&self.ropes[rope], index as usize);
                let path = rope.path_of(index).map(|number| rope.moves[number].1.clone());
                rope.pinned().any(|pin| pin == index).then(|| path.unwrap_or_default())
            }
            Place::OnCloth { cloth, index } => {
                let (cloth, index) = (&self.cloths[cloth], index as usize);
                let path = cloth.path_of(index).map(|number| cloth.moves[number].1.clone());
                cloth.held()[index].then(|| path.unwrap_or_default())
            }
        }
    }

    /// Follows ties to the particle that a point really is. Its index counts from the start.
    pub(crate) fn untie(&self, Point(mut place): Point) -> Place {
        while let Place::OnRope { rope: number, index } = place {
            let rope = &self.ropes[number];
            let index = index.rem_euclid(rope.particles as i64);
            match rope.tie_at(index as usize) {
                Some(Point(tied)) => place = tied,
                None => return Place::OnRope { rope: number, index },
            }
        }
        match place {
            Place::OnCloth { cloth, index } => {
                Place::OnCloth { cloth, index: index.rem_euclid(self.cloths[cloth].particle_count() as i64) }
            }
            loose => loose,
        }
    }

    /// Checks that a point exists among the particles, the cloths and the first `ropes` ropes.
    pub(crate) fn check_point(&self, key: &str, Point(place): Point, ropes: usize) -> Result<(), Invalid> {
        match place {
            Place::Loose(index) => {
                Handle::<Particle>::new(index).get(self).map(drop).map_err(|foreign| foreign.within(key))
            }
            Place::OnCloth { cloth, index } => Handle::<Cloth>::new(cloth)
                .get(self)
                .map_err(|foreign| foreign.within(key))?
                .resolve(key, index)
                .map(drop),
            Place::OnRope { rope, index } => {
                Handle::<Rope>::new(rope).get(self).map_err(|foreign| foreign.within(key))?.resolve(key, index)?;
                if rope < ropes {
                    return Ok(());
                }
                let hint = "put that rope first; for a loop, give `points` and `closed = true`";
                Err(Invalid::new(key, "a rope can only be tied to an earlier rope").hint(hint))
            }
        }
    }
}

/// The names of a scene's particles, ropes and cloths.
pub struct Names {
    places: std::collections::BTreeMap<String, Place>,
}

impl Names {
    pub fn new<'a>(
        loose: impl Iterator<Item = Option<&'a str>>,
        ropes: impl Iterator<Item = Option<&'a str>>,
        cloths: impl Iterator<Item = Option<&'a str>>,
    ) -> Result<Self, Invalid> {
        let loose = loose.enumerate().map(|(index, name)| (name, "particle", index, Place::Loose(index)));
        let ropes = ropes.enumerate().map(|(rope, name)| (name, "rope", rope, Place::OnRope { rope, index: 0 }));
        let cloths = cloths.enumerate().map(|(cloth, name)| (name, "cloth", cloth, Place::OnCloth { cloth, index: 0 }));
        let mut places = std::collections::BTreeMap::new();
        for (name, table, index, place) in loose.chain(ropes).chain(cloths) {
            if let Some(name) = name.filter(|name| places.insert(name.to_string(), place).is_some()) {
                let key = format!("{table}.{index}.name");
                return Err(Invalid::new(key, format!("`{name}` is already taken")).hint("give each its own name"));
            }
        }
        Ok(Self { places })
    }

    pub fn find(&self, name: &str) -> Result<Point, Invalid> {
        let indexed = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
        let indexed =
            indexed.and_then(|(rope, index)| Some((self.places.get(rope.trim())?, index.trim().parse().ok()?)));
        match (self.places.get(name), indexed) {
            (Some(&place @ Place::Loose(_)), _) => Ok(Point(place)),
            (_, Some((&Place::OnRope { rope, .. }, index))) => Ok(Point(Place::OnRope { rope, index })),
            (_, Some((&Place::OnCloth { cloth, .. }, index))) => Ok(Point(Place::OnCloth { cloth, index })),
            (Some(place), _) => Err(Invalid::new("", format!("`{name}` is a whole {}", place.part()))
                .hint(format!("name one of its particles, as in `{name}[0]` or `{name}[-1]`"))),
            (None, _) => {
                let known: Vec<&str> = self.places.keys().map(String::as_str).collect();
                Err(Invalid::new("", format!("no particle is called `{name}`")).hint(suggest(name, &known)))
            }
        }
    }
}
