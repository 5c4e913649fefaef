//! Writes the WGSL for one scene: the kernels in `shaders/implicit/`, its constants, and an entry for each phase.

use super::tables::Seating;
use crate::model::implicit::Model;
use crate::model::implicit::layout::{BEND, CALMING, FRESH, JOLTED, SMOOTH};
use crate::model::layout::{NONE, SHORTEST_SQUARED};
use crate::rig::tuning::{self, MOST_ITERATIONS};
use crate::scene::MOST_CORNERS;
use crate::schedule::Phase;

pub const KERNELS: &str = concat!(
    include_str!("../../../shaders/common/layout.wgsl"),
    include_str!("../../../shaders/common/arithmetic.wgsl"),
    include_str!("../../../shaders/common/solid.wgsl"),
    include_str!("../../../shaders/implicit/layout.wgsl"),
    include_str!("../../../shaders/implicit/nodes.wgsl"),
    include_str!("../../../shaders/implicit/predict.wgsl"),
    include_str!("../../../shaders/implicit/touch.wgsl"),
    include_str!("../../../shaders/implicit/pairs.wgsl"),
    include_str!("../../../shaders/implicit/contact.wgsl"),
    include_str!("../../../shaders/implicit/matrix.wgsl"),
    include_str!("../../../shaders/implicit/newton.wgsl"),
    include_str!("../../../shaders/implicit/finish.wgsl"),
);

/// The invocations in a workgroup that takes one node each, and the most of those workgroups in a row.
pub const TILE: u32 = 64;
pub const TILES_IN_A_ROW: u32 = 1024;

pub fn buckets(model: &Model) -> usize {
    if model.crowd.pairs > 0 { (2 * model.node_count()).next_power_of_two() } else { 1 }
}

pub fn constants(model: &Model, seating: &Seating) -> String {
    let words = [
        ("ADVANCES", tuning::ADVANCES),
        ("BEND", BEND),
        ("BRAKING_ITERATION", tuning::BRAKING_ITERATION),
        ("BUFFER", tuning::BUFFER),
        ("CALMING", CALMING),
        ("CREW", seating.crew),
        ("FRESH", FRESH),
        ("HALVINGS", tuning::HALVINGS),
        ("JOLTED", JOLTED),
        ("MOST_ITERATIONS", MOST_ITERATIONS),
        ("NONE", NONE),
        ("RAIL", tuning::RAIL),
        ("SMOOTH", SMOOTH),
    ];
    let counts = [
        ("ATTRACTOR_COUNT", model.attractors.len()),
        ("BEND_COUNT", model.bends.len()),
        ("BUCKETS", buckets(model)),
        ("CUE_COUNT", model.script.cues(0.0, 0.0).len()),
        ("MOST_CORNERS", MOST_CORNERS),
        ("PAIRS", model.crowd.pairs),
        ("PIECE_COUNT", model.pieces.len()),
        ("SLOTS", model.slots),
        ("SOLID_COUNT", model.solids.len()),
        ("SOLID_SLOTS", model.solid_slots),
    ];
    let reals = [
        ("MARGIN", model.crowd.margin),
        ("THICKEST", model.crowd.thickest),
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
        .chain([format!("const LOOKS_AT_LINES = {};\n", model.looks_at_lines()), room(seating), seats(seating)])
        .collect()
}

fn room(seating: &Seating) -> String {
    let (declaration, memory) = match seating.resident {
        Some(bytes) => (format!("var<workgroup> room: array<vec4f, {}>;", bytes / 16), "workgroup"),
        None => ("@group(0) @binding(8) var<storage, read_write> room: array<vec4f>;".into(), "storage"),
    };
    format!("{declaration}\nfn room_barrier() {{ {memory}Barrier(); }}\n")
}

fn seats(seating: &Seating) -> String {
    let (declaration, seat) = match seating.seats {
        Some(seats) => (format!("var<workgroup> attempts: array<Attempt, {seats}>;"), format!("node % {seats}u")),
        None => ("@group(0) @binding(5) var<storage, read_write> attempts: array<Attempt>;".into(), "node".into()),
    };
    format!("{declaration}\nfn seat(node: u32) -> u32 {{ return {seat}; }}\n")
}

/// Whether some phases give each system a workgroup, and not each node an invocation.
pub fn takes_systems(phases: &[Phase]) -> bool {
    phases.iter().any(|phase| matches!(phase, Phase::Solve(_) | Phase::Finish))
}

/// The entry point `main` for the phases of one dispatch. A solve does no more than `iterations` in it.
pub fn entry(phases: &[Phase], iterations: u32) -> String {
    let call = |&phase: &Phase| match phase {
        Phase::Press { first } => format!("press(node, {first});"),
        Phase::Solve(most) => format!("solve(index, lane, {}u);", most.min(iterations)),
        Phase::Finish => "finish(index, lane);".into(),
        Phase::Steer | Phase::Predict | Phase::Prepare | Phase::Touch | Phase::Search => {
            format!("{}(node);", phase.name())
        }
    };
    let inputs = "@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32";
    if takes_systems(phases) {
        let of_system = |phase: &Phase| match takes_systems(&[*phase]) {
            true => call(phase),
            false => format!("for (var node = first + lane; node < end; node += CREW) {{ {} }}", call(phase)),
        };
        return format!(
            "@compute @workgroup_size(CREW) fn main({inputs}) {{ let index = tables.waves[wave.x] + group.x; \
             let first = tables.systems[index].first_node; let end = first + tables.systems[index].node_count; {} }}",
            Vec::from_iter(phases.iter().map(of_system)).join(" workgroupBarrier(); storageBarrier(); ")
        );
    }
    format!(
        "@compute @workgroup_size({TILE}) fn main({inputs}) {{ \
         let node = (group.y * {TILES_IN_A_ROW}u + group.x) * {TILE}u + lane; \
         if node < arrayLength(&fixtures) {{ {} }} }}",
        call(&phases[0])
    )
}

#[cfg(test)]
#[test]
fn rust_and_wgsl_structs_have_one_layout() {
    use crate::model::implicit::layout::LAYOUTS;
    let source = include_str!("../../../shaders/implicit/layout.wgsl");
    LAYOUTS.iter().for_each(|layout| layout.assert_matches(source));
    assert_eq!(source.matches("\nstruct ").count(), LAYOUTS.len(), "a WGSL struct has no Rust twin");
}
