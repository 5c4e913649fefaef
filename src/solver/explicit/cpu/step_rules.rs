//! The twin of `shaders/explicit/bump.wgsl` and `shaders/explicit/separation.wgsl`.

use fearless_simd::prelude::*;
use glam::{IVec3, Vec3};

use super::contact::{from_anchor, power};
use super::packet::{Packet, Work};
use crate::collision::cpu::spatial_hash::{SpatialHash, cell_of};
use crate::model::precision::SHORTEST_SQUARED;
use crate::physics::layout::Params;
use crate::scene::PLANE_GAP;
use crate::simd::lanes::{LANES, Real, Vector};
use crate::solver::explicit::packed::layout::{CELL_SIZE, CourseCollider, Limit};

#[inline(always)]
pub fn bump<S: Simd>(simd: S, me: &Packet, work: &mut Work, course_colliders: &[CourseCollider]) {
    for course_collider in course_colliders {
        let (step, radius) = (work.step.load(simd), me.radius.load(simd));
        let offset = from_anchor(simd, me, &course_collider.sphere);
        let end = offset + step;
        let (way_out, depth) = if course_collider.normal == Vec3::ZERO {
            let outward = end + Vector::splat(simd, course_collider.sphere.pole);
            let length = outward.dot(outward).max(SHORTEST_SQUARED).sqrt();
            (
                outward * (1.0 / length),
                -power(&course_collider.sphere, end, radius) / (length + radius + course_collider.sphere.radius),
            )
        } else {
            let normal = Vector::splat(simd, course_collider.normal);
            let way_out =
                normal * offset.dot(normal).simd_ge(0.0).select(Real::splat(simd, 1.0), Real::splat(simd, -1.0));
            (way_out, radius + PLANE_GAP as f32 - end.dot(way_out))
        };
        let inside = depth.simd_gt(0.0) & me.moving(simd);
        work.step.store(((step + way_out * depth) * course_collider.kept).only(inside) + step.only(!inside));
    }
}

#[inline(always)]
pub fn pace<S: Simd>(simd: S, me: &mut Packet, work: &Work, params: &Params) {
    me.kick.add((work.step.load(simd) - me.full_velocity(simd) * params.h) * (1.0 / params.h));
}

/// Where each particle of the scene's one block would end its step.
#[derive(Default)]
pub struct Separation {
    spots: Vec<Spot>,
    hash: SpatialHash,
}

#[derive(Clone, Copy)]
struct Spot {
    position: Vec3,
    moved: Vec3,
}

impl Spot {
    fn span_to(&self, other: &Self) -> Vec3 {
        (other.position - self.position) + (other.moved - self.moved)
    }
}

impl Separation {
    fn gather(&mut self, packets: &[Packet], work: &[Work], particles: usize) {
        self.spots.clear();
        self.spots.extend((0..particles).map(|slot| {
            let (me, work, lane) = (&packets[slot / LANES], &work[slot / LANES], slot % LANES);
            let moved = me.displacement.get(lane) + work.step.get(lane);
            Spot { position: me.position.get(lane), moved }
        }));
    }

    pub fn repel(&mut self, packets: &[Packet], work: &mut [Work], particles: usize, [distance, share]: [f32; 2]) {
        self.gather(packets, work, particles);
        let per_metre = 1.0 / (CELL_SIZE * distance);
        let in_cells = |spot: &Spot| (spot.position + spot.moved) * per_metre;
        self.hash.reset(particles);
        for (slot, place) in self.spots.iter().map(in_cells).enumerate().filter(|(_, place)| place.is_finite()) {
            self.hash.insert(slot, cell_of(place));
        }
        for (slot, own) in self.spots.iter().enumerate().filter(|&(slot, _)| inverse_mass(packets, slot) > 0.0) {
            let (first, mut sum, mut count) = (cell_of(in_cells(own) - 0.5), Vec3::ZERO, 0.0);
            for corner in 0..8 {
                self.hash.visit(first.wrapping_add(IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2)), |other| {
                    let away = self.spots[other].span_to(own);
                    if away.length_squared() < distance * distance && other != slot {
                        let length = away.length_squared().max(SHORTEST_SQUARED).sqrt();
                        (sum, count) = (sum + away / length * (distance - length), count + 1.0);
                    }
                });
            }
            if count > 0.0 {
                lengthen(work, slot, sum * (share / count));
            }
        }
    }

    pub fn limit(&mut self, packets: &[Packet], work: &mut [Work], particles: usize, limits: &[Limit]) {
        self.gather(packets, work, particles);
        for &Limit { a, b, longest } in limits {
            let ends = [a as usize, b as usize];
            let span = self.spots[ends[0]].span_to(&self.spots[ends[1]]);
            if span.length_squared() > longest * longest {
                let [first, second] = ends.map(|end| inverse_mass(packets, end));
                let correction = span * ((span.length() - longest) / (span.length() * (first + second)));
                for (end, change) in ends.into_iter().zip([correction * first, correction * -second]) {
                    self.spots[end].moved += change;
                    lengthen(work, end, change);
                }
            }
        }
    }

    pub fn memory(&self) -> usize {
        size_of_val(&self.spots[..]) + self.hash.memory()
    }
}

fn inverse_mass(packets: &[Packet], slot: usize) -> f32 {
    packets[slot / LANES].inverse_mass.0[slot % LANES]
}

fn lengthen(work: &mut [Work], slot: usize, change: Vec3) {
    let step = &mut work[slot / LANES].step;
    step.set(slot % LANES, step.get(slot % LANES) + change);
}
