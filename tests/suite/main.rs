//! Tests through the public API and the command. They share one binary, because linking wgpu is slow.

mod backends;
mod command;
mod contact;
mod machine;
mod pictures;
mod ropes;
mod scene_files;
mod support;
mod window;
