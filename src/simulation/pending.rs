//! What calls between steps have asked for, and how that reaches the engine. So no such call waits for a device.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::{Engine, Simulation};
use crate::error::Result;
use crate::model::controls::{Edit, Force};

#[derive(Default)]
pub struct Pending {
    /// By particle. The forces last for the next frame; an edit comes with an impulse, in N·s.
    pub forces: BTreeMap<usize, Force>,
    pub edits: BTreeMap<usize, (Edit, DVec3)>,
    /// The steady forces of the last frame, in N.
    pub last_forces: BTreeMap<usize, DVec3>,
    /// Links that are to part.
    pub cuts: Vec<usize>,
    pub has_keyframes: bool,
}

impl Pending {
    /// Gives the forces' particles new numbers. Nothing else is pending after a read.
    pub fn renumber(&mut self, number: impl Fn(usize) -> Option<usize>) {
        let force = |it: &Force| number(it.particle).map(|particle| (particle, Force { particle, ..*it }));
        self.forces = self.forces.values().filter_map(force).collect();
        self.last_forces = self.last_forces.iter().filter_map(|(&old, &it)| Some((number(old)?, it))).collect();
    }

    pub fn steady_forces(&self) -> BTreeMap<usize, DVec3> {
        self.forces.values().map(|force| (force.particle, force.steady)).collect()
    }
}

impl Simulation {
    /// It waits for the device only to cut, or if the plan needs other solvers.
    pub(super) async fn apply_pending(&mut self) -> Result<()> {
        if self.needs_other_solvers() || !self.pending.cuts.is_empty() {
            self.engine.finish().await?;
            self.check()?;
            let mut state = self.exact_snapshot().await?;
            self.take_up_plan()?;
            let edits = self.take_edits();
            state.edit(&self.scene, &edits);
            state.cut(&self.scene, &std::mem::take(&mut self.pending.cuts));
            state.stop_pins(&self.scene);
            self.restore(&state)?;
        }
        self.take_up_plan()?;
        if !self.pending.edits.is_empty() {
            let (all, now) = (self.take_edits().into_iter(), self.now(0));
            for (index, edits) in self.plan.distribute(all, |edit| &mut edit.particle).iter().enumerate() {
                if !edits.is_empty() {
                    self.engine.edit(index, edits, &now)?;
                }
            }
        }
        Ok(())
    }

    /// If that takes other solvers, they are left without a state.
    pub(super) fn take_up_plan(&mut self) -> Result<()> {
        if self.needs_other_solvers() {
            self.engine = Engine::new(&self.plan, &mut self.options)?;
        } else if !Arc::ptr_eq(&self.plan, &self.engine.plan) {
            self.engine.retune(&self.plan)?;
        }
        if std::mem::take(&mut self.pending.has_keyframes) {
            self.engine.set_keyframes(&self.scene);
        }
        Ok(())
    }

    pub(super) fn needs_other_solvers(&self) -> bool {
        !Arc::ptr_eq(&self.plan, &self.engine.plan) && !self.plan.is_built_like(&self.engine.plan)
    }

    fn take_edits(&mut self) -> Vec<Edit> {
        let all = std::mem::take(&mut self.pending.edits);
        let masses =
            all.values().any(|it| it.1 != DVec3::ZERO).then(|| self.scene.masses(&self.scene.windings(self.time())));
        let kick = |edit: &Edit, impulse| masses.as_ref().map_or(DVec3::ZERO, |all| impulse / all[edit.particle]);
        all.into_values()
            .map(|(edit, impulse)| Edit { velocity: edit.velocity + kick(&edit, impulse), ..edit })
            .collect()
    }
}
