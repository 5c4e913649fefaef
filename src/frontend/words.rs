//! Numbers and tables as people read them.

use comfy_table::{CellAlignment, Table, presets};
use tautline::glam::DVec3;

/// Lines up rows under their headings. Columns of numbers keep to the right.
pub fn table<'a>(
    headings: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = impl Into<Vec<String>>>,
) -> String {
    let rows: Vec<Vec<String>> = rows.into_iter().map(Into::into).collect();
    let numeric = |column: usize| {
        rows.iter().all(|row| row[column].is_empty() || row[column].replace(',', "").parse::<f64>().is_ok())
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(Vec::from_iter(headings)).add_rows(&rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if numeric(index) { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.trim_fmt()
}

/// A count with commas between its thousands.
pub fn count(count: usize) -> String {
    let digits = count.to_string();
    Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy)).join(",")
}

/// A count with its noun, in the plural unless it is one.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// To three digits.
pub fn figure(value: f64) -> String {
    rounded(value, 3)
}

/// To nine digits, for checking by hand.
pub fn digits(value: f64) -> String {
    rounded(value, 9)
}

pub fn vector(value: DVec3) -> String {
    format!("({})", value.to_array().map(digits).join(", "))
}

pub fn rounded(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0;
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}
