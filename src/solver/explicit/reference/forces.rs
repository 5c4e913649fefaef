//! Springs and fields. A spring with the unit vector **n** from its first end to its second pulls the first with
//!
//! ```text
//! F = (k (|x₂ − x₁| − L) + c (v₂ − v₁)·n) n
//! ```

use std::f64::consts::TAU;

use glam::DVec3;

use super::Point;
use crate::model::stride::Stride;
use crate::physics::reference::fields::attraction;
use crate::scene::{Attractor, Drive, Hooke};

/// Hooke's law with damping along the axis, equal and opposite on the two ends.
pub fn springs(points: &mut [Point], springs: &[([usize; 2], Hooke)]) {
    points.iter_mut().for_each(|point| point.force = DVec3::ZERO);
    for &([a, b], spring) in springs {
        let length = points[a].position.distance(points[b].position);
        if length == 0.0 {
            continue;
        }
        let direction = (points[b].position - points[a].position) / length;
        let lengthening = (points[b].velocity - points[a].velocity).dot(direction);
        let tension = spring.stiffness * (length - spring.rest_length) + spring.damping * lengthening;
        if spring.pull_only && (length <= spring.rest_length || tension < 0.0) {
            continue;
        }
        points[a].force += tension * direction;
        points[b].force -= tension * direction;
    }
}

pub fn fields(points: &mut [Point], attractors: &[Attractor], drives: &[(usize, Drive)], time: f64) {
    points.iter_mut().for_each(|point| point.force += point.mass * attraction(attractors, point.position));
    for &(particle, drive) in drives {
        points[particle].force += drive.force * (TAU * drive.frequency * time + drive.phase).sin();
    }
}

pub fn acceleration(point: &Point, stride: &Stride) -> DVec3 {
    point.force / point.mass + stride.gravity - stride.drag * point.velocity
}
