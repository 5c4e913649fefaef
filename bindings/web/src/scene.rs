//! A scene as JavaScript gives it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_bytes::ByteBuf;
use tautline::frontend::scenes;
use tautline::frontend::viewer::source::Source;
use tautline::frontend::words::count;
use tautline::{Kernel, Scene, SceneFile};
use wasm_bindgen::JsValue;

use crate::{Answer, Thrown, from_js};

/// What stands for a kernel in messages.
const KERNEL: &str = "kernel.wgsl";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    name: Option<String>,
    /// With neither of these, the name is a built-in scene's.
    text: Option<String>,
    table: Option<toml::Table>,
    set: BTreeMap<String, String>,
    files: BTreeMap<String, ByteBuf>,
    kernel: Option<String>,
    most_particles: Option<usize>,
}

pub struct Given {
    pub source: Source,
    pub scene: Scene,
}

impl Given {
    pub fn new(input: JsValue) -> Answer<Self> {
        let Input { name, text, table, set, files, kernel, most_particles } = from_js(input)?;
        let name = name.unwrap_or(scenes::NAME.into());
        let file = match (text, &table) {
            (Some(text), _) => SceneFile::from_text(name, text),
            (None, Some(table)) => scenes::from_table(table),
            (None, None) => SceneFile::built_in(&name)?,
        };
        let mut file = file.with_files(files.into_iter().map(|(name, bytes)| (name, bytes.into_vec())));
        set.into_iter().for_each(|(key, value)| _ = file.set(key, value));
        if let (Some(most), Ok(scene)) = (most_particles, file.unplanned_scene())
            && scene.particle_count() > most
        {
            let [own, most] = [scene.particle_count(), most].map(count);
            return Err(Thrown(format!(
                "{}: is too large: it has {own} particles, and {most} are allowed",
                file.name()
            )));
        }
        let scene = file.scene().map_err(|it| if table.is_some() { scenes::without_place(it) } else { it })?;
        let kernel = kernel.map(|text| Kernel::from_text(KERNEL, &text)).transpose()?;
        Ok(Self { source: Source { file, kernel }, scene })
    }
}
