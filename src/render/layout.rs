//! The data that the drawing shaders read.

use glam::{Mat4, Vec3};

use crate::model::layout::shared_with_shaders;

shared_with_shaders! {
    /// See `shaders/render/view.wgsl`.
    struct View {
        clip_from_scene: Mat4,
        eye: Vec3,
        pixel: f32,
        right: Vec3,
        _after_right: u32,
        up: Vec3,
        _after_up: u32,
    }
}

/// How one particle or collider looks: a vertex buffer beside the positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Style {
    pub ball_radius: f32,
    /// Of the segment to the next particle; zero if there is none.
    pub cord_radius: f32,
    /// In sRGB.
    pub ball_colour: [u8; 4],
    pub cord_colour: [u8; 4],
}

/// See `shaders/render/link.wgsl`.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LinkStyle {
    pub ends: [u32; 2],
    pub radius: f32,
    pub coil_radius: f32,
    pub turns: f32,
    /// Zero unless it is a band.
    pub slack_below: f32,
    pub colour: [u8; 4],
}

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct CartStyle {
    pub particle: u32,
    pub size: f32,
}

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct MeshVertex {
    pub point: Vec3,
    pub normal: Vec3,
    pub colour: [u8; 4],
}

/// See `shaders/render/cloth.wgsl`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ClothVertex {
    pub particle: u32,
    pub fan: [u32; 2],
    pub front: [u8; 4],
    pub back: [u8; 4],
}

#[cfg(test)]
#[test]
fn rust_and_wgsl_structs_have_one_layout() {
    LAYOUTS.iter().for_each(|layout| layout.assert_matches(include_str!("../../shaders/render/view.wgsl")));
}
