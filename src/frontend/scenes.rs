//! The ways in which a scene is given: by a name, by a path, or as a table of the file's keys.

use std::path::Path;

use tautline::{Error, Result, SceneFile};

/// What stands for a table in messages.
pub const NAME: &str = "scene";

/// A file if there is one by that name, else a built-in scene.
pub fn open(scene: &Path) -> Result<SceneFile> {
    let looks_like_a_path = scene.extension().is_some() || scene.components().count() > 1;
    if looks_like_a_path || (scene.exists() && !scene.is_dir()) {
        return SceneFile::open(scene);
    }
    SceneFile::built_in(&scene.to_string_lossy()).map_err(|error| match error {
        Error::Invalid(mut unknown) => {
            unknown.cause += if scene.is_dir() { ", and that is a folder, not a file" } else { ", and no file either" };
            let with_ending = scene.with_extension("toml");
            if with_ending.is_file() {
                unknown.hint = Some(format!("did you mean `{}`?", with_ending.display()));
            }
            Error::Invalid(unknown)
        }
        other => other,
    })
}

pub fn from_table(table: &toml::Table) -> SceneFile {
    SceneFile::from_text(NAME, table.to_string())
}

/// Nobody has seen the text of a file that came from a table, so an error names the key and no line.
pub fn without_place(mut error: Error) -> Error {
    if let Error::Invalid(invalid) = &mut error {
        invalid.place = None;
    }
    error
}

/// A file with one table of some kind.
pub fn of_one_part(kind: String, keys: toml::Table) -> SceneFile {
    from_table(&toml::Table::from_iter([(kind, vec![keys].into())]))
}
