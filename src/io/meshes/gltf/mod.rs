//! All the meshes of a glTF file's scene as one, placed by their nodes, morph targets and skins.

mod animation;
mod data;

use std::collections::HashMap;

use glam::{DMat4, DVec2, DVec3};
use gltf::mesh::{Mode, Semantic};
use gltf::{Node, Primitive};

use crate::error::{Invalid, suggest};
use crate::io::Location;
use crate::io::tables::Built;
use crate::scene::{Mesh, Motion, Timing, check};
use animation::{Channel, Pose};
use data::{Data, malformed};

const SAMPLES_A_SECOND: f64 = 60.0;
/// In all samples together: about 2 GB.
const MOST_POINTS: f64 = 8e7;

pub struct Model {
    data: Data,
    /// Each node, after its parent.
    order: Vec<(usize, Option<usize>)>,
    pieces: Vec<Piece>,
    /// With its vertices in their own axes.
    mesh: Mesh,
}

/// The vertices that one accessor gives one node.
struct Piece {
    node: usize,
    vertices: std::ops::Range<usize>,
    morphs: Vec<Vec<DVec3>>,
    /// Each joint's node and its inverse bind matrix; and each vertex, with a joint that moves it and its weight.
    joints: Vec<(usize, DMat4)>,
    influences: Vec<(usize, usize, f64)>,
}

impl Model {
    pub fn read(bytes: &[u8], path: &Location) -> Built<Self> {
        let data = Data::read(bytes, path)?;
        let (nodes, mut parents) = (Vec::from_iter(data.document.nodes()), HashMap::new());
        for (parent, child) in nodes.iter().flat_map(|node| node.children().map(|child| (node.index(), child.index())))
        {
            if parents.insert(child, parent).is_some() {
                return Err(malformed(format!("node {child} has two parents")));
            }
        }
        let shown = data.document.default_scene().or(data.document.scenes().next());
        let shown = shown.map(|scene| Vec::from_iter(scene.nodes().map(|node| node.index())));
        let roots = (0..nodes.len()).rev().filter(|node| !parents.contains_key(node));
        let mut waiting =
            Vec::from_iter(roots.map(|root| (root, shown.as_ref().is_none_or(|all| all.contains(&root)))));
        let (mut order, mut builder) = (Vec::new(), Builder::default());
        while let Some((index, is_shown)) = waiting.pop() {
            order.push((index, parents.get(&index).copied()));
            waiting.extend(Vec::from_iter(nodes[index].children()).iter().rev().map(|child| (child.index(), is_shown)));
            for primitive in nodes[index].mesh().iter().filter(|_| is_shown).flat_map(gltf::Mesh::primitives) {
                builder.add(&data, &nodes[index], &primitive)?;
            }
        }
        let Builder { pieces, vertices, faces, texture, lines, .. } = builder;
        Ok(Self { order, pieces, mesh: Mesh { lines, ..Mesh::new(vertices, faces).textured(texture) }, data })
    }

    /// As it stands with no animation.
    pub fn mesh(mut self) -> Built<Mesh> {
        let poses = animation::at_rest(&self.data);
        // A node that mirrors its mesh turns its faces over.
        let (matrices, mut is_mirrored) = (self.matrices(&poses), vec![false; self.mesh.vertices.len()]);
        for piece in self.pieces.iter().filter(|piece| piece.joints.is_empty()) {
            is_mirrored[piece.vertices.clone()].fill(matrices[piece.node].determinant() < 0.0);
        }
        self.mesh.vertices = self.posed(&poses);
        Ok(self.mesh.turned_over(|face| is_mirrored[face[0]]))
    }

    /// The animation with a name, or else the first if there is any, for a mesh of so many vertices.
    pub fn motion(&self, name: Option<&str>, vertices: usize) -> Built<Option<Motion>> {
        let all = || self.data.document.animations();
        let Some(chosen) = all().find(|it| name.is_none() || it.name() == name) else {
            let Some(name) = name else { return Ok(None) };
            let invalid = Invalid::new("", format!("it has no animation called `{name}`"));
            return Err(
                invalid.hint(suggest(name, &Vec::from_iter(all().filter_map(|it| it.name()).chain([super::STILL]))))
            );
        };
        if self.mesh.vertices.len() != vertices {
            return Err(Invalid::new(
                "",
                format!("it has {} vertices, and the mesh has {vertices}", self.mesh.vertices.len()),
            ));
        }
        let channels = chosen.channels().map(|it| Channel::read(&self.data, it)).collect::<Built<Vec<_>>>()?;
        let duration = channels.iter().flat_map(|channel| channel.times.last().copied()).fold(0.0, f64::max);
        let count = (duration * SAMPLES_A_SECOND).ceil() + 1.0;
        if count * (vertices + self.order.len()) as f64 > MOST_POINTS {
            let cause = format!("{duration:.1} s of {vertices} vertices would not fit in memory");
            return Err(Invalid::new("", cause).hint("export a shorter animation, or a coarser mesh"));
        }
        let mut poses = animation::at_rest(&self.data);
        let sample = |index: usize| {
            channels.iter().for_each(|channel| channel.apply(index as f64 / SAMPLES_A_SECOND, &mut poses));
            self.posed(&poses)
        };
        Ok(Some(Motion {
            samples: (0..count as usize).map(sample).collect(),
            timing: Timing::Seconds(SAMPLES_A_SECOND.recip()),
        }))
    }

    /// From each node's axes to the scene's.
    fn matrices(&self, poses: &[Pose]) -> Vec<DMat4> {
        let mut all = vec![DMat4::IDENTITY; poses.len()];
        for &(node, parent) in &self.order {
            all[node] = parent.map_or(DMat4::IDENTITY, |parent| all[parent]) * poses[node].matrix;
        }
        all
    }

