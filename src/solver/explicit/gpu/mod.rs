//! The explicit methods on a device. A tile that no link leaves takes a batch of substeps in one dispatch.

mod calls;
pub mod own_kernel;
pub mod pages;
mod shader;

use glam::Vec4;

use super::packed::Model;
use super::packed::layout::{Motion, Page, Rest, Trial, Work};
use super::stage::Stages;
use crate::error::{Error, Result};
use crate::gpu::buffers::{Access, Bindings, Buffers, CURSORS};
use crate::gpu::commands::{Commands, Dispatch, Span};
use crate::gpu::composer::Shader;
use crate::gpu::download::rows;
use crate::gpu::{Gpu, pacing};
use crate::model::controls::Edit;
use crate::physics::layout::Params;
use crate::physics::packed::{edits, forces};
use crate::scene::Scene;
use crate::solver::device::{LOOP_BUDGET, MOST_SUBSTEPS};
use crate::solver::interface::{Column, Exposed, OnDevice, Order, Positions, Solver};
use crate::solver::schedule::BATCH;
use crate::state::State;
use calls::Calls;
use own_kernel::Kernel;
use pages::{LARGEST_TILE, Mode, Plan};

pub struct Explicit {
    model: Model,
    buffers: Buffers,
    positions: wgpu::Buffer,
    motions: wgpu::Buffer,
    pages: Vec<BoundPage>,
    shader: Shader,
    calls: Calls,
    /// The invocations in a resident workgroup, the substeps in a batch, and the turns of the loops in one of those.
    tile_size: usize,
    batch: u32,
    turns: usize,
    dispatches: Dispatches,
}

struct BoundPage {
    mode: Mode,
    /// Its particles; and those with what the passes leave for each other, if it is staged.
    particles: Bindings,
    all: Bindings,
    works: Option<Span>,
    tiles: u32,
}

/// Those of one program.
#[derive(Default)]
struct Dispatches {
    program: Stages,
    /// At the start of a batch, in each of its substeps, and at its end.
    parts: [Vec<Dispatch>; 3],
}

impl Explicit {
    pub fn new(gpu: &Gpu, scene: &Scene, program: &Stages, kernel: Option<&Kernel>) -> Result<Self> {
        let (model, count) = (Model::new(scene), scene.particle_count());
        let turns = shader::turns(scene, &model, program);
        let resident_substeps = if scene.rules.gathers() { 0 } else { ((LOOP_BUDGET / turns) as u32).min(BATCH) };
        let plan = Plan::new(scene, &gpu.device().limits(), resident_substeps > 0)?;
        if plan.pages.len() > if scene.rules.gathers() { 1 } else { CURSORS as usize } {
            return Err(Error::TooLarge("a course's rules need all particles in one dispatch".into()));
        }
        let (mut tables, batch) =
            (shader::tables(scene, &model, program), if resident_substeps > 0 { resident_substeps } else { BATCH });
        let pages = plan
            .pages
            .iter()
            .map(|it| Page { first_tile: it.tiles.start as u32, first_particle: it.particles.start as u32 });
        let pages = pages.cycle().take(plan.pages.len().max(model.colours.len()));
        tables.add("pages", &Vec::from_iter(pages));
        tables.add("tiles", &plan.tiles_with_linkages(&model));
        tables.add_value("batch", batch);
        let shader = shader::shader(&model, &tables, kernel);
        let mut buffers = Buffers::for_solver(gpu, tables, 1 + shader::bucket_count(scene))?;
        let motions = buffers.add_paged::<Motion>("particles' motions", count)?;
        let positions = buffers.add_paged::<Vec4>("particles' positions", count)?;
        let rests = buffers.add_paged::<Rest>("particles' constants", count)?;
        gpu.upload(&rests, model.rest(scene))?;
        let calls =
            Calls { colours: model.colours.len(), own_step: kernel.filter(|it| it.has_step).map(|_| program.clone()) };
        let mut pages = Vec::new();
        for page in &plan.pages {
            let mut spans = vec![
                (Span::rows::<Vec4>(&positions, page.particles.clone()), Access::Write),
                (Span::rows::<Motion>(&motions, page.particles.clone()), Access::Write),
                (Span::rows::<Rest>(&rests, page.particles.clone()), Access::Read),
            ];
            if page.mode == Mode::Staged {
                let trials = if calls.makes_trials(program) { page.particles.len() } else { 1 };
                spans
                    .push((Span::whole(&buffers.add::<Work>("stages' results", page.particles.len())?), Access::Write));
                spans.push((Span::whole(&buffers.add::<Trial>("method's trials", trials)?), Access::Write));
            }
            let (particles, all, works) =
                (gpu.bind(&spans[..3]), gpu.bind(&spans), spans.get(3).map(|it| it.0.clone()));
            pages.push(BoundPage { mode: page.mode, particles, all, works, tiles: page.tiles.len() as u32 });
        }
        let (tile_size, dispatches) = (plan.tile_size, Dispatches::default());
        let mut solver =
            Self { model, buffers, positions, motions, pages, shader, calls, tile_size, batch, turns, dispatches };
        solver.prepare(program)?;
        Ok(solver)
    }

    fn shader(&self, root: &'static str, tile_size: usize, program: &Stages) -> Shader {
        let shader = self.shader.clone().with_root(root).constants([("TILE", tile_size as u32)]);
        shader.constants([("MAKES_TRIALS", self.calls.makes_trials(program))])
    }

