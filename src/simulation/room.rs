//! Refuses a scene that the host's memory cannot hold, before the system kills the process for it.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::Backend;
use crate::error::{Error, Result};
use crate::scene::Integrator;

/// In bytes. Any machine has this, so smaller scenes do not ask.
const LITTLE: u64 = 1 << 28;

/// The least that a particle takes on the host while a backend is set up.
fn bytes_a_particle(backend: Backend, integrator: Integrator) -> u64 {
    match (backend, integrator) {
        (Backend::Reference, Integrator::Xpbd) => 600,
        (_, Integrator::Implicit) => 250,
        (_, Integrator::Xpbd) | (Backend::Reference, _) => 120,
        (Backend::Cpu, _) => 64,
        _ => 0,
    }
}

pub fn check(particles: usize, backend: Backend, integrator: Integrator) -> Result<()> {
    let needed = particles as u64 * bytes_a_particle(backend, integrator);
    match (needed > LITTLE).then(host_memory).flatten() {
        Some(most) if needed > most => Err(Error::TooLarge(format!(
            "{particles} particles need at least {} MB on `{}`, and this machine has {} MB",
            needed / 1_000_000,
            backend.name(),
            most / 1_000_000
        ))),
        _ => Ok(()),
    }
}

/// In bytes, with the swap space; `None` where the system does not say.
fn host_memory() -> Option<u64> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything())).ok()?;
    let allowed = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    Some(system.total_memory().min(allowed).saturating_add(system.total_swap())).filter(|&bytes| bytes > 0)
}

#[cfg(test)]
#[test]
fn only_what_cannot_fit_is_refused() {
    assert!(check(5_000_000, Backend::Cpu, Integrator::Verlet).is_ok());
    let error = check(1 << 40, Backend::Cpu, Integrator::Implicit).unwrap_err().to_string();
    assert!(error.contains("need at least 274877906 MB on `cpu`, and this machine has"), "{error}");
}
