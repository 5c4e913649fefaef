//! Keeps submissions short, since desktop drivers reset a GPU that is busy for about 2 s.

/// The invocations of a plain substep of springs that take a slow device half a second.
pub const PLAIN_WORK: usize = 1 << 29;
/// This many turns of an invocation's loops take about as long as the rest of its substep.
const TURNS_IN_A_PLAIN_SUBSTEP: f64 = 16.0;
/// The turns that one invocation may make in a submission. They follow each other however wide the device is, and
/// one that waits for memory takes up to a microsecond.
const MOST_TURNS: f64 = (1 << 19) as f64;

/// The share of a submission that some work takes. `most` is the invocations of that kind that take a slow device half
/// a second, and `turns` is how often the busiest of them loops.
pub fn share(most: usize, invocations: usize, turns: usize) -> f64 {
    let in_all = invocations as f64 * (1.0 + turns as f64 / TURNS_IN_A_PLAIN_SUBSTEP) / most as f64;
    in_all.max(turns as f64 / MOST_TURNS)
}

/// The turns at which that share is one.
pub fn most_turns(most: usize, invocations: usize) -> usize {
    (TURNS_IN_A_PLAIN_SUBSTEP * (most as f64 / invocations as f64 - 1.0)).min(MOST_TURNS) as usize
}

/// Cuts work into submissions whose shares add up to no more than one, unless a single piece is larger.
pub fn submissions<T>(mut work: &[T], share: impl Fn(&T) -> f64) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let sums = work.iter().scan(0.0, |sum, piece| {
            *sum += share(piece);
            Some(*sum)
        });
        let count = sums.take_while(|&sum| sum <= 1.0).count();
        work.split_off(..count.max(1))
    })
}
