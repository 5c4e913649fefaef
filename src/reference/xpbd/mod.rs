//! The `xpbd` solver in f64, as `docs/xpbd.md` states it.

mod forces;
mod grip;
mod nearest;
mod pairs;
mod press;
mod search;
mod strain;
mod touch;
mod track;

use glam::DVec3;

use crate::rig::{Cue, Script};
use crate::scene::{Link, Patch, Piece, Scene};
use crate::schedule::{Runaway, Stride, Sweep};
use crate::state::{Peaks, Sample, State, WarmStart};
use crate::weave::{Batch, Bead, Crowd, Ghosts, Needs, Sail, Tether, Thread, Weave, whole};

#[derive(Clone, Copy)]
pub struct Point {
    bead: Bead,
    position: DVec3,
    velocity: DVec3,
    step: DVec3,
    /// All that has pushed it in this substep, as force × h².
    received: DVec3,
    /// The first solid to push it in this substep. Any other starts afresh at each turn.
    footing: Option<(usize, grip::Grip)>,
}

impl Point {
    fn push(&mut self, impulse: DVec3) {
        self.step += self.bead.inverse_mass * impulse;
        self.received += impulse;
    }

    fn end(&self) -> DVec3 {
        self.position + self.step
    }

    fn moves(&self) -> bool {
        self.bead.inverse_mass > 0.0
    }
}

/// What all sweeps of one substep share.
struct Moment<'a> {
    stride: &'a Stride,
    time: f64,
    cues: Vec<Cue>,
}

pub struct Xpbd {
    scene: Scene,
    script: Script,
    ghosts: Ghosts,
    points: Vec<Point>,
    threads: Vec<Batch<Thread>>,
    rods: Vec<Batch<Link>>,
    patches: Vec<Batch<Patch>>,
    sails: Vec<Batch<Sail>>,
    tethers: Vec<[Option<Tether>; 2]>,
    pieces: Vec<Piece>,
    /// Each cart's particle, and the piece that it is on.
    carts: Vec<(usize, u32)>,
    crowd: Option<Crowd>,
    neighbourhood: search::Neighbourhood,
    pairs: Vec<pairs::Pair>,
    contacts: Vec<press::Contact>,
    /// The friction with which the next stride's contacts start. Only `verify` gives any, to go on in mid-frame.
    pub warm_starts: Vec<WarmStart>,
    parted: Vec<bool>,
    peaks: Peaks,
    /// For each of the scene's lines in the last substep, in N.
    pub tensions: Vec<f64>,
    pub runaway: Option<Runaway>,
}

impl Xpbd {
    pub fn new(scene: &Scene, h: f64) -> Self {
        let (weave, zero) = (Weave::new(scene, h), DVec3::ZERO);
        let point = |&bead| Point { bead, position: zero, velocity: zero, step: zero, received: zero, footing: None };
        Self {
            scene: scene.clone(),
            points: weave.beads.iter().map(point).collect(),
            threads: weave.threads(|thread| thread),
            rods: weave.rods(|rod| rod),
            patches: weave.patches(|patch| patch),
            sails: weave.sails(|sail| sail),
            tethers: weave.tethers(),
            pieces: scene.pieces(),
            carts: Vec::new(),
            neighbourhood: Default::default(),
            pairs: Vec::new(),
            contacts: Vec::new(),
            warm_starts: Vec::new(),
            parted: Vec::new(),
            peaks: Peaks::default(),
            tensions: vec![0.0; scene.lines().count()],
            runaway: None,
            crowd: weave.crowd,
            script: weave.script,
            ghosts: weave.ghosts,
        }
    }

