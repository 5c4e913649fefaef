//! The vertices, lines, faces and texture coordinates of a Wavefront OBJ file.
//!
//! The OBJ crates renumber vertices, and do not say on which line a file is wrong.

use std::path::Path;

use glam::{DVec2, DVec3};

use crate::error::Invalid;
use crate::io::Location;
use crate::io::tables::Built;
use crate::io::{slips, text};
use crate::scene::{Mesh, check};

#[derive(Default)]
pub struct Drawing {
    pub vertices: Vec<DVec3>,
    /// These count the vertices from 0.
    pub lines: Vec<Vec<usize>>,
    pub faces: Vec<Vec<usize>>,
    /// The `vt` records, and those that each face names.
    coordinates: Vec<Option<DVec2>>,
    texture: Vec<Vec<usize>>,
    triangles: usize,
}

pub fn read_mesh(path: &Location) -> Built<Mesh> {
    let (drawing, rows) = read(path, Wanted::Faces)?;
    if rows.is_empty() {
        let hint = if drawing.lines.is_empty() {
            "it must be an OBJ file with `f` records"
        } else {
            "its lines suit a [[rope]]"
        };
        return Err(Invalid::new("", format!("{} has no faces", path.display())).hint(hint));
    }
    let Drawing { vertices, mut lines, faces, coordinates, texture, .. } = drawing;
    let of_face = |named: Vec<usize>| named.into_iter().map_while(|index| *coordinates.get(index)?).collect();
    // A line matters only as a seam, so one that is wrong is left out.
    lines.iter_mut().filter(|line| line.iter().any(|&index| index >= vertices.len())).for_each(Vec::clear);
    Ok(Mesh { lines, ..Mesh::new(vertices, faces).textured(texture.into_iter().map(of_face).collect()) })
}

pub fn read_lines(path: &Location) -> Built<Drawing> {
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

/// The records that must be sound.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Lines,
    Faces,
}

fn fault(path: &Path, row: usize, cause: String) -> Invalid {
    Invalid::new("", format!("{}:{row}: {cause}", path.display()))
}

/// Also returns the row of each wanted record.
fn read(path: &Location, wanted: Wanted) -> Built<(Drawing, Vec<usize>)> {
    let bytes = path.bytes(text::LARGEST_FILE, "a mesh").map_err(|error| super::unread(path, &error))?;
    let text = text::decode(&bytes).replace("\r\n", "\n");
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
        return Err(fault(path, row, cause).hint("export it as OBJ, STL, PLY or glTF, with that ending"));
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
            (Some("l" | "L"), Wanted::Faces) => self.lines.push(self.indices(words, 2, "").unwrap_or_default()),
            (Some("vt" | "VT"), Wanted::Faces) => {
                let mut number = || words.next()?.parse().ok().filter(|number: &f64| number.is_finite());
                self.coordinates.push(number().zip(number()).map(DVec2::from));
            }
            (Some("f" | "F"), Wanted::Faces) => {
                let named = |word: &str| counted(word.split('/').nth(1)?, self.coordinates.len());
                self.texture.push(words.clone().map_while(named).collect());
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

    /// A texture's index may follow a slash.
    fn index(&self, word: &str) -> Result<usize, String> {
        let index = counted(word.split('/').next().unwrap_or_default(), self.vertices.len());
        index.ok_or_else(|| format!("`{}` is not the number of a vertex", shortened(word)))
    }
}

/// The file counts from 1, or back from the last of so many records so far.
fn counted(word: &str, records: usize) -> Option<usize> {
    match word.parse::<isize>().ok()? {
        index @ 1.. => Some(index as usize - 1),
        back @ ..=-1 => records.checked_add_signed(back),
        0 => None,
    }
}

fn shortened(word: &str) -> String {
    super::printable(word, 30)
}
