//! The reference's own masses and rest values, worked out from the scene's parts.

use crate::scene::{Cloth, Hooke, PointMass, Rope, Scene, Stiffness};
use crate::solver::explicit::reference::Point;

pub fn points(scene: &Scene) -> Vec<Point> {
    let mut points = Vec::with_capacity(scene.particle_count());
    for _ in 0..scene.copies.count {
        for particle in &scene.particles {
            points.push(Point {
                mass: particle.mass,
                radius: particle.radius,
                fixed: particle.fixed,
                ..Point::default()
            });
        }
    }
    for rope in &scene.ropes {
        points.resize(points.len() + rope.particle_count(), Point { radius: rope.radius, ..Point::default() });
    }
    let woven = scene.cloths.iter().flat_map(Cloth::point_masses);
    points.extend(woven.map(|PointMass { mass, radius, fixed, .. }| Point { mass, radius, fixed, ..Point::default() }));
    for_each_rope(scene, |rope, numbers| {
        numbers.iter().for_each(|&number| points[number].mass += rope.particle_mass_given());
        let mut stray = vec![true; numbers.len()];
        for [a, b] in (0..rope.segment_count()).map(|segment| rope.segment_ends(segment)) {
            let length =
                rope.length.map_or(rope.point(a).distance(rope.point(b)), |it| it / rope.segment_count() as f64);
            [a, b].into_iter().for_each(|end| points[numbers[end]].mass += rope.linear_mass() * length / 2.0);
            (stray[a], stray[b]) = (false, false);
        }
        points[numbers[0]].mass += rope.start_mass;
        points[numbers[numbers.len() - 1]].mass += rope.end_mass;
        for pin in rope.pinned().chain((0..numbers.len()).filter(|&index| stray[index])) {
            points[numbers[pin]].fixed = true;
        }
    });
    scene.repinned().into_iter().for_each(|(particle, pinned)| points[particle].fixed = pinned);
    scene.hand.into_iter().for_each(|(particle, mass)| points[particle].mass += mass);
    points
}

pub fn springs(scene: &Scene) -> Vec<([usize; 2], Hooke)> {
    let mut springs: Vec<_> = scene.spring_links().map(|link| (link.ends, link.law)).collect();
    for_each_rope(scene, |rope, numbers| {
        for (i, pair) in numbers.windows(2).enumerate() {
            let rest_length = rope.point(i).distance(rope.point(i + 1));
            let stiffness = match rope.stiffness {
                Some(Stiffness::PerSegment(stiffness)) => stiffness,
                Some(Stiffness::Axial(stiffness)) => stiffness / rest_length,
                None => 0.0,
            };
            springs
                .push(([pair[0], pair[1]], Hooke { rest_length, stiffness, damping: rope.damping, pull_only: false }));
        }
    });
    springs.extend(scene.threads().map(|(_, constraint)| (constraint.ends, constraint.law)));
    springs
}

/// Visits each copy of each rope, with the numbers of its particles from start to end.
fn for_each_rope(scene: &Scene, mut visit: impl FnMut(&Rope, &[usize])) {
    let (number, mut fresh) = (scene.numbering(), scene.loose_count()..);
    for rope in &scene.ropes {
        for _ in 0..rope.repeat.count {
            let numbers = (0..rope.particles).filter_map(|i| rope.tie_at(i).map(&number).or_else(|| fresh.next()));
            visit(rope, &numbers.collect::<Vec<_>>());
        }
    }
}
