//! Cuts a line to a rectangle, by Liang and Barsky's method.

use std::ops::Range;

type Point = (f64, f64);

/// The stretches of a line through some points that lie within a range of x and one of y.
pub fn within(points: &[Point], window: &[Range<f64>; 2]) -> Vec<Vec<Point>> {
    let mut stretches = Vec::<Vec<Point>>::new();
    let segments = points.iter().zip(points.iter().skip(usize::from(points.len() > 1)));
    for [from, to] in segments.filter_map(|(&from, &to)| clipped(from, to, window)) {
        match stretches.last_mut().filter(|stretch| stretch.last() == Some(&from)) {
            Some(stretch) => stretch.push(to),
            None => stretches.push(vec![from, to]),
        }
    }
    stretches
}

fn clipped(from: Point, to: Point, window: &[Range<f64>; 2]) -> Option<[Point; 2]> {
    let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
    for (start, end, range) in [(from.0, to.0, &window[0]), (from.1, to.1, &window[1])] {
        if start.max(end) < range.start || start.min(end) > range.end {
            return None;
        } else if start != end {
            let [a, b] = [range.start, range.end].map(|edge| (edge - start) / (end - start));
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        }
    }
    let at = |share: f64| {
        if share == 1.0 { to } else { (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)) }
    };
    (enters <= leaves).then(|| [at(enters), at(leaves)])
}

#[cfg(test)]
#[test]
fn a_line_ends_at_the_edge_and_starts_again_where_it_comes_back() {
    let points = [(0.0, 0.0), (1.0, 0.5), (2.0, 1.5), (3.0, 9.0), (4.0, -7.0)];
    let expected = [vec![(0.0, 0.0), (1.0, 0.5), (1.5, 1.0)], vec![(3.5, 1.0), (3.625, -1.0)]];
    assert_eq!(within(&points, &[0.0..4.0, -1.0..1.0]), expected);
}
