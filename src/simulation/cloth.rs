//! Cloth in a running simulation: what is left of it, and the forces in its scene.

use super::Simulation;
use crate::error::Result;
use crate::measure::same_size;
use crate::reference::Xpbd;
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
        let threads = self.scene.threads().take(state.memory.torn.last().map_or(0, |last| last + 1)).enumerate();
        Ok(threads.filter(|(number, _)| state.is_torn(*number)).map(|(_, (_, line))| line.ends).collect())
    }

    /// The reference, one `xpbd` substep after a state. That finds the forces, whichever backend the state came from.
    pub(crate) fn a_substep_after(&self, state: &State) -> Xpbd {
        let mut reference = Xpbd::new(&self.scene, self.schedule.h);
        reference.load(state);
        reference.advance(&self.schedule.program.sweeps, &self.schedule.stride(&self.scene, state.frame, 1));
        reference
    }
}
