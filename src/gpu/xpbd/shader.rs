//! Writes the WGSL for one scene: the kernels in `shaders/xpbd/`, its constants, and an entry for each kernel.

use crate::gpu::shader::LOOP_BUDGET;
use crate::model::layout::{NONE, SHORTEST_SQUARED};
use crate::model::xpbd::Model;
use crate::model::xpbd::layout::{PULL_ONLY, RIGID, SOFT, WINCH_SHIFT};
use crate::schedule::{Round, Sweep};
use crate::weave::tuning;

pub const KERNELS: &str = concat!(
    include_str!("../../../shaders/common/layout.wgsl"),
    include_str!("../../../shaders/common/arithmetic.wgsl"),
    include_str!("../../../shaders/common/solid.wgsl"),
    include_str!("../../../shaders/xpbd/layout.wgsl"),
    include_str!("../../../shaders/xpbd/beads.wgsl"),
    include_str!("../../../shaders/xpbd/forces.wgsl"),
    include_str!("../../../shaders/xpbd/strain.wgsl"),
    include_str!("../../../shaders/xpbd/grip.wgsl"),
    include_str!("../../../shaders/xpbd/touch.wgsl"),
    include_str!("../../../shaders/xpbd/nearest.wgsl"),
    include_str!("../../../shaders/xpbd/search.wgsl"),
    include_str!("../../../shaders/xpbd/pairs.wgsl"),
    include_str!("../../../shaders/xpbd/press.wgsl"),
    include_str!("../../../shaders/xpbd/guard.wgsl"),
    include_str!("../../../shaders/xpbd/track.wgsl"),
);

pub const PANELS: &str = include_str!("../../../shaders/xpbd/panels.wgsl");
/// The invocations along each side of a panel's tile.
pub const SIDE: u32 = 16;

/// The invocations in a workgroup, and the most workgroups in a row.
pub const TILE: u32 = 64;
pub const TILES_IN_A_ROW: u32 = 1024;

/// A function of the shaders, and what it is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(pub &'static str, pub Over);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Beads,
    /// Every bead, in a scene that has tethers.
    Tethered,
    /// The particles' facets.
    Seekers,
    Carts,
    /// The rows of each batch of a list, a dispatch for each.
    Sails,
    Patches,
    Threads,
    Rods,
    MovingNodes,
    /// As many as this function of the shaders says. A fixed number of invocations take them in turn.
    Listed(&'static str),
}

pub const ANCHOR: Kernel = Kernel("anchor", Over::Beads);
pub const FIT: Kernel = Kernel("fit", Over::MovingNodes);
pub const INSPECT: Kernel = Kernel("inspect", Over::Threads);
const CONTACTS: Over = Over::Listed("contact_count");
const WEIGH: Kernel = Kernel("weigh_early", CONTACTS);
const GIVE_WAY: Kernel = Kernel("give_way", Over::Beads);

pub fn kernels(sweep: Sweep) -> &'static [Kernel] {
    use Over::*;
    match sweep {
        Sweep::Predict => &[Kernel("predict", Beads)],
        Sweep::Blow => &[Kernel("blow", Sails)],
        Sweep::Flex => &[Kernel("flex", Patches)],
        Sweep::Pull => &[Kernel("pull", Threads)],
        Sweep::Tether => &[Kernel("tether", Tethered)],
        Sweep::Touch => &[Kernel("touch", Beads)],
        Sweep::Meet => &[
            Kernel("strays", Beads),
            ANCHOR,
            FIT,
            Kernel("seek", Seekers),
            Kernel("empty_bucket", Listed("slot_count")),
            Kernel("meet", Listed("pair_count")),
            GIVE_WAY,
        ],
        Sweep::Press(Round::Gentle) => &[WEIGH, Kernel("press_gently", CONTACTS), GIVE_WAY],
        Sweep::Press(Round::Hard) => &[WEIGH, Kernel("press_hard", CONTACTS), GIVE_WAY],
        Sweep::Press(Round::Last) => &[Kernel("weigh_last", CONTACTS), Kernel("press_last", CONTACTS), GIVE_WAY],
        Sweep::Limit => &[Kernel("limit", Rods)],
        Sweep::Clear => &[Kernel("clear", Beads)],
        Sweep::Guide => &[Kernel("guide", Carts)],
        Sweep::Guard => &[Kernel("guard", Listed("pair_count")), Kernel("hold", Listed("alarmed_count"))],
        Sweep::Finish => &[Kernel("finish", Beads), Kernel("roll", Carts)],
    }
}

