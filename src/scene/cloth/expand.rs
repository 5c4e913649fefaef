//! A valid cloth spelled out as particles, threads, bending elements and triangles, in its own numbering.

use glam::DVec3;

use super::{Cloth, Grid, Shape, Springs, Weight};
use crate::scene::{Constraint, Hooke, PointMass, Scene, check, resize};

/// The stretch stiffness over the density, in m²/s², of a cloth that tears and was given none.
const TEARING_STIFFNESS: f64 = 5000.0;
/// A particle that misses a region by this share of the spacing is in it, since borders are typed to lie on rows.
const TYPED: f64 = 1e-3;
/// However short a thread is, it is no stiffer than this many ordinary ones.
pub const WIDEST_THREAD: f64 = 30.0;

/// The edge of a face, and the area of cloth that it stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thread {
    pub ends: [usize; 2],
    pub length: f64,
    pub area: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    pub corners: [usize; 3],
    /// The share of its mass, and of the air's force on it, that its last corner takes.
    pub apex_share: f64,
}

impl Triangle {
    /// The four corners of a quad share alike, whichever diagonal cuts it into halves.
    pub fn new(corners: [usize; 3], is_half: bool) -> Self {
        Self { corners, apex_share: if is_half { 0.5 } else { 1.0 / 3.0 } }
    }

    pub fn shares(&self) -> [f64; 3] {
        [0.5 * (1.0 - self.apex_share), 0.5 * (1.0 - self.apex_share), self.apex_share]
    }
}

/// A quad's diagonal, and the third corner of one of its triangles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    pub ends: [usize; 2],
    pub apex: usize,
}

/// The geometry of a [`BendingElement`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stencil {
    pub particles: [usize; 4],
    pub weights: [f64; 4],
    pub curl: f64,
    /// Its stiffness over the cloth's bending stiffness.
    pub measure: f64,
    /// Its area, if it is a quad.
    pub cell: f64,
}

/// Up to four particles that resist bending, and shear if they are a quad. The first two are its fold or diagonal.
#[derive(Clone, Copy, Debug, Default)]
pub struct BendingElement {
    pub particles: [usize; 4],
    /// In 1/m. They sum to zero, and their sum of positions is the turn: about as long as the angle of the fold.
    pub weights: [f64; 4],
    /// It stores ½·`bending`·(|turn| − `curl`)², in J.
    pub bending: f64,
    pub curl: f64,
    /// It stores ½·`shear`·(first diagonal² − second diagonal² − `skew`)², in J.
    pub shear: f64,
    pub skew: f64,
    /// The mean of those two squares at rest.
    pub diagonal_squared: f64,
    /// In s. Each force gains this times its own rate of change.
    pub lag: f64,
}

impl BendingElement {
    pub fn energy(&self, [a, b, c, d]: [DVec3; 4]) -> f64 {
        let turn = self.weights[1] * (b - a) + self.weights[2] * (c - a) + self.weights[3] * (d - a);
        let skew = a.distance_squared(b) - c.distance_squared(d);
        0.5 * (self.bending * (turn.length() - self.curl).powi(2) + self.shear * (skew - self.skew).powi(2))
    }
}

type Each<'a, T> = Box<dyn Iterator<Item = T> + 'a>;

/// One list of either shape.
macro_rules! listed {
    ($cloth:expr, $list:ident) => {
        match &$cloth.shape {
            Shape::Grid(grid) => Box::new(grid.$list()) as Each<_>,
            Shape::Mesh(sheet) => Box::new(sheet.$list.iter().copied()),
        }
    };
}

impl Cloth {
    pub(crate) fn particle_count(&self) -> usize {
        match &self.shape {
            Shape::Grid(grid) => grid.counts[0].saturating_mul(grid.counts[1]),
            Shape::Mesh(sheet) => sheet.vertices.len(),
        }
    }

