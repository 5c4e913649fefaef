//! Distances from solids. The twin of `shaders/common/solid.wgsl`.

use glam::{Mat3A, Vec3, Vec3A};

use crate::solver::explicit::packed::layout::{SHORTEST_SQUARED, Solid};

impl Solid {
    #[inline(always)]
    pub(crate) fn axes(&self) -> Mat3A {
        Mat3A::from_cols(self.x_axis.into(), self.y_axis.into(), self.z_axis.into())
    }

    /// The way to a place from the nearest point of the box within its rounded edges, less the pole.
    #[inline(always)]
    pub(crate) fn beyond_core(&self, place: Vec3A) -> Vec3A {
        place - (place + Vec3A::from(self.pole)).max(self.low.into()).min(self.high.into())
    }

    /// How far outside it a place is, and the way out. Both are in its own axes, and the place counts from its anchor.
    #[inline(always)]
    pub(crate) fn own_surface(&self, place: Vec3A) -> (f32, Vec3A) {
        if self.is_plane != 0 {
            return (place.y, Vec3A::Y);
        }
        let (beyond, pole) = (self.beyond_core(place), Vec3A::from(self.pole));
        let outside = beyond + pole;
        if outside.length_squared() > SHORTEST_SQUARED {
            let size = outside.length();
            // A difference of squares keeps the digits that taking a vast radius away would lose.
            let distance = if self.pole == Vec3::ZERO {
                size - self.radius
            } else {
                beyond.dot(outside + pole) / (size + self.radius)
            };
            return (distance, outside / size);
        }
        let (below, above) = (Vec3A::from(self.low) - (place + pole), place + pole - Vec3A::from(self.high));
        let face = below.max(above).max_position();
        (
            below[face].max(above[face]) - self.radius,
            Vec3A::AXES[face] * if below[face] > above[face] { -1.0 } else { 1.0 },
        )
    }

    /// The same in the world's axes.
    #[inline(always)]
    pub(crate) fn surface(&self, place: Vec3A) -> (f32, Vec3A) {
        if self.is_plane != 0 {
            return (place.dot(self.y_axis.into()), self.y_axis.into());
        }
        let (distance, normal) = self.own_surface(self.axes().transpose() * place);
        (distance, self.axes() * normal)
    }
}
