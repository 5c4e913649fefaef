//! The points, edges and triangles that are kept from passing through each other.

use std::ops::Range;

use glam::DVec3;

use super::{KinematicVertices, Ropes, bvh as tree};
use crate::model::animation::Animation;
use crate::model::supports::{Adjacency, Supports};
use crate::model::topology;
use crate::scene::{Collider, Edge, Form, Scene, Shell};
use crate::solver::xpbd::tuning::{SHARP, SLACK, THINNEST};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Point,
    Edge,
    Triangle,
}

/// A point has only the first of its particles, and an edge the first two. A diagonal's third says what it needs.
#[derive(Clone, Copy, Debug)]
pub struct Primitive {
    pub particles: [usize; 3],
    pub surface: usize,
}

/// What the primitives of one part have in common.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub radius: f64,
    pub friction: f64,
    /// The same for parts that are joined; `None` for a collider, whose own friction then holds.
    pub component: Option<usize>,
    pub moves: bool,
    pub collider: Option<usize>,
    /// Whether its edges bend round colliders, and so need no pairs with them.
    pub wraps: bool,
}

#[derive(Clone, Debug)]
pub struct Primitives {
    /// In sections: the particles' points, edges and triangles, and then the colliders'.
    pub primitives: Vec<Primitive>,
    pub sections: [Range<usize>; 6],
    /// For each of the particles' primitives; empty if nothing can part.
    pub supports: Vec<Supports>,
    pub surfaces: Vec<Surface>,
    /// Where each particle starts.
    pub starts: Vec<DVec3>,
    /// In m; see `tuning::SLACK`.
    pub slack: f64,
    pub self_collision: bool,
}

impl Primitives {
    pub const KINDS: [Kind; 3] = [Kind::Point, Kind::Edge, Kind::Triangle];

    pub fn is_needed(scene: &Scene) -> bool {
        let has_surfaces = !scene.cloths.is_empty() || scene.ropes_collide();
        let has_points = !scene.cloths.is_empty() || has_loose_primitives(scene);
        (scene.self_collision && has_surfaces)
            || has_points && scene.colliders.iter().any(|collider| shell(scene, collider).is_some())
    }

    /// The shortest of the cloths' spacings and the ropes' mean segments, in m.
    pub fn finest(scene: &Scene) -> f64 {
        spacings(scene).reduce(f64::min).unwrap_or_else(|| 0.1 * scene.size())
    }

    /// Adds the colliders' corners to the kinematic vertices.
    pub(super) fn new(
        scene: &Scene,
        animation: &Animation,
        kinematic_vertices: &mut KinematicVertices,
        neighbours: Option<&Adjacency>,
    ) -> Option<Self> {
        if !Self::is_needed(scene) {
            return None;
        }
        let mut all =
            Builder { scene, slack: SLACK * Self::finest(scene), lists: Default::default(), surfaces: Vec::new() };
        all.add_particles();
        for (index, &kinematic) in animation.colliders.iter().enumerate() {
            all.add_collider(index, kinematic, kinematic_vertices);
        }
        let Builder { slack, mut lists, surfaces, .. } = all;
        let starts: Vec<DVec3> = scene
            .point_masses()
            .map(|point| point.position)
            .chain(kinematic_vertices.0.iter().map(|it| it.0))
            .collect();
        let mut primitives = Vec::new();
        let sections = lists.each_mut().map(|list| {
            tree::arrange(list, &|primitive: &Primitive| {
                primitive.particles.iter().map(|&particle| starts[particle]).sum()
            });
            primitives.append(list);
            primitives.len()
        });
        let sections: [_; 6] =
            std::array::from_fn(|at| at.checked_sub(1).map_or(0, |last| sections[last])..sections[at]);
        let own = &primitives[..sections[2].end];
        let supports = neighbours
            .map_or(Vec::new(), |all| own.iter().map(|primitive| all.supports(&primitive.particles)).collect());
        Some(Self { primitives, sections, supports, surfaces, starts, slack, self_collision: scene.self_collision })
    }

    /// The sections in which the primitives of one of the particles' sections seek pairs: their own, and the
    /// colliders'.
    pub fn queried(&self, kind: Kind) -> [Option<usize>; 2] {
        let (own, colliders) = match kind {
            Kind::Point => (Some(2), 5),
            Kind::Edge => (Some(1), 4),
            Kind::Triangle => (None, 3),
        };
        [own.filter(|_| self.self_collision), Some(colliders)].map(|it| it.filter(|&it| !self.sections[it].is_empty()))
    }
}

/// Whether ropes and loose particles have any. The implicit solver keeps them off colliders by itself.
fn has_loose_primitives(scene: &Scene) -> bool {
    scene.self_collision || !Ropes::are_needed(scene)
}

pub fn spacings(scene: &Scene) -> impl Iterator<Item = f64> {
    let are_primitives = has_loose_primitives(scene);
    let ropes = scene.ropes.iter().filter(move |rope| are_primitives && rope.radius > 0.0);
    let segments = ropes.map(|rope| rope.rest_length() / rope.segment_count() as f64);
    scene.cloths.iter().map(|cloth| cloth.spacing()).chain(segments)
}

