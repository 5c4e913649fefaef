//! Warns of stretch that is plain to see, though not so much that the solver stopped the run.

use tautline::{Integrator, Measures, Result, Simulation};

/// Shares of a length: of a whole rope, of a rod or one segment, and of one thread. Under `xpbd`, a contact
/// can stretch a rope until the next substep.
const NOTABLE: [f64; 3] = [1e-3, 1e-2, 0.1];
const NOTABLE_UNDER_XPBD: [f64; 3] = [1e-2, 3e-2, 0.1];

/// For the whole run up to the state that was measured.
pub fn warnings(simulation: &Simulation, found: &Measures) -> Vec<String> {
    let mut all = Vec::new();
    let [rope, link, thread] = if simulation.uses(Integrator::Xpbd) { NOTABLE_UNDER_XPBD } else { NOTABLE };
    if found.rope_error > rope {
        all.push(format!(
            "a rope that does not stretch ends {:.2}% too long; check that what holds it leaves it room",
            100.0 * found.rope_error
        ));
    } else if found.peak_link_error > link {
        all.push(format!(
            "a rod or a rope that does not stretch was {:.1}% off its length at its worst; check that what holds it leaves \
             it room",
            100.0 * found.peak_link_error
        ));
    }
    if found.peak_thread_error > thread {
        all.push(format!(
            "a thread that does not stretch was {:.0}% off its length at its worst; check that pins and colliders leave \
             the cloth room, or give it a `stretch_stiffness`",
            100.0 * found.peak_thread_error
        ));
    } else if found.substeps_ran_out {
        all.push(String::from(
            "a cloth was pulled so hard that its substeps could get no shorter, and its threads may have given way; check \
             that pins and colliders leave it room, or give it a `stretch_stiffness`"
        ));
    }
    all
}

/// The same up to a simulation's present frame.
pub async fn warnings_so_far(simulation: &mut Simulation) -> Result<Vec<String>> {
    if !is_recorded(simulation) {
        return Ok(Vec::new());
    }
    let state = simulation.read_async().await?;
    Ok(warnings(simulation, &simulation.measure(&state)?))
}

/// The explicit methods keep no account of strain, and their scenes may be vast.
pub fn is_recorded(simulation: &Simulation) -> bool {
    simulation.uses(Integrator::Implicit) || simulation.uses(Integrator::Xpbd)
}
