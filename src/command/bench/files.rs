//! The folder that `bench` leaves.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tautline::StagedFile;

use crate::frontend::failure::{Failure, Outcome};

/// It holds the checksums of the other files, by which `bench` knows its own again.
const JSON: &str = "bench.json";

pub struct Files {
    folder: PathBuf,
    /// Besides the JSON.
    names: &'static [&'static str],
}

impl Files {
    /// The `usual` folder, or the next of its numbered names if that has other files in the way.
    pub fn in_usual_folder(usual: &str, names: &'static [&'static str]) -> Outcome<Self> {
        let is_free = |folder: &PathBuf| !folder.is_file() && in_the_way(folder, names).is_none();
        Self::create(&StagedFile::names_like(usual.as_ref()).find(is_free).unwrap_or_default(), names)
    }

    /// Fails before any time is spent, if they cannot be written.
    pub fn create(folder: &Path, names: &'static [&'static str]) -> Outcome<Self> {
        if let Some(other) = in_the_way(folder, names) {
            let hint = "move it away, or give `--out` another folder";
            return Err(Failure::Refused(format!(
                "{} was not written by `bench`, or has been changed since\n  hint: {hint}",
                other.display()
            )));
        }
        std::fs::create_dir_all(folder).map_err(|error| Failure::Refused(format!("{}: {error}", folder.display())))?;
        with_json(names).try_for_each(|name| StagedFile::create(folder.join(name)).map(drop))?;
        Ok(Self { folder: folder.into(), names })
    }

    /// `contents` are in the order of the names. Says what it wrote.
    pub fn write(self, mut contents: Vec<Vec<u8>>, mut json: Value) -> Outcome<String> {
        json["checksums"] =
            self.names.iter().zip(&contents).map(|(&name, bytes)| (name, crc32fast::hash(bytes))).collect();
        contents.push(format!("{json}\n").into_bytes());
        let fill = |(name, bytes): (&str, Vec<u8>)| {
            let mut file = StagedFile::create(self.folder.join(name))?;
            file.fill(|out| out.write_all(&bytes)).map(|()| file)
        };
        let filled: Vec<_> = with_json(self.names).zip(contents).map(fill).collect::<Result<_, _>>()?;
        Vec::from_iter(filled.into_iter().map(StagedFile::commit)).into_iter().collect::<Result<(), _>>()?;
        Ok(format!("{} in {}", Vec::from_iter(with_json(self.names)).join(", "), self.folder.display()))
    }
}

fn with_json(names: &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    names.iter().copied().chain([JSON])
}

/// A file in a folder that has one of the names, and is not as `bench` left it.
fn in_the_way(folder: &Path, names: &'static [&'static str]) -> Option<PathBuf> {
    let read = |path: &Path| path.is_file().then(|| std::fs::read(path).ok()).flatten();
    let json: Value =
        read(&folder.join(JSON)).and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let is_ours = |name: &str| match name == JSON {
        true => json["checksums"][names[0]].is_u64(),
        false => read(&folder.join(name)).is_some_and(|bytes| json["checksums"][name] == crc32fast::hash(&bytes)),
    };
    with_json(names).find(|name| folder.join(name).exists() && !is_ours(name)).map(|name| folder.join(name))
}

/// Of a report's rows. It has only numbers and words of our own, so a spreadsheet finds no formula in it.
pub fn csv(json: &Value) -> Vec<u8> {
    let mut text = String::new();
    for mut fields in json["rows"].as_array().into_iter().flatten().filter_map(Value::as_object).cloned() {
        fields.retain(|key, _| !["hardware", "kernels"].contains(&key.as_str()));
        if text.is_empty() {
            text = Vec::from_iter(fields.keys().cloned()).join(",") + "\n";
        }
        let cell = |value: &Value| if value.is_null() { String::new() } else { value.to_string() };
        text += &(Vec::from_iter(fields.values().map(cell)).join(",") + "\n");
    }
    text.into_bytes()
}
