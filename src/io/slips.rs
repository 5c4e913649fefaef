//! Names the slips that a parser's own message would leave a mystery.

use crate::error::Invalid;

pub const BACKSLASHES: &str =
    "write the path in single quotes, as in 'C:\\meshes\\shirt.obj', or with / in place of \\";
pub const DECIMAL_POINT: &str = "write numbers with a decimal point, as in 0.5";

/// The cause and the hint, if a line that is not TOML has one of the usual slips in it.
pub fn in_line(line: &str) -> Option<Invalid> {
    if line.contains('\r') {
        return Some(
            Invalid::new("", "a line ends with a carriage return alone")
                .hint("save the file with LF or CRLF line endings"),
        );
    }
    let value = line.split_once('=')?.1.split('#').next()?;
    if value.split('"').skip(1).step_by(2).any(|quoted| quoted.contains('\\')) {
        return Some(Invalid::new("", "a backslash within double quotes starts an escape").hint(BACKSLASHES));
    }
    let bare = Vec::from_iter(value.split(['"', '\'']).step_by(2)).join(",");
    if let Some(unit) = bare.split([',', '[', ']', '{', '}', '=']).find_map(unit_after_number) {
        let hint = "write the number alone, in SI units: 5 mm is 0.005, and angles are in degrees";
        return Some(Invalid::new("", format!("the unit `{unit}` is typed after a number")).hint(hint));
    }
    has_decimal_comma(value.trim()).then(|| Invalid::new("", "the number has a decimal comma").hint(DECIMAL_POINT))
}

fn unit_after_number(item: &str) -> Option<&str> {
    let item = item.trim();
    let mut splits = item.char_indices().rev().take(40).map(|(at, _)| item.split_at(at));
    let is_number = |text: &str| text.trim().parse::<f64>().is_ok_and(f64::is_finite);
    let (_, unit) = splits.find(|(number, _)| is_number(number)).filter(|_| !is_number(item))?;
    unit.starts_with(|letter: char| letter.is_alphabetic() || "°%".contains(letter)).then_some(unit)
}

/// Whether a word is a number but for a comma between its digits.
pub fn has_decimal_comma(word: &str) -> bool {
    word.split_once(',').is_some_and(|(whole, part)| {
        whole.parse::<i64>().is_ok()
            && part.starts_with(|it: char| it.is_ascii_digit())
            && format!("{whole}.{part}").parse::<f64>().is_ok()
    })
}

/// The line, the key and the word, for each list of three in which one comma alone is squeezed between digits. It may
/// be two numbers, of which one has a decimal comma.
pub fn squeezed_commas(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    (1..).zip(text.lines()).filter_map(|(row, line)| {
        let (key, value) = line.split('#').next()?.split_once('=')?;
        let (first, second) = value.trim().strip_prefix('[')?.strip_suffix(']')?.split_once(", ")?;
        let word = [(first, second), (second, first)]
            .into_iter()
            .find(|(word, other)| has_decimal_comma(word.trim()) && !other.contains(','));
        Some((row, key.trim(), word?.0.trim()))
    })
}
