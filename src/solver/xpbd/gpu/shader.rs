//! The tables and the constants of `xpbd`'s shaders, and which entry points do each stage.

use std::fmt::Write;

use crate::gpu::composer::Shader;
use crate::gpu::layout::Shared;
use crate::gpu::tables::{Tables, load};
use crate::model::precision::NONE;
use crate::model::supports::Supports;
use crate::solver::device::{LOOP_BUDGET, TILE};
use crate::solver::xpbd::packed::Model;
use crate::solver::xpbd::packed::layout::*;
use crate::solver::xpbd::stage::{Round, Stage};
use crate::solver::xpbd::tuning;

/// The invocations along each side of a grid's tile.
pub const SIDE: u32 = 16;
/// The solver's words among the counters, and those that follow for each particle; see `shaders/xpbd/particles.wgsl`.
pub const COUNTER_WORDS: usize = 6;
pub const PARTICLE_WORDS: usize = 7;
/// A slot is room for one contact, its cached impulses in two substeps, and four pairs.
pub const SLOT_BYTES: u64 = (size_of::<Contact>() + 2 * size_of::<CachedImpulse>() + 4 * size_of::<Pair>()) as u64;

/// An entry point, and what it is called for.
pub type Kernel = (&'static str, Over);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Particles,
    /// Every particle, in a scene that has tethers.
    Tethered,
    /// The particles' primitives. As many invocations take the pairs or the contacts in turn.
    Queries,
    Carts,
    /// The rows of each batch of a list, a dispatch for each.
    Faces,
    BendingElements,
    Threads,
    Rods,
    MovingNodes,
    StillNodes,
}

pub const ANCHOR: Kernel = ("run_anchor", Over::Particles);
const WEIGH: Kernel = ("run_weigh", Over::Queries);
const APPLY_PUSHES: Kernel = ("run_apply_pushes", Over::Particles);

pub fn kernels(stage: Stage) -> &'static [Kernel] {
    use Over::*;
    match stage {
        Stage::Predict => &[("run_predict", Particles)],
        Stage::Aerodynamics => &[("run_aerodynamics", Faces)],
        Stage::Bending => &[("run_bend", BendingElements)],
        Stage::Stretch => &[("run_stretch", Threads)],
        Stage::Tether => &[("run_tether", Tethered)],
        // See `ropes.rs`.
        Stage::Ropes => &[],
        Stage::Colliders => &[("run_collide", Particles)],
        Stage::NarrowPhase => &[
            ("run_strays", Particles),
            ANCHOR,
            ("run_fit", MovingNodes),
            ("run_query", Queries),
            ("run_empty_cache", Particles),
            ("run_narrow_phase", Queries),
            APPLY_PUSHES,
        ],
        Stage::ContactSolve(Round::Gentle) => &[WEIGH, ("run_solve_gently", Queries), APPLY_PUSHES],
        Stage::ContactSolve(Round::Hard) => &[WEIGH, ("run_solve_hard", Queries), APPLY_PUSHES],
        Stage::ContactSolve(Round::Last) => &[("run_weigh_last", Queries), ("run_solve_last", Queries), APPLY_PUSHES],
        Stage::StrainLimit => &[("run_limit", Rods)],
        Stage::Depenetrate => &[("run_depenetrate", Particles)],
        Stage::Guide => &[("run_guide", Carts)],
        Stage::CcdClamp => &[("run_ccd_clamp", Queries), ("run_clamp_steps", Queries)],
        Stage::Finish => &[("run_finish", Particles), ("run_roll", Carts)],
    }
}

