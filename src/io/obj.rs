//! The vertices and lines of a Wavefront OBJ file.
//!
//! The OBJ crates renumber vertices, and do not say on which line a file is wrong.

use std::path::Path;

use glam::DVec3;

use super::tables::Built;
use super::text;
use crate::error::Invalid;

#[derive(Default)]
pub struct Drawing {
    pub vertices: Vec<DVec3>,
    /// Polylines, which count the vertices from 0.
    pub lines: Vec<Vec<usize>>,
}

pub fn read(path: &Path) -> Built<Drawing> {
    let text = text::read(path).map_err(|error| Invalid::new("", error.to_string()))?.replace("\r\n", "\n");
    let fault = |row: usize, cause: String| Invalid::new("", format!("{}:{row}: {cause}", path.display()));
    let (mut drawing, mut rows, mut record) = (Drawing::default(), Vec::new(), String::new());
    for (row, line) in (1..).zip(text.split(['\n', '\r']).chain([""])) {
        let line = line.split('#').next().unwrap_or_default().trim();
        record.extend([line.trim_end_matches('\\'), " "]);
        if !line.ends_with('\\') {
            drawing.add(&std::mem::take(&mut record)).map_err(|cause| fault(row, cause))?;
            rows.resize(drawing.lines.len(), row);
        }
    }
    for (line, row) in drawing.lines.iter().zip(rows) {
        let count = drawing.vertices.len();
        if let Some(index) = line.iter().find(|&&index| index >= count) {
            return Err(fault(row, format!("there is no vertex {}; the file has {count}", index + 1)));
        }
        let coincide = |pair: &&[usize]| pair[0] != pair[1] && drawing.vertices[pair[0]] == drawing.vertices[pair[1]];
        if let Some(pair) = line.windows(2).find(coincide) {
            let cause = format!("vertices {} and {} are at the same place", pair[0] + 1, pair[1] + 1);
            return Err(fault(row, cause).hint("each segment needs a length, so merge them"));
        }
    }
    if drawing.lines.is_empty() {
        let hint = "a rope is made of `l` records; in Blender, export a mesh of edges with no faces";
        return Err(Invalid::new("", format!("{} has no lines", path.display())).hint(hint));
    }
    Ok(drawing)
}

impl Drawing {
    fn add(&mut self, record: &str) -> Result<(), String> {
        let mut words = record.split_whitespace();
        match words.next() {
            Some("v" | "V") => {
                let mut coordinate = || {
                    let word = words.next().ok_or("a vertex needs three numbers")?;
                    let number = word.parse().ok().filter(|number: &f64| number.is_finite());
                    number.ok_or_else(|| format!("`{}` is not a finite number", shortened(word)))
                };
                self.vertices.push(DVec3::new(coordinate()?, coordinate()?, coordinate()?));
            }
            Some("l" | "L") => {
                let line = words.map(|word| self.index(word)).collect::<Result<Vec<_>, _>>()?;
                if line.len() < 2 {
                    return Err("a line needs two vertices or more".into());
                }
                self.lines.push(line);
            }
            _ => {}
        }
        Ok(())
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
