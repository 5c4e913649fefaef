//! A student's program, with nothing in common with the solver: a rope or a cloth of springs, and its usual mistakes.

use std::ops::{Add, Mul};

use tautline::glam::DVec3;
use tautline::{Cloth, Collider, Integrator, Rope, Scene, Springs, StepRules};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    GravityNotTimesMass,
    GravityForEachSpring,
    ForceNotNormalised,
    SpacingOverN,
    ByColumns,
    PinsLeftOut,
    NoLimit,
    LimitNotNormalised,
    NoSphere,
    /// Not one that is known: a sideways push that grows with time.
    Draught,
}

/// What the assignment says, or what a program makes of it.
#[derive(Clone, Debug)]
pub struct Program {
    /// A rope has one row.
    pub counts: [usize; 2],
    pub size: [f64; 2],
    pub mass: f64,
    pub stiffness: f64,
    pub flexion_share: f64,
    pub damping: f64,
    pub drag: f64,
    pub gravity: f64,
    pub method: Integrator,
    pub h: f64,
    pub substeps: u32,
    pub frames: usize,
    /// CS184's loss in percent, which makes it that course's position Verlet.
    pub loss: Option<f64>,
    pub sphere: Option<(DVec3, f64)>,
    /// Whether all that it stores is rounded to f32.
    pub single: bool,
    pub mistake: Option<Mistake>,
}

/// Positions and velocities.
pub type Frame = [Vec<DVec3>; 2];

#[derive(Clone)]
struct Vectors(Vec<DVec3>);

impl Add<Vectors> for &Vectors {
    type Output = Vectors;

    fn add(self, other: Vectors) -> Vectors {
        Vectors(self.0.iter().zip(other.0).map(|(a, b)| a + b).collect())
    }
}

impl Mul<f64> for &Vectors {
    type Output = Vectors;

    fn mul(self, factor: f64) -> Vectors {
        Vectors(self.0.iter().map(|it| it * factor).collect())
    }
}

impl Program {
    pub fn rope() -> Self {
        Self {
            counts: [9, 1],
            size: [3.7, 0.0],
            mass: 1.3,
            stiffness: 260.0,
            flexion_share: 0.2,
            damping: 0.0,
            drag: 0.4,
            gravity: 9.81,
            method: Integrator::SymplecticEuler,
            h: 0.005,
            substeps: 1,
            frames: 240,
            loss: None,
            sphere: None,
            single: false,
            mistake: None,
        }
    }

    pub fn cs184() -> Self {
        let cloth = Self { counts: [9, 7], size: [0.6, 0.4], mass: 4.0, stiffness: 5000.0, drag: 0.0, ..Self::rope() };
        Self { gravity: 9.8, h: 1.0 / 2700.0, substeps: 30, frames: 45, loss: Some(0.2), ..cloth }
    }

    pub fn scene(&self) -> Scene {
        let (mut scene, [across, rows], start) = (Scene::new(), self.counts, DVec3::Y);
        let frame = self.h * f64::from(self.substeps);
        scene.set_gravity(DVec3::NEG_Y * self.gravity).set_drag(self.drag).set_integrator(self.method);
        scene.set_fps(frame.recip()).set_substeps(self.substeps).set_duration(frame * self.frames as f64);
        if rows == 1 {
            let rope = Rope::between(start, start + DVec3::X * self.size[0]).particles(across).radius(0.0).pin(0);
            scene.add(rope.particle_mass(self.mass).spring_stiffness(self.stiffness).damping(self.damping));
        } else {
            let springs =
                Springs::new(self.stiffness).flexion(self.flexion_share * self.stiffness).damping(self.damping);
            let cloth = Cloth::grid(start, DVec3::X * self.size[0], DVec3::Z * self.size[1]).particles(across, rows);
            scene.add(cloth.particle_mass(self.mass).springs(springs).thickness(0.0).pin(0).pin(across as i64 - 1));
        }
        self.loss
            .iter()
            .for_each(|&loss| _ = scene.set_step_rules(StepRules::new().loss_percent(loss).stretch_limit(0.1)));
        if let Some((center, radius)) = self.sphere {
            let sphere = Collider::sphere(center, radius);
            scene.add(if self.loss.is_some() { sphere.step_friction(0.3) } else { sphere.sticky() });
        }
        scene
    }