/// The parts of a collider that could get between particles, in its own axes.
fn shell<'a>(scene: &Scene, collider: &'a Collider) -> Option<std::borrow::Cow<'a, Shell>> {
    let coarsest = spacings(scene).fold(0.0, f64::max);
    let core = |vertices, ridge| Shell { vertices, ridges: vec![ridge], ..Shell::default() };
    Some(std::borrow::Cow::Owned(match collider.form {
        Form::Mesh => return collider.shell().map(std::borrow::Cow::Borrowed),
        _ if collider.is_plane() || collider.radius >= SHARP * coarsest => return None,
        Form::Box => Shell::frame(collider.half_size),
        Form::Capsule(_) => core(vec![-collider.half_size, collider.half_size], [0, 1]),
        _ => core(vec![DVec3::ZERO], [0, 0]),
    }))
}

struct Builder<'a> {
    scene: &'a Scene,
    slack: f64,
    lists: [Vec<Primitive>; 6],
    surfaces: Vec<Surface>,
}

impl Builder<'_> {
    fn surface(&mut self, radius: f64, friction: f64, component: Option<usize>, moves: bool) -> usize {
        let thinnest = if component.is_some() { THINNEST * self.slack } else { 0.0 };
        let radius = radius.max(thinnest);
        self.surfaces.push(Surface { radius, friction, component, moves, collider: None, wraps: false });
        self.surfaces.len() - 1
    }

    fn add_points(&mut self, particles: impl Iterator<Item = usize>, surface: usize) {
        self.lists[0].extend(particles.map(|particle| Primitive { particles: [particle; 3], surface }));
    }

    fn add_particles(&mut self) {
        /// A loose particle has no friction of its own, so it takes the default of ropes and cloth.
        const LOOSE_FRICTION: f64 = 0.3;
        let scene = self.scene;
        let mut components = vec![None; scene.particle_count()];
        for (number, rows) in topology::components(scene).into_iter().enumerate() {
            rows.into_iter().for_each(|row| components[row].fill(Some(number)));
        }
        let component = |particle: usize| components[particle];
        let (wraps, has_loose) = (Ropes::are_needed(scene), has_loose_primitives(scene));
        for (index, particle) in scene.particles.iter().enumerate().filter(|_| has_loose) {
            let surface = self.surface(particle.radius, LOOSE_FRICTION, component(index), true);
            self.add_points(scene.copy_starts().map(|first| first + index), surface);
        }
        for (index, number) in scene.rope_copies().filter(|_| has_loose) {
            let rope = &scene.ropes[index];
            let surface = self.surface(rope.radius, rope.friction, component(number(0)), true);
            self.surfaces[surface].wraps = wraps;
            self.add_points(rope.own().map(&number), surface);
            let segments = (0..rope.segment_count()).map(|at| rope.segment_ends(at).map(&number));
            self.lists[1].extend(
                segments.filter(|_| rope.radius > 0.0).map(|[a, b]| Primitive { particles: [a, b, b], surface }),
            );
        }
        for (first, cloth) in scene.placed_cloths() {
            let surface = self.surface(cloth.thickness / 2.0, cloth.friction, component(first), true);
            let primitive =
                |particles: [usize; 3]| Primitive { particles: particles.map(|particle| first + particle), surface };
            let mut used = vec![false; cloth.particle_count()];
            cloth.triangles().flat_map(|it| it.corners).for_each(|corner| used[corner] = true);
            self.add_points((0..used.len()).filter(|&index| used[index]).map(|index| first + index), surface);
            self.lists[1].extend(cloth.edges().map(|Edge { ends: [a, b], apex }| primitive([a, b, apex])));
            self.lists[2].extend(cloth.triangles().map(|it| primitive(it.corners)));
        }
    }

    fn add_collider(&mut self, index: usize, kinematic: Option<usize>, kinematic_vertices: &mut KinematicVertices) {
        let collider = &self.scene.colliders[index];
        let Some(shell) = shell(self.scene, collider) else { return };
        let (first, axes) = (self.scene.particle_count() + kinematic_vertices.0.len(), collider.axes());
        kinematic_vertices.0.extend(shell.vertices.iter().map(|&vertex| (collider.center + axes * vertex, kinematic)));
        let surface = self.surface(collider.radius, collider.coulomb_friction(), None, kinematic.is_some());
        self.surfaces[surface].collider = Some(index);
        let primitive =
            |particles: [usize; 3]| Primitive { particles: particles.map(|particle| first + particle), surface };
        let corners: std::collections::BTreeSet<usize> = shell.ridges.iter().flatten().copied().collect();
        self.lists[3].extend(corners.into_iter().map(|corner| primitive([corner; 3])));
        self.lists[4].extend(shell.ridges.iter().map(|&[a, b]| primitive([a, b, b])));
        self.lists[5].extend(shell.triangles.iter().copied().map(primitive));
    }
}
