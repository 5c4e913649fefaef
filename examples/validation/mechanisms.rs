//! Problems with rigid bodies.

use std::f64::consts::PI;

use tautline::glam::{DVec2, DVec3};
use tautline::{Body, Collider, Joint, Options, Result, Rope, Scene};

use super::{Finding, G, finding, run};

/// Of every rope here, in m.
const THIN: f64 = 0.002;

/// A solid wheel about z, round which a rope's middle line has some radius.
fn wheel(center: DVec3, radius: f64, mass: f64) -> (Body, Joint) {
    let body = Body::cylinder(center - 0.05 * DVec3::Z, center + 0.05 * DVec3::Z, radius - THIN);
    (body.mass(mass).friction(1.0), Joint::hinge(center, DVec3::Z))
}

/// From one point, by half a turn from left to right over or under each wheel, to another. Its segments are 15° of a wheel.
fn reeved(from: DVec3, wheels: &[(DVec3, f64)], radius: f64, to: DVec3) -> Rope {
    let (mut points, spacing) = (vec![from], radius * PI / 12.0);
    let arcs = wheels.iter().flat_map(|&(center, side)| {
        (0..=12).map(move |n| center - radius * DVec2::from_angle(-side * PI * f64::from(n) / 12.0).extend(0.0))
    });
    for corner in arcs.chain([to]) {
        let last = points[points.len() - 1];
        let count = (last.distance(corner) / spacing).round();
        points.extend((1..=count as u32).map(|n| last.lerp(corner, f64::from(n) / count)));
    }
    Rope::through(points).linear_density(1e-4).radius(THIN)
}

/// Of one body from 0.2 s to 0.8 s.
fn acceleration(scene: &Scene, options: &Options, body: usize) -> Result<DVec3> {
    let (mut simulation, early) = run(scene, options, 0.2)?;
    let late = (0..36).try_for_each(|_| simulation.step()).and_then(|()| simulation.read())?;
    Ok((simulation.bodies(&late)?[body].velocity - simulation.bodies(&early)?[body].velocity) / 0.6)
}

/// 3 kg against 2 kg, over a solid sheave that the rope turns by friction.
pub fn sheave(options: &Options) -> Result<Vec<Finding>> {
    let turning = |mass: f64| {
        let (mut scene, (sheave, axle)) = (Scene::new(), wheel(DVec3::ZERO, 0.2, mass));
        let ends = [-0.2, 0.2].map(|x| DVec3::new(x, -1.0, 0.0));
        let rope = scene.add(reeved(ends[0], &[(DVec3::ZERO, 1.0)], 0.2, ends[1]).start_mass(2.0));
        scene.add(Body::sphere(ends[1] - 0.05 * DVec3::Y, 0.05).mass(3.0).hold(rope.particle(-1)));
        scene.add(sheave.joint(axle));
        let exact = G / (5.0 + mass / 2.0 * (1.0 - THIN / 0.2).powi(2));
        Ok(finding(
            format!("acceleration with a sheave of {mass} kg, m/s²"),
            exact,
            -acceleration(&scene, options, 0)?.y,
        ))
    };
    [1.0, 10.0].into_iter().map(turning).collect()
}

/// A solid ball on a slope of 20°.
pub fn rolling_ball(options: &Options) -> Result<Vec<Finding>> {
    let (sin, cos) = 20_f64.to_radians().sin_cos();
    let let_go = |(what, friction, exact): (&str, f64, f64)| {
        let (mut scene, up) = (Scene::new(), DVec3::new(sin, cos, 0.0));
        scene.add(Body::sphere(0.1 * up, 0.1).mass(2.0).friction(friction));
        scene.add(Collider::plane([0.0; 3], up).friction(friction));
        let ours = acceleration(&scene, options, 0)?.length();
        Ok(finding(format!("acceleration as it {what} with μ = {friction}, m/s²"), exact, ours))
    };
    [("rolls", 0.5, 5.0 / 7.0 * G * sin), ("slips", 0.05, G * (sin - 0.05 * cos))].into_iter().map(let_go).collect()
}

/// A weight on the free end of four falls lifts a block of 100 kg, with four sheaves of 1 kg.
pub fn tackle(options: &Options) -> Result<Vec<Finding>> {
    [30.0, 40.0].into_iter().map(|weight| hauled(options, weight)).collect()
}

fn hauled(options: &Options, weight: f64) -> Result<Finding> {
    let wheels =
        [(-0.2, -1.0), (0.0, 1.0), (0.2, -1.0), (0.4, 1.0)].map(|(x, side)| (DVec3::new(x, 0.5 * side, 0.0), side));
    let mut scene = Scene::new();
    let rope = reeved(DVec3::new(-0.3, 0.5, 0.0), &wheels, 0.1, DVec3::new(0.5, 0.0, 0.0));
    scene.add(rope.end_mass(weight).pin(0));
    let block = scene.add(Body::cuboid([0.0, -0.9, 0.0], [0.6, 0.3, 0.3]).mass(98.0));
    for (center, side) in wheels {
        let (sheave, axle) = wheel(center, 0.1, 1.0);
        scene.add(sheave.joint(if side < 0.0 { axle.to(block) } else { axle }));
    }
    // The rope runs round the sheaves at 1, 2, 3 and 4 times the block's speed.
    let turning = 30.0 * 0.5 * (1.0 - THIN / 0.1).powi(2);
    let exact = G * (4.0 * weight - 100.0) / (16.0 * weight + 100.0 + turning);
    Ok(finding(
        format!("acceleration of the block under {weight} kg, m/s²"),
        exact,
        acceleration(&scene, options, 0)?.y,
    ))
}
