//! The folder that `bench` leaves.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use tautline::StagedFile;

use super::report::{Report, milliseconds};
use crate::chart::{Chart, Curve, Format};
use crate::failure::{Failure, Outcome};

/// The last holds the checksums of the others, by which `bench` knows its own files again.
const NAMES: [&str; 5] = ["report.md", "bench.csv", "chart.svg", "chart.png", "bench.json"];
const USUAL_FOLDER: &str = "tautline-bench";
const CHART_SIZE: [u32; 2] = [800, 480];

pub struct Files {
    folder: PathBuf,
}

impl Files {
    /// The usual folder, or the next of its numbered names if that has other files in the way.
    pub fn in_usual_folder() -> Outcome<Self> {
        let is_free = |folder: &PathBuf| !folder.is_file() && in_the_way(folder).is_none();
        Self::create(&StagedFile::names_like(USUAL_FOLDER.as_ref()).find(is_free).unwrap_or_default())
    }

    /// Fails before any time is spent, if they cannot be written.
    pub fn create(folder: &Path) -> Outcome<Self> {
        if let Some(other) = in_the_way(folder) {
            let hint = "move it away, or give `--out` another folder";
            return Err(Failure::Refused(format!(
                "{} was not written by `bench`, or has been changed since\n  hint: {hint}",
                other.display()
            )));
        }
        std::fs::create_dir_all(folder).map_err(|error| Failure::Refused(format!("{}: {error}", folder.display())))?;
        NAMES.iter().try_for_each(|name| StagedFile::create(folder.join(name)).map(drop))?;
        Ok(Self { folder: folder.into() })
    }

    /// Says what it wrote.
    pub fn write(self, report: &Report) -> Outcome<String> {
        let contents =
            contents(report).map_err(|error| Failure::Failed(format!("could not draw the chart: {error}")))?;
        let fill = |(name, bytes): (&str, Vec<u8>)| {
            let mut file = StagedFile::create(self.folder.join(name))?;
            file.fill(|out| out.write_all(&bytes)).map(|()| file)
        };
        let filled: Vec<_> = NAMES.into_iter().zip(contents).map(fill).collect::<Result<_, _>>()?;
        Vec::from_iter(filled.into_iter().map(StagedFile::commit)).into_iter().collect::<Result<(), _>>()?;
        Ok(format!("{} in {}", NAMES.join(", "), self.folder.display()))
    }
}

/// In the order of their names.
fn contents(report: &Report) -> io::Result<Vec<Vec<u8>>> {
    let mut all = vec![report.as_markdown().into_bytes(), Vec::new(), Vec::new(), Vec::new()];
    csv(report, &mut all[1])?;
    chart(report).write(Format::Svg, CHART_SIZE, &mut all[2])?;
    chart(report).write(Format::Png, CHART_SIZE, &mut all[3])?;
    let mut json = report.as_json();
    json["checksums"] = NAMES.into_iter().zip(&all).map(|(name, bytes)| (name, crc32fast::hash(bytes))).collect();
    all.push(format!("{json}\n").into_bytes());
    Ok(all)
}

/// A file in a folder that has one of the names, and is not as `bench` left it.
fn in_the_way(folder: &Path) -> Option<PathBuf> {
    let read = |path: &Path| path.is_file().then(|| std::fs::read(path).ok()).flatten();
    let json: Value =
        read(&folder.join(NAMES[4])).and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let is_ours = |name: &str| match name == NAMES[4] {
        true => json["checksums"][NAMES[0]].is_u64(),
        false => read(&folder.join(name)).is_some_and(|bytes| json["checksums"][name] == crc32fast::hash(&bytes)),
    };
    NAMES.into_iter().find(|name| folder.join(name).exists() && !is_ours(name)).map(|name| folder.join(name))
}

/// It has only numbers and words of our own, so a spreadsheet finds no formula in it.
fn csv(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (index, row) in report.rows.iter().enumerate() {
        let Value::Object(mut fields) = row.fields() else { continue };
        fields.shift_remove("hardware");
        if index == 0 {
            writeln!(out, "{}", Vec::from_iter(fields.keys().cloned()).join(","))?;
        }
        let cell = |value: &Value| if value.is_null() { String::new() } else { value.to_string() };
        writeln!(out, "{}", Vec::from_iter(fields.values().map(cell)).join(","))?;
    }
    Ok(())
}

fn chart(report: &Report) -> Chart {
    let mut curves: Vec<Curve> = Vec::new();
    for row in &report.rows {
        let point = ((row.timing.particles as f64).log10(), milliseconds(row.timing.frame_time).max(1e-6).log10());
        match curves.iter_mut().find(|curve| curve.label == row.label) {
            Some(curve) => curve.points.push(point),
            None => curves.push(Curve { label: row.label.into(), points: vec![point], exact: false }),
        }
    }
    let labels = ["particles", "time for a frame (ms)"].map(String::from);
    Chart { title: format!("{}: time against size", report.scene), labels, logarithmic: true, curves }
}