pub fn constants(model: &Model, is_software: bool) -> String {
    let crowd = &model.crowd;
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
        ("CART_COUNT", model.roster.carts),
        ("CUE_COUNT", model.roster.script.cues(0.0, 0.0).len()),
        ("FACET_COUNT", crowd.facets.len()),
        ("FIRST_EDGE", crowd.sections[1].start),
        ("FIRST_TRIANGLE", crowd.sections[2].start),
        ("GUST_COUNT", model.gusts.len()),
        ("LINE_COUNT", model.roster.lines),
        ("MOST_CORNERS", crate::scene::MOST_CORNERS),
        ("SEEKER_COUNT", crowd.seekers()),
        ("SOLID_COUNT", model.solids.len()),
    ];
    // Dead code is compiled too, and must not divide by a constant zero.
    let slack = if crowd.facets.is_empty() { 1.0 } else { crowd.slack.into() };
    let reals =
        tuning::SHARED_REALS.into_iter().chain([("SLACK", slack), ("SHORTEST_SQUARED", SHORTEST_SQUARED.into())]);
    let soft = model.threads.iter().flat_map(|batch| &batch.rows).any(|thread| thread.kind & SOFT != 0);
    let has_panel = |soft: u32| model.panels.panels.iter().any(|panel| panel.soft == soft);
    let switches = [
        ("CAN_PART", model.roster.partable > 0),
        ("HAS_SOFT_THREADS", soft || has_panel(1)),
        ("HAS_STIFF_THREADS", has_panel(0)),
        ("HAS_TETHERS", !model.tethers.is_empty()),
    ];
    let words = words.into_iter().chain(counts.map(|(name, count)| (name, count as u32)));
    (words.map(|(name, word)| format!("const {name} = {word}u;\n")))
        .chain(reals.map(|(name, value)| format!("const {name} = {:e}f;\n", value as f32)))
        .chain(switches.map(|(name, on)| format!("const {name} = {on};\n")))
        .collect()
}

/// Which sweeps the panels' one kernel does.
pub fn switches(sweeps: &[Sweep]) -> String {
    let all = [Sweep::Blow, Sweep::Flex, Sweep::Pull, Sweep::Tether, Sweep::Touch];
    all.map(|sweep| format!("const {} = {};\n", sweep.name().to_uppercase(), sweeps.contains(&sweep))).concat()
}

/// The entry point `main` for a kernel.
pub fn entry(Kernel(name, over): Kernel) -> String {
    let of_row = |row: &str, needs: &str| {
        let rows = format!("@group(1) @binding(0) var<storage, read> rows: array<{row}>;\n");
        (rows, format!("if index < arrayLength(&rows) {needs} {{ {name}(rows[index]); }}"))
    };
    let within = |count: &str| (String::new(), format!("if index < {count} {{ {name}(index); }}"));
    let (rows, body) = match over {
        Over::Beads | Over::Tethered => within("arrayLength(&beads)"),
        Over::Seekers => within("SEEKER_COUNT"),
        Over::Carts => within("CART_COUNT"),
        Over::Sails => of_row("Sail", "&& (!CAN_PART || is_met(needs[index]))"),
        Over::Patches => of_row("Patch", "&& (!CAN_PART || is_met(needs[index]))"),
        Over::Threads => of_row("Thread", ""),
        Over::Rods => of_row("Rod", ""),
        Over::MovingNodes => of_row("u32", ""),
        // The search is over once any kernel walks its list.
        Over::Listed(count) => (
            String::new(),
            format!(
                "if index == 0u {{ atomicStore(&tally.stale, 0u); }} let count = {count}(); \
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
    use crate::model::xpbd::layout::LAYOUTS;
    let source = include_str!("../../../shaders/xpbd/layout.wgsl");
    LAYOUTS.iter().for_each(|layout| layout.assert_matches(source));
    assert_eq!(source.matches("\nstruct ").count(), LAYOUTS.len(), "a WGSL struct has no Rust twin");
}