    /// A dispatch for each page of a mode. Each does the work of so many substeps.
    fn on_pages(&self, mode: Mode, shader: &Shader, entry: &'static str, substeps: f64) -> Result<Vec<Dispatch>> {
        let dispatch = |(number, page): (u32, &BoundPage)| {
            let invocations = page.tiles as usize * if mode == Mode::Resident { self.tile_size } else { LARGEST_TILE };
            let share = substeps * pacing::share(pacing::PLAIN_WORK, invocations, self.turns);
            Ok(Dispatch {
                cursors: [0, number],
                share,
                ..self.buffers.prepare(shader, entry, &[&page.all], [page.tiles, 1, 1])?
            })
        };
        (0..).zip(&self.pages).filter(|(_, page)| page.mode == mode).map(dispatch).collect()
    }

    fn prepare(&mut self, program: &Stages) -> Result<()> {
        let resident = self.shader("explicit::resident_kernels", self.tile_size, program).flag("RESIDENT", true);
        let resident = resident.module("program", self.calls.resident(program));
        let (passes, mut parts) = (self.calls.staged(program), <[Vec<Dispatch>; 3]>::default());
        parts[0] = self.on_pages(Mode::Resident, &resident, "run_batch", self.batch.into())?;
        for (part, own) in parts.iter_mut().zip(&passes) {
            // Springs that have colours lie in one page, so the colour takes its place in `part`.
            for (module, colour) in own {
                let shader =
                    self.shader("explicit::staged_kernels", LARGEST_TILE, program).module("program", module.clone());
                for dispatch in self.on_pages(Mode::Staged, &shader, "run_pass", 1.0 / passes[1].len() as f64)? {
                    part.push(Dispatch { cursors: [0, colour.unwrap_or(dispatch.cursors[1])], ..dispatch });
                }
            }
        }
        self.dispatches = Dispatches { program: program.clone(), parts };
        Ok(())
    }
}

impl Solver for Explicit {
    fn retune(&mut self, scene: &Scene) -> Result<()> {
        self.model.retune(scene);
        self.buffers.rewrite("attractors", &self.model.surroundings.attractors)?;
        self.buffers.rewrite("springs", &self.model.springs)?;
        self.buffers.rewrite("limits", &self.model.limits)
    }

    fn fast_path(&self) -> Option<&'static str> {
        self.pages.iter().all(|page| page.mode == Mode::Resident).then_some("resident tiles")
    }

    fn memory(&self) -> usize {
        self.buffers.memory() + self.model.memory()
    }
}

impl OnDevice for Explicit {
    fn load(&mut self, _: &Scene, state: &State) -> Result<()> {
        let (gpu, mut commands) = (&self.buffers.gpu, Commands::default());
        self.buffers.clear(state.peaks, &mut commands);
        self.pages.iter().filter_map(|page| page.works.clone()).for_each(|works| commands.clear(works));
        gpu.submit_all(&commands);
        gpu.upload(&self.positions, state.samples().map(|sample| self.model.pack(sample).0))?;
        gpu.upload(&self.motions, state.samples().map(|sample| self.model.pack(sample).1))
    }

    fn advance(&mut self, order: &Order, commands: &mut Commands) -> Result<()> {
        if *order.program.explicit() != self.dispatches.program {
            self.prepare(order.program.explicit())?;
        }
        let (buffers, origin, [opening, substep, end]) =
            (&mut self.buffers, self.model.surroundings.origin, &self.dispatches.parts);
        buffers.write("forces", &forces(order.forces, origin, |particle| particle), commands)?;
        for stride in order.stride.pieces(MOST_SUBSTEPS) {
            commands.write(&buffers.params, 0, &[Params::new(&stride, origin)]);
            buffers.write("drives", &self.model.drives(stride.time), commands)?;
            for first in (0..stride.substeps).step_by(self.batch as usize) {
                opening.iter().for_each(|it| buffers.run(it, first, commands));
                for done in (first..stride.substeps.min(first + self.batch)).filter(|_| !substep.is_empty()) {
                    substep.iter().for_each(|it| buffers.run(it, done, commands));
                }
                end.iter().for_each(|it| buffers.run(it, first, commands));
            }
        }
        Ok(())
    }

    fn edit(&mut self, all: &[Edit], commands: &mut Commands) -> Result<()> {
        self.buffers.write("edits", &edits(all, self.model.surroundings.origin, |particle| particle), commands)?;
        let shader = self.shader("explicit::edit_kernels", LARGEST_TILE, &self.dispatches.program);
        for (number, page) in (0..).zip(&self.pages) {
            let dispatch = self.buffers.prepare(&shader, "edit", &[&page.particles], [page.tiles, 1, 1])?;
            self.buffers.run(&Dispatch { cursors: [0, number], ..dispatch }, 0, commands);
        }
        Ok(())
    }

    fn spans(&self, _: &State) -> Vec<Span> {
        vec![Span::whole(&self.positions), Span::whole(&self.motions)]
    }

    fn unpack(&self, spans: &[&[u8]], state: &mut State) {
        rows(spans[0])
            .zip(rows(spans[1]))
            .for_each(|(position, motion)| state.push(self.model.unpack(position, motion)));
    }

    fn exposed(&self) -> Exposed<'_> {
        Exposed {
            buffers: &self.buffers,
            positions: Positions { buffer: &self.positions, origin: self.model.surroundings.origin, has_pieces: true },
            velocities: Column::of::<Motion>(&self.motions, std::mem::offset_of!(Motion, velocity)),
            nodes: None,
            parted: None,
        }
    }
}
