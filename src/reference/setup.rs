//! The reference's own masses and rest values, worked out from the scene's parts.

use super::{Point, Spring};
use crate::scene::{Mass, Rope, Scene, Stiffness};

pub(super) fn points_and_springs(scene: &Scene) -> (Vec<Point>, Vec<Spring>) {
    let mut points = Vec::with_capacity(scene.particle_count());
    let mut springs = Vec::new();
    for particle in &scene.particles {
        points.push(Point {
            position: particle.position,
            velocity: particle.velocity,
            mass: particle.mass,
            radius: particle.radius,
            fixed: particle.fixed,
            ..Point::default()
        });
    }
    for rope in &scene.ropes {
        for copy in 0..rope.repeat.count {
            add_rope(rope, copy, &mut points, &mut springs);
        }
    }
    (points, springs)
}

fn add_rope(rope: &Rope, copy: usize, points: &mut Vec<Point>, springs: &mut Vec<Spring>) {
    let (first, end) = (points.len(), points.len() + rope.particles);
    for i in 0..rope.particles {
        let position = rope.point(i) + copy as f64 * rope.repeat.offset;
        let mass = if let Some(Mass::PerParticle(mass)) = rope.mass { mass } else { 0.0 };
        points.push(Point { position, mass, radius: rope.radius, ..Point::default() });
    }
    for i in 0..rope.particles - 1 {
        let (a, b) = (first + i, first + i + 1);
        let rest_length = rope.point(i).distance(rope.point(i + 1));
        if let Some(Mass::PerMetre(density)) = rope.mass {
            points[a].mass += density * rest_length / 2.0;
            points[b].mass += density * rest_length / 2.0;
        }
        let stiffness = match rope.stiffness {
            Some(Stiffness::PerSegment(stiffness)) => stiffness,
            Some(Stiffness::Axial(stiffness)) => stiffness / rest_length,
            None => 0.0,
        };
        springs.push(Spring { a, b, rest_length, stiffness, damping: rope.damping });
    }
    points[first].mass += rope.start_mass;
    points[end - 1].mass += rope.end_mass;
    for &pin in &rope.pins {
        let counted_from = if pin < 0 { end } else { first };
        points[(counted_from as i64 + pin) as usize].fixed = true;
    }
}
