//! The files that hold the last frame alone.

use std::io::{self, Write};

use glam::DVec3;

use super::{Export, StagedFile, paraview};
use crate::error::Result;
use crate::scene::Scene;
use crate::simulation::{BodyReading, Simulation, Tension};
use crate::state::State;

/// One frame, as the formats with meshes need it.
#[derive(Default)]
pub struct Shape {
    pub positions: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
    pub triangles: Vec<[usize; 3]>,
    /// The springs, rods and rope segments that are whole.
    pub lines: Vec<[usize; 2]>,
    /// Of those and of the cloths' threads, if they were asked for.
    pub tensions: Vec<Tension>,
}

impl Shape {
    pub fn of(simulation: &Simulation, state: &State, with_tensions: bool) -> Result<Self> {
        let lines = simulation.scene().constraints().enumerate().filter(|(number, _)| state.is_intact(*number));
        let shape = Self {
            positions: state.positions().into(),
            velocities: state.velocities().into(),
            triangles: simulation.triangles(state)?,
            lines: lines.map(|(_, line)| line.ends).collect(),
            tensions: if with_tensions { simulation.all_tensions(state)? } else { Vec::new() },
        };
        Ok(shape.with_bodies(simulation.scene(), state))
    }

    /// Their vertices come after the particles.
    pub fn with_bodies(mut self, scene: &Scene, state: &State) -> Self {
        for (body, now) in scene.bodies.iter().zip(BodyReading::all(scene, state)) {
            let ((vertices, triangles), first) = (body.triangles(), self.positions.len());
            self.triangles.extend(triangles.iter().map(|it| it.map(|corner| first + corner)));
            for arm in vertices.iter().map(|&vertex| now.turn * vertex) {
                self.positions.push(now.position + arm);
                self.velocities.push(now.velocity + now.spin.cross(arm));
            }
        }
        self
    }

    /// The particles that are in no triangle and no line.
    pub fn strays(&self) -> Vec<usize> {
        let mut is_stray = vec![true; self.positions.len()];
        self.triangles
            .iter()
            .flatten()
            .chain(self.lines.iter().flatten())
            .for_each(|&particle| is_stray[particle] = false);
        (0..is_stray.len()).filter(|&particle| is_stray[particle]).collect()
    }
}

struct Still {
    is_obj: bool,
    shape: Shape,
}

pub fn obj(_: &mut StagedFile) -> Result<Box<dyn Export>> {
    Ok(Box::new(Still { is_obj: true, shape: Shape::default() }))
}

pub fn vtp(_: &mut StagedFile) -> Result<Box<dyn Export>> {
    Ok(Box::new(Still { is_obj: false, shape: Shape::default() }))
}

impl Export for Still {
    fn write(&mut self, _: &mut StagedFile, simulation: &Simulation, state: &State) -> Result<()> {
        self.shape = Shape::of(simulation, state, !self.is_obj)?;
        Ok(())
    }

    fn is_still(&self) -> bool {
        true
    }

    fn close(&mut self, file: &mut StagedFile) -> Result<()> {
        file.fill(|out| if self.is_obj { write_obj(out, &self.shape) } else { paraview::write(out, &self.shape) })
    }
}

/// With digits enough to read back exactly.
fn write_obj(out: &mut dyn Write, shape: &Shape) -> io::Result<()> {
    shape.positions.iter().try_for_each(|DVec3 { x, y, z }| writeln!(out, "v {x:?} {y:?} {z:?}"))?;
    shape.triangles.iter().try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))?;
    // Blender drops a vertex that nothing uses, and a point cache then no longer fits.
    let strays = shape.strays().into_iter().map(|particle| [particle; 2]);
    shape.lines.iter().copied().chain(strays).try_for_each(|[a, b]| writeln!(out, "l {} {}", a + 1, b + 1))
}
