//! Writes the WGSL that calls a program's stages in order.

use crate::solver::explicit::stage::{Stage, Stages};

/// What the calls depend on, besides the program.
#[derive(Clone, Debug)]
pub struct Calls {
    /// How many springs there are of each colour under a stretch limit.
    pub colours: Vec<usize>,
    /// The program in which a user's `integrate` does the integrating. Parts of it are run as they are.
    pub own_step: Option<Stages>,
}

impl Calls {
    pub fn makes_trials(&self, program: &Stages) -> bool {
        program.makes_trials() || self.own_step.is_some()
    }

    pub fn resident(&self, program: &Stages) -> String {
        let [opening, substep] = [&program.opening, &program.substep]
            .map(|stages| String::from_iter(self.of_each(program, stages).map(|(_, call)| call)));
        format!("fn opening() {{ {opening} }}\nfn substep() {{ {substep} }}\n")
    }

    /// The body of each dispatch of the opening, and of a substep.
    pub fn dispatches(&self, program: &Stages) -> [Vec<String>; 2] {
        [&program.opening, &program.substep].map(|stages| {
            let calls = Vec::from_iter(self.of_each(program, stages));
            calls.chunk_by(|a, b| !a.0.gathers() && !b.0.gathers()).flat_map(|pass| self.of_pass(pass)).collect()
        })
    }

    /// An entry point `pass_N` for each of those, and one more that settles.
    pub fn staged(&self, program: &Stages) -> String {
        let entry = |(index, body)| {
            let parameters =
                "@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) invocation: u32";
            format!(
                "@compute @workgroup_size(TILE) fn pass_{index}({parameters}) {{ \
                 begin_pass(workgroup.x, invocation); {body} }}\n"
            )
        };
        self.dispatches(program)
            .into_iter()
            .flatten()
            .chain(["settle(); store();".into()])
            .enumerate()
            .map(entry)
            .collect()
    }

    /// A dispatch may not store what other invocations are reading or writing.
    fn of_pass(&self, pass: &[(Stage, String)]) -> Vec<String> {
        let calls = String::from_iter(pass.iter().map(|(_, call)| call.as_str()));
        match pass[0].0 {
            Stage::Rods(_) => vec![calls],
            Stage::Springs => vec![calls + "store_work();"],
            Stage::Repel { distance, .. } => {
                vec!["empty_bins();".into(), format!("bin({distance:?});"), calls + "store_work();"]
            }
            Stage::Limit => {
                let firsts = self.colours.iter().scan(0, |next, count| Some(std::mem::replace(next, *next + count)));
                firsts.zip(&self.colours).map(|(first, count)| format!("limit({first}u, {count}u);")).collect()
            }
            _ => vec![calls + "store_work(); store();"],
        }
    }

    fn of_each(&self, program: &Stages, stages: &[Stage]) -> impl Iterator<Item = (Stage, String)> {
        let own = self.own_step.as_ref() == Some(program);
        let evaluations = move |stages: &[Stage]| {
            stages.iter().filter(|it| matches!(it, Stage::Kick(_) | Stage::Slope { .. })).count()
        };
        stages.iter().enumerate().map(move |(at, &stage)| {
            let replaced = own.then(|| own_call(stage, evaluations(&stages[..at]), evaluations(stages))).flatten();
            (stage, replaced.unwrap_or_else(|| call(stage)))
        })
    }
}

fn call(stage: Stage) -> String {
    use Stage::*;
    match stage {
        Kick(share) | Fields(share) => format!("{}({share:?}); ", stage.name()),
        Slope { weight, reach } => format!("slope({weight:?}, {reach:?}); "),
        Repel { distance, share } => format!("repel({distance:?}, {share:?}); "),
        Rods(_) => format!("rods({}); ", stage.name().to_uppercase()),
        Springs | Drift | Begin | Combine | Guide | Roll | Bump | Limit | Pace | Strike | Contact | Hold | Reveal => {
            format!("{}(); ", stage.name())
        }
    }
}

/// What stands for a stage under a user's `integrate`, which has been called `index` times of `count` in the substep.
fn own_call(stage: Stage, index: usize, count: usize) -> Option<String> {
    Some(match stage {
        Stage::Begin | Stage::Drift | Stage::Combine => String::new(),
        Stage::Kick(multiplier) if count == 1 => format!("evaluate_and_propose(0u, {multiplier:?}); "),
        Stage::Kick(_) if index > 0 => format!("evaluate_and_stay({index}u); "),
        Stage::Slope { .. } if index + 1 < count => format!("evaluate_and_try({index}u); "),
        Stage::Kick(_) | Stage::Slope { .. } => format!("evaluate_and_propose({index}u, 1.0); "),
        _ => return None,
    })
}
