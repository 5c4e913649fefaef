//! Whether a file starts as its scene does, and the known ways in which one does not.

use glam::DVec3;

use super::miss::Miss;
use super::read::Recording;
use super::variation::SINGLE;
use super::{Assignment, Cause};

pub enum Start {
    Same,
    /// The same, but for a cloth's own random offsets.
    Jittered,
    /// With a mistake that explains it, if one does.
    Other(Miss, Option<(Cause, String)>),
}

impl Start {
    pub fn of(assignment: &Assignment, recording: &Recording) -> Self {
        let (start, first) = (&assignment.start, &recording.positions.moments[0]);
        let mut jitters = vec![DVec3::ZERO; first.len()];
        for (at, cloth) in assignment.scene.placed_cloths() {
            jitters[at..][..cloth.particle_count()]
                .fill(cloth.layout().map_or(DVec3::ZERO, |(_, jitter)| 2.0 * jitter.abs()));
        }
        // A program may place its particles by adding up f32 spacings.
        let extent = start.positions.iter().map(|position| position.abs().max_element()).fold(0.0, f64::max);
        let placing = 4.0 * SINGLE * extent * (first.len() as f64).sqrt();
        let first_miss = |positions: &[DVec3], jittered: bool| {
            let miss = |particle: usize| {
                let (got, jitter) = (first[particle], if jittered { jitters[particle] } else { DVec3::ZERO });
                let allowed = 2.0 * recording.positions.rounding(got) + placing + jitter;
                Miss { moment: 0, particle, in_velocity: false, expected: positions[particle], got, allowed }
            };
            (0..first.len()).map(miss).find(|miss| miss.ratio() > 1.0)
        };
        if let Some(miss) = first_miss(&start.positions, true) {
            let known = mistakes(assignment).into_iter().find(|(positions, ..)| first_miss(positions, true).is_none());
            return Self::Other(miss, known.map(|(_, cause, detail)| (cause, detail.into())));
        }
        let in_velocity = recording.velocities.as_ref().and_then(|series| {
            let miss = |(particle, (&got, &expected)): (usize, (&DVec3, &DVec3))| {
                let allowed = 2.0 * series.rounding(got) + 4.0 * SINGLE * expected.length();
                Miss { moment: 0, particle, in_velocity: true, expected, got, allowed }
            };
            series.moments[0].iter().zip(&start.velocities).enumerate().map(miss).find(|miss| miss.ratio() > 1.0)
        });
        match in_velocity {
            Some(miss) => Self::Other(miss, None),
            None if first_miss(&start.positions, false).is_some() => Self::Jittered,
            None => Self::Same,
        }
    }
}

/// The start that each known mistake gives.
fn mistakes(assignment: &Assignment) -> Vec<(Vec<DVec3>, Cause, &'static str)> {
    let (scene, right) = (&assignment.scene, &assignment.start.positions);
    let (mut squeezed, mut by_columns, mut exchanged) = (right.clone(), right.clone(), right.clone());
    let mut grids = scene.placed_cloths().map(|(first, cloth)| (first, cloth.layout())).peekable();
    for strand in scene.strands().filter(|strand| strand.len() > 1) {
        let grid = grids.next_if(|&(first, _)| first == strand.start).and_then(|(_, layout)| layout);
        let ([across, rows], own) = (grid.map_or([strand.len(), 1], |(counts, _)| counts), &right[strand.clone()]);
        // Without the jitter of the corners.
        let normal = grid.map_or(DVec3::ZERO, |(_, jitter)| jitter.normalize_or_zero());
        let [u, v] = [across - 1, across * (rows - 1)]
            .map(|last| own[last] - own[0])
            .map(|edge| edge - normal * edge.dot(normal));
        let share = |at: usize, of: usize| at as f64 / of.max(1) as f64;
        for (index, particle) in strand.enumerate() {
            let (i, j) = (index % across, index / across);
            squeezed[particle] = own[0] + u * share(i, across) + v * share(j, rows);
            by_columns[particle] = own[index % rows * across + index / rows];
            if rows > 1 {
                exchanged[particle] = own[0]
                    + v.normalize() * u.length() * share(i, across - 1)
                    + u.normalize() * v.length() * share(j, rows - 1);
            }
        }
    }
    let swapped = |swap: fn(DVec3) -> DVec3| Vec::from_iter(right.iter().copied().map(swap));
    vec![
        (squeezed, Cause::Spacing, "the spacing is the length over n, where n particles have n − 1 gaps"),
        (by_columns, Cause::Axes, "the grid is numbered column by column; the index is y × nx + x"),
        (exchanged, Cause::Axes, "the grid's width and height lie along each other's axes"),
        (swapped(|it| DVec3::new(it.x, it.z, it.y)), Cause::Axes, "y and z are exchanged"),
        (swapped(|it| DVec3::new(it.y, it.x, it.z)), Cause::Axes, "x and y are exchanged"),
        (swapped(|it| DVec3::new(it.z, it.y, it.x)), Cause::Axes, "x and z are exchanged"),
    ]
}
