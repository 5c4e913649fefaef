//! A NumPy array as a table: (frames, particles, values), or rows as a text would have them.

use std::io;

use npyz::{DType, NpyFile, Order, TypeChar};

use super::cell::Digits;
use super::heading::Heading;
use super::table::Table;
use super::{Fault, Read};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// In bytes. NumPy's own limit, past which parsing can take without end.
const LONGEST_HEADER: usize = 10_000;
const SHAPES: &str = "save float32 or float64 of shape (frames, particles, 3)";

pub fn table(bytes: &[u8], particles: usize) -> Read<Table> {
    check_header(bytes)?;
    let damaged = |error: io::Error| {
        Fault::new(format!("is not a whole NumPy file: {}", error.to_string().lines().next().unwrap_or_default()))
    };
    let file = NpyFile::new(bytes).map_err(damaged)?;
    let (shape, order) = (Vec::from_iter(file.shape().iter().map(|&side| side as usize)), file.order());
    let size = match file.dtype() {
        DType::Plain(kind) if kind.type_char() == TypeChar::Float && [4, 8].contains(&kind.size_field()) => {
            kind.size_field()
        }
        other => return Err(Fault::new(format!("holds numbers of the type {}", other.descr())).hint(SHAPES)),
    };
    let headings: &[usize] = match shape[..] {
        _ if shape.contains(&0) => return Err(Fault::new("is empty")),
        [_, own, 2 | 3 | 4 | 6] if own != particles => {
            return Err(Fault::new(format!("has {own} particles, and the scene has {particles}")).hint(SHAPES));
        }
        [_, _, 4] => &[0, 1, 3, 4],
        [_, _, values @ (2 | 3 | 6)] => &[0, 1, 2, 3, 4, 5][..values],
        [_, columns] if columns > 1 => &[],
        _ => return Err(Fault::new(format!("has the shape {shape:?}")).hint(SHAPES)),
    };
    if file.len().saturating_mul(size) > bytes.len() as u64 {
        return Err(Fault::new("is cut off: it is shorter than its header says"));
    }
    let mut cells: Vec<f64> = match size {
        4 => file.into_vec::<f32>().map_err(damaged)?.into_iter().map(f64::from).collect(),
        _ => file.into_vec().map_err(damaged)?,
    };
    if order == Order::Fortran {
        let stored_at = |index: usize| {
            shape.iter().rev().fold((0, index), |(at, rest), side| (at * side + rest % side, rest / side)).0
        };
        cells = (0..cells.len()).map(|index| cells[stored_at(index)]).collect();
    }
    Ok(Table {
        headings: headings.iter().map(|&rank| Some(Heading::Value(rank, None))).collect(),
        digits: vec![Some(if size == 4 { Digits::SINGLE } else { Digits::DOUBLE }); shape[shape.len() - 1]],
        cells,
        lines: Vec::new(),
    })
}

/// The parser trusts a header's length, its nesting and the product of its shape.
fn check_header(bytes: &[u8]) -> Read<()> {
    let (length, start) = match *bytes.get(MAGIC.len()..).unwrap_or_default() {
        [1, _, low, high, ..] => (u16::from_le_bytes([low, high]).into(), MAGIC.len() + 4),
        [_, _, a, b, c, d, ..] => (u32::from_le_bytes([a, b, c, d]) as usize, MAGIC.len() + 6),
        _ => (0, usize::MAX),
    };
    let header = bytes.get(start..).and_then(|rest| rest.get(..length)).filter(|_| length <= LONGEST_HEADER);
    let header =
        String::from_utf8_lossy(header.ok_or_else(|| Fault::new("is cut off or damaged in its NumPy header"))?);
    let numbers = header.split(|letter: char| !letter.is_ascii_hexdigit() && !"_xXoO".contains(letter));
    let sides = numbers.filter(|word| word.starts_with(|letter: char| letter.is_ascii_digit()));
    let count: f64 = sides.map(|side| side.parse().map_or(f64::INFINITY, |side: u64| side.max(1) as f64)).product();
    if header.matches(['(', '[', '{']).count() > 2 || count > 1e15 {
        return Err(Fault::new("is not a plain array of numbers").hint(SHAPES));
    }
    Ok(())
}
