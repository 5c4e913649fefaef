//! The parts of a report's page.

/// Columns whose headings are among `words` keep to the left.
pub fn table(headings: &[&str], words: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rules = headings.iter().map(|heading| if words.contains(heading) { "---" } else { "---:" }.to_string());
    let top = [headings.iter().map(ToString::to_string).collect(), rules.collect()];
    top.into_iter().chain(rows).map(|cells: Vec<String>| format!("| {} |\n", cells.join(" | "))).collect()
}

pub fn list(lines: &[String]) -> String {
    lines.iter().map(|line| format!("- {}\n", escaped(line))).collect()
}

pub fn escaped(text: &str) -> String {
    let marked = |letter: char| "\\`*_[]<>&|".contains(letter).then_some('\\').into_iter().chain([letter]);
    text.chars().filter(|letter| !letter.is_control()).flat_map(marked).collect()
}

pub const METHOD: &str = concat!(
    "## Method\n\nTautline ",
    env!("CARGO_PKG_VERSION"),
    ". Every backend steps the same frames from the same state, at least three times.
The clock stops only when the device has finished.

- **ms/frame** is the median, and **±** half of the distance between the quartiles. Set-up and reading a state back are timed apart.
- **GB/s** counts 48 bytes for each particle in each substep: a position and a velocity, read and written.
  A backend that keeps them in registers or in its cache can beat a plain copy by this measure.
- **error** is the worst particle's, against the f64 reference and relative to its change. Up to 1e-4 is rounding.
- **hash** is of the state after the timed frames. It is the same for any number of threads.
- A **kernel**'s time is between the device's own timestamps, in the first of those frames, with a pass for each dispatch.
  That frame may cost more or less than the others.
"
);
