//! Writes the WGSL for one scene: the kernels in `shaders/`, its constants, and calls to its stages in order.

use super::pages::{LARGEST_TILE, Mode};
use crate::model::Model;
use crate::model::layout::*;
use crate::scene::{MOST_CORNERS, Scene};
use crate::schedule::{BATCH, FAILED_LENGTH, MOST_ITERATIONS, Program, Stage, passes};
use crate::topology;

const KERNELS: &str = concat!(
    include_str!("../../shaders/common/layout.wgsl"),
    include_str!("../../shaders/common/arithmetic.wgsl"),
    include_str!("../../shaders/solve/particle.wgsl"),
    include_str!("../../shaders/solve/springs.wgsl"),
    include_str!("../../shaders/solve/fields.wgsl"),
    include_str!("../../shaders/solve/integrate.wgsl"),
    include_str!("../../shaders/solve/rods.wgsl"),
    include_str!("../../shaders/solve/track.wgsl"),
    include_str!("../../shaders/solve/contact.wgsl"),
);
const RESIDENT: &str = include_str!("../../shaders/solve/resident.wgsl");
const STAGED: &str = include_str!("../../shaders/solve/staged.wgsl");

/// Mesa's software drivers silently end all loops after 65,535 iterations in one invocation.
pub const LOOP_BUDGET: usize = 60_000;
/// The most nodes of the collider tree that one step is expected to come near.
const MOST_NODES_VISITED: usize = 8192;
/// The ends of this many rods also fit in the 32 bits of `SHAPE`.
const MOST_RODS_IN_REGISTERS: usize = 4;

/// What the shaders are specialised on.
#[derive(Clone, Debug)]
pub struct Shader {
    pub kernels: String,
    /// The substeps in one resident dispatch; zero if even one would loop too long, and everything must be staged.
    pub resident_substeps: u32,
    /// The storage that linkages are solved in; zero if they all fit in registers.
    pub room_bytes: u64,
    constants: String,
}

impl Shader {
    pub fn new(scene: &Scene, model: &Model, program: &Program) -> Self {
        let costliest_linkage = topology::linkages(scene).iter().map(topology::Linkage::cost).max().unwrap_or(0);
        let loops = |stage: Stage| match stage {
            Stage::Springs => {
                model.attachments.iter().map(|attached| attached.spring_count as usize).max().unwrap_or(0)
            }
            Stage::Fields(_) => model.attractors.len(),
            Stage::Rods(_) => costliest_linkage * (MOST_ITERATIONS + 1),
            Stage::Roll => MOST_CORNERS,
            Stage::Strike | Stage::Contact => model.colliders.len().min(MOST_NODES_VISITED),
            _ => 0,
        };
        let loops_in_a_substep: usize = program.stages().map(|stage| loops(stage) + 2).sum();
        let resident_substeps = ((LOOP_BUDGET / loops_in_a_substep) as u32).min(BATCH);

        let shape = common_shape(model);
        let most = |of: fn(&Linkage) -> u32| model.linkages.iter().map(of).max().unwrap_or(1) as usize;
        let (joints, rods) = (most(|linkage| linkage.joint_count), most(|linkage| linkage.rod_count));
        let (entries, stored) =
            (most(|linkage| linkage.rod_count * (2 * linkage.band + 1)), rods > MOST_RODS_IN_REGISTERS);
        let shares = if stored { model.linkages.len() } else { 1 };
        let room_bytes = shares * (joints * size_of::<Joint>() + rods * size_of::<Bar>() + entries * size_of::<f32>());
        let room = if stored { "@group(0) @binding(8) var<storage, read_write>" } else { "var<private>" };
        let counts = [
            ("BATCH", resident_substeps as usize),
            ("NONE", NONE as usize),
            ("MOST_CORNERS", MOST_CORNERS),
            ("MOST_ITERATIONS", MOST_ITERATIONS),
            ("MOST_JOINTS", joints),
            ("MOST_RODS", rods),
            ("ROOM_JOINTS", shares * joints),
            ("ROOM_BARS", shares * rods),
            ("ROOM_ENTRIES", shares * entries),
            ("WIDEST_BAND", most(|linkage| linkage.band)),
            ("SHAPE", shape.unwrap_or(0) as usize),
            ("MOST_ENTRIES", entries),
        ];
        let reals = [
            ("CONVERGED", CONVERGED),
            ("FAILED_LENGTH", FAILED_LENGTH as f32),
            ("MISSED", MISSED),
            ("ROD_SLACK", ROD_SLACK),
            ("SHORTEST_SQUARED", SHORTEST_SQUARED),
            ("SOFTNESS", SOFTNESS),
            ("WITH_SKIN", WITH_SKIN),
        ];
        let switches = [("DAMPED", model.damped), ("ONE_SHAPE", shape.is_some()), ("ROOM_IS_STORED", stored)];
        let counts = counts.into_iter().chain(model.tables().map(|table| (table.name, table.count)));
        let constants = (counts.map(|(name, count)| format!("const {name} = {count}u;\n")))
            .chain(reals.map(|(name, value)| format!("const {name} = {value:e}f;\n")))
            .chain(switches.map(|(name, on)| format!("const {name} = {on};\n")))
            .chain([format!("{room} room: Room;\n")]);
        let room_bytes = if stored { room_bytes.next_multiple_of(16) as u64 } else { 0 };
        Self { kernels: KERNELS.into(), resident_substeps, room_bytes, constants: constants.collect() }
    }

