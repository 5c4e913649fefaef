//! Files in and out.

mod document;
mod keys;
mod placement;
mod scene_file;
mod staged_file;
mod tables;
mod trajectory;

pub use scene_file::SceneFile;
pub use staged_file::StagedFile;
pub use trajectory::Trajectory;
