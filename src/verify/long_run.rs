//! What must hold over a whole run, whichever way chaos takes it.

use super::Check;
use crate::error::Result;
use crate::measure::Measures;
use crate::simulation::Simulation;
use crate::state::State;

/// Of the most energy that was in motion or in springs. Nothing in a scene adds any.
const MOST_ENERGY_GAINED: f64 = 0.01;
/// Of the largest collider's radius: five times the contact skin.
const DEEPEST_PENETRATION: f64 = 1e-5;

pub struct LongRun {
    start: Measures,
    /// The largest gain in energy, in J, and the energy in play by which it is judged.
    gained: Check,
    in_play: f64,
    /// With fewer substeps than the scene needs, a gain in energy is the method's and no fault of the backend.
    keeps_energy: bool,
    penetration: Option<Check>,
}

impl LongRun {
    pub fn new(simulation: &mut Simulation) -> Result<Self> {
        let state = simulation.read()?;
        let largest = simulation.scene().colliders.iter().map(|sphere| sphere.radius).reduce(f64::max);
        Ok(Self {
            start: simulation.measure(&state)?,
            gained: Check::new("energy gained, relative", MOST_ENERGY_GAINED),
            in_play: 0.0,
            keeps_energy: simulation.substeps() >= simulation.schedule.substeps_needed,
            penetration: largest.map(|radius| Check::new("penetration, m", DEEPEST_PENETRATION * radius)),
        })
    }

    pub fn record(&mut self, simulation: &Simulation, state: &State) -> Result<()> {
        let now = simulation.measure(state)?;
        self.in_play = self.in_play.max(now.kinetic + now.elastic);
        self.gained.record(now.energy() - self.start.energy(), state.time, None);
        if let Some(penetration) = &mut self.penetration {
            penetration.record(now.penetration - self.start.penetration, state.time, None);
        }
        Ok(())
    }

    pub fn checks(self) -> impl Iterator<Item = Check> {
        let judged = self.keeps_energy && self.in_play > 0.0;
        judged
            .then(|| Check { error: self.gained.error / self.in_play, ..self.gained })
            .into_iter()
            .chain(self.penetration)
    }
}
