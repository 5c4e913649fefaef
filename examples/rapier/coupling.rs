//! A ball of 100 kg in Rapier, on 60 g of rope in Tautline.
//!
//! A pin that follows the ball would not do: its force comes a frame late, and a rope that does not stretch then throws the
//! ball about. So the rope is tied to a proxy with the ball's mass and inertia. In each frame the proxy starts as the ball
//! is, and the momentum that the rope gives it is handed on to the ball.

use std::f64::consts::TAU;

use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};
use tautline::glam::{DVec3, Quat, Vec3};
use tautline::{Body, Handle, Options, Result, Rope, Scene, Simulation};

const MASS: f64 = 100.0;
const RADIUS: f64 = 0.15;
/// From the pin to the ball's centre, in m; and the angle from which it is let go, in rad.
const LENGTH: f64 = 3.0;
pub const ANGLE: f64 = 0.4;

/// That of a rigid pendulum, in s.
pub fn period() -> f64 {
    let length = LENGTH + 0.4 * RADIUS * RADIUS / LENGTH;
    TAU * (length / 9.81).sqrt() * (1.0 + ANGLE.powi(2) / 16.0 + 11.0 * ANGLE.powi(4) / 3072.0)
}

fn ours(vector: Vector) -> DVec3 {
    Vec3::from(vector.to_array()).as_dvec3()
}

fn theirs(vector: DVec3) -> Vector {
    vector.as_vec3().to_array().into()
}

pub struct Coupled {
    pub rapier: PhysicsWorld,
    ball: RigidBodyHandle,
    ropes: Simulation,
    proxy: Handle<Body>,
}

impl Coupled {
    pub fn new(options: Options) -> Result<Self> {
        let way = DVec3::new(-ANGLE.sin(), -ANGLE.cos(), 0.0);
        let mut rapier = PhysicsWorld::new();
        let ball = RigidBodyBuilder::dynamic().translation(theirs(LENGTH * way)).can_sleep(false);
        let (ball, _) = rapier.insert(ball, ColliderBuilder::ball(RADIUS as f32).mass(MASS as f32));

        let mut scene = Scene::new();
        let rope =
            scene.add(Rope::between([0.0; 3], (LENGTH - RADIUS) * way).particles(16).linear_density(0.02).pin(0));
        let proxy = scene.add(Body::sphere(LENGTH * way, RADIUS).mass(MASS).hold(rope.particle(-1)));
        Ok(Self { rapier, ball, ropes: Simulation::new(scene.set_self_collision(false), options)?, proxy })
    }

    /// Advances both by a frame.
    pub fn step(&mut self) -> Result<()> {
        let Self { rapier, ropes, proxy, .. } = self;
        let ball = &mut rapier.bodies[self.ball];
        ropes.place_body(*proxy, ours(ball.translation()), Quat::from_array(ball.rotation().to_array()).as_dquat())?;
        ropes.set_body_velocity(*proxy, ours(ball.linvel()), ours(ball.angvel()))?;
        let before = ropes.read().and_then(|state| ropes.body(*proxy, &state))?;
        ropes.step()?;
        let after = ropes.read().and_then(|state| ropes.body(*proxy, &state))?;

        // Rapier adds gravity by itself.
        let (fps, gravity) = (ropes.scene().fps(), ropes.scene().gravity());
        ball.reset_forces(true);
        ball.reset_torques(true);
        let gain = after.velocity - before.velocity;
        ball.add_force(theirs(MASS * (gain * fps - gravity)), true);
        ball.add_torque(theirs((after.angular_momentum - before.angular_momentum) * fps), true);
        // Rapier moves a body at the velocity of each substep's end. Holding half a substep's gain back until afterwards
        // keeps that from damping the swing.
        let held_back = theirs(gain) / (2 * rapier.integration_parameters.num_solver_iterations) as f32;
        ball.set_linvel(ball.linvel() - held_back, true);
        rapier.step();
        let ball = &mut rapier.bodies[self.ball];
        ball.set_linvel(ball.linvel() + held_back, true);
        Ok(())
    }

    /// Where Rapier has the ball, in m.
    pub fn position(&self) -> DVec3 {
        ours(self.rapier.bodies[self.ball].translation())
    }

    pub fn time(&self) -> f64 {
        self.ropes.time()
    }
}
