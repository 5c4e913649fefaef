//! The geometry of a cloth that is made from a mesh, with what had to be mended in it.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use super::expand::{Edge, Stencil, Thread, Triangle};
use crate::error::Invalid;
use crate::scene::check;
use crate::scene::mesh::{Mesh, Side, Triangulation, area};

/// A triangle that is thinner than this share of the mesh's spacing has no direction in which to bend.
const SLIVER: f64 = 0.02;
/// No particle has less than this share of the median area. A light one among heavy ones would need tiny substeps.
pub const LEAST_SHARE: f64 = 0.3;
/// No hinge is stiffer than this many times the median, for the same reason.
const STIFFEST_HINGE: f64 = 10.0;
/// In radians. A hinge that turns by less is flat, to the digits that files keep.
const FLAT: f64 = 1e-4;

/// For each quad's diagonal, its other two corners.
type Quads = HashMap<[usize; 2], [usize; 2]>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub vertices: Vec<DVec3>,
    /// The area that each vertex stands for; zero if it is in no face.
    pub shares: Vec<f64>,
    /// The side of a square of the median share.
    pub spacing: f64,
    pub triangles: Vec<Triangle>,
    pub threads: Vec<Thread>,
    pub diagonals: Vec<Edge>,
    pub stencils: Vec<Stencil>,
    pub repairs: Vec<String>,
}

impl Sheet {
    pub fn of(mesh: &Mesh) -> Result<Self, Invalid> {
        let triangulation = Triangulation::of(mesh)?;
        let (sides, Triangulation { triangles, halves, collapsed, repeated }) = (triangulation.sides(), triangulation);
        let triangles = triangles.into_iter().zip(halves).map(|(corners, half)| Triangle::new(corners, half)).collect();
        let mut sheet = Self { vertices: mesh.vertices.clone(), triangles, ..Self::default() };
        sheet.share_area();
        check::between("mesh", sheet.spacing, 1e-9..=check::LARGEST, "m between vertices")?;
        let edges = || sides.chunk_by(|a, b| a.ends == b.ends);
        let quads =
            edges().filter(|sides| sheet.is_quad(sides)).map(|sides| (sides[0].ends, [sides[0].apex, sides[1].apex]));
        let quads: Quads = quads.collect();
        edges().for_each(|edge| sheet.add_edge(edge, &quads));
        sheet.soften_hinges();

        let thin = |triangle: &&Triangle| sheet.is_sliver(triangle.corners.map(|corner| sheet.vertices[corner]));
        let repairs = [
            (collapsed, "face with under three corners", "left out"),
            (repeated, "repeated face", "left out"),
            (mesh.stray_lines, "stray line", "left out"),
            (sheet.shares.iter().filter(|&&share| share == 0.0).count(), "unused vertex", "left in place"),
            (sheet.threads.iter().filter(|thread| thread.length == 0.0).count(), "edge of zero length", "held shut"),
            (sheet.unjoined(&sides), "vertex on top of another", "left unjoined, so merge them if they are no seam"),
            (sheet.triangles.iter().filter(thin).count(), "sliver", "not stiffened against bending"),
            (edges().filter(|edge| edge.len() > 2).count(), "edge of three faces or more", "hinged in pairs"),
        ];
        let told = repairs.into_iter().filter(|repair| repair.0 > 0);
        sheet.repairs = told.map(|(count, what, done)| format!("{what} ({count}): {done}")).collect();
        Ok(sheet)
    }

    fn share_area(&mut self) {
        let mut shares = vec![None; self.vertices.len()];
        for triangle in &self.triangles {
            let whole = area(triangle.corners.map(|corner| self.vertices[corner]));
            for (&corner, share) in triangle.corners.iter().zip(triangle.shares()) {
                *shares[corner].get_or_insert(0.0) += share * whole;
            }
        }
        let used = || shares.iter().flatten().copied();
        let typical = median(used().filter(|&share| share > 0.0).collect());
        let raised = |share: f64| share.max(LEAST_SHARE * typical);
        let to_whole = used().sum::<f64>() / used().map(raised).sum::<f64>();
        self.shares = shares.iter().map(|share| share.map_or(0.0, raised) * to_whole).collect();
        self.spacing = typical.sqrt();
    }

    fn is_sliver(&self, [a, b, c]: [DVec3; 3]) -> bool {
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        2.0 * area([a, b, c]) <= SLIVER * self.spacing.min(longest) * longest
    }

