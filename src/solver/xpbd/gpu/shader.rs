//! Writes the WGSL for one scene: the kernels in `shaders/xpbd/`, its constants, and an entry for each kernel.

use crate::solver::explicit::gpu::shader::LOOP_BUDGET;
use crate::solver::explicit::packed::layout::{NONE, SHORTEST_SQUARED};
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::{PULL_ONLY, RIGID, SOFT, WINCH_SHIFT};
use crate::solver::xpbd::stage::{Round, Stage};
use crate::solver::xpbd::tuning;

pub const KERNELS: &str = concat!(
    include_str!("../../../../shaders/common/layout.wgsl"),
    include_str!("../../../../shaders/common/arithmetic.wgsl"),
    include_str!("../../../../shaders/common/solid.wgsl"),
    include_str!("../../../../shaders/xpbd/layout.wgsl"),
    include_str!("../../../../shaders/xpbd/particles.wgsl"),
    include_str!("../../../../shaders/xpbd/forces.wgsl"),
    include_str!("../../../../shaders/xpbd/strain.wgsl"),
    include_str!("../../../../shaders/xpbd/impulse.wgsl"),
    include_str!("../../../../shaders/xpbd/colliders.wgsl"),
    include_str!("../../../../shaders/xpbd/closest_points.wgsl"),
    include_str!("../../../../shaders/xpbd/broad_phase.wgsl"),
    include_str!("../../../../shaders/xpbd/narrow_phase.wgsl"),
    include_str!("../../../../shaders/xpbd/contact_solve.wgsl"),
    include_str!("../../../../shaders/xpbd/ccd_clamp.wgsl"),
    include_str!("../../../../shaders/xpbd/track.wgsl"),
);

pub const GRIDS: &str = include_str!("../../../../shaders/xpbd/grids.wgsl");
/// The invocations along each side of a grid's tile.
pub const SIDE: u32 = 16;

/// The invocations in a workgroup, and the most workgroups in a row.
pub const TILE: u32 = 64;
pub const TILES_IN_A_ROW: u32 = 1024;

/// A function of the shaders, and what it is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(pub &'static str, pub Over);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Particles,
    /// Every particle, in a scene that has tethers.
    Tethered,
    /// The particles' primitives.
    Queries,
    Carts,
    /// The rows of each batch of a list, a dispatch for each.
    Faces,
    BendingElements,
    Threads,
    Rods,
    MovingNodes,
    /// As many as this function of the shaders says. A fixed number of invocations take them in turn.
    Listed(&'static str),
}

pub const ANCHOR: Kernel = Kernel("anchor", Over::Particles);
pub const FIT: Kernel = Kernel("fit", Over::MovingNodes);
pub const INSPECT: Kernel = Kernel("inspect", Over::Threads);
const CONTACTS: Over = Over::Listed("contact_count");
const WEIGH: Kernel = Kernel("weigh_early", CONTACTS);
const APPLY_PUSHES: Kernel = Kernel("apply_pushes", Over::Particles);

pub fn kernels(stage: Stage) -> &'static [Kernel] {
    use Over::*;
    match stage {
        Stage::Predict => &[Kernel("predict", Particles)],
        Stage::Aerodynamics => &[Kernel("aerodynamics", Faces)],
        Stage::Bending => &[Kernel("bend", BendingElements)],
        Stage::Stretch => &[Kernel("stretch", Threads)],
        Stage::Tether => &[Kernel("tether", Tethered)],
        Stage::Colliders => &[Kernel("collide", Particles)],
        Stage::NarrowPhase => &[
            Kernel("strays", Particles),
            ANCHOR,
            FIT,
            Kernel("query", Queries),
            Kernel("empty_bucket", Listed("slot_count")),
            Kernel("narrow_phase", Listed("pair_count")),
            APPLY_PUSHES,
        ],
        Stage::ContactSolve(Round::Gentle) => &[WEIGH, Kernel("solve_gently", CONTACTS), APPLY_PUSHES],
        Stage::ContactSolve(Round::Hard) => &[WEIGH, Kernel("solve_hard", CONTACTS), APPLY_PUSHES],
        Stage::ContactSolve(Round::Last) => {
            &[Kernel("weigh_last", CONTACTS), Kernel("solve_last", CONTACTS), APPLY_PUSHES]
        }
        Stage::StrainLimit => &[Kernel("limit", Rods)],
        Stage::Depenetrate => &[Kernel("clear", Particles)],
        Stage::Guide => &[Kernel("guide", Carts)],
        Stage::CcdClamp => &[Kernel("ccd_clamp", Listed("pair_count")), Kernel("clamp_steps", Listed("alarmed_count"))],
        Stage::Finish => &[Kernel("finish", Particles), Kernel("roll", Carts)],
    }
}

