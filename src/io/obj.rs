//! The vertices, lines and faces of a Wavefront OBJ file.
//!
//! The OBJ crates renumber vertices, and do not say on which line a file is wrong.

use std::path::Path;

use glam::DVec3;

use super::tables::Built;
use super::{slips, text};
use crate::error::{Invalid, Result};
use crate::scene::{Mesh, check};

#[derive(Default)]
pub struct Drawing {
    pub vertices: Vec<DVec3>,
    /// These count the vertices from 0.
    pub lines: Vec<Vec<usize>>,
    pub faces: Vec<Vec<usize>>,
    triangles: usize,
}

impl Mesh {
    /// Reads the vertices and faces of a Wavefront OBJ file, and keeps the vertices' order.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(read_mesh(path.as_ref())?)
    }
}

pub fn read_mesh(path: &Path) -> Built<Mesh> {
    let (drawing, rows) = read(path, Wanted::Faces)?;
    if rows.is_empty() {
        let hint = if drawing.lines.is_empty() {
            "it must be an OBJ file with `f` records"
        } else {
            "its lines suit a [[rope]]"
        };
        return Err(Invalid::new("", format!("{} has no faces", path.display())).hint(hint));
    }
    let mut mesh = Mesh::new(drawing.vertices, drawing.faces);
    mesh.stray_lines = drawing.lines.len();
    Ok(mesh)
}

pub fn read_lines(path: &Path) -> Built<Drawing> {
    let (drawing, rows) = read(path, Wanted::Lines)?;
    for (line, row) in drawing.lines.iter().zip(rows) {
        let coincide = |pair: &&[usize]| pair[0] != pair[1] && drawing.vertices[pair[0]] == drawing.vertices[pair[1]];
        if let Some(pair) = line.windows(2).find(coincide) {
            let cause = format!("vertices {} and {} are at the same place", pair[0] + 1, pair[1] + 1);
            return Err(fault(path, row, cause).hint("each segment needs a length, so merge them"));
        }
    }
    if drawing.lines.is_empty() {
        let hint = "a rope is made of `l` records; in Blender, export a mesh of edges with no faces";
        return Err(Invalid::new("", format!("{} has no lines", path.display())).hint(hint));
    }
    Ok(drawing)
}

/// The records that must be sound. Those of the other kind are only counted.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Lines,
    Faces,
}

fn fault(path: &Path, row: usize, cause: String) -> Invalid {
    Invalid::new("", format!("{}:{row}: {cause}", path.display()))
}

/// Also returns the row of each wanted record.
fn read(path: &Path, wanted: Wanted) -> Built<(Drawing, Vec<usize>)> {
    let unread = |error: crate::error::Error| match path.to_string_lossy() {
        // Such as the `\t` of "meshes\top.obj".
        name if name.contains(char::is_control) => {
            Invalid::new("", format!("there is no file {name:?}: a backslash within double quotes starts an escape"))
                .hint(slips::BACKSLASHES)
        }
        _ => Invalid::new("", error.to_string()),
    };
    let text = text::read(path).map_err(unread)?.replace("\r\n", "\n");
    let (mut drawing, mut rows, mut record) = (Drawing::default(), Vec::new(), String::new());
    for (row, line) in (1..).zip(text.split(['\n', '\r']).chain([""])) {
        let line = line.split('#').next().unwrap_or_default().trim();
        record.extend([line.trim_end_matches('\\'), " "]);
        if !line.ends_with('\\') {
            drawing.add(&std::mem::take(&mut record), wanted).map_err(|cause| fault(path, row, cause))?;
            rows.resize(drawing.records(wanted).len(), row);
            check::triangles("", drawing.triangles)
                .map_err(|it| Invalid { cause: format!("{} {}", path.display(), it.cause), ..it })?;
        }
    }
    let count = drawing.vertices.len();
    if count == 0 {
        let first = text.lines().zip(1..).find(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'));
        let (line, row) = first.unwrap_or(("", 1));
        let cause = format!("this is not an OBJ mesh: it starts with `{}`, and has no vertices", shortened(line));
        return Err(fault(path, row, cause).hint("export it as Wavefront OBJ"));
    }
    for (record, &row) in drawing.records(wanted).iter().zip(&rows) {
        if let Some(index) = record.iter().find(|&&index| index >= count) {
            return Err(fault(path, row, format!("there is no vertex {}; the file has {count}", index + 1)));
        }
    }
    Ok((drawing, rows))
}

impl Drawing {
    fn records(&self, kind: Wanted) -> &[Vec<usize>] {
        if kind == Wanted::Lines { &self.lines } else { &self.faces }
    }

    fn add(&mut self, record: &str, wanted: Wanted) -> Result<(), String> {
        let mut words = record.split_whitespace();
        match (words.next(), wanted) {
            (Some("v" | "V"), _) => {
                let mut coordinate = || {
                    let word = words.next().ok_or("a vertex needs three numbers")?;
                    let number = word.parse().ok().filter(|number: &f64| number.is_finite());
                    number.ok_or_else(|| match slips::has_decimal_comma(word) {
                        true => format!(
                            "`{}` has a decimal comma; export the mesh again with decimal points",
                            shortened(word)
                        ),
                        false => format!("`{}` is not a finite number", shortened(word)),
                    })
                };
                self.vertices.push(DVec3::new(coordinate()?, coordinate()?, coordinate()?));
            }
            (Some("l" | "L"), Wanted::Lines) => self.lines.push(self.indices(words, 2, "a line needs two")?),
            (Some("l" | "L"), Wanted::Faces) => self.lines.push(Vec::new()),
            (Some("f" | "F"), Wanted::Faces) => {
                let face = self.indices(words, 3, "a face needs three")?;
                self.triangles += face.len() - 2;
                self.faces.push(face);
            }
            _ => {}
        }
        Ok(())
    }

    fn indices<'a>(
        &self,
        words: impl Iterator<Item = &'a str>,
        fewest: usize,
        rule: &str,
    ) -> Result<Vec<usize>, String> {
        let indices = words.map(|word| self.index(word)).collect::<Result<Vec<_>, _>>()?;
        if indices.len() < fewest { Err(format!("{rule} vertices or more")) } else { Ok(indices) }
    }

    /// The file counts from 1, or back from the last vertex so far. A texture's index may follow a slash.
    fn index(&self, word: &str) -> Result<usize, String> {
        let index = match word.split('/').next().unwrap_or_default().parse::<isize>() {
            Ok(index @ 1..) => Some(index as usize - 1),
            Ok(back @ ..=-1) => self.vertices.len().checked_add_signed(back),
            _ => None,
        };
        index.ok_or_else(|| format!("`{}` is not the number of a vertex", shortened(word)))
    }
}

fn shortened(word: &str) -> String {
    word.chars().filter(|letter| !letter.is_control()).take(30).collect()
}
