//! How much of the host's memory this process may have.

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// In bytes. Any process has this, so smaller needs do not ask.
const LITTLE: u64 = 1 << 25;
/// A browser does not say how much there is. WebAssembly has addresses for 4 GB, and some browsers give it less.
const OF_A_PAGE: u64 = 1_500_000_000;

/// The bytes that it may have, if they are fewer than it needs.
pub fn short_of(needed: u64) -> Option<u64> {
    (needed > LITTLE).then(|| limit(|system| system.total_memory() + system.total_swap())).filter(|&most| needed > most)
}

/// The bytes that it can take now, with nothing swapped out for them.
pub fn available() -> u64 {
    limit(System::available_memory)
}

/// The least of what the machine has, and of what the process's control groups and its own limits allow.
fn limit(of_machine: fn(&System) -> u64) -> u64 {
    if cfg!(target_family = "wasm") {
        return OF_A_PAGE;
    }
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let (Ok(mut system), Ok(pid)) = (System::new_with_specifics(wanted), sysinfo::get_current_pid()) else {
        return u64::MAX;
    };
    _ = system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    let process = system.process(pid);
    let of_groups = process.and_then(|it| it.cgroup_limits()).filter(|it| it.total_memory < system.total_memory());
    let limits =
        [Some(of_machine(&system)).filter(|&bytes| bytes > 0), of_groups.map(|it| it.total_memory + it.free_swap)];
    let own = process.map_or(u64::MAX, |it| own_limit(it.virtual_memory(), it.memory()));
    limits.into_iter().flatten().fold(own, u64::min)
}

/// What `ulimit -v` and `ulimit -d` leave of the address space and of the memory in use.
#[cfg(unix)]
fn own_limit(addresses: u64, resident: u64) -> u64 {
    let left = |resource: rlimit::Resource, used: u64| resource.get_soft().unwrap_or(u64::MAX).saturating_sub(used);
    #[cfg(target_os = "linux")]
    let of_addresses = left(rlimit::Resource::AS, addresses);
    // Other systems do not enforce that limit.
    #[cfg(not(target_os = "linux"))]
    let of_addresses = u64::MAX - addresses;
    of_addresses.min(left(rlimit::Resource::DATA, resident))
}

#[cfg(not(unix))]
fn own_limit(_: u64, _: u64) -> u64 {
    u64::MAX
}
