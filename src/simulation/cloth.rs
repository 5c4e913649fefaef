//! Cloth in a running simulation: what is left of it, and the forces in its scene.

use super::{Simulation, Tension};
use crate::error::Result;
use crate::measure::same_size;
use crate::scene::Integrator;
use crate::solver::xpbd::reference::Xpbd;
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
        Ok(threads.filter(|(number, _)| state.is_torn(*number)).map(|(_, (_, constraint))| constraint.ends).collect())
    }

    /// [`tensions`](Self::tensions), and those in the cloths' threads, which under an explicit method are among them.
    pub(crate) fn all_tensions(&self, state: &State) -> Result<Vec<Tension>> {
        let mut all = self.tensions(state)?;
        if self.integrator() == Integrator::Xpbd {
            let inverse_masses = Vec::from_iter(self.scene.point_masses().map(|point| point.inverse_mass()));
            let threads = self.scene.threads().enumerate().filter(|(number, _)| !state.is_torn(*number));
            all.extend(threads.map(|(_, (_, constraint))| {
                let elongation = state.positions[constraint.ends[0]].distance(state.positions[constraint.ends[1]])
                    - constraint.law.rest_length;
                Tension {
                    particles: constraint.ends,
                    newtons: elongation * constraint.apparent_stiffness(&inverse_masses, self.schedule.h),
                }
            }));
        }
        Ok(all)
    }

    /// The reference, one `xpbd` substep after a state. That finds the forces, whichever backend the state came from.
    pub(crate) fn a_substep_after(&self, state: &State) -> Xpbd {
        let mut reference = Xpbd::new(&self.scene, self.schedule.h);
        reference.load(state);
        reference.advance(self.schedule.program.xpbd(), &self.schedule.stride(&self.scene, state.frame, 1));
        reference
    }
}