    pub fn source(&self, mode: Mode, tile_size: usize, program: &Program) -> String {
        let (tile, frame, calls) = match mode {
            Mode::Resident => (tile_size, RESIDENT, resident_calls(program)),
            Mode::Staged => (LARGEST_TILE, STAGED, staged_entries(program)),
        };
        let (kernels, constants, trials) = (&self.kernels, &self.constants, program.makes_trials());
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

fn calls(stages: &[Stage]) -> String {
    use Stage::*;
    let call = |stage: &Stage| match *stage {
        Kick(share) | Fields(share) => format!("{}({share:?}); ", stage.name()),
        Slope { weight, reach } => format!("slope({weight:?}, {reach:?}); "),
        Rods(_) => format!("rods({}); ", stage.name().to_uppercase()),
        Springs | Drift | Begin | Combine | Guide | Roll | Strike | Contact | Hold | Reveal => {
            format!("{}(); ", stage.name())
        }
    };
    stages.iter().map(call).collect()
}

fn resident_calls(program: &Program) -> String {
    format!("fn opening() {{ {} }}\nfn substep() {{ {} }}\n", calls(&program.opening), calls(&program.substep))
}

/// An entry point `pass_N` for each pass of the opening and of a substep, and one more that settles.
fn staged_entries(program: &Program) -> String {
    let body = |pass: &[Stage]| {
        // A pass may not store what other invocations are reading or writing.
        let stores = match pass {
            [Stage::Rods(_)] => "",
            [Stage::Springs] => "store_work();",
            _ => "store_work(); store();",
        };
        calls(pass) + stores
    };
    let bodies = passes(&program.opening).chain(passes(&program.substep)).map(body);
    let entry = |(index, body)| {
        let parameters = "@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) invocation: u32";
        format!(
            "@compute @workgroup_size(TILE) fn pass_{index}({parameters}) {{ \
             begin_pass(workgroup.x, invocation); {body} }}\n"
        )
    };
    bodies.chain(["settle(); store();".into()]).enumerate().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;
    use crate::schedule::Schedule;
    use crate::{Integrator, SceneFile};

    #[test]
    fn rust_and_wgsl_structs_have_one_layout() {
        let source = include_str!("../../shaders/common/layout.wgsl");
        LAYOUTS.iter().for_each(|layout| layout.assert_matches(source));
        assert_eq!(source.matches("\nstruct ").count(), LAYOUTS.len(), "a WGSL struct has no Rust twin");
    }

    #[test]
    fn every_program_is_valid_wgsl_with_no_optional_capability() {
        for file in SceneFile::catalog() {
            let mut scene = file.scene().unwrap().thinned(2).settled().unwrap();
            for &integrator in Integrator::ALL {
                let Ok(Schedule { program, .. }) = Schedule::new(scene.set_integrator(integrator)) else { continue };
                for mode in [Mode::Resident, Mode::Staged].into_iter().filter(|_| !program.substep.is_empty()) {
                    let source = Shader::new(&scene, &Model::new(&scene), &program).source(mode, 64, &program);
                    let module = naga::front::wgsl::parse_str(&source);
                    let module = module.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
                    let checked = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
                    assert!(checked.is_ok(), "{} with {integrator} in {mode:?}: {:?}", file.name(), checked.err());
                }
            }
        }
    }
}
