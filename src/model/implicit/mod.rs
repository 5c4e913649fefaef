//! A rig packed in f32 for the implicit solver's two fast backends.

pub mod layout;
mod sparsity;
mod state;

use glam::DVec3;

use super::cued::solids;
use super::layout::{Attractor, NONE, Piece};
use super::or_none;
use crate::rig::tuning::MOST_TOUCHES;
use crate::rig::{self, Crowd, Order, Pattern, Rig, Script};
use crate::scene::{Body, Scene};
use layout::{Bend, Fixture, Material, Solid, System};
pub use sparsity::Sparsity;

#[derive(Default)]
pub struct Model {
    /// Positions are held relative to this point of the world.
    pub origin: DVec3,
    pub script: Script,
    pub crowd: Crowd,
    /// The device fills in each system's place among its own tables.
    pub systems: Vec<System>,
    pub pattern_of: Vec<usize>,
    pub patterns: Vec<(Pattern, Sparsity)>,
    pub fixtures: Vec<Fixture>,
    pub materials: Vec<Material>,
    pub bends: Vec<Bend>,
    pub solids: Vec<Solid>,
    pub attractors: Vec<Attractor>,
    pub pieces: Vec<Piece>,
    /// The slots that each node has for colliders, and for those and its track.
    pub solid_slots: usize,
    pub slots: usize,
    /// The air's velocity, and its force on a square metre at 1 m/s.
    pub wind: (glam::Vec3, f32),
    /// The node of each line.
    pub node_of: Vec<u32>,
}

impl Model {
    pub fn new(scene: &Scene, order: Order) -> Self {
        let (mut rig, origin) = (Rig::new(scene), super::origin(scene));
        let solid_slots =
            scene.colliders.iter().map(|it| if it.is_plane() { 1 } else { 2 }).sum::<usize>().min(MOST_TOUCHES);
        let laid_out = |pattern: Pattern| {
            let sparsity = Sparsity::new(&pattern, order);
            (pattern, sparsity)
        };
        let mut model = Self {
            origin,
            crowd: Crowd::new(scene, &rig),
            pattern_of: rig.systems.iter().map(|system| system.pattern).collect(),
            patterns: std::mem::take(&mut rig.patterns).into_iter().map(laid_out).collect(),
            pieces: super::pieces(scene, origin),
            solid_slots,
            slots: solid_slots + if scene.has_carts() { 2 } else { 0 },
            node_of: rig.node_of.iter().map(|&node| node as u32).collect(),
            ..Self::default()
        };
        model.pack(scene, &rig);
        model
    }

    /// Takes up changed constants. The scene must have the same parts, and the same things on cue.
    pub fn retune(&mut self, scene: &Scene) {
        self.pack(scene, &Rig::new(scene));
    }

    fn pack(&mut self, scene: &Scene, rig: &Rig) {
        self.script = Script::new(scene);
        self.attractors = super::attractors(scene, self.origin);
        self.wind = scene.wind.map(|wind| (wind.velocity.as_vec3(), wind.pressure() as f32)).unwrap_or_default();
        self.solids = solids(scene, &self.script, self.origin);
        self.materials = materials(scene, &self.script);
        (self.systems, self.fixtures, self.bends) = (Vec::new(), Vec::with_capacity(rig.line_at.len()), Vec::new());
        let (script, mut first_rows) = (self.script.clone(), vec![0]);
        self.patterns.iter().for_each(|(it, _)| first_rows.push(first_rows[first_rows.len() - 1] + it.ends.len()));
        let mut particles = scene.bodies().zip(script.particles(scene));
        for system in &rig.systems {
            let particles: Vec<_> = particles.by_ref().take(system.particles.len()).collect();
            self.add_system(scene, rig, system, &particles, first_rows[system.pattern]);
        }
    }

