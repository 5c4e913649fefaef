//! Files in and out.

mod cloth_table;
mod collider_table;
mod document;
mod keys;
mod mesh_keys;
mod obj;
mod placement;
mod rope_table;
mod scene_file;
mod staged_file;
mod tables;
mod text;
mod trajectory;
mod view_table;

pub use scene_file::SceneFile;
pub use staged_file::StagedFile;
pub use trajectory::Trajectory;
