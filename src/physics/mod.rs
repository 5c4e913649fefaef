//! The laws that the solvers share: fields, air, friction, tracks, breaking and a program's controls. Each is written
//! once for each backend: in `reference`, in `cpu`, and in `shaders/physics`.

pub mod breaking;
pub mod cpu;
pub mod layout;
pub mod packed;
pub mod reference;
