//! Cuts an elimination tree into levels of subtrees. A node's parent is the first of its later neighbours to go, and a node
//! waits only for its descendants, so the subtrees of one level can be eliminated side by side.

use super::Elimination;

/// The most nodes that one workgroup takes, of ropes and of a net. Those of a net have many more terms.
const SUBTREE: [usize; 2] = [512, 128];
/// The last level takes whatever is left.
const MOST_LEVELS: usize = 256;

impl Elimination {
    /// The same elimination, in the order of levels, then of subtrees, and then of its rounds.
    pub(super) fn in_subtrees(self, is_net: bool) -> Self {
        let count = self.later.len();
        let (mut rank, mut round_of) = (vec![0; count], vec![0; count]);
        for (place, &node) in self.order.iter().enumerate() {
            (rank[node], round_of[node]) = (place, self.rounds.partition_point(|&end| end <= place));
        }
        let parents = Vec::from_iter(self.later.iter().map(|later| later.iter().copied().min_by_key(|&it| rank[it])));
        let (mut left, mut plan) = (self.order, Self { later: self.later, ..Self::default() });
        while !left.is_empty() {
            let most = if plan.levels.len() + 1 < MOST_LEVELS { SUBTREE[usize::from(is_net)] } else { count };
            let bins = bins(&left, &parents, most);
            let mut taken = Vec::from_iter(left.extract_if(.., |node| bins[*node].is_some()));
            taken.sort_by_key(|&node| bins[node]);
            let subtrees = taken.chunk_by(|&a, &b| bins[a] == bins[b]).map(|subtree| {
                let first = plan.rounds.len();
                for round in subtree.chunk_by(|&a, &b| round_of[a] == round_of[b]) {
                    plan.order.extend(round);
                    plan.rounds.push(plan.order.len());
                }
                first..plan.rounds.len()
            });
            let subtrees = subtrees.collect();
            plan.levels.push(subtrees);
        }
        plan
    }
}

/// Packs the lowest subtrees of some nodes into bins of at most so many. Children come before their parents.
fn bins(nodes: &[usize], parents: &[Option<usize>], most: usize) -> Vec<Option<usize>> {
    let (mut sizes, mut bins) = (vec![1; parents.len()], vec![None; parents.len()]);
    for &node in nodes {
        parents[node].into_iter().for_each(|parent| sizes[parent] += sizes[node]);
    }
    let (mut bin, mut filled) = (0, 0);
    for &node in nodes.iter().rev() {
        bins[node] = parents[node].and_then(|parent| bins[parent]);
        if bins[node].is_none() && sizes[node] <= most {
            (bin, filled) =
                if filled + sizes[node] > most { (bin + 1, sizes[node]) } else { (bin, filled + sizes[node]) };
            bins[node] = Some(bin);
        }
    }
    bins
}
