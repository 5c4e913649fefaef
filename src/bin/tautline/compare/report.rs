//! One row for each file, as a table, CSV or JSON.

use serde_json::{Value, json};
use tautline::Error;
use tautline::grade::{Cause, Difference, Trace, Verdict};

use crate::console::{counted, table, vector};

pub struct Row {
    pub file: String,
    pub verdict: Result<Verdict, Error>,
    pub trace: Trace,
}

impl Row {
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
            crate::console::digits(it.time),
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

/// One object a line.
pub fn as_json(rows: &[Row]) -> String {
    let line = |row: &Row| {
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
        format!("{object}\n")
    };
    rows.iter().map(line).collect()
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
