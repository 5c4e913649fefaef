//! One number as a program or a spreadsheet printed it, and how finely.

use std::borrow::Cow;

/// How finely the numbers of a column were printed: to so many digits, or to so many places, whichever is coarser.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Digits {
    significant: i32,
    /// The power of ten of the last place.
    finest: i32,
}

impl Digits {
    /// Before any number has been seen.
    pub const NONE: Self = Self { significant: 1, finest: 0 };
    pub const DOUBLE: Self = Self { significant: 16, finest: -300 };
    pub const SINGLE: Self = Self { significant: 7, finest: -45 };

    pub fn finer(self, other: Self) -> Self {
        Self { significant: self.significant.max(other.significant), finest: self.finest.min(other.finest) }
    }

    /// The most by which printing can have changed a value.
    pub fn rounding(self, value: f64) -> f64 {
        let leading = value.abs().clamp(f64::MIN_POSITIVE, f64::MAX).log10().floor() as i32;
        0.5 * 10_f64.powi(self.finest.max(leading + 1 - self.significant))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub value: f64,
    pub digits: Digits,
    /// Its decimal point or comma.
    pub mark: Option<char>,
}

pub fn number(cell: &str) -> Option<Number> {
    let mark = cell.bytes().find(|byte| b".,".contains(byte)).map(char::from);
    // Some locales have a minus sign of their own, and Fortran has `D` for an exponent.
    let plain = match cell.is_ascii() && !cell.contains([',', 'D', 'd']) {
        true => Cow::Borrowed(cell),
        false => cell.replace(',', ".").replace('−', "-").replace(['D', 'd'], "e").into(),
    };
    let Ok(value) = plain.parse::<f64>() else {
        return is_not_finite(cell).then_some(Number { value: f64::NAN, digits: Digits::NONE, mark: None });
    };
    if !value.is_finite() {
        return Some(Number { value, digits: Digits::NONE, mark: None });
    }
    let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((&plain, "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len()).min(400) as i32;
    let significant = mantissa.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').count();
    let finest = exponent.parse::<i16>().map_or(0, i32::from) - places;
    Some(Number { value, digits: Digits { significant: significant.min(16) as i32, finest }, mark })
}

/// As C runtimes, .NET and spreadsheets print it.
fn is_not_finite(cell: &str) -> bool {
    let word = cell.trim_start_matches(['-', '+', '−']).to_lowercase();
    ["nan(", "1.#", "1,#", "∞", "#num!", "#div/0!"].iter().any(|start| word.starts_with(start))
}

#[cfg(test)]
#[test]
fn rounding_follows_the_way_that_numbers_were_printed() {
    let rounding = |cells: &[&str], value: f64| {
        cells.iter().fold(Digits::NONE, |all, cell| all.finer(number(cell).unwrap().digits)).rounding(value)
    };
    for (cells, value, expected) in [
        (&["12.500000", "0.000100"][..], 0.003, 5e-7),
        (&["12.5", "1.23457e-09", "3"], 250.0, 5e-4),
        (&["12,5", "1,23457E-09"], 0.003, 5e-9),
        (&["−1.5D+01"], 15.0, 0.5),
        (&["1"], f64::INFINITY, 5e307),
    ] {
        assert!((rounding(cells, value) / expected - 1.0).abs() < 1e-9, "{cells:?}");
    }
    assert!(["nan", "-nan(ind)", "1.#INF00", "-∞", "Infinity"].iter().all(|it| !number(it).unwrap().value.is_finite()));
    assert!(["", "x", "1.234,5", "1 2", "info"].iter().all(|cell| number(cell).is_none()));
}
