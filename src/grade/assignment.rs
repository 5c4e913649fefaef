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

/// A constant that is off by no more than this share is the scene's own, as a program has rounded it.
const NEGLIGIBLE: f64 = 5e-5;
/// Programs often keep particles a little way off a sphere. That may be this share of its radius.
pub const THICKEST_SKIN: f64 = 0.0105;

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

    /// Whether it leaves the method or the step to the program.
    pub fn is_open(&self) -> bool {
        self.scene.integrator == Integrator::Auto || self.scene.substeps.is_none()
    }

    /// Whether a theory changes only what the scene leaves open.
    pub fn allows(&self, theory: &Theory) -> bool {
        let method = theory.integrator == self.schedule.integrator || self.scene.integrator == Integrator::Auto;
        let step = theory.fineness == 1.0 || self.scene.substeps.is_none();
        method && step && theory.slip.is_none() && !theory.sinks() && self.mistaken(theory).next().is_none()
    }

    /// The dials that a theory has turned further than a right program might.
    pub fn mistaken(&self, theory: &Theory) -> impl Iterator<Item = Dial> {
        theory.turned().filter(|&dial| {
            let most = if let Dial::Skin | Dial::Lift = dial { THICKEST_SKIN } else { NEGLIGIBLE };
            !(-NEGLIGIBLE..=most).contains(&(theory.offset(dial) / self.size(dial)))
        })
    }

    /// An offset that changes the motion about as much as doubling the constant does.
    pub fn size(&self, dial: Dial) -> f64 {
        let (scene, or) = (&self.scene, |own: f64, usual: f64| if own > 0.0 { own } else { usual });
        match dial {
            Dial::GravityX | Dial::GravityY | Dial::GravityZ => or(scene.gravity.length(), 1.0),
            Dial::Drag | Dial::LateLoss => or(self.drag(), scene.duration.recip()),
            Dial::AxialDamping => {
                let [_, stiffest] = self.range(|link| link.law.stiffness);
                or(self.range(|link| link.law.damping)[1], or(0.1 * stiffest / self.ringing, 1.0))
            }
            Dial::Skin | Dial::Lift => self.reference.colliders.first().map_or(1.0, |sphere| sphere.radius),
            _ => 1.0,
        }
    }

    /// The constant that a dial turns, as people type it; and how much of that an offset of one is.
    pub fn constant(&self, dial: Dial) -> [f64; 2] {
        let scaled = |own: f64| if own > 0.0 { [own; 2] } else { [1.0; 2] };
        match dial {
            Dial::Gravity => scaled(self.scene.gravity.length()),
            Dial::Stiffness => scaled(self.range(|link| link.law.stiffness)[1]),
            Dial::Drag if self.scene.rules.loss_percent == 0.0 => [self.scene.drag, 1.0],
            _ => [0.0, 1.0],
        }
    }

    pub fn has_sticky_spheres(&self) -> bool {
        !self.reference.colliders.is_empty()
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
