//! The points, edges and triangles that are kept from passing through each other.

use std::ops::Range;

use glam::DVec3;

use super::needs::{Needs, Neighbours};
use super::tuning::{SHARP, SLACK, THINNEST};
use super::{Ghosts, tree};
use crate::rig::Script;
use crate::scene::{Collider, Form, Rim, Scene, Shell};
use crate::topology;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Point,
    Edge,
    Triangle,
}

/// A point has only the first of its beads, and an edge the first two. A diagonal's third says what it needs.
#[derive(Clone, Copy, Debug)]
pub struct Facet {
    pub beads: [usize; 3],
    pub skin: usize,
}

/// What the facets of one part have in common.
#[derive(Clone, Copy, Debug)]
pub struct Skin {
    pub radius: f64,
    pub friction: f64,
    /// The same for parts that are joined; `None` for a collider, whose own friction then holds.
    pub body: Option<usize>,
    pub moves: bool,
}

#[derive(Clone, Debug)]
pub struct Crowd {
    /// In sections: the particles' points, edges and triangles, and then the colliders'.
    pub facets: Vec<Facet>,
    pub sections: [Range<usize>; 6],
    /// For each of the particles' facets; empty if nothing can part.
    pub needs: Vec<Needs>,
    pub skins: Vec<Skin>,
    /// Where each bead starts.
    pub starts: Vec<DVec3>,
    /// In m; see `tuning::SLACK`.
    pub slack: f64,
    pub self_collision: bool,
}

impl Crowd {
    pub const KINDS: [Kind; 3] = [Kind::Point, Kind::Edge, Kind::Triangle];

    pub fn is_needed(scene: &Scene) -> bool {
        let bodies = !scene.cloths.is_empty() || scene.ropes_collide();
        (scene.self_collision && bodies) || scene.colliders.iter().any(|collider| shell(scene, collider).is_some())
    }

    /// The shortest of the cloths' spacings and the ropes' mean segments, in m.
    pub fn finest(scene: &Scene) -> f64 {
        spacings(scene).reduce(f64::min).unwrap_or_else(|| 0.1 * scene.size())
    }

    /// Adds the colliders' corners to the ghosts.
    pub(super) fn new(
        scene: &Scene,
        script: &Script,
        ghosts: &mut Ghosts,
        neighbours: Option<&Neighbours>,
    ) -> Option<Self> {
        if !Self::is_needed(scene) {
            return None;
        }
        let mut all =
            Gathering { scene, slack: SLACK * Self::finest(scene), lists: Default::default(), skins: Vec::new() };
        all.add_particles();
        for (collider, &cue) in scene.colliders.iter().zip(&script.colliders) {
            all.add_collider(collider, cue, ghosts);
        }
        let Gathering { slack, mut lists, skins, .. } = all;
        let starts: Vec<DVec3> =
            scene.bodies().map(|body| body.position).chain(ghosts.0.iter().map(|it| it.0)).collect();
        let mut facets = Vec::new();
        let sections = lists.each_mut().map(|list| {
            tree::arrange(list, &|facet: &Facet| facet.beads.iter().map(|&bead| starts[bead]).sum());
            facets.append(list);
            facets.len()
        });
        let sections: [_; 6] =
            std::array::from_fn(|at| at.checked_sub(1).map_or(0, |last| sections[last])..sections[at]);
        let own = &facets[..sections[2].end];
        let needs = neighbours.map_or(Vec::new(), |all| own.iter().map(|facet| all.needs(&facet.beads)).collect());
        Some(Self { facets, sections, needs, skins, starts, slack, self_collision: scene.self_collision })
    }

    /// The sections in which the facets of one of the particles' sections seek pairs: their own, and the colliders'.
    pub fn quarry(&self, kind: Kind) -> [Option<usize>; 2] {
        let (own, colliders) = match kind {
            Kind::Point => (Some(2), 5),
            Kind::Edge => (Some(1), 4),
            Kind::Triangle => (None, 3),
        };
        [own.filter(|_| self.self_collision), Some(colliders)].map(|it| it.filter(|&it| !self.sections[it].is_empty()))
    }
}

