//! The limits on a scene, and the checks that name the key which passes one.

use std::ops::RangeInclusive;

use glam::DVec3;

use super::Path;
use crate::error::Invalid;

pub const MAX_PARTICLES: usize = 100_000_000;
/// In one mesh.
pub const MAX_TRIANGLES: usize = 5_000_000;
pub const MAX_SUBSTEPS: u32 = 1_000_000;
/// The device counts frames in 32 bits.
pub const MAX_FRAMES: u64 = 1_000_000_000;
/// Bounds on any quantity in SI units, so that its square is still a normal f32.
pub const LARGEST: f64 = 1e12;
pub const SMALLEST: f64 = 1e-12;

pub type Checked = Result<(), Invalid>;

pub fn between(key: &str, value: f64, range: RangeInclusive<f64>, unit: &str) -> Checked {
    let (low, high) = (*range.start(), *range.end());
    let cause = match value {
        _ if range.contains(&value) => return Ok(()),
        _ if !value.is_finite() => "is not a finite number",
        _ if value <= 0.0 && low > 0.0 => "is not positive",
        _ if value < 0.0 && low == 0.0 => "is negative",
        _ => "is out of range",
    };
    Err(Invalid::new(key, format!("{value:?} {cause}"))
        .hint(format!("give a value in {unit} from {low:e} to {high:e}").replace("from 0e0", "from 0")))
}

pub fn positive(key: &str, value: f64, unit: &str) -> Checked {
    between(key, value, SMALLEST..=LARGEST, unit)
}

pub fn not_negative(key: &str, value: f64, unit: &str) -> Checked {
    between(key, value, 0.0..=LARGEST, unit)
}

pub fn finite(key: &str, value: f64, unit: &str) -> Checked {
    between(key, value, -LARGEST..=LARGEST, unit)
}

pub fn vector(key: &str, value: DVec3, unit: &str) -> Checked {
    value.to_array().into_iter().try_for_each(|component| finite(key, component, unit))
}

pub fn count(key: &str, value: usize, range: RangeInclusive<usize>) -> Checked {
    if range.contains(&value) {
        return Ok(());
    }
    let cause = format!("{value} is too {}", if value < *range.start() { "few" } else { "many" });
    Err(Invalid::new(key, cause).hint(format!("give a count from {} to {}", range.start(), range.end())))
}

pub fn total_particles(key: &str, total: usize) -> Checked {
    if total <= MAX_PARTICLES {
        return Ok(());
    }
    let cause = format!("makes {total} particles in all, and the limit is {MAX_PARTICLES}");
    Err(Invalid::new(key, cause).hint("use fewer particles or fewer copies"))
}

pub fn triangles(key: &str, total: usize) -> Checked {
    if total <= MAX_TRIANGLES {
        return Ok(());
    }
    Err(Invalid::new(key, format!("has more than {MAX_TRIANGLES} triangles, which is the limit")).hint("decimate it"))
}

/// Checks every part of one kind, and puts the part's table and index before the key at fault.
pub fn each<T>(table: &str, parts: &[T], mut check: impl FnMut(&T) -> Checked) -> Checked {
    parts.iter().enumerate().try_for_each(|(i, part)| check(part).map_err(|e| e.within(format_args!("{table}.{i}"))))
}

/// An index among a part's particles that may count from the end, as one that counts from the start.
pub fn index(key: &str, index: i64, count: usize, part: &str) -> Result<usize, Invalid> {
    let count = count as i64;
    if (-count..count).contains(&index) {
        return Ok(index.rem_euclid(count) as usize);
    }
    Err(Invalid::new(key, format!("{index} is not one of the {part}'s {count} particles"))
        .hint(format!("count from 0 to {}, or back from the end with -1 to -{count}", count - 1)))
}

/// Checks a part's moving pins.
pub fn moves(moves: &[(i64, Path)], resolve: impl Fn(&str, i64) -> Result<usize, Invalid>) -> Checked {
    let mut moved = std::collections::BTreeSet::new();
    each("move", moves, |(index, path)| {
        let particle = resolve("pin", *index)?;
        path.validate("path")?;
        let twice = || Invalid::new("", format!("particle {particle} already has a path")).hint("keep one");
        moved.insert(particle).then_some(()).ok_or_else(twice)
    })
}
