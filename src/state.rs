//! What a simulation gives back.

use glam::{DVec3, Vec3};

use crate::scene::{Constraint, Hooke, PointMass, Scene};

/// Every particle's position and velocity at the end of one frame, in world coordinates and the scene's numbering.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub(crate) frame: u64,
    pub(crate) time: f64,
    pub(crate) positions: Vec<DVec3>,
    pub(crate) velocities: Vec<DVec3>,
    /// The piece of track under each particle, as far as the last cart.
    pieces: Vec<Option<u32>>,
    pub(crate) memory: Memory,
    pub(crate) peaks: Peaks,
    /// If it is to be saved: each particle as an f32 backend holds it, which f64 cannot always tell.
    pub(crate) parts: Option<Vec<Parts>>,
}

/// The largest strains since the start of the run, as the solver found them. `implicit` looks after every substep and
/// `xpbd` after every frame. Under an explicit method only rods keep their length, and one that fails is a blow-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Peaks {
    /// Of a rod, or a segment of a rope that does not stretch.
    pub links: f32,
    /// Of a thread that does not stretch.
    pub rigid_threads: f32,
    /// Of any other thread.
    pub elastic_threads: f32,
}

impl Peaks {
    /// The peak that a constraint's strain counts toward. A spring's counts toward none.
    pub fn of(&mut self, is_rigid: bool, is_thread: bool) -> Option<&mut f32> {
        match (is_rigid, is_thread) {
            (true, false) => Some(&mut self.links),
            (true, true) => Some(&mut self.rigid_threads),
            (false, true) => Some(&mut self.elastic_threads),
            (false, false) => None,
        }
    }
}

/// A position from some origin and then a velocity, each as a large part and a small one.
pub(crate) type Parts = [Vec3; 4];

/// All that the implicit solver carries from one substep to the next, besides positions and velocities. Of this,
/// `xpbd` keeps only what has parted, and the explicit methods nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Memory {
    /// The length of the last substep, in s.
    pub h: f64,
    /// For each particle; none before the first substep.
    pub histories: Vec<History>,
    /// For each constraint, in N; `None` once it has parted.
    pub tensions: Vec<Option<f64>>,
    /// The cloths' threads that have parted, in order.
    pub torn: Vec<usize>,
    /// Contacts with colliders and tracks, and between segments, in the order of their nodes.
    pub contacts: Vec<WarmStart>,
    pub pairs: Vec<WarmStart>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct History {
    /// How the last substep changed its position and its velocity.
    pub last_step: DVec3,
    pub kick: DVec3,
    pub scheme: Scheme,
}

/// How the next substep may use a history.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Scheme {
    /// There is none.
    #[default]
    Starting,
    /// BDF2.
    Bdf2,
    /// It has an impact in it, so backward Euler.
    Euler,
    /// Backward Euler once more. An impact that two substeps share equally looks smooth in the second.
    EulerAgain,
}

/// The force of a contact on a node, in N.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WarmStart {
    pub node: usize,
    /// What it touches. For a pair, that is a later node.
    pub key: u32,
    pub force: DVec3,
}

impl WarmStart {
    pub fn holds(&self) -> bool {
        self.force != DVec3::ZERO
    }
}

/// What a contact between two primitives hands from one substep of `xpbd` to the next, within a frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HandedImpulse {
    pub primitives: [usize; 2],
    /// As changes in its two sides' relative motion, in m.
    pub friction: DVec3,
    pub push: f64,
    /// How far a unit of impulse moved its two sides apart.
    pub inverse_effective_mass: f64,
}

/// One particle's share of a [`State`], as backends take and give it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub position: DVec3,
    pub velocity: DVec3,
    /// The piece of track that a cart is on. A position cannot tell where the track crosses itself.
    pub piece: Option<u32>,
    /// What the position and the velocity were summed from.
    pub parts: Option<Parts>,
}

impl Sample {
    pub fn new(position: DVec3, velocity: DVec3, piece: Option<u32>) -> Self {
        Self { position, velocity, piece, parts: None }
    }
}

impl From<PointMass> for Sample {
    fn from(PointMass { position, velocity, piece, .. }: PointMass) -> Self {
        Self::new(position, velocity, piece)
    }
}

impl State {
    /// The number of frames stepped since the start.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The time since the start, in s.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Positions, in m.
    pub fn positions(&self) -> &[DVec3] {
        &self.positions
    }

