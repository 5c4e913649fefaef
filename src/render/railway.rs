//! The shapes of carts and tracks. A cart is one unit long, with x along the track, y up and z across.

use std::f32::consts::TAU;

use glam::{DVec3, Vec3};

use super::layout::{MeshVertex, NO_STRANDS, NOTHING, Style, fast};
use crate::scene::{Piece, Scene};

const BODY: [u8; 4] = fast([72, 200, 160]);
const TYRE: [u8; 4] = fast([64, 66, 74]);
const HUB: [u8; 4] = fast([225, 228, 232]);
const RAIL: [u8; 4] = fast([168, 174, 184]);
const SLEEPER: [u8; 4] = fast([116, 104, 104]);

const WHEEL_RADIUS: f32 = 0.14;
/// From the middle of the track to each rail.
const HALF_GAUGE: f32 = 0.26;
const RAIL_RADIUS: f32 = 0.018;
const SLEEPER_SPACING: f64 = 0.45;
const MOST_SLEEPERS: f64 = 5000.0;

/// A list of triangles.
pub fn cart_mesh() -> Vec<MeshVertex> {
    let mut mesh = Vec::new();
    let outline = [(-0.42, 0.17), (0.42, 0.17), (0.5, 0.52), (-0.5, 0.52)].map(|(x, y)| Vec3::new(x, y, 0.0));
    prism(&mut mesh, &outline, HALF_GAUGE - 0.04, BODY);
    for (x, z) in [(-0.27, -HALF_GAUGE), (-0.27, HALF_GAUGE), (0.27, -HALF_GAUGE), (0.27, HALF_GAUGE)] {
        let circle = |radius: f32| -> [Vec3; 24] {
            std::array::from_fn(|i| {
                Vec3::new(x, WHEEL_RADIUS + RAIL_RADIUS, z)
                    + glam::Vec2::from_angle(TAU * i as f32 / 24.0).extend(0.0) * radius
            })
        };
        prism(&mut mesh, &circle(WHEEL_RADIUS), 0.03, TYRE);
        prism(&mut mesh, &circle(0.55 * WHEEL_RADIUS), 0.036, HUB);
    }
    mesh
}

/// Adds a convex outline, counter-clockwise in x and y, thickened along z.
fn prism(mesh: &mut Vec<MeshVertex>, outline: &[Vec3], half_width: f32, colour: [u8; 4]) {
    let out = Vec3::Z * half_width;
    for (&a, &b) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let side = (b - a).cross(Vec3::Z).normalize();
        let triangles = [
            ([a - out, b - out, b + out], side),
            ([a - out, b + out, a + out], side),
            ([outline[0] + out, a + out, b + out], Vec3::Z),
            ([outline[0] - out, a - out, b - out], Vec3::NEG_Z),
        ];
        mesh.extend(
            triangles
                .into_iter()
                .flat_map(|(points, normal)| points.map(|point| MeshVertex { point, normal, colour, mark: NOTHING })),
        );
    }
}

/// For each piece, the directions along it and across it. The track stays level from side to side, and never flips,
/// so a cart is upside down at the top of a loop.
pub fn piece_axes(scene: &Scene, pieces: &[Piece]) -> Vec<[DVec3; 2]> {
    let mut axes: Vec<[DVec3; 2]> = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let along = piece.tangent();
        let level = scene.down().cross(along);
        let before = axes.last().filter(|_| pieces[index - 1].track == piece.track).map(|[_, across]| *across);
        // The steeper a piece, the less its level direction means, and the more it keeps to the piece before.
        let across =
            before.map_or(level, |before| 0.05 * before + level * level.dot(before).signum() * level.length_squared());
        let fallback = DVec3::Z.reject_from_normalized(along).normalize_or(DVec3::X);
        axes.push([along, across.reject_from_normalized(along).normalize_or(fallback)]);
    }
    axes
}

/// Rails and sleepers, as points that are each joined to the next by a cord.
pub fn track_cords(pieces: &[Piece], axes: &[[DVec3; 2]], cart_size: f64) -> Vec<(DVec3, Style)> {
    let mut cords = Vec::new();
    let mut add = |from: DVec3, to: DVec3, cord_colour| {
        let (cord_radius, lay) = (RAIL_RADIUS * cart_size as f32, [NO_STRANDS, 0.0, 0.0]);
        let cord = Style { cord_radius, cord_colour, lay, mark: NOTHING, ..Style::default() };
        cords.extend([(from, cord), (to, Style::default())]);
    };
    let total: f64 = pieces.iter().map(Piece::length).sum();
    let (spacing, gauge) =
        ((SLEEPER_SPACING * cart_size).max(total / MOST_SLEEPERS), f64::from(HALF_GAUGE) * cart_size);
    let mut next_sleeper = 0.0;
    for (piece, &[along, across]) in pieces.iter().zip(axes) {
        let [start, end] = piece.corners;
        let across_at_end = piece.neighbours[1].map_or(across, |next| axes[next as usize][1]);
        for side in [-gauge, gauge] {
            add(start + across * side, end + across_at_end * side, RAIL);
        }
        while next_sleeper <= piece.length() {
            let middle = start + along * next_sleeper;
            add(middle - across * gauge, middle + across * gauge, SLEEPER);
            next_sleeper += spacing;
        }
        next_sleeper -= piece.length();
    }
    cords
}