pub fn constants(model: &Model, is_software: bool) -> String {
    let collision = &model.collision;
    let words = [
        ("ADVANCES", tuning::ADVANCES),
        ("MOST_VISITS", if is_software { LOOP_BUDGET as u32 } else { NONE }),
        ("NONE", NONE),
        ("PULL_ONLY", PULL_ONLY),
        ("RIGID", RIGID),
        ("SIDE", SIDE),
        ("SOFT", SOFT),
        ("WINCH_SHIFT", WINCH_SHIFT),
    ];
    let counts = [
        ("ATTRACTOR_COUNT", model.attractors.len()),
        ("CART_COUNT", model.table.carts),
        ("KINEMATIC_COUNT", model.table.animation.kinematics(0.0, 0.0).len()),
        ("PRIMITIVE_COUNT", collision.primitives.len()),
        ("FIRST_EDGE", collision.sections[1].start),
        ("FIRST_TRIANGLE", collision.sections[2].start),
        ("GUST_COUNT", model.gusts.len()),
        ("CONSTRAINT_COUNT", model.table.constraints),
        ("MOST_CORNERS", crate::scene::MOST_CORNERS),
        ("QUERY_COUNT", collision.queries()),
        ("SOLID_COUNT", model.solids.len()),
    ];
    // Dead code is compiled too, and must not divide by a constant zero.
    let slack = if collision.primitives.is_empty() { 1.0 } else { collision.slack.into() };
    let reals =
        tuning::SHARED_REALS.into_iter().chain([("SLACK", slack), ("SHORTEST_SQUARED", SHORTEST_SQUARED.into())]);
    let soft = model.threads.iter().flat_map(|batch| &batch.rows).any(|thread| thread.kind & SOFT != 0);
    let has_grid = |soft: u32| model.grids.grids.iter().any(|grid| grid.soft == soft);
    let switches = [
        ("CAN_PART", model.table.partable > 0),
        ("HAS_SOFT_THREADS", soft || has_grid(1)),
        ("HAS_STIFF_THREADS", has_grid(0)),
        ("HAS_TETHERS", !model.tethers.is_empty()),
    ];
    let words = words.into_iter().chain(counts.map(|(name, count)| (name, count as u32)));
    (words.map(|(name, word)| format!("const {name} = {word}u;\n")))
        .chain(reals.map(|(name, value)| format!("const {name} = {:e}f;\n", value as f32)))
        .chain(switches.map(|(name, on)| format!("const {name} = {on};\n")))
        .collect()
}

/// Which stages the grids' one kernel does.
pub fn switches(stages: &[Stage]) -> String {
    let all = [Stage::Aerodynamics, Stage::Bending, Stage::Stretch, Stage::Tether, Stage::Colliders];
    all.map(|stage| format!("const {} = {};\n", stage.name().to_uppercase(), stages.contains(&stage))).concat()
}

/// The entry point `main` for a kernel.
pub fn entry(Kernel(name, over): Kernel) -> String {
    let of_row = |row: &str, supports: &str| {
        let rows = format!("@group(1) @binding(0) var<storage, read> rows: array<{row}>;\n");
        (rows, format!("if index < arrayLength(&rows) {supports} {{ {name}(rows[index]); }}"))
    };
    let within = |count: &str| (String::new(), format!("if index < {count} {{ {name}(index); }}"));
    let (rows, body) = match over {
        Over::Particles | Over::Tethered => within("arrayLength(&particles)"),
        Over::Queries => within("QUERY_COUNT"),
        Over::Carts => within("CART_COUNT"),
        Over::Faces => of_row("Face", "&& (!CAN_PART || is_met(supports[index]))"),
        Over::BendingElements => of_row("BendingElement", "&& (!CAN_PART || is_met(supports[index]))"),
        Over::Threads => of_row("Stretch", ""),
        Over::Rods => of_row("Rod", ""),
        Over::MovingNodes => of_row("u32", ""),
        // The search is over once any kernel walks its list.
        Over::Listed(count) => (
            String::new(),
            format!(
                "if index == 0u {{ atomicStore(&counters.stale, 0u); }} let count = {count}(); \
                 for (var at = index; at < count; at += size.x * size.y * {TILE}u) {{ {name}(at); }}"
            ),
        ),
    };
    format!(
        "{rows}@compute @workgroup_size({TILE}) fn main(@builtin(workgroup_id) group: vec3u, \
         @builtin(num_workgroups) size: vec3u, @builtin(local_invocation_index) lane: u32) {{ \
         let index = (group.y * size.x + group.x) * {TILE}u + lane; {body} }}"
    )
}

#[cfg(test)]
#[test]
fn rust_and_wgsl_structs_have_one_layout() {
    use crate::solver::xpbd::packed::layout::LAYOUTS;
    let source = include_str!("../../../../shaders/xpbd/layout.wgsl");
    LAYOUTS.iter().for_each(|layout| layout.assert_matches(source));
    assert_eq!(source.matches("\nstruct ").count(), LAYOUTS.len(), "a WGSL struct has no Rust twin");
}
