//! All that grading needs to know of a scene, worked out once for a whole class.

use glam::DVec3;

use super::theory::{Dial, Theory};
use crate::error::{Invalid, Result};
use crate::model::rates::Rates;
use crate::scene::{Integrator, Link, Piece, Scene};
use crate::solver::explicit::reference::Reference;
use crate::solver::explicit::stage::Stages;
use crate::solver::schedule::Schedule;
use crate::state::State;

/// The reference keeps several copies of each, for each file.
const MOST_PARTICLES: usize = 1_000_000;

/// An f32 program lets a rod's length wander by several roundings, so for rounding it counts as this much longer.
const ROD_PLAY: f64 = 4.0;

pub struct Assignment {
    pub scene: Scene,
    pub schedule: Schedule,
    pub reference: Reference,
    pub start: State,
    /// Each explicit method that can step it.
    pub programs: Vec<(Integrator, Stages)>,
    pub links: Vec<Link>,
    /// For each particle, its longest link's length, in m.
    pub reaches: Vec<f64>,
    pub pieces: Vec<Piece>,
    /// A bound on its frequencies, in rad/s.
    pub ringing: f64,
}

impl Assignment {
    pub fn new(scene: &Scene) -> Result<Self> {
        let scene = scene.settled()?;
        crate::scene::check::count("particles", scene.particle_count(), 1..=MOST_PARTICLES)?;
        let schedule = Schedule::new(&scene)?;
        if !schedule.integrator.is_explicit() {
            let cause =
                format!("only a textbook method can be graded, and this scene is stepped by `{}`", schedule.integrator);
            let hint = "use a scene of springs that names its `integrator` and `substeps`, such as `assignment`";
            return Err(Invalid::new("run.integrator", cause).hint(hint).into());
        }
        if scene.frames() == 0 {
            return Err(Invalid::new("run.duration", "leaves no frame to grade")
                .hint("give at least one frame's time")
                .into());
        }
        let program = |&integrator: &Integrator| {
            let own = Scene { integrator, substeps: Some(schedule.substeps), ..scene.clone() };
            Some((integrator, Schedule::new(&own).ok()?.program.explicit().clone()))
        };
        let links = Vec::from_iter(scene.links());
        let mut reaches = vec![0.0_f64; scene.particle_count()];
        for (ends, length) in links
            .iter()
            .map(|it| (it.ends, it.law.rest_length))
            .chain(scene.rod_links().map(|it| (it.ends, ROD_PLAY * it.length)))
        {
            ends.into_iter().for_each(|end| reaches[end] = reaches[end].max(length));
        }
        Ok(Self {
            reference: Reference::new(&scene),
            start: State::at_start(&scene),
            programs: Integrator::ALL.iter().filter(|it| it.is_explicit()).filter_map(program).collect(),
            ringing: Rates::new(&scene).ringing.into_iter().fold(0.0, f64::max),
            pieces: scene.pieces(),
            links,
            reaches,
            schedule,
            scene,
        })
    }

    pub fn theory(&self) -> Theory {
        Theory::new(self.schedule.integrator)
    }

    /// Whether a theory changes only what the scene leaves open.
    pub fn allows(&self, theory: &Theory) -> bool {
        let method = theory.integrator == self.schedule.integrator || self.scene.integrator == Integrator::Auto;
        let step = theory.fineness == 1.0 || self.scene.substeps.is_none();
        method && step && theory.slip.is_none() && theory.turned().next().is_none()
    }

    /// Whether it has rules that right programs follow in more than one way.
    pub fn has_latitude(&self) -> bool {
        self.scene.corrects_steps() || !self.scene.colliders.is_empty()
    }

    /// In m/s².
    pub fn gravity(&self, theory: &Theory) -> DVec3 {
        let added = [Dial::GravityX, Dial::GravityY, Dial::GravityZ].map(|dial| theory.offset(dial));
        self.scene.gravity * theory.factor(Dial::Gravity) + DVec3::from(added)
    }

    /// Its drag and its loss in each substep together, in 1/s.
    pub fn drag(&self) -> f64 {
        self.scene.drag + self.scene.rules.loss_percent / 100.0 / self.schedule.h
    }

    /// A stiffness between those of the softest spring and the stiffest, in N/m.
    pub fn middling(&self) -> Option<f64> {
        let [softest, stiffest] = self.range(|link| link.law.stiffness);
        self.links.iter().map(|link| link.law.stiffness).find(|&own| softest < own && own < stiffest)
    }

    /// The least and the most of some constant of its springs.
    pub fn range(&self, of: impl Fn(&Link) -> f64) -> [f64; 2] {
        [f64::min, f64::max].map(|end| self.links.iter().map(&of).reduce(end).unwrap_or_default())
    }

    /// Whether all motion stays in a plane of one z.
    pub fn is_flat(&self) -> bool {
        let (scene, z) = (&self.scene, self.start.positions[0].z);
        let centres = scene.colliders.iter().filter(|it| !it.is_plane()).map(|it| it.center);
        let corners = self.pieces.iter().flat_map(|piece| piece.corners);
        let mut places = self
            .start
            .positions
            .iter()
            .copied()
            .chain(centres)
            .chain(corners)
            .chain(scene.attractors.iter().map(|it| it.position));
        let mut pulls =
            self.start.velocities.iter().copied().chain([scene.gravity]).chain(scene.drives().map(|it| it.1.force));
        places.all(|place| place.z == z) && pulls.all(|pull| pull.z == 0.0)
    }
}
