//! Writes the WGSL for one scene: the kernels in `shaders/`, its constants, and calls to its stages in order.

use super::calls::Calls;
use super::own_kernel::Kernel;
use super::pages::{LARGEST_TILE, Mode};
use crate::model::topology;
use crate::scene::{MOST_CORNERS, PLANE_GAP, Scene};
use crate::solver::explicit::packed::Model;
use crate::solver::explicit::packed::layout::*;
use crate::solver::explicit::stage::{Stage, Stages};
use crate::solver::schedule::{BATCH, Cause, FAILED_LENGTH, MOST_ITERATIONS};

const KERNELS: &str = concat!(
    include_str!("../../../../shaders/common/layout.wgsl"),
    include_str!("../../../../shaders/common/arithmetic.wgsl"),
    include_str!("../../../../shaders/explicit/particle.wgsl"),
    include_str!("../../../../shaders/explicit/springs.wgsl"),
    include_str!("../../../../shaders/explicit/fields.wgsl"),
    include_str!("../../../../shaders/explicit/integrate.wgsl"),
    include_str!("../../../../shaders/explicit/rods.wgsl"),
    include_str!("../../../../shaders/explicit/track.wgsl"),
    include_str!("../../../../shaders/explicit/contact.wgsl"),
    include_str!("../../../../shaders/explicit/bump.wgsl"),
);
const RODS_IN_REGISTERS: &str = include_str!("../../../../shaders/explicit/rods_in_registers.wgsl");
const RODS_IN_STORAGE: &str = include_str!("../../../../shaders/explicit/rods_in_storage.wgsl");
const HOOKE: &str = include_str!("../../../../shaders/explicit/hooke.wgsl");
const OWN_FORCE: &str = include_str!("../../../../shaders/kernel/force.wgsl");
const OWN_STEP: &str = include_str!("../../../../shaders/kernel/step.wgsl");
const SEPARATION: &str = include_str!("../../../../shaders/explicit/separation.wgsl");
const RESIDENT: &str = include_str!("../../../../shaders/explicit/resident.wgsl");
const STAGED: &str = include_str!("../../../../shaders/explicit/staged.wgsl");

/// Mesa's software drivers silently end all loops after 65,535 iterations in one invocation.
pub const LOOP_BUDGET: usize = 60_000;
/// The most nodes of the collider tree that one step is expected to come near.
const MOST_NODES_VISITED: usize = 8192;
/// The particles that one looks at in a search for close ones, in a heap of cloth.
const USUAL_VISITS: usize = 200;
/// The ends of this many rods also fit in the 32 bits of `SHAPE`.
const MOST_RODS_IN_REGISTERS: usize = 4;

/// What the shaders are specialised on.
#[derive(Clone, Debug)]
pub struct Shader {
    pub kernels: String,
    pub calls: Calls,
    /// The substeps in one resident dispatch; zero if even one would loop too long, and everything must be staged.
    pub resident_substeps: u32,
    /// The most turns of one invocation's loops in a substep.
    pub turns: usize,
    /// The storage that linkages are solved in, unless they all fit in registers; or that close particles are found in.
    pub scratch_bytes: u64,
    constants: String,
}

