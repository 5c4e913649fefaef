//! `cargo run --release --example validation -- [PROBLEM] [BACKEND]` prints the rows of `docs/validation.md`.

mod problems;

use std::process::ExitCode;

use problems::{Finding, PROBLEMS};
use tautline::Backend;

fn main() -> ExitCode {
    let (mut backend, mut chosen) = (Backend::Cpu, Vec::new());
    for word in std::env::args().skip(1) {
        match (PROBLEMS.iter().find(|(name, _)| *name == word), word.parse()) {
            (Some(problem), _) => chosen.push(*problem),
            (None, Ok(named)) => backend = named,
            (None, Err(_)) => {
                eprintln!("`{word}` is neither a backend nor one of {}", PROBLEMS.map(|(name, _)| name).join(", "));
                return ExitCode::from(2);
            }
        }
    }
    println!("| problem | quantity | exact | `{backend}` | error |\n|---|---|---:|---:|---:|");
    for (name, problem) in if chosen.is_empty() { PROBLEMS.into() } else { chosen } {
        let findings = problem(&backend.into()).inspect_err(|error| eprintln!("{name}: {error}"));
        let Ok(findings) = findings else { return ExitCode::FAILURE };
        for Finding { quantity, exact, ours } in findings {
            println!("| `{name}` | {quantity} | {exact:.5} | {ours:.5} | {:+.3}% |", 100.0 * (ours / exact - 1.0));
        }
    }
    ExitCode::SUCCESS
}
