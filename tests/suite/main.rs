//! Tests through the public API and the command. They share one binary, because linking wgpu is slow.

mod backends;
mod carts;
mod command;
mod contact;
mod friction;
mod implicit;
mod integrators;
mod knots;
mod machine;
mod mechanism_files;
mod networks;
mod pictures;
mod plots;
mod rods;
mod ropes;
mod scene_files;
mod springs;
mod support;
mod ties;
mod validation;
mod window;
mod working;
