//! Files in and out.

mod keys;
mod scene_file;
mod staged_file;
mod tables;
mod trajectory;

pub use scene_file::SceneFile;
pub(crate) use staged_file::StagedFile;
pub use trajectory::Trajectory;