    fn errs(&self, mistake: Mistake) -> bool {
        self.mistake == Some(mistake)
    }

    fn is_pinned(&self, particle: usize) -> bool {
        !self.errs(Mistake::PinsLeftOut) && (particle == 0 || self.counts[1] > 1 && particle == self.counts[0] - 1)
    }

    fn start(&self) -> Vec<DVec3> {
        let ([across, rows], lost) = (self.counts, usize::from(!self.errs(Mistake::SpacingOverN)));
        let place = |index: usize| {
            let (i, j) = if self.errs(Mistake::ByColumns) {
                (index / rows, index % rows)
            } else {
                (index % across, index / across)
            };
            DVec3::new(
                self.size[0] * i as f64 / (across - lost) as f64,
                1.0,
                self.size[1] * j as f64 / (rows - lost).max(1) as f64,
            )
        };
        self.stored(Vectors((0..across * rows).map(place).collect())).0
    }

    /// Ends, rest length and stiffness, particle by particle.
    fn springs(&self) -> Vec<(usize, usize, f64, f64)> {
        let ([across, rows], start) = (self.counts.map(|count| count as i64), self.start());
        let kinds = [
            (-1, 0, 1.0),
            (0, -1, 1.0),
            (-1, -1, 1.0),
            (1, -1, 1.0),
            (-2, 0, self.flexion_share),
            (0, -2, self.flexion_share),
        ];
        let of = |a: i64| {
            let within =
                move |&(di, dj, _): &(i64, i64, f64)| (0..across).contains(&(a % across + di)) && a / across + dj >= 0;
            kinds
                .into_iter()
                .take(if rows == 1 { 1 } else { 6 })
                .filter(within)
                .map(move |(di, dj, share)| (a, a + di + dj * across, share))
        };
        let spring = |(a, b, share): (i64, i64, f64)| {
            (a as usize, b as usize, start[a as usize].distance(start[b as usize]), share * self.stiffness)
        };
        (0..across * rows).flat_map(of).map(spring).collect()
    }

    fn stored(&self, exact: Vectors) -> Vectors {
        if self.single { Vectors(exact.0.iter().map(|it| it.as_vec3().as_dvec3()).collect()) } else { exact }
    }

    fn acceleration(&self, springs: &[(usize, usize, f64, f64)], x: &Vectors, v: &Vectors, time: f64) -> Vectors {
        let weight =
            DVec3::NEG_Y * self.gravity * if self.errs(Mistake::GravityNotTimesMass) { 1.0 } else { self.mass };
        let (each_spring, draught) = (self.errs(Mistake::GravityForEachSpring), self.errs(Mistake::Draught));
        let own = if each_spring { DVec3::ZERO } else { weight } + DVec3::X * if draught { 5.0 * time } else { 0.0 };
        let mut forces = Vec::from_iter(v.0.iter().map(|v| own - self.drag * self.mass * v));
        for &(a, b, rest, stiffness) in springs {
            let span = x.0[b] - x.0[a];
            let along = if self.errs(Mistake::ForceNotNormalised) { span } else { span.normalize() };
            let damped = self.damping * (v.0[b] - v.0[a]).project_onto(span);
            for (end, sign) in [(a, 1.0), (b, -1.0)] {
                forces[end] += sign * (stiffness * (span.length() - rest) * along + damped)
                    + if each_spring { weight } else { DVec3::ZERO };
            }
        }
        let free =
            |(particle, force): (usize, DVec3)| if self.is_pinned(particle) { DVec3::ZERO } else { force / self.mass };
        self.stored(Vectors(forces.into_iter().enumerate().map(free).collect()))
    }

