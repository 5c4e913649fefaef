//! Shares the elimination of one pattern's matrix out among rounds.
//!
//! A block could take all of its terms in the round in which its row is eliminated. One invocation would then loop over
//! them while the rest of its workgroup waited, and in a net there are hundreds. So each block takes its terms a few at a
//! time as they become known, always in the same order, and so does each row on the way back.

use std::cmp::Reverse;
use std::ops::Range;

use crate::solver::implicit::packed::Sparsity;
use crate::solver::implicit::packed::layout::{Term, Update};

/// The fewest terms of a block, or blocks of a row, that are worth an update before the last.
const FEWEST: usize = 2;

/// Everything in it counts from the pattern's own first.
pub struct Updates {
    /// In the order of the blocks that they are taken from.
    pub terms: Vec<Term>,
    /// For each round.
    pub forward: Vec<Vec<Update>>,
    pub back: Vec<Vec<Update>>,
    /// For each level, those with the terms from lower ones.
    pub owed: Vec<Vec<Update>>,
}

impl Updates {
    pub fn new(sparsity: &Sparsity) -> Self {
        let mut terms = sparsity.terms();
        terms.sort_by_key(|&(target, _)| target);
        let mut starts = vec![0; sparsity.columns.len() + 1];
        terms.iter().for_each(|&(target, _)| starts[target as usize + 1] += 1);
        (1..starts.len()).for_each(|block| starts[block] += starts[block - 1]);
        let lists = |count| vec![Vec::new(); count];
        let mut updates = Self {
            terms: terms.into_iter().map(|(_, term)| term).collect(),
            forward: lists(sparsity.rounds.len()),
            back: lists(sparsity.rounds.len()),
            owed: lists(sparsity.levels.len()),
        };
        let mut round_of = vec![0; sparsity.rows.len()];
        for (place, &node) in sparsity.order.iter().enumerate() {
            round_of[node as usize] = sparsity.rounds.partition_point(|&end| end <= place);
        }
        let subtrees =
            sparsity.levels.iter().enumerate().flat_map(|(level, own)| own.iter().map(move |it| (level, it)));
        let (mut subtrees, whole) = (subtrees.peekable(), 0..sparsity.rounds.len());
        for node in sparsity.order.iter().map(|&node| node as usize) {
            let round = round_of[node];
            subtrees.next_if(|(_, rounds)| rounds.end <= round);
            let (level, subtree) = subtrees.peek().copied().unwrap_or((0, &whole));
            for block in std::iter::once(node).chain(sparsity.blocks_of(node)) {
                let own = &updates.terms[starts[block]..starts[block + 1]];
                let known = Vec::from_iter(own.iter().map(|term| round_of[term.pivot as usize] + 1));
                let owed = known.partition_point(|&known| known <= subtree.start);
                if owed > 0 {
                    updates.owed[level].push(update(block, starts[block]..starts[block] + owed, false));
                }
                let first = starts[block] + owed;
                for (when, own) in batches(&known[owed..], round).filter(|it| !it.1.is_empty() || block == node) {
                    let is_last = when == round && block == node;
                    updates.forward[when].push(update(block, first + own.start..first + own.end, is_last));
                }
            }
            let columns = sparsity.columns[sparsity.blocks_of(node)].iter().rev();
            let known = Vec::from_iter(columns.map(|&column| round_of[column as usize].min(subtree.end) - 1));
            let end = sparsity.blocks_of(node).end;
            for (when, own) in batches(&known, round) {
                updates.back[when].push(update(node, end - own.end..end - own.start, when == round));
            }
        }
        // Neighbouring invocations loop in step, so they should have alike work.
        for list in updates.forward.iter_mut().chain(&mut updates.back).chain(&mut updates.owed) {
            list.sort_by_key(|it| Reverse((it.count, it.is_last)));
        }
        updates
    }
}

fn update(block: usize, own: Range<usize>, is_last: bool) -> Update {
    Update { block: block as u32, first: own.start as u32, count: own.len() as u32, is_last: is_last.into() }
}

/// Cuts some items into ranges, each with the round that takes it. `known` has the first round that could take each. The
/// last range, which may be empty, is in the round in which all are `due`.
fn batches(known: &[usize], due: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let mut start = Some(0);
    std::iter::from_fn(move || {
        let first = start.take()?;
        let enough = first + FEWEST - 1;
        let round = known.get(enough).copied().unwrap_or(due);
        let end = if round == due {
            known.len()
        } else {
            enough + known[enough..].iter().take_while(|&&it| it == round).count()
        };
        start = (round != due).then_some(end);
        Some((round, first..end))
    })
}

#[cfg(test)]
#[test]
fn each_term_is_taken_once_and_in_order_and_few_wait_for_the_last_round() {
    use crate::SceneFile;
    use crate::solver::implicit::packed::Model;
    use crate::solver::implicit::setup::Ordering;
    use crate::solver::schedule::Schedule;
    let net = |knots| SceneFile::built_in("net").unwrap().set("rope.0.net.knots", knots).scene().unwrap();
    let rope = SceneFile::built_in("long-rope").unwrap().scene().unwrap();
    for (scene, ordering) in
        [(net("[9, 9]"), Ordering::Parallel), (net("[24, 17]"), Ordering::Subtrees), (rope, Ordering::Subtrees)]
    {
        let scene = scene.settled().unwrap();
        let model = Model::new(&scene, &Schedule::new(&scene).unwrap(), |_| ordering);
        let sparsity = &model.patterns[0].1;
        assert_eq!(sparsity.levels.len() > 1, ordering == Ordering::Subtrees);
        let Updates { terms, forward, back, owed } = Updates::new(sparsity);
        let mut all = sparsity.terms();
        all.sort_by_key(|it| it.0);
        let mut next =
            Vec::from_iter((0..=sparsity.columns.len()).map(|block| all.partition_point(|it| (it.0 as usize) < block)));
        let ends = next[1..].to_vec();
        let mut is_factored = vec![false; sparsity.rows.len()];
        for (round, own) in forward.iter().enumerate() {
            let level = sparsity.levels.iter().position(|subtrees| subtrees[0].start == round);
            for it in level.iter().flat_map(|&level| &owed[level]).chain(own) {
                let taken = it.first as usize..(it.first + it.count) as usize;
                assert_eq!(std::mem::replace(&mut next[it.block as usize], taken.end), taken.start);
                assert!(terms[taken].iter().all(|term| is_factored[term.pivot as usize]));
            }
            for node in own.iter().filter(|it| it.is_last != 0).map(|it| it.block as usize) {
                assert!(sparsity.blocks_of(node).chain([node]).all(|block| next[block] == ends[block]));
                is_factored[node] = true;
            }
        }
        let mut left = Vec::from_iter((0..sparsity.rows.len()).map(|node| sparsity.blocks_of(node)));
        let mut is_solved = vec![false; sparsity.rows.len()];
        for own in back.iter().rev() {
            for it in own {
                let taken = it.first as usize..(it.first + it.count) as usize;
                assert_eq!(std::mem::replace(&mut left[it.block as usize].end, taken.start), taken.end);
                assert!(sparsity.columns[taken].iter().all(|&column| is_solved[column as usize]));
            }
            own.iter().filter(|it| it.is_last != 0).for_each(|it| is_solved[it.block as usize] = true);
        }
        assert!(sparsity.order.iter().all(|&node| is_solved[node as usize] && left[node as usize].is_empty()));
        assert_eq!(is_factored, is_solved);
        assert!(forward.iter().flatten().all(|it| it.count <= 8));
    }
}
