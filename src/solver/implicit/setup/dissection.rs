//! Nested dissection of a net. A separator cuts it in two, each half is cut in the same way, and every separator is
//! eliminated after both of its halves, so that those fill in nothing between them.

/// A part with no more nodes than this is left to the order of fewest neighbours.
const SMALLEST_PART: usize = 24;
/// Each half keeps at least this share of its part.
const LEAST_HALF: f64 = 0.35;

/// For each node: zero, or one more than the highest tier in the halves that it separates.
pub fn tiers(neighbours: &[Vec<usize>], nodes: Vec<usize>) -> Vec<usize> {
    let mut graph = Graph { neighbours, tiers: vec![0; neighbours.len()], marks: vec![0; neighbours.len()], mark: 0 };
    graph.dissect(nodes);
    graph.tiers
}

struct Graph<'a> {
    neighbours: &'a [Vec<usize>],
    tiers: Vec<usize>,
    /// Nodes that have the latest mark have yet to be reached.
    marks: Vec<usize>,
    mark: usize,
}

impl Graph<'_> {
    /// Returns the highest tier among some nodes.
    fn dissect(&mut self, nodes: Vec<usize>) -> usize {
        if nodes.len() <= SMALLEST_PART {
            return 0;
        }
        // A search from the far end of another has many thin levels.
        let far = self.levels(&nodes, nodes[0]).concat().pop().unwrap_or(nodes[0]);
        let levels = self.levels(&nodes, far);
        let before = levels.iter().scan(0, |sum, level| Some(std::mem::replace(sum, *sum + level.len())));
        let is_fair = |&(at, before): &(usize, usize)| {
            before.min(nodes.len() - before - levels[at].len()) as f64 >= LEAST_HALF * nodes.len() as f64
        };
        let Some((cut, _)) = before.enumerate().filter(is_fair).min_by_key(|&(at, _)| levels[at].len()) else {
            return 0;
        };
        let tier = 1 + self.dissect(levels[..cut].concat()).max(self.dissect(levels[cut + 1..].concat()));
        levels[cut].iter().for_each(|&node| self.tiers[node] = tier);
        tier
    }

    /// Some nodes, by their distance from one of them. What that does not reach follows in the same way.
    fn levels(&mut self, nodes: &[usize], first: usize) -> Vec<Vec<usize>> {
        self.mark += 1;
        nodes.iter().for_each(|&node| self.marks[node] = self.mark);
        let (mark, mut levels) = (self.mark, Vec::new());
        let mut reach = |node: &usize| self.marks[*node] == mark && std::mem::take(&mut self.marks[*node]) > 0;
        for root in [first].into_iter().chain(nodes.iter().copied()) {
            let mut level = Vec::from_iter(Some(root).filter(&mut reach));
            while !level.is_empty() {
                let next = level.iter().flat_map(|&node| &self.neighbours[node]).copied().filter(&mut reach).collect();
                levels.push(std::mem::replace(&mut level, next));
            }
        }
        levels
    }
}