    /// Frame 0 included.
    pub fn run(&self) -> Vec<Frame> {
        let (springs, h) = (self.springs(), self.h);
        let (mut x, mut v) = (Vectors(self.start()), Vectors(vec![DVec3::ZERO; self.counts[0] * self.counts[1]]));
        let mut frames = vec![[x.0.clone(), v.0.clone()]];
        for step in 1..=self.frames * self.substeps as usize {
            let a = |x: &Vectors, v: &Vectors| self.acceleration(&springs, x, v, step as f64 * h);
            let (mut next, mut next_v) = match self.loss {
                Some(loss) => (&(&x + &v * ((1.0 - loss / 100.0) * h)) + &a(&x, &v) * (h * h), v.clone()),
                None => self.textbook_step(&x, &v, a),
            };
            self.collide(&x, &mut next, &mut next_v);
            if self.loss.is_some() {
                self.limit(&springs, &mut next);
                next_v = &(&self.stored(next.clone()) + &x * -1.0) * h.recip();
            }
            (x, v) = (self.stored(next), self.stored(next_v));
            frames.extend((step % self.substeps as usize == 0).then(|| [x.0.clone(), v.0.clone()]));
        }
        frames
    }

    fn textbook_step(&self, x: &Vectors, v: &Vectors, a: impl Fn(&Vectors, &Vectors) -> Vectors) -> (Vectors, Vectors) {
        let (h, first) = (self.h, (v.clone(), a(x, v)));
        let slope =
            |reach: f64, (dx, dv): &(Vectors, Vectors)| (v + dv * reach, a(&(x + dx * reach), &(v + dv * reach)));
        let sum = |slopes: &[(f64, &(Vectors, Vectors))]| {
            slopes.iter().fold((x.clone(), v.clone()), |(x, v), (share, (dx, dv))| {
                (&x + dx * (share * h), &v + dv * (share * h))
            })
        };
        match self.method {
            Integrator::Euler => sum(&[(1.0, &first)]),
            Integrator::Midpoint => sum(&[(1.0, &slope(h / 2.0, &first))]),
            Integrator::Heun => sum(&[(0.5, &first), (0.5, &slope(h, &first))]),
            Integrator::Rk4 => {
                let second = slope(h / 2.0, &first);
                let third = slope(h / 2.0, &second);
                sum(&[(1.0 / 6.0, &first), (1.0 / 3.0, &second), (1.0 / 3.0, &third), (1.0 / 6.0, &slope(h, &third))])
            }
            Integrator::Verlet => {
                let half = v + &first.1 * (h / 2.0);
                (x + &half * h, &half + &a(&(x + &half * h), &half) * (h / 2.0))
            }
            _ => (x + &(v + &first.1 * h) * h, v + &first.1 * h),
        }
    }

    fn collide(&self, before: &Vectors, x: &mut Vectors, v: &mut Vectors) {
        let Some((center, radius)) = self.sphere.filter(|_| !self.errs(Mistake::NoSphere)) else { return };
        for particle in (0..x.0.len()).filter(|&it| !self.is_pinned(it)) {
            if x.0[particle].distance(center) < radius {
                let on_surface = center + (x.0[particle] - center).normalize() * radius;
                x.0[particle] = before.0[particle].lerp(on_surface, if self.loss.is_some() { 0.7 } else { 1.0 });
                v.0[particle] = DVec3::ZERO;
            }
        }
    }

    fn limit(&self, springs: &[(usize, usize, f64, f64)], x: &mut Vectors) {
        for &(a, b, rest, _) in springs.iter().filter(|_| !self.errs(Mistake::NoLimit)) {
            let (span, free) = (x.0[b] - x.0[a], [a, b].map(|end| f64::from(!self.is_pinned(end))));
            let along = if self.errs(Mistake::LimitNotNormalised) { span } else { span.normalize() };
            let correction = along * (span.length() - 1.1 * rest).max(0.0) / (free[0] + free[1]).max(1.0);
            x.0[a] += free[0] * correction;
            x.0[b] -= free[1] * correction;
        }
    }
}
