//! Writes the WGSL for one scene: the kernels in `shaders/`, its constants, and calls to its stages in order.

use super::pages::{LARGEST_TILE, Mode};
use crate::model::Model;
use crate::model::layout::{MISSED, SHORTEST_SQUARED, WITH_SKIN};
use crate::schedule::{BATCH, Program, Stage, passes};

const KERNELS: &str = concat!(
    include_str!("../../shaders/common/layout.wgsl"),
    include_str!("../../shaders/solve/particle.wgsl"),
    include_str!("../../shaders/solve/springs.wgsl"),
    include_str!("../../shaders/solve/integrate.wgsl"),
    include_str!("../../shaders/solve/contact.wgsl"),
);
const RESIDENT: &str = include_str!("../../shaders/solve/resident.wgsl");
const STAGED: &str = include_str!("../../shaders/solve/staged.wgsl");

/// Mesa's software drivers silently end all loops after 65,535 iterations in one invocation.
const LOOP_BUDGET: usize = 60_000;
/// The most nodes of the collider tree that one step is expected to come near.
const MOST_NODES_VISITED: usize = 8192;

/// What the shaders are specialised on.
#[derive(Clone, Debug)]
pub struct Shader {
    pub kernels: String,
    pub batch: u32,
    constants: String,
    tile_size: usize,
}

impl Shader {
    pub fn new(model: &Model, tile_size: usize) -> Self {
        let loops_in_a_substep = 2 + model.colliders.len().min(MOST_NODES_VISITED);
        let batch = ((LOOP_BUDGET / loops_in_a_substep) as u32).clamp(1, BATCH);
        let constants = [
            ("BATCH", format!("{batch}u")),
            ("DAMPED", model.damped.to_string()),
            ("NODE_COUNT", format!("{}u", model.colliders.len())),
            ("MISSED", format!("{MISSED:e}f")),
            ("SHORTEST_SQUARED", format!("{SHORTEST_SQUARED:e}f")),
            ("WITH_SKIN", format!("{WITH_SKIN:e}f")),
        ];
        let constants = constants.map(|(name, value)| format!("const {name} = {value};\n")).concat();
        Self { kernels: KERNELS.into(), batch, constants, tile_size }
    }

    pub fn source(&self, mode: Mode, program: &Program) -> String {
        let (tile, frame, calls) = match mode {
            Mode::Resident => (self.tile_size, RESIDENT, resident_calls(program)),
            Mode::Staged => (LARGEST_TILE, STAGED, staged_entries(program)),
        };
        format!("{}{frame}{}const TILE = {tile}u;\n{calls}", self.kernels, self.constants)
    }
}

fn calls(stages: &[Stage]) -> String {
    let call = |stage: &Stage| match *stage {
        Stage::Kick(share) => format!("kick({share:?}); "),
        Stage::Springs | Stage::Drift | Stage::Contact | Stage::Hold | Stage::Reveal => format!("{}(); ", stage.name()),
    };
    stages.iter().map(call).collect()
}

fn resident_calls(program: &Program) -> String {
    format!("fn opening() {{ {} }}\nfn substep() {{ {} }}\n", calls(&program.opening), calls(&program.substep))
}

/// An entry point `pass_N` for each pass of the opening and of a substep, and one more that settles.
fn staged_entries(program: &Program) -> String {
    let body = |pass: &[Stage]| {
        // While others read this particle, only its work may be written.
        format!("{}store_work(); {}", calls(pass), if pass[0].gathers() { "" } else { "store();" })
    };
    let bodies = passes(&program.opening).chain(passes(&program.substep)).map(body);
    let entry = |(index, body)| {
        format!(
            "@compute @workgroup_size(TILE)\n\
             fn pass_{index}(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) invocation: u32) {{\n\
             begin_pass(workgroup.x, invocation); {body}\n}}\n"
        )
    };
    bodies.chain(["settle(); store();".into()]).enumerate().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::layout::LAYOUTS;
    use crate::schedule::Schedule;
    use crate::{Integrator, Scene};

    #[test]
    fn rust_and_wgsl_structs_have_one_layout() {
        let source = include_str!("../../shaders/common/layout.wgsl");
        LAYOUTS.iter().for_each(|layout| layout.assert_matches(source));
        assert_eq!(source.matches("\nstruct ").count(), LAYOUTS.len(), "a WGSL struct has no Rust twin");
    }

    #[test]
    fn every_program_is_valid_wgsl_with_no_optional_capability() {
        let mut scene = Scene::built_in("rope-sphere").unwrap();
        for &integrator in Integrator::ALL {
            let program = Schedule::new(scene.set_integrator(integrator)).unwrap().program;
            for mode in [Mode::Resident, Mode::Staged] {
                let source = Shader::new(&Model::new(&scene), 64).source(mode, &program);
                let module =
                    naga::front::wgsl::parse_str(&source).unwrap_or_else(|e| panic!("{}", e.emit_to_string(&source)));
                let mut validator = naga::valid::Validator::new(
                    naga::valid::ValidationFlags::all(),
                    naga::valid::Capabilities::empty(),
                );
                assert!(validator.validate(&module).is_ok(), "{integrator} in {mode:?}");
            }
        }
    }
}
