//! What can be plotted, and how each is read from a state.

use std::f64::consts::TAU;

use clap::ValueEnum;
use tautline::analysis::Oscillator;
use tautline::glam::DVec3;
use tautline::{Rod, Simulation, Spring, State};

use crate::frontend::failure::{Failure, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Quantity {
    Time,
    /// From a weight's rest position along its spring; for any other particle, its distance from its start
    Displacement,
    /// The rate of change of that
    Velocity,
    /// Of the particle's rod or spring, from hanging along gravity
    Angle,
    AngularVelocity,
    X,
    Y,
    Z,
    Vx,
    Vy,
    Vz,
    Speed,
    /// In the particle's rod or spring
    Tension,
    /// Of the whole scene, as are the rest
    Energy,
    Kinetic,
    Gravitational,
    Elastic,
    /// Its size
    Momentum,
}

impl Quantity {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().replace('-', " ")).unwrap_or_default()
    }

    pub fn unit(self) -> &'static str {
        use Quantity::*;
        match self {
            Time => "s",
            Displacement | X | Y | Z => "m",
            Velocity | Vx | Vy | Vz | Speed => "m/s",
            Angle => "°",
            AngularVelocity => "°/s",
            Tension => "N",
            Energy | Kinetic | Gravitational | Elastic => "J",
            Momentum => "kg·m/s",
        }
    }

    /// The quantity beside which it makes a phase portrait.
    pub fn rate(self) -> Option<Self> {
        use Quantity::*;
        let pairs = [(Displacement, Velocity), (Angle, AngularVelocity), (X, Vx), (Y, Vy), (Z, Vz)];
        pairs.into_iter().find(|&(quantity, _)| quantity == self).map(|(_, rate)| rate)
    }

    pub fn is_of_a_particle(self) -> bool {
        use Quantity::*;
        !matches!(self, Time | Energy | Kinetic | Gravitational | Elastic | Momentum)
    }
}

/// The particle that is plotted.
#[derive(Clone)]
pub struct Subject {
    pub particle: usize,
    /// `None` in a scene of bodies alone.
    start: Option<DVec3>,
    oscillator: Option<Oscillator>,
    /// The link that it hangs from: its place among the tensions, and its other end.
    link: Option<(usize, usize)>,
    on_a_rod: bool,
    /// The last angle read, so that a full turn goes on past 180°.
    angle: f64,
}

impl Subject {
    /// With no name or number: the end of the last rod, else the weight on a spring, else the particle that is
    /// last of those not on a rope, else the middle one.
    pub fn new(simulation: &Simulation, start: &State, chosen: Option<&str>) -> Outcome<Self> {
        let scene = simulation.scene();
        let (links, oscillator) = (simulation.tensions(start)?, Oscillator::of(simulation));
        let (springs, rods) = (scene.handles::<Spring>().len(), scene.handles::<Rod>().len());
        let particle = match chosen {
            Some(name) => crate::command::args::particle(scene, name)?,
            None => match &oscillator {
                Some(oscillator) => oscillator.particle,
                None if springs + rods > 0 => links[springs + rods - 1].particles[1],
                None => scene.particle_count() / 2,
            },
        };
        let on_side = |side: usize| {
            links.iter().position(|link| link.particles[side] == particle).map(|at| (at, links[at].particles[1 - side]))
        };
        Ok(Self {
            particle,
            start: start.positions().get(particle).copied(),
            oscillator: oscillator.filter(|oscillator| oscillator.particle == particle),
            link: on_side(1).or_else(|| on_side(0)),
            on_a_rod: rods > 0,
            angle: 0.0,
        })
    }

    /// The coordinate that a textbook would follow, if the scene has an obvious one.
    pub fn usual_quantity(&self) -> Option<Quantity> {
        match (self.link, &self.oscillator) {
            (Some(_), None) => self.on_a_rod.then_some(Quantity::Angle),
            _ => self.start.map(|_| Quantity::Displacement),
        }
    }

    /// States must come in order.
    pub fn read(&mut self, quantity: Quantity, simulation: &Simulation, state: &State) -> Outcome<f64> {
        use Quantity::*;
        if self.start.is_none() && quantity.is_of_a_particle() {
            let hint = "plot `energy` or `momentum`; `run --bodies FILE.csv` writes each body's motion";
            return Err(Failure::Refused(format!(
                "the scene has no particles, and so no {}\n  hint: {hint}",
                quantity.name()
            )));
        }
        let [position, velocity] =
            [state.positions(), state.velocities()].map(|all| all.get(self.particle).copied().unwrap_or_default());
        let moved = position - self.start.unwrap_or_default();
        let link = self.link.ok_or_else(|| {
            Failure::Refused(format!(
                "particle {} has no rod, spring or rope, so it has no {}",
                self.particle,
                quantity.name()
            ))
        });
        Ok(match (quantity, &self.oscillator) {
            (Time, _) => state.time(),
            (Displacement, Some(oscillator)) => oscillator.motion(state)?[0],
            (Velocity, Some(oscillator)) => oscillator.motion(state)?[1],
            (Displacement, None) => moved.length(),
            (Velocity, None) => moved.try_normalize().map_or(velocity.length(), |away| away.dot(velocity)),
            (Angle | AngularVelocity, _) => {
                let (other, scene) = (link?.1, simulation.scene());
                let flat =
                    |vector: DVec3| tautline::glam::DVec2::new(vector.dot(scene.down()), vector.dot(scene.across()));
                let (arm, swing) =
                    (flat(position - state.positions()[other]), flat(velocity - state.velocities()[other]));
                self.angle = arm.to_angle() + TAU * ((self.angle - arm.to_angle()) / TAU).round();
                if quantity == Angle {
                    self.angle
                } else {
                    arm.perp_dot(swing) / arm.length_squared().max(f64::MIN_POSITIVE)
                }
                .to_degrees()
            }
            (X, _) => position.x,
            (Y, _) => position.y,
            (Z, _) => position.z,
            (Vx, _) => velocity.x,
            (Vy, _) => velocity.y,
            (Vz, _) => velocity.z,
            (Speed, _) => velocity.length(),
            (Tension, _) => simulation.tensions(state)?[link?.0].newtons,
            (Energy, _) => simulation.measure(state)?.energy(),
            (Kinetic, _) => simulation.measure(state)?.kinetic,
            (Gravitational, _) => simulation.measure(state)?.gravitational,
            (Elastic, _) => simulation.measure(state)?.elastic,
            (Momentum, _) => simulation.measure(state)?.momentum.length(),
        })
    }
}
