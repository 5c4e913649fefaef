//! Random valid scenes that mix every feature, from a milligram to ten tonnes and from a millimetre to a kilometre.
//! Each agrees across backends and gains no energy, or is refused with a reason.

use tautline::glam::{DQuat, DVec3};
use tautline::verify::{self, DEFAULT_TOLERANCE};
use tautline::{
    Attractor, Backend, Cloth, Collider, Error, Integrator, Mesh, Particle, Path, Point, Rod, Rope, Scene, Simulation,
    Spring, Springs, Track, Wind,
};

use crate::backends::seeds;
use crate::support::*;

/// The substeps that a case may take; one that would need more is cut short.
const MOST_SUBSTEPS: u32 = 1500;
const FRAMES: u32 = 20;

struct Mixer {
    random: fastrand::Rng,
    scene: Scene,
    /// In m, kg and s.
    size: f64,
    mass: f64,
    time: f64,
    center: DVec3,
    /// What links and ties can hold on to, and where each is.
    points: Vec<(Point, DVec3)>,
}

impl Mixer {
    fn chance(&mut self, share: f64) -> bool {
        self.random.f64() < share
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        log_uniform(&mut self.random, low, high)
    }

    fn maybe<T>(&mut self, share: f64, part: T, change: impl FnOnce(T, &mut Self) -> T) -> T {
        if self.chance(share) { change(part, self) } else { part }
    }

    /// Above the colliders.
    fn place(&mut self) -> DVec3 {
        self.center + self.size * in_cube(&mut self.random) * DVec3::new(0.5, 0.25, 0.5)
    }

    fn some_mass(&mut self) -> f64 {
        (self.mass * self.between(0.1, 10.0)).clamp(1e-6, 1e4)
    }

    /// In N/m: one that a weight stretches by between a thousandth and the whole of the size.
    fn stiffness(&mut self) -> f64 {
        self.mass * G / self.size * self.between(1.0, 1000.0)
    }

    fn path(&mut self) -> Path {
        Path::new().at(self.time, 0.05 * self.size * in_cube(&mut self.random))
    }

    fn add_particle(&mut self) {
        let (place, mass, speed) = (self.place(), self.some_mass(), 0.3 * (G * self.size).sqrt());
        let particle = Particle::at(place).mass(mass).radius(0.02 * self.size);
        let particle = match self.random.u8(..8) {
            0 | 1 => particle.fixed(),
            2 => particle.drive(mass * G * in_cube(&mut self.random), self.time.recip(), 0.0),
            3 => {
                let along = self.size * in_cube(&mut self.random) * DVec3::new(1.0, 0.2, 1.0);
                let track = Track::through([place - along, place + along]).friction(self.random.f64() * 0.3);
                particle.on_track(self.scene.add(track))
            }
            _ => particle.velocity(speed * in_cube(&mut self.random)),
        };
        let handle = self.scene.add(particle);
        self.points.push((handle.into(), place));
    }

    fn add_cloth(&mut self) {
        let (corner, counts) = (self.place(), [0, 1].map(|_| self.random.usize(3..7)));
        let turn = DQuat::from_scaled_axis(in_cube(&mut self.random) * DVec3::new(0.3, 3.0, 0.3));
        let [u, v] = [DVec3::X, DVec3::Z].map(|edge| turn * edge * self.size * self.between(0.3, 0.6));
        let cloth = if self.chance(0.25) {
            let points = [corner, corner + u, corner + u + v, corner + v, corner + 0.4 * (u + v)];
            Cloth::mesh(&Mesh::new(points, [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]))
        } else {
            Cloth::grid(corner, u, v).particles(counts[0], counts[1])
        };
        let (weight, stiffness) = (self.mass * G, self.stiffness());
        let cloth = cloth.area_density(self.some_mass() / (u.length() * v.length())).thickness(0.005 * self.size);
        let cloth = cloth.shear_stiffness(weight / self.size * self.between(0.1, 10.0));
        let cloth = cloth.bending_stiffness(weight * self.size * self.between(1e-6, 1e-3));
        let cloth = match self.random.u8(..4) {
            0 => cloth.springs(Springs::new(stiffness)),
            1 => self.maybe(0.4, cloth.stretch_stiffness(stiffness), |it, _| it.tear_strain(0.2)),
            _ => cloth,
        };
        let cloth = self.maybe(
            0.6,
            cloth,
            |it, mixer| if mixer.chance(0.2) { it.pin_along(1, mixer.path()) } else { it.pin(1) },
        );
        let handle = self.scene.add(cloth);
        self.points.push((handle.particle(0), corner));
    }

