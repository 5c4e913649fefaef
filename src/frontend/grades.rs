//! One row for each file, as a table, CSV or JSON; and a chart of where one departs.

use serde_json::{Value, json};
use tautline::Error;
use tautline::grade::{Cause, Difference, Trace, Verdict};

use crate::frontend::chart::{Chart, Curve, Role};
use crate::frontend::words::{counted, digits, table, vector};

/// Misses are drawn between these multiples of what is allowed.
const DRAWN: [f64; 2] = [1e-3, 1e9];

pub struct Row {
    pub file: String,
    pub verdict: Result<Verdict, Error>,
    pub trace: Trace,
}

impl Row {
    pub fn new(file: String, graded: Result<(Verdict, Trace), Error>) -> Self {
        let (verdict, trace) =
            graded.map_or_else(|error| (Err(error), Trace::default()), |(it, trace)| (Ok(it), trace));
        Self { file, verdict, trace }
    }

    /// Those that match, then each cause, then those that could not be read.
    pub fn group(&self) -> (bool, Option<Cause>) {
        (self.verdict.is_err(), self.difference().map(|it| it.cause))
    }

    fn difference(&self) -> Option<&Difference> {
        if let Ok(Verdict::Differs(difference)) = &self.verdict { Some(difference) } else { None }
    }

    fn verdict_and_detail(&self) -> (&'static str, String) {
        match &self.verdict {
            Ok(Verdict::Match { remark, .. }) => ("match", remark.clone().unwrap_or_default()),
            Ok(_) => ("differs", self.difference().map(|it| it.detail.clone()).unwrap_or_default()),
            Err(error) => {
                let message = error.to_string().replace("\n  hint: ", "; ");
                let own = message.strip_prefix(&self.file).and_then(|rest| rest.strip_prefix(':')).unwrap_or(&message);
                ("unreadable", own.strip_prefix(' ').map_or_else(|| format!("line {own}"), String::from))
            }
        }
    }
}

pub fn as_text(rows: &[Row]) -> String {
    let plain = |text: &str| text.replace(char::is_control, "?");
    if let [row] = rows {
        let ((verdict, detail), file) = (row.verdict_and_detail(), plain(&row.file));
        let Some(it) = row.difference() else {
            return [file, verdict.into(), detail].join(": ").trim_end_matches(": ").into();
        };
        let unit = if it.quantity == "position" { "m" } else { "m/s" };
        let [expected, got] = [it.expected, it.got].map(vector);
        return format!(
            "{file}: differs first at frame {} (step {}, t = {} s), in the {} of particle {}\n  expected  {expected} {unit}\n  \
             got       {got} {unit}\n  allowed   {:.1e} {unit} apart\ncause: {}: {detail}",
            it.frame,
            it.step,
            digits(it.time),
            it.quantity,
            it.particle,
            it.allowed[((it.got - it.expected).abs() / it.allowed).max_position()],
            it.cause
        );
    }
    let cells = |row: &Row| {
        let ((verdict, detail), it) = (row.verdict_and_detail(), row.difference());
        let [cause, frame, particle] =
            it.map(|it| [it.cause.to_string(), it.frame.to_string(), it.particle.to_string()]).unwrap_or_default();
        [plain(&row.file), verdict.into(), cause, frame, particle, detail]
    };
    let total = |alike: &[Row]| {
        let name = alike[0].difference().map_or(alike[0].verdict_and_detail().0, |it| it.cause.name());
        format!("{} {name}", alike.len())
    };
    let totals = Vec::from_iter(rows.chunk_by(|a, b| a.group() == b.group()).map(total));
    let table = table(["file", "verdict", "cause", "frame", "particle", "detail"], rows.iter().map(cells));
    format!("{table}\n\n{}: {}", counted(rows.len(), "file"), totals.join(", "))
}

pub fn as_object(row: &Row) -> Value {
    let (verdict, detail) = row.verdict_and_detail();
    let mut object = json!({ "file": row.file, "verdict": verdict, "detail": detail });
    if let (Some(it), Value::Object(object)) = (row.difference(), &mut object) {
        let more = json!({
            "cause": it.cause.name(),
            "frame": it.frame,
            "step": it.step,
            "time": it.time,
            "particle": it.particle,
            "quantity": it.quantity,
            "expected": it.expected.to_array(),
            "got": it.got.to_array(),
            "allowed": it.allowed.to_array(),
        });
        object.extend(more.as_object().cloned().unwrap_or_default());
    }
    object
}

/// One object a line.
pub fn as_json(rows: &[Row]) -> String {
    rows.iter().map(|row| format!("{}\n", as_object(row))).collect()
}

pub fn as_csv(rows: &[Row]) -> String {
    const HEADINGS: &str = "file,verdict,cause,detail,frame,step,time,particle,quantity,expected_x,expected_y,expected_z,got_x,got_y,got_z";
    let record = |row: &Row| {
        let ((verdict, detail), it) = (row.verdict_and_detail(), row.difference());
        let mut cells = vec![
            as_text_in_a_spreadsheet(&row.file),
            verdict.into(),
            it.map_or("", |it| it.cause.name()).into(),
            as_text_in_a_spreadsheet(&detail),
        ];
        if let Some(it) = it {
            cells.extend([
                it.frame.to_string(),
                it.step.to_string(),
                format!("{:?}", it.time),
                it.particle.to_string(),
                it.quantity.into(),
            ]);
            cells.extend(
                [it.expected, it.got].iter().flat_map(|vector| vector.to_array()).map(|value| format!("{value:?}")),
            );
        }
        cells.resize(HEADINGS.split(',').count(), String::new());
        cells
    };
    // Some spreadsheets split at semicolons whatever the file uses, but not within quotes.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(format!("{HEADINGS}\n").into_bytes());
    // Memory takes any bytes.
    rows.iter().for_each(|row| _ = writer.write_record(record(row)));
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into()
}

/// An apostrophe keeps a cell from being taken for a formula.
fn as_text_in_a_spreadsheet(text: &str) -> String {
    let is_formula = text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

/// For a row whose trace is not empty.
pub fn departure(row: &Row) -> Chart {
    let curve = |label: &str, points: &[(f64, f64)], role| Curve {
        label: label.into(),
        points: points.iter().map(|&(time, ratio)| (time.log10(), ratio.clamp(DRAWN[0], DRAWN[1]).log10())).collect(),
        role,
    };
    let (Trace { scene, explained, .. }, ends) = (&row.trace, [0, row.trace.scene.len() - 1]);
    let title = row
        .difference()
        .map_or("matches".into(), |it| format!("departs at frame {}, particle {}", it.frame, it.particle));
    let mut curves = vec![
        curve("as assigned", scene, Role::Measured),
        curve("with that mistake", explained, Role::Measured),
        curve("allowed", &ends.map(|end| (scene[end].0, 1.0)), Role::Exact),
    ];
    curves.retain(|curve| !curve.points.is_empty());
    let labels = ["time (s)", "miss after a restart, over what is allowed"].map(String::from);
    Chart { title: format!("{} {title}", row.file), labels, logarithmic: true, curves }
}
