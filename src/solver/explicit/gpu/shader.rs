//! The explicit solver's tables and constants, and how many substeps fit the loops of one dispatch.

use super::own_kernel::Kernel;
use crate::collision::cpu::spatial_hash::buckets;
use crate::gpu::composer::Shader;
use crate::gpu::tables::Tables;
use crate::model::topology;
use crate::scene::{MOST_CORNERS, PLANE_GAP, Scene};
use crate::solver::device::LOOP_BUDGET;
use crate::solver::explicit::packed::Model;
use crate::solver::explicit::packed::layout::*;
use crate::solver::explicit::stage::{Stage, Stages};
use crate::solver::schedule::{FAILED_LENGTH, MOST_ITERATIONS};

/// The particles that one looks at in a search for close ones, in a heap of cloth.
const USUAL_VISITS: usize = 200;
/// The ends of this many rods also fit in the 32 bits of `SHAPE`.
const MOST_RODS_IN_REGISTERS: usize = 4;

/// The most turns of one invocation's loops in a substep.
pub fn turns(scene: &Scene, model: &Model, program: &Stages) -> usize {
    /// A search among the program's forces.
    const BESIDES: usize = 2;
    let costliest_linkage = topology::linkages(scene).iter().map(topology::Linkage::cost).max().unwrap_or(0);
    let loops = |stage: Stage| match stage {
        Stage::Springs => model.attachments.iter().map(|it| it.spring_count as usize).max().unwrap_or(0),
        Stage::Fields(_) => model.surroundings.attractors.len(),
        Stage::Rods(_) => costliest_linkage * (MOST_ITERATIONS + 1),
        Stage::Bump => model.course_colliders.len(),
        Stage::Repel { .. } => USUAL_VISITS,
        Stage::Limit => model.colours.len(),
        Stage::Roll => MOST_CORNERS,
        Stage::Strike | Stage::Contact => model.surroundings.solid_turns(),
        Stage::Kick(_) | Stage::Drift | Stage::Begin | Stage::Slope { .. } | Stage::Combine => 0,
        Stage::Guide | Stage::Turn | Stage::Pace | Stage::Hold | Stage::Reveal => 0,
    };
    program.stages().map(|stage| loops(stage) + BESIDES).sum()
}

/// The joints, the rods and the entries of its matrix that any linkage has at the most.
fn largest_linkage(model: &Model) -> [usize; 3] {
    let sizes = |it: &Linkage| [it.joint_count, it.rod_count, it.rod_count * (2 * it.band + 1)];
    [0, 1, 2].map(|at| model.linkages.iter().map(|it| sizes(it)[at]).max().unwrap_or(1) as usize)
}

/// The buckets in which close particles are found.
pub fn bucket_count(scene: &Scene) -> usize {
    if scene.rules.separation > 0.0 { buckets(scene.particle_count()) } else { 1 }
}

/// All but the tiles and the pages.
pub fn tables(scene: &Scene, model: &Model, program: &Stages) -> Tables {
    let (mut tables, [joints, rods, entries]) = (model.surroundings.tables(), largest_linkage(model));
    let colour = |next: &mut u32, &count: &usize| Some([std::mem::replace(next, *next + count as u32), count as u32]);
    tables.add("spheres", &model.spheres);
    tables.add("drives", &model.drives(0.0));
    tables.add("course_colliders", &model.course_colliders);
    tables.add("springs", &model.springs);
    tables.add("attachments", &model.attachments);
    tables.add("linkages", &model.linkages);
    tables.add("joints", &model.joints);
    tables.add("rods", &model.rods);
    tables.add("limits", &model.limits);
    tables.add("colours", &Vec::from_iter(model.colours.iter().scan(0, colour)));
    let stored = if rods > MOST_RODS_IN_REGISTERS { model.linkages.len() } else { 0 };
    tables.add_scratch::<Spot>("spots", if scene.rules.separation > 0.0 { scene.particle_count() } else { 0 });
    tables.add_scratch::<Joint>("stored_joints", stored * joints);
    tables.add_scratch::<RodTerm>("stored_rods", stored * rods);
    tables.add_scratch::<Entry>("stored_entries", stored * entries);
    for (name, count) in
        [("most_joints", joints), ("most_rods", rods), ("most_entries", entries), ("buckets", bucket_count(scene))]
    {
        tables.add_value(name, count as u32);
    }
    let share =
        program.stages().find_map(|stage| if let Stage::Repel { share, .. } = stage { Some(share) } else { None });
    tables.add_value("separation", scene.rules.separation as f32);
    tables.add_value("repelled_share", share.unwrap_or(0.0) as f32);
    tables
}

/// All but `TILE`, `MAKES_TRIALS` and the module `program`.
pub fn shader(model: &Model, tables: &Tables, kernel: Option<&Kernel>) -> Shader {
    let (shape, largest) = (common_shape(model), largest_linkage(model));
    let is_stored = largest[1] > MOST_RODS_IN_REGISTERS;
    let [joints, rods, entries] = if is_stored { [1; 3] } else { largest };
    let counts = [
        ("MOST_VISITS", LOOP_BUDGET),
        ("MOST_ITERATIONS", MOST_ITERATIONS),
        ("MOST_JOINTS", joints),
        ("MOST_RODS", rods),
        ("MOST_ENTRIES", entries),
        ("WIDEST_BAND", shape.map_or(0, |_| model.linkages[0].band as usize)),
        ("SHAPE", shape.unwrap_or(0) as usize),
    ];
    let reals = [
        ("CELL_SIZE", CELL_SIZE),
        ("CONVERGED", CONVERGED),
        ("PLANE_GAP", PLANE_GAP as f32),
        ("FAILED_LENGTH", FAILED_LENGTH as f32),
        ("MISSED", MISSED),
        ("ROD_SLACK", ROD_SLACK),
        ("SOFTNESS", SOFTNESS),
        ("SKIN", SKIN),
    ];
    (model.surroundings.shader("explicit::staged_kernels", tables))
        .types(types())
        .constants(counts.map(|(name, count)| (name, count as u32)))
        .constants(reals)
        .constants([("DAMPED", model.damped), ("ONE_SHAPE", shape.is_some()), ("SCRATCH_IS_STORED", is_stored)])
        .flag("LINKAGES_IN_STORAGE", is_stored)
        .flag("OWN_FORCE", kernel.is_some_and(|kernel| kernel.has_force))
        .module("user", kernel.map_or("// No kernel.\n", |kernel| &kernel.source).into())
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