    fn add_rope(&mut self) {
        let tie = self.random.choice(self.points.clone()).filter(|_| self.chance(0.4));
        let (from, to) = (tie.map_or_else(|| self.place(), |(_, place)| place), self.place());
        let (length, weight) = (from.distance(to), self.mass * G);
        let rope = Rope::between(from, to).particles(self.random.usize(3..14)).radius(0.004 * self.size);
        let rope = rope.linear_density(self.some_mass() / length);
        let rope = tie.into_iter().fold(rope, |rope, (point, _)| rope.tie_start(point));
        let rope = self.maybe(0.5, rope, |it, mixer| it.axial_stiffness(weight * mixer.between(10.0, 1e5)));
        let rope = self
            .maybe(0.2, rope, |it, mixer| it.bending_stiffness(weight * length * length * mixer.between(1e-3, 1.0)));
        let rope = self.maybe(0.15, rope, |it, mixer| it.breaking_force(weight * mixer.between(1.0, 30.0)));
        let rope = self.maybe(0.1, rope, |it, mixer| it.winch(mixer.time, 1.2 * length));
        let rope = match self.random.u8(..8) {
            0 => rope.clamp(-1),
            1 => rope.pin_along(-1, self.path()),
            2 | 3 => rope.end_mass(self.some_mass()),
            4 => rope,
            _ => rope.pin(-1),
        };
        let handle = self.scene.add(rope);
        self.points.push((handle.particle(-1), to));
    }

    fn add_link(&mut self) {
        let [a, b] = [0, 1].map(|_| self.random.usize(..self.points.len()));
        let (ends, stiffness) = ([a, b].map(|end| self.points[end].0), self.stiffness());
        if a != b && self.chance(0.4) {
            self.scene.add(Rod::between(ends[0], ends[1]));
        } else if a != b {
            let spring = Spring::between(ends[0], ends[1], stiffness).damping_ratio(0.3 * self.random.f64());
            let spring = self.maybe(0.3, spring, |it, _| it.pull_only());
            self.scene.add(spring);
        }
    }

    fn add_collider(&mut self) {
        let (size, across) = (self.size, self.size * in_cube(&mut self.random) * DVec3::new(0.4, 0.0, 0.4));
        let center = self.center + across + DVec3::NEG_Y * 0.8 * size;
        let collider = match self.random.u8(..6) {
            0 | 1 => Collider::sphere(center, 0.3 * size),
            2 => Collider::plane(center + DVec3::Y * 0.2 * size, DVec3::Y),
            3 => Collider::capsule(center - across, center + across, 0.25 * size),
            4 => Collider::cuboid(center, DVec3::new(1.0, 0.5, 0.8) * size),
            _ => {
                let corners =
                    [[-1.0, 0.2, -1.0], [1.0, 0.3, -1.0], [0.0, 0.25, 1.5]].map(|it| center + DVec3::from(it) * size);
                Collider::mesh(&Mesh::new(corners, [[0, 1, 2]]))
            }
        };
        let collider = if self.chance(0.3) { collider.sticky() } else { collider.friction(self.random.f64()) };
        let collider = self.maybe(0.15, collider, |it, mixer| it.path(mixer.path()));
        self.scene.add(collider);
    }
}

