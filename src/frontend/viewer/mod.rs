//! The viewer, but for its controls and its surface: the window and the page each add their own.

pub mod clock;
pub mod graphs;
pub mod input;
pub mod lens;
mod overlay;
pub mod session;
pub mod settings;
pub mod source;
pub mod status;
