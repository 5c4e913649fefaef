//! Writes the WGSL for one scene: the kernels in `shaders/implicit/`, its constants, and an entry for each stage.

use super::tables::Placement;
use crate::scene::MOST_CORNERS;
use crate::solver::explicit::packed::layout::{NONE, SHORTEST_SQUARED};
use crate::solver::implicit::packed::Model;
use crate::solver::implicit::packed::layout::{BDF2, BEND, EULER, EULER_AGAIN, STARTING};
use crate::solver::implicit::stage::Stage;
use crate::solver::implicit::tuning;
use crate::solver::implicit::tuning::MOST_ITERATIONS;

pub const KERNELS: &str = concat!(
    include_str!("../../../../shaders/common/layout.wgsl"),
    include_str!("../../../../shaders/common/arithmetic.wgsl"),
    include_str!("../../../../shaders/common/solid.wgsl"),
    include_str!("../../../../shaders/implicit/layout.wgsl"),
    include_str!("../../../../shaders/implicit/nodes.wgsl"),
    include_str!("../../../../shaders/implicit/predict.wgsl"),
    include_str!("../../../../shaders/implicit/colliders.wgsl"),
    include_str!("../../../../shaders/implicit/pairs.wgsl"),
    include_str!("../../../../shaders/implicit/contact.wgsl"),
    include_str!("../../../../shaders/implicit/matrix.wgsl"),
    include_str!("../../../../shaders/implicit/newton.wgsl"),
    include_str!("../../../../shaders/implicit/finish.wgsl"),
);

/// The invocations in a workgroup that takes one node each, and the most of those workgroups in a row.
pub const TILE: u32 = 64;
pub const TILES_IN_A_ROW: u32 = 1024;

pub fn buckets(model: &Model) -> usize {
    if model.self_collision.pairs > 0 { (2 * model.node_count()).next_power_of_two() } else { 1 }
}

pub fn constants(model: &Model, placement: &Placement) -> String {
    let words = [
        ("ADVANCES", tuning::ADVANCES),
        ("BEND", BEND),
        ("BRAKING_ITERATION", tuning::BRAKING_ITERATION),
        ("BUFFER", tuning::BUFFER),
        ("EULER_AGAIN", EULER_AGAIN),
        ("WORKGROUP", placement.workgroup_size),
        ("STARTING", STARTING),
        ("HALVINGS", tuning::HALVINGS),
        ("EULER", EULER),
        ("MOST_ITERATIONS", MOST_ITERATIONS),
        ("NONE", NONE),
        ("RAIL", tuning::RAIL),
        ("BDF2", BDF2),
    ];
    let counts = [
        ("ATTRACTOR_COUNT", model.attractors.len()),
        ("BEND_COUNT", model.bends.len()),
        ("BUCKETS", buckets(model)),
        ("KINEMATIC_COUNT", model.animation.kinematics(0.0, 0.0).len()),
        ("MOST_CORNERS", MOST_CORNERS),
        ("PAIRS", model.self_collision.pairs),
        ("PIECE_COUNT", model.pieces.len()),
        ("SLOTS", model.slots),
        ("SOLID_COUNT", model.solids.len()),
        ("SOLID_SLOTS", model.solid_slots),
    ];
    let reals = [
        ("MARGIN", model.self_collision.margin),
        ("THICKEST", model.self_collision.thickest),
        ("SHORTEST_SQUARED", SHORTEST_SQUARED.into()),
    ];
    let words = words.into_iter().chain(counts.map(|(name, count)| (name, count as u32)));
    (words.map(|(name, word)| format!("const {name} = {word}u;\n")))
        .chain(
            tuning::SHARED_REALS
                .iter()
                .chain(&reals)
                .map(|(name, value)| format!("const {name} = {:e}f;\n", *value as f32)),
        )
        .chain([
            format!("const LOOKS_AT_CONSTRAINTS = {};\n", model.looks_at_constraints()),
            scratch(placement),
            iterate_slots(placement),
        ])
        .collect()
}

fn scratch(placement: &Placement) -> String {
    let (declaration, memory) = match placement.resident {
        Some(bytes) => (format!("var<workgroup> matrices: array<vec4f, {}>;", bytes / 16), "workgroup"),
        None => ("@group(0) @binding(8) var<storage, read_write> matrices: array<vec4f>;".into(), "storage"),
    };
    format!("{declaration}\nfn scratch_barrier() {{ {memory}Barrier(); }}\n")
}

fn iterate_slots(placement: &Placement) -> String {
    let (declaration, slot_of) = match placement.iterate_slots {
        Some(iterate_slots) => {
            (format!("var<workgroup> iterates: array<Iterate, {iterate_slots}>;"), format!("node % {iterate_slots}u"))
        }
        None => ("@group(0) @binding(5) var<storage, read_write> iterates: array<Iterate>;".into(), "node".into()),
    };
    format!("{declaration}\nfn slot_of(node: u32) -> u32 {{ return {slot_of}; }}\n")
}

/// Whether some stages give each component a workgroup, and not each node an invocation.
pub fn takes_components(stages: &[Stage]) -> bool {
    stages.iter().any(|stage| matches!(stage, Stage::Solve(_) | Stage::Finish))
}

/// The entry point `main` for the phases of one dispatch. A solve does no more than `iterations` in it.
pub fn entry(stages: &[Stage], iterations: u32) -> String {
    let call = |&stage: &Stage| match stage {
        Stage::ContactSolve { first } => format!("contact_solve(node, {first});"),
        Stage::Solve(most) => format!("solve(index, lane, {}u);", most.min(iterations)),
        Stage::Finish => "finish(index, lane);".into(),
        Stage::Steer | Stage::Predict | Stage::Prepare | Stage::Colliders | Stage::BroadPhase => {
            format!("{}(node);", stage.name().replace('-', "_"))
        }
    };
    let inputs = "@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32";
    if takes_components(stages) {
        let of_component = |stage: &Stage| match takes_components(&[*stage]) {
            true => call(stage),
            false => format!("for (var node = first + lane; node < end; node += WORKGROUP) {{ {} }}", call(stage)),
        };
        return format!(
            "@compute @workgroup_size(WORKGROUP) fn main({inputs}) {{ let index = tables.waves[wave.x] + group.x; \
             let first = tables.components[index].first_node; let end = first + tables.components[index].node_count; {} }}",
            Vec::from_iter(stages.iter().map(of_component)).join(" workgroupBarrier(); storageBarrier(); ")
        );
    }
    format!(
        "@compute @workgroup_size({TILE}) fn main({inputs}) {{ \
         let node = (group.y * {TILES_IN_A_ROW}u + group.x) * {TILE}u + lane; \
         if node < arrayLength(&constants) {{ {} }} }}",
        call(&stages[0])
    )
}

#[cfg(test)]
#[test]
fn rust_and_wgsl_structs_have_one_layout() {
    use crate::solver::implicit::packed::layout::LAYOUTS;
    let source = include_str!("../../../../shaders/implicit/layout.wgsl");
    LAYOUTS.iter().for_each(|layout| layout.assert_matches(source));
    assert_eq!(source.matches("\nstruct ").count(), LAYOUTS.len(), "a WGSL struct has no Rust twin");
}
