//! Cloth in a running simulation: what is left of it, cutting it, and the forces in its scene.

use glam::DVec3;

use super::{Engine, Simulation};
use crate::error::Result;
use crate::measure::same_size;
use crate::reference::Xpbd;
use crate::scene::{Cloth, Handle, check};
use crate::schedule::Schedule;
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

    /// Parts each of a cloth's threads that now passes through a blade: a triangle, with its corners in m. Returns
    /// how many that were. It waits for the backend, and sets it up again if there were any.
    pub fn cut_cloth(&mut self, cloth: Handle<Cloth>, blade: [impl Into<DVec3>; 3]) -> Result<usize> {
        let blade = blade.map(Into::into);
        blade.iter().try_for_each(|&corner| check::vector("blade", corner, "m"))?;
        let mut state = self.read()?;
        let (own, earlier) = (cloth.get(&self.scene)?, &self.scene.cloths[..cloth.index]);
        let first_thread: usize = earlier.iter().map(|cloth| cloth.lines().count()).sum();
        let first = self.scene.number_of(cloth.particle(0))?;
        let severed = own.lines().enumerate().filter(|(number, line)| {
            !state.is_torn(first_thread + number) && pierces(line.ends.map(|end| state.positions[first + end]), blade)
        });
        let severed: Vec<usize> = severed.map(|(number, _)| number).collect();
        if !severed.is_empty() {
            self.change(|scene| {
                let cuts = &mut scene.part_mut(cloth)?.cuts;
                cuts.extend(&severed);
                cuts.sort_unstable();
                Ok(())
            })?;
            state.memory.torn.extend(severed.iter().map(|number| first_thread + number));
            state.memory.torn.sort_unstable();
            self.restore(&state)?;
        }
        Ok(severed.len())
    }

    /// Cuts are part of the scene, since tethers go round them.
    pub(super) fn mend_cuts(&mut self) -> Result<()> {
        if self.scene.cloths.iter().any(|cloth| !cloth.cuts.is_empty()) {
            let mut scene = self.scene.clone();
            scene.cloths.iter_mut().for_each(|cloth| cloth.cuts.clear());
            let schedule = Schedule::new(&scene)?;
            self.engine = Engine::new(&scene, &schedule, self.options.clone())?;
            (self.scene, self.schedule) = (scene, schedule);
        }
        Ok(())
    }

    /// The reference, one `xpbd` substep after a state. That finds the forces, whichever backend the state came from.
    pub(crate) fn a_substep_after(&self, state: &State) -> Xpbd {
        let mut reference = Xpbd::new(&self.scene, self.schedule.h);
        reference.load(state);
        reference.advance(&self.schedule.program.sweeps, &self.schedule.stride(&self.scene, state.frame, 1));
        reference
    }
}

/// A particle that lies in the blade's plane counts as behind it, so that a cut along a row still parts the cloth.
fn pierces([from, to]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let normal = (b - a).cross(c - a);
    let [before, after] = [from, to].map(|end| (end - a).dot(normal));
    let point = from.lerp(to, before / (before - after));
    (before > 0.0) != (after > 0.0)
        && [[a, b], [b, c], [c, a]].iter().all(|&[p, q]| (q - p).cross(point - p).dot(normal) >= 0.0)
}