/// Its duration is set only if it can be started.
pub fn mixture(seed: u64) -> Scene {
    let mut random = fastrand::Rng::with_seed(seed);
    let (size, mass) = (log_uniform(&mut random, 1e-3, 1e3), log_uniform(&mut random, 1e-6, 1e4));
    let (center, time) = (size * in_cube(&mut random) * log_uniform(&mut random, 0.1, 100.0), 1.5 * (size / G).sqrt());
    let mut mixer = Mixer { random, scene: Scene::new(), size, mass, time, center, points: Vec::new() };
    (0..mixer.random.usize(..4)).for_each(|_| mixer.add_particle());
    (0..mixer.random.choice([0, 0, 0, 1, 1, 2]).unwrap()).for_each(|_| mixer.add_cloth());
    (0..mixer.random.usize(usize::from(mixer.points.is_empty())..3)).for_each(|_| mixer.add_rope());
    (0..mixer.random.usize(..3)).for_each(|_| mixer.add_link());
    (0..mixer.random.usize(..3)).for_each(|_| mixer.add_collider());
    if mixer.chance(0.15) {
        mixer.scene.add(Attractor::at(center + DVec3::X * size, G * size * size).softening(0.3 * size));
    }
    let (speed, density) = ((G * size).sqrt(), mass / size.powi(3) * mixer.between(0.01, 1.0));
    let wind = Wind::new(speed * in_cube(&mut mixer.random)).air_density(density.clamp(1e-12, 1e12));
    let wind = mixer.maybe(0.3, wind, |it, _| it.gusts(0.2 * speed).gust_size(size));
    let [windy, collides, drags] = [0.2, 0.25, 0.4].map(|share| mixer.chance(share));
    let mut scene = mixer.scene;
    scene.set_wind(windy.then_some(wind)).set_self_collision(collides).set_drag(f64::from(drags) / time);
    scene.set_fps(f64::from(FRAMES) / time).set_duration(time);
    if let Ok(simulation) = Simulation::new(&scene, Backend::Reference) {
        // Shorter frames of the same substeps.
        let shortening = f64::from((simulation.substeps() * FRAMES).div_ceil(MOST_SUBSTEPS));
        scene.set_fps(shortening * f64::from(FRAMES) / time).set_duration(time / shortening);
    }
    scene
}

#[test]
fn each_mixture_verifies_or_is_refused_with_a_reason() {
    let (mut verified, mut refused, mut failures) = (0, 0, Vec::new());
    for seed in seeds(60) {
        let scene = mixture(seed);
        // A software adapter takes seconds to compile each scene's shaders.
        for options in fast_backends().take(if seed % 15 == 0 { 2 } else { 1 }) {
            let mut simulation = None;
            let started = Simulation::new(&scene, options).map(|started| simulation.insert(started));
            let outcome = started.and_then(|simulation| verify::run(simulation, DEFAULT_TOLERANCE, || ()));
            let on = simulation
                .map(|it| format!("{} on {} with {}", it.integrator(), it.backend(), it.substeps()))
                .unwrap_or_default();
            match outcome {
                Ok(report) if report.passed() => verified += 1,
                Err(Error::Invalid(_) | Error::TooLarge(_) | Error::Rope(_)) => refused += 1,
                Ok(report) => {
                    let failed = report.checks.iter().filter(|it| !it.passed());
                    let failed = Vec::from_iter(
                        failed.map(|it| format!("{}: {:.1e} over {:.1e}", it.name, it.error, it.tolerance)),
                    );
                    failures.push(format!("{seed}: {on}: {failed:?} {:?}", report.divergence.map(|it| it.stage)));
                }
                Err(error) => failures.push(format!("{seed}: {on}: {error:?}")),
            }
        }
    }
    let counts = format!("{verified} verified, {refused} refused, {} failed", failures.len());
    println!("{counts}");
    assert!(failures.is_empty() && verified > 5 * refused, "{counts}\n{}", failures.join("\n"));
}