    pub fn advance(&mut self, sweeps: &[Sweep], stride: &Stride) {
        // Nothing but the state may carry over from an earlier frame.
        self.neighbourhood = Default::default();
        self.contacts.clear();
        for (point, ghost) in
            self.points[self.scene.particle_count()..].iter_mut().zip(self.ghosts.moving(stride.time, &self.script))
        {
            (point.position, point.velocity) = (ghost.position, ghost.velocity);
        }
        for done in 0..stride.substeps {
            let time = stride.time + f64::from(done) * stride.h;
            let moment = Moment { stride, time, cues: self.script.cues(time, stride.h).collect() };
            for sweep in sweeps {
                match sweep {
                    Sweep::Predict => self.predict(&moment),
                    Sweep::Blow => self.blow(&moment),
                    Sweep::Flex => self.flex(stride.h),
                    Sweep::Pull => self.pull(&moment),
                    Sweep::Tether => self.tether(),
                    Sweep::Touch | Sweep::Clear => self.touch(&moment, *sweep == Sweep::Touch),
                    Sweep::Meet => self.meet(stride),
                    Sweep::Press(round) => self.press(*round),
                    Sweep::Limit => self.limit(),
                    Sweep::Guide => self.guide(),
                    Sweep::Guard => self.guard(),
                    Sweep::Finish => self.finish(stride),
                }
            }
            if stride.ends_frame && done + 1 == stride.substeps {
                self.inspect(&moment);
            }
        }
    }

    fn finish(&mut self, stride: &Stride) {
        for (particle, point) in self.points.iter_mut().enumerate() {
            point.position += point.step;
            point.velocity = point.step / stride.h;
            point.footing = None;
            if point.moves() && !(0.0..=stride.speed_limit).contains(&point.velocity.length()) {
                self.runaway.get_or_insert(Runaway::too_fast(stride.frame, particle));
            }
        }
        self.roll(stride);
    }

    /// The force on a particle in the last substep, whose length was `h`, from all but gravity and colliders.
    pub fn force_on(&self, particle: usize, h: f64) -> DVec3 {
        self.points[particle].received / (h * h)
    }

    /// The longest of a particle's tethers that is taut or nearly so in a state, in m.
    pub fn taut_reach(&self, particle: usize, state: &State) -> f64 {
        const NEARLY: f64 = 0.99;
        let own = self.tethers.get(particle).into_iter().flatten().flatten();
        let taut = own.filter(|it| state.positions[particle].distance(state.positions[it.pin]) > NEARLY * it.reach);
        taut.map(|tether| tether.reach).fold(0.0, f64::max)
    }

    pub fn recue(&mut self, scene: &Scene) {
        self.script = Script::new(scene);
    }

    pub fn load(&mut self, state: &State) {
        for (point, sample) in
            self.points.iter_mut().zip(state.samples().chain(self.ghosts.at(state.time, &self.script)))
        {
            (point.position, point.velocity) = (sample.position, sample.velocity);
        }
        self.carts = state.carts().collect();
        (self.parted, self.peaks, self.runaway) = (state.parted(&self.scene), state.peaks, None);
    }

    pub fn read(&self, state: &mut State) {
        for &Point { position, velocity, .. } in &self.points[..self.scene.particle_count()] {
            state.push(Sample::new(position, velocity, None));
        }
        state.peaks = self.peaks;
        state.set_carts(self.carts.iter().copied());
        state.set_parted(self.tensions.len(), self.parted.iter().copied());
    }

    pub fn memory(&self) -> usize {
        let rows = Batch::bytes(&self.threads) + Batch::bytes(&self.patches) + Batch::bytes(&self.sails);
        rows + size_of_val(&self.points[..]) + size_of_val(&self.tethers[..]) + size_of_val(&self.pairs[..])
    }
}

fn is_whole(needs: &[Needs], index: usize, parted: &[bool]) -> bool {
    needs.get(index).is_none_or(|needs| whole(needs, |thread| parted[thread]))
}

/// The elements, colour by colour, that no tear has taken.
fn intact<'a, T>(batches: &'a [Batch<T>], parted: &'a [bool]) -> impl Iterator<Item = &'a T> {
    batches.iter().flat_map(move |batch| {
        batch
            .rows
            .iter()
            .enumerate()
            .filter(move |&(index, _)| is_whole(&batch.needs, index, parted))
            .map(|(_, row)| row)
    })
}
