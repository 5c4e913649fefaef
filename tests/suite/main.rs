//! Tests through the public API and the command. They share one binary, because linking wgpu is slow.

mod air;
mod backends;
mod bench;
mod carts;
mod cloth;
mod cloth_contact;
mod cloth_files;
mod command;
mod contact;
#[cfg(target_os = "linux")]
mod desktop;
mod films;
mod friction;
mod hands;
mod implicit;
mod integrators;
mod knots;
mod looks;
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
mod tangles;
mod tearing;
mod ties;
mod validation;
#[cfg(target_os = "linux")]
mod window;
mod working;
