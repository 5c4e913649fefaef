//! Where a run's energy has come from, and where it has gone.

use super::{Probe, Simulation};
use crate::error::Result;
use crate::measure::{Measures, same_size};
use crate::model::islands::Disturbance;
use crate::model::precision::origin;
use crate::scene::Integrator;
use crate::state::State;

/// The energy of the islands that `implicit` steps, since the start of the run. All energies are in J, and
/// `start + work` is the sum of the others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Ledger {
    /// Kinetic, gravitational and elastic together, at the start.
    pub start: f64,
    /// The same now.
    pub now: f64,
    /// Put in by paths, winches, drives and wind.
    pub work: f64,
    /// Lost in sliding on colliders, tracks and ropes, and in a winch that slips.
    pub friction: f64,
    /// Lost to the world's `drag` and to the air.
    pub drag: f64,
    /// Lost within springs and ropes, to their `damping` and `bending_damping`.
    pub damping: f64,
    /// Lost in strikes, and in the jerks of what does not stretch.
    pub impact: f64,
    /// What nothing physical explains: the error of the method. It is negative if that has gained energy.
    pub method: f64,
    /// The most substeps that any part has tried, counting those that it took back.
    pub substeps: u64,
}

impl Simulation {
    /// The ledger up to a state of this simulation. `None` if `implicit` steps nothing, or if a call has changed the run.
    pub fn ledger(&self, state: &State) -> Result<Option<Ledger>> {
        same_size(&self.scene, state)?;
        if self.is_changed || self.plan.disturbance != Disturbance::None || state.memory.accounts.is_empty() {
            return Ok(None);
        }
        let mut ledger = Ledger::default();
        for probe in self.probes(state).filter(|probe| probe.integrator() == Integrator::Implicit) {
            ledger.start += Measures::of(&probe.scene, &State::at_start(&probe.scene), &[])?.energy();
            ledger.now += Measures::of(&probe.scene, &probe.state, &[])?.energy();
            ledger.work += paid_out(&probe);
        }
        for [large, small] in state.memory.accounts.iter().map(|account| account.sums) {
            let Ledger { work, friction, drag, damping, impact, substeps, .. } = &mut ledger;
            [work, friction, drag, damping, impact]
                .into_iter()
                .zip(0..)
                .for_each(|(sum, at)| *sum += large[at] + small[at]);
            *substeps = (*substeps).max((large[5] + small[5]) as u64);
        }
        let lost = ledger.friction + ledger.drag + ledger.damping + ledger.impact;
        Ok(Some(Ledger { method: ledger.start + ledger.work - lost - ledger.now, ..ledger }))
    }
}

/// The solvers count the height of rope that is paid out from their own origin. This is the energy that they leave out.
fn paid_out(Probe { scene, state, .. }: &Probe) -> f64 {
    let windings = state.windings(scene);
    if windings.iter().all(|&winding| winding == 1.0) {
        return 0.0;
    }
    let free = scene.point_masses().zip(scene.masses(&windings)).filter(|(point, _)| !point.fixed);
    -free.map(|(point, now)| now - point.mass).sum::<f64>() * scene.gravity.dot(origin(scene))
}