    pub(crate) fn point(&self, index: usize) -> DVec3 {
        match &self.shape {
            Shape::Grid(grid) => grid.point(index),
            Shape::Mesh(sheet) => sheet.vertices[index],
        }
    }

    /// The typical distance between its threads, in m.
    pub(crate) fn spacing(&self) -> f64 {
        match &self.shape {
            Shape::Grid(grid) => grid.spacing(),
            Shape::Mesh(sheet) => sheet.spacing,
        }
    }

    /// Each particle's point, and the area that it stands for, in m².
    fn sites(&self) -> Each<'_, (DVec3, f64)> {
        match &self.shape {
            Shape::Grid(grid) => Box::new(grid.sites()),
            Shape::Mesh(sheet) => Box::new(sheet.vertices.iter().copied().zip(sheet.shares.iter().copied())),
        }
    }

    /// In kg/m².
    pub(crate) fn density(&self) -> f64 {
        match self.weight {
            Some(Weight::PerArea(density)) => density,
            Some(Weight::PerParticle(mass)) => mass / self.spacing().powi(2),
            None => 0.0,
        }
    }

    /// In N/m; `None` if its threads do not stretch.
    pub(crate) fn stretching(&self) -> Option<f64> {
        let given = self.springs.map(|springs| springs.structural).or(self.stretch_stiffness);
        given.or(self.tear_strain.map(|_| TEARING_STIFFNESS * self.density()))
    }

    pub(crate) fn can_part(&self) -> bool {
        self.tear_strain.is_some() || !self.cuts.is_empty()
    }

    pub(crate) fn is_grid(&self) -> bool {
        matches!(self.shape, Shape::Grid(_))
    }

    /// For a grid: its counts, and how far jitter may move a particle.
    pub(crate) fn layout(&self) -> Option<([usize; 2], DVec3)> {
        if let Shape::Grid(grid) = self.shape { Some((grid.counts, grid.widest_jitter())) } else { None }
    }

    /// For a flat grid that has threads and bending elements and never parts: its counts, and the two edges of a cell.
    pub(crate) fn plain_grid(&self) -> Option<([usize; 2], [DVec3; 2])> {
        // Every field is named, so that a new one does not compile until it is judged here.
        let Self {
            shape: Shape::Grid(grid @ Grid { corner: _, edges: _, counts, jitter: 0.0 }),
            springs: None,
            as_springs: false,
            tear_strain: None,
            cuts,
            name: _,
            weight: _,
            stretch_stiffness: _,
            shear_stiffness: _,
            bending_stiffness: _,
            damping: _,
            thickness: _,
            friction: _,
            pins: _,
            regions: _,
            moves: _,
            repinned: _,
            colour: _,
            flaw: _,
        } = self
        else {
            return None;
        };
        cuts.is_empty().then(|| (*counts, [grid.cell(0), grid.cell(1)]))
    }

    /// The length against which the strain of one of its threads is taken, in m. A mesh may have edges of no length.
    pub(crate) fn gauge_length(&self, rest_length: f64) -> f64 {
        rest_length.max(0.1 * self.spacing())
    }

    /// A grid of the same cells with other rows. Each says which of its particles are pinned.
    pub(crate) fn with_rows(&self, rows: &[&[bool]]) -> Self {
        let Shape::Grid(mut grid) = self.shape else { return self.clone() };
        (grid.edges[1], grid.counts[1]) = (grid.cell(1) * (rows.len() - 1) as f64, rows.len());
        let pins = (0..).zip(rows.concat()).filter_map(|(index, pinned)| pinned.then_some(index)).collect();
        let (regions, moves, repinned) = Default::default();
        Self { shape: Shape::Grid(grid), pins, regions, moves, repinned, ..self.clone() }
    }

    /// The same grid with about `growth` times as many particles, and its pins at the nearest of them.
    pub(crate) fn refined(&self, growth: f64) -> Self {
        let Shape::Grid(grid) = self.shape else { return self.clone() };
        let [along_u, along_v] = resize::counts(grid.counts, growth);
        let cloth = self.clone().particles(along_u, along_v);
        let nearest = |index: i64| self.nearest_in(&cloth, index);
        let (pins, moves) = (self.pins.iter().copied().map(nearest).collect(), resize::moves(&self.moves, nearest));
        Self { pins, moves, repinned: Default::default(), cuts: Vec::new(), ..cloth }
    }

    /// The particle of a refined grid that starts nearest to one of this.
    pub(crate) fn nearest_in(&self, refined: &Self, index: i64) -> i64 {
        let (Shape::Grid(from), Shape::Grid(to)) = (&self.shape, &refined.shape) else { return index };
        resize::nearest(self.resolve("", index).unwrap_or_default(), from.counts, to.counts)
    }

    pub(crate) fn repairs(&self) -> &[String] {
        if let Shape::Mesh(sheet) = &self.shape { &sheet.repairs } else { &[] }
    }

    /// The particles that start in a box.
    pub(super) fn within(&self, [from, to]: [DVec3; 2]) -> impl Iterator<Item = usize> {
        let margin = TYPED * self.spacing();
        let [low, high] = [from.min(to) - margin, from.max(to) + margin];
        let near: Each<usize> = match self.shape {
            Shape::Grid(grid) => Box::new(grid.rows_near([low, high]).flatten()),
            Shape::Mesh(_) => Box::new(0..self.particle_count()),
        };
        near.filter(move |&index| self.point(index) == self.point(index).clamp(low, high))
    }

    /// For each particle, whether it is pinned or in no face.
    pub(crate) fn held(&self) -> Vec<bool> {
        let mut held = match &self.shape {
            Shape::Grid(_) => vec![false; self.particle_count()],
            Shape::Mesh(sheet) => sheet.shares.iter().map(|&share| share == 0.0).collect(),
        };
        let named = self.pins.iter().chain(self.moves.iter().map(|(index, _)| index));
        let placed = self.regions.iter().flat_map(|&region| self.within(region));
        named.filter_map(|&index| self.resolve("", index).ok()).chain(placed).for_each(|index| held[index] = true);
        self.repinned.iter().for_each(|(&index, &pinned)| held[index] = pinned);
        held
    }

    pub(crate) fn path_of(&self, particle: usize) -> Option<usize> {
        self.moves.iter().position(|&(index, _)| self.resolve("", index) == Ok(particle))
    }

    pub(crate) fn point_masses(&self) -> impl Iterator<Item = PointMass> {
        let density = self.density();
        self.sites().zip(self.held()).map(move |((position, share), fixed)| PointMass {
            mass: if let Some(Weight::PerParticle(mass)) = self.weight { mass } else { density * share },
            radius: self.thickness / 2.0,
            position,
            fixed,
            ..PointMass::default()
        })
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = Triangle> {
        listed!(self, triangles)
    }

    pub(crate) fn threads(&self) -> impl Iterator<Item = Thread> {
        listed!(self, threads)
    }

    /// Every side of its triangles. A thread is its own apex.
    pub(crate) fn edges(&self) -> impl Iterator<Item = Edge> {
        listed!(self, threads).map(|Thread { ends, .. }| Edge { ends, apex: ends[1] }).chain(listed!(self, diagonals))
    }

    /// Its threads; and if it is made of springs, those for shear and flexion.
    pub(crate) fn constraints(&self) -> impl Iterator<Item = Constraint> {
        let (stretching, course) = (self.stretching(), self.springs);
        let constraint = move |ends: [usize; 2], rest_length: f64, stiffness: Option<f64>| {
            let damping = course.map_or(self.lag() * stiffness.unwrap_or(0.0), |springs| springs.damping);
            let law = Hooke { rest_length, stiffness: stiffness.unwrap_or(0.0), damping, pull_only: false };
            Constraint { ends, law, rigid: stiffness.is_none(), rope: None }
        };
        let threads = listed!(self, threads).map(move |Thread { ends, length, area }| {
            let width = if course.is_some() { 1.0 } else { (area / (length * length)).min(WIDEST_THREAD) };
            constraint(ends, length, stretching.map(|stiffness| stiffness * width))
        });
        let braces = self.stencils_if(course.is_some() || self.as_springs).flat_map(move |stencil| {
            let ([a, b, c, d], is_quad) = (stencil.particles, stencil.cell > 0.0);
            let stiffness = match (course, is_quad) {
                (Some(Springs { shear, .. }), true) => shear,
                (Some(Springs { flexion, .. }), false) => flexion,
                (None, true) => self.shear_stiffness,
                (None, false) => self.bending_stiffness * stencil.measure * stencil.weights[2].powi(2),
            };
            let spans = [[c, d], [a, b]].into_iter().take(1 + usize::from(is_quad));
            spans.map(move |ends| constraint(ends, self.point(ends[0]).distance(self.point(ends[1])), Some(stiffness)))
        });
        threads.chain(braces).filter(|constraint| constraint.rigid || constraint.law.stiffness > 0.0)
    }

    pub(crate) fn bending_elements(&self) -> impl Iterator<Item = BendingElement> {
        let element = |Stencil { particles, weights, curl, measure, cell }| {
            let [a, b, c, d] = particles.map(|corner| self.point(corner));
            BendingElement {
                particles,
                weights,
                bending: self.bending_stiffness * measure,
                curl,
                // The skew changes by four times the area for each radian of shear.
                shear: if cell > check::SMALLEST.powi(2) { self.shear_stiffness / (16.0 * cell) } else { 0.0 },
                skew: a.distance_squared(b) - c.distance_squared(d),
                diagonal_squared: a.distance_squared(b).midpoint(c.distance_squared(d)),
                lag: self.lag(),
            }
        };
        let bending_elements = self.stencils_if(self.springs.is_none() && !self.as_springs).map(element);
        bending_elements.filter(|element| element.bending > 0.0 || element.shear > 0.0)
    }

    fn stencils_if(&self, wanted: bool) -> impl Iterator<Item = Stencil> {
        listed!(self, stencils).take(if wanted { usize::MAX } else { 0 })
    }
}

