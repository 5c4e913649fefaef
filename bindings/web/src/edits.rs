//! Writes what the panel has changed into a scene's text, and keeps its comments.

use tautline::SceneFile;
use toml_edit::{DocumentMut, Item, Value};

/// A text that is not TOML, as CS184's is not, becomes TOML.
pub fn edited(file: &SceneFile) -> tautline::Result<String> {
    let Ok(mut document) = file.text().parse::<DocumentMut>() else { return file.flattened() };
    file.overrides().iter().for_each(|(key, value)| _ = set(document.as_item_mut(), key, value));
    Ok(document.to_string())
}

fn set(mut item: &mut Item, key: &str, value: &str) -> Option<()> {
    for part in key.split('.') {
        if item.is_none() {
            *item = toml_edit::table();
        }
        item = match part.parse::<usize>() {
            Ok(index) => item.get_mut(index),
            Err(_) => item.get_mut(part),
        }?;
    }
    let mut new = value.parse::<Value>().unwrap_or_else(|_| value.into());
    item.as_value().iter().for_each(|old| *new.decor_mut() = old.decor().clone());
    *item = if value.is_empty() { Item::None } else { Item::Value(new) };
    Some(())
}
