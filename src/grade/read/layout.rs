//! Which columns of a table hold what, from its header or else from the pattern of its numbers.

use std::collections::BTreeMap;

use super::heading::Heading;
use super::table::Table;
use super::{EXPECTED, Fault, Read};

/// A row for one particle has at most a frame, a time, its number, a position and a velocity.
const WIDEST_ROW_FOR_ONE: usize = 9;

#[derive(Default)]
pub struct Layout {
    pub frame: Option<usize>,
    pub step: Option<usize>,
    pub time: Option<usize>,
    pub particle: Option<usize>,
    /// The columns of x, y, z, vx, vy and vz: one set if a row is a particle, and one for each if a row is a frame.
    pub values: Vec<[Option<usize>; 6]>,
}

impl Layout {
    pub fn of(table: &Table, particles: usize) -> Read<Self> {
        let mut layout = Self::from_header(table)?;
        let is_free =
            |&column: &usize| table.digits[column].is_some() && table.headings.get(column).is_none_or(Option::is_none);
        let mut free = Vec::from_iter((0..table.width()).filter(is_free));
        let has_header = !layout.values.is_empty();
        if !has_header && particles == 1 {
            return Err(Fault::new("is ambiguous: it has no header, and one particle's motion looks like a clock")
                .hint(EXPECTED));
        }
        let is_wide = layout.values.len() > 1 || !has_header && free.len() > WIDEST_ROW_FOR_ONE;
        // With no header, only the columns before the coordinates are looked at.
        let looked_at = if has_header { free.len() } else { free.len().saturating_sub(2).min(3) };
        if layout.particle.is_none() && !is_wide {
            layout.particle = free[..looked_at].iter().copied().find(|&column| period(table, column).is_some());
        }
        let rows = if is_wide { 1 } else { layout.particle.and_then(|it| period(table, it)).unwrap_or(particles) };
        let named_clock = layout.frame.or(layout.step).or(layout.time).is_some();
        for &column in free[..looked_at].iter().filter(|&&column| Some(column) != layout.particle) {
            if is_clock(table, column, rows) && !named_clock && (rows > 1 || layout.time.is_none()) {
                let is_whole = (0..table.rows()).all(|row| table.at(row, column).fract() == 0.0);
                let own = if is_whole && layout.frame.is_none() { &mut layout.frame } else { &mut layout.time };
                own.get_or_insert(column);
            } else if !has_header {
                break;
            }
        }
        if !has_header {
            free.retain(|&column| ![layout.frame, layout.time, layout.particle].contains(&Some(column)));
            layout.values = unnamed_values(&free, if is_wide { particles } else { 1 })?;
        }
        layout.check(table)?;
        Ok(layout)
    }

    fn from_header(table: &Table) -> Read<Self> {
        let (mut layout, mut values) = (Self::default(), BTreeMap::<_, [Option<usize>; 6]>::new());
        for (column, heading) in table.headings.iter().enumerate() {
            let own = match *heading {
                // Particles that have names are taken in the order of their rows.
                None => continue,
                Some(Heading::Particle) if table.digits[column].is_none() => continue,
                Some(Heading::Frame) => &mut layout.frame,
                Some(Heading::Step) => &mut layout.step,
                Some(Heading::Time) => &mut layout.time,
                Some(Heading::Particle) => &mut layout.particle,
                Some(Heading::Value(rank, particle)) => &mut values.entry(particle).or_default()[rank],
            };
            if let Some(earlier) = own.replace(column) {
                let cause = format!("is ambiguous: columns {} and {} name the same thing", earlier + 1, column + 1);
                return Err(Fault::new(cause).hint("remove or rename one"));
            }
            if table.digits[column].is_none() {
                return Err(table.fault(0, format!("column {} does not hold a number", column + 1)));
            }
        }
        Ok(Self { values: values.into_values().collect(), ..layout })
    }

    fn check(&self, table: &Table) -> Read<()> {
        let present = self.values[0].map(|column| column.is_some());
        let whole = matches!(present, [true, true, _, false, false, false])
            || present[..3] == present[3..] && present[0] && present[1];
        if whole && self.values.iter().all(|set| set.map(|column| column.is_some()) == present) {
            return Ok(());
        }
        Err(table.fault(0, "the header has some of a position or a velocity, and not the rest").hint(EXPECTED))
    }
}

fn unnamed_values(columns: &[usize], sets: usize) -> Read<Vec<[Option<usize>; 6]>> {
    let each = columns.len() / sets;
    // Four or six for each of many could also be all positions and then all velocities.
    let ranks: &[usize] = match each {
        2 | 3 if each * sets == columns.len() => &[0, 1, 2],
        4 if sets == 1 => &[0, 1, 3, 4],
        6 if sets == 1 => &[0, 1, 2, 3, 4, 5],
        _ => {
            let cause = format!("is ambiguous: it has no header to say what {} of its columns hold", columns.len());
            return Err(Fault::new(cause).hint(EXPECTED));
        }
    };
    let set = |own: &[usize]| std::array::from_fn(|rank| own.get(ranks.iter().position(|&it| it == rank)?).copied());
    Ok(columns.chunks(each).map(set).collect())
}

/// The rows after which a column starts again, if it counts from 0 or 1 over and over.
fn period(table: &Table, column: usize) -> Option<usize> {
    let first = Some(table.at(0, column)).filter(|first| [0.0, 1.0].contains(first))?;
    let period = (1..table.rows()).find(|&row| table.at(row, column) == first).filter(|&period| period > 1)?;
    (0..table.rows().min(4 * period))
        .all(|row| table.at(row, column) == first + (row % period) as f64)
        .then_some(period)
}

/// Whether a column stays the same for so many rows at a time, and rises evenly between them.
fn is_clock(table: &Table, column: usize, rows: usize) -> bool {
    let (at, last) = (|row: usize| table.at(row, column), (table.rows() - 1) / rows);
    let rise = (at(last * rows) - at(0)) / last as f64;
    let slack = 0.05 * rise + 2.0 * table.digits[column].map_or(0.0, |digits| digits.rounding(at(last * rows)));
    let is_even = |row: usize| match row % rows {
        0 => (at(row) - at(row - rows) - rise).abs() <= slack,
        _ => at(row) == at(row - 1),
    };
    (rise > 0.0 || last == 0 && rows > 1) && (1..table.rows()).all(is_even)
}
