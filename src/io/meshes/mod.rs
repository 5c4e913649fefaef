//! Meshes and their animations, in the formats that people export.

mod gltf;
mod keys;
mod obj;
mod pc2;
mod ply;
mod stl;

use std::borrow::Cow;
use std::path::Path;

use super::tables::Built;
use super::{Location, slips};
use crate::error::{Invalid, Result};
use crate::scene::Mesh;
pub use keys::{MeshKeys, UP_AXES};
pub use obj::read_lines;

/// In bytes. It is that of a point cache too.
const LARGEST_BINARY: u64 = 2_000_000_000;
/// The `animation` that leaves a glTF file's mesh standing still.
const STILL: &str = "none";
/// It starts the name of a mesh that needs no file.
const BUILT_IN: &str = "built-in:";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Obj,
    Stl,
    Ply,
    Gltf,
    PointCache,
}

impl Format {
    /// OBJ files come with many endings.
    fn of(path: &Path) -> Self {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "stl" => Self::Stl,
            "ply" => Self::Ply,
            "gltf" | "glb" => Self::Gltf,
            "pc2" => Self::PointCache,
            _ => Self::Obj,
        }
    }
}

impl Mesh {
    /// Reads an OBJ, STL, PLY or glTF file, as its ending says, and keeps the order of its vertices. A glTF file's
    /// meshes become one, in the pose in which they stand.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(read(&Location::on_disk(path.as_ref()))?)
    }

    /// The same with an animation, for a collider. That is the path of a `.pc2` point cache, which has a sample for
    /// each of the scene's frames, or else the name of an animation in the mesh's own glTF file.
    pub fn open_animated(path: impl AsRef<Path>, animation: &str) -> Result<Self> {
        Ok(read_animated(&Location::on_disk(path.as_ref()), Some(animation), &Location::default())?)
    }
}

fn built_in(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_prefix(BUILT_IN)
}

fn read(path: &Location) -> Built<Mesh> {
    if let Some(name) = built_in(path) {
        return Mesh::made(name);
    }
    let mesh = match Format::of(path) {
        Format::Obj => return obj::read_mesh(path),
        Format::Stl => stl::read(&bytes(path)?),
        Format::Ply => ply::read(&bytes(path)?),
        Format::Gltf => gltf::Model::read(&bytes(path)?, path).and_then(|model| model.mesh()),
        Format::PointCache => Err(Invalid::new("", "a point cache has no faces").hint("give it as `animation`")),
    };
    mesh.and_then(with_faces).map_err(in_file(path))
}

/// The path of an animation starts from `folder`. With none, a glTF file plays its first.
fn read_animated(path: &Location, animation: Option<&str>, folder: &Location) -> Built<Mesh> {
    let (of_mesh, of_animation) = (|it: Invalid| it.within("mesh"), |it: Invalid| it.within("animation"));
    let file = animation.filter(|name| names_a_file("animation", name)).map(|name| folder.join(name));
    let (source, name) = match file {
        Some(ref file) if Format::of(file) == Format::Gltf => (file, None),
        Some(ref file) => {
            let mesh = read(path).map_err(of_mesh)?;
            let motion = bytes(file).and_then(|it| pc2::read(&it, mesh.vertices.len()).map_err(in_file(file)));
            return Ok(Mesh { motion: Some(motion.map_err(of_animation)?), ..mesh });
        }
        None if Format::of(path) == Format::Gltf && animation != Some(STILL) => (path, animation),
        None if animation.is_none_or(|name| name == STILL) => {
            let mesh = read(path).map_err(of_mesh)?;
            return Ok(Mesh { motion: mesh.motion.filter(|_| animation.is_none()), ..mesh });
        }
        None => {
            let hint = "give a `.pc2` point cache, or a glTF file as the `mesh` and the name of one of its animations";
            return Err(Invalid::new("animation", "is not a point cache").hint(hint));
        }
    };
    let mesh = read(path).map_err(of_mesh)?;
    let motion = bytes(source).and_then(|it| {
        gltf::Model::read(&it, source)
            .and_then(|model| model.motion(name, mesh.vertices.len()))
            .map_err(in_file(source))
    });
    Ok(Mesh { motion: motion.map_err(if animation.is_some() { of_animation } else { of_mesh })?, ..mesh })
}

/// Whether the value of a key in a scene file is a path.
pub fn names_a_file(key: &str, value: &str) -> bool {
    match key {
        "mesh" => built_in(Path::new(value)).is_none(),
        "animation" => matches!(Format::of(Path::new(value)), Format::PointCache | Format::Gltf),
        _ => false,
    }
}

fn with_faces(mesh: Mesh) -> Built<Mesh> {
    if mesh.faces.is_empty() { Err(Invalid::new("", "it has no faces")) } else { Ok(mesh) }
}

fn in_file(path: &Path) -> impl Fn(Invalid) -> Invalid {
    move |it| Invalid { cause: format!("{}: {}", path.display(), printable(&it.cause, 300)), ..it }
}

/// A reader's message may quote a file's bytes.
fn printable(text: &str, most: usize) -> String {
    text.chars().map(|it| if it == '\n' { ' ' } else { it }).filter(|it| !it.is_control()).take(most).collect()
}

fn cut_short(cause: impl std::fmt::Display) -> Invalid {
    Invalid::new("", format!("it is cut short: {cause}")).hint("export or copy it again")
}

fn bytes(path: &Location) -> Built<Cow<'_, [u8]>> {
    path.bytes(LARGEST_BINARY, "a mesh or a point cache").map_err(|error| unread(path, &error))
}

fn unread(path: &Path, error: &crate::error::Error) -> Invalid {
    match path.to_string_lossy() {
        // Such as the `\t` of "meshes\top.obj".
        name if name.contains(char::is_control) => {
            Invalid::new("", format!("there is no file {name:?}: a backslash within double quotes starts an escape"))
                .hint(slips::BACKSLASHES)
        }
        _ => Invalid::new("", error.to_string()),
    }
}