    fn is_hinge(&self, pair: &[Side]) -> bool {
        let triangle = |side: &Side| [side.ends[0], side.ends[1], side.apex].map(|corner| self.vertices[corner]);
        pair[0].apex != pair[1].apex && !pair.iter().any(|side| self.is_sliver(triangle(side)))
    }

    /// Whether an edge is the diagonal of a quad that can shear.
    fn is_quad(&self, sides: &[Side]) -> bool {
        sides.len() == 2 && sides.iter().all(|side| side.is_diagonal) && self.is_hinge(sides)
    }

    /// A quad's two corners that are across from one of its sides, in the order of that side's ends.
    fn far_corners(&self, Side { ends, apex, .. }: Side, quads: &Quads) -> Option<[usize; 2]> {
        (0..2).find_map(|end| {
            let apexes = quads.get(&[ends[end].min(apex), ends[end].max(apex)])?;
            let fourth = apexes[usize::from(apexes[0] == ends[1 - end])];
            let sound = apexes.contains(&ends[1 - end])
                && !self.is_sliver([ends[0], ends[1], fourth].map(|it| self.vertices[it]));
            sound.then_some(if end == 0 { [fourth, apex] } else { [apex, fourth] })
        })
    }

    fn add_edge(&mut self, sides: &[Side], quads: &Quads) {
        let (ends @ [a, b], vertices) = (sides[0].ends, &self.vertices);
        let whole: f64 = sides.iter().map(|side| area([a, b, side.apex].map(|corner| vertices[corner]))).sum();
        let halved = |stencil: Stencil| Stencil { measure: stencil.measure / 2.0, ..stencil };
        if quads.contains_key(&ends) {
            self.diagonals.push(Edge { ends, apex: sides[0].apex });
            return self
                .stencils
                .push(Stencil { cell: whole, ..halved(hinge([a, b, sides[0].apex, sides[1].apex], vertices)) });
        }
        self.threads.push(Thread { ends, length: vertices[a].distance(vertices[b]), area: whole });
        for pair in sides.windows(2) {
            match [pair[0], pair[1]].map(|side| self.far_corners(side, quads)) {
                _ if !self.is_hinge(pair) => {}
                // Between two quads, one hinge at either end keeps bending apart from twist, as on a grid.
                [Some(near), Some(far)] if near[0] != far[0] && near[1] != far[1] => {
                    self.stencils.extend([0, 1].map(|end| halved(hinge([a, b, near[end], far[end]], vertices))));
                }
                _ => self.stencils.push(hinge([a, b, pair[0].apex, pair[1].apex], vertices)),
            }
        }
    }

    /// The vertices on a border that lie exactly on an earlier one there.
    fn unjoined(&self, sides: &[Side]) -> usize {
        let borders = sides.chunk_by(|a, b| a.ends == b.ends).filter(|sides| sides.len() == 1);
        let ends: HashSet<usize> = borders.flat_map(|sides| sides[0].ends).collect();
        ends.len()
            - ends.iter().map(|&end| self.vertices[end].to_array().map(f64::to_bits)).collect::<HashSet<_>>().len()
    }

    fn soften_hinges(&mut self) {
        let stiffness = |it: &Stencil| it.measure * it.weights.iter().map(|weight| weight * weight).sum::<f64>();
        let most = STIFFEST_HINGE * median(self.stencils.iter().map(stiffness).collect());
        self.stencils.iter_mut().for_each(|stencil| stencil.measure *= (most / stiffness(stencil)).min(1.0));
    }
}

/// The weights whose sum of positions is nothing while two triangles lie flat, and grows with the angle between them.
fn hinge(particles: [usize; 4], vertices: &[DVec3]) -> Stencil {
    let [a, b, c, d] = particles.map(|corner| vertices[corner]);
    let (edge, mut weights, mut heights) = (b - a, [0.0; 4], 0.0);
    for (slot, apex) in [(2, c - a), (3, d - a)] {
        let (foot, height) = (apex.dot(edge) / edge.length_squared(), apex.reject_from(edge).length());
        (weights[0], weights[1], weights[slot]) =
            (weights[0] - (1.0 - foot) / height, weights[1] - foot / height, 1.0 / height);
        heights += height;
    }
    let curl = (weights[1] * edge + weights[2] * (c - a) + weights[3] * (d - a)).length();
    let curl = if curl < FLAT { 0.0 } else { curl };
    Stencil { particles, weights, curl, measure: 2.0 * edge.length() / heights, cell: 0.0 }
}

/// Zero if there are none.
pub fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
}
