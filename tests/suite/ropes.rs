//! Free particles and ropes of springs move as exact mechanics says, on every backend.

use std::f64::consts::PI;

use tautline::glam::DVec3;
use tautline::{Backend, Error, Integrator, Particle, Rope, Scene, Simulation};

use crate::support::*;

#[test]
fn free_fall_is_exact_far_from_the_origin_and_at_tiny_steps() {
    let mut scene = Scene::new();
    // Too far apart for any one origin to suit both.
    let starts = [DVec3::splat(1e5), DVec3::splat(-3e4)];
    starts.iter().for_each(|&start| _ = scene.add(Particle::at(start).velocity([0.0, -300.0, 0.0])));
    scene.set_substeps(5000);
    for mut simulation in on_each_backend(&scene) {
        let state = state_at(&mut simulation, 0.1);
        for (particle, start) in starts.iter().enumerate() {
            assert_near(start.y - state.positions()[particle].y, 30.0 + G * 0.005, 1e-5, &simulation);
            assert_near(state.velocities()[particle].y, -300.0 - G * 0.1, 1e-5, &simulation);
        }
    }
}

#[test]
fn drag_brings_any_mass_to_the_terminal_speed_on_time() {
    for drag in [0.3, 25.0] {
        let mut scene = Scene::new();
        scene.set_drag(drag).set_gravity([3.0, 0.0, 0.0]).add(Particle::at([0.0; 3]).mass(7.0));
        for mut simulation in on_each_backend(&scene) {
            for time in [0.05, 1.0, 3.0] {
                let exact = 3.0 / drag * (1.0 - (-drag * time).exp());
                assert_near(state_at(&mut simulation, time).velocities()[0].x, exact, 0.003 * exact, &simulation);
            }
        }
    }
}

#[test]
fn each_integrator_makes_its_own_textbook_error_in_free_fall() {
    for (integrator, extra_steps) in [(Integrator::SymplecticEuler, 1.0), (Integrator::Verlet, 0.0)] {
        let mut scene = Scene::new();
        scene.set_integrator(integrator).set_fps(10.0).set_substeps(2).add(Particle::at([0.0; 3]));
        for mut simulation in on_each_backend(&scene) {
            let exact = G * 0.05 * 0.05 * 20.0 * (20.0 + extra_steps) / 2.0;
            assert_near(-state_at(&mut simulation, 1.0).positions()[0].y, exact, 1e-5, &simulation);
        }
    }
}

/// A chain that hangs from one end, released unstretched, is a sum of known modes.
#[test]
fn a_hanging_chain_rings_in_its_exact_modes_at_automatic_substeps() {
    for (links, mass, stiffness, damping) in
        [(1, 2.0, 90.0, 0.0), (12, 0.1, 4000.0, 0.0), (12, 0.1, 4000.0, 0.6), (300, 1.0, 4e5, 0.0)]
    {
        let mut scene = Scene::new();
        let rope = Rope::between([0.0; 3], [0.0, -(links as f64), 0.0]).particles(links + 1);
        scene.add(rope.particle_mass(mass).spring_stiffness(stiffness).damping(damping).pin(0));
        let drop_at = |time: f64| -> f64 {
            let mode = |number: usize| {
                let angle = (2 * number + 1) as f64 * PI / (2 * links + 1) as f64;
                let shape = |particle: usize| (angle * particle as f64).sin();
                let omega = 2.0 * f64::sqrt(stiffness / mass) * (angle / 2.0).sin();
                let share = (1..=links).map(shape).sum::<f64>() / (1..=links).map(|i| shape(i).powi(2)).sum::<f64>();
                let decay = damping / stiffness * omega * omega / 2.0;
                let ringing = (omega * omega - decay * decay).sqrt();
                let left = (-decay * time).exp() * ((ringing * time).cos() + decay / ringing * (ringing * time).sin());
                G * share * shape(links) / (omega * omega) * (1.0 - left)
            };
            (0..links).map(mode).sum()
        };
        let sag = mass * G / stiffness * (links * (links + 1) / 2) as f64;
        for mut simulation in on_each_backend(&scene) {
            for time in [0.25, 0.5, 1.0] {
                let drop = -state_at(&mut simulation, time).positions()[links].y - links as f64;
                assert_near(drop, drop_at(time), 0.002 * sag, (links, damping, &simulation));
            }
        }
    }
}

