//! Which entry points do the stages of a substep. What particles do by themselves is fused into few dispatches.

use super::batches::{Batches, Over};
use super::shader::*;
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::flags;
use crate::solver::xpbd::stage::{Round, Stage};

/// An entry point, what it is called for, and its flags.
pub type Kernel = (&'static str, Over, u32);

const PARTICLES: &str = "run_particles";
/// After a state is loaded.
pub const START: [Kernel; 2] = [(PARTICLES, Over::Particles, DO_REST), ("run_chain_slips", Over::Lists, 0)];
/// At the end of a frame. All but the last also take up stretch.
pub const INSPECT: [Kernel; 3] = [
    ("run_inspect", Over::Threads, 0),
    ("run_inspect_triangles", Over::Triangles, 0),
    ("run_judge", Over::OneWorkgroup, 0),
];

/// What a solver has besides its fused grids.
#[derive(Clone, Copy)]
pub struct Company {
    is_absent: bool,
    /// Whether it has cloth on lists, and tethers there.
    has_cloth: bool,
    has_tethers: bool,
    /// Whether it has particles that are not cloth, and kinematic vertices that move.
    has_loose: bool,
    has_moving_vertices: bool,
}

/// The kernels of some stages, which come after that of the fused grids.
pub struct Program {
    /// Before the ropes' turn, if they have one, and after it.
    pub halves: [Vec<Kernel>; 2],
    /// Whether the grids' kernel gives solids their turn.
    pub grids_collide: bool,
}

impl Company {
    pub fn of(model: &Model, first_cloth_particle: usize) -> Self {
        let fused = model.grids.particles();
        let has_cloth = first_cloth_particle + fused < model.table.particles();
        Self {
            is_absent: model.grids.are_alone,
            has_cloth,
            has_tethers: has_cloth && !model.tethers.is_empty(),
            has_loose: first_cloth_particle > 0,
            has_moving_vertices: model.table.kinematic_vertices.any_moves(),
        }
    }

    pub fn program(self, stages: &[Stage], batches: &Batches) -> Program {
        let (has, mut halves, mut half) = (|stage| stages.contains(&stage), [Vec::new(), Vec::new()], 0);
        let grids_collide = has(Stage::Colliders) && !(self.has_cloth || self.has_loose || self.has_moving_vertices);
        for &stage in stages.iter().filter(|_| !self.is_absent) {
            let kernels = &mut halves[half];
            match stage {
                // The implicit solver finds the steps of all that it has.
                Stage::Predict
                    if self.has_cloth || self.has_moving_vertices || self.has_loose && !has(Stage::Ropes) =>
                {
                    kernels.extend(has(Stage::Bending).then_some(("run_moments", Over::Rings, 0)));
                    let forces = flags([(has(Stage::Bending), DO_BENDING), (has(Stage::Aerodynamics), DO_AIR)]);
                    kernels.push(("run_predict", Over::Particles, forces));
                }
                Stage::Predict | Stage::Aerodynamics | Stage::Bending => {}
                Stage::Stretch => {
                    kernels.extend([("run_stretch", Over::Threads, 0), ("run_stretch_triangles", Over::Triangles, 0)])
                }
                Stage::Tether => fuse(kernels, flags([(self.has_tethers, DO_TETHER)])),
                Stage::Ropes => half = 1,
                Stage::Colliders => fuse(kernels, flags([(!grids_collide, DO_COLLIDE)])),
                Stage::NarrowPhase => {
                    fuse(kernels, flags([(!grids_collide, DO_CHECK_PATH)]));
                    kernels.push(("run_fit_tiles", Over::Tiles, 0));
                    kernels.push(("run_query", Over::Searches, batches.workgroups_for_a_tile));
                    kernels.push(("run_narrow_phase", Over::Lists, 0));
                }
                Stage::ContactSolve(round) => {
                    kernels.push(("run_contact_solve", Over::Lists, flags([(round == Round::Hard, DO_HARD)])));
                    fuse(kernels, DO_PUSH);
                }
                Stage::StrainLimit => kernels.push(("run_limit", Over::Rods, 0)),
                Stage::Depenetrate => fuse(kernels, DO_DEPENETRATE),
                Stage::Guide => kernels.push(("run_guide", Over::Carts, 0)),
                Stage::CcdClamp => kernels.push(("run_ccd_clamp", Over::Lists, 0)),
                Stage::Finish => {
                    fuse(kernels, DO_FINISH);
                    kernels.push(("run_roll", Over::Carts, 0));
                }
            }
        }
        Program { halves, grids_collide }
    }
}

/// Has the particles do one more thing, in their last dispatch if that can.
fn fuse(kernels: &mut Vec<Kernel>, flag: u32) {
    // A tether reads its pin, which finishing moves; solids get one turn in a dispatch; and pushes skip most particles.
    let barred =
        DO_PUSH | if flag == DO_FINISH { DO_TETHER } else { 0 } | if flag == DO_DEPENETRATE { DO_COLLIDE } else { 0 };
    match kernels.last_mut() {
        _ if flag == 0 => {}
        Some((PARTICLES, _, done)) if *done & barred == 0 => *done |= flag,
        _ => kernels.push((PARTICLES, Over::Particles, flag)),
    }
}
