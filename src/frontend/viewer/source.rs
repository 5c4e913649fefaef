//! The texts that a viewer's scene comes from.

use tautline::{Appearance, Kernel, SceneFile};

#[derive(Clone)]
pub struct Source {
    /// With the flags' and the panel's changes.
    pub file: SceneFile,
    pub kernel: Option<Kernel>,
}

impl Source {
    pub fn with(&self, key: &str, value: &str) -> Self {
        let mut source = self.clone();
        source.file.set(key, value);
        source
    }

    /// The scene's file, with this as its `[view]`.
    pub fn seen_as(&self, view: Appearance) -> SceneFile {
        let (mut file, degrees) = (self.file.clone(), |angle: Option<f64>| angle.unwrap_or_default().to_degrees());
        let keys = [
            ("yaw", format!("{:.1}", degrees(view.yaw))),
            ("pitch", format!("{:.1}", degrees(view.pitch))),
            ("zoom", format!("{:?}", view.zoom)),
            ("pan", format!("{:?}", view.pan.to_array())),
            ("colour_by", view.colour_by.map_or("none", |gauge| gauge.name()).into()),
            ("wireframe", view.wireframe.to_string()),
            ("trails", view.trails.to_string()),
            ("ground", view.ground.to_string()),
            ("shadows", view.shadows.to_string()),
        ];
        file.set("view", "{}");
        let range = view.range.map(|range| ("range", format!("{range:?}")));
        keys.into_iter().chain(range).for_each(|(key, value)| _ = file.set(format!("view.{key}"), value));
        file
    }
}
