//! The folder that `bench` leaves.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;
use tautline::StagedFile;

use super::report::{Report, milliseconds};
use crate::chart::{Chart, Curve, Format};
use crate::failure::{Failure, Outcome};

const NAMES: [&str; 5] = ["report.md", "bench.json", "bench.csv", "chart.svg", "chart.png"];
const CHART_SIZE: [u32; 2] = [800, 480];

pub struct Files {
    folder: PathBuf,
}

impl Files {
    /// Fails before any time is spent, if they cannot be written.
    pub fn create(folder: &Path) -> Outcome<Self> {
        std::fs::create_dir_all(folder).map_err(|error| Failure::Refused(format!("{}: {error}", folder.display())))?;
        NAMES.iter().try_for_each(|name| StagedFile::create(folder.join(name)).map(drop))?;
        Ok(Self { folder: folder.into() })
    }

    /// Says what it wrote.
    pub fn write(self, report: &Report) -> Outcome<String> {
        type Content<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;
        let contents: [Content; 5] = [
            &|out| write!(out, "{}", report.as_markdown()),
            &|out| writeln!(out, "{}", report.as_json()),
            &|out| csv(report, out),
            &|out| chart(report).write(Format::Svg, CHART_SIZE, out),
            &|out| chart(report).write(Format::Png, CHART_SIZE, out),
        ];
        let fill = |(name, content): (&str, Content)| {
            let mut file = StagedFile::create(self.folder.join(name))?;
            file.fill(content).map(|()| file)
        };
        let filled: Vec<_> = NAMES.into_iter().zip(contents).map(fill).collect::<Result<_, _>>()?;
        filled.into_iter().try_for_each(StagedFile::commit)?;
        Ok(format!("{} in {}", NAMES.join(", "), self.folder.display()))
    }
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
