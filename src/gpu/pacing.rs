//! Keeps submissions short, since desktop drivers reset a GPU that is busy for about 2 s.

/// This many turns of an invocation's loops take about as long as the rest of its substep.
const TURNS_IN_A_PLAIN_SUBSTEP: usize = 16;
/// The turns that one invocation may make in a submission. They follow each other however wide the device is, and
/// one that waits for memory takes up to a microsecond.
const MOST_TURNS: usize = 1 << 19;

/// The substeps in one submission, and at least one. `most` is the invocations of a plain substep that take a slow
/// device half a second, and `turns` is how often the busiest invocation loops in a substep.
pub fn substeps(most: usize, invocations: usize, turns: usize) -> u32 {
    let in_all = most / invocations.saturating_mul(1 + turns / TURNS_IN_A_PLAIN_SUBSTEP);
    in_all.min(MOST_TURNS / turns.max(1)).max(1) as u32
}
