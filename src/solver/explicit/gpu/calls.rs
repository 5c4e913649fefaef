//! Writes the module `program`, which calls a program's stages in order.

use std::collections::BTreeSet;

use crate::solver::explicit::stage::{Stage, Stages};

/// What the calls depend on, besides the program.
#[derive(Clone, Debug)]
pub struct Calls {
    /// How many colours of springs a stretch limit has.
    pub colours: usize,
    /// The program in which a user's `integrate` does the integrating. Parts of it are run as they are.
    pub own_step: Option<Stages>,
}

/// A function of the shaders, and its arguments.
#[derive(Clone)]
struct Call(&'static str, &'static str, String);

/// One dispatch of the staged path: its module, and the colour that it takes if it takes one.
pub type Pass = (String, Option<u32>);

fn plain(module: &'static str, function: &'static str) -> Call {
    Call(module, function, String::new())
}

fn module(functions: &[(&str, &[Call])]) -> String {
    let all = functions.iter().flat_map(|function| function.1);
    let imports = BTreeSet::from_iter(all.map(|Call(module, function, _)| format!("#import {module}::{function}\n")));
    let function = |(name, calls): &(&str, &[Call])| {
        let calls = calls.iter().map(|Call(_, function, arguments)| format!("{function}({arguments}); "));
        format!("fn {name}() {{ {} }}\n", String::from_iter(calls))
    };
    imports.into_iter().chain(functions.iter().map(function)).collect()
}

impl Calls {
    pub fn makes_trials(&self, program: &Stages) -> bool {
        program.makes_trials() || self.own_step.is_some()
    }

    pub fn resident(&self, program: &Stages) -> String {
        let calls = |stages| Vec::from_iter(self.of_each(program, stages).into_iter().map(|(_, call)| call));
        module(&[("opening", &calls(&program.opening)), ("substep", &calls(&program.substep))])
    }

    /// The passes of the opening, of a substep, and of the end of a batch.
    pub fn staged(&self, program: &Stages) -> [Vec<Pass>; 3] {
        let passes = |stages| {
            let calls = self.of_each(program, stages);
            calls.chunk_by(|a, b| !a.0.gathers() && !b.0.gathers()).flat_map(|pass| self.of_pass(pass)).collect()
        };
        let settle = [plain("explicit::integrate", "settle"), plain("explicit::particle", "store")];
        [passes(&program.opening), passes(&program.substep), vec![(module(&[("stages", &settle)]), None)]]
    }

    /// A dispatch may not store what other invocations are reading or writing.
    fn of_pass(&self, pass: &[(Stage, Call)]) -> Vec<Pass> {
        let calls = Vec::from_iter(pass.iter().map(|(_, call)| call.clone()));
        let alone = |calls: &[Call]| (module(&[("stages", calls)]), None);
        let stores = [plain("explicit::staged", "store_work"), plain("explicit::particle", "store")];
        let storing = |count: usize| alone(&[&calls, &stores[..count]].concat());
        let of_bins = |function| alone(&[plain("explicit::separation", function)]);
        match pass[0].0 {
            Stage::Rods(_) => vec![storing(0)],
            Stage::Springs => vec![storing(1)],
            Stage::Repel { .. } => vec![of_bins("empty_bins"), of_bins("bin"), storing(1)],
            Stage::Limit => (0..self.colours as u32).map(|colour| (storing(0).0, Some(colour))).collect(),
            _ => vec![storing(2)],
        }
    }

    fn of_each(&self, program: &Stages, stages: &[Stage]) -> Vec<(Stage, Call)> {
        let is_own = self.own_step.as_ref() == Some(program);
        let evaluations =
            |all: &[Stage]| all.iter().filter(|it| matches!(it, Stage::Kick(_) | Stage::Slope { .. })).count();
        let called = |(at, &stage): (usize, &Stage)| {
            let own = if is_own {
                own_call(stage, evaluations(&stages[..at]), evaluations(stages))
            } else {
                Some(call(stage))
            };
            Some((stage, own?))
        };
        stages.iter().enumerate().filter_map(called).collect()
    }
}

fn call(stage: Stage) -> Call {
    use Stage::*;
    let module = match stage {
        Springs => "explicit::springs",
        Fields(_) => "explicit::fields",
        Kick(_) | Drift | Begin | Slope { .. } | Combine | Reveal => "explicit::integrate",
        Rods(goal) => return Call("explicit::rods", "rods", format!("{}u", goal as u32)),
        Guide | Turn | Roll => "explicit::track",
        Repel { .. } | Limit => "explicit::separation",
        Bump | Pace => "explicit::bump",
        Strike | Contact | Hold => "explicit::contact",
    };
    let arguments = match stage {
        Kick(share) | Fields(share) => format!("{share:?}"),
        Slope { weight, reach } => format!("{weight:?}, {reach:?}"),
        _ => String::new(),
    };
    Call(module, stage.name(), arguments)
}

/// What stands for a stage under a user's `integrate`, which has been called `index` times of `count` in the substep.
fn own_call(stage: Stage, index: usize, count: usize) -> Option<Call> {
    let (function, arguments) = match stage {
        Stage::Begin | Stage::Drift | Stage::Combine => return None,
        Stage::Kick(multiplier) if count == 1 => ("evaluate_and_propose", format!("0u, {multiplier:?}")),
        Stage::Kick(_) if index > 0 => ("evaluate_and_stay", format!("{index}u")),
        Stage::Slope { .. } if index + 1 < count => ("evaluate_and_try", format!("{index}u")),
        Stage::Kick(_) | Stage::Slope { .. } => ("evaluate_and_propose", format!("{index}u, 1.0")),
        _ => return Some(call(stage)),
    };
    Some(Call("kernel::step", function, arguments))
}