    fn posed(&self, poses: &[Pose]) -> Vec<DVec3> {
        let (matrices, mut all) = (self.matrices(poses), self.mesh.vertices.clone());
        for piece in &self.pieces {
            let own = &mut all[piece.vertices.clone()];
            for (offsets, weight) in piece.morphs.iter().zip(&poses[piece.node].weights) {
                own.iter_mut().zip(offsets).for_each(|(vertex, offset)| *vertex += weight * offset);
            }
            let joints = Vec::from_iter(piece.joints.iter().map(|&(node, unbind)| matrices[node] * unbind));
            let mut sums = vec![(DVec3::ZERO, 0.0); own.len()];
            for &(vertex, joint, weight) in &piece.influences {
                sums[vertex] =
                    (sums[vertex].0 + weight * joints[joint].transform_point3(own[vertex]), sums[vertex].1 + weight);
            }
            for (vertex, (sum, weights)) in own.iter_mut().zip(sums) {
                *vertex = if weights > 0.0 { sum / weights } else { matrices[piece.node].transform_point3(*vertex) };
            }
        }
        all
    }
}

#[derive(Default)]
struct Builder {
    pieces: Vec<Piece>,
    /// The piece of each node and accessor. Primitives that differ only in their material share one.
    numbers: HashMap<[usize; 2], usize>,
    vertices: Vec<DVec3>,
    faces: Vec<Vec<usize>>,
    texture: Vec<Vec<DVec2>>,
    lines: Vec<Vec<usize>>,
}

fn points(numbers: Vec<f64>) -> Vec<DVec3> {
    numbers.chunks_exact(3).map(DVec3::from_slice).collect()
}

impl Builder {
    fn add(&mut self, data: &Data, node: &Node, primitive: &Primitive) -> Built<()> {
        let Some(positions) = primitive.get(&Semantic::Positions).filter(|_| primitive.mode() != Mode::Points) else {
            return Ok(());
        };
        let number = *self.numbers.entry([node.index(), positions.index()]).or_insert(self.pieces.len());
        if number == self.pieces.len() {
            let first = self.vertices.len();
            check::total_particles("", first.saturating_add(positions.count()))?;
            self.vertices.extend(points(data.numbers(positions, 3)?));
            self.pieces.push(Piece::read(data, node, primitive, first..self.vertices.len())?);
        }
        let own = self.pieces[number].vertices.clone();
        let order = match primitive.indices() {
            Some(indices) => data.numbers(indices, 1)?.into_iter().map(|index| index as usize).collect(),
            None => Vec::from_iter(0..own.len()),
        };
        if let Some(index) = order.iter().find(|&&index| index >= own.len()) {
            return Err(malformed(format!("a primitive names vertex {index}, and has {}", own.len())));
        }
        let texture =
            primitive.get(&Semantic::TexCoords(0)).map(|it| data.numbers(it, 2)).transpose()?.unwrap_or_default();
        let placed = |corners: &[usize]| Vec::from_iter(corners.iter().map(|corner| own.start + corner));
        let mut triangles = Vec::new();
        match primitive.mode() {
            Mode::Triangles => triangles.extend(order.as_chunks::<3>().0),
            Mode::TriangleStrip => {
                triangles.extend((2..order.len()).map(|at| [at - 2, at - 1 + at % 2, at - at % 2].map(|it| order[it])))
            }
            Mode::TriangleFan => triangles.extend((2..order.len()).map(|at| [0, at - 1, at].map(|it| order[it]))),
            Mode::Lines => self.lines.extend(order.chunks_exact(2).map(placed)),
            Mode::LineLoop => self.lines.push(placed(&[&order[..], &order[..1]].concat())),
            Mode::LineStrip | Mode::Points => self.lines.push(placed(&order)),
        }
        for corners in triangles {
            self.faces.push(placed(&corners));
            self.texture
                .push(corners.iter().map_while(|it| texture.get(2 * it..2 * it + 2).map(DVec2::from_slice)).collect());
        }
        check::triangles("", self.faces.len())
    }
}

impl Piece {
    fn read(data: &Data, node: &Node, primitive: &Primitive, vertices: std::ops::Range<usize>) -> Built<Self> {
        let morph = |target: gltf::mesh::MorphTarget| {
            target.positions().map_or(Ok(Vec::new()), |it| data.numbers(it, 3).map(points))
        };
        let morphs = primitive.morph_targets().map(morph).collect::<Built<_>>()?;
        let mut piece = Self { node: node.index(), vertices, morphs, joints: Vec::new(), influences: Vec::new() };
        let Some(skin) = node.skin() else { return Ok(piece) };
        let matrices = skin.inverse_bind_matrices().map(|it| data.numbers(it, 16)).transpose()?.unwrap_or_default();
        let unbinds = matrices.chunks_exact(16).map(DMat4::from_cols_slice).chain(std::iter::repeat(DMat4::IDENTITY));
        piece.joints.extend(skin.joints().map(|joint| joint.index()).zip(unbinds));
        for (joints, weights) in
            (0..).map_while(|set| primitive.get(&Semantic::Joints(set)).zip(primitive.get(&Semantic::Weights(set))))
        {
            let all = data.numbers(joints, 4)?.into_iter().zip(data.numbers(weights, 4)?).enumerate();
            piece
                .influences
                .extend(all.map(|(at, (joint, weight))| (at / 4, joint as usize, weight)).filter(|it| it.2 > 0.0));
        }
        match piece.influences.iter().all(|it| it.0 < piece.vertices.len() && it.1 < piece.joints.len()) {
            true => Ok(piece),
            false => Err(malformed(format!("the weights of node {} do not fit its skin", node.index()))),
        }
    }
}