impl Shader {
    pub fn new(scene: &Scene, model: &Model, program: &Stages, kernel: Option<&Kernel>) -> Self {
        let costliest_linkage = topology::linkages(scene).iter().map(topology::Linkage::cost).max().unwrap_or(0);
        let loops = |stage: Stage| match stage {
            Stage::Springs => {
                model.attachments.iter().map(|attached| attached.spring_count as usize).max().unwrap_or(0)
            }
            Stage::Fields(_) => model.attractors.len(),
            Stage::Rods(_) => costliest_linkage * (MOST_ITERATIONS + 1),
            Stage::Bump => model.course_colliders.len(),
            Stage::Repel { .. } => USUAL_VISITS,
            Stage::Limit => model.colours.len(),
            Stage::Roll => MOST_CORNERS,
            Stage::Strike | Stage::Contact => model.colliders.len().min(MOST_NODES_VISITED),
            Stage::Kick(_) | Stage::Drift | Stage::Begin | Stage::Slope { .. } | Stage::Combine => 0,
            Stage::Guide | Stage::Pace | Stage::Hold | Stage::Reveal => 0,
        };
        let loops_in_a_substep: usize = program.stages().map(|stage| loops(stage) + 2).sum();
        let resident_substeps =
            if scene.rules.gathers() { 0 } else { ((LOOP_BUDGET / loops_in_a_substep) as u32).min(BATCH) };

        let shape = common_shape(model);
        let most = |of: fn(&Linkage) -> u32| model.linkages.iter().map(of).max().unwrap_or(1) as usize;
        let (joints, rods) = (most(|linkage| linkage.joint_count), most(|linkage| linkage.rod_count));
        let (entries, stored) =
            (most(|linkage| linkage.rod_count * (2 * linkage.band + 1)), rods > MOST_RODS_IN_REGISTERS);
        let shares = if stored { model.linkages.len() } else { 1 };
        let scratch_bytes =
            shares * (joints * size_of::<Joint>() + rods * size_of::<RodTerm>() + entries * size_of::<f32>());
        let buckets = (4 * scene.particle_count()).next_power_of_two();
        let counts = [
            ("BUCKETS", if scene.rules.separation > 0.0 { buckets } else { 4 }),
            ("MOST_VISITS", LOOP_BUDGET),
            ("TOO_FAST", Cause::Speed as usize),
            ("OVERFLOW", Cause::Overflow as usize),
            ("BATCH", resident_substeps as usize),
            ("NONE", NONE as usize),
            ("MOST_CORNERS", MOST_CORNERS),
            ("MOST_ITERATIONS", MOST_ITERATIONS),
            ("MOST_JOINTS", joints),
            ("MOST_RODS", rods),
            ("SCRATCH_JOINTS", shares * joints),
            ("SCRATCH_ROD_TERMS", shares * rods),
            ("SCRATCH_ENTRIES", shares * entries),
            ("WIDEST_BAND", most(|linkage| linkage.band)),
            ("SHAPE", shape.unwrap_or(0) as usize),
            ("MOST_ENTRIES", entries),
        ];
        let reals = [
            ("CELL_SIZE", CELL_SIZE),
            ("CONVERGED", CONVERGED),
            ("PLANE_GAP", PLANE_GAP as f32),
            ("FAILED_LENGTH", FAILED_LENGTH as f32),
            ("MISSED", MISSED),
            ("ROD_SLACK", ROD_SLACK),
            ("SHORTEST_SQUARED", SHORTEST_SQUARED),
            ("SOFTNESS", SOFTNESS),
            ("SKIN", SKIN),
        ];
        let switches = [("DAMPED", model.damped), ("ONE_SHAPE", shape.is_some()), ("SCRATCH_IS_STORED", stored)];
        let counts = counts.into_iter().chain(model.tables().map(|table| (table.name, table.count)));
        let constants = (counts.map(|(name, count)| format!("const {name} = {count}u;\n")))
            .chain(reals.map(|(name, value)| format!("const {name} = {value:e}f;\n")))
            .chain(switches.map(|(name, on)| format!("const {name} = {on};\n")));
        let scratch_bytes = match (stored, scene.rules.separation > 0.0) {
            (true, _) => scratch_bytes.next_multiple_of(16),
            (_, true) => buckets * size_of::<u32>() + scene.particle_count() * size_of::<Spot>(),
            _ => 0,
        } as u64;
        let (own_force, own_step) = kernel.map_or((false, false), |kernel| (kernel.has_force, kernel.has_step));
        let kernels = [
            KERNELS,
            if stored { RODS_IN_STORAGE } else { RODS_IN_REGISTERS },
            if own_force { OWN_FORCE } else { HOOKE },
            if own_step { OWN_STEP } else { "" },
            if scene.rules.gathers() { SEPARATION } else { "" },
            kernel.map_or("", |kernel| &kernel.source),
        ];
        let calls = Calls { colours: model.colours.clone(), own_step: own_step.then(|| program.clone()) };
        Self {
            kernels: kernels.concat(),
            calls,
            resident_substeps,
            turns: loops_in_a_substep,
            scratch_bytes,
            constants: constants.collect(),
        }
    }

    pub fn source(&self, mode: Mode, tile_size: usize, program: &Stages) -> String {
        let (tile, frame, calls) = match mode {
            Mode::Resident => (tile_size, RESIDENT, self.calls.resident(program)),
            Mode::Staged => (LARGEST_TILE, STAGED, self.calls.staged(program)),
        };
        let (kernels, constants, trials) = (&self.kernels, &self.constants, self.calls.makes_trials(program));
        format!("{kernels}{frame}{constants}const TILE = {tile}u;\nconst MAKES_TRIALS = {trials};\n{calls}")
    }
}

/// The ends of the rods, four bits each, if every linkage has the same few.
fn common_shape(model: &Model) -> Option<u32> {
    let shape = |linkage: &Linkage| {
        let rods = &model.rods[linkage.first_rod as usize..][..linkage.rod_count as usize];
        (rods.len() <= MOST_RODS_IN_REGISTERS)
            .then(|| (rods.iter().rev().fold(0, |bits, rod| bits << 8 | rod.b << 4 | rod.a), linkage.band))
    };
    let first = shape(model.linkages.first()?)?;
    model.linkages.iter().all(|linkage| shape(linkage) == Some(first)).then_some(first.0)
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;
    use crate::schedule::Schedule;
    use crate::{Integrator, SceneFile};

    #[test]
    fn rust_and_wgsl_structs_have_one_layout() {
        let source = include_str!("../../../../shaders/common/layout.wgsl");
        LAYOUTS.iter().for_each(|layout| layout.assert_matches(source));
        assert_eq!(source.matches("\nstruct ").count(), LAYOUTS.len(), "a WGSL struct has no Rust twin");
    }

    #[test]
    fn every_program_is_valid_wgsl_with_no_optional_capability() {
        for file in SceneFile::catalog() {
            let mut scene = file.scene().unwrap().thinned(2).settled().unwrap();
            for &integrator in Integrator::ALL {
                let Ok(Schedule { program, .. }) = Schedule::new(scene.set_integrator(integrator)) else { continue };
                let modes = [Mode::Resident, Mode::Staged].into_iter().skip(scene.rules.gathers().into());
                for mode in modes.filter(|_| !program.substep.is_empty()) {
                    let source = Shader::new(&scene, &Model::new(&scene), &program, None).source(mode, 64, &program);
                    let module = naga::front::wgsl::parse_str(&source);
                    let module = module.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
                    let checked = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
                    assert!(checked.is_ok(), "{} with {integrator} in {mode:?}: {:?}", file.name(), checked.err());
                }
            }
        }
    }
}
