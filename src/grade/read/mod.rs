//! Reads a trajectory, however it was saved.

mod cell;
mod heading;
mod layout;
mod npy;
mod table;

use std::path::Path;

use glam::DVec3;

use crate::error::{Error, Invalid, Result};
use crate::io::text;
pub use cell::Digits;
use layout::Layout;
use table::Table;

/// In bytes.
const LARGEST_FILE: u64 = 1_000_000_000;
/// In m and m/s. A program that prints more has blown up.
const LARGEST_VALUE: f64 = 1e15;
const EXPECTED: &str = "write the header `frame,particle,x,y,z`, then a row for each particle in each frame";

type Read<T> = Result<T, Fault>;

/// What is wrong with a file, before it is known by name.
#[derive(Clone, Debug)]
pub struct Fault {
    line: Option<usize>,
    cause: String,
    hint: Option<String>,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn on(self, line: Option<usize>) -> Self {
        Self { line, ..self }
    }

    pub fn in_file(self, name: &str) -> Error {
        let place = self.line.map_or_else(|| name.into(), |line| format!("{name}:{line}"));
        Invalid { hint: self.hint, ..Invalid::new("", self.cause).at(place) }.into()
    }
}

/// A column that tells the time, with one reading for each moment.
pub struct Clock {
    pub readings: Vec<f64>,
    pub digits: Digits,
}

/// Every particle's position or velocity at each moment.
pub struct Series {
    pub moments: Vec<Vec<DVec3>>,
    pub digits: Digits,
}

impl Series {
    pub fn rounding(&self, value: DVec3) -> DVec3 {
        value.map(|component| self.digits.rounding(component))
    }
}

pub struct Recording {
    pub frames: Option<Clock>,
    pub steps: Option<Clock>,
    pub times: Option<Clock>,
    pub positions: Series,
    pub velocities: Option<Series>,
    /// Whether it has no z, which is then 0.
    pub flat: bool,
    /// The first moment that holds a NaN or has blown up, and where.
    pub broken: Option<(usize, Fault)>,
}

pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    text::bytes(path, LARGEST_FILE, "a trajectory")
}

impl Recording {
    pub fn new(bytes: &[u8], particles: usize) -> Read<Self> {
        if bytes.starts_with(b"PK\x03\x04") {
            return Err(Fault::new("is a workbook or an archive").hint("save the table as CSV, or one array as .npy"));
        }
        let table = if bytes.starts_with(npy::MAGIC) {
            npy::table(bytes, particles)?
        } else {
            Table::parse(&text::decode(bytes))?
        };
        let layout = Layout::of(&table, particles)?;
        let rows = rows_by_moment(&table, &layout, particles)?;
        let set = |particle: usize| &layout.values[particle % layout.values.len()];
        let series = |first: usize| {
            let columns = layout.values.iter().flat_map(|set| &set[first..first + 3]).flatten();
            let digits = columns.filter_map(|&column| table.digits[column]).reduce(Digits::finer)?;
            let vector = |row: usize, particle: usize| {
                DVec3::from_array([0, 1, 2].map(|axis| set(particle)[first + axis].map_or(0.0, |it| table.at(row, it))))
            };
            let moment = |rows: &Vec<usize>| (0..particles).map(|it| vector(rows[it % rows.len()], it)).collect();
            Some(Series { moments: rows.iter().map(moment).collect(), digits })
        };
        let clock = |column: Option<usize>| {
            Some(Clock {
                readings: rows.iter().map(|rows| table.at(rows[0], column.unwrap_or_default())).collect(),
                digits: table.digits[column?]?,
            })
        };
        let is_broken = |&&row: &&usize| {
            layout.values.iter().flatten().flatten().any(|&it| !(0.0..LARGEST_VALUE).contains(&table.at(row, it).abs()))
        };
        let broken = rows.iter().enumerate().find_map(|(moment, rows)| {
            let cause =
                format!("holds a NaN, an infinity or a value past {LARGEST_VALUE:e}, after {moment} sound frames");
            rows.iter().find(is_broken).map(|&row| (moment, table.fault(row, cause)))
        });
        Ok(Self {
            frames: clock(layout.frame),
            steps: clock(layout.step),
            times: clock(layout.time),
            positions: series(0).ok_or_else(|| Fault::new("has no positions").hint(EXPECTED))?,
            velocities: series(3),
            flat: layout.values[0][2].is_none(),
            broken,
        })
    }

