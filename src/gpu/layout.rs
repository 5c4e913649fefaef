//! Structs that Rust and WGSL share. They are declared once, in Rust, and their WGSL is written from that.

use bytemuck::Pod;
use glam::{Mat4, Vec2, Vec3, Vec4};

/// A type as WGSL sees it.
#[derive(Clone, Debug)]
pub enum Type {
    /// So many of a scalar. One is the scalar itself.
    Vector(&'static str, usize),
    Matrix,
    Array(Box<Type>, usize),
    /// Each field has its name and its offset in bytes.
    Struct {
        name: &'static str,
        size: usize,
        fields: Vec<(&'static str, usize, Type)>,
    },
}

pub trait Shared: Pod {
    fn wgsl_type() -> Type;
}

macro_rules! plain {
    ($($own:ty => $kind:expr),*) => {$(
        impl Shared for $own {
            fn wgsl_type() -> Type {
                $kind
            }
        }
    )*};
}

plain! {
    u32 => Type::Vector("u32", 1), f32 => Type::Vector("f32", 1), Vec2 => Type::Vector("f32", 2),
    Vec3 => Type::Vector("f32", 3), Vec4 => Type::Vector("f32", 4), Mat4 => Type::Matrix
}

impl<T: Shared, const N: usize> Shared for [T; N]
where
    Self: Pod,
{
    fn wgsl_type() -> Type {
        match T::wgsl_type() {
            Type::Vector(scalar, 1) if N <= 4 => Type::Vector(scalar, N),
            element => Type::Array(element.into(), N),
        }
    }
}

/// Declares structs for both languages, and a function `types` that lists them. A field whose name starts with `_` is
/// the padding that WGSL adds by itself.
macro_rules! shared_with_shaders {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $name { $($(#[$field_doc])* pub $field: $kind,)* }

            impl $crate::gpu::layout::Shared for $name {
                fn wgsl_type() -> $crate::gpu::layout::Type {
                    let mut fields = vec![$((
                        stringify!($field),
                        std::mem::offset_of!($name, $field),
                        <$kind as $crate::gpu::layout::Shared>::wgsl_type(),
                    ),)*];
                    fields.retain(|field| !field.0.starts_with('_'));
                    $crate::gpu::layout::Type::Struct { name: stringify!($name), size: size_of::<$name>(), fields }
                }
            }
        )*

        pub fn types() -> Vec<$crate::gpu::layout::Type> {
            vec![$(<$name as $crate::gpu::layout::Shared>::wgsl_type(),)*]
        }
    };
}
pub(crate) use shared_with_shaders;

impl Type {
    pub fn name(&self) -> String {
        match self {
            Self::Vector(scalar, 1) => scalar.to_string(),
            Self::Vector(scalar, count) => format!("vec{count}<{scalar}>"),
            Self::Matrix => "mat4x4<f32>".into(),
            Self::Array(element, count) => format!("array<{}, {count}>", element.name()),
            Self::Struct { name, .. } => name.to_string(),
        }
    }

    /// In words of four bytes.
    pub fn words(&self) -> usize {
        match self {
            Self::Vector(_, count) => *count,
            Self::Matrix => 16,
            Self::Array(element, count) => element.words() * count,
            Self::Struct { size, .. } => size / 4,
        }
    }

    /// Each field or element: how WGSL picks it out, its first word, and its type.
    pub fn members(&self) -> Vec<(String, usize, &Self)> {
        match self {
            Self::Vector(..) | Self::Matrix => Vec::new(),
            Self::Array(element, count) => {
                (0..*count).map(|at| (format!("[{at}]"), at * element.words(), &**element)).collect()
            }
            Self::Struct { fields, .. } => {
                fields.iter().map(|(name, offset, kind)| (format!(".{name}"), offset / 4, kind)).collect()
            }
        }
    }

    /// Empty unless it is a struct.
    pub fn declaration(&self) -> String {
        let Self::Struct { name, fields, .. } = self else { return String::new() };
        let fields = String::from_iter(fields.iter().map(|(field, _, kind)| format!("{field}: {}, ", kind.name())));
        format!("struct {name} {{ {fields}}}\n")
    }
}

/// Panics unless WGSL lays each of some structs out as Rust does.
#[cfg(test)]
pub fn assert_alike(types: &[Type]) {
    let source = String::from_iter(types.iter().map(Type::declaration));
    let module = naga::front::wgsl::parse_str(&source).unwrap();
    for own in types {
        let found = module.types.iter().find(|(_, kind)| kind.name == Some(own.name())).unwrap();
        let naga::TypeInner::Struct { members, span } = &found.1.inner else { panic!("{own:?}") };
        let offsets = members.iter().map(|member| member.offset as usize / 4);
        assert!(offsets.eq(own.members().iter().map(|it| it.1)) && *span as usize == 4 * own.words(), "{own:?}");
    }
}
