//! What the command, the page and the Python package have in common. It uses the library's public API alone, and is no
//! part of it.

#![allow(missing_debug_implementations, reason = "it is public only for the bindings")]

pub mod bench;
pub mod chart;
pub mod failure;
pub mod grades;
pub mod headline;
pub mod parts;
pub mod scenes;
pub mod strain;
pub mod verification;
pub mod viewer;
pub mod words;
