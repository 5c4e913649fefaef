//! The solvers of the `cpu` and `reference` backends. Those of `cpu` step side by side in one pool of threads.

use rayon::prelude::*;

use super::Spares;
use crate::error::Result;
use crate::simd::threads::{self, WORK_FOR_A_THREAD};
use crate::simulation::{Backend, Options};
use crate::solver::interface::{OnHost, Order};
use crate::solver::plan::Plan;
use crate::solver::{on_cpu, reference};

pub struct Host {
    pub solvers: Vec<Box<dyn OnHost>>,
    pool: Option<rayon::ThreadPool>,
    /// The instruction set of `cpu`.
    instructions: Option<String>,
}

impl Host {
    pub fn new(plan: &Plan, options: &Options, spares: Spares<dyn OnHost>) -> Result<Self> {
        if options.backend == Backend::Reference {
            let built = spares.build(plan, |group| Ok(reference(&group.scene, &group.schedule)))?;
            return Ok(Self { solvers: spares.take(built), pool: None, instructions: None });
        }
        let allowed = threads::allowed(options.threads);
        let built = spares.build(plan, |group| Ok(on_cpu(&group.scene, &group.schedule, allowed)))?;
        // What runs beside the costliest group must itself be worth waking a thread for.
        let costliest = plan.groups.iter().map(|group| group.frame_cost()).max().unwrap_or_default();
        let beside = ((plan.frame_cost() - costliest) as usize / WORK_FOR_A_THREAD).min(built.len() - 1);
        let within: usize = spares.view(&built).map(|solver| solver.threads() - 1).sum();
        let pool = threads::pool(allowed.min(1 + within + beside))?;
        Ok(Self { solvers: spares.take(built), pool, instructions: Some(threads::instructions(threads::level())) })
    }

    pub fn advance(&mut self, orders: &[Option<Order>]) {
        let advance =
            |(solver, order): (&mut Box<dyn OnHost>, &Option<Order>)| order.iter().for_each(|it| solver.advance(it));
        match &self.pool {
            Some(pool) => pool.install(|| self.solvers.par_iter_mut().zip(orders).with_max_len(1).for_each(advance)),
            None if self.instructions.is_some() => {
                threads::without_subnormals(|| self.solvers.iter_mut().zip(orders).for_each(advance))
            }
            None => self.solvers.iter_mut().zip(orders).for_each(advance),
        }
    }

    pub fn describe(&self) -> String {
        let arithmetic = self.instructions.as_deref().unwrap_or("f64");
        match &self.pool {
            Some(pool) => format!("{arithmetic}, {} threads", pool.current_num_threads()),
            None => format!("{arithmetic}, 1 thread"),
        }
    }
}
