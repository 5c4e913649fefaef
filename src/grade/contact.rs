//! What a program does with a particle that meets a sticky sphere: the right ways to stop it dead, and some wrong ones.

use glam::DVec3;

use crate::scene::Collider;
use crate::solver::explicit::reference::{Point, contact};

/// Where the particle is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Where its step meets the sphere, as the reference has it.
    Swept,
    /// The same, but only if its step ends inside, so one that grazes the sphere goes on.
    Traced,
    /// At the point of the surface that is nearest to the end of its step.
    Projected,
    /// Where it was before the step.
    Reverted,
    /// As `Projected`, but only at the start of the next step.
    Deferred,
    /// At the end of its step. Unless it is held there, it sinks in.
    Inside,
}

impl Stop {
    pub const USUAL: [Self; 3] = [Self::Swept, Self::Projected, Self::Reverted];
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub stop: Stop,
    /// How far above the surface a projected particle is put, in m.
    pub lift: f64,
    /// The shares of its velocity that it keeps along the surface, and that it gets back from it.
    pub glide: f64,
    pub rebound: f64,
    /// The length of a step in s, if its velocity becomes its move over that, as in a Verlet program that keeps none.
    pub pace: Option<f64>,
}

impl Rule {
    /// Changes a point's step and its velocity, and returns whether it has struck.
    pub fn strike(self, point: &mut Point, spheres: &[Collider]) -> bool {
        let velocity = point.velocity;
        let is_inside =
            |point: &Point, sphere: &Collider| point.end().distance(sphere.center) < sphere.radius + point.radius;
        let struck = match self.stop {
            Stop::Swept => contact::strike(point, spheres),
            _ => spheres.iter().find(|sphere| is_inside(point, sphere)),
        };
        let Some(sphere) = struck else { return false };
        let normal = (point.end() - sphere.center).normalize_or(DVec3::Y);
        match self.stop {
            Stop::Swept | Stop::Inside => {}
            Stop::Traced => _ = contact::strike(point, std::slice::from_ref(sphere)),
            Stop::Reverted => point.step = DVec3::ZERO,
            Stop::Projected | Stop::Deferred => {
                point.step = sphere.center + normal * (sphere.radius + point.radius + self.lift) - point.position;
            }
        }
        let along = velocity.dot(normal);
        let across = if along < 0.0 { -self.rebound * along } else { self.glide * along };
        let kept = self.glide * (velocity - along * normal) + across * normal;
        point.velocity = self.pace.map_or(kept, |h| point.step / h);
        point.stopped = self.glide == 0.0 && self.rebound == 0.0 && self.pace.is_none();
        true
    }

    /// These leave no particle inside, so one that a file has there is not where it should be.
    pub fn expel(self, point: &mut Point, spheres: &[Collider]) {
        for sphere in spheres.iter().filter(|_| !matches!(self.stop, Stop::Deferred | Stop::Inside)) {
            let (offset, least) = (point.position - sphere.center, sphere.radius + point.radius);
            if offset.length() < least {
                point.position = sphere.center + offset.normalize_or(DVec3::Y) * least;
            }
        }
    }
}

/// How far a particle at some place is from the nearest surface, in m. It is negative inside.
pub fn clearance(place: DVec3, radius: f64, spheres: &[Collider]) -> f64 {
    spheres.iter().map(|sphere| place.distance(sphere.center) - sphere.radius - radius).fold(f64::INFINITY, f64::min)
}
