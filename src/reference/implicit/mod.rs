//! The implicit solver in f64. It eliminates tensions from Newton's equations, where the f32 backends keep them
//! as unknowns, and it tries every segment against every other.

mod finish;
mod matrix;
mod newton;
mod pairs;
mod predict;
mod touch;

use glam::DVec3;

use super::setup;
use crate::rig::{Crowd, Cue, Elimination, Order, Rig, Script};
use crate::scene::{Piece, Scene};
use crate::schedule::{Cause, Phase, Runaway, Stride};
use crate::state::{Gait, Grip, History, Memory, Peaks, Sample, State};
use matrix::Matrix;

#[derive(Clone, Default)]
struct Particle {
    position: DVec3,
    velocity: DVec3,
    history: History,
    piece: Option<u32>,
    /// Before any winching.
    mass: f64,
    fixed: bool,
    cue: Option<usize>,
    /// The displacement that is being solved for. Inertia pulls it toward `aim`, like a spring of `inertia` N/m.
    step: DVec3,
    aim: DVec3,
    inertia: f64,
}

/// A line's law for this substep: its length is `rest_length + lag + compliance × tension`.
#[derive(Clone, Default)]
struct Law {
    rest_length: f64,
    /// What damping keeps of its elongation.
    lag: f64,
    compliance: f64,
    /// Of its lighter moving end.
    inertia: f64,
    /// The most that it can push and still have one answer.
    buckling: f64,
}

/// A bend's law for this substep.
#[derive(Clone, Default)]
struct Flex {
    /// Its turn is `turn` plus each particle's step times its weight.
    turn: DVec3,
    weights: [f64; 3],
    stiffness: f64,
    /// The direction in which it is damped, times the root of the damping; and the turn at which none acts.
    damping: DVec3,
    undamped: DVec3,
}

#[derive(Default)]
pub struct Implicit {
    scene: Scene,
    rig: Rig,
    script: Script,
    crowd: Crowd,
    pieces: Vec<Piece>,
    cues: Vec<Cue>,
    particles: Vec<Particle>,
    /// For each line; `None` once it has parted.
    tensions: Vec<Option<f64>>,
    laws: Vec<Law>,
    flexes: Vec<Flex>,
    /// For each node.
    touches: Vec<Vec<touch::Touch>>,
    pairs: Vec<pairs::Pair>,
    /// For each particle, the force of other ropes on it, and the stiffness with which that is expected to change.
    pushes: Vec<(DVec3, f64)>,
    /// For each pattern.
    matrices: Vec<Matrix>,
    /// For each system.
    solved: Vec<bool>,
    h: f64,
    peaks: Peaks,
    /// In one of `verify`'s trials it iterates no further than f32 does, and blurs each distance from a collider by as
    /// much as f32 would, in a way that this number picks.
    pub trial: Option<usize>,
    pub runaway: Option<Runaway>,
}

impl Implicit {
    pub fn new(scene: &Scene) -> Self {
        let mut solver = Self { pieces: scene.pieces(), ..Self::default() };
        solver.retune(scene);
        let particle = |(point, cue): (super::Point, _)| Particle {
            mass: point.mass,
            fixed: point.fixed,
            cue,
            ..Particle::default()
        };
        let particles = setup::points(scene).into_iter().zip(solver.script.particles(scene)).map(particle).collect();
        solver.particles = particles;
        solver.matrices =
            solver.rig.patterns.iter().map(|it| Matrix::new(Elimination::new(it, Order::Serial))).collect();
        solver.laws = vec![Law::default(); solver.rig.lines.len()];
        solver.flexes = vec![Flex::default(); solver.rig.bends.len()];
        solver
    }

    /// Takes up changed constants.
    pub fn retune(&mut self, scene: &Scene) {
        self.rig = Rig::new(scene);
        self.crowd = Crowd::new(scene, &self.rig);
        self.recue(scene);
    }

    /// Takes up changed keyframes.
    pub fn recue(&mut self, scene: &Scene) {
        (self.scene, self.script) = (scene.clone(), Script::new(scene));
    }

    pub fn advance(&mut self, phases: &[Phase], stride: &Stride) {
        self.h = stride.h;
        for done in 0..stride.substeps {
            self.cues = self.script.cues(stride.time + f64::from(done) * stride.h, stride.h).collect();
            self.solved = vec![false; self.rig.systems.len()];
            self.pushes = vec![(DVec3::ZERO, 0.0); self.particles.len()];
            for &phase in phases {
                match phase {
                    Phase::Steer => self.steer(),
                    Phase::Predict => self.predict(stride),
                    Phase::Prepare => self.prepare(stride),
                    Phase::Touch => self.touch(stride),
                    Phase::Search => self.search(stride),
                    Phase::Press { first } => self.press(first),
                    Phase::Solve(most) => (0..self.rig.systems.len()).for_each(|it| self.solve(it, most, stride)),
                    Phase::Finish => self.finish(stride),
                }
            }
        }
    }