/// With room for so many slots. What carries over from a frame comes first in `scratch`.
pub fn tables(model: &Model, element_supports: &[Supports], slots: usize) -> Tables {
    let (mut tables, collision) = (model.table.surroundings.tables(), &model.collision);
    tables.add("tethers", model.tethers.as_flattened());
    tables.add("grids", &model.grids.grids);
    tables.add("rows", &model.grids.rows);
    tables.add("coefficients", &model.grids.coefficients);
    tables.add("primitives", &collision.primitives);
    tables.add("supports", &collision.supports);
    tables.add("element_supports", element_supports);
    tables.add("surfaces", &collision.surfaces);
    tables.add("starts", &collision.starts);
    tables.add("bvh_nodes", &collision.bvh_nodes);
    tables.add("roots", collision.roots.as_flattened());
    // Code that is never reached is compiled too, and must not divide by zero.
    tables.add_value("slack", if collision.primitives.is_empty() { 1.0 } else { collision.slack });
    tables.add_value("first_edge", collision.sections[1].start as u32);
    tables.add_value("first_triangle", collision.sections[2].start as u32);
    tables.add_value("query_count", collision.queries() as u32);
    tables.add_value("first_thread", model.table.constraints as u32);
    tables.add_scratch::<Parted>("parted", model.table.partable);
    tables.add_scratch::<Cart>("carts", model.table.carts);
    tables.add_scratch::<Bounds>("bounds", collision.bvh_nodes.len());
    tables.add_scratch::<SweptPath>("swept_paths", collision.starts.len());
    tables.add_scratch::<ColliderImpulse>("collider_impulses", collision.starts.len());
    tables.add_scratch::<Pair>("pairs", 4 * slots);
    tables.add_scratch::<Contact>("contacts", slots);
    tables.add_scratch::<CachedImpulse>("cached_impulses", 2 * slots);
    tables
}

pub fn shader(model: &Model, tables: &Tables, [has_soft_threads, is_software]: [bool; 2]) -> Shader {
    let words = [
        ("ADVANCES", tuning::ADVANCES),
        ("COUNTER_WORDS", COUNTER_WORDS as u32),
        ("MOST_VISITS", if is_software { LOOP_BUDGET as u32 } else { NONE }),
        ("PARTICLE_WORDS", PARTICLE_WORDS as u32),
        ("PULL_ONLY", PULL_ONLY),
        ("RIGID", RIGID),
        ("SIDE", SIDE),
        ("SOFT", SOFT),
        ("TILE", TILE),
    ];

    let has_grid = |soft: u32| model.grids.grids.iter().any(|grid| grid.soft == soft);
    let switches = [
        ("CAN_PART", model.table.partable > 0),
        ("HAS_SOFT_THREADS", has_soft_threads || has_grid(1)),
        ("HAS_STIFF_THREADS", has_grid(0)),
        ("HAS_TETHERS", !model.tethers.is_empty()),
    ];
    (model.table.surroundings.shader("xpbd::kernels", tables))
        .types(types())
        .constants(words)
        .constants(tuning::SHARED_REALS.map(|(name, value)| (name, value as f32)))
        .constants(switches)
        .module("batch", batch())
}

/// The grids' one kernel, for some stages.
pub fn of_grids(shader: &Shader, stages: &[Stage]) -> Shader {
    let all = [
        ("AERODYNAMICS", Stage::Aerodynamics),
        ("BENDING", Stage::Bending),
        ("STRETCH", Stage::Stretch),
        ("TETHER", Stage::Tether),
        ("COLLIDERS", Stage::Colliders),
    ];
    shader.clone().with_root("xpbd::grid_kernels").constants(all.map(|(name, stage)| (name, stages.contains(&stage))))
}

/// The module that reads one batch. Its buffer starts with its count and the first of its supports.
fn batch() -> String {
    let mut text = "#import layout::{BendingElement, Face, Rod, Stretch}
        @group(2) @binding(0) var<storage, read> elements: array<vec4u>;
        fn batch_count() -> u32 { return elements[0].x; }
        fn batch_supports() -> u32 { return elements[0].y; }
        fn batch_node(index: u32) -> u32 { return elements[1u + index / 4u][index % 4u]; }\n"
        .to_string();
    let kinds = [
        ("face", Face::wgsl_type()),
        ("bending_element", BendingElement::wgsl_type()),
        ("stretch", Stretch::wgsl_type()),
        ("rod", Rod::wgsl_type()),
    ];
    for (name, kind) in kinds {
        let (row, vectors, loaded) = (kind.name(), kind.words() / 4, load(&kind, 0, Some("elements")));
        _ = writeln!(
            text,
            "fn batch_{name}(index: u32) -> {row} {{ let at = 1u + {vectors}u * index; return {loaded}; }}"
        );
    }
    text
}