    fn add_system(
        &mut self,
        scene: &Scene,
        rig: &Rig,
        system: &rig::System,
        particles: &[(Body, Option<usize>)],
        first_row: usize,
    ) {
        let (first, springs) = (system.nodes.start as u32, scene.springs.len() * scene.copies.count);
        for (node, &[a, b]) in self.patterns[system.pattern].0.ends.iter().enumerate() {
            let moving_mass = |node: usize| particles.get(node).filter(|it| !it.0.fixed).map(|it| it.0.mass);
            let lighter = [a, b].into_iter().filter_map(moving_mass).reduce(f64::min);
            let mut fixture = Fixture {
                a: a as u32,
                b: b as u32,
                first,
                system: self.systems.len() as u32,
                row: (first_row + node) as u32,
                cue: or_none(particles.get(node).and_then(|&(_, cue)| cue)),
                mass: moving_mass(node).unwrap_or(0.0) as f32,
                radius: rig.radii[system.particles.start + a] as f32,
                ballast: lighter.map_or(0.0, |mass| (system.mass / mass).sqrt() as f32),
                ..Fixture::default()
            };
            if let Some(number) = rig.line_at[system.nodes.start + node] {
                let line = &rig.lines[number];
                let other = if number < springs { 1 + number % scene.springs.len() } else { 0 };
                fixture.material = line.rope.map_or(other, |rope| 1 + scene.springs.len() + rope) as u32;
                (fixture.rest_length, fixture.stiffness) =
                    (line.law.rest_length as f32, rig.stiffness(line, system) as f32);
            }
            self.fixtures.push(fixture);
        }
        self.systems.push(System {
            first_node: first,
            node_count: system.nodes.len() as u32,
            first_particle: system.particles.start as u32,
            particle_count: system.particles.len() as u32,
            first_bend: system.bends.start as u32,
            first_limited: or_none(self.patterns[system.pattern].0.is_net().then_some(system.particles.len())),
            load: system.load as f32,
            acceleration: if system.mass > 0.0 { (system.load / system.mass) as f32 } else { 0.0 },
            settling: system.settling as f32,
            rounding: system.rounding as f32,
            ..System::default()
        });
        for bend in &rig.bends[system.bends.clone()] {
            let [before, middle, after] = bend.particles.map(|particle| (particle - system.particles.start) as u32);
            let ([line_before, line_after], clamp) =
                (bend.lines.map(|it| self.node_of[it] - first), bend.clamp.as_vec3());
            self.bends.push(Bend { clamp, first, before, middle, after, line_before, line_after, ..Bend::default() });
        }
    }

    pub fn node_count(&self) -> usize {
        self.systems.last().map_or(0, |last| (last.first_node + last.node_count) as usize)
    }

    /// Whether a particle's lines give it mass or a force before the solve.
    pub fn looks_at_lines(&self) -> bool {
        self.wind.1 > 0.0 || self.script.winches.iter().any(Option::is_some)
    }

    pub fn memory(&self) -> usize {
        let patterns =
            self.patterns.iter().map(|(pattern, sparsity)| size_of_val(&pattern.ends[..]) + sparsity.memory());
        let rows = size_of_val(&self.fixtures[..]) + size_of_val(&self.bends[..]) + size_of_val(&self.systems[..]);
        rows + size_of_val(&self.node_of[..]) + patterns.sum::<usize>()
    }
}

/// Rods' first, then each spring's, then each rope's.
fn materials(scene: &Scene, script: &Script) -> Vec<Material> {
    let plain = Material { winch: NONE, ..Material::default() };
    let springs =
        scene.springs.iter().map(|it| Material { pull_only: it.pull_only.into(), damping: it.damping as f32, ..plain });
    let ropes = scene.ropes.iter().zip(&script.winches).map(|(rope, &winch)| Material {
        is_rope: 1,
        rigid: rope.stiffness.is_none().into(),
        winch: or_none(winch),
        damping: rope.damping as f32,
        radius: rope.radius as f32,
        friction: rope.friction as f32,
        density: rope.linear_mass() as f32,
        bending_stiffness: rope.bending_stiffness as f32,
        bending_damping: rope.bending_damping as f32,
        frailty: rope.breaking_force.map_or(0.0, |force| (1.0 / force) as f32),
        ..plain
    });
    [Material { rigid: 1, ..plain }].into_iter().chain(springs).chain(ropes).collect()
}
