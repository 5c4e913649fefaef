//! The CSV files. Each has digits enough to read back exactly.

use glam::DVec3;

use super::{Export, StagedFile};
use crate::error::Result;
use crate::simulation::{PinForce, Simulation, Tension};
use crate::state::State;

enum Table {
    Particles,
    Links,
    Pins,
}

pub fn particles(file: &mut StagedFile) -> Result<Box<dyn Export>> {
    start(file, Table::Particles, "particle,x,y,z,vx,vy,vz")
}

pub fn links(file: &mut StagedFile) -> Result<Box<dyn Export>> {
    start(file, Table::Links, "a,b,tension")
}

pub fn pins(file: &mut StagedFile) -> Result<Box<dyn Export>> {
    start(file, Table::Pins, "particle,fx,fy,fz")
}

fn start(file: &mut StagedFile, table: Table, headings: &str) -> Result<Box<dyn Export>> {
    file.fill(|out| writeln!(out, "frame,t,{headings}"))?;
    Ok(Box::new(table))
}

impl Export for Table {
    fn write(&mut self, file: &mut StagedFile, simulation: &Simulation, state: &State) -> Result<()> {
        let moment = format!("{},{:?}", state.frame, state.time);
        match self {
            Self::Particles => state.samples().enumerate().try_for_each(|(particle, sample)| {
                let ([x, y, z], [vx, vy, vz]) = (sample.position.to_array(), sample.velocity.to_array());
                file.fill(|out| writeln!(out, "{moment},{particle},{x:?},{y:?},{z:?},{vx:?},{vy:?},{vz:?}"))
            }),
            Self::Links => {
                simulation.tensions(state)?.into_iter().try_for_each(|Tension { particles: [a, b], newtons }| {
                    file.fill(|out| writeln!(out, "{moment},{a},{b},{newtons:?}"))
                })
            }
            Self::Pins => simulation.pin_forces(state)?.into_iter().try_for_each(|PinForce { particle, force }| {
                let DVec3 { x, y, z } = force;
                file.fill(|out| writeln!(out, "{moment},{particle},{x:?},{y:?},{z:?}"))
            }),
        }
    }
}