    /// Whether each position could have been an f32.
    pub fn may_be_single(&self) -> bool {
        let fits = |value: f64| (value - f64::from(value as f32)).abs() <= 1.01 * self.positions.digits.rounding(value);
        self.positions
            .moments
            .iter()
            .flatten()
            .flat_map(DVec3::to_array)
            .filter(|it| it.abs() < LARGEST_VALUE)
            .all(fits)
    }
}

/// For each moment in order, the row of each particle; or its one row, if that holds them all.
fn rows_by_moment(table: &Table, layout: &Layout, particles: usize) -> Read<Vec<Vec<usize>>> {
    let clocks = Vec::from_iter([layout.step, layout.frame, layout.time].into_iter().flatten());
    let labels = || clocks.iter().chain(&layout.particle);
    if let Some(row) =
        (0..table.rows()).find(|&row| labels().any(|&it| !(0.0..LARGEST_VALUE).contains(&table.at(row, it))))
    {
        return Err(table.fault(row, "a frame, a time or a particle's number is negative or not finite"));
    }
    let miscounted = |own: usize| Fault::new(format!("has {own} particles, and the scene has {particles}"));
    let same_time = |a: usize, b: usize| clocks.iter().all(|&column| table.at(a, column) == table.at(b, column));
    let each = if layout.values.len() > 1 { 1 } else { particles };
    if layout.values.len() * each != particles {
        return Err(miscounted(layout.values.len()));
    }
    let mut of_particles = vec![Vec::new(); each];
    if let Some(column) = layout.particle.filter(|_| each > 1) {
        let numbers = || (0..table.rows()).map(|row| table.at(row, column));
        let [first, last] = [f64::min, f64::max].map(|end| numbers().reduce(end).unwrap_or_default());
        if first > 1.0 || numbers().any(|number| number.fract() != 0.0) {
            return Err(Fault::new("does not number its particles from 0 or from 1"));
        } else if (last - first) as usize + 1 != particles {
            return Err(miscounted((last - first) as usize + 1));
        }
        numbers().enumerate().for_each(|(row, number)| of_particles[(number - first) as usize].push(row));
    } else {
        let at_first = (0..table.rows()).take_while(|&row| same_time(0, row)).count();
        if !clocks.is_empty() && !at_first.is_multiple_of(each) {
            return Err(miscounted(at_first));
        }
        (0..table.rows()).for_each(|row| of_particles[row % each].push(row));
    }
    let time_of = |row: usize| clocks.iter().map(move |&column| table.at(row, column));
    of_particles
        .iter_mut()
        .for_each(|rows| rows.sort_by(|&a, &b| time_of(a).partial_cmp(time_of(b)).unwrap_or(a.cmp(&b))));
    let moment = |rank: usize| {
        let rows = Vec::from_iter(of_particles.iter().filter_map(|rows| rows.get(rank).copied()));
        let mut odd = rows.iter().copied().filter(|&row| !same_time(row, rows[0]));
        match odd.next() {
            Some(row) => Err(table.fault(row.min(rows[0]), "near here a frame lacks a particle, or has one twice")),
            None if rows.len() < each => {
                let fault =
                    table.fault(rows[rows.len() - 1], format!("the last frame has {} of {each} particles", rows.len()));
                Err(fault.hint("the file may have been cut off: let the program close it"))
            }
            None => Ok(rows),
        }
    };
    (0..of_particles.iter().map(Vec::len).max().unwrap_or(0)).map(moment).collect()
}
