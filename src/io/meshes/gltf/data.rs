//! A glTF file and the numbers in its buffers. The crate trusts a few things that it does not validate, so those are
//! checked here.

use gltf::accessor::{DataType, Item, Iter};
use gltf::json::validation::Checked;
use gltf::{Accessor, Document, Gltf, buffer};

use crate::error::Invalid;
use crate::io::meshes::{self, cut_short};
use crate::io::tables::Built;
use crate::io::{Location, text};

/// Of one accessor. A sparse one takes no room in the file.
const MOST_ITEMS: usize = 100_000_000;
/// Extensions whose names have one of these change nothing that is read here.
const OF_LOOKS: [&str; 4] = ["material", "texture", "light", "KHR_mesh_quantization"];

pub struct Data {
    pub document: Document,
    buffers: Vec<buffer::Data>,
}

pub fn malformed(cause: impl std::fmt::Display) -> Invalid {
    Invalid::new("", cause.to_string()).hint("export it again as glTF 2.0")
}

fn explain(error: gltf::Error) -> Invalid {
    use gltf::binary::Error::{ChunkLength, Io, Length};
    match error {
        gltf::Error::Deserialize(ref json) if json.is_eof() => cut_short(error),
        gltf::Error::Binary(Length { .. } | ChunkLength { .. } | Io(_)) => cut_short(error),
        _ => malformed(error),
    }
}

fn beside(path: &Location, uri: &str) -> Built<Vec<u8>> {
    let file = urlencoding::decode(uri).ok().filter(|_| !uri.contains(':')).map(|name| path.folder().join(&name));
    let missing = || Invalid::new("", format!("its buffer `{uri}` is not beside it")).hint("copy that file too");
    Ok(meshes::bytes(&file.filter(Location::is_file).ok_or_else(missing)?)?.into_owned())
}

impl Data {
    /// Buffers in other files lie beside `path`.
    pub fn read(bytes: &[u8], path: &Location) -> Built<Self> {
        let text = (!bytes.starts_with(b"glTF")).then(|| text::decode(bytes));
        let content = text.as_ref().map_or(bytes, |text| text.as_bytes());
        let Gltf { document, mut blob } = Gltf::from_slice_without_validation(content).map_err(explain)?;
        let mut root = document.into_json();
        if let Some(name) = root.extensions_required.iter().find(|name| !OF_LOOKS.iter().any(|it| name.contains(it))) {
            return Err(
                Invalid::new("", format!("it needs the extension {name}")).hint("export it without compression")
            );
        }
        let mut attributes = root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|it| it.attributes.values());
        let mut targets = root.animations.iter().flat_map(|animation| &animation.channels).map(|it| &it.target);
        if attributes.any(|accessor| accessor.value() >= root.accessors.len())
            || targets.any(|target| target.node.value() >= root.nodes.len() || matches!(target.path, Checked::Invalid))
        {
            return Err(malformed("a mesh or an animation names something that is not there"));
        }
        root.extensions_required.clear();
        let document = Document::from_json(root).map_err(explain)?;
        let read = |buffer: gltf::Buffer| {
            let data = match buffer.source() {
                buffer::Source::Uri(uri) if !uri.starts_with("data:") => buffer::Data(beside(path, uri)?),
                source => buffer::Data::from_source_and_blob(source, None, &mut blob).map_err(explain)?,
            };
            if data.len() < buffer.length() {
                return Err(cut_short(format!(
                    "buffer {} has {} of its {} bytes",
                    buffer.index(),
                    data.len(),
                    buffer.length()
                )));
            }
            Ok(data)
        };
        Ok(Self { buffers: document.buffers().map(read).collect::<Built<_>>()?, document })
    }

    /// An accessor's numbers, which must come so many at a time.
    pub fn numbers(&self, accessor: Accessor, width: usize) -> Built<Vec<f64>> {
        let counts = || accessor.sparse().map(|sparse| sparse.count()).into_iter().chain([accessor.count()]);
        let sparse_views = || accessor.sparse().into_iter().flat_map(|it| [it.indices().view(), it.values().view()]);
        let fits = |view: buffer::View| view.offset().saturating_add(view.length()) <= view.buffer().length();
        let is_sound = accessor.dimensions().multiplicity() == width
            && counts().all(|count| (1..MOST_ITEMS / width).contains(&count))
            && accessor.view().is_none_or(|view| {
                accessor.offset() < view.length() && view.stride().is_none_or(|it| it >= accessor.size())
            })
            && sparse_views().all(|view| view.stride().is_none())
            && sparse_views().chain(accessor.view()).all(fits);
        let read =
            |own: fn(&Self, Accessor) -> Option<Vec<f64>>| is_sound.then(|| own(self, accessor.clone())).flatten();
        let all = match width {
            1 => read(Self::widened::<1>),
            2 => read(Self::widened::<2>),
            3 => read(Self::widened::<3>),
            4 => read(Self::widened::<4>),
            _ => read(|data, accessor| {
                let matrices =
                    (accessor.data_type() == DataType::F32).then(|| data.items::<[[f32; 4]; 4]>(accessor))??;
                Some(matrices.flatten().flatten().map(f64::from).collect())
            }),
        };
        let all = all.filter(|all| all.len() == width * accessor.count() && all.iter().all(|it| it.is_finite()));
        all.ok_or_else(|| malformed(format!("accessor {} does not hold what it should", accessor.index())))
    }

    fn items<T: Item>(&self, accessor: Accessor) -> Option<Iter<'_, T>> {
        Iter::new(accessor, |buffer| self.buffers.get(buffer.index()).map(|data| &data[..]))
    }

    fn widened<const N: usize>(&self, accessor: Accessor) -> Option<Vec<f64>> {
        fn of<T: Copy + Into<f64>, const N: usize>(data: &Data, accessor: Accessor, whole: f64) -> Option<Vec<f64>>
        where
            Tuple<T, N>: Item,
        {
            let (unit, least) = if accessor.normalized() { (whole, -1.0) } else { (1.0, f64::NEG_INFINITY) };
            let real = move |number: T| if number.into() < least * unit { least } else { number.into() / unit };
            Some(data.items::<Tuple<T, N>>(accessor)?.flat_map(|it| it.0.map(real)).collect())
        }
        match accessor.data_type() {
            _ if accessor.view().is_none() && accessor.sparse().is_none() => Some(vec![0.0; N * accessor.count()]),
            DataType::I8 => of::<i8, N>(self, accessor, i8::MAX.into()),
            DataType::U8 => of::<u8, N>(self, accessor, u8::MAX.into()),
            DataType::I16 => of::<i16, N>(self, accessor, i16::MAX.into()),
            DataType::U16 => of::<u16, N>(self, accessor, u16::MAX.into()),
            DataType::U32 => of::<u32, N>(self, accessor, 1.0),
            DataType::F32 => of::<f32, N>(self, accessor, 1.0),
        }
    }
}

/// The crate has an item for each width, and none for any width.
struct Tuple<T, const N: usize>([T; N]);

impl<T: Item, const N: usize> Item for Tuple<T, N> {
    fn from_slice(bytes: &[u8]) -> Self {
        Self(std::array::from_fn(|at| T::from_slice(&bytes[at * size_of::<T>()..])))
    }

    fn zero() -> Self {
        Self(std::array::from_fn(|_| T::zero()))
    }
}
