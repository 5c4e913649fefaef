//! Regions of pins that a path or a collider carries. Settling a scene gives each such pin a path of its own.

use std::collections::BTreeSet;

use glam::{DMat3, DVec3};

use super::Cloth;
use crate::scene::mesh::area;
use crate::scene::segments::nearest_on_triangle;
use crate::scene::{Collider, Path};

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub corners: [DVec3; 2],
    pub carrier: Option<Carrier>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Carrier {
    Path(Path),
    Collider(usize),
}

impl Cloth {
    /// Each place where it has the number of a collider that carries pins.
    pub(in crate::scene) fn carriers(&mut self) -> impl Iterator<Item = &mut usize> {
        let regions = self.regions.iter_mut().filter_map(|region| match &mut region.carrier {
            Some(Carrier::Collider(index)) => Some(index),
            _ => None,
        });
        regions.chain(self.followers.iter_mut().map(|it| &mut it.1))
    }

    /// For a scene with these colliders and so many frames a second. A pin keeps the first path that it is given.
    pub(crate) fn carry_pins(&mut self, colliders: &[Collider], fps: f64) {
        let mut taken = BTreeSet::from_iter(self.moves.iter().filter_map(|(index, _)| self.resolve("", *index).ok()));
        for Region { corners, carrier } in self.regions.clone() {
            let Some(carrier) = carrier else { continue };
            for pin in Vec::from_iter(self.within(corners).filter(|&pin| taken.insert(pin))) {
                let path = match &carrier {
                    Carrier::Path(path) => path.clone(),
                    &Carrier::Collider(index) => {
                        self.followers.push((self.moves.len(), index));
                        colliders[index].path_of(self.point(pin), fps)
                    }
                };
                self.moves.push((pin as i64, path));
            }
        }
    }
}

impl Collider {
    /// That of a point which is fixed to it.
    fn path_of(&self, point: DVec3, fps: f64) -> Path {
        let (Some(shell), Some(motion)) = (self.shell(), self.motion()) else {
            return self.path.clone().unwrap_or_default();
        };
        let own = self.axes().transpose() * (point - self.center);
        let at_first = |corners: &[usize; 3]| corners.map(|corner| shell.vertices[corner]);
        let nearest = |corners: &[usize; 3]| nearest_on_triangle(own, at_first(corners));
        let distance = |corners: &[usize; 3]| {
            (DMat3::from_cols_array_2d(&at_first(corners).map(Into::into)) * nearest(corners)).distance_squared(own)
        };
        let sound = shell.triangles.iter().filter(|corners| area(at_first(corners)) > 0.0);
        let Some((_, corners)) = sound.map(|it| (distance(it), it)).min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Path::new();
        };
        // The nearest point of the triangle, and axes that turn with it.
        let shares = nearest(corners);
        let frame = |[a, b, c]: [DVec3; 3]| {
            let (x, z) = ((b - a).normalize_or_zero(), (b - a).cross(c - a).normalize_or_zero());
            (DMat3::from_cols(a, b, c) * shares, DMat3::from_cols(x, z.cross(x), z))
        };
        let (foot, axes) = frame(at_first(corners));
        let last = self.path.iter().flat_map(|path| path.0.times()).fold(motion.duration(fps), f64::max);
        (1..=(last * fps).ceil() as u64).map(|frame| frame as f64 / fps).fold(Path::new(), |path, time| {
            let (now, turned) = frame(corners.map(motion.at(time, fps)));
            let place = self.center_at(time) + self.axes() * (now + turned * (axes.transpose() * (own - foot)));
            path.at(time, place - point)
        })
    }
}