    /// Velocities, in m/s.
    pub fn velocities(&self) -> &[DVec3] {
        &self.velocities
    }

    /// One particle's position as typed quantities; `None` if there is no such particle.
    #[cfg(feature = "uom")]
    pub fn typed_position(&self, particle: usize) -> Option<[uom::si::f64::Length; 3]> {
        Some(self.positions.get(particle)?.to_array().map(uom::si::f64::Length::new::<uom::si::length::meter>))
    }

    /// One particle's velocity as typed quantities; `None` if there is no such particle.
    #[cfg(feature = "uom")]
    pub fn typed_velocity(&self, particle: usize) -> Option<[uom::si::f64::Velocity; 3]> {
        let typed = uom::si::f64::Velocity::new::<uom::si::velocity::meter_per_second>;
        Some(self.velocities.get(particle)?.to_array().map(typed))
    }

    pub(crate) fn empty(frame: u64, time: f64, capacity: usize) -> Self {
        Self {
            frame,
            time,
            positions: Vec::with_capacity(capacity),
            velocities: Vec::with_capacity(capacity),
            pieces: Vec::new(),
            memory: Memory::default(),
            peaks: Peaks::default(),
            parts: None,
        }
    }

    /// Frame 0 of a settled scene.
    pub(crate) fn at_start(scene: &Scene) -> Self {
        let mut state = Self::empty(0, 0.0, scene.particle_count());
        scene.point_masses().for_each(|point| state.push(point.into()));
        state
    }

    /// This state, ready for an implicit substep of `h` s, whichever solver and substep it came from.
    pub(crate) fn primed(mut self, scene: &Scene, h: f64) -> Self {
        if self.memory.tensions.is_empty() {
            let tension = |constraint: Constraint| Some(constraint.law.tension(&self, constraint.ends));
            self.memory.tensions = scene.constraints().map(tension).collect();
        }
        if self.memory.h != h {
            self.memory.histories.clear();
        }
        self
    }

    /// Whether a constraint has not parted.
    pub(crate) fn is_intact(&self, constraint: usize) -> bool {
        self.memory.tensions.get(constraint).is_none_or(Option::is_some)
    }

    /// Whether one of the cloths' threads has parted.
    pub(crate) fn is_torn(&self, thread: usize) -> bool {
        self.memory.torn.binary_search(&thread).is_ok()
    }

    /// Each cart's particle, and the piece of track under it.
    pub(crate) fn carts(&self) -> impl Iterator<Item = (usize, u32)> {
        self.pieces.iter().enumerate().filter_map(|(particle, piece)| Some((particle, (*piece)?)))
    }

    /// In the order of their particles.
    pub(crate) fn set_carts(&mut self, carts: impl Iterator<Item = (usize, u32)>) {
        self.pieces.clear();
        for (particle, piece) in carts {
            self.pieces.resize(particle, None);
            self.pieces.push(Some(piece));
        }
    }

    pub(crate) fn push(&mut self, sample: Sample) {
        if sample.piece.is_some() {
            self.pieces.resize(self.positions.len(), None);
            self.pieces.push(sample.piece);
        }
        self.parts.iter_mut().for_each(|parts| parts.extend(sample.parts));
        self.positions.push(sample.position);
        self.velocities.push(sample.velocity);
    }

    pub(crate) fn samples(&self) -> impl Iterator<Item = Sample> {
        let pieces = self.pieces.iter().copied().chain(std::iter::repeat(None));
        let all = self.positions.iter().zip(&self.velocities).zip(pieces);
        let mut parts = self.parts.as_deref().unwrap_or_default().iter().copied();
        all.map(move |((&position, &velocity), piece)| Sample { position, velocity, piece, parts: parts.next() })
    }

    pub(crate) fn has_parted(&self) -> bool {
        !self.memory.torn.is_empty() || self.memory.tensions.contains(&None)
    }
}

impl Hooke {
    /// The pull between two particles of a state.
    pub(crate) fn tension(&self, state: &State, [a, b]: [usize; 2]) -> f64 {
        let span = state.positions[b] - state.positions[a];
        let lengthening = (state.velocities[b] - state.velocities[a]).dot(span.normalize_or_zero());
        let tension = self.stiffness * (span.length() - self.rest_length) + self.damping * lengthening;
        let slack = self.pull_only && (span.length() <= self.rest_length || tension < 0.0);
        if slack { 0.0 } else { tension }
    }
}