impl Scene {
    /// Each cloth, after the number of its first particle.
    pub(crate) fn placed_cloths(&self) -> impl Iterator<Item = (usize, &Cloth)> {
        self.cloths.iter().scan(self.first_cloth_particle(), |next, cloth| {
            Some((std::mem::replace(next, next.saturating_add(cloth.particle_count())), cloth))
        })
    }

    /// Every cloth's constraints, each after its cloth. A state counts the torn ones in this order.
    pub(crate) fn threads(&self) -> impl Iterator<Item = (&Cloth, Constraint)> {
        self.placed_cloths().flat_map(|(first, cloth)| {
            cloth.constraints().map(move |constraint| {
                (cloth, Constraint { ends: constraint.ends.map(|end| first + end), ..constraint })
            })
        })
    }

    /// The scene's constraints, and then those.
    pub(crate) fn all_constraints(&self) -> impl Iterator<Item = Constraint> {
        self.constraints().chain(self.threads().map(|(_, constraint)| constraint))
    }

    pub(crate) fn bending_elements(&self) -> impl Iterator<Item = BendingElement> {
        self.placed_cloths().flat_map(|(first, cloth)| {
            cloth
                .bending_elements()
                .map(move |element| BendingElement { particles: element.particles.map(|it| first + it), ..element })
        })
    }

    pub(crate) fn triangles(&self) -> impl Iterator<Item = Triangle> {
        self.placed_cloths().flat_map(|(first, cloth)| {
            cloth.triangles().map(move |it| Triangle { corners: it.corners.map(|corner| first + corner), ..it })
        })
    }
}
