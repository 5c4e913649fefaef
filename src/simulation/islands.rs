//! What each island of a scene has been given, and why.

use std::fmt;

use super::Simulation;
use crate::error::Result;
use crate::scene::{Integrator, Subset};
use crate::solver::plan::Group;
use crate::solver::xpbd::pace;
use crate::state::{Pace, State};

/// So many rows of parts are named, and the rest are counted.
const MOST_NAMED: usize = 4;

/// One or more islands that are stepped alike. An island is a set of parts that nothing else in the scene can touch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IslandGroup {
    /// How many islands it has. All copies of a repeated part are in one.
    pub islands: usize,
    /// Their particles, ropes, cloths and bodies by the keys of a scene file, as in `particle.3, rope.0–2`.
    pub parts: String,
    /// How many particles those have.
    pub particles: usize,
    /// The colliders that they can reach, by their places in the scene.
    pub colliders: Vec<usize>,
    /// Their method; never `Auto`.
    pub integrator: Integrator,
    /// What calls for that method, in words.
    pub reason: String,
    /// Their substeps in each frame, before their measured error shortens any.
    pub substeps: u32,
    /// The substeps that they need to be stable and accurate, whatever the scene has asked for.
    pub substeps_needed: u32,
    /// The name of the backend's fast path that steps them, if one does.
    pub fast_path: Option<&'static str>,
}

impl fmt::Display for IslandGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parts, integrator, reason, substeps, substeps_needed: needed, .. } = self;
        let count = if self.islands > 1 { format!(" ({} islands)", self.islands) } else { String::new() };
        let plural = if *substeps == 1 { "" } else { "s" };
        let why = if substeps == needed { "as needed".into() } else { format!("of {needed} needed") };
        write!(f, "{parts}{count}: {integrator} for {reason}; {substeps} substep{plural}, {why}")?;
        self.fast_path.map_or(Ok(()), |name| write!(f, "; fast path: {name}"))
    }
}

impl Simulation {
    /// The scene's islands, with alike ones together. Pushing or moving things can bring islands within each other's
    /// reach, and they are then joined.
    pub fn islands(&self) -> Vec<IslandGroup> {
        (0..self.plan.groups.len()).map(|index| self.group(index)).collect()
    }

    /// The one of [`islands`](Self::islands) that has a particle.
    pub fn island_of(&self, particle: usize) -> Result<IslandGroup> {
        self.scene.locate(particle)?;
        Ok(self.group(self.plan.locate(particle).0))
    }

    /// The integrator that steps the most moving particles; never `Auto`. Each of the [`islands`](Self::islands) has
    /// its own.
    pub fn integrator(&self) -> Integrator {
        self.plan.groups[self.plan.main].schedule.integrator
    }

    /// Whether an integrator steps any of the [`islands`](Self::islands).
    pub fn uses(&self, integrator: Integrator) -> bool {
        self.plan.uses(integrator)
    }

    /// The most substeps that any island has in a frame, before their measured error shortens any.
    pub fn substeps(&self) -> u32 {
        self.plan.groups.iter().map(|group| group.schedule.substeps).max().unwrap_or(1)
    }

    /// The same, or the most that the stretch of a cloth has asked for, up to a state of this simulation.
    pub fn most_substeps(&self, state: &State) -> u32 {
        self.substeps_in(state, |pace| pace.highest).into_iter().fold(1, u32::max)
    }

    /// For each group, its substeps at the level that is picked from its pace in a state of this simulation.
    pub(crate) fn substeps_in(&self, state: &State, level: fn(&Pace) -> u32) -> Vec<u32> {
        let mut all = Vec::from_iter(self.plan.groups.iter().map(|group| group.schedule.substeps));
        for (&particle, pace) in &state.memory.paces {
            let group = self.plan.locate(particle).0;
            all[group] = all[group].max(pace::substeps(self.plan.groups[group].schedule.substeps, level(pace)));
        }
        all
    }

    /// The name of the fast path that steps the most moving particles, if one does. The tests ask, so as to reach each.
    #[doc(hidden)]
    pub fn fast_path(&self) -> Option<&'static str> {
        self.group(self.plan.main).fast_path
    }

    fn group(&self, index: usize) -> IslandGroup {
        let Group { subset, numbering, schedule, islands, .. } = &self.plan.groups[index];
        let (key, what) = &schedule.reason;
        IslandGroup {
            islands: *islands,
            parts: parts(subset),
            particles: numbering.particles.count(),
            colliders: subset.colliders.clone(),
            integrator: schedule.integrator,
            reason: if key.is_empty() { (*what).into() } else { format!("{what} ({key})") },
            substeps: schedule.substeps,
            substeps_needed: schedule.substeps_needed,
            fast_path: if self.needs_other_solvers() { None } else { self.engine.solver(index).fast_path() },
        }
    }
}

fn parts(subset: &Subset) -> String {
    let tables =
        [("particle", &subset.particles), ("rope", &subset.ropes), ("cloth", &subset.cloths), ("body", &subset.bodies)];
    let rows =
        tables.into_iter().flat_map(|(table, all)| all.chunk_by(|a, b| a + 1 == *b).map(move |row| (table, row)));
    let name = |(table, row): (&str, &[usize])| match row {
        [first, .., last] => format!("{table}.{first}–{last}"),
        _ => format!("{table}.{}", row[0]),
    };
    let named = Vec::from_iter(rows.clone().take(MOST_NAMED).map(name)).join(", ");
    let more: usize = rows.skip(MOST_NAMED).map(|(_, row)| row.len()).sum();
    if more > 0 { format!("{named} and {more} more") } else { named }
}