#[test]
fn a_speed_along_a_rigid_link_at_the_start_leaves_its_length_alone() {
    for (seed, is_rod) in seeds(4).zip([true, false].into_iter().cycle()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (size, mut scene) = (log_uniform(&mut random, 1e-3, 1e3), Scene::new());
        let end = size * DVec3::NEG_Y;
        let load = scene.add(Particle::at(end).mass(1.0).velocity((G * size).sqrt() * DVec3::new(0.3, -1.0, 0.0)));
        if is_rod {
            let pin = scene.add(Particle::at([0.0; 3]).fixed());
            scene.add(Rod::between(pin, load));
        } else {
            scene.add(Rope::between([0.0; 3], end).particles(5).linear_density(0.01 / size).pin(0).tie_end(load));
        }
        scene.set_integrator(Integrator::Implicit).set_fps(50.0 * (G / size).sqrt()).set_substeps(Some(1));
        for mut simulation in on_each_backend(&scene) {
            simulation.step().unwrap();
            let state = simulation.read().unwrap();
            let measures = simulation.measure(&state).unwrap();
            assert!(measures.rod_error.max(measures.rope_error) < 1e-4, "{measures:?} on {simulation:?}");
        }
    }
}

#[test]
fn what_starts_overlapping_is_not_thrown_however_large_it_is() {
    let square = |height| sheet(4, 300.0, height).thickness(4.0);
    let [mut buried, mut stacked] = [only(square(-3.0)), only(square(0.0))];
    buried.add(Collider::plane([0.0; 3], DVec3::Y));
    stacked.set_self_collision(true).add(square(2.0));
    for scene in [&mut buried, &mut stacked] {
        for mut simulation in on_each_backend(scene.set_gravity([0.0; 3])) {
            let speed = top_speed(&state_at(&mut simulation, 0.05));
            assert!(speed > 0.05 && speed < 1.0, "{speed} m/s on {simulation:?}");
        }
    }
}

#[test]
fn a_rod_that_cannot_keep_its_length_is_named() {
    let mut scene = Scene::new();
    let mover = scene.add(Particle::at([0.0; 3]).path(Path::new().at(1.0, [-1.0, 0.0, 0.0])));
    let [pin, middle] = [Particle::at([1.0, 0.0, 0.0]).fixed(), Particle::at([0.5, -0.1, 0.0]).mass(1.0)];
    let [pin, middle] = [pin, middle].map(|particle| scene.add(particle));
    let mut direct = scene.clone();
    direct.add(Rod::between(mover, pin));
    let refusal = Simulation::new(&direct, Backend::Cpu).unwrap_err().to_string();
    assert!(refusal.contains("rod.0.between") && refusal.contains("2.0000 m at t = 1 s"), "{refusal}");
    scene.add(Rod::between(mover, middle));
    scene.add(Rod::between(middle, pin));
    for mut simulation in on_each_backend(&scene) {
        let error = (0..60).try_for_each(|_| simulation.step()).and_then(|()| simulation.finish()).unwrap_err();
        assert!(matches!(&error, Error::Rope(fault) if fault.rope.starts_with("rod.")), "{error}");
    }
}

#[test]
fn a_rope_too_stiff_for_its_substep_is_not_credited_with_energy_that_it_lacks() {
    let mut scene = alone(cord([0.0; 3], [0.0, -1.0, 0.0], 6).axial_stiffness(1e9).end_mass(1.0).pin(0));
    scene.set_integrator(Integrator::Xpbd).set_duration(0.2);
    for mut simulation in on_each_backend(&scene) {
        let frames = all_frames(&mut simulation);
        let energies = Vec::from_iter(frames.iter().map(|state| simulation.measure(state).unwrap().energy()));
        // The weight sinks by some millimetres, which is worth about 0.01 J.
        assert!(energies.iter().all(|energy| energy - energies[0] < 1e-3), "{energies:?} on {simulation:?}");
    }
}
