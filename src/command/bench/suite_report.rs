//! What `bench --suite` found, as text, as a page and as JSON.

use serde_json::{Value, json};
use tautline::Backend;
use tautline::verify::DEFAULT_TOLERANCE;

use crate::frontend::bench::machine::Machine;
use crate::frontend::bench::markdown::{self, METHOD};
use crate::frontend::bench::row::{HEADINGS, Row, milliseconds};
use crate::frontend::words::{count, figure, table};

#[derive(Default)]
pub struct SuiteReport {
    pub machine: Machine,
    /// Whether it ended before its time ran out.
    pub is_complete: bool,
    pub warnings: Vec<String>,
    labels: Vec<&'static str>,
    /// Each scene's rows are in the order of the labels.
    scenes: Vec<(&'static str, Vec<Row>)>,
    notes: Vec<String>,
}

impl SuiteReport {
    pub fn new(labels: Vec<&'static str>) -> Self {
        Self { labels, ..Self::default() }
    }

    pub fn add(&mut self, scene: &'static str, mut rows: Vec<Row>, notes: Vec<String>) {
        let at = self.scenes.iter().position(|it| it.0 == scene).unwrap_or(self.scenes.len());
        self.scenes.resize_with(self.scenes.len().max(at + 1), || (scene, Vec::new()));
        rows.append(&mut self.scenes[at].1);
        rows.sort_by_key(|row| self.labels.iter().position(|&label| label == row.label));
        let reference = rows.iter().find(|row| row.timing.backend == Backend::Reference).map(|row| row.timing.rate());
        rows.iter_mut().for_each(|row| row.speedup = reference.map(|rate| row.timing.rate() / rate));
        self.scenes[at].1 = rows;
        self.notes.extend(notes);
    }

    pub fn rows(&self) -> impl Iterator<Item = (&str, &Row)> {
        self.scenes.iter().flat_map(|(scene, rows)| rows.iter().map(|row| (*scene, row)))
    }

    fn headings(&self) -> Vec<&str> {
        [&["scene", "particles", "substeps"], &self.labels[..], &["worst error"]].concat()
    }

    /// A line for each scene, with each backend's ms a frame.
    fn overview(&self) -> impl Iterator<Item = Vec<String>> {
        self.scenes.iter().filter_map(|(scene, rows)| {
            let first = &rows.first()?.timing;
            let time = |label: &&str| {
                rows.iter().find(|row| row.label == *label).map(|row| figure(milliseconds(row.timing.frame_time)))
            };
            let mut cells = vec![scene.to_string(), count(first.particles), first.substeps.to_string()];
            cells.extend(self.labels.iter().map(time).map(Option::unwrap_or_default));
            cells.push(format!("{:.1e}", rows.iter().map(|row| row.timing.error).fold(0.0, f64::max)));
            Some(cells)
        })
    }

    /// One sentence each.
    fn findings(&self) -> Vec<String> {
        let wrong = self.rows().filter(|(_, row)| row.timing.error > DEFAULT_TOLERANCE);
        let mut lines =
            Vec::from_iter(wrong.map(|(scene, row)| format!("{} differs from the reference on {scene}", row.label)));
        if lines.is_empty() && self.rows().any(|(_, row)| row.timing.backend != Backend::Reference) {
            lines.push(format!(
                "Every backend that was timed agrees with the f64 reference, to within {DEFAULT_TOLERANCE:e}"
            ));
        }
        lines.extend(self.machine.lines(self.scenes.iter().take(1).flat_map(|it| &it.1)));
        lines.extend(self.notes().map(|note| note.replace('\n', " ")));
        lines
    }

    fn notes(&self) -> impl Iterator<Item = &str> {
        let late = "The time ran out, so later scenes are missing, or lack their slowest backends";
        self.notes.iter().map(String::as_str).chain((!self.is_complete).then_some(late))
    }

    pub fn as_text(&self) -> String {
        let title = "the standard scenes: the median ms for the same frames on each backend".into();
        [vec![title, table(self.headings(), self.overview())], self.findings()].concat().join("\n")
    }

    pub fn as_markdown(&self) -> String {
        let words = &["scene", "backend", "kernel"];
        let overview = markdown::table(&self.headings(), words, self.overview());
        let details = self.rows().map(|(scene, row)| [scene.to_string()].into_iter().chain(row.cells()).collect());
        let details = markdown::table(&[&["scene"], &HEADINGS[..]].concat(), words, details);
        let kernels = Vec::from_iter(self.rows().flat_map(|(scene, row)| {
            let all = row.timing.kernels.iter();
            all.map(move |it| {
                vec![scene.into(), format!("`{}`", it.name), it.dispatches.to_string(), figure(milliseconds(it.time))]
            })
        }));
        let kernels = match kernels.is_empty() {
            true => "No device with timestamps was timed.\n".into(),
            false => markdown::table(&["scene", "kernel", "dispatches", "ms/frame"], words, kernels),
        };
        let findings = markdown::list(&self.findings());
        format!(
            "# The standard scenes\n\nMilliseconds for a frame of 1/60 s:\n\n{overview}\n{findings}\n## Each backend\n\n{details}\n\
             ## Kernels on gpu\n\n{kernels}\n{METHOD}"
        )
    }

    pub fn as_json(&self) -> Value {
        let row = |(scene, row): (&str, &Row)| {
            let fields = row.fields().as_object().cloned().unwrap_or_default();
            Value::Object([("scene".into(), scene.into())].into_iter().chain(fields).collect())
        };
        let [processor, adapter] = self.machine.as_json();
        json!({
            "version": env!("CARGO_PKG_VERSION"),
            "processor": processor,
            "adapter": adapter,
            "complete": self.is_complete,
            "rows": Vec::from_iter(self.rows().map(row)),
            "notes": Vec::from_iter(self.notes()),
            "warnings": self.warnings,
        })
    }
}