fn spacings(scene: &Scene) -> impl Iterator<Item = f64> {
    let ropes = scene.ropes.iter().filter(|rope| rope.radius > 0.0);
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

struct Gathering<'a> {
    scene: &'a Scene,
    slack: f64,
    lists: [Vec<Facet>; 6],
    skins: Vec<Skin>,
}

impl Gathering<'_> {
    fn skin(&mut self, radius: f64, friction: f64, body: Option<usize>, moves: bool) -> usize {
        let thinnest = if body.is_some() { THINNEST * self.slack } else { 0.0 };
        self.skins.push(Skin { radius: radius.max(thinnest), friction, body, moves });
        self.skins.len() - 1
    }

    fn add_points(&mut self, particles: impl Iterator<Item = usize>, skin: usize) {
        self.lists[0].extend(particles.map(|particle| Facet { beads: [particle; 3], skin }));
    }

    fn add_particles(&mut self) {
        /// A loose particle has no friction of its own, so it takes the default of ropes and cloth.
        const LOOSE_FRICTION: f64 = 0.3;
        let scene = self.scene;
        let ends: Vec<usize> = topology::runs(scene).map(|run| run.particles.end).collect();
        let body = |particle: usize| Some(ends.partition_point(|&end| end <= particle));
        for (index, particle) in scene.particles.iter().enumerate() {
            let skin = self.skin(particle.radius, LOOSE_FRICTION, body(index), true);
            self.add_points(scene.copy_starts().map(|first| first + index), skin);
        }
        for (index, number) in scene.rope_copies() {
            let rope = &scene.ropes[index];
            let skin = self.skin(rope.radius, rope.friction, body(number(0)), true);
            self.add_points(rope.own().map(&number), skin);
            let segments = (0..rope.segment_count()).map(|at| rope.segment_ends(at).map(&number));
            self.lists[1].extend(segments.filter(|_| rope.radius > 0.0).map(|[a, b]| Facet { beads: [a, b, b], skin }));
        }
        for (first, cloth) in scene.placed_cloths() {
            let skin = self.skin(cloth.thickness / 2.0, cloth.friction, body(first), true);
            let facet = |beads: [usize; 3]| Facet { beads: beads.map(|bead| first + bead), skin };
            let mut used = vec![false; cloth.particle_count()];
            cloth.triangles().flat_map(|it| it.corners).for_each(|corner| used[corner] = true);
            self.add_points((0..used.len()).filter(|&index| used[index]).map(|index| first + index), skin);
            self.lists[1].extend(cloth.rims().map(|Rim { ends: [a, b], apex }| facet([a, b, apex])));
            self.lists[2].extend(cloth.triangles().map(|it| facet(it.corners)));
        }
    }

    fn add_collider(&mut self, collider: &Collider, cue: Option<usize>, ghosts: &mut Ghosts) {
        let Some(shell) = shell(self.scene, collider) else { return };
        let (first, axes) = (self.scene.particle_count() + ghosts.0.len(), collider.axes());
        ghosts.0.extend(shell.vertices.iter().map(|&vertex| (collider.center + axes * vertex, cue)));
        let skin = self.skin(collider.radius, collider.grip(), None, cue.is_some());
        let facet = |beads: [usize; 3]| Facet { beads: beads.map(|bead| first + bead), skin };
        let corners: std::collections::BTreeSet<usize> = shell.ridges.iter().flatten().copied().collect();
        self.lists[3].extend(corners.into_iter().map(|corner| facet([corner; 3])));
        self.lists[4].extend(shell.ridges.iter().map(|&[a, b]| facet([a, b, b])));
        self.lists[5].extend(shell.triangles.iter().copied().map(facet));
    }
}
