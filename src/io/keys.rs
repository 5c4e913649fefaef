//! Dotted keys such as `rope.0.pin`: finding one in a file's text, and setting one in its parsed form.

use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};
use toml::{Spanned, Table, Value};

use crate::error::Invalid;

/// The line and column of a byte, each counted from 1.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
}

/// The byte at which a key stands or, if it is absent, the nearest table that would hold it; and whether the key
/// itself was found.
pub fn locate(text: &str, key: &str) -> (Option<usize>, bool) {
    let root = Spanned::new(0..0, DeValue::Table(DeTable::parse(text).map(Spanned::into_inner).unwrap_or_default()));
    let (mut value, mut found) = (&root, None);
    for part in key.split('.') {
        let inner = match value.get_ref() {
            DeValue::Table(table) => table.get_key_value(part).map(|(name, inner)| (name.span().start, inner)),
            DeValue::Array(array) => {
                part.parse().ok().and_then(|i: usize| array.get(i)).map(|inner| (inner.span().start, inner))
            }
            _ => None,
        };
        let Some((offset, inner)) = inner else { return (found, false) };
        (value, found) = (inner, Some(offset));
    }
    (found, true)
}

/// Sets a key to a value written as in TOML. Text needs no quotes, and an empty value removes the key.
pub fn set(root: &mut Value, key: &str, value: &str) -> Result<(), Invalid> {
    /// As deep as the TOML parser lets a file nest.
    const DEEPEST: usize = 80;
    if key.split('.').count() > DEEPEST {
        return Err(Invalid::new("", format!("a key has more than {DEEPEST} parts, which is the limit")));
    }
    let mut slot = root;
    let mut parts = key.split('.').peekable();
    while let Some(part) = parts.next() {
        slot = match slot {
            Value::Array(array) => {
                let hint = format!("there are {}, numbered from 0, as in rope.0.particles", array.len());
                let entry = part.parse().ok().and_then(|index: usize| array.get_mut(index));
                entry.ok_or_else(|| Invalid::new(key, format!("the list has no entry `{part}`")).hint(hint))?
            }
            Value::Table(_) if part.parse::<usize>().is_ok() => {
                return Err(Invalid::new(key, format!("the scene has no such list with an entry `{part}`")));
            }
            Value::Table(table) => {
                if value.is_empty() && parts.peek().is_none() {
                    let absent = || {
                        Invalid::new(key, "there is no such key to remove").hint("write a value after `=` to set one")
                    };
                    return table.remove(part).map(drop).ok_or_else(absent);
                }
                table.entry(part).or_insert_with(|| Table::new().into())
            }
            _ => return Err(Invalid::new(key, format!("`{part}` is inside a value that has no keys"))),
        };
    }
    *slot = value.parse().unwrap_or_else(|_| value.into());
    Ok(())
}

/// The key at which serde stopped.
pub fn dotted(path: &serde_path_to_error::Path) -> String {
    let part = |segment: &Segment| match segment {
        Segment::Seq { index } => index.to_string(),
        other => other.to_string(),
    };
    path.iter().map(part).collect::<Vec<_>>().join(".")
}
