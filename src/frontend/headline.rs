//! What runs, how, and on what.

use serde_json::{Value, json};
use tautline::{IslandGroup, Simulation};

use crate::frontend::words::counted;

/// So many groups of islands are listed, and the rest are counted.
const MOST_LISTED: usize = 12;

pub fn headline(name: &str, simulation: &Simulation) -> String {
    let (groups, substeps) = (simulation.islands(), counted(simulation.substeps() as usize, "substep"));
    let how = match groups.len() {
        1 => format!(", {} with {substeps}", simulation.integrator()),
        _ => format!(" in {}, with up to {substeps}", counted(groups.iter().map(|it| it.islands).sum(), "island")),
    };
    let particles = match (simulation.scene().particle_count(), simulation.scene().handles::<tautline::Body>().len()) {
        (particles, 0) => counted(particles, "particle"),
        (particles, bodies) => {
            let bodies = if bodies == 1 { "1 body".into() } else { format!("{bodies} bodies") };
            if particles == 0 { bodies } else { format!("{} and {bodies}", counted(particles, "particle")) }
        }
    };
    let (backend, hardware) = (simulation.backend(), simulation.hardware());
    let why = simulation.backend_reason().map_or(String::new(), |reason| format!("\n  auto chose {backend}: {reason}"));
    format!("{name}: {particles}{how} a frame, on {backend} ({hardware}){why}")
}

/// A line for each group of islands.
pub fn islands(simulation: &Simulation) -> Vec<String> {
    let groups = simulation.islands();
    let mut lines = Vec::from_iter(groups.iter().take(MOST_LISTED).map(IslandGroup::to_string));
    let rest: usize = groups.iter().skip(MOST_LISTED).map(|it| it.islands).sum();
    lines.extend((rest > 0).then(|| format!("and {rest} more")));
    lines
}

pub fn as_json(group: &IslandGroup) -> Value {
    json!({
        "count": group.islands,
        "parts": group.parts,
        "particles": group.particles,
        "colliders": group.colliders,
        "integrator": group.integrator.name(),
        "reason": group.reason,
        "substeps": group.substeps,
        "substeps_needed": group.substeps_needed,
        "fast_path": group.fast_path,
    })
}
