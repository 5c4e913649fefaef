//! What a run's summary says of how right it is: peak tensions, and where the energy went.

use serde_json::{Value, json};
use tautline::{Integrator, Ledger, Rope, Simulation, State};

use crate::frontend::failure::Outcome;
use crate::frontend::words::counted;

pub struct Accounts {
    ledger: Option<Ledger>,
    /// Each named rope's, in N.
    peaks: Vec<(String, f64)>,
}

impl Accounts {
    pub fn new(simulation: &Simulation, state: &State) -> Outcome<Self> {
        let mut peaks = Vec::new();
        for rope in simulation.scene().handles::<Rope>() {
            let Some(name) = simulation.scene().rope_name(rope)? else { continue };
            peaks.extend(simulation.peak_tension(rope, state)?.map(|peak| (name.into(), peak)));
        }
        Ok(Self { ledger: simulation.ledger(state)?, peaks })
    }

    pub fn lines(&self, simulation: &Simulation) -> Vec<String> {
        let peak =
            |(name, peak): &(String, f64)| format!("peak tension in `{}`: {} N", name.escape_debug(), figure(*peak));
        let mut lines = Vec::from_iter(self.peaks.iter().map(peak));
        let Some(ledger) = self.ledger.filter(|ledger| ledger.substeps > 0) else { return lines };
        let is_all = simulation.islands().iter().all(|group| group.integrator == Integrator::Implicit);
        let whose = if is_all { "" } else { " of the islands under implicit" };
        lines.push(format!("energy ledger{whose}, over {}:", counted(ledger.substeps as usize, "substep")));
        let rows = [
            ("at the start", ledger.start),
            ("work put in", ledger.work),
            ("lost to friction", ledger.friction),
            ("lost to drag", ledger.drag),
            ("lost to damping", ledger.damping),
            ("lost to impact", ledger.impact),
            ("lost by the method", ledger.method),
            ("at the end", ledger.now),
        ];
        lines.extend(rows.map(|(name, joules)| format!("  {name:<18} {:>12} J", figure(joules))));
        lines
    }

    pub fn ledger_as_json(&self) -> Value {
        json!(self.ledger.map(
            |Ledger { start, now, work, friction, drag, damping, impact, method, substeps, .. }| json!({
                "start": start,
                "work": work,
                "friction": friction,
                "drag": drag,
                "damping": damping,
                "impact": impact,
                "method": method,
                "end": now,
                "substeps": substeps,
            })
        ))
    }

    pub fn peaks_as_json(&self) -> Value {
        Value::Object(self.peaks.iter().map(|(name, peak)| (name.clone(), json!(peak))).collect())
    }
}

/// A number of any size, to a few digits.
pub fn figure(value: f64) -> String {
    if value == 0.0 || (1e-2..1e6).contains(&value.abs()) {
        format!("{:.4}", value + 0.0)
    } else {
        format!("{value:.3e}")
    }
}
