//! Cloth in a running simulation: what is left of it, and the forces in its threads.

use super::{Simulation, Tension};
use crate::error::Result;
use crate::measure::same_size;
use crate::scene::Integrator;

use crate::state::State;

impl Simulation {
    /// The three particles of each of the cloths' triangles that is whole, in a state of this simulation.
    pub fn triangles(&self, state: &State) -> Result<Vec<[usize; 3]>> {
        same_size(&self.scene, state)?;
        let is_whole = state.wholeness(&self.scene);
        Ok(self.scene.triangles().map(|it| it.corners).filter(|corners| is_whole(corners)).collect())
    }

    /// The two particles of each of the cloths' threads that has torn or been cut, in a state of this simulation.
    pub fn torn(&self, state: &State) -> Result<Vec<[usize; 2]>> {
        same_size(&self.scene, state)?;
        let (first, last) = (self.scene.first_thread(), state.memory.parted.keys().last());
        let threads = (first..last.map_or(0, |last| last + 1)).zip(self.scene.threads());
        Ok(threads.filter(|(number, _)| !state.is_intact(*number)).map(|(_, (_, thread))| thread.ends).collect())
    }

    /// [`tensions`](Self::tensions), and those in the cloths' threads, which under an explicit method are among them.
    pub(crate) fn all_tensions(&self, state: &State) -> Result<Vec<Tension>> {
        Ok([self.tensions(state)?, self.thread_tensions(state, |method| method == Integrator::Xpbd)].concat())
    }

    /// Those in the cloths that some methods step.
    pub(super) fn thread_tensions(&self, state: &State, is_chosen: fn(Integrator) -> bool) -> Vec<Tension> {
        let mut all = Vec::new();
        for group in
            self.plan.groups.iter().filter(|it| !it.subset.cloths.is_empty() && is_chosen(it.schedule.integrator))
        {
            let renumbered =
                |it: Tension| Tension { particles: it.particles.map(|end| group.numbering.particles.whole(end)), ..it };
            all.extend(self.probe(group, state).thread_tensions().into_iter().map(renumbered));
        }
        all
    }
}