    /// Newton's tolerance, over that of the f32 backends.
    fn looseness(&self) -> f64 {
        self.trial.map_or(0.01, |trial| [1.0, 2.0, 0.5, 4.0][trial % 4])
    }

    fn report(&mut self, stride: &Stride, particle: usize, cause: Cause) {
        self.runaway = self.runaway.or(Some(Runaway { frame: stride.frame, particle, cause }));
    }

    pub fn load(&mut self, state: &State) {
        let Memory { histories, tensions, touches, pairs, h, .. } = &state.memory;
        for (index, (particle, sample)) in self.particles.iter_mut().zip(state.samples()).enumerate() {
            (particle.position, particle.velocity, particle.piece) = (sample.position, sample.velocity, sample.piece);
            particle.history = histories.get(index).copied().unwrap_or_default();
        }
        (self.tensions, self.h, self.peaks, self.runaway) = (tensions.clone(), *h, state.peaks, None);
        self.touches = vec![Vec::new(); self.rig.line_at.len()];
        touches.iter().for_each(|grip| self.touches[grip.node].push(touch::Touch::remembered(grip)));
        self.pairs = pairs.iter().map(pairs::Pair::remembered).collect();
    }

    pub fn read(&self, state: &mut State) {
        for &Particle { position, velocity, piece, history, .. } in &self.particles {
            state.push(Sample::new(position, velocity, piece));
            state.memory.histories.push(history);
        }
        let touches = self.touches.iter().enumerate().flat_map(|(node, touches)| {
            touches.iter().map(move |touch| Grip { node, key: touch.key, force: touch.force })
        });
        let pairs = self.pairs.iter().map(|it| Grip { node: it.nodes[0], key: it.nodes[1] as u32, force: it.force });
        state.memory.touches = touches.filter(Grip::holds).collect();
        state.memory.pairs = pairs.filter(Grip::holds).collect();
        (state.memory.tensions, state.memory.h, state.peaks) = (self.tensions.clone(), self.h, self.peaks);
    }

    pub fn memory(&self) -> usize {
        let lines = size_of_val(&self.rig.lines[..]) + size_of_val(&self.laws[..]) + size_of_val(&self.tensions[..]);
        size_of_val(&self.particles[..]) + lines + self.matrices.iter().map(Matrix::memory).sum::<usize>()
    }

    /// The particles at the ends of a node's line; without one, its own twice.
    fn ends(&self, system: usize, node: usize) -> [usize; 2] {
        let system = &self.rig.systems[system];
        self.rig.patterns[system.pattern].ends[node - system.nodes.start].map(|end| system.particles.start + end)
    }

    /// The way from one particle to another, once both have taken their steps.
    fn span(&self, [a, b]: [usize; 2]) -> DVec3 {
        let (a, b) = (&self.particles[a], &self.particles[b]);
        (b.position - a.position) + (b.step - a.step)
    }

    /// A node's line, unless that has parted.
    fn intact_line(&self, node: usize) -> Option<usize> {
        self.rig.line_at[node].filter(|&line| self.tensions[line].is_some())
    }
}

/// How a particle goes on from its history. Its step is `coast + beta·h²·acceleration`, and its velocity after that
/// is `(step − carried·last_step) / (gamma·h)`.
struct Course {
    last_step: DVec3,
    carried: f64,
    coast: DVec3,
    /// Its step if it accelerates as before; after a jolt, if it falls freely.
    guess: DVec3,
    beta: f64,
    gamma: f64,
}

impl Course {
    fn of(particle: &Particle, stride: &Stride) -> Self {
        let (h, velocity, History { last_step, kick, gait }) = (stride.h, particle.velocity, particle.history);
        match gait {
            Gait::Fresh => {
                let step = h * velocity;
                Self { last_step: step, carried: 0.5, coast: step, guess: step, beta: 0.5, gamma: 0.5 }
            }
            Gait::Smooth => Self {
                last_step,
                carried: 1.0 / 3.0,
                coast: last_step / 3.0 + 2.0 / 3.0 * h * (velocity + kick / 3.0),
                guess: h * (velocity + kick / 2.0),
                beta: 4.0 / 9.0,
                gamma: 2.0 / 3.0,
            },
            Gait::Jolted | Gait::Calming => {
                let guess = last_step + h * h * stride.gravity;
                Self { last_step, carried: 0.0, coast: last_step, guess, beta: 1.0, gamma: 1.0 }
            }
        }
    }

    /// The step after which it would be at rest.
    fn still(&self) -> DVec3 {
        self.carried * self.last_step
    }
}
