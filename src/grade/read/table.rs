//! Finds the table of numbers in a text: its separator, its header, and its rows among any other lines.

use std::borrow::Cow;

use super::cell::{self, Digits};
use super::heading::{self, Heading};
use super::{Fault, Read};

/// A space stands for any run of blanks.
const SEPARATORS: [char; 4] = ['\t', ';', ',', ' '];
/// Lines that may stand above the table.
const LONGEST_TITLE: usize = 1000;
const TWO_USES_OF_COMMAS: &str = "if commas are both the separators and the decimal marks, the file is ambiguous: \
                                  separate with semicolons, or print with the invariant culture";

#[derive(Default)]
pub struct Table {
    /// For each column, if there is a header.
    pub headings: Vec<Option<Heading>>,
    /// For each column; `None` if it does not hold numbers.
    pub digits: Vec<Option<Digits>>,
    /// Row by row.
    pub cells: Vec<f64>,
    /// The line of each row, if they came from text.
    pub lines: Vec<usize>,
}

impl Table {
    pub fn width(&self) -> usize {
        self.digits.len()
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.width().max(1)
    }

    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.cells[row * self.width() + column]
    }

    pub fn fault(&self, row: usize, cause: impl Into<String>) -> Fault {
        Fault::new(cause).on(self.lines.get(row).copied())
    }

    pub fn parse(text: &str) -> Read<Self> {
        let ending = if text.contains('\n') { '\n' } else { '\r' };
        let lines = (1..).zip(text.split(ending)).filter(|(_, line)| line.contains(char::is_alphanumeric));
        let (mut table, separator, first) = Self::find_start(&Vec::from_iter(lines.clone().take(LONGEST_TITLE)))?;
        let (mut cells, mut marks) = (Vec::new(), [None; 2]);
        for (line, text) in lines.skip_while(|&(line, _)| line < first) {
            split(text, separator, &mut cells);
            table.add_row(line, &cells, separator, &mut marks).map_err(|fault| fault.on(Some(line)))?;
        }
        if let [Some(point), Some(comma)] = marks {
            let cause = format!("is ambiguous: line {point} has a decimal point, and line {comma} a comma in a number");
            return Err(Fault::new(cause).hint("use one decimal mark throughout, and no separator for thousands"));
        }
        Ok(table)
    }

    /// A table with no rows yet, its separator, and the line of its first row.
    fn find_start(lines: &[(usize, &str)]) -> Read<(Self, char, usize)> {
        let (mut headings, mut misfit) = (Vec::new(), None);
        let cells_of = |text, separator| {
            let mut cells = Vec::new();
            split(text, separator, &mut cells);
            cells
        };
        for (rank, &(line, text)) in lines.iter().enumerate() {
            for separator in SEPARATORS {
                let cells = cells_of(text, separator);
                let digits = Vec::from_iter(cells.iter().map(|cell| cell::number(cell).map(|number| number.digits)));
                let numbers = digits.iter().flatten().count();
                let has_a_twin =
                    lines.get(rank + 1).is_none_or(|next| cells_of(next.1, separator).len() == cells.len());
                let is_plain = numbers >= 2 && numbers == cells.iter().skip_while(|cell| cell.is_empty()).count();
                let fits = headings.len() == cells.len() && 2 * numbers > cells.len();
                if fits || headings.is_empty() && is_plain && has_a_twin {
                    return Ok((Self { headings, digits, ..Self::default() }, separator, line));
                }
                if is_plain && !headings.is_empty() {
                    misfit = misfit.or(Some(uneven(cells.len(), headings.len(), separator).on(Some(line))));
                }
            }
            // A second row that does not fit is no slip of a title.
            if let Some(fault) = misfit.take_if(|fault| fault.line != Some(line)) {
                return Err(fault);
            }
            let bare = heading::without_units(text.trim_start_matches(['#', '%', '/', ' ']))
                .map_err(|it| it.on(Some(line)))?;
            let named = SEPARATORS.map(|separator| headings_of(&bare, separator));
            if let Some(found) = named.into_iter().find(|found| heading::has_positions(found)) {
                (headings, misfit) = (found, None);
            }
        }
        let empty = if lines.is_empty() { "is empty" } else { "has no rows of numbers" };
        Err(misfit.unwrap_or_else(|| Fault::new(empty).hint(super::EXPECTED)))
    }

    /// `marks` are the first lines that have a decimal point, and a decimal comma.
    fn add_row(
        &mut self,
        line: usize,
        cells: &[Cow<str>],
        separator: char,
        marks: &mut [Option<usize>; 2],
    ) -> Read<()> {
        let (start, width, mut found, mut wrong) = (self.cells.len(), self.width(), 0, None);
        for (column, (cell, digits)) in cells.iter().zip(&mut self.digits).enumerate() {
            let number = digits.and_then(|_| cell::number(cell));
            self.cells.push(number.map_or(f64::NAN, |number| number.value));
            if let (Some(number), Some(digits)) = (number, &mut *digits) {
                (found, *digits) = (found + 1, digits.finer(number.digits));
                number.mark.into_iter().for_each(|mark| _ = marks[usize::from(mark == ',')].get_or_insert(line));
            } else if digits.is_some() {
                wrong = wrong.or(Some(column));
            }
        }
        // A message among the rows, or the header again. A row that is lost like this shows in the count of particles.
        if wrong.is_some() && 2 * found <= cells.len() {
            self.cells.truncate(start);
            return Ok(());
        }
        if cells.len() != width {
            return Err(uneven(cells.len(), width, separator));
        }
        if let Some(column) = wrong {
            let shown: String = cells[column].chars().filter(|letter| !letter.is_control()).take(30).collect();
            let fault = Fault::new(format!("`{shown}` in column {} is not a number", column + 1));
            return Err(fault.hint("write plain numbers, with no units, brackets or separator for thousands"));
        }
        self.lines.push(line);
        Ok(())
    }
}

fn uneven(found: usize, expected: usize, separator: char) -> Fault {
    let fault = Fault::new(format!("this row has {found} values, where {expected} belong"));
    match found < expected {
        false if separator == ',' => fault.hint(TWO_USES_OF_COMMAS),
        false => fault,
        true => fault.hint("if it is the last, the file was cut off: let the program close it"),
    }
}

fn headings_of(header: &str, separator: char) -> Vec<Option<Heading>> {
    let mut cells = Vec::new();
    split(header, separator, &mut cells);
    cells.iter().map(|cell| Heading::of(cell)).collect()
}

/// Takes away quotes, the brackets around a printed vector, and empty cells at the end.
fn split<'a>(line: &'a str, separator: char, cells: &mut Vec<Cow<'a, str>>) {
    fn bare(cell: &str) -> &str {
        // Around one number, brackets may be a spreadsheet's minus sign.
        let enclosed = Some(cell.trim()).filter(|cell| cell.starts_with('(') && cell.ends_with(')'));
        enclosed.unwrap_or(cell.trim_matches(|letter: char| letter.is_whitespace() || "()[]\"".contains(letter)))
    }
    cells.clear();
    if separator == ' ' {
        cells.extend(line.split_whitespace().map(bare).filter(|cell| !cell.is_empty()).map(Cow::from));
    } else if line.contains('"') {
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).delimiter(separator as u8).from_reader(line.as_bytes());
        let record = reader.records().next().and_then(Result::ok).unwrap_or_default();
        cells.extend(record.iter().map(|cell| bare(cell).to_owned().into()));
    } else {
        cells.extend(line.split(separator).map(bare).map(Cow::from));
    }
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
}
