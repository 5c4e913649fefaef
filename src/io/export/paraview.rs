//! VTK's XML formats: a `.vtp` for a frame, and a `.pvd` that lists one for each.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;

use glam::DVec3;

use super::still::Shape;
use super::{Export, StagedFile};
use crate::error::{Error, Invalid, Result};
use crate::io::NumberedFiles;
use crate::simulation::Simulation;
use crate::state::State;

const OPENING: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

struct Collection {
    folder: PathBuf,
    /// The folder's name, as XML spells it.
    escaped: String,
    frames: NumberedFiles,
}

pub fn collection(file: &mut StagedFile) -> Result<Box<dyn Export>> {
    let stem = file.path().file_stem().and_then(|stem| stem.to_str()).filter(|stem| !stem.contains(char::is_control));
    let unfit = || Invalid::new("", "XML cannot spell this name").at(file.path().display().to_string());
    let name = format!("{}-frames", stem.ok_or_else(unfit)?);
    let folder = file.path().with_file_name(&name);
    std::fs::create_dir_all(&folder).map_err(|error| Error::file(&folder, error))?;
    file.fill(|out| writeln!(out, "{OPENING}\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>"))?;
    let within = folder.clone();
    let frames = NumberedFiles::create(move |number| within.join(format!("{number:06}.vtp")))?;
    Ok(Box::new(Collection { folder, escaped: quick_xml::escape::escape(&name).into(), frames }))
}

impl Export for Collection {
    fn write(&mut self, file: &mut StagedFile, simulation: &Simulation, state: &State) -> Result<()> {
        let shape = Shape::of(simulation, state, true)?;
        let path = self.frames.add(|out| write(out, &shape))?;
        let name = path.file_name().unwrap_or_default().display();
        file.fill(|out| writeln!(out, r#"<DataSet timestep="{:?}" file="{}/{name}"/>"#, state.time, self.escaped))
    }

    fn close(&mut self, file: &mut StagedFile) -> Result<()> {
        file.fill(|out| writeln!(out, "</Collection>\n</VTKFile>"))
    }

    fn commit_companions(&mut self) -> Result<()> {
        self.frames.commit()
    }

    fn leftovers(&self) -> Option<String> {
        self.frames.leftovers()
    }
}

impl Drop for Collection {
    /// A run that fails leaves no empty folder.
    fn drop(&mut self) {
        self.frames.discard();
        _ = std::fs::remove_dir(&self.folder);
    }
}

/// The XML of a file, and the arrays that follow it raw.
#[derive(Default)]
struct Piece {
    xml: String,
    appended: Vec<u8>,
}

impl Piece {
    fn add(&mut self, kind: &str, name: &str, components: usize, values: impl Iterator<Item = [u8; 8]>) {
        let (offset, bytes) = (self.appended.len(), Vec::from_iter(values.flatten()));
        self.xml += &format!(
            "<DataArray type=\"{kind}\" Name=\"{name}\" NumberOfComponents=\"{components}\" format=\"appended\" offset=\"{offset}\"/>\n"
        );
        self.appended.extend((bytes.len() as u64).to_le_bytes());
        self.appended.extend(bytes);
    }

    fn add_vectors(&mut self, name: &str, vectors: &[DVec3]) {
        self.add("Float64", name, 3, vectors.iter().flat_map(DVec3::to_array).map(f64::to_le_bytes));
    }

    fn add_cells(&mut self, kind: &str, corners: usize, particles: &[usize]) {
        let whole = |number: usize| (number as u64).to_le_bytes();
        self.xml += &format!("<{kind}>\n");
        self.add("Int64", "connectivity", 1, particles.iter().copied().map(whole));
        self.add("Int64", "offsets", 1, (corners..=particles.len()).step_by(corners).map(whole));
        self.xml += &format!("</{kind}>\n");
    }
}

/// A line has its own tension. A point has the strongest of its links', and a triangle the strongest of its sides'.
pub fn write(out: &mut dyn Write, shape: &Shape) -> io::Result<()> {
    let stronger = |a: f64, b: f64| if b.abs() > a.abs() { b } else { a };
    let (mut of_points, mut of_pairs) = (vec![0.0; shape.positions.len()], HashMap::new());
    for tension in &shape.tensions {
        let [a, b] = tension.particles;
        [a, b].into_iter().for_each(|end| of_points[end] = stronger(of_points[end], tension.newtons));
        let own = of_pairs.entry([a.min(b), a.max(b)]).or_insert(0.0);
        *own = stronger(*own, tension.newtons);
    }
    let of_pair = |[a, b]: [usize; 2]| of_pairs.get(&[a.min(b), a.max(b)]).copied().unwrap_or_default();
    let of_triangle = |&[a, b, c]: &[usize; 3]| [[a, b], [b, c], [c, a]].map(of_pair).into_iter().fold(0.0, stronger);
    let strays = shape.strays();
    let of_cells = strays
        .iter()
        .map(|_| 0.0)
        .chain(shape.lines.iter().copied().map(of_pair))
        .chain(shape.triangles.iter().map(of_triangle));

    let mut piece = Piece::default();
    piece.xml += "<PointData Scalars=\"tension\" Vectors=\"velocity\">\n";
    piece.add_vectors("velocity", &shape.velocities);
    piece.add("Float64", "tension", 1, of_points.into_iter().map(f64::to_le_bytes));
    piece.xml += "</PointData>\n<CellData Scalars=\"tension\">\n";
    piece.add("Float64", "tension", 1, of_cells.map(f64::to_le_bytes));
    piece.xml += "</CellData>\n<Points>\n";
    piece.add_vectors("position", &shape.positions);
    piece.xml += "</Points>\n";
    piece.add_cells("Verts", 1, &strays);
    piece.add_cells("Lines", 2, shape.lines.as_flattened());
    piece.add_cells("Polys", 3, shape.triangles.as_flattened());

    let [points, verts, lines, polys] = [shape.positions.len(), strays.len(), shape.lines.len(), shape.triangles.len()];
    writeln!(out, "{OPENING}")?;
    writeln!(out, r#"<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#)?;
    writeln!(out, "<PolyData>")?;
    writeln!(
        out,
        r#"<Piece NumberOfPoints="{points}" NumberOfVerts="{verts}" NumberOfLines="{lines}" NumberOfPolys="{polys}">"#
    )?;
    write!(out, "{}</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_", piece.xml)?;
    out.write_all(&piece.appended)?;
    writeln!(out, "\n</AppendedData>\n</VTKFile>")
}