#[test]
fn a_material_stretches_alike_at_any_spacing() {
    let (density, stiffness, load) = (0.4, 900.0, 3.0);
    for depths in [vec![0.0, 2.0], vec![0.0, 0.1, 0.15, 0.9, 1.3, 2.0]] {
        let rope = Rope::through(depths.iter().map(|depth| [0.0, -depth, 0.0])).linear_density(density);
        let mut scene = Scene::new();
        scene.set_drag(20.0).add(rope.axial_stiffness(stiffness).end_mass(load).pin(0));
        for mut simulation in on_each_backend(&scene) {
            let stretch = -state_at(&mut simulation, 2.5).positions()[depths.len() - 1].y - 2.0;
            assert_near(stretch, G * (load + density) * 2.0 / stiffness, 1e-5, &simulation);
        }
    }
}

#[test]
fn an_undamped_rope_keeps_its_energy_and_its_pins() {
    let mut scene = Scene::new();
    scene.set_duration(5.0).add(level_rope(15, 7.0, 800.0).pin(0).pin(-4));
    for mut simulation in on_each_backend(&scene) {
        let frames = all_frames(&mut simulation);
        let measures: Vec<_> = frames.iter().map(|state| simulation.measure(state).unwrap()).collect();
        let liveliest = measures.iter().map(|measures| measures.kinetic).fold(0.0, f64::max);
        assert!(liveliest > 50.0);
        for (state, measures) in frames.iter().zip(&measures) {
            assert_near(measures.energy(), 0.0, 1e-3 * liveliest, &simulation);
            assert_eq!([state.positions()[0], state.positions()[11]], [DVec3::ZERO, DVec3::new(5.5, 0.0, 0.0)]);
        }
    }
}

#[test]
fn particles_come_before_ropes_and_copies_follow_in_turn() {
    let mut scene = Scene::new();
    let ropes = scene.add(level_rope(3, 2.0, 10.0).repeat(2, [0.0, 0.0, 5.0]));
    scene.add(Particle::at([9.0, 9.0, 9.0]));
    assert_eq!(scene.particles_of(ropes).unwrap(), 1..7);
    assert!(Scene::new().particles_of(ropes).is_err());
    let exact = [[9, 9, 9], [0, 0, 0], [1, 0, 0], [2, 0, 0], [0, 0, 5], [1, 0, 5], [2, 0, 5]];
    for mut simulation in on_each_backend(&scene) {
        assert_eq!(simulation.read().unwrap().positions(), exact.map(|point| DVec3::from_array(point.map(f64::from))));
    }
}

#[test]
fn a_blow_up_names_its_rope_and_substeps_that_hold() {
    for (particles, stiffness) in [(21, 1e7), (21, 6000.0), (400, 1e5)] {
        let mut scene = Scene::new();
        scene.set_substeps(1).add(level_rope(10, 5.0, 10.0).pin_ends());
        let wild = scene.add(level_rope(particles, 10.0, stiffness).pin_ends());
        for mut simulation in on_each_backend(&scene) {
            let outcome = (0..120).try_for_each(|_| simulation.step()).and_then(|()| simulation.finish());
            let Err(Error::BlowUp(blow_up)) = outcome else { panic!("{outcome:?} from {simulation:?}") };
            assert!(scene.particles_of(wild).unwrap().contains(&blow_up.particle) && blow_up.time < 1.0, "{blow_up}");
            assert!(simulation.read().is_err(), "no state comes out of a run that blew up");
            simulation.reset().unwrap();
            assert_eq!(simulation.read().unwrap().frame(), 0);
            let mut mended =
                Simulation::new(scene.clone().set_substeps(blow_up.substeps_needed), Backend::Cpu).unwrap();
            state_at(&mut mended, 2.0);
        }
    }
}
