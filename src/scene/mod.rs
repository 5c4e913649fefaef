//! What the user means: SI units, f64, y up. Builders accept anything; [`Scene::validate`] judges it.

pub(crate) mod check;
mod collider;
mod expand;
mod handle;
mod integrator;
mod particle;
mod repeat;
mod rope;

use glam::DVec3;

use crate::error::{Invalid, Result};
pub use collider::Collider;
pub(crate) use collider::SKIN;
pub(crate) use expand::Body;
pub use handle::{Handle, Part};
pub use integrator::Integrator;
pub use particle::Particle;
pub use rope::Rope;
pub(crate) use rope::{Mass, Stiffness};

/// Particles, the links between them, what they touch, and how long to run.
///
/// Particles are numbered from 0: each [`Particle`] in the order added, then each [`Rope`] from its start.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    pub(crate) duration: f64,
    pub(crate) fps: f64,
    pub(crate) integrator: Integrator,
    pub(crate) substeps: Option<u32>,
    pub(crate) gravity: DVec3,
    pub(crate) drag: f64,
    pub(crate) particles: Vec<Particle>,
    pub(crate) ropes: Vec<Rope>,
    pub(crate) colliders: Vec<Collider>,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    /// An empty scene under standard gravity, lasting 10 s at 60 frames a second.
    pub fn new() -> Self {
        Self {
            duration: 10.0,
            fps: 60.0,
            integrator: Integrator::Auto,
            substeps: None,
            gravity: DVec3::new(0.0, -9.81, 0.0),
            drag: 0.0,
            particles: Vec::new(),
            ropes: Vec::new(),
            colliders: Vec::new(),
        }
    }

    /// Adds a part, and returns the handle by which to find it again.
    pub fn add<T: Part>(&mut self, part: T) -> Handle<T> {
        Handle::push(self, part)
    }

    /// Sets the acceleration of gravity, in m/s².
    pub fn set_gravity(&mut self, gravity: impl Into<DVec3>) -> &mut Self {
        self.gravity = gravity.into();
        self
    }

    /// Sets the drag, in 1/s: each particle feels a force of −drag·mass·velocity.
    pub fn set_drag(&mut self, drag: f64) -> &mut Self {
        self.drag = drag;
        self
    }

    /// Sets the length of a run, in s. A [`Simulation`](crate::Simulation) can be stepped past it.
    pub fn set_duration(&mut self, duration: f64) -> &mut Self {
        self.duration = duration;
        self
    }

    /// Sets the frames a second. One step of a simulation is one frame.
    pub fn set_fps(&mut self, fps: f64) -> &mut Self {
        self.fps = fps;
        self
    }

    /// Sets the method of integration.
    pub fn set_integrator(&mut self, integrator: Integrator) -> &mut Self {
        self.integrator = integrator;
        self
    }

    /// Sets the substeps in a frame. With `None` they follow from the scene's stiffness, masses and damping.
    pub fn set_substeps(&mut self, substeps: impl Into<Option<u32>>) -> &mut Self {
        self.substeps = substeps.into();
        self
    }

    /// The length of a run, in s.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    /// The frames in a run after frame 0: duration × fps, rounded.
    pub fn frames(&self) -> u64 {
        (self.duration * self.fps).round() as u64
    }

    /// How many particles there are, those of ropes and their copies included.
    pub fn particle_count(&self) -> usize {
        self.ropes.iter().map(Rope::particle_count).fold(self.particles.len(), usize::saturating_add)
    }

    /// Whether any spring's force depends on velocity.
    pub(crate) fn is_damped(&self) -> bool {
        self.ropes.iter().any(|rope| rope.damping > 0.0)
    }

    pub(crate) fn validate(&self) -> Result<(), Invalid> {
        check::between("run.duration", self.duration, 0.0..=check::LARGEST, "s")?;
        check::between("run.fps", self.fps, 1e-3..=1e6, "frames a second")?;
        if self.frames() > check::MAX_FRAMES {
            let cause = format!("makes {} frames, and the limit is {}", self.frames(), check::MAX_FRAMES);
            return Err(Invalid::new("run.duration", cause).hint("shorten the run or lower `fps`"));
        }
        if let Some(substeps) = self.substeps {
            check::count("run.substeps", substeps as usize, 1..=check::MAX_SUBSTEPS as usize)?;
        }
        check::vector("world.gravity", self.gravity, "m/s²")?;
        check::not_negative("world.drag", self.drag, "1/s")?;
        check::each("particle", &self.particles, Particle::validate)?;
        check::each("rope", &self.ropes, Rope::validate)?;
        check::each("collider", &self.colliders, Collider::validate)?;
        match self.particle_count() {
            0 => Err(Invalid::new("", "the scene has no particles").hint("add a [[rope]] or a [[particle]]")),
            count => check::total_particles("rope", count),
        }
    }
}
