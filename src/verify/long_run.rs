//! What must hold over a whole run, whichever way chaos takes it.

use super::Check;
use crate::error::Result;
use crate::measure::Measures;
use crate::simulation::Simulation;
use crate::state::State;

/// Of the most energy that was in motion or in springs.
const MOST_ENERGY_GAINED: f64 = 0.01;
/// Of the largest collider's radius: five times the contact skin.
const DEEPEST_PENETRATION: f64 = 1e-5;
/// Of a rod's length.
const LONGEST_ROD_ERROR: f64 = 1e-5;
/// A scene at rest counts as having the energy of a fall through this share of its size.
const LEAST_FALL: f64 = 1e-3;

pub struct LongRun {
    start: Measures,
    /// The largest gain in energy, in J, and the energy in play by which it is judged.
    gained: Check,
    in_play: f64,
    /// A drive adds energy, and so do some methods, and any with too few substeps. That is no fault of the backend.
    keeps_energy: bool,
    penetration: Option<Check>,
    rods: Option<Check>,
}

impl LongRun {
    pub fn new(simulation: &mut Simulation) -> Result<Self> {
        let state = simulation.read()?;
        let scene = simulation.scene();
        let weight: f64 =
            scene.bodies().filter(|body| !body.fixed).map(|body| body.mass * scene.gravity.length()).sum();
        let largest = scene.colliders.iter().map(|sphere| sphere.radius).reduce(f64::max);
        Ok(Self {
            start: simulation.measure(&state)?,
            gained: Check::new("energy gained, relative", MOST_ENERGY_GAINED),
            in_play: weight * LEAST_FALL * scene.size(),
            keeps_energy: simulation.substeps() >= simulation.schedule.substeps_needed
                && !simulation.integrator().gains_energy()
                && scene.drives().next().is_none(),
            rods: (!scene.rods.is_empty()).then(|| Check::new("rod length, relative", LONGEST_ROD_ERROR)),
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
        self.rods.iter_mut().for_each(|rods| rods.record(now.rod_error, state.time, None));
        Ok(())
    }

    pub fn checks(self) -> impl Iterator<Item = Check> {
        let judged = self.keeps_energy && self.in_play > 0.0;
        judged
            .then(|| Check { error: self.gained.error / self.in_play, ..self.gained })
            .into_iter()
            .chain(self.penetration)
            .chain(self.rods)
    }
}
